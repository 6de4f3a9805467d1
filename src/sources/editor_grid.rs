//! How the readers of editors' files describe a layer, whatever the loader does to draw it.

#![cfg_attr(not(any(feature = "ldtk", feature = "tiled")), allow(dead_code))]

use bevy::prelude::*;
use bevy_ecs_tilemap::map::TilemapType;

use crate::map::{Palette, Reading};

/// Where a layer lies on the editor's grid. The layer's own transform only places its art.
#[derive(Component, Clone, Copy, Debug, PartialEq)]
pub(super) struct EditorGrid {
    /// The entity of the Tiled map or the LDtk level.
    pub frame: Entity,
    pub kind: TilemapType,
    pub size: UVec2,
    pub spacing: Vec2,
    /// The centre of tile (0, 0), in the space of `frame`.
    pub centre: Vec2,
    /// Its place in the editor's stack of layers, from the bottom.
    pub rank: u32,
}

/// The cells of a layer that has no tile entities.
#[derive(Component)]
pub(super) struct EditorCells(pub Palette<Reading>);

/// Marks the [frame](EditorGrid::frame) of some layers, which move when it does.
#[derive(Component, Default)]
pub(super) struct EditorFrame;
