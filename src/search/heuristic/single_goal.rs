//! The bound for a search that has one goal, as most have, in a form that is quick to read.

use bevy::math::IVec2;

use super::bound::GoalBound;
use crate::{
    graph::{LandmarkBounds, NavGrid, Row},
    grid::{Area, Topology},
};

pub(crate) struct SingleGoal {
    area: Area,
    /// The least cost of a straight step.
    straight: u64,
    /// What one step along both axes saves on two straight ones: if it goes the same way along both, and if not.
    savings: [u64; 2],
    /// They can be too high by `excess`, but only on a tile that a direct route leads to from the goal.
    alt: LandmarkBounds,
    excess: u64,
}

impl SingleGoal {
    /// `indirect` is what [`Landmarks::look_around`](crate::graph::Landmarks::look_around) returned.
    #[inline]
    pub fn new(
        NavGrid { grid, .. }: &NavGrid,
        bound: &GoalBound,
        indirect: Option<(LandmarkBounds, u64)>,
    ) -> Option<Self> {
        let (area, rules) = (bound.area, &grid.rules);
        if !rules.wrap.is_none() || rules.topology == Topology::Hex && area.min != area.max {
            return None;
        }
        let least = u64::from(grid.min_cost());
        let saving = |y| {
            (2 * u64::from(rules.straight) - rules.distance_to(IVec2::new(1, y), Area::point(IVec2::ZERO)))
                * least
        };
        // Only on the cheapest ground does a direct route cost what one over open ground does.
        let (alt, excess) = match indirect {
            Some(indirect) if grid.cost_at(area.min) == grid.min_cost() => indirect,
            _ => (bound.alt.unwrap_or(LandmarkBounds::NONE), 0),
        };
        Some(Self {
            area,
            straight: u64::from(rules.straight) * least,
            savings: [saving(1), saving(-1)],
            alt,
            excess,
        })
    }

    #[inline(always)]
    pub fn over_open_ground(&self, point: IVec2) -> u64 {
        let (above, below) = (point - self.area.max, self.area.min - point);
        let [x, y] = [above.x.max(below.x), above.y.max(below.y)].map(|gap| u64::from(gap.max(0) as u32));
        (x + y) * self.straight - x.min(y) * self.savings[usize::from(above.x ^ above.y < 0)]
    }

    /// The bound on an open tile with these landmark entries and this cost, on a grid without shortcuts.
    #[inline(always)]
    pub fn bound(&self, nav_grid: &NavGrid, point: IVec2, entries: &Row, cost: u8) -> u64 {
        self.over_open_ground(point).max(self.by_landmarks(nav_grid, point, entries, cost))
    }

    #[inline(always)]
    pub fn by_landmarks(&self, nav_grid: &NavGrid, point: IVec2, entries: &Row, cost: u8) -> u64 {
        let (direct, bound) = (self.over_open_ground(point), self.alt.bound(entries, cost));
        if bound.wrapping_sub(direct + 1) < self.excess && self.is_direct(nav_grid, point) {
            direct
        } else {
            bound
        }
    }

    #[inline(never)]
    fn is_direct(&self, NavGrid { grid, jumps, .. }: &NavGrid, point: IVec2) -> bool {
        let goal = self.area.min;
        jumps.as_ref().is_some_and(|jumps| {
            jumps.direct_route(grid, grid.index(goal), point - goal, |_, _| true, &mut 0).is_some()
        })
    }
}
