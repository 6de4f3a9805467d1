//! What becomes of a finished search.

use bevy::prelude::*;

use super::{
    PlanningRun,
    deal::is_on_snapshot,
    snapshots::Snapshots,
    workers::{Answer, Job},
};
use crate::{
    error::PathError,
    map::ProfileGraphs,
    order::{Harm, OrderEvent, Orders, PathFound, Replan, Ticket, end_order, harm_to},
    path::Path,
};

impl PlanningRun<'_> {
    /// Decides what becomes of a finished search.
    pub(super) fn accept(&mut self, mut job: Job, mut answer: Answer, graphs: &ProfileGraphs) {
        let ticket = job.ticket;
        if job.snapshot.is_some() {
            let Some(order) = self.orders.redeem(ticket) else { return };
            let harm =
                |path| harm_to(path, &order.filter, &graphs.list[job.profile_graph], &self.units.maps, true);
            if !answer.as_ref().is_ok_and(|path| harm(path) != Harm::Cut) {
                order.restarts += 1;
                self.planner.snapshots = Snapshots::default();
                return self.orders.put_back(ticket);
            }
            // Its tiles may have become dearer since.
            self.orders.unchecked.push(ticket.unit);
        }
        // A search for a shortcut is shown only if it is taken.
        if self.orders.redeem(ticket).is_some_and(|order| !order.state().seeks_shortcut()) {
            self.record(&mut job);
        }
        let is_being_stepped =
            job.trace.is_none() && self.logs.get(ticket.unit).is_ok_and(|log| !log.is_finished());
        let (false, Ok(unit)) = (is_being_stepped, self.units.data.get(ticket.unit)) else {
            return self.planner.held.push((job, answer));
        };
        let Some(order) = self.orders.redeem(ticket) else { return };
        if job.is_late
            && let Ok((site, _)) = self.units.start(&unit, order)
            && site != job.query.start
        {
            // The rest of a cheapest route is a cheapest route.
            if !answer.as_mut().is_ok_and(|path| path.skip_to(site)) {
                return self.orders.apply(ticket.unit, OrderEvent::SearchVoided);
            }
        }
        let is_better = |new: &Path, old: &Path| {
            let start = new.point().site();
            let mut rest = old.clone();
            !rest.skip_to(start)
                || new.remaining_cost() < rest.remaining_cost()
                || old.goal_index().is_none() && !new.end().is_at(&old.end())
        };
        if order.state().seeks_shortcut()
            && unit.path.is_some_and(|old| !answer.as_ref().is_ok_and(|new| is_better(new, old)))
        {
            self.orders.apply(ticket.unit, OrderEvent::PathKept);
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
pub(super) fn deliver(world: &mut World, ticket: Ticket, answer: Answer) {
    let mut orders = world.resource_mut::<Orders>();
    let Some(order) = orders.redeem(ticket) else { return };
    let (age, had_obstacles) = (order.age, !std::mem::take(&mut order.obstacles).is_empty());
    match answer {
        Ok(mut path) => {
            (path.answers_order, path.home) = (true, order.goal_map);
            let was_on_snapshot = is_on_snapshot(order.restarts);
            orders.apply(ticket.unit, OrderEvent::Answered);
            let cost = path.cost();
            if let Ok(mut unit) = world.get_entity_mut(ticket.unit) {
                unit.insert(path);
                if was_on_snapshot {
                    // A shortcut may have opened since the snapshot was taken.
                    world.resource_mut::<Orders>().apply(ticket.unit, OrderEvent::Outdated(Replan::Shortcut));
                }
                world.trigger(PathFound { entity: ticket.unit, cost });
            }
        }
        Err(PathError::Unreachable | PathError::GoalBlocked) if had_obstacles => {
            end_order(world, ticket.unit, age, Err(PathError::Blocked))
        }
        // Other units have made it dear, and are waited for.
        Err(PathError::TooCostly) if had_obstacles => {
            orders.apply(ticket.unit, OrderEvent::SearchVoided);
        }
        Err(reason) => end_order(world, ticket.unit, age, Err(reason)),
    }
}
