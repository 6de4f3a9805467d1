//! Two thousand units that never overlap, on a map whose bridges and gates they have to share.

#[path = "../common/mod.rs"]
mod common;
mod orders;
mod report;
mod selection;
mod world;

use bevy::prelude::*;
use bevy_tilepath::prelude::*;

const HELP: &str = "\
Left drag: select | Left click: send the selected (gold) | Right drag: paint or erase walls | A: select all
F: show the flow field to the flag | Wheel: zoom | Middle drag, arrows: pan";

fn main() {
    App::new()
        .add_plugins((common::Scaffolding { title: "army", help: HELP }, common::walls::plugin))
        .add_plugins((TilePathPlugin::default(), TilePathGizmosPlugin))
        .add_plugins((world::plugin, selection::plugin, orders::plugin, report::plugin))
        .run();
}
