//! A turn-based game on hexes: movement ranges, previewed routes, unit types and zones of control.

mod battlefield;
#[path = "../common/mod.rs"]
mod common;
mod enemy;
mod highlights;
mod player;
mod rules;
mod turns;

use bevy::prelude::*;
use bevy_tilepath::prelude::*;

const HELP: &str = "\
Left click: select a unit, or move it | Space: end the turn | Capture a foe by moving so that two of your units stand next to it
Red hexes are the foe's zones of control, which end a move. Riders go far, but pay more for hills and cannot enter forest or swamp.";

fn main() {
    App::new()
        .add_plugins((common::Scaffolding { title: "tactics", help: HELP }, TilePathPlugin::default()))
        .add_plugins((battlefield::plugin, turns::plugin, player::plugin, enemy::plugin, highlights::plugin))
        .run();
}
