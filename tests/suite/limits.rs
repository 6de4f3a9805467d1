//! Past each limit the refusal is clear and takes little memory. Within them, cost is in proportion.

use bevy::prelude::*;
use bevy_ecs_tilemap::prelude::*;
use bevy_tilepath::prelude::*;

use crate::{
    game::{Game, History, TILE, at, open, picture},
    own_process,
};

type Measures = TilePathDiagnosticsPlugin;

fn with_megabytes(megabytes: u32, test: impl FnOnce()) {
    match own_process::argument() {
        Some(_) => {
            // Each thread's stack counts, so the number of cores must not.
            TaskPoolOptions::with_num_threads(3).create_default_pools();
            test();
        }
        None => print!("{}", own_process::rerun("capped", megabytes)),
    }
}

/// Open ground of any size, with no tile entities.
fn plain(game: &mut Game, kind: TilemapType, (width, height): (u32, u32), bundle: impl Bundle) -> Entity {
    game.spawn((kind, TilemapSize::new(width, height), TilemapGridSize::new(TILE, TILE), bundle))
}

fn open_map() -> NavMap {
    NavMap::default().with_empty_cells(Ground::Cost(1))
}

#[test]
fn a_map_past_the_limit_is_refused_before_it_takes_memory() {
    let staggered = TilemapType::Isometric(IsoCoordSystem::Staggered);
    // The type, the size of each tilemap, how many there are, how far apart, and the complaint.
    let cases = [
        (TilemapType::Square, (8193, 8192), 1, 0, "8193 by 8192 tiles"),
        (TilemapType::Square, (1 << 16, 1 << 16), 1, 0, "65536 by 65536 tiles"),
        (TilemapType::Square, (1 << 26, 1), 1, 0, "67108864 by 1 tiles"),
        (staggered, (8192, 8192), 1, 0, "span 8192 by 16383 tiles"),
        (TilemapType::Square, (8192, 8192), 2, 8192, "span 16384 by 8192 tiles"),
        (TilemapType::Square, (8192, 8192), 5, 0, "335544320 cells in all"),
        (TilemapType::Square, (8192, 8192), 100, 10_000, "cells in all"),
    ];
    with_megabytes(150, || {
        for (kind, size, count, spacing, complaint) in cases {
            let mut game = Game::empty();
            let map = game.spawn(open_map());
            for number in 0..count {
                plain(&mut game, kind, size, NavLayer::of(map).with_origin(at(number * spacing, 0)));
            }
            let logs =
                game.logs(|game| assert_eq!(game.cost(at(0, 0), at(1, 0)), Err(PathError::InvalidMap)));
            assert!(matches!(&logs[..], [line] if line.contains(complaint)), "{logs:?}");
        }
    });
}

#[test]
fn the_longest_map_and_far_chunks_take_memory_only_for_their_tiles() {
    with_megabytes(150, || {
        let mut game = Game::empty();
        let map = plain(&mut game, default(), (1 << 16, 1), open_map());
        let chunk = |game: &mut Game, x| {
            plain(game, default(), (4, 4), NavLayer::of(map).with_origin(Cell::new(x, x)))
        };
        chunk(&mut game, 1 << 24);
        chunk(&mut game, i32::MIN);
        let logs = game.logs(Game::update);
        assert!(matches!(&logs[..], [line] if line.contains("within 16777216 tiles")), "{logs:?}");
        assert_eq!(game.cost(at(0, 0), at(65_535, 0)), Ok(655_350));
        assert_eq!(game.cost(at(1 << 24, 1 << 24), at(1 << 24, (1 << 24) + 3)), Ok(30));
    });
}

#[test]
fn a_request_past_a_limit_is_refused_and_one_at_it_is_answered() {
    with_megabytes(400, || {
        let mut game = Game::new(&open(17, 17));
        let step = || PathRequest::to(at(1, 0)).starting_at(at(0, 0));
        let mut cost_at_size =
            |size| game.order(step(), Profile::default().with_size(size)).map(|path| path.cost());
        assert_eq!(
            [16, 17, 255].map(&mut cost_at_size),
            [Ok(10), Err(PathError::InvalidSize), Err(PathError::InvalidSize)]
        );

        assert_eq!(game.cost(at(0, 0), step().within(1023)), Ok(0));
        assert_eq!(game.cost(at(0, 0), step().within(1024)), Err(PathError::TooManyGoals));
        assert_eq!(
            game.ask(|pathfinder| pathfinder.at(at(0, 0)).range(u64::MAX, &default()))
                .unwrap()
                .iter()
                .count(),
            17 * 17
        );
        let endless = PathRequest::to_any(std::iter::repeat(at(1, 0))).starting_at(at(0, 0));
        assert_eq!(game.order(endless, ()), Err(PathError::TooManyGoals));
    });
}

#[test]
fn a_route_past_the_dearest_is_refused_and_never_wraps() {
    let mut game = Game::empty();
    let map = NavMap::default().with_empty_cells(Ground::Cost(255)).with_step_costs(u16::MAX, u16::MAX);
    plain(&mut game, default(), (300, 1), map);
    assert_eq!(game.cost(at(0, 0), at(257, 0)), Ok(257 * 255 * 65_535));
    assert_eq!(game.cost(at(0, 0), at(258, 0)), Err(PathError::TooCostly));
    game.spawn(Link::one_way(at(1, 0), at(299, 0), u32::MAX));
    assert_eq!(game.cost(at(0, 0), at(299, 0)), Err(PathError::TooCostly));
}

fn rooms(size: u32) -> String {
    picture(
        size,
        size,
        |x, y| if x % 32 == 31 && y % 32 > 3 || y % 32 == 31 && x % 32 > 3 { '@' } else { '.' },
    )
}

/// Asserts that each figure grew by at most half as much again as the input. Frames stand for work,
/// since each has the same budget.
fn assert_in_proportion<const N: usize>(
    names: [&str; N],
    small: [usize; N],
    large: [usize; N],
    factor: usize,
) {
    for ((name, small), large) in names.into_iter().zip(small).zip(large) {
        println!("{name}: {small}, and {large} for {factor} times as many");
        assert!(small > 0 && large <= small * factor * 3 / 2, "{name} grew from {small} to {large}");
    }
}

#[test]
#[ignore = "it spawns 17 million tiles"]
fn heavy_a_map_of_4096_squared_costs_in_proportion() {
    let load = |size: u32| {
        let mut game = Game::measured().with_map(&rooms(size), default(), default());
        let path = game.route(at(0, 0), at(size - 2, size - 2)).unwrap();
        assert_eq!(TilePos::from(path.end().cell), at(size - 2, size - 2));
        // Each frame scans every tile for changes, so fewer frames make a shorter test.
        game.set_budget(50_000);
        let frames = game.run_until(|game| game.ask(|pathfinder| pathfinder.indices_ready()));
        [game.measure(&Measures::MAP_MEMORY), game.measure(&Measures::SEARCH_MEMORY), frames]
    };
    let names = ["bytes for the map", "bytes for searches", "frames to build the indices"];
    with_megabytes(6000, || assert_in_proportion(names, load(1024), load(4096), 16));
}

#[test]
#[ignore = "it walks 100,000 units"]
fn heavy_a_hundred_thousand_units_cost_in_proportion() {
    let march = |count: usize| {
        let mut game = Game::measured().with_map(&rooms(256), default(), default());
        game.build_indices();
        let mut random = fastrand::Rng::with_seed(1);
        let mut tile =
            || at(random.u32(..8) * 32 + random.u32(..31), random.u32(..8) * 32 + random.u32(..31));
        let order = |_| {
            let start = Transform::from_translation((Vec2::from(tile()) * TILE).extend(0.0));
            game.spawn((start, FollowPath::new(60.0), PathRequest::to(tile())))
        };
        let units: Vec<Entity> = (0..count).map(order).collect();
        let mut expanded = 0;
        let frames = game.run_until(|game| {
            expanded += game.measure(&Measures::EXPANDED);
            game.world().resource::<History>().events.len() == 2 * count
        });
        assert!(units.iter().all(|&unit| game.status(unit) == PathStatus::Arrived));
        [expanded, frames, game.measure(&Measures::SEARCH_MEMORY)]
    };
    let names = ["nodes expanded", "frames until all have arrived", "bytes for searches"];
    with_megabytes(400, || assert_in_proportion(names, march(10_000), march(100_000), 10));
}
