//! A tile as a search sees it, and what an edit did to some.

use super::{area::Area, direction::DirSet};

/// The closed edges of a tile.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(crate) struct Fence {
    pub no_exit: DirSet,
    pub no_entry: DirSet,
}

impl Fence {
    pub fn edges(self) -> DirSet {
        self.no_exit | self.no_entry
    }

    pub fn union(self, other: Self) -> Self {
        Self { no_exit: self.no_exit | other.no_exit, no_entry: self.no_entry | other.no_entry }
    }
}

/// A tile as one kind of unit sees it.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(crate) struct Tile {
    /// Zero when blocked.
    pub cost: u8,
    pub fence: Fence,
}

impl Tile {
    /// Whether one cost is above another. Wrapping ranks a blocked tile above all.
    #[inline]
    pub fn is_dearer(cost: u8, other: u8) -> bool {
        cost.wrapping_sub(1) > other.wrapping_sub(1)
    }
}

/// How many straight steps more each step out of a tile costs, by direction.
pub(crate) type Tolls = [u8; 8];

/// What a write did to a grid.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Change {
    /// Holds every tile that differs.
    pub area: Area,
    /// Some step became legal or cheaper.
    pub eased: bool,
    /// Some step became illegal or dearer.
    pub hindered: bool,
    /// Some step became legal or illegal.
    pub rewired: bool,
}

impl Change {
    pub fn union(self, other: Self) -> Self {
        Self {
            area: self.area.union(other.area),
            eased: self.eased | other.eased,
            hindered: self.hindered | other.hindered,
            rewired: self.rewired | other.rewired,
        }
    }

    /// A change of which nothing is known but where it was.
    pub fn anything(area: Area) -> Self {
        Self { area, eased: true, hindered: true, rewired: true }
    }
}
