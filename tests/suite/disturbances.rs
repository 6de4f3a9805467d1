//! Things that a game does to a unit in mid-step.

use bevy::prelude::*;
use bevy_tilepath::prelude::*;

use crate::game::{Game, Heard, TILE, at, open};

/// A unit that has just set off from (0, 0).
fn setting_off(game: &mut Game, request: impl Into<PathRequest>) -> Entity {
    let (unit, map) = (game.walker((game.map, at(0, 0)), 4.0), game.map);
    game.entity(unit).insert((OnMap(map), request.into()));
    game.run(3);
    assert!(game.position(unit).x > 0.0);
    unit
}

#[test]
fn a_unit_on_its_way_out_of_a_wall_does_not_enter_a_new_one() {
    let mut game = Game::new("@../...");
    let unit = setting_off(&mut game, at(2, 0));
    game.set(at(1, 0), '@');
    let trail = game.walk(unit);
    assert_eq!(game.cells(&trail), [at(0, 0), at(0, 1), at(1, 1), at(2, 1), at(2, 0)]);
}

#[test]
fn a_unit_turns_back_from_ground_that_its_new_profile_forbids() {
    let mut game = Game::new(".a.");
    let unit = setting_off(&mut game, at(2, 0));
    game.entity(unit).insert(Profile::default().with_terrain_blocked(Terrain(1)));
    game.run(30);
    assert_eq!(game.cell(unit), at(0, 0));
}

#[test]
fn a_unit_that_shrinks_does_not_finish_the_step_of_its_old_size() {
    let mut game = Game::new("..../....");
    let unit = game.walker(at(0, 0), 4.0);
    game.entity(unit).insert((Profile::default().with_size(2), Transform::from_xyz(8.0, 8.0, 0.0)));
    game.send(unit, at(2, 0));
    game.run(3);
    game.entity(unit).remove::<Profile>();
    game.walk(unit);
    assert_eq!(game.position(unit), Vec2::new(2.0 * TILE, 0.0));
    assert!(game.heard(unit).contains(&Heard::Found(14)), "it is planned from the tile under it");
}

#[test]
fn a_unit_that_is_put_just_behind_a_wall_does_not_walk_back_through_it() {
    let mut game = Game::new("..../@@@./....");
    let unit = setting_off(&mut game, at(2, 0));
    game.entity(unit).insert(Transform::from_xyz(TILE, 2.0 * TILE, 0.0));
    let trail = game.walk(unit);
    assert_eq!(game.cells(&trail), [at(1, 2), at(2, 2), at(3, 2), at(3, 1), at(3, 0), at(2, 0)]);
}

#[test]
fn a_unit_that_is_put_into_a_closed_room_is_planned_from_there() {
    let mut game = Game::new("..../@@@@/....");
    let unit = setting_off(&mut game, at(2, 0));
    game.entity(unit).insert((Transform::from_xyz(TILE, 2.0 * TILE, 0.0), PathRequest::to(at(3, 2))));
    game.walk(unit);
    assert_eq!(game.status(unit), PathStatus::Arrived);
}

#[test]
fn a_unit_that_is_moved_before_its_first_step_does_not_jump_back() {
    let mut game = Game::new("........");
    let unit = game.walker(at(0, 0), 0.0);
    game.send(unit, at(7, 0));
    game.run(2);
    game.entity(unit).insert((Transform::from_xyz(6.0 * TILE, 0.0, 0.0), FollowPath::new(4.0)));
    let trail = game.walk(unit);
    assert_eq!(game.cells(&trail), [at(6, 0), at(7, 0)]);
}

#[test]
fn an_order_outlives_the_map_that_its_unit_has_left() {
    let mut game = Game::new("..");
    let (hall, cellar) = (game.map, game.tilemap("..../....", default(), NavMap::default()));
    game.spawn(Link::one_way((hall, at(1, 0)), (cellar, at(0, 0)), 10));
    let unit = setting_off(&mut game, (cellar, at(3, 0)));
    game.run_until(|game| game.get(unit) == Some(&OnMap(cellar)));
    game.world().despawn(hall);
    game.map = cellar;
    game.set(at(2, 0), '@');
    game.walk(unit);
    assert_eq!(game.status(unit), PathStatus::Arrived);
}

#[test]
fn a_lone_path_fails_aloud_when_its_unit_is_put_elsewhere() {
    let mut game = Game::new("....../......");
    let unit = game.walker(at(0, 0), 4.0);
    let path = game.ask(|pathfinder| pathfinder.at(at(0, 0)).path_to(at(5, 0))).unwrap();
    game.entity(unit).insert(path);
    game.run(20);
    game.entity(unit).insert(Transform::from_xyz(4.0 * TILE, TILE, 0.0));
    game.run(2);
    assert_eq!(game.heard(unit), [Heard::Failed(PathError::PathCut)]);
}

#[test]
fn a_named_start_does_not_call_back_a_unit_that_is_put_elsewhere() {
    for is_occupant in [false, true] {
        let mut game = Game::new("....../@@@@@@/......");
        let unit = game.walker(at(0, 0), 4.0);
        if is_occupant {
            game.entity(unit).insert(Occupant::default());
        }
        game.send(unit, PathRequest::to(at(5, 0)).starting_at(at(0, 0)));
        game.run(20);
        game.entity(unit).insert(Transform::from_xyz(TILE, 2.0 * TILE, 0.0));
        game.run(130);
        assert_eq!(
            (game.status(unit), game.cell(unit)),
            (PathStatus::Failed(PathError::Unreachable), at(1, 2).into())
        );
    }
}

#[test]
fn an_occupant_that_loses_its_mover_holds_its_tile_until_it_has_one_again() {
    let mut game = Game::new("......");
    let unit = game.walker(at(0, 0), 4.0);
    game.entity(unit).insert((Occupant::default(), PathRequest::to(at(5, 0))));
    game.run(5);
    game.entity(unit).remove::<FollowPath>();
    for _ in 0..60 {
        game.update();
        assert_eq!(game.get::<Occupant>(unit).unwrap().moved_to(), None);
    }
    game.entity(unit).insert(FollowPath::new(4.0));
    game.walk(unit);
    assert_eq!((game.status(unit), game.cell(unit)), (PathStatus::Arrived, at(5, 0).into()));
}

#[test]
fn a_next_level_that_overlaps_the_last_for_a_frame_takes_the_next_order() {
    let mut game = Game::new("......");
    let (unit, first) = (game.walker(at(0, 0), 4.0), game.map);
    game.send(unit, at(5, 0));
    game.run(3);
    game.map = game.tilemap("......", default(), NavMap::default());
    game.update();
    game.world().despawn(first);
    game.run(3);
    game.send(unit, at(2, 0));
    game.walk(unit);
    assert_eq!(game.status(unit), PathStatus::Arrived);
}

#[test]
fn an_occupant_that_is_moved_while_in_a_link_is_never_put_back_at_its_entrance() {
    for link_closes in [false, true] {
        let mut game = Game::new("...@../...@..");
        let link = game.spawn(Link::one_way(at(0, 0), at(5, 0), 10));
        let unit = game.walker(at(0, 0), 1.0);
        game.entity(unit).insert((Occupant::default(), PathRequest::to(at(5, 0))));
        game.run(5);
        game.entity(unit).insert(Transform::from_xyz(4.0 * TILE, TILE, 0.0));
        game.update();
        game.entity(link).get_mut::<Link>().unwrap().enabled = !link_closes;
        assert!(game.walk(unit).iter().all(|position| position.x >= 4.0 * TILE));
        assert_eq!(game.status(unit), PathStatus::Arrived);
    }
}

#[test]
fn an_occupant_that_is_put_near_its_goal_does_not_go_back_to_its_route() {
    let mut game = Game::new(&open(100, 3));
    let unit = setting_off(&mut game, at(99, 0));
    game.entity(unit).insert(Occupant::default());
    game.run(20);
    game.entity(unit).insert(Transform::from_xyz(97.0 * TILE, 0.0, 0.0));
    let trail = game.walk(unit);
    assert_eq!(game.cells(&trail), [at(97, 0), at(98, 0), at(99, 0)]);
}

#[test]
fn a_unit_is_put_on_its_named_start_though_it_cannot_move_yet() {
    for is_occupant in [false, true] {
        let mut game = Game::empty();
        game.map = game.tilemap(&open(9, 9), default(), NavMap::default());
        // No time passes in the first frame.
        let unit = game.spawn((FollowPath::new(4.0), PathRequest::to(at(8, 8)).starting_at(at(6, 8))));
        if is_occupant {
            game.entity(unit).insert(Occupant::default());
        }
        let trail = game.walk(unit);
        assert_eq!(game.cells(&trail), [at(6, 8), at(7, 8), at(8, 8)]);
    }
}

#[test]
fn an_order_that_is_given_again_on_a_restarted_level_is_for_the_new_map() {
    let mut game = Game::new("......");
    let unit = game.walker(at(0, 0), 4.0);
    game.send(unit, at(5, 0));
    game.run(20);
    let old = game.map;
    game.world().despawn(old);
    game.map = game.tilemap("......", default(), NavMap::default());
    game.send(unit, at(5, 0));
    game.walk(unit);
    assert_eq!(game.status(unit), PathStatus::Arrived);
}

#[test]
fn a_lone_path_fails_when_its_unit_falls_to_another_floor() {
    let mut game = Game::new("......");
    let (hall, cellar) = (game.map, game.tilemap("......", default(), NavMap::default()));
    let unit = game.walker((hall, at(0, 0)), 4.0);
    let path = game.ask(|pathfinder| pathfinder.at((hall, at(0, 0))).path_to(at(5, 0))).unwrap();
    game.entity(unit).insert(path);
    game.run(3);
    game.entity(unit).insert((OnMap(cellar), Transform::from_xyz(4.0 * TILE, 0.0, 0.0)));
    game.run(30);
    assert_eq!(game.position(unit).x, 4.0 * TILE);
    assert_eq!(game.heard(unit), [Heard::Failed(PathError::PathCut)]);
    assert_eq!(game.get(unit), Some(&OnMap(cellar)));
}

#[test]
fn a_lone_path_waits_for_a_map_that_is_being_loaded() {
    let mut game = Game::empty();
    let map = game.spawn(NavMap::default());
    let layer = game.tilemap("......", default(), NavLayer::of(map));
    game.update();
    let unit = game.walker(at(0, 0), 4.0);
    let path = game.ask(|pathfinder| pathfinder.at(at(0, 0)).path_to(at(5, 0))).unwrap();
    game.entity(unit).insert(path);
    game.run(28);
    game.world().despawn(layer);
    game.run(5);
    game.tilemap("......", default(), NavLayer::of(map));
    game.walk(unit);
    assert_eq!(game.heard(unit), [Heard::Arrived(at(5, 0).into())]);
}

#[test]
fn a_unit_that_is_given_its_mover_on_every_frame_gets_through_a_link() {
    for is_occupant in [false, true] {
        let mut game = Game::new("..@..");
        game.spawn(Link::one_way(at(1, 0), at(3, 0), 10));
        let unit = setting_off(&mut game, at(4, 0));
        if is_occupant {
            game.entity(unit).insert(Occupant::default());
        }
        for _ in 0..120 {
            game.entity(unit).insert(FollowPath::new(4.0));
            game.update();
        }
        assert_eq!(game.cell(unit), at(4, 0));
        assert_eq!(game.get::<FollowPath>(unit).unwrap().heading(), Some(Dir2::X));
    }
}

#[test]
fn a_unit_that_gets_its_mover_after_a_distant_path_is_put_on_its_start() {
    let mut game = Game::new("......");
    let path = game.ask(|pathfinder| pathfinder.at(at(4, 0)).path_to(at(5, 0))).unwrap();
    let unit = game.spawn(path);
    game.run(2);
    game.entity(unit).insert(FollowPath::new(4.0));
    let trail = game.walk(unit);
    assert_eq!(game.cells(&trail), [at(4, 0), at(5, 0)]);
}
