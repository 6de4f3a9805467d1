//! Exact, fast pathfinding for `bevy_ecs_tilemap`. It reads the tiles that a game already has, so there
//! is no second grid to fill, no rebuild to call and no coordinate maths to write.
//!
//! # The plugin
//!
//! [`TilePathPlugin`] needs no window and no GPU. With the `gizmos` feature, `TilePathGizmosPlugin`
//! draws what it does.
//!
//! ```
//! # use bevy::prelude::*;
//! # use bevy_tilepath::prelude::*;
//! App::new().add_plugins((MinimalPlugins, TilePathPlugin::default())).update();
//! ```
//!
//! # The map
//!
//! A [`NavMap`] makes a tilemap walkable. Tiles are open unless they have [`Blocked`] or a
//! [`TileCost`], or the map says so of their texture. Change them at any time.
//!
//! ```
//! # use bevy::prelude::*;
//! # use bevy_tilepath::prelude::*;
//! fn describe(mut commands: Commands, tilemap: Entity, swamp: Entity) {
//!     commands.entity(tilemap).insert(NavMap::default().with_textures([3, 4], Ground::Blocked));
//!     commands.entity(swamp).insert(TileCost(3));
//! }
//! ```
//!
//! A straight step costs 10 and a diagonal 14, times the cost of the tile that is entered. Maps grow by
//! [`NavLayer`] (layers and chunks), [`Footprint`] (buildings and doors), [`ClosedEdges`] (fences),
//! [`EdgeTerrain`] (rivers), [`Sight`] (smoke) and [`Link`] (stairs), and can [wrap](NavMap::with_wrap).
//! [`NavTiles`] holds a map as plain data, and the `tiled` and `ldtk` features add
//! `TiledNav` and `LdtkNav`. A map may lie in any plane, such as the ground of a 3D game.
//!
//! # Orders
//!
//! A [`PathRequest`] is a standing order. The plugin answers it with a cheapest [`Path`], plans again
//! when the map changes, and ends it with [`Arrived`] or [`PathFailed`]. [`FollowPath`] does the
//! walking, unless the game has a mover of its own.
//!
//! ```
//! # use bevy::prelude::*;
//! # use bevy_ecs_tilemap::prelude::*;
//! # use bevy_tilepath::prelude::*;
//! fn spawn_unit(mut commands: Commands) {
//!     commands
//!         .spawn((Transform::default(), FollowPath::new(4.0), PathRequest::to(TilePos::new(12, 7))))
//!         .observe(|arrived: On<Arrived>| info!("At {}.", arrived.cell))
//!         .observe(|failed: On<PathFailed>| info!("No way: {}.", failed.reason));
//! }
//! ```
//!
//! All orders share one [`PathBudget`] a frame. It counts work and not time, so the same input gives
//! the same routes on the same ticks.
//!
//! # Goals
//!
//! A [`Goal`] is a tile, a world position or an entity, and a request can have many.
//!
//! ```
//! # use bevy::prelude::*;
//! # use bevy_ecs_tilemap::prelude::*;
//! # use bevy_tilepath::prelude::*;
//! # let (click, wolf, docks) = (Vec2::ZERO, Entity::PLACEHOLDER, [TilePos::new(1, 1)]);
//! let walk = PathRequest::to(click).or_nearest().smoothed(0.3);
//! let hunt = PathRequest::to(wolf).within_sight(5);
//! let flee = PathRequest::away_from([wolf], 80);
//! let ferry = PathRequest::to_any(docks).adjacent().then(click).looping();
//! ```
//!
//! A unit with [`Turns`] takes the route of the fewest turns, and walks one at a time.
//!
//! # Immediate queries
//!
//! A [`Pathfinder`] answers at once and changes nothing, which suits previews and an AI's what-ifs.
//! [`QueryRules`] hold for one question only.
//!
//! ```
//! # use bevy::prelude::*;
//! # use bevy_ecs_tilemap::prelude::*;
//! # use bevy_tilepath::prelude::*;
//! fn consider(pathfinder: Pathfinder) -> Result {
//!     let here = pathfinder.at(TilePos::new(0, 0));
//!     let route = here.path_to(TilePos::new(12, 7))?;
//!     let range = here.range(50, &QueryRules::default().block([TilePos::new(1, 1)]))?;
//!     info!("The trip costs {}, and {} tiles are in range.", route.cost(), range.iter().count());
//!     Ok(())
//! }
//! ```
//!
//! # Types of unit
//!
//! A tile can have a [`Terrain`]. A unit's [`Profile`] says what each costs it, and how large it is. It can
//! also name an [`Overlay`], which is fog or danger that many units share.
//!
//! ```
//! # use bevy_tilepath::prelude::*;
//! const WATER: Terrain = Terrain(1);
//!
//! let map = NavMap::default().with_textures([5], Ground::Terrain(WATER)).with_terrain_blocked(WATER);
//! let galley = Profile::confined().with_terrain_cost(WATER, 1).with_size(2);
//! ```
//!
//! # Crowds
//!
//! Units with [`Occupant`] never overlap: they queue, give way, and settle round a goal that they
//! share. A [`FlowField`] tells the way to a goal from every tile.
//!
//! ```
//! # use bevy::prelude::*;
//! # use bevy_ecs_tilemap::prelude::*;
//! # use bevy_tilepath::prelude::*;
//! fn recruit(mut commands: Commands, rally: TilePos) {
//!     for _ in 0..50 {
//!         commands.spawn((FollowPath::new(4.0), Occupant::default(), PathRequest::to(rally)));
//!     }
//! }
//! ```
//!
//! # Watching a search
//!
//! A [`SearchLog`] records a unit's search, and can step through it. [`Search`] chooses plain A* or one
//! of the [`Textbook`] variants in place of the fast search.
//!
//! ```
//! # use bevy::prelude::*;
//! # use bevy_ecs_tilemap::prelude::*;
//! # use bevy_tilepath::prelude::*;
//! fn watch(mut commands: Commands, unit: Entity) {
//!     let request = PathRequest::to(TilePos::new(5, 2)).with_search(Search::TileByTile);
//!     commands.entity(unit).insert((request, SearchLog::paused()));
//! }
//! ```
//!
//! The `docs` folder of the repository has recipes, and a page on each of these topics.

mod crowd;
mod debug;
mod error;
mod flow;
mod graph;
mod grid;
mod map;
mod movement;
mod order;
mod path;
mod planner;
mod plugin;
mod query;
mod schedule;
mod search;
mod shared_list;
mod sources;
mod templates;

pub use crowd::{GroupMove, Occupant, Occupants};
pub use debug::TilePathDiagnosticsPlugin;
#[cfg(feature = "gizmos")]
pub use debug::{DrawSearch, PathGizmos, TilePathGizmosPlugin};
pub use error::PathError;
pub use flow::{Flow, FlowField};
pub use grid::{Corners, Neighbours};
pub use map::{
    Blocked, Cell, ClosedEdges, EdgeTerrain, Footprint, Ground, Link, NavLayer, NavMap, OnMap, Overlay,
    Place, Profile, Sight, Terrain, TileCost,
};
pub use movement::{FollowPath, LinkEntered, MotionChanged, TileEntered};
pub use order::{Arrived, Goal, GoalMap, PathFailed, PathFound, PathRequest, QueryRules, Turns};
pub use path::{Path, PathStatus, Step, Stride};
pub use planner::{PathBudget, SearchLog, SearchNode};
pub use plugin::TilePathPlugin;
pub use query::{MoveRange, Pathfinder, Region, Standpoint};
pub use schedule::{ReadMapsNow, TilePathSystems};
pub use search::{Algorithm, Heuristic, Search, SearchEvent, Stop, Textbook};
#[cfg(feature = "ldtk")]
pub use sources::LdtkNav;
pub use sources::NavTiles;
#[cfg(feature = "tiled")]
pub use sources::TiledNav;

/// Everything in the crate, for `use bevy_tilepath::prelude::*`.
pub mod prelude {
    #[doc(no_inline)]
    pub use crate::*;
}

/// Compiles the snippets of the README and the manual as tests.
#[cfg(doctest)]
mod manual {
    #[doc = include_str!("../README.md")]
    mod readme {}
    #[doc = include_str!("../docs/a-star.md")]
    mod a_star {}
    #[doc = include_str!("../docs/crowds.md")]
    mod crowds {}
    #[doc = include_str!("../docs/maps.md")]
    mod maps {}
    #[doc = include_str!("../docs/orders.md")]
    mod orders {}
    #[doc = include_str!("../docs/recipes.md")]
    mod recipes {}
}
