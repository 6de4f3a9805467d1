//! Measures every jump from an area, a row at a time, in passes that compile to vector instructions.

use std::ops::Range;

use super::{
    canonical::CanonicalSuccessors,
    distances::{JumpDirection, JumpDistance, JumpDistances},
    neighbourhood::NeighbourhoodMap,
};
use crate::{
    graph::tiles::Grid,
    grid::{Area, DirSet},
};

/// For each tile of a row, whether the jump in one direction lands on the next tile, and that jump.
#[derive(Default)]
pub(super) struct Sweeper {
    lands: Vec<bool>,
    jumps: Vec<JumpDistance>,
}

impl Sweeper {
    /// All the passes over an area: one over each row from the last to the first, and then one back.
    pub fn passes(area: Area) -> Range<u32> {
        0..2 * area.size().y as u32
    }

    /// Measures the jumps along `dirs`, in some of the passes. Each jump follows from that of the next tile, and a
    /// leading one from the trailing ones there too, which fixes the order.
    pub fn sweep(
        &mut self,
        table: &mut [JumpDistances],
        grid: &Grid,
        canonical: &CanonicalSuccessors,
        neighbourhoods: &NeighbourhoodMap,
        area: Area,
        passes: Range<u32>,
        dirs: DirSet,
    ) {
        let (leading, trailing) = (canonical.leading & dirs, canonical.trailing & dirs);
        let upwards = |least: i32| DirSet::heading(|to| to.y >= least);
        let first = [trailing & upwards(0), leading & upwards(1)];
        let second = [trailing.without(first[0]), leading.without(first[1])];
        self.lands.resize(area.size().x as usize, false);
        self.jumps.resize(area.size().x as usize, JumpDistance::WALL);
        for pass in passes {
            let (y, [trailing, leading]) = match pass as i32 - area.size().y {
                back @ 0.. => (area.min.y + back, second),
                _ => (area.max.y - pass as i32, first),
            };
            let start = grid.index(area.min.with_y(y));
            let row = start..start + area.size().x as u32;
            for dir in trailing {
                self.sweep_row::<false>(
                    table,
                    grid,
                    JumpDirection::new(canonical, dir),
                    neighbourhoods,
                    row.clone(),
                );
            }
            for dir in leading {
                self.sweep_row::<true>(
                    table,
                    grid,
                    JumpDirection::new(canonical, dir),
                    neighbourhoods,
                    row.clone(),
                );
            }
        }
    }

    #[inline(always)]
    fn sweep_row<const LEADS: bool>(
        &mut self,
        table: &mut [JumpDistances],
        grid: &Grid,
        direction: JumpDirection,
        neighbourhoods: &NeighbourhoodMap,
        row: Range<u32>,
    ) {
        let (direction @ JumpDirection { dir, .. }, len) =
            (JumpDirection { leads: LEADS, ..direction }, row.len());
        let next = grid.neighbour(row.start, dir);
        let (lands, jumps, next_jumps) =
            (&mut self.lands[..len], &mut self.jumps[..len], &table[next as usize..][..len]);
        let (moves, next_moves) = (grid.moves_of(row.clone()), grid.moves_of(next..next + len as u32));
        for (lands, (&moves, &next_moves)) in lands.iter_mut().zip(moves.iter().zip(next_moves)) {
            *lands = direction.is_forced([moves, next_moves]);
        }
        if LEADS {
            lands.iter_mut().zip(next_jumps).for_each(|(lands, next)| *lands |= direction.ends_lead(next));
        }
        if neighbourhoods.uneven() > 0 {
            lands.iter_mut().zip(next..).for_each(|(lands, next)| *lands |= neighbourhoods.is_uneven(next));
        }
        let facts = moves.iter().zip(&*lands);
        if dir.offset().y != 0 {
            jumps.iter_mut().zip(next_jumps).for_each(|(jump, next)| *jump = next.get(dir));
            jumps
                .iter_mut()
                .zip(facts)
                .for_each(|(jump, (&moves, &lands))| *jump = direction.measure(moves, lands, *jump));
        } else {
            // Along the row, each follows from the one that was measured last.
            let measure = |next, (jump, (&moves, &lands)): (&mut JumpDistance, _)| {
                *jump = direction.measure(moves, lands, next);
                *jump
            };
            match dir.offset().x > 0 {
                true => jumps.iter_mut().zip(facts).rev().fold(next_jumps[len - 1].get(dir), measure),
                false => jumps.iter_mut().zip(facts).fold(next_jumps[0].get(dir), measure),
            };
        }
        table[row.start as usize..]
            .iter_mut()
            .zip(&*jumps)
            .for_each(|(all, &jump)| _ = all.replace(dir, jump));
    }
}
