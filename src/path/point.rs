//! A place on a route, as the plugin keeps it.

use bevy::{ecs::entity::MapEntities, prelude::*};
use bevy_ecs_tilemap::map::TilemapType;

use super::step::Step;
use crate::{
    grid::{Body, Site, Topology},
    map::{Cell, lattice},
};

/// Where a step ends, on the lattice.
#[derive(Clone, Copy, Debug, PartialEq, Reflect, MapEntities)]
#[type_path = "bevy_tilepath::request::station"]
#[type_name = "Station"]
pub(crate) struct PathPoint {
    #[entities]
    pub map: Entity,
    pub kind: TilemapType,
    pub point: IVec2,
    pub offset: Vec2,
    #[entities]
    pub link: Option<Entity>,
    /// On a smoothed route, the cost of the tiles that the line to here may cross. Otherwise 0.
    #[reflect(default)]
    pub tile_cost: u8,
}

impl PathPoint {
    /// The centre of a tile, given the type of each map.
    #[inline]
    pub fn new(site: Site, mut kinds: impl Iterator<Item = (Entity, TilemapType)>) -> Self {
        let map = site.map.entity();
        let kind = kinds.find(|&(other, _)| other == map).map(|(_, kind)| kind).unwrap_or_default();
        Self { map, kind, point: site.point, offset: Vec2::ZERO, link: None, tile_cost: 0 }
    }

    #[inline]
    pub fn cell(&self) -> Cell {
        lattice::cell_of(self.kind, self.point)
    }

    #[inline]
    pub fn step(&self, cost: u64, unit_size: u8) -> Step {
        let topology = if lattice::is_hex(self.kind) { Topology::Hex } else { Topology::Eight };
        let offset = self.offset + Body { topology, size: unit_size }.centre();
        Step { map: self.map, cell: self.cell(), cost, link: self.link, offset }
    }

    pub fn site(&self) -> Site {
        Site { map: self.map.into(), point: self.point }
    }
}
