//! Turns what the Tiled and LDtk loaders spawn into layers and tile components.

#[cfg(feature = "ldtk")]
mod ldtk;
#[cfg(any(feature = "ldtk", feature = "tiled"))]
mod marking;
#[cfg(feature = "tiled")]
mod tiled;

use bevy::prelude::*;

#[cfg(feature = "ldtk")]
pub use ldtk::LdtkNav;
#[cfg(feature = "tiled")]
pub use tiled::TiledNav;

pub(crate) fn plugin(app: &mut App) {
    app.add_plugins((
        #[cfg(feature = "ldtk")]
        ldtk::plugin,
        #[cfg(feature = "tiled")]
        tiled::plugin,
    ));
}
