//! Sends the selected units to the flag: in formation, or to crowd round it.

use bevy::prelude::*;
use bevy_tilepath::prelude::*;

use crate::{
    common::figures::Figure,
    selection::{Clicked, Selected},
};

#[derive(Component)]
struct Flag;

pub fn plugin(app: &mut App) {
    app.add_systems(Startup, plant_flag).add_systems(Update, switch_flow).add_observer(send);
}

fn plant_flag(mut commands: Commands, assets: Res<AssetServer>, mut store: ResMut<GizmoConfigStore>) {
    let (_, layers) = store.config_mut::<PathGizmos>();
    layers.all_units = false;
    layers.detail_color = Color::WHITE.with_alpha(0.3);
    let transform = Transform::from_xyz(1200.0, 16.0, 20.0).with_scale(Vec3::new(3.0, 3.0, 1.0));
    let flag = commands.spawn((Flag, Figure::Flag.sprite(&assets), transform)).id();
    // The orders do not need this field. It is here to be looked at, and follows the flag.
    commands.spawn(FlowField::to(flag));
}

fn send(
    clicked: On<Clicked>,
    units: Query<(Entity, &Selected)>,
    keys: Res<ButtonInput<KeyCode>>,
    mut flag: Single<&mut Transform, With<Flag>>,
    mut commands: Commands,
) {
    flag.translation = clicked.0.extend(flag.translation.z);
    let selection = units.iter().filter(|(_, selected)| selected.0).map(|(unit, _)| unit);
    let request = PathRequest::to(clicked.0).or_nearest().smoothed(0.4);
    if keys.any_pressed([KeyCode::ShiftLeft, KeyCode::ShiftRight]) {
        selection.for_each(|unit| _ = commands.entity(unit).insert(request.clone()));
    } else {
        commands.queue(GroupMove::new(selection, request));
    }
}

fn switch_flow(keys: Res<ButtonInput<KeyCode>>, mut store: ResMut<GizmoConfigStore>) {
    store.config_mut::<PathGizmos>().1.flow ^= keys.just_pressed(KeyCode::KeyF);
}
