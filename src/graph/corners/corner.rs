//! One node of the corner graph, and its edges.

use std::ops::Range;

use bevy::math::{IVec2, U8Vec2};

use crate::{
    graph::{
        jps::{Edge, Jumps, LONGEST_JUMP},
        landmarks::Row,
        tiles::Grid,
        work::{self, Work},
    },
    grid::{Area, Dir, DirSet},
};

/// A corner lists few more edges than these along one direction.
const ENOUGH_EDGES: u32 = 16;

/// All that a search reads of a corner but its edges, in one cache line.
#[derive(Clone, Copy)]
#[repr(align(64))]
pub(crate) struct Corner {
    /// A copy of its landmark entries, with the cost of its tile. That is 0 while it has none.
    pub(super) entries: Row,
    pub(super) cost: u8,
    pub index: u32,
    pub point: IVec2,
    /// Where its edges begin among all.
    pub first_edge: u32,
    pub(super) scan: Scan,
}

/// What the scans from a corner found.
#[derive(Clone, Copy, Default, PartialEq, Debug)]
pub(super) struct Scan {
    /// The directions of arrival after which its edges are listed.
    pub arrivals: DirSet,
    /// How many of its edges come before those of each arrival, and how many there are.
    pub starts: [u8; 9],
    /// How far they looked, down and up each axis.
    reach: [U8Vec2; 2],
    /// Some jump went on beyond that, without a place to land.
    is_open_ended: bool,
}

/// An edge as a search follows it.
#[derive(Clone, Copy)]
pub(crate) struct ListedEdge {
    pub cost: u32,
    /// Its target, whether that is a corner, and its last direction. A grid with jumps has under 2^28 indices.
    bits: u32,
}

impl ListedEdge {
    /// That of an edge from `point`. `slot_at` names the corner on a tile.
    #[inline(always)]
    pub fn new(grid: &Grid, point: IVec2, edge: Edge, slot_at: impl FnOnce(IVec2) -> Option<u32>) -> Self {
        let end = point + edge.offset();
        let index = grid.index(end);
        Self {
            cost: edge.length(|dir| grid.length(dir)) * u32::from(grid.cost_of_open(index)),
            bits: slot_at(end).map_or(index << 4, |slot| slot << 4 | 8) | edge.last.index() as u32,
        }
    }

    /// The slot of a corner, or else the index of a tile.
    #[inline(always)]
    pub fn target(self) -> u32 {
        self.bits >> 4
    }

    #[inline(always)]
    pub fn is_to_corner(self) -> bool {
        self.bits & 8 != 0
    }

    #[inline(always)]
    pub fn last(self) -> Dir {
        Dir::from_index(self.bits as u8)
    }
}

impl Corner {
    pub(super) fn new(index: u32, point: IVec2) -> Self {
        Self { entries: Row::MAX, cost: 0, index, point, first_edge: 0, scan: Scan::default() }
    }

    #[inline(always)]
    pub fn entries(&self) -> Option<(&Row, u8)> {
        (self.cost != 0).then_some((&self.entries, self.cost))
    }

    /// A rectangle that holds every tile whose jumps its edges were made from, and the ends of those.
    #[inline(always)]
    pub(super) fn scanned(&self) -> Area {
        let [down, up] = self.scan.reach.map(|reach| reach.as_ivec2());
        Area { min: self.point - down, max: self.point + up }
    }

    /// Where the edges are that may follow an arrival, if they are listed.
    #[inline(always)]
    pub fn edges(&self, arrival: Dir) -> Option<Range<usize>> {
        let start = |arrival: usize| self.first_edge as usize + usize::from(self.scan.starts[arrival]);
        self.scan.arrivals.has(arrival).then(|| start(arrival.index())..start(arrival.index() + 1))
    }

    /// Whether its edges may pass over or by some of `area`.
    #[inline(always)]
    pub fn may_pass(&self, area: Area) -> bool {
        self.scanned().meets(area) | self.scan.is_open_ended
    }
}

impl Scan {
    /// Scans from a corner after each arrival that turns there, and adds what it finds to `edges`, which is empty.
    pub fn new(grid: &Grid, jumps: &Jumps, point: IVec2, edges: &mut Vec<Edge>, work: &mut Work) -> Self {
        let (index, mut scan, mut all_dirs) = (grid.index(point), Self::default(), DirSet::NONE);
        for arrival in Dir::ALL {
            let known = edges.len();
            if jumps.turning_arrivals(index).has(arrival) {
                let dirs = jumps.jump_directions(grid, index, Some(arrival));
                jumps.scan(grid, point, dirs, &(), ENOUGH_EDGES, work, |edge| edges.push(edge));
                if edges.len() > u8::MAX.into() {
                    edges.truncate(known);
                } else {
                    scan.arrivals |= DirSet::of(arrival);
                    all_dirs |= dirs;
                }
            }
            scan.starts[arrival.index() + 1] = edges.len() as u8;
        }
        let mut scanned = Area::point(IVec2::ZERO);
        for dir in all_dirs {
            for line in jumps.sight_lines(grid, index, dir, edges) {
                *work -= work::SCAN;
                scanned = scanned.union(Area::point(line.offset()));
                scan.is_open_ended |= line.first_steps.max(line.last_steps) == LONGEST_JUMP;
            }
        }
        Self { reach: [-scanned.min, scanned.max].map(IVec2::as_u8vec2), ..scan }
    }
}
