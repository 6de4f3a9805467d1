//! Reports the plugin's load as Bevy diagnostics.

use bevy::{
    diagnostic::{Diagnostic, DiagnosticPath, Diagnostics, RegisterDiagnostic},
    prelude::*,
};

use crate::{
    crowd::Crowd,
    flow::Fields,
    map::{Maps, ProfileGraphs},
    order::Orders,
    planner::Planner,
    query::SearcherPool,
    schedule::{PluginSchedule, Stopwatch, TilePathSystems},
};

/// Measures each run of the [`TilePathPlugin`](crate::TilePathPlugin), which must be added first.
#[derive(Clone, Copy, Debug, Default)]
pub struct TilePathDiagnosticsPlugin;

impl TilePathDiagnosticsPlugin {
    /// The orders that have no path yet.
    pub const WAITING: DiagnosticPath = DiagnosticPath::const_new("tilepath/waiting");
    /// The nodes that the orders' searches expanded.
    pub const EXPANDED: DiagnosticPath = DiagnosticPath::const_new("tilepath/expanded");
    /// How much of the [`PathBudget`](crate::PathBudget) the last run used.
    pub const WORK: DiagnosticPath = DiagnosticPath::const_new("tilepath/work");
    /// The searches that overran the budget, because edits kept cutting their routes.
    pub const OVERRUNS: DiagnosticPath = DiagnosticPath::const_new("tilepath/overruns");
    /// The milliseconds that the plugin's systems took, without the observers of its events.
    pub const TIME: DiagnosticPath = DiagnosticPath::const_new("tilepath/time");
    /// The bytes held for the maps: their tiles, and every profile's grids and indices.
    pub const MAP_MEMORY: DiagnosticPath = DiagnosticPath::const_new("tilepath/map_memory");
    /// The bytes reserved for the node arrays of searches and flow fields. Only the pages that they touch are used.
    pub const SEARCH_MEMORY: DiagnosticPath = DiagnosticPath::const_new("tilepath/search_memory");
}

impl Plugin for TilePathDiagnosticsPlugin {
    fn build(&self, app: &mut App) {
        let Some(schedule) = app.world().get_resource::<PluginSchedule>().map(|schedule| schedule.0) else {
            return error!("TilePathDiagnosticsPlugin measures nothing: add it after TilePathPlugin.");
        };
        let units = [
            (Self::WAITING, ""),
            (Self::EXPANDED, ""),
            (Self::WORK, ""),
            (Self::OVERRUNS, ""),
            (Self::TIME, "ms"),
            (Self::MAP_MEMORY, "B"),
            (Self::SEARCH_MEMORY, "B"),
        ];
        for (path, unit) in units {
            app.register_diagnostic(Diagnostic::new(path).with_suffix(unit));
        }
        app.init_resource::<Stopwatch>().add_systems(schedule, measure.after(TilePathSystems::Arrive));
    }
}

fn measure(
    mut diagnostics: Diagnostics,
    mut stopwatch: ResMut<Stopwatch>,
    crowd: Res<Crowd>,
    fields: Res<Fields>,
    orders: Res<Orders>,
    planner: Res<Planner>,
    pool: Res<SearcherPool>,
    maps: Res<Maps>,
    graphs: Res<ProfileGraphs>,
) {
    type Paths = TilePathDiagnosticsPlugin;
    let elapsed = std::mem::take(&mut stopwatch.total);
    let (expanded, overruns) = planner.effort();
    diagnostics.add_measurement(&Paths::TIME, || elapsed.as_secs_f64() * 1000.0);
    diagnostics.add_measurement(&Paths::WAITING, || orders.without_path() as f64);
    diagnostics.add_measurement(&Paths::EXPANDED, || expanded as f64);
    diagnostics.add_measurement(&Paths::WORK, || planner.budget_spent());
    diagnostics.add_measurement(&Paths::OVERRUNS, || overruns as f64);
    diagnostics.add_measurement(&Paths::MAP_MEMORY, || (maps.bytes() + graphs.bytes()) as f64);
    diagnostics.add_measurement(&Paths::SEARCH_MEMORY, || {
        (planner.bytes() + pool.bytes() + fields.bytes() + crowd.search_bytes()) as f64
    });
}
