//! A lower bound on the cost from any tile to a group of goal tiles.

use bevy::math::IVec2;

use crate::{
    graph::{LandmarkBounds, NavGrid, Spot},
    grid::Area,
};

#[derive(Clone, Copy)]
pub(crate) struct GoalBound {
    pub area: Area,
    /// The least that it costs to finish from one of its tiles.
    pub rest: u32,
    /// `None` if the landmarks are not to be read.
    pub alt: Option<LandmarkBounds>,
}

impl GoalBound {
    #[inline]
    pub fn new(nav_grid: &NavGrid, spot: Spot, rest: u32, with_landmarks: bool) -> Self {
        let usable = nav_grid.landmarks.as_ref().filter(|landmarks| with_landmarks && landmarks.is_usable());
        let alt = usable.map(|landmarks| match nav_grid.grid.is_open(spot.index) {
            true => landmarks.alt(&nav_grid.grid, spot.index, rest),
            false => LandmarkBounds::NONE,
        });
        Self { area: Area::point(spot.point), rest, alt }
    }

    pub fn union(self, other: Self) -> Self {
        Self {
            area: self.area.union(other.area),
            rest: self.rest.min(other.rest),
            alt: self.alt.zip(other.alt).map(|(a, b)| a.union(b)),
        }
    }

    #[inline(always)]
    pub fn bound(&self, nav_grid: &NavGrid, index: u32, point: IVec2, cost: u8) -> u64 {
        let grid = &nav_grid.grid;
        let direct =
            grid.rules.distance_to(point, self.area) * u64::from(grid.min_cost()) + u64::from(self.rest);
        direct.max(self.by_landmarks(nav_grid, index, cost))
    }

    #[inline(always)]
    pub fn by_landmarks(&self, nav_grid: &NavGrid, index: u32, cost: u8) -> u64 {
        match (&self.alt, &nav_grid.landmarks) {
            // A blocked tile's landmark entries are stale.
            (Some(alt), Some(landmarks)) if cost != 0 => landmarks.bound(index, cost, alt),
            _ => 0,
        }
    }
}
