//! Which unit takes the orders, and has its search drawn.

use bevy::prelude::*;
use bevy_tilepath::prelude::*;

use crate::common::{figures::Figure, playback::Playback};

const STEPS_PER_SECOND: f32 = 40.0;

#[derive(Component)]
#[require(SearchLog, DrawSearch(true))]
pub struct Selected;

#[derive(Component)]
struct Ring;

pub fn plugin(app: &mut App) {
    app.add_systems(Startup, draw_only_the_chosen).add_systems(Update, step_search).add_observer(move_ring);
}

fn draw_only_the_chosen(mut store: ResMut<GizmoConfigStore>) {
    store.config_mut::<PathGizmos>().1.all_units = false;
}

fn move_ring(
    selected: On<Add<Selected>>,
    rings: Query<Entity, With<Ring>>,
    assets: Res<AssetServer>,
    mut commands: Commands,
) {
    rings.iter().for_each(|ring| commands.entity(ring).despawn());
    let behind = Transform::from_xyz(0.0, 0.0, -1.0).with_scale(Vec3::splat(1.25));
    commands.spawn((Ring, Figure::Ring.sprite(&assets), behind, ChildOf(selected.entity)));
}

/// While the log is paused or playing, the unit waits for the search's last step.
fn step_search(keys: Res<ButtonInput<KeyCode>>, mut log: Single<&mut SearchLog, With<Selected>>) {
    for playback in Playback::ALL.into_iter().filter(|playback| keys.just_pressed(playback.key())) {
        playback.apply(&mut log, STEPS_PER_SECOND);
    }
}
