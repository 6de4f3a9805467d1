//! A headless game with one tilemap.

use std::time::Duration;

use bevy::{
    ecs::{schedule::SingleThreadedExecutor, system::SystemState},
    prelude::*,
    time::TimeUpdateStrategy,
};
use bevy_ecs_tilemap::prelude::*;
use bevy_tilepath::prelude::*;

use crate::map::{self, Map, Topology};

pub struct Game {
    pub app: App,
    pub profile: Profile,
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
    /// The tiles are spawned, and the plugin has not yet seen them.
    pub fn spawn(map: &Map) -> Self {
        let mut app = App::new();
        app.add_plugins((MinimalPlugins, TilePathPlugin::default()))
            .insert_resource(TimeUpdateStrategy::ManualDuration(Duration::from_secs(1) / 60))
            .update();
        let world = app.world_mut();
        // Handing a few tiny systems between threads would take longer than running them.
        for (_, schedule) in world.resource_mut::<Schedules>().iter_mut() {
            schedule.set_executor(SingleThreadedExecutor::new());
        }
        let pathfinder = SystemState::new(world);
        let size = TilemapSize::new(map.width, map.height);
        let kind = if map.rules.topology == Topology::Hex {
            TilemapType::Hexagon(HexCoordSystem::Row)
        } else {
            TilemapType::Square
        };
        let tilemap = world
            .spawn((nav_map(map), kind, size, TilemapGridSize::new(1.0, 1.0), Transform::default()))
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
        Self { app, profile: Profile::default().with_size(map.rules.size), storage, pathfinder }
    }

    /// A game whose indices are built.
    pub fn ready(map: &Map) -> Self {
        let mut game = Self::spawn(map);
        game.build_indices();
        game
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
        let Some(entity) = self.storage.checked_get(&tile) else { return false };
        let mut tile = self.app.world_mut().entity_mut(entity);
        match cost {
            0 => tile.insert(Blocked),
            1 => tile.remove::<(Blocked, TileCost)>(),
            _ => tile.remove::<Blocked>().insert(TileCost(cost)),
        };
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
