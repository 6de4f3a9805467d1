//! Lets a unit walk the straight lines of a smoothed path while nobody is near.
//!
//! It still claims one tile after another. Only the points that it walks between are off their centres.

use bevy::math::{IVec2, Vec2};

use super::{
    Traffic,
    agent::{AgentId, Journey, Move},
    local_path::LocalPath,
    pibt::Choice,
};
use crate::{
    grid::{Area, Topology, Wrap},
    path::PathPoint,
};

impl Journey {
    /// Keeps the offset of a point that is about to be put on the local path.
    pub(super) fn add_waypoint(
        &mut self,
        local_path: &mut LocalPath,
        point: PathPoint,
        step: u32,
        topology: Topology,
        wrap: &Wrap,
    ) {
        // With 4 neighbours, a line through a corner takes two steps.
        if let Some(&(last, _)) = self.waypoints.back()
            && topology == Topology::Four
            && wrap.shortest(point.point - last).abs() == IVec2::ONE
        {
            let (side, way) = (last.with_x(point.point.x), wrap.shortest(point.point - last).as_vec2());
            local_path.push(side, step - 1);
            self.waypoints.push_back((side, way * Vec2::new(-0.49, 0.49)));
        }
        self.waypoints.pop_back_if(|last| last.0 == point.point);
        self.waypoints.drain(..self.waypoints.len().saturating_sub(local_path.len() + 2));
        // On the very edge, rounding could show the unit on the next tile.
        self.waypoints.push_back((point.point, point.offset * 0.999));
    }
}

impl Traffic<'_> {
    /// A step onto a free place, aimed at the smoothed path if the way is clear. It is `None` if the unit has
    /// to go to the centre of its own place first.
    #[inline]
    pub(super) fn aim(&self, id: AgentId, choice: Choice) -> Option<Choice> {
        let agent = &self.agents[id];
        let waypoints =
            agent.journey.as_ref().map(|journey| &journey.waypoints).filter(|all| !all.is_empty());
        if waypoints.is_none() || choice.link.is_some() {
            return (agent.offset == Vec2::ZERO).then_some(choice);
        }
        let is_clear = || {
            let mut around = agent.body.tiles_under(Area::point(choice.to.point).grown(1)).points();
            around.all(|tile| !self.occupancy.at(choice.to.at(tile)).has_unit_besides(id))
        };
        let mut legs = waypoints?.iter().zip(waypoints?.iter().skip(1));
        let offset = match legs.find(|(from, to)| (from.0, to.0) == (agent.at.point, choice.to.point)) {
            Some((_, &(_, offset))) if agent.local_path.len() > 1 && is_clear() => offset,
            _ => Vec2::ZERO,
        };
        let step = agent.way_to(choice.to.point).as_vec2();
        // A diagonal that misses the corner would cross a tile that is not claimed.
        let keeps_to_its_tiles = |offset: &Vec2| {
            choice.sides.is_none()
                || (step + *offset - agent.offset).perp_dot(step / 2.0 - agent.offset).abs() < 2e-3
        };
        let offset = [offset, Vec2::ZERO].into_iter().find(keeps_to_its_tiles)?;
        let length = agent.body.topology.length((step + offset - agent.offset).as_dvec2()) as f32;
        Some(Choice { offset, length, ..choice })
    }

    /// Has an agent walk to the centre of its place, where it keeps the usual distance from others.
    pub(super) fn recentre(&mut self, id: AgentId) {
        let agent = &self.agents[id];
        let length = agent.body.topology.length(agent.offset.as_dvec2()) as f32;
        self.begin_step(id, Move { from_offset: agent.offset, ..Move::new(agent.at, length.max(1e-3)) });
    }
}
