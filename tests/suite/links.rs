//! Stairs and teleporters.

use bevy::prelude::*;
use bevy_ecs_tilemap::prelude::*;
use bevy_tilepath::prelude::*;

use crate::game::{Game, Heard, at, open};

#[test]
fn a_link_that_costs_more_than_walking_is_not_taken() {
    let mut game = Game::new("...");
    game.spawn(Link::two_way(at(0, 0), at(2, 0), 30));
    assert_eq!(game.cost(at(0, 0), at(2, 0)), Ok(20));
}

#[test]
fn a_link_behind_the_unit_is_found_and_marked_in_the_path() {
    let mut game = Game::new(&open(100, 1));
    let link = game.spawn(Link::two_way(at(0, 0), at(99, 0), 10));
    game.build_indices();
    let path = game.route(at(2, 0), at(97, 0)).unwrap();
    let steps: Vec<_> = path.steps().map(|step| (step.cell.x, step.cost, step.link)).collect();
    assert_eq!(
        steps,
        [(2, 0, None), (1, 10, None), (0, 20, None), (99, 30, Some(link)), (98, 40, None), (97, 50, None)]
    );
    assert_eq!(game.cost(at(97, 0), at(2, 0)), Ok(50));
    game.entity(link).insert(Link::one_way(at(0, 0), at(99, 0), 10));
    assert_eq!((game.cost(at(2, 0), at(97, 0)), game.cost(at(97, 0), at(2, 0))), (Ok(50), Ok(950)));
}

#[test]
fn units_under_way_take_a_link_that_opens_and_leave_one_that_closes() {
    let mut game = Game::new(&open(100, 1));
    let unit = game.walker(at(5, 0), 1.0);
    game.send(unit, at(97, 0));
    game.run(2);
    let link = game.spawn(Link::one_way(at(0, 0), at(99, 0), 10));
    game.update();
    game.entity(link).get_mut::<Link>().unwrap().enabled = false;
    game.update();
    assert_eq!(game.heard(unit), [Heard::Found(920), Heard::Found(90), Heard::Found(910)]);
}

#[test]
fn a_unit_waits_at_the_stairs_and_goes_on_on_a_map_of_another_type() {
    let mut game = Game::new("....");
    let hexes = TilemapType::Hexagon(HexCoordSystem::RowOdd);
    let (below, above) = (
        game.map,
        game.tilemap(&open(4, 4), hexes, (NavMap::default(), Transform::from_xyz(500.0, 0.0, 0.0))),
    );
    game.spawn(Link::two_way((below, at(3, 0)), (above, at(0, 3)), 25));
    game.update();
    let unit = game.walker((below, at(0, 0)), 10.0);
    game.entity(unit).insert((OnMap(below), PathRequest::to((above, at(3, 3))))).observe(
        |entered: On<LinkEntered>, mut units: Query<&mut FollowPath>| {
            units.get_mut(entered.entity).unwrap().paused = true;
        },
    );
    game.run(100);
    assert_eq!(game.position(unit), game.centre((below, at(3, 0))));
    game.entity(unit).get_mut::<FollowPath>().unwrap().paused = false;
    game.walk(unit);
    assert_eq!(game.heard(unit), [Heard::Found(85), Heard::Arrived(Cell::new(3, 3))]);
    assert_eq!(game.position(unit), game.centre((above, at(3, 3))));
    assert_eq!(game.get::<OnMap>(unit), Some(&OnMap(above)));
}

#[test]
fn a_goal_stays_on_its_map_when_the_route_crosses_another() {
    let mut game = Game::new("..@..");
    let (below, above) = (
        game.map,
        game.tilemap(
            "...../.....",
            TilemapType::Square,
            (NavMap::default(), Transform::from_xyz(0.0, 99.0, 0.0)),
        ),
    );
    for x in [0, 4] {
        game.spawn(Link::two_way((below, at(x, 0)), (above, at(x, 0)), 10));
    }
    game.update();
    let unit = game.walker((below, at(1, 0)), 10.0);
    game.entity(unit).insert((OnMap(below), PathRequest::to(at(3, 0))));
    game.run_until(|game| game.get::<OnMap>(unit) == Some(&OnMap(above)));
    let tile = game.tile(above, at(3, 0));
    game.entity(tile).insert(Blocked);
    game.walk(unit);
    assert_eq!(game.position(unit), game.centre((below, at(3, 0))));
}

#[test]
fn a_link_that_is_turned_to_another_map_no_longer_leads_to_the_first() {
    let mut game = Game::new("......");
    let [hall, cellar, attic] = [
        game.map,
        game.tilemap("..", default(), NavMap::default()),
        game.tilemap("..", default(), NavMap::default()),
    ];
    let lift = game.spawn(Link::two_way((hall, at(5, 0)), (cellar, at(0, 0)), 10));
    game.update();
    let unit = game.walker((hall, at(0, 0)), 4.0);
    game.entity(unit).insert((OnMap(hall), PathRequest::to((cellar, at(1, 0)))));
    game.run(3);
    game.entity(lift).get_mut::<Link>().unwrap().to = (attic, at(0, 0)).into();
    game.walk(unit);
    assert_eq!(game.status(unit), PathStatus::Failed(PathError::Unreachable));
    assert_eq!(game.get::<OnMap>(unit), Some(&OnMap(hall)));
}

#[test]
fn a_link_beside_one_goal_is_taken_to_another() {
    let mut game = Game::new(&crate::game::picture(80, 8, |x, y| if y == 5 && x < 30 { '@' } else { '.' }));
    let [behind_wall, far_off] = [at(3, 6), at(79, 0)];
    game.spawn(Link::one_way(at(3, 4), far_off, 60));
    game.update();
    game.build_indices();
    assert_eq!(game.cost(at(5, 4), PathRequest::to_any([behind_wall, far_off])), Ok(80));
}

#[test]
fn a_unit_on_one_of_its_goals_takes_no_free_link_to_another() {
    let (mut game, start) = (Game::new(&open(9, 9)), at(4, 4));
    game.spawn(Link::one_way(start, at(0, 0), 0));
    game.update();
    // Of many goals, a search is first tried for a few.
    for count in [1, 30] {
        let request = PathRequest::to_any((0..count).map(|index| at(index % 9, index / 9)).chain([start]));
        let path = game.ask(|ask| ask.at(start).path_to(request)).unwrap();
        assert_eq!((path.remaining().count(), path.goal_index()), (0, Some(count as usize)));
    }
}
