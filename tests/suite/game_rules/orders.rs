//! Waypoints, patrols, following, fleeing and wandering.

use bevy::prelude::*;
use bevy_tilepath::prelude::*;

use crate::game::{Game, Heard, TILE, at, open};

fn arrivals(game: &Game, unit: Entity) -> Vec<i32> {
    game.heard(unit)
        .iter()
        .filter_map(|heard| if let Heard::Arrived(cell) = heard { Some(cell.x) } else { None })
        .collect()
}

fn put(game: &mut Game, entity: Entity, x: u32) {
    game.entity(entity).insert(Transform::from_xyz(x as f32 * TILE, 0.0, 0.0));
}

#[test]
fn queued_goals_are_visited_in_order_and_a_patrol_goes_round() {
    for is_occupant in [false, true] {
        let mut game = Game::new(&open(10, 1));
        let unit = game.walker(at(0, 0), 30.0);
        game.occupy_if(unit, is_occupant);
        game.entity(unit).observe(|arrived: On<Arrived>, requests: Query<&PathRequest>| {
            assert_eq!(arrived.goes_on, requests.contains(arrived.entity))
        });
        game.send(unit, PathRequest::to(at(6, 0)).then(at(2, 0)).then(PathRequest::to(at(9, 0)).adjacent()));
        game.walk(unit);
        assert_eq!(arrivals(&game, unit), [6, 2, 8]);
        game.send(unit, PathRequest::to(at(0, 0)).then(at(5, 0)).then(at(3, 0)).looping());
        game.run(120);
        assert_eq!(arrivals(&game, unit)[3..10], [0, 5, 3, 0, 5, 3, 0]);
    }
}

#[test]
fn a_goal_that_fails_ends_the_whole_queue_and_later_settings_hold_for_all_of_it() {
    let mut game = Game::new("....@..");
    let (unit, request) =
        (game.walker(at(0, 0), 30.0), PathRequest::to(at(2, 0)).then(at(6, 0)).then(at(0, 0)));
    game.send(unit, request.clone());
    game.walk(unit);
    assert_eq!(
        (arrivals(&game, unit), game.status(unit)),
        (vec![2], PathStatus::Failed(PathError::Unreachable))
    );
    game.send(unit, request.or_nearest());
    game.walk(unit);
    assert_eq!(arrivals(&game, unit), [2, 2, 3, 0]);
}

#[test]
fn a_follower_rests_beside_its_leader_and_sets_off_when_that_moves() {
    for is_occupant in [false, true] {
        let mut game = Game::new(&open(20, 1));
        let (leader, dog) = (game.spawn(()), game.walker(at(0, 0), 30.0));
        game.occupy_if(dog, is_occupant);
        put(&mut game, leader, 6);
        game.send(dog, PathRequest::to(leader).within(2).keep_following());
        for x in [6, 5, 15] {
            put(&mut game, leader, x);
            game.run(60);
            assert_eq!(game.status(dog), PathStatus::Resting);
        }
        put(&mut game, dog, 0);
        game.run(60);
        assert_eq!(arrivals(&game, dog), [4, 13, 13]);
        game.world().despawn(leader);
        game.run(3);
        assert_eq!(game.status(dog), PathStatus::Failed(PathError::TargetGone));
    }
}

#[test]
fn a_unit_flees_past_a_threat_rather_than_into_a_dead_end() {
    let mut game = Game::new("...@........../............../...@..........");
    let path = game.route(at(1, 0), PathRequest::away_from([at(2, 2)], 60)).unwrap();
    assert!(path.end().cell.x >= 7 && path.goal_index().is_some());
    let cornered = PathRequest::away_from([at(3, 1)], 60);
    assert_eq!(game.cost(at(2, 1), cornered.clone()), Err(PathError::Unreachable));
    assert_eq!(game.route(at(2, 1), cornered.or_nearest()).unwrap().end().cell.x, 0);
}

#[test]
fn a_unit_keeps_its_distance_from_a_threat_that_moves() {
    let mut game = Game::new(&open(30, 1));
    let (wolf, deer) = (game.walker(at(0, 0), 4.0), game.walker(at(3, 0), 12.0));
    game.send(deer, PathRequest::away_from([wolf], 50).keep_following());
    game.send(wolf, at(15, 0));
    game.run(300);
    assert_eq!((game.cell(deer).x, game.status(deer)), (20, PathStatus::Resting));
}

#[test]
fn a_wanderer_picks_each_tile_in_range_but_its_own() {
    let mut game = Game::new("....@.");
    let picks = |game: &mut Game, x| {
        let range = game.ask(|ask| ask.at(at(x, 0)).range(20, &default())).unwrap();
        let mut picks: Vec<i32> = (0..6).map(|random| range.pick(random).unwrap().cell.x).collect();
        picks.sort_unstable();
        picks
    };
    assert_eq!((picks(&mut game, 2), picks(&mut game, 5)), (vec![0, 0, 1, 1, 3, 3], vec![5; 6]));
    assert_eq!(game.ask(|ask| [4, 6].map(|x| ask.at(at(x, 0)).region())), [None; 2]);
}

#[test]
fn a_patrol_that_is_given_on_every_frame_goes_round() {
    let mut game = Game::new("........");
    let unit = game.walker(at(0, 0), 20.0);
    for _ in 0..40 {
        game.send(unit, PathRequest::to(at(3, 0)).then(at(7, 0)).looping());
        game.update();
    }
    let arrivals: Vec<_> =
        game.heard(unit).into_iter().filter(|heard| matches!(heard, Heard::Arrived(_))).collect();
    assert_eq!(arrivals, [3, 7, 3].map(|x| Heard::Arrived(at(x, 0).into())));
}

#[test]
fn an_order_that_stands_short_of_its_goals_rests_until_a_way_opens() {
    let far = || PathRequest::to(at(5, 0));
    for request in [far().then(at(4, 0)).looping(), far().keep_following()] {
        let mut game = Game::new("..@...");
        let unit = game.walker(at(1, 0), 20.0);
        game.send(unit, request.or_nearest());
        game.run(60);
        assert!(
            game.heard(unit).len() <= 4 && game.status(unit) == PathStatus::Resting,
            "{:?}",
            game.heard(unit)
        );
        game.set(at(2, 0), '.');
        game.run(20);
        assert!(game.heard(unit).contains(&Heard::Arrived(at(5, 0).into())));
    }
}
