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
    request::PathRequest,
    state::{Order, OrderEvent, OrderState, Orders},
};
use crate::{
    map::{NavMap, OnMap, Profile},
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
        .add_observer(map_named);
}

/// The orders, and the components that show their states.
#[derive(SystemParam)]
struct OrderedUnits<'w, 's> {
    orders: ResMut<'w, Orders>,
    statuses: Query<'w, 's, &'static mut PathStatus, Allow<Disabled>>,
    paths: Query<'w, 's, &'static mut Path, Allow<Disabled>>,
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
            order.last_site = Some(path.point().site());
            // A goal map that the unit has not left is found again, since a game need not have saved it.
            order.goal_map = path.home.filter(|&map| map != path.point().map);
        }
    }

    /// Has a unit's order planned from scratch, or its scripted path checked.
    fn start_over(&mut self, unit: Entity) {
        match self.state(unit) {
            Some(OrderState::Scripted) => self.orders.unchecked.push(unit),
            Some(OrderState::Searching) => self.orders.apply(unit, OrderEvent::SearchVoided),
            Some(_) => self.remove_path(unit),
            None => {}
        }
    }
}

fn request_inserted(
    inserted: On<Insert<PathRequest>>,
    requests: Query<&PathRequest, Allow<Disabled>>,
    maps: Query<(), (With<NavMap>, Allow<Disabled>)>,
    mut units: OrderedUnits,
) {
    let unit = inserted.entity;
    let Ok(request) = requests.get(unit) else { return };
    let answers_order = units.paths.get(unit).ok().map(|path| path.answers_order);
    let is_previewed =
        answers_order == Some(false) && units.came_along::<Path>(inserted.trigger().components);
    // Only a scene gives a unit the answer before the request.
    let is_loaded = answers_order == Some(true) && !units.has_request(unit);
    // On a level that has been restarted, an equal request names other tiles.
    let is_same = |order: &Order| {
        order.request.as_ref() == Some(request) && order.goal_map.is_none_or(|map| maps.contains(map))
    };
    if !is_previewed && units.orders.get(unit).is_some_and(is_same) {
        return;
    }
    let order = units.orders.open(unit, Some(request.clone()), is_previewed);
    if is_previewed && let Ok(mut path) = units.paths.get_mut(unit) {
        // A scene inserts the two one by one, and must not let the path replace the request.
        (order.goal_map, path.home, path.answers_order) =
            (Some(path.point().map), Some(path.point().map), true);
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
}

fn path_inserted(inserted: On<Insert<Path>>, mut units: OrderedUnits) {
    let (unit, has_request) = (inserted.entity, units.has_request(inserted.entity));
    if units.state(unit) == Some(OrderState::Delivering) {
        units.orders.apply(unit, OrderEvent::PathInserted);
    } else if units.came_along::<PathRequest>(inserted.trigger().components) {
        return;
    } else if has_request && units.paths.get(unit).is_ok_and(|path| path.answers_order) {
        units.resume_saved(unit);
        return units.remove_path(unit);
    } else {
        units.orders.open(unit, None, true);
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
    let is_scripted = units.state(named.entity) == Some(OrderState::Scripted);
    match units.paths.get_mut(named.entity) {
        Ok(path) if path.point().map == map => {}
        // An occupant's path stops one step short, which may be a link.
        Ok(mut path) if is_scripted && path.next().is_none_or(|next| next.map != map) => path.abandon(),
        _ => units.start_over(named.entity),
    }
}
