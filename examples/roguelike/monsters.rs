//! Each monster gets one order when the hero first sees it, and keeps that for the rest of the game.

use bevy::prelude::*;
use bevy_tilepath::prelude::*;

use crate::{common::hero::Hero, fog::View};

#[derive(Component, PartialEq)]
pub enum Monster {
    Archer,
    Slime,
}

pub fn plugin(app: &mut App) {
    app.add_systems(Update, (notice, shoot));
}

fn notice(
    mut monsters: Query<(Entity, &Monster, &mut Visibility, Has<PathRequest>)>,
    hero: Single<Entity, With<Hero>>,
    view: Res<View>,
    pathfinder: Pathfinder,
    mut commands: Commands,
) {
    for (entity, monster, mut visibility, is_awake) in &mut monsters {
        let is_seen = pathfinder.at_unit(entity).is_ok_and(|there| view.0.contains(&there.cell()));
        visibility.set_if_neq(if is_seen { Visibility::Inherited } else { Visibility::Hidden });
        if is_seen && !is_awake {
            let order = match monster {
                Monster::Archer => PathRequest::to(*hero).within_sight(5),
                Monster::Slime => PathRequest::away_from([*hero], 60).or_nearest(),
            };
            commands.entity(entity).insert(order.keep_following());
        }
    }
}

/// An archer rests only where it has its target in range and in sight.
fn shoot(
    monsters: Query<(&Monster, &PathStatus, &Transform)>,
    hero: Single<&Transform, With<Hero>>,
    time: Res<Time>,
    mut gizmos: Gizmos,
) {
    for (monster, status, bow) in &monsters {
        if (monster, status) == (&Monster::Archer, &PathStatus::Resting) {
            let (from, to) = (bow.translation.truncate(), hero.translation.truncate());
            let tip = from.lerp(to, (time.elapsed_secs() * 2.0).fract());
            gizmos
                .arrow_2d(tip.move_towards(from, 22.0), tip, Color::srgb(1.0, 0.9, 0.3))
                .with_tip_length(7.0);
        }
    }
}
