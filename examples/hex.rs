//! A hex map needs nothing special: the plugin reads the shape from the tilemap's `TilemapType`.

mod common;

use bevy::prelude::*;
use bevy_ecs_tilemap::prelude::*;
use bevy_tilepath::prelude::*;
use common::{hero, text_map::TextMap, tileset::Tileset};

const HELP: &str = "Left click: walk there | Wheel: zoom | Middle drag, arrows: pan
A road costs 1, grass and sand 2, forest and hills 5, swamp 8. Water and mountains are blocked.";

fn main() {
    App::new()
        .add_plugins((common::Scaffolding { title: "hex", help: HELP }, hero::plugin))
        .add_plugins((TilePathPlugin::default(), TilePathGizmosPlugin))
        .add_systems(Startup, spawn_island)
        .run();
}

fn spawn_island(mut commands: Commands, assets: Res<AssetServer>) {
    let map = TextMap::new(Tileset::HEX, include_str!("../assets/maps/hex.txt"));
    map.spawn(Tileset::HEX.nav_map(), &mut commands, &assets);
    commands.spawn(hero::at(map.world_pos(TilePos::new(2, 6)), &assets));
}
