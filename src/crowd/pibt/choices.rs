//! The steps that a unit could take, best first.

use bevy::prelude::*;
use smallvec::SmallVec;

use crate::{
    crowd::{Traffic, agent::AgentId},
    graph::Grid,
    grid::{Area, Corners, Dir, Site},
};

/// How far ahead a unit that steps aside looks for a way back onto its local path.
const REJOIN_WITHIN: usize = 10;

// What a choice is held back by, in tenths of a step. Waiting counts as one step.
const WAITING: i64 = 10;
const OCCUPIED: i64 = 2;
const IN_THE_WAY: i64 = 25;
const SOMEONES_SLOT: i64 = 30;
const TRAP: i64 = 1000;

/// Who is asking an agent to make way.
#[derive(Clone, Copy)]
pub(super) struct Push {
    pub by: AgentId,
    /// The agent whose turn it is.
    pub first: AgentId,
    pub depth: usize,
    /// Each unit of the line is timed by the plugin, so that they could all move as one.
    pub is_paced: bool,
}

#[derive(Clone, Copy, Debug)]
pub(crate) struct Choice {
    pub to: Site,
    pub link: Option<Entity>,
    /// In tiles.
    pub length: f32,
    /// The two tiles that a diagonal passes between.
    pub sides: Option<[IVec2; 2]>,
}

/// A way from beside the local path back onto it.
pub(crate) struct Rejoining {
    /// It ends on the local path.
    pub way: SmallVec<IVec2, { REJOIN_WITHIN + 2 }>,
    /// How many tiles of the local path it stands in for.
    pub replaces: usize,
    /// What it costs, less what they do.
    excess: i64,
}

/// Whether a diagonal can count on this side tile for room, when no unit is on it.
pub(crate) fn can_pass_by(grid: &Grid, side: IVec2) -> bool {
    grid.cost_at(side) != 0 || grid.rules.corners == Corners::Allow
}

impl Traffic<'_> {
    /// The direction of the step between two tiles, if the step rule and the agent's filter allow it.
    pub fn legal_step(&self, id: AgentId, from: IVec2, to: IVec2) -> Option<Dir> {
        let (agent, dir) = (&self.agents[id], Dir::from_offset(to - from)?);
        let nav_grid = self.nav_grid(id)?;
        // A unit that has been built over keeps to its way out.
        let is_leaving =
            || nav_grid.grid.cost_at(from) == 0 && agent.local_path.points().any(|point| point == to);
        if nav_grid.step(from, dir, &agent.filter).is_none() && !is_leaving() {
            return None;
        }
        // A tile that ends the move may be entered only as the last.
        let is_end = || {
            let end = agent.slot.map(|slot| slot.site).or(agent.journey.as_ref().map(|journey| journey.end));
            end == Some(agent.at.at(to))
        };
        (!agent.filter.at(agent.at.at(to)).ends_move() || is_end()).then_some(dir)
    }

    /// The step to a neighbouring tile, if it is legal.
    pub fn choice_of(&self, id: AgentId, to: IVec2) -> Option<Choice> {
        let (agent, grid) = (&self.agents[id], &self.nav_grid(id)?.grid);
        let dir = self.legal_step(id, agent.at.point, to)?;
        let sides = grid
            .rules
            .topology
            .crosses_corner(dir)
            .then(|| dir.sides().map(|side| agent.at.point + side.offset()));
        Some(Choice {
            to: agent.at.at(to),
            link: None,
            length: if sides.is_some() { std::f32::consts::SQRT_2 } else { 1.0 },
            sides,
        })
    }

    /// The step that the agent would take if it were alone. One that is pushed takes no link, since it
    /// would still be standing there when its pusher came.
    pub fn next_choice(&self, id: AgentId, is_pushed: bool) -> Option<Choice> {
        let agent = &self.agents[id];
        match agent.link_ahead().filter(|&(_, to)| !is_pushed && self.is_link_open(id, to)) {
            Some((link, to)) => Some(Choice { to, link: Some(link), length: 0.5, sides: None }),
            None => self.choice_of(id, agent.local_path.next()?),
        }
    }

    /// For an agent that is not pushed, only the steps that are better than waiting. For one that is
    /// to swap places with `partner`, those that lead away from its local path come first.
    pub(super) fn choices(
        &self,
        id: AgentId,
        push: Option<Push>,
        partner: Option<AgentId>,
    ) -> SmallVec<Choice, 9> {
        let agent = &self.agents[id];
        let Some(grid) = self.nav_grid(id).map(|nav_grid| &nav_grid.grid) else { return default() };
        let (pusher, first) = (push.map(|push| push.by), push.map_or(id, |push| push.first));
        let next = self.next_choice(id, pusher.is_some());
        let cost_of = |point| i64::from(agent.filter.at(agent.at.at(point)).cost(grid.cost_at(point)));
        let usual_cost = cost_of(agent.local_path.next().unwrap_or(agent.at.point)).max(1);
        let straight = i64::from(grid.rules.straight);

        let mut ranked = SmallVec::<(i64, u32, Choice), 9>::new();
        ranked.extend(next.map(|next| (if partner.is_some() { i64::MAX } else { 0 }, 0, next)));
        for dir in grid.rules.topology.dirs() {
            let point = agent.at.point + dir.offset();
            let Some(choice) =
                self.choice_of(id, point).filter(|choice| next.is_none_or(|next| next.to != choice.to))
            else {
                continue;
            };
            // Nobody steps aside through a one-way edge, since there may be no way back.
            if !grid.is_regular() && !grid.moves(grid.index(point)).has(dir.opposite()) {
                continue;
            }
            let claims = self.occupancy.at(choice.to);
            let is_backward = agent.local_path.next().is_some_and(|next| {
                grid.rules.topology.dot((next - agent.at.point).as_dvec2(), dir.offset().as_dvec2()) < 0.0
            });
            if claims.claimer.get().is_some()
                || claims.shadows > 0
                || pusher.or(partner).is_none()
                    && (is_backward
                        || claims.holder.get().is_some_and(|holder| self.agents[holder].is_parked()))
                || claims.holder.get().is_some_and(|holder| self.has_had_turn(holder, first))
            {
                continue;
            }
            let step = i64::from(grid.length(dir));
            let excess = step
                + self
                    .rejoin(
                        id,
                        grid,
                        agent.at.point,
                        point,
                        if pusher.or(partner).is_some() { step } else { straight - step },
                    )
                    .map_or(step, |way| way.excess);
            let mut score = 10 * (excess.max(0) * usual_cost + (cost_of(point) - usual_cost).max(0) * step)
                / (straight * usual_cost)
                + 1;
            score += claims
                .holder
                .get()
                .map_or(0, |holder| if self.agents[holder].is_parked() { SOMEONES_SLOT } else { OCCUPIED });
            let mut others = pusher.into_iter().chain(partner);
            if others.any(|other| self.agents[other].local_path.points().take(3).any(|tile| tile == point)) {
                score += IN_THE_WAY;
            }
            if pusher.is_some_and(|pusher| self.is_pushed_in_vain(grid, pusher, id, agent.at.point, point)) {
                score += TRAP;
            }
            if pusher.or(partner).is_some() || score <= WAITING {
                // Ties are broken differently each time, so that no cycle of moves can last.
                let shuffle =
                    (*self.round ^ (id as u32) << 12 ^ (dir.index() as u32) << 28).wrapping_mul(0x9E37_79B1);
                ranked.push((score, (shuffle ^ shuffle >> 15).wrapping_mul(0x85EB_CA6B), choice));
            }
        }
        ranked.sort_unstable_by_key(|&(score, shuffle, _)| (score, shuffle));
        ranked.into_iter().map(|(.., choice)| choice).collect()
    }

    /// The best direct way from `beside` onto the local path that begins next to `start`, if it costs at most
    /// `most_excess` more than the part of the local path that it stands in for.
    pub fn rejoin(
        &self,
        id: AgentId,
        grid: &Grid,
        start: IVec2,
        beside: IVec2,
        most_excess: i64,
    ) -> Option<Rejoining> {
        let agent = &self.agents[id];
        let distance = |from: IVec2, to: IVec2| grid.rules.distance_to(from, Area::point(to)) as i64;
        let mut targets = SmallVec::<(i64, usize, IVec2), REJOIN_WITHIN>::new();
        let (mut last, mut length) = (start, 0);
        for (number, point) in agent.local_path.points().take(REJOIN_WITHIN).enumerate() {
            length += distance(std::mem::replace(&mut last, point), point);
            let excess = distance(beside, point) - length;
            if targets.last().is_none_or(|best| excess < best.0) {
                targets.push((excess, number + 1, point));
            }
        }
        let cost_of = |point| agent.filter.at(agent.at.at(point)).cost(grid.cost_at(point));
        let is_usable =
            |point: IVec2| self.occupancy.at(agent.at.at(point)).resident.other_than(id).is_none();
        targets.into_iter().rev().take(2).filter(|target| target.0 <= most_excess).find_map(
            |(excess, replaces, target)| {
                let (mut way, mut point) = (SmallVec::new(), beside);
                while point != target {
                    let moves = grid.rules.topology.dirs().into_iter();
                    let heads_there = |&dir: &Dir| {
                        distance(point + dir.offset(), target) + i64::from(grid.length(dir))
                            == distance(point, target)
                    };
                    let mut onward = moves.filter(heads_there).map(|dir| point + dir.offset());
                    point = onward.find(|&next| {
                        let is_fit = || next != start && cost_of(next) <= cost_of(target) && is_usable(next);
                        self.legal_step(id, point, next).is_some() && (next == target || is_fit())
                    })?;
                    way.push(point);
                }
                Some(Rejoining { way, replaces, excess })
            },
        )
    }
}
