//! Only the newest order counts, and what cannot affect an order causes no plan.

use bevy::prelude::*;
use bevy_tilepath::prelude::*;

use super::plans;
use crate::game::{Game, TILE, at, open};

#[test]
fn a_far_target_that_moves_leaves_a_choice_of_many_alone() {
    let mut game = Game::new(&open(60, 20));
    let apples = [20.0, 50.0, 55.0].map(|x| game.spawn(Transform::from_xyz(x * TILE, 0.0, 0.0)));
    let unit = game.walker(at(0, 0), 4.0);
    game.send(unit, PathRequest::to_any(apples));
    for y in 0..20 {
        game.world().get_mut::<Transform>(apples[1]).unwrap().translation.y = y as f32 * TILE;
        game.update();
    }
    assert_eq!(plans(&game, unit), 1);
    game.entity(apples[2]).insert(Transform::from_xyz(4.0 * TILE, 3.0 * TILE, 0.0));
    game.walk(unit);
    assert_eq!((plans(&game, unit), game.cell(unit)), (2, at(4, 3).into()));
}

#[test]
fn an_order_of_the_same_meaning_drops_nothing() {
    let mut game = Game::new(&open(9, 1));
    let (unit, map) = (game.walker(at(0, 0), 4.0), game.map);
    let goals: [Goal; 4] = [
        at(8, 0).into(),
        (map, at(8, 0)).into(),
        Vec2::new(8.0 * TILE, 1.0).into(),
        Vec2::new(8.2 * TILE, 0.0).into(),
    ];
    for goal in goals {
        game.send(unit, goal);
        game.run(3);
    }
    assert_eq!(plans(&game, unit), 1);
}

#[test]
fn edits_away_from_a_route_cause_no_plan() {
    let mut game = Game::new(&open(40, 40));
    let unit = game.walker(at(0, 0), 4.0);
    game.send(unit, at(20, 0));
    for frame in 0..100 {
        game.set(at(frame % 40, 1 + frame % 39), ['@', '5', '.'][frame as usize % 3]);
        game.update();
    }
    assert_eq!(plans(&game, unit), 1);
}

#[test]
fn a_link_of_a_replaced_order_is_not_taken() {
    let mut game = Game::new("...@...");
    game.spawn(Link::one_way(at(2, 0), at(4, 0), 10));
    let unit = game.walker(at(0, 0), 4.0);
    game.entity(unit).observe(|entered: On<LinkEntered>, mut movers: Query<&mut FollowPath>| {
        movers.get_mut(entered.entity).unwrap().paused = true;
    });
    for goal in [at(6, 0), at(0, 0)] {
        game.send(unit, goal);
        game.world().get_mut::<FollowPath>(unit).unwrap().paused = false;
        game.run(60);
    }
    assert_eq!((game.status(unit), game.cell(unit)), (PathStatus::Arrived, at(0, 0).into()));

    // A new order is told of the link again.
    for _ in 0..2 {
        game.send(unit, at(6, 0));
        game.world().get_mut::<FollowPath>(unit).unwrap().paused = false;
        game.run(60);
        assert_eq!(game.cell(unit), at(2, 0));
        game.entity(unit).remove::<PathRequest>();
        game.update();
    }
}

#[test]
fn a_unit_that_is_sent_nearby_never_arrives_at_its_old_goal() {
    let mut game = Game::new(&open(60, 3));
    let unit = game.walker(at(0, 0), 600.0);
    game.send(unit, at(59, 0));
    game.update();
    game.send(unit, at(58, 2));
    game.walk(unit);
    assert_eq!((game.status(unit), game.cell(unit)), (PathStatus::Arrived, at(58, 2).into()));
}
