//! The standing orders, their states, and every transition between those.

use bevy::{ecs::entity::EntityHashMap, prelude::*};

use super::{
    events::{Arrived, PathFailed},
    request::PathRequest,
    tickets::{Ticket, Tickets},
};
use crate::{
    error::PathError,
    graph::{Mark, QueryFilter},
    grid::Site,
    map::Place,
    path::{Path, PathStatus},
    search::GoalSet,
};

/// Why an order that has a path is planned again, from the least pressing up.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Replan {
    /// There may be a better path now.
    Shortcut,
    Dearer,
    GoalMoved,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum OrderState {
    /// The unit walks a path that the game gave it, with no request to be planned again from.
    Scripted,
    /// It has no path, and waits for an answer.
    Searching,
    /// Its answer is being inserted.
    Delivering,
    Walking,
    /// It walks on while it waits for another answer.
    Replanning(Replan),
}

/// What can happen to an order, short of ending it.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum OrderEvent {
    /// Its path may no longer be the right one.
    Outdated(Replan),
    /// What it is planned from has changed, so a search under way is void.
    SearchVoided,
    /// Its path is gone, or cannot be walked from where the unit is.
    PathLost,
    /// A search found a route.
    Answered,
    PathInserted,
    /// A search for a shortcut found none.
    PathKept,
}

impl OrderState {
    /// The next state, or `None` if the event changes nothing.
    fn after(self, event: OrderEvent) -> Option<Self> {
        use {OrderEvent::*, OrderState::*};
        match (self, event) {
            (Walking, Outdated(why)) => Some(Replanning(why)),
            (Replanning(known), Outdated(why)) if why > known => Some(Replanning(why)),
            (Searching | Replanning(_), SearchVoided) => Some(self),
            (Walking | Replanning(_), PathLost) => Some(Searching),
            (Searching | Replanning(_), Answered) => Some(Delivering),
            (Delivering, PathInserted) | (Replanning(Replan::Shortcut), PathKept) => Some(Walking),
            _ => None,
        }
    }

    /// Whether the end of the unit's path is where it was sent.
    pub fn may_arrive(self) -> bool {
        !matches!(self, Self::Searching | Self::Replanning(Replan::GoalMoved))
    }

    /// Whether nothing is wrong with the path that is being planned again.
    pub fn seeks_shortcut(self) -> bool {
        self == Self::Replanning(Replan::Shortcut)
    }

    pub fn status(self) -> PathStatus {
        if self == Self::Searching { PathStatus::Searching } else { PathStatus::Walking }
    }
}

pub(crate) struct Order {
    /// Private, so that every transition is in this file.
    state: OrderState,
    /// `None` while it is scripted.
    pub request: Option<PathRequest>,
    /// Orders are dealt with by age, since entity ids and query order differ from run to run.
    pub age: u64,
    /// The number of its only valid ticket.
    pub ticket: u64,
    /// The map on which it was given, and which its tiles are on unless they name another.
    pub goal_map: Option<Entity>,
    /// The start that its request names, until the unit is put elsewhere.
    pub named_start: Option<Place>,
    /// Where the unit was on its last path.
    pub last_site: Option<Site>,
    /// The goals and the rules that it was last planned for.
    pub goals: GoalSet,
    pub filter: QueryFilter,
    /// Other units that its next route is to avoid.
    pub obstacles: Vec<(Site, Mark)>,
    /// How often edits have restarted its search.
    pub restarts: u8,
    /// For how many ticks it has waited for its map.
    pub ticks_waited: u32,
}

impl Order {
    pub fn state(&self) -> OrderState {
        self.state
    }
}

#[derive(Resource, Default)]
pub(crate) struct Orders {
    by_unit: EntityHashMap<Box<Order>>,
    pub tickets: Tickets,
    /// The units whose orders follow an entity, with the ages of those orders.
    pub followers: Vec<(Entity, u64)>,
    /// The units whose strides and whole paths are to be checked against the map.
    pub unchecked: Vec<Entity>,
}

impl Orders {
    /// Gives a unit an order in place of any that it has. It needs a request, a path, or both.
    pub fn open(&mut self, unit: Entity, request: Option<PathRequest>, has_path: bool) -> &mut Order {
        debug_assert!(request.is_some() || has_path);
        let state = match (&request, has_path) {
            (None, _) => OrderState::Scripted,
            (Some(_), true) => OrderState::Walking,
            (Some(_), false) => OrderState::Searching,
        };
        let age = if state == OrderState::Searching {
            self.tickets.issue(unit, false)
        } else {
            self.tickets.skip()
        };
        self.followers
            .extend(request.as_ref().is_some_and(PathRequest::follows_entity).then_some((unit, age)));
        self.unchecked.extend(has_path.then_some(unit));
        let order = Order {
            state,
            named_start: request.as_ref().and_then(PathRequest::start),
            request,
            age,
            ticket: age,
            goal_map: None,
            last_site: None,
            goals: GoalSet::none(1),
            filter: default(),
            obstacles: Vec::new(),
            restarts: 0,
            ticks_waited: 0,
        };
        self.by_unit.entry(unit).insert(Box::new(order)).into_mut()
    }

    /// Makes the transition that an event calls for. A state that waits for an answer gets a new ticket.
    pub fn apply(&mut self, unit: Entity, event: OrderEvent) {
        let Some(order) = self.by_unit.get_mut(&unit) else { return };
        let Some(state) = order.state.after(event) else { return };
        order.state = state;
        match state {
            OrderState::Searching | OrderState::Replanning(_) => {
                order.ticket = self.tickets.issue(unit, state.seeks_shortcut())
            }
            _ => order.restarts = 0,
        }
    }

    pub fn close(&mut self, unit: Entity) {
        self.by_unit.remove(&unit);
        if self.by_unit.capacity() > 1024 && self.by_unit.len() < self.by_unit.capacity() / 16 {
            self.by_unit.shrink_to_fit();
        }
    }

    pub fn get(&self, unit: Entity) -> Option<&Order> {
        self.by_unit.get(&unit).map(Box::as_ref)
    }

    pub fn get_mut(&mut self, unit: Entity) -> Option<&mut Order> {
        self.by_unit.get_mut(&unit).map(Box::as_mut)
    }

    /// The unit's order, if that is still the one of this age.
    pub fn standing(&self, unit: Entity, age: u64) -> Option<&Order> {
        self.get(unit).filter(|order| order.age == age)
    }

    /// The order that a ticket is for, unless the ticket is void.
    pub fn redeem(&mut self, ticket: Ticket) -> Option<&mut Order> {
        self.get_mut(ticket.unit).filter(|order| order.ticket == ticket.number)
    }

    /// Returns a ticket to its place in its queue, unless it is void.
    pub fn put_back(&mut self, ticket: Ticket) {
        if let Some(is_optional) = self.redeem(ticket).map(|order| order.state.seeks_shortcut()) {
            self.tickets.put_back(ticket, is_optional);
        }
    }

    /// Drops void tickets once they outnumber the orders, as when a game reorders on every frame.
    pub fn weed_tickets(&mut self) {
        let is_valid = |ticket: &Ticket| {
            self.by_unit.get(&ticket.unit).is_some_and(|order| order.ticket == ticket.number)
        };
        self.tickets.weed(2 * self.by_unit.len(), is_valid);
    }

    /// How many orders have no path.
    pub fn waiting(&self) -> usize {
        self.by_unit.values().filter(|order| order.state == OrderState::Searching).count()
    }
}

/// Ends the order of this age, if it still stands, and tells the game. An observer may have replaced it.
pub(crate) fn end_order(world: &mut World, unit: Entity, age: u64, outcome: Result<Arrived, PathError>) {
    if world.resource::<Orders>().standing(unit, age).is_none() {
        return;
    }
    world.resource_mut::<Orders>().close(unit);
    if let Ok(mut unit) = world.get_entity_mut(unit) {
        if let Some(mut status) = unit.get_mut() {
            *status = outcome.map_or_else(PathStatus::Failed, |_| PathStatus::Arrived);
        }
        unit.remove::<(PathRequest, Path)>();
    }
    match outcome {
        Ok(arrived) => world.trigger(arrived),
        Err(reason) => world.trigger(PathFailed { entity: unit, reason }),
    }
}

/// Takes away the path of the order of this age. A scripted order then fails for `reason`.
pub(crate) fn drop_path(world: &mut World, unit: Entity, age: u64, reason: PathError) {
    match world.resource::<Orders>().standing(unit, age).map(Order::state) {
        Some(OrderState::Scripted) => end_order(world, unit, age, Err(reason)),
        Some(_) => _ = world.get_entity_mut(unit).map(|mut unit| _ = unit.remove::<Path>()),
        None => {}
    }
}
