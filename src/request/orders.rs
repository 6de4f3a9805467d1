//! The book of standing orders, and the observers that keep it.

use std::collections::VecDeque;

use bevy::{
    ecs::{
        component::{ComponentId, Components},
        entity::EntityHashMap,
        entity_disabling::Disabled,
    },
    prelude::*,
};

use super::{Path, PathRequest, PathStatus, Stride};
use crate::{
    grid::Site,
    map::{NavMap, OnMap, Profile},
    search::{Mark, Targets},
};

/// Why an order is to be planned, from the least pressing up.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Need {
    /// Its path is good, but there may be a better one now.
    Shortcut,
    /// Its path can be walked meanwhile, but has become dearer.
    Dearer,
    /// Its path can be walked meanwhile, but its goal has moved.
    GoalMoved,
    /// It has no path.
    Route,
}

/// Names one planning of one order. Later ones are higher, and make earlier ones void.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Ticket {
    pub number: u64,
    pub unit: Entity,
}

pub(crate) struct Order {
    /// `None` for a path that the game inserted by itself.
    pub request: Option<PathRequest>,
    /// Orders are dealt with by age, since entity ids and query order differ from run to run.
    pub age: u64,
    pub ticket: u64,
    pub need: Option<Need>,
    /// The map on which it was first planned, and which its tiles are on unless they name another.
    pub home: Option<Entity>,
    /// Where the unit was on its last path.
    pub last_site: Option<Site>,
    /// The unit has been put elsewhere, so a start that the request names no longer counts.
    pub has_strayed: bool,
    /// The goals that it was last planned for.
    pub targets: Targets,
    /// Other units that its next route is to avoid.
    pub obstacles: Vec<(Site, Mark)>,
    /// How often edits have restarted its search.
    pub restarts: u8,
    /// For how many ticks it has waited for its map.
    pub ticks_waited: u32,
    /// The path that is being inserted is the plugin's answer.
    pub is_delivering: bool,
}

impl Order {
    /// The last site and the home of the order that a loaded path answered. A home that the unit has not
    /// left is found again, since a game with one map need not have saved it.
    fn saved_in(path: &Path) -> (Option<Site>, Option<Entity>) {
        (Some(path.station().site()), path.home.filter(|&home| home != path.station().map))
    }
}

#[derive(Resource, Default)]
pub(crate) struct Orders {
    by_unit: EntityHashMap<Box<Order>>,
    last_number: u64,
    pub(super) queue: VecDeque<Ticket>,
    /// Served only when the queue is empty.
    pub(super) shortcut_queue: VecDeque<Ticket>,
    /// The units whose orders follow an entity, with the ages of those orders.
    pub(super) followers: Vec<(Entity, u64)>,
    /// The units whose strides and whole paths are to be checked against the map.
    pub(super) unchecked: Vec<Entity>,
    /// The size in the profile that is just being replaced or removed.
    former_size: Option<u8>,
}

impl Orders {
    pub fn get(&self, unit: Entity) -> Option<&Order> {
        self.by_unit.get(&unit).map(Box::as_ref)
    }

    pub fn get_mut(&mut self, unit: Entity) -> Option<&mut Order> {
        self.by_unit.get_mut(&unit).map(Box::as_mut)
    }

    /// The order that a ticket is for, unless the ticket is void.
    pub fn redeem(&mut self, ticket: Ticket) -> Option<&mut Order> {
        self.get_mut(ticket.unit).filter(|order| order.ticket == ticket.number)
    }

    pub fn close(&mut self, unit: Entity) {
        self.by_unit.remove(&unit);
        if self.by_unit.capacity() > 1024 && self.by_unit.len() < self.by_unit.capacity() / 16 {
            self.by_unit.shrink_to_fit();
        }
    }

    /// The number of the newest ticket.
    pub(super) fn last_ticket(&self) -> u64 {
        self.last_number
    }

    /// How many orders have no path.
    pub fn waiting(&self) -> usize {
        self.by_unit.values().filter(|order| order.need == Some(Need::Route)).count()
    }

    fn open(&mut self, unit: Entity, request: Option<PathRequest>) {
        self.last_number += 1;
        let age = self.last_number;
        self.followers
            .extend(request.as_ref().is_some_and(PathRequest::follows_entity).then_some((unit, age)));
        let order = Order {
            request,
            age,
            ticket: age,
            need: None,
            home: None,
            last_site: None,
            has_strayed: false,
            targets: default(),
            obstacles: Vec::new(),
            restarts: 0,
            ticks_waited: 0,
            is_delivering: false,
        };
        self.by_unit.insert(unit, Box::new(order));
    }

    /// Has a unit planned again, unless it already waits for that as urgently.
    pub fn ask(&mut self, unit: Entity, need: Need) {
        if self.get(unit).is_some_and(|order| order.need < Some(need)) {
            self.ask_anew(unit, need);
        }
    }

    /// Has a unit planned again, and voids any search that is under way for it.
    pub fn ask_anew(&mut self, unit: Entity, need: Need) {
        let Some(order) = self.by_unit.get_mut(&unit).filter(|order| order.request.is_some()) else { return };
        self.last_number += 1;
        (order.ticket, order.need) = (self.last_number, Some(need));
        let queue = if need == Need::Shortcut { &mut self.shortcut_queue } else { &mut self.queue };
        queue.push_back(Ticket { number: self.last_number, unit });
    }

    /// Returns a ticket to its place in its queue, so that the oldest is still served first.
    pub(super) fn put_back(&mut self, ticket: Ticket) {
        let is_optional = self.redeem(ticket).is_some_and(|order| order.need == Some(Need::Shortcut));
        let queue = if is_optional { &mut self.shortcut_queue } else { &mut self.queue };
        queue.insert(queue.partition_point(|queued| queued.number < ticket.number), ticket);
    }

    /// Drops void tickets once they outnumber the orders, as when a game reorders on every frame.
    pub(super) fn weed_queues(&mut self) {
        for queue in [&mut self.queue, &mut self.shortcut_queue] {
            if queue.len() > 2 * self.by_unit.len() {
                queue.retain(|ticket| {
                    self.by_unit.get(&ticket.unit).is_some_and(|order| order.ticket == ticket.number)
                });
                queue.shrink_to(1024);
            }
        }
    }
}

pub(super) fn plugin(app: &mut App) {
    app.init_resource::<Orders>()
        .add_observer(request_inserted)
        .add_observer(request_removed)
        .add_observer(path_inserted)
        .add_observer(path_removed)
        .add_observer(profile_discarded)
        .add_observer(profile_changed::<Insert<Profile>, true>)
        .add_observer(profile_changed::<Remove<Profile>, false>)
        .add_observer(map_named);
}

type Statuses<'w, 's> = Query<'w, 's, &'static mut PathStatus, Allow<Disabled>>;
type Paths<'w, 's> = Query<'w, 's, &'static Path, Allow<Disabled>>;

fn set_status(statuses: &mut Statuses, unit: Entity, new: PathStatus) {
    if let Ok(mut status) = statuses.get_mut(unit) {
        status.set_if_neq(new);
    }
}

/// Whether `T` came in the same bundle as the component that is being observed.
fn came_along<T: Component>(inserted: &[ComponentId], components: &Components) -> bool {
    components.component_id::<T>().is_some_and(|id| inserted.contains(&id))
}

fn request_inserted(
    inserted: On<Insert<PathRequest>>,
    requests: Query<&PathRequest, Allow<Disabled>>,
    mut paths: Query<&mut Path, Allow<Disabled>>,
    maps: Query<(), (With<NavMap>, Allow<Disabled>)>,
    components: &Components,
    mut statuses: Statuses,
    mut orders: ResMut<Orders>,
    mut commands: Commands,
) {
    let unit = inserted.entity;
    let Ok(request) = requests.get(unit) else { return };
    let has_path = paths.contains(unit);
    let was_ordered = orders.get(unit).is_some_and(|order| order.request.is_some());
    // Only a scene gives a unit the answer before the request.
    let saved = paths.get(unit).ok().filter(|path| path.answers_order && !was_ordered).map(Order::saved_in);
    let preview = paths
        .get_mut(unit)
        .ok()
        .filter(|path| !path.answers_order && came_along::<Path>(inserted.trigger().components, components));
    // On a level that has been restarted, the same words name other tiles.
    let is_same = |order: &Order| {
        order.request.as_ref() == Some(request) && order.home.is_none_or(|home| maps.contains(home))
    };
    if preview.is_none() && orders.get(unit).is_some_and(is_same) {
        return;
    }
    orders.open(unit, Some(request.clone()));
    if let Some((mut preview, order)) = preview.zip(orders.get_mut(unit)) {
        // A scene inserts the two one by one, and must not let the path replace the request.
        preview.answers_order = true;
        (order.home, preview.home) = (Some(preview.station().map), Some(preview.station().map));
        orders.unchecked.push(unit);
        return set_status(&mut statuses, unit, PathStatus::Walking);
    }
    if let Some((order, saved)) = orders.get_mut(unit).zip(saved) {
        (order.last_site, order.home) = saved;
    }
    orders.ask(unit, Need::Route);
    set_status(&mut statuses, unit, PathStatus::Searching);
    if has_path {
        commands.entity(unit).try_remove::<Path>();
    }
}

fn request_removed(
    removed: On<Remove<PathRequest>>,
    mut statuses: Statuses,
    mut orders: ResMut<Orders>,
    mut commands: Commands,
) {
    if orders.get(removed.entity).is_some_and(|order| order.request.is_some()) {
        orders.close(removed.entity);
        set_status(&mut statuses, removed.entity, PathStatus::Idle);
        commands.entity(removed.entity).try_remove::<Path>();
    }
}

fn path_inserted(
    inserted: On<Insert<Path>>,
    paths: Paths,
    components: &Components,
    mut statuses: Statuses,
    mut orders: ResMut<Orders>,
    mut commands: Commands,
) {
    let unit = inserted.entity;
    if orders.get_mut(unit).is_some_and(|order| std::mem::take(&mut order.is_delivering)) {
        return set_status(&mut statuses, unit, PathStatus::Walking);
    }
    if came_along::<PathRequest>(inserted.trigger().components, components) {
        return;
    }
    let has_request = orders.get(unit).is_some_and(|order| order.request.is_some());
    if let Some((path, order)) =
        paths.get(unit).ok().filter(|path| has_request && path.answers_order).zip(orders.get_mut(unit))
    {
        // Both come from a saved scene. The request is what counts, and the map may differ now.
        (order.last_site, order.home) = Order::saved_in(path);
        commands.entity(unit).try_remove::<Path>();
        return;
    }
    orders.open(unit, None);
    orders.unchecked.push(unit);
    set_status(&mut statuses, unit, PathStatus::Walking);
    if has_request {
        commands.entity(unit).try_remove::<PathRequest>();
    }
}

fn path_removed(removed: On<Remove<Path>>, paths: Paths, mut statuses: Statuses, mut orders: ResMut<Orders>) {
    let unit = removed.entity;
    let Some(order) = orders.get_mut(unit).filter(|order| order.need != Some(Need::Route)) else { return };
    if order.request.is_some() {
        order.last_site = paths.get(unit).ok().map(|path| path.station().site());
        orders.ask(unit, Need::Route);
        set_status(&mut statuses, unit, PathStatus::Searching);
    } else {
        orders.close(unit);
        set_status(&mut statuses, unit, PathStatus::Idle);
    }
}

/// Has a unit's order planned from scratch, or its lone path checked.
fn start_over(unit: Entity, orders: &mut Orders, commands: &mut Commands) {
    match orders.get(unit).map(|order| (order.request.is_some(), order.need)) {
        Some((true, Some(Need::Route))) => orders.ask_anew(unit, Need::Route),
        Some((true, _)) => _ = commands.entity(unit).try_remove::<Path>(),
        Some((false, _)) => orders.unchecked.push(unit),
        None => {}
    }
}

fn profile_discarded(
    discarded: On<Discard<Profile>>,
    profiles: Query<&Profile, Allow<Disabled>>,
    mut orders: ResMut<Orders>,
) {
    orders.former_size = profiles.get(discarded.entity).ok().map(Profile::size);
}

fn profile_changed<E: EventPattern<Event: EntityEvent>, const STAYS: bool>(
    changed: On<E>,
    mut strides: Query<(&mut Stride, &Profile), Allow<Disabled>>,
    mut orders: ResMut<Orders>,
    mut commands: Commands,
) {
    let (unit, former_size) = (changed.event_target(), orders.former_size.take().unwrap_or(1));
    if let Ok((mut stride, profile)) = strides.get_mut(unit)
        && stride.target().is_some()
    {
        // At another size, the ends of the step are no places to stand.
        match former_size == if STAYS { profile.size() } else { 1 } {
            true => orders.unchecked.push(unit),
            false => stride.end(),
        }
    }
    start_over(unit, &mut orders, &mut commands);
}

fn map_named(
    named: On<Insert<OnMap>>,
    mut units: Query<(&OnMap, Option<&mut Path>, Option<&mut Stride>), Allow<Disabled>>,
    mut orders: ResMut<Orders>,
    mut commands: Commands,
) {
    let Ok((&OnMap(map), path, stride)) = units.get_mut(named.entity) else { return };
    if let Some(mut stride) = stride.filter(|stride| stride.target().is_some_and(|target| target.map != map))
    {
        stride.end();
    }
    let is_lone = orders.get(named.entity).is_some_and(|order| order.request.is_none());
    match path {
        Some(path) if path.station().map == map => {}
        // An occupant's path stops one step short, which may be a link.
        Some(mut path) if is_lone && path.next().is_none_or(|next| next.map != map) => path.abandon(),
        _ => start_over(named.entity, &mut orders, &mut commands),
    }
}
