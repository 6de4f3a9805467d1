//! The sample movement, and what a game's own mover can rely on.

use std::time::Duration;

use bevy::{prelude::*, time::TimeUpdateStrategy};
use bevy_tilepath::prelude::*;

use crate::{
    game::{Game, Heard, TILE, at, open},
    routes::CLASSIC,
};

#[derive(Resource, Default, Deref, DerefMut)]
struct Entered(Vec<Cell>);

#[test]
fn a_fast_unit_passes_every_tile_and_stops_exactly_once() {
    let mut game = Game::new(CLASSIC);
    game.app
        .init_resource::<Entered>()
        .add_observer(|tile: On<TileEntered>, mut entered: ResMut<Entered>| entered.push(tile.cell));
    let route: Vec<Cell> =
        game.route(at(0, 2), at(6, 2)).unwrap().remaining().map(|step| step.cell).collect();
    let unit = game.walker(at(0, 2), 0.0);
    game.entity(unit).insert((FollowPath::new(5.0 * 60.0).reporting_tiles(), PathRequest::to(at(6, 2))));
    assert_eq!(game.walk(unit).len(), 2);
    game.run(5);
    assert_eq!(game.world().resource::<Entered>().0, route);
    assert_eq!(game.position(unit), game.centre(at(6, 2)));
    assert_eq!(game.heard(unit), [Heard::Found(76), Heard::Arrived(Cell::new(6, 2))]);
}

#[test]
fn a_walk_takes_as_long_at_any_frame_rate() {
    for rate in [7, 30, 60, 144, 1000] {
        let mut game = Game::new(CLASSIC);
        game.world().insert_resource(TimeUpdateStrategy::ManualDuration(Duration::from_secs(1) / rate));
        let unit = game.walker(at(1, 2), 3.0);
        game.send(unit, at(5, 2));
        let seconds = game.walk(unit).len() as f32 / rate as f32;
        let expected = (4.0 + 2.0 * 2f32.sqrt()) / 3.0;
        assert!((-0.004..1.0 / rate as f32).contains(&(seconds - expected)), "{seconds} s at {rate} Hz");
    }
}

#[test]
fn a_unit_can_be_slowed_by_dear_ground_and_paused_and_tells_its_heading() {
    let mut game = Game::new(".3/@.");
    let unit = game.walker(at(0, 0), 0.0);
    game.entity(unit).insert((FollowPath::new(2.0).slowed_by_cost(), PathRequest::to(at(1, 1))));
    game.run(45);
    assert!((game.position(unit).x - TILE / 2.0).abs() < 0.01);
    assert_eq!(game.get::<FollowPath>(unit).unwrap().heading(), Some(Dir2::X));
    game.entity(unit).get_mut::<FollowPath>().unwrap().paused = true;
    let held = game.position(unit);
    game.run(20);
    assert_eq!(game.position(unit), held);
    game.entity(unit).get_mut::<FollowPath>().unwrap().paused = false;
    assert_eq!(game.walk(unit).len(), 45 + 30);
    assert_eq!(game.get::<FollowPath>(unit).unwrap().heading(), Some(Dir2::Y));
}

#[test]
fn a_unit_that_stands_off_centre_ends_on_the_centre_of_its_own_tile() {
    let mut game = Game::new("..");
    let unit =
        game.spawn((Transform::from_xyz(5.0, -4.0, 0.0), FollowPath::new(1.0), PathRequest::to(at(0, 0))));
    let trail = game.walk(unit);
    assert!(trail.len() > 10 && trail.last() == Some(&Vec2::ZERO));
}

#[test]
fn a_unit_that_the_game_puts_elsewhere_is_planned_again_from_there() {
    let mut game = Game::new("........../.@@@@@@@@@/.@@@@@@@@@/.@@@@@@@@@/..........");
    let unit = game.walker(at(0, 0), 8.0);
    game.send(unit, at(9, 0));
    game.run(20);
    game.entity(unit).get_mut::<Transform>().unwrap().translation = Vec3::new(5.0, 4.0, 0.0) * TILE;
    let trail = game.walk(unit);
    assert_eq!(game.cells(&trail).len(), 19);
    assert_eq!(game.heard(unit), [Heard::Found(90), Heard::Found(180), Heard::Arrived(Cell::new(9, 0))]);
}

#[test]
fn a_mover_that_hops_needs_no_transform_and_is_planned_again_from_where_it_got_to() {
    let mut game = Game::new("....../......");
    let unit = game.spawn(PathRequest::to(at(5, 0)).starting_at(at(0, 0)));
    game.update();
    for _ in 0..2 {
        game.entity(unit).get_mut::<Path>().unwrap().advance();
    }
    game.set(at(3, 0), '@');
    game.update();
    assert_eq!(game.get::<Path>(unit).unwrap().current().cell, at(2, 0));
    while game.entity(unit).get_mut::<Path>().unwrap().advance().is_some() {}
    game.update();
    assert_eq!(game.heard(unit), [Heard::Found(50), Heard::Found(44), Heard::Arrived(Cell::new(5, 0))]);
}

#[test]
fn a_previewed_path_is_walked_exactly_and_replaces_an_order() {
    let mut game = Game::new(&open(6, 4));
    let detour =
        PathRequest::to(at(5, 0)).with_rules(QueryRules::default().block([at(2, 0), at(2, 1), at(2, 2)]));
    let preview = game.ask(|pathfinder| pathfinder.at(at(0, 0)).path_to(detour)).unwrap();
    let unit = game.walker(at(0, 0), 4.0);
    game.send(unit, at(0, 3));
    game.entity(unit).insert(preview.clone());
    assert!(game.get::<PathRequest>(unit).is_none());
    let trail = game.walk(unit);
    assert_eq!(game.cells(&trail), preview.steps().map(|step| step.cell).collect::<Vec<_>>());
    assert_eq!(game.heard(unit), [Heard::Arrived(Cell::new(5, 0))]);
}

#[test]
fn a_previewed_path_that_is_cut_fails_alone_and_is_planned_again_with_its_request() {
    let mut game = Game::new("....../......");
    let preview = game.ask(|pathfinder| pathfinder.at(at(0, 0)).path_to(at(5, 0))).unwrap();
    let [alone, ordered, late] = [(); 3].map(|()| game.walker(at(0, 0), 4.0));
    game.entity(alone).insert(preview.clone());
    game.entity(ordered).insert((preview.clone(), PathRequest::to(at(5, 0))));
    game.run(5);
    game.set(at(3, 0), '@');
    game.run(2);
    game.entity(late).insert(preview);
    game.walk(ordered);
    assert_eq!(game.heard(ordered), [Heard::Found(48), Heard::Arrived(Cell::new(5, 0))]);
    for unit in [alone, late] {
        assert_eq!(game.heard(unit), [Heard::Failed(PathError::PathCut)]);
    }
}

#[test]
fn a_trap_stops_or_turns_a_unit_on_the_tile_that_it_entered() {
    let traps: [(fn(&mut EntityCommands), u32); 3] = [
        (|unit| _ = unit.remove::<PathRequest>(), 2),
        (|unit| _ = unit.entry::<FollowPath>().and_modify(|mut follow| follow.paused = true), 2),
        (|unit| _ = unit.insert(PathRequest::to(at(0, 0))), 0),
    ];
    for (speed, (spring, end)) in
        [7.0, f32::INFINITY].into_iter().flat_map(|speed| traps.map(|trap| (speed, trap)))
    {
        let mut game = Game::new("......");
        game.app.init_resource::<Entered>().add_observer(
            move |tile: On<TileEntered>, mut entered: ResMut<Entered>, mut commands: Commands| {
                entered.push(tile.cell);
                if tile.cell == at(2, 0) {
                    spring(&mut commands.entity(tile.entity));
                }
            },
        );
        let unit = game.walker(at(0, 0), 0.0);
        game.entity(unit).insert((FollowPath::new(speed).reporting_tiles(), PathRequest::to(at(5, 0))));
        game.run(90);
        assert_eq!(game.position(unit), game.centre(at(end, 0)));
        assert_eq!(game.world().resource::<Entered>().iter().map(|cell| cell.x).max(), Some(2));
    }
}

#[test]
fn reporting_tiles_does_not_change_a_walk() {
    let trails = [FollowPath::new(7.0), FollowPath::new(7.0).reporting_tiles()].map(|follow| {
        let mut game = Game::new(CLASSIC);
        let unit = game.walker(at(0, 2), 0.0);
        game.entity(unit).insert((follow, PathRequest::to(at(6, 2))));
        game.walk(unit)
    });
    assert_eq!(trails[0], trails[1]);
}

#[test]
fn a_unit_of_infinite_speed_that_gets_a_new_path_on_every_tile_does_not_hang_the_frame() {
    let mut game = Game::new("...");
    game.app.init_resource::<Entered>().add_observer(
        |tile: On<TileEntered>,
         pathfinder: Pathfinder,
         mut entered: ResMut<Entered>,
         mut commands: Commands| {
            entered.push(tile.cell);
            let back = pathfinder.at(tile.cell).path_to(at(if tile.cell.x == 0 { 2 } else { 0 }, 0));
            commands.entity(tile.entity).insert(back.unwrap());
        },
    );
    let unit = game.walker(at(0, 0), 0.0);
    game.entity(unit).insert((FollowPath::new(f32::INFINITY).reporting_tiles(), PathRequest::to(at(2, 0))));
    game.run(10);
    assert!((10..40).contains(&game.world().resource::<Entered>().len()));
}
