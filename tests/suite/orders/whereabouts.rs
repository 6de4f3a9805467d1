//! Orders, queries and targets see where an entity is now, and on which map.

use bevy::{ecs::entity::EntityHashMap, prelude::*, world_serialization::DynamicWorldBuilder};
use bevy_tilepath::prelude::*;

use crate::game::{Game, Heard, TILE, at, open};

#[test]
fn a_query_sees_a_unit_where_it_has_just_been_put() {
    let mut bare = App::new();
    bare.add_plugins((MinimalPlugins, TilePathPlugin::default()));
    for game in [Game::empty(), Game::from_app(&mut bare)] {
        let mut game = game.with_map(&open(9, 9), default(), default());
        let cell = |game: &mut Game, unit| game.ask(|ask| ask.at_unit(unit).unwrap().cell());
        let cart = game.spawn(Transform::from_xyz(3.0 * TILE, 0.0, 0.0));
        let rider = game.spawn((ChildOf(cart), Transform::from_xyz(0.0, 2.0 * TILE, 0.0)));
        assert_eq!([cell(&mut game, cart), cell(&mut game, rider)], [at(3, 0), at(3, 2)]);
        game.update();
        game.world().get_mut::<Transform>(cart).unwrap().translation.x = 5.0 * TILE;
        assert_eq!(cell(&mut game, rider), at(5, 2));
        assert_eq!(game.cost(at(5, 0), rider), Ok(20));
    }
}

#[test]
fn a_system_that_moves_units_can_ask_where_they_are() {
    fn ask_and_move(
        ask: Pathfinder,
        mut units: Query<(Entity, &mut Transform), With<Name>>,
        mut x: Local<u32>,
    ) {
        for (unit, mut transform) in &mut units {
            assert_eq!(ask.at_unit(unit).unwrap().cell(), at(*x, 0));
            *x += 1;
            transform.translation.x += TILE;
        }
    }
    let mut game = Game::new(&open(9, 1));
    let unit = game.spawn((Name::new("crate"), Transform::default()));
    game.app.add_systems(Update, ask_and_move);
    game.run(5);
    assert_eq!(game.cell(unit), at(5, 0));
}

/// A hall, and a cellar in the same place, whose stairs are at (5, 0) and (0, 0).
fn two_floors() -> (Game, Entity, Entity) {
    let mut game = Game::new("......");
    let (hall, cellar) = (game.map, game.tilemap("......", default(), NavMap::default()));
    game.spawn(Link::two_way((hall, at(5, 0)), (cellar, at(0, 0)), 10));
    game.update();
    (game, hall, cellar)
}

#[test]
fn an_item_is_on_the_map_that_it_descends_from() {
    let (mut game, hall, cellar) = two_floors();
    let shelf = game.spawn((ChildOf(cellar), Transform::from_xyz(TILE, 0.0, 0.0)));
    let item = game.spawn((ChildOf(shelf), Transform::from_xyz(2.0 * TILE, 0.0, 0.0)));
    let unit = game.walker((hall, at(0, 0)), 20.0);
    game.entity(unit).insert((OnMap(hall), PathRequest::to(item)));
    game.walk(unit);
    assert_eq!(game.heard(unit), [Heard::Found(90), Heard::Arrived(at(3, 0).into())]);
    assert_eq!(game.get::<OnMap>(unit), Some(&OnMap(cellar)));
}

#[test]
fn a_big_unit_goes_to_a_position_with_its_middle() {
    for size in 2..=4 {
        let mut game = Game::new(&open(14, 14));
        let middle = |corner: f32| Vec2::splat((corner + f32::from(size - 1) / 2.0) * TILE);
        let unit = game.walker(at(0, 0), 20.0);
        let body = (Profile::default().with_size(size), Transform::from_translation(middle(3.0).extend(0.0)));
        game.entity(unit).insert(body);
        for (goal, cost) in [(middle(3.0), 0), (middle(8.0), 70)] {
            game.send(unit, goal);
            game.walk(unit);
            assert_eq!((game.position(unit), game.heard(unit).contains(&Heard::Found(cost))), (goal, true));
        }
    }
}

#[test]
fn a_goal_keeps_its_map_when_a_unit_is_saved_on_another_with_no_path() {
    let (mut game, hall, cellar) = two_floors();
    game.spawn(Link::two_way((cellar, at(5, 0)), (hall, at(0, 0)), 10));
    game.set(at(3, 0), '@');
    let unit = game.walker((hall, at(4, 0)), 8.0);
    game.entity(unit).insert((OnMap(hall), PathRequest::to(at(2, 0))));
    game.run_until(|game| game.get::<OnMap>(unit) == Some(&OnMap(cellar)));
    game.entity(unit).remove::<Path>();
    assert_eq!(game.status(unit), PathStatus::Searching);

    let registry = game.world().resource::<AppTypeRegistry>().clone();
    let scene = DynamicWorldBuilder::from_world(game.world(), &registry.read()).extract_entity(unit).build();
    game.world().despawn(unit);
    let mut entities = EntityHashMap::from_iter([(hall, hall), (cellar, cellar)]);
    scene.write_to_world(game.world(), &mut entities).unwrap();
    let unit = entities[&unit];
    game.walk(unit);
    assert_eq!(game.heard(unit).last(), Some(&Heard::Arrived(at(2, 0).into())));
    assert_eq!(game.get::<OnMap>(unit), Some(&OnMap(hall)));
}

#[test]
fn nobody_sees_through_a_floor() {
    let (mut game, hall, cellar) = two_floors();
    let [guard, cook, thief] =
        [hall, hall, cellar].map(|map| game.spawn((OnMap(map), Transform::from_xyz(TILE, 0.0, 0.0))));
    let sees = |ask: &Pathfinder, other| ask.at_unit(guard).unwrap().can_see(ask.at_unit(other).unwrap());
    assert_eq!(game.ask(|ask| [cook, thief].map(|other| sees(ask, other))), [true, false]);
}

#[test]
fn a_question_that_has_no_answer_says_why() {
    let (mut game, hall, _) = two_floors();
    game.ask(|ask| {
        assert_eq!(ask.at(at(0, 0)).try_can_reach(at(1, 0)), Err(PathError::AmbiguousMap));
        assert_eq!(ask.at(at(0, 0)).try_can_see(at(1, 0)), Err(PathError::AmbiguousMap));
        assert_eq!(ask.at((hall, at(0, 0))).try_can_reach(at(9, 9)), Ok(false));
    });
}
