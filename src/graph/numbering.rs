//! The meaning of node ids, kept for results that outlive the graph as it was.

use bevy::math::IVec2;
use smallvec::SmallVec;

use super::{nav_graph::NavGraph, nav_grid::NodeId};
use crate::grid::{Area, MapId, Site};

/// Turns node ids into sites, as a graph numbered them at one time.
#[derive(Clone, Debug, Default, PartialEq)]
pub(crate) struct Numbering(SmallVec<(NodeId, MapId, Area), 1>);

impl Numbering {
    pub fn of(graph: &NavGraph) -> Self {
        Self(graph.nav_grids().iter().map(|nav| (nav.base, nav.map, nav.grid.area.grown(1))).collect())
    }

    #[inline]
    pub fn site(&self, id: NodeId) -> Site {
        let (base, map, padded) = match self.0[..] {
            [only] => only,
            _ => self.0[self.0.partition_point(|nav_grid| nav_grid.0 <= id) - 1],
        };
        let (index, stride) = (id - base, (padded.max.x - padded.min.x + 1) as u32);
        Site { map, point: padded.min + IVec2::new((index % stride) as i32, (index / stride) as i32) }
    }
}
