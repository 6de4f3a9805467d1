//! The jump points that lie next on the canonical routes from a tile.
//!
//! A leading jump lands wherever a trailing one beside it would. Such a tile is no place to turn in its own right,
//! so a scan goes on through it (*intermediate pruning*; Harabor and Grastien, "Improving Jump Point Search", 2014).

use bevy::math::IVec2;

use super::{
    Jumps,
    distances::{JumpDistances, LONGEST_JUMP, LONGEST_LEAD},
};
use crate::{
    graph::{
        pages::{PAGE, steps_to_rim},
        tiles::Grid,
        work::{self, Work},
    },
    grid::{Dir, DirSet},
};

/// Some steps in one direction, and then perhaps some in a direction beside it. All cost the same.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) struct Edge {
    pub first: Dir,
    pub first_steps: u8,
    /// The direction in which it arrives, even if it takes no further steps.
    pub last: Dir,
    pub last_steps: u8,
}

impl Edge {
    #[inline(always)]
    pub const fn straight(dir: Dir, steps: u8) -> Self {
        Self { first: dir, first_steps: steps, last: dir, last_steps: 0 }
    }

    #[inline(always)]
    pub fn offset(self) -> IVec2 {
        self.first.offset() * i32::from(self.first_steps) + self.last.offset() * i32::from(self.last_steps)
    }

    /// Whether it goes no other way than `dir`.
    pub fn is_along(self, dir: Dir) -> bool {
        (self.first, self.last) == (dir, dir)
    }

    /// Its length, given that of a step.
    #[inline(always)]
    pub fn length(self, step: impl Fn(Dir) -> u32) -> u32 {
        step(self.first) * u32::from(self.first_steps) + step(self.last) * u32::from(self.last_steps)
    }
}

/// Where a scan has to stop, beside the jump points. Offsets count from its start. `()` names no place.
pub(crate) trait Stops {
    /// Shortens the jumps from a tile that would pass such a place.
    #[inline(always)]
    fn limit(&self, _offset: IVec2, _dirs: DirSet, distances: JumpDistances) -> JumpDistances {
        distances
    }

    #[inline(always)]
    fn includes(&self, _offset: IVec2) -> bool {
        false
    }
}

impl Stops for () {}

impl Jumps {
    /// Calls `each` with the edges that leave the tile at `point` along `dirs`.
    ///
    /// Once a leading direction has `enough` edges, its last one ends on the next rim of a page. That tile has
    /// landmark entries, by which a search can tell whether the rest are worth finding. A jump that is too long to
    /// count ends on a rim too.
    #[inline(always)]
    pub fn scan(
        &self,
        grid: &Grid,
        point: IVec2,
        dirs: DirSet,
        stops: &impl Stops,
        enough: u32,
        work: &mut Work,
        mut each: impl FnMut(Edge),
    ) {
        let from = grid.index(point);
        let first_jumps = stops.limit(IVec2::ZERO, dirs, self.distances(grid, from, dirs, work));
        let landings = dirs & first_jumps.landings();
        let trailing_steps = |offset: IVec2, dir: Dir, jumps: JumpDistances| match jumps.ahead(dir).steps() {
            LONGEST_JUMP => steps_to_rim(point + offset - grid.area.min, dir) + 6 * PAGE as u8,
            steps => steps,
        };
        for dir in landings & self.canonical.trailing {
            each(Edge::straight(dir, trailing_steps(IVec2::ZERO, dir, first_jumps)));
        }
        'leads: for lead in landings & self.canonical.leading {
            let sides = self.canonical.beside(lead);
            let onward = DirSet::of(lead) | DirSet::of(sides[0]) | DirSet::of(sides[1]);
            let (mut steps, mut found, mut last) = (first_jumps.ahead(lead).steps(), 0, LONGEST_JUMP);
            while steps < last {
                *work -= work::JUMP;
                let (index, offset) =
                    (grid.along(from, lead, steps.into()), lead.offset() * i32::from(steps));
                if !self.is_even(index)
                    || self.canonical.forces_leads
                        && !self.jump_directions(grid, index, Some(lead)).without(onward).is_empty()
                    || stops.includes(offset)
                {
                    break;
                }
                let jumps = stops.limit(offset, onward, self.distances(grid, index, onward, work));
                for side in sides {
                    if jumps.ahead(side).lands() {
                        each(Edge {
                            first: lead,
                            first_steps: steps,
                            last: side,
                            last_steps: trailing_steps(offset, side, jumps),
                        });
                        found += 1;
                    }
                }
                if !jumps.ahead(lead).lands() {
                    continue 'leads;
                } else if found >= enough || steps >= LONGEST_LEAD {
                    last = last.min(steps + steps_to_rim(point + offset - grid.area.min, lead));
                }
                steps += jumps.ahead(lead).steps();
            }
            each(Edge::straight(lead, steps.min(last)));
        }
    }

    /// The length of the canonical route that covers `offset`, and its last direction, if it is *direct*: if its
    /// steps are legal, and it passes only even tiles. `may_be` can rule it out by its first direction and its
    /// length, before any tile is read.
    #[inline(always)]
    pub fn direct_route(
        &self,
        grid: &Grid,
        from: u32,
        offset: IVec2,
        may_be: impl FnOnce(Dir, u64) -> bool,
        work: &mut Work,
    ) -> Option<(u64, Dir)> {
        let [(lead, leading), (side, trailing)] = self.canonical.route(offset);
        let length = |dir, steps| u64::from(grid.length(dir)) * u64::from(steps);
        let (length, bend) =
            (length(lead, leading) + length(side, trailing), grid.along(from, lead, leading));
        let is_direct = may_be(if leading == 0 { side } else { lead }, length)
            && self.is_free(grid, from, lead, leading, work)
            && (leading == 0 || trailing == 0 || self.is_even(bend))
            && self.is_free(grid, bend, side, trailing, work);
        is_direct.then_some((length, if trailing == 0 { lead } else { side }))
    }

    /// Whether so many steps in one direction are legal, and pass only even tiles.
    #[inline(always)]
    fn is_free(&self, grid: &Grid, mut index: u32, dir: Dir, mut steps: u32, work: &mut Work) -> bool {
        loop {
            let ahead = self.distances(grid, index, DirSet::of(dir), work).ahead(dir);
            if u32::from(ahead.steps()) >= steps {
                return true;
            }
            *work -= work::SCAN;
            (index, steps) = (grid.along(index, dir, ahead.steps().into()), steps - u32::from(ahead.steps()));
            if !ahead.lands() && ahead.steps() < LONGEST_JUMP || !self.is_even(index) {
                return false;
            }
        }
    }

    /// The lines that a scan along `dir` looked along, each as the edge to its far end. It found `edges`.
    pub fn sight_lines(
        &self,
        grid: &Grid,
        from: u32,
        dir: Dir,
        edges: &[Edge],
    ) -> impl Iterator<Item = Edge> {
        let landing = edges.iter().find(|edge| edge.is_along(dir)).map(|edge| edge.first_steps);
        let leads = self.canonical.leading.has(dir);
        let is_legal = |&steps: &u8| grid.moves(grid.along(from, dir, steps.into())).has(dir);
        let steps = landing.unwrap_or_else(|| match leads {
            true => (0..LONGEST_JUMP).take_while(is_legal).count() as u8,
            false => self.ahead(from, dir).steps(),
        });
        let passed = if leads { steps - u8::from(landing.is_some()) } else { 0 };
        let branches = (1..=passed).flat_map(move |first_steps| {
            self.canonical.beside(dir).map(|last| {
                let last_steps = self.ahead(grid.along(from, dir, first_steps.into()), last).steps();
                Edge { first: dir, first_steps, last, last_steps }
            })
        });
        branches.chain([Edge::straight(dir, steps)])
    }
}
