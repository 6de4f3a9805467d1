//! Jump point search: crossing even ground without putting its tiles on the open list.
//!
//! Of the many equally cheap routes over even ground, only those that take their diagonals first are
//! followed. Such a route turns only where a wall ends, so each tile stores how far it is to the
//! next such place along each axis. A tile beside anything else (another cost, a closed edge) or
//! with a link is *irregular*: it ends every jump, and is expanded in all directions but back.

use bevy::math::IVec2;

use super::{Work, work};
use crate::grid::{Area, Corners, Dir, DirSet, Grid, Rules, Topology};

/// What lies along one axis: twice the steps that can be taken, plus 1 if they end on a jump point.
type Ahead = u8;

/// Nothing lies within [`FAR_STEPS`].
const FAR: Ahead = 254;
const FAR_STEPS: u32 = 126;
const IRREGULAR: u8 = 1;

#[derive(Clone, Copy, Default)]
struct Entry {
    ahead: [Ahead; 4],
    /// The legal diagonals as in a [`DirSet`], and [`IRREGULAR`].
    flags: u8,
}

#[derive(Clone)]
pub(super) struct Jumps {
    entries: Vec<Entry>,
    irregular: u32,
}

/// Where a jump ended.
#[derive(Clone, Copy)]
pub(super) struct Landing {
    pub steps: u32,
    /// The tile is worth expanding. Otherwise the jump ran into a wall.
    pub is_node: bool,
}

impl Jumps {
    /// The pruning assumes that no corner is cut, and that a diagonal beats two straight steps.
    pub fn suit(rules: &Rules) -> bool {
        rules.topology == Topology::Eight
            && rules.corners == Corners::Forbid
            && rules.diagonal < 2 * rules.straight
    }

    /// The jumps of a grid in which every tile is blocked.
    pub fn new(grid: &Grid) -> Self {
        Self { entries: vec![Entry::default(); grid.len()], irregular: 0 }
    }

    /// Whether there is enough even ground for jumps to beat single steps.
    #[inline]
    pub fn pay_off(&self, grid: &Grid) -> bool {
        self.irregular <= grid.open_tiles() / 16
    }

    /// Follows a change to the tiles of `area`. `has_link` names the tiles that a link leaves.
    pub fn update(&mut self, grid: &Grid, area: Area, has_link: impl Fn(u32) -> bool) {
        let touched = grid.around(area, 1);
        let uneven = grid.has_fences() || !grid.is_uniform();
        for index in grid.rows(touched).flatten() {
            let cost = grid.cost(index);
            let differs = |other: u32| {
                (grid.is_open(other) && grid.cost(other) != cost) || !grid.fence(other).edges().is_empty()
            };
            let irregular = cost != 0
                && (has_link(index)
                    || uneven && (differs(index) || !grid.neighbours_where(index, differs).is_empty()));
            let flags = &mut self.entries[index as usize].flags;
            self.irregular = self.irregular + u32::from(irregular) - u32::from(*flags & IRREGULAR);
            *flags = grid.moves(index).without(DirSet::AXES).0 | u8::from(irregular);
        }
        for dir in DirSet::AXES {
            self.measure(grid, touched, dir);
        }
    }

    /// Each tile's distance follows from the next one's, so this works backwards along `dir`: through
    /// `area`, and then on for as long as distances change.
    fn measure(&mut self, grid: &Grid, area: Area, dir: Dir) {
        if dir.offset().element_sum() > 0 {
            grid.rows(area)
                .rev()
                .flat_map(Iterator::rev)
                .for_each(|index| _ = self.remeasure(grid, index, dir));
        } else {
            grid.rows(area).flatten().for_each(|index| _ = self.remeasure(grid, index, dir));
        }
        let back = dir.opposite().offset();
        let behind = area.shifted(back * area.size()).overlap(area.grown(1));
        for mut point in behind.into_iter().flat_map(Area::points) {
            while grid.index_of(point).is_some_and(|index| self.remeasure(grid, index, dir)) {
                point += back;
            }
        }
    }

    #[inline(always)]
    fn remeasure(&mut self, grid: &Grid, index: u32, dir: Dir) -> bool {
        let ahead = if grid.moves(index).has(dir) {
            let next = grid.neighbour(index, dir);
            let entry = self.entries[next as usize];
            let is_jump_point = entry.flags & IRREGULAR != 0
                || !ONWARD[dir.index()][grid.moves(next).0 as usize].without(DirSet::of(dir)).is_empty();
            if is_jump_point { 3 } else { entry.ahead[dir.index() & 3].saturating_add(2).min(FAR) }
        } else {
            0
        };
        std::mem::replace(&mut self.entries[index as usize].ahead[dir.index() & 3], ahead) != ahead
    }

    /// The directions worth jumping in from a tile that was entered along `arrival`.
    #[inline]
    pub fn directions(&self, grid: &Grid, index: u32, arrival: Option<Dir>) -> DirSet {
        // The grid has the moves too, but in another line of the cache.
        let Entry { ahead, flags } = self.entries[index as usize];
        // This sets the top bit of each byte that is not zero, and then gathers the four bits.
        let word = u32::from_le_bytes(ahead);
        let non_zero = (((word & 0x7F7F_7F7F) + 0x7F7F_7F7F) | word) & 0x8080_8080;
        let axes = (non_zero.wrapping_mul(0x0020_4081) >> 28) as u8;
        let moves = DirSet(flags & !IRREGULAR | axes);
        match arrival {
            Some(dir) if flags & IRREGULAR == 0 => ONWARD[dir.index()][moves.0 as usize],
            // The tile before this one has a cheaper step to each tile behind it, unless an edge is closed.
            Some(dir) if !grid.has_fences() => moves.without(BEHIND[dir.index()]),
            _ => moves,
        }
    }

    /// Jumps along an axis, and lands after `limit` steps at the latest.
    #[inline(always)]
    pub fn straight(&self, grid: &Grid, mut index: u32, dir: Dir, limit: u32) -> Landing {
        let mut steps = 0;
        loop {
            let ahead = self.entries[index as usize].ahead[dir.index() & 3];
            if ahead < FAR {
                steps += u32::from(ahead >> 1);
                return Landing { steps: steps.min(limit), is_node: ahead & 1 != 0 || steps >= limit };
            }
            steps += FAR_STEPS;
            index = grid.along(index, dir, FAR_STEPS);
        }
    }

    /// Jumps along a legal diagonal to the first tile from which a straight jump finds something.
    /// `passed` sees each tile from which they find nothing.
    #[inline(always)]
    pub fn diagonal(
        &self,
        grid: &Grid,
        mut index: u32,
        dir: Dir,
        limit: u32,
        work: &mut Work,
        mut passed: impl FnMut(u32),
    ) -> Landing {
        let [a, b] = dir.sides();
        let mut steps = 0;
        let is_node = loop {
            index = grid.neighbour(index, dir);
            steps += 1;
            let entry = &self.entries[index as usize];
            let (first, second) = (entry.ahead[a.index() & 3], entry.ahead[b.index() & 3]);
            if (first | second | entry.flags) & 1 != 0 || steps >= limit {
                break true;
            }
            if first.max(second) == FAR
                && [a, b].iter().any(|&side| self.straight(grid, index, side, u32::MAX).is_node)
            {
                break true;
            }
            passed(index);
            if !DirSet(entry.flags).has(dir) {
                break false;
            }
        };
        *work -= work::SCAN * Work::from(steps);
        Landing { steps, is_node }
    }

    pub fn bytes(&self) -> usize {
        size_of_val(&*self.entries)
    }
}

/// The turns that a route must be allowed after a straight step along `dir`: to each side where a
/// wall has just ended, and diagonally forward on that side.
#[inline]
const fn forced_turns(moves: DirSet, dir: Dir) -> u8 {
    const fn turn(moves: DirSet, side: Dir, backward: Dir, forward: Dir) -> u8 {
        if moves.has(side) && !moves.has(backward) { DirSet::of(side).0 | DirSet::of(forward).0 } else { 0 }
    }
    let (left, right) = (dir.turned(1), dir.turned(3));
    turn(moves, left, left.next_diagonal(), dir.next_diagonal())
        | turn(moves, right, dir.opposite().next_diagonal(), right.next_diagonal())
}

/// The three directions that point back against each direction.
static BEHIND: [DirSet; 8] = {
    let mut table = [DirSet::NONE; 8];
    let mut index = 0;
    while index < 8 {
        let back = Dir::from_index(index as u8).opposite();
        let [a, b] = if back.is_diagonal() {
            back.sides()
        } else {
            [back.next_diagonal(), back.turned(3).next_diagonal()]
        };
        table[index] = DirSet(DirSet::of(back).0 | DirSet::of(a).0 | DirSet::of(b).0);
        index += 1;
    }
    table
};

/// The directions to go on in from a regular tile, by the direction of arrival and the tile's moves.
static ONWARD: [[DirSet; 256]; 8] = {
    let mut table = [[DirSet::NONE; 256]; 8];
    let mut index = 0;
    while index < 8 * 256 {
        let (dir, moves) = (Dir::from_index((index / 256) as u8), DirSet(index as u8));
        let [a, b] = dir.sides();
        let turns =
            if dir.is_diagonal() { DirSet::of(a).0 | DirSet::of(b).0 } else { forced_turns(moves, dir) };
        table[index / 256][index % 256] = DirSet(moves.0 & (DirSet::of(dir).0 | turns));
        index += 1;
    }
    table
};

/// After how many steps a jump from `point` must land so as not to pass over or by `halt`.
#[inline(always)]
pub(super) fn steps_to_halt(point: IVec2, dir: Dir, halt: Area) -> u32 {
    let offset = dir.offset();
    // For one axis: the steps until the jump is level with the area, if it ever is.
    let level = |step: i32, min: i32, max: i32| {
        let (near, far) = if step > 0 { (min, max) } else { (-max, -min) };
        match step {
            0 => (min <= 0 && max >= 0).then_some(u32::MAX),
            _ => (far >= 1).then_some(near.max(1) as u32),
        }
    };
    let (min, max) = (halt.min - point, halt.max - point);
    match (level(offset.x, min.x, max.x), level(offset.y, min.y, max.y)) {
        (Some(x), Some(y)) => x.min(y),
        _ => u32::MAX,
    }
}
