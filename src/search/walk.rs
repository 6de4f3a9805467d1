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
use crate::grid::{Area, Dir};

/// A loop over a set of directions, unrolled so that each gets its own constants and branches.
macro_rules! each_dir {
    ($dirs:expr, |$dir:ident| $body:expr) => {
        each_dir!($dirs, $dir, $body, 0 1 2 3 4 5 6 7)
    };
    ($dirs:expr, $dir:ident, $body:expr, $($index:literal)*) => {$(
        let $dir = Dir::from_index($index);
        if $dirs.has($dir) {
            $body;
        }
    )*};
}

/// Which successors a node has.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Gait {
    /// Every neighbour.
    Plain,
    /// The neighbours that a jump would set off towards. Every tile is still reached.
    Pruned,
    /// Where those jumps end, on a board with enough even ground.
    Jumping,
}

pub(super) struct Walk<'a, E, T> {
    space: &'a Space,
    aim: &'a Aim,
    overlay: &'a Overlay,
    style: (Gait, &'a Halts),
    has_rules: bool,
    estimator: E,
    goal_test: T,
    /// That of the last node, since the next is nearly always on the same.
    floor: Floor<'a>,
}

/// A board, with what this search has to know on it.
#[derive(Clone, Copy)]
struct Floor<'a> {
    board: &'a Board,
    beacons: &'a [(usize, Beacon)],
    /// `None` if no successors are pruned.
    jumps: Option<&'a Jumps>,
    is_jumping: bool,
    halts: &'a [(usize, Area)],
}

impl<'a> Floor<'a> {
    fn new(number: usize, space: &'a Space, aim: &'a Aim, (gait, halts): (Gait, &'a Halts)) -> Self {
        let board = &space.boards()[number];
        let jumps = board.jumps.as_ref().filter(|_| gait != Gait::Plain);
        Self {
            board,
            beacons: aim.on(number),
            jumps,
            is_jumping: gait == Gait::Jumping && board.jumps_pay_off(),
            halts: halts.on(number),
        }
    }
}

/// The node that is being expanded.
#[derive(Clone, Copy)]
struct Here {
    id: NodeId,
    cost: u64,
    index: u32,
    point: IVec2,
}

impl<E: Estimator, T: FnMut(NodeId, Node) -> bool> Problem for Walk<'_, E, T> {
    #[inline]
    fn ends_at(&mut self, id: NodeId, node: Node) -> bool {
        (self.goal_test)(id, node)
    }

    #[inline(always)]
    fn expand<O: OpenList, R: Recorder>(&mut self, id: NodeId, node: Node, frontier: &mut Frontier<O, R>) {
        if self.has_rules && self.overlay.ends_move(id) && node.arrival() != Arrival::START {
            return;
        }
        if id.wrapping_sub(self.floor.board.base) as usize >= self.floor.board.grid.len() {
            self.floor = Floor::new(self.space.board_of(id), self.space, self.aim, self.style);
        }
        let Floor { board, jumps, is_jumping, halts, .. } = self.floor;
        let index = id - board.base;
        let here = Here { id, cost: node.cost.into(), index, point: board.grid.point(index) };
        let is_in_halt =
            (is_jumping || self.has_rules) && halts.iter().any(|(_, halt)| halt.contains(here.point));
        if is_in_halt && self.has_rules {
            frontier.work -= work::JUMP;
            self.step_by_the_rules(here, frontier);
        } else {
            let dirs = jumps.map_or_else(
                || board.grid.moves(index),
                |jumps| jumps.directions(&board.grid, index, node.arrival().dir()),
            );
            if let Some(jumps) = jumps.filter(|_| is_jumping && !is_in_halt) {
                frontier.work -= work::JUMP;
                each_dir!(dirs, |dir| self.jump(here, dir, jumps, frontier));
            } else {
                each_dir!(dirs, |dir| self.step(here, dir, |_, cost| cost, frontier));
            }
        }
        if !board.link_tiles.is_empty() {
            self.take_links(here, frontier);
        }
    }
}

impl<'a, E: Estimator, T> Walk<'a, E, T> {
    /// The space must have a board.
    pub fn new(
        space: &'a Space,
        aim: &'a Aim,
        overlay: &'a Overlay,
        style: (Gait, &'a Halts),
        estimator: E,
        goal_test: T,
    ) -> Self {
        Self {
            space,
            aim,
            overlay,
            has_rules: !overlay.is_empty(),
            style,
            estimator,
            goal_test,
            floor: Floor::new(0, space, aim, style),
        }
    }

    /// `price` turns a node and its tile's cost into what entering it costs.
    #[inline(always)]
    fn step<O: OpenList, R: Recorder>(
        &self,
        here: Here,
        dir: Dir,
        price: impl Fn(NodeId, u8) -> u8,
        frontier: &mut Frontier<O, R>,
    ) {
        let Floor { board, beacons, .. } = self.floor;
        let next = board.grid.neighbour(here.index, dir);
        let tile_cost = board.grid.cost(next);
        let cost =
            here.cost + u64::from(board.grid.step(dir) * u32::from(price(board.base + next, tile_cost)));
        frontier.offer(
            here.id,
            board.base + next,
            Arrival::step(dir),
            cost,
            #[inline(always)]
            || self.estimator.estimate(beacons, board, next, here.point + dir.offset(), tile_cost),
        );
    }

    #[inline(never)]
    fn step_by_the_rules<O: OpenList, R: Recorder>(&self, here: Here, frontier: &mut Frontier<O, R>) {
        let Board { grid, base, .. } = self.floor.board;
        for dir in grid.moves_if(here.index, |index| self.overlay.cost(base + index, grid.cost(index)) != 0) {
            self.step(here, dir, |id, cost| self.overlay.cost(id, cost), frontier);
        }
    }

    #[inline(always)]
    fn jump<O: OpenList, R: Recorder>(
        &self,
        here: Here,
        dir: Dir,
        jumps: &Jumps,
        frontier: &mut Frontier<O, R>,
    ) {
        let Floor { board, beacons, halts, .. } = self.floor;
        let grid = &board.grid;
        let line =
            |from: u32, dir, steps| [from, grid.along(from, dir, steps)].map(|index| board.base + index);
        let mut limit = u32::MAX;
        for &(_, halt) in halts {
            limit = limit.min(steps_to_halt(here.point, dir, halt));
        }
        let landing = if dir.is_diagonal() {
            jumps.diagonal(grid, here.index, dir, limit, &mut frontier.work, |passed| {
                for side in dir.sides() {
                    frontier
                        .recorder
                        .scanned(|| line(passed, side, jumps.straight(grid, passed, side, u32::MAX).steps));
                }
            })
        } else {
            jumps.straight(grid, here.index, dir, limit)
        };
        frontier.recorder.scanned(|| line(here.index, dir, landing.steps));
        if landing.is_node {
            let next = grid.along(here.index, dir, landing.steps);
            // Every tile of a jump costs the same.
            let tile_cost = grid.cost_of_open(next);
            let cost =
                here.cost + u64::from(landing.steps) * u64::from(grid.step(dir) * u32::from(tile_cost));
            frontier.offer(
                here.id,
                board.base + next,
                Arrival::step(dir),
                cost,
                #[inline(always)]
                || {
                    let point = here.point + dir.offset() * landing.steps as i32;
                    self.estimator.estimate(beacons, board, next, point, tile_cost)
                },
            );
        }
    }

    #[inline(never)]
    fn take_links<O: OpenList, R: Recorder>(&self, here: Here, frontier: &mut Frontier<O, R>) {
        for link in self.space.links_from(here.id).filter(|link| self.overlay.cost(link.to.id, 1) != 0) {
            let estimate = self.aim.estimate_at(self.space, link.to, self.estimator);
            // Without a beacon on that board, no end can be reached from it.
            if estimate != u32::MAX {
                frontier
                    .offer(here.id, link.to.id, Arrival::LINK, here.cost + u64::from(link.cost), || estimate);
            }
        }
    }
}
