//! Reads the layers whose tiles are an array: plain data, a `TilemapChunk`, or an editor's cells.

use bevy::{prelude::*, sprite_render::TilemapChunkTileData};

use super::{
    editor_grid::EditorCells,
    nav_tiles::{Edits, NavTiles},
};
use crate::{
    grid::Area,
    map::{Layer, MapState, Maps, Reading, Surface, Word},
};

pub(super) type Edited = Or<(Changed<NavTiles>, Changed<TilemapChunkTileData>)>;

pub(super) fn read_arrays(
    mut maps: ResMut<Maps>,
    mut queries: ParamSet<(
        Query<(), Edited>,
        Query<AnyOf<(&mut NavTiles, Ref<TilemapChunkTileData>, Ref<EditorCells>)>>,
    )>,
) {
    if !maps.rearranged && queries.p0().is_empty() {
        return;
    }
    let mut arrays = queries.p1();
    for MapState { layers, dirty, .. } in &mut maps.list {
        for layer in layers.iter_mut().filter(|layer| layer.source.is_array) {
            match arrays.get_mut(layer.source.tilemap) {
                Ok((_, _, Some(cells))) if layer.version != Some(cells.last_changed()) => {
                    layer.write_all(dirty, |index| cells.0.get(index));
                    layer.version = Some(cells.last_changed());
                }
                Ok((Some(tiles), _, None)) if layer.version != Some(tiles.last_changed()) => {
                    read_plain_data(layer, dirty, tiles);
                }
                Ok((None, Some(chunk), None)) if layer.version != Some(chunk.last_changed()) => {
                    read_chunk(layer, dirty, &chunk);
                    layer.version = Some(chunk.last_changed());
                }
                _ => {}
            }
        }
    }
}

fn read_plain_data(layer: &mut Layer, dirty: &mut Vec<Area>, mut tiles: Mut<NavTiles>) {
    let (entity, kind, version) = (layer.source.tilemap, layer.source.kind, tiles.last_changed());
    let fresh = Edits { since: Some((entity, version)), rectangles: Vec::new() };
    let edits = std::mem::replace(&mut tiles.bypass_change_detection().edits, fresh);
    let tiles = &*tiles;
    let read = |index| {
        let (ground, edges) = tiles.at(index);
        Reading {
            word: ground.map_or_default(|ground| Word::of_tile(Some(ground.into()))),
            fence: edges.map_or_default(|edges| edges.fence(kind)),
        }
    };
    // A change that left no note was made through reflection.
    let is_noted =
        edits.since.is_some_and(|(read_on, read_at)| read_on == entity && Some(read_at) == layer.version);
    if is_noted && !edits.rectangles.is_empty() {
        edits.rectangles.into_iter().for_each(|rectangle| layer.write(rectangle, dirty, read));
    } else {
        layer.write_all(dirty, read);
    }
    layer.version = Some(version);
}

/// A chunk does not tell which of its tiles were edited, so all are compared.
fn read_chunk(layer: &mut Layer, dirty: &mut Vec<Area>, chunk: &TilemapChunkTileData) {
    let highest = chunk.iter().flatten().map(|tile| tile.tileset_index).max().unwrap_or(0);
    let words: Vec<Word> = (0..=highest)
        .map(|texture| Word::of_tile(layer.source.table.ground(Some(texture.into())).map(Surface::from)))
        .collect();
    layer.write_all(dirty, |index| Reading {
        word: chunk[index as usize].map_or_default(|tile| words[usize::from(tile.tileset_index)]),
        ..default()
    });
}
