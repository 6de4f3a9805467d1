//! Ends orders, in an arrival or a failure.

use bevy::prelude::*;

use super::{Arrived, Orders, Path, PathError, PathFailed, PathRequest, PathStatus, Stride, orders::Need};
use crate::map::{Maps, OnMap};

/// Keeps each unit's [`OnMap`] true to its path, and ends the paths that are finished or abandoned.
pub(crate) fn finish_orders(
    units: Query<(Entity, Ref<Path>, Option<&Stride>, Option<&OnMap>)>,
    orders: Res<Orders>,
    maps: Res<Maps>,
    mut commands: Commands,
) {
    let mut endings = Vec::new();
    for (unit, path, stride, named_map) in &units {
        let map = path.station().map;
        // A second map that merely appears, as the next level does, must not tie the unit to the first.
        let has_chosen = || maps.list.len() > 1 && (path.is_added() || path.first_map() != map);
        if !path.is_abandoned() && named_map.map_or_else(has_chosen, |named| named.0 != map) {
            commands.entity(unit).try_insert(OnMap(map));
        }
        if path.is_abandoned() {
            endings.extend(orders.get(unit).map(|order| (order.age, unit, None)));
        } else if path.is_finished()
            && stride.is_none_or(|stride| stride.target().is_none())
            && let Some(order) = orders.get(unit).filter(|order| order.need < Some(Need::GoalMoved))
        {
            let arrived =
                Arrived { entity: unit, map, cell: path.current().cell, goal_index: path.goal_index() };
            endings.push((order.age, unit, Some(arrived)));
        }
    }
    endings.sort_by_key(|&(age, ..)| age);
    for (age, unit, arrived) in endings {
        commands.queue(move |world: &mut World| match arrived {
            Some(arrived) => arrive(world, arrived, age),
            None => lose_way(world, unit, age, PathError::PathCut),
        });
    }
}

/// Has the order of this age planned again from where its unit is. A lone path fails for `reason`.
pub(crate) fn lose_way(world: &mut World, unit: Entity, age: u64, reason: PathError) {
    let mut orders = world.resource_mut::<Orders>();
    let Some(order) = orders.get_mut(unit).filter(|order| order.age == age) else { return };
    if order.request.is_none() {
        return fail(world, unit, reason);
    }
    order.has_strayed = true;
    if let Ok(mut unit) = world.get_entity_mut(unit) {
        unit.remove::<Path>();
    }
}

/// Ends the order of this age in an arrival, if it still stands.
pub(crate) fn arrive(world: &mut World, arrived: Arrived, age: u64) {
    if is_standing(world, arrived.entity, age) {
        close(world, arrived.entity, PathStatus::Arrived);
        world.trigger(arrived);
    }
}

/// Whether the order of this age is still the unit's. An observer may have replaced it.
pub(crate) fn is_standing(world: &World, unit: Entity, age: u64) -> bool {
    world.resource::<Orders>().get(unit).is_some_and(|order| order.age == age)
}

pub(crate) fn fail(world: &mut World, unit: Entity, reason: PathError) {
    close(world, unit, PathStatus::Failed(reason));
    world.trigger(PathFailed { entity: unit, reason });
}

fn close(world: &mut World, unit: Entity, outcome: PathStatus) {
    world.resource_mut::<Orders>().close(unit);
    let Ok(mut unit) = world.get_entity_mut(unit) else { return };
    if let Some(mut status) = unit.get_mut::<PathStatus>() {
        *status = outcome;
    }
    unit.remove::<(PathRequest, Path)>();
}
