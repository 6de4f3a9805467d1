//! The enemy's turn: each unit heads for the foe that it can reach in the fewest turns.

use bevy::prelude::*;
use bevy_tilepath::prelude::*;

use crate::{
    rules::{Battle, Side},
    turns::may_move,
};

pub fn plugin(app: &mut App) {
    app.add_systems(Update, advance.run_if(may_move(Side::Enemy)));
}

fn advance(battle: Battle, mut commands: Commands) {
    let attack =
        PathRequest::to_any(battle.army(Side::Player).map(|(_, unit)| unit.tile)).adjacent().or_nearest();
    if let Some(mover) = battle.next_to_move(Side::Enemy) {
        battle.give_order(mover, attack, &mut commands);
    }
}
