//! The player's turn: select a unit, point at a hex, and click to walk the route that is shown.

use bevy::{input::common_conditions::input_just_pressed, prelude::*};
use bevy_tilepath::prelude::*;

use crate::{
    common::mouse::Mouse,
    rules::{Battle, Side, Unit},
    turns::may_move,
};

/// The move that the player is considering.
#[derive(Resource, Default)]
pub struct Plan {
    pub unit: Option<Entity>,
    pub range: MoveRange,
    pub route: Option<Path>,
}

pub fn plugin(app: &mut App) {
    let end_turn = end_turn.run_if(input_just_pressed(KeyCode::Space));
    app.init_resource::<Plan>().add_systems(Update, (end_turn, play).chain().run_if(may_move(Side::Player)));
}

fn play(mouse: Mouse, battle: Battle, mut plan: ResMut<Plan>, mut commands: Commands) {
    let hovered = mouse.position().and_then(|position| battle.pathfinder.tile_at(position));
    let clicked = hovered.filter(|_| mouse.buttons.just_pressed(MouseButton::Left));
    let ready = || battle.army(Side::Player).filter(|(_, unit)| !unit.has_moved);
    let unit = ready()
        .find(|(_, unit)| clicked == Some(unit.tile.into()))
        .or_else(|| ready().find(|&(unit, _)| plan.unit == Some(unit)))
        .map(|(unit, _)| unit)
        .or_else(|| battle.next_to_move(Side::Player));

    let range = unit.and_then(|unit| battle.range(unit)).unwrap_or_default();
    let route = hovered.and_then(|tile| range.path_to(tile)).filter(|route| route.cost() > 0);
    *plan = match (unit, route) {
        (Some(unit), Some(route)) if clicked.is_some() => {
            // A path that is inserted by itself is walked exactly as it was previewed.
            commands.entity(unit).insert(route);
            Plan::default()
        }
        (unit, route) => Plan { unit, range, route },
    };
}

fn end_turn(mut units: Query<&mut Unit>) {
    units.iter_mut().filter(|unit| unit.side == Side::Player).for_each(|mut unit| unit.has_moved = true);
}
