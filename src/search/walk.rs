//! The graph that a walking unit searches: single steps, jumps and links.

use bevy::math::IVec2;

use super::{
    Board, Space,
    aim::{Aim, Beacon, Estimator},
    best_first::{Frontier, OpenList, Problem},
    halts::{Halt, Halts},
    jumps::Jumps,
    nodes::{Arrival, Node, NodeId},
    overlay::Overlay,
    trace::Recorder,
    work,
};
use crate::grid::{Dir, DirSet, each_dir};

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
    halts: &'a [(usize, Halt)],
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
struct Here<'a> {
    board: &'a Board,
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
        if id.wrapping_sub(self.floor.board.base) as usize >= self.floor.board.grid.len() {
            self.floor = Floor::new(self.space.board_of(id), self.space, self.aim, self.style);
        }
        let Floor { board, jumps, is_jumping, halts, .. } = self.floor;
        let index = id - board.base;
        let point = if E::IS_BLIND { IVec2::ZERO } else { board.grid.point(index) };
        let here = Here { board, id, cost: node.cost.into(), index, point };
        if self.has_rules && halts.iter().any(|(_, halt)| halt.area.contains(board.grid.point(index))) {
            if self.overlay.ends_move(id) && node.arrival() != Arrival::START {
                return;
            }
            frontier.work -= work::RULES;
            self.step_by_the_rules(here, frontier);
        } else if let Some(jumps) = jumps.filter(|_| E::IS_FAST && is_jumping) {
            self.jump(here, jumps.jump_directions(&board.grid, index, node.arrival()), jumps, frontier);
        } else {
            let dirs = jumps.map_or_else(
                || board.grid.moves(index),
                |jumps| jumps.step_directions(&board.grid, index, node.arrival()),
            );
            if E::IS_FAST {
                each_dir!(dirs, |dir| self.step(here, dir, frontier));
            } else {
                // Without an estimate to steer, the directions follow no pattern that unrolling could use.
                for dir in dirs {
                    self.go(here, dir, 1, |_, cost| cost, frontier);
                }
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

    /// Takes steps in one direction, over tiles of one cost. `price` turns the last node and its
    /// tile's cost into what entering it costs.
    #[inline(always)]
    fn go<O: OpenList, R: Recorder>(
        &self,
        here: Here,
        dir: Dir,
        steps: u32,
        price: impl Fn(NodeId, u8) -> u8,
        frontier: &mut Frontier<O, R>,
    ) {
        let (board, beacons) = (here.board, self.floor.beacons);
        let next = board.grid.along(here.index, dir, steps);
        let tile_cost = board.grid.cost_of_open(next);
        let step_cost = board.grid.step(dir) * u32::from(price(board.base + next, tile_cost));
        frontier.offer(
            here.id,
            board.base + next,
            Arrival::step(dir),
            here.cost + u64::from(steps) * u64::from(step_cost),
            #[inline(always)]
            || {
                self.estimator.estimate(
                    beacons,
                    board,
                    next,
                    here.point + dir.offset() * steps as i32,
                    tile_cost,
                )
            },
        );
    }

    /// A step of a search that is steered, and so is likely to go on the same way.
    #[inline(always)]
    fn step<O: OpenList, R: Recorder>(&self, here: Here, dir: Dir, frontier: &mut Frontier<O, R>) {
        /// The search is likely to come so many steps further, and starts to load what it reads there.
        const FORESIGHT: u32 = 3;
        let board = here.board;
        frontier.nodes.prefetch(board.grid.along(here.id, dir, FORESIGHT));
        if let Some(landmarks) = &board.landmarks {
            landmarks.prefetch(board.grid.along(here.index, dir, FORESIGHT));
        }
        self.go(here, dir, 1, |_, cost| cost, frontier);
    }

    #[inline(never)]
    fn step_by_the_rules<O: OpenList, R: Recorder>(&self, here: Here, frontier: &mut Frontier<O, R>) {
        let Board { grid, base, .. } = here.board;
        for dir in grid.moves_if(here.index, |index| self.overlay.cost(base + index, grid.cost(index)) != 0) {
            self.go(here, dir, 1, |id, cost| self.overlay.cost(id, cost), frontier);
        }
    }

    #[inline(always)]
    fn jump<O: OpenList, R: Recorder>(
        &self,
        here: Here,
        dirs: DirSet,
        jumps: &Jumps,
        frontier: &mut Frontier<O, R>,
    ) {
        let (board, halts) = (here.board, self.floor.halts);
        frontier.work -= work::JUMP;
        let mut outlook = jumps.outlook(&board.grid, here.index, dirs, &mut frontier.work);
        for (_, halt) in halts {
            outlook = outlook.limited(dirs, halt.limits(jumps.pruning, here.point));
        }
        let lines = dirs
            .into_iter()
            .flat_map(|dir| jumps.sight_lines(&board.grid, here.index, dir, outlook.ahead(dir)));
        frontier.recorder.scanned(lines.map(|ends| ends.map(|index| board.base + index)));
        let landings =
            (dirs & outlook.landings()).into_iter().map(|dir| (dir, u32::from(outlook.ahead(dir).steps())));
        for (dir, steps) in landings.clone() {
            board.prefetch(board.grid.along(here.index, dir, steps));
        }
        for (dir, steps) in landings {
            self.go(here, dir, steps, |_, cost| cost, frontier);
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
