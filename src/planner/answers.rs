//! What becomes of a finished search.

use bevy::prelude::*;

use super::{
    PlanningRun,
    workers::{Answer, Job, WORTH_WALKING, is_worth_walking},
};
use crate::{
    error::PathError,
    map::ProfileGraphs,
    order::{
        CALM_TICKS, CutRoute, Harm, OrderEvent, Orders, PathFound, Replan, Ticket, Turns, end_order, harm_to,
    },
    path::Path,
    search::GoalSet,
};

/// An answer that is to be delivered.
pub(super) struct Outcome {
    pub ticket: Ticket,
    /// Those of the order that it answers.
    pub age: u64,
    pub revision: u32,
    pub goals: GoalSet,
    pub answer: Answer,
    /// It does not lead to the goal, and is only walked until another comes.
    pub is_provisional: bool,
    /// It was found on a snapshot, so a shortcut may have opened since.
    pub is_stale: bool,
}

impl PlanningRun<'_> {
    /// Decides what becomes of a finished search.
    pub(super) fn accept(&mut self, mut job: Job, mut answer: Answer, graphs: &ProfileGraphs) {
        let ticket = job.ticket;
        let Some(state) = self.orders.redeem(ticket).map(|order| order.state()) else { return };
        // A search for a shortcut is shown only if it is taken.
        if !state.seeks_shortcut() {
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
            // The rest of a cheapest route is a cheapest route.
            && !answer.as_mut().is_ok_and(|path| path.skip_to(site))
        {
            return self.orders.apply(ticket.unit, OrderEvent::SearchVoided);
        }

        // How many steps may be walked of a route that does not lead to the goal as things stand.
        let mut good = None;
        if job.snapshot.is_some() {
            let graph = &graphs.list[job.profile_graph].graph;
            let harm = |path| harm_to(path, &order.filter, graph, &self.units.maps, u32::MAX, |_| true);
            if let Harm::Cut(steps) = answer.as_ref().map_or(Harm::Cut(0), harm) {
                good = Some(steps);
                self.planner.snapshots.retire();
            }
        }
        let is_cut = good.is_some();
        if let Ok(path) = &answer {
            order.cut_route =
                (is_cut && !state.seeks_shortcut()).then(|| CutRoute::new(path, &job.query.goals));
        }
        if job.revision != order.revision {
            good = Some(answer.as_ref().map_or(0, Path::steps_before_link).min(good.unwrap_or(u32::MAX)));
        }
        if let Some(steps) = good {
            let has_enough = unit.path.is_some_and(is_worth_walking);
            match &mut answer {
                Ok(path) if steps >= WORTH_WALKING && !has_enough && !state.seeks_shortcut() => {
                    path.keep(steps)
                }
                _ => {
                    // A search of this very tick would find the same again, until restarts take it to the live map.
                    order.restarts = order.restarts.saturating_add((is_cut || !job.is_late).into());
                    if !job.is_late && state.seeks_shortcut() {
                        return self.planner.parked.push(ticket);
                    }
                    self.orders.patchable.extend((is_cut && !has_enough).then_some(ticket));
                    return self.orders.put_back(ticket);
                }
            }
        }

        if state.seeks_shortcut()
            && unit.path.is_some_and(|old| !answer.as_ref().is_ok_and(|new| is_better(new, old)))
        {
            order.review.calm_until = self.tick.wrapping_add(CALM_TICKS);
            return self.orders.apply(ticket.unit, OrderEvent::PathKept);
        }
        let revision = order.revision;
        self.record(&mut job);
        let (is_provisional, is_stale) = (good.is_some(), job.snapshot.is_some());
        self.outcomes.push(Outcome {
            ticket,
            age: job.age,
            revision,
            goals: job.query.goals,
            answer,
            is_provisional,
            is_stale,
        });
    }

    fn record(&mut self, job: &mut Job) {
        if let Some((trace, mut log)) = job.trace.take().zip(self.logs.get_mut(job.ticket.unit).ok()) {
            log.record(*trace, job.ticket.number.max(job.age) + u64::from(job.revision), &self.units.maps);
        }
    }
}

fn is_better(new: &Path, old: &Path) -> bool {
    let mut rest = old.clone();
    !rest.skip_to(new.point().site())
        || new.remaining_cost() < rest.remaining_cost()
        || old.goal_index().is_none() && !new.end().is_at(&old.end())
}

/// The observers of earlier answers may have changed this order, so it is checked again.
pub(super) fn deliver(
    world: &mut World,
    Outcome { ticket, age, revision, goals, answer, is_provisional, is_stale }: Outcome,
) {
    let has_turns = world.get::<Turns>(ticket.unit).is_some();
    let (mut orders, unit) = (world.resource_mut::<Orders>(), ticket.unit);
    let Some(order) = orders.redeem(ticket) else { return };
    if (order.age, order.revision) != (age, revision) {
        return orders.put_back(ticket);
    }
    order.goals = goals;
    let had_obstacles = !std::mem::take(&mut order.obstacles).is_empty();
    match answer {
        // Those in its way may move before its next turn, so it goes as far as it can.
        Err(_) if had_obstacles && has_turns => {
            order.is_hemmed_in = true;
            orders.apply(unit, OrderEvent::SearchVoided);
        }
        Ok(mut path) => {
            (path.answers_order, path.home) = (true, order.goal_map);
            order.review.steps_taken = path.steps_taken() as u32;
            let is_at_rest = order.has_caught_up;
            orders.apply(unit, OrderEvent::Answered);
            // The tiles of a route from a snapshot may have become dearer since.
            orders.unchecked.extend(is_stale.then_some(unit));
            let cost = path.cost();
            path.keep_turn();
            let is_news = !is_provisional && (path.step_count() > 0 || !is_at_rest && !path.is_first_turn);
            let Ok(mut entity) = world.get_entity_mut(unit) else { return };
            entity.insert(path);
            if is_provisional || is_stale {
                let why = if is_provisional { Replan::Provisional } else { Replan::Shortcut };
                world.resource_mut::<Orders>().apply(unit, OrderEvent::Outdated(why));
            }
            if is_news {
                world.trigger(PathFound { entity: unit, cost });
            }
        }
        Err(PathError::Unreachable | PathError::GoalBlocked) if had_obstacles => {
            end_order(world, unit, age, Err(PathError::Blocked))
        }
        // Other units have made it dear, and are waited for.
        Err(PathError::TooCostly) if had_obstacles => orders.apply(unit, OrderEvent::SearchVoided),
        Err(reason) if orders.wait_for_way(unit, reason) => {
            if let Some(mut path) = world.get_mut::<Path>(unit) {
                let steps = path.steps_before_link();
                path.keep(steps);
            }
        }
        Err(reason) => end_order(world, unit, age, Err(reason)),
    }
}
