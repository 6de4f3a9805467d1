//! Whether a unit has arrived.

use bevy::prelude::*;

use super::{
    events::Arrived,
    request::PathRequest,
    state::{Order, OrderEvent, OrderState, Orders, Replan, drop_path, end_order},
    turns::{Turns, bill, charge},
};
use crate::{
    error::PathError,
    graph::NavGrid,
    map::{Maps, OnMap},
    path::{Path, PathPoint, Stride},
};

/// With no more steps than this left of a provisional path, its order cannot wait for spare work.
const RUNNING_OUT: u32 = 12;
/// The same for a patch. It is short, and the next takes only a tick to come.
const PATCH_RUNNING_OUT: u32 = 2;

enum Ending {
    Arrived(Arrived),
    Abandoned,
    RunningOut,
    /// It has walked what was left of its path, and still waits for a way.
    Stranded,
}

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
        let is_still = stride.is_none_or(|stride| stride.target().is_none());
        let is_running_out = path.goal_index().is_none() && path.steps_left() <= RUNNING_OUT;
        if !(path.is_finished() && is_still || is_running_out || path.is_abandoned()) {
            continue;
        }
        let Some(order) = orders.get(unit) else { continue };
        let ending = match order.state() {
            _ if path.is_abandoned() => Ending::Abandoned,
            OrderState::Replanning(Replan::Provisional)
                if path.steps_left() <= PATCH_RUNNING_OUT
                    || order.cut_route.as_ref().is_none_or(|route| !route.is_patched) =>
            {
                Ending::RunningOut
            }
            // An occupant's path stops one step short.
            OrderState::Waiting { has_path: true }
                if is_still && path.steps_left() <= stride.is_some().into() =>
            {
                Ending::Stranded
            }
            _ if is_still
                && path.is_finished()
                && let Some(arrived) = order.arrival(unit, &path, path.point(), None) =>
            {
                Ending::Arrived(arrived)
            }
            _ => continue,
        };
        endings.push((order.age, unit, ending));
    }
    endings.sort_by_key(|&(age, ..)| age);
    for (age, unit, ending) in endings {
        commands.queue(move |world: &mut World| match ending {
            Ending::Arrived(arrived) => reach_end(world, age, arrived),
            Ending::Abandoned => lose_way(world, unit, age, PathError::PathCut),
            Ending::RunningOut => apply_if_standing(world, unit, age, OrderEvent::Outdated(Replan::Urgent)),
            Ending::Stranded => halt(world, unit, age),
        });
    }
}

/// Ends the order of this age, whose unit has walked its path, or has it rest or go on to its next goal.
pub(crate) fn reach_end(world: &mut World, age: u64, arrived: Arrived) {
    let unit = arrived.entity;
    if plan_before_settling(world, age, arrived) {
        return;
    }
    if world.get::<Turns>(unit).is_some() && world.resource::<Orders>().standing(unit, age).is_some() {
        let due = world.resource_scope(|world, orders: Mut<Orders>| {
            world.get_mut::<Path>(unit).map_or(0, |mut path| {
                // An occupant may have stopped short.
                let is_at_end = path.end().cell == arrived.cell;
                bill(unit, &mut path, None, &orders, is_at_end)
            })
        });
        charge(world, unit, due);
    }
    let (is_turn_over, has_walked) =
        world.get::<Path>(unit).map_or_default(|path| (path.is_first_turn, path.step_count() > 0));
    let site = world.resource::<Maps>().get(arrived.map).map(|map| map.site(arrived.cell));
    let mut orders = world.resource_mut::<Orders>();
    let Some(order) = orders.get_mut(unit).filter(|order| order.age == age) else { return };
    // Its walk may have been on the path before this one.
    let has_walked = order.review.replanned_at.take().is_some() || has_walked;
    let Some(request) = &order.request else { return end_order(world, unit, age, Ok(arrived)) };
    let (idle_legs, lap) =
        (if has_walked { 0 } else { order.idle_legs.wrapping_add(1) }, request.queue.len() + 1);
    let is_news = !is_turn_over && (has_walked || !order.has_caught_up && idle_legs <= lap);
    // A patrol that has gone round without a step has nothing to do until the map changes.
    let is_lap_idle = request.loops
        && !has_walked
        && idle_legs % lap == 0
        && !request.queue.iter().any(PathRequest::follows_entity);
    match request.next_leg() {
        Some(next) if !is_turn_over && !is_lap_idle => {
            let first_leg = order.first_leg.take().or_else(|| Some(Box::new(request.clone())));
            let (has_named_start, idle_legs) =
                (order.has_named_start, if request.loops { idle_legs } else { 0 });
            orders.close(unit);
            let Ok(mut entity) = world.get_entity_mut(unit) else { return };
            entity.remove::<Path>().insert(next);
            if let Some(order) = world.resource_mut::<Orders>().get_mut(unit) {
                (order.has_named_start, order.last_site) = (has_named_start, site);
                (order.first_leg, order.idle_legs) = (first_leg, idle_legs);
            }
        }
        next if is_turn_over || request.keeps_following || next.is_some() => {
            order.has_caught_up = !is_turn_over;
            order.idle_legs = if next.is_some() && !is_turn_over { idle_legs } else { 0 };
            rest(world, unit, age);
        }
        _ => return end_order(world, unit, age, Ok(arrived)),
    }
    if is_news {
        world.trigger(Arrived { goes_on: true, ..arrived });
    }
}

/// Has a unit that is about to settle short of its goal planned again, if an edit may have opened a way.
///
/// That is done once for each tile, or constant edits would put the arrival off for ever.
fn plan_before_settling(world: &mut World, age: u64, Arrived { entity, cell, .. }: Arrived) -> bool {
    let short_path =
        world.get::<Path>(entity).filter(|path| path.goal_index().is_none() && !path.is_first_turn);
    if short_path.is_none_or(|path| path.step_count() == 0) {
        return false;
    }
    let mut orders = world.resource_mut::<Orders>();
    let Some(order) = orders.get_mut(entity).filter(|order| order.age == age) else { return false };
    let is_in_doubt = order.review.is_shortcut_due || order.awaits_answer();
    let replans = is_in_doubt && order.review.replanned_at.replace(cell) != Some(cell);
    if replans {
        orders.apply(entity, OrderEvent::Outdated(Replan::Urgent));
    }
    replans
}

/// Has the order of this age stand with no path, until it is woken.
pub(crate) fn rest(world: &mut World, unit: Entity, age: u64) {
    apply_if_standing(world, unit, age, OrderEvent::Rested);
    drop_path(world, unit, age, PathError::PathCut);
}

fn apply_if_standing(world: &mut World, unit: Entity, age: u64, event: OrderEvent) {
    let mut orders = world.resource_mut::<Orders>();
    if orders.standing(unit, age).is_some() {
        orders.apply(unit, event);
    }
}

/// Has the order of this age wait with no path.
pub(super) fn halt(world: &mut World, unit: Entity, age: u64) {
    apply_if_standing(world, unit, age, OrderEvent::Halted);
    drop_path(world, unit, age, PathError::PathCut);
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
                nav_grid.and_then(|grid| self.goals.goal_at(grid, &self.filter, place.point))
            }
            planned => planned,
        };
        self.state().may_arrive().then_some(Arrived {
            entity,
            map: place.map,
            cell: place.cell(),
            goal_index,
            goes_on: false,
        })
    }
}

/// Has the order of this age planned again from where its unit is. A scripted one fails for `reason`.
pub(crate) fn lose_way(world: &mut World, unit: Entity, age: u64, reason: PathError) {
    if let Some(order) = world.resource_mut::<Orders>().get_mut(unit).filter(|order| order.age == age) {
        (order.has_named_start, order.cut_route) = (false, None);
    }
    drop_path(world, unit, age, reason);
}
