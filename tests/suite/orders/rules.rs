//! Rules and costs mean the same everywhere.

use bevy::{ecs::entity_disabling::Disabled, math::CompassOctant, prelude::*};
use bevy_tilepath::prelude::*;

use super::plans;
use crate::game::{Game, at, open};

#[test]
fn no_turn_ends_where_a_unit_may_not_stop() {
    let mut game = Game::new(&open(12, 1));
    let request = PathRequest::to(at(11, 0)).with_rules(QueryRules::default().no_stopping([at(5, 0)]));
    let path = game.route(at(0, 0), request).unwrap();
    assert_eq!(path.truncated(50).end().cell, at(4, 0));
    assert_eq!(
        path.turns(50).map(|turn| turn.end().cell).collect::<Vec<_>>(),
        [at(4, 0), at(9, 0), at(11, 0)]
    );
}

#[test]
fn the_dearest_of_a_footprint_and_the_ground_holds() {
    let map = NavMap::default()
        .with_terrain_blocked(Terrain(1))
        .with_terrain_cost(Terrain(2), 2)
        .with_terrain_cost(Terrain(3), 6);
    for (ground, cost) in [(".a.", Err(PathError::Unreachable)), (".c.", Ok(70)), ("...", Ok(30))] {
        let mut game = Game::with(ground, default(), map.clone());
        game.spawn((Footprint::default().at(at(1, 0)), Terrain(2)));
        game.update();
        assert_eq!(game.cost(at(0, 0), at(2, 0)), cost);
    }
}

#[test]
fn footprints_on_one_tile_cost_the_same_in_either_order() {
    let map = NavMap::default().with_terrain_cost(Terrain(1), 2).with_terrain_cost(Terrain(2), 6);
    for terrains in [[1, 2], [2, 1]] {
        let mut game = Game::with("...", default(), map.clone());
        for terrain in terrains {
            game.spawn((Footprint::default().at(at(1, 0)), Terrain(terrain)));
        }
        game.update();
        assert_eq!(game.cost(at(0, 0), at(2, 0)), Ok(70));
    }
}

#[test]
fn a_footprint_closes_the_edges_of_its_outline_until_it_is_disabled() {
    let mut game = Game::new("....");
    let fence = ClosedEdges::default().no_entry(CompassOctant::West);
    let pen = game.spawn((Footprint::new(2, 1).at(at(1, 0)), fence));
    game.update();
    assert_eq!(game.cost(at(0, 0), at(3, 0)), Err(PathError::Unreachable));
    assert_eq!([game.cost(at(1, 0), at(3, 0)), game.cost(at(3, 0), at(0, 0))], [Ok(20), Ok(30)]);
    game.entity(pen).insert(Disabled);
    game.update();
    assert_eq!(game.cost(at(0, 0), at(3, 0)), Ok(30));
}

#[test]
fn a_smoothed_route_is_planned_again_when_the_ground_under_a_shortcut_gets_dearer() {
    let mut game = Game::new(&open(21, 11));
    let unit = game.walker(at(0, 0), 4.0);
    game.send(unit, PathRequest::to(at(20, 10)).smoothed(0.0));
    game.run(2);
    game.set(at(10, 5), '9');
    let trail = game.walk(unit);
    assert_eq!(plans(&game, unit), 2);
    assert!(!game.cells(&trail).contains(&at(10, 5).into()));
}

#[test]
fn a_query_for_a_profile_that_nobody_carries_is_answered_and_follows_edits() {
    let mut game = Game::with("..a../..a..", default(), NavMap::default().with_terrain_blocked(Terrain(1)));
    let duck = Profile::default().with_terrain_cost(Terrain(1), 3);
    let cost = |game: &mut Game, profile: &Profile| {
        game.ask(|ask| {
            let here = ask.at(at(0, 0)).with_profile(profile);
            (here.can_reach(at(3, 0)), here.path_to(at(3, 0)).map(|path| path.cost()))
        })
    };
    assert_eq!(cost(&mut game, &duck), (true, Ok(50)));
    assert_eq!(cost(&mut game, &duck.clone().with_size(2)), (true, Ok(70)));
    game.set(at(1, 1), '@');
    game.update();
    assert_eq!(cost(&mut game, &duck.with_size(2)), (false, Err(PathError::Unreachable)));
}

#[test]
fn with_nowhere_to_stop_the_reason_is_not_the_cost() {
    let mut game = Game::new("..@.");
    let rules = QueryRules::default().no_stopping([at(0, 0), at(1, 0)]);
    let request = PathRequest::to(at(3, 0)).or_nearest().with_rules(rules);
    assert_eq!(game.cost(at(0, 0), request), Err(PathError::Unreachable));
}
