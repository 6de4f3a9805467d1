//! The mouse, in world coordinates.

use bevy::{ecs::system::SystemParam, input::InputSystems, prelude::*};

use super::hud::Stage;

/// Where the cursor is and was a frame ago, both as the camera stands now.
#[derive(Resource, Default)]
struct Cursor {
    now: Option<Vec2>,
    before: Option<Vec2>,
}

#[derive(SystemParam)]
pub struct Mouse<'w> {
    pub buttons: Res<'w, ButtonInput<MouseButton>>,
    cursor: Res<'w, Cursor>,
}

impl Mouse<'_> {
    /// `None` while the cursor is over the HUD, or outside the window.
    pub fn position(&self) -> Option<Vec2> {
        self.cursor.now
    }

    /// Where the button went down, if it did in this frame.
    pub fn click(&self, button: MouseButton) -> Option<Vec2> {
        self.position().filter(|_| self.buttons.just_pressed(button))
    }

    /// How far the cursor has moved in this frame with the button held.
    pub fn drag(&self, button: MouseButton) -> Vec2 {
        let is_held = self.buttons.pressed(button) && !self.buttons.just_pressed(button);
        let ends = self.cursor.now.zip(self.cursor.before).filter(|_| is_held);
        ends.map_or(Vec2::ZERO, |(now, before)| now - before)
    }

    /// Points along this frame's drag, so close together that a quick stroke skips no tile.
    pub fn stroke(&self, button: MouseButton) -> impl Iterator<Item = Vec2> {
        let is_down = self.buttons.pressed(button) || self.buttons.just_pressed(button);
        let drag = self.drag(button);
        let count = (drag.length() / 8.0) as u32 + 1;
        let points = move |end| (0..count).rev().map(move |back| end - drag * back as f32 / count as f32);
        self.position().filter(|_| is_down).into_iter().flat_map(points)
    }
}

pub(super) fn plugin(app: &mut App) {
    app.init_resource::<Cursor>().add_systems(PreUpdate, read_cursor.after(InputSystems));
}

fn read_cursor(
    window: Single<&Window>,
    camera: Single<(&Camera, &GlobalTransform)>,
    stage: Stage,
    mut cursor: ResMut<Cursor>,
    mut last_pixel: Local<Option<Vec2>>,
) {
    let (camera, transform) = *camera;
    let in_world = |pixel: Option<Vec2>| camera.viewport_to_world_2d(transform, pixel?).ok();
    let pixel = window.cursor_position().filter(|&pixel| stage.rect().contains(pixel));
    *cursor = Cursor { now: in_world(pixel), before: in_world(*last_pixel) };
    *last_pixel = pixel;
}
