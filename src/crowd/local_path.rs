//! The tiles that a unit means to walk next.

use std::collections::VecDeque;

use bevy::math::{I16Vec2, IVec2};
use prefetch_index::prefetch_index;

/// A local path is filled from the path up to this length, whenever it has become shorter than `SHORT`.
pub(super) const FULL: usize = 30;
pub(super) const SHORT: usize = 22;
/// It reaches through a corridor up to this length, which the low bits of its tiles can span.
pub(super) const LONGEST: usize = 16_000;

/// A tile as the low bits of its coordinates and of its step, which keeps an army's local paths small.
#[derive(Clone, Copy, Debug)]
struct Packed {
    point: I16Vec2,
    /// The step of the path that it is, or stands in for.
    step: u16,
}

/// It starts beside the unit, and stays on the unit's map.
#[derive(Default)]
pub(super) struct LocalPath {
    tiles: VecDeque<Packed>,
    /// A point near its tiles, which gives them their high bits.
    anchor: IVec2,
    /// The step of the path that the unit has come to.
    pub reached: u32,
    /// How many of its tiles are known to be worth whatever stands on them.
    pub vetted: usize,
    /// How many are in the forecast, and when that has the unit on the tile that it stands on.
    pub noted: u8,
    pub due: f64,
    /// It leads back over the unit's own steps, and there may be a better way.
    pub is_makeshift: bool,
    /// When the unit next looks along it for others.
    pub steps_until_look: u8,
}

impl LocalPath {
    pub fn is_empty(&self) -> bool {
        self.tiles.is_empty()
    }

    pub fn len(&self) -> usize {
        self.tiles.len()
    }

    #[inline]
    pub fn prefetch(&self) {
        prefetch_index(self.tiles.as_slices().0, 0);
    }

    fn pack(&mut self, point: IVec2, step: u32) -> Packed {
        self.anchor = point;
        Packed { point: point.as_i16vec2(), step: step as u16 }
    }

    #[inline(always)]
    fn point_of(&self, tile: Packed) -> IVec2 {
        self.anchor + tile.point.wrapping_sub(self.anchor.as_i16vec2()).as_ivec2()
    }

    /// The step of one of its tiles, and no earlier than the one that has been reached.
    fn step_at(&self, position: usize) -> u32 {
        self.reached + self.tiles[position].step.wrapping_sub(self.reached as u16).cast_signed().max(0) as u32
    }

    #[inline]
    pub fn points(&self) -> impl Iterator<Item = IVec2> + Clone {
        self.tiles.iter().map(
            #[inline(always)]
            |&tile| self.point_of(tile),
        )
    }

    #[inline]
    pub fn next(&self) -> Option<IVec2> {
        self.points().next()
    }

    /// Adds a step of the path. A smoothed path can have several in one tile, and the last counts.
    pub fn push(&mut self, point: IVec2, step: u32) {
        let tile = self.pack(point, step);
        if self.len() < SHORT {
            // A detour or a corridor may have left it larger.
            self.tiles.shrink_to(FULL);
            self.tiles.reserve_exact(FULL - self.len());
        }
        self.tiles.pop_back_if(|last| last.point == tile.point);
        self.tiles.push_back(tile);
    }

    /// Drops the tiles up to `point`, if it is among the first few. Tells whether it was.
    pub fn advance_to(&mut self, point: IVec2) -> bool {
        let Some(position) = self.points().take(4).position(|tile| tile == point) else { return false };
        self.reached = self.step_at(position);
        self.tiles.drain(..=position);
        self.noted = self.noted.saturating_sub(position as u8 + 1);
        self.vetted = self.vetted.saturating_sub(position + 1);
        true
    }

    /// Takes off all tiles but the first `kept`.
    pub fn split_off(&mut self, kept: usize) -> Vec<IVec2> {
        let rest = self.points().skip(kept).collect();
        self.tiles.truncate(kept);
        rest
    }

    /// Goes on along `way`, and drops every part that comes back to a tile or to `start`.
    pub fn extend(&mut self, start: IVec2, way: &[IVec2]) {
        for &point in way {
            let known = self.points().position(|known| known == point);
            self.tiles.truncate(if point == start { 0 } else { known.unwrap_or(usize::MAX) });
            if point != start {
                self.push(point, self.reached);
            }
        }
    }

    /// Puts `way` in place of the first `count` tiles, and shares their steps of the path out over it.
    pub fn replace_start(&mut self, count: usize, way: &[IVec2]) {
        let last_step = count.checked_sub(1).map_or(self.reached, |last| self.step_at(last));
        self.tiles.drain(..count);
        self.noted = 0;
        // A unit that walks beside its local path gets on as well as one that walks on it.
        self.reached = self.reached.max(last_step.saturating_sub(way.len() as u32));
        self.tiles.reserve_exact(way.len());
        for (number, &point) in way.iter().enumerate().rev() {
            let share = u64::from(last_step - self.reached) * (number as u64 + 1) / way.len() as u64;
            let tile = self.pack(point, self.reached + share as u32);
            self.tiles.push_front(tile);
        }
        self.vetted = self.vetted.checked_sub(count).map_or(0, |rest| rest + way.len());
    }
}
