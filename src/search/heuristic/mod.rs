//! The heuristic: a lower bound on the cost from any tile to the nearest end.
//!
//! The ends are gathered into a few [`GoalBound`]s. The entrance of a link that may be a shortcut gets one
//! too, with a bound on the cost that remains from there.

mod bound;

use bevy::math::IVec2;

use super::{goals::End, mode::Textbook};
use crate::{
    graph::{LinkCluster, NavGraph, NavGrid, Spot, Work, work},
    grid::{Area, Clusters},
};
pub(crate) use bound::GoalBound;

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
    unranked: Vec<(LinkCluster, u64)>,
    /// The bounds of the links that stay on their grid, until all are ranked.
    inner: Vec<(usize, GoalBound)>,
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
        if !graph.link_clusters().is_empty() {
            self.add_links(graph, with_landmarks, work);
        }
    }

    /// Dijkstra's algorithm over the clusters of links, backwards from the ends, with bounds for distances.
    fn add_links(&mut self, graph: &NavGraph, with_landmarks: bool, work: &mut Work) {
        let (mut unranked, mut inner) = (std::mem::take(&mut self.unranked), std::mem::take(&mut self.inner));
        unranked.extend(graph.link_clusters().iter().map(|&cluster| (cluster, u64::MAX)));
        let mut changed_grid = None;
        loop {
            for (cluster, rest) in &mut unranked {
                if changed_grid.is_none_or(|grid| grid == cluster.link.to.nav_grid) {
                    *rest = self
                        .least_from(graph, &inner, cluster.link.to, cluster.exits)
                        .saturating_add(cluster.link.cost.into());
                    *work -= work::OPEN;
                }
            }
            let best = (0..unranked.len()).min_by_key(|&position| unranked[position].1);
            let Some((LinkCluster { link, entrances, .. }, rest)) =
                best.map(|position| unranked.swap_remove(position))
            else {
                break;
            };
            // No end can be reached through this link, or through any that is left.
            let Ok(rest) = u32::try_from(rest) else { break };
            let (number, nav_grid) = (link.from.nav_grid, &graph.nav_grids()[link.from.nav_grid]);
            changed_grid = Some(number);
            if link.to.nav_grid != number {
                let reads_landmarks = with_landmarks && entrances.count() == 1;
                self.add(
                    number,
                    GoalBound {
                        area: entrances,
                        ..GoalBound::new(nav_grid, link.from, rest, reads_landmarks)
                    },
                );
            } else if entrances.count() > 1
                || u64::from(rest) < self.least_walk(nav_grid, number, &inner, entrances)
            {
                inner.push((number, GoalBound { area: entrances, rest, alt: None }));
            }
        }
        // The landmarks know of the links within a grid, so their bound holds for routes through those too.
        for (number, bound) in &mut inner {
            bound.alt =
                self.on(*number).iter().map(|known| known.1).reduce(GoalBound::union).and_then(|all| all.alt);
        }
        inner.drain(..).for_each(|(number, bound)| self.add(number, bound));
        unranked.clear();
        (self.unranked, self.inner) = (unranked, inner);
    }

    /// The least that it costs to finish from an area, by the distances over open ground alone.
    fn least_walk(&self, nav_grid: &NavGrid, number: usize, inner: &[(usize, GoalBound)], from: Area) -> u64 {
        let bounds = self.on(number).iter().chain(inner.iter().filter(|bound| bound.0 == number));
        bounds
            .map(|(_, bound)| nav_grid.least_walk(from, bound.area) + u64::from(bound.rest))
            .min()
            .unwrap_or(u64::MAX)
    }

    /// The same with the landmarks too, if the area is only the tile `spot`.
    fn least_from(&self, graph: &NavGraph, inner: &[(usize, GoalBound)], spot: Spot, area: Area) -> u64 {
        let nav_grid = &graph.nav_grids()[spot.nav_grid];
        let by_landmarks =
            |(_, bound): &(usize, GoalBound)| bound.by_landmarks(nav_grid, spot.index, graph.cost(spot));
        let by_landmarks =
            if area.count() == 1 { self.on(spot.nav_grid).iter().map(by_landmarks).min() } else { None };
        self.least_walk(nav_grid, spot.nav_grid, inner, area).max(by_landmarks.unwrap_or(0))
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
