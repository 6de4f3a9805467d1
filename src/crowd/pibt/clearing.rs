//! PIBT for big bodies: a step needs every tile that it sweeps, and lends its priority to all who are on them.
//!
//! A big unit neither follows nor is followed within a step, so the way is cleared first and the step taken
//! afterwards. Meanwhile the tiles are *booked*, which keeps units of a lower priority off them.

use smallvec::SmallVec;

use super::choices::{Attempt, Choice, Push};
use crate::{
    crowd::{
        Traffic,
        agent::{AgentId, Booking},
        occupancy::Claims,
    },
    grid::Site,
};

/// A booking holds for so many seconds, which is longer than any nap.
const BOOKED_FOR: f64 = 0.6;

impl Traffic<'_> {
    /// The tiles that an agent needs for a step, and is not on.
    pub(super) fn tiles_for(&self, id: AgentId, choice: &Choice) -> SmallVec<Site, 5> {
        let agent = &self.agents[id];
        match agent.dir_between(agent.at.point, choice.to.point) {
            Some(dir) if agent.is_big() && choice.link.is_none() => {
                agent.tiles_ahead(agent.at.point, dir).map(|tile| agent.at.at(tile)).collect()
            }
            _ => agent.body.offsets().map(|offset| choice.to.at(choice.to.point + offset)).collect(),
        }
    }

    #[inline]
    pub(super) fn booking(&self, id: AgentId) -> Option<&Booking> {
        self.agents[id].booking.as_deref().filter(|booking| booking.until > self.now)
    }

    /// The unit whose booking keeps the pusher off a tile. One that stands among the tiles that a big unit
    /// has booked may cross them to get out.
    #[inline]
    pub(super) fn booker_against(&self, push: Push, claims: Claims) -> Option<AgentId> {
        claims.booker.other_than(push.by).filter(|&booker| {
            self.booking(booker).is_some_and(|booking| booking.rank <= push.rank)
                && push.cleared_for != Some(booker)
        })
    }

    pub(super) fn book(&mut self, push: Push, to: Site, tiles: &[Site]) {
        self.cancel_booking(push.by);
        for &tile in tiles {
            let known = self.occupancy.at(tile).booker.get().and_then(|booker| self.booking(booker));
            if known.is_none_or(|booking| booking.rank > push.rank) {
                self.occupancy.change(tile, |claims| claims.booker.set(push.by, true));
            }
        }
        let booking = Booking { to, tiles: tiles.into(), rank: push.rank, until: self.now + BOOKED_FOR };
        self.agents[push.by].booking = Some(Box::new(booking));
        self.booked.push(push.by);
    }

    #[inline]
    pub fn cancel_booking(&mut self, id: AgentId) {
        if let Some(booking) = self.agents[id].booking.take() {
            booking
                .tiles
                .iter()
                .for_each(|&tile| self.occupancy.change(tile, |claims| claims.booker.set(id, false)));
        }
    }

    /// Tries a step of a big unit, or one onto a tile that a big unit holds.
    pub(super) fn clear_way(&mut self, choice: &Choice, push: Push) -> Attempt {
        let (id, tiles) = (push.by, self.tiles_for(push.by, choice));
        let (mut standing, mut awaited, mut is_free) = (SmallVec::<AgentId, 4>::new(), None, true);
        for claims in tiles.iter().map(|&tile| self.occupancy.at(tile)) {
            if let Some(booker) = self.booker_against(push, claims) {
                return Attempt::Barred(Some(booker));
            }
            is_free &= claims.is_free_for(id);
            let Some(other) = claims.holder.other_than(id).or(claims.claimer.other_than(id)) else {
                continue;
            };
            let agent = &self.agents[other];
            if agent.step.is_some() && !agent.is_frozen() {
                awaited = Some(other);
            } else if agent.step.is_some() || !self.can_push(push, other) {
                return Attempt::Barred(Some(other));
            } else if !standing.contains(&other) {
                standing.push(other);
            }
        }
        if is_free {
            self.set_off(choice.step(self.agents[id].offset), push);
            return Attempt::Taken;
        }
        let (granted, booked) = (self.granted.len(), self.booked.len());
        self.book(push, choice.to, &tiles);
        let mut stuck = None;
        for other in standing {
            let outcome = match self.agents[other].step {
                Some(_) => Attempt::Taken,
                None if self.agents[other].decided_in == *self.round => continue,
                None => self.decide(other, Some(Push { is_paced: false, ..push })),
            };
            match outcome {
                Attempt::Taken => awaited = Some(other),
                Attempt::Pending(moving) => awaited = moving.or(awaited),
                Attempt::Barred(_) => stuck = Some(other),
            }
        }
        if stuck.is_none() {
            return Attempt::Pending(awaited);
        }
        // On its own way a unit keeps what it has gained. In a throng, all would never be able to move at once.
        if id == push.first && self.agents[id].local_path.next() == Some(choice.to.point) {
            return if awaited.is_some() { Attempt::Pending(awaited) } else { Attempt::Barred(stuck) };
        }
        for other in self.granted.split_off(granted).into_iter().rev() {
            self.take_back_step(other);
        }
        self.booked.split_off(booked).into_iter().for_each(|other| self.cancel_booking(other));
        Attempt::Barred(stuck)
    }
}
