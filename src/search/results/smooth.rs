//! Any-angle smoothing by string pulling: pulls a route taut round the corners beside it.
//!
//! The route is cut into stretches of one tile cost. In each, dearer tiles count as walls, and the
//! shortest chain of clear lines is found among its own bends and the nearby corners. The
//! taut route passes corners that the first did not, so that is done again.

use bevy::math::{DVec2, IVec2, Vec2};

use super::route::{Segment, Via, Waypoint};
use crate::{
    graph::{NavGraph, NavGrid, QueryFilter, Work, work},
    grid::{Dir, Line, Site, Topology, outline},
    search::query::SearchQuery,
};

const PASSES: usize = 3;
/// How many earlier points, and their own predecessors, each point tries to join.
const LOOK_BACK: usize = 10;
/// How many obstacles in a row a leg tries to get round.
const DETOURS: usize = 3;
/// Corners are rounded this much wider than the body, so that rounding errors never touch them.
const SLACK: f64 = 1.0 / 512.0;

/// A point that the route might pass, with the shortest known way there.
#[derive(Clone, Copy)]
struct Candidate {
    position: DVec2,
    length: f64,
    previous: usize,
}

/// What a line must keep clear of on one stretch.
#[derive(Clone, Copy)]
struct Clearance<'a> {
    nav_grid: &'a NavGrid,
    filter: &'a QueryFilter,
    cost: u8,
    /// The stretch may begin and end on tiles that it could not cross.
    ends: [IVec2; 2],
    radius: f64,
}

impl Clearance<'_> {
    fn topology(self) -> Topology {
        self.nav_grid.grid.rules.topology
    }

    fn line(self, from: DVec2, to: DVec2) -> Line {
        Line { topology: self.topology(), from, to }
    }

    fn is_obstacle(self, tile: IVec2) -> bool {
        let NavGrid { grid, map, .. } = self.nav_grid;
        let tile = grid.rules.wrap.fold(tile);
        grid.index_of(tile).is_none_or(|index| {
            let marks = self.filter.at(Site { map: *map, point: tile });
            let cost = marks.cost(grid.cost(index));
            let is_avoided = (cost > self.cost || marks.ends_move()) && !self.ends.contains(&tile);
            cost == 0 || is_avoided || grid.has_exception(index) || !grid.fence(index).edges().is_empty()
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
pub(crate) struct Smoother {
    waypoints: Vec<Waypoint>,
    bends: Vec<DVec2>,
    candidates: Vec<Candidate>,
    /// The corners beside one leg, each after how far along the leg it lies.
    corners: Vec<(f64, DVec2)>,
    options: Vec<(f64, usize)>,
}

impl Smoother {
    /// Each turn is smoothed by itself, so that it ends where it did. `turn_ends` then counts waypoints.
    pub fn smooth(
        &mut self,
        graph: &NavGraph,
        query: &SearchQuery,
        mut segments: &[Segment],
        turn_ends: &mut [u32],
        radius: f64,
        work: &mut Work,
    ) -> &[Waypoint] {
        self.waypoints.clear();
        let (mut start, mut steps) = ((query.start, query.start_offset), 0);
        for end in turn_ends {
            let is_in_turn = |segment: &&Segment| {
                let is_in_turn = steps < *end;
                steps += if is_in_turn { segment.steps } else { 0 };
                is_in_turn
            };
            let turn;
            (turn, segments) = segments.split_at(segments.iter().take_while(is_in_turn).count());
            self.add(graph, query, &mut start, turn, radius, work);
            *end = self.waypoints.len() as u32;
        }
        self.add(graph, query, &mut start, segments, radius, work);
        &self.waypoints
    }

    /// Adds the waypoints of some segments from `start`, which is a tile and an offset in it, and moves that to their end.
    fn add(
        &mut self,
        graph: &NavGraph,
        query: &SearchQuery,
        start: &mut (Site, Vec2),
        segments: &[Segment],
        radius: f64,
        work: &mut Work,
    ) {
        let tile_cost = |segment: &Segment| match segment.via {
            Via::Link(_) => None,
            _ => Some(graph.nav_grid_at(segment.end)?.cost_at(segment.end.point, &query.filter)),
        };
        for stretch in segments.chunk_by(|a, b| tile_cost(a).is_some() && tile_cost(a) == tile_cost(b)) {
            let (last, (from, offset)) = (stretch[stretch.len() - 1], *start);
            if let Via::Link(link) = last.via {
                self.waypoints.push(Waypoint {
                    site: last.end,
                    offset: Vec2::ZERO,
                    cost: last.step_cost,
                    tile_cost: 0,
                    link: Some(link),
                });
            } else if let Some((nav_grid, cost)) = graph.nav_grid_at(from).zip(tile_cost(&last)) {
                let clearance = Clearance {
                    nav_grid,
                    filter: &query.filter,
                    cost,
                    ends: [from.point, last.end.point],
                    radius: radius.max(SLACK),
                };
                self.bends.clear();
                self.bends.extend((offset != Vec2::ZERO).then(|| from.point.as_dvec2() + offset.as_dvec2()));
                self.bends.push(from.point.as_dvec2());
                // A stretch goes straight on across the seam, and its waypoints are folded afterwards.
                self.bends.extend(stretch.iter().scan(from.point, |point, segment| {
                    *point += segment.via.dir()?.offset() * segment.steps as i32;
                    Some(point.as_dvec2())
                }));
                for _ in 0..PASSES {
                    if self.bends.len() <= 2 || !self.pull_taut(clearance, work) {
                        break;
                    }
                }
                let total = stretch.iter().map(|segment| segment.steps * segment.step_cost).sum();
                self.emit(clearance, from, total);
            }
            *start = (last.end, Vec2::ZERO);
        }
    }

    /// Replaces the bends by the shortest chain of candidates. Tells whether that gained.
    fn pull_taut(&mut self, clearance: Clearance, work: &mut Work) -> bool {
        self.candidates.clear();
        self.candidates.push(Candidate { position: self.bends[0], length: 0.0, previous: 0 });
        let (mut last_bend, mut old_length) = (0, 0.0);
        for leg in 1..self.bends.len() {
            let line = clearance.line(self.bends[leg - 1], self.bends[leg]);
            old_length += line.length();
            self.gather_corners(clearance, line);
            for corner in 0..self.corners.len() {
                let (candidate, _) = self.join(clearance, self.corners[corner].1, last_bend, false, work);
                self.candidates.extend(candidate);
            }
            let (mut bend, mut obstacle) = self.join(clearance, line.to, last_bend, true, work);
            // What is in the way of a longer shortcut need not be beside the route.
            for _ in 0..DETOURS {
                let Some(tile) = obstacle else { break };
                let known = self.candidates.len();
                for corner in clearance.outer_corners(tile) {
                    if !self.candidates.iter().rev().take(LOOK_BACK).any(|other| other.position == corner) {
                        let (candidate, _) = self.join(clearance, corner, last_bend, false, work);
                        self.candidates.extend(candidate);
                    }
                }
                if self.candidates.len() == known {
                    break;
                }
                (bend, obstacle) = self.join(clearance, line.to, last_bend, true, work);
            }
            last_bend = self.candidates.len();
            self.candidates.extend(bend);
        }
        *work -= (old_length * work::SIGHT as f64) as Work;
        self.bends.clear();
        let chain =
            std::iter::successors(Some(last_bend), |&at| (at != 0).then(|| self.candidates[at].previous));
        self.bends.extend(chain.map(|at| self.candidates[at].position));
        self.bends.reverse();
        self.bends.dedup();
        self.candidates[last_bend].length < old_length - SLACK
    }

    fn gather_corners(&mut self, clearance: Clearance, leg: Line) {
        let topology = clearance.topology();
        let around = |tile: IVec2| topology.surroundings().into_iter().map(move |dir| tile + dir.offset());
        let obstacles = leg
            .crossings()
            .flat_map(|crossing| around(crossing.tile))
            .filter(|&tile| clearance.is_obstacle(tile));
        let corners = obstacles
            .flat_map(|tile| clearance.outer_corners(tile))
            .filter(|&corner| corner != leg.from && corner != leg.to);
        self.corners.clear();
        self.corners
            .extend(corners.map(|corner| (topology.dot(corner - leg.from, leg.to - leg.from), corner)));
        self.corners.sort_by(|a, b| a.0.total_cmp(&b.0).then(a.1.x.total_cmp(&b.1.x)));
        self.corners.dedup();
    }

    /// The shortest way to `position` from a recent candidate, and what blocked the last shorter one.
    /// The end of a leg is known to join `last_bend`, its beginning.
    fn join(
        &mut self,
        clearance: Clearance,
        position: DVec2,
        last_bend: usize,
        ends_leg: bool,
        work: &mut Work,
    ) -> (Option<Candidate>, Option<IVec2>) {
        let candidates = &self.candidates;
        let recent = (candidates.len().saturating_sub(LOOK_BACK)..candidates.len()).chain([last_bend]);
        let line_from = |other: usize| clearance.line(candidates[other].position, position);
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
            if !(ends_leg && previous == last_bend) {
                let line = line_from(previous);
                let hit = line.first_hit(clearance.radius, |tile| clearance.is_obstacle(tile));
                let end = hit.map_or(line.to, |tile| tile.as_dvec2());
                *work -= (clearance.line(line.from, end).length() * work::SIGHT as f64) as Work;
                if hit.is_some() {
                    obstacle = hit;
                    continue;
                }
            }
            return (Some(Candidate { position, length, previous }), obstacle);
        }
        (None, obstacle)
    }

    /// Adds a waypoint for each bend and each tile crossed, and shares `cost` out by distance.
    fn emit(&mut self, clearance: Clearance, from: Site, cost: u32) {
        let lines = || self.bends.windows(2).map(|ends| clearance.line(ends[0], ends[1]));
        let total_length: f64 = lines().map(Line::length).sum();
        let (mut walked, mut charged, mut last_tile) = (0.0, 0, from.point);
        for line in lines() {
            let mut crossings = line.crossings().peekable();
            while let Some(crossing) = crossings.next() {
                let is_last = crossings.peek().is_none();
                // A bend can lie on an edge, and then the next line may begin in the other tile.
                if std::mem::replace(&mut last_tile, crossing.tile) == crossing.tile && !is_last {
                    continue;
                }
                let fraction = if is_last { 1.0 } else { crossing.span.0.midpoint(crossing.span.1) };
                let due =
                    ((walked + fraction * line.length()) / total_length * f64::from(cost)).round() as u32;
                let due = due.clamp(charged, cost);
                let offset = line.from.lerp(line.to, fraction) - crossing.tile.as_dvec2();
                self.waypoints.push(Waypoint {
                    site: from.at(clearance.nav_grid.grid.rules.wrap.fold(crossing.tile)),
                    offset: offset.as_vec2(),
                    cost: due - charged,
                    tile_cost: clearance.cost,
                    link: None,
                });
                charged = due;
            }
            walked += line.length();
        }
    }
}
