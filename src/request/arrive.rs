//! Ends orders, in an arrival or a failure.

use bevy::prelude::*;

use super::{Arrived, Orders, Path, PathError, PathFailed, PathRequest, PathStatus, Stride, orders::Need};
use crate::map::{Maps, OnMap};

/// Keeps each unit's [`OnMap`] true to its path, and ends the orders of those that have arrived.
pub(crate) fn finish_orders(
    units: Query<(Entity, &Path, Option<&Stride>, Option<&OnMap>)>,
    orders: Res<Orders>,
    maps: Res<Maps>,
    mut commands: Commands,
) {
    let mut arrivals = Vec::new();
    for (unit, path, stride, named_map) in &units {
        let map = path.station().map;
        if named_map.map_or(maps.list.len() > 1, |named| named.0 != map) {
            commands.entity(unit).try_insert(OnMap(map));
        }
        if path.is_finished()
            && stride.is_none_or(|stride| stride.target().is_none())
            && let Some(order) = orders.get(unit).filter(|order| order.need < Some(Need::GoalMoved))
        {
            arrivals.push((
                order.age,
                Arrived { entity: unit, map, cell: path.current().cell, goal: path.goal() },
            ));
        }
    }
    arrivals.sort_by_key(|&(age, _)| age);
    for (age, arrived) in arrivals {
        commands.queue(move |world: &mut World| arrive(world, arrived, age));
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
