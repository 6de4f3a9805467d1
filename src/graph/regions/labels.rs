//! Tells which tiles of one small chunk are joined to each other within it.

use bevy::math::IVec2;
use wide::u8x16;

use crate::{
    graph::tiles::Grid,
    grid::{Area, Dir, DirSet, ones},
};

/// A chunk has at most 256 tiles, so that a label fits in a byte, and a row in 16 bits.
pub(super) const CHUNK: i32 = 16;

/// One row of a chunk, with a bit for each tile.
#[derive(Clone, Copy, Default)]
struct Row {
    open: u32,
    /// The tiles that a two-way step joins to the one before, in one run.
    joined: u32,
}

impl Row {
    /// The first tile of the run that holds `x`.
    #[inline]
    fn run_start(self, x: u32) -> u32 {
        (!self.joined & ((2 << x) - 1)).ilog2()
    }
}

/// A number for each set of joined tiles in a chunk.
///
/// Each plane has one bit of every tile's label, so a chunk that is all of a piece needs none.
#[derive(Clone, Default, PartialEq)]
pub(super) struct Labels(Box<[[u16; CHUNK as usize]]>);

impl Labels {
    /// The label of an open tile, by its offset from any chunk's first.
    #[inline]
    pub fn at(&self, offset: IVec2) -> u8 {
        let IVec2 { x, y } = offset & (CHUNK - 1);
        self.0.iter().rev().fold(0, |label, plane| label << 1 | (plane[y as usize] >> x & 1) as u8)
    }

    pub fn bytes(&self) -> usize {
        size_of_val(&*self.0)
    }
}

/// The labels of the tiles of `chunk`, and how many differ.
///
/// This is union-find over the runs of each row, which are named by their first tiles.
pub(super) fn label_tiles(grid: &Grid, chunk: Area) -> (Labels, usize) {
    const WEST: Dir = Dir::from_index(2);
    let downwards = grid.connecting_dirs() & DirSet::heading(|to| to.y < 0);
    let mut parents: [u32; (CHUNK * CHUNK) as usize] = std::array::from_fn(|slot| slot as u32);
    let mut rows = [Row::default(); CHUNK as usize];
    for (y, indices) in grid.rows(chunk).enumerate() {
        let (mut open, mut two_way) = (0, [0; CHUNK as usize]);
        for ((x, index), two_way) in indices.enumerate().zip(&mut two_way) {
            open |= u32::from(grid.is_open(index)) << x;
            *two_way = (grid.moves(index) & grid.entrances(index)).0;
        }
        let towards = |dir: Dir| open & bits_at(two_way, dir.index());
        let row = Row { open, joined: towards(WEST) & open << 1 };
        rows[y] = row;
        let Some(&below) = rows.get(y.wrapping_sub(1)) else { continue };
        for dir in downwards {
            let under = |bits: u32| bits << 1 >> (1 + dir.offset().x);
            let steps = towards(dir) & under(below.open);
            // Most steps join the same two runs as the one before.
            for x in ones(steps & !(steps << 1 & row.joined & under(below.joined))) {
                let first = y as u32 * CHUNK as u32;
                let other = first - CHUNK as u32 + below.run_start(x.wrapping_add_signed(dir.offset().x));
                unite(&mut parents, first + row.run_start(x), other);
            }
        }
    }
    // A parent comes before its children, so it has been given its label by then.
    let (mut count, mut run_labels, mut planes) =
        (0, [0_u8; (CHUNK * CHUNK) as usize], [[0; CHUNK as usize]; 8]);
    for (y, row) in rows.into_iter().enumerate() {
        for x in ones(row.open & !row.joined) {
            let slot = y * CHUNK as usize + x as usize;
            let is_root = parents[slot] as usize == slot;
            run_labels[slot] = if is_root { count as u8 } else { run_labels[parents[slot] as usize] };
            count += usize::from(is_root);
            let run = ((2_u32 << (row.joined >> (x + 1)).trailing_ones()) - 1) << x;
            ones(run_labels[slot]).for_each(|plane| planes[plane as usize][y] |= run as u16);
        }
    }
    (Labels(planes[..count.next_power_of_two().ilog2() as usize].into()), count)
}

/// Gathers one bit of each byte.
#[inline]
fn bits_at(bytes: [u8; 16], bit: usize) -> u32 {
    u8x16::from((u128::from_le_bytes(bytes) << (7 - bit)).to_le_bytes()).to_bitmask()
}

#[inline]
pub(super) fn root(parents: &mut [u32], mut label: u32) -> u32 {
    while parents[label as usize] != label {
        parents[label as usize] = parents[parents[label as usize] as usize];
        label = parents[label as usize];
    }
    label
}

/// Joins two sets, under the lower of their roots.
#[inline]
pub(super) fn unite(parents: &mut [u32], a: u32, b: u32) {
    let (a, b) = (root(parents, a), root(parents, b));
    parents[a.max(b) as usize] = a.min(b);
}
