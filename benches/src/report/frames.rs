//! Whole frames: bursts of orders, the worst frame, idle frames and memory.

use bevy::{
    diagnostic::{DiagnosticPath, DiagnosticsStore},
    prelude::*,
    tasks::{ComputeTaskPool, TaskPoolBuilder},
};
use bevy_ecs_tilemap::prelude::*;
use bevy_tilepath::prelude::*;

use super::{
    Target::{self, AtLeast, AtMost},
    edits::Churn,
    row,
};
use crate::{
    generate::{caves, queries, terrain},
    map::{Map, Trip},
    timing::{best_of, percentile, timed},
    world::{Game, Source, nav_map},
};

const RUNS: usize = 7;

#[derive(Resource, Default)]
struct Answers(usize);

/// Orders a unit for each trip in one frame, and returns the time of each frame until all are answered.
pub fn answer_all(game: &mut Game, trips: &[Trip]) -> Vec<f64> {
    let requests = trips.iter().map(|&(start, goal)| PathRequest::to(goal).starting_at(start));
    answer_requests(game, requests, |_| {})
}

/// The same for any requests, with something to do before each frame.
pub fn answer_requests(
    game: &mut Game,
    requests: impl Iterator<Item = PathRequest>,
    mut act: impl FnMut(&mut Game),
) -> Vec<f64> {
    game.app.init_resource::<Answers>();
    let observers = [
        game.world().add_observer(|_: On<PathFound>, mut answers: ResMut<Answers>| answers.0 += 1).id(),
        game.world().add_observer(|_: On<PathFailed>, mut answers: ResMut<Answers>| answers.0 += 1).id(),
    ];
    let units: Vec<Entity> = requests.map(|request| game.world().spawn(request).id()).collect();
    let mut frames = Vec::new();
    while game.world().resource::<Answers>().0 < units.len() {
        act(game);
        frames.push(timed(|| game.app.update()).1);
    }
    game.world().remove_resource::<Answers>();
    observers.into_iter().chain(units).for_each(|entity| _ = game.world().despawn(entity));
    frames
}

/// Each frame's best time over several runs, which do the same work on the same frames.
fn best_frames(mut run: impl FnMut() -> Vec<f64>) -> Vec<f64> {
    (0..RUNS)
        .map(|_| run())
        .reduce(|best, other| best.iter().zip(other).map(|(a, b)| a.min(b)).collect())
        .unwrap_or_default()
}

fn diagnostic(game: &mut Game, path: DiagnosticPath) -> f64 {
    game.world()
        .resource::<DiagnosticsStore>()
        .get(&path)
        .and_then(|diagnostic| diagnostic.value())
        .unwrap_or_default()
}

fn measured(map: &Map) -> Game {
    Game::with_plugins(|app| _ = app.add_plugins(TilePathDiagnosticsPlugin)).with_map(map)
}

pub fn measure(map: &Map) {
    let mut game = Game::ready(map);
    let trips = queries(map, &mut game, 10_000, u32::MAX);
    let (burst, overhead) = burst_beside_queries(&mut game, &trips);
    let median = percentile(&burst, 50);
    row(
        "10,000 orders in one frame on a 512² game map: total time over the same immediate queries",
        AtMost(1.3),
        overhead,
    );
    row("… median frame, in milliseconds", Target::None, median / 1000.0);
    row("… worst frame over that median", AtMost(2.0), percentile(&burst, 100) / median);
    for (name, map) in [("that map", map), ("weighted terrain of 1024²", &terrain(1024))] {
        let (frames, overruns) = under_edits(map);
        row(
            &format!(
                "Index builds, ten edits and an order on every frame, on {name}: worst frame over that median"
            ),
            AtMost(2.0),
            percentile(&frames, 100) / median,
        );
        row(&format!("… searches that overran to finish, of {}", frames.len()), Target::None, overruns);
    }
    idle();
    first_answer();

    ComputeTaskPool::get_or_init(|| TaskPoolBuilder::new().num_threads(1).build());
    // Both are measured against the queries, since the machine's speed drifts.
    let (_, threaded) = burst_beside_queries(&mut game, &trips);
    row("The 10,000 orders on two threads: times as fast as on one", AtLeast(1.7), overhead / threaded);
}

/// The frames that answer `trips` as orders, and their total time over that of the same immediate queries.
fn burst_beside_queries(game: &mut Game, trips: &[Trip]) -> (Vec<f64>, f64) {
    let mut queries = Vec::new();
    let burst = best_frames(|| {
        let frames = answer_all(game, trips);
        // They keep their paths, as the units do, and are timed in as many slices.
        let (pathfinder, mut paths) = (game.pathfinder(), Vec::with_capacity(trips.len()));
        let slices = trips.chunks(trips.len().div_ceil(frames.len())).map(|slice| {
            timed(|| paths.extend(slice.iter().map(|&(start, goal)| pathfinder.at(start).path_to(goal)))).1
        });
        queries.push(slices.collect());
        frames
    });
    let queries: f64 = best_frames(|| queries.pop().unwrap_or_default()).iter().sum();
    let overhead = burst.iter().sum::<f64>() / queries;
    (burst, overhead)
}

/// The frames after the one that reads the map, and how many searches overran in them.
fn under_edits(map: &Map) -> (Vec<f64>, f64) {
    let (trips, mut overruns) = (queries(map, &mut Game::without_indices(map), 400, u32::MAX), 0.0);
    let frames = best_frames(|| {
        let (mut game, mut churn) = (measured(map), Churn::new(map));
        game.app.update();
        let units: Vec<Entity> = (0..50).map(|_| game.world().spawn_empty().id()).collect();
        overruns = 0.0;
        let frame = |(&(start, goal), &unit): (&Trip, &Entity)| {
            churn.edit(&mut game);
            game.world().entity_mut(unit).insert(PathRequest::to(goal).starting_at(start));
            let time = timed(|| game.app.update()).1;
            overruns += diagnostic(&mut game, TilePathDiagnosticsPlugin::OVERRUNS);
            time
        };
        trips.iter().zip(units.iter().cycle()).map(frame).collect()
    });
    (frames, overruns)
}

/// From nothing to the answer of one order across the map, from each source.
fn first_answer() {
    let map = caves(2048);
    let trip = queries(&map, &mut Game::without_indices(&map), 1, u32::MAX);
    let [entities, array, chunk] = [Source::Entities, Source::Array, Source::Chunk].map(|source| {
        let run = || {
            let game = Game::empty();
            let (game, spawning) = timed(|| game.with_map_in(source, &map));
            spawning + answer_all(&mut { game }, &trip).iter().sum::<f64>()
        };
        (0..3).map(|_| run()).fold(f64::INFINITY, f64::min)
    });
    row("The first answer on 2048², from tile entities, in milliseconds", Target::None, entities / 1000.0);
    row("… from plain data: times as soon", AtLeast(5.0), entities / array);
    row("… from a `TilemapChunk`: times as soon", Target::None, entities / chunk);
}

fn idle() {
    let frame = |game: &mut Game| best_of(300, || game.app.update());
    // A map with no tile entities has nothing to scan, and everything else.
    let without_tiles = |size: u32| {
        let mut game = Game::empty();
        game.world().spawn((NavMap::default(), NavTiles::new((size, size), Ground::Cost(1))));
        game.build_indices();
        game
    };
    let [mut small, mut large] = [32, 2048].map(without_tiles);
    row(
        "An idle frame on 2048² over one on 32², from plain data",
        AtMost(1.1),
        frame(&mut large) / frame(&mut small),
    );

    let map = caves(2048);
    let (mut game, tiles) = (measured(&map), map.costs.len() as f64);
    game.build_indices();
    let ours = frame(&mut game);
    let filter =
        game.world().register_system(|changed: Query<(), Or<(Changed<TilePos>, Changed<TilemapId>)>>| {
            changed.iter().count()
        });
    row("… with 4 million tile entities, in milliseconds", Target::None, ours / 1000.0);
    row(
        "… the same scan as a `Changed` filter, in milliseconds",
        Target::None,
        best_of(20, || game.world().run_system(filter).ok()) / 1000.0,
    );

    row(
        "Memory with every index, in bytes a tile",
        AtMost(24.0),
        diagnostic(&mut game, TilePathDiagnosticsPlugin::MAP_MEMORY) / tiles,
    );
    let tilemap = game.tilemap;
    game.world().entity_mut(tilemap).insert(nav_map(&map).without_landmarks());
    game.app.update();
    row(
        "… without landmarks",
        AtMost(16.0),
        diagnostic(&mut game, TilePathDiagnosticsPlugin::MAP_MEMORY) / tiles,
    );
}
