//! Exact, fast pathfinding for `bevy_ecs_tilemap`.

mod crowd;
mod diagnostics;
#[cfg(any(feature = "ldtk", feature = "tiled"))]
mod editors;
#[cfg(feature = "gizmos")]
mod gizmos;
mod grid;
mod map;
mod movement;
mod plugin;
mod request;
mod search;
mod search_mode;
mod stopwatch;

pub use crowd::Occupant;
pub use diagnostics::TilePathDiagnosticsPlugin;
#[cfg(feature = "ldtk")]
pub use editors::ldtk::LdtkNav;
#[cfg(feature = "tiled")]
pub use editors::tiled::TiledNav;
#[cfg(feature = "gizmos")]
pub use gizmos::{DrawSearch, PathGizmos, TilePathGizmosPlugin};
pub use grid::{Corners, Neighbours};
pub use map::{
    Blocked, Cell, ClosedEdges, Footprint, Ground, Link, NavLayer, NavMap, OnMap, Place, Profile, Terrain,
    TileCost,
};
pub use movement::{FollowPath, LinkEntered, TileEntered};
pub use plugin::{TilePathPlugin, TilePathSystems};
pub use request::{
    Arrived, Flow, FlowField, Goal, MoveRange, Path, PathBudget, PathError, PathFailed, PathFound,
    PathRequest, PathStatus, Pathfinder, QueryRules, SearchLog, SearchNode, Standpoint, Step, Stride,
};
pub use search::SearchEvent;
pub use search_mode::{Algorithm, Heuristic, Search, Stop, Textbook};

/// Everything in the crate, for `use bevy_tilepath::prelude::*`.
pub mod prelude {
    #[doc(no_inline)]
    pub use crate::*;
}
