//! The graph that a walking unit searches: single steps, jumps and links.

use bevy::math::IVec2;

use super::jump_targets::{JumpTarget, JumpTargets};
use crate::{
    graph::{Jumps, NavGraph, NavGrid, NodeId, QueryFilter, work},
    grid::{Dir, DirSet, each_dir},
    search::{
        best_first::{Expander, Frontier, OpenList},
        heuristic::{Estimator, GoalBound, GoalHeuristic},
        nodes::{Arrival, Node},
        results::Recorder,
    },
};

/// Which successors a node has.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Expansion {
    /// Every neighbour.
    Plain,
    /// The canonical successors. Every tile is still reached.
    Canonical,
    /// The jump points in their directions, on a grid with enough even ground.
    Jumping,
}

/// What a search reads and does not change.
#[derive(Clone, Copy)]
pub(crate) struct SearchContext<'a> {
    pub graph: &'a NavGraph,
    pub filter: &'a QueryFilter,
    pub heuristic: &'a GoalHeuristic,
    pub targets: &'a JumpTargets,
    pub expansion: Expansion,
}

/// The part of a [`SearchContext`] that is for one grid.
#[derive(Clone, Copy)]
struct GridContext<'a> {
    nav_grid: &'a NavGrid,
    bounds: &'a [(usize, GoalBound)],
    /// `None` if no successors are pruned.
    jumps: Option<&'a Jumps>,
    is_jumping: bool,
    /// The filter or the step rule makes exceptions somewhere.
    has_exceptions: bool,
    targets: &'a [(usize, JumpTarget)],
}

impl<'a> SearchContext<'a> {
    fn on(self, number: usize) -> GridContext<'a> {
        let nav_grid = &self.graph.nav_grids()[number];
        GridContext {
            nav_grid,
            bounds: self.heuristic.on(number),
            jumps: if self.expansion == Expansion::Plain { None } else { nav_grid.jumps.as_ref() },
            is_jumping: self.expansion == Expansion::Jumping && nav_grid.jumps_pay_off(),
            has_exceptions: !self.filter.is_empty() || !nav_grid.grid.is_regular(),
            targets: self.targets.on(number),
        }
    }
}

pub(crate) struct GridExpander<'a, E, T> {
    search: SearchContext<'a>,
    /// That of the last node, since the next is nearly always on the same grid.
    context: GridContext<'a>,
    estimator: E,
    goal_test: T,
}

/// The node that is being expanded.
#[derive(Clone, Copy)]
struct Here<'a> {
    nav_grid: &'a NavGrid,
    id: NodeId,
    cost: u64,
    index: u32,
    point: IVec2,
}

impl<E: Estimator, T: FnMut(NodeId, Node) -> bool> Expander for GridExpander<'_, E, T> {
    #[inline]
    fn ends_at(&mut self, id: NodeId, node: Node) -> bool {
        (self.goal_test)(id, node)
    }

    #[inline(always)]
    fn expand<O: OpenList, R: Recorder>(&mut self, id: NodeId, node: Node, frontier: &mut Frontier<O, R>) {
        if id.wrapping_sub(self.context.nav_grid.base) as usize >= self.context.nav_grid.grid.len() {
            self.context = self.search.on(self.search.graph.nav_grid_of(id));
        }
        let GridContext { nav_grid, jumps, is_jumping, has_exceptions, .. } = self.context;
        let (grid, index, arrival) = (&nav_grid.grid, id - nav_grid.base, node.arrival());
        let point = if E::IS_BLIND { IVec2::ZERO } else { grid.point(index) };
        let here = Here { nav_grid, id, cost: node.cost.into(), index, point };
        if has_exceptions && self.is_exceptional(index) {
            if arrival != Arrival::START && self.search.filter.at(nav_grid.site(id)).ends_move() {
                return;
            }
            self.ask_step_rule(here, frontier);
        } else if E::IS_FAST
            && is_jumping
            && let Some(jumps) = jumps
        {
            self.jump(here, jumps.jump_directions(grid, index, arrival.dir()), jumps, frontier);
        } else {
            let dirs = jumps
                .map_or_else(|| grid.moves(index), |jumps| jumps.step_directions(grid, index, arrival.dir()));
            if E::IS_FAST {
                each_dir!(dirs, |dir| self.step(here, dir, frontier));
            } else {
                // Without an estimate to steer, the directions follow no pattern that unrolling could use.
                for dir in dirs {
                    self.go(here, dir, 1, frontier);
                }
            }
        }
        // No link leaves an even tile.
        if !nav_grid.link_tiles.is_empty()
            && (arrival == Arrival::START || jumps.is_none_or(|jumps| !jumps.is_even(index)))
        {
            self.take_links(here, frontier);
        }
    }
}

impl<'a, E: Estimator, T> GridExpander<'a, E, T> {
    /// The graph must have a grid.
    pub fn new(search: SearchContext<'a>, estimator: E, goal_test: T) -> Self {
        Self { search, context: search.on(0), estimator, goal_test }
    }

    /// Whether some step from a tile may not be a plain one.
    #[inline(always)]
    fn is_exceptional(&self, index: u32) -> bool {
        let GridContext { nav_grid: NavGrid { grid, .. }, targets, .. } = self.context;
        grid.is_irregular(index)
            || !self.search.filter.is_empty()
                && targets.iter().any(|(_, target)| target.area.contains(grid.point(index)))
    }

    /// Takes plain steps in one direction, over tiles of one cost.
    #[inline(always)]
    fn go<O: OpenList, R: Recorder>(&self, here: Here, dir: Dir, steps: u32, frontier: &mut Frontier<O, R>) {
        let grid = &here.nav_grid.grid;
        let (next, point) = (grid.along(here.index, dir, steps), here.point + dir.offset() * steps as i32);
        let cost = u64::from(steps) * u64::from(grid.plain_cost(dir, grid.cost_of_open(next)));
        self.offer(here, dir, next, point, cost, frontier);
    }

    #[inline(always)]
    fn offer<O: OpenList, R: Recorder>(
        &self,
        here: Here,
        dir: Dir,
        next: u32,
        point: IVec2,
        cost: u64,
        frontier: &mut Frontier<O, R>,
    ) {
        let (nav_grid, bounds) = (here.nav_grid, self.context.bounds);
        debug_assert!(nav_grid.grid.is_open(next), "a step leads into a wall");
        frontier.offer(
            here.id,
            nav_grid.base + next,
            Arrival::step(dir),
            here.cost + cost,
            #[inline(always)]
            || self.estimator.estimate(bounds, nav_grid, next, point, nav_grid.grid.cost_of_open(next)),
        );
    }

    /// A step of a search that is steered, and so is likely to go on the same way.
    #[inline(always)]
    fn step<O: OpenList, R: Recorder>(&self, here: Here, dir: Dir, frontier: &mut Frontier<O, R>) {
        /// The search is likely to come so many steps further, and starts to load what it reads there.
        const FORESIGHT: u32 = 3;
        let NavGrid { grid, landmarks, .. } = here.nav_grid;
        frontier.nodes.prefetch(grid.along(here.id, dir, FORESIGHT));
        if let Some(landmarks) = landmarks {
            landmarks.prefetch(grid.along(here.index, dir, FORESIGHT));
        }
        self.go(here, dir, 1, frontier);
    }

    #[inline(never)]
    fn ask_step_rule<O: OpenList, R: Recorder>(&self, here: Here, frontier: &mut Frontier<O, R>) {
        frontier.work -= if self.search.filter.is_empty() { work::EXPAND } else { work::RULES };
        here.nav_grid.for_each_step(here.index, self.search.filter, |dir, next, point, cost| {
            self.offer(here, dir, next, point, cost.into(), frontier)
        });
    }

    #[inline(always)]
    fn jump<O: OpenList, R: Recorder>(
        &self,
        here: Here,
        dirs: DirSet,
        jumps: &Jumps,
        frontier: &mut Frontier<O, R>,
    ) {
        let NavGrid { grid, base, .. } = here.nav_grid;
        frontier.work -= work::JUMP;
        let mut distances = jumps.distances(grid, here.index, dirs, &mut frontier.work);
        for (_, target) in self.context.targets {
            distances = distances.limited(dirs, target.limits(jumps.canonical, here.point));
        }
        let lines =
            dirs.into_iter().flat_map(|dir| jumps.sight_lines(grid, here.index, dir, distances.ahead(dir)));
        frontier.recorder.scanned(lines.map(|ends| ends.map(|index| base + index)));
        let landings = (dirs & distances.landings())
            .into_iter()
            .map(|dir| (dir, u32::from(distances.ahead(dir).steps())));
        for (dir, steps) in landings.clone() {
            here.nav_grid.prefetch(grid.along(here.index, dir, steps));
        }
        for (dir, steps) in landings {
            self.go(here, dir, steps, frontier);
        }
    }

    #[inline(never)]
    fn take_links<O: OpenList, R: Recorder>(&self, here: Here, frontier: &mut Frontier<O, R>) {
        let SearchContext { graph, filter, heuristic, .. } = self.search;
        if here.nav_grid.link_tiles.binary_search(&here.index).is_err() {
            return frontier.work -= work::SWEEP;
        }
        for link in graph.links_under(here.id, filter) {
            frontier.work -= work::LINK;
            let estimate = heuristic.estimate_at(graph, link.to, self.estimator);
            // Without a goal bound on that grid, no end can be reached from it.
            if estimate != u32::MAX {
                frontier
                    .offer(here.id, link.to.id, Arrival::LINK, here.cost + u64::from(link.cost), || estimate);
            }
        }
    }
}
