//! Tells the game how fast units go, and when they start and stop.

use bevy::prelude::*;

use super::{
    FollowPath, MotionChanged,
    reports::{Report, Reports},
};
use crate::path::PathStatus;

/// A unit with an order has stopped only after standing for so many seconds. It may rest for a tick on a tile or
/// for a new route, and an animation should not restart for that.
const GRACE: f32 = 0.1;

#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub(super) struct Motion {
    /// The tiles that it has gone in this tick.
    pub distance: f32,
    /// Tiles a second.
    pub speed: f32,
    seconds_still: f32,
}

pub(super) fn report_motion(
    time: Res<Time>,
    mut units: Query<(Entity, &mut FollowPath, Option<&PathStatus>)>,
    mut reporter: Reports,
) {
    let (seconds, mut reports) = (time.delta_secs(), Vec::new());
    if seconds == 0.0 {
        return;
    }
    for (entity, mut follow, status) in &mut units {
        let FollowPath { motion, speed, paused, .. } = follow.bypass_change_detection();
        let (was_moving, distance) = (motion.speed > 0.0, std::mem::take(&mut motion.distance));
        if distance > 0.0 {
            (motion.speed, motion.seconds_still) = ((distance / seconds).min(*speed), 0.0);
        } else if was_moving {
            motion.seconds_still += seconds;
            let is_under_way = matches!(status, Some(PathStatus::Walking | PathStatus::Searching));
            if *paused || !is_under_way || motion.seconds_still > GRACE.max(seconds) {
                motion.speed = 0.0;
            }
        }
        let is_moving = motion.speed > 0.0;
        reports
            .extend((is_moving != was_moving).then_some(Report::Motion(MotionChanged { entity, is_moving })));
    }
    reporter.fire(reports);
}
