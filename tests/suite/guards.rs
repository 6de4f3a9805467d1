//! Guards the speed by what can be counted on fixed maps: nodes, allocations and bytes.
//!
//! Each bound is about a tenth above the count that it guards.

use allocation_counter::measure;
use bevy::prelude::*;
use bevy_ecs_tilemap::prelude::*;
use bevy_tilepath::prelude::*;
use fastrand::Rng;

use crate::game::{Game, Source, at, open, picture};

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

fn random_costs() -> String {
    let mut random = Rng::with_seed(1);
    picture(SIZE, SIZE, |_, _| random.char('1'..='9'))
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

/// The nodes on a map without landmarks, and with every index.
fn nodes_before_and_after(map: &str, kind: TilemapType, settings: NavMap) -> [u32; 2] {
    let mut game = Game::with(map, kind, settings.clone().without_landmarks());
    let (before, tilemap) = (nodes(&mut game), game.map);
    game.entity(tilemap).insert(settings);
    game.update();
    game.build_indices();
    [before, nodes(&mut game)]
}

#[test]
fn searches_expand_no_more_nodes_than_they_did() {
    let (square, hex, plain) =
        (TilemapType::Square, TilemapType::Hexagon(HexCoordSystem::RowOdd), NavMap::default);
    let cases = [
        (rooms(), square, plain(), [4900, 1440]),
        (rooms(), square, plain().with_corners(Corners::Graze), [5500, 1900]),
        (rooms(), square, plain().with_corners(Corners::Allow), [5550, 1970]),
        (rooms(), square, plain().with_neighbours(Neighbours::Four), [4050, 1100]),
        (rooms(), hex, plain(), [6300, 1650]),
        (patches(), square, plain(), [122_000, 25_400]),
        (random_costs(), square, plain(), [610_000, 69_200]),
    ];
    let counts =
        cases.map(|(map, kind, settings, most)| (nodes_before_and_after(&map, kind, settings), most));
    assert!(counts.iter().all(|(counts, most)| counts[0] <= most[0] && counts[1] <= most[1]), "{counts:?}");
}

#[test]
fn the_nodes_grow_in_proportion_to_the_mud() {
    let with_mud = |percent: u8| {
        let rooms = rooms();
        let rows: Vec<&[u8]> = rooms.split('/').map(str::as_bytes).collect();
        picture(SIZE, SIZE, |x, y| match rows[y as usize][x as usize] {
            b'.' if Rng::with_seed(u64::from(x / 10 * SIZE + y / 10)).u8(..100) < percent => '3',
            symbol => symbol.into(),
        })
    };
    let percents = [0, 1, 2, 4, 8, 16, 32];
    let counts = percents.map(|percent| nodes_before_and_after(&with_mud(percent), default(), default())[1]);
    assert!(
        counts.iter().zip(percents).all(|(&count, percent)| count <= 1440 + 620 * u32::from(percent)),
        "{counts:?}"
    );
}

#[test]
fn a_direct_route_takes_two_nodes_however_long() {
    let mut game = Game::new(&open(400, 200));
    for goal in [at(3, 2), at(399, 0), at(399, 199)] {
        assert_eq!(game.route(at(0, 0), goal).unwrap().nodes_explored(), 2);
    }
}

#[test]
fn the_widest_map_has_jumps_too() {
    let map = picture(65_536, 5, |x, y| if x % 5000 == 4999 && y != x / 5000 % 5 { '@' } else { '.' });
    let mut game = Game::measured().with_source(Source::Array).with_map(&map, default(), default());
    let request =
        PathRequest::to(at(65_530, 2)).within(1).with_rules(QueryRules::default().block([at(40_010, 2)]));
    let requests = [request.clone(), request.with_search(Search::TileByTile)];
    let [fast, slow] =
        game.ask(|ask| requests.clone().map(|request| ask.at(at(0, 0)).path_to(request).unwrap()));
    assert_eq!(fast.cost(), slow.cost());
    assert!(20 * fast.nodes_explored() < slow.nodes_explored(), "{}", fast.nodes_explored());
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
    let mut random = Rng::with_seed(4);
    let rooms =
        picture(
            512,
            512,
            |x, y| if (x % 12 == 11 || y % 12 == 11) && random.u8(..8) > 0 { '@' } else { '.' },
        );
    for (map, most) in [(NavMap::default(), 24), (NavMap::default().without_landmarks(), 16)] {
        let mut game = on_one_thread();
        game.tilemap(&rooms, TilemapType::Square, map);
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
