//! Who goes first, and whom it may push.

use smallvec::SmallVec;

use super::choices::Push;
use crate::{
    crowd::{
        Traffic,
        agent::{AgentId, Rank},
        corridors::is_narrow,
    },
    grid::Dir,
};

/// A big unit counts as ordered so many seconds earlier for each size, since it is harder to move aside.
const HEAD_START: f64 = 10.0;
/// No goal slot counts as deeper than this.
const DEEPEST: u8 = 12;
/// A unit that has stood for the time of so many steps, and so many seconds, pushes units of any depth.
const DESPERATE_AFTER: (f64, f64) = (4.0, 0.5);
/// The same for how long a unit keeps off its goal slot for others.
const LONGEST_COURTESY: (f64, f64) = (60.0, 4.0);

impl Traffic<'_> {
    /// Those with a pass come first, then the oldest order, and of those ordered together the one with the
    /// farthest to go. Idle units that return follow, the innermost first, and then those that queue.
    pub(super) fn rank(&self, id: AgentId) -> Rank {
        let agent = &self.agents[id];
        let class = match agent.slot {
            _ if agent.is_queuing => i64::from(DEEPEST) + 2,
            Some(slot) if agent.is_returning => i64::from(DEEPEST - slot.depth) + 1,
            _ => -i64::from(!agent.pass.is_empty()),
        };
        let milliseconds = ((agent.since - HEAD_START * f64::from(agent.body.size)) * 1000.0) as i64;
        let steps = agent.journey.as_ref().map_or(0, |journey| journey.step_count.min(0xFFFF));
        ((class << 58) + (milliseconds << 16) - i64::from(steps), id)
    }

    /// Has an agent rank below all who have been ordered so far.
    pub(super) fn give_up_priority(&mut self, id: AgentId) {
        self.release_pass(id, usize::MAX);
        self.cancel_booking(id);
        let agent = &mut self.agents[id];
        agent.since = self.now + HEAD_START * f64::from(agent.body.size - 1);
        agent.patience.last_headway = self.now;
        agent.slot.iter_mut().for_each(|slot| slot.depth = 0);
    }

    /// Whether a push can move an agent that is at rest. One that has chosen to stand, or waits for its own
    /// way and ranks higher, has had its turn.
    pub(super) fn can_push(&self, push: Push, id: AgentId) -> bool {
        let agent = &self.agents[id];
        // Companions trade goal slots, since pushing them would keep a whole gathering astir. One that has
        // just reached its goal slot stays until its order has ended.
        let stays = || {
            agent.journey.is_some()
                || self.are_companions(push.first, id)
                || self.is_out_of_reach(push.first, id)
        };
        agent.makes_way_for(&self.agents[push.first])
            && agent.decided_in != *self.round
            && !agent.is_held
            && self.booking(id).is_none_or(|booking| booking.rank >= push.rank)
            && if agent.is_parked() { !stays() } else { !agent.wants_to_move() || self.rank(id) > push.rank }
    }

    /// Whether `parked` stands at least as deep in a block of units as the nearby goal slot of `id`. Leaving
    /// those alone fills a block from the inside out, so that it comes to rest.
    fn is_out_of_reach(&self, id: AgentId, parked: AgentId) -> bool {
        let agent = &self.agents[id];
        let depth = agent.slot.map_or(0, |slot| slot.depth);
        depth > 0
            && agent.local_path.len() <= usize::from(depth) + 6
            && self.now - agent.last_step < self.seconds(id, DESPERATE_AFTER)
            && self.depth_of_slot(parked, depth.max(2)) >= depth.max(2)
            && self.nav_grid(parked).is_some_and(|nav_grid| {
                !is_narrow(&nav_grid.grid, self.agents[parked].at.point, agent.width())
            })
    }

    /// A unit with a deeper goal slot that has yet to cross that of an agent which is about to park.
    pub(super) fn latecomer(&self, id: AgentId) -> Option<AgentId> {
        let agent = &self.agents[id];
        let slot = agent.slot.filter(|slot| slot.depth > 0)?;
        if agent.local_path.len() > 2
            || self.now - agent.patience.last_progress > self.seconds(id, LONGEST_COURTESY)
        {
            return None;
        }
        let has_yet_to_cross = |&other: &AgentId| {
            let other = &self.agents[other];
            !other.is_frozen()
                && other.team == agent.team
                && other.slot.is_some_and(|theirs| {
                    theirs.depth > slot.depth
                        && (theirs.gathering.is_none() || theirs.gathering != slot.gathering)
                })
                && other.local_path.points().any(|place| agent.overlap(slot.site.point, other, place) > 0)
        };
        agent.body.topology.dirs().into_iter().find_map(|dir| {
            let line =
                (1..i32::from(DEEPEST)).map(|steps| slot.site.at(slot.site.point + dir.offset() * steps));
            line.map_while(|tile| self.occupancy.at(tile).resident.get()).find(has_yet_to_cross)
        })
    }

    /// Has an agent measure how deep its goal slot lies.
    pub(super) fn measure_depth(&mut self, id: AgentId) {
        let depth = self.depth_of_slot(id, DEEPEST);
        self.agents[id].slot.iter_mut().for_each(|slot| slot.depth = depth);
    }

    /// The fewest steps in a line from an agent's goal slot to a place that is nobody's, up to `most`.
    fn depth_of_slot(&self, id: AgentId, most: u8) -> u8 {
        let agent = &self.agents[id];
        let Some((slot, nav_grid)) = agent.slot.zip(self.nav_grid(id)) else { return 0 };
        let mut open: SmallVec<Dir, 6> = agent.body.topology.edges().into_iter().collect();
        for depth in 1..most {
            let from = |dir: Dir| slot.site.point + dir.offset() * (i32::from(depth) - 1);
            open.retain(|&dir| nav_grid.grid.cost_at(from(dir) + dir.offset()) != 0);
            let is_free = |tile| self.occupancy.at(slot.site.at(tile)).resident.get().is_none();
            if open.iter().any(|&dir| agent.tiles_ahead(from(dir), dir).all(is_free)) {
                return depth;
            }
        }
        most
    }
}
