//! Deals the waiting orders out to the lanes, as jobs.

use bevy::prelude::*;

use super::{BACKLOG, QUICK_LANES, Run, lanes::Job};
use crate::{
    request::{PathError, Views, flow::Offer, orders::Ticket},
    search::{Trace, Work, work},
};

/// The most jobs that a lane is given at a time.
const LARGEST_BATCH: Work = 128;
/// After so many restarts, a search works on a snapshot of the map. After twice as many, which means
/// that the snapshots' routes were cut, it runs to its end on the live one. One a tick may do that.
const PATIENCE: u8 = 2;
/// An order that has waited so many ticks for its map is mentioned in the log.
const TICKS_BEFORE_WARNING: u32 = 300;

pub(super) fn is_on_snapshot(restarts: u8) -> bool {
    (PATIENCE..2 * PATIENCE).contains(&restarts)
}

impl Run<'_> {
    pub(super) fn set_slow_jobs_aside(&mut self, fair_share: Work) {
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

    pub(super) fn fill_inboxes(&mut self, views: &Views) {
        for number in QUICK_LANES..self.planner.lanes.len() {
            while self.planner.lanes[number].job_count() == 0
                && let Some(ticket) = self.planner.slow_queue.pop_front()
            {
                self.deal(ticket, number, views);
            }
        }
        let is_backlog = self.orders.queue.len() > BACKLOG;
        let affordable = self.work / (self.planner.usual_cost + work::ORDER) / QUICK_LANES as Work;
        // A few too many are better than another round, which has to wake the threads again.
        let batch = (affordable + affordable / 8).clamp(2, LARGEST_BATCH) as usize;
        while self.work > 0
            && let Some(number) =
                (0..QUICK_LANES).min_by_key(|&number| self.planner.lanes[number].job_count())
            && self.planner.lanes[number].job_count() < batch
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
                let is_harried = is_on_snapshot(order.restarts) && !is_stepped && field.is_none();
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
    pub(super) fn return_unstarted_jobs(&mut self) {
        let (quick, slow) = self.planner.lanes.split_at_mut(QUICK_LANES);
        for job in slow.iter_mut().flat_map(|lane| lane.inbox.drain(..)) {
            self.planner.slow_queue.push_front(job.ticket);
        }
        let mut tickets: Vec<Ticket> =
            quick.iter_mut().flat_map(|lane| lane.inbox.drain(..)).map(|job| job.ticket).collect();
        tickets.sort_by_key(|ticket| ticket.number);
        tickets.into_iter().rev().for_each(|ticket| self.orders.put_back(ticket));
    }
}
