//! How even the ground round each tile is, which decides how far its successors can be pruned.

use crate::grid::{Area, DirSet, Grid};

/// What lies round a tile, apart from walls.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Evenness {
    /// Only ground of its own cost. Jumps cross no other tiles.
    Even,
    /// A link, or other costs, but none so unlike its own that a right-angled turn on it could pay.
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
        let around = || DirSet::ALL.into_iter().map(|dir| grid.neighbour(index, dir)).chain([index]);
        let differs = |other| grid.is_open(other) & (u32::from(grid.cost(other)) != cost);
        if cost == 0 {
            return Self::Even;
        } else if grid.has_fences() && around().any(|other| !grid.fence(other).edges().is_empty()) {
            return Self::Fenced;
        } else if (grid.is_uniform() || grid.neighbours_where(index, differs).is_empty())
            && link_tiles.binary_search(&index).is_err()
        {
            return Self::Even;
        }
        let costs = around().map(|other| u32::from(grid.cost(other))).filter(|&cost| cost != 0);
        let (least, most) = costs.fold((cost, cost), |(least, most), cost| (least.min(cost), most.max(cost)));
        let (straight, extra) = (grid.rules.straight, grid.rules.diagonal - grid.rules.straight);
        // A diagonal beats two straight steps by way of this tile, and two straight steps beat two diagonals.
        let no_turn_pays =
            extra * most < straight * cost && straight * most < (straight + extra) * cost + extra * least;
        if no_turn_pays { Self::Gentle } else { Self::Rough }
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
        match self.bits.get(index as usize / 4).map_or(0, |byte| byte >> (index % 4 * 2) & 3) {
            0 => Evenness::Even,
            1 => Evenness::Gentle,
            2 => Evenness::Rough,
            _ => Evenness::Fenced,
        }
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
