//! The places that no jump may pass over or by: the goals, and the tiles that a query has rules for.

use bevy::math::IVec2;
use wide::{i16x8, i32x8};

use crate::{
    graph::{CanonicalSuccessors, LONGEST_JUMP, NavGraph},
    grid::{Area, Clusters},
};

/// A rectangle, with its least and its greatest coordinates on each axis of the canonical successors.
#[derive(Clone, Copy)]
pub(crate) struct JumpTarget {
    pub area: Area,
    extents: [[i32x8; 2]; 2],
}

/// The same, counted from where a scan starts. Any that is too far to count is as good as endlessly far.
pub(crate) struct NearTarget([[i16x8; 2]; 2]);

impl JumpTarget {
    #[inline]
    fn measure(&mut self, canonical: &CanonicalSuccessors) {
        let Area { min, max } = self.area;
        self.extents = canonical.axes.each_ref().map(|axis| {
            let [a, b, c, d] = [min, min.with_x(max.x), max.with_x(min.x), max].map(|point| axis.read(point));
            [a.min(b).min(c.min(d)), a.max(b).max(c.max(d))]
        });
    }

    /// `origin` has the coordinates of the start.
    #[inline(always)]
    pub fn seen_from(&self, origin: [i32x8; 2]) -> NearTarget {
        let narrow =
            |axis: usize, end: usize| i16x8::from_i32x8_saturate(self.extents[axis][end] - origin[axis]);
        NearTarget([[narrow(0, 0), narrow(0, 1)], [narrow(1, 0), narrow(1, 1)]])
    }
}

impl NearTarget {
    /// After how many steps each jump from the tile at `offset` must land, or more than any has if it need not.
    ///
    /// A jump lands as soon as it is level with the rectangle on a coordinate that it raises. From there
    /// a trailing jump may lead into it.
    #[inline(always)]
    pub fn limits(&self, canonical: &CanonicalSuccessors, offset: IVec2) -> i16x8 {
        let longest = i16x8::splat(LONGEST_JUMP.into());
        let (mut steps, mut misses) = (longest, i16x8::ZERO);
        for (axis, [near, far]) in canonical.axes.iter().zip(self.0) {
            let (here, is_kept) = (axis.read_offset(offset), axis.gain.simd_eq(i16x8::ZERO));
            let (near, far) = (near.saturating_sub(here), far.saturating_sub(here));
            misses |= axis.gain.simd_gt(far) | is_kept & near.simd_gt(i16x8::ZERO);
            steps = steps.min(near.max(axis.gain | is_kept & longest));
        }
        steps.max(misses & (longest + 1))
    }
}

#[derive(Default)]
pub(crate) struct JumpTargets(Clusters<usize, JumpTarget>);

impl JumpTargets {
    pub fn clear(&mut self) {
        self.0.clear();
    }

    #[inline]
    pub fn add(&mut self, nav_grid: usize, area: Area) {
        if self.on(nav_grid).iter().any(|(_, known)| known.area.covers(area)) {
            return;
        }
        let target = JumpTarget { area, extents: Default::default() };
        if let Some(known) = self.0.insert_or_pick(nav_grid, target, |target| target.area) {
            known.area = known.area.union(area);
        }
    }

    #[inline]
    pub fn on(&self, nav_grid: usize) -> &[(usize, JumpTarget)] {
        self.0.on(nav_grid)
    }

    /// Whether each is a single tile.
    #[inline]
    pub fn are_points(targets: &[(usize, JumpTarget)]) -> bool {
        targets.iter().all(|(_, target)| target.area.min == target.area.max)
    }

    /// Call after the last is added. Goals that are single tiles need no measure, unless the search `is_filtered`.
    #[inline]
    pub fn measure(&mut self, graph: &NavGraph, is_filtered: bool) {
        if !is_filtered && Self::are_points(self.0.all()) {
            return;
        }
        for (nav_grid, target) in self.0.iter_mut() {
            if let Some(jumps) = &graph.nav_grids()[*nav_grid].jumps {
                target.measure(jumps.canonical);
            }
        }
    }
}
