//! The map with its chokepoints, the army and its enemy.

use bevy::prelude::*;
use bevy_ecs_tilemap::prelude::*;
use bevy_tilepath::prelude::*;

use crate::{
    common::{figures::Figure, text_map::TextMap, tileset::Tileset},
    enemy::{Patrol, guard},
    selection::Selected,
};

const SIZE: TilemapSize = TilemapSize::new(128, 64);
/// The left and bottom tile of each regiment.
const REGIMENTS: [(u32, u32); 4] = [(1, 4), (23, 4), (1, 35), (23, 35)];
const REGIMENT: UVec2 = UVec2::new(20, 25);

pub fn plugin(app: &mut App) {
    app.add_systems(Startup, spawn);
}

/// From west to east: the camp, a river with three bridges, rocks, and a wall with three gates.
fn symbol(TilePos { x, y }: TilePos) -> char {
    let river = (48.0 + 2.0 * (y as f32 / 7.0).sin()) as u32;
    let is_river = (river..river + 4).contains(&x);
    let is_near = |(rock_x, rock_y, radius): (u32, u32, u32)| {
        x.abs_diff(rock_x).pow(2) + y.abs_diff(rock_y).pow(2) <= radius.pow(2) + 1
    };
    let is_bridge = matches!(y, 10..=13 | 29..=34 | 50..=53);
    match (x, y) {
        _ if is_river && is_bridge => 'b',
        _ if is_river => '~',
        (76..=77, 16..=18 | 30..=33 | 45..=47) => '_',
        (76..=77, _) | (75..=78, 14..=15 | 19..=20 | 28..=29 | 34..=35 | 43..=44 | 48..=49) => '#',
        _ if [(62, 21, 4), (64, 42, 3), (66, 5, 3), (63, 59, 2)].into_iter().any(is_near) => '^',
        _ => '.',
    }
}

fn spawn(mut commands: Commands, assets: Res<AssetServer>) {
    let tileset = Tileset::SQUARE;
    let map = TextMap::from_fn(tileset, SIZE, symbol);
    let nav_map = NavMap::default().with_textures(tileset.textures("#^~"), Ground::Blocked);
    map.spawn(nav_map, &mut commands, &assets);

    for (left, bottom) in REGIMENTS {
        for (x, y) in (0..REGIMENT.x).flat_map(|x| (0..REGIMENT.y).map(move |y| (x, y))) {
            // Riders stand at the back and ogres in front, so there is some overtaking to do.
            let (figure, size, speed) = match x {
                0..4 if (x + y) % 2 == 0 => (Figure::Rider, 1, 12.0),
                4..=15 if (x + y) % 2 == 0 => (Figure::Pawn, 1, 8.0),
                17 if y % 3 == 1 => (Figure::Ogre, 2, 5.0),
                _ => continue,
            };
            let corner = |reach: u32| map.world_pos(TilePos::new(left + x + reach, bottom + y + reach));
            let (sprite, transform) = figure.at(corner(0).midpoint(corner(u32::from(size) - 1)), &assets);
            let body = (transform.with_scale(Vec3::splat(size.into())), Profile::default().with_size(size));
            // `Occupant` is all that it takes to make a crowd of them.
            commands.spawn((sprite, body, FollowPath::new(speed), Occupant::default(), Selected(true)));
        }
    }
    for (x, y) in (0..2).flat_map(|x| (0..8).map(move |y| (84 + 5 * x, 3 + 7 * y + 3 * x))) {
        commands.spawn(guard(map.world_pos(TilePos::new(x, y)), &assets));
    }
    for y in (2..30).step_by(4) {
        let beat = [TilePos::new(126, y + 34), TilePos::new(126, y)];
        commands.spawn((guard(map.world_pos(beat[1]), &assets), Patrol(beat)));
    }
}
