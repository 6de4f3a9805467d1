//! Canonical successors (Sturtevant and Rabin, "Canonical Orderings on Grids", 2016): of the many equally
//! cheap routes over even ground, a search follows only one.
//!
//! The directions round a tile alternate between *leading* and *trailing*. The leading ones are the
//! diagonals of 8 neighbours, east and west of 4, and three of a hex's six. A canonical route takes its
//! leading steps first. After a trailing step it goes straight on, unless a wall ends beside it. Then the
//! tiles behind the wall's end are *forced neighbours*, since no canonical route has reached them:
//!
//! ```text
//! @ F F    P  the parent      @  a wall
//! P N S    N  the node        S  its natural successor, and F its forced neighbours
//! ```

use std::{array, sync::LazyLock};

use bevy::math::IVec2;
use wide::i16x8;

use super::neighbourhood::Neighbourhood;
use crate::grid::{Corners, Dir, DirSet, StepRules, Topology};

pub(crate) struct CanonicalSuccessors {
    pub leading: DirSet,
    pub trailing: DirSet,
    /// The two directions next to each.
    beside: [[Dir; 2]; 8],
    /// The two directions in which each has forced neighbours.
    across: [DirSet; 8],
    onward: [[[DirSet; 256]; 8]; 4],
    pub axes: [Axis; 2],
}

/// One axis of the coordinates in which a jump tells when it is level with a target. It has a lane for each
/// direction, which holds the factors of the lattice's x and y.
///
/// A trailing step adds 1 on the first axis and 0 on the second. A leading step adds 1 on both, and each of
/// the two trailing steps beside it adds 1 on only one of them.
pub(crate) struct Axis {
    pub x: i16x8,
    pub y: i16x8,
    /// What a step adds to it.
    pub gain: i16x8,
}

impl Axis {
    /// The coordinates of a point. They wrap, which leaves their differences right.
    #[inline(always)]
    pub fn read(&self, point: IVec2) -> i16x8 {
        self.x * point.x as i16 + self.y * point.y as i16
    }
}

impl CanonicalSuccessors {
    /// `None` if corners may be cut, or a diagonal is no better than two straight steps.
    pub fn of(rules: &StepRules) -> Option<&'static Self> {
        static FOUR: LazyLock<CanonicalSuccessors> =
            LazyLock::new(|| CanonicalSuccessors::new(Topology::Four, &[0, 1, 2, 3]));
        static HEX: LazyLock<CanonicalSuccessors> =
            LazyLock::new(|| CanonicalSuccessors::new(Topology::Hex, &[0, 1, 5, 2, 3, 7]));
        static EIGHT: LazyLock<CanonicalSuccessors> =
            LazyLock::new(|| CanonicalSuccessors::new(Topology::Eight, &[4, 1, 5, 2, 6, 3, 7, 0]));
        match rules.topology {
            Topology::Four => Some(&FOUR),
            Topology::Hex => Some(&HEX),
            Topology::Eight => {
                (rules.corners == Corners::Forbid && rules.diagonal < 2 * rules.straight).then(|| &*EIGHT)
            }
        }
    }

    /// `ring` has the indices of the directions in order round a tile, from a leading one.
    fn new(topology: Topology, ring: &[u8]) -> Self {
        let dirs = Dir::ALL;
        let turned = |dir: Dir, turns: isize| {
            let position = ring.iter().position(|&index| Dir::from_index(index) == dir).unwrap_or(0);
            Dir::from_index(ring[(position + ring.len()).wrapping_add_signed(turns) % ring.len()])
        };
        let leading: DirSet = ring.iter().step_by(2).map(|&index| Dir::from_index(index)).collect();
        let across =
            |dir: Dir, sense| turned(dir, if topology == Topology::Eight { 2 * sense } else { sense });
        let onward = |neighbourhoods: Neighbourhood, dir: Dir, open: DirSet| {
            // The parent reaches each tile that lies backwards more cheaply than this tile does.
            let forward = DirSet::heading(|to| topology.dot(dir.offset().into(), to.into()) >= 0.0);
            let turns = [1, -1].into_iter().flat_map(|sense| {
                let (side, across) = (turned(dir, sense), across(dir, sense));
                // A neighbour is forced if it is open and the tile beside the parent is not.
                let is_forced = open.has(across)
                    && Dir::from_offset(across.offset() - dir.offset()).is_some_and(|wall| !open.has(wall));
                let takes_side = leading.has(dir) || is_forced || neighbourhoods == Neighbourhood::Gentle;
                [takes_side.then_some(side), (is_forced && !leading.has(dir)).then_some(across)]
            });
            let pruned = turns.flatten().chain([dir]).collect();
            open & topology.dirs()
                & match neighbourhoods {
                    Neighbourhood::Even | Neighbourhood::Gentle => pruned,
                    Neighbourhood::Rough => forward,
                    Neighbourhood::Irregular => DirSet::ALL,
                }
        };
        let axis = |coordinate: &dyn Fn(Dir) -> IVec2| Axis {
            x: dirs.map(|dir| coordinate(dir).x as i16).into(),
            y: dirs.map(|dir| coordinate(dir).y as i16).into(),
            gain: dirs.map(|dir| coordinate(dir).dot(dir.offset()) as i16).into(),
        };
        let kept_by = |side: Dir, dir: Dir| side.offset().perp() * side.offset().perp_dot(dir.offset());
        let along = |step: IVec2| if step.x == 0 { step } else { step.with_y(0) };
        Self {
            leading,
            trailing: topology.dirs().without(leading),
            beside: dirs.map(|dir| [turned(dir, 1), turned(dir, -1)]),
            across: dirs.map(|dir| [across(dir, 1), across(dir, -1)].into_iter().collect()),
            onward: Neighbourhood::ALL.map(|neighbourhoods| {
                dirs.map(|dir| array::from_fn(|open| onward(neighbourhoods, dir, DirSet(open as u8))))
            }),
            axes: [
                axis(&|dir| {
                    if leading.has(dir) { kept_by(turned(dir, 1), dir) } else { along(dir.offset()) }
                }),
                axis(&|dir| {
                    if leading.has(dir) { kept_by(turned(dir, -1), dir) } else { dir.offset().perp() }
                }),
            ],
        }
    }

    #[inline]
    pub fn beside(&self, dir: Dir) -> [Dir; 2] {
        self.beside[dir.index()]
    }

    #[inline]
    pub fn across(&self, dir: Dir) -> DirSet {
        self.across[dir.index()]
    }

    /// The directions to go on in from a tile that was entered along `dir`. `open` has its legal
    /// steps, and with 4 neighbours also the open tiles at its corners.
    #[inline]
    pub fn onward(&self, neighbourhoods: Neighbourhood, dir: Dir, open: DirSet) -> DirSet {
        self.onward[neighbourhoods as usize][dir.index()][open.0 as usize]
    }
}
