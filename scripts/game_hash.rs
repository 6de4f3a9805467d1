//! Logs the hash of the tests' scripted game, so that builds for different targets can be compared.

#[allow(dead_code, reason = "the script uses only a part of the tests' harness")]
#[path = "../tests/suite/game.rs"]
mod game;
#[path = "../tests/suite/determinism/script.rs"]
mod script;

use bevy::{log::LogPlugin, prelude::*};

fn main() {
    // The log reaches a browser's console too.
    App::new().add_plugins(LogPlugin::default());
    info!("game hash {:016x}", script::hash(game::Game::empty));
}
