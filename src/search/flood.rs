//! A second search beside the main one, which spreads from some nodes up to a cost.

use super::{
    best_first::{Expander, Frontier, OpenList, Progress, Tally},
    bucket_queue::BucketQueue,
    nodes::{Arrival, Node, Nodes},
    results::Recorder,
};
use crate::graph::{NavGraph, NodeId, QueryFilter, Spot, Work, work};

/// Calls `each` with every step and link that leaves a node: where it leads, how, and what it costs.
#[inline(always)]
pub(super) fn for_each_successor(
    graph: &NavGraph,
    filter: &QueryFilter,
    id: NodeId,
    mut each: impl FnMut(Spot, Arrival, u32),
) {
    let number = graph.nav_grid_of(id);
    let nav_grid = &graph.nav_grids()[number];
    nav_grid.for_each_step(
        id - nav_grid.base,
        filter,
        #[inline(always)]
        |dir, index, point, cost| {
            each(Spot { id: nav_grid.base + index, nav_grid: number, index, point }, Arrival::step(dir), cost)
        },
    );
    if !nav_grid.link_tiles.is_empty() {
        graph.links_under(id, filter).for_each(|link| each(link.to, Arrival::LINK, link.cost));
    }
}

struct FloodExpander<'a, F> {
    graph: &'a NavGraph,
    filter: &'a QueryFilter,
    goes_on: F,
}

impl<F: FnMut(NodeId, Node) -> bool> Expander for FloodExpander<'_, F> {
    fn ends_at(&mut self, _: NodeId, _: Node) -> bool {
        false
    }

    fn expand<O: OpenList, R: Recorder>(&mut self, id: NodeId, node: Node, frontier: &mut Frontier<O, R>) {
        if (self.goes_on)(id, node) {
            frontier.work -= work::RULES;
            for_each_successor(self.graph, self.filter, id, |next, arrival, cost| {
                frontier.offer(id, next.id, arrival, u64::from(node.cost) + u64::from(cost), || 0_u32)
            });
        }
    }
}

#[derive(Default)]
pub(super) struct Flood {
    pub nodes: Nodes,
    open: BucketQueue,
    tally: Tally,
}

impl Flood {
    pub fn start(&mut self, graph: &NavGraph, roots: impl IntoIterator<Item = NodeId>, max_cost: u64) {
        self.nodes.reset(graph.node_count(), false);
        self.open.restart(0);
        self.tally = Tally::up_to(Some(max_cost));
        let recorder = &mut ();
        let mut frontier = Frontier::new(&mut self.nodes, &mut self.open, recorder, self.tally, 0);
        roots.into_iter().for_each(|root| frontier.offer(root, root, Arrival::START, 0, || 0_u32));
    }

    /// Spreads from each node that `goes_on` admits, for as long as `work` lasts. Tells whether it is done.
    pub fn run(
        &mut self,
        graph: &NavGraph,
        filter: &QueryFilter,
        goes_on: impl FnMut(NodeId, Node) -> bool,
        work: &mut Work,
    ) -> bool {
        let recorder = &mut ();
        let mut frontier = Frontier::new(&mut self.nodes, &mut self.open, recorder, self.tally, *work);
        let progress = frontier.run(&mut FloodExpander { graph, filter, goes_on });
        *work = frontier.work;
        progress != Progress::Paused
    }
}
