//! The steps of a graph, reversed, for searches that spread out from the goals.

use crate::{
    graph::{LinkEdge, NavGraph, NavGrid, NodeId},
    search::{
        best_first::{Expander, Frontier, OpenList},
        nodes::{Arrival, Node},
        results::Recorder,
    },
};

pub(crate) struct ReverseExpander<'a> {
    pub graph: &'a NavGraph,
    /// Sorted by where they lead.
    pub links: &'a [LinkEdge],
    /// Whether only canonical successors are offered.
    pub prunes: bool,
}

impl ReverseExpander<'_> {
    /// Calls `each` with every open tile that has a step to `id`, that step and its cost. `onward` is the
    /// step that leaves `id`.
    #[inline(always)]
    pub fn for_each_source(&self, id: NodeId, onward: Arrival, mut each: impl FnMut(NodeId, Arrival, u32)) {
        let NavGrid { grid, base, jumps, .. } = &self.graph.nav_grids()[self.graph.nav_grid_of(id)];
        let index = id - base;
        let dirs = match (jumps, onward.dir()) {
            // Even ground is the same both ways, so it is pruned as a search that goes forwards is.
            (Some(jumps), Some(dir)) if self.prunes && jumps.is_even(index) => {
                jumps.step_directions(grid, index, Some(dir.opposite()))
            }
            _ => grid.entrances(index),
        };
        let tile_cost = grid.cost(index);
        for dir in dirs {
            let source = grid.next(index, dir);
            each(
                base + source,
                Arrival::step(dir.opposite()),
                grid.step_cost(source, dir.opposite(), tile_cost),
            );
        }
        if !self.links.is_empty() {
            for link in links_into(self.links, id) {
                if self.graph.cost(link.from) != 0 {
                    each(link.from.id, Arrival::LINK, link.cost);
                }
            }
        }
    }
}

impl Expander for ReverseExpander<'_> {
    fn ends_at(&mut self, _: NodeId, _: Node) -> bool {
        false
    }

    #[inline(always)]
    fn expand<O: OpenList, R: Recorder>(&mut self, id: NodeId, node: Node, frontier: &mut Frontier<O, R>) {
        self.for_each_source(
            id,
            node.arrival(),
            #[inline(always)]
            |source, step, cost| {
                frontier.offer(id, source, step, u64::from(node.cost) + u64::from(cost), || 0_u32)
            },
        );
    }
}

/// Those of `links`, which are sorted by where they lead, that lead to a node.
pub(crate) fn links_into(links: &[LinkEdge], id: NodeId) -> impl Iterator<Item = &LinkEdge> {
    links[links.partition_point(|link| link.to.id < id)..].iter().take_while(move |link| link.to.id == id)
}
