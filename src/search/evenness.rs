//! How even the ground round each tile is, which decides how far its successors can be pruned.

use crate::grid::{Area, Grid};

/// What lies round a tile, apart from walls.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Evenness {
    /// Only ground of its own cost. Jumps cross no other tiles.
    Even,
    /// A link, or other costs, but none so high that a diagonal step loses to a turn on this tile.
    Gentle,
    Rough,
    /// A closed edge.
    Fenced,
}

impl Evenness {
    pub const ALL: [Self; 4] = [Self::Even, Self::Gentle, Self::Rough, Self::Fenced];

    #[inline]
    fn of(grid: &Grid, index: u32, link_tiles: &[u32]) -> Self {
        let cost = u32::from(grid.cost(index));
        let any = |test: &dyn Fn(u32) -> bool| test(index) || !grid.neighbours_where(index, test).is_empty();
        let differs = |other| grid.is_open(other) & (u32::from(grid.cost(other)) != cost);
        let (straight, diagonal) = (grid.rules.straight, grid.rules.diagonal);
        if cost == 0 {
            Self::Even
        } else if grid.has_fences() && any(&|other| !grid.fence(other).edges().is_empty()) {
            Self::Fenced
        } else if (grid.is_uniform() || grid.neighbours_where(index, differs).is_empty())
            && link_tiles.binary_search(&index).is_err()
        {
            Self::Even
        } else if any(&|other| (diagonal - straight) * u32::from(grid.cost(other)) >= straight * cost) {
            Self::Rough
        } else {
            Self::Gentle
        }
    }
}

/// The evenness of each tile of a grid, in two bits.
#[derive(Default)]
pub(super) struct EvennessMap {
    /// Empty until a tile is uneven.
    bits: Vec<u8>,
    uneven: u32,
}

impl EvennessMap {
    /// How many tiles are not even.
    #[inline]
    pub fn uneven(&self) -> u32 {
        self.uneven
    }

    #[inline(always)]
    pub fn at(&self, index: u32) -> Evenness {
        let byte = self.bits.get(index as usize / 4);
        byte.map_or(Evenness::Even, |byte| Evenness::ALL[usize::from(byte >> (index % 4 * 2) & 3)])
    }

    #[inline(always)]
    pub fn is_uneven(&self, index: u32) -> bool {
        self.at(index) != Evenness::Even
    }

    /// Looks at the tiles of `area` again. `link_tiles` are those that a link leaves, sorted.
    pub fn update(&mut self, grid: &Grid, area: Area, link_tiles: &[u32]) {
        if !grid.has_fences() && grid.is_uniform() && link_tiles.is_empty() && self.uneven == 0 {
            return;
        }
        self.bits.resize(grid.len().div_ceil(4), 0);
        grid.rows(area).flatten().for_each(|index| {
            let (old, new) = (self.at(index), Evenness::of(grid, index, link_tiles));
            self.bits[index as usize / 4] ^= (old as u8 ^ new as u8) << (index % 4 * 2);
            self.uneven = self.uneven + u32::from(new != Evenness::Even) - u32::from(old != Evenness::Even);
        });
    }

    pub fn bytes(&self) -> usize {
        self.bits.len()
    }
}
