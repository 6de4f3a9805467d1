//! One distance for each landmark, which vector instructions work on at once.

use std::array;

pub(super) const LANES: usize = 16;

/// One number for each landmark. The operations compile to vector instructions.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[repr(align(32))]
pub(super) struct Row(pub [u16; LANES]);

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

    #[inline(always)]
    pub fn largest(self) -> u16 {
        // Signed, because that maximum is a single instruction on every x86-64.
        let signed = self.0.map(|value| (value ^ 0x8000) as i16);
        signed.into_iter().fold(i16::MIN, i16::max) as u16 ^ 0x8000
    }
}
