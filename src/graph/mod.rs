//! The maps as one type of unit sees them: the step rule, the query filter, and the indices that make a
//! search fast. It knows nothing of the ECS.

mod corners;
mod filter;
mod jps;
mod landmarks;
mod links;
mod nav_graph;
mod nav_grid;
mod numbering;
mod pages;
mod reach;
mod regions;
mod sight;
mod step;
mod tiles;
pub(crate) mod work;

pub(crate) use corners::{Corner, CornerGraph, ListedEdge};
pub(crate) use filter::{Mark, Marks, QueryFilter};
pub(crate) use jps::{CanonicalSuccessors, Edge, JumpDistances, Jumps, LONGEST_JUMP, Stops};
pub(crate) use landmarks::{LandmarkBounds, Landmarks, Ranges, Row};
pub(crate) use links::{LinkCluster, LinkEdge, LinkSpec};
pub(crate) use nav_graph::{NavGraph, SnapshotRoom};
pub(crate) use nav_grid::{NavGrid, NodeId, Spot};
pub(crate) use numbering::Numbering;
pub(crate) use reach::Reach;
pub(crate) use tiles::Grid;
pub(crate) use work::Work;
