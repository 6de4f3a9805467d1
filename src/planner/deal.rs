//! Deals the waiting orders out to the workers, as jobs.

use bevy::prelude::*;

use super::{
    BACKLOG, PlanningRun, QUICK_WORKERS,
    answers::Outcome,
    workers::{Job, is_worth_walking},
};
use crate::{
    error::PathError,
    flow::Offer,
    graph::{
        Work,
        work::{self, with_share},
    },
    map::ProfileGraphs,
    order::{PathRequest, Ticket},
    search::Trace,
};

/// The most jobs that a worker is given at a time.
const LARGEST_BATCH: Work = 128;
/// After so many restarts, a search works on a snapshot of the map. After twice as many, which means
/// that the snapshots' routes were cut, it runs to its end on the live one. One a tick may do that.
pub(super) const PATIENCE: u8 = 2;
/// An order that has waited so many ticks for its map is mentioned in the log.
const TICKS_BEFORE_WARNING: u16 = 300;

impl PlanningRun<'_> {
    pub(super) fn set_slow_jobs_aside(&mut self, graphs: &ProfileGraphs) {
        let fair_share = self.budget / 8;
        for number in 0..QUICK_WORKERS {
            let (quick, slow) = self.planner.workers.split_at_mut(QUICK_WORKERS);
            let worker = &mut quick[number];
            let others_wait = !self.orders.tickets.queue.is_empty() || !worker.inbox.is_empty();
            let Some(job) = worker.current.take_if(|job| others_wait && job.spent >= fair_share) else {
                continue;
            };
            if let Some(slow) = slow.iter_mut().find(|slow| slow.job_count() == 0) {
                std::mem::swap(&mut slow.searcher, &mut worker.searcher);
                slow.current = Some(job);
            } else {
                self.wait_for_slow_worker(job.ticket);
                self.count_search(&job, graphs);
            }
        }
    }

    fn wait_for_slow_worker(&mut self, ticket: Ticket) {
        if let Some(priority) = self.orders.priority(ticket) {
            self.planner.slow.put_back(ticket, priority);
        }
    }

    pub(super) fn fill_inboxes(&mut self, graphs: &ProfileGraphs) {
        for number in QUICK_WORKERS..self.planner.workers.len() {
            while self.planner.workers[number].job_count() == 0
                && let Some(ticket) = self.planner.slow.pop(self.orders.tickets.queue.is_empty())
            {
                self.deal(ticket, number, graphs);
            }
        }
        let is_backlog = self.orders.tickets.queue.len() > BACKLOG;
        let affordable = self.work / (self.planner.usual_cost + work::ORDER) / QUICK_WORKERS as Work;
        // A few too many are better than another round, which has to wake the threads again.
        let batch = (affordable + affordable / 8).clamp(2, LARGEST_BATCH) as usize;
        while self.work > 0
            && let Some(number) =
                (0..QUICK_WORKERS).min_by_key(|&number| self.planner.workers[number].job_count())
            && self.planner.workers[number].job_count() < batch
        {
            let tickets = &mut self.orders.tickets;
            let newest = tickets.queue.pop_back_if(|_| is_backlog && number == QUICK_WORKERS - 1);
            let Some(ticket) = newest.or_else(|| tickets.pop(true)) else { break };
            self.deal(ticket, number, graphs);
        }
    }

    /// Makes a job of a ticket and gives it to a worker, unless it is void, must wait or fails at once.
    fn deal(&mut self, ticket: Ticket, worker: usize, graphs: &ProfileGraphs) {
        let (last_ticket, is_held) =
            (self.orders.tickets.last_number, self.orders.held.contains(&ticket.unit));
        let is_stepped = self.is_stepped(ticket.unit);
        let Some(order) = self.orders.redeem(ticket) else { return };
        let (Ok(unit), false) = (self.units.data.get(ticket.unit), is_held) else {
            return self.planner.parked.push(ticket);
        };
        match self.units.query(&unit, order, graphs, self.resolutions, &mut self.work) {
            Ok((profile_graph, query)) => {
                let graph = &graphs.list[profile_graph].graph;
                let goal_moves =
                    order.revision > 0 || order.request.as_ref().is_some_and(PathRequest::follows_entity);
                let (id, needs_route) =
                    (graphs.list[profile_graph].id, !unit.path.is_some_and(is_worth_walking));
                let field = match self.fields.offer(ticket, order.age, &query, id, goal_moves && needs_route)
                {
                    Offer::Answer(field) if !is_stepped => Some(field),
                    Offer::Soon => return self.work -= work::ORDER / 8,
                    _ => None,
                };
                if field.is_none() {
                    query.goals.targets.index(&mut self.work);
                }
                // A route that is merely hoped to be better is not worth a frame over budget.
                let is_desperate = order.restarts >= 2 * PATIENCE && !order.state().seeks_shortcut();
                let is_harried =
                    order.restarts >= PATIENCE && !is_desperate && !is_stepped && field.is_none();
                // A goal that moves on every tick is not worth a new snapshot each time. Its route is then provisional,
                // and of no use to a unit that has one.
                let is_moving =
                    is_harried && order.revision > 0 && self.tick.wrapping_sub(order.given.1) <= 1;
                if is_moving && !needs_route {
                    self.work -= work::ORDER / 8;
                    return self.planner.parked.push(ticket);
                }
                let number = ticket.number.max(if is_moving { order.age } else { order.given.0 });
                let mut snapshot = None;
                if is_harried {
                    with_share(&mut self.work, 2, |share| {
                        snapshot =
                            self.planner.snapshots.since(number, last_ticket, profile_graph, graphs, share)
                    });
                    if snapshot.is_none() {
                        return self.planner.parked.push(ticket);
                    }
                }
                let trace = self
                    .logs
                    .contains(ticket.unit)
                    .then(|| Box::new(Trace::new(snapshot.as_deref().unwrap_or(graph))));
                self.planner.workers[worker].inbox.push_back(Job {
                    age: order.age,
                    revision: order.revision.wrapping_sub(is_moving.into()),
                    may_overrun: order.restarts >= PATIENCE
                        && snapshot.is_none()
                        && std::mem::take(&mut self.may_overrun),
                    snapshot,
                    trace,
                    field,
                    goal_moves,
                    ticket,
                    profile_graph,
                    version: (graphs.epoch, graph.version_from(query.start)),
                    query,
                    spent: 0,
                    is_late: false,
                });
            }
            // The graph of a new profile may take some ticks too.
            Err(PathError::MapNotReady) => {
                order.ticks_waited = order.ticks_waited.saturating_add(1);
                if order.ticks_waited == TICKS_BEFORE_WARNING
                    && self.units.locator().map(order.goal_map).is_err()
                {
                    warn!(
                        "The PathRequest on {} is still waiting for a tilemap that has a NavMap and tiles.",
                        ticket.unit
                    );
                }
                self.planner.parked.push(ticket);
            }
            Err(error) => {
                self.work -= work::ORDER;
                let (age, revision, goals) = (order.age, order.revision, order.goals.clone());
                self.outcomes.push(Outcome {
                    ticket,
                    age,
                    revision,
                    goals,
                    answer: Err(error),
                    is_provisional: false,
                    is_stale: false,
                });
            }
        }
    }

    /// Their units may move before the next tick, so their questions are put anew.
    pub(super) fn return_unstarted_jobs(&mut self) {
        for number in QUICK_WORKERS..self.planner.workers.len() {
            while let Some(job) = self.planner.workers[number].inbox.pop_back() {
                self.wait_for_slow_worker(job.ticket);
            }
        }
        let quick = &mut self.planner.workers[..QUICK_WORKERS];
        let mut tickets: Vec<Ticket> =
            quick.iter_mut().flat_map(|worker| worker.inbox.drain(..)).map(|job| job.ticket).collect();
        tickets.sort_by_key(|ticket| ticket.number);
        tickets.into_iter().rev().for_each(|ticket| self.orders.put_back(ticket));
    }
}
