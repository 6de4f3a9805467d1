//! The graph that a walking unit searches: single steps, jumps and links.

use bevy::math::IVec2;

use super::{
    Board, Space,
    aim::{Aim, Beacon, Estimator, Halts},
    best_first::{Frontier, OpenList, Problem},
    jumps::{Jumps, steps_to_halt},
    nodes::{Arrival, Node, NodeId},
    overlay::Overlay,
    trace::Recorder,
    work,
};
use crate::grid::Area;

pub(super) struct Walk<'a, E, T> {
    pub space: &'a Space,
    pub aim: &'a Aim,
    pub overlay: &'a Overlay,
    /// `None` for a search that does not jump.
    pub halts: Option<&'a Halts>,
    pub estimator: E,
    pub goal_test: T,
}

/// The node that is being expanded.
#[derive(Clone, Copy)]
struct Here<'a> {
    id: NodeId,
    node: Node,
    board: &'a Board,
    beacons: &'a [(usize, Beacon)],
    index: u32,
    point: IVec2,
}

impl<E: Estimator, T: FnMut(NodeId, Node) -> bool> Problem for Walk<'_, E, T> {
    #[inline]
    fn ends_at(&mut self, id: NodeId, node: Node) -> bool {
        (self.goal_test)(id, node)
    }

    #[inline(always)]
    fn expand<O: OpenList, R: Recorder>(&self, id: NodeId, node: Node, frontier: &mut Frontier<O, R>) {
        if self.overlay.ends_move(id) && node.arrival() != Arrival::START {
            return;
        }
        let number = self.space.board_of(id);
        let board = &self.space.boards()[number];
        let index = id - board.base;
        let here =
            Here { id, node, board, beacons: self.aim.on(number), index, point: board.grid.point(index) };
        let jumping = board.jumps.as_ref().filter(|jumps| jumps.pay_off(&board.grid)).zip(self.halts);
        match jumping.map(|(jumps, halts)| (jumps, halts.on(number))) {
            Some((jumps, halts)) if !halts.iter().any(|(_, halt)| halt.contains(here.point)) => {
                self.jump(here, jumps, halts, frontier);
            }
            _ => self.step(here, frontier),
        }
        if !board.link_tiles.is_empty() {
            self.take_links(here, frontier);
        }
    }
}

impl<E: Estimator, T> Walk<'_, E, T> {
    #[inline(always)]
    fn step<O: OpenList, R: Recorder>(&self, here: Here, frontier: &mut Frontier<O, R>) {
        let Here { board, index, .. } = here;
        let grid = &board.grid;
        let cost_of = |index: u32| self.overlay.cost(board.base + index, grid.cost(index));
        let moves = if self.overlay.is_empty() {
            grid.moves(index)
        } else {
            grid.moves_if(index, |index| cost_of(index) != 0)
        };
        for dir in moves {
            let next = grid.neighbour(index, dir);
            let cost = u64::from(here.node.cost) + u64::from(grid.rules.step(dir) * u32::from(cost_of(next)));
            frontier.offer(here.id, board.base + next, Arrival::step(dir), cost, || {
                self.estimator.estimate(here.beacons, board, next, here.point + dir.offset(), grid.cost(next))
            });
        }
    }

    #[inline(always)]
    fn jump<O: OpenList, R: Recorder>(
        &self,
        here: Here,
        jumps: &Jumps,
        halts: &[(usize, Area)],
        frontier: &mut Frontier<O, R>,
    ) {
        let Here { board, index, point, .. } = here;
        let grid = &board.grid;
        let line =
            |from: u32, dir, steps| [from, grid.along(from, dir, steps)].map(|index| board.base + index);
        frontier.work -= work::JUMP;
        for dir in jumps.directions(grid, index, here.node.arrival().dir()) {
            let limit =
                halts.iter().fold(u32::MAX, |limit, &(_, halt)| limit.min(steps_to_halt(point, dir, halt)));
            let landing = if dir.is_diagonal() {
                jumps.diagonal(grid, index, dir, limit, &mut frontier.work, |passed| {
                    for side in dir.sides() {
                        frontier.recorder.scanned(|| {
                            line(passed, side, jumps.straight(grid, passed, side, u32::MAX).steps)
                        });
                    }
                })
            } else {
                jumps.straight(grid, index, dir, limit)
            };
            frontier.recorder.scanned(|| line(index, dir, landing.steps));
            if landing.is_node {
                let next = grid.along(index, dir, landing.steps);
                // Every tile of a jump costs the same.
                let tile_cost = grid.cost(next);
                let length = u64::from(landing.steps) * u64::from(grid.rules.step(dir));
                let cost = u64::from(here.node.cost) + length * u64::from(tile_cost);
                frontier.offer(here.id, board.base + next, Arrival::step(dir), cost, || {
                    let point = point + dir.offset() * landing.steps as i32;
                    self.estimator.estimate(here.beacons, board, next, point, tile_cost)
                });
            }
        }
    }

    fn take_links<O: OpenList, R: Recorder>(&self, here: Here, frontier: &mut Frontier<O, R>) {
        for link in self.space.links_from(here.id).filter(|link| self.overlay.cost(link.to.id, 1) != 0) {
            let estimate = self.aim.estimate_at(self.space, link.to, self.estimator);
            // Without a beacon on that board, no end can be reached from it.
            if estimate != u32::MAX {
                let cost = u64::from(here.node.cost) + u64::from(link.cost);
                frontier.offer(here.id, link.to.id, Arrival::LINK, cost, || estimate);
            }
        }
    }
}
