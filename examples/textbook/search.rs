//! The search that is on show.

use bevy::prelude::*;
use bevy_tilepath::prelude::*;

use crate::{board::Board, settings::Settings};

/// The seeker names its start and never moves, so it needs no `Transform`.
pub fn restart(
    board: Res<Board>,
    settings: Res<Settings>,
    old: Option<Single<(Entity, &SearchLog)>>,
    mut commands: Commands,
) {
    // A search that was solved stays solved, so that the route follows each edit.
    let was_solved = old.as_ref().is_some_and(|old| old.1.is_finished());
    if let Some(old) = old {
        commands.entity(old.0).despawn();
    }
    commands.spawn((
        if was_solved { SearchLog::default() } else { SearchLog::paused() },
        PathRequest::to(board.goal).starting_at(board.start).with_search(Search::Textbook(settings.search)),
    ));
}
