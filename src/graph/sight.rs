//! Lines of sight.

use bevy::math::{DVec2, IVec2};

use super::tiles::Grid;
use crate::grid::{Crossing, Dir, DirSet, Line, StepRules, Topology};

impl Grid {
    /// Whether nothing stands between the centres of two tiles, across the seam if that is shorter. The tiles
    /// themselves may be blocked, and corners and closed edges count as they do for a step.
    pub fn is_in_sight(&self, from: IVec2, to: IVec2) -> bool {
        let StepRules { topology, wrap, .. } = &self.rules;
        if wrap.is_none() {
            return self.is_line_clear(from, to);
        }
        let (from, to) = (wrap.fold(from), wrap.fold(to));
        let (mut images, apart) =
            (wrap.shifts().map(|shift| to + shift), |image| topology.length_squared(image - from));
        let nearest = images.clone().map(apart).min();
        images.any(|image| Some(apart(image)) == nearest && self.is_line_clear(from, image))
    }

    fn is_line_clear(&self, from: IVec2, to: IVec2) -> bool {
        let (topology, target) = (self.rules.topology, self.index_of(to));
        let sees = |nudge: DVec2| {
            let line = Line { topology, from: from.as_dvec2() + nudge, to: to.as_dvec2() + nudge };
            let mut last = from;
            line.crossings().skip(1).all(|Crossing { tile, .. }| {
                let previous = std::mem::replace(&mut last, tile);
                Dir::from_offset(tile - previous).zip(self.index_of(previous)).is_some_and(|(dir, index)| {
                    self.lets_through(index, dir, |index| self.is_open(index) || Some(index) == target)
                })
            })
        };
        if topology == Topology::Hex {
            // A line can run along the edge between two hexes. One clear side is enough.
            let nudge = DVec2::new(1e-4, 3e-4);
            sees(nudge) || sees(-nudge)
        } else {
            sees(DVec2::ZERO)
        }
    }

    /// Whether a line can pass from a tile into one that touches it, if `is_open` names the open tiles.
    pub(super) fn lets_through(&self, index: u32, dir: Dir, is_open: impl Fn(u32) -> bool) -> bool {
        let is_open = |&dir: &Dir| is_open(self.next(index, dir));
        let is_clear = if self.rules.topology == Topology::Hex || DirSet::AXES.has(dir) {
            self.rules.topology.edges().has(dir) && is_open(&dir)
        } else {
            let open = dir.sides().into_iter().chain([dir]).filter(is_open).collect();
            StepRules { topology: Topology::Eight, ..self.rules }.moves_among(open).has(dir)
        };
        is_clear && !(self.has_fences() && self.is_fenced(index, dir))
    }
}
