//! Puts a unit on the start of a new path that begins elsewhere.

use bevy::prelude::*;

use super::{FollowPath, placing::Placing};
use crate::{Path, Pathfinder, Stride};

pub(crate) fn put_on_starts(
    pathfinder: Pathfinder,
    mut units: Query<(Entity, &Path, &mut Stride, Option<&ChildOf>), (With<FollowPath>, Changed<Path>)>,
    mut placing: Placing,
) {
    for (unit, path, mut stride, parent) in units.iter_mut().filter(|(_, path, ..)| path.steps_taken() == 0) {
        let start = path.current();
        let Some(there) = pathfinder.step_pos(&start) else { continue };
        placing.shift(unit, parent, |position| {
            let is_within = |from, tiles| pathfinder.tiles_between(start.map, from, there) <= Some(tiles);
            // A unit in mid-step finishes it, and can then walk back a little.
            let is_near = match stride.target().filter(|_| stride.holds(position, &pathfinder)) {
                Some(target) if target.map == start.map => {
                    pathfinder.step_pos(&target).is_some_and(|target| is_within(target, Stride::MAX_LENGTH))
                }
                Some(_) => false,
                None => is_within(position, Stride::WITHIN_TILE),
            };
            if is_near {
                return position;
            }
            stride.end();
            there
        });
    }
}
