//! Sides, friends that trade places, and asking who stands where.

use bevy::{ecs::system::RunSystemOnce, prelude::*};
use bevy_tilepath::prelude::*;

use super::{DOOR, mixed::sized, occupant, play_out, sent};
use crate::game::{Game, at, open};

#[test]
fn a_unit_makes_way_only_for_its_own_team() {
    for (team, outcome) in [(0, PathStatus::Arrived), (1, PathStatus::Failed(PathError::Blocked))] {
        let mut game = Game::new(DOOR);
        let (guard, walker) = (occupant(&mut game, at(4, 2), 4.0), sent(&mut game, at(0, 2), at(8, 2)));
        game.entity(guard).insert(Occupant::default().on_team(team));
        play_out(&mut game, &[guard, walker]);
        assert_eq!((game.status(walker), game.cell(guard)), (outcome, Cell::new(4, 2)));
    }
}

#[test]
fn enemies_that_meet_in_the_open_go_round_each_other() {
    let mut game = Game::new(&open(30, 12));
    let mut trips = Vec::new();
    for (team, y) in (0..2).flat_map(|team| (2..10).map(move |y| (team, y))) {
        let unit = sent(&mut game, at(29 * team, y), at(28 - 27 * team, y));
        game.entity(unit).insert(Occupant::default().on_team(team));
        trips.push((unit, at(28 - 27 * team, y)));
    }
    assert!(play_out(&mut game, &trips.iter().map(|trip| trip.0).collect::<Vec<_>>()) < 15 * 60);
    assert!(trips.iter().all(|&(unit, goal)| game.cell(unit) == goal));
}

#[test]
fn friends_trade_places_in_a_corridor_if_the_game_lets_them() {
    // The friend is idle on the way, is idle on the goal, or comes the other way.
    for (goal, friends_goal, friend_ends_on) in [(5, None, 2), (3, None, 2), (5, Some(0), 0)] {
        let mut game = Game::new("......");
        let (hero, friend) = (sent(&mut game, at(0, 0), at(goal, 0)), occupant(&mut game, at(3, 0), 2.0));
        game.entity(hero).insert(Occupant::default().trading_places());
        friends_goal.into_iter().for_each(|x| game.send(friend, at(x, 0)));
        for _ in 0..4 * 60 {
            game.update();
            assert_ne!(game.cell(hero), game.cell(friend));
        }
        assert_eq!([hero, friend].map(|unit| game.cell(unit)), [at(goal, 0), at(friend_ends_on, 0)]);
    }
}

#[test]
fn nobody_trades_places_with_an_enemy() {
    let mut game = Game::new("......");
    let (hero, enemy) = (sent(&mut game, at(0, 0), at(5, 0)), occupant(&mut game, at(3, 0), 4.0));
    game.entity(hero).insert(Occupant::default().trading_places().on_team(1));
    play_out(&mut game, &[hero, enemy]);
    assert_eq!(game.status(hero), PathStatus::Failed(PathError::Blocked));
}

#[test]
fn a_game_can_ask_who_is_on_a_tile() {
    let mut game = Game::new(&open(9, 3));
    let (big, walker) = (sized(&mut game, at(6, 1), 2, 4.0), sent(&mut game, at(0, 0), at(4, 2)));
    let who = |game: &mut Game, cell: Cell| {
        game.world().run_system_once(move |occupants: Occupants| occupants.at(cell)).unwrap()
    };
    for _ in 0..90 {
        game.update();
        let cell = game.cell(walker);
        assert_eq!([who(&mut game, cell), who(&mut game, cell + IVec2::X)], [Some(walker), None]);
    }
    assert_eq!(who(&mut game, Cell::new(7, 2)), Some(big));
    game.world().despawn(big);
    assert_eq!([Cell::new(7, 2), Cell::new(-1, 99)].map(|cell| who(&mut game, cell)), [None; 2]);
}

#[test]
fn a_range_can_pass_friends_and_stop_at_enemies() {
    let mut game = Game::new("......");
    let [hero, _, enemy] = [0, 2, 4].map(|x| occupant(&mut game, at(x, 0), 4.0));
    game.entity(enemy).insert(Occupant::default().on_team(1));
    game.update();
    let ask = move |occupants: Occupants, pathfinder: Pathfinder| {
        let tactics =
            QueryRules::default().block(occupants.enemies_of(hero)).no_stopping(occupants.friends_of(hero));
        [tactics, QueryRules::default().block(occupants.others_than(hero))].map(|rules| {
            let range = pathfinder.at_unit(hero).unwrap().range(100, &rules).unwrap();
            range.iter().map(|step| step.cell.x).collect::<Vec<_>>()
        })
    };
    assert_eq!(game.world().run_system_once(ask).unwrap(), [vec![0, 1, 3], vec![0, 1]]);
}
