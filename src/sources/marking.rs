//! What the readers of both editors do to tiles and names.

use std::collections::BTreeSet;

use bevy::prelude::*;

use crate::map::{Blocked, Ground, TileCost};

/// Gives a tile the component that stands for `ground`, unless the game has given it one.
pub(super) fn mark_tile(mut tile: EntityCommands, ground: Ground) {
    match ground {
        Ground::Blocked => tile.try_insert_if_new(Blocked),
        Ground::Cost(cost) => tile.try_insert_if_new(TileCost(cost)),
        Ground::Terrain(terrain) => tile.try_insert_if_new(terrain),
    };
}

/// Warns of each of the `wanted` names that is not among those that exist.
pub(super) fn warn_of_unknown<'a>(
    what: &str,
    wanted: impl IntoIterator<Item = &'a str>,
    existing: &BTreeSet<&str>,
) {
    for name in wanted.into_iter().collect::<BTreeSet<_>>().difference(existing) {
        warn!("There is no {what} named {name:?}. Those that exist are {existing:?}.");
    }
}
