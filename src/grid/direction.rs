//! The eight lattice directions, and sets of them.

use std::ops::{BitAnd, BitOr, BitOrAssign};

use bevy::math::IVec2;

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
    #[inline]
    pub const fn from_index(index: u8) -> Self {
        Self(index & 7)
    }

    pub fn from_offset(offset: IVec2) -> Option<Self> {
        DirSet::ALL.into_iter().find(|dir| dir.offset() == offset)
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
    pub const fn is_diagonal(self) -> bool {
        self.0 >= 4
    }

    /// Turned counter-clockwise by so many right angles.
    #[inline]
    pub const fn turned(self, quarters: u8) -> Self {
        Self(self.0 & 4 | (self.0 + quarters) & 3)
    }

    #[inline]
    pub const fn opposite(self) -> Self {
        self.turned(2)
    }

    /// The two axis directions that a diagonal lies between.
    #[inline]
    pub const fn sides(self) -> [Self; 2] {
        [Self(self.0 & 3), Self((self.0 + 1) & 3)]
    }

    /// The diagonal half a right angle counter-clockwise of an axis direction.
    #[inline]
    pub const fn next_diagonal(self) -> Self {
        Self(self.0 | 4)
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
        Dirs(self.0.into())
    }
}

/// The members of a [`DirSet`].
#[derive(Clone)]
pub(crate) struct Dirs(u32);

impl Iterator for Dirs {
    type Item = Dir;

    #[inline]
    fn next(&mut self) -> Option<Dir> {
        (self.0 != 0).then(|| {
            let dir = Dir::from_index(self.0.trailing_zeros() as u8);
            self.0 &= self.0 - 1;
            dir
        })
    }
}
