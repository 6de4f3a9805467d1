//! ALT: A* with landmarks and the triangle inequality (Goldberg and Harrelson, "Computing the Shortest
//! Path: A* Search Meets Graph Theory", 2005). The distances from a few far tiles bound any other from below.
//!
//! Links within the grid count as steps, so a new one is a cost that fell.
//!
//! The legal steps come from the step rule, and each counts at its plain cost and the lower of its two tolls.
//!
//! A step costs what the tile that it enters costs, so distances are directed. The tables instead
//! charge half of each of a step's two tiles. That is symmetric, which makes each landmark a bound
//! in both directions, and it differs from the true cost only by half of a route's first and last
//! tile, and a little on diagonals that change cost.
//!
//! All that a bound needs is that neighbours' entries differ by no more than the step between them.
//! So entries may saturate, a tile that gets dearer needs nothing, and one that gets cheaper needs
//! only a wave that lowers entries until that holds again.

mod metric;
mod row;
mod wave;

use std::array;

use prefetch_index::prefetch_index;

use self::{
    metric::{LinkEnds, Scale},
    row::{LANES, Row},
    wave::Wave,
};
use super::{
    regions::Regions,
    tiles::Grid,
    work::{self, Work},
};
use crate::grid::{Area, Change};
pub(crate) use metric::InnerLink;

/// What the landmarks know of a set of targets: for each, the range of their entries.
#[derive(Clone, Copy)]
pub(crate) struct LandmarkBounds {
    low: Row,
    high: Row,
    /// The least that any target adds to the bound, in table units.
    bias: i32,
}

impl LandmarkBounds {
    /// Tells nothing.
    pub const NONE: Self = Self { low: Row::ZERO, high: Row::MAX, bias: 0 };

    pub fn union(self, other: Self) -> Self {
        let bias = self.bias.min(other.bias);
        let [a, b] = [self, other].map(|alt| {
            let surplus = u16::try_from(alt.bias - bias).unwrap_or(u16::MAX);
            // A lane that is not in use must go on telling nothing.
            let unused =
                alt.low.zip(alt.high, |low, high| if low == 0 && high == u16::MAX { 0 } else { surplus });
            (alt.low.zip(unused, u16::saturating_add), alt.high.zip(unused, u16::saturating_sub))
        });
        Self { low: a.0.zip(b.0, u16::min), high: a.1.zip(b.1, u16::max), bias }
    }
}

/// The building of one lane.
enum Build {
    /// Looks for the tile of each region that is farthest from its other landmarks.
    Choosing {
        next_row: i32,
        farthest: Vec<Option<(f32, u32)>>,
    },
    Spreading(Box<Wave>),
}

pub(crate) struct Landmarks {
    /// Grows within the budget until it has a row for every index.
    rows: Vec<Row>,
    scale: Scale,
    /// All ones in each finished lane.
    finished: Row,
    links: LinkEnds,
    /// What the links of negative length add up to. The tables count them as 0, so every bound is lowered by it.
    slack: i32,
    repair: Wave,
    /// What that wave has taken so far.
    repair_work: Work,
    build: Option<Build>,
    /// The lane that is being built, or is next.
    lane: usize,
    /// Tiles edited and not yet made up for by a fresh lane.
    wear: u64,
}

impl Landmarks {
    pub fn new(grid: &Grid) -> Self {
        Self {
            rows: Vec::new(),
            scale: Scale::new(&grid.rules),
            finished: Row::ZERO,
            links: LinkEnds::default(),
            slack: 0,
            repair: Wave::new(grid),
            repair_work: 0,
            build: None,
            lane: 0,
            wear: 0,
        }
    }

    /// Whether the bounds are valid, and worth reading.
    #[inline]
    pub fn is_usable(&self) -> bool {
        self.repair.queue.is_empty() && self.finished != Row::ZERO
    }

    /// Whether there is nothing to build or to repair.
    pub fn is_ready(&self, grid: &Grid) -> bool {
        self.is_usable() && self.finished == Row::MAX && self.wear < lane_life(grid)
    }

    /// Whether more lanes are missing than the one that may be being replaced.
    pub fn lacks_lanes(&self) -> bool {
        self.finished.0.iter().filter(|&&lane| lane == 0).count() > 1
    }

    /// The landmark bounds of one open target, from which it costs `rest` more to finish.
    #[inline]
    pub fn alt(&self, grid: &Grid, index: u32, rest: u32) -> LandmarkBounds {
        let rest = match rest {
            0 => 0,
            _ => self.scale.units(rest),
        };
        LandmarkBounds {
            bias: rest + i32::from(self.scale.half) * i32::from(grid.cost(index)) - self.slack,
            ..self.range_of(index)
        }
    }

    /// A lower bound on the cost from an open tile of cost `cost` to the finish, by way of a target.
    #[inline(always)]
    pub fn bound(&self, index: u32, cost: u8, alt: &LandmarkBounds) -> u64 {
        let row = self.rows[index as usize];
        let (below, above) = (alt.low.zip(row, u16::saturating_sub), row.zip(alt.high, u16::saturating_sub));
        let apart = below.zip(above, |a, b| b.saturating_sub(a) + a).largest();
        let units = (i32::from(apart) + alt.bias - i32::from(self.scale.half) * i32::from(cost)).max(0);
        (units as u64 * self.scale.unit) >> 16
    }

    #[inline(always)]
    pub fn prefetch(&self, index: u32) {
        prefetch_index(&self.rows, index as usize);
    }

    /// The entries of one open tile.
    #[inline]
    pub fn range_of(&self, index: u32) -> LandmarkBounds {
        let row = self.rows[index as usize];
        LandmarkBounds {
            low: row.zip(self.finished, |entry, lane| entry & lane),
            high: row.zip(self.finished, |entry, lane| entry | !lane),
            bias: 0,
        }
    }

    /// A lower bound on the cost between two open tiles, by way of one of the tiles that `via` is for.
    pub fn bound_via(&self, grid: &Grid, from: u32, via: &LandmarkBounds, to: u32) -> u64 {
        let half = |index| i32::from(self.scale.half) * i32::from(grid.cost(index));
        let there = self.bound(from, 0, via);
        let onward = self.bound(to, 0, via);
        let ends = (i64::from(half(to) - half(from) - self.slack) * self.scale.unit as i64) >> 16;
        (there + onward).saturating_add_signed(ends)
    }

    /// Follows an edit. Bounds are not usable until [`Self::repair`] has dealt with it.
    pub fn note(&mut self, grid: &Grid, change: Change) {
        let around = || grid.rows(grid.around(change.area, 1)).flatten();
        // The length of a link depends on the costs of both its ends.
        let is_at_link = !self.links.list.is_empty() && around().any(|index| self.links.has(index));
        if is_at_link {
            self.measure_slack(grid);
        }
        if self.rows.len() == grid.len() {
            self.wear = (self.wear + change.area.count()).min(lane_life(grid) * LANES as u64);
            if change.eased || is_at_link {
                around().for_each(|index| self.spread_from(grid, index));
            }
        }
    }

    pub fn set_links(&mut self, grid: &Grid, links: &[InnerLink]) {
        let old = std::mem::replace(&mut self.links, LinkEnds::new(grid, links));
        self.measure_slack(grid);
        if self.rows.len() == grid.len() {
            let lacks = |ends: &LinkEnds, end: &&(u32, InnerLink)| ends.list.binary_search(end).is_err();
            let new: Vec<u32> =
                self.links.list.iter().filter(|end| lacks(&old, end)).map(|end| end.0).collect();
            self.wear += (new.len() + old.list.iter().filter(|end| lacks(&self.links, end)).count()) as u64;
            new.into_iter().for_each(|index| self.spread_from(grid, index));
        }
    }

    fn measure_slack(&mut self, grid: &Grid) {
        let links = self.links.list.iter().filter(|(end, link)| *end == link.from && grid.is_open(link.from));
        let deficits = links.map(|&(_, link)| -self.scale.link_length(grid, link).min(0));
        self.slack = deficits.fold(0, |sum, deficit| (sum + deficit).min(1 << 20));
    }

    fn spread_from(&mut self, grid: &Grid, index: u32) {
        let others: Vec<u32> = match self.links.has(index) {
            true => self.links.at(index).map(|link| link.from + link.to - index).collect(),
            false => Vec::new(),
        };
        for index in others.into_iter().chain([index]).filter(|&index| grid.is_open(index)) {
            self.repair.add(index, 0);
            if let Some(Build::Spreading(wave)) = &mut self.build {
                wave.add(index, 0);
            }
        }
    }

    pub fn repair(&mut self, grid: &Grid, work: &mut Work) {
        if self.repair.queue.is_empty() {
            return;
        }
        // A repair that has taken as long as a few lanes would is given up, and all are built anew.
        let limit = 4 * work::SPREAD * grid.len() as Work;
        let allowed = (*work).min(limit - self.repair_work);
        let mut left = allowed;
        let is_done =
            self.repair.spread(&mut self.rows, self.finished, self.scale, grid, &self.links, &mut left);
        *work -= allowed - left;
        self.repair_work = if is_done { 0 } else { self.repair_work + allowed - left };
        if self.repair_work >= limit {
            (self.repair, self.repair_work, self.finished) = (Wave::new(grid), 0, Row::ZERO);
            (self.build, self.lane, self.wear) = (None, 0, 0);
        }
    }

    /// Builds missing lanes, and replaces worn ones in turn. Tells whether it took a lane away,
    /// which invalidates the landmark bounds of searches under way.
    pub fn build(&mut self, grid: &Grid, regions: &Regions, work: &mut Work) -> bool {
        self.rows.reserve_exact(grid.len() - self.rows.len());
        let affordable = (*work / (2 * work::SWEEP)).clamp(0, (grid.len() - self.rows.len()) as Work);
        self.rows.resize(self.rows.len() + affordable as usize, Row::MAX);
        *work -= affordable * 2 * work::SWEEP;

        let mut took_lane = false;
        while *work > 0 && self.rows.len() == grid.len() {
            self.build = match self.build.take() {
                None if self.finished == Row::MAX && self.wear < lane_life(grid) => break,
                None => {
                    if std::mem::take(&mut self.finished.0[self.lane]) != 0 {
                        self.wear = self.wear.saturating_sub(lane_life(grid));
                        took_lane = true;
                    }
                    Some(Build::Choosing { next_row: grid.area.min.y, farthest: Vec::new() })
                }
                Some(Build::Choosing { next_row, mut farthest }) if next_row <= grid.area.max.y => {
                    self.choose_in_row(grid, regions, next_row, &mut farthest);
                    *work -= 2 * work::SWEEP * Work::from(grid.area.size().x);
                    Some(Build::Choosing { next_row: next_row + 1, farthest })
                }
                Some(Build::Choosing { farthest, .. }) => {
                    let mut wave = Box::new(Wave::new(grid));
                    for (_, index) in farthest.into_iter().flatten() {
                        self.rows[index as usize].0[self.lane] = 0;
                        wave.add(index, 0);
                    }
                    Some(Build::Spreading(wave))
                }
                Some(Build::Spreading(mut wave)) => {
                    let lane = Row(array::from_fn(|lane| if lane == self.lane { u16::MAX } else { 0 }));
                    if wave.spread(&mut self.rows, lane, self.scale, grid, &self.links, work) {
                        self.finished.0[self.lane] = u16::MAX;
                        self.lane = (self.lane + 1) % LANES;
                        None
                    } else {
                        Some(Build::Spreading(wave))
                    }
                }
            };
        }
        took_lane
    }

    /// Also clears the lane that is about to be built.
    fn choose_in_row(
        &mut self,
        grid: &Grid,
        regions: &Regions,
        y: i32,
        farthest: &mut Vec<Option<(f32, u32)>>,
    ) {
        let line = Area { min: grid.area.min.with_y(y), max: grid.area.max.with_y(y) };
        for (point, index) in line.points().zip(grid.index(line.min)..) {
            let row = &mut self.rows[index as usize];
            let nearest = !row.map(|entry| !entry).zip(self.finished, |entry, lane| entry & lane).largest();
            let total: u32 =
                row.zip(self.finished, |entry, lane| entry & lane).0.into_iter().map(u32::from).sum();
            // The first factor spreads the landmarks out. The second keeps them to the map's rim, where
            // they lie behind more routes.
            let (nearest, total) = (f32::from(nearest), total as f32);
            let remoteness = nearest * (total * total) * (total * total);
            row.0[self.lane] = u16::MAX;
            let Some(region) = regions.at(grid, point) else { continue };
            if farthest.len() <= region as usize {
                farthest.resize(region as usize + 1, None);
            }
            let best = &mut farthest[region as usize];
            if best.is_none_or(|(most, _)| remoteness > most) {
                *best = Some((remoteness, index));
            }
        }
    }

    pub fn bytes(&self) -> usize {
        self.rows.capacity() * size_of::<Row>() + size_of_val(&*self.repair.pending)
    }
}

/// Repairs keep the bounds valid, but each edit can loosen them. After so many, a lane is rebuilt.
fn lane_life(grid: &Grid) -> u64 {
    (grid.area.count() / 1024).max(16)
}
