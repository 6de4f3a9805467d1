//! Orders in a game that is being played.

mod hitches;
mod needless_plans;
mod reach;
mod rules;
mod whereabouts;

use bevy::prelude::*;

use crate::game::{Game, Heard};

fn plans(game: &Game, unit: Entity) -> usize {
    game.heard(unit).iter().filter(|heard| matches!(heard, Heard::Found(_))).count()
}
