//! What a search is asked, and the ways in which it can have no answer.

use bevy::{
    math::{IVec2, Vec2},
    reflect::Reflect,
};
use smallvec::SmallVec;

use super::Mark;
use crate::{
    Search,
    grid::{Body, Site},
};

#[derive(Clone, Debug, PartialEq)]
pub(crate) struct Question {
    /// On a board of the space.
    pub start: Site,
    /// Where in its tile a smoothed route begins.
    pub start_offset: Vec2,
    /// The unit's size, by which the space was made.
    pub size: u8,
    pub goals: Targets,
    pub margin: Margin,
    pub or_nearest: bool,
    pub max_cost: Option<u64>,
    /// Rules that hold for this question alone.
    pub marks: Vec<(Site, Mark)>,
    pub search: Search,
    /// The radius of the body, if the route is to be smoothed.
    pub smoothing: Option<f32>,
}

/// The tiles of a question's goals. A goal that covers several has them in a row.
pub(crate) type Targets = SmallVec<Target, 1>;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) struct Target {
    pub site: Site,
    /// The position of its goal among those that the game gave.
    pub goal: usize,
}

/// How near to a goal is near enough, in steps from the unit's body.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Reflect)]
#[type_path = "bevy_tilepath::search::question"]
pub(crate) enum Margin {
    /// The unit is addressed by the goal tile.
    Exact,
    /// One step away, and not on it.
    NextTo,
    Within(u32),
}

impl Margin {
    /// Whether a body is near enough to a goal that lies at `offset` from its place.
    pub fn admits(self, body: Body, offset: IVec2) -> bool {
        match self {
            Self::Exact => offset == IVec2::ZERO,
            Self::NextTo => body.steps_to(offset) == 1,
            Self::Within(steps) => body.steps_to(offset) <= steps,
        }
    }

    pub fn steps(self) -> u32 {
        match self {
            Self::Exact => 0,
            Self::NextTo => 1,
            Self::Within(steps) => steps,
        }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Failure {
    /// There is no tile on which the route could end.
    GoalBlocked,
    Unreachable,
    /// No route within the question's cost, or within the largest that can be counted.
    TooCostly,
}
