//! Everything that one kind of unit can walk on: the boards of all maps, and the links between.

use bevy::math::IVec2;
use smallvec::SmallVec;

use super::{Board, Work, nodes::NodeId};
use crate::grid::{Area, Change, MapId, Site, Tile};

/// A one-way link, as the game gave it.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct LinkSpec {
    pub id: u64,
    pub from: Site,
    pub to: Site,
    pub cost: u32,
}

/// A tile of the space, in all the ways that a search addresses it.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Spot {
    pub id: NodeId,
    pub board: usize,
    pub index: u32,
    pub point: IVec2,
}

/// A link whose two ends are on boards.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Link {
    pub id: u64,
    pub from: Spot,
    pub to: Spot,
    pub cost: u32,
}

#[derive(Default)]
pub(crate) struct Space {
    boards: Vec<Board>,
    /// Sorted by where they leave from.
    links: Vec<Link>,
    node_count: usize,
    /// Counts changes of every kind.
    clock: u64,
    /// The clock when boards or links last came or went.
    rearranged_at: u64,
}

impl Space {
    pub fn boards(&self) -> &[Board] {
        &self.boards
    }

    /// A copy that a search can work on for many ticks, whatever is edited meanwhile.
    pub fn snapshot(&self) -> Self {
        Self { boards: self.boards.iter().map(Board::snapshot).collect(), links: self.links.clone(), ..*self }
    }

    pub fn node_count(&self) -> usize {
        self.node_count
    }

    /// Adds or removes boards, and replaces the links.
    pub fn rearrange(&mut self, change_boards: impl FnOnce(&mut Vec<Board>), links: &[LinkSpec]) {
        change_boards(&mut self.boards);
        self.node_count = 0;
        for board in &mut self.boards {
            board.base = self.node_count as NodeId;
            self.node_count += board.grid.len();
        }
        let place = |link: &LinkSpec| {
            Some(Link { id: link.id, from: self.spot(link.from)?, to: self.spot(link.to)?, cost: link.cost })
        };
        self.links = links.iter().filter_map(place).collect();
        self.links.sort_by_key(|link| link.from.id);
        let mut links = self.links.iter().peekable();
        for (number, board) in self.boards.iter_mut().enumerate() {
            let leaving = std::iter::from_fn(|| links.next_if(|link| link.from.board == number));
            board.set_link_tiles(leaving.map(|link| link.from.index).collect());
        }
        self.clock += 1;
        self.rearranged_at = self.clock;
    }

    /// Replaces the tiles of `area` on one board. Call [`Self::settle`] after the last write.
    pub fn write(&mut self, board: usize, area: Area, tiles: &[Tile]) -> Option<Change> {
        let change = self.boards[board].write(area, tiles)?;
        self.clock += 1;
        self.boards[board].changed_at = self.clock;
        Some(change)
    }

    pub fn settle(&mut self) {
        for board in &mut self.boards {
            board.regions.settle(&board.grid);
        }
    }

    /// Differs from its earlier value if anything changed.
    pub fn version(&self) -> u64 {
        self.clock
    }

    /// Differs from its earlier value if anything changed that a search from `start` may have read.
    pub fn version_from(&self, start: Site) -> u64 {
        match self.board_at(start) {
            Some(board) if self.links.is_empty() => board.changed_at.max(self.rearranged_at),
            _ => self.version(),
        }
    }

    #[inline]
    pub fn spot(&self, site: Site) -> Option<Spot> {
        let holds = |board: &Board| board.map == site.map && board.grid.area.contains(site.point);
        self.boards.iter().position(holds).map(|number| self.boards[number].spot(number, site.point))
    }

    /// Starts to load what every search reads of its start and its goal, so that the waits overlap.
    #[inline]
    pub fn prefetch(&self, site: Site) {
        if let Some(spot) = self.spot(site) {
            let board = &self.boards[spot.board];
            board.grid.prefetch(spot.index);
            board.regions.prefetch(&board.grid, spot.point);
            board.jumps.iter().for_each(|jumps| jumps.prefetch(spot.index));
        }
    }

    pub fn board_at(&self, site: Site) -> Option<&Board> {
        self.spot(site).map(|spot| &self.boards[spot.board])
    }

    /// Zero when blocked or off the boards.
    pub fn cost_at(&self, site: Site) -> u8 {
        self.spot(site).map_or(0, |spot| self.cost(spot))
    }

    #[inline]
    pub(super) fn cost(&self, spot: Spot) -> u8 {
        self.boards[spot.board].grid.cost(spot.index)
    }

    #[inline]
    pub(super) fn board_of(&self, id: NodeId) -> usize {
        if self.boards.len() == 1 { 0 } else { self.boards.partition_point(|board| board.base <= id) - 1 }
    }

    pub fn links(&self) -> &[Link] {
        &self.links
    }

    /// The links that leave a node and land on an open tile.
    #[inline]
    pub fn links_from(&self, id: NodeId) -> impl Iterator<Item = &Link> {
        let first = self.links.partition_point(|link| link.from.id < id);
        let leaving = self.links[first..].iter().take_while(move |link| link.from.id == id);
        leaving.filter(|link| self.cost(link.to) != 0)
    }

    /// A lower bound on the cost between two areas, each on its map, through links or not.
    pub fn least_cost(&self, from: (MapId, Area), to: (MapId, Area)) -> u64 {
        const NEVER: u64 = u64::MAX / 8;
        let walk = |(map, a): (MapId, Area), (other_map, b): (MapId, Area)| {
            let grids = self
                .boards
                .iter()
                .filter(|board| board.map == map && map == other_map)
                .map(|board| &board.grid);
            let apart = Area { min: b.min - a.max, max: b.max - a.min };
            grids
                .map(|grid| grid.rules.distance_to(IVec2::ZERO, apart) * u64::from(grid.min_cost()))
                .min()
                .unwrap_or(NEVER)
        };
        let end = |spot: Spot| (self.boards[spot.board].map, Area::point(spot.point));
        let to_link = self.links.iter().map(|link| walk(from, end(link.from)) + u64::from(link.cost)).min();
        let from_link = self.links.iter().map(|link| walk(end(link.to), to)).min();
        walk(from, to).min(to_link.zip(from_link).map_or(NEVER, |(there, on)| there + on))
    }

    /// Makes the indices usable again after edits.
    pub fn repair_indices(&mut self, work: &mut Work) {
        self.boards.iter_mut().for_each(|board| board.repair_indices(work));
    }

    pub fn build_indices(&mut self, work: &mut Work) {
        for board in &mut self.boards {
            if let Some(landmarks) = &mut board.landmarks
                && *work > 0
                && landmarks.build(&board.grid, &board.regions, work)
            {
                self.clock += 1;
                board.changed_at = self.clock;
            }
        }
    }

    pub fn indices_ready(&self) -> bool {
        self.boards.iter().all(Board::indices_ready)
    }

    pub fn bytes(&self) -> usize {
        self.boards.iter().map(Board::bytes).sum::<usize>() + size_of_val(&*self.links)
    }

    pub(super) fn numbering(&self) -> Numbering {
        Numbering(self.board_numbers().collect())
    }

    pub(super) fn is_numbered(&self, numbering: &Numbering) -> bool {
        self.board_numbers().eq(numbering.0.iter().copied())
    }

    fn board_numbers(&self) -> impl Iterator<Item = (NodeId, MapId, Area)> {
        self.boards.iter().map(|board| (board.base, board.map, board.grid.area.grown(1)))
    }
}

/// Turns node ids into sites, as a space numbered them at one time.
#[derive(Clone, Debug, Default)]
pub(super) struct Numbering(SmallVec<(NodeId, MapId, Area), 1>);

impl Numbering {
    #[inline]
    pub fn site(&self, id: NodeId) -> Site {
        let (base, map, padded) = match self.0[..] {
            [only] => only,
            _ => self.0[self.0.partition_point(|board| board.0 <= id) - 1],
        };
        let (index, stride) = (id - base, (padded.max.x - padded.min.x + 1) as u32);
        Site { map, point: padded.min + IVec2::new((index % stride) as i32, (index / stride) as i32) }
    }
}
