//! Guards the speed by what can be counted on fixed maps: nodes, allocations and bytes.
//!
//! Each bound is about a tenth above the count that it guards.

use allocation_counter::measure;
use bevy::prelude::*;
use bevy_ecs_tilemap::prelude::*;
use bevy_tilepath::prelude::*;
use fastrand::Rng;

use crate::game::{Game, at, open, picture};

const SIZE: u32 = 192;

fn rooms() -> String {
    let mut random = Rng::with_seed(1);
    picture(SIZE, SIZE, |x, y| if (x % 12 == 11 || y % 12 == 11) && random.u8(..8) > 0 { '@' } else { '.' })
}

fn patches() -> String {
    picture(SIZE, SIZE, |x, y| {
        ['.', '.', '2', '3', '5'][Rng::with_seed(u64::from(x / 9 * SIZE + y / 7)).usize(..5)]
    })
}

fn trips() -> Vec<[TilePos; 2]> {
    let mut random = Rng::with_seed(2);
    (0..50).map(|_| [(); 2].map(|()| at(random.u32(..SIZE), random.u32(..SIZE)))).collect()
}

fn nodes(game: &mut Game) -> u32 {
    game.ask(|pathfinder| {
        let paths: Vec<Path> =
            trips().iter().filter_map(|&[from, to]| pathfinder.at(from).path_to(to).ok()).collect();
        // The others begin or end in a wall.
        assert!(paths.len() >= 40, "only {} searches found a route", paths.len());
        paths.iter().map(Path::nodes_explored).sum()
    })
}

#[test]
fn searches_expand_no_more_nodes_than_they_did() {
    let (square, hex) = (TilemapType::Square, TilemapType::Hexagon(HexCoordSystem::RowOdd));
    let cases = [
        (rooms(), square, [11_300, 2750]),
        (patches(), square, [197_000, 48_000]),
        (rooms(), hex, [14_100, 3600]),
    ];
    for (map, kind, most) in cases {
        let mut game = Game::with(&map, kind, NavMap::default().without_landmarks());
        let (before, tilemap) = (nodes(&mut game), game.map);
        game.entity(tilemap).insert(NavMap::default());
        game.update();
        game.build_indices();
        let after = nodes(&mut game);

        assert!(before <= most[0] && after <= most[1], "{before} nodes without landmarks, and {after} with");
    }
}

#[test]
fn a_search_allocates_nothing_but_its_path() {
    let mut game = Game::new(&rooms());
    game.build_indices();
    let trips = trips();
    game.ask(|pathfinder| {
        let found =
            || trips.iter().filter(|&&[from, to]| pathfinder.at(from).path_to(to).is_ok()).count() as u64;
        let count = found();
        assert!(count >= 40, "only {count} searches found a route");
        assert_eq!(measure(|| _ = found()).count_total, count);
    });
}

/// Allocations are counted on this thread only.
fn on_one_thread() -> Game {
    let mut game = Game::from_app(App::new().add_plugins((
        MinimalPlugins,
        TilePathPlugin::default(),
        TilePathDiagnosticsPlugin,
    )));
    game.use_one_thread();
    game.update();
    game
}

#[test]
fn a_map_holds_no_more_bytes_a_tile_than_promised() {
    for (map, most) in [(NavMap::default(), 64), (NavMap::default().without_landmarks(), 16)] {
        let mut game = on_one_thread();
        game.tilemap(&open(512, 512), TilemapType::Square, map);
        game.set_budget(u32::MAX);
        let held = measure(|| game.update()).bytes_current;
        assert!(game.ask(|pathfinder| pathfinder.indices_ready()));
        assert!(held <= most * 512 * 512, "{held} bytes");
    }
}

#[test]
fn a_walking_occupant_takes_at_most_two_and_a_half_kilobytes() {
    const UNITS: u32 = 10_000;
    const SIZE: u32 = 512;
    let is_open = |tile: TilePos| tile.x % 48 > 20 || tile.y % 40 > 16;
    let mut game = on_one_thread().with_map(
        &picture(SIZE, SIZE, |x, y| if is_open(at(x, y)) { '.' } else { '@' }),
        TilemapType::Square,
        NavMap::default(),
    );
    game.build_indices();
    let mut tiles: Vec<TilePos> =
        (0..SIZE * SIZE).map(|index| at(index % SIZE, index / SIZE)).filter(|&tile| is_open(tile)).collect();
    Rng::with_seed(3).shuffle(&mut tiles);
    let mut units = Vec::with_capacity(UNITS as usize);
    // These components move to another table, and are the game's own.
    let own = measure(|| units.extend(tiles[..UNITS as usize].iter().map(|&tile| game.walker(tile, 4.0))))
        .bytes_current;
    let counts = measure(|| {
        for (number, (&unit, &goal)) in units.iter().zip(tiles.iter().rev()).enumerate() {
            game.entity(unit).insert((Occupant::default(), PathRequest::to(goal)));
            // So few searches at a time stay on this thread.
            game.run(usize::from(number % 6 == 5));
        }
        *game.world().resource_mut::<crate::game::History>() = default();
    });
    // The pool of node arrays is there whatever the number of units.
    let pool = game.measure(&TilePathDiagnosticsPlugin::SEARCH_MEMORY) as i64;
    let each = (counts.bytes_current - own - pool) / i64::from(UNITS);
    println!("an occupant takes {each} bytes");
    assert!(each <= 2560);
    let has_walked = |&(&unit, &start): &(&Entity, &TilePos)| {
        let position = game.get::<Transform>(unit).unwrap().translation.truncate();
        game.status(unit) == PathStatus::Walking && position != Vec2::from(start) * crate::game::TILE
    };
    let walking = units.iter().zip(&tiles).filter(has_walked).count();
    assert!(walking > 9000, "only {walking} are on their way");
}
