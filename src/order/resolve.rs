//! Turns a request into a query for the search, or into the reason why there is none.

use bevy::prelude::*;

use super::{
    exits::find_exits,
    request::{Goal, MOST_GOAL_TILES, PathRequest},
    rules::{QueryRules, RuledTile},
};
use crate::{
    error::PathError,
    graph::{Mark, QueryFilter},
    grid::Site,
    map::{Locator, MapState, ProfileGraph},
    search::{GoalSet, Margin, SearchQuery, Target, TargetList},
};

/// Where a query starts.
#[derive(Clone, Copy)]
pub(crate) struct Origin {
    pub site: Site,
    /// A unit stands there, and the game has not merely named the tile.
    pub has_unit: bool,
}

/// The targets of the first goals of a request.
#[derive(Default)]
pub(super) struct FoundTargets {
    targets: TargetList,
    goals: usize,
    /// Why the first goal that has no tiles has none.
    error: Option<PathError>,
}

impl FoundTargets {
    /// Adds those of one more goal, and returns its position. Returns `None` after the last.
    #[inline]
    pub fn add_next(
        &mut self,
        request: &PathRequest,
        goal_map: Entity,
        size: u8,
        locator: &Locator,
    ) -> Result<Option<usize>, PathError> {
        // One footprint is many tiles.
        check_count(self.targets.len().max(request.goals.len()), request.margin)?;
        let (goal, Some(&named)) = (self.goals, request.goals.get(self.goals)) else { return Ok(None) };
        let add = |site| self.targets.push(Target { site, goal });
        let added = locator.for_each_target(named, request.margin, goal_map, size, add);
        (self.goals, self.error) = (goal + 1, self.error.or(added.err()));
        Ok(Some(goal))
    }

    /// A goal that has no tiles is an error only if all are.
    #[inline]
    pub fn finish(self, margin: Margin, size: u8) -> Result<GoalSet, PathError> {
        (!self.targets.is_empty()).ok_or(self.error.unwrap_or(PathError::NoGoals))?;
        Ok(GoalSet { targets: self.targets.into(), margin, size })
    }
}

impl Locator<'_> {
    /// A query with no goals.
    #[inline]
    pub fn query_from(
        &self,
        origin: Origin,
        filter: QueryFilter,
        graph: &ProfileGraph,
    ) -> Result<SearchQuery, PathError> {
        let (start, map) = (origin.site, self.map(Some(origin.site.map.entity()))?);
        let mut exits = Vec::new();
        if graph.graph.cost_at(start) == 0 {
            map.covers(start.point).ok_or(PathError::StartOffMap)?;
            exits = find_exits(start, origin.has_unit, map, graph, &filter);
        }
        Ok(SearchQuery {
            start,
            start_offset: Vec2::ZERO,
            exits,
            goals: GoalSet::none(graph.profile.size()),
            or_nearest: false,
            max_cost: None,
            filter,
            search: map.settings.search(),
            smoothing: None,
            turns: None,
        })
    }

    /// `goals` and `filter` are what the request's own resolve to.
    #[inline]
    pub fn query(
        &self,
        origin: Origin,
        request: &PathRequest,
        goals: Result<GoalSet, PathError>,
        filter: QueryFilter,
        graph: &ProfileGraph,
    ) -> Result<SearchQuery, PathError> {
        let first_goal = goals.iter().flat_map(|goals| goals.targets.first()).map(|target| target.site);
        first_goal.chain([origin.site]).for_each(|site| graph.graph.prefetch(site));
        let mut base = self.query_from(origin, filter, graph)?;
        let search = request.search.unwrap_or(base.search);
        search.is_valid().ok_or(PathError::InvalidWeight)?;
        request
            .smoothing
            .is_none_or(|radius| (0.0..=0.5).contains(&radius))
            .ok_or(PathError::InvalidRadius)?;
        let goals = goals?;
        let is_on_map = |&Target { site, goal }: &Target| {
            // Only a tile names the place itself. Other goals may lie under any part of the body.
            let size = if matches!(request.goals[goal], Goal::Tile(_)) || goals.margin != Margin::Exact {
                1
            } else {
                goals.size
            };
            let covers =
                |map: &MapState| map.body(size).offsets().any(|offset| map.covers(site.point + offset));
            graph.graph.cost_at(site) != 0 || self.maps.get(site.map.entity()).is_some_and(covers)
        };
        if goals.margin.is_away() {
            self.bar_threats(&goals, &mut base);
        }
        (request.or_nearest || goals.targets.iter().any(is_on_map)).ok_or(PathError::GoalOffMap)?;
        let PathRequest { or_nearest, max_cost, smoothing, .. } = *request;
        Ok(SearchQuery { goals, or_nearest, max_cost, search, smoothing, ..base })
    }

    /// Keeps a unit that flees from walking through a threat that it is not on already.
    fn bar_threats(&self, threats: &GoalSet, query: &mut SearchQuery) {
        for &Target { site, .. } in threats.targets.iter() {
            let Some(map) = self.maps.get(site.map.entity()) else { continue };
            let (body, wrap) = (map.body(threats.size), &map.transform.wrap);
            if site.map != query.start.map || body.steps_to(wrap.shortest(site.point - query.start.point)) > 0
            {
                query.filter.add(site, Mark::Blocked, body, wrap);
            }
        }
    }

    /// What rules mean for a unit of `size`. `goal_map` is the map of the tiles that name none.
    #[inline]
    pub fn filter(&self, rules: &QueryRules, goal_map: Entity, size: u8) -> QueryFilter {
        let mut filter = QueryFilter::default();
        rules.tiles.iter().for_each(|tile| self.add_rule(&mut filter, tile, goal_map, size));
        filter
    }

    #[inline]
    pub(super) fn add_rule(&self, filter: &mut QueryFilter, tile: &RuledTile, goal_map: Entity, size: u8) {
        if let Ok(map) = self.map(tile.place.map.or(Some(goal_map))) {
            filter.add(map.site(tile.place.cell), tile.mark, map.body(size), &map.transform.wrap);
        }
    }

    /// The tiles of the goals as they are now.
    #[inline]
    pub fn goals(&self, request: &PathRequest, goal_map: Entity, size: u8) -> Result<GoalSet, PathError> {
        let mut found = FoundTargets::default();
        while found.add_next(request, goal_map, size, self)?.is_some() {}
        found.finish(request.margin, size)
    }

    /// Calls `each` with the targets of one goal, row by row.
    #[inline]
    pub fn for_each_target(
        &self,
        goal: Goal,
        margin: Margin,
        goal_map: Entity,
        size: u8,
        mut each: impl FnMut(Site),
    ) -> Result<(), PathError> {
        // A unit that is to stand on something does so with its middle.
        let size = if margin == Margin::Exact { size } else { 1 };
        match goal {
            Goal::Tile(place) => self.site(place, Some(goal_map)).map(each),
            Goal::Position(position) => {
                let map = self.map(Some(goal_map))?;
                map.place_under(position, map.body(size)).ok_or(PathError::NotFinite).map(each)
            }
            Goal::Position3d(position) => {
                let map = self.map(Some(goal_map))?;
                let point = map.transform.plane.flatten(position);
                map.place_under(point, map.body(size)).ok_or(PathError::NotFinite).map(each)
            }
            Goal::Entity(entity) => self.for_each_tile_of(entity, goal_map, |tile| {
                let map = self.maps.get(tile.map.entity());
                each(map.map_or(tile, |map| map.site_at(tile.point - map.body(size).centre().as_ivec2())))
            }),
        }
    }
}

#[inline]
pub(super) fn check_count(tiles: usize, margin: Margin) -> Result<(), PathError> {
    let width = 2 * u64::from(margin.steps()) + 1;
    (width.saturating_mul(width).saturating_mul(tiles as u64) <= MOST_GOAL_TILES)
        .ok_or(PathError::TooManyGoals)
}

/// Whether a route to `old` is worth walking for now by a unit that is `steps` away and is sent to `new`.
pub(crate) fn is_near(old: Site, new: Site, steps: u32) -> bool {
    old.map == new.map && (old.point - new.point).abs().max_element().max(2) as u32 <= steps / 4
}
