//! Directions, rectangles, bodies and lines. It knows nothing of the ECS.
//!
//! Everything here is in *lattice* coordinates, in which each neighbour of a tile lies at a fixed
//! offset: plain x and y on squares, diamond coordinates on isometric maps, axial ones on hexes.

mod area;
mod body;
mod clusters;
mod direction;
mod line;
mod ones;
mod rules;
mod tile;
mod wrap;

pub(crate) use area::{Area, MapId, Site};
pub(crate) use body::Body;
pub(crate) use clusters::Clusters;
pub(crate) use direction::{Dir, DirSet, each_dir};
pub(crate) use line::{Crossing, Line, outline};
pub(crate) use ones::ones;
pub use rules::{Corners, Neighbours};
pub(crate) use rules::{StepRules, Topology};
pub(crate) use tile::{Change, Fence, Tile, Tolls};
pub(crate) use wrap::{Period, Wrap};
