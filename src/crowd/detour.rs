//! Keeps a trail joined to its unit, and bends it round those who stand in it.

use bevy::math::IVec2;

use super::{
    Traffic,
    agent::{Agent, AgentId, Presence},
    choices::{Choice, can_pass_by, legal_step},
    occupancy::Occupancy,
};
use crate::{
    grid::{Corners, Dir, Grid, Site},
    search::Work,
};

/// How many tiles ahead a unit looks for others.
const LOOK_AHEAD: usize = 20;
/// The most work for a search that only improves a trail, and for one that the unit cannot do without.
const DETOUR_WORK: Work = 60_000;
const NECESSARY_WORK: Work = 2_000_000;

/// It looks that far after every so many steps.
const LOOK_EVERY: u8 = 3;
/// A unit with so many moving or waiting neighbours does not search.
const HEMMED_IN: usize = 5;
/// Searches weigh their estimates by so many tenths. A way round others need not be the very best.
const HASTE: u64 = 11;

// What a unit would walk, in tenths of a step, rather than meet each of these.
const PARKED: u32 = 120;
const PARKED_COMPANION: u32 = 5;
const WAITING: u32 = 15;
const ONCOMING: u32 = 5;
const ONCOMING_IN_CORRIDOR: u32 = 60;

/// How much of an obstacle each other unit is to one agent.
#[derive(Clone, Copy)]
struct Tolls<'a> {
    agents: &'a [Agent],
    occupancy: &'a Occupancy,
    grid: &'a Grid,
    id: AgentId,
    now: f64,
}

impl Tolls<'_> {
    /// In tenths of a step, for entering a place along `dir`. `None` if it cannot be entered.
    fn at(self, point: IVec2, dir: Dir) -> Option<u32> {
        let agent = &self.agents[self.id];
        let sides = dir
            .sides()
            .map(|side| point - side.offset())
            .into_iter()
            .filter(|_| agent.body.topology.crosses_corner(dir));
        if !agent.is_big() {
            let is_squeeze =
                agent.body.topology.crosses_corner(dir) && sides.clone().all(|side| self.bars_diagonal(side));
            return self.on_tile(point, dir).filter(|_| !is_squeeze);
        }
        let mut tiles = [point]
            .into_iter()
            .chain(sides)
            .flat_map(|place| agent.body.offsets().map(move |offset| place + offset));
        tiles.try_fold(0, |most, tile| Some(most.max(self.on_tile(tile, dir)?)))
    }

    fn bars_diagonal(self, side: IVec2) -> bool {
        let holder = || self.occupancy.at(self.agents[self.id].at.at(side)).holder.other_than(self.id);
        self.grid.rules.corners == Corners::Graze && self.grid.cost_at(side) == 0
            || holder().is_some_and(|other| self.agents[other].is_staying())
    }

    #[inline]
    fn on_tile(self, point: IVec2, dir: Dir) -> Option<u32> {
        let agent = &self.agents[self.id];
        let claims = self.occupancy.at(agent.at.at(point));
        let distance = agent.body.topology.steps(point - agent.at.point);
        let mut toll = 0;
        if let Some(other) = claims
            .resident
            .other_than(self.id)
            .map(|other| &self.agents[other])
            .filter(|other| other.trail.len() <= distance as usize + 1)
        {
            let is_companion = agent
                .home
                .and_then(|home| home.gathering)
                .is_some_and(|goal| other.home.is_some_and(|home| home.gathering == Some(goal)));
            toll = if is_companion { PARKED_COMPANION } else { PARKED };
        }
        let Some(other) = claims.holder.other_than(self.id).map(|other| &self.agents[other]) else {
            return Some(toll);
        };
        let is_staying = other.is_staying();
        if is_staying && (agent.is_big() || !other.can_be_pushed()) {
            return None;
        }
        let heading =
            other.step.map(|step| step.to.point).or(other.trail.next()).map(|next| next - other.at.point);
        if heading == Some(-dir.offset()) {
            let exits = self.grid.index_of(point).map_or(0, |index| {
                (self.grid.moves(index) & self.grid.rules.topology.edges()).0.count_ones()
            });
            toll += if exits <= 2 { ONCOMING_IN_CORRIDOR } else { ONCOMING };
        }
        Some(toll + if other.has_stood(self.now) && !is_staying { WAITING } else { 0 })
    }
}

impl Traffic<'_> {
    /// Brings the trail in line with a step from `from` that has just been finished.
    pub(super) fn follow_trail(&mut self, id: AgentId, from: Site, was_link: bool) {
        let grid = self.board(id).map(|board| &board.grid);
        let agent = &mut self.agents[id];
        let (here, reached) = (agent.at, agent.trail.reached);
        if was_link {
            match agent.journey.as_mut().filter(|journey| journey.link.is_some_and(|(_, to)| to == here)) {
                Some(journey) => {
                    (agent.trail.reached, journey.loaded, journey.link) =
                        (journey.loaded, journey.loaded + 1, None)
                }
                None => agent.is_lost = agent.journey.is_some(),
            }
        } else if !agent.trail.advance_to(here.point) && (agent.journey.is_some() || agent.home.is_some()) {
            let rejoining = grid.and_then(|grid| self.rejoin(id, grid, from.point, here.point, i64::MAX));
            let trail = &mut self.agents[id].trail;
            match rejoining {
                Some(rejoining) => trail.replace_start(rejoining.replaces, &rejoining.way),
                None => {
                    trail.replace_start(0, &[from.point]);
                    trail.is_makeshift = trail.len() > 1;
                }
            }
        }
        let agent = &mut self.agents[id];
        agent.trail.steps_until_look = agent.trail.steps_until_look.saturating_sub(1);
        let is_closer_to_home = agent.home.is_some() && agent.trail.len() < agent.patience.shortest_trail;
        if agent.trail.reached > reached || is_closer_to_home {
            agent.patience.shortest_trail = agent.trail.len();
            agent.note_progress(self.now);
        }
    }

    /// Searches for a better start to the trail, if it is broken or someone is in it.
    pub(super) fn review_trail(&mut self, id: AgentId) {
        let looks_ahead = self.agents[id].trail.steps_until_look == 0;
        if looks_ahead {
            self.agents[id].trail.steps_until_look = LOOK_EVERY;
        }
        let agent = &self.agents[id];
        let Some((next, grid)) = agent.trail.next().zip(self.board(id).map(|board| &board.grid)) else {
            return;
        };
        let tolls = Tolls { agents: self.agents, occupancy: self.occupancy, grid, id, now: self.now };
        let is_broken = legal_step(grid, agent.at.point, next).is_none();
        // One that has stood for a while looks again, but ever more rarely.
        let waited = (self.now - agent.last_step) / agent.step_seconds().min(1.0);
        let is_impatient =
            waited > 1.0 && (self.round.wrapping_add(id as u32)).is_multiple_of((1.0 + waited) as u32);
        let steps = [agent.at.point].into_iter().chain(agent.trail.points()).zip(agent.trail.points());
        let is_obstructed = || {
            let mut unvetted = steps.clone().take(LOOK_AHEAD).skip(agent.trail.vetted);
            unvetted.any(|(from, to)| {
                Dir::from_offset(to - from)
                    .is_some_and(|dir| tolls.at(to, dir).is_none_or(|toll| toll >= ONCOMING_IN_CORRIDOR))
            })
        };
        // In the thick of a jam there is no way round to be found.
        let is_hemmed_in = || {
            let moves = grid.index_of(agent.at.point).map(|index| grid.moves(index)).unwrap_or_default();
            let is_taken = |dir: &Dir| {
                self.occupancy
                    .at(agent.at.at(agent.at.point + dir.offset()))
                    .holder
                    .get()
                    .is_some_and(|other| !self.agents[other].is_staying())
            };
            moves.into_iter().filter(is_taken).count() >= HEMMED_IN
        };
        let is_worth_it = || {
            self.work > 0
                && (agent.trail.is_makeshift || is_impatient || looks_ahead && is_obstructed())
                && !is_hemmed_in()
        };
        if !is_broken && !is_worth_it() {
            return;
        }
        let is_home_bound = agent.home.is_some();
        let is_enterable = |&(_, (from, to)): &(usize, (IVec2, IVec2))| {
            Dir::from_offset(to - from).is_none_or(|dir| tolls.at(to, dir).is_some())
        };
        let steps = steps.enumerate().take(2 * LOOK_AHEAD);
        let Some((last, (_, target))) = steps.clone().filter(is_enterable).last().or_else(|| steps.last())
        else {
            return;
        };
        let found = self.find_way(id, target, is_broken);
        let agent = &mut self.agents[id];
        agent.trail.is_makeshift = false;
        match found {
            Some(way) => {
                agent.trail.replace_start(last + 1, &way);
                agent.trail.vetted = way.len().min(LOOK_AHEAD / 2);
            }
            None if is_broken && is_home_bound && agent.journey.is_none() => {
                agent.trail = Default::default();
                self.leave_home(id);
            }
            None => (agent.is_lost, agent.trail.vetted) = (is_broken, LOOK_AHEAD),
        }
    }

    /// Splits a diagonal between two units that stand into two straight steps, since only a unit whose
    /// tile is wanted can be asked to make way.
    pub(super) fn go_round_squeeze(&mut self, id: AgentId, next: Choice) {
        let agent = &self.agents[id];
        let standing_on = |side| {
            let holder = self.occupancy.at(agent.at.at(side)).holder.other_than(id);
            holder.map(|other| &self.agents[other]).filter(|other| other.step.is_none())
        };
        let Some((sides, grid)) =
            next.sides.zip(self.board(id).map(|board| &board.grid)).filter(|_| agent.has_stood(self.now))
        else {
            return;
        };
        let gives_way = |&side: &IVec2| {
            standing_on(side).is_some_and(Agent::can_be_pushed)
                && self.choice_of(id, side).is_some()
                && legal_step(grid, side, next.to.point).is_some()
        };
        if !agent.is_big()
            && sides.iter().all(|&side| standing_on(side).is_some() || !can_pass_by(grid, side))
            && let Some(side) = sides.into_iter().find(gives_way)
        {
            self.agents[id].trail.replace_start(0, &[side]);
        }
    }

    /// A way from the agent to `target` that minds other units. If it `is_necessary` and there is none,
    /// one that does not.
    pub(super) fn find_way(&mut self, id: AgentId, target: IVec2, is_necessary: bool) -> Option<Vec<IVec2>> {
        let (board, agent) = (self.board(id)?, &self.agents[id]);
        let grid = &board.grid;
        let tolls = Tolls { agents: self.agents, occupancy: self.occupancy, grid, id, now: self.now };
        let ruled = |point: IVec2, dir: Dir| {
            Some(u32::from(agent.least_cost(point)?.saturating_sub(grid.cost_at(point))) * grid.step(dir))
        };
        let step_cost = grid.rules.straight * u32::from(grid.cost_at(agent.at.point).max(1));
        let minding = |point, dir| Some(ruled(point, dir)? + tolls.at(point, dir)? * step_cost / 10);

        let (ends, mut left) =
            ([agent.at.point, target], if agent.presence == Presence::Ghost { 0 } else { DETOUR_WORK });
        self.work -= left;
        let mut way = self.scout.detour(board, ends, HASTE, minding, &mut left);
        if way.is_none() && is_necessary {
            (self.work, left) = (self.work - NECESSARY_WORK, left + NECESSARY_WORK);
            way = self.scout.detour(board, ends, HASTE, ruled, &mut left);
        }
        self.work += left;
        way
    }
}
