//! A headless game with one tilemap.

use std::time::Duration;

use bevy::{
    ecs::{schedule::SingleThreadedExecutor, system::SystemState},
    prelude::*,
    sprite_render::{
        TileData, TilemapChunk, TilemapChunkMaterial, TilemapChunkMeshCache, TilemapChunkTileData,
    },
    time::{TimePlugin, TimeUpdateStrategy},
};
use bevy_ecs_tilemap::prelude::*;
use bevy_tilepath::prelude::*;

use crate::map::{self, Map, Topology};

/// What holds a map's tiles.
#[derive(Clone, Copy, Default, PartialEq, clap::ValueEnum)]
pub enum Source {
    /// An entity for each tile.
    #[default]
    Entities,
    /// Plain data.
    Array,
    /// A `TilemapChunk`, whose tiles are square.
    Chunk,
}

fn ground(cost: u8) -> Ground {
    if cost == 0 { Ground::Blocked } else { Ground::Cost(cost) }
}

fn kind(map: &Map) -> TilemapType {
    if map.rules.topology == Topology::Hex {
        TilemapType::Hexagon(HexCoordSystem::Row)
    } else {
        TilemapType::Square
    }
}

pub struct Game {
    pub app: App,
    pub profile: Profile,
    pub tilemap: Entity,
    size: UVec2,
    storage: TileStorage,
    pathfinder: SystemState<Pathfinder<'static, 'static>>,
}

pub fn nav_map(map: &Map) -> NavMap {
    let corners = match map.rules.corners {
        map::Corners::Forbid => Corners::Forbid,
        map::Corners::Graze => Corners::Graze,
        map::Corners::Allow => Corners::Allow,
    };
    NavMap::default()
        .with_neighbours(if map.rules.topology == Topology::Square4 {
            Neighbours::Four
        } else {
            Neighbours::Eight
        })
        .with_corners(corners)
        .with_step_costs(map.rules.costs.0, map.rules.costs.1)
        .with_profile(Profile::default().with_size(map.rules.size))
}

impl Game {
    /// A game with no map yet. It runs on one thread, unless something has started Bevy's pool.
    pub fn with_plugins(add: impl FnOnce(&mut App)) -> Self {
        let mut app = App::new();
        app.add_plugins((TimePlugin, TilePathPlugin::default()))
            .insert_resource(TimeUpdateStrategy::ManualDuration(Duration::from_secs(1) / 60));
        add(&mut app);
        // The default executor would start the pool.
        for (_, schedule) in app.world_mut().resource_mut::<Schedules>().iter_mut() {
            schedule.set_executor(SingleThreadedExecutor::new());
        }
        app.update();
        let (pathfinder, storage) = (SystemState::new(app.world_mut()), TileStorage::default());
        Self { app, profile: default(), tilemap: Entity::PLACEHOLDER, size: UVec2::ZERO, storage, pathfinder }
    }

    pub fn empty() -> Self {
        Self::with_plugins(|_| {})
    }

    /// The tiles are spawned, and the plugin has not yet seen them.
    pub fn spawn(map: &Map) -> Self {
        Self::empty().with_map(map)
    }

    pub fn with_map(mut self, map: &Map) -> Self {
        let world = self.app.world_mut();
        let size = TilemapSize::new(map.width, map.height);
        let tilemap = world
            .spawn((nav_map(map), kind(map), size, TilemapGridSize::new(1.0, 1.0), Transform::default()))
            .id();
        let mut storage = TileStorage::empty(size);
        for (position, cost) in map.tiles() {
            let tile = TileBundle { position, tilemap_id: TilemapId(tilemap), ..default() };
            let tile = match cost {
                0 => world.spawn((tile, Blocked)),
                1 => world.spawn(tile),
                _ => world.spawn((tile, TileCost(cost))),
            };
            storage.set(&position, tile.id());
        }
        Self {
            profile: Profile::default().with_size(map.rules.size),
            tilemap,
            size: size.into(),
            storage,
            ..self
        }
    }

    pub fn with_map_in(mut self, source: Source, map: &Map) -> Self {
        let (world, size) = (self.app.world_mut(), UVec2::new(map.width, map.height));
        let tilemap = match source {
            Source::Entities => return self.with_map(map),
            Source::Array => {
                let mut costs = map.tiles().map(|(_, cost)| ground(cost));
                world.spawn((nav_map(map), kind(map), NavTiles::from_fn(size, |_, _| costs.next()))).id()
            }
            Source::Chunk => {
                // A chunk makes its mesh and its material when it is inserted.
                world.init_resource::<TilemapChunkMeshCache>();
                world.init_resource::<Assets<Mesh>>();
                world.init_resource::<Assets<Image>>();
                world.init_resource::<Assets<TilemapChunkMaterial>>();
                // A tile's texture index is its cost.
                let settings = (0..=u8::MAX)
                    .fold(nav_map(map), |map, cost| map.with_textures([cost.into()], ground(cost)));
                let tiles = map.tiles().map(|(_, cost)| Some(TileData::from_tileset_index(cost.into())));
                let chunk = TilemapChunk { chunk_size: size, tile_display_size: UVec2::ONE, ..default() };
                world.spawn((settings, chunk, TilemapChunkTileData(tiles.collect()))).id()
            }
        };
        Self { profile: Profile::default().with_size(map.rules.size), tilemap, size, ..self }
    }

    /// A game whose indices are built.
    pub fn ready(map: &Map) -> Self {
        let mut game = Self::spawn(map);
        game.build_indices();
        game
    }

    /// A game that has read its map, and has had no time for anything else.
    pub fn without_indices(map: &Map) -> Self {
        let mut game = Self::spawn(map);
        game.app.insert_resource(PathBudget(0)).update();
        game
    }

    /// Changes the settings of its map.
    pub fn configure(&mut self, change: impl FnOnce(NavMap) -> NavMap) {
        let mut map = self.app.world_mut().get_mut::<NavMap>(self.tilemap).expect("the game has a map");
        *map = change(map.clone());
    }

    pub fn tile(&mut self, tile: TilePos) -> Option<EntityWorldMut<'_>> {
        Some(self.app.world_mut().entity_mut(self.storage.checked_get(&tile)?))
    }

    pub fn build_indices(&mut self) {
        self.app.insert_resource(PathBudget(u32::MAX)).update();
        self.app.insert_resource(PathBudget::default());
    }

    pub fn world(&mut self) -> &mut World {
        self.app.world_mut()
    }

    pub fn pathfinder(&mut self) -> Pathfinder<'_, '_> {
        self.pathfinder.get(self.app.world()).expect("the plugin has added its resources")
    }

    /// Tells whether the tile is on the map.
    pub fn set(&mut self, tile: TilePos, cost: u8) -> bool {
        if !tile.within_map_bounds(&self.size.into()) {
            return false;
        }
        let world = self.app.world_mut();
        if let Some(mut tiles) = world.get_mut::<NavTiles>(self.tilemap) {
            tiles.set(tile, ground(cost));
        } else if let Some(mut tiles) = world.get_mut::<TilemapChunkTileData>(self.tilemap) {
            tiles[tile.to_index(&self.size.into())] = Some(TileData::from_tileset_index(cost.into()));
        } else if let Some(mut tile) = self.tile(tile) {
            match cost {
                0 => tile.insert(Blocked),
                1 => tile.remove::<(Blocked, TileCost)>(),
                _ => tile.remove::<Blocked>().insert(TileCost(cost)),
            };
        }
        true
    }

    /// Gives an order to a new unit, and updates until it is answered.
    pub fn order(&mut self, request: PathRequest) -> Result<Path, PathError> {
        let unit = self.app.world_mut().spawn((request, self.profile.clone())).id();
        loop {
            self.app.update();
            let answer = match self.app.world().get(unit) {
                Some(&PathStatus::Failed(reason)) => Some(Err(reason)),
                _ => self.world().resource_mut::<LastPath>().0.take().map(Ok),
            };
            if let Some(answer) = answer {
                self.world().despawn(unit);
                return answer;
            }
        }
    }

    /// Makes [`Self::order`] work. It is left out where orders are timed in bulk.
    pub fn keeping_paths(mut self) -> Self {
        self.app.init_resource::<LastPath>().add_observer(
            |found: On<PathFound>, paths: Query<&Path>, mut last: ResMut<LastPath>| {
                last.0 = paths.get(found.entity).ok().cloned();
            },
        );
        self
    }
}

/// A path of no steps is gone by the end of its frame, so each is copied when it is found.
#[derive(Resource, Default)]
struct LastPath(Option<Path>);
