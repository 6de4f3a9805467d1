//! Closes a reading of the maps.

use bevy::prelude::*;

use super::{
    maps::Maps,
    state::{Status, tidy},
    touched::Touched,
};

pub(super) fn settle_maps(mut maps: ResMut<Maps>, mut touched: ResMut<Touched>) {
    touched.entities = Vec::new();
    for map in &mut maps.list {
        tidy(&mut map.dirty, &map.grid_bounds);
        map.status = match map.fault {
            Some(_) => Status::Invalid,
            None if map.layers.iter().any(|layer| layer.has_ground()) => Status::Ready,
            None => Status::Loading,
        };
    }
}
