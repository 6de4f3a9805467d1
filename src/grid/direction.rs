//! The eight lattice directions, and sets of them.

use std::ops::{BitAnd, BitOr, BitOrAssign};

use bevy::math::IVec2;

use super::ones::{Ones, ones};

const OFFSETS: [IVec2; 8] = [
    IVec2::new(1, 0),
    IVec2::new(0, 1),
    IVec2::new(-1, 0),
    IVec2::new(0, -1),
    IVec2::new(1, 1),
    IVec2::new(-1, 1),
    IVec2::new(-1, -1),
    IVec2::new(1, -1),
];

/// One of the four axis directions, counter-clockwise, or the diagonal that follows one of them.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Dir(u8);

impl Dir {
    pub const ALL: [Self; 8] = [Self(0), Self(1), Self(2), Self(3), Self(4), Self(5), Self(6), Self(7)];

    #[inline]
    pub const fn from_index(index: u8) -> Self {
        Self(index & 7)
    }

    #[inline]
    pub fn from_offset(offset: IVec2) -> Option<Self> {
        const BY_OFFSET: [[u8; 3]; 3] = [[6, 3, 7], [2, 8, 0], [5, 1, 4]];
        let position = offset.wrapping_add(IVec2::ONE).as_uvec2();
        let index = *BY_OFFSET.get(position.y as usize)?.get(position.x as usize)?;
        (index < 8).then_some(Self(index))
    }

    #[inline]
    pub const fn index(self) -> usize {
        (self.0 & 7) as usize
    }

    #[inline]
    pub const fn offset(self) -> IVec2 {
        OFFSETS[self.index()]
    }

    #[inline]
    pub const fn opposite(self) -> Self {
        Self(self.0 ^ 2)
    }

    /// The two axis directions that a diagonal lies between.
    #[inline]
    pub const fn sides(self) -> [Self; 2] {
        [Self(self.0 & 3), Self((self.0 + 1) & 3)]
    }
}

/// A set of directions. It yields the axis directions before the diagonals.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(crate) struct DirSet(pub u8);

impl DirSet {
    pub const NONE: Self = Self(0);
    pub const AXES: Self = Self(0x0F);
    pub const HEX: Self = Self(0xAF);
    pub const ALL: Self = Self(0xFF);

    #[inline]
    pub const fn of(dir: Dir) -> Self {
        Self(1 << dir.index())
    }

    #[inline]
    pub const fn has(self, dir: Dir) -> bool {
        self.0 & Self::of(dir).0 != 0
    }

    /// The directions whose offsets pass a test.
    #[inline]
    pub fn heading(test: impl Fn(IVec2) -> bool) -> Self {
        Dir::ALL.into_iter().filter(|dir| test(dir.offset())).collect()
    }

    pub const fn without(self, other: Self) -> Self {
        Self(self.0 & !other.0)
    }

    pub const fn is_empty(self) -> bool {
        self.0 == 0
    }
}

impl BitOr for DirSet {
    type Output = Self;

    #[inline]
    fn bitor(self, other: Self) -> Self {
        Self(self.0 | other.0)
    }
}

impl BitOrAssign for DirSet {
    #[inline]
    fn bitor_assign(&mut self, other: Self) {
        self.0 |= other.0;
    }
}

impl BitAnd for DirSet {
    type Output = Self;

    #[inline]
    fn bitand(self, other: Self) -> Self {
        Self(self.0 & other.0)
    }
}

impl FromIterator<Dir> for DirSet {
    #[inline]
    fn from_iter<I: IntoIterator<Item = Dir>>(dirs: I) -> Self {
        dirs.into_iter().fold(Self::NONE, |set, dir| set | Self::of(dir))
    }
}

impl IntoIterator for DirSet {
    type Item = Dir;
    type IntoIter = Dirs;

    #[inline]
    fn into_iter(self) -> Dirs {
        Dirs(ones(self.0))
    }
}

/// The members of a [`DirSet`].
#[derive(Clone)]
pub(crate) struct Dirs(Ones);

impl Iterator for Dirs {
    type Item = Dir;

    #[inline]
    fn next(&mut self) -> Option<Dir> {
        self.0.next().map(|index| Dir::from_index(index as u8))
    }
}

/// A loop over a set of directions, unrolled so that each gets its own constants and branches.
macro_rules! each_dir {
    ($dirs:expr, |$dir:ident| $body:expr) => {
        each_dir!($dirs, $dir, $body, 0 1 2 3 4 5 6 7)
    };
    ($dirs:expr, $dir:ident, $body:expr, $($index:literal)*) => {$(
        let $dir = Dir::from_index($index);
        if $dirs.has($dir) {
            $body;
        }
    )*};
}
pub(crate) use each_dir;
