//! A map made in Tiled, whose layers, objects and properties say where units can walk.

mod common;

use bevy::prelude::*;
use bevy_ecs_tiled::prelude::*;
use bevy_tilepath::prelude::*;
use common::hero;

const HELP: &str = "Left click: walk there | Wheel: zoom | Middle drag, arrows: pan
Tile properties price the ground. The crags are objects, and an object reference joins the two trapdoors.";

fn main() {
    App::new()
        .add_plugins((common::Scaffolding { title: "tiled", help: HELP }, hero::plugin))
        .add_plugins((TiledPlugin::default(), TilePathPlugin::default(), TilePathGizmosPlugin))
        .add_systems(Startup, spawn_village)
        .run();
}

fn spawn_village(mut commands: Commands, assets: Res<AssetServer>) {
    // The properties `blocked` and `cost` are read without being asked for.
    let walkability = TiledNav::default()
        .with_layer("Walls", Ground::Blocked)
        .with_layer("Obstacles", Ground::Blocked)
        .with_two_way_link("leads_to", 100);
    commands.spawn((TiledMap(assets.load("maps/village.tmx")), TilemapAnchor::BottomLeft, walkability));
    commands.spawn(hero::at(Vec2::new(4.5, 14.5) * 32.0, &assets));
}
