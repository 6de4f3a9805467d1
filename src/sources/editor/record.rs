//! What is kept of the reading of one Tiled map or LDtk level.

use bevy::prelude::*;

use crate::sources::editor_grid::EditorFrame;

/// Names a frame whether or not it is spawned.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub(crate) struct FrameName {
    /// The entity that holds the file.
    pub file: Entity,
    /// The iid of an LDtk level. A Tiled file has one frame, and leaves it empty.
    pub level: String,
}

#[derive(Component)]
#[require(EditorFrame)]
pub(crate) struct FrameRecord {
    pub name: FrameName,
    /// The lowest layer, which covers the frame. It goes when the loader spawns the frame anew.
    pub base: Entity,
    /// That of the rules that it was read by.
    pub revision: u32,
    /// Takes back what the reading added to the world.
    pub undo: Vec<Box<dyn FnOnce(&mut World) + Send + Sync>>,
}
