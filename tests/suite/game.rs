//! A headless game, with maps given as pictures.
//!
//! A picture's rows run from y = 0 and are separated by `/`. `.` is open, `@` blocked, a digit a
//! cost, a letter from `a` a terrain from 1, and a space a cell without a tile.

use std::{
    sync::{Arc, Mutex},
    time::Duration,
};

use bevy::{
    diagnostic::{DiagnosticPath, DiagnosticsStore},
    ecs::system::SystemState,
    log::{
        tracing::{self, field::Field},
        tracing_subscriber::{Layer, Registry, layer::Context, prelude::*},
    },
    prelude::*,
    sprite_render::{
        TileData, TilemapChunk, TilemapChunkMaterial, TilemapChunkMeshCache, TilemapChunkTileData,
    },
    time::TimeUpdateStrategy,
};
use bevy_ecs_tilemap::prelude::*;
use bevy_tilepath::prelude::*;

pub const TILE: f32 = 16.0;

pub const KINDS: [TilemapType; 9] = [
    TilemapType::Square,
    TilemapType::Isometric(IsoCoordSystem::Diamond),
    TilemapType::Isometric(IsoCoordSystem::Staggered),
    TilemapType::Hexagon(HexCoordSystem::Row),
    TilemapType::Hexagon(HexCoordSystem::RowOdd),
    TilemapType::Hexagon(HexCoordSystem::RowEven),
    TilemapType::Hexagon(HexCoordSystem::Column),
    TilemapType::Hexagon(HexCoordSystem::ColumnOdd),
    TilemapType::Hexagon(HexCoordSystem::ColumnEven),
];

pub fn at(x: u32, y: u32) -> TilePos {
    TilePos::new(x, y)
}

/// A picture whose cells `symbol` draws.
pub fn picture(width: u32, height: u32, mut symbol: impl FnMut(u32, u32) -> char) -> String {
    let rows: Vec<String> = (0..height).map(|y| (0..width).map(|x| symbol(x, y)).collect()).collect();
    rows.join("/")
}

pub fn open(width: u32, height: u32) -> String {
    picture(width, height, |_, _| '.')
}

/// One corridor that winds over the whole square, from (0, 0) to the row before the last.
pub fn serpentine(size: u32) -> String {
    picture(size, size, |x, y| {
        if y % 2 == 0 || y < size - 1 && x == (size - 1) * u32::from(y % 4 == 1) { '.' } else { '@' }
    })
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Heard {
    Found(u64),
    Failed(PathError),
    Arrived(Cell),
}

#[derive(Resource, Default)]
pub struct History {
    pub events: Vec<(Entity, Heard)>,
    pub last_path: Option<Path>,
}

/// What holds the tiles of a game's map.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Source {
    Entities,
    Array,
    /// A texture index is the code of a symbol.
    Chunk,
}

pub struct Game {
    pub source: Source,
    pub app: App,
    pub map: Entity,
}

impl Game {
    /// A game with no map yet, at 60 frames a second.
    pub fn empty() -> Self {
        Self::from_app(App::new().add_plugins((MinimalPlugins, TransformPlugin, TilePathPlugin::default())))
    }

    /// The same with the diagnostics, for [`Self::measure`].
    pub fn measured() -> Self {
        let plugins = (MinimalPlugins, TransformPlugin, TilePathPlugin::default(), TilePathDiagnosticsPlugin);
        Self::from_app(App::new().add_plugins(plugins))
    }

    pub fn measure(&self, what: &DiagnosticPath) -> usize {
        self.app.world().resource::<DiagnosticsStore>().get_measurement(what).unwrap().value as usize
    }

    pub fn from_app(app: &mut App) -> Self {
        app.register_type::<Transform>()
            .init_resource::<History>()
            .insert_resource(TimeUpdateStrategy::ManualDuration(Duration::from_secs(1) / 60))
            .add_observer(|found: On<PathFound>, paths: Query<&Path>, mut history: ResMut<History>| {
                history.events.push((found.entity, Heard::Found(found.cost)));
                history.last_path = paths.get(found.entity).ok().cloned();
            })
            .add_observer(|failed: On<PathFailed>, mut history: ResMut<History>| {
                history.events.push((failed.entity, Heard::Failed(failed.reason)))
            })
            .add_observer(|arrived: On<Arrived>, mut history: ResMut<History>| {
                history.events.push((arrived.entity, Heard::Arrived(arrived.cell)))
            });
        app.finish();
        app.cleanup();
        Self { source: Source::Entities, app: std::mem::take(app), map: Entity::PLACEHOLDER }
    }

    pub fn new(picture: &str) -> Self {
        Self::with(picture, TilemapType::Square, NavMap::default())
    }

    pub fn with(picture: &str, kind: TilemapType, map: NavMap) -> Self {
        Self::empty().with_map(picture, kind, map)
    }

    pub fn with_map(mut self, picture: &str, kind: TilemapType, map: NavMap) -> Self {
        self.map = match self.source {
            Source::Entities => self.tilemap(picture, kind, map),
            Source::Array => self.spawn((map, kind, TilemapGridSize::new(TILE, TILE), nav_tiles(picture))),
            Source::Chunk => self.chunk(picture, map),
        };
        self.update();
        self
    }

    pub fn with_source(self, source: Source) -> Self {
        Self { source, ..self }
    }

    /// A chunk whose tiles lie where those of [`Self::tilemap`] would.
    fn chunk(&mut self, picture: &str, map: NavMap) -> Entity {
        // A chunk makes its mesh and its material when it is inserted.
        self.app.init_resource::<TilemapChunkMeshCache>().init_resource::<Assets<TilemapChunkMaterial>>();
        self.app.init_resource::<Assets<Mesh>>().init_resource::<Assets<Image>>();
        let symbols = ('1'..='9').chain('a'..='z').chain(['@']);
        let map =
            symbols.fold(map, |map, symbol| map.with_textures([symbol.into()], ground(symbol).unwrap()));
        let chunk_size = nav_tiles(picture).size();
        let chunk = TilemapChunk { chunk_size, tile_display_size: UVec2::splat(TILE as u32), ..default() };
        let tiles = TilemapChunkTileData(picture.replace('/', "").chars().map(chunk_tile).collect());
        let transform = Transform::from_translation(-chunk.calculate_tile_transform(UVec2::ZERO).translation);
        self.spawn((map, chunk, tiles, transform))
    }

    pub fn world(&mut self) -> &mut World {
        self.app.world_mut()
    }

    pub fn entity(&mut self, entity: Entity) -> EntityWorldMut<'_> {
        self.world().entity_mut(entity)
    }

    pub fn get<T: Component>(&self, entity: Entity) -> Option<&T> {
        self.app.world().get(entity)
    }

    pub fn spawn(&mut self, bundle: impl Bundle) -> Entity {
        self.world().spawn(bundle).id()
    }

    pub fn tilemap(&mut self, picture: &str, kind: TilemapType, bundle: impl Bundle) -> Entity {
        let rows: Vec<&str> = picture.split('/').collect();
        let size = TilemapSize::new(rows[0].len() as u32, rows.len() as u32);
        let shape = (
            kind,
            size,
            TilemapGridSize::new(TILE, TILE),
            TilemapTileSize::new(TILE, TILE),
            Transform::default(),
        );
        let tilemap = self.world().spawn(shape).insert(bundle).id();
        let mut storage = TileStorage::empty(size);
        for (y, row) in (0..).zip(rows) {
            for (x, symbol) in (0..).zip(row.chars()).filter(|&(_, symbol)| symbol != ' ') {
                let mut tile = self.world().spawn((at(x, y), TilemapId(tilemap), TileTextureIndex(0)));
                describe(&mut tile, symbol);
                storage.set(&at(x, y), tile.id());
            }
        }
        self.entity(tilemap).insert(storage);
        tilemap
    }

    pub fn tile(&self, tilemap: Entity, tile: TilePos) -> Entity {
        self.get::<TileStorage>(tilemap).unwrap().get(&tile).unwrap()
    }

    pub fn set(&mut self, tile: TilePos, symbol: char) {
        let map = self.map;
        match self.source {
            Source::Entities => {
                let tile = self.tile(map, tile);
                describe(self.entity(tile).remove::<(Blocked, TileCost, Terrain)>(), symbol);
            }
            Source::Array => self.world().get_mut::<NavTiles>(map).unwrap().set(tile, ground(symbol)),
            Source::Chunk => {
                let index = tile.to_index(&self.get::<TilemapChunk>(map).unwrap().chunk_size.into());
                self.world().get_mut::<TilemapChunkTileData>(map).unwrap()[index] = chunk_tile(symbol);
            }
        }
    }

    pub fn update(&mut self) {
        self.app.update();
    }

    pub fn run(&mut self, frames: usize) {
        (0..frames).for_each(|_| self.update());
    }

    /// Updates until `is_done`, and returns how many frames that took.
    #[track_caller]
    pub fn run_until(&mut self, mut is_done: impl FnMut(&mut Self) -> bool) -> usize {
        for frames in 0..20_000 {
            if is_done(self) {
                return frames;
            }
            self.update();
        }
        panic!("it never happened");
    }

    pub fn build_indices(&mut self) {
        self.run_until(|game| game.ask(|pathfinder| pathfinder.indices_ready()));
    }

    pub fn set_budget(&mut self, budget: u32) {
        self.world().insert_resource(PathBudget(budget));
    }

    pub fn ask<T>(&mut self, question: impl FnOnce(&Pathfinder) -> T) -> T {
        question(&SystemState::<Pathfinder>::new(self.world()).get(self.app.world()).unwrap())
    }

    pub fn heard(&self, unit: Entity) -> Vec<Heard> {
        let events = &self.app.world().resource::<History>().events;
        events.iter().filter(|event| event.0 == unit).map(|event| event.1).collect()
    }

    /// Orders a new unit, which has `bundle` too, and returns its first answer.
    pub fn order(&mut self, request: PathRequest, bundle: impl Bundle) -> Result<Path, PathError> {
        let unit = self.spawn((request, bundle));
        self.run_until(|game| !game.heard(unit).is_empty());
        self.world().despawn(unit);
        match self.heard(unit)[0] {
            Heard::Failed(reason) => Err(reason),
            _ => Ok(self.world().resource_mut::<History>().last_path.take().unwrap()),
        }
    }

    /// The answer to an order, after checking that an immediate query costs the same.
    #[track_caller]
    pub fn route(
        &mut self,
        from: impl Into<Place>,
        request: impl Into<PathRequest>,
    ) -> Result<Path, PathError> {
        let (from, request) = (from.into(), request.into());
        let ordered = self.order(request.clone().starting_at(from), ());
        let asked = self.ask(|pathfinder| pathfinder.at(from).path_to(request));
        assert_eq!(
            ordered.as_ref().map(Path::cost),
            asked.as_ref().map(Path::cost),
            "an order and a query disagree"
        );
        ordered
    }

    #[track_caller]
    pub fn cost(
        &mut self,
        from: impl Into<Place>,
        request: impl Into<PathRequest>,
    ) -> Result<u64, PathError> {
        self.route(from, request).map(|path| path.cost())
    }

    pub fn centre(&mut self, tile: impl Into<Place>) -> Vec2 {
        self.ask(|pathfinder| pathfinder.world_pos(tile)).unwrap()
    }

    /// A unit that stands on a tile, and walks so many tiles a second.
    pub fn walker(&mut self, tile: impl Into<Place>, speed: f32) -> Entity {
        let position = self.centre(tile);
        self.spawn((Transform::from_translation(position.extend(5.0)), FollowPath::new(speed)))
    }

    pub fn occupy_if(&mut self, unit: Entity, is_occupant: bool) {
        if is_occupant {
            self.entity(unit).insert(Occupant::default());
        }
    }

    pub fn send(&mut self, unit: Entity, request: impl Into<PathRequest>) {
        self.entity(unit).insert(request.into());
    }

    pub fn position(&self, unit: Entity) -> Vec2 {
        self.get::<GlobalTransform>(unit).unwrap().translation().truncate()
    }

    pub fn cell(&mut self, unit: Entity) -> Cell {
        let position = self.position(unit);
        self.ask(|pathfinder| pathfinder.tile_at(position)).unwrap()
    }

    pub fn status(&self, unit: Entity) -> PathStatus {
        *self.get(unit).unwrap()
    }

    pub fn has_ended(&self, unit: Entity) -> bool {
        matches!(self.status(unit), PathStatus::Arrived | PathStatus::Failed(_))
    }

    /// Updates until the unit's order ends, and returns where it was after each frame.
    #[track_caller]
    pub fn walk(&mut self, unit: Entity) -> Vec<Vec2> {
        let mut trail = Vec::new();
        self.update();
        self.run_until(|game| {
            trail.push(game.position(unit));
            game.has_ended(unit)
        });
        trail
    }

    /// The tiles of a trail, each once for each visit.
    pub fn cells(&mut self, trail: &[Vec2]) -> Vec<Cell> {
        let mut cells: Vec<Cell> = self
            .ask(|pathfinder| trail.iter().map(|&position| pathfinder.tile_at(position).unwrap()).collect());
        cells.dedup();
        cells
    }

    pub fn use_one_thread(&mut self) {
        for (_, schedule) in self.world().resource_mut::<Schedules>().iter_mut() {
            schedule.set_executor(bevy::ecs::schedule::SingleThreadedExecutor::new());
        }
    }

    /// The warnings and errors that are logged while `play` runs.
    pub fn logs(&mut self, play: impl FnOnce(&mut Self)) -> Vec<String> {
        // The capture holds for this thread only.
        self.use_one_thread();
        let lines = Arc::new(Mutex::new(Vec::new()));
        tracing::subscriber::with_default(Registry::default().with(Capture(lines.clone())), || play(self));
        std::mem::take(&mut lines.lock().unwrap())
    }
}

struct Capture(Arc<Mutex<Vec<String>>>);

impl Layer<Registry> for Capture {
    fn on_event(&self, event: &tracing::Event, _: Context<Registry>) {
        if *event.metadata().level() <= tracing::Level::WARN
            && event.metadata().target().starts_with("bevy_tilepath")
        {
            event.record(&mut |_: &Field, value: &dyn std::fmt::Debug| {
                self.0.lock().unwrap().push(format!("{value:?}"))
            });
        }
    }
}

pub fn ground(symbol: char) -> Option<Ground> {
    Some(match symbol {
        ' ' => return None,
        '.' => Ground::Cost(1),
        '@' => Ground::Blocked,
        '1'..='9' => Ground::Cost(symbol as u8 - b'0'),
        _ => Ground::Terrain(Terrain(symbol as u8 - b'a' + 1)),
    })
}

pub fn nav_tiles(picture: &str) -> NavTiles {
    let grounds: Vec<_> = picture.replace('/', "").chars().map(ground).collect();
    let height = picture.split('/').count();
    NavTiles::from_slice(((grounds.len() / height) as u32, height as u32), &grounds)
}

fn chunk_tile(symbol: char) -> Option<TileData> {
    (symbol != ' ').then(|| TileData::from_tileset_index(symbol as u16))
}

pub fn describe(entity: &mut EntityWorldMut, symbol: char) {
    match symbol {
        '.' => entity,
        '@' => entity.insert(Blocked),
        '1'..='9' => entity.insert(TileCost(symbol as u8 - b'0')),
        'a'..='z' => entity.insert(Terrain(symbol as u8 - b'a' + 1)),
        _ => panic!("unknown symbol {symbol:?}"),
    };
}
