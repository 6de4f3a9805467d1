//! A small tower defence, which asks "what if?" before it lets a tower stand in the creeps' way.

mod building;
#[path = "../common/mod.rs"]
mod common;
mod creeps;
mod towers;

use bevy::prelude::*;
use bevy_ecs_tilemap::prelude::*;
use bevy_tilepath::prelude::*;
use common::{figures::Figure, text_map::TextMap, tileset::Tileset};

const HELP: &str = "Left click: build a tower for 10 gold | Right click: sell one
Make the slimes' way to the chest a long one. A tower that would seal it is refused.";
const ENTRANCE: TilePos = TilePos::new(0, 6);
const CHEST: TilePos = TilePos::new(24, 6);

#[derive(Resource)]
struct Player {
    gold: u32,
    lives: u32,
}

fn main() {
    App::new()
        .add_plugins((common::Scaffolding { title: "tower defence", help: HELP }, TilePathPlugin::default()))
        .add_plugins((building::plugin, creeps::plugin, towers::plugin))
        .insert_resource(Player { gold: 80, lives: 10 })
        .add_systems(Startup, spawn_field)
        .run();
}

fn spawn_field(mut commands: Commands, assets: Res<AssetServer>) {
    let tileset = Tileset::SQUARE;
    let map = TextMap::new(tileset, include_str!("../../assets/maps/tower_defence.txt"));
    map.spawn(
        NavMap::default().with_textures(tileset.textures("T^~#"), Ground::Blocked),
        &mut commands,
        &assets,
    );
    commands.spawn(Figure::Chest.at(map.world_pos(CHEST), &assets));
}
