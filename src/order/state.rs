//! The standing orders, their states, and every transition between those.

use std::{collections::VecDeque, time::Duration};

use bevy::{
    ecs::entity::{EntityHashMap, EntityHashSet},
    prelude::*,
};

use super::{
    cut_route::CutRoute,
    events::{Arrived, PathFailed},
    goal_map::GoalMap,
    request::PathRequest,
    tickets::{Priority, Ticket, Tickets},
};
use crate::{
    error::PathError,
    graph::{Mark, QueryFilter},
    grid::Site,
    map::Cell,
    path::{Path, PathStatus},
    search::GoalSet,
};

/// An order that loses its way waits so long for another, unless its request says.
const PATIENCE: Duration = Duration::from_secs(2);

/// Why an order that has a path is planned again, from the least pressing up.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Replan {
    /// There may be a better path now.
    Shortcut,
    Dearer,
    /// Its path no longer leads to the goal, but is good for many steps yet.
    Provisional,
    /// Its goal has moved, or its provisional path is running out.
    Urgent,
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
    /// It is not planned again until something wakes it. It walks what is left of its path, if it has one.
    Waiting {
        has_path: bool,
    },
    /// It has no path, and nothing to do until it is woken: its turn is over, or it has caught up.
    Resting,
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
    /// A search found no way, and the order may wait for one.
    NoWay,
    /// It gives up its path and stands still, and is not planned again for that.
    Halted,
    /// It has walked its path, and stands all the same.
    Rested,
    /// There may be a way now, or the wait is over.
    Woken,
}

impl OrderState {
    /// The next state, or `None` if the event changes nothing.
    fn after(self, event: OrderEvent) -> Option<Self> {
        use {OrderEvent::*, OrderState::*};
        match (self, event) {
            (Walking, Outdated(why)) => Some(Replanning(why)),
            (Replanning(known), Outdated(why)) if why > known => Some(Replanning(why)),
            (Searching | Replanning(_), SearchVoided) => Some(self),
            (Walking | Replanning(_) | Waiting { has_path: true }, PathLost) => Some(Searching),
            (Searching | Replanning(_), Answered) => Some(Delivering),
            (Delivering, PathInserted) | (Replanning(Replan::Shortcut), PathKept) => Some(Walking),
            (Searching | Replanning(_), NoWay) => Some(Waiting { has_path: self != Searching }),
            (Walking | Replanning(_) | Waiting { .. }, Halted) => Some(Waiting { has_path: false }),
            (Delivering | Walking | Replanning(_), Rested) => Some(Resting),
            (Waiting { has_path: false } | Resting, Woken) => Some(Searching),
            (Waiting { has_path: true }, Woken) => Some(Replanning(Replan::Urgent)),
            _ => None,
        }
    }

    /// The queue in which it waits to be planned, if it does.
    fn priority(self) -> Option<Priority> {
        match self {
            Self::Replanning(Replan::Shortcut | Replan::Provisional) => Some(Priority::Spare),
            Self::Searching | Self::Replanning(_) => Some(Priority::Pressing),
            _ => None,
        }
    }

    /// Whether the end of the unit's path is where it was sent.
    pub fn may_arrive(self) -> bool {
        matches!(
            self,
            Self::Scripted
                | Self::Delivering
                | Self::Walking
                | Self::Replanning(Replan::Shortcut | Replan::Dearer)
        )
    }

    /// Whether nothing is wrong with the path that is being planned again.
    pub fn seeks_shortcut(self) -> bool {
        self == Self::Replanning(Replan::Shortcut)
    }

    /// Whether only being woken has it planned again.
    pub fn is_asleep(self) -> bool {
        matches!(self, Self::Waiting { .. } | Self::Resting)
    }

    pub fn has_path(self) -> bool {
        !matches!(self, Self::Searching | Self::Waiting { has_path: false } | Self::Resting)
    }

    pub fn status(self) -> PathStatus {
        match self {
            Self::Resting => PathStatus::Resting,
            _ if self.has_path() => PathStatus::Walking,
            _ => PathStatus::Searching,
        }
    }
}

/// What an order waits for. It lasts until the order has a route again.
#[derive(Clone, Copy)]
pub(crate) struct Wait {
    /// By the clock of [`Orders`].
    pub until: Duration,
    /// The unit that it stands still for, if it does not wait for a way.
    pub lets_come: Option<Entity>,
}

pub(crate) struct Order {
    /// Private, so that every transition is in this file.
    state: OrderState,
    /// `None` while it is scripted.
    pub request: Option<PathRequest>,
    /// Orders are dealt with by age, since entity ids and query order differ from run to run.
    pub age: u64,
    /// How often the game has given it a goal near the last in place of that.
    pub revision: u32,
    /// The newest ticket and the tick when it was given, or last revised.
    pub given: (u64, u32),
    /// The number of its only valid ticket.
    pub ticket: u64,
    /// The map on which it was given, and which its tiles are on unless they name another.
    pub goal_map: Option<Entity>,
    /// The start that its request names holds, until the unit is put elsewhere.
    pub has_named_start: bool,
    /// Where the unit was on its last path.
    pub last_site: Option<Site>,
    /// It has had a path.
    pub has_set_off: bool,
    /// It keeps following, and has told the game that it is where it was sent.
    pub has_caught_up: bool,
    /// The goals and the rules that it was last planned for.
    pub goals: GoalSet,
    pub filter: QueryFilter,
    /// Other units that its next route is to avoid.
    pub obstacles: Vec<(Site, Mark)>,
    /// It moves in turns, and other units bar every route. So it takes no notice of them until it rests.
    pub is_hemmed_in: bool,
    /// The request as the game gave it, if the unit has gone on to a later goal.
    pub first_leg: Option<Box<PathRequest>>,
    /// How many goals in a row it has reached without a step.
    pub idle_legs: usize,
    pub wait: Option<Box<Wait>>,
    /// Its last route, if that was cut. It is kept until there is a new one.
    pub cut_route: Option<Box<CutRoute>>,
    pub review: ReviewState,
    /// How often edits have restarted its search.
    pub restarts: u8,
    /// For how many ticks it has waited for its map.
    pub ticks_waited: u16,
}

/// How far the review of an order's path has come.
#[derive(Clone, Copy, Default)]
pub(crate) struct ReviewState {
    /// The last tick whose edits its whole path has been checked against.
    pub checked_on: u32,
    /// The steps that the unit had taken at the last review.
    pub steps_taken: u32,
    /// It seeks no shortcut before this tick, since it has just sought one in vain.
    pub calm_until: u32,
    /// It will then.
    pub is_shortcut_due: bool,
    /// Where it came to the end of a path that falls short, and was planned again before it might arrive.
    pub replanned_at: Option<Cell>,
}

impl Order {
    pub fn state(&self) -> OrderState {
        self.state
    }

    pub fn awaits_answer(&self) -> bool {
        self.state.priority().is_some()
    }
}

#[derive(Resource, Default)]
pub(crate) struct Orders {
    by_unit: EntityHashMap<Box<Order>>,
    pub tickets: Tickets,
    /// Copies of the pressing tickets whose orders have cut routes.
    pub patchable: VecDeque<Ticket>,
    /// The units whose orders follow an entity, with the ages of those orders.
    pub followers: Vec<(Entity, u64)>,
    /// The units whose strides and whole paths are to be checked against the map.
    pub unchecked: Vec<Entity>,
    /// The units whose orders have begun to wait, and the earliest time until which one does.
    pub waiting: (Vec<Entity>, Duration),
    /// The units whose orders have stopped resting, which their statuses may not show yet.
    pub woken: Vec<Entity>,
    /// The units whose orders are not planned on this tick, since their obstacles are yet to be listed.
    pub held: EntityHashSet,
    /// The plugin itself is replacing a unit's `Turns`.
    pub is_charging: bool,
    /// Counts the runs of the plugin.
    pub tick: u32,
    /// The time that those have taken in the game.
    pub now: Duration,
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
        let age = self.tickets.skip();
        // An order keeps the place of one that it replaces, or a game that orders on every frame would starve some.
        let place = self
            .get(unit)
            .filter(|old| old.state.priority() == Some(Priority::Pressing))
            .map(|old| old.ticket);
        let ticket = match state {
            OrderState::Searching => place.unwrap_or_else(|| self.tickets.issue(unit, Priority::Pressing)),
            _ => age,
        };

        self.followers
            .extend(request.as_ref().is_some_and(PathRequest::follows_entity).then_some((unit, age)));
        self.unchecked.extend(has_path.then_some(unit));
        let order = Order {
            state,
            has_named_start: request.as_ref().and_then(PathRequest::start).is_some(),
            request,
            age,
            revision: 0,
            given: (age, self.tick),
            ticket,
            has_set_off: has_path,
            has_caught_up: false,
            is_hemmed_in: false,
            first_leg: None,
            idle_legs: 0,
            wait: None,
            cut_route: None,
            review: default(),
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

    /// Makes the transition that an event calls for, with the ticket that the new state needs.
    pub fn apply(&mut self, unit: Entity, event: OrderEvent) {
        let Some(order) = self.by_unit.get_mut(&unit) else { return };
        let Some(state) = order.state.after(event) else { return };
        self.woken.extend((order.state == OrderState::Resting).then_some(unit));
        let former = std::mem::replace(&mut order.state, state).priority();
        match state.priority() {
            None => (order.ticket, order.restarts) = (self.tickets.skip(), 0),
            Some(priority) if Some(priority) > former || event == OrderEvent::SearchVoided => {
                order.ticket = self.tickets.issue(unit, priority)
            }
            Some(_) => {}
        }
        if state.priority() == Some(Priority::Pressing) && order.cut_route.is_some() {
            self.patchable.push_back(Ticket { number: order.ticket, unit });
        }
        match event {
            OrderEvent::Answered => {
                (order.wait, order.has_set_off, order.review.checked_on) = (None, true, self.tick)
            }
            OrderEvent::Rested => {
                (order.is_hemmed_in, order.obstacles) = default();
                self.waiting.0.push(unit);
            }
            OrderEvent::NoWay | OrderEvent::Halted => {
                self.waiting.0.push(unit);
                self.waiting.1 = self.waiting.1.min(order.wait.as_ref().map_or(self.now, |wait| wait.until));
            }
            _ => {}
        }
    }

    /// Has an order that found no way wait for one, and tells whether it may.
    pub fn wait_for_way(&mut self, unit: Entity, reason: PathError) -> bool {
        use PathError::{GoalBlocked, GoalOffMap, TooCostly, Unreachable};
        let Some(order) = self.by_unit.get_mut(&unit) else { return false };
        let patience = order
            .request
            .as_ref()
            .and_then(|request| Some(Duration::try_from_secs_f32(request.patience?).unwrap_or(Duration::MAX)))
            .or(order.has_set_off.then_some(PATIENCE));
        let until = match order.wait.as_deref() {
            Some(&Wait { until, lets_come: None }) => until,
            _ => self.now.saturating_add(patience.unwrap_or_default()),
        };
        let waits = matches!(reason, Unreachable | GoalBlocked | GoalOffMap | TooCostly) && self.now < until;
        if waits {
            order.wait = Some(Box::new(Wait { until, lets_come: None }));
            self.apply(unit, OrderEvent::NoWay);
        }
        waits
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

    /// Makes a valid ticket void wherever it waits, and returns the one that takes its place.
    pub fn withdraw(&mut self, ticket: Ticket) -> Ticket {
        let number = self.tickets.skip();
        self.redeem(ticket).into_iter().for_each(|order| order.ticket = number);
        Ticket { number, ..ticket }
    }

    /// The queue that a ticket belongs in, unless it is void.
    pub fn priority(&mut self, ticket: Ticket) -> Option<Priority> {
        self.redeem(ticket)?.state.priority()
    }

    /// Returns a ticket to its place in its queue, unless it is void.
    pub fn put_back(&mut self, ticket: Ticket) {
        if let Some(priority) = self.priority(ticket) {
            self.tickets.put_back(ticket, priority);
        }
    }

    /// Drops void tickets once they outnumber the orders, as when a game reorders on every frame.
    pub fn weed_tickets(&mut self) {
        let is_valid = |ticket: &Ticket| {
            self.by_unit.get(&ticket.unit).is_some_and(|order| order.ticket == ticket.number)
        };
        let queues = [&mut self.tickets.queue, &mut self.tickets.optional, &mut self.patchable];
        for queue in queues.into_iter().filter(|queue| queue.len() > 2 * self.by_unit.len()) {
            queue.retain(is_valid);
            queue.shrink_to(1024);
        }
    }

    /// How many orders wait for a path.
    pub fn without_path(&self) -> usize {
        self.by_unit.values().filter(|order| order.state.status() == PathStatus::Searching).count()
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
        unit.remove::<(PathRequest, Path, GoalMap)>();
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
