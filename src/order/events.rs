//! How a game hears of an order's progress.

use bevy::prelude::*;

use crate::{error::PathError, map::Cell};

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
/// give the next order. If the order [goes on](Self::goes_on), only the path is.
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
    /// The order still stands. It has [further goals](crate::PathRequest::then), or
    /// [keeps following](crate::PathRequest::keep_following).
    pub goes_on: bool,
}
