//! Costs, topologies and regions, with no ECS in sight.
//!
//! Everything here is in *lattice* coordinates, in which each neighbour of a tile lies at a fixed
//! offset: plain x and y on squares, diamond coordinates on isometric maps, axial ones on hexes.

mod area;
mod body;
mod direction;
mod labels;
mod line;
mod ones;
mod regions;
mod rules;
mod tiles;

pub(crate) use area::{Area, MapId, Site};
pub(crate) use body::Body;
pub(crate) use direction::{Dir, DirSet, each_dir};
pub(crate) use line::{Line, outline};
pub(crate) use ones::ones;
pub(crate) use regions::{RegionId, Regions};
pub use rules::{Corners, Neighbours};
pub(crate) use rules::{Rules, Topology};
pub(crate) use tiles::{Change, Fence, Grid, Tile};
