//! Types of unit.

use std::collections::BTreeMap;

use bevy::{ecs::entity::MapEntities, prelude::*};

use super::{
    edges::EdgeCosts,
    ground::{Surface, Terrain, checked_cost},
};
use crate::grid::ones;

/// A type of unit: how large it is, and what each [`Terrain`] costs it.
///
/// Put a clone on each unit of the type. Profiles that come to the same size and costs on the game's maps
/// share one graph, with its indices. A unit without one is of size 1, and pays the map's prices.
///
/// ```
/// # use bevy_tilepath::prelude::*;
/// const WATER: Terrain = Terrain(1);
/// const FOREST: Terrain = Terrain(2);
///
/// let ranger = Profile::default().with_terrain_cost(FOREST, 1);
/// let ship = Profile::confined().with_terrain_cost(WATER, 1).with_size(2);
/// ```
#[derive(Component, Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Reflect, MapEntities)]
#[type_path = "bevy_tilepath::map::profile"]
#[component(immutable)]
#[reflect(Component, Debug, Default, PartialEq)]
pub struct Profile {
    size: u8,
    terrains: TerrainCosts,
    confined: bool,
    #[reflect(default)]
    pub(super) edges: EdgeCosts,
    #[entities]
    #[reflect(default)]
    overlays: Vec<Entity>,
}

impl Default for Profile {
    fn default() -> Self {
        Self { size: 1, terrains: default(), confined: false, edges: default(), overlays: Vec::new() }
    }
}

impl Profile {
    /// The largest size of a unit.
    pub const MAX_SIZE: u8 = 16;

    /// A profile that may enter only the terrains that it is given a cost for.
    pub fn confined() -> Self {
        Self { confined: true, ..default() }
    }

    /// Sets what a terrain costs this type, from 1 to 255, even one that the map blocks.
    pub fn with_terrain_cost(mut self, terrain: Terrain, cost: u8) -> Self {
        self.terrains.set(terrain, Some(cost));
        self
    }

    /// Closes a terrain to this type.
    pub fn with_terrain_blocked(mut self, terrain: Terrain) -> Self {
        self.terrains.set(terrain, None);
        self
    }

    /// Makes crossing an edge of this [terrain](crate::EdgeTerrain) cost this type so many straight steps more,
    /// even one that the map blocks.
    pub fn with_edge_cost(mut self, terrain: Terrain, steps: u8) -> Self {
        self.edges.crossings.insert(terrain.0, Some(steps));
        self
    }

    /// Closes the edges of this [terrain](crate::EdgeTerrain) to this type.
    pub fn with_edge_blocked(mut self, terrain: Terrain) -> Self {
        self.edges.crossings.insert(terrain.0, None);
        self
    }

    /// Sets what it costs this type to go [from one terrain to another](crate::NavMap::with_transition_cost).
    pub fn with_transition_cost(mut self, from: Terrain, to: Terrain, steps: u8) -> Self {
        self.edges.set_transition(from, to, steps);
        self
    }

    /// Has this type go by the [`Overlay`](crate::Overlay) on an entity, as well as by any that it names already.
    pub fn with_overlay(mut self, overlay: Entity) -> Self {
        self.overlays.extend((!self.overlays.contains(&overlay)).then_some(overlay));
        self
    }

    /// The entities whose [overlays](Self::with_overlay) it goes by.
    pub fn overlays(&self) -> &[Entity] {
        &self.overlays
    }

    /// Makes the unit cover `size` × `size` tiles, from 1 to [`Self::MAX_SIZE`].
    ///
    /// It is addressed by the tile with the lowest x and y, and its `Transform` is at its middle. On
    /// hexes it covers all tiles within `size - 1` steps of its own. Entering a place costs as much
    /// as the dearest tile under it, and it crosses no closed edge in either direction.
    pub fn with_size(self, size: u8) -> Self {
        Self { size, ..self }
    }

    /// How many tiles wide the unit is.
    pub fn size(&self) -> u8 {
        self.size
    }

    pub(crate) fn is_valid(&self) -> bool {
        (1..=Self::MAX_SIZE).contains(&self.size)
    }

    /// What entering each surface costs, given the `map`'s own prices. Zero means blocked.
    pub(super) fn prices(&self, map: &TerrainCosts) -> impl Fn(Surface) -> u8 {
        let terrain_cost = |terrain: u8| {
            self.terrains
                .get(terrain)
                .or(self.confined.then_some(0))
                .or_else(|| map.get(terrain))
                .unwrap_or(1)
        };
        let plain = terrain_cost(0);
        #[inline(always)]
        move |surface| {
            let cost = if surface.terrain == 0 { plain } else { terrain_cost(surface.terrain) };
            surface.worse(Surface { cost, terrain: 0 }).cost
        }
    }
}

/// The cost of each listed terrain. Zero means blocked.
#[derive(Clone, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Reflect)]
#[type_path = "bevy_tilepath::map::profile"]
pub(super) struct TerrainCosts(BTreeMap<u8, u8>);

impl TerrainCosts {
    pub fn set(&mut self, terrain: Terrain, cost: Option<u8>) {
        self.0.insert(terrain.0, cost.map_or(0, checked_cost));
    }

    pub fn get(&self, terrain: u8) -> Option<u8> {
        self.0.get(&terrain).copied()
    }
}

/// A set of terrains. It always has terrain 0.
#[derive(Clone, Copy, Default, PartialEq, Eq)]
pub(crate) struct TerrainSet([u64; 4]);

impl TerrainSet {
    #[inline]
    pub fn insert(&mut self, terrain: u8) {
        self.0[usize::from(terrain / 64)] |= u64::from(terrain != 0) << (terrain % 64);
    }

    pub fn has(self, terrain: u8) -> bool {
        terrain == 0 || self.0[usize::from(terrain / 64)] >> (terrain % 64) & 1 != 0
    }

    pub fn iter(self) -> impl Iterator<Item = u8> {
        (0..4)
            .flat_map(move |word| ones(self.0[usize::from(word)]).map(move |bit| 64 * word + bit as u8))
            .chain([0])
    }
}
