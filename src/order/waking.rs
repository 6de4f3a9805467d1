//! Wakes the orders that wait, once there may be a way or their time is up.

use std::time::Duration;

use bevy::{
    ecs::{entity::EntityHashSet, entity_disabling::Disabled},
    prelude::*,
};

use super::{
    request::PathRequest,
    state::{OrderEvent, OrderState, Orders},
};
use crate::{
    map::{Profile, ProfileGraph, ProfileGraphs},
    path::{Path, PathStatus, Stride},
};

pub(super) fn wake_orders(
    mut orders: ResMut<Orders>,
    graphs: Res<ProfileGraphs>,
    moved: Query<(), (With<PathRequest>, Without<Path>, Changed<Transform>)>,
    strides: Query<Ref<Stride>>,
    profiles: Query<&Profile>,
) {
    let is_eased = |graph: &ProfileGraph| graph.edits.iter().any(|(_, change)| change.eased);
    let now = orders.now;
    if orders.waiting.0.is_empty()
        || now < orders.waiting.1
            && graphs.list.iter().all(|graph| graph.edits.is_empty())
            && moved.is_empty()
    {
        return;
    }
    let eased: Vec<bool> = graphs.list.iter().map(is_eased).collect();
    let (mut units, mut earliest, mut seen) =
        (std::mem::take(&mut orders.waiting.0), Duration::MAX, EntityHashSet::new());
    units.retain(|&unit| {
        let Some(order) = orders.get(unit).filter(|order| order.state().is_asleep()) else {
            return false;
        };
        let is_resting = order.state() == OrderState::Resting;
        let until =
            order.wait.as_ref().map_or(if is_resting { Duration::MAX } else { now }, |wait| wait.until);
        let is_affected = |graph: usize| match is_resting {
            true if !order.has_caught_up => false,
            true => {
                let mut legs = order.request.iter().flat_map(|request| request.queue.iter().chain([request]));
                legs.any(|leg| {
                    leg.margin.depends_on_tiles() && !graphs.list[graph].edits.is_empty()
                        || leg.or_nearest && eased[graph]
                })
            }
            false => eased[graph],
        };
        // A unit that finishes its last step has not been put elsewhere.
        let is_walking =
            strides.get(unit).is_ok_and(|stride| stride.target().is_some() || stride.is_changed());
        let wakes = until <= now
            || moved.contains(unit) && !is_walking
            || graphs.find(profiles.get(unit).ok()).is_ok_and(is_affected);
        if wakes {
            orders.apply(unit, OrderEvent::Woken);
        } else {
            earliest = earliest.min(until);
        }
        !wakes && seen.insert(unit)
    });
    orders.waiting = (units, earliest);
}

/// Other changes of status come with a change of components, and the observers show those.
pub(super) fn show_woken(mut orders: ResMut<Orders>, mut statuses: Query<&mut PathStatus, Allow<Disabled>>) {
    for unit in std::mem::take(&mut orders.woken) {
        if let Some((order, mut status)) = orders.get(unit).zip(statuses.get_mut(unit).ok()) {
            status.set_if_neq(order.state().status());
        }
    }
}
