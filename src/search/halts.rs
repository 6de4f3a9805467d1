//! The places that no jump may pass over or by: the goals, and the tiles that a query has rules for.

use bevy::math::IVec2;
use wide::i16x8;

use super::{Space, by_board::ByBoard, outlook::LONGEST_JUMP, pruning::Pruning};
use crate::grid::Area;

/// A rectangle, with its extent along each [`Gauge`](super::pruning::Gauge).
#[derive(Clone, Copy)]
pub(super) struct Halt {
    pub area: Area,
    least: [i16x8; 2],
    width: [i16x8; 2],
}

impl Halt {
    #[inline]
    fn measure(&mut self, pruning: &Pruning) {
        let size = (self.area.max - self.area.min).as_i16vec2();
        for (number, gauge) in pruning.gauges.iter().enumerate() {
            let falls = gauge.x.min(i16x8::ZERO) * size.x + gauge.y.min(i16x8::ZERO) * size.y;
            self.least[number] = gauge.read(self.area.min) + falls;
            self.width[number] = gauge.x.abs() * size.x + gauge.y.abs() * size.y;
        }
    }

    /// After how many steps each jump from `point` must land, or more than any has if it need not.
    ///
    /// A jump lands as soon as it is level with the rectangle on a coordinate that it raises. From there
    /// a trailing jump may lead into it.
    #[inline(always)]
    pub fn limits(&self, pruning: &Pruning, point: IVec2) -> i16x8 {
        let longest = i16x8::splat(LONGEST_JUMP.into());
        let (mut steps, mut misses) = (longest, i16x8::ZERO);
        for (number, gauge) in pruning.gauges.iter().enumerate() {
            let near = self.least[number] - gauge.read(point);
            let is_kept = gauge.gain.simd_eq(i16x8::ZERO);
            misses |= gauge.gain.simd_gt(near + self.width[number]) | is_kept & near.simd_gt(i16x8::ZERO);
            steps = steps.min(near.max(gauge.gain | is_kept & longest));
        }
        steps.max(misses & (longest + 1))
    }
}

#[derive(Default)]
pub(super) struct Halts(ByBoard<Halt>);

impl Halts {
    pub fn clear(&mut self) {
        self.0.clear();
    }

    #[inline]
    pub fn add(&mut self, board: usize, area: Area) {
        let halt = Halt { area, least: Default::default(), width: Default::default() };
        if let Some(known) = self.0.insert_or_pick(board, halt, |halt| halt.area) {
            known.area = known.area.union(area);
        }
    }

    #[inline]
    pub fn on(&self, board: usize) -> &[(usize, Halt)] {
        self.0.on(board)
    }

    /// Call after the last is added.
    #[inline]
    pub fn measure(&mut self, space: &Space) {
        for (board, halt) in self.0.iter_mut() {
            if let Some(jumps) = &space.boards()[*board].jumps {
                halt.measure(jumps.pruning);
            }
        }
    }
}
