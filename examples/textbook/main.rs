//! A* as the tutorials teach it, one step at a time, with its variants side by side.

mod board;
#[path = "../common/mod.rs"]
mod common;
mod controls;
mod editing;
mod lessons;
mod narration;
mod panel;
mod search;
mod settings;
mod table;
mod tiles;

use bevy::prelude::*;
use bevy_tilepath::prelude::*;

const HELP: &str = "\
Left drag: move the start or the goal, or paint walls | Right drag: paint mud | Wheel: zoom | Middle drag, arrows: pan
Green outline: open | Blue: closed | Yellow: just closed | F = G + H: F at the top, G left, H right | Arrow: to the parent";

fn main() {
    let lesson = &lessons::LESSONS[0];
    App::new()
        .add_plugins(common::Scaffolding { title: "textbook", help: HELP })
        .add_plugins((TilePathPlugin::default(), TilePathGizmosPlugin))
        .insert_resource(lesson.board())
        .insert_resource(lesson.settings())
        .add_observer(controls::operate)
        .add_systems(Startup, panel::spawn)
        .add_systems(
            Update,
            (
                (controls::press_keys, editing::edit),
                (tiles::spawn, tiles::update, search::restart).chain().run_if(
                    resource_changed::<board::Board>.or_eager(resource_changed::<settings::Settings>),
                ),
                (controls::show, narration::narrate, table::compare),
            )
                .chain(),
        )
        .run();
}
