//! Keeps units out of the walls that an overlay hides from them.

use bevy::prelude::*;

use crate::{
    grid::Area,
    map::{HiddenWalls, Maps, Profile, ProfileGraphs},
    path::{Path, PathPoint},
};

/// So many steps of each path are made sure of on every tick.
const CHECKED: usize = 8;
/// A hidden wall is revealed so many steps ahead, which is in time for most units to turn without a pause.
const FELT: usize = 2;

pub(super) fn feel_ahead(
    mut units: Query<(&mut Path, Option<&Profile>)>,
    mut walls: HiddenWalls,
    maps: Res<Maps>,
    graphs: Res<ProfileGraphs>,
) {
    if !graphs.has_overlays() {
        return;
    }
    for (mut path, profile) in &mut units {
        let Some(profile) = profile.filter(|profile| !profile.overlays().is_empty()) else {
            path.bypass_change_detection().last_safe_step = None;
            continue;
        };
        let steps = path.points().zip(path.points().skip(1)).take(CHECKED);
        let is_unsafe = |(number, (from, to)): (usize, (PathPoint, PathPoint))| {
            let Some(map) = maps.get(to.map) else { return false };
            let way = if to.link.is_some() {
                IVec2::ZERO
            } else {
                map.transform.wrap.shortest(to.point - from.point)
            };
            let tiles = map.body(profile.size()).tiles_under(Area::spanning(to.point - way, to.point));
            walls.find(map, profile, tiles, number < FELT)
        };
        let safe = steps.enumerate().position(is_unsafe).unwrap_or(CHECKED);
        path.bypass_change_detection().last_safe_step = Some((path.steps_taken() + safe) as u32);
    }
}
