//! Lowers the entries of the tables until neighbours differ by no more than the step between them.

use super::{
    metric::{LinkEnds, Scale},
    row::Row,
};
use crate::graph::{
    bucket_queue::BucketQueue,
    tiles::Grid,
    work::{self, Work},
};

/// Tiles whose entries have yet to be passed on to their neighbours.
pub(super) struct Wave {
    pub queue: BucketQueue,
    pub pending: Vec<u64>,
}

impl Wave {
    pub fn new(grid: &Grid) -> Self {
        Self { queue: BucketQueue::default(), pending: vec![0; grid.len().div_ceil(64)] }
    }

    #[inline]
    pub fn add(&mut self, index: u32, distance: u16) {
        self.pending[index as usize / 64] |= 1 << (index % 64);
        self.queue.insert(self.queue.min_key().saturating_add(distance.into()), index);
    }

    #[inline(always)]
    fn lower(&mut self, row: &mut Row, index: u32, source: Row, step: u16) {
        let surplus = row.zip(source, |entry, from| entry.saturating_sub(from.saturating_add(step)));
        if surplus != Row::ZERO {
            *row = row.zip(surplus, u16::wrapping_sub);
            self.add(index, step);
        }
    }

    /// Lowers the entries of `lanes`, nearest first. Tells whether the wave has died out.
    pub fn spread(
        &mut self,
        rows: &mut [Row],
        lanes: Row,
        scale: Scale,
        grid: &Grid,
        links: &LinkEnds,
        work: &mut Work,
    ) -> bool {
        // Links scatter the front over memory.
        let price = work::SPREAD + (links.list.len() as Work / 16).min(2 * work::SPREAD);
        while *work > 0 {
            let Some(index) = self.queue.take() else { break };
            let (word, bit) = (&mut self.pending[index as usize / 64], 1 << (index % 64));
            let was_pending = *word & bit != 0;
            *word &= !bit;
            if !was_pending || !grid.is_open(index) {
                continue;
            }
            *work -= price;
            let source = rows[index as usize].zip(lanes, |entry, lane| entry | !lane);
            let own_cost = u16::from(grid.cost(index));
            for dir in grid.moves(index) | grid.entrances(index) {
                let next = grid.next(index, dir);
                let cost = u16::from(grid.cost(next));
                let extra = if grid.rules.topology.crosses_corner(dir) { scale.extra } else { 0 };
                let step = scale.half * (own_cost + cost)
                    + extra * own_cost.min(cost)
                    + 2 * scale.half * u16::from(grid.toll(index, dir).min(grid.toll(next, dir.opposite())));
                self.lower(&mut rows[next as usize], next, source, step);
            }
            if links.has(index) {
                for link in links.at(index).filter(|link| grid.is_open(link.from) && grid.is_open(link.to)) {
                    let (other, length) = (link.from + link.to - index, scale.link_length(grid, link));
                    self.lower(
                        &mut rows[other as usize],
                        other,
                        source,
                        length.clamp(0, u16::MAX.into()) as u16,
                    );
                }
            }
        }
        let done = self.queue.is_empty();
        if done {
            self.queue.restart(0);
        }
        done
    }
}
