//! The goal test: on which places a unit is where it was sent. Searches, fields and crowds all ask it.

mod ends;
mod targets;
mod tree;

use bevy::{
    math::{IVec2, Vec2Swizzles},
    reflect::Reflect,
};

use crate::{
    graph::{NavGraph, NavGrid, NodeId, QueryFilter, Spot, Work},
    grid::{Area, Dir, Site, StepRules},
};
pub(crate) use ends::{End, Ends};
pub(crate) use targets::{Target, TargetList, Targets};

/// How near to a goal is near enough, in steps from the unit's body.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Reflect)]
#[type_path = "bevy_tilepath::search::question"]
pub(crate) enum Margin {
    /// The unit is addressed by the goal tile.
    Exact,
    /// One legal step away if the goal were open, and not on it.
    NextTo,
    Within(u32),
    /// The same, with nothing in the line of sight.
    InSight(u32),
    /// The goals are threats, from which it must cost at least so much to walk to the unit.
    Away(u32),
}

impl Margin {
    pub fn steps(self) -> u32 {
        match self {
            Self::Exact | Self::Away(_) => 0,
            Self::NextTo => 1,
            Self::Within(steps) | Self::InSight(steps) => steps,
        }
    }

    pub fn is_away(self) -> bool {
        matches!(self, Self::Away(_))
    }

    /// Whether an edit can change which open places reach it.
    pub fn depends_on_tiles(self) -> bool {
        matches!(self, Self::NextTo | Self::InSight(_) | Self::Away(_))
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

    /// Whether a unit on `place`, or on that image of a place, is near enough to one target.
    fn admits(&self, nav_grid: &NavGrid, filter: &QueryFilter, place: IVec2, target: Target) -> bool {
        let (body, offset) = (nav_grid.body, target.site.point - place);
        match self.margin {
            Margin::Exact => offset == IVec2::ZERO,
            Margin::Within(steps) => body.steps_to(offset) <= steps,
            Margin::InSight(steps) => {
                let sees = |offset| nav_grid.sight().is_in_sight(place + offset, target.site.point);
                body.steps_to(offset) <= steps
                    && if body.size == 1 { sees(IVec2::ZERO) } else { body.offsets().any(sees) }
            }
            // Only a search can tell.
            Margin::Away(_) => false,
            Margin::NextTo => {
                let reaches = |dir: Dir| {
                    body.steps_to(offset - dir.offset()) == 0
                        && nav_grid.is_in_reach(target.site.point - dir.offset(), dir, filter)
                };
                let tiles = self.targets.of_goal(target.goal);
                let wrap = &nav_grid.grid.rules.wrap;
                // The seam can break the order of the rows.
                let is_goal = |tile: IVec2| match wrap.is_none() {
                    true => tiles
                        .binary_search_by_key(&tile.yx().to_array(), |other| other.site.point.yx().to_array())
                        .is_ok(),
                    false => tiles.iter().any(|other| other.site.point == wrap.fold(tile)),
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
        for point in nav_grid.grid.rules.wrap.shifts().map(|shift| place + shift) {
            self.targets.for_each_near(Site { map: nav_grid.map, point }, self.reach(), |target| {
                if first.is_none_or(|first| target.goal < first)
                    && self.admits(nav_grid, filter, point, target)
                {
                    first = Some(target.goal);
                }
            });
        }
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
            let (bounds, wrap) = (nav_grid.grid.area, &nav_grid.grid.rules.wrap);
            for shift in wrap.shifts() {
                for place in near.shifted(shift).overlap(bounds).into_iter().flat_map(Area::points) {
                    if wrap.fold(place) == place && self.admits(nav_grid, filter, place - shift, target) {
                        each(nav_grid.spot(number, place));
                    }
                }
            }
        }
    }

    /// The places, open or not, on which a unit would cover some target.
    pub fn places_over_targets(&self, graph: &NavGraph) -> impl Iterator<Item = NodeId> {
        self.targets.iter().flat_map(move |&Target { site, .. }| {
            let nav_grids = graph.nav_grids().iter().filter(move |nav_grid| nav_grid.map == site.map);
            nav_grids.flat_map(move |NavGrid { grid, body, base, .. }| {
                body.offsets().filter_map(move |offset| Some(base + grid.index_of(site.point - offset)?))
            })
        })
    }

    /// The squared straight-line distance from a place to the nearest target, if that is below `best`.
    pub fn distance_below(&self, place: Site, rules: &StepRules, best: u64, work: &mut Work) -> Option<u64> {
        rules.wrap.shifts().fold(None, |least, shift| {
            let nearer = self.targets.nearest(
                place.at(place.point + shift),
                rules.topology,
                least.unwrap_or(best),
                work,
            );
            nearer.map(|(_, distance)| distance).or(least)
        })
    }
}
