//! Jump point search: crossing even ground without putting its tiles on the open list.
//!
//! The routes that [`Pruning`] leaves turn in few places, so each tile stores how far it is to the
//! next such place in each direction. A trailing jump lands where a wall ends, and a leading one where
//! a trailing jump beside it would land. Every jump lands on a tile that is not even.

use std::{cell::Cell, ops::Range};

use bevy::math::IVec2;
use prefetch_index::prefetch_index;

use super::{
    Work,
    evenness::EvennessMap,
    nodes::Arrival,
    outlook::{Ahead, Course, Outlook},
    pruning::Pruning,
    work,
};
use crate::grid::{Area, Dir, DirSet, Grid, Topology, each_dir};

/// The most that a grid's width and height may add up to, since [`Halt`](super::halts::Halt)s are
/// measured in 16 bits.
const WIDEST: i32 = 32_000;

pub(super) struct Jumps {
    pub pruning: &'static Pruning,
    outlooks: Vec<Outlook>,
    evenness: EvennessMap,
    /// The tiles to which the leading jumps along some direction are out of date. An edit can outdate
    /// thousands, so they are repaired within the budget, and searches measure for themselves till then.
    outdated: Vec<(u32, Dir)>,
}

impl Jumps {
    /// The jumps of a grid in which every tile is blocked, if it can have any.
    pub fn new(grid: &Grid) -> Option<Self> {
        Some(Self {
            pruning: Pruning::of(&grid.rules).filter(|_| grid.area.size().element_sum() <= WIDEST)?,
            outlooks: vec![Outlook::default(); grid.len()],
            evenness: EvennessMap::default(),
            outdated: Vec::new(),
        })
    }

    /// Whether there is enough even ground for jumps to beat single steps.
    #[inline]
    pub fn pay_off(&self, grid: &Grid) -> bool {
        self.evenness.uneven() <= grid.open_tiles() / 16
    }

    pub fn is_ready(&self) -> bool {
        self.outdated.is_empty()
    }

    #[inline(always)]
    pub fn prefetch(&self, index: u32) {
        prefetch_index(&self.outlooks, index as usize);
    }

    #[inline(always)]
    pub fn is_even(&self, index: u32) -> bool {
        !self.evenness.is_uneven(index)
    }

    /// The directions worth jumping in from a tile that was entered along `arrival`.
    #[inline(always)]
    pub fn jump_directions(&self, grid: &Grid, index: u32, arrival: Arrival) -> DirSet {
        let open = self.outlooks[index as usize].open();
        arrival
            .dir()
            .map_or_else(|| grid.moves(index), |dir| self.pruning.onward(self.evenness.at(index), dir, open))
    }

    /// The same for single steps. It reads the grid, which is more compact, where that tells enough.
    #[inline(always)]
    pub fn step_directions(&self, grid: &Grid, index: u32, arrival: Arrival) -> DirSet {
        match arrival.dir() {
            Some(dir) if grid.rules.topology != Topology::Four => {
                self.pruning.onward(self.evenness.at(index), dir, grid.moves(index))
            }
            _ => self.jump_directions(grid, index, arrival),
        }
    }

    /// Where the jumps from a tile along `dirs` end.
    #[inline(always)]
    pub fn outlook(&self, grid: &Grid, index: u32, dirs: DirSet, work: &mut Work) -> Outlook {
        let stored = self.outlooks[index as usize];
        if self.is_ready() {
            return stored;
        }
        let leads = (dirs & self.pruning.leading).into_iter();
        leads.fold(stored, |outlook, dir| outlook.with(dir, self.scan(grid, index, dir, work)))
    }

    /// Measures a leading jump whose first step is legal, tile by tile.
    #[inline(never)]
    fn scan(&self, grid: &Grid, mut index: u32, dir: Dir, work: &mut Work) -> Ahead {
        let (course, mut ahead) = (Course::new(self.pruning, dir), Ahead::WALL);
        loop {
            *work -= work::SCAN;
            (index, ahead) = (grid.neighbour(index, dir), ahead.lengthened_lead());
            if course.ends_lead(self.outlooks[index as usize])
                || self.evenness.is_uneven(index)
                || ahead.lands()
            {
                return Ahead::landing(ahead.steps());
            } else if self.ahead(index, dir) == Ahead::WALL {
                return ahead;
            }
        }
    }

    /// The straight lines that a jump looks along, each by its two ends.
    pub fn sight_lines(
        &self,
        grid: &Grid,
        from: u32,
        dir: Dir,
        ahead: Ahead,
    ) -> impl Iterator<Item = [u32; 2]> {
        let line = |from, dir, ahead: Ahead| [from, grid.along(from, dir, ahead.steps().into())];
        let passed = if self.pruning.leading.has(dir) { ahead.steps() - u8::from(ahead.lands()) } else { 0 };
        (1..=passed)
            .map(move |step| grid.along(from, dir, step.into()))
            .flat_map(move |tile| {
                self.pruning.beside(dir).map(|side| line(tile, side, self.ahead(tile, side)))
            })
            .chain([line(from, dir, ahead)])
    }

    #[inline(always)]
    fn ahead(&self, index: u32, dir: Dir) -> Ahead {
        self.outlooks[index as usize].ahead(dir)
    }

    /// Follows a change to the tiles of `area`. `link_tiles` are those that a link leaves, sorted.
    pub fn update(&mut self, grid: &Grid, area: Area, link_tiles: &[u32]) {
        let touched = grid.around(area, 1);
        self.evenness.update(grid, touched, link_tiles);
        if grid.rules.topology == Topology::Four {
            self.find_corners(grid, touched);
        }
        self.sweep(grid, touched);
        for point in touched.rim() {
            let from_outside = |dir: &Dir| {
                grid.area.contains(point - dir.offset()) && !touched.contains(point - dir.offset())
            };
            for dir in grid.rules.topology.dirs().into_iter().filter(from_outside) {
                match self.pruning.leading.has(dir) {
                    true => self.outdated.push((grid.index(point), dir)),
                    false => self.pass_back(grid, grid.index(point), dir, &mut 0),
                }
            }
        }
        // With too small a budget, the list would grow for ever.
        if self.outdated.len() > grid.len() / 4 {
            self.outdated = Vec::new();
            self.sweep(grid, grid.area);
        }
    }

    pub fn repair(&mut self, grid: &Grid, work: &mut Work) {
        while *work > 0
            && let Some((index, dir)) = self.outdated.pop()
        {
            self.pass_back(grid, index, dir, work);
        }
        if self.is_ready() {
            self.outdated.shrink_to(256);
        }
    }

    /// With 4 neighbours, the diagonals of an outlook tell [`Pruning::onward`] which corners are open.
    fn find_corners(&mut self, grid: &Grid, area: Area) {
        grid.rows(area).flatten().for_each(|index| {
            for corner in (4..8).map(Dir::from_index) {
                let is_open = grid.is_open(grid.neighbour(index, corner));
                self.outlooks[index as usize]
                    .replace(corner, if is_open { Ahead::landing(1) } else { Ahead::WALL });
            }
        });
    }

    /// Measures every jump from an area. Each follows from that of the next tile, and a leading one from
    /// the trailing ones there too, which fixes the order.
    fn sweep(&mut self, grid: &Grid, area: Area) {
        let Pruning { leading, trailing, .. } = *self.pruning;
        let upwards = |least: i32| DirSet::heading(|to| to.y >= least);
        let first = [trailing & upwards(0), leading & upwards(1)];
        let second = [trailing.without(first[0]), leading.without(first[1])];
        let rows =
            grid.rows(area).rev().map(|row| (row, first)).chain(grid.rows(area).map(|row| (row, second)));
        for (row, [trailing, leading]) in rows {
            each_dir!(trailing, |dir| self.sweep_row::<false>(grid, row.clone(), dir));
            each_dir!(leading, |dir| self.sweep_row::<true>(grid, row.clone(), dir));
        }
    }

    #[inline(always)]
    fn sweep_row<const LEADS: bool>(&mut self, grid: &Grid, row: Range<u32>, dir: Dir) {
        let (course, next) =
            (Course { leads: LEADS, ..Course::new(self.pruning, dir) }, grid.neighbour(row.start, dir));
        let (first, len) = (row.start.min(next), row.len());
        let (own, ahead) = ((row.start - first) as usize, (next - first) as usize);
        let (moves, next_moves) = (grid.moves_of(row), grid.moves_of(next..next + len as u32));
        // A row can overlap the one that it follows from.
        let outlooks = Cell::from_mut(&mut self.outlooks[first as usize..]).as_slice_of_cells();
        let (outlooks, next_outlooks) = (&outlooks[own..][..len], &outlooks[ahead..][..len]);
        let (evenness, is_backwards) =
            (Some(&self.evenness).filter(|map| map.uneven() > 0), dir.offset() == IVec2::X);
        for count in 0..len {
            let x = if is_backwards { len - 1 - count } else { count };
            let is_uneven = evenness.is_some_and(|map| map.is_uneven(next + x as u32));
            let ahead = course.measure([moves[x], next_moves[x]], next_outlooks[x].get(), is_uneven);
            outlooks[x].set(outlooks[x].get().with(dir, ahead));
        }
    }

    /// Measures the jumps that lead to a tile along `dir` again, as far back as they change.
    fn pass_back(&mut self, grid: &Grid, mut next: u32, dir: Dir, work: &mut Work) {
        let course = Course::new(self.pruning, dir);
        loop {
            *work -= work::SWEEP;
            let index = grid.neighbour(next, dir.opposite());
            let moves = [index, next].map(|index| grid.moves(index));
            let new = course.measure(moves, self.outlooks[next as usize], self.evenness.is_uneven(next));
            let old = self.outlooks[index as usize].replace(dir, new);
            if new == old {
                return;
            } else if !course.leads && new.lands() != old.lands() {
                self.outdated.extend(self.pruning.beside(dir).map(|lead| (index, lead)));
            }
            next = index;
        }
    }

    pub fn bytes(&self) -> usize {
        size_of_val(&*self.outlooks) + self.evenness.bytes() + size_of_val(&*self.outdated)
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::grid::{Corners, Rules, Tile};

    #[test]
    fn edited_jumps_are_those_of_a_new_grid_both_before_and_after_their_repair() {
        let mut random = fastrand::Rng::with_seed(1);
        let area = Area::spanning(IVec2::ZERO, IVec2::new(150, 70));
        let ground = |cost: u8, area: Area| vec![Tile { cost, ..Tile::default() }; area.count() as usize];
        for topology in [Topology::Four, Topology::Eight, Topology::Hex] {
            let mut grid =
                Grid::new(area, Rules { topology, corners: Corners::Forbid, straight: 10, diagonal: 14 });
            let anew = |grid: &Grid| {
                let mut jumps = Jumps::new(grid).unwrap();
                jumps.update(grid, area, &[]);
                jumps
            };
            grid.write(area, &ground(1, area));
            let mut jumps = anew(&grid);
            for _ in 0..30 {
                let corner = IVec2::new(random.i32(0..=150), random.i32(0..=70));
                let edit = grid.around(Area::point(corner), random.i32(0..4));
                grid.write(edit, &ground([0, 0, 1, 3][random.usize(..4)], edit));
                jumps.update(&grid, edit, &[]);
                jumps.repair(&grid, &mut [0, 500, work::UNLIMITED][random.usize(..3)].clone());
                let fresh = anew(&grid);
                for index in grid.rows(area).flatten() {
                    let dirs = grid.moves(index);
                    let [old, new] = [&jumps, &fresh].map(|jumps| jumps.outlook(&grid, index, dirs, &mut 0));
                    assert!(old == new, "{topology:?} at {}", grid.point(index));
                }
            }
        }
    }
}
