//! The links of a graph, and the few clusters by which a heuristic sees them.

use super::nav_grid::{NavGrid, Spot};
use crate::grid::{Area, Clusters, Site};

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

/// Links that lead from one rectangle to another, and that a distance over open ground knows nothing of.
#[derive(Clone, Copy, Debug)]
pub(crate) struct LinkCluster {
    /// The cheapest of them.
    pub link: LinkEdge,
    pub entrances: Area,
    pub exits: Area,
}

/// Gathers the links that join two grids, or cost less than a walk could, into a few clusters for each two grids.
pub(super) fn cluster_links(links: &[LinkEdge], nav_grids: &[NavGrid]) -> Vec<LinkCluster> {
    let mut clusters = Clusters::default();
    for &link @ LinkEdge { from, to, cost, .. } in links {
        let (entrances, exits) = (Area::point(from.point), Area::point(to.point));
        if from.nav_grid == to.nav_grid
            && u64::from(cost) >= nav_grids[from.nav_grid].least_walk(entrances, exits)
        {
            continue;
        }
        let span = |cluster: &LinkCluster| cluster.entrances.union(cluster.exits);
        if let Some(known) = clusters.insert_or_pick(
            (from.nav_grid, to.nav_grid),
            LinkCluster { link, entrances, exits },
            span,
        ) {
            let link = if cost < known.link.cost { link } else { known.link };
            *known = LinkCluster {
                link,
                entrances: known.entrances.union(entrances),
                exits: known.exits.union(exits),
            };
        }
    }
    clusters.iter_mut().map(|(_, cluster)| *cluster).collect()
}
