//! The map, what its ground costs each type of unit, and the two armies.

use bevy::prelude::*;
use bevy_ecs_tilemap::prelude::*;
use bevy_tilepath::prelude::*;

use crate::{
    common::{figures::Figure, text_map::TextMap, tileset::Tileset},
    rules::{Side, Unit},
};

/// Forest and swamp.
const THICKET: Terrain = Terrain(1);
const HILLS: Terrain = Terrain(2);

pub fn plugin(app: &mut App) {
    app.add_systems(Startup, spawn);
}

fn spawn(mut commands: Commands, assets: Res<AssetServer>) {
    let tileset = Tileset::HEX;
    let map = TextMap::new(tileset, include_str!("../../assets/maps/tactics.txt"));
    let nav_map = NavMap::default()
        .with_textures(tileset.textures("~^"), Ground::Blocked)
        .with_textures(tileset.textures("Tm"), Ground::Terrain(THICKET))
        .with_textures(tileset.textures("h"), Ground::Terrain(HILLS));
    map.spawn(nav_map, &mut commands, &assets);

    let on_foot = Profile::default().with_terrain_cost(THICKET, 2).with_terrain_cost(HILLS, 2);
    let mounted = Profile::default().with_terrain_blocked(THICKET).with_terrain_cost(HILLS, 3);
    let armies = [
        (Side::Player, Figure::Rider, TilePos::new(5, 5)),
        (Side::Player, Figure::Knight, TilePos::new(4, 6)),
        (Side::Player, Figure::Knight, TilePos::new(5, 4)),
        (Side::Player, Figure::Rider, TilePos::new(2, 5)),
        (Side::Enemy, Figure::Soldier, TilePos::new(10, 5)),
        (Side::Enemy, Figure::Soldier, TilePos::new(13, 8)),
        (Side::Enemy, Figure::Soldier, TilePos::new(13, 2)),
        (Side::Enemy, Figure::Soldier, TilePos::new(15, 5)),
    ];
    for (side, figure, tile) in armies {
        let (profile, budget) = if figure == Figure::Rider { (&mounted, 60) } else { (&on_foot, 40) };
        let (mut sprite, transform) = figure.at(map.world_pos(tile), &assets);
        (sprite.custom_size, sprite.flip_x) = (Some(Vec2::splat(48.0)), side == Side::Enemy);
        let unit = Unit { side, tile, budget, has_moved: false };
        commands.spawn((unit, profile.clone(), FollowPath::new(6.0), sprite, transform));
    }
}
