//! Reads the units: where each one starts from, and what its order asks from there.

use bevy::{
    ecs::{query::QueryData, system::SystemParam},
    prelude::*,
};

use super::{request::PathRequest, resolutions::Resolutions, resolve::Origin, state::Order, turns::Turns};
use crate::{
    error::PathError,
    graph::{Work, work},
    grid::Site,
    map::{Locator, Maps, Placements, Profile, ProfileGraphs},
    path::{Path, Stride},
    search::{GoalSet, SearchQuery},
};

#[derive(QueryData)]
pub(crate) struct UnitData {
    pub entity: Entity,
    pub profile: Option<&'static Profile>,
    pub stride: Option<&'static Stride>,
    pub path: Option<&'static Path>,
    pub turns: Option<&'static Turns>,
}

impl UnitDataItem<'_, '_> {
    /// Where the unit is on its path, or was on its last one.
    pub fn last_site(&self, order: &Order) -> Option<Site> {
        self.path.map(|path| path.point().site()).or(order.last_site)
    }
}

#[derive(SystemParam)]
pub(crate) struct Units<'w, 's> {
    pub maps: Res<'w, Maps>,
    /// Disabled units are left out, so their orders wait.
    pub data: Query<'w, 's, UnitData>,
    placements: Placements<'w, 's>,
}

impl Units<'_, '_> {
    pub fn locator(&self) -> Locator<'_> {
        self.placements.on(&self.maps)
    }

    /// The order's query as things stand, and the position of the graph that it is for.
    pub fn query(
        &self,
        unit: &UnitDataItem,
        order: &mut Order,
        graphs: &ProfileGraphs,
        resolutions: &mut Resolutions,
        work: &mut Work,
    ) -> Result<(usize, SearchQuery), PathError> {
        let (locator, (site, start_offset)) = (self.locator(), self.start(unit, order)?);
        let goal_map = *order.goal_map.get_or_insert(site.map.entity());
        let graph = graphs.find(unit.profile)?;
        let (request, size) =
            (order.request.as_ref().ok_or(PathError::NoGoals)?, graphs.list[graph].profile.size());
        let goals = resolutions.goals_within(request, goal_map, size, locator, work);
        let filter = resolutions.filter_within(&request.rules, goal_map, size, locator, work);
        let (goals, mut filter) = goals.zip(filter).ok_or(PathError::MapNotReady)?;
        (order.goals, order.filter) = (goals.clone().unwrap_or(GoalSet::none(size)), filter.clone());
        *work -= work::RESOLVE * order.obstacles.len() as Work;
        for &(site, mark) in &order.obstacles {
            let map = locator.map(Some(site.map.entity()))?;
            filter.add(site, mark, map.body(size), &map.transform.wrap);
        }
        let origin = Origin { site, has_unit: !order.has_named_start || order.has_set_off };
        let mut query = locator.query(origin, request, goals, filter, &graphs.list[graph])?;
        query.turns = unit.turns.map(|turns| turns.rules()).transpose()?;
        if query.smoothing.is_some() {
            query.start_offset = start_offset;
        }
        Ok((graph, query))
    }

    /// The tile from which a new route for the unit starts, and where in it the unit will be.
    pub fn start(&self, unit: &UnitDataItem, order: &Order) -> Result<(Site, Vec2), PathError> {
        let locator = self.locator();
        let last_site = unit.last_site(order);
        let named_map = locator.map_of(unit.entity).or(order.goal_map);
        let own_map = unit.path.map(|path| path.point().map).or(named_map);
        // A unit that has left its first map by a link needs it only for goals that name no map.
        let needs_goal_map =
            || own_map == order.goal_map || order.request.as_ref().is_some_and(PathRequest::needs_goal_map);
        if order.goal_map.is_some_and(|map| self.maps.get(map).is_none()) && needs_goal_map() {
            return Err(PathError::MapGone);
        }
        if order.has_named_start
            && last_site.is_none()
            && let Some(start) = order.request.as_ref().and_then(PathRequest::start)
        {
            return Ok((locator.site(start, named_map)?, Vec2::ZERO));
        }

        let map = locator.map(own_map)?;
        let (body, position) =
            (map.body(unit.profile.map_or(1, Profile::size)), locator.position(unit.entity, map));
        if let Some(stride) = unit.stride
            && let Some(target) = stride.target().filter(|target| target.map == map.entity)
            && position.is_none_or(|position| stride.is_under_way_at(position, &self.maps))
        {
            return Ok((
                map.site(target.cell),
                (target.offset - body.centre()).clamp(Vec2::NEG_ONE, Vec2::ONE),
            ));
        }
        let site = match (last_site, position) {
            // A named start says that the `Transform` is not to be trusted.
            (Some(site), _) if order.has_named_start => site,
            (_, Some(position)) => map.place_under(position, body).ok_or(PathError::NotFinite)?,
            (_, None) => last_site.ok_or(PathError::NoStart)?,
        };
        Ok((site, Vec2::ZERO))
    }
}
