//! What one layer's tiles say, cell by cell. The edits of every source end here.

use bevy::{
    ecs::{change_detection::Tick, entity::EntityIndex},
    platform::collections::HashMap,
    prelude::*,
};
use bevy_ecs_tilemap::prelude::*;

use super::{
    cell::Cell,
    ground::{GroundTable, Surface},
    lattice,
    palette::Palette,
};
use crate::grid::{Area, Fence};

/// How much a [`Word`] counts. A later variant overrules an earlier one from any layer.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
enum Weight {
    Nothing,
    /// There is no tile, and this stands in for one.
    Filler,
    /// There is a tile that says nothing.
    Bare,
    /// An editor's cell that has no value. Art that is painted over it does not open it.
    #[cfg(feature = "ldtk")]
    Unpainted,
    Said,
}

/// What a layer says about a cell.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Word {
    weight: Weight,
    pub surface: Surface,
}

impl Default for Word {
    fn default() -> Self {
        Self { weight: Weight::Nothing, surface: Surface::BLOCKED }
    }
}

impl Word {
    /// That of a tile, which may say nothing of its surface.
    #[inline]
    pub fn of_tile(surface: Option<Surface>) -> Self {
        let weight = if surface.is_some() { Weight::Said } else { Weight::Bare };
        Self { weight, surface: surface.unwrap_or(Surface::PLAIN) }
    }

    #[cfg(feature = "ldtk")]
    pub fn unpainted(surface: Surface) -> Self {
        Self { weight: Weight::Unpainted, surface }
    }

    /// `None` where there is no tile, and no ground stands in for one.
    pub fn terrain(self) -> Option<u8> {
        let is_hole = self.weight <= Weight::Filler && self.surface == Surface::BLOCKED;
        (!is_hole).then_some(self.surface.terrain)
    }

    /// What holds when `upper` lies over this.
    #[inline]
    fn under(self, upper: Self) -> Self {
        if upper.weight >= self.weight { upper } else { self }
    }

    /// What holds when two tiles of one layer share a cell.
    fn beside(self, other: Self) -> Self {
        if self.weight == other.weight {
            Self { surface: self.surface.worse(other.surface), ..self }
        } else {
            self.under(other)
        }
    }
}

/// Everything that is read from one tile.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(crate) struct Reading {
    pub word: Word,
    pub fence: Fence,
}

impl Reading {
    /// What holds when two tiles of one layer share a cell.
    pub fn beside(self, other: Self) -> Self {
        Self { word: self.word.beside(other.word), fence: self.fence.union(other.fence) }
    }
}

/// What a layer is made from. If any of it changes, the tiles are read anew.
#[derive(Clone, Debug, PartialEq)]
pub(crate) struct Source {
    pub tilemap: Entity,
    /// Its tiles are not entities.
    pub is_array: bool,
    pub kind: TilemapType,
    pub size: UVec2,
    pub table: GroundTable,
}

pub(crate) struct Layer {
    pub source: Source,
    /// The lattice point of the map on which tile (0, 0) lies.
    pub offset: IVec2,
    /// Where its cells begin in the numbering of all layers' cells. `None` until its tiles are read.
    pub first_slot: Option<u32>,
    /// The change tick of the array that it was read from. `None` until then.
    pub version: Option<Tick>,
    area: Area,
    cells: Palette<Reading>,
    /// Tiles that came to a cell that had one, as happens when a game replaces or swaps tiles.
    extras: HashMap<u32, Vec<(EntityIndex, Reading)>>,
    tile_count: u32,
}

impl Layer {
    /// It has no cells until [`Self::allocate`], so that a map that is too large costs nothing.
    pub fn new(source: Source, offset: IVec2) -> Self {
        let last = source.size.as_ivec2() - 1;
        let corner = |x, y| lattice::point_of(source.kind, Cell::new(x, y)) + offset;
        let area = Area::spanning(corner(0, 0), corner(last.x, last.y))
            .union(Area::spanning(corner(last.x, 0), corner(0, last.y)));
        Self {
            source,
            offset,
            first_slot: None,
            version: None,
            area,
            cells: default(),
            extras: default(),
            tile_count: 0,
        }
    }

    pub fn allocate(&mut self) {
        self.cells.resize(self.cell_count());
    }

    pub fn cell_count(&self) -> u32 {
        self.source.size.element_product()
    }

    pub fn has_ground(&self) -> bool {
        self.tile_count > 0 || self.source.table.empty.is_some()
    }

    /// The smallest rectangle of the map's lattice that holds the layer.
    pub fn area(&self) -> Area {
        self.area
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

    /// Lays this layer over `below`, which holds a row of cells from `first` on.
    pub fn lay_over(&self, first: IVec2, below: &mut [Reading]) {
        let row = Area { min: first, max: first + IVec2::new(below.len() as i32 - 1, 0) };
        let Some(Area { min, max }) = self.area.overlap(row) else { return };
        let filler = self
            .source
            .table
            .empty
            .map_or(default(), |ground| Word { weight: Weight::Filler, surface: ground.into() });
        for (x, below) in (min.x..max.x + 1).zip(&mut below[(min.x - first.x) as usize..]) {
            if let Some(index) = self.index_at(first.with_x(x)) {
                let own = self.get(index);
                *below = Reading {
                    word: below.word.under(filler.under(own.word)),
                    fence: below.fence.union(own.fence),
                };
            }
        }
    }

    /// What the cell's tiles say together. Their order does not matter.
    #[inline(always)]
    pub fn get(&self, index: u32) -> Reading {
        if self.extras.is_empty() { self.cells.get(index) } else { self.get_with_extras(index) }
    }

    fn get_with_extras(&self, index: u32) -> Reading {
        let extras = self.extras.get(&index).into_iter().flatten();
        extras.fold(self.cells.get(index), |all, &(_, extra)| all.beside(extra))
    }

    /// Gives the cells of a rectangle, with both its corners, what `read` says of their indices.
    #[inline]
    pub fn write(&mut self, cells: URect, dirty: &mut Vec<Area>, read: impl Fn(u32) -> Reading) {
        for y in cells.min.y..=cells.max.y {
            let row = y * self.source.size.x;
            for index in row + cells.min.x..row + cells.max.x + 1 {
                let (was_unset, reading) = (self.cells.is_unset(index), read(index));
                if reading != self.cells.get(index) {
                    self.cells.set(index, reading);
                    self.tile_count =
                        self.tile_count + u32::from(was_unset) - u32::from(self.cells.is_unset(index));
                    // All of a new layer is dirty already.
                    if self.version.is_some() {
                        self.mark_dirty(index, dirty);
                    }
                }
            }
        }
    }

    #[inline]
    pub fn write_all(&mut self, dirty: &mut Vec<Area>, read: impl Fn(u32) -> Reading) {
        self.write(URect { min: UVec2::ZERO, max: self.source.size - 1 }, dirty, read);
    }

    /// Notes that a cell has changed. Cells that follow each other in a row share one area.
    pub fn mark_dirty(&self, index: u32, dirty: &mut Vec<Area>) {
        let point = self.point(index);
        match dirty.last_mut() {
            Some(last) if last.contains(point) => {}
            Some(last) if last.min.y == point.y && last.max + IVec2::X == point => last.max = point,
            _ => dirty.push(Area::point(point)),
        }
    }

    #[inline(always)]
    pub fn add_tile(&mut self, index: u32, tile: EntityIndex, reading: Reading) {
        self.tile_count += 1;
        if self.cells.is_unset(index) {
            self.cells.set(index, reading);
        } else {
            self.add_extra(index, tile, reading);
        }
    }

    #[cold]
    fn add_extra(&mut self, index: u32, tile: EntityIndex, reading: Reading) {
        self.extras.entry(index).or_default().push((tile, reading));
    }

    pub fn remove_tile(&mut self, index: u32, tile: EntityIndex) {
        self.tile_count -= 1;
        let Some(extras) = self.extras.get_mut(&index) else {
            return self.cells.set(index, Reading::default());
        };
        let position = extras.iter().position(|extra| extra.0 == tile);
        let (_, successor) = extras.swap_remove(position.unwrap_or(0));
        if extras.is_empty() {
            self.extras.remove(&index);
        }
        if position.is_none() {
            self.cells.set(index, successor);
        }
    }

    pub fn bytes(&self) -> usize {
        self.cells.bytes()
    }
}
