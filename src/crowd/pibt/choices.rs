//! The steps that a unit could take, and which are best.

use bevy::prelude::*;
use smallvec::SmallVec;

use crate::{
    crowd::{
        Traffic,
        agent::{AgentId, Move, Rank},
        corridors::is_narrow,
    },
    graph::Grid,
    grid::{Area, Corners, Dir, Site},
};

/// How far ahead a unit that steps aside looks for a way back onto its local path.
const REJOIN_WITHIN: usize = 10;

// What a choice is held back by, in tenths of a step. Waiting counts as one step.
const WAITING: i64 = 10;
const OCCUPIED: i64 = 6;
const IN_THE_WAY: i64 = 25;
const SOMEONES_SLOT: i64 = 30;
/// A tile that someone is still to enter or leave, which a big unit has to wait for.
const BUSY: i64 = 8;
/// The step that a unit has booked is preferred by so much, so that it does not waver.
const BOOKED: i64 = 15;
const TRAP: i64 = 1000;

/// Who is asking an agent to make way.
#[derive(Clone, Copy)]
pub(super) struct Push {
    pub by: AgentId,
    /// The agent whose turn it is.
    pub first: AgentId,
    /// The priority of that one.
    pub rank: Rank,
    /// The big unit that `by` is itself making way for.
    pub cleared_for: Option<AgentId>,
    pub depth: usize,
    /// Each unit of the line is timed by the plugin, so that they could all move as one.
    pub is_paced: bool,
}

/// What came of trying a step.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) enum Attempt {
    Taken,
    /// It is booked, and the way is being cleared. This agent is the one to wait for.
    Pending(Option<AgentId>),
    /// It may be open once this agent has moved.
    Barred(Option<AgentId>),
}

#[derive(Clone, Copy, Debug)]
pub(crate) struct Choice {
    pub to: Site,
    pub link: Option<Entity>,
    /// In tiles.
    pub length: f32,
    /// The two tiles that a diagonal passes between.
    pub sides: Option<[IVec2; 2]>,
    /// From the centre of `to`.
    pub offset: Vec2,
}

impl Choice {
    pub(super) fn step(&self, from_offset: Vec2) -> Move {
        Move { link: self.link, from_offset, to_offset: self.offset, ..Move::new(self.to, self.length) }
    }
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
        let (agent, dir) = (&self.agents[id], self.agents[id].dir_between(from, to)?);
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
            .then(|| dir.sides().map(|side| agent.after(agent.at.point, side)));
        Some(Choice {
            to: agent.at.at(to),
            link: None,
            length: if sides.is_some() { std::f32::consts::SQRT_2 } else { 1.0 },
            sides,
            offset: Vec2::ZERO,
        })
    }

    /// The step that the agent would take if it were alone. One that is pushed takes no link, since it
    /// would still be standing there when its pusher came.
    pub fn next_choice(&self, id: AgentId, is_pushed: bool) -> Option<Choice> {
        let agent = &self.agents[id];
        match agent.link_ahead().filter(|&(_, to)| !is_pushed && self.is_link_open(id, to)) {
            Some((link, to)) => {
                Some(Choice { to, link: Some(link), length: 0.5, sides: None, offset: Vec2::ZERO })
            }
            None => self.choice_of(id, agent.local_path.next()?),
        }
    }

    fn involves_big(&self, id: AgentId, pushed: Option<Push>) -> bool {
        let pushers = pushed.into_iter().flat_map(|pushed| [pushed.by, pushed.first]);
        pushers.chain([id]).any(|id| self.agents[id].is_big())
    }

    /// Whether an agent's next step beats all others, whatever is on them.
    pub(super) fn is_plainly_best(&self, next: &Choice, pushed: Option<Push>, id: AgentId) -> bool {
        let holder = self.occupancy.at(next.to).holder.get();
        !(self.involves_big(id, pushed)
            || self.agents[id].is_queuing
            || holder.is_some_and(|holder| self.agents[holder].is_big()))
    }

    /// The steps aside, and `next` if it is yet to be tried, with the best last. For an agent that is not pushed,
    /// only those that are better than waiting. For one that is to swap places with `partner`, those that lead away
    /// from its local path are best.
    pub(super) fn choices(
        &self,
        push: Push,
        pushed: Option<Push>,
        partner: Option<AgentId>,
        next: Option<Choice>,
    ) -> SmallVec<Choice, 9> {
        let (id, agent) = (push.by, &self.agents[push.by]);
        let Some(grid) = self.nav_grid(id).map(|nav_grid| &nav_grid.grid) else { return default() };
        let must_move = pushed.is_some() || partner.is_some();
        let cost_of = |point| i64::from(agent.filter.at(agent.at.at(point)).cost(grid.cost_at(point)));
        let usual_cost = cost_of(agent.local_path.next().unwrap_or(agent.at.point)).max(1);
        let straight = i64::from(grid.rules.straight);
        let involves_big = self.involves_big(id, pushed);
        // Otherwise its own next step is its best, and needs no weighing.
        let weighs_next = must_move && (involves_big || agent.is_queuing);

        let mut ranked = SmallVec::<(i64, u32, Choice), 9>::new();
        for dir in grid.rules.topology.dirs() {
            let point = agent.after(agent.at.point, dir);
            let is_next = agent.local_path.next() == Some(point);
            let is_backward = || {
                let heading = agent.local_path.next().map_or(IVec2::ZERO, |next| agent.way_to(next));
                grid.rules.topology.dot(heading.as_dvec2(), dir.offset().as_dvec2()) < 0.0
            };
            if is_next && !weighs_next || !must_move && is_backward() {
                continue;
            }
            let Some(choice) = self.choice_of(id, point) else { continue };
            // Nobody steps aside through a one-way edge, since there may be no way back.
            if !is_next && !grid.is_regular() && !grid.moves(grid.index(point)).has(dir.opposite()) {
                continue;
            }
            let Some(mut score) = self.crowding(&choice, push, must_move) else { continue };
            let step = i64::from(grid.length(dir));
            let most_excess = if must_move { step } else { straight - step };
            let excess = step
                + self.rejoin(id, grid, agent.at.point, point, most_excess).map_or(step, |way| way.excess);
            score += 10 * (excess.max(0) * usual_cost + (cost_of(point) - usual_cost).max(0) * step)
                / (straight * usual_cost)
                + 1;
            let others = pushed.map(|pushed| pushed.by).into_iter().chain(partner);
            let first = pushed.map(|pushed| pushed.first).filter(|_| involves_big);
            score += IN_THE_WAY
                * others.chain(first).map(|other| self.hindrance(id, point, other)).max().unwrap_or(0);
            if !involves_big
                && pushed
                    .is_some_and(|pushed| self.is_pushed_in_vain(grid, pushed.by, id, agent.at.point, point))
            {
                score += TRAP;
            }
            // There it would have to be pushed on, and then come back through the one that pushed it.
            if pushed.is_some() && self.agents[push.first].slot.is_some_and(|slot| slot.site == choice.to) {
                score += SOMEONES_SLOT;
            }
            if agent.mouth.is_some() && is_narrow(grid, point, agent.width().max(agent.patience.widest_met)) {
                score += TRAP;
            }
            if must_move && self.booking(id).is_some_and(|booking| booking.to == choice.to) {
                score -= BOOKED;
            }
            if must_move || score <= WAITING {
                // Ties are broken differently each time, so that no cycle of moves can last.
                let shuffle =
                    (*self.round ^ (id as u32) << 12 ^ (dir.index() as u32) << 28).wrapping_mul(0x9E37_79B1);
                ranked.push((score, (shuffle ^ shuffle >> 15).wrapping_mul(0x85EB_CA6B), choice));
            }
        }
        if let Some(next) = next
            && !weighs_next
        {
            // Clearing a way takes time, so a step aside is tried first, unless the last step led nowhere.
            let is_getting_on = agent.patience.last_progress >= agent.last_step && self.booking(id).is_none();
            let score =
                if is_getting_on && !self.is_plainly_best(&next, pushed, id) { WAITING + 1 } else { 0 };
            ranked.push((if partner.is_some() { i64::MAX } else { score }, 0, next));
        }
        ranked.sort_unstable_by_key(|&(score, shuffle, _)| (score, shuffle));
        ranked.into_iter().rev().map(|(.., choice)| choice).collect()
    }

    /// What the units on the tiles of a step aside count against it. `None` if they rule it out.
    fn crowding(&self, choice: &Choice, push: Push, must_move: bool) -> Option<i64> {
        let is_big = self.agents[push.by].is_big();
        let on_tile = |tile: Site| {
            let claims = self.occupancy.at(tile);
            let is_busy = claims.claimer.get().is_some() || claims.shadows > 0;
            if is_busy && !(is_big && must_move) || self.booker_against(push, claims).is_some() {
                return None;
            }
            let is_wanted = push.cleared_for.is_some() && claims.booker.get() == push.cleared_for;
            let score = if is_busy { BUSY } else { 0 } + if is_wanted { 2 * IN_THE_WAY } else { 0 };
            let Some((holder, other)) = claims.holder.get().map(|holder| (holder, &self.agents[holder]))
            else {
                return Some(score);
            };
            let is_slow = is_big || other.is_big();
            if other.step.is_none() && !self.can_push(push, holder)
                || !must_move && (is_slow || other.is_parked())
            {
                return None;
            }
            Some(
                score
                    + if other.is_parked() { SOMEONES_SLOT } else { OCCUPIED }
                    + if is_slow { BUSY } else { 0 },
            )
        };
        match is_big {
            true => self
                .tiles_for(push.by, choice)
                .into_iter()
                .try_fold(0, |most, tile| Some(on_tile(tile)?.max(most))),
            false => on_tile(choice.to),
        }
    }

    /// How many steps an agent on `place` would be from clearing the way that `other` is about to go.
    fn hindrance(&self, id: AgentId, place: IVec2, other: AgentId) -> i64 {
        let (agent, other) = (&self.agents[id], &self.agents[other]);
        let way = other.local_path.points().take(usize::from(agent.width() + other.width()) + 1);
        way.map(|other_place| agent.overlap(place, other, other_place)).max().unwrap_or(0).into()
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
                        distance(agent.after(point, dir), target) + i64::from(grid.length(dir))
                            == distance(point, target)
                    };
                    let mut onward = moves.filter(heads_there).map(|dir| agent.after(point, dir));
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
