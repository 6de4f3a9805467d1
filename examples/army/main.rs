//! An army of pawns, fast riders and big ogres that never overlap, on a map whose bridges and gates they have
//! to share, and whose far side an enemy guards.

#[path = "../common/mod.rs"]
mod common;
mod enemy;
mod orders;
mod report;
mod selection;
mod world;

use bevy::prelude::*;
use bevy_tilepath::prelude::*;

const HELP: &str = "\
Left drag: select | Left click: send the selected (gold) in formation | Shift click: gather them | A: select all
Right drag: paint or erase walls | F: show the flow field | Wheel: zoom | Middle drag, arrows: pan";

fn main() {
    App::new()
        .add_plugins((common::Scaffolding { title: "army", help: HELP }, common::walls::plugin))
        .add_plugins((TilePathPlugin::default(), TilePathGizmosPlugin))
        .add_plugins((world::plugin, selection::plugin, orders::plugin, enemy::plugin, report::plugin))
        .run();
}
