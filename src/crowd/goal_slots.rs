//! Gives each unit a place of its own to stop on.
//!
//! A unit whose goal is taken gets a free tile from those nearest to it by walking, and so on the right
//! side of any wall. If companions stand in the way there, it trades goal slots with them, so that a
//! gathering shifts outwards and nobody has to push through it.

use bevy::{platform::collections::HashMap, prelude::*};

use super::{
    Traffic,
    agent::{Agent, AgentId, GoalSlot, Journey, Move, Presence},
};
use crate::{
    graph::{NavGrid, QueryFilter},
    grid::Site,
};

/// A unit whose goal is taken chooses another tile this many steps before it, or before its companions.
const APPROACH: usize = 6;
/// It takes the tile nearest to itself from at most this many of the best free ones.
const MOST_OPTIONS: usize = 48;
/// The tiles round a goal are worked out anew after so many seconds, since units and walls come and go.
const FRESH_FOR: f64 = 0.5;
/// A trade counts as progress, so two units that kept trading would never give up.
const MOST_TRADES: u8 = 32;
/// An idle unit that other idle ones have pushed off its goal slot so often stays where it is put. That ends
/// any shuffle that has no solution.
const MOST_NUDGES: u8 = 100;

struct Gathering {
    /// By their walking distance from the goal.
    tiles: Vec<IVec2>,
    /// There are no more.
    is_complete: bool,
    /// Those before this are taken.
    first_free: usize,
    made_at: f64,
}

/// By profile graph and goal.
#[derive(Default)]
pub(super) struct Gatherings(HashMap<(usize, Site), Gathering>);

impl Gatherings {
    pub fn tidy(&mut self, now: f64) {
        self.0.retain(|_, gathering| now - gathering.made_at < FRESH_FOR);
    }
}

impl Journey {
    /// Whether stopping on `place` is what the order asked for.
    fn is_served_by(&self, place: Site, nav_grid: &NavGrid, filter: &QueryFilter) -> bool {
        place == self.end
            || self
                .leeway
                .as_ref()
                .is_some_and(|goals| goals.goal_at(nav_grid, filter, place.point).is_some())
    }

    /// How many tiles round its end are searched for a place to stop.
    fn most_tiles(&self) -> usize {
        match &self.leeway {
            Some(goals) if self.is_strict => {
                (4 * (goals.margin.steps() as usize + usize::from(goals.size)) + 1).pow(2)
            }
            _ => usize::MAX,
        }
    }
}

impl Traffic<'_> {
    fn is_vacant(&self, id: AgentId, place: Site) -> bool {
        let agent = &self.agents[id];
        let is_ghost = agent.presence == Presence::Ghost;
        self.occupancy
            .under(agent.body, place)
            .all(|claims| claims.resident.other_than(id).is_none() && (!is_ghost || claims.is_free_for(id)))
    }

    fn set_slot(&mut self, id: AgentId, slot: GoalSlot) {
        let agent = &mut self.agents[id];
        (agent.slot, agent.patience.shortest_local_path, agent.has_news) =
            (Some(slot), agent.local_path.len(), true);
        self.occupancy.change_under(agent.body, slot.site, |claims| claims.resident.set(id, true));
    }

    pub(super) fn leave_slot(&mut self, id: AgentId) -> Option<GoalSlot> {
        let agent = &mut self.agents[id];
        let slot = agent.slot.take()?;
        self.occupancy.change_under(agent.body, slot.site, |claims| claims.resident.set(id, false));
        Some(slot)
    }

    /// Finds a goal slot for an idle unit that has none, or for one that nears the end of its path. Tells
    /// whether it may walk on, and need not wait for one.
    pub(super) fn find_slot(&mut self, id: AgentId) -> bool {
        let agent = &self.agents[id];
        if agent.order.is_none() && (agent.patience.nudges > MOST_NUDGES || self.has_given_up(id)) {
            let agent = &mut self.agents[id];
            (agent.local_path, agent.patience.nudges) = default();
            agent.note_progress(self.now);
            self.leave_slot(id);
            self.release_pass(id, usize::MAX);
        }
        let agent = &self.agents[id];
        let (goal, is_in_sight) = match &agent.journey {
            _ if agent.slot.is_some() => return true,
            Some(journey) => (journey.end, journey.loaded > journey.step_count),
            None if agent.order.is_none() || agent.presence == Presence::Ghost => (agent.at, true),
            // It waits for its path, which wakes it.
            None => {
                self.agents[id].sleep = (self.now + FRESH_FOR, None);
                return false;
            }
        };
        let gathering = agent.journey.as_ref().map(|journey| journey.gathering);
        if is_in_sight
            && (self.is_vacant(id, goal) && agent.may_stop_on(goal)
                || agent.journey.is_none() && agent.presence == Presence::Solid && !agent.can_step())
        {
            self.set_slot(id, GoalSlot { site: goal, gathering, depth: 0 });
            return true;
        }
        let resident = |site: Site| self.occupancy.at(site).resident.get().map(|other| &self.agents[other]);
        let is_companion =
            |other: &Agent| gathering.is_some() && other.slot.is_some_and(|slot| slot.gathering == gathering);
        let meets_companion = || {
            goal.map == agent.at.map
                && agent
                    .local_path
                    .points()
                    .take(APPROACH)
                    .filter_map(|point| resident(goal.at(point)))
                    .any(is_companion)
        };
        // It will take the goal from a friend, by trading places.
        let will_trade = || {
            let is_one_step = agent.journey.as_ref().is_some_and(|journey| journey.step_count == 1);
            !agent.local_path.is_empty()
                && resident(goal).is_some_and(|other| {
                    agent.may_trade_places_with(other)
                        && other.order.is_none()
                        && (is_one_step || !is_companion(other))
                })
        };
        if !(self.is_near_end(id) || meets_companion())
            || agent.trades_places && agent.order.is_some() && will_trade()
        {
            return true;
        }
        let is_strict = agent.journey.as_ref().is_some_and(|journey| journey.is_strict);
        if self.work <= 0 {
            return !is_strict;
        }
        let found = self
            .free_place_near(id, goal)
            .and_then(|place| Some((place, self.find_way(id, place, true, None)?)));
        let agent = &mut self.agents[id];
        agent.is_queuing = found.is_none() && is_strict;
        let Some((place, way)) = found else {
            agent.sleep = (self.now + FRESH_FOR, None);
            return !is_strict;
        };
        agent.local_path.replace_start(agent.local_path.len(), &way);
        agent.journey.iter_mut().for_each(|journey| journey.link = None);
        self.set_slot(id, GoalSlot { site: goal.at(place), gathering, depth: 0 });
        true
    }

    /// Has an agent that was to stop beside its goal go on to the goal, if that has come free.
    pub(super) fn take_freed_goal(&mut self, id: AgentId) {
        let agent = &self.agents[id];
        let Some(slot) = agent.slot else { return };
        let Some((journey, nav_grid)) = agent.journey.as_ref().zip(self.nav_grid(id)) else { return };
        let goal = journey.end;
        if !journey.is_served_by(slot.site, nav_grid, &agent.filter)
            && goal.map == agent.at.map
            && !agent.moves_in_turns
            && self.work > 0
            && self.is_vacant(id, goal)
            && agent.may_stop_on(goal)
            && nav_grid.grid.cost_at(goal.point) != 0
            && let Some(way) = self.find_way(id, goal.point, true, None)
        {
            self.leave_slot(id);
            let local_path = &mut self.agents[id].local_path;
            local_path.replace_start(local_path.len(), &way);
            self.set_slot(id, GoalSlot { site: goal, depth: 0, ..slot });
        }
    }

    pub(super) fn is_near_end(&self, id: AgentId) -> bool {
        let agent = &self.agents[id];
        agent.journey.as_ref().is_none_or(|journey| journey.loaded > journey.step_count)
            && agent.local_path.len() <= APPROACH
    }

    /// The places that would serve an agent's order but are taken, if there is another that is not.
    pub(super) fn taken_places(&self, id: AgentId) -> Vec<Site> {
        let agent = &self.agents[id];
        let (graph, mut taken, mut has_other) =
            (&self.graphs.list[agent.profile_graph].graph, Vec::new(), false);
        let Some(goals) = agent.journey.as_ref().and_then(|journey| journey.leeway.as_ref()) else {
            return taken;
        };
        for &target in goals.targets.iter() {
            goals.for_each_place(target, graph, &agent.filter, |spot| {
                let place = graph.nav_grids()[spot.nav_grid].site(spot.id);
                match self.is_vacant(id, place) {
                    true => has_other |= graph.cost_at(place) != 0 && agent.may_stop_on(place),
                    false => taken.push(place),
                }
            });
        }
        if has_other { taken } else { Vec::new() }
    }

    fn free_place_near(&mut self, id: AgentId, goal: Site) -> Option<IVec2> {
        let (nav_grid, agent) = (self.nav_grid(id)?, &self.agents[id]);
        let key = (agent.profile_graph, goal);
        let blank = Gathering { tiles: Vec::new(), is_complete: false, first_free: 0, made_at: self.now };
        // The tiles round a goal depend on the rules, so only those who have none share them.
        let is_shared = agent.filter.is_empty();
        let mut gathering = is_shared.then(|| self.gatherings.0.remove(&key)).flatten().unwrap_or(blank);
        let journey = agent.journey.as_ref();
        let (is_strict, most_tiles) =
            journey.map_or((false, usize::MAX), |journey| (journey.is_strict, journey.most_tiles()));
        let falls_short = |point| {
            journey.is_some_and(|journey| !journey.is_served_by(goal.at(point), nav_grid, &agent.filter))
        };
        let place = loop {
            let is_usable = |traffic: &Self, point: IVec2| {
                nav_grid.grid.cost_at(point) != 0 && traffic.is_vacant(id, goal.at(point))
            };
            gathering.first_free += gathering.tiles[gathering.first_free..]
                .iter()
                .take_while(|&&point| !is_usable(self, point))
                .count();
            let wanted = if agent.journey.as_ref().is_some_and(|journey| journey.leeway.is_some()) {
                MOST_OPTIONS
            } else {
                (1 + gathering.first_free / 4).min(MOST_OPTIONS)
            };
            let free = gathering.tiles[gathering.first_free..].iter().copied().filter(|&point| {
                is_usable(self, point)
                    && agent.may_stop_on(goal.at(point))
                    && !(is_strict && falls_short(point))
            });
            let options: Vec<IVec2> = free.take(wanted).collect();
            if options.len() == wanted || gathering.is_complete || gathering.tiles.len() >= most_tiles {
                let anchor = if wanted == MOST_OPTIONS && gathering.first_free < MOST_OPTIONS {
                    goal
                } else {
                    agent.at
                };
                break options.into_iter().min_by_key(|&point| {
                    (falls_short(point), agent.body.topology.length_squared(agent.way(anchor.point, point)))
                });
            }
            let count = (2 * gathering.tiles.len()).max(32);
            gathering.tiles =
                self.local_search.surroundings(nav_grid, &agent.filter, goal.point, count, &mut self.work);
            (gathering.is_complete, gathering.first_free) = (gathering.tiles.len() < count, 0);
        };
        self.gatherings.0.extend(is_shared.then_some((key, gathering)));
        place
    }

    /// Whether two agents were sent to one tile, and could trade goal slots.
    pub(super) fn are_companions(&self, a: AgentId, b: AgentId) -> bool {
        let [a, b] = [a, b].map(|id| &self.agents[id]);
        let may_trade = |agent: &Agent| {
            agent.can_be_pushed()
                && !agent.is_big()
                && (agent.order.is_none() || agent.patience.trades < MOST_TRADES)
        };
        let gathering = |agent: &Agent| agent.slot?.gathering;
        (a.profile_graph, a.team) == (b.profile_graph, b.team)
            && gathering(a).is_some()
            && may_trade(a)
            && may_trade(b)
            && gathering(a) == gathering(b)
            && [(a, b), (b, a)].iter().all(|(taker, giver)| {
                giver.slot.is_some_and(|slot| {
                    taker.may_stop_on(slot.site) && !giver.stop_filter.at(slot.site).ends_move()
                })
            })
    }

    /// Takes the goal slot of a companion, if the agent stands on it or the companion bars its next step.
    /// The companion gets the agent's goal slot, and the rest of the way there.
    pub(super) fn trade_slots(&mut self, id: AgentId, may_stay: bool) {
        let agent = &self.agents[id];
        let resident = |point| {
            self.occupancy
                .at(agent.at.at(point))
                .resident
                .other_than(id)
                .filter(|&other| self.are_companions(id, other))
        };
        let (Some(next), Some(GoalSlot { gathering: Some(_), .. })) = (agent.local_path.next(), agent.slot)
        else {
            return;
        };
        let ahead = || resident(next).filter(|&other| self.agents[other].is_parked()).map(|other| (other, 1));
        // One that is about to step here has just traded for this tile, and would trade again.
        let is_far = |&other: &AgentId| self.agents[other].local_path.next() != Some(agent.at.point);
        let Some((other, kept)) =
            may_stay.then(|| Some((resident(agent.at.point).filter(is_far)?, 0))).flatten().or_else(ahead)
        else {
            return;
        };
        for trader in [id, other] {
            let trades = &mut self.agents[trader].patience.trades;
            *trades = trades.saturating_add(1);
        }
        let onward = self.agents[id].local_path.split_off(kept);
        let (since, companion) = (self.agents[id].since, &mut self.agents[other]);
        companion.local_path.extend(companion.at.point, &onward);
        (companion.since, companion.sleep, companion.is_returning) = (since, (0.0, None), false);
        companion.note_progress(self.now);
        if let Some((own, theirs)) = self.leave_slot(id).zip(self.leave_slot(other)) {
            self.set_slot(other, own);
            self.set_slot(id, theirs);
        }
    }

    /// Walks a ghost towards its goal slot, through whoever is in the way, until it has a tile to itself.
    pub(super) fn step_ghost(&mut self, id: AgentId) {
        let agent = &self.agents[id];
        if agent.can_step()
            && !agent.local_path.is_empty()
            && let Some(choice) = self.next_choice(id, false)
        {
            return self.begin_step(id, Move::new(choice.to, choice.length));
        }
        if self.occupancy.under(agent.body, agent.at).all(|claims| claims.is_free_for(id)) {
            self.occupancy.change_under(agent.body, agent.at, |claims| claims.holder.set(id, true));
            self.agents[id].presence = Presence::Solid;
        }
        self.agents[id].local_path = default();
        self.leave_slot(id);
    }
}
