//! Takes the steps that have been granted, and keeps followers behind their leaders.
//!
//! A unit holds the tile that it leaves and claims the one that it enters until its step is done.
//! Another may claim the tile that is being left, but is never further on in its step than the leaver
//! is. So the two are never on the same side of an edge.

use bevy::math::IVec2;

use super::{
    Traffic,
    agent::{Agent, AgentId, Move, PREFETCHED, Presence},
    occupancy::Claims,
};
use crate::grid::{Dir, Site};

/// The most steps that a unit takes in one tick.
pub(super) const MOST_ROUNDS: usize = 8;

impl Traffic<'_> {
    pub(super) fn run(&mut self, seconds: f32) {
        let (mut moving, mut resting, mut links) = (Vec::new(), Vec::new(), Vec::new());
        for id in 0..self.agents.len() {
            self.agents.get(id + PREFETCHED).into_iter().for_each(Agent::prefetch_step);
            let agent = &mut self.agents[id];
            if agent.presence == Presence::Absent {
                continue;
            }
            let saved =
                if std::mem::take(&mut agent.is_held) { agent.seconds_left.min(seconds) } else { 0.0 };
            agent.seconds_left = seconds + saved;
            let Some(step) = &mut agent.step else {
                resting.push(id);
                continue;
            };
            // Most units are in the middle of a step that nothing holds back, and need no second look.
            let progress = step.progress_after(agent.speed, agent.seconds_left);
            if step.leader.is_none() && step.link.is_none() && !step.is_backing && progress < 1.0 {
                agent.has_moved |= std::mem::replace(&mut step.progress, progress) != progress;
                (agent.pace, agent.seconds_left) = (agent.speed.unwrap_or(0.0), 0.0);
                continue;
            }
            links.extend(step.link.map(|_| id));
            moving.push(id);
        }
        // A unit stands at a link until it is through, and meanwhile the link may close.
        for id in links {
            if self.agents[id].step.is_some_and(|step| !self.is_link_open(id, step.to)) {
                self.release_step(id);
                // Its unit is read again before it moves.
                self.agents[id].seconds_left = 0.0;
            }
        }
        for round in 1..=MOST_ROUNDS {
            resting.extend(self.advance(&moving));
            if resting.is_empty() || round == MOST_ROUNDS {
                break;
            }
            self.decide_for(std::mem::take(&mut resting));
            moving = std::mem::take(&mut self.granted);
            self.booked.clear();
            moving.sort_unstable();
            moving.dedup();
            // A link is announced before it is taken.
            moving.retain(|&id| {
                self.agents[id].seconds_left > 0.0
                    && self.agents[id].step.is_some_and(|step| step.link.is_none())
            });
        }
    }

    pub(super) fn is_link_open(&self, id: AgentId, to: Site) -> bool {
        let (agent, graph) = (&self.agents[id], &self.graphs.list[self.agents[id].profile_graph].graph);
        graph
            .spot(agent.at)
            .zip(graph.spot(to))
            .is_some_and(|(from, to)| graph.links_from(from.id).any(|link| link.to == to))
    }

    /// Spends the agents' time on their steps, and returns those that have finished.
    fn advance(&mut self, moving: &[AgentId]) -> Vec<AgentId> {
        let (mut before, mut followers) = (Vec::with_capacity(moving.len()), Vec::new());
        for &id in moving {
            let agent = &mut self.agents[id];
            let Some(step) = &mut agent.step else { continue };
            before.push((id, step.progress));
            followers.extend(step.leader.map(|_| id));
            step.progress = step.progress_after(agent.speed, agent.seconds_left);
        }
        followers.into_iter().for_each(|id| self.hold_back(id));
        let mut finished = Vec::new();
        for (id, old) in before {
            let agent = &mut self.agents[id];
            let Some(step) = agent.step else { continue };
            if step.progress != old && (step.link.is_none() || step.progress == 1.0) {
                let is_free = step.progress
                    == Move { progress: old, ..step }.progress_after(agent.speed, agent.seconds_left);
                agent.has_moved = true;
                agent.pace = match agent.speed {
                    _ if step.link.is_some() => 0.0,
                    Some(speed) if is_free => speed,
                    _ => (step.progress - old).abs() * step.length / agent.seconds_left,
                };
            }
            if step.progress == if step.is_backing { 0.0 } else { 1.0 } && agent.is_paced() {
                let used = (step.progress - old).abs() * step.length / agent.speed.unwrap_or(1.0);
                agent.seconds_left = (agent.seconds_left - used).max(0.0);
                agent.is_held = agent.rests_on_tiles;
                finished.push(id);
            } else {
                agent.seconds_left = 0.0;
            }
        }
        for (position, &id) in finished.iter().enumerate() {
            self.prefetch(finished[position + 1..].iter().copied());
            self.finish_step(id);
        }
        finished
    }

    /// Lowers an agent's progress to its leader's, and that of those behind it in turn.
    fn hold_back(&mut self, mut id: AgentId) {
        while let Some(step) = self.agents[id].step.filter(|step| !step.is_backing) {
            let limit =
                step.leader.and_then(|leader| self.agents[leader].step).map_or(1.0, |ahead| ahead.progress);
            if step.progress <= limit {
                return;
            }
            self.agents[id].step = Some(Move { progress: limit, ..step });
            let Some(follower) = self.follower_of(id) else { return };
            id = follower;
        }
    }

    fn follower_of(&self, id: AgentId) -> Option<AgentId> {
        let claimer = self.occupancy.at(self.agents[id].at).claimer.other_than(id);
        claimer.filter(|&other| self.agents[other].step.is_some_and(|step| step.leader == Some(id)))
    }

    /// The places that a step sweeps: its target, and for a big unit's diagonal the two beside it.
    pub(super) fn swept(&self, id: AgentId, step: &Move) -> impl Iterator<Item = Site> + use<> {
        let (agent, to) = (&self.agents[id], step.to);
        let (from, offset) = (agent.at, agent.way_to(to.point));
        let is_wide = agent.is_big()
            && step.link.is_none()
            && Dir::from_offset(offset).is_some_and(|dir| agent.body.topology.crosses_corner(dir));
        let sides = [IVec2::X, IVec2::Y].map(|axis| from.at(from.point + offset * axis));
        [to].into_iter().chain(sides.into_iter().take(if is_wide { 2 } else { 0 }))
    }

    fn mark_step(&mut self, id: AgentId, step: &Move, is_claimed: bool) {
        if self.agents[id].presence == Presence::Ghost {
            return;
        }
        for place in self.swept(id, step) {
            let is_unclaimed = |claims: Claims| claims.claimer.other_than(id).is_none();
            debug_assert!(
                self.occupancy.under(self.agents[id].body, place).all(is_unclaimed),
                "two steps share a tile"
            );
            self.occupancy
                .change_under(self.agents[id].body, place, |claims| claims.claimer.set(id, is_claimed));
        }
        if let Some(shadow) = step.shadow {
            self.occupancy.change(step.to.at(shadow), |claims| {
                claims.shadows = if is_claimed { claims.shadows + 1 } else { claims.shadows - 1 }
            });
        }
    }

    pub(super) fn begin_step(&mut self, id: AgentId, step: Move) {
        debug_assert!(self.agents[id].step.is_none(), "an agent takes one step at a time");
        self.cancel_booking(id);
        self.mark_step(id, &step, true);
        (self.agents[id].step, self.agents[id].has_news) = (Some(step), true);
        self.granted.push(id);
    }

    /// Ends an agent's step, wherever it has got to, and frees whoever follows it.
    pub(super) fn release_step(&mut self, id: AgentId) -> Option<Move> {
        if let Some(step) = self.follower_of(id).and_then(|follower| self.agents[follower].step.as_mut()) {
            step.leader = None;
        }
        self.take_back_step(id)
    }

    /// Gives up a step. Whoever is pushing the agent still follows the one that it takes instead.
    pub(super) fn take_back_step(&mut self, id: AgentId) -> Option<Move> {
        let step = self.agents[id].step.take()?;
        self.agents[id].has_news = true;
        self.mark_step(id, &step, false);
        Some(step)
    }

    pub(super) fn finish_step(&mut self, id: AgentId) {
        let Some(step) = self.release_step(id) else { return };
        if step.link.is_some() {
            self.release_pass(id, usize::MAX);
        }
        let agent = &mut self.agents[id];
        (agent.last_step, agent.sleep) = (self.now, (0.0, None));
        if step.is_backing {
            return self.check_footing(id);
        }
        agent.offset = step.to_offset;
        if step.to == agent.at {
            return;
        }
        let from = std::mem::replace(&mut agent.at, step.to);
        agent.entered.push(step.to);
        if agent.presence == Presence::Solid {
            self.occupancy.change_under(agent.body, from, |claims| claims.holder.set(id, false));
            self.occupancy.change_under(agent.body, step.to, |claims| claims.holder.set(id, true));
        }
        self.follow_local_path(id, from, step.link.is_some());
        self.follow_pass(id);
        self.take_freed_goal(id);
    }

    /// Makes a ghost of an agent that stays on a tile which it has already traded away.
    fn check_footing(&mut self, id: AgentId) {
        let agent = &self.agents[id];
        if agent.presence == Presence::Solid && self.occupancy.at(agent.at).holder.get() != Some(id) {
            self.leave_slot(id);
            self.agents[id].become_ghost();
        }
    }

    /// Ends the step of an agent that cannot finish it, on the tile that its unit is shown on. That frees
    /// the other tiles of the step, and those who follow it.
    pub(super) fn strand(&mut self, id: AgentId) {
        if self.agents[id].is_past_half_way() {
            return self.finish_step(id);
        }
        self.turn_follower(id);
        self.release_step(id);
        self.check_footing(id);
    }

    /// Turns an agent round, unless it is past half way.
    pub(super) fn back_out(&mut self, id: AgentId) {
        let agent = &mut self.agents[id];
        if agent.speed.is_some() && !agent.is_past_half_way() && agent.turn_round() {
            self.turn_follower(id);
        }
    }

    /// Turns round whoever follows an agent into the tile that it is now to keep, and so on down the line.
    fn turn_follower(&mut self, leader: AgentId) {
        let mut next = self.follower_of(leader);
        while let Some(id) = next {
            next = self.follower_of(id);
            // Two that trade places follow each other.
            if id == leader {
                return;
            }
            // One that keeps its own time has not been told of its step yet.
            if self.agents[id].speed.is_none() {
                self.take_back_step(id);
            } else if !self.agents[id].turn_round() {
                return;
            }
        }
    }
}

impl Agent {
    fn become_ghost(&mut self) {
        (self.presence, self.local_path, self.journey) = (Presence::Ghost, Default::default(), None);
    }

    /// Tells whether it had a step that was still going forwards.
    fn turn_round(&mut self) -> bool {
        let Some(step) = self.step.as_mut().filter(|step| !step.is_backing) else { return false };
        (step.is_backing, step.progress, self.has_news) = (true, step.progress.min(0.49), true);
        true
    }
}
