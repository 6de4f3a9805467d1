//! Small maps with their right answers.

use bevy_ecs_tilemap::prelude::*;
use bevy_tilepath::prelude::*;

use crate::game::{Game, Heard, at, open, picture, serpentine};

pub const CLASSIC: &str = "......./...@.../...@.../...@.../.......";

fn with_corners(picture: &str, corners: Corners) -> Game {
    Game::with(picture, TilemapType::Square, NavMap::default().with_corners(corners))
}

#[test]
fn the_way_round_a_wall_follows_the_rules_of_movement() {
    let cost = |mut game: Game| game.cost(at(1, 2), at(5, 2));
    assert_eq!(cost(Game::new(CLASSIC)), Ok(68));
    assert_eq!(cost(with_corners(CLASSIC, Corners::Graze)), Ok(56));
    assert_eq!(cost(with_corners(CLASSIC, Corners::Allow)), Ok(56));
    assert_eq!(
        cost(Game::with(CLASSIC, TilemapType::Square, NavMap::default().with_neighbours(Neighbours::Four))),
        Ok(80)
    );
    assert_eq!(
        cost(Game::with(CLASSIC, TilemapType::Hexagon(HexCoordSystem::Row), NavMap::default())),
        Ok(60)
    );
}

#[test]
fn a_straight_route_stays_on_its_line() {
    let column = Game::new(&open(64, 36)).route(at(32, 35), at(32, 18)).unwrap();
    assert_eq!(column.cost(), 170);
    assert!(column.tiles().eq((18..=35).rev().map(|y| at(32, y))));
    let row = Game::new(&open(8, 8)).route(at(0, 0), at(7, 0)).unwrap();
    assert_eq!(row.cost(), 70);
    assert!(row.tiles().eq((0..8).map(|x| at(x, 0))));
}

#[test]
fn a_route_over_open_ground_turns_at_most_once() {
    for map in [
        NavMap::default(),
        NavMap::default().with_corners(Corners::Graze),
        NavMap::default().with_neighbours(Neighbours::Four),
    ] {
        let mut game = Game::with(&open(40, 40), TilemapType::Square, map);
        let mut random = fastrand::Rng::with_seed(0);
        for _ in 0..100 {
            let [from, to] = [(); 2].map(|()| at(random.u32(..40), random.u32(..40)));
            let cells: Vec<Cell> = game.route(from, to).unwrap().steps().map(|step| step.cell).collect();
            let mut directions: Vec<_> =
                cells.windows(2).map(|pair| (pair[1].x - pair[0].x, pair[1].y - pair[0].y)).collect();
            directions.dedup();
            assert!(directions.len() <= 2, "{from:?} to {to:?} goes {directions:?}");
        }
    }
}

#[test]
fn the_last_step_obeys_the_corner_rule() {
    assert_eq!(Game::new(".../.@.").cost(at(1, 0), at(2, 1)), Ok(20));
    assert_eq!(with_corners(".../.@.", Corners::Graze).cost(at(1, 0), at(2, 1)), Ok(14));
}

#[test]
fn only_allow_squeezes_between_two_corners() {
    for (corners, cost) in [
        (Corners::Forbid, Err(PathError::Unreachable)),
        (Corners::Graze, Err(PathError::Unreachable)),
        (Corners::Allow, Ok(14)),
    ] {
        let mut game = with_corners(".@/@.", corners);
        assert_eq!(game.cost(at(0, 0), at(1, 1)), cost);
        assert_eq!(game.ask(|pathfinder| pathfinder.at(at(0, 0)).can_reach(at(1, 1))), cost.is_ok());
    }
}

#[test]
fn a_route_goes_round_mud() {
    assert_eq!(Game::new(".999./.....").cost(at(0, 0), at(4, 0)), Ok(48));
}

#[test]
fn a_step_costs_what_the_tile_that_it_enters_does() {
    let mut game = Game::new(".5");
    assert_eq!((game.cost(at(0, 0), at(1, 0)), game.cost(at(1, 0), at(0, 0))), (Ok(50), Ok(10)));
}

#[test]
fn a_unit_walks_out_of_a_wall_on_either_side() {
    assert_eq!(Game::new("@..").cost(at(0, 0), at(2, 0)), Ok(20));
    let mut game = Game::new(".@./.@./.@.");
    assert_eq!((game.cost(at(1, 1), at(0, 1)), game.cost(at(1, 1), at(2, 1))), (Ok(10), Ok(10)));
}

#[test]
fn an_order_to_stay_is_found_once_and_arrives_once() {
    let mut game = Game::new(".@");
    for tile in [at(0, 0), at(1, 0)] {
        let (walker, ghost) = (game.walker(tile, 4.0), game.spawn(PathRequest::to(tile).starting_at(tile)));
        game.send(walker, tile);
        game.run(10);
        for unit in [walker, ghost] {
            assert_eq!(game.heard(unit), [Heard::Found(0), Heard::Arrived(tile.into())]);
        }
    }
}

#[test]
fn the_dearest_route_is_exact_or_refused_and_never_wraps() {
    let map = NavMap::default().with_textures([0], Ground::Cost(255));
    let mut game = Game::with(&serpentine(1024), TilemapType::Square, map.clone());
    let steps: u64 = 512 * 1023 + 511 * 2;
    let path = game.route(at(0, 0), at(0, 1022)).unwrap();
    assert_eq!((path.cost(), path.steps().len() as u64), (steps * 2550, steps + 1));

    let entity = game.map;
    game.entity(entity).insert(map.with_step_costs(70, 99));
    assert_eq!(game.cost(at(0, 0), at(0, 1022)), Err(PathError::TooCostly));
    assert!(PathError::TooCostly.to_string().contains("4,294,967,294"));
    assert_eq!(game.cost(at(0, 0), at(0, 400)), Ok(200 * 1025 * 70 * 255));
}

#[test]
fn a_sealed_room_is_known_to_be_unreachable_without_a_search() {
    let is_wall = |x: u32, y: u32| x.abs_diff(600).max(y.abs_diff(600)) == 20;
    let mut game = Game::new(&picture(1024, 1024, |x, y| if is_wall(x, y) { '@' } else { '.' }));
    let unit = game.spawn((PathRequest::to(at(600, 600)).starting_at(at(3, 3)), SearchLog::default()));
    game.update();
    assert_eq!(game.heard(unit), [Heard::Failed(PathError::Unreachable)]);
    assert_eq!(game.get::<SearchLog>(unit).unwrap().step_count(), 0);
}

#[test]
fn a_thousand_queries_in_a_row_cost_what_they_do_on_a_fresh_map() {
    let mut random = fastrand::Rng::with_seed(7);
    let map = picture(24, 24, |_, _| ['.', '.', '.', '.', '@', '3'][random.usize(..6)]);
    let mut used = Game::new(&map);
    for _ in 0..1000 {
        let [from, to] = [(); 2].map(|()| at(random.u32(..24), random.u32(..24)));
        let fresh = Game::new(&map).ask(|pathfinder| pathfinder.at(from).path_to(to).map(|path| path.cost()));
        assert_eq!(used.cost(from, to), fresh);
    }
}

#[test]
fn a_table_gives_textures_their_ground_and_components_come_first() {
    let map = NavMap::default().with_textures([3, 4], Ground::Blocked).with_textures([5], Ground::Cost(3));
    let mut game = Game::with("...", TilemapType::Square, map);
    let tile = game.tile(game.map, at(1, 0));
    for (texture, cost) in
        [(4, Err(PathError::Unreachable)), (5, Ok(40)), (6, Ok(20)), (3, Err(PathError::Unreachable))]
    {
        game.entity(tile).get_mut::<TileTextureIndex>().unwrap().0 = texture;
        assert_eq!(game.cost(at(0, 0), at(2, 0)), cost);
    }
    game.entity(tile).insert(TileCost(2));
    assert_eq!(game.cost(at(0, 0), at(2, 0)), Ok(30));
}

#[test]
fn a_cell_without_a_tile_is_blocked_unless_the_map_says_otherwise() {
    assert_eq!(Game::new(". .").cost(at(0, 0), at(2, 0)), Err(PathError::Unreachable));
    let mut game =
        Game::with(". .", TilemapType::Square, NavMap::default().with_empty_cells(Ground::Cost(2)));
    assert_eq!(game.cost(at(0, 0), at(2, 0)), Ok(30));
}

#[test]
fn several_maps_keep_to_themselves() {
    let mut game = Game::new("...");
    let (plain, muddy) = (game.map, game.tilemap(".9.", TilemapType::Square, NavMap::default()));
    assert_eq!(game.cost((plain, at(0, 0)), at(2, 0)), Ok(20));
    assert_eq!(game.cost((muddy, at(0, 0)), at(2, 0)), Ok(100));
    assert_eq!(
        game.order(PathRequest::to(at(2, 0)).starting_at(at(0, 0)), OnMap(muddy)).map(|path| path.cost()),
        Ok(100)
    );
    assert_eq!(game.cost((plain, at(0, 0)), (muddy, at(2, 0))), Err(PathError::Unreachable));
}
