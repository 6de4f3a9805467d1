//! Tells each unit what its agent has done.

use bevy::prelude::*;

use super::{
    Traffic,
    agent::{Agent, AgentId, PREFETCHED, Presence},
    read::UnitQuery,
    stuck::Verdict,
};
use crate::{
    error::PathError,
    grid::Site,
    map::{Maps, OnMap},
    order::{OrderEvent, Orders, Replan, end_order, lose_way, reach_end, rest},
    path::{PathPoint, Step},
};

/// A unit that has no news is judged once in so many ticks.
const JUDGED_EVERY: u32 = 32;

impl Traffic<'_> {
    /// Gives every unit its position, and returns the agents that have more to tell.
    pub(super) fn write_positions(&mut self, units: &mut UnitQuery, maps: &Maps, tick: u32) -> Vec<AgentId> {
        let mut eventful = Vec::new();
        for mut unit in units {
            let has_path = unit.path.is_some();
            let report = &mut unit.occupant.bypass_change_detection().report;
            // Units mostly come in the order of their agents.
            report
                .agent
                .and_then(|id| self.agents.get(id as usize + PREFETCHED))
                .into_iter()
                .for_each(Agent::prefetch_step);
            let Some((id, agent)) = report.agent.and_then(|id| Some((id, self.agents.get_mut(id as usize)?)))
            else {
                continue;
            };
            let is_moved = std::mem::take(&mut agent.has_moved) && agent.speed.is_some();
            let map = if is_moved { maps.get(agent.at.map.entity()) } else { None };
            if let Some(map) = map {
                report.maps = Some((report.maps.map_or(map.entity, |(_, last)| last), map.entity));
                report.facing = map.transform.plane.facing;
            }
            report.pace = agent.pace;
            report.moved_to = map.map(|map| map.transform.folded(map.transform.world(agent.position())));
            // A journey ends only with news, and is not in the part of an agent that every tick reads.
            let lacks_journey = has_path && agent.has_news && agent.journey.is_none();
            let is_known = agent.presence == Presence::Solid && !lacks_journey;
            report.position = if is_known { report.moved_to.or(report.position) } else { None };
            report.entered.clear();
            // One that keeps its own time must hear when its leader is out of the way.
            if std::mem::take(&mut agent.has_news)
                || agent.speed.is_none()
                || has_path && tick.wrapping_add(id).is_multiple_of(JUDGED_EVERY)
            {
                eventful.push(id as AgentId);
            }
        }
        eventful.sort_unstable();
        eventful
    }

    pub(super) fn write_unit(
        &mut self,
        id: AgentId,
        units: &mut UnitQuery,
        orders: &mut Orders,
        maps: &Maps,
        commands: &mut Commands,
    ) {
        let nav_grid = self.nav_grid(id);
        let agent = &mut self.agents[id];
        let Some(mut unit) = agent.unit.and_then(|unit| units.get_mut(unit).ok()) else { return };
        let (entity, size) = (unit.entity, agent.body.size);
        let step_at =
            |site: Site, offset| PathPoint { offset, ..PathPoint::new(site, maps.kinds()) }.step(0, size);

        let ends = agent.step.map(|step| {
            let ends = (
                step_at(agent.at, agent.offset),
                Step { link: step.link, ..step_at(step.to, step.to_offset) },
            );
            if step.is_backing { (ends.1, ends.0) } else { ends }
        });
        // A unit stands at a link until it is through, so a new route starts on this side.
        let stride = ends.filter(|(_, to)| to.link.is_none());
        if unit.stride.origin().zip(unit.stride.target()) != stride {
            match stride {
                Some((from, to)) => unit.stride.begin(from, to),
                None => unit.stride.end(),
            }
        }
        let report = &mut unit.occupant.bypass_change_detection().report;
        let may_go = agent.speed.is_some() || agent.step.is_some_and(|step| step.leader.is_none());
        report.next_step = if may_go { ends.map(|(_, to)| to) } else { None };
        report.entered =
            agent.entered.drain(..).map(|site| (site.map.entity(), step_at(site, Vec2::ZERO).cell)).collect();
        if agent.presence == Presence::Absent {
            return;
        }

        let has_changed_map = !report.entered.is_empty()
            && unit
                .map
                .as_ref()
                .map(|named| named.0)
                .or(unit.path.as_ref().map(|path| path.first_map()))
                .is_some_and(|map| map != agent.at.map.entity());
        let mut verdict = Verdict::Fine;
        if let Some((path, age)) = unit.path.as_mut().zip(agent.order) {
            // The last step is left out, since taking it would end the order wherever the unit is. A link puts it on the end.
            let (reached, count) = (agent.local_path.reached, path.step_count());
            let last =
                if reached >= count && path.end().link.is_some() { count } else { count.saturating_sub(1) };
            while (path.steps_taken() as u32) < reached.min(last) && path.advance().is_some() {}
            agent.fill_local_path(path, nav_grid.map(|nav_grid| &nav_grid.grid), false);
            let place = PathPoint::new(agent.at, maps.kinds());
            if agent.is_parked()
                && agent.journey.is_some()
                && let Some(order) = orders.get(entity)
                && let Some(arrived) = order.arrival(entity, path, place, nav_grid)
            {
                commands.queue(move |world: &mut World| reach_end(world, age, arrived));
            } else {
                verdict = self.judge(id, path.remaining_cost());
            }
        }
        let agent = &self.agents[id];
        if has_changed_map {
            commands.entity(entity).try_insert(OnMap(agent.at.map.entity()));
        }
        let Some(order) = (verdict != Verdict::Fine).then(|| orders.get_mut(entity)).flatten() else {
            return;
        };
        let (age, has_request) = (order.age, order.request.is_some());
        match verdict {
            Verdict::Fine => {}
            Verdict::Reroute(obstacles) if has_request => {
                order.obstacles = obstacles;
                orders.apply(entity, OrderEvent::Outdated(Replan::Dearer));
                orders.apply(entity, OrderEvent::SearchVoided);
            }
            Verdict::Reroute(_) => {}
            Verdict::Lost => {
                commands.queue(move |world: &mut World| lose_way(world, entity, age, PathError::Blocked))
            }
            Verdict::OutOfTurn if has_request => {
                commands.queue(move |world: &mut World| rest(world, entity, age))
            }
            Verdict::Stuck | Verdict::OutOfTurn => commands
                .queue(move |world: &mut World| end_order(world, entity, age, Err(PathError::Blocked))),
        }
    }
}
