//! An isometric map, on which a key switches between eight neighbours and four.

mod common;

use bevy::{input::common_conditions::input_just_pressed, prelude::*};
use bevy_ecs_tilemap::prelude::*;
use bevy_tilepath::prelude::*;
use common::{hero, hud::Status, text_map::TextMap, tileset::Tileset};

const HELP: &str =
    "Left click: walk there | N: four or eight neighbours | Wheel: zoom | Middle drag, arrows: pan";

fn main() {
    App::new()
        .add_plugins((common::Scaffolding { title: "isometric", help: HELP }, hero::plugin))
        .add_plugins((TilePathPlugin::default(), TilePathGizmosPlugin))
        .add_systems(Startup, spawn_keep)
        .add_systems(Update, switch_neighbours.run_if(input_just_pressed(KeyCode::KeyN)))
        .run();
}

fn spawn_keep(mut commands: Commands, assets: Res<AssetServer>) {
    let map = TextMap::new(Tileset::ISOMETRIC, include_str!("../assets/maps/isometric.txt"));
    map.spawn(Tileset::ISOMETRIC.nav_map(), &mut commands, &assets);
    // The figure stands upright, so its feet belong on the tile's centre.
    let feet = bevy::sprite::Anchor(Vec2::new(0.0, -0.35));
    commands.spawn((hero::at(map.world_pos(TilePos::new(4, 15)), &assets), feet));
}

fn switch_neighbours(mut map: Single<&mut NavMap>, mut has_four: Local<bool>, mut status: ResMut<Status>) {
    *has_four = !*has_four;
    let neighbours = if *has_four { Neighbours::Four } else { Neighbours::Eight };
    **map = map.clone().with_neighbours(neighbours);
    status.0 = format!("{neighbours:?} neighbours.");
}
