//! The regions that can be reached from a tile, by walking, one-way steps and links.

use super::{Space, space::Spot};
use crate::grid::RegionId;

/// A region, after the number of its board.
type Region = (usize, RegionId);

#[derive(Default)]
pub(super) struct Reach {
    /// Sorted.
    regions: Vec<Region>,
    pending: Vec<Region>,
    /// The regions at the two ends of each link, sorted.
    linked: Vec<(Region, Region)>,
}

impl Reach {
    pub fn flood(&mut self, space: &Space, start: Spot) {
        self.regions.clear();
        let board = &space.boards()[start.board];
        match region_of(space, start) {
            Some(region) => self.pending.push(region),
            // A unit that was built over can leave into several regions.
            None => {
                let beside = board.grid.moves(start.index).into_iter().map(|dir| start.point + dir.offset());
                let walked =
                    beside.filter_map(|point| Some((start.board, board.regions.at(&board.grid, point)?)));
                let linked = space.links_from(start.id).filter_map(|link| region_of(space, link.to));
                self.pending.extend(walked.chain(linked));
            }
        }
        self.linked.clear();
        let ends = space
            .links()
            .iter()
            .filter_map(|link| region_of(space, link.from).zip(region_of(space, link.to)));
        self.linked.extend(ends.filter(|(from, to)| from != to));
        self.linked.sort_unstable();

        while let Some(region @ (board, id)) = self.pending.pop() {
            let Err(position) = self.regions.binary_search(&region) else { continue };
            self.regions.insert(position, region);
            self.pending.extend(space.boards()[board].regions.drops_from(id).map(|to| (board, to)));
            let first = self.linked.partition_point(|link| link.0 < region);
            self.pending
                .extend(self.linked[first..].iter().take_while(|link| link.0 == region).map(|link| link.1));
        }
    }

    #[inline]
    pub fn has(&self, board: usize, region: RegionId) -> bool {
        self.regions.binary_search(&(board, region)).is_ok()
    }

    #[inline]
    pub fn includes(&self, space: &Space, spot: Spot) -> bool {
        region_of(space, spot).is_some_and(|(board, region)| self.has(board, region))
    }
}

#[inline]
fn region_of(space: &Space, spot: Spot) -> Option<Region> {
    let board = &space.boards()[spot.board];
    Some((spot.board, board.regions.at(&board.grid, spot.point)?))
}
