//! The geometry of a map: which tiles are neighbours, and how long a step between them is.

use bevy::{
    math::{DVec2, IVec2},
    reflect::Reflect,
};

use super::{
    area::Area,
    direction::{Dir, DirSet},
    wrap::Wrap,
};

/// How many neighbours a square or isometric tile has. A hex always has six.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Reflect)]
#[type_path = "bevy_tilepath::grid::rules"]
pub enum Neighbours {
    /// Steps cross edges only.
    Four,
    /// Steps cross edges and corners.
    #[default]
    Eight,
}

/// A diagonal step passes between two side tiles. This says how many of them must be open.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Reflect)]
#[type_path = "bevy_tilepath::grid::rules"]
pub enum Corners {
    /// Both, so a unit never clips a wall.
    #[default]
    Forbid,
    /// One: a unit may brush past a corner, but not squeeze between two.
    Graze,
    /// None.
    Allow,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Topology {
    Four,
    Eight,
    Hex,
}

impl Topology {
    /// The directions of a tile's neighbours.
    #[inline]
    pub fn dirs(self) -> DirSet {
        match self {
            Self::Four => DirSet::AXES,
            Self::Eight => DirSet::ALL,
            Self::Hex => DirSet::HEX,
        }
    }

    /// The directions of the neighbours that share an edge with a tile.
    #[inline]
    pub fn edges(self) -> DirSet {
        if self == Self::Hex { DirSet::HEX } else { DirSet::AXES }
    }

    /// The directions of all tiles that touch a tile, if only at a corner.
    #[inline]
    pub fn surroundings(self) -> DirSet {
        if self == Self::Hex { DirSet::HEX } else { DirSet::ALL }
    }

    /// Whether a step this way passes between two side tiles.
    #[inline]
    pub fn crosses_corner(self, dir: Dir) -> bool {
        !self.edges().has(dir)
    }

    /// The fewest steps that cover `offset`.
    #[inline]
    pub fn steps(self, offset: IVec2) -> u32 {
        let (x, y) = (offset.x.unsigned_abs(), offset.y.unsigned_abs());
        match self {
            Self::Four => x + y,
            Self::Eight => x.max(y),
            Self::Hex => x.max(y).max((offset.x + offset.y).unsigned_abs()),
        }
    }

    /// The square of the straight-line length of `offset`, in tiles.
    #[inline]
    pub fn length_squared(self, offset: IVec2) -> u64 {
        let (x, y) = (i64::from(offset.x), i64::from(offset.y));
        (x * x + y * y + if self == Self::Hex { x * y } else { 0 }) as u64
    }

    /// The dot product under which neighbours across an edge are one apart.
    #[inline]
    pub fn dot(self, a: DVec2, b: DVec2) -> f64 {
        a.dot(b) + if self == Self::Hex { 0.5 * (a.x * b.y + a.y * b.x) } else { 0.0 }
    }

    /// The straight-line length of `offset`, in tiles.
    #[inline]
    pub fn length(self, offset: DVec2) -> f64 {
        self.dot(offset, offset).sqrt()
    }

    /// The tile that holds `position`.
    pub fn tile_at(self, position: DVec2) -> IVec2 {
        let rounded = (position + 0.5).floor();
        if self != Self::Hex {
            return rounded.as_ivec2();
        }
        let third = -position.x - position.y;
        let rounded_third = (third + 0.5).floor();
        let (error, third_error) = ((rounded - position).abs(), (rounded_third - third).abs());
        // The three cube coordinates sum to zero, so the one that was rounded most gives way.
        if error.x > error.y && error.x > third_error {
            rounded.with_x(-rounded.y - rounded_third).as_ivec2()
        } else if error.y > third_error {
            rounded.with_y(-rounded.x - rounded_third).as_ivec2()
        } else {
            rounded.as_ivec2()
        }
    }
}

/// How units move on one map.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct StepRules {
    pub topology: Topology,
    pub corners: Corners,
    pub straight: u32,
    pub diagonal: u32,
    pub wrap: Wrap,
}

impl StepRules {
    /// The length of a step, in units of cost.
    #[inline]
    pub fn length(&self, dir: Dir) -> u32 {
        if self.topology.crosses_corner(dir) { self.diagonal } else { self.straight }
    }

    /// What the cheapest route from `point` into `target` costs on open ground of cost 1.
    #[inline(always)]
    pub fn distance_to(&self, point: IVec2, target: Area) -> u64 {
        if self.wrap.is_none() {
            self.unwrapped_distance(point, target)
        } else {
            self.wrapped_distance(point, target)
        }
    }

    #[inline(never)]
    fn wrapped_distance(&self, point: IVec2, target: Area) -> u64 {
        if self.topology == Topology::Hex {
            let distances = self.wrap.shifts().map(|shift| self.unwrapped_distance(point + shift, target));
            return distances.fold(u64::MAX, u64::min);
        }
        self.unwrapped_distance(self.wrap.nearest_to(point, target), target)
    }

    #[inline(always)]
    fn unwrapped_distance(&self, point: IVec2, target: Area) -> u64 {
        let gap = |at: i32, min: i32, max: i32| (min - at).max(at - max).max(0) as u64;
        let (min, max) = (target.min, target.max);
        let (x, y) = (gap(point.x, min.x, max.x), gap(point.y, min.y, max.y));
        let straight = u64::from(self.straight);
        match self.topology {
            Topology::Four => (x + y) * straight,
            Topology::Eight => x.max(y) * straight + x.min(y) * u64::from(self.diagonal - self.straight),
            Topology::Hex => x.max(y).max(gap(point.x + point.y, min.x + min.y, max.x + max.y)) * straight,
        }
    }

    /// The steps that lead from a tile onto its `open` neighbours and obey the corner rule.
    #[inline]
    pub fn moves_among(&self, open: DirSet) -> DirSet {
        if self.topology != Topology::Eight {
            return open & self.topology.dirs();
        }
        // Diagonal k lies between axis directions k and k + 1.
        let first_side = open.0 & 0x0F;
        let second_side = first_side >> 1 | (first_side & 1) << 3;
        let passable = match self.corners {
            Corners::Forbid => first_side & second_side,
            Corners::Graze => first_side | second_side,
            Corners::Allow => 0x0F,
        };
        open & DirSet(passable << 4 | 0x0F)
    }
}
