//! Remembers which cell each tile entity is in.

use bevy::{
    ecs::{change_detection::Tick, entity::EntityHashMap},
    prelude::*,
};
use bevy_ecs_tilemap::prelude::*;

use super::{
    layer::{Reading, Source},
    state::MapState,
};
use crate::grid::Site;

const NO_SLOT: u32 = u32::MAX;

/// Where a layer is kept, and the slots of its cells.
#[derive(Clone, Copy)]
struct Shelf {
    map: usize,
    layer: usize,
    first_slot: u32,
    slot_count: u32,
    /// Its tiles have never been read.
    is_new: bool,
}

/// Remembers each tile's cell, to vacate it when the tile moves or goes. To keep that to four bytes
/// a tile, the cells of all layers are numbered in one sequence of *slots*.
#[derive(Default)]
pub(crate) struct TileIndex {
    /// By entity index.
    slots: Vec<u32>,
    /// By first slot.
    shelves: Vec<Shelf>,
    shelf_of_tilemap: EntityHashMap<usize>,
    /// The shelf used last, since tiles of one tilemap come in long runs.
    recent: Option<(Entity, Shelf)>,
    pub scanned_at: Tick,
}

/// A tile entity: where it says that it is, and what it says there.
pub(crate) trait TileEntity {
    fn tilemap(&self) -> Entity;
    fn position(&self) -> TilePos;
    fn read(&self, source: &Source) -> Reading;
}

impl TileIndex {
    /// Whether any layer has tile entities that were read before, and whether any has not been read.
    pub fn has_old_and_new_layers(&self) -> (bool, bool) {
        (self.shelves.iter().any(|shelf| !shelf.is_new), self.shelves.iter().any(|shelf| shelf.is_new))
    }

    /// Ends a reading of the tiles.
    pub fn finish(&mut self, now: Tick) {
        self.shelves.iter_mut().for_each(|shelf| shelf.is_new = false);
        (self.recent, self.scanned_at) = (None, now);
    }

    /// Forgets the tiles of layers that are gone, and finds slots for new layers.
    pub fn shelve(&mut self, maps: &mut [MapState]) {
        let old = std::mem::take(&mut self.shelves);
        for (map_number, map) in maps.iter().enumerate() {
            let layers = map.layers.iter().enumerate().filter(|(_, layer)| !layer.source.is_array);
            self.shelves.extend(layers.map(|(number, layer)| Shelf {
                map: map_number,
                layer: number,
                first_slot: layer.first_slot.unwrap_or(NO_SLOT),
                slot_count: layer.cell_count(),
                is_new: layer.first_slot.is_none(),
            }));
        }
        self.shelves.sort_by_key(|shelf| shelf.first_slot);
        let new = self.shelves.split_off(self.shelves.partition_point(|shelf| !shelf.is_new));
        if self.shelves.is_empty() {
            self.slots = Vec::new();
        } else if self.shelves.len() < old.len() {
            let is_gone = |old: &&Shelf| {
                self.shelves.binary_search_by_key(&old.first_slot, |shelf| shelf.first_slot).is_err()
            };
            for gone in old.iter().filter(is_gone) {
                for slot in &mut self.slots {
                    *slot =
                        if slot.wrapping_sub(gone.first_slot) < gone.slot_count { NO_SLOT } else { *slot };
                }
            }
        }
        for mut shelf in new {
            let (mut position, mut first_slot) = (0, 0);
            while let Some(next) =
                self.shelves.get(position).filter(|next| next.first_slot - first_slot < shelf.slot_count)
            {
                (position, first_slot) = (position + 1, next.first_slot + next.slot_count);
            }
            shelf.first_slot = first_slot;
            maps[shelf.map].layers[shelf.layer].first_slot = Some(first_slot);
            self.shelves.insert(position, shelf);
        }
        let tilemap = |shelf: &Shelf| maps[shelf.map].layers[shelf.layer].source.tilemap;
        self.shelf_of_tilemap =
            self.shelves.iter().enumerate().map(|(position, shelf)| (tilemap(shelf), position)).collect();
    }

    #[inline]
    fn shelf_of(&mut self, tilemap: Entity) -> Option<Shelf> {
        if self.recent.is_none_or(|(recent, _)| recent != tilemap) {
            self.recent = Some((tilemap, self.shelves[*self.shelf_of_tilemap.get(&tilemap)?]));
        }
        self.recent.map(|(_, shelf)| shelf)
    }

    /// The shelf that a tile is on, and its index in that layer.
    #[inline]
    fn cell_of(&self, tile: Entity) -> Option<(Shelf, u32)> {
        let slot = *self.slots.get(tile.index_u32() as usize).filter(|&&slot| slot != NO_SLOT)?;
        let shelf = self.shelves[self.shelves.partition_point(|shelf| shelf.first_slot <= slot) - 1];
        Some((shelf, slot - shelf.first_slot))
    }

    pub fn site_of(&self, tile: Entity, maps: &[MapState]) -> Option<Site> {
        let (shelf, index) = self.cell_of(tile)?;
        Some(maps[shelf.map].site_at(maps[shelf.map].layers[shelf.layer].point(index)))
    }

    /// Where a tile belongs, and what it says there.
    #[inline(always)]
    fn read(shelf: Shelf, data: &impl TileEntity, maps: &[MapState]) -> Option<(u32, Reading)> {
        let layer = &maps[shelf.map].layers[shelf.layer];
        Some((layer.index_of(data.position())?, data.read(&layer.source)))
    }

    #[inline(always)]
    fn put(&mut self, tile: Entity, shelf: Shelf, (index, reading): (u32, Reading), maps: &mut [MapState]) {
        maps[shelf.map].layers[shelf.layer].add_tile(index, tile.index(), reading);
        let entity_index = tile.index_u32() as usize;
        if self.slots.len() <= entity_index {
            // Doubling could waste four bytes a tile.
            let len = entity_index + entity_index / 64 + 1;
            self.slots.reserve_exact(len - self.slots.len());
            self.slots.resize(len, NO_SLOT);
        }
        self.slots[entity_index] = shelf.first_slot + index;
    }

    /// Reads a tile whose layer is new. All of such a layer is dirty already.
    #[inline(always)]
    pub fn read_if_new(&mut self, tile: Entity, data: &impl TileEntity, maps: &mut [MapState]) {
        if let Some(shelf) = self.shelf_of(data.tilemap()).filter(|shelf| shelf.is_new)
            && let Some(read) = Self::read(shelf, data, maps)
        {
            self.put(tile, shelf, read, maps);
        }
    }

    /// Takes a tile out of the cell that it was in, and puts it where it is now, unless that is on a
    /// new layer or on none.
    pub fn follow(&mut self, tile: Entity, data: Option<impl TileEntity>, maps: &mut [MapState]) {
        let from = self.cell_of(tile);
        let to = data.and_then(|data| {
            let shelf = self.shelf_of(data.tilemap()).filter(|shelf| !shelf.is_new)?;
            Some((shelf, Self::read(shelf, &data, maps)?))
        });
        let cells = [from, to.map(|(shelf, (index, _))| (shelf, index))];
        let before = cells.map(|cell| {
            cell.map(|(shelf, index)| (shelf, index, maps[shelf.map].layers[shelf.layer].get(index)))
        });
        if let Some((shelf, index)) = from {
            maps[shelf.map].layers[shelf.layer].remove_tile(index, tile.index());
            self.slots[tile.index_u32() as usize] = NO_SLOT;
        }
        if let Some((shelf, read)) = to {
            self.put(tile, shelf, read, maps);
        }
        for (shelf, index, before) in before.into_iter().flatten() {
            let map = &mut maps[shelf.map];
            let layer = &map.layers[shelf.layer];
            if layer.get(index) != before {
                layer.mark_dirty(index, &mut map.dirty);
            }
        }
    }

    pub fn bytes(&self) -> usize {
        self.slots.capacity() * size_of::<u32>()
    }
}
