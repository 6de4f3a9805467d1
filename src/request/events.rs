//! How a game hears of an order's progress.

use bevy::prelude::*;

use super::PathError;
use crate::map::Cell;

/// The unit has been given a [`Path`](crate::Path). It fires again for each new plan.
#[derive(EntityEvent, Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub struct PathFound {
    /// The unit.
    pub entity: Entity,
    /// What the route costs.
    pub cost: u64,
}

/// The order has failed. Its request and path are already removed, so an observer can give the next.
#[derive(EntityEvent, Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub struct PathFailed {
    /// The unit.
    pub entity: Entity,
    /// What went wrong.
    pub reason: PathError,
}

/// The unit is at the end of its path. Its request and path are already removed, so an observer can
/// give the next order.
#[derive(EntityEvent, Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub struct Arrived {
    /// The unit.
    pub entity: Entity,
    /// The map that it is on.
    pub map: Entity,
    /// The tile that it is on.
    pub cell: Cell,
    /// As [`Path::goal_index`](crate::Path::goal_index): which goal it reached, or `None` if it stopped short.
    pub goal_index: Option<usize>,
}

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
    /// The order ended in [`Arrived`].
    Arrived,
    /// The order ended in [`PathFailed`].
    Failed(PathError),
}
