//! Rivers, climbs and embarking.

use bevy::math::CompassOctant::{East, West};
use bevy::prelude::*;
use bevy_ecs_tilemap::prelude::*;
use bevy_tilepath::prelude::*;

use crate::game::{Game, Heard, Source, at};

const RIVER: Terrain = Terrain(1);
const CLIMB: Terrain = Terrain(2);

fn set_edges(game: &mut Game, x: u32, y: u32, edges: EdgeTerrain) -> Entity {
    let tile = game.tile(game.map, at(x, y));
    game.entity(tile).insert(edges).id()
}

#[test]
fn a_river_costs_both_ways_and_a_climb_one_way_and_each_differs_by_profile() {
    let mut game =
        Game::with("....", default(), NavMap::default().with_edge_cost(RIVER, 3).with_edge_cost(CLIMB, 2));
    let bank = set_edges(&mut game, 0, 0, EdgeTerrain::default().across(East, RIVER));
    set_edges(&mut game, 3, 0, EdgeTerrain::default().entering(West, CLIMB));
    assert_eq!([game.cost(at(0, 0), at(3, 0)), game.cost(at(3, 0), at(0, 0))], [Ok(80), Ok(60)]);
    let request = PathRequest::to(at(3, 0)).starting_at(at(0, 0));
    let mut cost = |profile| game.order(request.clone(), profile).map(|path| path.cost());
    assert_eq!(cost(Profile::default().with_edge_cost(RIVER, 0)), Ok(50));
    assert_eq!(cost(Profile::default().with_edge_blocked(CLIMB)), Err(PathError::Unreachable));
    game.entity(bank).remove::<EdgeTerrain>();
    assert_eq!(game.cost(at(0, 0), at(3, 0)), Ok(50));
}

#[test]
fn embarking_costs_once_and_landing_nothing() {
    let map = NavMap::default().with_transition_cost(Terrain(0), Terrain(1), 5);
    let mut game = Game::empty().with_source(Source::Array).with_map("..aaa..", default(), map);
    assert_eq!(game.cost(at(0, 0), at(6, 0)), Ok(110));
    assert_eq!(game.cost(at(3, 0), at(6, 0)), Ok(30));
}

#[test]
fn nobody_embarks_from_where_there_is_no_tile() {
    let map = NavMap::default().with_transition_cost(Terrain(0), Terrain(1), 5);
    let cost = |game: &mut Game, size, start, goal| {
        let profile = Profile::default().with_size(size);
        game.ask(|ask| ask.at(start).with_profile(Some(&profile)).path_to(goal)).map(|path| path.cost())
    };

    // Half of the ship is off the map, and its diagonal step takes that half onto the sea.
    let mut game = Game::with("aaa/aaa/aaa", default(), map.clone().with_corners(Corners::Allow));
    assert_eq!(cost(&mut game, 2, at(2, 1), at(1, 0)), Ok(14));
    game.spawn((Footprint::new(2, 3).at(at(2, 0)), TileCost(1)));
    game.update();
    assert_eq!(cost(&mut game, 2, at(2, 1), at(1, 0)), Ok(14));

    for (empty, expected) in [(Ground::Blocked, 20), (Ground::Cost(1), 70)] {
        let mut game = Game::with(" aa", default(), map.clone().with_empty_cells(empty));
        assert_eq!(cost(&mut game, 1, at(0, 0), at(2, 0)), Ok(expected), "{empty:?}");
    }

    let mut game = Game::with(" aa", default(), map);
    assert_eq!(cost(&mut game, 1, at(0, 0), at(2, 0)), Ok(20));
    let wall = game.spawn((at(0, 0), TilemapId(game.map), Blocked));
    game.update();
    assert_eq!(cost(&mut game, 1, at(0, 0), at(2, 0)), Ok(70));
    game.entity(wall).despawn();
    game.update();
    assert_eq!(cost(&mut game, 1, at(0, 0), at(2, 0)), Ok(20));
}

#[test]
fn a_footprint_has_its_edge_terrain_along_its_outline() {
    let mut game = Game::empty().with_source(Source::Array).with_map(
        "......",
        default(),
        NavMap::default().with_edge_cost(CLIMB, 4),
    );
    game.spawn((Footprint::new(3, 1).at(at(1, 0)), EdgeTerrain::default().entering(West, CLIMB)));
    assert_eq!(game.cost(at(0, 0), at(5, 0)), Ok(90));
}

#[test]
fn a_unit_goes_to_a_ford_when_a_river_rises_in_its_way() {
    for request in [PathRequest::to(at(9, 0)), PathRequest::to(at(9, 0)).smoothed(0.2)] {
        let mut game = Game::with(
            "........../........../..........",
            default(),
            NavMap::default().with_edge_cost(RIVER, 9),
        );
        let unit = game.walker(at(0, 0), 8.0);
        game.send(unit, request);
        game.run(5);
        (0..2).for_each(|y| _ = set_edges(&mut game, 6, y, EdgeTerrain::default().across(East, RIVER)));
        let trail = game.walk(unit);
        assert!(game.cells(&trail).contains(&at(6, 2).into()));
        assert_eq!(game.heard(unit).last(), Some(&Heard::Arrived(at(9, 0).into())));
    }
}
