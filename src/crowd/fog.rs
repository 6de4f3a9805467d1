//! Shows occupants the hidden walls beside them, since they step off their paths.

use bevy::prelude::*;

use super::{motion::MOST_ROUNDS, occupant::Occupant};
use crate::{
    grid::Area,
    map::{HiddenWalls, Maps, Placements, Profile},
};

pub(super) fn feel_around(
    units: Query<(Entity, &Occupant, &Profile)>,
    mut walls: HiddenWalls,
    (maps, time): (Res<Maps>, Res<Time>),
    placements: Placements,
) {
    if maps.overlays.is_empty() {
        return;
    }
    for (unit, occupant, profile) in units.iter().filter(|(.., profile)| !profile.overlays().is_empty()) {
        let Ok((place, body)) = placements.on(&maps).place_of(unit, None) else { continue };
        // It may finish one step and begin others in this tick.
        let steps = 2 + ((occupant.speed.unwrap_or(0.0) * time.delta_secs()) as usize).min(MOST_ROUNDS);
        let tiles = body.tiles_under(Area::point(place.point).grown(steps as i32));
        maps.get(place.map.entity()).into_iter().for_each(|map| _ = walls.find(map, profile, tiles, true));
    }
}
