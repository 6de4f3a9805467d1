//! Lets units through a corridor or a door one way at a time.
//!
//! Before it enters, a unit takes a *pass*: it marks each tile of its way through with its heading. Units that
//! come the other way queue until those marks are gone. Once one side has had its turn, no more of its units
//! are let in while others queue. Passes only save time: PIBT still decides every step.

use bevy::{math::IVec2, platform::collections::HashMap};

use super::{
    Traffic,
    agent::{Agent, AgentId},
};
use crate::{
    graph::Grid,
    grid::{Area, Dir, DirSet, Site, Topology},
};

/// One side keeps its turn for the time of so many steps, and two more for each tile of the corridor.
const TURN: f64 = 40.0;
/// A unit queues so many tiles from the mouth, beside its own width, so that others can come out.
const QUEUE_GAP: usize = 2;
/// A unit that queues says so again within so many seconds.
const AWAITED_FOR: f64 = 1.0;
/// A pass no longer counts once its queue has stood for the time of so many steps, and at least so many seconds.
const STALE_AFTER: (f64, f64) = (12.0, 4.0);

/// The traffic over one tile of a corridor.
struct Lane {
    heading: IVec2,
    /// How many places of passes cover it.
    users: u32,
    /// The last to take a pass over it, and how wide the widest is.
    last_user: AgentId,
    width: u8,
    /// When the heading last changed.
    since: f64,
    /// Until when someone is known to queue for the other way.
    awaited_until: f64,
}

#[derive(Default)]
pub(super) struct Lanes {
    tiles: HashMap<Site, Lane>,
    /// How many places the passes of big units have.
    big_places: usize,
    /// The tiles that have no users, and are kept for those who queue.
    drained: Vec<Site>,
}

impl Lanes {
    pub fn tidy(&mut self, now: f64) {
        self.drained.retain(|tile| {
            let Some(lane) = self.tiles.get(tile).filter(|lane| lane.users == 0) else { return false };
            lane.awaited_until > now || self.tiles.remove(tile).is_none()
        });
    }
}

impl Lane {
    fn is_against(&self, heading: IVec2, topology: Topology) -> bool {
        topology.dot(self.heading.as_dvec2(), heading.as_dvec2()) < 0.0
    }
}

/// Whether a unit on this place of its grid leaves no room for one of `width` to pass.
#[inline]
pub(super) fn is_narrow(grid: &Grid, place: IVec2, width: u8) -> bool {
    let (topology, width) = (grid.rules.topology, u32::from(width));
    let Some(index) = grid.index_of(place) else { return false };
    if width == 1 && (grid.moves(index) & topology.edges()).0.count_ones() > 2 && topology != Topology::Hex {
        return false;
    }
    let room = |dir: Dir| {
        let goes_on = |&at: &u32| match topology.crosses_corner(dir) {
            true => grid.is_open(grid.next(at, dir)),
            false => grid.moves(at).has(dir),
        };
        let line = std::iter::successors(Some(index), |&at| Some(grid.next(at, dir)));
        line.take(width as usize).take_while(goes_on).count() as u32
    };
    let count_free = |dirs: DirSet| dirs.into_iter().filter(|&dir| room(dir) == width).count();
    let is_bend = || {
        topology != Topology::Hex
            && count_free(DirSet::AXES) <= 2
            && count_free(DirSet::ALL.without(DirSet::AXES)) == 0
    };
    topology.edges().into_iter().any(|dir| room(dir) + room(dir.opposite()) < width) || is_bend()
}

/// Why a unit may not enter a corridor yet.
#[derive(Clone, Copy)]
pub(super) struct Queue {
    pub mouth: Option<IVec2>,
    pub behind: AgentId,
}

impl Traffic<'_> {
    /// Takes a pass for an agent that comes to a corridor, or tells it to queue.
    pub(super) fn take_pass(&mut self, id: AgentId) -> Result<(), Queue> {
        let (agent, Some(nav_grid)) = (&self.agents[id], self.nav_grid(id)) else { return Ok(()) };
        if !agent.pass.is_empty() || agent.trades_places {
            return Ok(());
        }
        let (grid, width) = (&nav_grid.grid, agent.width().max(agent.patience.widest_met));
        let reach = usize::from(width) + QUEUE_GAP;
        let Some(mouth) =
            agent.local_path.points().take(reach).position(|place| is_narrow(grid, place, width))
        else {
            self.join_queue(id)?;
            return self.look_for_wider_unit(id);
        };
        let length =
            agent.local_path.points().skip(mouth).take_while(|&place| is_narrow(grid, place, width)).count();
        // The corridor, with the places before and after it.
        let mut way: Vec<IVec2> = [agent.at.point]
            .into_iter()
            .chain(agent.local_path.points())
            .skip(mouth)
            .take(length + 2)
            .collect();
        if way.len() < length + 2 {
            way.push(way[length] + agent.way(way[length - 1], way[length]));
        }
        let Agent { at, body, wrap, .. } = *agent;
        let under = move |place: IVec2| body.offsets().map(move |offset| at.at(place + offset));
        // One that is inside already would only be in the way if it waited.
        let is_inside = mouth == 0 && is_narrow(grid, at.point, width);
        let turn = (TURN + 2.0 * length as f64) * agent.step_seconds().min(1.0);
        let mut queue = None;
        for (tile, heading) in way[..=length]
            .array_windows()
            .flat_map(|&[from, to]| under(to).map(move |tile| (tile, wrap.shortest(to - from))))
        {
            let Some(lane) = self.lanes.tiles.get(&tile) else { continue };
            let behind = lane.last_user;
            if !lane.is_against(heading, body.topology) {
                if lane.awaited_until > self.now && self.now - lane.since > turn && !is_inside {
                    queue = Some(Queue { mouth: Some(way[1]), behind });
                }
            } else if lane.users > 0 && self.is_getting_on(behind) {
                return if is_inside { Ok(()) } else { Err(self.queue_for(id, way[1], tile)) };
            }
        }
        if let Some(queue) = queue {
            return Err(queue);
        }
        let own_width = agent.width();
        for &[from, place, to] in way.array_windows() {
            for tile in under(place) {
                let fresh = Lane {
                    heading: wrap.shortest(to - place),
                    users: 0,
                    last_user: id,
                    width: 0,
                    since: self.now,
                    awaited_until: 0.0,
                };
                let lane = self.lanes.tiles.entry(tile).or_insert(Lane { ..fresh });
                if lane.is_against(wrap.shortest(place - from), body.topology) {
                    *lane = Lane { users: lane.users, ..fresh };
                }
                (lane.users, lane.last_user, lane.width) = (lane.users + 1, id, lane.width.max(own_width));
            }
        }
        self.lanes.big_places += if body.size > 1 { length } else { 0 };
        self.agents[id].pass.extend(&way[1..=length]);
        Ok(())
    }

    /// Has an agent stand behind one that queues for the same corridor, since pushing would drive that one in.
    fn join_queue(&self, id: AgentId) -> Result<(), Queue> {
        let agent = &self.agents[id];
        let Some(dir) = agent.heading().and_then(Dir::from_offset) else { return Ok(()) };
        let queue_on = |tile| {
            let behind = self.occupancy.at(agent.at.at(tile)).holder.get()?;
            let other = &self.agents[behind];
            let (mouth, distance) =
                (other.mouth?, |agent: &Agent, to| agent.body.topology.length_squared(agent.way_to(to)));
            let is_same_way = other.step.is_none()
                && other.body.size <= agent.body.size
                && distance(other, mouth) < distance(agent, mouth)
                && agent.local_path.points().any(|place| agent.body.steps_to(agent.way(place, mouth)) == 0);
            is_same_way.then_some(Queue { mouth: Some(mouth), behind })
        };
        let queue = if agent.is_big() {
            agent.tiles_ahead(agent.at.point, dir).find_map(queue_on)
        } else {
            queue_on(agent.at.point + dir.offset())
        };
        queue.map_or(Ok(()), Err)
    }

    /// Puts an agent in a queue, or takes it out and wakes those who stand behind it.
    pub(super) fn set_queue(&mut self, id: AgentId, queue: Option<Queue>) {
        let agent = &mut self.agents[id];
        agent.mouth = queue.and_then(|queue| queue.mouth);
        if std::mem::replace(&mut agent.is_queuing, queue.is_some()) && queue.is_none() {
            let at = agent.at;
            for tile in agent.body.tiles_under(Area::point(at.point).grown(1)).rim() {
                if let Some(other) = self.occupancy.at(at.at(tile)).holder.get()
                    && self.agents[other].mouth.is_some()
                {
                    self.agents[other].sleep.0 = 0.0;
                }
            }
        }
    }

    /// Has an agent queue for a way that is wide enough for two of its own size, if a wider unit is coming.
    fn look_for_wider_unit(&mut self, id: AgentId) -> Result<(), Queue> {
        let agent = &self.agents[id];
        if self.lanes.big_places == 0 || self.lanes.tiles.contains_key(&agent.at) {
            return Ok(());
        }
        let (Some(next), Some(nav_grid)) = (agent.local_path.next(), self.nav_grid(id)) else {
            return Ok(());
        };
        let ahead = agent.local_path.points().take(3).map(|place| agent.at.at(place));
        let is_barred = |&tile: &Site| {
            self.lanes.tiles.get(&tile).is_some_and(|lane| {
                lane.users > 0
                    && lane.width > agent.width()
                    && lane.is_against(agent.way_to(next), agent.body.topology)
                    && is_narrow(&nav_grid.grid, tile.point, lane.width)
                    && self.is_getting_on(lane.last_user)
            })
        };
        let barred = { ahead }.find(is_barred);
        barred.map_or(Ok(()), |tile| Err(self.queue_for(id, tile.point, tile)))
    }

    fn queue_for(&mut self, id: AgentId, mouth: IVec2, tile: Site) -> Queue {
        let Some(lane) = self.lanes.tiles.get_mut(&tile) else { return Queue { mouth: None, behind: id } };
        lane.awaited_until = self.now + AWAITED_FOR;
        let agent = &mut self.agents[id];
        if lane.width > agent.patience.widest_met {
            (agent.patience.widest_met, agent.has_news) = (lane.width, true);
        }
        Queue { mouth: Some(mouth), behind: lane.last_user }
    }

    fn is_getting_on(&self, id: AgentId) -> bool {
        let agent = &self.agents[id];
        !agent.is_frozen() && self.now - agent.patience.last_moved_on() < self.seconds(id, STALE_AFTER)
    }

    /// Frees the places that an agent has passed, or all if it has turned away or come to its end.
    pub(super) fn follow_pass(&mut self, id: AgentId) {
        let agent = &self.agents[id];
        if agent.pass.is_empty() {
            return;
        }
        let reach = usize::from(agent.width().max(agent.patience.widest_met)) + QUEUE_GAP + 1;
        let passed = agent
            .local_path
            .points()
            .take(reach)
            .find_map(|place| agent.pass.iter().take(reach).position(|&own| own == place));
        self.release_pass(id, passed.unwrap_or(usize::MAX));
    }

    /// Frees the first `count` places of an agent's pass.
    pub(super) fn release_pass(&mut self, id: AgentId, count: usize) {
        let agent = &mut self.agents[id];
        for place in agent.pass.drain(..count.min(agent.pass.len())) {
            self.lanes.big_places -= usize::from(agent.body.size > 1);
            for tile in agent.body.offsets().map(|offset| agent.at.at(place + offset)) {
                let lane = self.lanes.tiles.get_mut(&tile);
                debug_assert!(
                    lane.as_ref().is_some_and(|lane| lane.users > 0),
                    "a pass has marked its tiles"
                );
                let Some(lane) = lane else { continue };
                lane.users -= 1;
                self.lanes.drained.extend((lane.users == 0).then_some(tile));
            }
        }
    }
}
