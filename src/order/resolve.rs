//! Turns a request into a query for the search, or into the reason why there is none.

use bevy::prelude::*;

use super::{
    request::{Goal, MOST_GOAL_TILES, PathRequest},
    rules::QueryRules,
};
use crate::{
    error::PathError,
    graph::QueryFilter,
    grid::Site,
    map::{Locator, ProfileGraph},
    search::{GoalSet, SearchQuery, Target, Targets},
};

impl Locator<'_> {
    /// A query with a start and rules, and no goals. `goal_map` is the map of the tiles that name none.
    pub fn query_from(
        &self,
        start: Site,
        rules: &QueryRules,
        goal_map: Entity,
        graph: &ProfileGraph,
    ) -> Result<SearchQuery, PathError> {
        let (map, size) = (self.map(Some(start.map.entity()))?, graph.profile.size());
        if graph.graph.cost_at(start) == 0 && !map.covers(start.point) {
            return Err(PathError::StartOffMap);
        }
        Ok(SearchQuery {
            start,
            start_offset: Vec2::ZERO,
            goals: GoalSet::none(size),
            or_nearest: false,
            max_cost: None,
            filter: self.filter(rules, goal_map, size),
            search: map.settings.search(),
            smoothing: None,
        })
    }

    pub fn query(
        &self,
        start: Site,
        request: &PathRequest,
        goal_map: Entity,
        graph: &ProfileGraph,
    ) -> Result<SearchQuery, PathError> {
        let goals = self.goals(request, goal_map, graph.profile.size());
        let first_goal = goals.iter().flat_map(|goals| goals.targets.first()).map(|target| target.site);
        first_goal.chain([start]).for_each(|site| graph.graph.prefetch(site));
        let base = self.query_from(start, &request.rules, goal_map, graph)?;
        let search = request.search.unwrap_or(base.search);
        search.is_valid().ok_or(PathError::InvalidWeight)?;
        request
            .smoothing
            .is_none_or(|radius| (0.0..=0.5).contains(&radius))
            .ok_or(PathError::InvalidRadius)?;
        let goals = goals?;
        let is_on_map = |&Target { site, .. }: &Target| {
            graph.graph.cost_at(site) != 0
                || self.maps.get(site.map.entity()).is_some_and(|map| map.covers(site.point))
        };
        (request.or_nearest || goals.targets.iter().any(is_on_map)).ok_or(PathError::GoalOffMap)?;
        let PathRequest { or_nearest, max_cost, smoothing, .. } = *request;
        Ok(SearchQuery { goals, or_nearest, max_cost, search, smoothing, ..base })
    }

    /// What rules mean for a unit of `size`.
    pub fn filter(&self, rules: &QueryRules, goal_map: Entity, size: u8) -> QueryFilter {
        let mut filter = QueryFilter::default();
        for tile in rules.tiles.iter() {
            if let Ok(map) = self.map(tile.place.map.or(Some(goal_map))) {
                filter.add(map.site(tile.place.cell), tile.mark, map.body(size));
            }
        }
        filter
    }

    /// The tiles of the goals as they are now. A goal that has none is an error only if all are.
    pub fn goals(&self, request: &PathRequest, goal_map: Entity, size: u8) -> Result<GoalSet, PathError> {
        let width = 2 * u64::from(request.margin.steps()) + 1;
        let check_count = |count: usize| {
            (width.saturating_mul(width).saturating_mul(count as u64) <= MOST_GOAL_TILES)
                .ok_or(PathError::TooManyGoals)
        };
        check_count(request.goals.len())?;
        let (mut targets, mut error) = (Targets::new(), None);
        for (number, goal) in request.goals.iter().enumerate() {
            let add = |site| targets.push(Target { site, goal: number });
            let added = match *goal {
                Goal::Tile(place) => self.site(place, Some(goal_map)).map(add),
                Goal::Position(position) => self
                    .map(Some(goal_map))
                    .and_then(|map| map.place_under(position, map.body(1)).ok_or(PathError::NotFinite))
                    .map(add),
                Goal::Entity(entity) => self.for_each_tile_of(entity, goal_map, add),
            };
            error = error.or(added.err());
            // One footprint is many tiles.
            check_count(targets.len())?;
        }
        (!targets.is_empty()).ok_or(error.unwrap_or(PathError::NoGoals))?;
        Ok(GoalSet { targets, margin: request.margin, size })
    }
}
