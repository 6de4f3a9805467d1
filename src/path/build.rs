//! Makes a path of what a search found.

use bevy::prelude::*;

use super::{
    Path,
    point::PathPoint,
    runs::{Cursor, Run},
};
use crate::{
    error::PathError,
    graph::QueryFilter,
    grid::Site,
    map::Maps,
    search::{Exit, Failure, Route, SearchQuery, Segment, Via},
};

impl Path {
    pub(crate) fn starting_at(start: PathPoint, unit_size: u8) -> Self {
        Self {
            start,
            runs: Vec::new(),
            hops: Vec::new(),
            cursor: Cursor::new(start),
            step_count: 0,
            cost: 0,
            goal: Some(0),
            is_cheapest: true,
            nodes_explored: 0,
            unit_size,
            radius: None,
            answers_order: false,
            home: None,
            no_stopping: Vec::new(),
            exit_steps: 0,
            turn_ends: Vec::new(),
            is_first_turn: false,
            paid: 0,
            last_safe_step: None,
            is_abandoned: false,
            was_shortened: false,
        }
    }

    pub(crate) fn from_segments(
        start: Site,
        segments: &[Segment],
        unit_size: u8,
        path_point: impl Fn(Site) -> PathPoint,
    ) -> Self {
        let mut path = Self::starting_at(path_point(start), unit_size);
        path.runs.reserve_exact(segments.len());
        for &Segment { via, steps, step_cost, end } in segments {
            match via {
                Via::Step(dir) => path.push_steps(
                    Run { x: dir.offset().x as i8, y: dir.offset().y as i8, steps: 0, step_cost },
                    steps,
                ),
                _ => path.push_hop(
                    PathPoint { link: via.link().map(Entity::from_bits), ..path_point(end) },
                    step_cost,
                ),
            }
        }
        path
    }

    /// The outcome of a search, as a game is given it.
    pub(crate) fn from_search(
        found: Result<Route, Failure>,
        query: &SearchQuery,
        maps: &Maps,
    ) -> Result<Self, PathError> {
        found.map(|route| Self::from_route(&route, query, maps)).map_err(PathError::from_failure)
    }

    pub(crate) fn from_route(route: &Route, query: &SearchQuery, maps: &Maps) -> Self {
        let path_point = |site| PathPoint::new(site, maps.kinds());
        let segments = if route.waypoints.is_some() { &[] } else { route.segments };
        let mut path = Self::from_segments(query.start, segments, query.goals.size, path_point);
        if !route.waypoints.is_none_or(<[_]>::is_empty) {
            path.start.offset = query.start_offset;
            path.cursor = Cursor::new(path.start);
        }
        for waypoint in route.waypoints.into_iter().flatten() {
            let link = waypoint.link.map(Entity::from_bits);
            path.push_hop(
                PathPoint {
                    offset: waypoint.offset,
                    link,
                    tile_cost: waypoint.tile_cost,
                    ..path_point(waypoint.site)
                },
                waypoint.cost,
            );
        }
        path.note_rules(&query.filter, &query.exits);
        Self {
            goal: route.goal,
            is_cheapest: route.is_cheapest,
            nodes_explored: route.expanded,
            radius: query.smoothing,
            turn_ends: route.turn_ends.to_vec(),
            ..path
        }
    }

    /// Notes where a new path may not stop, and how far it leads through one of `exits`.
    #[inline]
    pub(crate) fn note_rules(&mut self, filter: &QueryFilter, exits: &[Exit]) {
        if !filter.is_empty() {
            let steps = (0..).zip(self.points()).filter(|(_, point)| !filter.at(point.site()).allows_stop());
            self.no_stopping = steps.map(|(step, _)| step).collect();
        }
        if !exits.is_empty() {
            let is_out = |point: PathPoint| exits.iter().any(|exit| exit.site() == point.site());
            let steps = self.points().position(is_out);
            self.exit_steps = steps.unwrap_or(0) as u32;
        }
    }

    pub(crate) fn push_hop(&mut self, to: PathPoint, cost: u32) {
        self.runs.push(Run::hop(cost));
        self.hops.push(to);
        self.step_count += 1;
        self.cost += u64::from(cost);
    }

    /// Adds `steps` steps with the direction and cost of `like`.
    #[inline]
    pub(super) fn push_steps(&mut self, like: Run, mut steps: u32) {
        self.step_count += steps;
        self.cost += u64::from(steps) * u64::from(like.step_cost);
        while steps > 0 {
            let continues = |last: &Run| *last == Run { steps: last.steps, ..like } && last.steps < u16::MAX;
            let done = self.runs.pop_if(|last| continues(last)).map_or(0, |last| last.steps);
            let added = steps.min(u32::from(u16::MAX - done));
            self.runs.push(Run { steps: done + added as u16, ..like });
            steps -= added;
        }
    }
}
