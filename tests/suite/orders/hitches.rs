//! A passing hitch is not a failure.

use std::time::Duration;

use bevy::prelude::*;
use bevy_tilepath::prelude::*;

use crate::game::{Game, Heard, TILE, at, open, picture};

#[test]
fn a_door_that_is_shut_for_a_moment_far_ahead_stops_nobody() {
    for frames in [1, 100] {
        let mut game = Game::new(&open(200, 1));
        let unit = game.walker(at(0, 0), 30.0);
        game.send(unit, at(199, 0));
        game.run(2);
        game.set(at(150, 0), '@');
        let mut trail = Vec::new();
        for _ in 0..frames {
            game.update();
            trail.push(game.position(unit));
        }
        game.set(at(150, 0), '.');
        trail.extend(game.walk(unit));
        assert!(trail.array_windows().all(|[a, b]| b.x > a.x));
        assert_eq!(game.status(unit), PathStatus::Arrived);
    }
}

#[test]
fn a_chase_goes_on_while_the_target_flies_over_a_rock() {
    let mut game = Game::new(&picture(30, 3, |x, y| if (x, y) == (14, 1) { '@' } else { '.' }));
    let (bird, cat) = (game.spawn(Transform::from_xyz(10.0 * TILE, TILE, 0.0)), game.walker(at(0, 1), 4.0));
    game.send(cat, bird);
    for _ in 0..200 {
        game.world().get_mut::<Transform>(bird).unwrap().translation.x += TILE / 20.0;
        game.update();
    }
    game.walk(cat);
    assert_eq!(game.heard(cat).last(), Some(&Heard::Arrived(at(20, 1).into())));
}

#[test]
fn an_order_waits_for_a_way_only_if_it_is_told_to_and_at_no_cost() {
    let mut game = Game::measured().with_map("..@..", default(), default());
    let [hasty, patient, brief] = [(); 3].map(|()| game.walker(at(0, 0), 4.0));
    game.send(hasty, at(4, 0));
    game.send(patient, PathRequest::to(at(4, 0)).or_wait(Duration::MAX));
    game.send(brief, PathRequest::to(at(4, 0)).or_wait(Duration::from_secs(1)));
    game.update();
    assert_eq!(game.heard(hasty), [Heard::Failed(PathError::Unreachable)]);
    assert_eq!(game.run_until(|game| game.has_ended(brief)), 61);
    for _ in 0..600 {
        game.update();
        assert_eq!(game.measure(&TilePathDiagnosticsPlugin::EXPANDED), 0);
    }
    assert_eq!((game.status(patient), game.heard(patient)), (PathStatus::Searching, vec![]));
    game.set(at(2, 0), '.');
    game.walk(patient);
    assert_eq!(game.heard(patient), [Heard::Found(40), Heard::Arrived(at(4, 0).into())]);
}

#[test]
fn an_order_can_be_told_to_fail_as_soon_as_it_loses_its_way() {
    let mut game = Game::new("......");
    let unit = game.walker(at(0, 0), 4.0);
    game.send(unit, PathRequest::to(at(5, 0)).or_wait(Duration::ZERO));
    game.run(2);
    game.set(at(4, 0), '@');
    game.update();
    assert_eq!(game.status(unit), PathStatus::Failed(PathError::Unreachable));
}

#[test]
fn a_unit_that_is_built_over_leaves_by_the_shortest_way_out_and_nobody_enters() {
    for (is_occupant, is_footprint) in [(false, true), (true, true), (false, false), (true, false)] {
        let mut game = Game::new(&open(15, 9));
        let [inside, outside] = [at(4, 4), at(0, 4)].map(|start| game.walker(start, 8.0));
        if is_occupant {
            game.entity(inside).insert(Occupant::default());
            game.update();
        }
        let is_under = |cell: &Cell| (3..10).contains(&cell.x) && (2..7).contains(&cell.y);
        if is_footprint {
            game.spawn((Footprint::new(7, 5).at(at(3, 2)), Blocked));
        } else {
            (3..10).for_each(|x| (2..7).for_each(|y| game.set(at(x, y), '@')));
        }
        for (unit, steps_under) in [(outside, 0), (inside, 2)] {
            game.send(unit, at(14, 4 + steps_under as u32));
            let trail = game.walk(unit);
            assert_eq!(game.status(unit), PathStatus::Arrived);
            assert_eq!(game.cells(&trail).iter().filter(|cell| is_under(cell)).count(), steps_under);
        }
    }
}

#[test]
fn the_way_out_of_a_building_leads_through_no_wall() {
    let mut game = Game::new("..@......./..@......./..@.......");
    let unit = game.walker(at(3, 1), 8.0);
    game.spawn((Footprint::new(5, 3).at(at(3, 0)), Blocked));
    game.send(unit, at(0, 1));
    game.walk(unit);
    assert_eq!(game.status(unit), PathStatus::Failed(PathError::Unreachable));
    game.send(unit, at(9, 1));
    game.walk(unit);
    assert_eq!(game.status(unit), PathStatus::Arrived);
}

#[test]
fn a_unit_that_is_put_elsewhere_as_its_route_is_cut_stays_there() {
    let mut game = Game::new(&open(9, 3));
    let unit = game.walker(at(0, 0), 1.0);
    game.send(unit, at(8, 0));
    game.run(2);
    (0..3).for_each(|y| game.set(at(6, y), '@'));
    game.entity(unit).insert(Transform::from_xyz(4.0 * TILE, 2.0 * TILE, 0.0));
    game.run(2);
    assert_eq!(game.cell(unit), at(4, 2));
}
