//! Short searches on one board, for units that steer round each other.

use bevy::math::IVec2;

use super::{
    Board, Work,
    aim::Beacon,
    best_first::{Frontier, OpenList, Problem, Progress, Tally},
    buckets::Buckets,
    nodes::{Arrival, Node, NodeId, Nodes},
    trace::Recorder,
    work,
};
use crate::grid::Dir;

/// Single steps that each may carry a toll. Its nodes are the indices of one grid.
struct Tolled<'a, F, T> {
    board: &'a Board,
    beacon: Option<Beacon>,
    /// The estimate is multiplied by this, in tenths.
    haste: u64,
    toll: F,
    goal_test: T,
}

impl<F: Fn(IVec2, Dir) -> Option<u32>, T: FnMut(u32) -> bool> Problem for Tolled<'_, F, T> {
    fn ends_at(&mut self, id: NodeId, _: Node) -> bool {
        (self.goal_test)(id)
    }

    fn expand<O: OpenList, R: Recorder>(&mut self, id: NodeId, node: Node, frontier: &mut Frontier<O, R>) {
        let (board, grid) = (self.board, &self.board.grid);
        let here = grid.point(id);
        for dir in grid.moves(id) {
            let (next, point) = (grid.neighbour(id, dir), here + dir.offset());
            let cost = u64::from(node.cost) + u64::from(grid.step(dir) * u32::from(grid.cost(next)));
            // Tolls are dear to look up, and only ever add.
            let known = frontier.nodes.get(next);
            if cost < u64::from(known.cost) && !known.is_closed() {
                frontier.work -= work::TOLL;
                let Some(toll) = (self.toll)(point, dir) else { continue };
                frontier.offer(id, next, Arrival::step(dir), cost + u64::from(toll), || {
                    self.beacon.as_ref().map_or(0, |beacon| {
                        (beacon.bound(board, next, point, grid.cost(next)) * self.haste / 10) as u32
                    })
                });
            }
        }
    }
}

#[derive(Default)]
pub(crate) struct Scout {
    nodes: Nodes,
    buckets: Buckets,
}

impl Scout {
    /// A way between two points of a board, with `toll` added for entering each tile along
    /// a direction. A toll of `None` bars the tile. It gives up when `work` runs out.
    ///
    /// At a `haste` of 10 the way is the cheapest. More makes the search quicker and rougher.
    pub fn detour(
        &mut self,
        board: &Board,
        [from, to]: [IVec2; 2],
        haste: u64,
        toll: impl Fn(IVec2, Dir) -> Option<u32>,
        work: &mut Work,
    ) -> Option<Vec<IVec2>> {
        let goal = board.grid.index_of(to)?;
        let beacon = Some(Beacon::new(board, board.spot(0, to), 0, true));
        let Progress::Found(mut index) =
            self.run(from, Tolled { board, beacon, haste, toll, goal_test: |index| index == goal }, work)?
        else {
            return None;
        };
        let mut way = Vec::new();
        while self.nodes.get(index).arrival() != Arrival::START {
            way.push(board.grid.point(index));
            index = self.nodes.get(index).parent;
        }
        way.reverse();
        Some(way)
    }

    /// Up to `count` open tiles, in the order of their walking distance from `centre`.
    pub fn surroundings(
        &mut self,
        board: &Board,
        centre: IVec2,
        count: usize,
        work: &mut Work,
    ) -> Vec<IVec2> {
        let (mut tiles, mut left) = (Vec::new(), work::UNLIMITED);
        let collect = |index| {
            tiles.extend(board.grid.is_open(index).then(|| board.grid.point(index)));
            tiles.len() >= count
        };
        self.run(
            centre,
            Tolled { board, beacon: None, haste: 0, toll: |_, _| Some(0), goal_test: collect },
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
        mut problem: Tolled<impl Fn(IVec2, Dir) -> Option<u32>, impl FnMut(u32) -> bool>,
        work: &mut Work,
    ) -> Option<Progress> {
        let start = problem.board.grid.index_of(from)?;
        self.nodes.reset(problem.board.grid.len(), false);
        self.buckets.restart(0);
        let (tally, recorder) = (Tally::up_to(None), &mut ());
        let mut frontier = Frontier::new(&mut self.nodes, &mut self.buckets, recorder, tally, *work);
        frontier.offer(start, start, Arrival::START, 0, || 0);
        let progress = frontier.run(&mut problem);
        *work = frontier.work;
        Some(progress)
    }
}
