//! Turns clicks into orders, and keys into the way that those are planned.

use bevy::prelude::*;
use bevy_tilepath::prelude::*;

use crate::{common::mouse::Mouse, selection::Selected};

#[derive(Resource, Clone, Copy, Default, PartialEq)]
pub struct Planning {
    pub is_fast: bool,
    pub is_smooth: bool,
}

impl Planning {
    pub fn request(self, goal: impl Into<Goal>) -> PathRequest {
        let search = if self.is_fast { Search::Fast } else { Search::TileByTile };
        let request = PathRequest::to(goal).or_nearest().with_search(search);
        if self.is_smooth { request.smoothed(0.35) } else { request }
    }

    pub fn search_name(self) -> &'static str {
        if self.is_fast { "the fast search" } else { "tile-by-tile A*" }
    }
}

pub fn plugin(app: &mut App) {
    app.init_resource::<Planning>().add_systems(
        Update,
        (switch_planning, switch_crowd.run_if(resource_changed::<Planning>), select_or_send).chain(),
    );
}

fn select_or_send(
    mouse: Mouse,
    planning: Res<Planning>,
    selected: Single<Entity, With<Selected>>,
    others: Query<(Entity, &Transform, &Profile), Without<Selected>>,
    mut commands: Commands,
) {
    let Some(click) = mouse.click(MouseButton::Left) else { return };
    let clicked = others.iter().find(|(_, transform, profile)| {
        transform.translation.truncate().distance(click) < 18.0 * f32::from(profile.size())
    });
    if let Some((unit, ..)) = clicked {
        commands.entity(*selected).remove_with_requires::<Selected>();
        commands.entity(unit).insert(Selected);
    } else {
        commands.entity(*selected).insert(planning.request(click));
    }
}

/// An occupant steps from tile to tile, so units take up no room while they walk at any angle.
fn switch_crowd(planning: Res<Planning>, units: Query<Entity, With<FollowPath>>, mut commands: Commands) {
    for unit in &units {
        if planning.is_smooth {
            commands.entity(unit).remove::<Occupant>();
        } else {
            commands.entity(unit).insert_if_new(Occupant::default());
        }
    }
}

fn switch_planning(
    keys: Res<ButtonInput<KeyCode>>,
    mut planning: ResMut<Planning>,
    walking: Query<(Entity, &PathRequest), With<Selected>>,
    mut commands: Commands,
) {
    planning.set_if_neq(Planning {
        is_fast: planning.is_fast ^ keys.just_pressed(KeyCode::KeyF),
        is_smooth: planning.is_smooth ^ keys.just_pressed(KeyCode::KeyS),
    });
    // An equal request changes nothing, so this plans anew only after a switch.
    for (unit, request) in &walking {
        commands.entity(unit).insert(planning.request(request.goals()[0]));
    }
}
