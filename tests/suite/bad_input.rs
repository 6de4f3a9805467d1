//! Senseless input gets a reason or a log line, and never a panic.

use bevy::prelude::*;
use bevy_ecs_tilemap::prelude::*;
use bevy_tilepath::prelude::*;

use crate::game::{Game, Heard, KINDS, at};

#[test]
fn each_bad_start_and_goal_has_its_own_reason() {
    for kind in KINDS {
        let mut game =
            Game::with("..@./..@./..@./..@.", kind, NavMap::default().with_neighbours(Neighbours::Four));
        for off in
            [Cell::new(4, 0), Cell::new(0, -1), Cell::new(i32::MAX, i32::MAX), Cell::new(i32::MIN, i32::MAX)]
        {
            assert_eq!(game.cost(off, at(0, 0)), Err(PathError::StartOffMap));
            assert_eq!(game.cost(at(0, 0), off), Err(PathError::GoalOffMap));
            assert!(game.cost(at(0, 0), PathRequest::to(off).or_nearest()).is_ok());
            assert!(game.ask(|pathfinder| !pathfinder.at(at(0, 0)).can_see(off)
                && pathfinder.at(off).tile_cost().is_none()));
        }
        assert_eq!(game.cost(at(0, 0), at(u32::MAX, 7)), Err(PathError::GoalOffMap));
        assert_eq!(game.cost(at(0, 0), at(2, 1)), Err(PathError::GoalBlocked));
        assert_eq!(game.cost(at(0, 0), at(3, 1)), Err(PathError::Unreachable));
        assert_eq!(game.cost(at(0, 0), Vec2::NAN), Err(PathError::NotFinite));
        assert_eq!(game.cost(at(0, 0), Vec2::MAX), Err(PathError::GoalOffMap));
        assert_eq!(
            game.order(PathRequest::to(at(0, 0)), Transform::from_xyz(f32::NAN, 0.0, 0.0)),
            Err(PathError::NotFinite)
        );
        assert_eq!(game.order(PathRequest::to(at(0, 0)), ()), Err(PathError::NoStart));
        assert_eq!(game.ask(|pathfinder| pathfinder.tile_at(Vec2::NAN)), None);
    }
}

#[test]
fn each_bad_request_has_its_own_reason() {
    let mut game = Game::new("...");
    let (start, to_end) = (at(0, 0), || PathRequest::to(at(2, 0)));
    assert_eq!(game.cost(start, PathRequest::to_any(Vec::<TilePos>::new())), Err(PathError::NoGoals));
    assert_eq!(game.cost(start, to_end().within(u32::MAX)), Err(PathError::TooManyGoals));
    assert_eq!(game.cost(start, to_end().with_max_cost(0)), Err(PathError::TooCostly));
    for radius in [-0.1, 0.6, f32::NAN] {
        assert_eq!(game.cost(start, to_end().smoothed(radius)), Err(PathError::InvalidRadius));
    }
    for weight in [0.5, f32::NAN, f32::INFINITY] {
        assert_eq!(
            game.cost(start, to_end().with_search(Search::Textbook(Textbook { weight, ..default() }))),
            Err(PathError::InvalidWeight)
        );
    }
    for size in [0, Profile::MAX_SIZE + 1] {
        assert_eq!(
            game.order(to_end().starting_at(start), Profile::default().with_size(size)),
            Err(PathError::InvalidSize)
        );
    }
    let gone = game.spawn(Transform::default());
    game.world().despawn(gone);
    assert_eq!(game.cost(start, gone), Err(PathError::TargetGone));
    assert_eq!(game.ask(|pathfinder| pathfinder.at(start).range(0, &default())).unwrap().iter().count(), 1);
}

#[test]
fn a_map_that_is_gone_or_ambiguous_is_named_as_such() {
    let mut game = Game::new("...");
    let other = game.tilemap("...", TilemapType::Square, NavMap::default());
    assert_eq!(game.cost(at(0, 0), at(2, 0)), Err(PathError::AmbiguousMap));
    game.world().despawn(other);
    assert_eq!(game.cost((other, at(0, 0)), at(2, 0)), Err(PathError::MapGone));
    assert_eq!(game.cost(at(0, 0), at(2, 0)), Ok(20));
}

#[test]
fn a_senseless_map_is_logged_once_and_fails_its_orders() {
    let costs = |straight, diagonal| NavMap::default().with_step_costs(straight, diagonal);
    let plain = (TilemapSize::new(3, 1), TilemapGridSize::new(16.0, 16.0));
    let cases = [
        (costs(0, 0), plain, "step costs"),
        (costs(10, 9), plain, "step costs"),
        (costs(10, 21), plain, "step costs"),
        (default(), (TilemapSize::new(0, 5), plain.1), "0 by 5 tiles"),
        (default(), (TilemapSize::new(u32::MAX, u32::MAX), plain.1), "must have from 1 to"),
        (default(), (plain.0, TilemapGridSize::default()), "TilemapGridSize"),
    ];
    for (map, shape, message) in cases {
        let mut game = Game::empty();
        let tilemap = game.tilemap("...", TilemapType::Square, (map, shape, TilemapAnchor::Center));
        let logs = game.logs(|game| {
            assert_eq!(game.cost(at(0, 0), at(2, 0)), Err(PathError::InvalidMap));
            game.run(5);
        });
        assert!(matches!(&logs[..], [line] if line.contains(message)), "{logs:?}");
        game.entity(tilemap).insert((NavMap::default(), plain));
        assert_eq!(game.cost(at(0, 0), at(2, 0)), Ok(20));
    }
}

#[test]
fn a_tile_cost_of_zero_is_logged_and_counts_as_one() {
    let mut game = Game::new("...");
    let tile = game.tile(game.map, at(1, 0));
    game.entity(tile).insert(TileCost(0));
    let logs = game.logs(|game| assert_eq!(game.cost(at(0, 0), at(2, 0)), Ok(20)));
    assert!(logs[0].contains("cost of 0"));
}

#[test]
fn an_order_whose_map_never_comes_says_so_once() {
    let mut game = Game::empty();
    let unit = game.spawn(PathRequest::to(at(1, 0)).starting_at(at(0, 0)));
    let logs = game.logs(|game| game.run(1000));
    assert!(matches!(&logs[..], [line] if line.contains("still waiting")), "{logs:?}");
    assert_eq!(game.heard(unit), []);
    assert_eq!(game.ask(|pathfinder| pathfinder.at(at(0, 0)).path_to(at(1, 0))), Err(PathError::MapNotReady));
}

#[test]
fn a_tile_outside_its_tilemap_does_not_land_in_the_next_row() {
    let mut game = Game::new("../ .");
    let map = game.map;
    game.spawn((at(2, 0), TilemapId(map)));
    assert_eq!(game.cost(at(0, 0), at(0, 1)), Err(PathError::GoalBlocked));
}

#[test]
fn a_map_scaled_to_nothing_fails_positions_and_keeps_its_tiles() {
    let mut game = Game::new("...");
    let (map, unit) = (game.map, game.walker(at(0, 0), 4.0));
    game.entity(map).insert(Transform::from_scale(Vec3::ZERO));
    game.send(unit, at(2, 0));
    assert_eq!(game.cost(at(0, 0), at(2, 0)), Ok(20));
    assert_eq!(game.heard(unit), [Heard::Failed(PathError::NotFinite)]);
}

#[test]
fn no_speed_moves_a_unit_off_its_path() {
    for (speed, x) in [(f32::NAN, 0.0), (-3.0, 0.0), (0.0, 0.0), (f32::INFINITY, 32.0)] {
        let mut game = Game::new("...");
        let unit = game.walker(at(0, 0), speed);
        game.send(unit, at(2, 0));
        game.run(5);
        assert_eq!(game.position(unit), Vec2::new(x, 0.0));
    }
}
