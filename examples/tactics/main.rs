//! A turn-based game on a wrapped world of hexes: ranges, routes of the fewest turns, a river, unit types and zones of control.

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
Left click: select or send a unit | Space: it marches on, or waits | Capture a foe by standing two units next to it
Red hexes end a move. The river costs 2 steps more, but not at the bridge. East joins west. Riders cannot enter forest or swamp.";

fn main() {
    App::new()
        .add_plugins((common::Scaffolding { title: "tactics", help: HELP }, TilePathPlugin::default()))
        .add_plugins((battlefield::plugin, turns::plugin, player::plugin, enemy::plugin, highlights::plugin))
        .run();
}
