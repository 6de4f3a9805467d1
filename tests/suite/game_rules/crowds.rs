//! Turns and queued goals among other units.

use bevy::prelude::*;
use bevy_tilepath::prelude::*;

use crate::game::{Game, Heard, at, open, picture};

fn marcher(game: &mut Game, x: u32, y: u32, points: u32) -> Entity {
    let unit = game.walker(at(x, y), 14.0);
    game.entity(unit).insert((Occupant::default(), Turns::new(points))).id()
}

fn post_enemy(game: &mut Game, x: u32, y: u32) {
    let enemy = game.walker(at(x, y), 0.0);
    game.entity(enemy).insert(Occupant::fixed().on_team(1));
}

/// Gives the units a new turn, and returns how many frames it takes.
fn play_turn(game: &mut Game, units: &[Entity]) -> usize {
    for &unit in units {
        let turns = game.get::<Turns>(unit).unwrap().refilled();
        game.entity(unit).insert(turns);
    }
    game.update();
    game.run_until(|game| {
        units.iter().all(|&unit| game.has_ended(unit) || game.status(unit) == PathStatus::Resting)
    })
}

#[test]
fn an_occupant_pays_for_its_way_round_enemies() {
    let mut game = Game::with(&open(8, 12), default(), NavMap::default().with_neighbours(Neighbours::Four));
    (0..10).for_each(|y| post_enemy(&mut game, 4, y));
    let unit = marcher(&mut game, 3, 1, 20);
    game.update();
    game.send(unit, at(5, 1));
    let turns = (1..20).find(|_| {
        play_turn(&mut game, &[unit]);
        game.has_ended(unit)
    });
    assert_eq!((turns, game.status(unit)), (Some(10), PathStatus::Arrived));
}

#[test]
fn an_occupant_that_an_enemy_holds_up_keeps_its_order_and_the_points_that_it_did_not_use() {
    for points in [30, 70] {
        let mut game = Game::new("............");
        let unit = marcher(&mut game, 2, 0, points);
        post_enemy(&mut game, 5, 0);
        game.update();
        game.send(unit, at(11, 0));
        assert!(play_turn(&mut game, &[unit]) < 150);
        assert_eq!((game.cell(unit), game.status(unit)), (at(4, 0).into(), PathStatus::Resting));
        assert_eq!(game.get::<Turns>(unit).unwrap().left(), points - 20);
    }
}

#[test]
fn a_queue_at_a_door_holds_up_no_turn_and_loses_no_order() {
    for (speed, is_smoothed) in [(14.0, false), (14.0, true), (400.0, false)] {
        let mut game = Game::new(&picture(20, 12, |x, y| if x == 9 && y != 5 { '@' } else { '.' }));
        let units = [0, 1, 2, 3, 4, 5].map(|number| {
            let (unit, request) =
                (marcher(&mut game, 2 + number % 2, 4 + number / 2, 40), PathRequest::to(at(16, 3 + number)));
            game.entity(unit)
                .insert((FollowPath::new(speed), if is_smoothed { request.smoothed(0.3) } else { request }))
                .id()
        });
        (0..12).for_each(|_| assert!(play_turn(&mut game, &units) < 240));
        assert_eq!(units.map(|unit| game.status(unit)), [PathStatus::Arrived; 6]);
    }
}

#[test]
fn an_occupant_that_reports_tiles_pays_for_a_link_that_ends_its_turn() {
    let mut game = Game::new("....");
    let (hall, unit) = (game.map, marcher(&mut game, 2, 0, 30));
    let cellar =
        game.tilemap("......", default(), (NavMap::default(), Transform::from_xyz(0.0, -400.0, 0.0)));
    game.spawn(Link::two_way((hall, at(3, 0)), (cellar, at(1, 0)), 20));
    game.entity(unit).insert((
        OnMap(hall),
        FollowPath::new(4.0).reporting_tiles(),
        PathRequest::to((cellar, at(5, 0))),
    ));
    play_turn(&mut game, &[unit]);
    assert_eq!(game.ask(|ask| Place::from(ask.at_unit(unit).unwrap())), (cellar, at(1, 0)).into());
    assert_eq!(game.heard(unit), [Heard::Found(70)]);
}

#[test]
fn a_group_keeps_its_shape_at_each_waypoint() {
    let mut game = Game::new(&open(12, 12));
    let units = [at(1, 1), at(2, 1), at(3, 1)].map(|tile| game.walker(tile, 20.0));
    game.update();
    GroupMove::new(units, PathRequest::to(at(2, 6)).then(at(2, 10))).apply(game.world());
    game.run(60);
    assert_eq!(units.map(|unit| game.cell(unit)), [at(1, 10), at(2, 10), at(3, 10)].map(Cell::from));
}
