//! Follows the tile entities into their layers.
//!
//! The entities are the truth, and not the `TileStorage`, which keeps despawned and moved tiles.

use bevy::{
    ecs::{change_detection::Tick, query::QueryData, system::SystemChangeTick},
    prelude::*,
};
use bevy_ecs_tilemap::prelude::*;

use crate::map::{
    Blocked, ClosedEdges, Maps, Reading, Source, Surface, Terrain, TileCost, TileEntity, Touched, Word,
};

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

impl TileEntity for TileDataItem<'_, '_> {
    #[inline(always)]
    fn tilemap(&self) -> Entity {
        self.tilemap.0
    }

    #[inline(always)]
    fn position(&self) -> TilePos {
        *self.position
    }

    #[inline(always)]
    fn read(&self, source: &Source) -> Reading {
        let listed = source.table.ground(self.texture.map(|texture| texture.0));
        let word = Word::of_tile(Surface::read(self.blocked, self.cost, self.terrain, listed));
        let fence = self.edges.map(|edges| edges.fence(source.kind)).unwrap_or_default();
        Reading { word, fence }
    }
}

/// Reads the tiles that were touched, that have changed, or whose layers are new.
pub(super) fn read_tile_entities(
    mut maps: ResMut<Maps>,
    touched: Res<Touched>,
    tiles: Query<(Entity, TileData)>,
    scan: Scan,
    ticks: SystemChangeTick,
) {
    let Maps { list: maps, tiles: index, .. } = &mut *maps;
    let ((has_old, has_new), since) = (index.has_old_and_new_layers(), index.scanned_at);
    if has_old {
        let reads_textures =
            maps.iter().flat_map(|map| &map.layers).any(|layer| !layer.source.table.textures.is_empty());
        let mut follow = |tile| index.follow(tile, tiles.get(tile).ok().map(|(_, data)| data), maps);
        // Despawned tiles come first, since a new tile may have the index of one.
        touched.entities.iter().copied().for_each(&mut follow);
        find_changed(&scan, (since, ticks.this_run()), reads_textures, follow);
    }
    if has_new {
        tiles.iter().for_each(
            #[inline(always)]
            |(tile, data)| index.read_if_new(tile, &data, maps),
        );
    }
    index.finish(ticks.this_run());
}

type Scan<'w, 's> = Query<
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
