//! Whether a unit has arrived.

use bevy::prelude::*;

use super::{
    events::Arrived,
    state::{Order, Orders, drop_path, end_order},
};
use crate::{
    error::PathError,
    graph::NavGrid,
    map::{Maps, OnMap},
    path::{Path, PathPoint, Stride},
};

/// Keeps each unit's [`OnMap`] true to its path, and ends the paths that are finished or abandoned.
pub(crate) fn finish_orders(
    units: Query<(Entity, Ref<Path>, Option<&Stride>, Option<&OnMap>)>,
    orders: Res<Orders>,
    maps: Res<Maps>,
    mut commands: Commands,
) {
    let mut endings = Vec::new();
    for (unit, path, stride, named_map) in &units {
        let map = path.point().map;
        // A second map that merely appears, as the next level does, must not tie the unit to the first.
        let has_chosen = || maps.list.len() > 1 && (path.is_added() || path.first_map() != map);
        if !path.is_abandoned() && named_map.map_or_else(has_chosen, |named| named.0 != map) {
            commands.entity(unit).try_insert(OnMap(map));
        }
        let is_at_end = path.is_finished() && stride.is_none_or(|stride| stride.target().is_none());
        if !is_at_end && !path.is_abandoned() {
            continue;
        }
        let Some(order) = orders.get(unit) else { continue };
        if path.is_abandoned() {
            endings.push((order.age, unit, None));
        } else if let Some(arrived) = order.arrival(unit, &path, path.point(), None) {
            endings.push((order.age, unit, Some(arrived)));
        }
    }
    endings.sort_by_key(|&(age, ..)| age);
    for (age, unit, arrived) in endings {
        commands.queue(move |world: &mut World| match arrived {
            Some(arrived) => end_order(world, unit, age, Ok(arrived)),
            None => lose_way(world, unit, age, PathError::PathCut),
        });
    }
}

impl Order {
    /// The arrival of a unit that has come to rest on `place`, unless the order goes on. An occupant may rest
    /// off its path, and so gives its grid.
    pub fn arrival(
        &self,
        entity: Entity,
        path: &Path,
        place: PathPoint,
        nav_grid: Option<&NavGrid>,
    ) -> Option<Arrived> {
        let goal_index = match path.goal_index() {
            Some(_) if place.site() != path.end_site() => {
                nav_grid.and_then(|grid| self.goals.goal_at(grid, place.point))
            }
            planned => planned,
        };
        self.state().may_arrive().then_some(Arrived {
            entity,
            map: place.map,
            cell: place.cell(),
            goal_index,
        })
    }
}

/// Has the order of this age planned again from where its unit is. A scripted one fails for `reason`.
pub(crate) fn lose_way(world: &mut World, unit: Entity, age: u64, reason: PathError) {
    if let Some(order) = world.resource_mut::<Orders>().get_mut(unit).filter(|order| order.age == age) {
        order.named_start = None;
    }
    drop_path(world, unit, age, reason);
}
