//! The goal test: on which places a unit is where it was sent. Searches, fields and crowds all ask it.

mod ends;
mod targets;

use std::cell::Cell;

use bevy::{
    math::{IVec2, Vec2Swizzles},
    reflect::Reflect,
};

use crate::{
    graph::{NavGraph, NavGrid, QueryFilter, Spot, Work, work},
    grid::{Area, Dir, Site, Topology},
};
pub(crate) use ends::{End, Ends};
pub(crate) use targets::{Target, Targets};

/// How near to a goal is near enough, in steps from the unit's body.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Reflect)]
#[type_path = "bevy_tilepath::search::question"]
pub(crate) enum Margin {
    /// The unit is addressed by the goal tile.
    Exact,
    /// One legal step away if the goal were open, and not on it.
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
        Self { targets: Targets::None, margin: Margin::Exact, size }
    }

    /// Whether a unit on `place` is near enough to one target.
    fn admits(&self, nav_grid: &NavGrid, filter: &QueryFilter, place: IVec2, target: Target) -> bool {
        let (body, offset) = (nav_grid.body, target.site.point - place);
        match self.margin {
            Margin::Exact => offset == IVec2::ZERO,
            Margin::Within(steps) => body.steps_to(offset) <= steps,
            Margin::NextTo => {
                let reaches = |dir: Dir| {
                    body.steps_to(offset - dir.offset()) == 0
                        && nav_grid.is_in_reach(target.site.point - dir.offset(), dir, filter)
                };
                let tiles = self.targets.of_goal(target.goal);
                let is_goal = |tile: IVec2| {
                    tiles
                        .binary_search_by_key(&tile.yx().to_array(), |other| other.site.point.yx().to_array())
                        .is_ok()
                };
                body.steps_to(offset) == 1
                    && body.topology.dirs().into_iter().any(reaches)
                    && (tiles.len() == 1 || !body.offsets().any(|offset| is_goal(place + offset)))
            }
        }
    }

    /// How many columns and rows from a target a place can be that reaches it.
    pub fn reach(&self) -> u32 {
        if self.margin == Margin::Exact { 0 } else { self.margin.steps() + u32::from(self.size) - 1 }
    }

    /// The first goal that a unit on `place` has reached.
    pub fn goal_at(&self, nav_grid: &NavGrid, filter: &QueryFilter, place: IVec2) -> Option<usize> {
        let mut first = None;
        self.targets.for_each_near(Site { map: nav_grid.map, point: place }, self.reach(), |target| {
            if first.is_none_or(|first| target.goal < first) && self.admits(nav_grid, filter, place, target) {
                first = Some(target.goal);
            }
        });
        first
    }

    /// Calls `each` with every place, open or not, that reaches one target.
    #[inline]
    pub fn for_each_place(
        &self,
        target: Target,
        graph: &NavGraph,
        filter: &QueryFilter,
        mut each: impl FnMut(Spot),
    ) {
        if self.margin == Margin::Exact {
            return graph.spot(target.site).into_iter().for_each(each);
        }
        for (number, nav_grid) in
            graph.nav_grids().iter().enumerate().filter(|(_, nav)| nav.map == target.site.map)
        {
            let near =
                nav_grid.body.places_over(Area::point(target.site.point)).grown(self.margin.steps() as i32);
            let places = near.overlap(nav_grid.grid.area).into_iter().flat_map(Area::points);
            for place in places.filter(|&place| self.admits(nav_grid, filter, place, target)) {
                each(nav_grid.spot(number, place));
            }
        }
    }

    /// The squared straight-line distance from a place to the nearest target, if that is below `best`.
    pub fn distance_below(&self, place: Site, topology: Topology, best: u64, work: &mut Work) -> Option<u64> {
        let least = Cell::new(best);
        // On hexes a line can be half as long, squared, as its columns and rows make it seem.
        let shrink = if topology == Topology::Hex { 2 } else { 1 };
        let is_near = |gap: IVec2| gap.as_i64vec2().length_squared() as u64 / shrink < least.get();
        let looked_at = self.targets.for_each_where(place, is_near, |target| {
            least.update(|least| least.min(topology.length_squared(target.site.point - place.point)));
        });
        *work -= work::SWEEP * looked_at as Work;
        Some(least.get()).filter(|&least| least < best)
    }
}
