//! What becomes of a finished search.

use bevy::prelude::*;

use super::{
    Run,
    deal::is_on_snapshot,
    lanes::{Answer, Job},
    snapshots::Snapshots,
};
use crate::request::{
    Need, Orders, Path, PathError, PathFound, Views, fail, orders::Ticket, review::is_walkable,
};

impl Run<'_> {
    /// Decides what becomes of a finished search.
    pub(super) fn accept(&mut self, mut job: Job, mut answer: Answer, views: &Views) {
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
                || old.goal_index().is_none() && !new.end().is_at(&old.end())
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
pub(super) fn deliver(world: &mut World, ticket: Ticket, answer: Answer) {
    let mut orders = world.resource_mut::<Orders>();
    let Some(order) = orders.redeem(ticket) else { return };
    let had_obstacles = !std::mem::take(&mut order.obstacles).is_empty();
    match answer {
        Ok(mut path) => {
            (path.answers_order, path.home) = (true, order.home);
            let was_on_snapshot = is_on_snapshot(order.restarts);
            (order.need, order.restarts, order.is_delivering) = (None, 0, true);
            if was_on_snapshot {
                // A shortcut may have opened since the snapshot was taken.
                orders.ask(ticket.unit, Need::Shortcut);
            }
            let cost = path.cost();
            if let Ok(mut unit) = world.get_entity_mut(ticket.unit) {
                unit.insert(path);
                world.trigger(PathFound { entity: ticket.unit, cost });
            }
        }
        Err(PathError::Unreachable | PathError::GoalBlocked) if had_obstacles => {
            fail(world, ticket.unit, PathError::Blocked)
        }
        // Other units have made it dear, and are waited for.
        Err(PathError::TooCostly) if had_obstacles => {
            let need = order.need.unwrap_or(Need::Route);
            orders.ask_anew(ticket.unit, need);
        }
        Err(reason) => fail(world, ticket.unit, reason),
    }
}
