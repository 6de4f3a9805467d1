//! The resource that holds every map.

use bevy::{ecs::entity::EntityHashMap, prelude::*};
use bevy_ecs_tilemap::map::TilemapType;
use smallvec::SmallVec;

use super::{footprint::PlacedFootprint, link::DirectedLink, state::MapState, tile_index::TileIndex};
use crate::grid::{MapId, Site, Wrap};

#[derive(Resource, Default)]
pub(crate) struct Maps {
    /// Oldest first.
    pub list: Vec<MapState>,
    /// The enabled links, one for each direction, in an order that does not depend on entity ids.
    pub links: Vec<DirectedLink>,
    /// Maps and layers were looked at anew in this run, and may differ.
    pub rearranged: bool,
    /// How often that has happened.
    pub arrangements: u64,
    /// As `rearranged`, for links. Whoever acts on it clears it.
    pub relinked: bool,
    pub(super) footprints: EntityHashMap<PlacedFootprint>,
    pub tiles: TileIndex,
    /// The entities that have had an overlay, oldest first.
    pub overlays: Vec<Entity>,
}

impl Maps {
    #[inline]
    pub fn get(&self, map: Entity) -> Option<&MapState> {
        self.list.iter().find(|state| state.entity == map)
    }

    pub(super) fn get_mut(&mut self, map: Entity) -> Option<&mut MapState> {
        self.list.iter_mut().find(|state| state.entity == map)
    }

    /// The map that is named, or else the only one.
    #[inline]
    pub fn named_or_only(&self, map: Option<Entity>) -> Option<&MapState> {
        match (map, &self.list[..]) {
            (Some(map), _) => self.get(map),
            (None, [only]) => Some(only),
            (None, _) => None,
        }
    }

    pub(super) fn map_of_layer(&self, tilemap: Entity) -> Option<Entity> {
        self.list
            .iter()
            .find(|map| map.layers.iter().any(|layer| layer.source.tilemap == tilemap))
            .map(|map| map.entity)
    }

    /// The type of each map.
    pub fn kinds(&self) -> impl Iterator<Item = (Entity, TilemapType)> {
        self.list.iter().map(|map| (map.entity, map.transform.kind))
    }

    /// The maps that wrap, and how.
    pub fn wraps(&self) -> impl Iterator<Item = (MapId, Wrap)> {
        self.list
            .iter()
            .map(|map| (map.entity.into(), map.transform.wrap))
            .filter(|(_, wrap)| !wrap.is_none())
    }

    pub fn is_tile(&self, entity: Entity) -> bool {
        self.tiles.site_of(entity, &self.list).is_some()
    }

    /// Where a living entity is, if it is a tile or has a footprint.
    pub fn sites_of(&self, entity: Entity) -> Option<SmallVec<Site, 1>> {
        match self.footprints.get(&entity) {
            Some(footprint) => Some(footprint.sites().collect()),
            None => self.tiles.site_of(entity, &self.list).map(|site| [site].into()),
        }
    }

    pub fn bytes(&self) -> usize {
        self.tiles.bytes()
            + self.list.iter().flat_map(|map| &map.layers).map(|layer| layer.bytes()).sum::<usize>()
    }
}
