//! The step rule: whether a step is legal, and what it costs.
//!
//! [`Grid::step_rule`] is its only statement. The grid caches its results for each tile, and marks a tile
//! as *irregular* where they are not the plain ones. Jumps, pruning and smoothing keep off irregular
//! tiles, so they obey any rule that is added here.

use std::ops::Range;

use bevy::math::IVec2;

use super::{filter::QueryFilter, nav_grid::NavGrid, tiles::Grid};
use crate::grid::{Corners, Dir, DirSet, Site};

impl Grid {
    /// What the step from `from` along `dir` costs, or `None` if it is illegal. `moves` is what
    /// [`StepRules::moves_among`] makes of the open neighbours, and `tile_cost` is the cost of the one that is
    /// entered. `FENCED` may be false only on a grid that has no fences.
    ///
    /// The heuristics rely on no step being legal that `moves` leaves out, and on none being cheaper than
    /// [`Self::plain_cost`].
    #[inline(always)]
    fn step_rule<const FENCED: bool>(
        &self,
        from: u32,
        dir: Dir,
        moves: DirSet,
        tile_cost: u8,
    ) -> Option<u32> {
        if !moves.has(dir) || FENCED && self.has_fences() && self.is_fenced(from, dir) {
            return None;
        }
        Some(self.plain_cost(dir, tile_cost))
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
        if !self.is_irregular(from) {
            return plain;
        }
        let cost = self.step_rule::<true>(from, dir, DirSet::ALL, tile_cost).unwrap_or(plain);
        debug_assert!(cost >= plain, "a step that is cheaper than a plain one makes the heuristics too high");
        cost
    }

    /// Whether no tile has ever been irregular, so that each step can be taken both ways.
    #[inline]
    pub fn is_regular(&self) -> bool {
        self.irregular.is_empty()
    }

    #[inline]
    pub fn is_irregular(&self, index: u32) -> bool {
        self.irregular.get(index as usize) == Some(&true)
    }

    /// The directions that decide what is connected. Any other legal step can be made of these.
    pub fn connecting_dirs(&self) -> DirSet {
        let topology = self.rules.topology;
        if self.rules.corners == Corners::Allow || !self.is_regular() {
            topology.dirs()
        } else {
            topology.edges()
        }
    }

    /// A diagonal is stopped by any of the four edges that meet at the corner it crosses.
    #[inline(never)]
    pub(super) fn is_fenced(&self, index: u32, dir: Dir) -> bool {
        let closed = |from: u32, dir: Dir| {
            self.fence(from).no_exit.has(dir)
                || self.fence(self.neighbour(from, dir)).no_entry.has(dir.opposite())
        };
        if !self.rules.topology.crosses_corner(dir) {
            return closed(index, dir);
        }
        let [a, b] = dir.sides();
        closed(index, a)
            || closed(index, b)
            || closed(self.neighbour(index, a), b)
            || closed(self.neighbour(index, b), a)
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
        moves.iter_mut().for_each(|open| *open = rules.moves_among(*open));
        let find =
            if self.has_fences() { Self::find_exceptions::<true> } else { Self::find_exceptions::<false> };
        find(self, row.clone(), moves, &mut exceptions);
        self.irregular.get_mut(span(0)).unwrap_or_default().fill(false);
        for (index, illegal) in exceptions {
            self.irregular.resize(self.costs.len(), false);
            (self.irregular[index], all_moves[index]) = (true, all_moves[index].without(illegal));
        }
        self.moves = all_moves;
    }

    /// Lists the tiles of a row for which the rule is not the plain one, with each step that it makes illegal.
    /// Where no rule can apply, the compiler removes most of this.
    fn find_exceptions<const FENCED: bool>(
        &self,
        row: Range<u32>,
        moves: &[DirSet],
        exceptions: &mut Vec<(usize, DirSet)>,
    ) {
        for dir in DirSet::ALL {
            let costs = &self.costs[self.neighbour(row.start, dir) as usize..];
            for ((&moves, &cost), index) in moves.iter().zip(costs).zip(row.clone()) {
                let step = self.step_rule::<FENCED>(index, dir, moves, cost);
                if moves.has(dir) && step != Some(self.plain_cost(dir, cost)) {
                    exceptions
                        .push((index as usize, if step.is_none() { DirSet::of(dir) } else { DirSet::NONE }));
                }
            }
        }
    }
}

impl NavGrid {
    /// What entering a place costs under a filter. Zero when blocked or outside.
    #[inline]
    pub fn cost_at(&self, point: IVec2, filter: &QueryFilter) -> u8 {
        filter.at(Site { map: self.map, point }).cost(self.grid.cost_at(point))
    }

    /// What the step from a place costs under a filter, or `None` if it is illegal.
    #[inline]
    pub fn step(&self, from: IVec2, dir: Dir, filter: &QueryFilter) -> Option<u32> {
        let (grid, index) = (&self.grid, self.grid.index_of(from)?);
        if !filter.is_empty() {
            return self.steps(from, filter).find(|step| step.0 == dir).map(|(_, cost)| cost);
        }
        grid.moves(index).has(dir).then(|| grid.step_cost(index, dir, grid.cost(grid.neighbour(index, dir))))
    }

    /// The legal steps from a place inside the grid under a filter, with their costs.
    #[inline]
    pub fn steps(&self, from: IVec2, filter: &QueryFilter) -> impl Iterator<Item = (Dir, u32)> + use<'_> {
        let (grid, index) = (&self.grid, self.grid.index(from));
        let marks = filter.around(Site { map: self.map, point: from });
        let costs = Dir::ALL.map(|dir| marks[dir.index()].cost(grid.cost(grid.neighbour(index, dir))));
        let moves =
            grid.rules.moves_among(Dir::ALL.into_iter().filter(|dir| costs[dir.index()] != 0).collect());
        grid.moves(index).into_iter().filter_map(move |dir| {
            Some((dir, grid.step_rule::<true>(index, dir, moves, costs[dir.index()])?))
        })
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
