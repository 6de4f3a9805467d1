//! What one tilemap's tiles say, cell by cell.

use bevy::{ecs::entity::EntityIndex, platform::collections::HashMap, prelude::*};
use bevy_ecs_tilemap::prelude::*;

use super::{
    Cell,
    ground::{GroundTable, Surface},
    lattice,
};
use crate::grid::{Area, Fence};

/// What a layer says about a cell. A later variant overrules an earlier one from any layer.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(super) enum Word {
    #[default]
    Nothing,
    /// There is no tile, and this stands in for one.
    Filler(Surface),
    /// There is a tile that says nothing.
    Floor,
    Said(Surface),
}

impl Word {
    #[inline]
    fn rank(self) -> u8 {
        match self {
            Self::Nothing => 0,
            Self::Filler(_) => 1,
            Self::Floor => 2,
            Self::Said(_) => 3,
        }
    }

    /// What holds when `upper` lies over this.
    #[inline]
    pub fn under(self, upper: Self) -> Self {
        if upper.rank() >= self.rank() { upper } else { self }
    }

    #[inline]
    pub fn surface(self) -> Surface {
        match self {
            Self::Nothing => Surface::BLOCKED,
            Self::Floor => Surface::PLAIN,
            Self::Filler(surface) | Self::Said(surface) => surface,
        }
    }
}

/// Everything that is read from one tile entity.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(super) struct Reading {
    pub word: Word,
    pub fence: Fence,
}

/// What a layer is made from. If any of it changes, the tiles are read anew.
#[derive(Clone, Debug, PartialEq)]
pub(super) struct Source {
    pub tilemap: Entity,
    pub kind: TilemapType,
    pub size: UVec2,
    pub table: GroundTable,
}

pub(super) struct Layer {
    pub source: Source,
    /// The lattice point of the map on which tile (0, 0) lies.
    pub offset: IVec2,
    /// Where its cells begin in the numbering of all layers' cells. `None` until its tiles are read.
    pub first_slot: Option<u32>,
    words: Vec<Word>,
    fences: HashMap<u32, Fence>,
    /// Tiles that came to a cell that had one, as happens when a game replaces or swaps tiles.
    extras: HashMap<u32, Vec<(EntityIndex, Reading)>>,
    tile_count: u32,
}

impl Layer {
    /// It has no cells until [`Self::allocate`], so that a map that is too large costs nothing.
    pub fn new(source: Source, offset: IVec2) -> Self {
        let words = Vec::new();
        Self { source, offset, first_slot: None, words, fences: default(), extras: default(), tile_count: 0 }
    }

    pub fn allocate(&mut self) {
        self.words.resize(self.cell_count() as usize, Word::Nothing);
    }

    pub fn cell_count(&self) -> u32 {
        self.source.size.element_product()
    }

    pub fn has_ground(&self) -> bool {
        self.tile_count > 0 || self.source.table.empty.is_some()
    }

    /// The smallest rectangle of the map's lattice that holds the layer.
    pub fn area(&self) -> Area {
        let last = self.source.size.as_ivec2() - 1;
        let corner = |x, y| lattice::point_of(self.source.kind, Cell::new(x, y)) + self.offset;
        Area::spanning(corner(0, 0), corner(last.x, last.y))
            .union(Area::spanning(corner(last.x, 0), corner(0, last.y)))
    }

    #[inline]
    pub fn index_of(&self, tile: TilePos) -> Option<u32> {
        let size = self.source.size;
        (tile.x < size.x && tile.y < size.y).then(|| tile.y * size.x + tile.x)
    }

    #[inline]
    pub fn index_at(&self, point: IVec2) -> Option<u32> {
        self.index_of(lattice::cell_of(self.source.kind, point - self.offset).into())
    }

    pub fn point(&self, index: u32) -> IVec2 {
        let width = self.source.size.x;
        lattice::point_of(self.source.kind, TilePos::new(index % width, index / width).into()) + self.offset
    }

    /// Lays this layer over `below`, which holds the cells of `area` row by row.
    pub fn lay_over(&self, area: Area, below: &mut [Reading]) {
        let filler = self.source.table.empty.map_or(Word::Nothing, |ground| Word::Filler(ground.into()));
        for point in self.area().overlap(area).into_iter().flat_map(Area::points) {
            if let Some(index) = self.index_at(point) {
                let (own, below) = (self.get(index), &mut below[area.offset_of(point)]);
                *below = Reading {
                    word: below.word.under(filler.under(own.word)),
                    fence: below.fence.union(own.fence),
                };
            }
        }
    }

    /// What the cell's tiles say together. Their order does not matter.
    #[inline]
    pub fn get(&self, index: u32) -> Reading {
        let word = self.words[index as usize];
        if self.fences.is_empty() && self.extras.is_empty() {
            return Reading { word, fence: Fence::default() };
        }
        let first = Reading { word, fence: self.fences.get(&index).copied().unwrap_or_default() };
        self.extras.get(&index).into_iter().flatten().fold(first, |all, &(_, extra)| {
            let word = match (all.word, extra.word) {
                (Word::Said(a), Word::Said(b)) => Word::Said(a.worse(b)),
                (a, b) => a.under(b),
            };
            Reading { word, fence: all.fence.union(extra.fence) }
        })
    }

    #[inline]
    pub fn add_tile(&mut self, index: u32, tile: EntityIndex, reading: Reading) {
        self.tile_count += 1;
        if self.words[index as usize] == Word::Nothing {
            self.set(index, reading);
        } else {
            self.extras.entry(index).or_default().push((tile, reading));
        }
    }

    pub fn remove_tile(&mut self, index: u32, tile: EntityIndex) {
        self.tile_count -= 1;
        let Some(extras) = self.extras.get_mut(&index) else { return self.set(index, Reading::default()) };
        let position = extras.iter().position(|extra| extra.0 == tile);
        let (_, successor) = extras.swap_remove(position.unwrap_or(0));
        if extras.is_empty() {
            self.extras.remove(&index);
        }
        if position.is_none() {
            self.set(index, successor);
        }
    }

    #[inline]
    fn set(&mut self, index: u32, reading: Reading) {
        self.words[index as usize] = reading.word;
        if reading.fence != Fence::default() {
            self.fences.insert(index, reading.fence);
        } else if !self.fences.is_empty() {
            self.fences.remove(&index);
        }
    }

    pub fn bytes(&self) -> usize {
        size_of_val(&*self.words) + self.fences.capacity() * size_of::<(u32, Fence)>()
    }
}
