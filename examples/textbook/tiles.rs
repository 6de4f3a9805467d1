//! Keeps a tilemap in step with the board, in the classic picture's colours.

use bevy::prelude::*;
use bevy_ecs_tilemap::prelude::*;
use bevy_tilepath::prelude::*;

use crate::{
    board::Board,
    common::{text_map::TextMap, tileset::Tileset},
    settings::{Settings, Shape},
};

const GROUND: Color = Color::srgb(0.14, 0.15, 0.18);
const WALL: Color = Color::srgb(0.13, 0.27, 0.8);
const MUD: Color = Color::srgb(0.45, 0.29, 0.11);
const START: Color = Color::srgb(0.08, 0.46, 0.16);
const GOAL: Color = Color::srgb(0.56, 0.1, 0.1);

/// White tiles, for `TileColor` to tint.
fn tileset(shape: Shape) -> Tileset {
    let (image, tile_size, kind) = match shape {
        Shape::Square => ("tiles/plain/square.png", Vec2::splat(128.0), Tileset::SQUARE.kind),
        Shape::Isometric => ("tiles/plain/isometric.png", Vec2::new(144.0, 112.0), Tileset::ISOMETRIC.kind),
        Shape::Hex => ("tiles/plain/hex.png", Vec2::new(112.0, 128.0), Tileset::HEX.kind),
    };
    Tileset { image, tile_size, kind, symbols: "." }
}

/// Replaces the tilemap if it has the wrong size or shape.
pub fn spawn(
    board: Res<Board>,
    settings: Res<Settings>,
    old: Option<Single<(Entity, &TilemapSize, &TilemapType)>>,
    assets: Res<AssetServer>,
    mut commands: Commands,
) {
    let tileset = tileset(settings.shape);
    if let Some((old, &size, &kind)) = old.map(Single::into_inner) {
        if (size, kind) == (board.size(), tileset.kind) {
            return;
        }
        commands.entity(old).despawn();
    }
    TextMap::from_fn(tileset, board.size(), |_| '.').spawn(NavMap::default(), &mut commands, &assets);
}

pub fn update(
    board: Res<Board>,
    settings: Res<Settings>,
    mut map: Single<&mut NavMap>,
    mut tiles: Query<(Entity, &TilePos, &mut TileColor)>,
    mut commands: Commands,
) {
    **map = NavMap::default().with_corners(settings.corners).with_neighbours(settings.neighbours);
    for (tile, &position, mut color) in &mut tiles {
        let cost = board.cost(position);
        match cost {
            Some(cost) => commands.entity(tile).insert(TileCost(cost)).remove::<Blocked>(),
            None => commands.entity(tile).insert(Blocked),
        };
        color.0 = match cost {
            _ if position == board.start => START,
            _ if position == board.goal => GOAL,
            Some(cost) => GROUND.mix(&MUD, f32::from(cost - 1) / 2.0),
            None => WALL,
        };
    }
}
