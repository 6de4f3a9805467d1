//! Turns what a game does to a unit's components into events for its order.

use bevy::{
    ecs::{
        component::{ComponentId, Components},
        entity_disabling::Disabled,
        system::SystemParam,
    },
    prelude::*,
};

use super::{
    goal_map::GoalMap,
    request::PathRequest,
    resolutions::Resolutions,
    resolve::is_near,
    state::{Order, OrderEvent, OrderState, Orders, Replan},
    turns::Turns,
};
use crate::{
    map::{Locator, Maps, NavMap, OnMap, Placements, Profile},
    path::{Path, PathStatus, Stride},
};

pub(super) fn plugin(app: &mut App) {
    app.init_resource::<FormerSize>()
        .add_observer(request_inserted)
        .add_observer(request_removed)
        .add_observer(path_inserted)
        .add_observer(path_removed)
        .add_observer(profile_discarded)
        .add_observer(profile_changed::<Insert<Profile>, true>)
        .add_observer(profile_changed::<Remove<Profile>, false>)
        .add_observer(turns_changed::<Insert<Turns>>)
        .add_observer(turns_changed::<Remove<Turns>>)
        .add_observer(map_named)
        .add_observer(goal_map_inserted);
}

/// The orders, and the components that show their states.
#[derive(SystemParam)]
struct OrderedUnits<'w, 's> {
    orders: ResMut<'w, Orders>,
    statuses: Query<'w, 's, &'static mut PathStatus, Allow<Disabled>>,
    paths: Query<'w, 's, &'static mut Path, Allow<Disabled>>,
    goal_maps: Query<'w, 's, &'static GoalMap, Allow<Disabled>>,
    turns: Query<'w, 's, (), (With<Turns>, Allow<Disabled>)>,
    components: &'w Components,
    commands: Commands<'w, 's>,
}

impl OrderedUnits<'_, '_> {
    fn state(&self, unit: Entity) -> Option<OrderState> {
        self.orders.get(unit).map(Order::state)
    }

    fn has_request(&self, unit: Entity) -> bool {
        self.state(unit).is_some_and(|state| state != OrderState::Scripted)
    }

    /// Whether `T` came in the same bundle as the component that is being observed.
    fn came_along<T: Component>(&self, inserted: &[ComponentId]) -> bool {
        self.components.component_id::<T>().is_some_and(|id| inserted.contains(&id))
    }

    fn show_status(&mut self, unit: Entity) {
        let new = self.state(unit).map_or(PathStatus::Idle, OrderState::status);
        if let Ok(mut status) = self.statuses.get_mut(unit) {
            status.set_if_neq(new);
        }
    }

    fn remove_path(&mut self, unit: Entity) {
        if self.paths.contains(unit) {
            self.commands.entity(unit).try_remove::<Path>();
        }
    }

    /// Takes over what a path from a saved scene knows of the order that it answered. The request is what
    /// counts, since the map may differ now.
    fn resume_saved(&mut self, unit: Entity) {
        if let Some((order, path)) = self.orders.get_mut(unit).zip(self.paths.get(unit).ok()) {
            (order.last_site, order.has_set_off) = (Some(path.point().site()), true);
            // A goal map that the unit has not left is found again, since a game need not have saved it.
            order.goal_map = path.home.filter(|&map| map != path.point().map).or(order.goal_map);
        }
    }

    /// A unit that moves in turns walks only the first of a route that the game has given it.
    fn keep_turn(&mut self, unit: Entity) {
        if let (Ok(mut path), true) = (self.paths.get_mut(unit), self.turns.contains(unit)) {
            path.keep_turn();
        }
    }

    fn forget_goal_map(&mut self, unit: Entity) {
        if self.goal_maps.contains(unit) {
            self.commands.entity(unit).try_remove::<GoalMap>();
        }
    }

    /// Lets an order go on under a request for almost the same place, and tells whether it does. The unit then
    /// walks on until it has its new route.
    fn revise(&mut self, unit: Entity, request: &PathRequest, locator: Locator) -> Option<()> {
        let order = self.orders.get_mut(unit)?;
        let old = order.request.as_ref().filter(|old| old.differs_only_in_place(request))?;
        let (goal_map, size) = (order.goal_map?, locator.profile_of(unit).map_or(1, Profile::size));
        (locator.map_of(unit).is_none_or(|map| map == goal_map)
            && order.wait.is_none()
            && !order.state().is_asleep())
        .then_some(())?;
        let goals = locator.goals(request, goal_map, size).ok()?;
        let is_same = locator.goals(old, goal_map, size).as_ref() == Ok(&goals);
        if !is_same && let Ok(mut path) = self.paths.get_mut(unit) {
            is_near(path.end_site(), goals.targets[0].site, path.steps_left()).then_some(())?;
            let steps = path.steps_before_link();
            path.keep(steps);
        }
        (order.request, order.revision) =
            (Some(request.clone()), order.revision.wrapping_add((!is_same).into()));
        if !is_same {
            let now = (self.orders.tickets.skip(), self.orders.tick);
            let order = self.orders.get_mut(unit)?;
            (order.has_set_off, order.given) = (false, now);
            self.orders.apply(unit, OrderEvent::Outdated(Replan::Provisional));
        }
        Some(())
    }

    /// Has a unit's order planned from scratch, or its scripted path checked.
    fn start_over(&mut self, unit: Entity) {
        match self.state(unit) {
            Some(OrderState::Scripted) => self.orders.unchecked.push(unit),
            Some(OrderState::Searching) => self.orders.apply(unit, OrderEvent::SearchVoided),
            Some(OrderState::Waiting { has_path: false } | OrderState::Resting) => {
                self.orders.apply(unit, OrderEvent::Woken)
            }
            Some(_) => {
                self.orders.apply(unit, OrderEvent::SearchVoided);
                self.remove_path(unit);
            }
            None => {}
        }
    }
}

fn request_inserted(
    inserted: On<Insert<PathRequest>>,
    requests: Query<&PathRequest, Allow<Disabled>>,
    maps: Query<(), (With<NavMap>, Allow<Disabled>)>,
    (known_maps, placements): (Res<Maps>, Placements),
    mut resolutions: ResMut<Resolutions>,
    mut units: OrderedUnits,
) {
    let unit = inserted.entity;
    let Ok(request) = requests.get(unit) else { return };
    let answers_order = units.paths.get(unit).ok().map(|path| path.answers_order);
    let is_previewed =
        answers_order == Some(false) && units.came_along::<Path>(inserted.trigger().components);
    // Only a scene gives a unit the answer before the request.
    let is_loaded = answers_order == Some(true) && !units.has_request(unit);
    if !is_previewed
        && let Some(order) = units.orders.get(unit)
        && let Some(leg) = order.request.as_ref().filter(|&leg| leg != request)
        && order.first_leg.as_deref() == Some(request)
        && order.goal_map.is_none_or(|map| maps.contains(map))
    {
        // It is the standing order again, which has gone on to a later goal.
        units.commands.entity(unit).try_insert(leg.clone());
        return;
    }
    // On a level that has been restarted, an equal request names other tiles.
    if !is_previewed
        && let Some(order) = units.orders.get(unit)
        && order.goal_map.is_none_or(|map| maps.contains(map))
        && (order.request.as_ref() == Some(request)
            || units.revise(unit, request, placements.on(&known_maps)).is_some())
    {
        return;
    }
    // Only a scene gives a unit a goal map before the request.
    let saved_map =
        if units.has_request(unit) { None } else { units.goal_maps.get(unit).ok().map(|map| map.0) };
    if saved_map.is_none() {
        units.forget_goal_map(unit);
    }
    let order = units.orders.open(unit, Some(resolutions.intern(request)), is_previewed);
    order.goal_map = saved_map;
    if is_previewed && let Ok(mut path) = units.paths.get_mut(unit) {
        // A scene inserts the two one by one, and must not let the path replace the request.
        (order.goal_map, path.home, path.answers_order) =
            (Some(path.point().map), Some(path.point().map), true);
        units.keep_turn(unit);
    } else {
        if is_loaded {
            units.resume_saved(unit);
        }
        units.remove_path(unit);
    }
    units.show_status(unit);
}

fn request_removed(removed: On<Remove<PathRequest>>, mut units: OrderedUnits) {
    if units.has_request(removed.entity) {
        units.orders.close(removed.entity);
        units.show_status(removed.entity);
        units.remove_path(removed.entity);
    }
    units.forget_goal_map(removed.entity);
}

fn path_inserted(inserted: On<Insert<Path>>, mut units: OrderedUnits) {
    let (unit, has_request) = (inserted.entity, units.has_request(inserted.entity));
    if let Ok(mut path) = units.paths.get_mut(unit) {
        // It may be a clone of another unit's, or begin with steps that were paid for on the last path.
        (path.last_safe_step, path.paid) = (None, path.paid.max(path.current().cost));
    }
    if units.state(unit) == Some(OrderState::Delivering) {
        units.orders.apply(unit, OrderEvent::PathInserted);
    } else if units.came_along::<PathRequest>(inserted.trigger().components) {
        return;
    } else if has_request && units.paths.get(unit).is_ok_and(|path| path.answers_order) {
        units.resume_saved(unit);
        return units.remove_path(unit);
    } else {
        units.orders.open(unit, None, true);
        units.keep_turn(unit);
        units.commands.entity(unit).try_remove::<PathRequest>();
    }
    units.show_status(unit);
}

fn path_removed(removed: On<Remove<Path>>, mut units: OrderedUnits) {
    let unit = removed.entity;
    let Some(order) = units.orders.get_mut(unit) else { return };
    match order.state() {
        OrderState::Searching => return,
        OrderState::Scripted => units.orders.close(unit),
        _ => {
            order.last_site = units.paths.get(unit).ok().map(|path| path.point().site());
            units.orders.apply(unit, OrderEvent::PathLost);
        }
    }
    units.show_status(unit);
}

/// The size in the profile that is just being replaced or removed.
#[derive(Resource, Default)]
struct FormerSize(Option<u8>);

fn profile_discarded(
    discarded: On<Discard<Profile>>,
    profiles: Query<&Profile, Allow<Disabled>>,
    mut former: ResMut<FormerSize>,
) {
    former.0 = profiles.get(discarded.entity).ok().map(Profile::size);
}

fn profile_changed<E: EventPattern<Event: EntityEvent>, const STAYS: bool>(
    changed: On<E>,
    mut strides: Query<(&mut Stride, &Profile), Allow<Disabled>>,
    mut former: ResMut<FormerSize>,
    mut units: OrderedUnits,
) {
    let (unit, former_size) = (changed.event_target(), former.0.take().unwrap_or(1));
    if let Ok((mut stride, profile)) = strides.get_mut(unit)
        && stride.target().is_some()
    {
        // At another size, the ends of the step are no places to stand.
        match former_size == if STAYS { profile.size() } else { 1 } {
            true => units.orders.unchecked.push(unit),
            false => stride.end(),
        }
    }
    units.start_over(unit);
}

fn turns_changed<E: EventPattern<Event: EntityEvent>>(changed: On<E>, mut units: OrderedUnits) {
    if !units.orders.is_charging {
        units.start_over(changed.event_target());
        if units.has_request(changed.event_target()) {
            units.show_status(changed.event_target());
        }
    }
}

fn map_named(
    named: On<Insert<OnMap>>,
    mut strides: Query<(&OnMap, Option<&mut Stride>), Allow<Disabled>>,
    mut units: OrderedUnits,
) {
    let Ok((&OnMap(map), stride)) = strides.get_mut(named.entity) else { return };
    if let Some(mut stride) = stride.filter(|stride| stride.target().is_some_and(|target| target.map != map))
    {
        stride.end();
    }
    if let Some(goal_map) =
        units.orders.get(named.entity).and_then(|order| order.goal_map).filter(|&goal_map| goal_map != map)
    {
        units.commands.entity(named.entity).try_insert(GoalMap(goal_map));
    }
    let is_scripted = units.state(named.entity) == Some(OrderState::Scripted);
    match units.paths.get_mut(named.entity) {
        Ok(path) if path.point().map == map => {}
        // An occupant's path stops one step short, which may be a link.
        Ok(mut path) if is_scripted && path.next().is_none_or(|next| next.map != map) => path.abandon(),
        _ => units.start_over(named.entity),
    }
}

/// A scene may insert it after the request.
fn goal_map_inserted(inserted: On<Insert<GoalMap>>, mut units: OrderedUnits) {
    if let Some((order, &GoalMap(map))) =
        units.orders.get_mut(inserted.entity).zip(units.goal_maps.get(inserted.entity).ok())
        && order.goal_map.replace(map) != Some(map)
    {
        units.start_over(inserted.entity);
    }
}
