//! Lower bounds on costs, from the landmarks' entries.

use bevy::math::IVec2;
use smallvec::SmallVec;

use super::{Landmarks, metric::Scale, row::Row};
use crate::{
    graph::{
        jps::{Edge, Jumps},
        nav_grid::NavGrid,
        pages::PAGE,
        work::{self, Work},
    },
    grid::{Dir, DirSet, each_dir},
};

/// For each landmark, a range that holds the entries of some tiles.
#[derive(Clone, Copy)]
pub(crate) struct Ranges {
    low: Row,
    high: Row,
}

impl Ranges {
    const ALL: Self = Self { low: Row::ZERO, high: Row::MAX };

    #[inline(always)]
    fn of(row: Row) -> Self {
        Self { low: row, high: row }
    }

    #[inline(always)]
    fn union(self, other: Self) -> Self {
        Self { low: self.low.lowest(other.low), high: self.high.highest(other.high) }
    }

    /// Those of one tile, given also the ranges of another that is `length` away.
    #[inline(always)]
    fn narrowed(self, other: Self, length: Row) -> Self {
        Self {
            low: self.low.highest(other.low.above(length)),
            high: self.high.lowest(other.high.sum(length)),
        }
    }

    /// How far apart two are, in the lane in which that is farthest.
    #[inline(always)]
    fn gap_to(&self, other: Self) -> u16 {
        self.low.above(other.high).highest(other.low.above(self.high)).largest()
    }
}

/// What the landmarks know of a set of targets.
#[derive(Clone, Copy)]
pub(crate) struct LandmarkBounds {
    ranges: Ranges,
    /// The least that any target adds to the bound, in table units.
    bias: i32,
    scale: Scale,
    /// How far apart the ends of the widest range were, when it was made for one tile.
    width: u16,
}

impl LandmarkBounds {
    /// Tells nothing.
    pub const NONE: Self =
        Self { ranges: Ranges::ALL, bias: 0, scale: Scale { half: 0, extra: 0, unit: 0 }, width: 0 };

    pub fn union(self, other: Self) -> Self {
        let bias = self.bias.min(other.bias);
        let [a, b] = [self, other].map(|Self { ranges: Ranges { low, high }, bias: own, .. }| {
            let surplus = u16::try_from(own - bias).unwrap_or(u16::MAX);
            // A lane that is not in use must go on telling nothing.
            let surplus = low.zip(high, |low, high| if low == 0 && high == u16::MAX { 0 } else { surplus });
            Ranges { low: low.zip(surplus, u16::saturating_add), high: high.above(surplus) }
        });
        Self { ranges: a.union(b), bias, ..self }
    }

    /// Those of the tiles from which it costs at most so much to come to a target.
    pub fn lowered_by(self, cost: u64) -> Self {
        Self { bias: self.bias - (cost << 16).div_ceil(self.scale.unit).min(1 << 20) as i32, ..self }
    }

    /// A lower bound on the cost to finish by way of a target, from an open tile with these entries and this cost.
    #[inline(always)]
    pub fn bound(&self, entries: &Row, cost: u8) -> u64 {
        self.bound_within(Ranges::of(*entries), cost)
    }

    /// The same for a tile whose entries lie in these ranges.
    #[inline(always)]
    pub fn bound_within(&self, ranges: Ranges, cost: u8) -> u64 {
        let gap = self.ranges.gap_to(ranges);
        let units = (i32::from(gap) + self.bias - i32::from(self.scale.half) * i32::from(cost)).max(0);
        (u64::from(units as u32) * self.scale.unit) >> 16
    }
}

impl Landmarks {
    /// The bounds of one target, from which it costs `rest` more to finish.
    #[inline]
    pub fn towards(&self, nav_grid: &NavGrid, point: IVec2, rest: u32) -> LandmarkBounds {
        let (scale, cost) = (self.table.scale, nav_grid.grid.cost(nav_grid.grid.index(point)));
        if cost == 0 {
            // A blocked tile's entries are stale.
            return LandmarkBounds { scale, ..LandmarkBounds::NONE };
        }
        let rest = if rest == 0 { 0 } else { scale.units(rest) };
        let ranges = self.ranges_at(nav_grid, point);
        LandmarkBounds {
            ranges: self.as_goal(ranges),
            bias: rest + i32::from(scale.half) * i32::from(cost) - self.slack,
            scale,
            width: ranges.high.above(ranges.low).only(self.finished).largest(),
        }
    }

    /// What is known of the entries of some open tiles, if there are any.
    pub fn ranges_of(&self, nav_grid: &NavGrid, points: impl Iterator<Item = IVec2>) -> Option<Ranges> {
        points.map(|point| self.ranges_at(nav_grid, point)).reduce(Ranges::union)
    }

    /// Without the ends of the ranges that tell nothing of routes to their tiles.
    #[inline(always)]
    fn as_goal(&self, Ranges { low, high }: Ranges) -> Ranges {
        Ranges { low: low.only(self.finished), high: high.or_max(self.symmetric) }
    }

    /// [`LandmarkBounds::bound`], for a tile that may have no entries.
    #[inline(always)]
    pub fn bound(&self, nav_grid: &NavGrid, point: IVec2, cost: u8, bounds: &LandmarkBounds) -> u64 {
        bounds.bound_within(self.ranges_at(nav_grid, point), cost)
    }

    #[inline(always)]
    fn ranges_at(&self, nav_grid: &NavGrid, point: IVec2) -> Ranges {
        match self.entries_at(point) {
            Some(&row) => Ranges::of(row),
            None => self.ranges_by_rays(nav_grid, point),
        }
    }

    #[inline(always)]
    pub fn entries_at(&self, point: IVec2) -> Option<&Row> {
        self.table.rows.get(point)
    }

    /// The same, but quicker, and only where the ground is patchy.
    #[inline(always)]
    pub fn entries_in_patch(&self, point: IVec2) -> Option<&Row> {
        self.table.rows.get_in_full_page(point)
    }

    #[inline(always)]
    pub fn prefetch_page(&self, point: IVec2) {
        self.table.rows.prefetch_page(point);
    }

    #[inline(always)]
    pub fn prefetch_in_patch(&self, point: IVec2) {
        self.table.rows.prefetch_in_full_page(point);
    }

    /// The jumps from an open tile, if they cross only ground of its own cost.
    #[inline(always)]
    fn jumps_from(nav_grid: &NavGrid, index: u32) -> Option<&Jumps> {
        nav_grid.jumps.as_ref().filter(|jumps| jumps.is_even(index))
    }

    /// The ranges of a tile that has no entries, from the first that has some along each axis. On open ground a
    /// distance grows at the full rate along some axis, so this is often exact.
    #[inline(never)]
    pub fn ranges_by_rays(&self, nav_grid: &NavGrid, point: IVec2) -> Ranges {
        let (grid, index, mut ranges) = (&nav_grid.grid, nav_grid.grid.index(point), Ranges::ALL);
        let Some(jumps) = Self::jumps_from(nav_grid, index) else { return ranges };
        let (local, cost) = (self.table.rows.layout.local(point), grid.cost_of_open(index));
        let step = u32::from(self.table.scale.plain_length(cost, cost, 0));
        let distances = jumps.distances(grid, index, DirSet::AXES, &mut 0);
        let to_rims = [PAGE - local.x, PAGE - local.y, local.x, local.y];
        each_dir!(DirSet::AXES, |dir| {
            let steps = to_rims[dir.index() % 4].min(distances.ahead(dir).steps().into());
            if let Some(&row) = self.entries_at(point + dir.offset() * steps) {
                ranges = ranges.narrowed(Ranges::of(row), Row::splat(steps as u32 * step));
            }
        });
        ranges
    }

    /// Narrows the bounds of a goal among walls, where rays tell little, by the ends of the edges from it.
    ///
    /// A route to the goal comes by way of one of those, unless it is direct, and that makes for higher bounds still.
    /// Returns them, with the most by which they exceed the others.
    #[inline]
    pub fn look_around(
        &self,
        nav_grid: &NavGrid,
        point: IVec2,
        bounds: &mut LandmarkBounds,
        work: &mut Work,
    ) -> Option<(LandmarkBounds, u64)> {
        /// Ranges that are only so many steps wide are not worth a scan.
        const NARROW: u32 = 5;
        const ENOUGH_EDGES: u32 = 2;
        let (grid, scale) = (&nav_grid.grid, self.table.scale);
        let index = grid.index(point);
        let (jumps, cost) = (Self::jumps_from(nav_grid, index)?, grid.cost(index));
        let length = |dir| u32::from(scale.plain_length(cost, cost, scale.extra_along(grid, dir)));
        if cost == 0 || u32::from(bounds.width) <= NARROW * length(Dir::ALL[0]) {
            return None;
        }
        let mut edges = SmallVec::<Edge, 64>::new();
        jumps.scan(
            grid,
            point,
            grid.moves(index),
            &(),
            ENOUGH_EDGES,
            work,
            #[inline(always)]
            |edge| edges.push(edge),
        );
        *work -= work::OPEN * edges.len() as Work;
        let (mut near, mut far) = (bounds.ranges, Ranges { low: Row::MAX, high: Row::ZERO });
        for edge in &edges {
            let (end, length) = (point + edge.offset(), Row::splat(edge.length(length)));
            let Ranges { low, high } = self.ranges_at(nav_grid, end);
            near = near.narrowed(Ranges { low, high }, length);
            far = Ranges { low: far.low.lowest(low.sum(length)), high: far.high.highest(high.above(length)) };
        }
        let (near, far) = (self.as_goal(near), self.as_goal(far.narrowed(near, Row::ZERO)));
        bounds.ranges = near;
        let excess = far.low.above(near.low).highest(near.high.above(far.high)).largest();
        // Unless the tables are exact, a route through links can cost less than a direct one that they find shorter.
        (self.table.links.list.is_empty() || self.slack == 0 && scale.is_exact(&grid.rules)).then(|| {
            (LandmarkBounds { ranges: far, ..*bounds }, (u64::from(excess) * scale.unit).div_ceil(1 << 16))
        })
    }

    /// A lower bound on the cost between two open tiles, by way of one of the tiles that `via` is for.
    pub fn bound_via(&self, nav_grid: &NavGrid, from: IVec2, via: Ranges, to: IVec2) -> u64 {
        let scale = self.table.scale;
        let half = |point| i32::from(scale.half) * i32::from(nav_grid.grid.cost_at(point));
        let there = self.as_goal(via).gap_to(self.ranges_at(nav_grid, from));
        let onward = self.as_goal(self.ranges_at(nav_grid, to)).gap_to(via);
        let units = i32::from(there) + i32::from(onward) + half(to) - half(from) - self.slack;
        (units.max(0) as u64 * scale.unit) >> 16
    }
}
