//! Each tower burns the creep in its reach that has the shortest way left.

use bevy::prelude::*;
use bevy_tilepath::prelude::*;

use crate::creeps::Creep;

pub const REACH: f32 = 80.0;

/// These two components are all that it takes to stand in the creeps' way.
#[derive(Component)]
#[require(Footprint, Blocked)]
pub struct Tower;

pub fn plugin(app: &mut App) {
    app.add_systems(Update, shoot);
}

fn shoot(
    towers: Query<&Transform, With<Tower>>,
    mut creeps: Query<(&mut Creep, &Transform, &Path)>,
    time: Res<Time>,
    mut gizmos: Gizmos,
) {
    for tower in towers.iter().map(|tower| tower.translation.truncate()) {
        let in_reach =
            creeps.iter_mut().filter(|(_, creep, _)| creep.translation.truncate().distance(tower) < REACH);
        if let Some((mut creep, transform, _)) = in_reach.min_by_key(|(.., path)| path.remaining_cost()) {
            creep.health -= time.delta_secs();
            gizmos.line_2d(
                tower + Vec2::Y * 10.0,
                transform.translation.truncate(),
                Color::srgb(1.0, 0.6, 0.1),
            );
        }
    }
}
