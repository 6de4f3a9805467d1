//! Shows the selected unit's range, the zones of control, and the route under the cursor with its turns.

use bevy::prelude::*;
use bevy_ecs_tilemap::prelude::*;
use bevy_tilepath::prelude::*;

use crate::{
    common::{figures::draw_route, hud},
    player::Plan,
    rules::{Battle, Side, Unit},
};

const ROUTE: Color = Color::srgb(1.0, 0.9, 0.3);
const ZONE: Color = Color::srgb(0.9, 0.2, 0.2);

#[derive(Component)]
struct TurnTag;

pub fn plugin(app: &mut App) {
    app.add_systems(Startup, set_up)
        .add_systems(Update, (light_range, outline_zones, tint_units, show_route).chain());
}

fn set_up(mut gizmos: ResMut<GizmoConfigStore>) {
    gizmos.config_mut::<DefaultGizmoConfigGroup>().0.line.width = 3.0;
}

fn light_range(plan: Res<Plan>, mut tiles: Query<(&TilePos, &mut TileColor)>) {
    for (tile, color) in &mut tiles {
        let light = match plan.unit {
            Some(_) if plan.range.cost_to(*tile).is_some() => 1.7,
            Some(_) => 0.55,
            None => 1.0,
        };
        color.map_unchanged(|color| &mut color.0).set_if_neq(Color::linear_rgb(light, light, light));
    }
}

fn outline_zones(battle: Battle, mut gizmos: Gizmos) {
    let zone = battle.zone_of_control(Side::Enemy);
    for centre in zone.into_iter().filter_map(|tile| battle.pathfinder.world_pos(tile)) {
        gizmos.primitive_2d(&RegularPolygon::new(28.0, 6), centre, ZONE);
    }
}

fn tint_units(
    plan: Res<Plan>,
    mut units: Query<(Entity, &Unit, &Transform, &mut Sprite)>,
    mut gizmos: Gizmos,
) {
    for (entity, unit, transform, mut sprite) in &mut units {
        sprite.color = if unit.has_moved { Color::srgb(0.55, 0.55, 0.55) } else { Color::WHITE };
        if plan.unit == Some(entity) {
            gizmos.circle_2d(transform.translation.truncate(), 23.0, ROUTE);
        }
    }
}

fn show_route(
    plan: Res<Plan>,
    pathfinder: Pathfinder,
    tags: Query<Entity, With<TurnTag>>,
    camera: Single<(&Camera, &GlobalTransform)>,
    mut gizmos: Gizmos,
    mut commands: Commands,
) {
    tags.iter().for_each(|tag| commands.entity(tag).despawn());
    let Some(route) = &plan.route else { return };
    draw_route(&mut gizmos, &pathfinder, route, ROUTE);
    for (number, end) in (1..).zip(route.turn_ends().filter_map(|end| pathfinder.step_pos(&end))) {
        let Ok(on_screen) = camera.0.world_to_viewport(camera.1, end.extend(0.0)) else { continue };
        // It is part of the UI, since gizmos would be drawn over text in the world.
        let badge = Node {
            position_type: PositionType::Absolute,
            left: px(on_screen.x - 13.0),
            top: px(on_screen.y - 13.0),
            width: px(26),
            height: px(26),
            border_radius: BorderRadius::MAX,
            align_items: AlignItems::Center,
            justify_content: JustifyContent::Center,
            ..default()
        };
        commands.spawn((
            TurnTag,
            badge,
            BackgroundColor(ROUTE),
            children![hud::label(format!("{number}"), Color::BLACK)],
        ));
    }
}
