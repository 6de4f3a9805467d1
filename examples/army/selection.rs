//! Tells a drag, which selects, from a click, which gives an order.

use bevy::{input::common_conditions::input_just_pressed, prelude::*};

use crate::common::mouse::Mouse;

const GOLD: Color = Color::srgb(1.0, 0.85, 0.25);
const BLUE: Color = Color::srgb(0.45, 0.65, 1.0);
/// In the world: about a tile.
const SHORTEST_DRAG: f32 = 30.0;

#[derive(Component, PartialEq)]
pub struct Selected(pub bool);

/// The left button went down and up at this world position.
#[derive(Event)]
pub struct Clicked(pub Vec2);

pub fn plugin(app: &mut App) {
    let select_all = select_all.run_if(input_just_pressed(KeyCode::KeyA));
    app.add_systems(Update, (drag, select_all, tint).chain());
}

fn drag(
    mouse: Mouse,
    mut units: Query<(&Transform, &mut Selected)>,
    mut ends: Local<Option<(Vec2, Vec2)>>,
    mut gizmos: Gizmos,
    mut commands: Commands,
) {
    *ends = mouse.click(MouseButton::Left).map(|click| (click, click)).or(*ends);
    let Some((start, end)) = ends.as_mut() else { return };
    *end = mouse.position().unwrap_or(*end);
    let (area, is_drag) = (Rect::from_corners(*start, *end), start.distance(*end) > SHORTEST_DRAG);
    if is_drag {
        gizmos.rect_2d(area.center(), area.size(), Color::WHITE);
        for (transform, mut selected) in &mut units {
            selected.set_if_neq(Selected(area.contains(transform.translation.truncate())));
        }
    }
    if ends.take_if(|_| !mouse.buttons.pressed(MouseButton::Left)).is_some() && !is_drag {
        commands.trigger(Clicked(area.center()));
    }
}

fn select_all(mut units: Query<&mut Selected>) {
    units.iter_mut().for_each(|mut selected| selected.0 = true);
}

fn tint(mut units: Query<(&Selected, &mut Sprite), Changed<Selected>>) {
    for (selected, mut sprite) in &mut units {
        sprite.color = if selected.0 { GOLD } else { BLUE };
    }
}
