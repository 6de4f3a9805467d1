//! The arithmetic of turns.
//!
//! A search for the fewest turns gives each node a *time* in place of a cost. It counts the points that were
//! spent or lost, and one more for each new turn. A later start never arrives sooner, so A* stays exact, as in
//! time-dependent shortest paths with the first-in-first-out property (Dreyfus, "An Appraisal of Some
//! Shortest-Path Algorithms", 1969).

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct TurnRules {
    /// At least 1.
    pub points: u32,
    /// What is left of the first turn.
    pub left: u32,
    /// The first step of a turn may cost more than there is.
    pub always_steps: bool,
}

/// A time, with what it leaves of its turn.
#[derive(Clone, Copy, Debug)]
pub(super) struct Moment {
    pub time: u64,
    /// The last time of its turn.
    pub turn_end: u64,
    /// Nothing of its turn has been spent.
    is_fresh: bool,
}

impl Moment {
    #[inline]
    pub fn left(self) -> u64 {
        self.turn_end - self.time
    }
}

impl TurnRules {
    #[inline]
    pub(super) fn at(self, time: u64) -> Moment {
        let (points, left) = (u64::from(self.points), u64::from(self.left));
        let turn_end = left + time.saturating_sub(left).div_ceil(points + 1) * (points + 1);
        let is_fresh = if time <= left { time == 0 && left >= points } else { turn_end - time == points };
        Moment { time, turn_end, is_fresh }
    }

    /// The start of the next turn.
    #[inline]
    pub(super) fn next_turn(self, now: Moment) -> Moment {
        Moment { time: now.turn_end + 1, turn_end: now.turn_end + 1 + u64::from(self.points), is_fresh: true }
    }

    /// When a move is over that cannot be split between turns, or `None` if no turn pays for it. `may_overdraw`
    /// lets it take a whole turn then.
    #[inline(always)]
    pub(super) fn after(self, now: Moment, cost: u32, may_overdraw: bool) -> Option<Moment> {
        let cost = u64::from(cost);
        let start =
            if cost <= now.left() || may_overdraw && now.is_fresh { now } else { self.next_turn(now) };
        (cost <= start.left() || may_overdraw).then(|| Moment {
            time: start.turn_end.min(start.time + cost),
            is_fresh: start.is_fresh && cost == 0,
            ..start
        })
    }

    /// The least time that it takes from `now` to spend `cost`.
    #[inline(always)]
    pub(super) fn least_time(self, now: Moment, cost: u32) -> u32 {
        cost.saturating_add(cost.saturating_sub(now.left() as u32).div_ceil(self.points))
    }

    /// The time at which so many points have been spent or lost.
    pub(super) fn time_after(self, points: u64) -> u64 {
        points.saturating_add(points.saturating_sub(self.left.into()).div_ceil(self.points.into()))
    }
}
