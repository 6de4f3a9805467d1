//! When units expect to be on the tiles ahead of them: a reservation table, as in windowed cooperative A*, but
//! one that binds nobody. A unit that foresees a meeting looks for a way that avoids it.

use bevy::math::IVec2;

use super::{
    Traffic,
    agent::{Agent, AgentId},
    corridors::is_narrow,
};
use crate::{
    graph::{Grid, Work, work},
    grid::Dir,
};

/// Times are kept in so many ticks a second, and wrap round.
const TICKS: f64 = 32.0;
/// How many tiles ahead a unit notes.
const HORIZON: usize = 9;
/// With less work saved up, nobody forecasts, and what there is goes to units that are already held up.
const LEAST_SAVINGS: Work = 250_000;

// The delay of each kind of meeting, and how close in time two visits must be for it, in tenths of a step.
const IN_CORRIDOR: (u32, i32) = (30, 40);
const HEAD_ON: (u32, i32) = (14, 15);
const CROSSING: (u32, i32) = (8, 8);

#[derive(Clone, Copy, Default)]
struct Visit {
    time: u16,
    /// The low bits of the agent, counted from 1, and below them the direction in which it enters.
    who: u16,
}

fn tag(id: AgentId) -> u16 {
    (id % 8191 + 1) as u16
}

fn ticks(seconds: f64) -> u16 {
    (seconds * TICKS) as u64 as u16
}

impl Visit {
    /// How many ticks after `time` it is.
    fn after(self, time: u16) -> i32 {
        self.time.wrapping_sub(time).cast_signed().into()
    }
}

/// A square of tiles that wraps round, and grows with the crowd. Tiles that fall on one cell are mistaken for
/// each other, which at worst costs a needless step aside.
#[derive(Default)]
pub(super) struct Forecast {
    cells: Vec<[Visit; 4]>,
    side: u32,
}

impl Forecast {
    pub fn fit(&mut self, agents: usize) {
        let side = (8 * agents.isqrt() as u32).next_power_of_two().clamp(32, 256);
        if side > self.side {
            *self = Self { cells: vec![Default::default(); (side * side) as usize], side };
        }
    }

    #[inline]
    fn cell(&self, tile: IVec2) -> usize {
        let wrapped = tile.as_uvec2() & (self.side - 1);
        (wrapped.y * self.side + wrapped.x) as usize
    }

    /// In tenths of a step, the delay that an agent can expect if it enters a tile along `dir` at `time`.
    #[inline]
    pub fn toll(&self, id: AgentId, agent: &Agent, grid: &Grid, tile: IVec2, dir: Dir, time: f64) -> u32 {
        if !agent.forecasts() {
            return 0;
        }
        let (time, step) = (ticks(time), (agent.step_seconds().min(60.0) * TICKS) as i32);
        let toll_for = |visit: &Visit| {
            let (apart, theirs) = (10 * visit.after(time).abs(), Dir::from_index(visit.who as u8));
            let (toll, within) = match theirs == dir.opposite() {
                _ if visit.who == 0 || visit.who >> 3 == tag(id) || theirs == dir => return 0,
                true if apart < IN_CORRIDOR.1 * step && is_narrow(grid, tile, 1) => IN_CORRIDOR,
                true => HEAD_ON,
                false => CROSSING,
            };
            if apart < within * step { toll } else { 0 }
        };
        self.cells[self.cell(tile)].iter().map(toll_for).sum()
    }

    fn note(&mut self, id: AgentId, tile: IVec2, dir: Dir, time: f64, now: f64) {
        let (cell, now) = (self.cell(tile), ticks(now));
        // It takes the place of the agent's own, or else of the earliest.
        let worth = |visit: &&mut Visit| (visit.who >> 3 != tag(id), visit.who != 0, visit.after(now));
        if let Some(visit) = self.cells[cell].iter_mut().min_by_key(worth) {
            *visit = Visit { time: ticks(time), who: tag(id) << 3 | dir.index() as u16 };
        }
    }

    /// Takes back what an agent has noted of its local path.
    pub fn retract(&mut self, id: AgentId, agent: &mut Agent) {
        let noted = std::mem::take(&mut agent.local_path.noted);
        for tile in agent.local_path.points().take(noted.into()) {
            let cell = self.cell(tile);
            self.cells[cell]
                .iter_mut()
                .filter(|visit| visit.who >> 3 == tag(id))
                .for_each(|visit| visit.who = 0);
        }
    }
}

impl Agent {
    /// Whether its times are known, and one tile stands for its body.
    fn forecasts(&self) -> bool {
        self.is_paced() && !self.is_big()
    }
}

impl Traffic<'_> {
    /// Notes the tiles that have come within an agent's horizon, or all of them if it has been held up. Tells
    /// whether it can expect a delay on those.
    pub(super) fn foresee(&mut self, id: AgentId, grid: &Grid) -> bool {
        let agent = &self.agents[id];
        if !agent.forecasts() || *self.savings < LEAST_SAVINGS {
            return false;
        }
        let (step, path) = (agent.step_seconds(), &agent.local_path);
        let is_late = self.now - path.due > 0.7 * step;
        let known = if is_late { 0 } else { usize::from(path.noted) };
        let (mut from, mut time, mut delay, mut count) = (agent.at.point, self.now, 0, 0);
        for tile in path.points().take(HORIZON) {
            let Some(dir) = agent.dir_between(std::mem::replace(&mut from, tile), tile) else { break };
            time +=
                step * if agent.body.topology.crosses_corner(dir) { std::f64::consts::SQRT_2 } else { 1.0 };
            if count >= known {
                delay += self.forecast.toll(id, agent, grid, tile, dir, time);
                self.forecast.note(id, tile, dir, time, self.now);
            }
            count += 1;
        }
        let path = &mut self.agents[id].local_path;
        path.noted = count as u8;
        *self.savings -= work::TOLL * count.saturating_sub(known) as Work;
        if known == 0 {
            path.due = self.now;
        }
        delay > 0
    }
}
