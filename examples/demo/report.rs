//! Says in the status bar how the selected unit's last search went.

use bevy::prelude::*;
use bevy_tilepath::prelude::*;

use crate::{common::hud::Status, orders::Planning, selection::Selected};

/// Kept here, since the `Path` goes when the unit arrives.
#[derive(Resource, Default)]
struct LastSearch(String);

pub fn plugin(app: &mut App) {
    app.init_resource::<LastSearch>()
        .add_systems(Update, show)
        .add_observer(note_route)
        .add_observer(note_failure)
        .add_observer(|_: On<Add<Selected>>, mut last: ResMut<LastSearch>| {
            last.0 = "Click a tile to send it there.".into();
        });
}

fn note_route(
    found: On<PathFound>,
    selected: Query<(&Path, &PathRequest, &Profile), With<Selected>>,
    planning: Res<Planning>,
    pathfinder: Pathfinder,
    mut last: ResMut<LastSearch>,
) {
    let Ok((path, request, profile)) = selected.get(found.entity) else { return };
    let (nodes, search) = (path.nodes_explored(), planning.search_name());
    last.0 = format!("Cost {}. Nodes explored: {nodes} by {search}", path.cost());

    // An immediate query changes nothing, so the other search can be tried on the same trip.
    let other = Planning { is_fast: !planning.is_fast, ..*planning };
    let start = pathfinder.at(path.current()).with_profile(profile);
    if let Ok(path) = start.path_to(other.request(request.goals()[0])) {
        last.0 += &format!(", against {} by {}.", path.nodes_explored(), other.search_name());
    }
}

fn note_failure(failed: On<PathFailed>, selected: Query<(), With<Selected>>, mut last: ResMut<LastSearch>) {
    if selected.contains(failed.entity) {
        last.0 = format!("The order failed: {}.", failed.reason);
    }
}

fn show(
    selected: Single<(&Name, &SearchLog), With<Selected>>,
    planning: Res<Planning>,
    last: Res<LastSearch>,
    mut status: ResMut<Status>,
) {
    let (name, log) = *selected;
    let smoothing = if planning.is_smooth { "on, no collisions" } else { "off" };
    let playback = match log.pace() {
        Some(_) => format!(" | step {} of {} (Enter stops stepping)", log.position(), log.step_count()),
        None => String::new(),
    };
    let outcome = if log.is_finished() { &last.0 } else { "Searching..." };
    status.0 = format!("{name} | {} | smoothing {smoothing}{playback}\n{outcome}", planning.search_name());
}
