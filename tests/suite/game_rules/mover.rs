//! What the mover tells a game, and turning round in mid-step.

use bevy::prelude::*;
use bevy_tilepath::prelude::*;

use crate::game::{Game, at, open};

#[derive(Resource, Default)]
struct Changes(Vec<bool>);

#[test]
fn a_unit_starts_once_and_stops_once_however_its_route_changes_and_tells_its_speed() {
    for is_occupant in [false, true] {
        let mut game = Game::new("....2222....");
        game.app.init_resource::<Changes>();
        game.app.add_observer(|change: On<MotionChanged>, mut changes: ResMut<Changes>| {
            changes.0.push(change.is_moving)
        });
        let unit = game.walker(at(0, 0), 6.0);
        game.entity(unit).insert(FollowPath::new(6.0).slowed_by_cost().reporting_tiles());
        game.occupy_if(unit, is_occupant);
        game.send(unit, PathRequest::to(at(2, 0)).then(at(11, 0)));
        let speed_after = |game: &mut Game, frames| {
            game.run(frames);
            game.get::<FollowPath>(unit).unwrap().current_speed().round()
        };
        assert_eq!([5, 57].map(|frames| speed_after(&mut game, frames)), [6.0, 3.0]);
        game.walk(unit);
        assert_eq!(speed_after(&mut game, 2), 0.0);
        assert_eq!(game.world().resource::<Changes>().0, [true, false]);
    }
}

#[test]
fn a_unit_that_is_ordered_back_turns_round_at_once_if_the_game_wants_that() {
    for (goal, is_occupant) in [(at(0, 2), false), (at(0, 2), true), (at(2, 0), false), (at(2, 0), true)] {
        let farthest = [false, true].map(|turns_mid_step| {
            let mut game = Game::new(&open(10, 5));
            let unit = game.walker(at(3, 2), 2.0);
            game.occupy_if(unit, is_occupant);
            game.world().get_mut::<FollowPath>(unit).unwrap().turns_mid_step = turns_mid_step;
            game.send(unit, at(9, 2));
            game.run(12);
            game.send(unit, goal);
            let trail = game.walk(unit);
            assert_eq!(game.cell(unit), goal);
            assert!(trail.array_windows().all(|[a, b]| a.distance(*b) < 1.0), "it jumped: {trail:?}");
            trail.iter().map(|position| position.x).fold(0.0, f32::max).round()
        });
        assert!(farthest[0] == 64.0 && farthest[1] < 56.0, "{farthest:?} to {goal:?}, {is_occupant}");
    }
}

#[test]
fn an_occupant_that_turns_in_mid_step_does_so_once() {
    for frames in 15..30 {
        let mut game = Game::new(&open(20, 12));
        let unit = game.walker(at(7, 4), 4.0);
        game.entity(unit).insert((
            FollowPath::new(4.0).turning_mid_step(),
            Occupant::default(),
            PathRequest::to(at(16, 4)),
        ));
        game.run(frames);
        game.send(unit, at(3, 9));
        assert!(
            game.walk(unit).len() < 160 && game.heard(unit).len() <= 4,
            "after {frames}: {:?}",
            game.heard(unit)
        );
    }
}

#[test]
fn an_occupant_that_reports_tiles_tells_a_steady_speed() {
    let mut game = Game::new(&open(20, 1));
    let unit = game.walker(at(0, 0), 7.0);
    game.entity(unit).insert((
        FollowPath::new(7.0).reporting_tiles(),
        Occupant::default(),
        PathRequest::to(at(19, 0)),
    ));
    game.run(3);
    for _ in 0..60 {
        game.update();
        assert_eq!(game.get::<FollowPath>(unit).unwrap().current_speed().round(), 7.0);
    }
}
