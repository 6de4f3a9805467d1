//! What a forward search reads, and the one way in which it offers a tile.

use bevy::math::IVec2;

use super::{
    corner_numbering::CornerNumbering,
    jump_targets::{JumpTarget, JumpTargets},
};
use crate::{
    graph::{Corner, CornerGraph, Jumps, Landmarks, ListedEdge, NavGraph, NavGrid, NodeId, QueryFilter, Row},
    grid::Dir,
    search::{
        best_first::{Frontier, OpenList},
        heuristic::{Bounds, Estimator, GoalHeuristic, SingleGoal, Tightest},
        nodes::{Arrival, CORNER},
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
    /// The jump points in their directions, where the ground is even enough.
    Jumping,
}

/// What a search reads and does not change.
#[derive(Clone, Copy)]
pub(crate) struct SearchContext<'a> {
    pub graph: &'a NavGraph,
    pub filter: &'a QueryFilter,
    pub heuristic: &'a GoalHeuristic,
    pub targets: &'a JumpTargets,
    pub corners: &'a CornerNumbering,
    pub expansion: Expansion,
}

/// The part of a [`SearchContext`] that is for one grid.
pub(super) struct GridContext<'a> {
    pub nav_grid: &'a NavGrid,
    pub bounds: Bounds<'a>,
    /// The bound of the goal once more, if there is only one.
    pub single_goal: Option<&'a SingleGoal>,
    /// `None` if no bound reads them.
    pub landmarks: Option<&'a Landmarks>,
    /// `None` if no successors are pruned.
    pub jumps: Option<&'a Jumps>,
    /// `None` if the search does not use it, and then there are no `corners` and no `edges`.
    pub corner_graph: Option<&'a CornerGraph>,
    pub corners: &'a [Corner],
    pub edges: &'a [ListedEdge],
    /// The number of the corner in slot 0.
    pub first_corner: u32,
    pub is_jumping: bool,
    pub is_filtered: bool,
    /// The filter or the step rule makes exceptions somewhere.
    pub has_exceptions: bool,
    pub targets: &'a [(usize, JumpTarget)],
    /// Each target is a single goal tile.
    pub has_only_points: bool,
}

/// The node that is being expanded.
#[derive(Clone, Copy)]
pub(super) struct Here {
    pub id: NodeId,
    pub cost: u64,
    pub index: u32,
    pub point: IVec2,
}

impl<'a> SearchContext<'a> {
    #[inline]
    pub(super) fn on(&self, number: usize) -> GridContext<'a> {
        let (nav_grid, targets) = (&self.graph.nav_grids()[number], self.targets.on(number));
        let bounds = self.heuristic.on(number);
        let (corners, is_filtered) = (self.corners.on(number), !self.filter.is_empty());
        let corner_graph = if corners.is_empty() { None } else { nav_grid.corner_graph.as_ref() };
        GridContext {
            nav_grid,
            bounds,
            single_goal: self.heuristic.single_on(number),
            landmarks: if bounds.read_landmarks() { nav_grid.landmarks.as_ref() } else { None },
            jumps: if self.expansion == Expansion::Plain { None } else { nav_grid.jumps.as_ref() },
            corner_graph,
            // A grid that this search cannot reach may have gained corners since they were numbered.
            corners: corner_graph.map_or_default(|corner_graph| &corner_graph.corners()[..corners.len()]),
            edges: corner_graph.map_or_default(CornerGraph::edges),
            first_corner: corners.start,
            is_jumping: self.expansion == Expansion::Jumping,
            is_filtered,
            has_exceptions: is_filtered || !nav_grid.grid.is_regular(),
            targets,
            has_only_points: !is_filtered && JumpTargets::are_points(targets),
        }
    }
}

impl GridContext<'_> {
    /// The id of a tile. The mask tells the compiler that it is no corner.
    #[inline(always)]
    pub fn tile(&self, index: u32) -> NodeId {
        (self.nav_grid.base + index) & !CORNER
    }

    /// The fast search's estimate of an open tile whose landmark entries are at hand.
    #[inline(always)]
    pub fn estimate_from(&self, point: IVec2, entries: &Row, cost: u8) -> u64 {
        match self.single_goal {
            Some(goal) if self.bounds.shortcuts.is_empty() => goal.bound(self.nav_grid, point, entries, cost),
            _ => self.least_bound_from(point, entries, cost),
        }
    }

    #[inline(never)]
    fn least_bound_from(&self, point: IVec2, entries: &Row, cost: u8) -> u64 {
        self.bounds
            .tightest(
                self.nav_grid,
                point,
                #[inline(always)]
                |alt| match self.single_goal {
                    Some(goal) => goal.by_landmarks(self.nav_grid, point, entries, cost),
                    None => alt.bound(entries, cost),
                },
            )
            .into()
    }

    /// The same for any open tile.
    #[inline(always)]
    pub fn estimate(&self, index: u32, point: IVec2) -> u64 {
        match (self.single_goal, self.landmarks) {
            (Some(goal), None) if self.bounds.shortcuts.is_empty() => goal.over_open_ground(point),
            _ => self.look_up_estimate(index, point),
        }
    }

    #[inline(never)]
    fn look_up_estimate(&self, index: u32, point: IVec2) -> u64 {
        let cost = self.nav_grid.grid.cost_of_open(index);
        match self.landmarks.and_then(|landmarks| landmarks.entries_at(point)) {
            Some(entries) => self.estimate_from(point, entries, cost),
            None => Tightest.estimate(self.bounds, self.nav_grid, point, cost).into(),
        }
    }

    /// Offers the tile at `point`, which it costs `cost` more to reach.
    #[inline(always)]
    pub fn offer_tile<O: OpenList, R: Recorder>(
        &self,
        here: &Here,
        dir: Dir,
        index: u32,
        point: IVec2,
        cost: u64,
        estimator: impl Estimator,
        frontier: &mut Frontier<O, R>,
    ) {
        let Self { nav_grid, bounds, .. } = *self;
        debug_assert!(nav_grid.grid.is_open(index), "a step leads into a wall");
        frontier.offer(
            here.id,
            self.tile(index),
            Arrival::step(dir),
            here.cost + cost,
            #[inline(always)]
            || estimator.estimate(bounds, nav_grid, point, nav_grid.grid.cost_of_open(index)),
        );
    }
}
