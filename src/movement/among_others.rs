//! Moves the units that take up room. The plugin times their steps, so that they keep apart.

use bevy::prelude::*;

use super::{
    FollowPath, LinkEntered, TileEntered, face,
    placing::Placing,
    reports::{Report, Reports},
};
use crate::{
    crowd::Occupant,
    map::Profile,
    query::{AsksAboutNoEntity, Pathfinder},
};

pub(crate) fn follow_crowd(
    _: AsksAboutNoEntity,
    pathfinder: Pathfinder,
    time: Res<Time>,
    mut units: Query<(Entity, &mut FollowPath, &mut Occupant, Option<&Profile>, Option<&ChildOf>)>,
    mut placing: Placing,
    mut reporter: Reports,
) {
    let mut reports = Vec::new();
    for (unit, mut follow, mut occupant, profile, parent) in &mut units {
        if let Some((position, (from, to))) = occupant.moved_to().zip(occupant.moved_between()) {
            follow.bypass_change_detection().motion.distance += occupant.current_speed() * time.delta_secs();
            placing.shift(unit, parent, |old| {
                if follow.entered_link.is_none() {
                    let old = pathfinder.nearest_copy(to, pathfinder.flatten(to, old)?, position);
                    face(&mut follow, position - old);
                }
                pathfinder.carry(old, from, to, position)
            });
        }
        if follow.reports_tiles {
            reports.extend(
                occupant
                    .tiles_entered()
                    .map(|(map, cell)| Report::Tile(TileEntered { entity: unit, map, cell })),
            );
        }
        let step = occupant.next_step();
        let mut speed = follow.speed_towards(step, profile, &pathfinder);
        if follow.entered_link != step.and_then(|step| step.link) {
            follow.entered_link = step.and_then(|step| step.link);
            if let Some((link, to)) = follow.entered_link.zip(step) {
                reports.push(Report::Link(LinkEntered { entity: unit, link, to }));
                // An observer may be about to pause it.
                speed = 0.0;
            }
        }
        if occupant.speed != Some(speed) {
            occupant.speed = Some(speed);
        }
    }
    reporter.fire(reports);
}

/// Tells the crowd of a pause before it moves the unit any further.
pub(crate) fn pass_on_settings(
    mut units: Query<(&FollowPath, &mut Occupant), Or<(Changed<FollowPath>, Added<Occupant>)>>,
) {
    for (follow, mut occupant) in &mut units {
        if follow.paused || follow.speed == 0.0 {
            occupant.speed = Some(0.0);
        }
        if occupant.rests_on_tiles != follow.reports_tiles {
            occupant.rests_on_tiles = follow.reports_tiles;
        }
    }
}
