//! Keeps a local path joined to its unit, and bends it round those who stand in it.

use bevy::math::IVec2;

use super::{
    Traffic,
    agent::{Agent, AgentId, Presence},
    corridors::is_narrow,
    local_path::FULL,
    occupancy::Occupancy,
    pibt::{Choice, can_pass_by},
};
use crate::{
    graph::{Grid, Work},
    grid::{Corners, Dir, Site},
};

/// How many tiles ahead a unit looks for others.
const LOOK_AHEAD: usize = 20;
/// The most work for a search that only improves a local path, and for one that the unit cannot do without.
const DETOUR_WORK: Work = 60_000;
const NECESSARY_WORK: Work = 2_000_000;
/// The price of a look ahead that finds nothing.
const LOOK_WORK: Work = 200;

/// It looks that far after every so many steps.
const LOOK_EVERY: u8 = 2;
/// After the time of so many steps without progress, going round a big unit starts to beat pushing it.
const PUSHES_FOR: f64 = 6.0;
/// A unit with so many moving or waiting neighbours does not search.
const HEMMED_IN: usize = 5;

// What a unit would walk, in tenths of a step, rather than meet each of these.
const PARKED: u32 = 60;
const LONG_PARKED: u32 = 400;
const PARKED_COMPANION: u32 = 5;
const WAITING: u32 = 15;
const ONCOMING: u32 = 10;
const ONCOMING_IN_CORRIDOR: u32 = 60;
/// For each place on the way of a unit that is being passed.
const BEING_PASSED: u32 = 20;

/// It sets out to pass a unit that is so many tiles ahead.
const PASS_WITHIN: usize = 4;
/// A unit overtakes one whose speed is at most this part of its own.
const SLOWER: f32 = 0.85;

/// How much of an obstacle each other unit is to one agent.
#[derive(Clone, Copy)]
struct Tolls<'a> {
    agents: &'a [Agent],
    occupancy: &'a Occupancy,
    grid: &'a Grid,
    id: AgentId,
    now: f64,
}

impl Tolls<'_> {
    /// In tenths of a step, for entering a place along `dir`. `None` if it cannot be entered.
    fn at(self, point: IVec2, dir: Dir) -> Option<u32> {
        let agent = &self.agents[self.id];
        if agent.is_big() {
            let mut tiles = agent.tiles_ahead(point - dir.offset(), dir);
            return tiles.try_fold(0, |most, tile| Some(most.max(self.on_tile(tile, dir)?)));
        }
        let is_squeeze = agent.body.topology.crosses_corner(dir)
            && dir.sides().iter().all(|side| self.bars_diagonal(point - side.offset()));
        if is_squeeze { None } else { self.on_tile(point, dir) }
    }

    /// The longer a unit has been parked, and the deeper among others, the farther others walk round it.
    fn for_disturbing(self, other: &Agent) -> u32 {
        // One that has no order is finding its way home in a block, where only depth counts.
        let seconds = if other.is_parked() && self.agents[self.id].order.is_some() {
            self.now - other.last_step
        } else {
            0.0
        };
        let tenths = (10.0 * seconds / self.agents[self.id].step_seconds()) as u32;
        PARKED.saturating_add(tenths).min(LONG_PARKED) * other.slot.map_or(1, |slot| slot.depth.max(1).into())
    }

    fn bars_diagonal(self, side: IVec2) -> bool {
        let holder = || self.occupancy.at(self.agents[self.id].at.at(side)).holder.other_than(self.id);
        self.grid.rules.corners == Corners::Graze && self.grid.cost_at(side) == 0
            || holder().is_some_and(|other| self.agents[other].is_staying())
    }

    #[inline]
    fn on_tile(self, point: IVec2, dir: Dir) -> Option<u32> {
        let agent = &self.agents[self.id];
        let claims = self.occupancy.at(agent.at.at(point));
        let mut toll = 0;
        if let Some(other) =
            claims.resident.other_than(self.id).map(|other| &self.agents[other]).filter(|other| {
                other.local_path.len() <= agent.body.topology.steps(agent.way_to(point)) as usize + 1
            })
        {
            let is_companion = agent
                .slot
                .and_then(|slot| slot.gathering)
                .is_some_and(|goal| other.slot.is_some_and(|slot| slot.gathering == Some(goal)));
            let is_cheap =
                is_companion && !agent.is_big() && !other.is_big() || agent.may_trade_places_with(other);
            toll = if is_cheap { PARKED_COMPANION } else { self.for_disturbing(other) };
        }
        let Some(other) = claims.holder.other_than(self.id).map(|other| &self.agents[other]) else {
            return Some(toll);
        };
        let is_staying = other.is_staying();
        if !other.makes_way_for(agent)
            && (is_staying || other.team != agent.team && other.has_stood(self.now))
        {
            return None;
        }
        if other.heading() == Some(-dir.offset()) {
            let exits = self.grid.index_of(point).map_or(0, |index| {
                (self.grid.moves(index) & self.grid.rules.topology.edges()).0.count_ones()
            });
            toll += if exits <= 2 { ONCOMING_IN_CORRIDOR } else { ONCOMING };
        }
        if other.step.is_none() && (agent.is_big() || other.is_big()) {
            // It may be cornered. The longer that pushing leads nowhere, the farther a unit will go round.
            let waited = (self.now - agent.patience.last_progress) / agent.step_seconds() - PUSHES_FOR;
            toll += ((5.0 * waited) as u32).min(LONG_PARKED);
        }
        Some(toll + if other.has_stood(self.now) && !is_staying { WAITING } else { 0 })
    }
}

impl Traffic<'_> {
    /// Brings the local path in line with a step from `from` that has just been finished.
    pub(super) fn follow_local_path(&mut self, id: AgentId, from: Site, was_link: bool) {
        let grid = self.nav_grid(id).map(|nav_grid| &nav_grid.grid);
        let agent = &mut self.agents[id];
        let tiles =
            if was_link { 0.0 } else { agent.body.topology.length(agent.way_to(from.point).as_dvec2()) };
        agent.local_path.due += tiles * agent.step_seconds();
        let (here, reached, length) = (agent.at, agent.local_path.reached, agent.local_path.len());
        if was_link {
            match agent.journey.as_mut().filter(|journey| journey.link.is_some_and(|(_, to)| to == here)) {
                Some(journey) => {
                    (agent.local_path.reached, journey.loaded, journey.link) =
                        (journey.loaded, journey.loaded + 1, None)
                }
                None => agent.is_lost = agent.journey.is_some(),
            }
        } else if !agent.local_path.advance_to(here.point)
            && (agent.journey.is_some() || agent.slot.is_some())
        {
            let rejoining = grid.and_then(|grid| self.rejoin(id, grid, from.point, here.point, i64::MAX));
            let local_path = &mut self.agents[id].local_path;
            match rejoining {
                Some(rejoining) => local_path.replace_start(rejoining.replaces, &rejoining.way),
                None => {
                    local_path.replace_start(0, &[from.point]);
                    local_path.is_makeshift = local_path.len() > 1;
                }
            }
        }
        let agent = &mut self.agents[id];
        agent.local_path.steps_until_look = agent.local_path.steps_until_look.saturating_sub(1);
        let is_closer_to_slot =
            agent.slot.is_some() && agent.local_path.len() < agent.patience.shortest_local_path;
        // It is on its way back from having been pushed a long way.
        if agent.local_path.len() > FULL && agent.local_path.len() < length {
            agent.patience.last_hope = self.now;
        }
        if agent.local_path.reached > reached || is_closer_to_slot {
            agent.patience.shortest_local_path = agent.local_path.len();
            agent.note_step(self.now);
        }
    }

    /// Searches for a better start to the local path, if it is broken or someone is in it.
    pub(super) fn review_local_path(&mut self, id: AgentId) {
        let looks_ahead = self.agents[id].local_path.steps_until_look == 0;
        if looks_ahead {
            self.agents[id].local_path.steps_until_look = LOOK_EVERY;
        }
        let Some((next, grid)) =
            self.agents[id].local_path.next().zip(self.nav_grid(id).map(|nav_grid| &nav_grid.grid))
        else {
            return;
        };
        let foresees_delay = self.agents[id].last_step == self.now && self.foresee(id, grid);
        let agent = &self.agents[id];
        let tolls = Tolls { agents: self.agents, occupancy: self.occupancy, grid, id, now: self.now };
        let is_broken = self.legal_step(id, agent.at.point, next).is_none();
        // One that has stood for a while looks again, but ever more rarely.
        let waited = (self.now - agent.last_step) / agent.step_seconds().min(1.0);
        let is_impatient =
            waited > 1.0 && (self.round.wrapping_add(id as u32)).is_multiple_of((1.0 + waited) as u32);
        let steps =
            [agent.at.point].into_iter().chain(agent.local_path.points()).zip(agent.local_path.points());
        let is_obstructed = || {
            let mut unvetted = steps.clone().take(LOOK_AHEAD).skip(agent.local_path.vetted);
            unvetted.any(|(from, to)| {
                agent
                    .dir_between(from, to)
                    .is_some_and(|dir| tolls.at(to, dir).is_none_or(|toll| toll >= ONCOMING_IN_CORRIDOR))
            })
        };
        // In the thick of a jam there is no way round to be found.
        let is_hemmed_in = || {
            let moves = grid.index_of(agent.at.point).map(|index| grid.moves(index)).unwrap_or_default();
            let is_taken = |dir: &Dir| {
                self.occupancy
                    .at(agent.at.at(agent.at.point + dir.offset()))
                    .holder
                    .get()
                    .is_some_and(|other| !self.agents[other].is_staying())
            };
            moves.into_iter().filter(is_taken).count() >= HEMMED_IN
        };
        let is_behind = || self.occupancy.at(agent.at.at(next)).holder.get().is_some();
        let has_work = *self.savings > 0 && !(agent.moves_in_turns && agent.journey.is_some());
        let passed =
            if has_work && (looks_ahead || is_behind()) { self.unit_to_pass(id, grid) } else { None };
        let is_worth_it = || {
            has_work
                && (agent.local_path.is_makeshift
                    || is_impatient
                    || foresees_delay
                    || passed.is_some()
                    || looks_ahead && is_obstructed())
                && !is_hemmed_in()
        };
        if !is_broken && !is_worth_it() {
            if has_work && looks_ahead {
                *self.savings -= LOOK_WORK;
            }
            return;
        }
        let is_slot_bound = agent.slot.is_some();
        let is_enterable = |&(_, (from, to)): &(usize, (IVec2, IVec2))| {
            agent.dir_between(from, to).is_none_or(|dir| tolls.at(to, dir).is_some())
        };
        let steps = steps.enumerate().take(2 * LOOK_AHEAD);
        let Some((last, (_, target))) = steps.clone().filter(is_enterable).last().or_else(|| steps.last())
        else {
            return;
        };
        let work = self.work;
        let found = self.find_way(id, target, is_broken, passed);
        *self.savings -= work - std::mem::replace(&mut self.work, work);
        let agent = &mut self.agents[id];
        agent.local_path.is_makeshift = false;
        match found {
            Some(way) => {
                self.forecast.retract(id, agent);
                agent.local_path.replace_start(last + 1, &way);
                agent.local_path.vetted = way.len().min(LOOK_AHEAD / 2);
                self.foresee(id, grid);
            }
            None if is_broken && is_slot_bound && agent.journey.is_none() => {
                agent.local_path = Default::default();
                self.leave_slot(id);
            }
            None => (agent.is_lost, agent.local_path.vetted) = (is_broken, LOOK_AHEAD),
        }
    }

    /// A unit just ahead that is slower, or that comes the other way where one of the two is big.
    fn unit_to_pass(&self, id: AgentId, grid: &Grid) -> Option<AgentId> {
        let agent = &self.agents[id];
        let steps =
            [agent.at.point].into_iter().chain(agent.local_path.points()).zip(agent.local_path.points());
        let mut near = steps.take(PASS_WITHIN).take_while(|&(_, to)| !is_narrow(grid, to, agent.width()));
        near.find_map(|(from, to)| {
            let is_in_the_way = |&other: &AgentId| {
                let other = &self.agents[other];
                let Some(heading) = other.heading() else { return false };
                let along = agent.body.topology.dot(heading.as_dvec2(), agent.way(from, to).as_dvec2());
                let is_slower =
                    other.speed.zip(agent.speed).is_some_and(|(theirs, own)| theirs <= SLOWER * own);
                along > 0.0 && is_slower || along < 0.0 && (agent.is_big() || other.is_big())
            };
            let on = |tile| self.occupancy.at(agent.at.at(tile)).holder.other_than(id).filter(is_in_the_way);
            if agent.is_big() {
                agent.tiles_ahead(from, agent.dir_between(from, to)?).find_map(on)
            } else {
                on(to)
            }
        })
    }

    /// Splits a diagonal between two units that stand into two straight steps, since only a unit whose
    /// tile is wanted can be asked to make way.
    pub(super) fn go_round_squeeze(&mut self, id: AgentId, next: Choice) {
        let agent = &self.agents[id];
        let standing_on = |side| {
            let holder = self.occupancy.at(agent.at.at(side)).holder.other_than(id);
            holder.map(|other| &self.agents[other]).filter(|other| other.step.is_none())
        };
        let Some((sides, grid)) = next.sides.zip(self.nav_grid(id).map(|nav_grid| &nav_grid.grid)) else {
            return;
        };
        let gives_way = |&side: &IVec2| {
            standing_on(side).is_some_and(|other| other.makes_way_for(agent))
                && self.choice_of(id, side).is_some()
                && self.legal_step(id, side, next.to.point).is_some()
        };
        if !agent.is_big()
            && agent.has_stood(self.now)
            && sides.iter().all(|&side| standing_on(side).is_some() || !can_pass_by(grid, side))
            && let Some(side) = sides.into_iter().find(gives_way)
        {
            self.agents[id].local_path.replace_start(0, &[side]);
        }
    }

    /// A way from the agent to `target` that minds other units. If it `is_necessary` and there is none,
    /// one that does not. It keeps off the way of a unit that is to be `passed`.
    pub(super) fn find_way(
        &mut self,
        id: AgentId,
        target: IVec2,
        is_necessary: bool,
        passed: Option<AgentId>,
    ) -> Option<Vec<IVec2>> {
        let (nav_grid, agent) = (self.nav_grid(id)?, &self.agents[id]);
        let grid = &nav_grid.grid;
        let tolls = Tolls { agents: self.agents, occupancy: self.occupancy, grid, id, now: self.now };
        let step_cost = grid.rules.straight * u32::from(grid.cost_at(agent.at.point).max(1));
        let passed = passed.map(|other| &self.agents[other]);
        let its_way: Vec<IVec2> = passed
            .iter()
            .flat_map(|other| {
                [other.at.point].into_iter().chain(other.local_path.points().take(LOOK_AHEAD / 2))
            })
            .collect();
        let (forecast, now) = (&*self.forecast, self.now);
        let pace = agent.step_seconds() / f64::from(step_cost);
        let minding = |point, dir, cost: u64| {
            let delay = forecast.toll(id, agent, grid, point, dir, now + cost as f64 * pace);
            let is_on_its_way = passed
                .is_some_and(|other| its_way.iter().any(|&place| agent.overlap(point, other, place) > 0));
            Some(
                (tolls.at(point, dir)? + delay + if is_on_its_way { BEING_PASSED } else { 0 }) * step_cost
                    / 10,
            )
        };
        let (filter, from) = (&agent.filter, agent.at.point);
        let mut left = if agent.presence == Presence::Ghost { 0 } else { DETOUR_WORK };
        self.work -= left;
        let mut way = self.local_search.detour(nav_grid, filter, from, target, minding, &mut left);
        if way.is_none() && is_necessary {
            (self.work, left) = (self.work - NECESSARY_WORK, left + NECESSARY_WORK);
            way = self.local_search.detour(nav_grid, filter, from, target, |_, _, _| Some(0), &mut left);
        }
        self.work += left;
        way
    }
}
