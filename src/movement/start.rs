//! Puts a unit on the start of a new path that begins elsewhere.

use bevy::prelude::*;

use super::{
    FollowPath,
    placing::{Placing, stands_on},
};
use crate::{
    crowd::Occupant,
    order::PathRequest,
    path::{Path, Stride},
    query::{AsksAboutNoEntity, Pathfinder},
};

pub(crate) fn put_on_starts(
    _: AsksAboutNoEntity,
    pathfinder: Pathfinder,
    mut units: Query<
        (Entity, Ref<Path>, Option<&PathRequest>, &mut Stride, Option<&ChildOf>, Has<Occupant>),
        (With<FollowPath>, Or<(Changed<Path>, Added<FollowPath>)>),
    >,
    mut placing: Placing,
) {
    for (unit, path, request, mut stride, parent, is_occupant) in &mut units {
        // An older answer is from before the game moved the unit.
        let is_new =
            path.steps_taken() == 0 && !path.is_abandoned() && (path.is_changed() || request.is_none());
        // An occupant walks to its path, since another may stand there.
        if !is_new || is_occupant && request.is_none_or(|request| request.start().is_none()) {
            continue;
        }
        let start = path.current();
        let Some(there) = pathfinder.step_pos(&start) else { continue };
        placing.shift(unit, parent, |position| {
            let leads_back =
                |from| pathfinder.tiles_between(start.map, from, there) <= Some(Stride::MAX_LENGTH);
            // A unit in mid-step finishes it, and can then walk back a little.
            let is_near = match stride.target() {
                _ if !stride.holds(position, &pathfinder) => stands_on(start, position, &pathfinder),
                Some(target) if target.map == start.map => {
                    pathfinder.step_pos(&target).is_some_and(leads_back)
                }
                _ => false,
            };
            if is_near {
                return position;
            }
            stride.end();
            there
        });
    }
}
