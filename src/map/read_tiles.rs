//! Brings the maps up to date with their tile entities.

use bevy::{ecs::system::SystemChangeTick, prelude::*};

use super::{
    maps::Maps,
    state::Status,
    tile_index::{Scan, TileData},
    touched::Touched,
};

pub(super) fn read_tiles(
    mut maps: ResMut<Maps>,
    mut touched: ResMut<Touched>,
    tiles: Query<(Entity, TileData)>,
    scan: Scan,
    ticks: SystemChangeTick,
) {
    let Maps { list, tiles: index, rearranged, .. } = &mut *maps;
    if *rearranged {
        index.shelve(list);
    }
    index.update(list, std::mem::take(&mut touched.entities), &tiles, &scan, ticks.this_run());
    for map in list {
        map.tidy_dirty();
        map.status = match map.fault {
            Some(_) => Status::Invalid,
            None if map.layers.iter().any(|layer| layer.has_ground()) => Status::Ready,
            None => Status::Loading,
        };
    }
}
