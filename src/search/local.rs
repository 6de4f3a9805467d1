//! Short searches on one nav grid, for units that steer round each other.

use bevy::math::IVec2;

use super::{
    best_first::{Expander, Frontier, OpenList, Progress, Tally},
    bucket_queue::BucketQueue,
    heuristic::GoalBound,
    nodes::{Arrival, Node, Nodes},
    results::{Recorder, Segment, Via, trace},
};
use crate::{
    graph::{NavGrid, NodeId, QueryFilter, Work, work},
    grid::{Dir, Site},
};

/// Single steps that each may carry a toll. Its nodes are the indices of one grid.
struct TollExpander<'a, F, T> {
    nav_grid: &'a NavGrid,
    filter: &'a QueryFilter,
    goal_bound: Option<GoalBound>,
    toll: F,
    goal_test: T,
}

impl<F: Fn(IVec2, Dir, u64) -> Option<u32>, T: FnMut(u32) -> bool> Expander for TollExpander<'_, F, T> {
    fn ends_at(&mut self, id: NodeId, _: Node) -> bool {
        (self.goal_test)(id)
    }

    fn expand<O: OpenList, R: Recorder>(&mut self, id: NodeId, node: Node, frontier: &mut Frontier<O, R>) {
        let (nav_grid @ NavGrid { grid, map, .. }, here) = (self.nav_grid, self.nav_grid.grid.point(id));
        if node.arrival() != Arrival::START && self.filter.at(Site { map: *map, point: here }).ends_move() {
            return;
        }
        for dir in grid.moves(id) {
            let (next, point) = (grid.next(id, dir), grid.rules.wrap.fold(here + dir.offset()));
            let Some(step) = nav_grid.step(here, dir, self.filter) else { continue };
            let (cost, known) = (u64::from(node.cost) + u64::from(step), frontier.nodes.get(next));
            // Tolls are dear to look up, and only ever add.
            if cost < u64::from(known.cost) && !known.is_closed() {
                frontier.work -= work::TOLL;
                let Some(toll) = (self.toll)(point, dir, cost) else { continue };
                let estimate = |bound: &GoalBound| bound.bound(nav_grid, point, grid.cost(next));
                frontier.offer(id, next, Arrival::step(dir), cost + u64::from(toll), || {
                    self.goal_bound.as_ref().map_or(0, estimate) as u32
                });
            }
        }
    }
}

#[derive(Default)]
pub(crate) struct LocalSearch {
    nodes: Nodes,
    buckets: BucketQueue,
    segments: Vec<Segment>,
}

impl LocalSearch {
    /// A cheapest way between two points of a grid, with `toll` added for entering each tile along a
    /// direction at a cost so far. A toll of `None` bars the tile. It gives up when `work` runs out.
    pub fn detour(
        &mut self,
        nav_grid: &NavGrid,
        filter: &QueryFilter,
        from: IVec2,
        to: IVec2,
        toll: impl Fn(IVec2, Dir, u64) -> Option<u32>,
        work: &mut Work,
    ) -> Option<Vec<IVec2>> {
        let goal = nav_grid.grid.index_of(to)?;
        let goal_bound = Some(GoalBound::new(nav_grid, nav_grid.spot(0, to), 0, true));
        let expander = TollExpander { nav_grid, filter, goal_bound, toll, goal_test: |index| index == goal };
        let Progress::Found(end) = self.run(from, expander, work)? else { return None };
        trace(end, &mut self.segments, |index| {
            let (node, end) = (self.nodes.get(index), nav_grid.site(nav_grid.base + index));
            let via = Via::between(nav_grid.grid.point(node.parent), end.point, node.arrival().dir()?);
            Some((node.parent, Segment { via, steps: 1, step_cost: 0, end }))
        });
        Some(self.segments.iter().rev().flat_map(Segment::points).collect())
    }

    /// Up to `count` open tiles, in the order of their walking distance from `centre`.
    pub fn surroundings(
        &mut self,
        nav_grid: &NavGrid,
        filter: &QueryFilter,
        centre: IVec2,
        count: usize,
        work: &mut Work,
    ) -> Vec<IVec2> {
        let (mut tiles, mut left) = (Vec::new(), work::UNLIMITED);
        let goal_test = |index| {
            tiles.extend(nav_grid.grid.is_open(index).then(|| nav_grid.grid.point(index)));
            tiles.len() >= count
        };
        self.run(
            centre,
            TollExpander { nav_grid, filter, goal_bound: None, toll: |_, _, _| Some(0), goal_test },
            &mut left,
        );
        *work -= work::UNLIMITED - left;
        tiles
    }

    pub fn bytes(&self) -> usize {
        self.nodes.bytes()
    }

    fn run(
        &mut self,
        from: IVec2,
        mut expander: TollExpander<impl Fn(IVec2, Dir, u64) -> Option<u32>, impl FnMut(u32) -> bool>,
        work: &mut Work,
    ) -> Option<Progress> {
        let start = expander.nav_grid.grid.index_of(from)?;
        self.nodes.reset(expander.nav_grid.grid.len(), false);
        self.buckets.restart(0);
        let (tally, recorder) = (Tally::up_to(None), &mut ());
        let mut frontier = Frontier::new(&mut self.nodes, &mut self.buckets, recorder, tally, *work);
        frontier.offer(start, start, Arrival::START, 0, || 0_u32);
        let progress = frontier.run(&mut expander);
        *work = frontier.work;
        Some(progress)
    }
}
