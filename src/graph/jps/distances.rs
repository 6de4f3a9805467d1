//! The jump distances of one tile in all directions, in one word.

use std::hint::select_unpredictable;

use wide::{i16x8, u8x16};

use super::canonical::CanonicalSuccessors;
use crate::grid::{Dir, DirSet};

/// The most steps that a [`JumpDistance`] counts.
pub(crate) const LONGEST_JUMP: u8 = 127;
/// The longest leading jump. It bounds the area that an edit can outdate.
pub(super) const LONGEST_LEAD: u8 = 63;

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
        Self(self.0 + 2 * u8::from(self.0 < 2 * LONGEST_JUMP))
    }

    /// The same for a leading jump, which lands after [`LONGEST_LEAD`] steps at the latest.
    #[inline]
    pub fn lengthened_lead(self) -> Self {
        if self.0 >= 2 * (LONGEST_LEAD - 1) { Self::landing(LONGEST_LEAD) } else { Self(self.0 + 2) }
    }
}

/// A [`JumpDistance`] for each direction.
#[derive(Clone, Copy, Default, PartialEq)]
#[repr(align(8))]
pub(crate) struct JumpDistances([u8; 8]);

impl JumpDistances {
    #[inline(always)]
    fn word(self) -> u64 {
        u64::from_le_bytes(self.0)
    }

    /// [`Self::get`], for a copy that is in a register.
    #[inline(always)]
    pub fn ahead(self, dir: Dir) -> JumpDistance {
        JumpDistance((self.word() >> (8 * dir.index())) as u8)
    }

    #[inline(always)]
    pub fn get(&self, dir: Dir) -> JumpDistance {
        JumpDistance(self.0[dir.index()])
    }

    /// [`Self::replace`], for a copy that is in a register.
    #[inline]
    pub fn with(self, dir: Dir, ahead: JumpDistance) -> Self {
        let shift = 8 * dir.index();
        Self((self.word() & !(0xFF << shift) | u64::from(ahead.0) << shift).to_le_bytes())
    }

    #[inline(always)]
    pub fn replace(&mut self, dir: Dir, ahead: JumpDistance) -> JumpDistance {
        JumpDistance(std::mem::replace(&mut self.0[dir.index()], ahead.0))
    }

    /// The directions in which a jump lands.
    #[inline]
    pub fn landings(self) -> DirSet {
        lowest_bits(self.word())
    }

    /// The directions in which a step can be taken.
    #[inline]
    pub fn open(self) -> DirSet {
        const LOW: u64 = u64::from_le_bytes([0x7F; 8]);
        lowest_bits((((self.word() & LOW) + LOW) | self.word()) >> 7)
    }

    /// With each of the jumps along `dirs` landing after so many steps at the latest.
    #[inline(always)]
    pub fn limited(self, dirs: DirSet, steps: i16x8) -> Self {
        let ahead = i16x8::from_u8x16_low(u8x16::from(u128::from(self.word()).to_le_bytes()));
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
    /// Two tests for a forced neighbour, from [`CanonicalSuccessors::forcing`].
    pub forcing: [(u16, u16); 2],
    pub sides: [Dir; 2],
}

impl JumpDirection {
    #[inline]
    pub fn new(canonical: &CanonicalSuccessors, dir: Dir) -> Self {
        Self {
            dir,
            leads: canonical.leading.has(dir),
            forcing: canonical.forcing(dir),
            sides: canonical.beside(dir),
        }
    }

    /// Whether a tile has a forced neighbour, given the legal steps from the one before and from itself.
    #[inline(always)]
    pub fn is_forced(self, [moves, next_moves]: [DirSet; 2]) -> bool {
        let is_forced = |(tested, legal): (u16, u16)| {
            let [own, before] = tested.to_le_bytes();
            (next_moves.0 & own == legal as u8) & (moves.0 & before == 0)
        };
        is_forced(self.forcing[0]) | is_forced(self.forcing[1])
    }

    /// Whether a trailing jump lands beside a leading one.
    #[inline(always)]
    pub fn ends_lead(self, distances: &JumpDistances) -> bool {
        let [left, right] = self.sides.map(|side| distances.get(side).0);
        (left | right) & u8::from(self.leads) != 0
    }

    /// The jump from a tile with these legal steps, given whether it `lands` on the next tile, and the jump from there.
    #[inline(always)]
    pub fn measure(self, moves: DirSet, lands: bool, next: JumpDistance) -> JumpDistance {
        let farther = if self.leads { next.lengthened_lead() } else { next.lengthened() };
        let ahead = select_unpredictable(lands, JumpDistance::landing(1), farther);
        select_unpredictable(moves.has(self.dir), ahead, JumpDistance::WALL)
    }
}

/// Gathers the lowest bit of each byte.
#[inline]
fn lowest_bits(word: u64) -> DirSet {
    DirSet(((word & u64::from_le_bytes([1; 8])).wrapping_mul(0x0102_0408_1020_4080) >> 56) as u8)
}
