//! What is adjacent, and what is in sight.

use bevy::math::CompassOctant;
use bevy_tilepath::prelude::*;

use crate::game::{Game, TILE, at, open};

#[test]
fn adjacent_is_one_legal_step_away_and_within_is_as_the_crow_flies() {
    let mut game = Game::new(".@/@.");
    assert_eq!(game.cost(at(0, 0), PathRequest::to(at(1, 1)).adjacent()), Err(PathError::Unreachable));
    assert_eq!(game.cost(at(0, 0), PathRequest::to(at(1, 1)).within(1)), Ok(0));

    let mut game = Game::new("../..");
    let beside = PathRequest::to(at(1, 0)).adjacent();
    assert_eq!(game.cost(at(0, 0), beside.clone()), Ok(0));
    let tile = game.tile(game.map, at(1, 0));
    game.entity(tile).insert((Blocked, ClosedEdges::default().no_entry(CompassOctant::West)));
    game.update();
    assert_eq!(game.cost(at(0, 0), beside), Ok(20), "it goes round the fence");
}

#[test]
fn a_fence_that_is_put_up_before_the_goal_is_gone_round() {
    let mut game = Game::new(&open(9, 2));
    let unit = game.walker(at(0, 0), 8.0);
    game.send(unit, PathRequest::to(at(8, 0)).adjacent());
    game.run(5);
    let tile = game.tile(game.map, at(8, 0));
    game.entity(tile).insert(ClosedEdges::default().no_entry(CompassOctant::West));
    game.walk(unit);
    assert_eq!((game.status(unit), game.cell(unit)), (PathStatus::Arrived, at(8, 1).into()));
}

#[test]
fn two_units_that_are_sent_to_each_other_end_side_by_side() {
    for (length, speed) in (2..12).flat_map(|length| [1.0, 4.0, 7.0, 45.0].map(|speed| (length, speed))) {
        let mut game = Game::new(&open(length, 1));
        let [a, b] = [(0, 4.0), (length - 1, speed)].map(|(x, speed)| game.walker(at(x, 0), speed));
        game.send(a, PathRequest::to(b).adjacent());
        game.send(b, PathRequest::to(a).adjacent());
        game.run(400);
        assert_eq!([a, b].map(|unit| game.status(unit)), [PathStatus::Arrived; 2], "{length} at {speed}");
        assert_eq!(game.position(a).distance(game.position(b)), TILE, "{length} at {speed}");
    }
}

#[test]
fn sight_depends_on_what_lies_between_and_on_nothing_else() {
    let mut game = Game::new("@.9.@/@@@@@/..@..");
    let giant = Profile::default().with_size(3);
    game.ask(|ask| {
        assert!(ask.at(at(0, 0)).can_see(at(4, 0)), "from one wall to another, over mud");
        assert!(ask.at(at(1, 0)).with_profile(&giant).can_see(at(3, 0)), "where it does not fit");
        assert!(!ask.at(at(0, 2)).can_see(at(4, 2)));
    });
}
