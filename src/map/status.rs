//! Closes a reading of the maps.

use bevy::prelude::*;

use super::{maps::Maps, state::Status, touched::Touched};

pub(super) fn settle_maps(mut maps: ResMut<Maps>, mut touched: ResMut<Touched>) {
    touched.entities = Vec::new();
    for map in &mut maps.list {
        map.tidy_dirty();
        map.status = match map.fault {
            Some(_) => Status::Invalid,
            None if map.layers.iter().any(|layer| layer.has_ground()) => Status::Ready,
            None => Status::Loading,
        };
    }
}
