//! The ids of the nodes of the corner graphs, in one search.
//!
//! A corner can be reached both as such and as a tile. That only repeats a little work, and saves every edge a
//! look-up. Only the tile can be a goal.

use std::ops::Range;

use crate::{
    graph::{NavGraph, NodeId, Spot},
    search::nodes::CORNER,
};

/// How many corners come before those of each grid, and how many there are. Empty if none are used.
#[derive(Default)]
pub(crate) struct CornerNumbering(Vec<u32>);

impl CornerNumbering {
    pub fn clear(&mut self) {
        self.0.clear();
    }

    /// Numbers the corners of each corner graph that is usable, and tells how many those are.
    #[inline]
    pub fn number(&mut self, graph: &NavGraph) -> u32 {
        let mut count = 0;
        self.0.clear();
        self.0.push(count);
        for nav_grid in graph.nav_grids() {
            let usable = nav_grid.corner_graph.as_ref().filter(|corner_graph| corner_graph.is_usable());
            count += usable.map_or(0, |corner_graph| corner_graph.corners().len() as u32);
            self.0.push(count);
        }
        count
    }

    /// The numbers of the corners of one grid.
    #[inline]
    pub fn on(&self, nav_grid: usize) -> Range<u32> {
        self.0.get(nav_grid..nav_grid + 2).map_or(0..0, |ends| ends[0]..ends[1])
    }

    #[inline]
    pub fn nav_grid_of(&self, id: NodeId) -> usize {
        if self.0.len() == 2 { 0 } else { self.0.partition_point(|&first| first <= id & !CORNER) - 1 }
    }

    /// The tile of any node.
    #[inline(always)]
    pub fn spot(&self, graph: &NavGraph, id: NodeId) -> Spot {
        let is_corner = id & CORNER != 0;
        let number = if is_corner { self.nav_grid_of(id) } else { graph.nav_grid_of(id) };
        let nav_grid = &graph.nav_grids()[number];
        let (index, point) = match &nav_grid.corner_graph {
            Some(corner_graph) if is_corner => {
                let corner = &corner_graph.corners()[((id & !CORNER) - self.0[number]) as usize];
                (corner.index, corner.point)
            }
            _ => (id - nav_grid.base, nav_grid.grid.point(id - nav_grid.base)),
        };
        Spot { id: nav_grid.base + index, nav_grid: number, index, point }
    }
}
