//! Priority inheritance with backtracking (PIBT; Okumura, Machida, Défago and Tamura, "Priority Inheritance
//! with Backtracking for Iterative Multi-agent Path Finding", 2019), run whenever a unit is at rest.
//!
//! The unit that has waited longest chooses first, and lends its priority to any unit that stands where it
//! wants to go. If that one cannot make way, the first tries its next choice.

mod choices;
mod swap;

use self::choices::Push;
use super::{
    Traffic,
    agent::{AgentId, Move, Presence},
};
use crate::grid::Site;
pub(crate) use choices::{Choice, can_pass_by};

/// The longest line of units that one unit can push.
const MOST_PUSHED: usize = 48;
/// A unit that has to wait looks again after this part of a step's time, if nothing wakes it sooner.
const NAP: f64 = 0.5;
/// The longer it has stood, the longer it naps, up to so many seconds.
const LONGEST_NAP: f64 = 0.5;

/// After the time of so many steps, a unit books a tile that the diagonals of others keep free.
const BOOK_AFTER: f64 = 4.0;

/// What came of trying one choice.
enum Attempt {
    Taken,
    /// It may be open once this agent has moved.
    Barred(Option<AgentId>),
}

impl Traffic<'_> {
    pub fn decide_for(&mut self, resting: Vec<AgentId>) {
        *self.round = self.round.wrapping_add(1).max(1);
        let mut awake = Vec::new();
        for id in resting {
            let agent = &self.agents[id];
            let (until, awaited) = agent.sleep;
            let is_woken = || awaited.is_some_and(|other| self.agents[other].last_step == self.now);
            if self.now < until && !is_woken() || agent.is_held || agent.is_parked() {
                continue;
            }
            self.find_slot(id);
            let agent = &self.agents[id];
            if agent.presence == Presence::Ghost {
                self.step_ghost(id);
            } else if agent.wants_to_move() && agent.can_step() {
                awake.push((self.rank(id), id));
            }
        }
        awake.sort_unstable_by(|a, b| a.0.total_cmp(&b.0).then(a.1.cmp(&b.1)));
        for (position, &(_, id)) in awake.iter().enumerate() {
            self.prefetch(awake[position + 1..].iter().map(|&(_, id)| id));
            if self.agents[id].decided_in != *self.round {
                self.decide(id, None);
            }
        }
    }

    /// The lowest goes first. Of those ordered together, that is the one with the farthest to go.
    fn rank(&self, id: AgentId) -> f64 {
        let agent = &self.agents[id];
        agent.since - 1e-9 * f64::from(agent.journey.as_ref().map_or(0, |journey| journey.step_count))
    }

    /// Whether an agent has chosen to stand, so that the turn of `first` cannot move it. One that waits
    /// for its own way has, if it ranks higher.
    pub fn has_had_turn(&self, id: AgentId, first: AgentId) -> bool {
        let agent = &self.agents[id];
        agent.step.is_none()
            && (agent.decided_in == *self.round
                || agent.is_held
                || agent.wants_to_move() && self.rank(id) < self.rank(first))
    }

    /// Finds an agent a step, and tells whether it has one.
    fn decide(&mut self, id: AgentId, push: Option<Push>) -> bool {
        self.agents[id].decided_in = *self.round;
        self.review_local_path(id);
        // One that is pushed off the tile that it stands on could not stay there.
        self.trade_slots(id, push.is_none());
        if push.is_none() && !self.agents[id].wants_to_move() {
            return false;
        }
        let partner = self.swap_partner(id);
        let mut awaited = None;
        let mut take_any = |traffic: &mut Self, choices: &[Choice]| {
            choices.iter().any(|choice| match traffic.attempt(id, choice, push) {
                Attempt::Taken => true,
                Attempt::Barred(blocker) => {
                    awaited = awaited.or(blocker);
                    false
                }
            })
        };
        // Mostly the next tile is free, and the others need not be weighed.
        let next = self.next_choice(id, push.is_some());
        let obvious = next.filter(|choice| partner.is_none() && self.occupancy.at(choice.to).is_free_for(id));
        if take_any(self, obvious.as_slice()) {
            return true;
        }
        let choices = self.choices(id, push, partner);
        if take_any(self, &choices) {
            partner.into_iter().for_each(|partner| self.pull(id, partner));
            return true;
        }
        next.into_iter().for_each(|next| self.go_round_squeeze(id, next));
        self.wait(id, next.map(|next| next.to), awaited);
        false
    }

    /// Puts an agent to sleep that could not step to `wanted`.
    fn wait(&mut self, id: AgentId, wanted: Option<Site>, awaited: Option<AgentId>) {
        let hope = awaited
            .map(|other| &self.agents[other])
            .filter(|other| other.order.is_some() && !other.is_frozen())
            .map(|other| other.patience.last_hope);
        let agent = &mut self.agents[id];
        agent.patience.last_hope = agent.patience.last_hope.max(hope.unwrap_or(0.0));
        let (waited, shortest_nap) = (self.now - agent.last_step, (NAP * agent.step_seconds()).min(0.25));
        let is_starving = waited > BOOK_AFTER * agent.step_seconds();
        // The diagonals of a stream overlap in time, so such a tile would never come free.
        let booked = wanted.filter(|&tile| is_starving && self.occupancy.at(tile).shadows > 0);
        let nap =
            if booked.is_some() { shortest_nap } else { shortest_nap.max((NAP * waited).min(LONGEST_NAP)) };
        agent.sleep = (self.now + nap, awaited);
        self.bookings.extend(booked.map(|tile| (tile, agent.sleep.0)));
    }

    /// Has a swap's partner follow into the tile that `leader` is leaving.
    fn pull(&mut self, leader: AgentId, partner: AgentId) {
        let agent = &self.agents[partner];
        if agent.step.is_none()
            && !agent.is_held
            && agent.can_be_pushed()
            && !(agent.is_parked() && agent.journey.is_some())
            && let Some(choice) = self.choice_of(partner, self.agents[leader].at.point)
            && let Attempt::Taken = self.attempt(partner, &choice, None)
        {
            self.agents[partner].decided_in = *self.round;
        }
    }

    fn attempt(&mut self, id: AgentId, choice: &Choice, push: Option<Push>) -> Attempt {
        let agent = &self.agents[id];
        let mut step = Move { link: choice.link, ..Move::new(choice.to, choice.length) };
        if agent.is_big() {
            let swept = self.swept(id, &step).flat_map(|place| self.occupancy.under(agent.body, place));
            if let Some(claims) = { swept }.find(|claims| !claims.is_free_for(id)) {
                return Attempt::Barred(claims.holder.other_than(id).or(claims.claimer.get()));
            }
            self.set_off(id, step);
            return Attempt::Taken;
        }

        let claims = self.occupancy.at(choice.to);
        if claims.claimer.get().is_some() || claims.shadows > 0 {
            return Attempt::Barred(claims.claimer.get());
        }
        if let Some([first, second]) = choice.sides {
            // Keeping one side free rules out both a squeeze and a crossing.
            let has_unit = |side| self.occupancy.at(agent.at.at(side)).has_unit_besides(id);
            let Some(grid) = self.nav_grid(id).map(|nav_grid| &nav_grid.grid) else {
                return Attempt::Barred(None);
            };
            let is_booked = |side| self.bookings.contains_key(&agent.at.at(side));
            step.shadow = [first, second]
                .into_iter()
                .find(|&side| !has_unit(side) && can_pass_by(grid, side) && !is_booked(side));
            if step.shadow.is_none() {
                return Attempt::Barred(self.occupancy.at(agent.at.at(first)).holder.get());
            }
        }
        step.leader = claims.holder.get();
        let Some((holder, other)) = step.leader.map(|holder| (holder, &self.agents[holder])) else {
            self.set_off(id, step);
            return Attempt::Taken;
        };
        let is_paced = agent.is_paced() && push.is_none_or(|push| push.is_paced);
        if let Some(leaving) = other.step {
            let is_in_line = push.is_some_and(|push| push.first == holder);
            let can_follow = other.is_paced()
                && !other.is_big()
                && !leaving.is_backing
                && leaving.link.is_none()
                && ![other.at, agent.at].contains(&leaving.to);
            if !can_follow || is_in_line && !is_paced {
                return Attempt::Barred(Some(holder));
            }
            self.set_off(id, step);
            return Attempt::Taken;
        }

        let push = Push {
            by: id,
            first: push.map_or(id, |push| push.first),
            depth: push.map_or(1, |push| push.depth + 1),
            is_paced: is_paced && choice.link.is_none(),
        };
        // Companions trade goal slots, since pushing them would keep a whole gathering astir. One that has
        // just reached its goal slot stays until its order has ended.
        let stays = other.is_parked() && (other.journey.is_some() || self.are_companions(push.first, holder));
        if stays
            || self.has_had_turn(holder, push.first)
            || !other.can_be_pushed()
            || push.depth > MOST_PUSHED
        {
            return Attempt::Barred(Some(holder));
        }
        self.set_off(id, step);
        if self.decide(holder, Some(push)) {
            return Attempt::Taken;
        }
        self.take_back_step(id);
        Attempt::Barred(Some(holder))
    }

    fn set_off(&mut self, id: AgentId, step: Move) {
        let agent = &mut self.agents[id];
        if agent.is_parked() {
            agent.since = self.now;
            agent.note_progress(self.now);
        }
        self.begin_step(id, step);
    }
}
