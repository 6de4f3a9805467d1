//! Everything that one kind of unit can walk on: the nav grids of all maps, and the links between.

use bevy::math::IVec2;

use super::{
    filter::QueryFilter,
    nav_grid::{NavGrid, NodeId, Spot},
    work::Work,
};
use crate::grid::{Area, Change, MapId, Site, Tile};

/// A one-way link, as the game gave it.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct LinkSpec {
    pub id: u64,
    pub from: Site,
    pub to: Site,
    pub cost: u32,
}

/// A link whose two ends are on nav grids.
#[derive(Clone, Copy, Debug)]
pub(crate) struct LinkEdge {
    pub id: u64,
    pub from: Spot,
    pub to: Spot,
    pub cost: u32,
}

#[derive(Default)]
pub(crate) struct NavGraph {
    nav_grids: Vec<NavGrid>,
    /// Sorted by where they leave from.
    links: Vec<LinkEdge>,
    node_count: usize,
    /// Counts changes of every kind.
    clock: u64,
    /// The clock when nav grids or links last came or went.
    rearranged_at: u64,
}

impl NavGraph {
    pub fn nav_grids(&self) -> &[NavGrid] {
        &self.nav_grids
    }

    /// A copy that a search can work on for many ticks, whatever is edited meanwhile.
    pub fn snapshot(&self) -> Self {
        Self {
            nav_grids: self.nav_grids.iter().map(NavGrid::snapshot).collect(),
            links: self.links.clone(),
            ..*self
        }
    }

    pub fn node_count(&self) -> usize {
        self.node_count
    }

    /// Adds or removes nav grids, and replaces the links.
    pub fn rearrange(&mut self, change_nav_grids: impl FnOnce(&mut Vec<NavGrid>), links: &[LinkSpec]) {
        change_nav_grids(&mut self.nav_grids);
        self.node_count = 0;
        for nav_grid in &mut self.nav_grids {
            nav_grid.base = self.node_count as NodeId;
            self.node_count += nav_grid.grid.len();
        }
        let place = |link: &LinkSpec| {
            Some(LinkEdge {
                id: link.id,
                from: self.spot(link.from)?,
                to: self.spot(link.to)?,
                cost: link.cost,
            })
        };
        self.links = links.iter().filter_map(place).collect();
        self.links.sort_by_key(|link| link.from.id);
        let mut links = self.links.iter().peekable();
        for (number, nav_grid) in self.nav_grids.iter_mut().enumerate() {
            let leaving = std::iter::from_fn(|| links.next_if(|link| link.from.nav_grid == number));
            nav_grid.set_link_tiles(leaving.map(|link| link.from.index).collect());
        }
        self.clock += 1;
        self.rearranged_at = self.clock;
    }

    /// Replaces the tiles of `area` on one nav grid. Call [`Self::settle`] after the last write.
    pub fn write(&mut self, nav_grid: usize, area: Area, tiles: &[Tile]) -> Option<Change> {
        let change = self.nav_grids[nav_grid].write(area, tiles)?;
        self.clock += 1;
        self.nav_grids[nav_grid].changed_at = self.clock;
        Some(change)
    }

    pub fn settle(&mut self) {
        for nav_grid in &mut self.nav_grids {
            nav_grid.regions.settle(&nav_grid.grid);
        }
    }

    /// Differs from its earlier value if anything changed.
    pub fn version(&self) -> u64 {
        self.clock
    }

    /// Differs from its earlier value if anything changed that a search from `start` may have read.
    pub fn version_from(&self, start: Site) -> u64 {
        match self.nav_grid_at(start) {
            Some(nav_grid) if self.links.is_empty() => nav_grid.changed_at.max(self.rearranged_at),
            _ => self.version(),
        }
    }

    #[inline]
    pub fn spot(&self, site: Site) -> Option<Spot> {
        let holds = |nav_grid: &NavGrid| nav_grid.map == site.map && nav_grid.grid.area.contains(site.point);
        self.nav_grids.iter().position(holds).map(|number| self.nav_grids[number].spot(number, site.point))
    }

    /// Starts to load what every search reads of its start and its goal, so that the waits overlap.
    #[inline]
    pub fn prefetch(&self, site: Site) {
        if let Some(spot) = self.spot(site) {
            let nav_grid = &self.nav_grids[spot.nav_grid];
            nav_grid.grid.prefetch(spot.index);
            nav_grid.regions.prefetch(&nav_grid.grid, spot.point);
            nav_grid.jumps.iter().for_each(|jumps| jumps.prefetch(spot.index));
        }
    }

    pub fn nav_grid_at(&self, site: Site) -> Option<&NavGrid> {
        self.spot(site).map(|spot| &self.nav_grids[spot.nav_grid])
    }

    /// Zero when blocked or off the nav grids.
    pub fn cost_at(&self, site: Site) -> u8 {
        self.spot(site).map_or(0, |spot| self.cost(spot))
    }

    #[inline]
    pub fn cost(&self, spot: Spot) -> u8 {
        self.nav_grids[spot.nav_grid].grid.cost(spot.index)
    }

    #[inline]
    pub fn nav_grid_of(&self, id: NodeId) -> usize {
        if self.nav_grids.len() == 1 {
            0
        } else {
            self.nav_grids.partition_point(|nav_grid| nav_grid.base <= id) - 1
        }
    }

    #[inline]
    pub fn site(&self, id: NodeId) -> Site {
        self.nav_grids[self.nav_grid_of(id)].site(id)
    }

    pub fn links(&self) -> &[LinkEdge] {
        &self.links
    }

    /// The links that leave a node and land on an open tile.
    #[inline]
    pub fn links_from(&self, id: NodeId) -> impl Iterator<Item = &LinkEdge> {
        let first = self.links.partition_point(|link| link.from.id < id);
        let leaving = self.links[first..].iter().take_while(move |link| link.from.id == id);
        leaving.filter(|link| self.cost(link.to) != 0)
    }

    /// Those of [`Self::links_from`] that a filter leaves open.
    #[inline]
    pub fn links_under(&self, id: NodeId, filter: &QueryFilter) -> impl Iterator<Item = &LinkEdge> {
        self.links_from(id)
            .filter(|link| self.nav_grids[link.to.nav_grid].cost_at(link.to.point, filter) != 0)
    }

    /// A lower bound on the cost between two areas, each on its map, through links or not.
    pub fn least_cost(&self, from: (MapId, Area), to: (MapId, Area)) -> u64 {
        const NEVER: u64 = u64::MAX / 8;
        let walk = |(map, a): (MapId, Area), (other_map, b): (MapId, Area)| {
            let grids = self
                .nav_grids
                .iter()
                .filter(|nav_grid| nav_grid.map == map && map == other_map)
                .map(|nav_grid| &nav_grid.grid);
            let apart = Area { min: b.min - a.max, max: b.max - a.min };
            grids
                .map(|grid| grid.rules.distance_to(IVec2::ZERO, apart) * u64::from(grid.min_cost()))
                .min()
                .unwrap_or(NEVER)
        };
        let end = |spot: Spot| (self.nav_grids[spot.nav_grid].map, Area::point(spot.point));
        let to_link = self.links.iter().map(|link| walk(from, end(link.from)) + u64::from(link.cost)).min();
        let from_link = self.links.iter().map(|link| walk(end(link.to), to)).min();
        walk(from, to).min(to_link.zip(from_link).map_or(NEVER, |(there, on)| there + on))
    }

    /// Makes the indices usable again after edits.
    pub fn repair_indices(&mut self, work: &mut Work) {
        self.nav_grids.iter_mut().for_each(|nav_grid| nav_grid.repair_indices(work));
    }

    pub fn build_indices(&mut self, work: &mut Work) {
        for nav_grid in &mut self.nav_grids {
            if let Some(landmarks) = &mut nav_grid.landmarks
                && *work > 0
                && landmarks.build(&nav_grid.grid, &nav_grid.regions, work)
            {
                self.clock += 1;
                nav_grid.changed_at = self.clock;
            }
        }
    }

    pub fn indices_ready(&self) -> bool {
        self.nav_grids.iter().all(NavGrid::indices_ready)
    }

    pub fn bytes(&self) -> usize {
        self.nav_grids.iter().map(NavGrid::bytes).sum::<usize>() + size_of_val(&*self.links)
    }
}
