//! Notices units that get nowhere.

use super::{
    Traffic,
    agent::{Agent, AgentId, Presence},
};
use crate::{
    graph::Mark,
    grid::{Area, Site},
};

/// A unit tries another route after the time of so many steps without progress, and at least so many
/// seconds. Each further try waits twice as long.
const REROUTE_AFTER: (f64, f64) = (8.0, 2.0);
/// The same for a unit that moves in turns, for which a player waits. It tries once, and then ends its turn.
const END_TURN_AFTER: (f64, f64) = (3.0, 0.5);
/// The same for giving up, counted from when the unit or the queue ahead of it last moved on.
const GIVE_UP_AFTER: (f64, f64) = (20.0, 30.0);
/// However well its queue moves, it gives up after this many times as long.
const LONGEST_QUEUE: f64 = 20.0;
/// After so many new routes that got it no nearer, it tries no more.
const MOST_REROUTES: u8 = 8;
/// How far round itself it looks for those who are in its way.
const SIGHT: i32 = 6;
const JAM_COST: u8 = 4;

#[derive(PartialEq)]
pub(super) enum Verdict {
    Fine,
    /// It should be planned again, with these tiles avoided.
    Reroute(Vec<(Site, Mark)>),
    /// It cannot get back to its path.
    Lost,
    /// It gets no further in this turn.
    OutOfTurn,
    Stuck,
}

impl Agent {
    /// Notes a step that has got it further along its route.
    ///
    /// The first steps of a new route may only lead back into the jam. They are no reason for others to hope,
    /// or units that are shut in together would keep each other waiting with their tries.
    pub(super) fn note_step(&mut self, now: f64) {
        let last_hope = self.patience.last_hope;
        self.note_progress(now);
        if self.patience.reroutes > 0 && self.local_path.reached <= SIGHT as u32 {
            self.patience.last_hope = last_hope;
        }
    }
}

impl Traffic<'_> {
    pub(super) fn seconds(&self, id: AgentId, (steps, least): (f64, f64)) -> f64 {
        (steps * self.agents[id].step_seconds()).max(least)
    }

    pub(super) fn has_given_up(&self, id: AgentId) -> bool {
        let (patience, limit) = (&self.agents[id].patience, self.seconds(id, GIVE_UP_AFTER));
        self.now - patience.last_moved_on() > limit
            || self.now - patience.last_progress > LONGEST_QUEUE * limit
    }

    /// Judges an agent that has an order and a path, of which `cost_left` remains.
    pub(super) fn judge(&mut self, id: AgentId, cost_left: u64) -> Verdict {
        let agent = &mut self.agents[id];
        if std::mem::take(&mut agent.is_lost) {
            return Verdict::Lost;
        }
        // A unit that is paused, or whose mover has yet to take the step that it may, is not stuck.
        if !agent.can_step() || agent.speed.is_none() && agent.step.is_some_and(|step| step.leader.is_none())
        {
            agent.note_progress(self.now);
        }
        let is_gone = |&other: &AgentId| self.agents[other].presence == Presence::Absent;
        if self.agents[id].patience.obstacles.iter().any(is_gone) {
            return Verdict::Reroute(self.obstacles(id).unwrap_or_default());
        }
        let patience = &mut self.agents[id].patience;
        if cost_left < patience.least_cost_left {
            (patience.least_cost_left, patience.reroutes) = (cost_left, 0);
        }
        // Standing in a queue that moves counts for less.
        let since = |time: f64| self.now - time.max(patience.last_reroute);
        let (waited, tries) =
            (since(patience.last_moved_on()).max(since(patience.last_progress) / 16.0), patience.reroutes);
        if self.agents[id].moves_in_turns && waited > self.seconds(id, END_TURN_AFTER) {
            let patience = &mut self.agents[id].patience;
            (patience.last_reroute, patience.reroutes) = (self.now, tries.saturating_add(1));
            if tries == 0 { Verdict::Reroute(Vec::new()) } else { Verdict::OutOfTurn }
        } else if self.has_given_up(id) {
            Verdict::Stuck
        } else if tries < MOST_REROUTES
            && waited > self.seconds(id, REROUTE_AFTER) * f64::from(1 << tries.min(3))
        {
            let patience = &mut self.agents[id].patience;
            (patience.last_reroute, patience.reroutes) = (self.now, tries + 1);
            self.obstacles(id).map_or(Verdict::Fine, Verdict::Reroute)
        } else {
            Verdict::Fine
        }
    }

    /// Those who will not move bar their tiles, and those who stand nearby make theirs dearer. It is
    /// `None` for one that is merely working its way into a gathering.
    fn obstacles(&mut self, id: AgentId) -> Option<Vec<(Site, Mark)>> {
        let Agent { at, body, wrap, .. } = self.agents[id];
        let in_sight = || {
            body.tiles_under(Area::point(at.point).grown(SIGHT)).points().map(|point| at.at(wrap.fold(point)))
        };
        for site in in_sight() {
            if let Some(other) =
                self.occupancy.at(site).holder.get().filter(|&other| self.agents[other].is_frozen())
            {
                self.strand(other);
            }
        }
        let mut immovable = std::mem::take(&mut self.agents[id].patience.obstacles).into_vec();
        let agent = &self.agents[id];
        let is_immovable = |other: AgentId| {
            let other = &self.agents[other];
            other.presence == Presence::Solid && other.is_staying() && !other.makes_way_for(agent)
        };
        immovable.retain(|&other| is_immovable(other));
        let mut marks = Vec::new();
        for site in in_sight() {
            match self.occupancy.at(site).holder.other_than(id) {
                Some(other) if is_immovable(other) => {
                    immovable.extend((!immovable.contains(&other)).then_some(other))
                }
                Some(other) if self.agents[other].step.is_none() => marks.push((site, Mark::Costs(JAM_COST))),
                _ => {}
            }
        }
        let end = agent.journey.as_ref().map(|journey| journey.end);
        let under = immovable.iter().map(|&other| &self.agents[other]).flat_map(|other| {
            // One that is only paused is waited for, if there is no way round.
            let is_paused =
                !other.can_step() && !other.is_fixed && (other.speed.is_some() || other.order.is_some());
            let mark = if is_paused { Mark::Costs(u8::MAX) } else { Mark::Blocked };
            other.tiles_on(other.at).map(move |tile| (tile, mark))
        });
        // One that stands on the goal is no reason to fail, since the unit stops beside it.
        let covers_end = |site: &Site| {
            end.is_some_and(|end| {
                end.map == site.map && agent.body.steps_to(agent.way(end.point, site.point)) == 0
            })
        };
        marks.extend(under.filter(|(site, _)| !covers_end(site)));
        let is_waiting = agent.is_queuing && agent.slot.is_none() && self.is_near_end(id);
        if is_waiting {
            marks.extend(self.taken_places(id).into_iter().map(|place| (place, Mark::NoStopping)));
        }
        let is_gathering = immovable.is_empty() && agent.slot.is_some_and(|slot| Some(slot.site) != end);
        self.agents[id].patience.obstacles = immovable.into();
        (!is_gathering).then_some(marks)
    }
}
