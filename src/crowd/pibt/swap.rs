//! The swap rule (Okumura, "Improving LaCAM for Scalable Eventually Optimal Multi-Agent Pathfinding", 2023):
//! two units that meet where pushing leads nowhere back out to a junction together.

use bevy::math::{IVec2, Vec2};
use smallvec::SmallVec;

use super::choices::Attempt;
use crate::{
    crowd::{
        Traffic,
        agent::{Agent, AgentId, Move, Presence},
    },
    graph::Grid,
};

impl Traffic<'_> {
    /// The unit with which an agent must swap places before it can go on.
    pub fn swap_partner(&self, id: AgentId) -> Option<AgentId> {
        let (agent, grid) = (&self.agents[id], &self.nav_grid(id)?.grid);
        let (here, next) = (agent.at.point, agent.local_path.next()?);
        let is_open_ground = grid.index_of(next).is_none_or(|index| {
            grid.moves(index) == grid.rules.topology.dirs() && grid.moves(index).0.count_ones() > 4
        });
        if agent.is_big() || is_open_ground || self.ways_on(grid, id, here, next).len() > 1 {
            return None;
        }
        let standing_on = |point| {
            self.occupancy
                .at(agent.at.at(point))
                .holder
                .get()
                .filter(|&other| self.agents[other].makes_way_for(agent) && !self.agents[other].is_big())
        };
        let ahead = standing_on(next).filter(|&other| {
            self.agents[other].step.is_none() && self.agents[other].decided_in != *self.round
        });
        let must_back_out = ahead.filter(|&other| self.is_pushed_in_vain(grid, id, other, here, next));
        // Going in ahead of one that would have to push it to a dead end is no better.
        let must_let_pass = || {
            let behind = self.ways_on(grid, id, next, here).into_iter().filter_map(standing_on);
            behind
                .filter(|&other| self.agents[other].local_path.next() == Some(here))
                .find(|&other| self.is_pushed_in_vain(grid, other, id, here, next))
        };
        let partner = must_back_out.or_else(must_let_pass)?;
        self.leads_to_junction(grid, id, next, here).then_some(partner)
    }

    /// Has a swap's partner follow into the tile that `leader` is leaving.
    pub(super) fn pull(&mut self, leader: AgentId, partner: AgentId) {
        let agent = &self.agents[partner];
        if agent.step.is_none()
            && !agent.is_held
            && agent.offset == Vec2::ZERO
            && !(agent.is_parked() && agent.journey.is_some())
            && let Some(choice) = self.choice_of(partner, self.agents[leader].at.point)
            && self.attempt(&choice, self.push_by(partner, None)) == Attempt::Taken
        {
            self.agents[partner].decided_in = *self.round;
        } else if !self.agents[leader].is_paced() {
            // Nobody can follow a unit that keeps its own time, so it lets the partner go first.
            self.give_up_priority(leader);
            self.agents[partner].sleep = (0.0, None);
        }
    }

    /// Has an agent that may do so pass through a friend on its next tile. Tells whether it did.
    pub(super) fn trade_places(&mut self, id: AgentId) -> bool {
        let agent = &self.agents[id];
        let trade = || {
            let there = self.next_choice(id, true)?;
            let friend = self.occupancy.at(there.to).holder.get()?;
            let other = &self.agents[friend];
            let is_ready = |agent: &Agent| {
                agent.step.is_none()
                    && !agent.is_held
                    && agent.offset == Vec2::ZERO
                    && agent.presence == Presence::Solid
                    && self.occupancy.at(agent.at).claimer.get().is_none()
            };
            let is_idle = other.order.is_none() && agent.order.is_some() && other.may_stop_on(agent.at);
            let is_willing = is_idle || other.local_path.next() == Some(agent.at.point);
            let back = self.choice_of(friend, agent.at.point)?;
            (agent.may_trade_places_with(other) && is_willing && is_ready(agent) && is_ready(other))
                .then_some((friend, there, back))
        };
        let Some((friend, there, back)) = agent.trades_places.then(trade).flatten() else { return false };
        // Each keeps pace with the other, so that they change tiles at the same moment.
        let is_paced = agent.is_paced() && self.agents[friend].is_paced();
        if self.agents[friend].order.is_none() {
            self.leave_slot(friend);
            self.agents[friend].local_path = Default::default();
        }
        self.agents[friend].decided_in = *self.round;
        for (mover, choice, other) in [(id, there, friend), (friend, back, id)] {
            self.begin_step(mover, Move { leader: is_paced.then_some(other), ..choice.step(Vec2::ZERO) });
        }
        true
    }

    /// The neighbours of `tile` but `from`, without those where nobody could step aside.
    fn ways_on(&self, grid: &Grid, id: AgentId, from: IVec2, tile: IVec2) -> SmallVec<IVec2, 8> {
        let exits = |tile: IVec2| {
            grid.index_of(tile).map(|index| grid.moves(index) & grid.connecting_dirs()).unwrap_or_default()
        };
        let is_filled = |point: IVec2| {
            self.occupancy
                .at(self.agents[id].at.at(point))
                .holder
                .other_than(id)
                .map(|other| &self.agents[other])
                .is_some_and(|other| {
                    other.is_parked()
                        && (!other.makes_way_for(&self.agents[id]) || exits(point).0.count_ones() == 1)
                })
        };
        exits(tile)
            .into_iter()
            .map(|dir| self.agents[id].after(tile, dir))
            .filter(|&point| point != from && !is_filled(point))
            .collect()
    }

    /// Whether `pusher`, on `behind`, would drive `pushed` from `ahead` along a corridor that has no
    /// room to step aside, and end up between it and where it wants to be.
    pub fn is_pushed_in_vain(
        &self,
        grid: &Grid,
        pusher: AgentId,
        pushed: AgentId,
        mut behind: IVec2,
        mut ahead: IVec2,
    ) -> bool {
        let (first, second) = (&self.agents[pusher], &self.agents[pushed]);
        let mut local_path = first.local_path.points().skip_while(move |&point| point != ahead).peekable();
        if local_path.peek().is_none() {
            return false;
        }
        let is_dead_end = loop {
            if local_path.next() != Some(ahead) {
                break false;
            }
            match self.ways_on(grid, pusher, behind, ahead)[..] {
                [] => break true,
                [only] => (behind, ahead) = (ahead, only),
                _ => return false,
            }
        };
        let stays_there = first.slot.is_some_and(|slot| slot.site.point == behind);
        let wants_further = second.local_path.points().any(|point| point == ahead)
            || second.local_path.is_empty() && second.at.point == ahead && !is_dead_end;
        (is_dead_end || stays_there) && !wants_further
    }

    fn leads_to_junction(&self, grid: &Grid, id: AgentId, mut from: IVec2, mut tile: IVec2) -> bool {
        let start = tile;
        for _ in 0..grid.open_tiles() {
            match self.ways_on(grid, id, from, tile)[..] {
                [] => return false,
                [only] if only == start => return false,
                [only] => (from, tile) = (tile, only),
                _ => return true,
            }
        }
        false
    }
}
