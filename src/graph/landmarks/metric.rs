//! The symmetric lengths that the landmarks' tables measure.

use crate::{
    graph::tiles::Grid,
    grid::{Dir, StepRules, Topology},
};

/// The units of the tables, chosen so that common step costs are exact in 16 bits.
#[derive(Clone, Copy)]
pub(super) struct Scale {
    /// Half of a straight step.
    pub half: u16,
    /// What a diagonal costs more than a straight step.
    pub extra: u16,
    /// The true cost of one unit, in 65,536ths.
    pub unit: u64,
}

impl Scale {
    pub fn new(rules: &StepRules) -> Self {
        let half = if rules.topology == Topology::Eight { 5 } else { 1 };
        Self {
            half: half as u16,
            extra: ((rules.diagonal - rules.straight) * 2 * half / rules.straight) as u16,
            unit: (u64::from(rules.straight) << 16) / u64::from(2 * half),
        }
    }

    /// Whether a diagonal step is counted in full.
    pub fn is_exact(self, rules: &StepRules) -> bool {
        rules.topology != Topology::Eight
            || u32::from(2 * self.half + self.extra) * rules.straight
                == u32::from(2 * self.half) * rules.diagonal
    }

    /// A true cost in units, rounded down.
    pub fn units(self, cost: u32) -> i32 {
        ((u64::from(cost) << 16) / (self.unit + 1)).min(1 << 30) as i32
    }

    pub fn extra_along(self, grid: &Grid, dir: Dir) -> u16 {
        if grid.rules.topology.crosses_corner(dir) { self.extra } else { 0 }
    }

    /// The length of a plain step between tiles of two costs. `extra` is that of its direction.
    #[inline(always)]
    pub fn plain_length(self, cost: u8, other_cost: u8, extra: u16) -> u16 {
        self.half * (u16::from(cost) + u16::from(other_cost)) + extra * u16::from(cost.min(other_cost))
    }

    /// The length of the step from an open tile, if it is legal in either direction.
    pub fn step_length(self, grid: &Grid, index: u32, dir: Dir) -> Option<u16> {
        let next = grid.next(index, dir);
        let toll = grid.toll(index, dir).min(grid.toll(next, dir.opposite()));
        let plain = self.plain_length(grid.cost(index), grid.cost(next), self.extra_along(grid, dir));
        let is_legal =
            grid.moves(index).has(dir) || grid.is_open(next) && grid.moves(next).has(dir.opposite());
        is_legal.then_some(plain + 2 * self.half * u16::from(toll))
    }

    /// The length of a link. It is negative if the link costs less than the halves of its tiles differ by.
    pub fn link_length(self, grid: &Grid, link: InnerLink) -> i32 {
        self.units(link.cost)
            + i32::from(self.half) * (i32::from(grid.cost(link.from)) - i32::from(grid.cost(link.to)))
    }
}

/// A link between two indices of one grid.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) struct InnerLink {
    pub from: u32,
    pub to: u32,
    pub cost: u32,
}

/// Each link under both of its ends, since the tables take it to lead both ways.
#[derive(Clone, Default)]
pub(super) struct LinkEnds {
    /// Sorted.
    pub list: Vec<(u32, InnerLink)>,
    /// A bit for each index that is an end. Empty without links.
    bits: Vec<u64>,
}

impl LinkEnds {
    pub fn new(grid: &Grid, links: &[InnerLink]) -> Self {
        let mut list: Vec<_> = links.iter().flat_map(|&link| [(link.from, link), (link.to, link)]).collect();
        list.sort_unstable();
        let mut bits = vec![0; if links.is_empty() { 0 } else { grid.len().div_ceil(64) }];
        list.iter().for_each(|&(index, _)| bits[index as usize / 64] |= 1 << (index % 64));
        Self { list, bits }
    }

    #[inline]
    pub fn has(&self, index: u32) -> bool {
        self.bits.get(index as usize / 64).is_some_and(|word| word >> (index % 64) & 1 != 0)
    }

    pub fn bytes(&self) -> usize {
        size_of_val(&*self.list) + size_of_val(&*self.bits)
    }

    pub fn at(&self, index: u32) -> impl Iterator<Item = InnerLink> {
        let later = &self.list[self.list.partition_point(|end| end.0 < index)..];
        later.iter().take_while(move |end| end.0 == index).map(|end| end.1)
    }
}
