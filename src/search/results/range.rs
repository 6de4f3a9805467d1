//! All the tiles within some cost of a start, and the way to each.

use std::sync::OnceLock;

use bevy::platform::collections::HashMap;

use super::route::{Exit, Segment, Via, trace, turn_forwards, via};
use crate::{
    graph::{NavGraph, NodeId, Numbering, QueryFilter},
    grid::Site,
    search::{
        nodes::{Arrival, Node},
        query::SearchQuery,
    },
};

#[derive(Clone, Copy, Debug)]
pub(crate) struct Reached {
    id: NodeId,
    cost: u32,
    parent: NodeId,
    arrival: Arrival,
    may_stop: bool,
}

impl Reached {
    #[inline(always)]
    pub fn new(id: NodeId, node: Node) -> Self {
        Self { id, cost: node.cost, parent: node.parent, arrival: node.arrival(), may_stop: true }
    }
}

#[derive(Clone, Debug, Default)]
pub(crate) struct Range {
    /// Cheapest first, so the start comes first.
    tiles: Vec<Reached>,
    /// The link that enters each tile that is entered by one.
    links: Vec<(NodeId, Via)>,
    pub exits: Vec<Exit>,
    pub filter: QueryFilter,
    numbering: Numbering,
    /// Made at the first look-up, since many ranges are only drawn.
    by_site: OnceLock<HashMap<Site, Reached>>,
}

impl Range {
    /// Takes the nodes that a search has `closed`, in that order.
    pub fn new(graph: &NavGraph, query: &SearchQuery, closed: &[Reached]) -> Self {
        let mut tiles = closed.to_vec();
        if !query.filter.is_empty() {
            tiles.iter_mut().for_each(|tile| tile.may_stop = query.allows_stop(graph, tile.id));
        }
        let mut links = Vec::new();
        if !graph.links().is_empty() {
            let entered = tiles.iter().filter(|tile| tile.arrival == Arrival::LINK);
            links.extend(
                entered.filter_map(|tile| Some((tile.id, via(graph, tile.parent, tile.id, tile.arrival)?.0))),
            );
        }
        Self {
            tiles,
            links,
            exits: query.exits.clone(),
            filter: query.filter.clone(),
            numbering: Numbering::of(graph),
            by_site: OnceLock::new(),
        }
    }

    pub fn start(&self) -> Option<Site> {
        self.tiles.first().map(|tile| self.numbering.site(tile.id))
    }

    /// The tiles on which a move may end, with their costs.
    #[inline]
    pub fn stops(&self) -> impl Iterator<Item = (Site, u32)> {
        self.tiles.iter().filter(|tile| tile.may_stop).map(|tile| (self.numbering.site(tile.id), tile.cost))
    }

    pub fn cost_to(&self, site: Site) -> Option<u32> {
        self.find(site).filter(|tile| tile.may_stop).map(|tile| tile.cost)
    }

    /// The steps from the start to a tile on which a move may end.
    pub fn segments_to(&self, end: Site) -> Option<Vec<Segment>> {
        let (last, mut segments) = (self.find(end).filter(|tile| tile.may_stop)?, Vec::new());
        let root = trace(last.id, &mut segments, |id| {
            let end = self.numbering.site(id);
            let tile = self.find(end)?;
            let link = || self.links.iter().find(|link| link.0 == id).map(|link| link.1);
            let from = self.numbering.site(tile.parent);
            let via = tile.arrival.dir().map(|dir| Via::between(from.point, end.point, dir)).or_else(link)?;
            let step_cost = tile.cost - self.find(from)?.cost;
            Some((tile.parent, Segment { via, steps: 1, step_cost, end }))
        });
        turn_forwards(&mut segments, &self.exits, || self.numbering.site(root));
        Some(segments)
    }

    fn find(&self, site: Site) -> Option<&Reached> {
        self.by_site
            .get_or_init(|| self.tiles.iter().map(|&tile| (self.numbering.site(tile.id), tile)).collect())
            .get(&site)
    }
}
