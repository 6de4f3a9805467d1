//! The heuristic: a lower bound on the cost from any tile to the nearest end.
//!
//! The ends are gathered into a few [`GoalBound`]s. The entrance of a link that may be a shortcut gets one
//! too, with a bound on the cost that remains from there.

mod bound;

use bevy::math::IVec2;

use super::{goals::End, mode::Textbook};
use crate::{
    graph::{NavGraph, NavGrid, Spot, Work, work},
    grid::{Area, Clusters},
};
pub(crate) use bound::GoalBound;

/// With more links than this, ranking them would take longer than it saves.
const MOST_RANKED_LINKS: usize = 128;

/// How goal bounds are turned into an estimate.
pub(crate) trait Estimator: Copy {
    /// Only the fast search jumps and reads landmarks, so the others are compiled without that.
    const IS_FAST: bool = false;
    /// It does not read the point that it is given.
    const IS_BLIND: bool = false;

    /// `cost` is the tile's own, without the query's rules.
    fn estimate(
        self,
        bounds: &[(usize, GoalBound)],
        nav_grid: &NavGrid,
        index: u32,
        point: IVec2,
        cost: u8,
    ) -> u32;
}

/// The tightest bound that the goal bounds give.
#[derive(Clone, Copy)]
pub(crate) struct Tightest;

impl Estimator for Tightest {
    const IS_FAST: bool = true;

    #[inline(always)]
    fn estimate(
        self,
        bounds: &[(usize, GoalBound)],
        nav_grid: &NavGrid,
        index: u32,
        point: IVec2,
        cost: u8,
    ) -> u32 {
        let mut least = u64::from(u32::MAX);
        for (_, goal_bound) in bounds {
            least = least.min(goal_bound.bound(nav_grid, index, point, cost));
        }
        least as u32
    }
}

/// No estimate, for searches that flood.
impl Estimator for () {
    const IS_BLIND: bool = true;

    #[inline(always)]
    fn estimate(self, _: &[(usize, GoalBound)], _: &NavGrid, _: u32, _: IVec2, _: u8) -> u32 {
        0
    }
}

impl Estimator for Textbook {
    fn estimate(self, bounds: &[(usize, GoalBound)], nav_grid: &NavGrid, _: u32, point: IVec2, _: u8) -> u32 {
        if !self.estimates() {
            return 0;
        }
        let grid = &nav_grid.grid;
        let bound = |(_, goal_bound): &(usize, GoalBound)| {
            self.distance(&grid.rules, point, goal_bound.area) * u64::from(grid.min_cost())
                + u64::from(goal_bound.rest)
        };
        (bounds.iter().map(bound).min().unwrap_or(u64::MAX) as f64 * f64::from(self.weight)) as u32
    }
}

#[derive(Default)]
pub(crate) struct GoalHeuristic {
    bounds: Clusters<usize, GoalBound>,
    /// The links that are yet to be ranked, with the least known cost to finish through each.
    unranked: Vec<(usize, u32)>,
}

impl GoalHeuristic {
    pub fn set_ends(
        &mut self,
        graph: &NavGraph,
        ends: &[End],
        with_landmarks: bool,
        mut each_area: impl FnMut(usize, Area),
        work: &mut Work,
    ) {
        self.bounds.clear();
        for group in ends.chunk_by(|a, b| a.goal == b.goal && a.spot.nav_grid == b.spot.nav_grid) {
            let nav_grid = group[0].spot.nav_grid;
            let bounds = group
                .iter()
                .map(|end| GoalBound::new(&graph.nav_grids()[nav_grid], end.spot, 0, with_landmarks));
            if let Some(goal_bound) = bounds.reduce(GoalBound::union) {
                each_area(nav_grid, goal_bound.area);
                self.add(nav_grid, goal_bound);
            }
        }
        if graph.links().len() <= MOST_RANKED_LINKS {
            self.add_ranked_links(graph, with_landmarks, work);
        } else {
            for link in graph.links() {
                self.add(
                    link.from.nav_grid,
                    GoalBound::new(&graph.nav_grids()[link.from.nav_grid], link.from, link.cost, false),
                );
            }
        }
    }

    /// Dijkstra's algorithm over the links, backwards from the ends, with bounds for distances.
    fn add_ranked_links(&mut self, graph: &NavGraph, with_landmarks: bool, work: &mut Work) {
        let links = graph.links();
        let mut unranked = std::mem::take(&mut self.unranked);
        unranked.clear();
        unranked.extend(
            (0..links.len()).filter(|&link| graph.cost(links[link].to) != 0).map(|link| (link, u32::MAX)),
        );
        let mut bounds_changed = true;
        loop {
            if std::mem::take(&mut bounds_changed) {
                for (link, rest) in &mut unranked {
                    *rest =
                        self.estimate_at(graph, links[*link].to, Tightest).saturating_add(links[*link].cost);
                }
                *work -= work::OPEN * unranked.len() as Work;
            }
            let best = (0..unranked.len()).min_by_key(|&position| unranked[position].1);
            let Some((link, rest)) = best.map(|position| unranked.swap_remove(position)) else { break };
            let from = links[link].from;
            // A link that promises nothing better than the goal bounds so far needs none of its own.
            if rest < self.estimate_at(graph, from, Tightest) {
                self.add(
                    from.nav_grid,
                    GoalBound::new(&graph.nav_grids()[from.nav_grid], from, rest, with_landmarks),
                );
                bounds_changed = true;
            }
        }
        self.unranked = unranked;
    }

    fn add(&mut self, nav_grid: usize, goal_bound: GoalBound) {
        if let Some(known) = self.bounds.insert_or_pick(nav_grid, goal_bound, |goal_bound| goal_bound.area) {
            *known = known.union(goal_bound);
        }
    }

    #[inline]
    pub fn on(&self, nav_grid: usize) -> &[(usize, GoalBound)] {
        self.bounds.on(nav_grid)
    }

    pub fn estimate_at(&self, graph: &NavGraph, spot: Spot, estimator: impl Estimator) -> u32 {
        estimator.estimate(
            self.on(spot.nav_grid),
            &graph.nav_grids()[spot.nav_grid],
            spot.index,
            spot.point,
            graph.cost(spot),
        )
    }
}
