//! Rectangles and places on the lattice.

use bevy::math::IVec2;

/// Tells one map from another. The grid and the search only compare these.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(crate) struct MapId(pub u64);

/// A lattice point on one map.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) struct Site {
    pub map: MapId,
    pub point: IVec2,
}

impl Site {
    /// Another point on the same map.
    pub fn at(self, point: IVec2) -> Self {
        Self { point, ..self }
    }
}

/// A rectangle of lattice points that includes both corners, and so is never empty.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Area {
    pub min: IVec2,
    pub max: IVec2,
}

impl Area {
    #[inline]
    pub fn point(point: IVec2) -> Self {
        Self::spanning(point, point)
    }

    #[inline]
    pub fn spanning(a: IVec2, b: IVec2) -> Self {
        Self { min: a.min(b), max: a.max(b) }
    }

    pub fn size(self) -> IVec2 {
        self.max - self.min + 1
    }

    pub fn count(self) -> u64 {
        self.size().as_u64vec2().element_product()
    }

    #[inline]
    pub fn contains(self, point: IVec2) -> bool {
        (self.min.cmple(point) & point.cmple(self.max)).all()
    }

    pub fn covers(self, other: Self) -> bool {
        self.contains(other.min) && self.contains(other.max)
    }

    pub fn grown(self, margin: i32) -> Self {
        Self { min: self.min - margin, max: self.max + margin }
    }

    pub fn shifted(self, offset: IVec2) -> Self {
        Self { min: self.min + offset, max: self.max + offset }
    }

    pub fn union(self, other: Self) -> Self {
        Self { min: self.min.min(other.min), max: self.max.max(other.max) }
    }

    #[inline(always)]
    pub fn meets(self, other: Self) -> bool {
        (self.min.x <= other.max.x)
            & (other.min.x <= self.max.x)
            & (self.min.y <= other.max.y)
            & (other.min.y <= self.max.y)
    }

    pub fn overlap(self, other: Self) -> Option<Self> {
        let (min, max) = (self.min.max(other.min), self.max.min(other.max));
        min.cmple(max).all().then_some(Self { min, max })
    }

    /// The shortest offset from `point` into the area.
    #[inline]
    pub fn gap_from(self, point: IVec2) -> IVec2 {
        point.max(self.min).min(self.max) - point
    }

    /// Where a point of the area comes in [`Self::points`].
    #[inline]
    pub fn offset_of(self, point: IVec2) -> usize {
        let local = point - self.min;
        local.y as usize * self.size().x as usize + local.x as usize
    }

    /// The points along its edges, row by row.
    pub fn rim(self) -> impl Iterator<Item = IVec2> {
        (self.min.y..=self.max.y).flat_map(move |y| {
            let skip = if y == self.min.y || y == self.max.y { 1 } else { (self.max.x - self.min.x).max(1) };
            (self.min.x..=self.max.x).step_by(skip as usize).map(move |x| IVec2::new(x, y))
        })
    }

    /// Every point, row by row.
    pub fn points(self) -> impl Iterator<Item = IVec2> {
        (self.min.y..=self.max.y)
            .flat_map(move |y| (self.min.x..self.max.x + 1).map(move |x| IVec2::new(x, y)))
    }
}
