//! The goal test: on which places a unit is where it was sent. Searches, fields and crowds all ask it.

mod ends;

use bevy::{math::IVec2, reflect::Reflect};
use smallvec::SmallVec;

use crate::{
    graph::{NavGraph, NavGrid, Spot},
    grid::{Area, Body, Site},
};
pub(crate) use ends::{End, Ends};

/// The tiles of a query's goals. A goal that covers several has them in a row.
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
    pub fn steps(self) -> u32 {
        match self {
            Self::Exact => 0,
            Self::NextTo => 1,
            Self::Within(steps) => steps,
        }
    }
}

/// Where a unit is sent.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub(crate) struct GoalSet {
    pub targets: Targets,
    pub margin: Margin,
    /// The unit's size, by which its graph was made.
    pub size: u8,
}

impl GoalSet {
    pub fn none(size: u8) -> Self {
        Self { targets: Targets::new(), margin: Margin::Exact, size }
    }

    /// Whether a unit on `place` is near enough to the tile `target`.
    fn admits(&self, nav_grid: &NavGrid, place: IVec2, target: IVec2) -> bool {
        let body = Body { topology: nav_grid.grid.rules.topology, size: self.size };
        match self.margin {
            Margin::Exact => place == target,
            Margin::NextTo => body.steps_to(target - place) == 1,
            Margin::Within(steps) => body.steps_to(target - place) <= steps,
        }
    }

    /// The first goal that a unit on `place` has reached.
    pub fn goal_at(&self, nav_grid: &NavGrid, place: IVec2) -> Option<usize> {
        let is_reached = |target: &&Target| {
            target.site.map == nav_grid.map && self.admits(nav_grid, place, target.site.point)
        };
        self.targets.iter().find(is_reached).map(|target| target.goal)
    }

    /// Calls `each` with every place, open or not, that reaches a goal, and with that goal.
    #[inline]
    pub fn for_each_place(&self, graph: &NavGraph, mut each: impl FnMut(Spot, usize)) {
        for &Target { site, goal } in &self.targets {
            if self.margin == Margin::Exact {
                graph.spot(site).into_iter().for_each(|spot| each(spot, goal));
                continue;
            }
            for (number, nav_grid) in
                graph.nav_grids().iter().enumerate().filter(|(_, nav)| nav.map == site.map)
            {
                let body = Body { topology: nav_grid.grid.rules.topology, size: self.size };
                let near = body.places_over(Area::point(site.point)).grown(self.margin.steps() as i32);
                let places = near.overlap(nav_grid.grid.area).into_iter().flat_map(Area::points);
                for place in places.filter(|&place| self.admits(nav_grid, place, site.point)) {
                    each(nav_grid.spot(number, place), goal);
                }
            }
        }
    }
}
