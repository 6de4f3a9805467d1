//! Spends each frame's budget on searches and indices, and delivers the answers in order.

use std::collections::VecDeque;

use bevy::prelude::*;

use super::{
    Orders, Path, PathError, PathFound, SearchLog, Views,
    arrive::fail,
    flow::{Fields, Offer},
    lanes::{Answer, Job, Lane, run_lanes},
    orders::{Need, Ticket},
    review::is_walkable,
    snapshots::Snapshots,
    units::Units,
};
use crate::search::{Searcher, Trace, Work, work};

/// Every search starts in one of these. The last takes the newest orders, so that a player's click
/// does not wait for an army's.
const QUICK_LANES: usize = 4;
/// A search that holds others up is moved to one of these.
const SLOW_LANES: usize = 2;
/// The most jobs that a lane is given at a time.
const BATCH: usize = 32;
/// After so many restarts, a search works on a snapshot of the map. After twice as many, which means
/// that the snapshots' routes were cut, it runs to its end on the live one. One a tick may do that.
const PATIENCE: u8 = 2;
/// An order that has waited so many ticks for its map is mentioned in the log.
const TICKS_BEFORE_WARNING: u32 = 300;

/// How much work the plugin may do each time that it runs. The default is 2,000.
///
/// Searches, and the building and repair of indices, all draw on it. It counts work and not time, so
/// the same input gives the same routes on the same ticks on every machine. One unit is about a
/// microsecond of one desktop core. Even at 0, a little is done.
#[derive(Resource, Clone, Copy, Debug, PartialEq, Eq, Reflect)]
#[reflect(Resource, Debug, Default, PartialEq)]
pub struct PathBudget(pub u32);

impl Default for PathBudget {
    fn default() -> Self {
        Self(2000)
    }
}

#[derive(Resource, Default)]
pub(crate) struct Planner {
    lanes: [Lane; QUICK_LANES + SLOW_LANES],
    /// Long searches that wait for a slow lane.
    slow_queue: VecDeque<Ticket>,
    /// Orders whose maps are not ready, or whose units are disabled.
    parked: Vec<Ticket>,
    /// Answers that wait for their search logs to be played to the end.
    held: Vec<(Job, Answer)>,
    snapshots: Snapshots,
    /// The last tick had no work to spare.
    was_saturated: bool,
}

impl Planner {
    /// The nodes expanded, and the searches that overran the budget, in the last run.
    pub fn effort(&self) -> (u64, u64) {
        self.lanes.iter().fold((0, 0), |sum, lane| (sum.0 + lane.expanded, sum.1 + lane.overruns))
    }

    pub fn bytes(&self) -> usize {
        self.lanes.iter().map(|lane| lane.searcher.bytes()).sum()
    }
}

/// Everything that one run of the planner reads and writes, but the views.
struct Run<'a> {
    planner: &'a mut Planner,
    orders: &'a mut Orders,
    fields: &'a mut Fields,
    units: &'a Units<'a, 'a>,
    logs: Query<'a, 'a, &'static mut SearchLog>,
    outcomes: Vec<(Ticket, Answer)>,
    /// No search has yet been let run to its end on this tick.
    may_overrun: bool,
    work: Work,
}

pub(crate) fn plan(
    budget: Res<PathBudget>,
    mut planner: ResMut<Planner>,
    mut orders: ResMut<Orders>,
    mut views: ResMut<Views>,
    mut fields: ResMut<Fields>,
    units: Units,
    mut logs: Query<&'static mut SearchLog>,
    mut commands: Commands,
) {
    let budget = Work::from(budget.0.max(1)) * 1000;
    let mut run = Run {
        planner: &mut planner,
        orders: &mut orders,
        fields: &mut fields,
        units: &units,
        logs: logs.reborrow(),
        outcomes: Vec::new(),
        may_overrun: true,
        work: budget,
    };
    run.pick_up(&views);

    // Repairs come first, since they speed the searches up. Building waits for spare work, unless
    // there has been none.
    let mut repairs = budget / 2;
    views.list.iter_mut().for_each(|view| view.space.repair_indices(&mut repairs));
    run.work -= budget / 2 - repairs;
    run.update_fields(&views);
    let reserve = if run.planner.was_saturated && !views.indices_ready() { run.work / 4 } else { 0 };
    run.work -= reserve;
    run.search(&views, budget);
    run.planner.was_saturated = run.work <= 0;
    let mut spare = run.work.max(0) + reserve;
    views.list.iter_mut().for_each(|view| view.space.repair_indices(&mut spare));
    views.list.iter_mut().for_each(|view| view.space.build_indices(&mut spare));

    let mut outcomes = run.outcomes;
    if !outcomes.is_empty() {
        outcomes.sort_by_key(|(ticket, _)| ticket.number);
        commands.queue(move |world: &mut World| {
            outcomes.into_iter().for_each(|(ticket, answer)| deliver(world, ticket, answer))
        });
    }
}

impl Run<'_> {
    /// Looks over what earlier ticks left unfinished.
    fn pick_up(&mut self, views: &Views) {
        self.orders.weed_queues();
        for ticket in self.planner.parked.drain(..).rev() {
            self.orders.queue.push_front(ticket);
        }
        for (mut job, answer) in std::mem::take(&mut self.planner.held) {
            if self.carries_on(&mut job, views) {
                self.accept(job, answer, views);
            }
        }
        for number in 0..self.planner.lanes.len() {
            let mut current = self.planner.lanes[number].current.take();
            current.take_if(|job| !self.carries_on(job, views));
            let lane = &mut self.planner.lanes[number];
            (lane.current, lane.expanded, lane.overruns) = (current, 0, 0);
            if lane.current.is_none() && lane.searcher.capacity() > 2 * views.most_nodes() {
                lane.searcher = Searcher::default();
            }
        }
    }

    /// Fields get half of the work if orders wait, and all of it if none do.
    fn update_fields(&mut self, views: &Views) {
        if self.orders.queue.is_empty() {
            self.fields.forget_searches();
        }
        let others_wait = !self.orders.queue.is_empty()
            || !self.planner.slow_queue.is_empty()
            || self.planner.lanes.iter().any(|lane| lane.job_count() > 0);
        let mut share = if others_wait { self.work / 2 } else { self.work };
        self.work -= share;
        for ticket in self.fields.update(views, &mut share).into_iter().rev() {
            self.orders.queue.push_front(ticket);
        }
        self.work += share;
    }

    /// Whether a job from an earlier tick still counts. If the map has changed, it is queued anew.
    fn carries_on(&mut self, job: &mut Job, views: &Views) -> bool {
        job.is_late = true;
        let Some(order) = self.orders.redeem(job.ticket) else { return false };
        let is_outdated = job.is_outdated(views);
        if is_outdated {
            // A route that is merely hoped to be better is not worth a frame over budget.
            order.restarts = order.restarts.saturating_add(u8::from(order.need != Some(Need::Shortcut)));
            self.orders.put_back(job.ticket);
        }
        !is_outdated
    }

    fn search(&mut self, views: &Views, budget: Work) {
        while self.work > 0 {
            self.set_slow_jobs_aside(budget / 8);
            self.fill_inboxes(views);
            if self.planner.lanes.iter().all(|lane| lane.job_count() == 0) {
                break;
            }
            self.work =
                run_lanes(&mut self.planner.lanes, self.work.max(1), views, self.fields, &self.units.maps);
            for number in 0..self.planner.lanes.len() {
                let mut done = std::mem::take(&mut self.planner.lanes[number].done);
                for (job, answer) in done.drain(..) {
                    if job.spent > 0 && self.orders.queue.len() > QUICK_LANES * BATCH {
                        self.fields.count_search(&job.question, job.view, job.spent, views);
                    }
                    self.accept(job, answer, views);
                }
                self.planner.lanes[number].done = done;
            }
        }
        self.return_unstarted_jobs();
    }

    fn set_slow_jobs_aside(&mut self, fair_share: Work) {
        let (quick, slow) = self.planner.lanes.split_at_mut(QUICK_LANES);
        let others_wait = !self.orders.queue.is_empty();
        for lane in quick.iter_mut().filter(|lane| others_wait || !lane.inbox.is_empty()) {
            let Some(job) = lane.current.take_if(|job| job.spent >= fair_share) else { continue };
            match slow.iter_mut().find(|slow| slow.job_count() == 0) {
                Some(slow) => {
                    std::mem::swap(&mut slow.searcher, &mut lane.searcher);
                    slow.current = Some(job);
                }
                None => self.planner.slow_queue.push_back(job.ticket),
            }
        }
    }

    fn fill_inboxes(&mut self, views: &Views) {
        for number in QUICK_LANES..self.planner.lanes.len() {
            while self.planner.lanes[number].job_count() == 0
                && let Some(ticket) = self.planner.slow_queue.pop_front()
            {
                self.deal(ticket, number, views);
            }
        }
        let is_backlog = self.orders.queue.len() > QUICK_LANES * BATCH / 4;
        while self.work > 0
            && let Some(number) =
                (0..QUICK_LANES).min_by_key(|&number| self.planner.lanes[number].job_count())
            && self.planner.lanes[number].job_count() < BATCH
        {
            let queue = &mut self.orders.queue;
            let ticket =
                if is_backlog && number == QUICK_LANES - 1 { queue.pop_back() } else { queue.pop_front() };
            let Some(ticket) = ticket.or_else(|| self.orders.shortcut_queue.pop_front()) else { break };
            self.deal(ticket, number, views);
        }
    }

    /// Makes a job of a ticket and gives it to a lane, unless it is void, must wait or fails at once.
    fn deal(&mut self, ticket: Ticket, lane: usize, views: &Views) {
        let last_ticket = self.orders.last_ticket();
        let Some(order) = self.orders.redeem(ticket) else { return };
        let Ok(unit) = self.units.data.get(ticket.unit) else { return self.planner.parked.push(ticket) };
        match self.units.question(&unit, order, views) {
            Ok((view, question)) => {
                let space = &views.list[view].space;
                order.targets.clone_from(&question.goals);
                let is_stepped = self.logs.get(ticket.unit).is_ok_and(|log| log.pace().is_some());
                let field = match self.fields.offer(ticket, &question, &views.list[view].profile) {
                    Offer::Answer(field) if !is_stepped => Some(field),
                    Offer::Soon => return self.work -= work::ORDER / 8,
                    _ => None,
                };
                let is_harried =
                    (PATIENCE..2 * PATIENCE).contains(&order.restarts) && !is_stepped && field.is_none();
                let snapshot = is_harried
                    .then(|| self.planner.snapshots.since(ticket, last_ticket, view, views, &mut self.work));
                let trace = self
                    .logs
                    .contains(ticket.unit)
                    .then(|| Box::new(Trace::new(snapshot.as_deref().unwrap_or(space))));
                self.planner.lanes[lane].inbox.push_back(Job {
                    may_overrun: order.restarts >= PATIENCE
                        && snapshot.is_none()
                        && std::mem::take(&mut self.may_overrun),
                    snapshot,
                    trace,
                    field,
                    ticket,
                    view,
                    version: (views.epoch, space.version_from(question.start)),
                    question,
                    spent: 0,

                    is_late: false,
                });
            }
            // A profile that was inserted since the maps were read has its view on the next tick.
            Err(PathError::MapNotReady | PathError::UnknownProfile) => {
                order.ticks_waited = order.ticks_waited.saturating_add(1);
                if order.ticks_waited == TICKS_BEFORE_WARNING {
                    warn!(
                        "The PathRequest on {} is still waiting for a tilemap that has a NavMap and tiles.",
                        ticket.unit
                    );
                }
                self.planner.parked.push(ticket);
            }
            Err(error) => {
                self.work -= work::ORDER;
                self.outcomes.push((ticket, Err(error)));
            }
        }
    }

    /// Their units may move before the next tick, so their questions are put anew.
    fn return_unstarted_jobs(&mut self) {
        let (quick, slow) = self.planner.lanes.split_at_mut(QUICK_LANES);
        for job in slow.iter_mut().flat_map(|lane| lane.inbox.drain(..)) {
            self.planner.slow_queue.push_front(job.ticket);
        }
        let mut tickets: Vec<Ticket> =
            quick.iter_mut().flat_map(|lane| lane.inbox.drain(..)).map(|job| job.ticket).collect();
        tickets.sort_by_key(|ticket| ticket.number);
        tickets.into_iter().rev().for_each(|ticket| self.orders.put_back(ticket));
    }

    /// Decides what becomes of a finished search.
    fn accept(&mut self, mut job: Job, mut answer: Answer, views: &Views) {
        let ticket = job.ticket;
        if job.snapshot.is_some() {
            let holds =
                answer.as_ref().is_ok_and(|path| is_walkable(path, &views.list[job.view], &self.units.maps));
            if let Some(order) = self.orders.redeem(ticket).filter(|_| !holds) {
                order.restarts += 1;
                self.planner.snapshots = Snapshots::default();
                return self.orders.put_back(ticket);
            }
            // Its tiles may have become dearer since.
            self.orders.unchecked.push(ticket.unit);
        }
        // A search for a shortcut is shown only if it is taken.
        if self.orders.redeem(ticket).is_some_and(|order| order.need != Some(Need::Shortcut)) {
            self.record(&mut job);
        }
        let is_being_stepped =
            job.trace.is_none() && self.logs.get(ticket.unit).is_ok_and(|log| !log.is_finished());
        let Some(unit) = self.units.data.get(ticket.unit).ok().filter(|_| !is_being_stepped) else {
            return self.planner.held.push((job, answer));
        };
        let Some(order) = self.orders.redeem(ticket) else { return };
        let Some(need) = order.need else { return };
        if job.is_late
            && let Ok((site, _)) = self.units.start(&unit, order)
            && site != job.question.start
        {
            // The rest of a cheapest route is a cheapest route.
            if !answer.as_mut().is_ok_and(|path| path.skip_to(site)) {
                return self.orders.ask_anew(ticket.unit, need);
            }
        }
        let is_better = |new: &Path, old: &Path| {
            let start = new.station().site();
            let mut rest = old.clone();
            !rest.skip_to(start)
                || new.remaining_cost() < rest.remaining_cost()
                || old.goal().is_none() && !new.end().is_at(&old.end())
        };
        if need == Need::Shortcut
            && unit.path.is_some_and(|old| !answer.as_ref().is_ok_and(|new| is_better(new, old)))
        {
            (order.need, order.restarts) = (None, 0);
        } else {
            self.record(&mut job);
            self.outcomes.push((ticket, answer));
        }
    }

    fn record(&mut self, job: &mut Job) {
        if let Some((trace, mut log)) = job.trace.take().zip(self.logs.get_mut(job.ticket.unit).ok()) {
            log.record(*trace, job.ticket.number, &self.units.maps);
        }
    }
}

/// The observers of earlier answers may have changed this order, so its ticket is checked again.
fn deliver(world: &mut World, ticket: Ticket, answer: Answer) {
    let mut orders = world.resource_mut::<Orders>();
    let Some(order) = orders.redeem(ticket) else { return };
    let had_obstacles = !std::mem::take(&mut order.obstacles).is_empty();
    match answer {
        Ok(mut path) => {
            (order.need, order.restarts, order.is_delivering) = (None, 0, true);
            path.answers_order = true;
            let cost = path.cost();
            if let Ok(mut unit) = world.get_entity_mut(ticket.unit) {
                unit.insert(path);
                world.trigger(PathFound { entity: ticket.unit, cost });
            }
        }
        Err(PathError::Unreachable | PathError::GoalBlocked) if had_obstacles => {
            fail(world, ticket.unit, PathError::Blocked)
        }
        Err(reason) => fail(world, ticket.unit, reason),
    }
}
