//! Turns a request into a question for the search, or into the reason why there is none.

use bevy::prelude::*;

use super::{Goal, PathError, PathRequest, QueryRules, views::View};
use crate::{
    grid::{Body, Site},
    map::{MapState, Maps, OnMap, Place, Profile, Status},
    search::{Margin, Question, Target, Targets},
};

/// The most tiles that a request's goals may cover, their ranges included.
pub(super) const MOST_GOAL_TILES: u64 = 1 << 22;

/// What is known of a living entity that a request refers to.
#[derive(Clone, Copy)]
pub(super) struct Sighting {
    position: Option<Vec2>,
    map: Option<Entity>,
    size: u8,
}

impl Sighting {
    pub fn new(position: Option<Vec2>, map: Option<&OnMap>, profile: Option<&Profile>) -> Self {
        let size = profile.filter(|profile| profile.is_valid()).map_or(1, Profile::size);
        Self { position, map: map.map(|map| map.0), size }
    }
}

pub(super) struct Resolver<'a, F> {
    pub maps: &'a Maps,
    /// `None` for an entity that does not exist.
    pub sight: F,
}

impl<'a, F: Fn(Entity) -> Option<Sighting>> Resolver<'a, F> {
    /// The map that is named, or else the only one, if it can be searched.
    pub fn map(&self, named: Option<Entity>) -> Result<&'a MapState, PathError> {
        match (self.maps.named_or_only(named), named) {
            (Some(map), _) => match map.status {
                Status::Ready => Ok(map),
                Status::Loading => Err(PathError::MapNotReady),
                Status::Invalid => Err(PathError::InvalidMap),
            },
            (None, Some(named)) if (self.sight)(named).is_none() => Err(PathError::MapGone),
            (None, None) if self.maps.list.len() > 1 => Err(PathError::AmbiguousMap),
            (None, _) => Err(PathError::MapNotReady),
        }
    }

    pub fn site(&self, place: Place, default_map: Option<Entity>) -> Result<Site, PathError> {
        Ok(self.map(place.map.or(default_map))?.site(place.cell))
    }

    /// A question with a start and rules, and no goals.
    pub fn question_from(
        &self,
        start: Site,
        rules: &QueryRules,
        home: Entity,
        view: &View,
    ) -> Result<Question, PathError> {
        let map = self.map(Some(start.map.entity()))?;
        if view.space.cost_at(start) == 0 && !map.covers(start.point) {
            return Err(PathError::StartOffMap);
        }
        let marks =
            rules.tiles.iter().filter_map(|tile| Some((self.site(tile.place, Some(home)).ok()?, tile.mark)));
        Ok(Question {
            start,
            start_offset: Vec2::ZERO,
            size: view.profile.size(),
            goals: Targets::new(),
            margin: Margin::Exact,
            or_nearest: false,
            max_cost: None,
            marks: marks.collect(),
            search: map.settings.search,
            smoothing: None,
        })
    }

    /// `home` is the map of the tiles that name none.
    pub fn question(
        &self,
        start: Site,
        request: &PathRequest,
        home: Entity,
        view: &View,
    ) -> Result<Question, PathError> {
        let goals = self.targets(request, home);
        let first_goal = goals.iter().flatten().next().map(|goal| goal.site);
        first_goal.into_iter().chain([start]).for_each(|site| view.space.prefetch(site));
        let base = self.question_from(start, &request.rules, home, view)?;
        let search = request.search.unwrap_or(base.search);
        if !search.is_valid() {
            return Err(PathError::InvalidWeight);
        }
        if request.smoothing.is_some_and(|radius| !(0.0..=0.5).contains(&radius)) {
            return Err(PathError::InvalidRadius);
        }
        let goals = goals?;
        let is_on_map = |target: &Target| {
            view.space.cost_at(target.site) != 0
                || self.maps.get(target.site.map.entity()).is_some_and(|map| map.covers(target.site.point))
        };
        if !request.or_nearest && !goals.iter().any(is_on_map) {
            return Err(PathError::GoalOffMap);
        }
        let PathRequest { margin, or_nearest, max_cost, smoothing, .. } = *request;
        Ok(Question { goals, margin, or_nearest, max_cost, search, smoothing, ..base })
    }

    /// The tiles of the goals as they are now. A goal that has none is an error only if all are.
    pub fn targets(&self, request: &PathRequest, home: Entity) -> Result<Targets, PathError> {
        let width = 2 * u64::from(request.margin.steps()) + 1;
        let check_count = |count: usize| match width.saturating_mul(width).saturating_mul(count as u64) {
            ..=MOST_GOAL_TILES => Ok(()),
            _ => Err(PathError::TooManyGoals),
        };
        check_count(request.goals.len())?;
        let (mut targets, mut error) = (Targets::new(), None);
        for (number, goal) in request.goals.iter().enumerate() {
            let mut add = |site| targets.push(Target { site, goal: number });
            let added = match *goal {
                Goal::Tile(place) => self.site(place, Some(home)).map(add),
                Goal::Position(position) => {
                    self.site_under(position, Some(home), 1).map(|(site, _)| add(site))
                }
                Goal::Entity(entity) => match ((self.sight)(entity), self.maps.sites_of(entity)) {
                    (Some(_), Some(sites)) => {
                        sites.into_iter().for_each(&mut add);
                        Ok(())
                    }
                    (Some(Sighting { position: Some(position), map, size }), _) => {
                        self.site_under(position, map.or(Some(home)), size).map(|(site, body)| {
                            body.offsets().for_each(|offset| add(site.at(site.point + offset)))
                        })
                    }
                    _ => Err(PathError::TargetGone),
                },
            };
            error = error.or(added.err());
            // One footprint is many tiles.
            check_count(targets.len())?;
        }
        if targets.is_empty() { Err(error.unwrap_or(PathError::NoGoals)) } else { Ok(targets) }
    }

    /// The tile that a unit is addressed by.
    pub fn site_of(&self, unit: Entity) -> Result<Site, PathError> {
        let Sighting { position, map, size } = (self.sight)(unit).ok_or(PathError::NoStart)?;
        Ok(self.site_under(position.ok_or(PathError::NoStart)?, map, size)?.0)
    }

    /// The place of a body whose middle is at `position`.
    fn site_under(&self, position: Vec2, map: Option<Entity>, size: u8) -> Result<(Site, Body), PathError> {
        let map = self.map(map)?;
        let body = map.body(size);
        Ok((map.site_at(map.frame.tile_under(position, body.centre()).ok_or(PathError::NotFinite)?), body))
    }
}
