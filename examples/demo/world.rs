//! The map, and the units on it.

use bevy::prelude::*;
use bevy_ecs_tilemap::prelude::*;
use bevy_tilepath::prelude::*;

use crate::{
    common::{figures::Figure, text_map::TextMap, tileset::Tileset},
    selection::Selected,
};

const WATER: Terrain = Terrain(1);
/// A terrain of its own, since walkers pass over it and boats under it.
const BRIDGE: Terrain = Terrain(2);

pub fn plugin(app: &mut App) {
    app.add_systems(Startup, spawn);
}

fn spawn(mut commands: Commands, assets: Res<AssetServer>) {
    let tileset = Tileset::SQUARE;
    let map = TextMap::new(tileset, include_str!("../../assets/maps/demo.txt"));
    let nav_map = tileset
        .nav_map()
        .with_textures(tileset.textures("~"), Ground::Terrain(WATER))
        .with_textures(tileset.textures("b"), Ground::Terrain(BRIDGE))
        .with_terrain_blocked(WATER);
    map.spawn(nav_map, &mut commands, &assets);

    let boat = Profile::confined().with_terrain_cost(WATER, 1).with_terrain_cost(BRIDGE, 1);
    let units = [
        (Figure::Knight, TilePos::new(7, 19), 9.0, Profile::default()),
        (Figure::Archer, TilePos::new(6, 9), 9.0, Profile::default()),
        (Figure::Mage, TilePos::new(50, 17), 8.0, Profile::default()),
        (Figure::Rider, TilePos::new(3, 13), 13.0, Profile::default()),
        (Figure::Ogre, TilePos::new(40, 23), 6.0, Profile::default().with_size(2)),
        (Figure::Boat, TilePos::new(45, 2), 6.0, boat),
    ];
    for (figure, tile, speed, profile) in units {
        // A big unit stands in the middle of the tiles that it covers.
        let size = f32::from(profile.size());
        let position = map.world_pos(tile) + tileset.tile_size * (size - 1.0) / 2.0;
        commands
            .spawn((
                figure.named_at(position, &assets),
                FollowPath::new(speed).slowed_by_cost(),
                Occupant::default(),
                profile,
            ))
            .insert_if(Selected, || figure == Figure::Knight)
            .entry::<Transform>()
            .and_modify(move |mut transform| transform.scale = Vec2::splat(size * 1.25).extend(1.0));
    }
}
