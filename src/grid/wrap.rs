//! Maps whose opposite edges are joined. The line along which they meet is the *seam*.
//!
//! Such a map repeats all over the lattice. Each of its tiles has one point of its own, and is also seen at that
//! point's *images*, which lie whole periods away.

use bevy::math::{DVec2, IVec2};

use super::area::Area;

/// One direction in which a map repeats. All zeros if it does not.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(crate) struct Period {
    /// From a tile to its next image.
    offset: IVec2,
    /// The dot product with this counts half columns or half rows, since every second line of hexes is shifted.
    gauge: IVec2,
    /// The least that the map's own points count, and how many counts they span.
    first: i32,
    span: i32,
}

impl Period {
    /// `edge` has three tiles in a row along the map's first column or row, and `offset` leads across the map.
    pub fn new(edge: [IVec2; 3], offset: IVec2) -> Self {
        let normal = (edge[2] - edge[0]).perp();
        let gauge = normal * normal.dot(offset).signum();
        Self { offset, gauge, first: gauge.dot(edge[0]).min(gauge.dot(edge[1])), span: gauge.dot(offset) }
    }

    #[inline]
    fn count(&self, point: IVec2) -> i32 {
        self.gauge.dot(point) - self.first
    }
}

/// How a map repeats, along its x and its y. The default is not at all.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(crate) struct Wrap(pub [Period; 2]);

impl Wrap {
    #[inline(always)]
    pub fn is_none(&self) -> bool {
        self.0[0].span | self.0[1].span == 0
    }

    #[inline]
    fn periods(&self) -> impl Iterator<Item = &Period> {
        self.0.iter().filter(|period| period.span != 0)
    }

    /// The map's own point for the tile at `point`.
    #[inline(always)]
    pub fn fold(&self, point: IVec2) -> IVec2 {
        if self.is_none() { point } else { self.fold_by_periods(point) }
    }

    #[inline(never)]
    fn fold_by_periods(&self, point: IVec2) -> IVec2 {
        self.periods().fold(point, |point, period| match period.count(point) {
            count if (0..period.span).contains(&count) => point,
            count => point - period.offset * count.div_euclid(period.span),
        })
    }

    /// Whether a point is the map's own, and touches one that is not.
    pub fn is_on_seam(&self, point: IVec2) -> bool {
        self.fold(point) == point
            && self.periods().any(|period| !(2..period.span - 2).contains(&period.count(point)))
    }

    /// Whether some of an area's points may be the map's own.
    pub fn meets_map(&self, area: Area) -> bool {
        // No gauge has a negative part, so these two corners count least and most.
        self.periods().all(|period| period.count(area.max) >= 0 && period.count(area.min) < period.span)
    }

    /// The offset between the same two tiles that crosses the fewest columns and rows.
    #[inline(always)]
    pub fn shortest(&self, offset: IVec2) -> IVec2 {
        if self.is_none() { offset } else { self.shortest_line(offset.as_dvec2()).as_ivec2() }
    }

    /// The same between any two positions.
    pub fn shortest_line(&self, line: DVec2) -> DVec2 {
        self.periods().fold(line, |line, period| {
            let laps = period.gauge.as_dvec2().dot(line) / f64::from(period.span);
            line - period.offset.as_dvec2() * laps.round_ties_even()
        })
    }

    /// Of a point of a map of squares and the images next to it, the one that is nearest to an area.
    #[inline]
    pub fn nearest_to(&self, point: IVec2, area: Area) -> IVec2 {
        // On squares the gauge counts twice the coordinate, and twice the middle of an area is whole.
        let twice_apart = area.min + area.max - 2 * point;
        let laps = |apart: i32, span: i32| i32::from(2 * apart > span) - i32::from(2 * apart < -span);
        let [across, up] = &self.0;
        point + across.offset * laps(twice_apart.x, across.span) + up.offset * laps(twice_apart.y, up.span)
    }

    /// The offsets from a tile to itself, which comes first, and to the images next to it.
    #[inline]
    pub fn shifts(&self) -> impl Iterator<Item = IVec2> + Clone + use<> {
        let [across, up] = self.0.map(|period| {
            [IVec2::ZERO, period.offset, -period.offset].into_iter().take(if period.span == 0 {
                1
            } else {
                3
            })
        });
        up.flat_map(move |up| across.clone().map(move |across| across + up))
    }

    /// The parts of `bounds` that an area or one of its images covers.
    pub fn images_in(&self, area: Area, bounds: Area) -> impl Iterator<Item = Area> + use<> {
        self.shifts().filter_map(move |shift| area.shifted(shift).overlap(bounds))
    }
}
