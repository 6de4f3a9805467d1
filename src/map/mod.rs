//! Stacks layers, footprints and links into tiles that a grid can take, and converts between tiles and the world.

mod arrange;
mod cell;
mod edges;
mod footprint;
mod graphs;
mod grid_bounds;
mod ground;
pub(crate) mod lattice;
mod layer;
mod link;
mod locate;
mod maps;
mod nav_map;
mod overlay;
mod palette;
mod plane;
mod pricing;
mod profile;
mod read_footprints;
mod read_links;
mod read_overlays;
mod state;
mod status;
mod tile_index;
mod touched;
mod transform;
mod wrapping;

use bevy::prelude::*;

use crate::schedule::{AddStage, Stage, timed};
pub(crate) use arrange::{Shape, size_fault};
pub use cell::{Cell, OnMap, Place};
pub use edges::EdgeTerrain;
pub use footprint::Footprint;
pub(crate) use graphs::{ProfileGraph, ProfileGraphs};
pub(crate) use grid_bounds::MOST_TILES;
pub use ground::{Blocked, ClosedEdges, Ground, Sight, Terrain, TileCost};
pub(crate) use ground::{Surface, checked_cost};
pub(crate) use layer::{Layer, Reading, Source, Word};
pub use link::Link;
pub(crate) use locate::{Locator, Placements, Relations, WorldTransforms, lineage, world_transform};
pub(crate) use maps::Maps;
pub use nav_map::{NavLayer, NavMap};
pub use overlay::Overlay;
pub(crate) use palette::Palette;
pub(crate) use plane::{Facing, Plane};
pub use profile::Profile;
pub(crate) use read_overlays::HiddenWalls;
pub(crate) use state::{MapState, Status};
pub(crate) use tile_index::TileEntity;
pub(crate) use touched::{Touched, restructure};
#[cfg(feature = "gizmos")]
pub(crate) use transform::MapTransform;

pub(crate) fn plugin(app: &mut App) {
    app.init_resource::<Maps>()
        .register_type::<Blocked>()
        .register_type::<ClosedEdges>()
        .register_type::<EdgeTerrain>()
        .register_type::<Footprint>()
        .register_type::<Link>()
        .register_type::<NavLayer>()
        .register_type::<NavMap>()
        .register_type::<OnMap>()
        .register_type::<Overlay>()
        .register_type::<Vec<u16>>()
        .register_type::<Profile>()
        .register_type::<Sight>()
        .register_type::<Terrain>()
        .register_type::<TileCost>()
        .add_plugins((touched::plugin, graphs::plugin))
        .add_observer(read_overlays::list_overlay)
        .add_stage(Stage::ReadTiles, || {
            (
                timed(read_footprints::read_footprints),
                timed(read_links::read_links),
                timed(status::settle_maps),
            )
                .chain()
        })
        .add_stage(Stage::UpdateGraphs, || {
            (timed(read_overlays::read_overlays), timed(graphs::update_graphs)).chain()
        });
}
