//! Reads each source of tiles into the layers of the maps.

mod arrays;
#[cfg(any(feature = "ldtk", feature = "tiled"))]
mod editor;
mod editor_grid;
mod entities;
#[cfg(feature = "ldtk")]
mod ldtk;
mod nav_tiles;
mod shapes;
#[cfg(feature = "tiled")]
mod tiled;

use bevy::{
    prelude::*,
    sprite_render::{TilemapChunk, TilemapChunkTileData},
};
use bevy_ecs_tilemap::prelude::*;

use crate::{
    map::restructure,
    schedule::{AddStage, Stage, timed},
};
#[cfg(feature = "ldtk")]
pub use ldtk::LdtkNav;
pub use nav_tiles::NavTiles;
#[cfg(feature = "tiled")]
pub use tiled::TiledNav;

pub(crate) fn plugin(app: &mut App) {
    type Parts = (NavTiles, TilemapChunk, TilemapChunkTileData, TilemapGridSize);
    // These give plain data its shape, so they are saved with it.
    app.register_type::<TilemapType>().register_type::<TilemapGridSize>().register_type::<TilemapAnchor>();
    app.register_type::<NavTiles>().add_observer(restructure::<Remove<Parts>>).add_stage(
        Stage::ReadSources,
        || {
            (timed(shapes::read_shapes), timed(arrays::read_arrays), timed(entities::read_tile_entities))
                .chain()
        },
    );
    #[cfg(any(feature = "ldtk", feature = "tiled"))]
    app.add_stage(Stage::PlaceLinks, || timed(editor::place_links));
    app.add_plugins((
        #[cfg(feature = "ldtk")]
        ldtk::plugin,
        #[cfg(feature = "tiled")]
        tiled::plugin,
    ));
}
