//! Turns a unit round in mid-step when its new route leads back.

use bevy::prelude::*;

use super::FollowPath;
use crate::{
    map::Profile,
    order::PathRequest,
    path::{Path, Step, Stride},
    query::{AsksAboutNoEntity, Pathfinder},
};

pub(super) fn turn_round(
    _: AsksAboutNoEntity,
    pathfinder: Pathfinder,
    mut units: Query<
        (&mut FollowPath, &mut Path, &mut Stride, Option<&Profile>, Has<PathRequest>),
        Changed<Path>,
    >,
) {
    for (mut follow, mut path, mut stride, profile, has_request) in &mut units {
        if !follow.turns_mid_step || path.steps_taken() > 0 {
            continue;
        }
        let (Some(from), Some(to), Some(next)) = (stride.origin(), stride.target(), path.next()) else {
            continue;
        };
        if from.cell == to.cell || !path.current().is_at(&to) || next.link.is_some() {
            continue;
        }
        let way = |step: Step| {
            let middle = pathfinder.step_pos(&to)?;
            Some(pathfinder.nearest_copy(to.map, pathfinder.step_pos(&step)?, middle) - middle)
        };
        let leads_back = way(from).zip(way(next)).is_some_and(|(back, on)| back.dot(on) > 0.0);
        let may_step_back = || {
            let back = pathfinder.at(to).with_profile(profile).path_to(from);
            back.is_ok_and(|back| back.remaining().len() == 1 && back.end().link.is_none())
        };
        // Either way round, since an occupant may have to finish the step all the same.
        let has_just_turned = follow
            .turned_at
            .is_some_and(|(a, b)| a.is_at(&from) && b.is_at(&to) || a.is_at(&to) && b.is_at(&from));
        if next.is_at(&from) {
            stride.begin(to, from);
        } else if leads_back && has_request && !has_just_turned && may_step_back() {
            // The route passes the tile that it is leaving, so another is planned from there.
            stride.begin(to, from);
            path.abandon();
            follow.turned_at = Some((to, from));
        }
    }
}
