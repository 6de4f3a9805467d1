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

#[derive(Clone, Copy)]
struct Candidate {
    position: DVec2,
    /// How far along the route it lies, which is the order in which candidates may be visited.
    along: f64,
    /// A turning point of the route, which is known to join the one before it.
    is_turn: bool,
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
}

#[derive(Default)]
pub(super) struct Smoother {
    waypoints: Vec<Waypoint>,
    turns: Vec<DVec2>,
    candidates: Vec<Candidate>,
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

    /// Lists the turning points, and the outer corners of the obstacles beside the lines between.
    fn gather_candidates(&mut self, ground: Ground) {
        let topology = ground.topology();
        let candidate = |position, along, is_turn| Candidate {
            position,
            along,
            is_turn,
            length: f64::INFINITY,
            previous: 0,
        };
        self.candidates.clear();
        self.candidates.push(candidate(self.turns[0], 0.0, true));
        for (number, ends) in self.turns.windows(2).enumerate() {
            let (first, run) = (self.candidates.len(), ends[1] - ends[0]);
            for crossing in ground.line(ends[0], ends[1]).crossings() {
                let around = topology.surroundings().into_iter().map(|dir| crossing.tile + dir.offset());
                for tile in around.filter(|&tile| ground.is_obstacle(tile)) {
                    for (corner, wide) in outline(topology, 0.0).zip(outline(topology, ground.radius + SLACK))
                    {
                        let shares = |dir: &Dir| topology.length(dir.offset().as_dvec2() - corner) < 0.75;
                        let mut sharing = topology.surroundings().into_iter().filter(shares);
                        let position = tile.as_dvec2() + wide;
                        let recent = &self.candidates[first.max(self.candidates.len().saturating_sub(32))..];
                        if !sharing.any(|dir| ground.is_obstacle(tile + dir.offset()))
                            && !recent.iter().any(|known| known.position == position)
                            && !ends.contains(&position)
                        {
                            let fraction = topology.dot(position - ends[0], run) / topology.dot(run, run);
                            self.candidates.push(candidate(
                                position,
                                number as f64 + fraction.clamp(0.0, 1.0),
                                false,
                            ));
                        }
                    }
                }
            }
            self.candidates[first..].sort_by(|a, b| a.along.total_cmp(&b.along));
            self.candidates.push(candidate(ends[1], number as f64 + 1.0, true));
        }
    }

    /// Replaces the turning points by the shortest chain of candidates. Tells whether that gained.
    fn pull_taut(&mut self, ground: Ground, work: &mut Work) -> bool {
        let old_length: f64 = self.turns.windows(2).map(|ends| ground.line(ends[0], ends[1]).length()).sum();
        *work -= (old_length * work::SIGHT as f64) as Work;
        self.gather_candidates(ground);
        self.candidates[0].length = 0.0;
        let mut last_turn = 0;
        for current in 1..self.candidates.len() {
            let Candidate { position, is_turn, .. } = self.candidates[current];
            let recent = (current.saturating_sub(LOOK_BACK)..current).chain([last_turn]);
            let earlier = recent.flat_map(|other| [other, self.candidates[other].previous]);
            self.options.clear();
            self.options.extend(earlier.map(|other| {
                let from = self.candidates[other];
                (from.length + ground.line(from.position, position).length(), other)
            }));
            self.options.sort_by(|a, b| a.0.total_cmp(&b.0).then(a.1.cmp(&b.1)));
            self.options.dedup();
            let joins = |&&(length, other): &&(f64, usize)| {
                (is_turn && other == last_turn)
                    || length.is_finite() && {
                        let line = ground.line(self.candidates[other].position, position);
                        let (clear, crossed) = line.is_clear(ground.radius, |tile| ground.is_obstacle(tile));
                        *work -= work::SIGHT * Work::from(crossed);
                        clear
                    }
            };
            if let Some(&(length, previous)) = self.options.iter().find(joins) {
                self.candidates[current] = Candidate { length, previous, ..self.candidates[current] };
            }
            if is_turn {
                last_turn = current;
            }
        }
        self.turns.clear();
        let chain =
            std::iter::successors(Some(last_turn), |&at| (at != 0).then(|| self.candidates[at].previous));
        self.turns.extend(chain.map(|at| self.candidates[at].position));
        self.turns.reverse();
        self.turns.dedup();
        self.candidates[last_turn].length < old_length - SLACK
    }

    /// Adds a waypoint for each turn and each tile crossed, and shares `cost` out by distance.
    fn emit(&mut self, ground: Ground, from: Site, cost: u32) {
        let lines = || self.turns.windows(2).map(|ends| ground.line(ends[0], ends[1]));
        let total_length: f64 = lines().map(Line::length).sum();
        let (mut walked, mut charged) = (0.0, 0);
        for line in lines() {
            let mut crossings = line.crossings().enumerate().peekable();
            while let Some((number, crossing)) = crossings.next() {
                let is_last = crossings.peek().is_none();
                if number == 0 && !is_last {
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
