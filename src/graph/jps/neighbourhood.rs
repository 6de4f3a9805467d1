//! How even the ground round each tile is, which decides how far its successors can be pruned.

use bevy::math::IVec2;

use crate::{
    graph::{pages::PageLayout, tiles::Grid},
    grid::{Area, DirSet},
};

/// What lies round a tile, apart from walls.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Neighbourhood {
    /// Only ground of its own cost. Jumps cross no other tiles.
    Even,
    /// A link, or other costs, but none so unlike its own that a right-angled turn on it could pay.
    Gentle,
    /// Any other costs.
    Rough,
    /// A tile with a step that is not plain, as one across a closed edge is.
    Irregular,
}

impl Neighbourhood {
    pub const ALL: [Self; 4] = [Self::Even, Self::Gentle, Self::Rough, Self::Irregular];

    #[inline]
    fn of(grid: &Grid, index: u32, link_tiles: &[u32]) -> Self {
        let cost = u32::from(grid.cost(index));
        let around = || DirSet::ALL.into_iter().map(|dir| grid.neighbour(index, dir)).chain([index]);
        let differs = |other| grid.is_open(other) & (u32::from(grid.cost(other)) != cost);
        if cost == 0 {
            return Self::Even;
        } else if !grid.is_regular() && around().any(|other| grid.is_irregular(other)) {
            return Self::Irregular;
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

/// A page is *patchy* if more of its tiles than this are uneven. Jumps are so short there that steps are quicker.
const MOST_UNEVEN: u16 = 12;

/// The neighbourhood of each tile of a grid, in two bits.
#[derive(Clone)]
pub(crate) struct NeighbourhoodMap {
    /// Empty until a tile is uneven, as the next is.
    bits: Vec<u8>,
    uneven_by_page: Vec<u16>,
    pages: PageLayout,
    uneven: u32,
}

impl NeighbourhoodMap {
    pub fn new(grid: &Grid) -> Self {
        Self { bits: Vec::new(), uneven_by_page: Vec::new(), pages: PageLayout::new(grid.area), uneven: 0 }
    }

    /// How many tiles are not even.
    #[inline]
    pub fn uneven(&self) -> u32 {
        self.uneven
    }

    #[inline(always)]
    pub fn is_patchy_at(&self, point: IVec2) -> bool {
        let uneven = self.uneven_by_page.get(self.pages.page_at(point) as usize);
        uneven.is_some_and(|&uneven| uneven > MOST_UNEVEN)
    }

    #[inline(always)]
    pub fn at(&self, index: u32) -> Neighbourhood {
        match self.bits.get(index as usize / 4).map_or(0, |byte| byte >> (index % 4 * 2) & 3) {
            0 => Neighbourhood::Even,
            1 => Neighbourhood::Gentle,
            2 => Neighbourhood::Rough,
            _ => Neighbourhood::Irregular,
        }
    }

    #[inline(always)]
    pub fn is_uneven(&self, index: u32) -> bool {
        self.at(index) != Neighbourhood::Even
    }

    /// Looks at the tiles of `area` again. `link_tiles` are the ends of links, sorted.
    pub fn update(&mut self, grid: &Grid, area: Area, link_tiles: &[u32]) {
        if grid.is_regular() && grid.is_uniform() && link_tiles.is_empty() && self.uneven == 0 {
            return;
        }
        self.bits.resize(grid.len().div_ceil(4), 0);
        self.uneven_by_page.resize(self.pages.len(), 0);
        grid.rows(area).flatten().for_each(|index| {
            let (old, new) = (self.at(index), Neighbourhood::of(grid, index, link_tiles));
            self.bits[index as usize / 4] ^= (old as u8 ^ new as u8) << (index % 4 * 2);
            let change = i16::from(old == Neighbourhood::Even) - i16::from(new == Neighbourhood::Even);
            if change != 0 {
                let in_page = &mut self.uneven_by_page[self.pages.page_at(grid.point(index)) as usize];
                *in_page = in_page.wrapping_add_signed(change);
                self.uneven = self.uneven.wrapping_add_signed(change.into());
            }
        });
    }

    pub fn bytes(&self) -> usize {
        self.bits.len() + size_of_val(&*self.uneven_by_page)
    }
}
