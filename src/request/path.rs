//! A route, stored as runs of one direction, and how far a unit has come along it.

use bevy::{ecs::entity::MapEntities, prelude::*};
use bevy_ecs_tilemap::prelude::*;

use super::{PathStatus, Station, Step};
use crate::{
    grid::Site,
    map::Maps,
    search::{Question, Route, Segment, Via},
};

/// A route from a start to an end, and how far the unit has come along it.
///
/// The plugin puts one on each unit whose [`PathRequest`](crate::PathRequest) it has answered.
/// [`FollowPath`](crate::FollowPath), or a game's own mover, [advances](Self::advance) it, and at the
/// end the plugin fires [`Arrived`](crate::Arrived).
///
/// A game can insert a path from a [`Pathfinder`](crate::Pathfinder), and the unit walks exactly that.
/// It replaces any order, and fails with [`PathCut`](crate::PathError::PathCut) if the map changes
/// under it. Insert it in one bundle with its request to have it planned again instead.
#[derive(Component, Clone, Debug, PartialEq, Reflect)]
#[require(PathStatus)]
#[reflect(Component, Debug, PartialEq)]
pub struct Path {
    #[entities]
    start: Station,
    runs: Vec<Run>,
    /// The steps that are no plain step to a neighbour: links, and all those of a smoothed route.
    #[entities]
    hops: Vec<Station>,
    #[entities]
    cursor: Cursor,
    step_count: u32,
    cost: u64,
    goal: Option<usize>,
    is_cheapest: bool,
    nodes_explored: u32,
    pub(super) unit_size: u8,
    /// The radius that it was smoothed for.
    pub(super) radius: Option<f32>,
    /// The plugin made it for a request, rather than for a game to insert.
    pub(super) answers_order: bool,
}

/// Steps of one direction and cost. A run of no steps stands for the next hop.
#[derive(Clone, Copy, Debug, PartialEq, Reflect)]
struct Run {
    x: i8,
    y: i8,
    steps: u16,
    step_cost: u32,
}

impl Run {
    #[inline]
    fn offset(self) -> IVec2 {
        IVec2::new(self.x.into(), self.y.into())
    }

    fn hop(step_cost: u32) -> Self {
        Self { x: 0, y: 0, steps: 0, step_cost }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Reflect, MapEntities)]
struct Cursor {
    #[entities]
    at: Station,
    cost: u64,
    steps_taken: u32,
    run: u32,
    steps_of_run: u16,
    hop: u32,
}

impl Cursor {
    fn new(at: Station) -> Self {
        Self { at, cost: 0, steps_taken: 0, run: 0, steps_of_run: 0, hop: 0 }
    }

    /// Takes up to `most` steps of the current run, at least one. Returns it with the steps taken.
    #[inline(always)]
    fn advance(&mut self, path: &Path, most: u16) -> Option<(Run, u16)> {
        let run = *path.runs.get(self.run as usize)?;
        let steps = run.steps.saturating_sub(self.steps_of_run).min(most).max(1);
        if run.steps == 0 {
            self.at = *path.hops.get(self.hop as usize)?;
            self.hop += 1;
        } else {
            self.at.point = self.at.point.wrapping_add(run.offset() * i32::from(steps));
            self.at.link = None;
        }
        self.cost += u64::from(run.step_cost) * u64::from(steps);
        self.steps_taken += u32::from(steps);
        self.steps_of_run += steps;
        if self.steps_of_run >= run.steps {
            (self.run, self.steps_of_run) = (self.run + 1, 0);
        }
        Some((run, steps))
    }
}

/// A straight part of a path, or one hop.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Stretch {
    pub from: Station,
    pub to: Station,
    pub steps: u16,
    pub step_cost: u32,
    pub is_hop: bool,
}

impl Path {
    /// What the whole route costs.
    pub fn cost(&self) -> u64 {
        self.cost
    }

    /// Every step from the start to the end, both included.
    #[inline]
    pub fn steps(&self) -> impl ExactSizeIterator<Item = Step> + Clone {
        self.stations_from(Cursor::new(self.start), &self.start, |station, cost| {
            station.step(cost, self.unit_size)
        })
    }

    /// The tiles of [`Self::steps`], on a map that is one tilemap.
    #[inline]
    pub fn tiles(&self) -> impl ExactSizeIterator<Item = TilePos> + Clone {
        self.stations_from(Cursor::new(self.start), &self.start, |station, _| station.cell().into())
    }

    /// The steps that the unit has yet to reach.
    pub fn remaining(&self) -> impl ExactSizeIterator<Item = Step> + Clone {
        self.stations_from(self.cursor, &self.cursor.at, |station, cost| station.step(cost, self.unit_size))
            .skip(1)
    }

    /// The step that the unit reached last. At first that is the start.
    pub fn current(&self) -> Step {
        self.step(&self.cursor)
    }

    /// The step to go to now, or `None` at the end.
    pub fn next(&self) -> Option<Step> {
        let mut cursor = self.cursor;
        cursor.advance(self, 1).map(|_| self.step(&cursor))
    }

    /// The last step.
    pub fn end(&self) -> Step {
        let mut cursor = self.cursor;
        while cursor.advance(self, u16::MAX).is_some() {}
        self.step(&cursor)
    }

    /// Says that the unit has reached [`Self::next`], and returns that step.
    pub fn advance(&mut self) -> Option<Step> {
        let mut cursor = self.cursor;
        cursor.advance(self, 1)?;
        self.cursor = cursor;
        Some(self.current())
    }

    /// How many steps the unit has taken.
    pub fn steps_taken(&self) -> usize {
        self.cursor.steps_taken as usize
    }

    /// Which of the request's goals the route reaches, counted from 0. `None` means that it stops
    /// short: it settled for the nearest tile, or was cut to a budget.
    pub fn goal(&self) -> Option<usize> {
        self.goal
    }

    /// Whether the search guarantees that no route was cheaper. Only some
    /// [`Textbook`](crate::Textbook) settings do not.
    pub fn is_cheapest(&self) -> bool {
        self.is_cheapest
    }

    /// How many nodes the search expanded.
    pub fn nodes_explored(&self) -> u32 {
        self.nodes_explored
    }

    /// As much of what remains as `budget` pays for, as a path of its own.
    pub fn truncated(&self, budget: u64) -> Self {
        self.cut(&mut self.cursor.clone(), budget)
    }

    /// What remains, split into turns that each cost at most `budget`. They stop short of the end at
    /// a step that costs more than a whole turn.
    pub fn turns(&self, budget: u64) -> impl Iterator<Item = Self> {
        let mut cursor = self.cursor;
        std::iter::from_fn(move || Some(self.cut(&mut cursor, budget)).filter(|turn| turn.step_count > 0))
    }

    fn cut(&self, cursor: &mut Cursor, budget: u64) -> Self {
        let mut part = Self::starting_at(Station { link: None, ..cursor.at }, self.unit_size);
        let mut ahead = *cursor;
        while let Some((run, _)) =
            ahead.advance(self, 1).filter(|(run, _)| part.cost + u64::from(run.step_cost) <= budget)
        {
            *cursor = ahead;
            match run.steps {
                0 => part.push_hop(ahead.at, run.step_cost),
                _ => part.push_steps(run, 1),
            }
        }
        let goal = self.goal.filter(|_| cursor.steps_taken == self.step_count);
        Self {
            goal,
            is_cheapest: self.is_cheapest,
            nodes_explored: self.nodes_explored,
            radius: self.radius,
            ..part
        }
    }

    fn starting_at(start: Station, unit_size: u8) -> Self {
        Self {
            start,
            runs: Vec::new(),
            hops: Vec::new(),
            cursor: Cursor::new(start),
            step_count: 0,
            cost: 0,
            goal: Some(0),
            is_cheapest: true,
            nodes_explored: 0,
            unit_size,
            radius: None,
            answers_order: false,
        }
    }

    pub(crate) fn from_segments(
        start: Site,
        segments: &[Segment],
        unit_size: u8,
        station: impl Fn(Site) -> Station,
    ) -> Self {
        let mut path = Self::starting_at(station(start), unit_size);
        path.runs.reserve_exact(segments.len());
        for &Segment { via, steps, step_cost, end } in segments {
            match via {
                Via::Step(dir) => path.push_steps(
                    Run { x: dir.offset().x as i8, y: dir.offset().y as i8, steps: 0, step_cost },
                    steps,
                ),
                Via::Link(link) => {
                    path.push_hop(Station { link: Some(Entity::from_bits(link)), ..station(end) }, step_cost)
                }
            }
        }
        path
    }

    pub(crate) fn from_route(route: &Route, question: &Question, maps: &Maps) -> Self {
        let station = |site| Station::new(site, maps.kinds());
        let segments = if route.waypoints.is_some() { &[] } else { route.segments };
        let mut path = Self::from_segments(question.start, segments, question.size, station);
        if !route.waypoints.is_none_or(<[_]>::is_empty) {
            path.start.offset = question.start_offset;
            path.cursor = Cursor::new(path.start);
        }
        for waypoint in route.waypoints.into_iter().flatten() {
            let link = waypoint.link.map(Entity::from_bits);
            path.push_hop(Station { offset: waypoint.offset, link, ..station(waypoint.site) }, waypoint.cost);
        }
        Self {
            goal: route.goal,
            is_cheapest: route.is_cheapest,
            nodes_explored: route.expanded,
            radius: question.smoothing,
            ..path
        }
    }

    fn push_hop(&mut self, to: Station, cost: u32) {
        self.runs.push(Run::hop(cost));
        self.hops.push(to);
        self.step_count += 1;
        self.cost += u64::from(cost);
    }

    /// Adds `steps` steps with the direction and cost of `like`.
    #[inline]
    fn push_steps(&mut self, like: Run, mut steps: u32) {
        self.step_count += steps;
        self.cost += u64::from(steps) * u64::from(like.step_cost);
        while steps > 0 {
            let continues = |last: &Run| *last == Run { steps: last.steps, ..like } && last.steps < u16::MAX;
            let done = self.runs.pop_if(|last| continues(last)).map_or(0, |last| last.steps);
            let added = steps.min(u32::from(u16::MAX - done));
            self.runs.push(Run { steps: done + added as u16, ..like });
            steps -= added;
        }
    }

    #[inline]
    fn step(&self, cursor: &Cursor) -> Step {
        cursor.at.step(cursor.cost, self.unit_size)
    }

    #[inline]
    fn stations_from<'a, T>(
        &'a self,
        cursor: Cursor,
        station: &'a Station,
        read: impl Fn(Station, u64) -> T + Clone,
    ) -> impl ExactSizeIterator<Item = T> + Clone {
        let mut steps = Steps {
            runs: self.runs.get(cursor.run as usize..).unwrap_or_default().iter(),
            hops: self.hops.get(cursor.hop as usize..).unwrap_or_default().iter(),
            station,
            is_on_station: true,
            point: cursor.at.point,
            cost: cursor.cost,
            run: Run::hop(0),
            steps_of_run: 1,
            skipped: cursor.steps_of_run,
        };
        (cursor.steps_taken..self.step_count.saturating_add(1)).map(
            #[inline(always)]
            move |_| read(steps.take_station(), steps.cost),
        )
    }

    /// Where the unit is or was last, and every station after.
    pub(crate) fn stations(&self) -> impl Iterator<Item = Station> {
        self.stations_from(self.cursor, &self.cursor.at, |station, _| station)
    }

    pub(crate) fn step_count(&self) -> u32 {
        self.step_count
    }

    /// Where the unit is, or was last.
    pub(crate) fn station(&self) -> Station {
        self.cursor.at
    }

    pub(crate) fn is_finished(&self) -> bool {
        self.cursor.run as usize >= self.runs.len()
    }

    /// What the steps that the unit has yet to take cost.
    pub fn remaining_cost(&self) -> u64 {
        self.cost.saturating_sub(self.cursor.cost)
    }

    pub(crate) fn remaining_stretches(&self) -> impl Iterator<Item = Stretch> {
        let mut cursor = self.cursor;
        std::iter::from_fn(move || {
            let from = cursor.at;
            let (run, steps) = cursor.advance(self, u16::MAX)?;
            Some(Stretch { from, to: cursor.at, steps, step_cost: run.step_cost, is_hop: run.steps == 0 })
        })
    }

    /// Skips ahead to `site`, and tells whether it is on the path.
    pub(crate) fn skip_to(&mut self, site: Site) -> bool {
        let mut cursor = self.cursor;
        while cursor.at.site() != site {
            if cursor.advance(self, 1).is_none() {
                return false;
            }
        }
        self.cursor = cursor;
        true
    }
}

/// The steps of a path, from one of them on. Unlike a [`Cursor`], all of it fits in registers.
#[derive(Clone)]
struct Steps<'a> {
    runs: std::slice::Iter<'a, Run>,
    hops: std::slice::Iter<'a, Station>,
    /// The first step, or the last hop since.
    station: &'a Station,
    is_on_station: bool,
    point: IVec2,
    cost: u64,
    run: Run,
    /// How many steps of `run` are yet to come.
    steps_of_run: u16,
    /// How many steps of the next run lie before the first step.
    skipped: u16,
}

impl Steps<'_> {
    #[inline(always)]
    fn take_station(&mut self) -> Station {
        if self.steps_of_run == 0 {
            self.run = self.runs.next().copied().unwrap_or(Run::hop(0));
            self.steps_of_run = self.run.steps.saturating_sub(std::mem::take(&mut self.skipped)).max(1);
            self.is_on_station = self.run.steps == 0;
            if self.is_on_station {
                self.station = self.hops.next().unwrap_or(self.station);
                self.point = self.station.point;
            }
        }
        self.steps_of_run -= 1;
        self.point = self.point.wrapping_add(self.run.offset());
        self.cost += u64::from(self.run.step_cost);
        Station { point: self.point, link: self.station.link.filter(|_| self.is_on_station), ..*self.station }
    }
}
