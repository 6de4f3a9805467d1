//! Shows the selected unit's range, the zones of control, and the route under the cursor.

use bevy::prelude::*;
use bevy_ecs_tilemap::prelude::*;

use crate::{
    common::{figures::draw_route, hud},
    player::Plan,
    rules::{Battle, Side, Unit},
};

const ROUTE: Color = Color::srgb(1.0, 0.9, 0.3);
const ZONE: Color = Color::srgb(0.9, 0.2, 0.2);

#[derive(Component)]
struct CostTag;

pub fn plugin(app: &mut App) {
    app.add_systems(Startup, set_up)
        .add_systems(Update, (light_range, outline_zones, tint_units, show_route).chain());
}

fn set_up(mut gizmos: ResMut<GizmoConfigStore>, mut commands: Commands) {
    gizmos.config_mut::<DefaultGizmoConfigGroup>().0.line.width = 3.0;
    commands.spawn((
        CostTag,
        // It is part of the UI, since gizmos would be drawn over text in the world.
        Text::default(),
        Node { position_type: PositionType::Absolute, ..default() },
        TextFont::from_font_size(16.0),
        TextBackgroundColor(hud::BACKGROUND),
    ));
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
    battle: Battle,
    tag: Single<(&mut Text, &mut Node), With<CostTag>>,
    camera: Single<(&Camera, &GlobalTransform)>,
    mut gizmos: Gizmos,
) {
    let (mut text, mut node) = tag.into_inner();
    text.clear();
    if let Some(route) = &plan.route
        && let Some(end) = battle.pathfinder.step_pos(&route.end())
        && let Ok(on_screen) = camera.0.world_to_viewport(camera.1, end.extend(0.0))
        && let Some((_, unit, _)) = plan.unit.and_then(|unit| battle.units.get(unit).ok())
    {
        draw_route(&mut gizmos, &battle.pathfinder, route, ROUTE);
        gizmos.circle_2d(end, 4.0, ROUTE);
        text.0 = format!("{}/{}", route.cost(), unit.budget);
        (node.left, node.top) = (px(on_screen.x - 24.0), px(on_screen.y + 8.0));
    }
}
