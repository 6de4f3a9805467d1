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

    /// Finds a goal slot for an idle unit that has none, or for one that nears the end of its path.
    pub(super) fn find_slot(&mut self, id: AgentId) {
        if self.agents[id].order.is_none() && self.has_given_up(id) {
            self.agents[id].local_path = default();
            self.agents[id].note_progress(self.now);
            self.leave_slot(id);
        }
        let agent = &self.agents[id];
        let (goal, is_in_sight) = match &agent.journey {
            _ if agent.slot.is_some() => return,
            Some(journey) => (journey.end, journey.loaded > journey.step_count),
            None if agent.order.is_none() || agent.presence == Presence::Ghost => (agent.at, true),
            // It waits for its path, which wakes it.
            None => return self.agents[id].sleep = (self.now + FRESH_FOR, None),
        };
        let gathering =
            agent.journey.as_ref().is_some_and(|journey| journey.leeway.is_none()).then_some(goal);
        if is_in_sight
            && (self.is_vacant(id, goal) && agent.may_stop_on(goal)
                || agent.journey.is_none() && agent.presence == Presence::Solid && !agent.can_step())
        {
            return self.set_slot(id, GoalSlot { site: goal, gathering });
        }
        let is_companions = |point: IVec2| {
            let resident = self.occupancy.at(agent.at.at(point)).resident.get();
            resident.and_then(|other| self.agents[other].slot?.gathering).is_some_and(|other| other == goal)
        };
        let is_near = is_in_sight && agent.local_path.len() <= APPROACH
            || goal.map == agent.at.map && agent.local_path.points().take(APPROACH).any(is_companions);
        if !is_near || self.work <= 0 {
            return;
        }
        let found =
            self.free_place_near(id, goal).and_then(|place| Some((place, self.find_way(id, place, true)?)));
        let agent = &mut self.agents[id];
        if let Some((place, way)) = found {
            agent.local_path.replace_start(agent.local_path.len(), &way);
            agent.journey.iter_mut().for_each(|journey| journey.link = None);
            self.set_slot(id, GoalSlot { site: goal.at(place), gathering });
        } else {
            agent.sleep = (self.now + FRESH_FOR, None);
        }
    }

    fn free_place_near(&mut self, id: AgentId, goal: Site) -> Option<IVec2> {
        let (nav_grid, agent) = (self.nav_grid(id)?, &self.agents[id]);
        let key = (agent.profile_graph, goal);
        let blank = Gathering { tiles: Vec::new(), is_complete: false, first_free: 0, made_at: self.now };
        // The tiles round a goal depend on the rules, so only those who have none share them.
        let is_shared = agent.filter.is_empty();
        let mut gathering = is_shared.then(|| self.gatherings.0.remove(&key)).flatten().unwrap_or(blank);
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
            let free = gathering.tiles[gathering.first_free..]
                .iter()
                .copied()
                .filter(|&point| is_usable(self, point) && agent.may_stop_on(goal.at(point)));
            let options: Vec<IVec2> = free.take(wanted).collect();
            if options.len() == wanted || gathering.is_complete {
                let falls_short = |point| {
                    agent
                        .journey
                        .as_ref()
                        .is_some_and(|journey| !journey.is_served_by(goal.at(point), nav_grid, &agent.filter))
                };
                let anchor = if wanted == MOST_OPTIONS && gathering.first_free < MOST_OPTIONS {
                    goal
                } else {
                    agent.at
                };
                break options.into_iter().min_by_key(|&point| {
                    (falls_short(point), agent.body.topology.length_squared(point - anchor.point))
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
            agent.can_be_pushed() && (agent.order.is_none() || agent.patience.trades < MOST_TRADES)
        };
        let gathering = |agent: &Agent| agent.slot?.gathering;
        a.profile_graph == b.profile_graph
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
        let Some((other, kept)) =
            may_stay.then(|| Some((resident(agent.at.point)?, 0))).flatten().or_else(ahead)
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
        (companion.since, companion.sleep) = (since, (0.0, None));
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
