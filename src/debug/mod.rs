//! What shows a game's maker what the plugin does: gizmos and diagnostics.

mod diagnostics;
#[cfg(feature = "gizmos")]
mod gizmos;

pub use diagnostics::TilePathDiagnosticsPlugin;
#[cfg(feature = "gizmos")]
pub use gizmos::{DrawSearch, PathGizmos, TilePathGizmosPlugin};
