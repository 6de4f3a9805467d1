//! Why an order or a query has no route.

use bevy::reflect::Reflect;

use crate::search::Failure;

/// Why an order or a query has no route.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Reflect, thiserror::Error)]
#[type_path = "bevy_tilepath::request::error"]
#[non_exhaustive]
pub enum PathError {
    /// No route leads to the goal.
    #[error("no route leads to the goal")]
    Unreachable,
    /// The goal is blocked, the unit does not fit there, or the request's rules forbid stopping there.
    #[error("the goal is blocked")]
    GoalBlocked,
    /// The goal is outside every tilemap of its map.
    #[error("the goal is off the map")]
    GoalOffMap,
    /// The start is outside every tilemap of its map.
    #[error("the start is off the map")]
    StartOffMap,
    /// No route is within the request's `max_cost`, or within 4,294,967,294.
    #[error("no route is within the request's max_cost, or the limit of 4,294,967,294")]
    TooCostly,
    /// A [`Path`](crate::Path) that has no request to be planned again from was cut by an edit, or
    /// [abandoned](crate::Path::abandon).
    #[error("the path was cut, and has no request to be planned again from")]
    PathCut,
    /// Other [`Occupant`](crate::Occupant)s stand in the way, and there is no way round them.
    #[error("other units block the way")]
    Blocked,
    /// No start is named, and the unit has no `Transform`.
    #[error("no start is named, and the unit has no Transform")]
    NoStart,
    /// The list of goals is empty.
    #[error("the list of goals is empty")]
    NoGoals,
    /// The goals, with the tiles within their range, are more than 4,194,304 tiles.
    #[error("the goals and the tiles within their range are more than 4,194,304")]
    TooManyGoals,
    /// The entity to go to was despawned, or has no position.
    #[error("the entity to go to is gone, or has no position")]
    TargetGone,
    /// A position, or the map's transform, is NaN or infinite, or the map is scaled to nothing.
    #[error("a position or the map's transform is not finite")]
    NotFinite,
    /// The map has no tiles yet. Only immediate queries fail with this, since an order waits.
    #[error("the map has no tiles yet")]
    MapNotReady,
    /// The map was despawned, or lost its [`NavMap`](crate::NavMap).
    #[error("the map is gone")]
    MapGone,
    /// There are several maps, and nothing says which is meant. See [`OnMap`](crate::OnMap).
    #[error("there are several maps, and none is named")]
    AmbiguousMap,
    /// The map's settings or size make no sense. The log says why.
    #[error("the map's settings or size make no sense, as the log explains")]
    InvalidMap,
    /// The profile's size is not from 1 to [`Profile::MAX_SIZE`](crate::Profile::MAX_SIZE).
    #[error("a unit's size must be from 1 to 16")]
    InvalidSize,
    /// The entity has no [`FlowField`](crate::FlowField).
    #[error("the entity has no FlowField")]
    UnknownField,
    /// The smoothing radius is not from 0 to 0.5.
    #[error("the smoothing radius must be from 0 to 0.5")]
    InvalidRadius,
    /// The heuristic's weight is not from 1 to 1,000.
    #[error("the heuristic's weight must be from 1 to 1,000")]
    InvalidWeight,
    /// The unit's [`Turns`](crate::Turns) give it no points a turn.
    #[error("a turn must have at least 1 point")]
    InvalidTurns,
}

impl PathError {
    pub(crate) fn from_failure(failure: Failure) -> Self {
        match failure {
            Failure::GoalBlocked => Self::GoalBlocked,
            Failure::Unreachable => Self::Unreachable,
            Failure::TooCostly => Self::TooCostly,
        }
    }
}
