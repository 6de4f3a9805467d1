//! Lower bounds on the cost from any tile to groups of goal tiles.

use bevy::math::IVec2;

use crate::{
    graph::{LandmarkBounds, NavGrid, Spot, Work},
    grid::Area,
    search::goals::End,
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
        let alt = usable.map(|landmarks| landmarks.towards(nav_grid, spot.point, rest));
        Self { area: Area::point(spot.point), rest, alt }
    }

    /// That of the ends of one goal, which lie near each other on one grid.
    pub fn of_group(nav_grid: &NavGrid, ends: &[End], with_landmarks: bool, work: &mut Work) -> Self {
        let mut bound = Self::new(nav_grid, ends[ends.len() / 2].spot, 0, with_landmarks);
        let (NavGrid { grid, jumps, landmarks, .. }, middle) = (nav_grid, bound.area.min);
        let (Some(landmarks), Some(alt)) = (landmarks, &mut bound.alt) else {
            return ends.iter().map(|end| Self::new(nav_grid, end.spot, 0, false)).fold(bound, Self::union);
        };
        landmarks.look_around(nav_grid, middle, alt, work);
        // A route to an end could go on to the middle one, which spares most ends a look at the landmarks.
        let (middle_alt, mut farthest) = (*alt, 0);
        for &End { spot, .. } in ends.iter().filter(|end| end.spot.point != middle) {
            let direct = match jumps {
                Some(jumps)
                    if !jumps.is_patchy_at(spot.point)
                        && grid.is_open(spot.index)
                        && jumps.is_even(spot.index) =>
                {
                    jumps.direct_route(grid, spot.index, middle - spot.point, |_, _| true, work)
                }
                _ => None,
            };
            match direct {
                Some((length, _)) => farthest = farthest.max(length * u64::from(grid.cost(spot.index))),
                None => *alt = alt.union(landmarks.towards(nav_grid, spot.point, 0)),
            }
            bound.area = bound.area.union(Area::point(spot.point));
        }
        *alt = alt.union(middle_alt.lowered_by(farthest));
        bound
    }

    pub fn union(self, other: Self) -> Self {
        Self {
            area: self.area.union(other.area),
            rest: self.rest.min(other.rest),
            alt: self.alt.zip(other.alt).map(|(a, b)| a.union(b)),
        }
    }

    /// `cost` is the tile's own, without the query's rules.
    #[inline(always)]
    pub fn bound(&self, nav_grid: &NavGrid, point: IVec2, cost: u8) -> u64 {
        self.over_open_ground(nav_grid, point).max(self.by_landmarks(nav_grid, point, cost))
    }

    #[inline(always)]
    pub fn over_open_ground(&self, nav_grid: &NavGrid, point: IVec2) -> u64 {
        let grid = &nav_grid.grid;
        grid.rules.distance_to(point, self.area) * u64::from(grid.min_cost()) + u64::from(self.rest)
    }

    #[inline(always)]
    pub fn by_landmarks(&self, nav_grid: &NavGrid, point: IVec2, cost: u8) -> u64 {
        match (&self.alt, &nav_grid.landmarks) {
            // A blocked tile's landmark entries are stale.
            (Some(alt), Some(landmarks)) if cost != 0 => landmarks.bound(nav_grid, point, cost, alt),
            _ => 0,
        }
    }
}

/// All the bounds on one grid.
#[derive(Clone, Copy)]
pub(crate) struct Bounds<'a> {
    /// Those of the goals, and of the links that leave the grid.
    pub goals: &'a [(usize, GoalBound)],
    /// Those of the links within it, over open ground. The landmarks know of these links themselves.
    pub shortcuts: &'a [(usize, GoalBound)],
}

impl<'a> Bounds<'a> {
    #[inline(always)]
    pub fn iter(self) -> impl Iterator<Item = &'a GoalBound> {
        self.goals.iter().chain(self.shortcuts).map(|(_, bound)| bound)
    }

    #[inline]
    pub fn read_landmarks(self) -> bool {
        self.goals.iter().any(|(_, bound)| bound.alt.is_some())
    }

    #[inline]
    pub fn over_open_ground(self, nav_grid: &NavGrid, point: IVec2) -> u64 {
        self.iter().map(|bound| bound.over_open_ground(nav_grid, point)).fold(u64::MAX, u64::min)
    }

    /// The least cost from a tile, given how to bound that by the landmarks.
    #[inline(always)]
    pub fn tightest(
        self,
        nav_grid: &NavGrid,
        point: IVec2,
        by_landmarks: impl Fn(&LandmarkBounds) -> u64,
    ) -> u32 {
        let (mut least, mut least_by_landmarks) = (u64::from(u32::MAX), u64::MAX);
        for (_, goal) in self.goals {
            let by_landmarks = match &goal.alt {
                Some(alt) => by_landmarks(alt),
                None => 0,
            };
            least = least.min(by_landmarks.max(goal.over_open_ground(nav_grid, point)));
            least_by_landmarks = least_by_landmarks.min(by_landmarks);
        }
        for (_, shortcut) in self.shortcuts {
            if least <= least_by_landmarks {
                break;
            }
            least = least.min(least_by_landmarks.max(shortcut.over_open_ground(nav_grid, point)));
        }
        least as u32
    }
}
