//! The flat arrays that a search reads: each tile's cost, and the cached results of the step rule.

use std::{borrow::Cow, ops::Range};

use bevy::math::IVec2;
use prefetch_index::prefetch_index;

use crate::grid::{Area, Change, Dir, DirSet, Fence, StepRules, Tile, Tolls};

/// The step rule closes some step from the tile, or makes it dearer.
pub(super) const EXCEPTION: u8 = 1;
/// Some step from the tile crosses the seam of a wrapped map.
pub(super) const SEAM: u8 = 2;

/// A rectangle of tiles inside a blocked border, which saves every bounds check on neighbours.
#[derive(Clone)]
pub(crate) struct Grid {
    pub rules: StepRules,
    pub area: Area,
    stride: u32,
    pub(super) offsets: [i32; 8],
    lengths: [u32; 8],
    pub(super) costs: Vec<u8>,
    /// Also kept for blocked tiles, since a unit may walk out of one.
    pub(super) moves: Vec<DirSet>,
    /// Why each tile has a step that is not [plain](Self::plain_cost). Empty until one has.
    pub(super) irregular: Vec<u8>,
    /// No step has ever been closed between open tiles, so each can be taken both ways.
    pub(super) is_two_way: bool,
    /// Empty until the first edge is closed.
    fences: Vec<Fence>,
    /// Empty until the first step has a toll.
    tolls: Vec<Tolls>,
    /// The highest toll that there has been.
    most_toll: u8,
    tile_count: u32,
    tiles_by_cost: [u32; 256],
    min_cost: u8,
    is_uniform: bool,
}

impl Grid {
    /// A grid in which every tile is blocked.
    pub fn new(area: Area, rules: StepRules) -> Self {
        let padded = area.grown(1);
        let (stride, len) = (padded.size().x, padded.count() as usize);
        let mut tiles_by_cost = [0; 256];
        tiles_by_cost[0] = area.count() as u32;
        let seam = |point| if area.contains(point) && rules.wrap.is_on_seam(point) { SEAM } else { 0 };
        Self {
            rules,
            area,
            stride: stride as u32,
            offsets: Dir::ALL.map(|dir| dir.offset().dot(IVec2::new(1, stride))),
            lengths: Dir::ALL.map(|dir| rules.length(dir)),
            costs: vec![0; len],
            moves: vec![DirSet::NONE; len],
            irregular: if rules.wrap.is_none() { Vec::new() } else { padded.points().map(seam).collect() },
            is_two_way: true,
            fences: Vec::new(),
            tolls: Vec::new(),
            most_toll: 0,
            tile_count: tiles_by_cost[0],
            tiles_by_cost,
            min_cost: 1,
            is_uniform: true,
        }
    }

    /// The number of indices, the border's included.
    #[inline]
    pub fn len(&self) -> usize {
        self.costs.len()
    }

    /// The index of a point inside the grid or on its border.
    #[inline]
    pub fn index(&self, point: IVec2) -> u32 {
        let local = (point - self.area.min + 1).as_uvec2();
        local.y * self.stride + local.x
    }

    /// The index of the tile at any point, across the seam too.
    #[inline]
    pub fn index_of(&self, point: IVec2) -> Option<u32> {
        let point = self.rules.wrap.fold(point);
        self.area.contains(point).then(|| self.index(point))
    }

    #[inline]
    pub fn point(&self, index: u32) -> IVec2 {
        IVec2::new((index % self.stride) as i32, (index / self.stride) as i32) + self.area.min - 1
    }

    /// The tile that a step leads to, across the seam too.
    #[inline(always)]
    pub fn next(&self, index: u32, dir: Dir) -> u32 {
        if self.is_on_seam(index) { self.next_across_seam(index, dir) } else { self.neighbour(index, dir) }
    }

    #[inline(never)]
    fn next_across_seam(&self, index: u32, dir: Dir) -> u32 {
        // Index 0 is on the border, and so is blocked.
        self.index_of(self.point(index) + dir.offset()).unwrap_or(0)
    }

    #[inline(always)]
    pub fn is_on_seam(&self, index: u32) -> bool {
        self.irregular.get(index as usize).is_some_and(|flags| flags & SEAM != 0)
    }

    /// [`Self::next`], for a tile that is known to be off the seam.
    #[inline]
    pub fn neighbour(&self, index: u32, dir: Dir) -> u32 {
        self.along(index, dir, 1)
    }

    #[inline]
    pub fn along(&self, index: u32, dir: Dir, steps: u32) -> u32 {
        index.wrapping_add_signed(self.offsets[dir.index()] * steps as i32)
    }

    /// [`StepRules::length`], from a table.
    #[inline]
    pub fn length(&self, dir: Dir) -> u32 {
        self.lengths[dir.index()]
    }

    /// Zero when blocked.
    #[inline]
    pub fn cost(&self, index: u32) -> u8 {
        self.costs[index as usize]
    }

    #[inline]
    pub fn prefetch(&self, index: u32) {
        prefetch_index(&self.costs, index as usize);
    }

    /// The cost of a tile that is known to be open. On a uniform grid it saves a read from memory.
    #[inline]
    pub fn cost_of_open(&self, index: u32) -> u8 {
        if self.is_uniform { self.min_cost } else { self.cost(index) }
    }

    /// Zero when blocked or outside.
    #[inline]
    pub fn cost_at(&self, point: IVec2) -> u8 {
        self.index_of(point).map_or(0, |index| self.cost(index))
    }

    #[inline]
    pub fn is_open(&self, index: u32) -> bool {
        self.cost(index) != 0
    }

    /// The legal steps out of a tile.
    #[inline]
    pub fn moves(&self, index: u32) -> DirSet {
        self.moves[index as usize]
    }

    #[inline]
    pub fn costs_of(&self, indices: Range<u32>) -> &[u8] {
        &self.costs[indices.start as usize..indices.end as usize]
    }

    /// The legal steps out of each of a range of tiles.
    #[inline]
    pub fn moves_of(&self, indices: Range<u32>) -> &[DirSet] {
        &self.moves[indices.start as usize..indices.end as usize]
    }

    /// The legal steps into an open tile from open ones, each named by where it comes from.
    #[inline]
    pub fn entrances(&self, index: u32) -> DirSet {
        if self.is_two_way {
            return self.moves(index);
        }
        let enters = |&dir: &Dir| {
            let from = self.next(index, dir);
            self.is_open(from) && self.moves(from).has(dir.opposite())
        };
        self.rules.topology.dirs().into_iter().filter(enters).collect()
    }

    #[inline]
    pub fn neighbours_where(&self, index: u32, test: impl Fn(u32) -> bool) -> DirSet {
        if self.is_on_seam(index) {
            return Dir::ALL.into_iter().filter(|&dir| test(self.next_across_seam(index, dir))).collect();
        }
        let mut found = 0;
        for bit in 0..8 {
            found |= u8::from(test(self.neighbour(index, Dir::from_index(bit)))) << bit;
        }
        DirSet(found)
    }

    #[inline]
    pub(super) fn has_fences(&self) -> bool {
        !self.fences.is_empty()
    }

    #[inline]
    pub fn fence(&self, index: u32) -> Fence {
        self.fences.get(index as usize).copied().unwrap_or_default()
    }

    #[inline]
    pub fn tile(&self, index: u32) -> Tile {
        Tile { cost: self.cost(index), fence: self.fence(index) }
    }

    #[inline]
    pub fn has_tolls(&self) -> bool {
        !self.tolls.is_empty()
    }

    /// How many straight steps more a step costs.
    #[inline]
    pub fn toll(&self, from: u32, dir: Dir) -> u8 {
        self.tolls.get(from as usize).map_or(0, |tolls| tolls[dir.index()])
    }

    /// No step costs more than this, unless it enters a tile that is given a cost above `least_tile_cost`.
    pub fn dearest_step(&self, least_tile_cost: u8) -> u32 {
        let tile_cost = (1..=255).rfind(|&cost| self.tiles_by_cost[cost as usize] > 0).unwrap_or(1);
        let longest = self.rules.topology.dirs().into_iter().map(|dir| self.length(dir)).fold(0, u32::max);
        longest * u32::from(least_tile_cost.max(tile_cost)) + self.rules.straight * u32::from(self.most_toll)
    }

    /// The cost of the cheapest open tile.
    #[inline]
    pub fn min_cost(&self) -> u8 {
        self.min_cost
    }

    /// Whether all open tiles cost the same.
    pub fn is_uniform(&self) -> bool {
        self.is_uniform
    }

    #[inline]
    pub fn open_tiles(&self) -> u32 {
        self.tile_count - self.tiles_by_cost[0]
    }

    /// The part of the grid within `margin` tiles of `area`, which must overlap it.
    pub fn around(&self, area: Area, margin: i32) -> Area {
        area.grown(margin).overlap(self.area).unwrap_or(self.area)
    }

    /// The parts of the grid and its border that an edit of `area` is seen in, across the seam too.
    pub fn images_of(&self, area: Area) -> impl Iterator<Item = Area> + use<> {
        self.rules.wrap.images_in(area, self.area.grown(1))
    }

    /// The index range of each row of `area`, which must lie inside the grid.
    pub fn rows(&self, area: Area) -> impl DoubleEndedIterator<Item = Range<u32>> + use<> {
        let (first, stride, size) = (self.index(area.min), self.stride, area.size().as_uvec2());
        (0..size.y).map(move |row| first + row * stride..first + row * stride + size.x)
    }

    /// Replaces the tiles of `area`, given row by row.
    pub fn write(&mut self, area: Area, tiles: &[Tile]) -> Option<Change> {
        let mut change = Change { area, eased: false, hindered: false, rewired: false };
        let mut tiles = Cow::Borrowed(tiles);
        if !self.rules.wrap.is_none() {
            // A tile is open only at its own point, and not at its images.
            let images =
                area.points().zip(tiles.to_mut()).filter(|&(point, _)| self.rules.wrap.fold(point) != point);
            images.for_each(|(_, tile)| *tile = Tile::default());
        }
        for (indices, row) in self.rows(area).zip(tiles.chunks(area.size().x as usize)) {
            self.write_costs(indices.clone(), row, &mut change);
            if self.has_fences() || row.iter().fold(false, |any, tile| any | !tile.fence.edges().is_empty()) {
                indices.zip(row).for_each(|(index, tile)| self.write_fence(index, tile.fence, &mut change));
            }
        }
        if !change.eased && !change.hindered {
            return None;
        }
        self.min_cost = (1..=255).find(|&cost| self.tiles_by_cost[cost as usize] > 0).unwrap_or(1);
        self.is_uniform = self.tiles_by_cost[self.min_cost as usize] == self.open_tiles();
        self.cache_steps_around(area);
        change.rewired |= !self.is_two_way;
        Some(change)
    }

    /// Replaces the tolls of the tiles of `area`, given row by row.
    pub fn write_tolls(&mut self, area: Area, tolls: &[Tolls]) -> Option<Change> {
        let mut change = Change { area, eased: false, hindered: false, rewired: false };
        for (index, new) in self.rows(area).flatten().zip(tolls) {
            if self.tolls.get(index as usize).unwrap_or(&[0; 8]) != new {
                self.tolls.resize(self.costs.len(), [0; 8]);
                for (old, &new) in self.tolls[index as usize].iter_mut().zip(new) {
                    change.eased |= new < *old;
                    change.hindered |= new > *old;
                    (*old, self.most_toll) = (new, self.most_toll.max(new));
                }
            }
        }
        (change.eased || change.hindered).then(|| {
            self.cache_steps_around(area);
            change
        })
    }

    fn cache_steps_around(&mut self, area: Area) {
        for near in self.rules.wrap.images_in(area.grown(1), self.area) {
            self.rows(near).for_each(|row| self.cache_steps(row));
        }
    }

    fn write_costs(&mut self, indices: Range<u32>, tiles: &[Tile], change: &mut Change) {
        let costs = &mut self.costs[indices.start as usize..indices.end as usize];
        let mut start = 0;
        while let Some((&old, new)) = costs.get(start).zip(tiles.get(start).map(|tile| tile.cost)) {
            let pairs = costs[start..].iter().zip(&tiles[start..]);
            let run = pairs.take_while(|&(&cost, tile)| (cost, tile.cost) == (old, new)).count();
            costs[start..start + run].fill(new);
            self.tiles_by_cost[old as usize] -= run as u32;
            self.tiles_by_cost[new as usize] += run as u32;
            change.eased |= Tile::is_dearer(old, new);
            change.hindered |= Tile::is_dearer(new, old);
            change.rewired |= (old == 0) != (new == 0);
            start += run;
        }
    }

    fn write_fence(&mut self, index: u32, fence: Fence, change: &mut Change) {
        let old = self.fence(index);
        if old != fence {
            self.fences.resize(self.costs.len(), Fence::default());
            self.fences[index as usize] = fence;
            let both = old.union(fence);
            change.eased |= both != fence;
            change.hindered |= both != old;
            change.rewired = true;
        }
    }

    pub fn bytes(&self) -> usize {
        size_of_val(&*self.costs)
            + size_of_val(&*self.moves)
            + size_of_val(&*self.fences)
            + size_of_val(&*self.tolls)
            + self.irregular.len()
    }
}
