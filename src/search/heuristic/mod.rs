//! The heuristic: a lower bound on the cost from any tile to the nearest end.
//!
//! The ends are gathered into a few [`GoalBound`]s. The entrance of a link that may be a shortcut gets one
//! too, with a bound on the cost that remains from there.

mod bound;
mod single_goal;

use bevy::math::IVec2;

use super::{goals::End, mode::Textbook};
use crate::{
    graph::{Landmarks, LinkCluster, NavGraph, NavGrid, Spot, Work, work},
    grid::{Area, Clusters},
};
pub(crate) use bound::{Bounds, GoalBound};
pub(crate) use single_goal::SingleGoal;

/// How goal bounds are turned into an estimate.
pub(crate) trait Estimator: Copy {
    /// Only the fast search jumps and reads landmarks, so the others are compiled without that.
    const IS_FAST: bool = false;
    /// It does not read the point that it is given.
    const IS_BLIND: bool = false;

    /// `cost` is the tile's own, without the query's rules.
    fn estimate(self, bounds: Bounds, nav_grid: &NavGrid, point: IVec2, cost: u8) -> u32;
}

/// The tightest bound that the goal bounds give.
#[derive(Clone, Copy)]
pub(crate) struct Tightest;

impl Estimator for Tightest {
    const IS_FAST: bool = true;

    #[inline(always)]
    fn estimate(self, bounds: Bounds, nav_grid: &NavGrid, point: IVec2, cost: u8) -> u32 {
        match &nav_grid.landmarks {
            // A blocked tile's landmark entries are stale.
            Some(landmarks) if cost != 0 && bounds.read_landmarks() => match landmarks.entries_at(point) {
                Some(entries) => bounds.tightest(
                    nav_grid,
                    point,
                    #[inline(always)]
                    |alt| alt.bound(entries, cost),
                ),
                None => Self::by_rays(bounds, nav_grid, landmarks, point, cost),
            },
            _ => bounds.tightest(nav_grid, point, |_| 0),
        }
    }
}

impl Tightest {
    #[inline(never)]
    fn by_rays(bounds: Bounds, nav_grid: &NavGrid, landmarks: &Landmarks, point: IVec2, cost: u8) -> u32 {
        let ranges = landmarks.ranges_by_rays(nav_grid, point);
        bounds.tightest(
            nav_grid,
            point,
            #[inline(always)]
            |alt| alt.bound_within(ranges, cost),
        )
    }
}

/// No estimate, for searches that flood.
impl Estimator for () {
    const IS_BLIND: bool = true;

    #[inline(always)]
    fn estimate(self, _: Bounds, _: &NavGrid, _: IVec2, _: u8) -> u32 {
        0
    }
}

impl Estimator for Textbook {
    fn estimate(self, bounds: Bounds, nav_grid: &NavGrid, point: IVec2, _: u8) -> u32 {
        if !self.estimates() {
            return 0;
        }
        let grid = &nav_grid.grid;
        let bound = |goal_bound: &GoalBound| {
            self.distance(&grid.rules, point, goal_bound.area) * u64::from(grid.min_cost())
                + u64::from(goal_bound.rest)
        };
        (bounds.iter().map(bound).min().unwrap_or(u64::MAX) as f64 * f64::from(self.weight)) as u32
    }
}

#[derive(Default)]
pub(crate) struct GoalHeuristic {
    goals: Clusters<usize, GoalBound>,
    shortcuts: Clusters<usize, GoalBound>,
    /// The grid of the only goal, and its bound in a form that is quicker to read.
    single: Option<(usize, SingleGoal)>,
    /// The links that are yet to be ranked, with the least known cost to finish through each.
    unranked: Vec<(LinkCluster, u64)>,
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
        self.goals.clear();
        self.shortcuts.clear();
        self.single = None;
        for group in ends.chunk_by(|a, b| a.goal == b.goal && a.spot.nav_grid == b.spot.nav_grid) {
            let Spot { nav_grid: number, point, .. } = group[0].spot;
            let nav_grid = &graph.nav_grids()[number];
            let mut bound = match group {
                [only] => GoalBound::new(nav_grid, only.spot, 0, with_landmarks),
                _ => GoalBound::of_group(nav_grid, group, with_landmarks, work),
            };
            let indirect = match (&mut bound.alt, &nav_grid.landmarks) {
                (Some(alt), Some(landmarks)) if ends.len() == 1 => {
                    landmarks.look_around(nav_grid, point, alt, work)
                }
                _ => None,
            };
            if group.len() == ends.len() {
                self.single = SingleGoal::new(nav_grid, &bound, indirect).map(|single| (number, single));
            }
            each_area(number, bound.area);
            insert(&mut self.goals, number, bound);
        }
        if !graph.link_clusters().is_empty() {
            self.add_links(graph, with_landmarks, work);
        }
    }

    /// Dijkstra's algorithm over the clusters of links, backwards from the ends, with bounds for distances.
    fn add_links(&mut self, graph: &NavGraph, with_landmarks: bool, work: &mut Work) {
        let mut unranked = std::mem::take(&mut self.unranked);
        unranked.extend(graph.link_clusters().iter().map(|&cluster| (cluster, u64::MAX)));
        let mut changed_grid = None;
        loop {
            for (cluster, rest) in &mut unranked {
                if changed_grid.is_none_or(|grid| grid == cluster.link.to.nav_grid) {
                    *rest = self
                        .least_from(graph, cluster.link.to, cluster.exits)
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
                insert(
                    &mut self.goals,
                    number,
                    GoalBound {
                        area: entrances,
                        ..GoalBound::new(nav_grid, link.from, rest, reads_landmarks)
                    },
                );
                continue;
            }
            // A link that looks no better than the walk to one goal can still be the way to another.
            let has_choice = self.goals.on(number).len() > 1 || graph.nav_grids().len() > 1;
            if has_choice
                || entrances.count() > 1
                || u64::from(rest) < self.least_walk(nav_grid, number, entrances)
            {
                insert(&mut self.shortcuts, number, GoalBound { area: entrances, rest, alt: None });
            }
        }
        unranked.clear();
        self.unranked = unranked;
    }

    /// The least that it costs to finish from an area, by the distances over open ground alone.
    fn least_walk(&self, nav_grid: &NavGrid, number: usize, from: Area) -> u64 {
        let walks =
            self.on(number).iter().map(|bound| nav_grid.least_walk(from, bound.area) + u64::from(bound.rest));
        walks.min().unwrap_or(u64::MAX)
    }

    /// The same with the landmarks too, if the area is only the tile `spot`.
    fn least_from(&self, graph: &NavGraph, spot: Spot, area: Area) -> u64 {
        let nav_grid = &graph.nav_grids()[spot.nav_grid];
        let by_landmarks =
            |(_, bound): &(usize, GoalBound)| bound.by_landmarks(nav_grid, spot.point, graph.cost(spot));
        let by_landmarks = if area.count() == 1 {
            self.goals.on(spot.nav_grid).iter().map(by_landmarks).min()
        } else {
            None
        };
        self.least_walk(nav_grid, spot.nav_grid, area).max(by_landmarks.unwrap_or(0))
    }

    #[inline(always)]
    pub fn on(&self, nav_grid: usize) -> Bounds<'_> {
        Bounds { goals: self.goals.on(nav_grid), shortcuts: self.shortcuts.on(nav_grid) }
    }

    /// The only goal, if it is on this grid and no link leaves that.
    #[inline]
    pub fn single_on(&self, nav_grid: usize) -> Option<&SingleGoal> {
        match (&self.single, self.goals.on(nav_grid)) {
            (Some((number, single)), [_]) if *number == nav_grid => Some(single),
            _ => None,
        }
    }

    #[inline]
    pub fn estimate_at(&self, graph: &NavGraph, spot: Spot, estimator: impl Estimator) -> u32 {
        estimator.estimate(
            self.on(spot.nav_grid),
            &graph.nav_grids()[spot.nav_grid],
            spot.point,
            graph.cost(spot),
        )
    }
}

#[inline]
fn insert(bounds: &mut Clusters<usize, GoalBound>, nav_grid: usize, bound: GoalBound) {
    if let Some(known) = bounds.insert_or_pick(nav_grid, bound, |bound| bound.area) {
        *known = known.union(bound);
    }
}
