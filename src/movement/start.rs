//! Puts a unit on the start of a new path that begins elsewhere.

use bevy::prelude::*;

use super::{
    FollowPath,
    placing::{Placing, stands_on},
};
use crate::{
    crowd::Occupant,
    map::OnMap,
    order::PathRequest,
    path::{Path, Stride},
    query::{AsksAboutNoEntity, Pathfinder},
};

pub(crate) fn put_on_starts(
    _: AsksAboutNoEntity,
    pathfinder: Pathfinder,
    mut units: Query<
        (
            Entity,
            Ref<Path>,
            Option<&PathRequest>,
            &mut Stride,
            Option<&ChildOf>,
            Option<&OnMap>,
            Has<Occupant>,
        ),
        (With<FollowPath>, Or<(Changed<Path>, Added<FollowPath>)>),
    >,
    mut placing: Placing,
    mut commands: Commands,
) {
    for (unit, path, request, mut stride, parent, on_map, is_occupant) in &mut units {
        // An older answer is from before the game moved the unit.
        let is_new = path.steps_taken() == 0
            && !path.is_abandoned()
            && (Path::has_just_come(&path) || request.is_none());
        // An occupant walks to its path, since another may stand there.
        if !is_new || is_occupant && request.is_none_or(|request| request.start().is_none()) {
            continue;
        }
        let start = path.current();
        let Some(there) = pathfinder.step_pos(&start) else { continue };
        let from = on_map.map_or(start.map, |map| map.0);
        if from != start.map {
            // The crowd looks for the unit before its `OnMap` would otherwise follow its path.
            commands.entity(unit).try_insert(OnMap(start.map));
        }
        placing.shift(unit, parent, |world| {
            let position = pathfinder.flatten(start.map, world)?;
            let leads_back =
                |point| pathfinder.tiles_between(start.map, point, there) <= Some(Stride::MAX_LENGTH);
            // A unit in mid-step finishes it, and can then walk back a little.
            let is_near = match stride.target() {
                _ if !stride.holds(position, &pathfinder) => stands_on(start, position, &pathfinder),
                Some(target) if target.map == start.map => {
                    pathfinder.step_pos(&target).is_some_and(leads_back)
                }
                _ => false,
            };
            if !is_near {
                stride.end();
            } else if from == start.map {
                return None;
            }
            pathfinder.carry(world, from, start.map, if is_near { position } else { there })
        });
    }
}
