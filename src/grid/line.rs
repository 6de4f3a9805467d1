//! Straight lines across tiles: which tiles one crosses, and what a body moving along it touches.

use bevy::math::{DVec2, IVec2};

use super::{direction::Dir, rules::Topology};

/// Lengths closer than this count as equal.
const TOLERANCE: f64 = 1e-9;

/// The corners of a tile that is grown by `margin` on every side, in order round it.
pub(crate) fn outline(topology: Topology, margin: f64) -> impl Iterator<Item = DVec2> + Clone {
    let (corners, scale): (&[(i8, i8)], f64) = match topology {
        Topology::Hex => (&[(1, 1), (-1, 2), (-2, 1), (-1, -1), (1, -2), (2, -1)], 2.0 / 3.0),
        _ => (&[(1, 1), (-1, 1), (-1, -1), (1, -1)], 1.0),
    };
    corners.iter().map(move |&(x, y)| DVec2::new(x.into(), y.into()) * scale * (0.5 + margin))
}

/// A straight line between two lattice positions.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Line {
    pub topology: Topology,
    pub from: DVec2,
    pub to: DVec2,
}

/// A line's passage through one tile.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Crossing {
    pub tile: IVec2,
    /// The fractions of the line at which it enters and leaves the tile.
    pub span: (f64, f64),
}

impl Line {
    pub fn length(self) -> f64 {
        self.topology.length(self.to - self.from)
    }

    /// The tiles that the line crosses, in order. Through the very corner of a square it passes
    /// diagonally.
    pub fn crossings(self) -> impl Iterator<Item = Crossing> {
        let run = self.to - self.from;
        let mut next = Some((self.topology.tile_at(self.from), 0.0));
        std::iter::from_fn(move || {
            let (tile, entry) = next?;
            let (mut exit, mut step) = (f64::INFINITY, IVec2::ZERO);
            for offset in self.topology.edges().into_iter().map(Dir::offset) {
                let speed = self.topology.dot(run, offset.as_dvec2());
                if speed > TOLERANCE {
                    let start = self.topology.dot(self.from - tile.as_dvec2(), offset.as_dvec2());
                    let at = (0.5 - start) / speed;
                    if at < exit - TOLERANCE {
                        (exit, step) = (at, offset);
                    } else if at < exit + TOLERANCE && self.topology != Topology::Hex {
                        step += offset;
                    }
                }
            }
            next = (exit < 1.0 - TOLERANCE).then(|| (tile + step, exit));
            Some(Crossing { tile, span: (entry, exit.min(1.0)) })
        })
    }

    /// The first obstacle that a body of `radius`, at most half a tile, touches along the line.
    pub fn first_hit(self, radius: f64, is_obstacle: impl Fn(IVec2) -> bool) -> Option<IVec2> {
        self.crossings().find_map(|Crossing { tile, .. }| {
            let mut near = self.topology.surroundings().into_iter().map(|dir| tile + dir.offset());
            is_obstacle(tile)
                .then_some(tile)
                .or_else(|| near.find(|&other| is_obstacle(other) && self.hits(other, radius)))
        })
    }

    /// Clips the line against each edge of the tile, pushed out by `radius`.
    fn hits(self, tile: IVec2, radius: f64) -> bool {
        let (mut enter, mut leave) = (0.0_f64, 1.0_f64);
        for normal in self.topology.edges().into_iter().map(|dir| dir.offset().as_dvec2()) {
            let outside = self.topology.dot(self.from - tile.as_dvec2(), normal) - 0.5 - radius;
            let speed = self.topology.dot(self.to - self.from, normal);
            if speed > TOLERANCE {
                leave = leave.min(-outside / speed);
            } else if speed < -TOLERANCE {
                enter = enter.max(-outside / speed);
            } else if outside > -TOLERANCE {
                return false;
            }
        }
        enter < leave - TOLERANCE
    }
}
