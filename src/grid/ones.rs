//! The members of a set that is kept as the bits of a word.

/// The positions of the bits that are set, lowest first.
#[inline]
pub(crate) fn ones(bits: impl Into<u64>) -> Ones {
    Ones(bits.into())
}

#[derive(Clone)]
pub(crate) struct Ones(u64);

impl Iterator for Ones {
    type Item = u32;

    #[inline]
    fn next(&mut self) -> Option<u32> {
        (self.0 != 0).then(|| {
            let position = self.0.trailing_zeros();
            self.0 &= self.0 - 1;
            position
        })
    }
}
