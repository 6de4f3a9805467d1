//! Units that take up room.

mod groups;
mod mixed;
mod orders;
mod teams;

use std::collections::{HashMap, HashSet};

use bevy::prelude::*;
use bevy_ecs_tilemap::prelude::*;
use bevy_tilepath::prelude::*;

use crate::{
    game::{Game, Heard, TILE, at, open, picture},
    model::{Model, Point},
    properties::{Trial, amphibian, for_seeds},
};

pub fn occupant(game: &mut Game, tile: TilePos, speed: f32) -> Entity {
    let unit = game.walker(tile, speed);
    game.entity(unit).insert(Occupant::default());
    unit
}

pub fn sent(game: &mut Game, from: TilePos, to: TilePos) -> Entity {
    let unit = occupant(game, from, 4.0);
    game.send(unit, to);
    unit
}

/// The places that units stand on, by their `Transform`s.
fn places(game: &mut Game, model: &Model, units: &[Entity]) -> Vec<Point> {
    let lowest_tile = |&unit: &Entity| {
        let size = if model.is_hex() { 1 } else { game.get::<Profile>(unit).map_or(1, Profile::size) };
        game.position(unit) - model.axes() * Vec2::splat(f32::from(size - 1) / 2.0) * TILE
    };
    let positions: Vec<Vec2> = units.iter().map(lowest_tile).collect();
    game.ask(|pathfinder| {
        positions.iter().map(|&position| model.point(pathfinder.tile_at(position).unwrap())).collect()
    })
}

/// Checks the rules of a crowd, frame after frame.
pub struct Referee {
    model: Model,
    last: HashMap<Entity, (Point, Vec2)>,
}

impl Referee {
    pub fn new(model: Model) -> Self {
        Self { model, last: default() }
    }

    #[track_caller]
    pub fn check(&mut self, game: &mut Game, units: &[Entity]) {
        let (map, mut covered, mut moves) = (game.map, HashMap::new(), HashSet::new());
        for (&unit, now) in units.iter().zip(places(game, &self.model, units)) {
            let position = game.position(unit);
            let body = Model {
                size: game.get::<Profile>(unit).map_or(1, |profile| profile.size().into()),
                ..self.model.clone()
            }
            .body(now);
            for tile in body {
                assert_eq!(covered.insert(tile, unit), None, "{unit} shares {tile}");
            }
            if let Some((before, old_position)) =
                self.last.insert(unit, (now, position)).filter(|last| last.0 != now)
            {
                moves.insert((before, now));
                let speed = game.get::<FollowPath>(unit).map_or(f32::INFINITY, |follow| follow.speed);
                let walked =
                    game.ask(|pathfinder| pathfinder.tiles_between(map, old_position, position)).unwrap();
                assert!(
                    walked <= speed / 60.0 + 0.03 || self.model.links.iter().any(|link| link.0 == before),
                    "{unit} jumped {walked} tiles"
                );
            }
        }
        assert!(moves.iter().all(|&(from, to)| !moves.contains(&(to, from))), "two units swapped");

        let mut corners = HashSet::new();
        for &unit in
            units.iter().filter(|&&unit| game.get::<Profile>(unit).is_none_or(|profile| profile.size() == 1))
        {
            let stride = game.get::<Stride>(unit).unwrap();
            let Some((from, to)) =
                stride.origin().zip(stride.target()).filter(|(from, to)| from.link.or(to.link).is_none())
            else {
                continue;
            };
            let (from, to) = (self.model.point(from.cell), self.model.point(to.cell));
            if self.model.distance_squared(from, to) == 2 {
                assert!(corners.insert(from + to), "two units cross at one corner");
                assert!(
                    ![from.with_x(to.x), from.with_y(to.y)].iter().all(|side| covered.contains_key(side)),
                    "{unit} squeezes between two"
                );
            }
        }
    }
}

/// Runs under the referee's eye until no order is left and nobody has moved for three seconds.
#[track_caller]
pub fn play_out(game: &mut Game, units: &[Entity]) -> usize {
    let mut referee = Referee::new(Model::new(*game.get(game.map).unwrap()));
    let (mut still_for, mut positions) = (0, Vec::new());
    game.update();
    let frames = game.run_until(|game| {
        referee.check(game, units);
        let now: Vec<Vec2> = units.iter().map(|&unit| game.position(unit)).collect();
        still_for = if std::mem::replace(&mut positions, now) == positions { still_for + 1 } else { 0 };
        still_for > 180 && units.iter().all(|&unit| game.get::<PathRequest>(unit).is_none())
    });
    frames - 180
}

#[track_caller]
fn assert_all_get_there(map: &str, trips: &[(TilePos, TilePos)]) -> usize {
    let mut game = Game::new(map);
    let units: Vec<Entity> = trips.iter().map(|&(from, to)| sent(&mut game, from, to)).collect();
    let frames = play_out(&mut game, &units);
    for (&unit, &(_, goal)) in units.iter().zip(trips) {
        assert_eq!((game.status(unit), game.cell(unit)), (PathStatus::Arrived, goal.into()));
    }
    frames
}

#[test]
fn two_units_trade_places_by_way_of_a_bay() {
    let frames = assert_all_get_there("@@@@.@@@@/.........", &[(at(0, 1), at(8, 1)), (at(8, 1), at(0, 1))]);
    assert!(frames < 15 * 14);
    for bay in [1, 7] {
        let map = picture(9, 2, |x, y| if y == 1 || x == bay { '.' } else { '@' });
        assert_all_get_there(&map, &[(at(0, 1), at(8, 1)), (at(8, 1), at(0, 1))]);
    }
}

const DOOR: &str = "....@..../....@..../........./....@..../....@....";

#[test]
fn five_units_from_each_side_get_through_one_door() {
    let trips: Vec<_> = (0..5).flat_map(|y| [(at(0, y), at(8, y)), (at(8, y), at(0, y))]).collect();
    assert!(assert_all_get_there(DOOR, &trips) < 15 * 50);
}

#[test]
fn a_closed_ring_of_units_rotates() {
    let ring = [at(0, 0), at(1, 0), at(1, 1), at(0, 1)];
    let trips: Vec<_> = (0..4).map(|number| (ring[number], ring[(number + 1) % 4])).collect();
    assert!(assert_all_get_there("../..", &trips) < 60);
}

#[test]
fn of_two_units_that_would_cross_on_diagonals_one_waits() {
    assert!(assert_all_get_there("../..", &[(at(0, 0), at(1, 1)), (at(1, 0), at(0, 1))]) > 22);
    assert!(assert_all_get_there(&open(4, 4), &[(at(0, 0), at(3, 3)), (at(3, 0), at(0, 3))]) > 64);
}

#[test]
fn fifty_units_sent_to_one_tile_settle_round_it_on_its_side_of_the_wall() {
    let mut game = Game::new(&picture(30, 20, |x, y| if x == 19 && y > 1 { '@' } else { '.' }));
    let units: Vec<Entity> =
        (0..50).map(|number| sent(&mut game, at(number % 5, 5 + number / 5), at(20, 12))).collect();
    play_out(&mut game, &units);
    let cells: Vec<Cell> = units.iter().map(|&unit| game.cell(unit)).collect();
    assert!(units.iter().all(|&unit| game.status(unit) == PathStatus::Arrived));
    assert!(cells.contains(&Cell::new(20, 12)));
    assert!(
        cells.iter().all(|cell| cell.x >= 20 && (cell.x - 20).pow(2) + (cell.y - 12).pow(2) <= 49),
        "{cells:?}"
    );
}

#[test]
fn a_large_gathering_comes_to_rest() {
    let mut game =
        Game::new(&picture(60, 30, |x, y| if x == 25 && !(13..17).contains(&y) { '@' } else { '.' }));
    let units: Vec<Entity> =
        (0..300).map(|number| sent(&mut game, at(number % 15, 5 + number / 15), at(45, 15))).collect();
    game.run_until(|game| units.iter().all(|&unit| game.status(unit) == PathStatus::Arrived));
    assert!(play_out(&mut game, &units) < 20 * 60);
}

#[test]
fn units_that_walk_abreast_of_one_lane_are_not_taken_for_stuck() {
    let mut game = Game::new(&open(200, 4));
    let units: Vec<Entity> =
        (0..8).map(|number| sent(&mut game, at(number / 4, number % 4), at(199 - number, 0))).collect();
    game.run(35 * 60);
    assert!(units.iter().all(|&unit| matches!(game.heard(unit)[..], [Heard::Found(_)])));
    assert!(units.iter().all(|&unit| game.get::<Path>(unit).unwrap().steps_taken() > 120));
}

#[test]
fn a_gathering_fills_a_room_behind_a_door() {
    let mut game = Game::new(&picture(24, 9, |x, y| if x == 18 && y != 4 { '@' } else { '.' }));
    let units: Vec<Entity> =
        (0..36).map(|number| sent(&mut game, at(number / 9, number % 9), at(22, 4))).collect();
    play_out(&mut game, &units);
    assert!(units.iter().filter(|&&unit| game.cell(unit).x >= 18).count() >= 34);
}

#[test]
fn units_that_are_sent_next_to_a_target_surround_it() {
    let mut game = Game::new(&picture(15, 9, |x, y| if (x, y) == (11, 4) { '@' } else { '.' }));
    let units: Vec<Entity> = (0..8).map(|y| occupant(&mut game, at(0, y), 4.0)).collect();
    units.iter().for_each(|&unit| game.send(unit, PathRequest::to(at(11, 4)).adjacent()));
    play_out(&mut game, &units);
    assert!(units.iter().all(|&unit| game.cell(unit).x.abs_diff(11).max(game.cell(unit).y.abs_diff(4)) == 1));
}

#[test]
fn an_idle_unit_in_the_only_doorway_steps_aside_and_returns() {
    let mut game = Game::new(DOOR);
    let (idle, walker) = (occupant(&mut game, at(4, 2), 4.0), sent(&mut game, at(0, 2), at(8, 2)));
    play_out(&mut game, &[idle, walker]);
    assert_eq!((game.cell(idle), game.cell(walker)), (Cell::new(4, 2), Cell::new(8, 2)));
    assert_eq!(game.heard(idle), []);
}

#[test]
fn a_unit_that_may_not_be_moved_is_gone_round_or_fails_the_order_in_bounded_time() {
    let far_door = picture(9, 60, |x, y| if x == 4 && y != 2 && y != 59 { '@' } else { '.' });
    for (map, outcome) in [(DOOR, PathStatus::Failed(PathError::Blocked)), (&far_door, PathStatus::Arrived)] {
        let mut game = Game::new(map);
        let (guard, walker) = (game.walker(at(4, 2), 4.0), sent(&mut game, at(0, 2), at(8, 2)));
        game.entity(guard).insert(Occupant::fixed());
        let frames = play_out(&mut game, &[guard, walker]);
        assert_eq!((game.status(walker), game.cell(guard)), (outcome, Cell::new(4, 2)));
        assert!(outcome == PathStatus::Arrived || frames < 5 * 60);
    }
}

#[test]
fn units_that_can_never_pass_each_other_say_so() {
    let mut game = Game::new(".....");
    let units = [sent(&mut game, at(0, 0), at(4, 0)), sent(&mut game, at(4, 0), at(0, 0))];
    play_out(&mut game, &units);
    assert!(units.iter().any(|&unit| game.status(unit) == PathStatus::Failed(PathError::Blocked)));
}

#[test]
fn nobody_slips_between_two_units_that_touch_diagonally() {
    let mut game = Game::with("../..", TilemapType::Square, NavMap::default().with_corners(Corners::Allow));
    let mut units = [at(1, 0), at(0, 1)].map(|tile| game.walker(tile, 4.0)).to_vec();
    units.iter().for_each(|&guard| _ = game.entity(guard).insert(Occupant::fixed()));
    units.push(sent(&mut game, at(0, 0), at(1, 1)));
    play_out(&mut game, &units);
    assert_eq!(
        (game.status(units[2]), game.cell(units[2])),
        (PathStatus::Failed(PathError::Blocked), Cell::new(0, 0))
    );
}

#[test]
fn a_lone_occupant_walks_as_evenly_as_any_unit() {
    let [alone, among] = [false, true].map(|takes_room| {
        let mut game = Game::new(crate::routes::CLASSIC);
        let unit = if takes_room { occupant(&mut game, at(0, 2), 3.7) } else { game.walker(at(0, 2), 3.7) };
        game.run(2);
        game.send(unit, at(6, 2));
        game.walk(unit)
    });
    assert_eq!(alone.len(), among.len());
    assert!(alone.iter().zip(&among).all(|(a, b)| a.distance(*b) < 0.04 * TILE));
}

#[test]
fn units_that_are_spawned_on_one_tile_spread_out() {
    let mut game = Game::new("....@..../....@..../....@..../....@..../.........");
    let units: Vec<Entity> = (0..12).map(|_| occupant(&mut game, at(3, 0), 4.0)).collect();
    game.send(units[11], at(8, 4));
    game.run(120);
    play_out(&mut game, &units);
    assert_eq!(units.iter().filter(|&&unit| game.cell(unit).x < 4).count(), 11);
    assert_eq!((game.status(units[11]), game.cell(units[11])), (PathStatus::Arrived, Cell::new(8, 4)));
}

#[test]
fn units_pass_each_other_through_a_link() {
    let mut game = Game::new("...@.../...@...");
    game.spawn(Link::two_way(at(2, 0), at(4, 0), 10));
    let units = [
        sent(&mut game, at(0, 0), at(6, 0)),
        sent(&mut game, at(6, 0), at(0, 0)),
        sent(&mut game, at(0, 1), at(4, 0)),
    ];
    let mut referee = Referee::new(Model {
        links: vec![(IVec2::new(2, 0), IVec2::ZERO, 0), (IVec2::new(4, 0), IVec2::ZERO, 0)],
        ..Model::new(TilemapType::Square)
    });
    game.update();
    game.run_until(|game| {
        referee.check(game, &units);
        units.iter().all(|&unit| game.has_ended(unit))
    });
    assert!(units.iter().all(|&unit| game.status(unit) == PathStatus::Arrived));
}

#[test]
fn an_occupant_takes_the_stairs_to_another_map() {
    let mut game = Game::new("...");
    let (below, above) = (
        game.map,
        game.tilemap("...", TilemapType::Square, (NavMap::default(), Transform::from_xyz(0.0, 99.0, 0.0))),
    );
    game.spawn(Link::two_way((below, at(2, 0)), (above, at(2, 0)), 10));
    game.update();
    let unit = game.walker((below, at(0, 0)), 4.0);
    game.entity(unit).insert((Occupant::default(), OnMap(below)));
    for goal in [(above, at(0, 0)), (below, at(2, 0)), (above, at(1, 0))] {
        game.send(unit, goal);
        game.walk(unit);
        assert_eq!(
            (game.position(unit), game.get::<OnMap>(unit).copied()),
            (game.centre(goal), Some(OnMap(goal.0)))
        );
    }
    assert_eq!(game.heard(unit).iter().filter(|heard| matches!(heard, Heard::Found(_))).count(), 3);
}

#[test]
fn a_game_with_its_own_movement_asks_which_tile_it_may_enter() {
    let mut game = Game::new(DOOR);
    game.app.add_systems(
        Update,
        |mut units: Query<(&mut Occupant, &mut Transform)>, pathfinder: Pathfinder| {
            for (mut occupant, mut transform) in &mut units {
                if let Some(position) = occupant.next_step().and_then(|step| pathfinder.step_pos(&step)) {
                    transform.translation = position.extend(0.0);
                    occupant.finish_step();
                }
            }
        },
    );
    let trips: Vec<_> = (0..5).flat_map(|y| [(at(0, y), at(8, y)), (at(8, y), at(0, y))]).collect();
    let spawn = |&(from, to): &(TilePos, TilePos)| {
        game.spawn((
            Transform::from_translation((Vec2::from(from) * TILE).extend(0.0)),
            Occupant::default(),
            PathRequest::to(to),
        ))
    };
    let units: Vec<Entity> = trips.iter().map(spawn).collect();
    play_out(&mut game, &units);
    assert!(units.iter().zip(trips).all(|(&unit, (_, goal))| game.cell(unit) == goal));
}

#[test]
fn an_occupant_keeps_to_the_rules_of_its_request_when_it_gives_way() {
    let mut game = Game::new(&open(9, 3));
    let (guard, walker) = (game.walker(at(4, 1), 4.0), occupant(&mut game, at(0, 1), 4.0));
    game.entity(guard).insert(Occupant::fixed());
    for fire in [0, 2] {
        let goal = if fire == 0 { at(8, 1) } else { at(0, 1) };
        game.send(walker, PathRequest::to(goal).with_rules(QueryRules::default().block([at(4, fire)])));
        let trail = game.walk(walker);
        assert!(game.cells(&trail).contains(&Cell::new(4, 2 - fire as i32)));
    }
}

#[test]
fn no_units_overlap_at_mixed_speeds_and_sizes_on_any_map_under_edits() {
    for_seeds(40, |random| {
        let mut trial = Trial::new(random, 16, &[amphibian(2)]);
        trial.game.use_one_thread();
        (0..random.usize(..12)).for_each(|_| trial.edit_anything(random));
        trial.game.update();
        let (mut units, mut taken) = (Vec::new(), HashSet::new());
        for _ in 0..trial.ground.len().min(120) / random.usize(1..4) {
            let (tile, profile) = (trial.tile(random), (random.u8(..8) == 0).then(|| amphibian(2)));
            let model = trial.model(profile.as_ref());
            let body = model.body(model.point(tile));
            if model.cost(model.point(tile)).is_some() && body.iter().all(|tile| !taken.contains(tile)) {
                taken.extend(body);
                let step = trial.game.ask(|pathfinder| {
                    pathfinder.step_pos(
                        &pathfinder.at(tile).with_profile(profile.as_ref()).path_to(tile).unwrap().current(),
                    )
                });
                let mut occupant = Occupant::default();
                occupant.fixed = random.u8(..10) == 0;
                let follow = FollowPath::new([1.5, 4.0, 4.0, 7.3, 25.0][random.usize(..5)]).slowed_by_cost();
                units.push(trial.game.spawn((
                    Transform::from_translation(step.unwrap().extend(0.0)),
                    follow,
                    occupant,
                    profile.unwrap_or_default(),
                )));
            }
        }
        let mut referee = Referee::new(trial.rules.clone());
        referee.model.links = trial.model(None).links;
        for _ in 0..400 {
            if let Some(&unit) = random.choice(&units).filter(|_| random.u8(..3) == 0) {
                let goal = trial.tile(random);
                match random.u8(..12) {
                    0 => _ = trial.game.entity(unit).remove::<PathRequest>(),
                    1 => match trial.game.entity(unit).get_mut::<FollowPath>() {
                        Some(mut follow) => follow.paused ^= true,
                        None => _ = trial.game.entity(unit).insert(FollowPath::new(4.0)),
                    },
                    4 => _ = trial.game.entity(unit).remove::<FollowPath>(),
                    2 => trial.edit_ground(random),
                    3 => trial.game.send(unit, PathRequest::to(goal).or_nearest().smoothed(0.3)),
                    _ => trial.game.send(unit, PathRequest::to(goal).or_nearest()),
                }
            }
            trial.game.update();
            referee.check(&mut trial.game, &units);
        }
        units.iter().for_each(|&unit| _ = trial.game.entity(unit).insert(FollowPath::new(8.0)));
        trial.game.run_until(|game| units.iter().all(|&unit| game.get::<PathRequest>(unit).is_none()));
    });
}

#[test]
fn an_occupant_of_any_speed_arrives() {
    for speed in [1e12, f32::MAX, f32::INFINITY] {
        let mut game = Game::new(&open(30, 2));
        let unit = occupant(&mut game, at(0, 0), speed);
        game.run(3);
        game.send(unit, at(29, 1));
        game.walk(unit);
        assert_eq!((game.status(unit), game.cell(unit)), (PathStatus::Arrived, Cell::new(29, 1)));
    }
}

#[test]
fn a_unit_nudges_one_of_two_that_bar_its_diagonal_when_it_finds_no_detour() {
    let mut game = Game::new(&open(60, 60));
    // The ranks ahead make every detour too dear to find.
    let ranks = (40..44).flat_map(|x| (0..60).map(move |y| at(x, y)));
    for tile in ranks.chain([at(21, 20), at(20, 21)]) {
        occupant(&mut game, tile, 4.0);
    }
    game.run(3);
    let unit = sent(&mut game, at(20, 20), at(59, 59));
    game.run(2 * 60);
    assert!(game.cell(unit).x > 22);
}

#[test]
fn a_unit_gets_onto_a_tile_that_a_long_stream_passes_diagonally() {
    for delay in [0, 5, 10, 15] {
        let mut game = Game::new(&open(90, 90));
        (0..40).rev().for_each(|x| _ = sent(&mut game, at(x, x), at(x + 50, x + 50)));
        game.run(30 + delay);
        let unit = sent(&mut game, at(42, 39), at(40, 39));
        assert!(game.walk(unit).len() < 3 * 60, "after {delay} frames");
        assert_eq!(game.cell(unit), at(40, 39));
    }
}

#[test]
fn an_occupant_walks_to_a_path_that_starts_elsewhere() {
    let mut game = Game::new(&open(6, 3));
    let units = [at(0, 0), at(1, 1)].map(|tile| occupant(&mut game, tile, 4.0));
    let path = game.ask(|pathfinder| pathfinder.at(at(1, 1)).path_to(at(5, 1))).unwrap();
    game.entity(units[0]).insert(path);
    play_out(&mut game, &units);
    assert_eq!(units.map(|unit| game.cell(unit)), [at(5, 1), at(1, 1)]);
}
