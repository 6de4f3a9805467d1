//! The components that make tilemaps walkable.

use std::collections::BTreeMap;

use bevy::prelude::*;
use bevy_ecs_tilemap::map::TilemapType;

use super::{
    cell::Cell,
    edges::{EdgeCosts, EdgePrices},
    ground::{Ground, GroundTable, Sight, Terrain},
    lattice,
    profile::{Profile, TerrainCosts},
};
use crate::{
    grid::{Corners, Neighbours, StepRules, Topology, Wrap},
    search::Search,
};

/// Makes a tilemap walkable, and says how units move on it.
///
/// Put it on the tilemap entity. It may also stand on an entity of its own, with tilemaps joined to
/// it by [`NavLayer`]. From then on the plugin follows the tile entities by itself.
///
/// ```
/// # use bevy_tilepath::prelude::*;
/// let map = NavMap::default()
///     .with_textures([3, 4], Ground::Blocked)
///     .with_textures([5], Ground::Cost(3))
///     .with_corners(Corners::Graze);
/// ```
#[derive(Component, Clone, Debug, PartialEq, Reflect)]
#[type_path = "bevy_tilepath::map::nav_map"]
#[reflect(Component, Debug, Default, PartialEq)]
pub struct NavMap {
    neighbours: Neighbours,
    corners: Corners,
    straight_cost: u16,
    diagonal_cost: u16,
    pub(super) table: GroundTable,
    pub(super) terrains: TerrainCosts,
    #[entities]
    pub(crate) profiles: Vec<Profile>,
    search: Search,
    pub(crate) landmarks: bool,
    #[reflect(default)]
    wrap: BVec2,
    #[reflect(default)]
    pub(super) edges: EdgeCosts,
    /// By terrain.
    #[reflect(default)]
    pub(super) sights: BTreeMap<u8, Sight>,
}

impl Default for NavMap {
    fn default() -> Self {
        Self {
            neighbours: Neighbours::Eight,
            corners: Corners::Forbid,
            straight_cost: 10,
            diagonal_cost: 14,
            table: default(),
            terrains: default(),
            profiles: Vec::new(),
            search: Search::Fast,
            landmarks: true,
            wrap: BVec2::FALSE,
            edges: default(),
            sights: default(),
        }
    }
}

impl NavMap {
    /// Sets how many neighbours a square or isometric tile has. The default is eight.
    pub fn with_neighbours(self, neighbours: Neighbours) -> Self {
        Self { neighbours, ..self }
    }

    /// Sets which diagonal steps may pass a blocked tile. By default none may.
    pub fn with_corners(self, corners: Corners) -> Self {
        Self { corners, ..self }
    }

    /// Sets what a straight and a diagonal step cost on a tile of cost 1. The defaults are 10 and 14,
    /// and 70 and 99 are nearly exact geometry. Every step on hexes is straight.
    ///
    /// Unless `1 <= straight <= diagonal <= 2 * straight`, an error is logged and orders on the map
    /// fail with [`PathError::InvalidMap`](crate::PathError::InvalidMap).
    pub fn with_step_costs(self, straight: u16, diagonal: u16) -> Self {
        Self { straight_cost: straight, diagonal_cost: diagonal, ..self }
    }

    /// Says what tiles with these texture indices are. A tile's own components come first.
    pub fn with_textures(mut self, textures: impl IntoIterator<Item = u32>, ground: Ground) -> Self {
        self.table.list(textures, ground);
        self
    }

    /// Says what a cell without a tile is. By default it is blocked.
    pub fn with_empty_cells(mut self, ground: Ground) -> Self {
        self.table.empty = Some(ground);
        self
    }

    /// Sets what a terrain costs a unit whose [`Profile`] does not say. The default is 1.
    pub fn with_terrain_cost(mut self, terrain: Terrain, cost: u8) -> Self {
        self.set_terrain_cost(terrain, Some(cost));
        self
    }

    /// Closes a terrain to every unit whose [`Profile`] does not give it a cost.
    pub fn with_terrain_blocked(mut self, terrain: Terrain) -> Self {
        self.set_terrain_cost(terrain, None);
        self
    }

    /// Makes crossing an edge of this [terrain](crate::EdgeTerrain) cost so many straight steps more, for a unit
    /// whose [`Profile`] does not say. The default is 0.
    pub fn with_edge_cost(mut self, terrain: Terrain, steps: u8) -> Self {
        self.edges.crossings.insert(terrain.0, Some(steps));
        self
    }

    /// Closes the edges of this [terrain](crate::EdgeTerrain) to every unit whose [`Profile`] does not give them a cost.
    pub fn with_edge_blocked(mut self, terrain: Terrain) -> Self {
        self.edges.crossings.insert(terrain.0, None);
        self
    }

    /// Makes a step from a tile of one terrain onto one of another cost so many straight steps more, as embarking
    /// does, for a unit whose [`Profile`] does not say. With an edge's cost, that comes to at most 255.
    pub fn with_transition_cost(mut self, from: Terrain, to: Terrain, steps: u8) -> Self {
        self.edges.set_transition(from, to, steps);
        self
    }

    /// Says whether a terrain can be seen through, whoever may walk on it.
    pub fn with_terrain_sight(mut self, terrain: Terrain, sight: Sight) -> Self {
        self.sights.insert(terrain.0, sight);
        self
    }

    /// Joins the east edge of the map to the west if `x`, and the north to the south if `y`. A cell beyond an
    /// edge is then the one on the far side.
    ///
    /// A side that wraps needs from 3 to 16,384 tiles, and an even number if every second row or column of hexes
    /// along it is shifted. A staggered isometric map cannot wrap. Otherwise the reason is logged, and orders
    /// fail with [`PathError::InvalidMap`](crate::PathError::InvalidMap).
    pub fn with_wrap(self, x: bool, y: bool) -> Self {
        Self { wrap: BVec2::new(x, y), ..self }
    }

    /// Keeps a profile's graph and indices ready, even while no unit carries it. Without that, the first
    /// immediate query for a profile has to build its graph, and none has landmarks.
    pub fn with_profile(mut self, profile: Profile) -> Self {
        self.profiles.push(profile);
        self
    }

    /// Sets the search for requests that do not name one.
    pub fn with_search(self, search: Search) -> Self {
        Self { search, ..self }
    }

    /// Does without the landmarks and the corner graph. For each profile, that saves about 7 bytes a tile on a large
    /// map of one cost, and 32 or more on small, weighted or cluttered ones. Routes are as cheap, and long ones slower to find.
    pub fn without_landmarks(self) -> Self {
        Self { landmarks: false, ..self }
    }

    /// How many neighbours a square or isometric tile has.
    pub fn neighbours(&self) -> Neighbours {
        self.neighbours
    }

    /// Which diagonal steps may pass a blocked tile.
    pub fn corners(&self) -> Corners {
        self.corners
    }

    /// What a straight and a diagonal step cost on a tile of cost 1.
    pub fn step_costs(&self) -> (u16, u16) {
        (self.straight_cost, self.diagonal_cost)
    }

    /// What tiles with this texture index are, if it is listed.
    pub fn texture(&self, texture: u32) -> Option<Ground> {
        self.table.ground(Some(texture))
    }

    /// What a cell without a tile is.
    pub fn empty_cells(&self) -> Ground {
        self.table.empty.unwrap_or(Ground::Blocked)
    }

    /// What a terrain costs a unit whose [`Profile`] does not say, or `None` if it is blocked.
    pub fn terrain_cost(&self, terrain: Terrain) -> Option<u8> {
        Some(self.terrains.get(terrain.0).unwrap_or(1)).filter(|&cost| cost != 0)
    }

    /// What crossing an edge of this terrain costs a unit whose [`Profile`] does not say, or `None` if it is blocked.
    pub fn edge_cost(&self, terrain: Terrain) -> Option<u8> {
        EdgePrices([&self.edges; 2]).crossing(terrain.0)
    }

    /// What it costs such a unit to go [from one terrain to another](Self::with_transition_cost).
    pub fn transition_cost(&self, from: Terrain, to: Terrain) -> u8 {
        EdgePrices([&self.edges; 2]).transition(from.0, to.0)
    }

    /// Whether a terrain can be seen through, if the map [says](Self::with_terrain_sight).
    pub fn terrain_sight(&self, terrain: Terrain) -> Option<Sight> {
        self.sights.get(&terrain.0).copied()
    }

    /// Along which axes it [wraps](Self::with_wrap).
    pub fn wrap(&self) -> BVec2 {
        self.wrap
    }

    /// The search for requests that do not name one.
    pub fn search(&self) -> Search {
        self.search
    }

    /// Whether it keeps [landmarks](Self::without_landmarks).
    pub fn has_landmarks(&self) -> bool {
        self.landmarks
    }

    /// Changes what tiles with this texture index are. `None` takes it off the list.
    pub fn set_texture(&mut self, texture: u32, ground: Option<Ground>) {
        self.table.set(texture, ground);
    }

    /// Changes what a terrain costs. `None` blocks it.
    pub fn set_terrain_cost(&mut self, terrain: Terrain, cost: Option<u8>) {
        self.terrains.set(terrain, cost);
    }

    pub(super) fn fault(&self) -> Option<String> {
        let (straight, diagonal) = (u32::from(self.straight_cost), u32::from(self.diagonal_cost));
        (straight == 0 || !(straight..=2 * straight).contains(&diagonal)).then(|| {
            format!("its step costs are {straight} and {diagonal}, but must keep 1 <= straight <= diagonal <= 2 * straight")
        })
    }

    pub(super) fn rules(&self, kind: TilemapType, wrap: Wrap) -> StepRules {
        let topology = match self.neighbours {
            _ if lattice::is_hex(kind) => Topology::Hex,
            Neighbours::Four => Topology::Four,
            Neighbours::Eight => Topology::Eight,
        };
        StepRules {
            topology,
            corners: self.corners,
            straight: self.straight_cost.into(),
            diagonal: self.diagonal_cost.into(),
            wrap,
        }
    }
}

/// Joins this tilemap to a [`NavMap`]: as a layer over others, or as a chunk beside them.
///
/// **The topmost tile that says anything about a cell decides it.** A tile says something through
/// [`Blocked`](crate::Blocked), [`TileCost`](crate::TileCost), [`Terrain`] or a table, so a bridge
/// with a cost of 1 opens the water under it. One that says nothing, such as decoration, only makes
/// plain ground where there would be none. Topmost means highest z, and then added last.
///
/// The tilemap's transform places it. It must have the type and the tile spacing of the others.
#[derive(Component, Clone, Debug, PartialEq, Reflect)]
#[type_path = "bevy_tilepath::map::nav_map"]
#[reflect(Component, Debug, PartialEq)]
pub struct NavLayer {
    #[entities]
    pub(super) map: Entity,
    pub(super) origin: Option<Cell>,
    table: GroundTable,
}

impl NavLayer {
    /// A part of the map on the entity `map`. It reads textures by that map's table.
    pub fn of(map: Entity) -> Self {
        Self { map, origin: None, table: default() }
    }

    /// Says what tiles with these texture indices are, in place of the map's table.
    pub fn with_textures(mut self, textures: impl IntoIterator<Item = u32>, ground: Ground) -> Self {
        self.table.list(textures, ground);
        self
    }

    /// Says what every tile is whose texture this layer does not list, in place of the map's table.
    pub fn with_tiles(mut self, ground: Ground) -> Self {
        self.table.others = Some(ground);
        self
    }

    /// Says what a cell of this tilemap is if no layer has a tile there, in place of the map's word.
    pub fn with_empty_cells(mut self, ground: Ground) -> Self {
        self.table.empty = Some(ground);
        self
    }

    /// Puts the tilemap's tile (0, 0) on `cell`, wherever its transform draws it. That suits a layer
    /// that is drawn raised.
    pub fn with_origin(self, cell: impl Into<Cell>) -> Self {
        Self { origin: Some(cell.into()), ..self }
    }

    /// The map that it is a part of.
    pub fn map(&self) -> Entity {
        self.map
    }

    /// The [cell](Self::with_origin) of its tile (0, 0), unless its transform places it.
    pub fn origin(&self) -> Option<Cell> {
        self.origin
    }

    /// What this layer itself says of tiles with this texture index.
    pub fn texture(&self, texture: u32) -> Option<Ground> {
        self.table.ground(Some(texture))
    }

    /// What this layer itself says of [cells without a tile](Self::with_empty_cells).
    pub fn empty_cells(&self) -> Option<Ground> {
        self.table.empty
    }

    /// Changes what tiles with this texture index are. `None` takes it off the list.
    pub fn set_texture(&mut self, texture: u32, ground: Option<Ground>) {
        self.table.set(texture, ground);
    }

    pub(super) fn table(&self, map: &NavMap) -> GroundTable {
        let own = &self.table;
        let tiles = if own.textures.is_empty() && own.others.is_none() { &map.table } else { own };
        GroundTable { empty: own.empty.or(map.table.empty), ..tiles.clone() }
    }
}
