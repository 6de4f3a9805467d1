//! Brings each agent up to date with its unit.

use std::hash::BuildHasher;

use bevy::{
    ecs::{entity_disabling::Disabled, query::QueryData},
    platform::hash::FixedHasher,
    prelude::*,
};

use super::{
    Traffic,
    agent::{Agent, AgentId, Journey, Patience, Presence},
    corridors::is_narrow,
    local_path::{FULL, LONGEST, LocalPath, SHORT},
    occupant::{Occupant, Settings},
};
use crate::{
    graph::Grid,
    map::{Locator, MapState, OnMap, Profile},
    order::{Order, Turns},
    path::{Expected, Path, PathStatus, Stride},
    search::{GoalSet, Margin},
};

#[derive(QueryData)]
#[query_data(mutable)]
pub(crate) struct OccupantData {
    pub(super) entity: Entity,
    pub(super) occupant: &'static mut Occupant,
    pub(super) stride: &'static mut Stride,
    pub(super) path: Option<&'static mut Path>,
    pub(super) map: Option<Ref<'static, OnMap>>,
    profile: Option<Ref<'static, Profile>>,
    status: Option<Ref<'static, PathStatus>>,
    transform: Option<&'static Transform>,
    has_turns: Has<Turns>,
    has_parent: Has<ChildOf>,
    is_disabled: Has<Disabled>,
}

pub(crate) type UnitQuery<'w, 's> = Query<'w, 's, OccupantData, Allow<Disabled>>;

impl OccupantDataItem<'_, '_> {
    fn settings(&self) -> Settings {
        let Occupant { speed, fixed, team, trades_places, rests_on_tiles, .. } = *self.occupant;
        (
            speed,
            team,
            [
                fixed,
                trades_places,
                rests_on_tiles,
                self.path.is_some(),
                self.profile.is_some(),
                self.map.is_some(),
            ],
        )
    }

    /// Whether nothing has happened to the unit that its agent does not know of.
    pub(super) fn is_as_left(&self) -> bool {
        let report = &self.occupant.report;
        report.position.is_some()
            && report.position
                == self.transform.map(|transform| report.facing.to_last(transform.translation).xy())
            && report.settings == self.settings()
            && !(self.has_parent || self.is_disabled || report.is_step_finished || self.stride.is_changed())
            && !self.path.as_ref().is_some_and(|path| path.is_changed())
            && !self.status.as_ref().is_some_and(Ref::is_changed)
            && !self.profile.as_ref().is_some_and(Ref::is_changed)
            && !self.map.as_ref().is_some_and(Ref::is_changed)
    }
}

impl Traffic<'_> {
    pub(super) fn read_unit(
        &mut self,
        id: AgentId,
        mut unit: OccupantDataItem,
        order: Option<&Order>,
        locator: Locator,
    ) {
        let settings = unit.settings();
        let report = &mut unit.occupant.bypass_change_detection().report;
        (report.agent, report.settings, report.position) = (Some(id as u32), settings, None);
        let agent = &mut self.agents[id];
        agent.has_news = true;
        let known_map = (agent.presence != Presence::Absent).then(|| agent.at.map.entity());
        let named_map =
            locator.map_of(unit.entity).or(known_map).or(unit.path.as_ref().map(|path| path.point().map));
        let map = if unit.is_disabled { None } else { locator.map(named_map).ok() };
        let Some((map, profile_graph)) = map.zip(self.graphs.find_or_stand_in(unit.profile.as_deref()))
        else {
            return self.withdraw(id);
        };
        let position = locator.position(unit.entity, map);
        let report = &mut unit.occupant.bypass_change_detection().report;
        (report.position, report.facing) = (position, map.transform.plane.facing);
        report.maps = Some((map.entity, map.entity));
        (agent.profile_graph, agent.is_fixed) = (profile_graph, unit.occupant.fixed);
        Occupant {
            team: agent.team,
            trades_places: agent.trades_places,
            rests_on_tiles: agent.rests_on_tiles,
            ..
        } = *unit.occupant;
        (agent.wrap, agent.moves_in_turns) = (map.transform.wrap, unit.has_turns);
        let could_step = agent.can_step();
        let loses_mover = agent.read_mover(&unit, order);
        if loses_mover {
            self.strand(id);
        }
        if std::mem::take(&mut unit.occupant.bypass_change_detection().report.is_step_finished) {
            self.finish_step(id);
        }

        if self.agents[id].has_unwanted_link(&unit, order) {
            self.release_step(id);
        }

        let agent = &self.agents[id];
        let body = map.body(unit.profile.as_deref().map_or(1, Profile::size));
        let expected = match agent.speed {
            _ if (!could_step || loses_mover) && agent.step.is_none() => {
                Expected::Within(agent.at.point, body)
            }
            Some(_) => Expected::Placed(agent.position()),
            None => Expected::Near(agent.position()),
        };
        let is_off = position.is_some_and(|position| expected.is_displaced(map, position));
        // A game may move a unit that is in a link, to animate it. That counts only if the link then closes.
        let is_linking = agent.step.is_some_and(|step| step.link.is_some()) || !agent.entered.is_empty();
        if is_off && is_linking {
            unit.occupant.bypass_change_detection().report.position = None;
        }
        let is_displaced = is_off && !is_linking;
        let is_entering = agent.presence == Presence::Absent
            || agent.body != body
            || agent.entered.is_empty() && known_map != Some(map.entity)
            || is_displaced;
        // A path that has only just come is from where the unit is now.
        let left_path =
            unit.path.take_if(|path| is_displaced && known_map.is_some() && !Path::has_just_come(path));
        left_path.into_iter().for_each(|mut path| path.abandon());
        if is_entering {
            self.withdraw(id);
            self.agents[id].body = body;
            if !self.enter(id, map, position, unit.path.as_deref()) {
                return;
            }
            // A unit that is loaded in mid-step may have been planned from the tile ahead, which is its goal.
            let at = self.agents[id].at;
            if let Some(mut path) = unit.path.take_if(|path| path.is_finished() && path.end_site() != at) {
                path.abandon();
            }
        }
        let agent = &mut self.agents[id];
        if agent.can_step()
            && (is_entering || !could_step)
            && agent.step.is_none()
            && let Some(position) = position
        {
            agent.centre_from(map.transform.lattice(position));
        }
        if let Some(step) = self.agents[id].step
            && unit
                .stride
                .origin()
                .is_some_and(|origin| map.site(origin.cell) == step.to && step.to != self.agents[id].at)
        {
            self.back_out(id);
        }

        self.read_order(id, order, &unit, is_entering);
    }

    /// Puts an agent where its unit is, or where the path of a unit with no `Transform` is.
    fn enter(&mut self, id: AgentId, map: &MapState, position: Option<Vec2>, path: Option<&Path>) -> bool {
        let agent = &mut self.agents[id];
        let place = match position {
            Some(position) => map.place_under(position, agent.body),
            None => path.map(|path| map.site_at(path.point().point)),
        };
        let Some(place) = place else { return false };
        (agent.at, agent.last_step, agent.sleep) = (place, self.now, (0.0, None));
        agent.offset = Vec2::ZERO;
        agent.note_progress(self.now);
        let is_free = self.occupancy.under(agent.body, agent.at).all(|claims| claims.is_free_for(id));
        agent.presence = if is_free { Presence::Solid } else { Presence::Ghost };
        if is_free {
            self.occupancy.change_under(agent.body, agent.at, |claims| claims.holder.set(id, true));
        }
        true
    }

    /// Gives up every claim.
    pub(super) fn withdraw(&mut self, id: AgentId) {
        if self.agents[id].presence == Presence::Absent {
            return;
        }
        self.release_step(id);
        self.leave_slot(id);
        self.give_up_way(id);
        let agent = &mut self.agents[id];
        self.occupancy.change_under(agent.body, agent.at, |claims| claims.holder.set(id, false));
        (agent.presence, agent.journey, agent.order, agent.local_path) =
            (Presence::Absent, None, None, LocalPath::default());
        (agent.has_moved, agent.entered) = default();
    }

    /// Drops what an agent holds for the way that it was going.
    fn give_up_way(&mut self, id: AgentId) {
        self.cancel_booking(id);
        self.release_pass(id, usize::MAX);
        self.set_queue(id, None);
        self.agents[id].is_returning = false;
    }

    fn read_order(&mut self, id: AgentId, order: Option<&Order>, unit: &OccupantDataItem, is_entering: bool) {
        let agent = &mut self.agents[id];
        let age = order.map(|order| order.age);
        let is_new_order = std::mem::replace(&mut agent.order, age) != age && age.is_some();
        let is_changed = unit.path.as_ref().is_some_and(|path| path.is_changed());
        let is_superseded = !is_changed
            && agent.journey.as_ref().is_some_and(|journey| is_new_order || journey.is_superseded);
        let path = unit.path.as_deref();
        let is_new_path =
            path.is_some() && (is_entering || is_changed || is_new_order || agent.journey.is_none());
        if is_new_order {
            (agent.since, agent.patience) = (self.now, Patience { least_cost_left: u64::MAX, ..default() });
        }
        agent.filter = order.map_or_default(|order| order.filter.clone());
        if order.is_some() || unit.status.as_deref().is_none_or(|&status| status == PathStatus::Idle) {
            agent.stop_filter = agent.filter.clone();
        }
        let has_lost_path = path.is_none() && agent.journey.take().is_some();
        if agent.presence == Presence::Ghost {
            return;
        }
        // One that has arrived keeps its goal slot.
        if is_new_order || is_new_path || has_lost_path && (age.is_some() || !agent.is_parked()) {
            (agent.local_path, agent.sleep) = (LocalPath::default(), (0.0, None));
            if agent.patience.reroutes == 0 {
                agent.note_progress(self.now);
            }
            self.leave_slot(id);
            self.give_up_way(id);
        }
        if is_new_path && let Some((path, order)) = path.zip(order) {
            let grid = self.nav_grid(id).map(|nav_grid| &nav_grid.grid);
            let agent = &mut self.agents[id];
            agent.journey = Some(Journey { is_superseded, ..Journey::new(path, &order.goals) });
            agent.local_path.reached = path.steps_taken() as u32;
            agent.fill_local_path(path, grid, true);
        }
    }
}

impl Journey {
    fn new(path: &Path, goals: &GoalSet) -> Self {
        let has_leeway = goals.margin != Margin::Exact || goals.targets.len() > 1;
        let (end, hasher) = (path.end_site(), FixedHasher);
        // Only a search can tell which tiles are far enough from a threat, so any near the end will do.
        let is_strict =
            goals.margin != Margin::Exact && !goals.margin.is_away() && path.goal_index().is_some();
        Self {
            end,
            is_strict,
            gathering: if is_strict { hasher.hash_one(goals) } else { hasher.hash_one(end) },
            waypoints: default(),
            step_count: path.step_count(),
            loaded: path.steps_taken() as u32,
            link: None,
            is_superseded: false,
            leeway: has_leeway.then(|| Box::new(goals.clone())),
        }
    }
}

impl Agent {
    /// Whether it stands at a link that its newest order and path do not take.
    fn has_unwanted_link(&self, unit: &OccupantDataItem, order: Option<&Order>) -> bool {
        let Some(link) = self.step.and_then(|step| step.link) else { return false };
        match &unit.path {
            Some(path) if path.is_changed() => path.next().is_none_or(|next| next.link != Some(link)),
            _ => self.order != order.map(|order| order.age),
        }
    }

    /// Tells whether its mover has just been taken away.
    fn read_mover(&mut self, unit: &OccupantDataItem, order: Option<&Order>) -> bool {
        let speed = unit.occupant.speed.map(|speed| if speed > 0.0 { speed.min(f32::MAX) } else { 0.0 });
        let is_gone = std::mem::replace(&mut self.speed, speed).is_some() && speed.is_none();
        self.has_lost_mover = (is_gone || self.has_lost_mover) && self.order == order.map(|order| order.age);
        self.has_mover = !self.has_lost_mover && (self.has_mover && !is_gone || unit.path.is_some());
        is_gone
    }

    /// Copies more of the path to the local path, up to the next link. A corridor is copied whole.
    pub(super) fn fill_local_path(&mut self, path: &Path, grid: Option<&Grid>, is_new_path: bool) {
        let is_short = self.local_path.len() < SHORT;
        if !is_short && !self.is_queuing || self.slot.is_some() {
            return;
        }
        let width = self.width().max(self.patience.widest_met);
        let Some(journey) = self
            .journey
            .as_mut()
            .filter(|journey| journey.link.is_none() && journey.loaded <= journey.step_count)
        else {
            return;
        };
        let first = path.steps_taken() as u32;
        for (step, path_point) in
            (first..).zip(path.points()).skip(journey.loaded.saturating_sub(first) as usize)
        {
            if step > first
                && let Some(link) = path_point.link
            {
                journey.link = Some((link, path_point.site()));
                break;
            }
            let is_in_corridor = || grid.is_some_and(|grid| is_narrow(grid, path_point.point, width));
            if self.local_path.len() >= FULL && (self.local_path.len() >= LONGEST || !is_in_corridor()) {
                break;
            }
            if path.radius.is_some() {
                journey.add_waypoint(&mut self.local_path, path_point, step, self.body.topology, &self.wrap);
            }
            self.is_lost |= path_point.site().map != self.at.map;
            self.local_path.push(path_point.point, step);
            journey.loaded = step + 1;
        }
        if is_new_path || self.local_path.next() == Some(self.at.point) {
            self.local_path.advance_to(self.at.point);
        }
    }
}
