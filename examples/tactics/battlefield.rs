//! The map and its river, what its ground costs each type of unit, and the two armies.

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
const RIVER: Terrain = Terrain(3);

/// For each row, the first hex that is east of the river.
const EAST_BANK: [u32; 11] = [6, 7, 7, 8, 8, 8, 9, 10, 10, 10, 11];

pub fn plugin(app: &mut App) {
    app.add_systems(Startup, spawn);
}

fn spawn(mut commands: Commands, assets: Res<AssetServer>) {
    let tileset = Tileset::HEX;
    let map = TextMap::new(tileset, include_str!("../../assets/maps/tactics.txt"));
    let nav_map = NavMap::default()
        .with_textures(tileset.textures("~^"), Ground::Blocked)
        .with_textures(tileset.textures("Tm"), Ground::Terrain(THICKET))
        .with_textures(tileset.textures("h"), Ground::Terrain(HILLS))
        .with_edge_cost(RIVER, 2)
        .with_wrap(true, false);
    map.spawn(nav_map, &mut commands, &assets);
    lay_river(&map, &mut commands);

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
        let (profile, points) = if figure == Figure::Rider { (&mounted, 60) } else { (&on_foot, 40) };
        let (mut sprite, transform) = figure.at(map.world_pos(tile), &assets);
        (sprite.custom_size, sprite.flip_x) = (Some(Vec2::splat(48.0)), side == Side::Enemy);
        let (unit, mover) = (Unit { side, tile, has_moved: false }, FollowPath::new(6.0).reporting_tiles());
        commands.spawn((unit, profile.clone(), Turns::new(points), mover, sprite, transform));
    }
}

fn lay_river(map: &TextMap, commands: &mut Commands) {
    let land = ".=Tmhs".chars().flat_map(|symbol| map.find(symbol).map(move |tile| (tile, symbol)));
    let (west, east): (Vec<_>, Vec<_>) = land.partition(|(tile, _)| tile.x < EAST_BANK[tile.y as usize]);
    for (&(tile, ground), &(other, other_ground)) in
        west.iter().flat_map(|a| east.iter().map(move |b| (a, b)))
    {
        let (centre, way) = (map.world_pos(tile), map.world_pos(other) - map.world_pos(tile));
        let Some(facing) = Dir2::new(way).ok().filter(|_| way.length() < 60.0) else { continue };
        let place = Transform::from_translation((centre + way / 2.0).extend(1.0))
            .with_rotation(Quat::from_rotation_z(way.to_angle()));
        commands.spawn((Sprite::from_color(Color::srgb(0.25, 0.5, 0.85), Vec2::new(9.0, 37.0)), place));
        if [ground, other_ground] == ['='; 2] {
            let bridge = Sprite::from_color(Color::srgb(0.45, 0.28, 0.14), Vec2::new(22.0, 22.0));
            commands.spawn((bridge, place * Transform::from_xyz(0.0, 0.0, 1.0)));
        } else {
            commands
                .spawn((Footprint::default().at(tile), EdgeTerrain::default().across(facing.into(), RIVER)));
        }
    }
}
