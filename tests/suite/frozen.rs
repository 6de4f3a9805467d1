//! Occupants that cannot step, because they are paused or have no mover.

use bevy::prelude::*;
use bevy_tilepath::prelude::*;

use crate::{
    crowds::{Referee, occupant, play_out, sent},
    game::{Game, TILE, at, open},
    model::Model,
};

/// Runs under the referee's eye until the order of one of the units has ended.
#[track_caller]
fn play_until_ended(game: &mut Game, units: &[Entity], unit: Entity) -> usize {
    let mut referee = Referee::new(Model::new(*game.get(game.map).unwrap()));
    game.update();
    game.run_until(|game| {
        referee.check(game, units);
        game.has_ended(unit)
    })
}

fn set_paused(game: &mut Game, unit: Entity, paused: bool) {
    game.entity(unit).get_mut::<FollowPath>().unwrap().paused = paused;
}

const TWO_DOORS: &str = "....@..../........./....@..../....@..../.........";

#[test]
fn a_unit_that_is_frozen_in_mid_step_is_gone_round() {
    let freezes: [fn(&mut EntityWorldMut); 2] =
        [|unit| unit.get_mut::<FollowPath>().unwrap().paused = true, |unit| _ = unit.remove::<FollowPath>()];
    // The second unit is right behind the first, or comes later. The first is before or past half way.
    for (behind, frames) in [(2, 4), (2, 12), (0, 4), (0, 12)] {
        for freeze in freezes {
            let mut game = Game::new(TWO_DOORS);
            let units = [sent(&mut game, at(3, 1), at(8, 0)), sent(&mut game, at(behind, 1), at(8, 1))];
            game.run(frames);
            freeze(&mut game.entity(units[0]));
            game.update();
            let frozen_at = game.position(units[0]);
            assert!(play_until_ended(&mut game, &units, units[1]) < 10 * 60);
            assert_eq!(game.status(units[1]), PathStatus::Arrived, "from {behind} after {frames}");
            assert_eq!(game.position(units[0]), frozen_at);
        }
    }
}

#[test]
fn a_unit_waits_behind_one_that_is_paused_for_a_while() {
    for frames in [4, 12] {
        let mut game = Game::new("........");
        let units = [sent(&mut game, at(1, 0), at(7, 0)), sent(&mut game, at(0, 0), at(6, 0))];
        game.send(units[1], PathRequest::to(at(6, 0)).with_max_cost(100));
        game.run(frames);
        set_paused(&mut game, units[0], true);
        game.run(10 * 60);
        set_paused(&mut game, units[0], false);
        play_out(&mut game, &units);
        assert_eq!(units.map(|unit| game.cell(unit)), [at(7, 0), at(6, 0)]);
    }
}

#[test]
fn an_occupant_without_a_mover_holds_the_tile_under_it_wherever_it_is_put() {
    let mut game = Game::new(TWO_DOORS);
    let put = |x: f32, y: f32| Transform::from_xyz(x * TILE, y * TILE, 0.0);
    let player = game.spawn((put(3.2, 0.1), Occupant::fixed()));
    game.run(2);
    game.entity(player).insert(put(4.1, 0.8));
    let monsters = [(at(0, 1), at(8, 1)), (at(0, 0), at(3, 0)), (at(8, 4), at(4, 1))];
    let [passer, squatter, chaser] = monsters.map(|(from, to)| sent(&mut game, from, to));
    play_out(&mut game, &[player, passer, squatter, chaser]);
    assert_eq!([passer, squatter, chaser].map(|unit| game.status(unit)), [PathStatus::Arrived; 3]);
    assert_eq!([passer, squatter].map(|unit| game.cell(unit)), [at(8, 1), at(3, 0)]);
}

#[test]
fn an_occupant_that_is_spawned_off_centre_walks_to_the_centre() {
    let mut game = Game::new("...");
    let unit =
        game.spawn((Transform::from_xyz(1.3 * TILE, 0.0, 0.0), FollowPath::new(4.0), Occupant::default()));
    game.run(30);
    assert_eq!(game.position(unit), game.centre(at(1, 0)));
}

#[test]
fn a_unit_that_is_frozen_on_a_diagonal_keeps_only_one_tile_and_goes_on_afterwards() {
    for (frames, goal) in [4, 10, 11, 12, 17]
        .into_iter()
        .flat_map(|frames| [at(2, 1), at(1, 2), at(1, 1), at(2, 2)].map(|goal| (frames, goal)))
    {
        let mut game = Game::new(&open(7, 7));
        let frozen = occupant(&mut game, at(1, 1), 4.0);
        let path = game.ask(|pathfinder| pathfinder.at(at(1, 1)).path_to(at(6, 6))).unwrap();
        game.entity(frozen).insert(path);
        game.run(frames);
        set_paused(&mut game, frozen, true);
        let units = [frozen, sent(&mut game, at(5, 0), goal)];
        game.run(5 * 60);
        if game.cell(frozen) != goal {
            assert_eq!((game.status(units[1]), game.cell(units[1])), (PathStatus::Arrived, goal.into()));
        }
        set_paused(&mut game, frozen, false);
        play_out(&mut game, &units);
        assert_eq!(units.map(|unit| game.status(unit)), [PathStatus::Arrived; 2], "{goal:?} after {frames}");
    }
}

#[test]
fn a_unit_that_loses_its_mover_in_mid_step_leaves_the_other_tile_free() {
    for (frames, stays_on, other) in [(4, 1, 2), (4, 2, 1), (12, 1, 2), (12, 2, 1)] {
        let mut game = Game::new("..../....");
        let turret = sent(&mut game, at(1, 0), at(3, 0));
        game.run(frames);
        let place = Transform::from_xyz(stays_on as f32 * TILE, 0.0, 0.0);
        game.entity(turret).remove::<(FollowPath, PathRequest)>().insert(place);
        game.run(3);
        let unit = sent(&mut game, at(other, 1), at(other, 0));
        assert!(play_out(&mut game, &[turret, unit]) < 60);
        assert_eq!(game.cell(unit), at(other, 0));
    }
}

#[test]
fn a_whole_line_turns_back_when_its_first_stops_though_one_in_it_keeps_its_own_time() {
    let mut game = Game::new("......");
    let middle =
        game.spawn((Transform::from_xyz(TILE, 0.0, 0.0), Occupant::default(), PathRequest::to(at(1, 0))));
    let units = [occupant(&mut game, at(0, 0), 4.0), middle, occupant(&mut game, at(2, 0), 4.0)];
    game.run(5);
    game.send(units[0], at(3, 0));
    game.run(3);
    assert!(game.position(units[2]).x > 2.0 * TILE, "it is being pushed");
    game.entity(units[2]).remove::<FollowPath>();
    game.run(60);
    assert_eq!(units.map(|unit| game.cell(unit)), [at(0, 0), at(1, 0), at(2, 0)]);
}
