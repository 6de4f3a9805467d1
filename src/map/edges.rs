//! Costs on the edges between tiles: rivers, climbs, and going from one terrain to another.

use std::collections::BTreeMap;

use bevy::{math::CompassOctant, prelude::*};
use bevy_ecs_tilemap::map::TilemapType;

use super::{ground::Terrain, lattice};
use crate::grid::{Area, Body, Dir, DirSet, Tolls};

/// Gives some edges of this tile, or of this [`Footprint`](crate::Footprint)'s outline, a [`Terrain`] of their
/// own: a river, a cliff or a hedge. Edges are named as for [`ClosedEdges`](crate::ClosedEdges).
///
/// The [map](crate::NavMap::with_edge_cost) says what crossing each terrain costs, and a
/// [profile](crate::Profile::with_edge_cost) where one type of unit differs. A diagonal step pays for the
/// dearest of the edges that meet at its corner, and a big unit for the dearest that its front crosses.
///
/// ```
/// # use bevy::math::CompassOctant;
/// # use bevy_tilepath::prelude::*;
/// const RIVER: Terrain = Terrain(1);
/// const CLIMB: Terrain = Terrain(2);
///
/// let map = NavMap::default().with_edge_cost(RIVER, 3).with_edge_cost(CLIMB, 2);
/// let hill = EdgeTerrain::default().across(CompassOctant::North, RIVER).entering(CompassOctant::West, CLIMB);
/// ```
#[derive(Component, Clone, Copy, Debug, Default, PartialEq, Eq, Reflect)]
#[component(immutable)]
#[reflect(Component, Debug, Default, PartialEq)]
#[type_path = "bevy_tilepath::map::edges"]
pub struct EdgeTerrain {
    /// By octant, clockwise from north.
    exits: [u8; 8],
    entries: [u8; 8],
}

impl EdgeTerrain {
    /// Sets the terrain of an edge both ways. Terrain 0 is a plain edge.
    pub const fn across(self, edge: CompassOctant, terrain: Terrain) -> Self {
        self.leaving(edge, terrain).entering(edge, terrain)
    }

    /// Sets it for units that leave the tile across the edge.
    pub const fn leaving(mut self, edge: CompassOctant, terrain: Terrain) -> Self {
        self.exits[edge.to_index()] = terrain.0;
        self
    }

    /// Sets it for units that enter the tile across the edge.
    pub const fn entering(mut self, edge: CompassOctant, terrain: Terrain) -> Self {
        self.entries[edge.to_index()] = terrain.0;
        self
    }

    /// The terrain that a unit crosses as it leaves across an edge.
    pub const fn on_leaving(self, edge: CompassOctant) -> Terrain {
        Terrain(self.exits[edge.to_index()])
    }

    /// The terrain that a unit crosses as it enters across an edge.
    pub const fn on_entering(self, edge: CompassOctant) -> Terrain {
        Terrain(self.entries[edge.to_index()])
    }

    pub(super) fn by_direction(self, kind: TilemapType) -> EdgeKinds {
        let named = (0..8).fold(0, |bits, octant| {
            bits | u8::from(self.exits[octant] | self.entries[octant] != 0) << octant
        });
        let mut kinds = EdgeKinds::default();
        for (dir, octant) in lattice::named_edges(kind, named) {
            (kinds.exits[dir.index()], kinds.entries[dir.index()]) =
                (self.exits[octant], self.entries[octant]);
        }
        kinds
    }
}

/// The terrains of a tile's edges, by direction.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(super) struct EdgeKinds {
    pub exits: [u8; 8],
    pub entries: [u8; 8],
}

impl EdgeKinds {
    pub fn only(self, dirs: DirSet) -> Self {
        let keep = |kinds: [u8; 8]| Dir::ALL.map(|dir| if dirs.has(dir) { kinds[dir.index()] } else { 0 });
        Self { exits: keep(self.exits), entries: keep(self.entries) }
    }
}

/// What edges cost, in straight steps.
#[derive(Clone, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Reflect)]
#[type_path = "bevy_tilepath::map::edges"]
pub(super) struct EdgeCosts {
    /// By the terrain of the edge. `None` closes it.
    pub crossings: BTreeMap<u8, Option<u8>>,
    /// By the terrain that is left, and then the one that is entered.
    pub transitions: BTreeMap<u8, BTreeMap<u8, u8>>,
}

impl EdgeCosts {
    pub fn set_transition(&mut self, from: Terrain, to: Terrain, cost: u8) {
        self.transitions.entry(from.0).or_default().insert(to.0, cost);
    }
}

/// The costs of a profile, and then those of the map.
#[derive(Clone, Copy)]
pub(super) struct EdgePrices<'a>(pub [&'a EdgeCosts; 2]);

impl EdgePrices<'_> {
    /// `None` if the edge is closed.
    pub fn crossing(self, terrain: u8) -> Option<u8> {
        let listed = self.0.iter().find_map(|costs| costs.crossings.get(&terrain));
        if terrain == 0 { Some(0) } else { listed.copied().unwrap_or(Some(0)) }
    }

    pub fn transition(self, from: u8, to: u8) -> u8 {
        self.0.iter().find_map(|costs| costs.transitions.get(&from)?.get(&to)).copied().unwrap_or(0)
    }

    /// The pairs of terrains that have a price.
    pub fn transitions(self) -> impl Iterator<Item = (u8, u8)> {
        let lists = self.0.into_iter().flat_map(|costs| &costs.transitions);
        lists.flat_map(|(&from, list)| list.keys().map(move |&to| (from, to)))
    }
}

/// What the tolls of one tile and its neighbours follow from.
#[derive(Clone, Copy, Default)]
pub(super) struct PricedEdges {
    /// `None` where there is no tile, or it is hidden.
    pub terrain: Option<u8>,
    pub exits: Tolls,
    pub entries: Tolls,
}

/// The tolls of `places`, row by row. `tiles` has those under them, and one more on every side.
pub(super) fn tolls_of(places: Area, body: Body, tiles: &[PricedEdges], prices: EdgePrices) -> Vec<Tolls> {
    let (area, topology) = (body.tiles_under(places).grown(1), body.topology);
    let has_transitions = prices.transitions().next().is_some();
    let at = |point: IVec2| &tiles[area.offset_of(point)];
    let edge = |from: IVec2, dir: Dir| {
        at(from).exits[dir.index()].max(at(from + dir.offset()).entries[dir.opposite().index()])
    };
    let toll = |from: IVec2, dir: Dir| {
        let [a, b] = dir.sides();
        let crossing = match topology.crosses_corner(dir) {
            true => edge(from, a)
                .max(edge(from, b))
                .max(edge(from + a.offset(), b))
                .max(edge(from + b.offset(), a)),
            false => edge(from, dir),
        };
        match at(from).terrain.zip(at(from + dir.offset()).terrain) {
            Some((from, to)) if has_transitions => crossing.saturating_add(prices.transition(from, to)),
            _ => crossing,
        }
    };
    let fronts = Dir::ALL.map(|dir| {
        let is_in_front =
            |&offset: &IVec2| topology.dirs().has(dir) && body.steps_to(offset + dir.offset()) != 0;
        body.offsets().filter(is_in_front).collect::<Vec<_>>()
    });
    let tolls_from = |place: IVec2| {
        Dir::ALL
            .map(|dir| fronts[dir.index()].iter().map(|offset| toll(place + offset, dir)).fold(0, u8::max))
    };
    places.points().map(tolls_from).collect()
}
