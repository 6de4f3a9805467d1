//! The map, on which what blocks sight is not what blocks walking, and those who live on it.

use bevy::prelude::*;
use bevy_ecs_tilemap::prelude::*;
use bevy_tilepath::prelude::*;

use crate::{
    common::{figures::Figure, hero, text_map::TextMap, tileset::Tileset},
    monsters::Monster,
};

const WATER: Terrain = Terrain(1);
const TREES: Terrain = Terrain(2);

pub fn plugin(app: &mut App) {
    app.add_systems(Startup, spawn);
}

fn spawn(mut commands: Commands, assets: Res<AssetServer>) {
    let tileset = Tileset::SQUARE;
    let map = TextMap::new(tileset, include_str!("../../assets/maps/roguelike.txt"));
    let nav_map = NavMap::default()
        .with_textures(tileset.textures("#"), Ground::Blocked)
        .with_textures(tileset.textures("~"), Ground::Terrain(WATER))
        .with_textures(tileset.textures("T"), Ground::Terrain(TREES))
        .with_terrain_blocked(WATER)
        .with_terrain_sight(WATER, Sight::Clear)
        .with_terrain_sight(TREES, Sight::Opaque);
    map.spawn(nav_map, &mut commands, &assets);

    // Only the hero goes by the fog. The monsters know their dungeon.
    let explorer = Profile::default().with_overlay(commands.spawn(Overlay::hidden()).id());
    commands.spawn((hero::at(map.world_pos(TilePos::new(3, 16)), &assets), explorer, Occupant::default()));
    for (monster, figure, tile) in [
        (Monster::Archer, Figure::Archer, TilePos::new(13, 9)),
        (Monster::Slime, Figure::Slime, TilePos::new(6, 15)),
    ] {
        commands.spawn((
            monster,
            figure.at(map.world_pos(tile), &assets),
            FollowPath::new(4.5),
            Occupant::default(),
        ));
    }
}
