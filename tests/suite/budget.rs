//! How the frame budget is shared.

use bevy::prelude::*;
use bevy_tilepath::prelude::*;

use crate::{
    game::{Game, Heard, History, at, picture, serpentine},
    living_map::long_order,
};

#[test]
fn a_lone_request_on_a_large_map_is_answered_in_its_own_frame_before_any_index() {
    let mut random = fastrand::Rng::with_seed(2);
    let rooms =
        picture(
            512,
            512,
            |x, y| if (x % 16 == 15 || y % 16 == 15) && random.u8(..5) > 0 { '@' } else { '.' },
        );
    let mut game = Game::empty();
    game.tilemap(&rooms, default(), NavMap::default());
    let unit = game.spawn(PathRequest::to(at(500, 500)).starting_at(at(1, 1)));
    game.update();
    assert!(matches!(game.heard(unit)[..], [Heard::Found(_)]));
    assert!(!game.ask(|pathfinder| pathfinder.indices_ready()));
}

#[test]
fn a_search_that_is_sliced_finds_the_route_that_it_finds_at_once() {
    let mut game = Game::new(&serpentine(64));
    let at_once = game.order(long_order(), ()).unwrap();
    game.set_budget(0);
    let unit = game.spawn(long_order());
    assert!(game.run_until(|game| game.get::<Path>(unit).is_some()) > 20);
    assert_eq!(game.get::<Path>(unit), Some(&at_once));
}

#[test]
fn long_searches_do_not_starve_short_ones_and_all_end() {
    let mut game = Game::new(&serpentine(64));
    game.set_budget(30);
    let short_order = || PathRequest::to(at(5, 0)).starting_at(at(0, 0));
    let first: Vec<Entity> = (0..8).map(|_| game.spawn(long_order())).collect();
    let between = game.spawn(short_order());
    let second: Vec<Entity> = (0..100).map(|_| game.spawn(long_order())).collect();
    game.run(2);
    let late = game.spawn(short_order());
    game.run(2);
    assert_eq!((game.heard(between), game.heard(late)), (vec![Heard::Found(50)], vec![Heard::Found(50)]));
    game.run_until(|game| first.iter().chain(&second).all(|&unit| game.status(unit) == PathStatus::Walking));
}

#[test]
fn a_burst_is_spread_over_frames_and_each_order_answered_once() {
    let mut game = Game::new(&serpentine(32));
    let units: Vec<Entity> = (0..5000)
        .map(|number| game.spawn(PathRequest::to(at(number % 32, 30)).starting_at(at(0, 0))))
        .collect();
    let frames = game.run_until(|game| game.world().resource::<History>().events.len() >= units.len());
    game.run(3);
    assert!(frames > 3);
    let answered: Vec<Entity> =
        game.world().resource::<History>().events.iter().map(|event| event.0).collect();
    let goal = |unit| game.get::<Path>(unit).unwrap().end().cell;
    assert!((0..).zip(&units).all(|(number, &unit)| goal(unit) == at(number % 32, 30)));
    // One worker takes the newest orders, so the answers come from both ends, each in its order.
    let (mut waiting, mut from_front): (std::collections::BTreeSet<usize>, _) =
        ((0..units.len()).collect(), 0);
    for unit in answered {
        let number = units.iter().position(|&other| other == unit).unwrap();
        let (before, after) = (waiting.range(..number).count(), waiting.range(number + 1..).count());
        assert!(waiting.remove(&number), "order {number} was answered twice");
        assert!(before.min(after) < units.len() / frames, "order {number} was answered out of turn");
        from_front += usize::from(before <= after);
    }
    assert!(waiting.is_empty() && from_front > units.len() * 2 / 3);
}

#[test]
fn the_answers_of_one_frame_come_in_the_order_of_their_orders() {
    let mut game = Game::new(&serpentine(8));
    let order = |number: u32| PathRequest::to(at(number * 5 % 8, 6)).starting_at(at(0, 0));
    let units: Vec<Entity> = (0..60).map(|number| game.spawn(order(number))).collect();
    game.update();
    assert!(game.world().resource::<History>().events.iter().map(|event| event.0).eq(units));
}

#[test]
fn indices_get_built_while_orders_use_up_the_budget() {
    let mut game = Game::new(&serpentine(64));
    game.set_budget(100);
    game.run_until(|game| {
        (0..3).for_each(|_| _ = game.spawn(long_order()));
        game.ask(|pathfinder| pathfinder.indices_ready())
    });
}

#[test]
fn an_order_that_edits_have_restarted_and_whose_goal_keeps_moving_sets_off_and_frees_the_budget() {
    // A route along the first row is too short to be walked as a provisional one.
    for (row, has_route) in [(0, false), (62, false), (62, true)] {
        let mut game = Game::measured().with_map(&serpentine(64), default(), default());
        let unit = game.walker(at(0, 0), 1.0);
        let send =
            |game: &mut Game, goal| game.send(unit, PathRequest::to(goal).with_search(Search::TileByTile));
        game.build_indices();
        if has_route {
            send(&mut game, at(1, 62));
            game.update();
        }
        game.set_budget(5);
        send(&mut game, at(0, 62));
        for symbol in ['2', '.', '2', '.'] {
            game.set(at(63, 63), symbol);
            game.update();
        }
        assert_eq!(game.get::<Path>(unit).and_then(Path::goal_index), None, "the search was not held up");

        game.set_budget(PathBudget::default().0);
        for frame in 0..10 {
            send(&mut game, at(5 + frame % 2, row));
            game.update();
        }
        let work = game.measure(&TilePathDiagnosticsPlugin::WORK);
        assert!(
            game.position(unit).x > 0.0 && work < 500,
            "row {row}: at {}, for {work}",
            game.position(unit)
        );
    }
}
