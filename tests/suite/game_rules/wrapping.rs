//! Maps whose edges are joined.

use bevy::prelude::*;
use bevy_ecs_tilemap::prelude::*;
use bevy_tilepath::prelude::*;

use crate::game::{Game, Heard, KINDS, TILE, at, open, picture};

fn ring(picture: &str) -> Game {
    Game::with(picture, default(), NavMap::default().with_wrap(true, false))
}

#[test]
fn a_unit_walks_off_one_edge_and_onto_the_other() {
    for is_occupant in [false, true] {
        let mut game = ring("..........");
        assert_eq!(game.cost(at(1, 0), at(8, 0)), Ok(30));
        let unit = game.walker(at(1, 0), 4.0);
        game.entity(unit).insert(PathRequest::to(at(8, 0)));
        game.occupy_if(unit, is_occupant);
        let trail = game.walk(unit);
        assert_eq!(game.cells(&trail), [1, 0, 9, 8].map(|x| at(x, 0)));
        assert!(trail.iter().all(|position| (-0.5..=9.5).contains(&(position.x / TILE))), "{trail:?}");
        let strides = trail.array_windows().map(|[a, b]| (a.x - b.x).rem_euclid(10.0 * TILE));
        assert!(strides.into_iter().all(|stride| stride < 1.1) && trail.len() < 50, "{trail:?}");
        assert_eq!(
            (game.position(unit), game.get::<FollowPath>(unit).unwrap().heading()),
            (game.centre(at(8, 0)), Some(Dir2::NEG_X))
        );
    }
}

#[test]
fn ranges_sight_footprints_and_cells_cross_the_seam() {
    let mut game = ring("...@......");
    let range = game.ask(|ask| ask.at(at(0, 0)).range(20, &default())).unwrap();
    assert_eq!(range.path_to(at(8, 0)).unwrap().tiles().collect::<Vec<_>>(), [0, 9, 8].map(|x| at(x, 0)));
    assert!(game.ask(|ask| ask.at(at(1, 0)).can_see(at(7, 0)) && !ask.at(at(1, 0)).can_see(at(5, 0))));
    assert_eq!(game.ask(|ask| ask.at(at(0, 0)).neighbours().collect::<Vec<_>>()), [at(1, 0), at(9, 0)]);
    assert_eq!(game.cost(at(0, 0), Cell::new(-2, 0)), Ok(20));
    game.spawn((Footprint::new(2, 1).at(at(9, 0)), TileCost(3)));
    assert_eq!(game.cost(at(1, 0), at(8, 0)), Ok(70));
}

#[test]
fn a_wall_that_is_built_beyond_the_seam_turns_a_unit_round() {
    let mut game = ring("............");
    let unit = game.walker(at(2, 0), 4.0);
    game.send(unit, at(10, 0));
    game.run(5);
    game.set(at(11, 0), '@');
    let trail = game.walk(unit);
    assert!(game.cells(&trail).contains(&at(6, 0).into()) && game.cell(unit) == at(10, 0));
}

#[test]
fn a_smoothed_route_goes_straight_across_the_seam() {
    let mut game = ring(&open(20, 6));
    let unit = game.walker(at(3, 0), 4.0);
    game.send(unit, PathRequest::to(at(15, 4)).smoothed(0.3));
    for position in game.walk(unit) {
        let gone = (3.0 - position.x / TILE + 0.01).rem_euclid(20.0);
        assert!((position.y / TILE - gone / 2.0).abs() < 0.02, "{position}");
    }
    assert_eq!(game.cell(unit), at(15, 4));
}

#[test]
fn a_size_that_cannot_wrap_is_refused_with_the_reason() {
    let hex = TilemapType::Hexagon(HexCoordSystem::RowOdd);
    for (picture, kind, reason) in [
        (open(5, 2), default(), "from 3 to"),
        (open(5, 5), hex, "even number of rows"),
        (open(6, 6), KINDS[2], "staggered"),
    ] {
        let mut game = Game::empty();
        game.tilemap(&picture, kind, NavMap::default().with_wrap(true, true));
        let logs = game.logs(Game::update);
        assert!(logs.len() == 1 && logs[0].contains(reason), "{logs:?}");
        assert_eq!(game.cost(at(0, 0), at(1, 0)), Err(PathError::InvalidMap));
    }
}

#[test]
fn crowds_trade_sides_through_a_door_on_the_seam_without_overlap() {
    for kind in [KINDS[0], KINDS[4], KINDS[7]] {
        // The only way between the two rooms leads across the seam.
        let rooms = picture(24, 12, |x, y| if x == 12 || x == 0 && !(4..8).contains(&y) { '@' } else { '.' });
        let mut game = Game::with(&rooms, kind, NavMap::default().with_wrap(true, true));
        let spots = |x: u32| (0..12).map(move |number| at(x + number % 2, 3 + number / 2));
        let trips: Vec<_> = spots(3).zip(spots(16)).chain(spots(20).zip(spots(7))).collect();
        let mut units: Vec<Entity> = trips.iter().map(|trip| game.walker(trip.0, 6.0)).collect();
        for (&unit, trip) in units.iter().zip(&trips) {
            game.entity(unit).insert((Occupant::default(), PathRequest::to(trip.1)));
        }
        if kind == KINDS[0] {
            let ogre = (Transform::from_xyz(5.5 * TILE, 10.5 * TILE, 0.0), Profile::default().with_size(2));
            units.push(game.spawn((
                ogre,
                FollowPath::new(6.0),
                Occupant::default(),
                PathRequest::to(at(19, 11)),
            )));
        }
        game.update();
        game.run_until(|game| {
            let mut cells: Vec<Cell> = units.iter().map(|&unit| game.cell(unit)).collect();
            cells.sort();
            assert!(cells.array_windows().all(|[a, b]| a != b), "{cells:?}");
            units.iter().all(|&unit| game.has_ended(unit))
        });
        assert!(
            units.iter().all(|&unit| matches!(game.heard(unit).last(), Some(Heard::Arrived(_)))),
            "{kind:?}"
        );
    }
}

#[test]
fn a_group_that_stands_across_the_seam_keeps_its_shape() {
    let mut game = ring(&open(20, 3));
    let units = [19, 0, 1].map(|x| game.walker(at(x, 1), 9.0));
    units.iter().for_each(|&unit| _ = game.entity(unit).insert(Occupant::default()));
    GroupMove::new(units, at(6, 1)).apply(game.world());
    game.run(200);
    assert_eq!(units.map(|unit| game.cell(unit).x), [5, 6, 7]);
}

#[test]
fn a_route_across_a_seam_that_is_taken_away_is_planned_again() {
    let mut game = Game::with("..........", default(), NavMap::default().with_wrap(true, false));
    let unit = game.walker(at(7, 0), 14.0);
    game.send(unit, at(1, 0));
    game.run(3);
    game.entity(game.map).insert(NavMap::default());
    game.walk(unit);
    assert_eq!(game.cell(unit), at(1, 0));
}
