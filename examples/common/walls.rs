//! Paints and erases walls. Only a texture changes: the plugin notices, and plans again by itself.

use bevy::prelude::*;
use bevy_ecs_tilemap::prelude::*;
use bevy_tilepath::prelude::*;

use super::{mouse::Mouse, tileset::Tileset};

/// The texture that a painted wall covers.
#[derive(Component)]
struct Covered(u32);

pub fn plugin(app: &mut App) {
    app.add_systems(Update, paint);
}

fn paint(
    mouse: Mouse,
    pathfinder: Pathfinder,
    storage: Single<&TileStorage>,
    mut tiles: Query<(&mut TileTextureIndex, Option<&Covered>)>,
    mut stroke_builds: Local<Option<bool>>,
    mut commands: Commands,
) {
    let (wall, floor) = (Tileset::SQUARE.texture('#'), Tileset::SQUARE.texture('_'));
    stroke_builds.take_if(|_| mouse.buttons.just_pressed(MouseButton::Right));
    let cells = mouse.stroke(MouseButton::Right).filter_map(|position| pathfinder.tile_at(position));
    for tile in cells.filter_map(|cell| storage.checked_get(&cell.into())) {
        let Ok((mut texture, covered)) = tiles.get_mut(tile) else { continue };
        let is_wall = texture.0 == wall;
        // A stroke that starts on a wall erases, and any other builds.
        let builds = *stroke_builds.get_or_insert(!is_wall);
        if builds && !is_wall {
            commands.entity(tile).insert(Covered(texture.0));
            texture.0 = wall;
        } else if !builds && is_wall {
            texture.0 = covered.map_or(floor, |covered| covered.0);
        }
    }
}
