//! What stands on the map, and the line that shows where it would go.

use bevy::prelude::*;
use bevy_tilepath::prelude::*;

/// The pictures in `units.png`, in order.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Figure {
    Knight,
    Archer,
    Mage,
    Rider,
    Soldier,
    Boat,
    Ogre,
    Pawn,
    Crate,
    Chest,
    Tower,
    Slime,
    Ring,
    Flag,
}

impl Figure {
    pub fn sprite(self, assets: &AssetServer) -> Sprite {
        strip_sprite(assets.load("units.png"), self as u32)
    }

    /// The sprite at a world position, above the tiles.
    pub fn at(self, position: Vec2, assets: &AssetServer) -> (Sprite, Transform) {
        (self.sprite(assets), Transform::from_translation(position.extend(10.0)))
    }

    /// The same with a name, by which its arrivals are logged.
    pub fn named_at(self, position: Vec2, assets: &AssetServer) -> impl Bundle {
        (self.at(position, assets), Name::new(format!("{self:?}")))
    }
}

/// One picture out of a strip of 32 px squares.
pub fn strip_sprite(image: Handle<Image>, index: u32) -> Sprite {
    let left = index as f32 * 32.0;
    Sprite { image, rect: Some(Rect::new(left, 0.0, left + 32.0, 32.0)), ..default() }
}

/// Draws a path that no unit has been given, such as a preview.
pub fn draw_route(gizmos: &mut Gizmos, pathfinder: &Pathfinder, path: &Path, color: Color) {
    let points: Vec<Vec2> = path.steps().filter_map(|step| pathfinder.step_pos(&step)).collect();
    // Each half of a step is drawn from its own tile, since on a wrapped map the two may be at opposite edges.
    for (from, to) in points.array_windows().flat_map(|&[a, b]| [(a, b), (b, a)]) {
        gizmos.line_2d(from, from.midpoint(pathfinder.nearest_copy(path.end().map, to, from)), color);
    }
}

pub(super) fn plugin(app: &mut App) {
    app.add_systems(Update, face_forward).add_observer(log_arrival);
}

fn face_forward(mut figures: Query<(&FollowPath, &mut Sprite), Changed<FollowPath>>) {
    for (follow, mut sprite) in &mut figures {
        if let Some(heading) = follow.heading().filter(|heading| heading.x.abs() > 0.1) {
            sprite.flip_x = heading.x < 0.0;
        }
    }
}

fn log_arrival(arrived: On<Arrived>, names: Query<&Name>) {
    if let Ok(name) = names.get(arrived.entity) {
        info!("{name} arrived at {}.", arrived.cell);
    }
}
