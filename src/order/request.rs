//! What a game asks for.

use std::time::Duration;

use bevy::{ecs::entity::MapEntities, prelude::*};
use bevy_ecs_tilemap::tiles::TilePos;

use super::rules::QueryRules;
use crate::{
    map::{Cell, Place},
    path::{PathStatus, Step},
    search::{Margin, Search},
    shared_list::SharedList,
};

/// The most tiles that a request's goals may cover, their ranges included.
pub(crate) const MOST_GOAL_TILES: u64 = 1 << 22;

/// A standing order to go somewhere.
///
/// Insert it to give or replace an order, and remove it to cancel. Inserting an equal one changes
/// nothing. It stays until [`Arrived`](crate::Arrived) or [`PathFailed`](crate::PathFailed), and
/// until then the unit is planned again whenever the map calls for it.
///
/// The same value is a question to a [`Pathfinder`](crate::Pathfinder).
///
/// ```
/// # use bevy::prelude::*;
/// # use bevy_ecs_tilemap::prelude::*;
/// # use bevy_tilepath::prelude::*;
/// # let chest = Entity::PLACEHOLDER;
/// let go = PathRequest::to(TilePos::new(12, 7));
/// let click = PathRequest::to(Vec2::new(310.0, -42.0)).or_nearest();
/// let loot = PathRequest::to(chest).adjacent();
/// ```
#[derive(Component, Clone, Debug, PartialEq, Reflect, MapEntities)]
#[type_path = "bevy_tilepath::request::path_request"]
#[component(immutable)]
#[require(PathStatus)]
#[reflect(Component, Debug, PartialEq, no_field_bounds)]
pub struct PathRequest {
    #[entities]
    pub(crate) goals: SharedList<Goal>,
    pub(crate) margin: Margin,
    #[entities]
    pub(crate) start: Option<Place>,
    pub(crate) or_nearest: bool,
    pub(crate) max_cost: Option<u64>,
    #[entities]
    pub(crate) rules: QueryRules,
    pub(crate) search: Option<Search>,
    pub(crate) smoothing: Option<f32>,
    /// In seconds.
    #[reflect(default)]
    pub(crate) patience: Option<f32>,
    /// The requests that follow this one. They have no queues of their own.
    #[entities]
    #[reflect(default)]
    pub(crate) queue: Vec<PathRequest>,
    #[reflect(default)]
    pub(crate) loops: bool,
    #[reflect(default)]
    pub(crate) keeps_following: bool,
}

impl PathRequest {
    /// Go to a tile, the tile at a world position, or an entity. See [`Goal`].
    pub fn to(goal: impl Into<Goal>) -> Self {
        Self::to_any([goal])
    }

    /// Go to whichever goal is cheapest to reach. [`Path::goal_index`](crate::Path::goal_index) tells which.
    pub fn to_any(goals: impl IntoIterator<Item = impl Into<Goal>>) -> Self {
        Self {
            goals: goals.into_iter().take(MOST_GOAL_TILES as usize + 1).map(Into::into).collect(),
            margin: Margin::Exact,
            start: None,
            or_nearest: false,
            max_cost: None,
            rules: default(),
            search: None,
            smoothing: None,
            patience: None,
            queue: Vec::new(),
            loops: false,
            keeps_following: false,
        }
    }

    /// Flee: go to the cheapest tile that it would cost every threat at least `cost` to walk to, were it a unit like
    /// this one. A dead end beside them is not far enough, so the unit takes the other way, and never through a
    /// threat. It follows entities as they move. With [`or_nearest`](Self::or_nearest), it goes as far away as it can
    /// if no tile is far enough.
    pub fn away_from(threats: impl IntoIterator<Item = impl Into<Goal>>, cost: u32) -> Self {
        Self { margin: Margin::Away(cost), ..Self::to_any(threats) }
    }

    /// After this, and whatever is queued already, go on to another goal or do another request.
    ///
    /// [`Arrived`](crate::Arrived) fires at each, and the unit's request becomes the next. If one fails, the whole order
    /// does. A setting that is made later holds for all that are queued by then.
    pub fn then(mut self, next: impl Into<Self>) -> Self {
        let mut next = next.into();
        let later = std::mem::take(&mut next.queue);
        self.loops |= std::mem::take(&mut next.loops);
        self.queue.extend([next].into_iter().chain(later));
        self
    }

    /// After the last [queued](Self::then) goal, go to the first again, for ever: a patrol.
    pub fn looping(self) -> Self {
        Self { loops: true, ..self }
    }

    /// Let the order stand after the unit has reached its last goal, so that it sets off again whenever that moves.
    /// [`Arrived`](crate::Arrived) fires each time that it catches up.
    pub fn keep_following(self) -> Self {
        self.with_each(|leg| leg.keeps_following = true)
    }

    fn with_each(mut self, change: impl Fn(&mut Self)) -> Self {
        change(&mut self);
        self.queue.iter_mut().for_each(change);
        self
    }

    /// The request that takes its place once the unit has arrived.
    pub(crate) fn next_leg(&self) -> Option<Self> {
        let (next, later) = self.queue.split_first()?;
        let again = self.loops.then(|| Self { start: None, queue: Vec::new(), loops: false, ..self.clone() });
        Some(Self { queue: later.iter().cloned().chain(again).collect(), loops: self.loops, ..next.clone() })
    }

    /// Stop beside the goal: where one legal step would lead onto it, if it were open. So the goal may be
    /// blocked, but is not reached across a closed edge or between two walls. Any tile of a big unit counts.
    pub fn adjacent(self) -> Self {
        self.with_each(|leg| leg.margin = Margin::NextTo)
    }

    /// Stop as soon as some part of the unit is within so many steps of the goal, counted as if
    /// nothing were in the way. The goal may be blocked.
    pub fn within(self, steps: u32) -> Self {
        self.with_each(|leg| leg.margin = Margin::Within(steps))
    }

    /// As [`within`](Self::within), on a tile from which some part of the unit [can see](crate::Standpoint::can_see) the goal.
    /// That is where an archer goes.
    pub fn within_sight(self, steps: u32) -> Self {
        self.with_each(|leg| leg.margin = Margin::InSight(steps))
    }

    /// If no goal can be reached, go to the reachable tile that is nearest to one in a straight line.
    /// Among equally near tiles, that is the cheapest to reach.
    pub fn or_nearest(self) -> Self {
        self.with_each(|leg| leg.or_nearest = true)
    }

    /// While there is no way to the goal, wait for one for up to this long before failing. `Duration::MAX` waits
    /// for ever. An order that waits costs nothing until the map changes.
    ///
    /// Without this, an order fails at once if it finds no way at first, and waits for two seconds if it loses its way.
    pub fn or_wait(self, longest: Duration) -> Self {
        self.with_each(|leg| leg.patience = Some(longest.as_secs_f32()))
    }

    /// Start here, and not on the tile under the unit. Then the unit needs no `Transform`.
    pub fn starting_at(self, start: impl Into<Place>) -> Self {
        Self { start: Some(start.into()), ..self }
    }

    /// The start that it [names](Self::starting_at), for a mover that puts the unit there.
    pub fn start(&self) -> Option<Place> {
        self.start
    }

    /// Give up on routes that cost more than this. With [`Turns`](crate::Turns), the points that are lost count too.
    pub fn with_max_cost(self, cost: u64) -> Self {
        self.with_each(|leg| leg.max_cost = Some(cost))
    }

    /// Apply rules of its own to this request.
    pub fn with_rules(self, rules: QueryRules) -> Self {
        self.with_each(|leg| leg.rules = rules.clone())
    }

    /// Use this search in place of the map's.
    pub fn with_search(self, search: Search) -> Self {
        self.with_each(|leg| leg.search = Some(search))
    }

    /// Pull the route straight, at any angle, for a body of `radius` tiles, from 0 to 0.5.
    ///
    /// No shortcut brings the body into a blocked tile, or crosses dearer ground than the steps that
    /// it replaces. The path keeps the cost of the tile route. For a big unit, `radius` is how far
    /// the body reaches beyond the centres of its outer tiles.
    pub fn smoothed(self, radius: f32) -> Self {
        self.with_each(|leg| leg.smoothing = Some(radius))
    }

    /// The goals, in the order given.
    pub fn goals(&self) -> &[Goal] {
        &self.goals
    }

    /// The requests that are [queued](Self::then) after this one.
    pub fn queued(&self) -> &[Self] {
        &self.queue
    }

    /// Its [rules](Self::with_rules).
    pub fn rules(&self) -> &QueryRules {
        &self.rules
    }

    /// Whether both have one goal that stays where it is, no start, and the same settings.
    pub(crate) fn differs_only_in_place(&self, other: &Self) -> bool {
        let is_simple =
            |request: &Self| request.goals.len() == 1 && !request.follows_entity() && request.start.is_none();
        is_simple(self) && is_simple(other) && *self == Self { goals: self.goals.clone(), ..other.clone() }
    }

    /// Whether a goal is on no map but the one on which the order was given.
    pub(crate) fn needs_goal_map(&self) -> bool {
        self.goals.iter().any(|goal| {
            matches!(goal, Goal::Tile(Place { map: None, .. }) | Goal::Position(_) | Goal::Position3d(_))
        }) || self.queue.iter().any(Self::needs_goal_map)
    }

    pub(crate) fn follows_entity(&self) -> bool {
        self.goals.iter().any(|goal| matches!(goal, Goal::Entity(_)))
    }
}

/// Somewhere to go. Tiles, world positions and entities convert into it.
#[derive(Clone, Copy, Debug, PartialEq, Reflect, MapEntities)]
#[type_path = "bevy_tilepath::request::path_request"]
#[non_exhaustive]
pub enum Goal {
    /// A tile, on the unit's map unless it names another.
    Tile(#[entities] Place),
    /// The tile at a world position, on the unit's map. A big unit goes there with its middle.
    Position(Vec2),
    /// A tile entity, any tile under a [`Footprint`](crate::Footprint), or under a `Transform`
    /// and the body of its [`Profile`](crate::Profile). An order follows the entity as it moves, until it has caught up.
    Entity(#[entities] Entity),
    /// As `Position`, for the tile under a position in three dimensions.
    Position3d(Vec3),
}

/// Lets each way to name a goal stand for a `Goal`, and for a plain request to go there.
macro_rules! goal_from {
    ($($source:ty => $variant:ident),* $(,)?) => {$(
        impl From<$source> for Goal {
            fn from(goal: $source) -> Self {
                Self::$variant(goal.into())
            }
        }
    )*};
}

goal_from! {
    TilePos => Tile,
    Cell => Tile,
    Place => Tile,
    Step => Tile,
    (Entity, TilePos) => Tile,
    (Entity, Cell) => Tile,
    Vec2 => Position,
    Vec3 => Position3d,
    Entity => Entity,
}

impl<T: Into<Goal>> From<T> for PathRequest {
    fn from(goal: T) -> Self {
        Self::to(goal)
    }
}
