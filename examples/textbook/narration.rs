//! Says in words what the last step did.

use bevy::prelude::*;
use bevy_tilepath::prelude::*;

use crate::{board::Board, common::hud::Status};

pub fn narrate(
    seeker: Single<(&SearchLog, &PathStatus, Option<&Path>)>,
    board: Res<Board>,
    mut status: ResMut<Status>,
) {
    let (log, order, path) = *seeker;
    let outcome = match (order, path) {
        (PathStatus::Failed(reason), _) if log.is_finished() => format!(" It ends here: {reason}."),
        (_, Some(path)) if log.is_finished() => {
            let promise =
                if path.is_cheapest() { "the least possible" } else { "with no promise of being the least" };
            format!(" The route costs {}, {promise}.", path.cost())
        }
        _ => String::new(),
    };
    let (step, steps) = (log.position(), log.step_count());
    status.0 = format!("{}\nStep {step} of {steps}.{}{outcome}", board.caption, describe(&log.last_step()));
}

fn describe(events: &[(SearchEvent, SearchNode)]) -> String {
    let verbs = [
        (SearchEvent::Closed, "Closed"),
        (SearchEvent::Opened, "Opened"),
        (SearchEvent::Reparented, "Re-parented"),
        (SearchEvent::Reopened, "Reopened"),
    ];
    let sentence = |(kind, verb)| {
        let nodes: Vec<_> = events.iter().filter(|(event, _)| *event == kind).map(|(_, node)| node).collect();
        match nodes[..] {
            [] => String::new(),
            [node] if kind == SearchEvent::Closed => {
                format!(" {verb} {}: F {} = G {} + H {}.", node.cell, node.f(), node.g, node.h)
            }
            [node] => format!(" {verb} {}.", node.cell),
            _ => format!(" {verb} {} nodes.", nodes.len()),
        }
    };
    verbs.map(sentence).concat()
}
