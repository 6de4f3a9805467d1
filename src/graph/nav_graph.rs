//! Everything that one kind of unit can walk on: the nav grids of all maps, and the links between.

use super::{
    filter::QueryFilter,
    jps::JumpDistances,
    landmarks::InnerLink,
    links::{LinkCluster, LinkEdge, LinkSpec, cluster_links},
    nav_grid::{NavGrid, NodeId, Spot},
    work::{self, Work},
};
use crate::grid::{Area, Change, MapId, Site, Wrap};

/// More than any route costs, and small enough to add a few of.
const NEVER: u64 = u64::MAX / 8;

/// Memory for the jumps of each nav grid of a snapshot.
#[derive(Default)]
pub(crate) struct SnapshotRoom(Vec<Vec<JumpDistances>>);

#[derive(Default)]
pub(crate) struct NavGraph {
    nav_grids: Vec<NavGrid>,
    /// Sorted by where they leave from.
    links: Vec<LinkEdge>,
    link_clusters: Vec<LinkCluster>,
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
    ///
    /// Copying cannot be sliced, but most of its time would go to the first use of new memory, which can. So this
    /// returns `None` until `work` has sufficed to make `room`.
    pub fn snapshot(&self, room: &mut SnapshotRoom, work: &mut Work) -> Option<Self> {
        /// It makes room for at least so many tiles, however small the budget.
        const LEAST: Work = 4096;
        room.0.resize(self.nav_grids.len(), Vec::new());
        for (table, nav_grid) in room.0.iter_mut().zip(&self.nav_grids) {
            let lacking = nav_grid.grid.len().saturating_sub(table.len());
            let affordable = (*work / work::ROOM).max(LEAST).min(lacking as Work);
            table.reserve_exact(lacking);
            table.resize(table.len() + affordable as usize, JumpDistances::default());
            *work -= work::ROOM * affordable;
            (table.len() >= nav_grid.grid.len()).then_some(())?;
        }
        *work -= work::COPY * self.node_count as Work;
        Some(Self {
            nav_grids: self
                .nav_grids
                .iter()
                .zip(room.0.drain(..))
                .map(|(nav_grid, room)| nav_grid.snapshot(room))
                .collect(),
            links: self.links.clone(),
            link_clusters: self.link_clusters.clone(),
            ..*self
        })
    }

    pub fn rearranged_at(&self) -> u64 {
        self.rearranged_at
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
        let mut later = &self.links[..];
        for (number, nav_grid) in self.nav_grids.iter_mut().enumerate() {
            let leaving;
            (leaving, later) = later.split_at(later.partition_point(|link| link.from.nav_grid == number));
            let inner = leaving.iter().filter(|link| link.to.nav_grid == number);
            let inner: Vec<_> = inner
                .map(|link| InnerLink { from: link.from.index, to: link.to.index, cost: link.cost })
                .collect();
            let mut tiles: Vec<_> =
                leaving.iter().map(|link| link.from.index).chain(inner.iter().map(|link| link.to)).collect();
            tiles.sort_unstable();
            tiles.dedup();
            nav_grid.set_links(tiles, inner);
        }
        self.link_clusters = cluster_links(&self.links, &self.nav_grids);
        self.clock += 1;
        self.rearranged_at = self.clock;
    }

    /// Writes to one nav grid. Call [`Self::settle`] after the last edit.
    pub fn edit(
        &mut self,
        nav_grid: usize,
        write: impl FnOnce(&mut NavGrid) -> Option<Change>,
    ) -> Option<Change> {
        let min_cost = self.nav_grids[nav_grid].grid.min_cost();
        let change = write(&mut self.nav_grids[nav_grid])?;
        if self.nav_grids[nav_grid].grid.min_cost() != min_cost {
            self.link_clusters = cluster_links(&self.links, &self.nav_grids);
        }
        self.clock += 1;
        self.nav_grids[nav_grid].changed_at = self.clock;
        Some(change)
    }

    pub fn settle(&mut self) {
        self.nav_grids.iter_mut().for_each(NavGrid::settle);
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

    pub fn wrap_of(&self, map: MapId) -> Wrap {
        self.nav_grids
            .iter()
            .find(|nav_grid| nav_grid.map == map)
            .map_or_default(|nav_grid| nav_grid.grid.rules.wrap)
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

    pub fn link_clusters(&self) -> &[LinkCluster] {
        &self.link_clusters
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

    /// No step or link costs more than this under a filter.
    pub fn dearest_step(&self, filter: &QueryFilter) -> u32 {
        let steps = self.nav_grids.iter().map(|nav_grid| nav_grid.grid.dearest_step(filter.highest_cost()));
        steps.chain(self.links.iter().map(|link| link.cost)).fold(1, u32::max)
    }

    /// A lower bound on the cost between two areas, each on its map, through links or not.
    pub fn least_cost(&self, from: (MapId, Area), to: (MapId, Area)) -> u64 {
        let exits = self
            .link_clusters
            .iter()
            .map(|cluster| (self.nav_grids[cluster.link.to.nav_grid].map, cluster.exits));
        let from_link = exits.map(|exits| self.least_walk(exits, to)).min().unwrap_or(NEVER);
        self.least_walk(from, to).min(self.least_cost_through_link(from) + from_link)
    }

    /// A lower bound on the cost from an area to the far end of any clustered link.
    pub fn least_cost_through_link(&self, from: (MapId, Area)) -> u64 {
        let through = |&LinkCluster { link, entrances, .. }: &LinkCluster| {
            self.least_walk(from, (self.nav_grids[link.from.nav_grid].map, entrances)) + u64::from(link.cost)
        };
        self.link_clusters.iter().map(through).min().unwrap_or(NEVER)
    }

    fn least_walk(&self, (map, from): (MapId, Area), (other_map, to): (MapId, Area)) -> u64 {
        let nav_grids = self.nav_grids.iter().filter(|nav_grid| nav_grid.map == map && map == other_map);
        nav_grids.map(|nav_grid| nav_grid.least_walk(from, to)).min().unwrap_or(NEVER)
    }

    /// Makes the indices usable again after edits.
    pub fn repair_indices(&mut self, work: &mut Work) {
        self.nav_grids.iter_mut().for_each(|nav_grid| nav_grid.repair_indices(work));
    }

    pub fn build_indices(&mut self, work: &mut Work) {
        for nav_grid in &mut self.nav_grids {
            if nav_grid.build_indices(work) {
                self.clock += 1;
                nav_grid.changed_at = self.clock;
            }
        }
    }

    pub fn lacks_landmarks(&self) -> bool {
        self.nav_grids
            .iter()
            .flat_map(|nav_grid| &nav_grid.landmarks)
            .any(|landmarks| landmarks.lacks_lanes())
    }

    pub fn indices_ready(&self) -> bool {
        self.nav_grids.iter().all(NavGrid::indices_ready)
    }

    pub fn bytes(&self) -> usize {
        self.nav_grids.iter().map(NavGrid::bytes).sum::<usize>() + size_of_val(&*self.links)
    }
}
