//! Lowers the entries of one cell until neighbours differ by no more than the step between them, by the fast
//! sweeping method (Zhao, "A Fast Sweeping Method for Eikonal Equations", 2005), for all landmarks at once.
//!
//! A *cell* is a page with the first column and row of the next ones. No step leads out of it but from its rim.

use bevy::math::IVec2;
use wide::i16x16;

use super::{metric::Scale, row::Row};
use crate::{
    graph::{
        pages::PAGE,
        tiles::Grid,
        work::{self, Work},
    },
    grid::{Area, Dir},
};

/// The width of a cell with a blocked border.
const STRIDE: usize = PAGE as usize + 3;
/// A power of two, so that a mask can stand for a bounds check.
const SLOTS: usize = (STRIDE * STRIDE).next_power_of_two();
/// The directions of the neighbours that come before a tile, and by how many slots.
const EARLIER: [(Dir, usize); 4] = [
    (Dir::from_index(6), STRIDE + 1),
    (Dir::from_index(3), STRIDE),
    (Dir::from_index(7), STRIDE - 1),
    (Dir::from_index(2), 1),
];

/// The entries of every tile of a cell.
pub(super) struct Cell {
    origin: IVec2,
    entries: [i16x16; SLOTS],
    /// The length of the step to each earlier neighbour. One that is not legal counts as very long, which keeps
    /// the bounds valid.
    lengths: [[i16; SLOTS]; 4],
    /// For each diagonal one, by how much the step from it is longer than the step to it.
    rises: [[i16; SLOTS]; 2],
    /// All ones in each lane for which those count.
    directed: Row,
    open_slots: Vec<u16>,
    /// The open tiles whose entries are kept in the table.
    pub kept: Vec<IVec2>,
}

impl Cell {
    pub fn new() -> Box<Self> {
        Box::new(Self {
            origin: IVec2::ZERO,
            entries: [i16x16::MAX; _],
            lengths: [[0; _]; _],
            rises: [[0; _]; _],
            directed: Row::ZERO,
            open_slots: Vec::new(),
            kept: Vec::new(),
        })
    }

    #[inline(always)]
    fn slot(&self, point: IVec2) -> usize {
        let local = point - self.origin + 1;
        (local.y as usize * STRIDE + local.x as usize) % SLOTS
    }

    /// Reads the steps within `area`, and makes every entry as high as can be.
    pub fn load(&mut self, grid: &Grid, scale: Scale, directed: Row, area: Area) {
        (self.origin, self.directed) = (area.min, directed);
        self.entries[..STRIDE * STRIDE].fill(i16x16::MAX);
        self.open_slots.clear();
        for (indices, first) in grid.rows(area).zip((STRIDE + 1..).step_by(STRIDE)) {
            let (costs, moves) = (grid.costs_of(indices.clone()), grid.moves_of(indices.clone()));
            let known = self.open_slots.len();
            self.open_slots.resize(known + costs.len() + 1, 0);
            let count = costs.iter().zip(first..).fold(known, |count, (&cost, slot)| {
                self.open_slots[count] = slot as u16;
                count + usize::from(cost != 0)
            });
            self.open_slots.truncate(count);
            if directed != Row::ZERO {
                for (rises, (dir, _)) in self.rises.iter_mut().zip([EARLIER[0], EARLIER[2]]) {
                    let (next, extra) =
                        (grid.neighbour(indices.start, dir), scale.extra_along(grid, dir) as i16);
                    let pairs = costs.iter().zip(grid.costs_of(next..next + costs.len() as u32));
                    for (rise, (&own, &other)) in rises[first..].iter_mut().zip(pairs) {
                        *rise = extra * (i16::from(own) - i16::from(other));
                    }
                }
            }
            for (lengths, (dir, _)) in self.lengths.iter_mut().zip(EARLIER) {
                let (next, extra) = (grid.neighbour(indices.start, dir), scale.extra_along(grid, dir));
                let (lengths, others) =
                    (&mut lengths[first..][..costs.len()], grid.costs_of(next..next + costs.len() as u32));
                for (length, ((&own, &other), moves)) in
                    lengths.iter_mut().zip(costs.iter().zip(others).zip(moves))
                {
                    *length =
                        if moves.has(dir) { scale.plain_length(own, other, extra) as i16 } else { i16::MAX };
                }
                if !grid.is_regular() {
                    for (length, index) in lengths.iter_mut().zip(indices.clone()) {
                        if grid.is_irregular(index) && grid.is_open(index) {
                            *length =
                                scale.step_length(grid, index, dir).map_or(i16::MAX, |length| length as i16);
                        }
                    }
                }
            }
        }
    }

    #[inline]
    pub fn get(&self, point: IVec2) -> Row {
        Row::from_signed(self.entries[self.slot(point)])
    }

    #[inline]
    pub fn lower(&mut self, point: IVec2, row: Row) {
        let slot = self.slot(point);
        self.entries[slot] = self.entries[slot].min(row.to_signed());
    }

    /// Sweeps to and fro until a sweep lowers nothing.
    pub fn settle(&mut self, work: &mut Work) {
        for sweeps in 0.. {
            *work -= work::SPREAD * self.open_slots.len() as Work;
            let has_lowered = match (sweeps % 2 == 0, self.directed == Row::ZERO) {
                (true, true) => self.sweep::<true, false>(),
                (false, true) => self.sweep::<false, false>(),
                (true, false) => self.sweep::<true, true>(),
                (false, false) => self.sweep::<false, true>(),
            };
            if sweeps > 0 && !has_lowered {
                return;
            }
        }
    }

    fn sweep<const FORWARDS: bool, const DIRECTED: bool>(&mut self) -> bool {
        let directed = i16x16::from(self.directed.0.map(u16::cast_signed));
        let (mut changes, count) = (i16x16::ZERO, self.open_slots.len());
        for position in 0..count {
            let slot =
                usize::from(self.open_slots[if FORWARDS { position } else { count - 1 - position }]) % SLOTS;
            let old = self.entries[slot];
            let mut new = old;
            for (number, (lengths, (_, apart))) in self.lengths.iter().zip(EARLIER).enumerate() {
                let other = if FORWARDS { slot.wrapping_sub(apart) } else { slot + apart } % SLOTS;
                let later = if FORWARDS { slot } else { other };
                let mut length = i16x16::splat(lengths[later]);
                if DIRECTED && number % 2 == 0 {
                    let rise = self.rises[number / 2][later];
                    length = length
                        .saturating_add(directed & i16x16::splat(if FORWARDS { rise } else { -rise }.max(0)));
                }
                new = new.min(self.entries[other].saturating_add(length));
            }
            changes |= old ^ new;
            self.entries[slot] = new;
        }
        changes != i16x16::ZERO
    }
}
