//! A dungeon under fog: auto-explore, an archer who needs a line of sight, and a monster that flees.

#[path = "../common/mod.rs"]
mod common;
mod dungeon;
mod fog;
mod monsters;

use bevy::prelude::*;
use bevy_tilepath::prelude::*;

const HELP: &str = "\
Left click: walk there, even into the fog | Space: explore
The archer shoots across water, but not through trees. The slime keeps its distance, and avoids dead ends.";

fn main() {
    App::new()
        .add_plugins((common::Scaffolding { title: "roguelike", help: HELP }, TilePathPlugin::default()))
        .add_plugins((dungeon::plugin, fog::plugin, monsters::plugin))
        .run();
}
