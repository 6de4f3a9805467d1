//! The places that no jump may pass over or by: the goals, and the tiles that a query has rules for.

use bevy::math::IVec2;
use wide::i16x8;

use crate::{
    graph::{CanonicalSuccessors, LONGEST_JUMP, NavGraph},
    grid::{Area, Clusters},
};

/// A rectangle, with its extent along each axis of the canonical successors.
#[derive(Clone, Copy)]
pub(crate) struct JumpTarget {
    pub area: Area,
    least: [i16x8; 2],
    width: [i16x8; 2],
}

impl JumpTarget {
    #[inline]
    fn measure(&mut self, canonical: &CanonicalSuccessors) {
        let size = (self.area.max - self.area.min).as_i16vec2();
        for (number, axis) in canonical.axes.iter().enumerate() {
            let falls = axis.x.min(i16x8::ZERO) * size.x + axis.y.min(i16x8::ZERO) * size.y;
            self.least[number] = axis.read(self.area.min) + falls;
            self.width[number] = axis.x.abs() * size.x + axis.y.abs() * size.y;
        }
    }

    /// After how many steps each jump from `point` must land, or more than any has if it need not.
    ///
    /// A jump lands as soon as it is level with the rectangle on a coordinate that it raises. From there
    /// a trailing jump may lead into it.
    #[inline(always)]
    pub fn limits(&self, canonical: &CanonicalSuccessors, point: IVec2) -> i16x8 {
        let longest = i16x8::splat(LONGEST_JUMP.into());
        let (mut steps, mut misses) = (longest, i16x8::ZERO);
        for (number, axis) in canonical.axes.iter().enumerate() {
            let near = self.least[number] - axis.read(point);
            let is_kept = axis.gain.simd_eq(i16x8::ZERO);
            misses |= axis.gain.simd_gt(near + self.width[number]) | is_kept & near.simd_gt(i16x8::ZERO);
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
        let target = JumpTarget { area, least: Default::default(), width: Default::default() };
        if let Some(known) = self.0.insert_or_pick(nav_grid, target, |target| target.area) {
            known.area = known.area.union(area);
        }
    }

    #[inline]
    pub fn on(&self, nav_grid: usize) -> &[(usize, JumpTarget)] {
        self.0.on(nav_grid)
    }

    /// Call after the last is added.
    #[inline]
    pub fn measure(&mut self, graph: &NavGraph) {
        for (nav_grid, target) in self.0.iter_mut() {
            if let Some(jumps) = &graph.nav_grids()[*nav_grid].jumps {
                target.measure(jumps.canonical);
            }
        }
    }
}
