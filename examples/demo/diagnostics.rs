//! Shows the plugin's diagnostics in the corner.

use bevy::{
    diagnostic::{DiagnosticPath, DiagnosticsStore},
    prelude::*,
};
use bevy_tilepath::prelude::*;

use crate::common::hud::{self, StatusBar};

#[derive(Component)]
struct Readout;

pub fn plugin(app: &mut App) {
    app.add_systems(Startup, spawn).add_systems(Update, show);
}

fn spawn(bar: Single<Entity, With<StatusBar>>, mut commands: Commands) {
    commands.spawn((Readout, hud::label("", hud::DIM), TextLayout::justify(Justify::Right), ChildOf(*bar)));
}

fn show(store: Res<DiagnosticsStore>, mut readout: Single<&mut Text, With<Readout>>) {
    type Measured = TilePathDiagnosticsPlugin;
    let history =
        |path: DiagnosticPath| store.get(&path).into_iter().flat_map(|found| found.values().copied());
    let latest = |path| history(path).last().unwrap_or_default();
    // A search is over within a frame, so the latest value would hardly ever be seen.
    let expanded = history(Measured::EXPANDED).fold(0.0, f64::max);
    let time = store.get(&Measured::TIME).and_then(|time| time.average()).unwrap_or_default();
    let memory = (latest(Measured::MAP_MEMORY) + latest(Measured::SEARCH_MEMORY)) / 1024.0;
    let waiting = latest(Measured::WAITING);
    readout.0 =
        format!("waiting {waiting} | peak expanded {expanded}\ntime {time:.2} ms | memory {memory:.0} KiB");
}
