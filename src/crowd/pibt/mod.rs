//! Priority inheritance with backtracking (PIBT; Okumura, Machida, Défago and Tamura, "Priority Inheritance
//! with Backtracking for Iterative Multi-agent Path Finding", 2019), run whenever a unit is at rest.
//!
//! The unit that has waited longest chooses first, and lends its priority to any unit that stands where it
//! wants to go. If that one cannot make way, the first tries its next choice.

mod choices;
mod clearing;
mod priority;
mod swap;

use bevy::math::Vec2;
use smallvec::SmallVec;

use self::choices::{Attempt, Push};
use super::{
    Traffic,
    agent::{AgentId, Move, Presence},
    corridors::Queue,
};
pub(crate) use choices::{Choice, can_pass_by};

/// The longest line of units that one unit can push.
const MOST_PUSHED: usize = 128;
/// A unit that has to wait looks again after this part of a step's time, if nothing wakes it sooner.
const NAP: f64 = 0.5;
/// The longer it has stood, the longer it naps, up to so many seconds.
const LONGEST_NAP: f64 = 0.5;
/// After the time of so many steps, a unit books a tile that the diagonals of others keep free.
const BOOK_AFTER: f64 = 4.0;
/// Where a big unit is involved, one that has moved nobody for the time of so many steps, and so many seconds,
/// gives up its priority. The other may be cornered, and able to leave only by pushing.
const YIELD_AFTER: (f64, f64) = (8.0, 1.5);
/// The same for one that moves others about without getting on itself.
const CLEARS_FOR: (f64, f64) = (24.0, 5.0);

impl Traffic<'_> {
    pub fn decide_for(&mut self, resting: Vec<AgentId>) {
        *self.round = self.round.wrapping_add(1).max(1);
        let mut awake = Vec::new();
        for id in resting {
            let agent = &self.agents[id];
            let (until, awaited) = agent.sleep;
            let is_woken = || awaited.is_some_and(|other| self.agents[other].last_step == self.now);
            if self.now < until && !is_woken()
                || agent.is_held
                || agent.is_parked() && agent.offset == Vec2::ZERO
            {
                continue;
            }
            // One that is making way goes on when it is pushed again.
            if self.booking(id).is_some_and(|booking| booking.rank.1 != id) {
                continue;
            }
            let may_go_on = self.find_slot(id);
            let agent = &self.agents[id];
            if agent.presence == Presence::Ghost {
                self.step_ghost(id);
            } else if may_go_on && agent.wants_to_move() && agent.can_step() {
                if agent.slot.is_some() {
                    self.measure_depth(id);
                }
                awake.push(self.rank(id));
            } else if agent.offset != Vec2::ZERO && agent.can_step() {
                self.recentre(id);
            }
        }
        awake.sort_unstable();
        for (position, &(_, id)) in awake.iter().enumerate() {
            self.prefetch(awake[position + 1..].iter().map(|&(_, id)| id));
            if self.agents[id].decided_in != *self.round {
                self.decide(id, None);
            }
        }
    }

    /// What an agent passes on to those in its way: its own turn, or the one that it has been lent.
    fn push_by(&self, id: AgentId, pushed: Option<Push>) -> Push {
        let is_paced = self.agents[id].is_paced();
        match pushed {
            Some(push) => Push {
                by: id,
                cleared_for: self.agents[push.by].is_big().then_some(push.by),
                depth: push.depth + 1,
                is_paced: is_paced && push.is_paced,
                ..push
            },
            None => Push { by: id, first: id, rank: self.rank(id), cleared_for: None, depth: 1, is_paced },
        }
    }

    /// Finds an agent a step.
    fn decide(&mut self, id: AgentId, pushed: Option<Push>) -> Attempt {
        self.agents[id].decided_in = *self.round;
        self.review_local_path(id);
        // One that is pushed off the tile that it stands on could not stay there.
        self.trade_slots(id, pushed.is_none());
        if pushed.is_none() && (!self.agents[id].wants_to_move() || self.trade_places(id)) {
            return Attempt::Barred(None);
        }
        let partner = self.swap_partner(id);
        match pushed {
            Some(push) => self.share_hope(push.first, id),
            None => {
                let queue = if partner.is_none() {
                    self.take_pass(id)
                        .err()
                        .or_else(|| Some(Queue { mouth: None, behind: self.latecomer(id)? }))
                } else {
                    None
                };
                self.set_queue(id, queue);
                if let Some(Queue { behind, .. }) = queue {
                    // Anyone may still push it in this round.
                    self.agents[id].decided_in = 0;
                    self.cancel_booking(id);
                    self.wait(id, Some(behind), false);
                    return Attempt::Barred(Some(behind));
                }
            }
        }
        let (push, next) = (self.push_by(id, pushed), self.next_choice(id, pushed.is_some()));
        // Mostly the next place is free, and the others need not be weighed.
        if let Some(next) = next
            && partner.is_none()
            && push.cleared_for.is_none()
            && !self.agents[id].is_queuing
            && self.is_free(id, &next)
            && let Some(choice) = self.aim(id, next)
            && self.attempt(&choice, push) == Attempt::Taken
        {
            return Attempt::Taken;
        }
        if self.agents[id].offset != Vec2::ZERO {
            self.recentre(id);
            return Attempt::Pending(Some(id));
        }
        // If the best is known, the others are weighed only when it has failed.
        let best = next.filter(|next| partner.is_none() && self.is_plainly_best(next, pushed, id));
        let (mut choices, mut is_weighed, mut awaited) = (SmallVec::from_iter(best), false, None);
        loop {
            if choices.is_empty() && !std::mem::replace(&mut is_weighed, true) {
                choices = self.choices(push, pushed, partner, if best.is_some() { None } else { next });
            }
            let Some(choice) = choices.pop() else { break };
            match self.attempt(&choice, push) {
                Attempt::Taken => {
                    partner.into_iter().for_each(|partner| self.pull(id, partner));
                    return Attempt::Taken;
                }
                Attempt::Pending(moving) => {
                    if pushed.is_none()
                        && self.now - self.agents[id].patience.last_headway > self.seconds(id, CLEARS_FOR)
                    {
                        self.give_up_priority(id);
                    }
                    self.wait(id, moving, true);
                    return Attempt::Pending(moving);
                }
                Attempt::Barred(blocker) => awaited = awaited.or(blocker),
            }
        }
        let mut is_booking = false;
        if let Some(next) = next {
            self.go_round_squeeze(id, next);
            let agent = &self.agents[id];
            // The diagonals of a stream overlap in time, so such a tile would never come free.
            let is_starving = self.now - agent.last_step > BOOK_AFTER * agent.step_seconds();
            is_booking =
                pushed.is_none() && is_starving && !agent.is_big() && self.occupancy.at(next.to).shadows > 0;
            if is_booking {
                self.book(push, next.to, &[next.to]);
            }
        }
        if pushed.is_none()
            && let Some(blocker) = awaited
        {
            self.yield_if_stuck(id, blocker);
        }
        self.wait(id, awaited, is_booking);
        Attempt::Barred(awaited)
    }

    fn is_free(&self, id: AgentId, choice: &Choice) -> bool {
        match self.agents[id].is_big() {
            true => self.tiles_for(id, choice).iter().all(|&tile| self.occupancy.at(tile).is_free_for(id)),
            false => self.occupancy.at(choice.to).is_free_for(id),
        }
    }

    fn yield_if_stuck(&mut self, id: AgentId, blocker: AgentId) {
        let (agent, other) = (&self.agents[id], &self.agents[blocker]);
        let time = self.seconds(id, YIELD_AFTER);
        if (agent.is_big() || other.is_big())
            && self.now - agent.patience.last_headway.max(agent.last_step) > time
            && other.step.is_none()
            && self.rank(id) < self.rank(blocker)
        {
            self.give_up_priority(id);
        }
    }

    /// A unit that waits for another, or makes way for it, has as much reason to hope.
    fn share_hope(&mut self, from: AgentId, to: AgentId) {
        let other = &self.agents[from];
        if other.order.is_some() && !other.is_frozen() {
            let hope = other.patience.last_hope.max(self.agents[to].patience.last_hope);
            self.agents[to].patience.last_hope = hope;
        }
    }

    /// Puts an agent to sleep until `awaited` has finished a step, or for a nap.
    fn wait(&mut self, id: AgentId, awaited: Option<AgentId>, is_brief: bool) {
        awaited.into_iter().for_each(|other| self.share_hope(other, id));
        let agent = &mut self.agents[id];
        let (waited, shortest_nap) = (self.now - agent.last_step, (NAP * agent.step_seconds()).min(0.25));
        let nap = if is_brief { shortest_nap } else { shortest_nap.max((NAP * waited).min(LONGEST_NAP)) };
        agent.sleep = (self.now + nap, awaited);
    }

    fn attempt(&mut self, choice: &Choice, push: Push) -> Attempt {
        let (id, claims) = (push.by, self.occupancy.at(choice.to));
        let agent = &self.agents[id];
        if push.depth > MOST_PUSHED {
            return Attempt::Barred(None);
        }
        if agent.is_big() || claims.holder.get().is_some_and(|holder| self.agents[holder].is_big()) {
            return self.clear_way(choice, push);
        }
        let keeper = claims.claimer.get().or_else(|| self.booker_against(push, claims));
        if keeper.is_some() || claims.shadows > 0 {
            return Attempt::Barred(keeper);
        }
        let mut step = Move { leader: claims.holder.get(), ..choice.step(agent.offset) };
        if let Some(sides) = choice.sides {
            // Keeping one side free rules out both a squeeze and a crossing.
            let grid = self.nav_grid(id).map(|nav_grid| &nav_grid.grid);
            step.shadow = sides.into_iter().find(|&side| {
                let claims = self.occupancy.at(agent.at.at(side));
                !claims.has_unit_besides(id)
                    && grid.is_some_and(|grid| can_pass_by(grid, side))
                    && claims.booker.other_than(id).is_none_or(|booker| {
                        self.booking(booker).is_none() || push.cleared_for == Some(booker)
                    })
            });
            if step.shadow.is_none() {
                return Attempt::Barred(self.occupancy.at(agent.at.at(sides[0])).holder.get());
            }
        }
        let Some((holder, other)) = step.leader.map(|holder| (holder, &self.agents[holder])) else {
            self.set_off(step, push);
            return Attempt::Taken;
        };
        if let Some(leaving) = other.step {
            let can_follow = other.is_paced()
                && leaving.is_centred()
                && !leaving.is_backing
                && leaving.link.is_none()
                && ![other.at, agent.at].contains(&leaving.to);
            if !can_follow || push.first == holder && !push.is_paced {
                return Attempt::Barred(Some(holder));
            }
            self.set_off(step, push);
            return Attempt::Taken;
        }
        if !self.can_push(push, holder) {
            return Attempt::Barred(Some(holder));
        }
        self.set_off(step, push);
        let outcome =
            self.decide(holder, Some(Push { is_paced: push.is_paced && choice.link.is_none(), ..push }));
        match outcome {
            Attempt::Taken => return outcome,
            Attempt::Pending(_) => self.book(push, choice.to, &[choice.to]),
            Attempt::Barred(_) => {}
        }
        self.take_back_step(id);
        if let Attempt::Pending(_) = outcome { outcome } else { Attempt::Barred(Some(holder)) }
    }

    fn set_off(&mut self, step: Move, push: Push) {
        let is_for_order = self.agents[push.first].order.is_some();
        let agent = &mut self.agents[push.by];
        if agent.is_parked() {
            (agent.since, agent.is_returning) = (self.now, agent.order.is_none());
            agent.patience.nudges = if is_for_order { 0 } else { agent.patience.nudges.saturating_add(1) };
            agent.note_progress(self.now);
        }
        self.begin_step(push.by, step);
    }
}
