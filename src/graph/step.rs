//! The step rule: whether a step is legal, and what it costs.
//!
//! [`Grid::step_rule`] is its only statement. The grid caches its results for each tile, and marks a tile
//! as *irregular* where they are not the plain ones, as it does on the seam of a wrapped map. Jumps, pruning and
//! smoothing keep off irregular tiles, so they obey any rule that is added here.

use std::ops::Range;

use bevy::math::IVec2;

use super::{
    filter::QueryFilter,
    nav_grid::NavGrid,
    tiles::{EXCEPTION, Grid},
};
use crate::grid::{Corners, Dir, DirSet, Site, each_dir};

impl Grid {
    /// What the step from `from` along `dir` costs, or `None` if it is illegal. `moves` is what
    /// [`StepRules::moves_among`] makes of the open neighbours, and `tile_cost` is the cost of the one that is
    /// entered. `EDGES` may be false only on a grid that has no fences and no tolls.
    ///
    /// The heuristics rely on no step being legal that `moves` leaves out, and on none being cheaper than
    /// [`Self::plain_cost`].
    #[inline(always)]
    fn step_rule<const EDGES: bool>(&self, from: u32, dir: Dir, moves: DirSet, tile_cost: u8) -> Option<u32> {
        if !moves.has(dir) || EDGES && self.has_fences() && self.is_fenced(from, dir) {
            return None;
        }
        let toll = if EDGES { self.rules.straight * u32::from(self.toll(from, dir)) } else { 0 };
        Some(self.plain_cost(dir, tile_cost) + toll)
    }

    /// What a step from a regular tile costs.
    #[inline(always)]
    pub fn plain_cost(&self, dir: Dir, tile_cost: u8) -> u32 {
        self.length(dir) * u32::from(tile_cost)
    }

    /// What a step costs that is known to be legal.
    #[inline(always)]
    pub fn step_cost(&self, from: u32, dir: Dir, tile_cost: u8) -> u32 {
        let plain = self.plain_cost(dir, tile_cost);
        if !self.has_exception(from) {
            return plain;
        }
        let cost = self.step_rule::<true>(from, dir, DirSet::ALL, tile_cost).unwrap_or(plain);
        debug_assert!(cost >= plain, "a step that is cheaper than a plain one makes the heuristics too high");
        cost
    }

    /// The legal steps out of a tile: each one's direction, the tile that it enters, and its cost.
    #[inline(always)]
    pub fn steps_from(&self, from: u32) -> impl Iterator<Item = (Dir, u32, u32)> {
        self.moves(from).into_iter().map(
            #[inline(always)]
            move |dir| {
                let next = self.next(from, dir);
                (dir, next, self.step_cost(from, dir, self.cost(next)))
            },
        )
    }

    /// Whether no tile has ever been irregular.
    #[inline]
    pub fn is_regular(&self) -> bool {
        self.irregular.is_empty()
    }

    #[inline]
    pub fn is_irregular(&self, index: u32) -> bool {
        self.irregular.get(index as usize).is_some_and(|&flags| flags != 0)
    }

    /// Whether a tile is irregular for the step rule's sake, and not only for lying on the seam.
    #[inline]
    pub fn has_exception(&self, index: u32) -> bool {
        self.irregular.get(index as usize).is_some_and(|flags| flags & EXCEPTION != 0)
    }

    /// The directions that decide what is connected. Any other legal step can be made of these.
    pub fn connecting_dirs(&self) -> DirSet {
        let topology = self.rules.topology;
        if self.rules.corners == Corners::Allow || !self.is_two_way {
            topology.dirs()
        } else {
            topology.edges()
        }
    }

    /// A diagonal is stopped by any of the four edges that meet at the corner it crosses.
    #[inline(never)]
    pub(super) fn is_fenced(&self, index: u32, dir: Dir) -> bool {
        let closed = |from: u32, dir: Dir| {
            self.fence(from).no_exit.has(dir) || self.fence(self.next(from, dir)).no_entry.has(dir.opposite())
        };
        if !self.rules.topology.crosses_corner(dir) {
            return closed(index, dir);
        }
        let [a, b] = dir.sides();
        closed(index, a)
            || closed(index, b)
            || closed(self.next(index, a), b)
            || closed(self.next(index, b), a)
    }

    /// Stores the results of the rule for a row of tiles, in passes that compile to vector instructions.
    pub(super) fn cache_steps(&mut self, row: Range<u32>) {
        let span = |offset: i32| {
            row.start.wrapping_add_signed(offset) as usize..row.end.wrapping_add_signed(offset) as usize
        };
        let mut all_moves = std::mem::take(&mut self.moves);
        // It first holds the open neighbours of each tile.
        let moves = &mut all_moves[span(0)];
        moves.fill(DirSet::NONE);
        for dir in DirSet::ALL {
            for (open, &cost) in moves.iter_mut().zip(&self.costs[span(self.offsets[dir.index()])]) {
                *open |= if cost == 0 { DirSet::NONE } else { DirSet::of(dir) };
            }
        }
        let (rules, mut exceptions) = (self.rules, Vec::new());
        if !rules.wrap.is_none() {
            for (index, open) in row.clone().zip(&mut *moves).filter(|&(index, _)| self.is_on_seam(index)) {
                *open = self.neighbours_where(index, |other| self.is_open(other));
            }
        }
        moves.iter_mut().for_each(|open| *open = rules.moves_among(*open));
        let find = if self.has_fences() || self.has_tolls() {
            Self::find_exceptions::<true>
        } else {
            Self::find_exceptions::<false>
        };
        find(self, row.clone(), moves, &mut exceptions);
        self.irregular.get_mut(span(0)).unwrap_or_default().iter_mut().for_each(|flags| *flags &= !EXCEPTION);
        for (index, illegal) in exceptions {
            self.irregular.resize(self.costs.len(), 0);
            self.irregular[index] |= EXCEPTION;
            self.is_two_way &= illegal.is_empty();
            all_moves[index] = all_moves[index].without(illegal);
        }
        self.moves = all_moves;
    }

    /// Lists the tiles of a row for which the rule is not the plain one, with each step that it makes illegal.
    /// Where no rule can apply, the compiler removes most of this.
    fn find_exceptions<const EDGES: bool>(
        &self,
        row: Range<u32>,
        moves: &[DirSet],
        exceptions: &mut Vec<(usize, DirSet)>,
    ) {
        each_dir!(DirSet::ALL, |dir| {
            let costs = &self.costs[self.neighbour(row.start, dir) as usize..];
            for ((&moves, &cost), index) in moves.iter().zip(costs).zip(row.clone()) {
                let step = self.step_rule::<EDGES>(index, dir, moves, cost);
                if moves.has(dir) && step != Some(self.plain_cost(dir, cost)) {
                    exceptions
                        .push((index as usize, if step.is_none() { DirSet::of(dir) } else { DirSet::NONE }));
                }
            }
        });
    }
}

impl NavGrid {
    /// What entering a place costs under a filter. Zero when blocked or outside.
    #[inline]
    pub fn cost_at(&self, point: IVec2, filter: &QueryFilter) -> u8 {
        let point = self.grid.rules.wrap.fold(point);
        filter.at(Site { map: self.map, point }).cost(self.grid.cost_at(point))
    }

    /// What the step from a place costs under a filter, or `None` if it is illegal.
    #[inline]
    pub fn step(&self, from: IVec2, dir: Dir, filter: &QueryFilter) -> Option<u32> {
        let (grid, index) = (&self.grid, self.grid.index_of(from)?);
        if !filter.is_empty() {
            return self
                .steps(grid.rules.wrap.fold(from), filter)
                .find(|step| step.0 == dir)
                .map(|(_, cost)| cost);
        }
        grid.moves(index).has(dir).then(|| grid.step_cost(index, dir, grid.cost(grid.next(index, dir))))
    }

    /// The legal steps from a place inside the grid under a filter, with their costs.
    #[inline]
    pub fn steps(&self, from: IVec2, filter: &QueryFilter) -> impl Iterator<Item = (Dir, u32)> + use<'_> {
        let (grid, index) = (&self.grid, self.grid.index(from));
        let marks = filter.around(Site { map: self.map, point: from });
        let costs = Dir::ALL.map(|dir| marks[dir.index()].cost(grid.cost(grid.next(index, dir))));
        let moves =
            grid.rules.moves_among(Dir::ALL.into_iter().filter(|dir| costs[dir.index()] != 0).collect());
        grid.moves(index).into_iter().filter_map(move |dir| {
            Some((dir, grid.step_rule::<true>(index, dir, moves, costs[dir.index()])?))
        })
    }

    /// Calls `each` with the same steps, and the index and the point that each leads to.
    #[inline(always)]
    pub fn for_each_step(&self, from: u32, filter: &QueryFilter, mut each: impl FnMut(Dir, u32, IVec2, u32)) {
        let (grid, point) = (&self.grid, self.grid.point(from));
        let after = |dir: Dir| grid.rules.wrap.fold(point + dir.offset());
        if filter.is_empty() {
            for (dir, next, cost) in grid.steps_from(from) {
                each(dir, next, after(dir), cost);
            }
        } else {
            for (dir, cost) in self.steps(point, filter) {
                each(dir, grid.next(from, dir), after(dir), cost);
            }
        }
    }

    /// Whether a step of a unit of size 1 would lead between two tiles, if the second were open.
    pub fn is_in_reach(&self, from: IVec2, dir: Dir, filter: &QueryFilter) -> bool {
        let tiles = self.tiles();
        let Some(index) = tiles.index_of(from) else { return false };
        let is_open = |other| {
            tiles.is_open(other)
                && !filter.at(Site { map: self.map, point: tiles.point(other) }).blocks_tile()
        };
        tiles
            .step_rule::<true>(
                index,
                dir,
                tiles.rules.moves_among(tiles.neighbours_where(index, is_open) | DirSet::of(dir)),
                1,
            )
            .is_some()
    }

    /// Whether a unit can cross into a tile that touches its own. With 4 neighbours, a smoothed route may
    /// pass through a corner where no step does.
    pub fn can_cross(&self, from: IVec2, dir: Dir, filter: &QueryFilter) -> bool {
        if self.grid.rules.topology.dirs().has(dir) {
            return self.step(from, dir, filter).is_some();
        }
        let is_open = |index| self.cost_at(self.grid.point(index), filter) != 0;
        self.grid.index_of(from).is_some_and(|index| self.grid.lets_through(index, dir, is_open))
    }
}
