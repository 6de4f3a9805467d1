//! A tour of the plugin: several kinds of unit, a map that changes under them, and their searches.

#[path = "../common/mod.rs"]
mod common;
mod diagnostics;
mod orders;
mod report;
mod selection;
mod world;

use bevy::prelude::*;
use bevy_tilepath::prelude::*;

const HELP: &str = "\
Left click: select a unit, or send it | Right drag: paint or erase walls | Wheel: zoom | Middle drag, arrows: pan
F: fast search | S: smoothing | Watch the search with Space: play or pause, Comma and Period: step, R: rewind, Enter: finish";

fn main() {
    App::new()
        .add_plugins(common::Scaffolding { title: "demo", help: HELP })
        .add_plugins((TilePathPlugin::default(), TilePathGizmosPlugin, TilePathDiagnosticsPlugin))
        .add_plugins((world::plugin, selection::plugin, orders::plugin, common::walls::plugin))
        .add_plugins((report::plugin, diagnostics::plugin))
        .run();
}
