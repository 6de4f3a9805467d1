//! Routes of the fewest turns, and orders that walk one turn at a time.

use bevy::prelude::*;
use bevy_tilepath::prelude::*;

use crate::game::{Game, Heard, at};

/// Where each turn ends, and what the route costs.
fn plan(
    game: &mut Game,
    turns: Turns,
    request: impl Into<PathRequest>,
) -> Result<(Vec<(i32, i32)>, u64), PathError> {
    let path = game.ask(|ask| ask.at(at(0, 0)).with_turns(turns).path_to(request))?;
    Ok((path.turn_ends().map(|end| (end.cell.x, end.cell.y)).collect(), path.cost()))
}

#[test]
fn a_step_that_no_turn_pays_for_is_gone_round_unless_one_step_is_always_allowed() {
    let mut game = Game::new(".6./.@./.@./...");
    assert_eq!(plan(&mut game, Turns::new(50), at(2, 0)), Ok((vec![(2, 3), (2, 0)], 80)));
    let mut game = Game::new(".6.");
    assert_eq!(plan(&mut game, Turns::new(50), at(2, 0)), Err(PathError::Unreachable));
    assert_eq!(
        plan(&mut game, Turns::new(50).with_one_step_always(), at(2, 0)),
        Ok((vec![(1, 0), (2, 0)], 70))
    );
    assert_eq!(plan(&mut game, Turns::new(0), at(2, 0)), Err(PathError::InvalidTurns));
}

#[test]
fn the_fewest_turns_are_not_the_cheapest_route() {
    let mut game =
        Game::with("..5../.@@@./..2..", default(), NavMap::default().with_neighbours(Neighbours::Four));
    assert_eq!(game.cost(at(0, 0), at(4, 0)), Ok(80));
    assert_eq!(plan(&mut game, Turns::new(50), at(4, 0)), Ok((vec![(2, 2), (4, 0)], 90)));
}

#[test]
fn a_zone_of_control_ends_a_turn_and_no_turn_ends_on_a_friend() {
    let mut game = Game::new("............");
    let request = |rules| PathRequest::to(at(11, 0)).with_rules(rules);
    let zone = QueryRules::default().end_move([at(6, 0)]);
    assert_eq!(plan(&mut game, Turns::new(50), request(zone)), Ok((vec![(5, 0), (6, 0), (11, 0)], 110)));
    let friends = QueryRules::default().no_stopping([at(4, 0), at(5, 0)]);
    assert_eq!(plan(&mut game, Turns::new(50), request(friends)), Ok((vec![(3, 0), (8, 0), (11, 0)], 110)));
    assert_eq!(plan(&mut game, Turns::new(50).with_left(5), at(3, 0)), Ok((vec![(0, 0), (3, 0)], 30)));
}

fn left(game: &Game, unit: Entity) -> u32 {
    game.get::<Turns>(unit).unwrap().left()
}

#[test]
fn an_order_walks_one_turn_and_rests_until_the_next() {
    for is_occupant in [false, true] {
        let mut game = Game::new("............");
        let unit = game.walker(at(0, 0), 20.0);
        let request = PathRequest::to(at(11, 0)).with_rules(QueryRules::default().end_move([at(6, 0)]));
        game.entity(unit).insert((Turns::new(45), request));
        game.occupy_if(unit, is_occupant);
        for (x, points) in [(4, 5), (6, 0), (10, 5)] {
            game.run(60);
            assert_eq!(
                (game.cell(unit).x, left(&game, unit), game.status(unit)),
                (x, points, PathStatus::Resting)
            );
            game.entity(unit).insert(Turns::new(45));
        }
        game.walk(unit);
        assert_eq!(
            (game.heard(unit).last(), left(&game, unit)),
            (Some(&Heard::Arrived(at(11, 0).into())), 35)
        );
        assert_eq!(game.heard(unit).iter().filter(|heard| matches!(heard, Heard::Arrived(_))).count(), 1);
    }
}

#[test]
fn new_orders_and_edits_within_a_turn_give_no_points_back() {
    for is_occupant in [false, true] {
        let mut game = Game::new("............/@@@@@@@@@@@.");
        let unit = game.walker(at(0, 0), 7.0);
        game.entity(unit).insert(Turns::new(50));
        game.occupy_if(unit, is_occupant);
        for frame in 0..120 {
            if frame % 5 == 0 {
                game.send(unit, PathRequest::to(at(11, frame % 2)).with_max_cost(1000 + u64::from(frame)));
            }
            game.set(at(9, 0), if frame % 2 == 0 { '2' } else { '.' });
            game.update();
        }
        assert_eq!((game.cell(unit).x, left(&game, unit)), (5, 0), "an occupant: {is_occupant}");
    }
}

#[test]
fn a_previewed_route_is_walked_for_one_turn() {
    let mut game = Game::new("............");
    let unit = game.walker(at(0, 0), 30.0);
    game.entity(unit).insert(Turns::new(50));
    let route = game.ask(|ask| ask.at_unit(unit)?.path_to(at(11, 0))).unwrap();
    game.entity(unit).insert(route);
    game.walk(unit);
    assert_eq!((game.cell(unit), game.get::<Turns>(unit).unwrap().left()), (at(5, 0).into(), 0));
}
