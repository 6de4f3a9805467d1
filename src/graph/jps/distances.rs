//! The jump distances of one tile in all directions, in one word.

use std::hint::select_unpredictable;

use wide::{i16x8, u8x16};

use super::canonical::CanonicalSuccessors;
use crate::grid::{Dir, DirSet};

/// The most steps that a [`JumpDistance`] counts.
pub(crate) const LONGEST_JUMP: u8 = 127;
/// The longest leading jump. It bounds the area that an edit can outdate.
const LONGEST_LEAD: u8 = 63;

/// What lies in one direction: twice the steps that can be taken, plus 1 if the jump *lands* on a
/// tile that is worth expanding, and does not just run into a wall. The steps saturate.
#[derive(Clone, Copy, Default, PartialEq, Eq)]
pub(crate) struct JumpDistance(u8);

impl JumpDistance {
    pub const WALL: Self = Self(0);

    #[inline]
    pub const fn landing(steps: u8) -> Self {
        Self(2 * steps + 1)
    }

    #[inline]
    pub fn lands(self) -> bool {
        self.0 & 1 != 0
    }

    #[inline]
    pub fn steps(self) -> u8 {
        self.0 >> 1
    }

    /// The same jump from one tile further back.
    #[inline]
    pub fn lengthened(self) -> Self {
        Self(self.0 + 2 * u8::from(self.steps() < LONGEST_JUMP))
    }

    /// The same for a leading jump, which lands after [`LONGEST_LEAD`] steps at the latest.
    #[inline]
    pub fn lengthened_lead(self) -> Self {
        if self.steps() + 1 >= LONGEST_LEAD { Self::landing(LONGEST_LEAD) } else { Self(self.0 + 2) }
    }
}

/// A [`JumpDistance`] for each direction.
#[derive(Clone, Copy, Default, PartialEq)]
pub(crate) struct JumpDistances(u64);

impl JumpDistances {
    #[inline]
    pub fn ahead(self, dir: Dir) -> JumpDistance {
        JumpDistance((self.0 >> (8 * dir.index())) as u8)
    }

    #[inline]
    pub fn with(self, dir: Dir, ahead: JumpDistance) -> Self {
        let shift = 8 * dir.index();
        Self(self.0 & !(0xFF << shift) | u64::from(ahead.0) << shift)
    }

    #[inline]
    pub fn replace(&mut self, dir: Dir, ahead: JumpDistance) -> JumpDistance {
        std::mem::replace(self, self.with(dir, ahead)).ahead(dir)
    }

    /// The directions in which a jump lands.
    #[inline]
    pub fn landings(self) -> DirSet {
        lowest_bits(self.0)
    }

    /// The directions in which a step can be taken.
    #[inline]
    pub fn open(self) -> DirSet {
        const LOW: u64 = u64::from_le_bytes([0x7F; 8]);
        lowest_bits((((self.0 & LOW) + LOW) | self.0) >> 7)
    }

    /// With each of the jumps along `dirs` landing after so many steps at the latest.
    #[inline(always)]
    pub fn limited(self, dirs: DirSet, steps: i16x8) -> Self {
        let ahead = i16x8::from_u8x16_low(u8x16::from(u128::from(self.0).to_le_bytes()));
        let too_long = dirs.without(DirSet((steps + steps).simd_gt(ahead).to_bitmask() as u8));
        too_long.into_iter().fold(self, |distances, dir| {
            distances.with(dir, JumpDistance::landing(steps.as_array()[dir.index()] as u8))
        })
    }
}

/// How a jump in one direction follows from the next tile's jump distances.
#[derive(Clone, Copy)]
pub(crate) struct JumpDirection {
    pub dir: Dir,
    pub leads: bool,
    pub across: DirSet,
    /// The bits of an jump distances that say whether the jumps beside this one land.
    pub sides: u64,
}

impl JumpDirection {
    #[inline]
    pub fn new(canonical: &CanonicalSuccessors, dir: Dir) -> Self {
        let sides = canonical.beside(dir).into_iter().fold(0, |bits, side| bits | 1 << (8 * side.index()));
        Self { dir, leads: canonical.leading.has(dir), across: canonical.across(dir), sides }
    }

    /// Whether a leading jump lands on an even tile.
    #[inline]
    pub fn ends_lead(self, distances: JumpDistances) -> bool {
        distances.0 & self.sides != 0
    }

    /// The jump from a tile, given the legal steps from it and from the next.
    #[inline(always)]
    pub fn measure(
        self,
        [moves, next_moves]: [DirSet; 2],
        next: JumpDistances,
        is_uneven: bool,
    ) -> JumpDistance {
        let (lands, farther) = if self.leads {
            (self.ends_lead(next), next.ahead(self.dir).lengthened_lead())
        } else {
            (!(next_moves & self.across).without(moves).is_empty(), next.ahead(self.dir).lengthened())
        };
        let ahead = select_unpredictable(lands | is_uneven, JumpDistance::landing(1), farther);
        select_unpredictable(moves.has(self.dir), ahead, JumpDistance::WALL)
    }
}

/// Gathers the lowest bit of each byte.
#[inline]
fn lowest_bits(word: u64) -> DirSet {
    DirSet(((word & u64::from_le_bytes([1; 8])).wrapping_mul(0x0102_0408_1020_4080) >> 56) as u8)
}
