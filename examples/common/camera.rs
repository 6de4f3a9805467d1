//! A camera that fits the tilemaps into the window, and that the player can pan and zoom.

use bevy::{
    input::mouse::{AccumulatedMouseScroll, MouseScrollUnit},
    prelude::*,
};
use bevy_ecs_tilemap::prelude::*;

use super::{hud::Stage, mouse::Mouse};

/// The camera keeps this entity in the middle, and does not fit the tilemaps.
#[derive(Component)]
pub struct CameraTarget;

type CameraTransform<'w, 's> = Single<'w, 's, &'static mut Transform, With<Camera>>;

pub(super) fn plugin(app: &mut App) {
    let fit = fit.run_if(not(any_with_component::<CameraTarget>));
    app.add_systems(PreStartup, |mut commands: Commands| _ = commands.spawn(Camera2d))
        .add_systems(Update, (fit, pan, zoom, follow).chain());
}

/// Acts only when the maps or the window change, so that it does not undo the player's own view.
fn fit(
    tilemaps: Query<(
        &TilemapSize,
        &TilemapGridSize,
        &TilemapTileSize,
        &TilemapType,
        &TilemapAnchor,
        &GlobalTransform,
    )>,
    stage: Stage,
    window: Single<&Window>,
    mut camera: CameraTransform,
    mut fitted: Local<(Rect, Rect)>,
) {
    let (stage, mut bounds) = (stage.rect(), Rect::EMPTY);
    for (size, grid_size, tile_size, kind, anchor, transform) in &tilemaps {
        // Every row counts, since those of a hex map are shifted by turns.
        for tile in (0..size.y).flat_map(|y| [TilePos::new(0, y), TilePos::new(size.x - 1, y)]) {
            let centre = tile.center_in_world(size, grid_size, tile_size, kind, anchor);
            let centre = transform.transform_point(centre.extend(0.0)).truncate();
            bounds = bounds.union(Rect::from_center_size(centre, tile_size.into()));
        }
    }
    if bounds.is_empty() || stage.is_empty() || *fitted == (bounds, stage) {
        return;
    }
    *fitted = (bounds, stage);
    let scale = (bounds.size() / stage.size()).max_element().max(0.6);
    let off_centre = (stage.center() - window.size() / 2.0) * Vec2::new(1.0, -1.0);
    camera.translation = (bounds.center() - off_centre * scale).extend(0.0);
    camera.scale = Vec3::new(scale, scale, 1.0);
}

fn pan(keys: Res<ButtonInput<KeyCode>>, mouse: Mouse, time: Res<Time>, mut camera: CameraTransform) {
    let axis = |less, more| f32::from(keys.pressed(more)) - f32::from(keys.pressed(less));
    let arrows =
        Vec2::new(axis(KeyCode::ArrowLeft, KeyCode::ArrowRight), axis(KeyCode::ArrowDown, KeyCode::ArrowUp));
    let shift = arrows * 600.0 * time.delta_secs() * camera.scale.x - mouse.drag(MouseButton::Middle);
    camera.translation += shift.extend(0.0);
}

fn zoom(scroll: Res<AccumulatedMouseScroll>, mouse: Mouse, mut camera: CameraTransform) {
    let Some(pivot) = mouse.position().filter(|_| scroll.delta.y != 0.0) else { return };
    let notches = match scroll.unit {
        MouseScrollUnit::Line => scroll.delta.y,
        MouseScrollUnit::Pixel => scroll.delta.y / 100.0,
    };
    let scale = (camera.scale.x * 0.85_f32.powf(notches)).clamp(0.15, 4.0);
    // The point under the cursor stays where it is.
    camera.translation = pivot.extend(0.0).lerp(camera.translation, scale / camera.scale.x);
    camera.scale = Vec3::new(scale, scale, 1.0);
}

fn follow(target: Single<&GlobalTransform, With<CameraTarget>>, mut camera: CameraTransform) {
    camera.translation = target.translation().with_z(0.0);
}
