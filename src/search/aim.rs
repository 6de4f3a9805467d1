//! The heuristic: a lower bound on the cost from any tile to the nearest end.
//!
//! The ends are gathered into a few *beacons*. The entrance of a link that may be a shortcut is a
//! beacon too, with a bound on the cost that remains from there.

use bevy::math::IVec2;

use super::{
    Board, Space, Work, by_board::ByBoard, goals::End, halts::Halts, landmarks::Bearing, space::Spot, work,
};
use crate::{Textbook, grid::Area};

/// With more links than this, ranking them would take longer than it saves.
const MOST_RANKED_LINKS: usize = 128;

#[derive(Clone, Copy)]
pub(super) struct Beacon {
    area: Area,
    /// The least that it costs to finish from one of its tiles.
    rest: u32,
    /// `None` if the landmarks are not to be read.
    bearing: Option<Bearing>,
}

impl Beacon {
    #[inline]
    pub fn new(board: &Board, spot: Spot, rest: u32, with_landmarks: bool) -> Self {
        let usable = board.landmarks.as_ref().filter(|landmarks| with_landmarks && landmarks.is_usable());
        let bearing = usable.map(|landmarks| match board.grid.is_open(spot.index) {
            true => landmarks.bearing(&board.grid, spot.index, rest),
            false => Bearing::NONE,
        });
        Self { area: Area::point(spot.point), rest, bearing }
    }

    fn union(self, other: Self) -> Self {
        Self {
            area: self.area.union(other.area),
            rest: self.rest.min(other.rest),
            bearing: self.bearing.zip(other.bearing).map(|(a, b)| a.union(b)),
        }
    }

    #[inline(always)]
    pub fn bound(&self, board: &Board, index: u32, point: IVec2, cost: u8) -> u64 {
        let grid = &board.grid;
        let direct =
            grid.rules.distance_to(point, self.area) * u64::from(grid.min_cost()) + u64::from(self.rest);
        match (&self.bearing, &board.landmarks) {
            // A blocked tile's landmark entries are stale.
            (Some(bearing), Some(landmarks)) if cost != 0 => {
                direct.max(landmarks.bound(index, cost, bearing))
            }
            _ => direct,
        }
    }
}

/// How beacons are turned into an estimate.
pub(super) trait Estimator: Copy {
    /// Only the fast search jumps and reads landmarks, so the others are compiled without that.
    const IS_FAST: bool = false;
    /// It does not read the point that it is given.
    const IS_BLIND: bool = false;

    /// `cost` is the tile's own, without the query's rules.
    fn estimate(self, beacons: &[(usize, Beacon)], board: &Board, index: u32, point: IVec2, cost: u8) -> u32;
}

/// The sharpest bound that the beacons give.
#[derive(Clone, Copy)]
pub(super) struct Sharpest;

impl Estimator for Sharpest {
    const IS_FAST: bool = true;

    #[inline(always)]
    fn estimate(self, beacons: &[(usize, Beacon)], board: &Board, index: u32, point: IVec2, cost: u8) -> u32 {
        let mut least = u64::from(u32::MAX);
        for (_, beacon) in beacons {
            least = least.min(beacon.bound(board, index, point, cost));
        }
        least as u32
    }
}

/// No estimate, for searches that flood.
impl Estimator for () {
    const IS_BLIND: bool = true;

    #[inline(always)]
    fn estimate(self, _: &[(usize, Beacon)], _: &Board, _: u32, _: IVec2, _: u8) -> u32 {
        0
    }
}

impl Estimator for Textbook {
    fn estimate(self, beacons: &[(usize, Beacon)], board: &Board, _: u32, point: IVec2, _: u8) -> u32 {
        if !self.estimates() {
            return 0;
        }
        let grid = &board.grid;
        let bound = |(_, beacon): &(usize, Beacon)| {
            self.distance(&grid.rules, point, beacon.area) * u64::from(grid.min_cost())
                + u64::from(beacon.rest)
        };
        (beacons.iter().map(bound).min().unwrap_or(u64::MAX) as f64 * f64::from(self.weight)) as u32
    }
}

#[derive(Default)]
pub(super) struct Aim {
    beacons: ByBoard<Beacon>,
    /// The links that are yet to be ranked, with the least known cost to finish through each.
    unranked: Vec<(usize, u32)>,
}

impl Aim {
    pub fn take(
        &mut self,
        space: &Space,
        ends: &[End],
        with_landmarks: bool,
        halts: &mut Halts,
        work: &mut Work,
    ) {
        self.beacons.clear();
        for group in ends.chunk_by(|a, b| a.goal == b.goal && a.spot.board == b.spot.board) {
            let board = group[0].spot.board;
            let beacons =
                group.iter().map(|end| Beacon::new(&space.boards()[board], end.spot, 0, with_landmarks));
            if let Some(beacon) = beacons.reduce(Beacon::union) {
                halts.add(board, beacon.area);
                self.add(board, beacon);
            }
        }
        if space.links().len() <= MOST_RANKED_LINKS {
            self.add_ranked_links(space, with_landmarks, work);
        } else {
            for link in space.links() {
                self.add(
                    link.from.board,
                    Beacon::new(&space.boards()[link.from.board], link.from, link.cost, false),
                );
            }
        }
    }

    /// Dijkstra's algorithm over the links, backwards from the ends, with bounds for distances.
    fn add_ranked_links(&mut self, space: &Space, with_landmarks: bool, work: &mut Work) {
        let links = space.links();
        let mut unranked = std::mem::take(&mut self.unranked);
        unranked.clear();
        unranked.extend(
            (0..links.len()).filter(|&link| space.cost(links[link].to) != 0).map(|link| (link, u32::MAX)),
        );
        let mut beacons_changed = true;
        loop {
            if std::mem::take(&mut beacons_changed) {
                for (link, rest) in &mut unranked {
                    *rest =
                        self.estimate_at(space, links[*link].to, Sharpest).saturating_add(links[*link].cost);
                }
                *work -= work::OPEN * unranked.len() as Work;
            }
            let best = (0..unranked.len()).min_by_key(|&position| unranked[position].1);
            let Some((link, rest)) = best.map(|position| unranked.swap_remove(position)) else { break };
            let from = links[link].from;
            // A link that promises nothing better than the beacons so far needs none of its own.
            if rest < self.estimate_at(space, from, Sharpest) {
                self.add(from.board, Beacon::new(&space.boards()[from.board], from, rest, with_landmarks));
                beacons_changed = true;
            }
        }
        self.unranked = unranked;
    }

    fn add(&mut self, board: usize, beacon: Beacon) {
        if let Some(known) = self.beacons.insert_or_pick(board, beacon, |beacon| beacon.area) {
            *known = known.union(beacon);
        }
    }

    #[inline]
    pub fn on(&self, board: usize) -> &[(usize, Beacon)] {
        self.beacons.on(board)
    }

    pub fn estimate_at(&self, space: &Space, spot: Spot, estimator: impl Estimator) -> u32 {
        estimator.estimate(
            self.on(spot.board),
            &space.boards()[spot.board],
            spot.index,
            spot.point,
            space.cost(spot),
        )
    }
}
