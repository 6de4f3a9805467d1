//! Sending a selection to a place.

use bevy::prelude::*;
use bevy_tilepath::prelude::*;

use super::{mixed::sized, occupant, play_out};
use crate::game::{Game, TILE, at, open, picture};

fn send_group(game: &mut Game, units: &[Entity], request: impl Into<PathRequest>) {
    GroupMove::new(units.iter().copied(), request).apply(game.world());
}

#[test]
fn a_group_keeps_its_shape_in_the_open() {
    let mut game = Game::new(&open(40, 20));
    let mut units = [at(2, 2), at(3, 2), at(6, 2), at(2, 6), at(6, 6)]
        .map(|tile| occupant(&mut game, tile, 9.0))
        .to_vec();
    units.push(sized(&mut game, at(4, 4), 2, 5.0));
    game.update();
    let before: Vec<Vec2> = units.iter().map(|&unit| game.position(unit)).collect();
    send_group(&mut game, &units, PathRequest::to(at(30, 12)).smoothed(0.3));
    play_out(&mut game, &units);
    for (&unit, before) in units.iter().zip(before) {
        assert_eq!(game.position(unit) - before, Vec2::new(26.0, 8.0) * TILE);
    }
}

#[test]
fn a_group_stays_on_the_goals_side_of_a_wall_and_its_routes_do_not_cross() {
    let mut game = Game::new(&picture(40, 30, |x, y| if x == 31 && y > 1 { '@' } else { '.' }));
    let stranger = occupant(&mut game, at(29, 20), 9.0);
    let mut units: Vec<Entity> =
        (0..25).map(|number| occupant(&mut game, at(2 + number % 5, 18 + number / 5), 9.0)).collect();
    game.update();
    let starts: Vec<IVec2> = units.iter().map(|&unit| game.position(unit).as_ivec2()).collect();
    send_group(&mut game, &units, at(30, 20));
    units.push(stranger);
    play_out(&mut game, &units);
    assert_eq!(game.cell(units.pop().unwrap()), at(29, 20));
    assert!(
        units
            .iter()
            .all(|&unit| game.status(unit) == PathStatus::Arrived && (25..31).contains(&game.cell(unit).x))
    );
    let trips: Vec<_> =
        starts.into_iter().zip(units.iter().map(|&unit| game.position(unit).as_ivec2())).collect();
    assert!(trips.iter().all(|a| trips.iter().all(|b| (a.0 - b.0).dot(a.1 - b.1) >= 0)));
}

#[test]
fn a_group_goes_beside_a_blocked_goal_and_fails_for_one_off_the_map() {
    let mut game =
        Game::new(&picture(
            20,
            9,
            |x, y| if (13..18).contains(&x) && (2..7).contains(&y) { '@' } else { '.' },
        ));
    let units = [0, 1, 2].map(|y| occupant(&mut game, at(0, y), 12.0));
    let gone = game.spawn(());
    game.world().despawn(gone);
    for (goal, outcome) in
        [(at(15, 4), PathStatus::Arrived), (at(99, 99), PathStatus::Failed(PathError::GoalOffMap))]
    {
        send_group(&mut game, &[&units[..], &[gone, units[0]]].concat(), goal);
        play_out(&mut game, &units);
        assert_eq!(units.map(|unit| game.status(unit)), [outcome; 3]);
    }
    send_group(&mut game, &[], at(0, 0));
}
