//! The runs that a path is stored as, and the two ways to walk them.

use bevy::{ecs::entity::MapEntities, prelude::*};

use super::{Path, point::PathPoint};

/// Steps of one direction and cost. A run of no steps stands for the next hop.
#[derive(Clone, Copy, Debug, PartialEq, Reflect)]
#[type_path = "bevy_tilepath::request::path::runs"]
pub(super) struct Run {
    pub x: i8,
    pub y: i8,
    pub steps: u16,
    pub step_cost: u32,
}

impl Run {
    #[inline]
    pub fn offset(self) -> IVec2 {
        IVec2::new(self.x.into(), self.y.into())
    }

    pub fn hop(step_cost: u32) -> Self {
        Self { x: 0, y: 0, steps: 0, step_cost }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Reflect, MapEntities)]
#[type_path = "bevy_tilepath::request::path::runs"]
pub(super) struct Cursor {
    #[entities]
    pub at: PathPoint,
    pub cost: u64,
    pub steps_taken: u32,
    pub run: u32,
    pub steps_of_run: u16,
    pub hop: u32,
}

impl Cursor {
    pub fn new(at: PathPoint) -> Self {
        Self { at, cost: 0, steps_taken: 0, run: 0, steps_of_run: 0, hop: 0 }
    }

    /// Takes up to `most` steps of the current run, at least one. Returns it with the steps taken.
    #[inline(always)]
    pub fn advance(&mut self, path: &Path, most: u16) -> Option<(Run, u16)> {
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

impl Path {
    #[inline]
    pub(super) fn points_from<'a, T>(
        &'a self,
        cursor: Cursor,
        path_point: &'a PathPoint,
        read: impl Fn(PathPoint, u64) -> T + Clone,
    ) -> impl ExactSizeIterator<Item = T> + Clone {
        let mut steps = Steps {
            runs: self.runs.get(cursor.run as usize..).unwrap_or_default().iter(),
            hops: self.hops.get(cursor.hop as usize..).unwrap_or_default().iter(),
            path_point,
            is_on_hop: true,
            point: cursor.at.point,
            cost: cursor.cost,
            run: Run::hop(0),
            steps_of_run: 1,
            skipped: cursor.steps_of_run,
        };
        (cursor.steps_taken..self.step_count.saturating_add(1)).map(
            #[inline(always)]
            move |_| read(steps.take_point(), steps.cost),
        )
    }
}

/// The steps of a path, from one of them on. Unlike a [`Cursor`], all of it fits in registers.
#[derive(Clone)]
struct Steps<'a> {
    runs: std::slice::Iter<'a, Run>,
    hops: std::slice::Iter<'a, PathPoint>,
    /// The first step, or the last hop since.
    path_point: &'a PathPoint,
    is_on_hop: bool,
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
    fn take_point(&mut self) -> PathPoint {
        if self.steps_of_run == 0 {
            self.run = self.runs.next().copied().unwrap_or(Run::hop(0));
            self.steps_of_run = self.run.steps.saturating_sub(std::mem::take(&mut self.skipped)).max(1);
            self.is_on_hop = self.run.steps == 0;
            if self.is_on_hop {
                self.path_point = self.hops.next().unwrap_or(self.path_point);
                self.point = self.path_point.point;
            }
        }
        self.steps_of_run -= 1;
        self.point = self.point.wrapping_add(self.run.offset());
        self.cost += u64::from(self.run.step_cost);
        PathPoint {
            point: self.point,
            link: if self.is_on_hop { self.path_point.link } else { None },
            ..*self.path_point
        }
    }
}
