//! The player's turn: select a unit, point at a hex, and click to walk the route that is shown.

use bevy::prelude::*;
use bevy_tilepath::prelude::*;

use crate::{
    common::mouse::Mouse,
    rules::{Battle, Side},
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
    app.init_resource::<Plan>().add_systems(Update, play.run_if(may_move(Side::Player)));
}

fn play(
    (mouse, keys): (Mouse, Res<ButtonInput<KeyCode>>),
    battle: Battle,
    orders: Query<&PathRequest>,
    mut plan: ResMut<Plan>,
    mut commands: Commands,
) {
    let hovered = mouse.position().and_then(|position| battle.pathfinder.tile_at(position));
    let clicked = hovered.filter(|_| mouse.buttons.just_pressed(MouseButton::Left));
    let ready = || battle.army(Side::Player).filter(|(_, unit)| !unit.has_moved);
    let unit = ready()
        .find(|(_, unit)| clicked == Some(unit.tile.into()))
        .or_else(|| ready().find(|&(unit, _)| plan.unit == Some(unit)))
        .map(|(unit, _)| unit)
        .or_else(|| battle.next_to_move(Side::Player));
    let Some(unit) = unit else { return };

    let standing = orders.get(unit).ok().cloned();
    let request = hovered.map(PathRequest::to).or(standing.clone());
    let route =
        request.clone().and_then(|request| battle.route(unit, request)).filter(|route| route.cost() > 0);
    let order = match keys.just_pressed(KeyCode::Space) {
        // A unit that has no order stays where it is.
        true => standing.or(Some(PathRequest::to(unit))),
        false => request.filter(|_| clicked.is_some() && route.is_some()),
    };
    *plan = match order {
        Some(order) => {
            battle.give_order(unit, order, &mut commands);
            Plan::default()
        }
        None => Plan { unit: Some(unit), range: battle.range(unit).unwrap_or_default(), route },
    };
}
