//! Nearest tiles, many goals, ranges, unit types, sizes, sight and smoothing.

use bevy::prelude::*;
use bevy_ecs_tilemap::prelude::*;
use bevy_tilepath::prelude::*;

use crate::game::{Game, Heard, TILE, at, open};

#[test]
fn a_request_settles_for_the_nearest_tile_and_says_so() {
    let mut game = Game::new("....@../....@../....@..");
    for goal in [at(6, 1), at(4, 1)] {
        let path = game.route(at(0, 1), PathRequest::to(goal).or_nearest()).unwrap();
        assert_eq!((TilePos::from(path.end().cell), path.cost(), path.goal_index()), (at(3, 1), 30, None));
    }
    assert_eq!(game.route(at(0, 1), PathRequest::to(at(2, 1)).or_nearest()).unwrap().goal_index(), Some(0));
}

#[test]
fn the_nearest_tile_to_a_pillar_is_on_the_near_side() {
    let mut game = Game::new("...../..@../.....");
    for (start, end) in [(at(0, 1), at(1, 1)), (at(4, 1), at(3, 1))] {
        assert_eq!(game.route(start, PathRequest::to(at(2, 1)).or_nearest()).unwrap().end().cell, end);
    }
}

#[test]
fn a_big_unit_takes_only_the_gaps_that_it_fits() {
    let mut game = Game::new("...@.../......./...@.../...@.../......./.......");
    let mut cost = |size, goal| {
        game.order(PathRequest::to(goal).starting_at(at(0, 0)), Profile::default().with_size(size))
            .map(|path| path.cost())
    };
    assert_eq!(
        [cost(1, at(5, 0)), cost(2, at(5, 0)), cost(3, at(4, 0))],
        [Ok(58), Ok(118), Err(PathError::Unreachable)]
    );
}

#[test]
fn a_big_unit_sent_beside_a_wall_ends_on_the_closest_place_where_it_fits() {
    let mut game = Game::new(".....@/.....@/.....@");
    let middle = Transform::from_xyz(TILE / 2.0, TILE / 2.0, 0.0);
    let unit = game.spawn((
        middle,
        Profile::default().with_size(2),
        FollowPath::new(9.0),
        PathRequest::to(at(4, 0)).or_nearest(),
    ));
    game.walk(unit);
    assert_eq!(game.heard(unit), [Heard::Found(30), Heard::Arrived(Cell::new(3, 0))]);
    assert_eq!(game.position(unit), Vec2::new(3.5, 0.5) * TILE);
}

#[test]
fn a_range_holds_what_the_budget_pays_for() {
    let four = NavMap::default().with_neighbours(Neighbours::Four);
    for (kind, map, count) in [
        (TilemapType::Square, default(), 29),
        (TilemapType::Square, four, 25),
        (TilemapType::Hexagon(HexCoordSystem::RowOdd), default(), 37),
    ] {
        let range = Game::with(&open(9, 9), kind, map)
            .ask(|pathfinder| pathfinder.at(at(4, 4)).range(30, &default()))
            .unwrap();
        assert_eq!(range.iter().count(), count);
        assert_eq!((range.cost_to(at(7, 4)), range.cost_to(at(8, 4))), (Some(30), None));
        assert!(range.path_to(at(7, 4)).unwrap().tiles().eq((4..8).map(|x| at(x, 4))));
    }
}

#[test]
fn a_size_two_boat_goes_next_to_the_nearest_of_five_docks() {
    let boat = Profile::confined().with_terrain_cost(Terrain(1), 1).with_size(2);
    let map = NavMap::default().with_terrain_blocked(Terrain(1)).with_profile(boat.clone());
    let mut game =
        Game::with(".........../aaaaaaaaaaa/aaaaaaaaaaa/.a........./...........", TilemapType::Square, map);
    let docks = PathRequest::to_any([at(1, 4), at(10, 0), at(6, 3), at(9, 3), at(0, 4)]).adjacent();
    let path = game.ask(|pathfinder| pathfinder.at(at(0, 1)).with_profile(&boat).path_to(docks)).unwrap();
    assert_eq!((path.goal_index(), TilePos::from(path.end().cell), path.cost()), (Some(2), at(5, 1), 50));
    assert_eq!(game.cost(at(0, 0), at(0, 4)), Err(PathError::Unreachable));
}

#[test]
fn a_unit_that_picks_up_a_key_is_planned_again_through_the_door() {
    let mut game = Game::with(
        "...a./.@@@./.....",
        TilemapType::Square,
        NavMap::default().with_terrain_blocked(Terrain(1)),
    );
    let unit = game.walker(at(0, 0), 0.0);
    game.send(unit, at(4, 0));
    game.update();
    game.entity(unit).insert(Profile::default().with_terrain_cost(Terrain(1), 1));
    game.update();
    assert_eq!(game.heard(unit), [Heard::Found(80), Heard::Found(40)]);
}

#[test]
fn a_profile_that_nothing_uses_holds_no_memory() {
    let mut game = Game::from_app(App::new().add_plugins((
        MinimalPlugins,
        TilePathPlugin::default(),
        TilePathDiagnosticsPlugin,
    )));
    game.tilemap(&open(32, 32), TilemapType::Square, NavMap::default());
    let settled = |game: &mut Game| {
        game.run(5);
        crate::layers::memory(game)
    };
    let alone = settled(&mut game);
    let units = [(); 2].map(|()| game.spawn(Profile::confined()));
    let shared = settled(&mut game);
    game.world().despawn(units[0]);
    assert!(shared > alone && settled(&mut game) == shared);
    game.world().despawn(units[1]);
    // It is kept for a while, in case it comes back.
    game.run(600);
    assert_eq!(settled(&mut game), alone);
}

#[test]
fn a_unit_walks_up_to_a_building_a_tile_entity_or_a_position() {
    let mut game = Game::new(&open(9, 3));
    let barn = game.spawn((Footprint::new(3, 3).at(at(5, 0)), Blocked));
    assert_eq!(game.cost(at(0, 1), PathRequest::to(barn).adjacent()), Ok(40));
    let tile = game.tile(game.map, at(3, 1));
    assert_eq!(game.cost(at(0, 1), tile), Ok(30));
    assert_eq!(game.cost(at(0, 1), Vec2::new(2.3, 0.8) * TILE), Ok(20));
}

#[test]
fn a_hunter_follows_its_prey_without_a_stutter_and_fails_when_it_is_gone() {
    let mut game = Game::new(&open(40, 20));
    let (hunter, prey) = (game.walker(at(0, 0), 6.0), game.walker(at(10, 19), 3.0));
    game.send(prey, at(39, 5));
    game.send(hunter, PathRequest::to(prey).adjacent());
    let trail = game.walk(hunter);
    assert!(
        trail[..trail.len() - 1].windows(2).all(|pair| pair[0].distance(pair[1]) > 0.7 * TILE * 6.0 / 60.0)
    );
    let (caught, at_prey) = (game.cell(hunter), game.cell(prey));
    assert_eq!(caught.x.abs_diff(at_prey.x).max(caught.y.abs_diff(at_prey.y)), 1);

    game.run(200);
    game.send(hunter, prey);
    game.run(2);
    game.world().despawn(prey);
    game.update();
    assert_eq!(game.status(hunter), PathStatus::Failed(PathError::TargetGone));
}

#[test]
fn a_path_is_cut_to_a_budget_and_split_into_turns() {
    let path = Game::new("..3....9.").route(at(0, 0), at(6, 0)).unwrap();
    let summary = |path: &Path| (path.current().cell.x, path.end().cell.x, path.cost(), path.goal_index());
    assert_eq!(summary(&path.truncated(39)), (0, 1, 10, None));
    assert_eq!(summary(&path.truncated(0)), (0, 0, 0, None));
    assert_eq!(
        path.turns(40).map(|turn| summary(&turn)).collect::<Vec<_>>(),
        [(0, 2, 40, None), (2, 6, 40, Some(0))]
    );
    assert_eq!(path.turns(20).count(), 1, "no turn pays for the mud");
}

#[test]
fn the_rules_of_a_query_leave_the_map_alone() {
    let mut game = Game::new("...../@@@@.");
    let with = |rules| PathRequest::to(at(4, 1)).with_rules(rules);
    let rules = QueryRules::default;
    assert_eq!(game.cost(at(0, 0), with(rules().block([at(2, 0)]))), Err(PathError::Unreachable));
    assert_eq!(game.cost(at(0, 0), with(rules().end_move([at(2, 0)]))), Err(PathError::Unreachable));
    assert_eq!(game.cost(at(2, 0), with(rules().end_move([at(2, 0), at(4, 1)]))), Ok(30));
    assert_eq!(game.cost(at(0, 0), with(rules().no_stopping([at(4, 1)]))), Err(PathError::GoalBlocked));
    assert_eq!(game.cost(at(0, 0), with(rules().no_stopping([at(1, 0)]).cost([at(2, 0)], 5))), Ok(90));
    assert_eq!(game.cost(at(0, 0), at(4, 1)), Ok(50));
}

#[test]
fn sight_obeys_walls_and_the_corner_rule_in_both_directions() {
    let sees = |picture: &str, kind, corners, a: TilePos, b: TilePos| {
        Game::with(picture, kind, NavMap::default().with_corners(corners)).ask(|pathfinder| {
            assert_eq!(pathfinder.at(a).can_see(b), pathfinder.at(b).can_see(a));
            pathfinder.at(a).can_see(b)
        })
    };
    let (square, hex) = (TilemapType::Square, TilemapType::Hexagon(HexCoordSystem::Row));
    assert!(sees("...@", square, Corners::Forbid, at(0, 0), at(3, 0)));
    assert!(!sees("..@../..@..", square, Corners::Allow, at(0, 0), at(4, 1)));
    assert!(sees("....@/@....", square, Corners::Forbid, at(0, 0), at(4, 1)));
    for (corners, past_one, between_two) in
        [(Corners::Forbid, false, false), (Corners::Graze, true, false), (Corners::Allow, true, true)]
    {
        assert_eq!(sees(".@./.../...", square, corners, at(0, 0), at(2, 2)), past_one);
        assert_eq!(sees(".@./@../...", square, corners, at(0, 0), at(2, 2)), between_two);
    }
    assert!(sees(".@/..", hex, Corners::Forbid, at(0, 0), at(1, 1)));
    assert!(!sees(".@/@.", hex, Corners::Forbid, at(0, 0), at(1, 1)));
}

#[test]
fn a_big_unit_is_a_goal_with_all_its_tiles_and_a_standpoint_with_its_size() {
    let mut game = Game::new("......../......../.......@");
    let ogre = game.spawn((Profile::default().with_size(3), Transform::from_xyz(5.0 * TILE, TILE, 0.0)));
    game.update();
    assert_eq!(game.cost(at(0, 1), PathRequest::to(ogre).adjacent()), Ok(30));
    game.ask(|pathfinder| {
        let here = pathfinder.at_unit(ogre).unwrap();
        assert_eq!(here.cell(), at(4, 0));
        assert_eq!([3, 5].map(|x| here.can_reach(at(x, 0))), [true, false]);
    });
}

#[test]
fn without_transform_propagation_an_entity_is_where_its_transform_says() {
    let mut app = App::new();
    app.add_plugins((MinimalPlugins, TilePathPlugin::default()));
    let mut game = Game::from_app(&mut app).with_map("....", default(), NavMap::default());
    let wolf = game.spawn(Transform::from_xyz(3.0 * TILE, 0.0, 0.0));
    game.update();
    assert_eq!(game.ask(|pathfinder| pathfinder.at(at(1, 0)).path_to(wolf)).map(|path| path.cost()), Ok(20));
}
