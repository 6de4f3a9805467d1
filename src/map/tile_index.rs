//! Follows the tile entities into their layers.
//!
//! The entities are the truth, and not the `TileStorage`, which keeps despawned and moved tiles.

use bevy::{
    ecs::{change_detection::Tick, entity::EntityHashMap, query::QueryData},
    prelude::*,
};
use bevy_ecs_tilemap::prelude::*;

use super::{
    ground::{Blocked, ClosedEdges, Surface, Terrain, TileCost},
    layer::{Reading, Word},
    state::MapState,
};
use crate::grid::{Area, Site};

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
pub(super) struct TileIndex {
    /// By entity index.
    slots: Vec<u32>,
    /// By first slot.
    shelves: Vec<Shelf>,
    shelf_of_tilemap: EntityHashMap<usize>,
    /// The shelf used last, since tiles of one tilemap come in long runs.
    recent: Option<(Entity, Shelf)>,
    scanned_at: Tick,
}

#[derive(QueryData)]
pub(super) struct TileData {
    position: &'static TilePos,
    tilemap: &'static TilemapId,
    texture: Option<&'static TileTextureIndex>,
    blocked: Has<Blocked>,
    cost: Option<&'static TileCost>,
    terrain: Option<&'static Terrain>,
    edges: Option<&'static ClosedEdges>,
}

pub(super) type Scan<'w, 's> = Query<
    'w,
    's,
    (Entity, Ref<'static, TilePos>, Ref<'static, TilemapId>, Option<Ref<'static, TileTextureIndex>>),
>;

/// Calls `each` with the tiles whose position, tilemap or texture has changed.
///
/// This scan is the only idle work that grows with the map, so it reads the ticks block by block,
/// which is many times faster than a `Changed` filter.
fn find_changed(scan: &Scan, (since, now): (Tick, Tick), reads_textures: bool, mut each: impl FnMut(Entity)) {
    const BLOCK: usize = 256;
    let age_limit = now.get().wrapping_sub(since.get());
    let is_new = |tick: &Tick| now.get().wrapping_sub(tick.get()) < age_limit;
    let Ok(tables) = scan.contiguous_iter() else {
        // The game has a disabling component that is not stored in tables.
        for (tile, position, tilemap, texture) in scan {
            let ticks = [
                Some(position.last_changed()),
                Some(tilemap.last_changed()),
                texture.map(|texture| texture.last_changed()),
            ];
            if ticks.iter().flatten().any(is_new) {
                each(tile);
            }
        }
        return;
    };
    for (tiles, positions, tilemaps, textures) in tables {
        let textures =
            if reads_textures { textures.map(|textures| textures.changed_ticks_slice()) } else { None };
        let columns = [Some(positions.changed_ticks_slice()), Some(tilemaps.changed_ticks_slice()), textures];
        for start in (0..tiles.len()).step_by(BLOCK) {
            let block = start..tiles.len().min(start + BLOCK);
            let has_new =
                |column: &&[Tick]| column[block.clone()].iter().fold(false, |any, tick| any | is_new(tick));
            if columns.iter().flatten().any(has_new) {
                block
                    .filter(|&row| columns.iter().flatten().any(|column| is_new(&column[row])))
                    .for_each(|row| each(tiles[row]));
            }
        }
    }
}

impl TileIndex {
    /// Reads the tiles that were `touched`, that have changed, or whose layers are new.
    pub fn update(
        &mut self,
        maps: &mut [MapState],
        touched: Vec<Entity>,
        tiles: &Query<(Entity, TileData)>,
        scan: &Scan,
        now: Tick,
    ) {
        let since = std::mem::replace(&mut self.scanned_at, now);
        if !self.shelves.is_empty() {
            let reads_textures =
                maps.iter().flat_map(|map| &map.layers).any(|layer| !layer.source.table.textures.is_empty());
            // Despawned tiles come first, since a new tile may have the index of one.
            let are_all_new = self.shelves.iter().all(|shelf| shelf.is_new);
            if !are_all_new {
                touched
                    .into_iter()
                    .for_each(|tile| self.follow(tile, tiles.get(tile).ok().map(|(_, data)| data), maps));
                let follow = |tile| self.follow(tile, tiles.get(tile).ok().map(|(_, data)| data), maps);
                find_changed(scan, (since, now), reads_textures, follow);
            }
            if self.shelves.iter().any(|shelf| shelf.is_new) {
                tiles.iter().for_each(
                    #[inline(always)]
                    |(tile, data)| self.read_if_new(tile, &data, maps),
                );
            }
            self.shelves.iter_mut().for_each(|shelf| shelf.is_new = false);
            self.recent = None;
        }
    }

    /// Forgets the tiles of layers that are gone, and finds slots for new layers.
    pub fn shelve(&mut self, maps: &mut [MapState]) {
        let old = std::mem::take(&mut self.shelves);
        for (map_number, map) in maps.iter().enumerate() {
            self.shelves.extend(map.layers.iter().enumerate().map(|(number, layer)| Shelf {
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
    fn read(shelf: Shelf, data: &TileDataItem, maps: &[MapState]) -> Option<(u32, Reading)> {
        let layer = &maps[shelf.map].layers[shelf.layer];
        let listed = layer.source.table.ground(data.texture.map(|texture| texture.0));
        let word = Word::of_tile(Surface::read(data.blocked, data.cost, data.terrain, listed));
        let fence = data.edges.map(|edges| edges.fence(layer.source.kind)).unwrap_or_default();
        Some((layer.index_of(*data.position)?, Reading { word, fence }))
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
    fn read_if_new(&mut self, tile: Entity, data: &TileDataItem, maps: &mut [MapState]) {
        if let Some(shelf) = self.shelf_of(data.tilemap.0).filter(|shelf| shelf.is_new)
            && let Some(read) = Self::read(shelf, data, maps)
        {
            self.put(tile, shelf, read, maps);
        }
    }

    /// Takes a tile out of the cell that it was in, and puts it where it is now, unless that is on a
    /// new layer or on none.
    fn follow(&mut self, tile: Entity, data: Option<TileDataItem>, maps: &mut [MapState]) {
        let from = self.cell_of(tile);
        let to = data.and_then(|data| {
            let shelf = self.shelf_of(data.tilemap.0).filter(|shelf| !shelf.is_new)?;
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
            let area = Area::point(layer.point(index));
            if layer.get(index) != before && map.dirty.last() != Some(&area) {
                map.dirty.push(area);
            }
        }
    }

    pub fn bytes(&self) -> usize {
        self.slots.capacity() * size_of::<u32>()
    }
}
