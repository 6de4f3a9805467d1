//! Which of the many equally cheap routes over even ground a search follows.
//!
//! Every other direction round a tile is *leading*: the diagonals of 8 neighbours, east and west of
//! 4, and three of a hex's six. The rest are *trailing*. Only routes that take their leading steps
//! first are followed, so one that trails turns only where a wall ends.

use std::{array, sync::LazyLock};

use bevy::math::IVec2;
use wide::i16x8;

use super::evenness::Evenness;
use crate::grid::{Corners, Dir, DirSet, Rules, Topology};

pub(super) struct Pruning {
    pub leading: DirSet,
    pub trailing: DirSet,
    /// The two directions next to each.
    beside: [[Dir; 2]; 8],
    /// The two in which each would turn round the end of a wall.
    across: [DirSet; 8],
    onward: [[[DirSet; 256]; 8]; 4],
    pub gauges: [Gauge; 2],
}

/// For each direction, a coordinate of the lattice, as the factors of x and y.
///
/// A step raises the first by one. A leading step raises the second too, and a turn to either side
/// then leaves one of the two as it is. A trailing step leaves the second as it is.
pub(super) struct Gauge {
    pub x: i16x8,
    pub y: i16x8,
    /// What a step adds to it.
    pub gain: i16x8,
}

impl Gauge {
    /// The coordinates of a point. They wrap, which leaves their differences right.
    #[inline(always)]
    pub fn read(&self, point: IVec2) -> i16x8 {
        self.x * point.x as i16 + self.y * point.y as i16
    }
}

impl Pruning {
    /// `None` if corners may be cut, or a diagonal is no better than two straight steps.
    pub fn of(rules: &Rules) -> Option<&'static Self> {
        static FOUR: LazyLock<Pruning> = LazyLock::new(|| Pruning::new(Topology::Four, &[0, 1, 2, 3]));
        static HEX: LazyLock<Pruning> = LazyLock::new(|| Pruning::new(Topology::Hex, &[0, 1, 5, 2, 3, 7]));
        static EIGHT: LazyLock<Pruning> =
            LazyLock::new(|| Pruning::new(Topology::Eight, &[4, 1, 5, 2, 6, 3, 7, 0]));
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
        let dirs: [Dir; 8] = array::from_fn(|index| Dir::from_index(index as u8));
        let turned = |dir: Dir, turns: isize| {
            let position = ring.iter().position(|&index| Dir::from_index(index) == dir).unwrap_or(0);
            Dir::from_index(ring[(position + ring.len()).wrapping_add_signed(turns) % ring.len()])
        };
        let leading: DirSet = ring.iter().step_by(2).map(|&index| Dir::from_index(index)).collect();
        let across =
            |dir: Dir, sense| turned(dir, if topology == Topology::Eight { 2 * sense } else { sense });
        let onward = |evenness: Evenness, dir: Dir, open: DirSet| {
            // The tile before this one has a cheaper step to each tile behind it.
            let forward = DirSet::heading(|to| topology.dot(dir.offset().into(), to.into()) >= 0.0);
            let turns = [1, -1].into_iter().flat_map(|sense| {
                let (side, across) = (turned(dir, sense), across(dir, sense));
                // The tile beside the last one was blocked, or the route would have led that way.
                let wall_ends = open.has(across)
                    && Dir::from_offset(across.offset() - dir.offset()).is_some_and(|wall| !open.has(wall));
                let takes_side = leading.has(dir) || wall_ends || evenness == Evenness::Gentle;
                [takes_side.then_some(side), (wall_ends && !leading.has(dir)).then_some(across)]
            });
            let pruned = turns.flatten().chain([dir]).collect();
            open & topology.dirs()
                & match evenness {
                    Evenness::Even | Evenness::Gentle => pruned,
                    Evenness::Rough => forward,
                    Evenness::Fenced => DirSet::ALL,
                }
        };
        let gauge = |coordinate: &dyn Fn(Dir) -> IVec2| Gauge {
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
            onward: Evenness::ALL.map(|evenness| {
                dirs.map(|dir| array::from_fn(|open| onward(evenness, dir, DirSet(open as u8))))
            }),
            gauges: [
                gauge(&|dir| {
                    if leading.has(dir) { kept_by(turned(dir, 1), dir) } else { along(dir.offset()) }
                }),
                gauge(&|dir| {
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
    pub fn onward(&self, evenness: Evenness, dir: Dir, open: DirSet) -> DirSet {
        self.onward[evenness as usize][dir.index()][open.0 as usize]
    }
}
