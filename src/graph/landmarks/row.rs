//! One distance for each landmark, which vector instructions work on at once.

use std::array;

use wide::{i16x16, u16x16};

pub(super) const LANES: usize = 16;

/// One number for each landmark. The operations compile to vector instructions.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[repr(align(32))]
pub(crate) struct Row(pub [u16; LANES]);

impl Row {
    pub const ZERO: Self = Self([0; LANES]);
    pub const MAX: Self = Self([u16::MAX; LANES]);

    #[inline(always)]
    pub fn zip(self, other: Self, combine: impl Fn(u16, u16) -> u16) -> Self {
        Self(array::from_fn(|lane| combine(self.0[lane], other.0[lane])))
    }

    #[inline(always)]
    pub fn map(self, change: impl Fn(u16) -> u16) -> Self {
        Self(self.0.map(change))
    }

    /// In the same order, as signed numbers. Their minimum is a single instruction on every x86-64.
    #[inline(always)]
    pub fn to_signed(self) -> i16x16 {
        i16x16::from(self.0.map(u16::cast_signed)) ^ i16x16::MIN
    }

    #[inline(always)]
    pub fn from_signed(signed: i16x16) -> Self {
        Self((signed ^ i16x16::MIN).to_array().map(i16::cast_unsigned))
    }

    /// All ones in one lane.
    pub fn lane(lane: usize) -> Self {
        Self(array::from_fn(|other| if other == lane { u16::MAX } else { 0 }))
    }

    /// The same in each lane, or as much of it as fits.
    #[inline(always)]
    pub fn splat(length: u32) -> Self {
        Self([length.min(u16::MAX.into()) as u16; _])
    }

    #[inline(always)]
    pub fn sum(self, other: Self) -> Self {
        Self::from_lanes(self.lanes().saturating_add(other.lanes()))
    }

    /// Each entry after a step of `length`.
    #[inline(always)]
    pub fn plus(self, length: u16) -> Self {
        self.sum(Self([length; _]))
    }

    /// How far each entry is above that of `other`, or else zero.
    #[inline(always)]
    pub fn above(self, other: Self) -> Self {
        Self::from_lanes(self.lanes().saturating_sub(other.lanes()))
    }

    /// The higher of each two entries. SSE2 has no instruction for that, but has one for this difference.
    #[inline(always)]
    pub fn highest(self, other: Self) -> Self {
        Self::from_lanes(other.lanes().saturating_sub(self.lanes()) + self.lanes())
    }

    #[inline(always)]
    pub fn lowest(self, other: Self) -> Self {
        Self::from_lanes(self.lanes() - self.lanes().saturating_sub(other.lanes()))
    }

    #[inline(always)]
    fn lanes(self) -> u16x16 {
        self.0.into()
    }

    #[inline(always)]
    fn from_lanes(lanes: u16x16) -> Self {
        Self(lanes.to_array())
    }

    /// With zero in all other lanes than these.
    #[inline(always)]
    pub fn only(self, lanes: Self) -> Self {
        self.zip(lanes, |entry, lane| entry & lane)
    }

    /// With the highest entry in all other lanes than these.
    #[inline(always)]
    pub fn or_max(self, lanes: Self) -> Self {
        self.zip(lanes, |entry, lane| entry | !lane)
    }

    #[inline(always)]
    pub fn largest(self) -> u16 {
        self.to_signed().reduce_max().cast_unsigned() ^ 0x8000
    }
}
