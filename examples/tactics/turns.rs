//! Whose turn it is, and what happens at the end of a move.

use bevy::prelude::*;
use bevy_tilepath::prelude::*;

use crate::{
    common::hud::Status,
    rules::{Battle, Side, Unit},
};

#[derive(Resource)]
pub struct Turn {
    number: u32,
    side: Side,
}

pub fn plugin(app: &mut App) {
    app.insert_resource(Turn { number: 1, side: Side::Player })
        .add_systems(PreUpdate, pass_turn.run_if(not(any_with_component::<Path>)))
        .add_systems(Update, announce)
        .add_observer(note_tile)
        .add_observer(capture);
}

/// Whether `side` has the turn, nobody is walking, and the game goes on.
pub fn may_move(side: Side) -> impl Fn(Res<Turn>, Query<(), With<Path>>, Battle) -> bool {
    move |turn, walking, battle| turn.side == side && walking.is_empty() && loser(&battle).is_none()
}

/// It takes two to capture, so an army of one is beaten.
fn loser(battle: &Battle) -> Option<Side> {
    [Side::Player, Side::Enemy].into_iter().find(|&side| battle.army(side).count() < 2)
}

fn note_tile(entered: On<TileEntered>, mut units: Query<&mut Unit>) -> Result {
    units.get_mut(entered.entity)?.tile = entered.cell.into();
    Ok(())
}

fn capture(change: On<MotionChanged>, battle: Battle, mut commands: Commands) {
    let (false, Ok((_, &Unit { side, .. }, _))) = (change.is_moving, battle.units.get(change.entity)) else {
        return;
    };
    let zone = battle.zone_of_control(side);
    for (foe, unit) in battle.army(side.foe()) {
        if zone.iter().filter(|&&tile| tile == unit.tile).count() >= 2 {
            commands.entity(foe).despawn();
        }
    }
}

fn pass_turn(mut turn: ResMut<Turn>, mut units: Query<&mut Unit>) {
    if units.iter().all(|unit| unit.side != turn.side || unit.has_moved) {
        units.iter_mut().for_each(|mut unit| unit.has_moved = false);
        turn.side = turn.side.foe();
        turn.number += u32::from(turn.side == Side::Player);
    }
}

fn announce(turn: Res<Turn>, battle: Battle, mut status: ResMut<Status>) {
    status.0 = match loser(&battle) {
        Some(Side::Player) => "You have lost: one unit alone can capture nothing.".into(),
        Some(Side::Enemy) => "You have won: one foe alone can capture nothing.".into(),
        None if turn.side == Side::Player => format!("Turn {}: your move.", turn.number),
        None => format!("Turn {}: the enemy moves.", turn.number),
    };
}
