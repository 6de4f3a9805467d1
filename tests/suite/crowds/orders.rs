//! Occupants whose orders change, have rules, or follow each other.

use bevy::{ecs::entity_disabling::Disabled, prelude::*};
use bevy_tilepath::prelude::*;

use super::{occupant, play_out, sent};
use crate::game::{Game, at, open, picture};

fn pause(unit: &mut EntityWorldMut) {
    unit.get_mut::<FollowPath>().unwrap().paused = true;
}

#[test]
fn an_occupant_that_waits_at_a_link_takes_it_only_if_its_order_stands() {
    let changes: [(fn(&mut EntityWorldMut), u32); 3] = [
        (|unit| _ = unit.insert(PathRequest::to(at(0, 0))), 0),
        (|unit| _ = unit.remove::<PathRequest>(), 2),
        (|_| {}, 6),
    ];
    for (change, ends_on) in changes {
        let mut game = Game::new("...@...");
        game.spawn(Link::one_way(at(2, 0), at(4, 0), 10));
        let unit = sent(&mut game, at(0, 0), at(6, 0));
        game.entity(unit).observe(|entered: On<LinkEntered>, mut commands: Commands| {
            commands.entity(entered.entity).queue(|mut unit: EntityWorldMut| pause(&mut unit));
        });
        game.run(60);
        change(&mut game.entity(unit));
        game.run(5);
        game.entity(unit).get_mut::<FollowPath>().unwrap().paused = false;
        game.run(90);
        assert_eq!(game.position(unit), game.centre(at(ends_on, 0)));
    }
}

#[test]
fn an_observer_stops_an_occupant_on_the_tile_that_it_has_entered() {
    let halts: [(fn(&mut EntityWorldMut), u32); 3] = [
        (pause, 2),
        (|unit| _ = unit.remove::<PathRequest>(), 2),
        (|unit| _ = unit.insert(PathRequest::to(at(0, 0))), 0),
    ];
    for (speed, (halt, ends_on)) in
        [3.7, 50.0, 1e4].into_iter().flat_map(|speed| halts.map(|halt| (speed, halt)))
    {
        let mut game = Game::new("......");
        let unit = sent(&mut game, at(0, 0), at(5, 0));
        game.entity(unit).insert(FollowPath::new(speed).reporting_tiles()).observe(
            move |entered: On<TileEntered>, mut commands: Commands| {
                if entered.cell == at(2, 0) {
                    commands.entity(entered.entity).queue(move |mut unit: EntityWorldMut| halt(&mut unit));
                }
            },
        );
        for _ in 0..90 {
            game.update();
            assert!(game.position(unit).x <= game.centre(at(2, 0)).x, "at {speed}");
        }
        assert_eq!(game.position(unit), game.centre(at(ends_on, 0)), "at {speed}");
    }
}

#[test]
fn reporting_tiles_does_not_slow_an_occupant() {
    let [plain, reporting] = [FollowPath::new(17.0), FollowPath::new(17.0).reporting_tiles()].map(|follow| {
        let mut game = Game::new(&open(40, 1));
        let unit = sent(&mut game, at(0, 0), at(39, 0));
        game.entity(unit).insert(follow);
        game.walk(unit).len()
    });
    assert!(reporting <= plain + 1, "{reporting} frames against {plain}");
}

#[test]
fn no_occupant_parks_where_its_rules_forbid_it() {
    let ring = (6..9).flat_map(|x| (2..5).map(move |y| at(x, y))).filter(|&tile| tile != at(7, 3));
    let mut game = Game::new(&open(12, 7));
    let rules = QueryRules::default().no_stopping(ring.clone());
    let units: Vec<Entity> = (0..5).map(|y| occupant(&mut game, at(0, y), 12.0)).collect();
    units.iter().for_each(|&unit| game.send(unit, PathRequest::to(at(7, 3)).with_rules(rules.clone())));
    play_out(&mut game, &units);
    for unit in units {
        assert_eq!(game.status(unit), PathStatus::Arrived);
        assert!(ring.clone().all(|tile| game.cell(unit) != tile));
    }
}

#[test]
fn occupants_gather_on_their_side_of_tiles_that_their_rules_bar() {
    let column = || (0..3).map(|y| at(6, y));
    for (rules, last_x) in
        [(QueryRules::default().block(column()), 5), (QueryRules::default().end_move(column()), 6)]
    {
        let mut game = Game::new(&open(10, 3));
        let units: Vec<Entity> =
            (0..9).map(|number| occupant(&mut game, at(number / 3, number % 3), 12.0)).collect();
        units.iter().for_each(|&unit| game.send(unit, PathRequest::to(at(5, 1)).with_rules(rules.clone())));
        play_out(&mut game, &units);
        assert!(
            units.iter().all(|&unit| game.status(unit) == PathStatus::Arrived && game.cell(unit).x <= last_x)
        );
    }
}

#[test]
fn a_guard_that_is_disabled_bars_the_way_no_longer() {
    let mut game = Game::new(&picture(9, 60, |x, y| if x == 4 && y != 2 && y != 59 { '@' } else { '.' }));
    let (guard, walker) = (game.walker(at(4, 2), 4.0), sent(&mut game, at(0, 2), at(8, 2)));
    game.entity(guard).insert(Occupant::fixed());
    game.run_until(|game| game.cell(walker).y > 8);
    game.entity(guard).insert(Disabled);
    game.set(at(4, 59), '@');
    game.walk(walker);
    assert_eq!(game.status(walker), PathStatus::Arrived);
}

#[test]
fn two_occupants_that_are_sent_to_each_other_end_side_by_side() {
    for (width, height, speed) in [(3, 1, 4.0), (4, 1, 4.0), (9, 1, 7.0), (8, 5, 4.0), (9, 9, 9.0)] {
        let mut game = Game::new(&open(width, height));
        let units =
            [occupant(&mut game, at(0, 0), 4.0), occupant(&mut game, at(width - 1, height - 1), speed)];
        game.send(units[0], PathRequest::to(units[1]).adjacent());
        game.send(units[1], PathRequest::to(units[0]).adjacent());
        play_out(&mut game, &units);
        let [a, b] = units.map(|unit| game.cell(unit));
        assert_eq!(units.map(|unit| game.status(unit)), [PathStatus::Arrived; 2]);
        assert_eq!(a.x.abs_diff(b.x).max(a.y.abs_diff(b.y)), 1, "on {width} by {height}");
    }
}

#[test]
fn an_occupant_goes_on_to_a_goal_that_comes_free_before_it_has_stopped_beside_it() {
    // It chooses another tile 6 steps before the goal, and a step takes 15 frames.
    for (frames, ends_on) in [(10, 9), (70, 9), (115, 9), (150, 8)] {
        let mut game = Game::new("..........");
        let holder = occupant(&mut game, at(9, 0), 4.0);
        let unit = sent(&mut game, at(0, 0), at(9, 0));
        game.run(frames);
        game.entity(holder).despawn();
        play_out(&mut game, &[unit]);
        assert_eq!(
            (game.status(unit), game.cell(unit)),
            (PathStatus::Arrived, at(ends_on, 0).into()),
            "{frames}"
        );
    }
}
