//! How far a unit's order has come.

use bevy::prelude::*;

use crate::error::PathError;

/// The state of a unit's latest order, for games that would rather query than observe.
///
/// The plugin adds and updates it.
#[derive(Component, Clone, Copy, Debug, Default, PartialEq, Eq, Reflect)]
#[type_path = "bevy_tilepath::request::events"]
#[reflect(Component, Debug, Default, PartialEq)]
#[non_exhaustive]
pub enum PathStatus {
    /// There was no order, or it was cancelled.
    #[default]
    Idle,
    /// The order waits for its map, its turn or its search.
    Searching,
    /// The unit has a path.
    Walking,
    /// The order ended in [`Arrived`](crate::Arrived).
    Arrived,
    /// The order ended in [`PathFailed`](crate::PathFailed).
    Failed(PathError),
    /// The order stands, and has nothing to do for now. The unit has used up its [turn](crate::Turns), or has
    /// caught up with what it [keeps following](crate::PathRequest::keep_following).
    Resting,
}
