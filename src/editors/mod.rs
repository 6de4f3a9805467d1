//! Turns what the Tiled and LDtk loaders spawn into layers and tile components.

#[cfg(feature = "ldtk")]
pub(crate) mod ldtk;
#[cfg(feature = "tiled")]
pub(crate) mod tiled;

use std::collections::BTreeSet;

use bevy::prelude::*;

use crate::{Blocked, Ground, TileCost, TilePathSystems};

pub(crate) fn plugin(app: &mut App, schedule: bevy::ecs::schedule::InternedScheduleLabel) {
    #[cfg(feature = "ldtk")]
    app.register_type::<ldtk::LdtkNav>()
        .add_systems(schedule, ldtk::read_levels.before(TilePathSystems::ReadMaps));
    #[cfg(feature = "tiled")]
    app.register_type::<tiled::TiledNav>()
        .add_systems(schedule, tiled::read_layers.before(TilePathSystems::ReadMaps));
}

/// Gives a tile the component that stands for `ground`, unless the game has given it one.
fn mark_tile(mut tile: EntityCommands, ground: Ground) {
    match ground {
        Ground::Blocked => tile.try_insert_if_new(Blocked),
        Ground::Cost(cost) => tile.try_insert_if_new(TileCost(cost)),
        Ground::Terrain(terrain) => tile.try_insert_if_new(terrain),
    };
}

/// Warns of each of the `wanted` names that is not among those that exist.
fn warn_of_unknown<'a>(what: &str, wanted: impl IntoIterator<Item = &'a str>, existing: &BTreeSet<&str>) {
    for name in wanted.into_iter().collect::<BTreeSet<_>>().difference(existing) {
        warn!("There is no {what} named {name:?}. Those that exist are {existing:?}.");
    }
}
