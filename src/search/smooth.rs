//! Any-angle smoothing: pulls a route taut round the corners beside it.
//!
//! The route is cut into stretches of one tile cost. In each, dearer tiles count as walls, and the
//! shortest chain of clear lines is found among its own turning points and the nearby corners. The
//! taut route passes corners that the first did not, so that is done again.

use bevy::math::{DVec2, IVec2, Vec2};

use super::{Board, Question, Segment, Space, Via, Work, overlay::Overlay, work};
use crate::grid::{Dir, Line, Site, Topology, outline};

const PASSES: usize = 3;
/// How many earlier points, and their own predecessors, each point tries to join.
const LOOK_BACK: usize = 10;
/// How many obstacles in a row a leg tries to get round.
const DETOURS: usize = 3;
/// Corners are rounded this much wider than the body, so that rounding errors never touch them.
const SLACK: f64 = 1.0 / 512.0;

/// A point of a smoothed route. There is at least one in each tile that it crosses.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Waypoint {
    pub site: Site,
    /// From the centre of the tile.
    pub offset: Vec2,
    /// Its share of the tile route's cost.
    pub cost: u32,
    pub link: Option<u64>,
}

/// A point that the route might pass, with the shortest known way there.
#[derive(Clone, Copy)]
struct Candidate {
    position: DVec2,
    length: f64,
    previous: usize,
}

/// One stretch's view of its board.
#[derive(Clone, Copy)]
struct Ground<'a> {
    board: &'a Board,
    overlay: &'a Overlay,
    cost: u8,
    /// The stretch may begin and end on tiles that it could not cross.
    ends: [IVec2; 2],
    radius: f64,
}

impl Ground<'_> {
    fn topology(self) -> Topology {
        self.board.grid.rules.topology
    }

    fn line(self, from: DVec2, to: DVec2) -> Line {
        Line { topology: self.topology(), from, to }
    }

    fn is_obstacle(self, tile: IVec2) -> bool {
        let grid = &self.board.grid;
        grid.index_of(tile).is_none_or(|index| {
            let id = self.board.base + index;
            let cost = self.overlay.cost(id, grid.cost(index));
            let avoided = cost > self.cost || self.overlay.ends_move(id);
            cost == 0 || !grid.fence(index).edges().is_empty() || (avoided && !self.ends.contains(&tile))
        })
    }

    /// Where a body rounds those corners of an obstacle that no other obstacle shares.
    fn outer_corners(self, tile: IVec2) -> impl Iterator<Item = DVec2> {
        let topology = self.topology();
        let is_outer = move |corner: DVec2| {
            let shares = |offset: &IVec2| topology.length(offset.as_dvec2() - corner) < 0.75;
            !topology
                .surroundings()
                .into_iter()
                .map(Dir::offset)
                .filter(shares)
                .any(|offset| self.is_obstacle(tile + offset))
        };
        let corners = outline(topology, 0.0).zip(outline(topology, self.radius + SLACK));
        corners.filter(move |&(corner, _)| is_outer(corner)).map(move |(_, wide)| tile.as_dvec2() + wide)
    }
}

#[derive(Default)]
pub(super) struct Smoother {
    waypoints: Vec<Waypoint>,
    turns: Vec<DVec2>,
    candidates: Vec<Candidate>,
    /// The corners beside one leg, each after how far along the leg it lies.
    corners: Vec<(f64, DVec2)>,
    options: Vec<(f64, usize)>,
}

impl Smoother {
    pub fn smooth(
        &mut self,
        space: &Space,
        overlay: &Overlay,
        question: &Question,
        segments: &[Segment],
        radius: f64,
        work: &mut Work,
    ) -> &[Waypoint] {
        self.waypoints.clear();
        let tile_cost = |segment: &Segment| match segment.via {
            Via::Step(dir) => {
                space.board_at(segment.end).map(|board| segment.step_cost / board.grid.rules.step(dir))
            }
            Via::Link(_) => None,
        };
        let (mut from, mut offset) = (question.start, question.start_offset);
        for stretch in segments.chunk_by(|a, b| tile_cost(a).is_some() && tile_cost(a) == tile_cost(b)) {
            let last = stretch[stretch.len() - 1];
            if let Via::Link(link) = last.via {
                self.waypoints.push(Waypoint {
                    site: last.end,
                    offset: Vec2::ZERO,
                    cost: last.step_cost,
                    link: Some(link),
                });
            } else if let Some((board, cost)) = space.board_at(from).zip(tile_cost(&last)) {
                let ground = Ground {
                    board,
                    overlay,
                    cost: cost as u8,
                    ends: [from.point, last.end.point],
                    radius: radius.max(SLACK),
                };
                self.turns.clear();
                self.turns.extend((offset != Vec2::ZERO).then(|| from.point.as_dvec2() + offset.as_dvec2()));
                self.turns.push(from.point.as_dvec2());
                self.turns.extend(stretch.iter().map(|segment| segment.end.point.as_dvec2()));
                for _ in 0..PASSES {
                    if self.turns.len() <= 2 || !self.pull_taut(ground, work) {
                        break;
                    }
                }
                let total = stretch.iter().map(|segment| segment.steps * segment.step_cost).sum();
                self.emit(ground, from, total);
            }
            (from, offset) = (last.end, Vec2::ZERO);
        }
        &self.waypoints
    }

    /// Replaces the turning points by the shortest chain of candidates. Tells whether that gained.
    fn pull_taut(&mut self, ground: Ground, work: &mut Work) -> bool {
        self.candidates.clear();
        self.candidates.push(Candidate { position: self.turns[0], length: 0.0, previous: 0 });
        let (mut last_turn, mut old_length) = (0, 0.0);
        for leg in 1..self.turns.len() {
            let line = ground.line(self.turns[leg - 1], self.turns[leg]);
            old_length += line.length();
            self.gather_corners(ground, line);
            for corner in 0..self.corners.len() {
                let (candidate, _) = self.join(ground, self.corners[corner].1, last_turn, false, work);
                self.candidates.extend(candidate);
            }
            let (mut turn, mut obstacle) = self.join(ground, line.to, last_turn, true, work);
            // What is in the way of a longer shortcut need not be beside the route.
            for _ in 0..DETOURS {
                let Some(tile) = obstacle else { break };
                let known = self.candidates.len();
                for corner in ground.outer_corners(tile) {
                    if !self.candidates.iter().rev().take(LOOK_BACK).any(|other| other.position == corner) {
                        let (candidate, _) = self.join(ground, corner, last_turn, false, work);
                        self.candidates.extend(candidate);
                    }
                }
                if self.candidates.len() == known {
                    break;
                }
                (turn, obstacle) = self.join(ground, line.to, last_turn, true, work);
            }
            last_turn = self.candidates.len();
            self.candidates.extend(turn);
        }
        *work -= (old_length * work::SIGHT as f64) as Work;
        self.turns.clear();
        let chain =
            std::iter::successors(Some(last_turn), |&at| (at != 0).then(|| self.candidates[at].previous));
        self.turns.extend(chain.map(|at| self.candidates[at].position));
        self.turns.reverse();
        self.turns.dedup();
        self.candidates[last_turn].length < old_length - SLACK
    }

    fn gather_corners(&mut self, ground: Ground, leg: Line) {
        let topology = ground.topology();
        let around = |tile: IVec2| topology.surroundings().into_iter().map(move |dir| tile + dir.offset());
        let obstacles = leg
            .crossings()
            .flat_map(|crossing| around(crossing.tile))
            .filter(|&tile| ground.is_obstacle(tile));
        let corners = obstacles
            .flat_map(|tile| ground.outer_corners(tile))
            .filter(|&corner| corner != leg.from && corner != leg.to);
        self.corners.clear();
        self.corners
            .extend(corners.map(|corner| (topology.dot(corner - leg.from, leg.to - leg.from), corner)));
        self.corners.sort_by(|a, b| a.0.total_cmp(&b.0).then(a.1.x.total_cmp(&b.1.x)));
        self.corners.dedup();
    }

    /// The shortest way to `position` from a recent candidate, and what blocked the last shorter one.
    /// The end of a leg is known to join `last_turn`, its beginning.
    fn join(
        &mut self,
        ground: Ground,
        position: DVec2,
        last_turn: usize,
        ends_leg: bool,
        work: &mut Work,
    ) -> (Option<Candidate>, Option<IVec2>) {
        let candidates = &self.candidates;
        let recent = (candidates.len().saturating_sub(LOOK_BACK)..candidates.len()).chain([last_turn]);
        let line_from = |other: usize| ground.line(candidates[other].position, position);
        self.options.clear();
        self.options.extend(
            recent
                .flat_map(|other| [other, candidates[other].previous])
                .map(|other| (candidates[other].length + line_from(other).length(), other)),
        );
        self.options.sort_by(|a, b| a.0.total_cmp(&b.0).then(a.1.cmp(&b.1)));
        self.options.dedup();
        let mut obstacle = None;
        for &(length, previous) in &self.options {
            if !(ends_leg && previous == last_turn) {
                let line = line_from(previous);
                let hit = line.first_hit(ground.radius, |tile| ground.is_obstacle(tile));
                let end = hit.map_or(line.to, |tile| tile.as_dvec2());
                *work -= (ground.line(line.from, end).length() * work::SIGHT as f64) as Work;
                if hit.is_some() {
                    obstacle = hit;
                    continue;
                }
            }
            return (Some(Candidate { position, length, previous }), obstacle);
        }
        (None, obstacle)
    }

    /// Adds a waypoint for each turn and each tile crossed, and shares `cost` out by distance.
    fn emit(&mut self, ground: Ground, from: Site, cost: u32) {
        let lines = || self.turns.windows(2).map(|ends| ground.line(ends[0], ends[1]));
        let total_length: f64 = lines().map(Line::length).sum();
        let (mut walked, mut charged, mut last_tile) = (0.0, 0, from.point);
        for line in lines() {
            let mut crossings = line.crossings().peekable();
            while let Some(crossing) = crossings.next() {
                let is_last = crossings.peek().is_none();
                // A turn can lie on an edge, and then the next line may begin in the other tile.
                if std::mem::replace(&mut last_tile, crossing.tile) == crossing.tile && !is_last {
                    continue;
                }
                let fraction = if is_last { 1.0 } else { crossing.span.0.midpoint(crossing.span.1) };
                let due =
                    ((walked + fraction * line.length()) / total_length * f64::from(cost)).round() as u32;
                let due = due.clamp(charged, cost);
                let offset = line.from.lerp(line.to, fraction) - crossing.tile.as_dvec2();
                self.waypoints.push(Waypoint {
                    site: from.at(crossing.tile),
                    offset: offset.as_vec2(),
                    cost: due - charged,
                    link: None,
                });
                charged = due;
            }
            walked += line.length();
        }
    }
}
