//! The tiles that a unit means to walk next.

use std::collections::VecDeque;

use bevy::math::IVec2;

/// A trail is filled from the path up to this length, whenever it has become shorter than `SHORT`.
pub(super) const FULL: usize = 30;
pub(super) const SHORT: usize = 22;

#[derive(Clone, Copy, Debug)]
pub(super) struct TrailTile {
    pub point: IVec2,
    /// The step of the path that it is, or stands in for.
    pub step: u32,
}

/// It starts beside the unit, and stays on the unit's map.
#[derive(Default)]
pub(super) struct Trail {
    pub tiles: VecDeque<TrailTile>,
    /// The step of the path that the unit has come to.
    pub reached: u32,
    /// How many of its tiles are known to be worth whatever stands on them.
    pub vetted: usize,
    /// It leads back over the unit's own steps, and there may be a better way.
    pub is_makeshift: bool,
    /// When the unit next looks along it for others.
    pub steps_until_look: u8,
}

impl Trail {
    pub fn is_empty(&self) -> bool {
        self.tiles.is_empty()
    }

    pub fn len(&self) -> usize {
        self.tiles.len()
    }

    pub fn points(&self) -> impl Iterator<Item = IVec2> + Clone {
        self.tiles.iter().map(|tile| tile.point)
    }

    pub fn next(&self) -> Option<IVec2> {
        self.tiles.front().map(|tile| tile.point)
    }

    /// Drops the tiles up to `point`, if it is among the first few. Tells whether it was.
    pub fn advance_to(&mut self, point: IVec2) -> bool {
        let Some(position) = self.points().take(4).position(|tile| tile == point) else { return false };
        self.reached = self.reached.max(self.tiles[position].step);
        self.tiles.drain(..=position);
        self.vetted = self.vetted.saturating_sub(position + 1);
        true
    }

    /// Drops every part that comes back to a tile, for a unit that stands on `start`.
    pub fn cut_loops(&mut self, start: IVec2) {
        for tile in std::mem::take(&mut self.tiles) {
            let known = self.points().position(|point| point == tile.point);
            self.tiles.truncate(if tile.point == start { 0 } else { known.unwrap_or(usize::MAX) });
            self.tiles.extend((tile.point != start).then_some(tile));
        }
    }

    /// Puts `way` in place of the first `count` tiles, and shares their steps of the path out over it.
    pub fn replace_start(&mut self, count: usize, way: &[IVec2]) {
        let last_step =
            count.checked_sub(1).map_or(self.reached, |last| self.tiles[last].step).max(self.reached);
        self.tiles.drain(..count);
        self.tiles.reserve_exact(way.len());
        for (number, &point) in way.iter().enumerate().rev() {
            let share = u64::from(last_step - self.reached) * (number as u64 + 1) / way.len() as u64;
            self.tiles.push_front(TrailTile { point, step: self.reached + share as u32 });
        }
        self.vetted = self.vetted.checked_sub(count).map_or(0, |rest| rest + way.len());
    }
}
