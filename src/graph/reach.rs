//! The regions that can be reached from a tile, by walking, one-way steps and links.

use super::{
    nav_graph::NavGraph,
    nav_grid::Spot,
    regions::RegionId,
    work::{self, Work},
};

/// A region, after the number of its nav grid.
type Region = (usize, RegionId);

#[derive(Default)]
pub(crate) struct Reach {
    /// Sorted.
    regions: Vec<Region>,
    pending: Vec<Region>,
    /// The regions at the two ends of each link, sorted.
    linked: Vec<(Region, Region)>,
}

impl Reach {
    /// Starts anew from a tile, and from the `exits` by which a unit that is built over gets out.
    pub fn start(&mut self, graph: &NavGraph, start: Spot, exits: impl Iterator<Item = Spot>) {
        self.regions.clear();
        self.pending.clear();
        self.pending.extend(exits.filter_map(|exit| region_of(graph, exit)));
        let nav_grid = &graph.nav_grids()[start.nav_grid];
        match region_of(graph, start) {
            Some(region) => self.pending.push(region),
            // A unit on a blocked tile can leave into several regions.
            None => {
                let beside = nav_grid
                    .grid
                    .moves(start.index)
                    .into_iter()
                    .map(|dir| nav_grid.grid.point(nav_grid.grid.next(start.index, dir)));
                let walked = beside
                    .filter_map(|point| Some((start.nav_grid, nav_grid.regions.at(&nav_grid.grid, point)?)));
                let linked = graph.links_from(start.id).filter_map(|link| region_of(graph, link.to));
                self.pending.extend(walked.chain(linked));
            }
        }
    }

    /// Finds all the regions, unless that has been done.
    pub fn flood(&mut self, graph: &NavGraph, work: &mut Work) {
        if self.pending.is_empty() {
            return;
        }
        *work -= work::OPEN * graph.links().len() as Work;
        self.linked.clear();
        let ends = graph
            .links()
            .iter()
            .filter_map(|link| region_of(graph, link.from).zip(region_of(graph, link.to)));
        self.linked.extend(ends.filter(|(from, to)| from != to));
        self.linked.sort_unstable();

        while let Some(region @ (nav_grid, id)) = self.pending.pop() {
            let Err(position) = self.regions.binary_search(&region) else { continue };
            self.regions.insert(position, region);
            self.pending.extend(graph.nav_grids()[nav_grid].regions.drops_from(id).map(|to| (nav_grid, to)));
            self.pending.extend(leading_from(&self.linked, region));
        }
    }

    /// The least of the regions that can be reached from an open tile, and from which it can be reached.
    pub fn first_of_component(&mut self, graph: &NavGraph, spot: Spot) -> Option<Region> {
        let own = region_of(graph, spot)?;
        if graph.links().is_empty() && !graph.nav_grids()[spot.nav_grid].regions.has_drops() {
            return Some(own);
        }
        self.start(graph, spot, std::iter::empty());
        self.flood(graph, &mut 0);
        let drops = |&from @ (nav_grid, id): &Region| {
            graph.nav_grids()[nav_grid].regions.drops_from(id).map(move |to| (from, (nav_grid, to)))
        };
        let steps = self.regions.iter().flat_map(drops).chain(self.linked.iter().copied());
        let mut reversed: Vec<_> = steps.map(|(from, to)| (to, from)).collect();
        reversed.sort_unstable();
        let (mut first, mut pending) = (own, vec![own]);
        while let Some(region) = pending.pop() {
            // Each is taken out as it is found to lead back.
            let Ok(position) = self.regions.binary_search(&region) else { continue };
            first = first.min(self.regions.remove(position));
            pending.extend(leading_from(&reversed, region));
        }
        Some(first)
    }

    /// Call after [`Self::flood`].
    #[inline]
    pub fn has(&self, nav_grid: usize, region: RegionId) -> bool {
        self.regions.binary_search(&(nav_grid, region)).is_ok()
    }

    /// Most goals are in the start's own region, which takes no flood to tell.
    #[inline]
    pub fn includes(&mut self, graph: &NavGraph, spot: Spot, work: &mut Work) -> bool {
        region_of(graph, spot).is_some_and(|region| {
            self.pending.contains(&region) || {
                self.flood(graph, work);
                self.has(region.0, region.1)
            }
        })
    }
}

/// Where those of some sorted steps lead that leave a region.
fn leading_from(steps: &[(Region, Region)], region: Region) -> impl Iterator<Item = Region> {
    let later = &steps[steps.partition_point(|step| step.0 < region)..];
    later.iter().take_while(move |step| step.0 == region).map(|step| step.1)
}

#[inline]
fn region_of(graph: &NavGraph, spot: Spot) -> Option<Region> {
    let nav_grid = &graph.nav_grids()[spot.nav_grid];
    Some((spot.nav_grid, nav_grid.regions.at(&nav_grid.grid, spot.point)?))
}
