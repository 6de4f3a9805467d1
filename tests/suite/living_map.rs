//! Maps, units and orders that change while the plugin works.

use bevy::{ecs::entity_disabling::Disabled, prelude::*};
use bevy_ecs_tilemap::prelude::*;
use bevy_tilepath::prelude::*;

use crate::game::{Game, Heard, KINDS, TILE, at, open, serpentine};

#[test]
fn an_order_waits_for_its_map_and_starts_on_the_units_true_tile() {
    for delay in [0, 5] {
        let mut game = Game::empty();
        let parent = game.spawn(Transform::from_xyz(100.0, 0.0, 0.0));
        let unit = game.spawn((
            Transform::from_xyz(2.0 * TILE, 50.0, 0.0),
            ChildOf(parent),
            PathRequest::to(at(5, 0)),
        ));
        game.run(delay);
        assert_eq!(game.status(unit), PathStatus::Searching);
        game.tilemap(
            "......",
            TilemapType::Square,
            (NavMap::default(), Transform::from_xyz(100.0, 50.0, 0.0)),
        );
        game.update();
        assert_eq!(game.heard(unit), [Heard::Found(30)]);
    }
}

#[test]
fn a_nav_map_can_be_put_on_a_tilemap_that_is_already_there() {
    let mut game = Game::empty();
    let tilemap = game.tilemap(".3.", TilemapType::Square, ());
    game.run(3);
    game.entity(tilemap).insert(NavMap::default());
    assert_eq!(game.cost(at(0, 0), at(2, 0)), Ok(40));
}

#[test]
fn clicks_and_arrivals_are_exact_under_every_type_anchor_and_transform() {
    use TilemapAnchor::*;
    let anchors = [
        None,
        Center,
        BottomLeft,
        BottomCenter,
        BottomRight,
        CenterLeft,
        CenterRight,
        TopLeft,
        TopCenter,
        TopRight,
        Custom(Vec2::new(0.2, -0.3)),
    ];
    for (kind, anchor) in KINDS.into_iter().flat_map(|kind| anchors.map(|anchor| (kind, anchor))) {
        let mut game = Game::empty();
        let turned = |angle: f32| Transform::from_rotation(Quat::from_rotation_z(angle));
        let map_parent = game.spawn(turned(0.4).with_translation(Vec3::new(-70.0, 20.0, 1.0)));
        let placed =
            turned(1.1).with_scale(Vec3::new(2.0, 1.5, 1.0)).with_translation(Vec3::new(300.0, 40.0, 0.0));
        let (size, grid_size, tile_size) =
            (TilemapSize::new(7, 6), TilemapGridSize::new(20.0, 14.0), TilemapTileSize::new(20.0, 24.0));
        game.map = game.tilemap(
            &open(7, 6),
            kind,
            (NavMap::default(), anchor, placed, grid_size, tile_size, ChildOf(map_parent)),
        );
        game.update();
        let to_world = *game.get::<GlobalTransform>(game.map).unwrap();
        let local = |tile: TilePos| tile.center_in_world(&size, &grid_size, &tile_size, &kind, &anchor);
        let world = |local: Vec2| to_world.transform_point(local.extend(0.0)).truncate();

        let mut random = fastrand::Rng::with_seed(3);
        for _ in 0..50 {
            let click = local(at(3, 3)) + Vec2::new(random.f32() - 0.5, random.f32() - 0.5) * 160.0;
            let drawn = TilePos::from_world_pos(&click, &size, &grid_size, &tile_size, &kind, &anchor);
            assert_eq!(
                game.ask(|pathfinder| pathfinder.tile_at(world(click))),
                drawn.map(Cell::from),
                "{kind:?} {anchor:?}"
            );
        }

        let parent =
            turned(-0.7).with_scale(Vec3::new(0.5, 3.0, 2.0)).with_translation(Vec3::new(9.0, -9.0, 4.0));
        let start = parent
            .compute_affine()
            .inverse()
            .transform_point3(world(local(at(1, 1))).extend(0.0))
            .with_z(7.25);
        let parent = game.spawn(parent);
        let unit = game.spawn((
            Transform::from_translation(start),
            ChildOf(parent),
            FollowPath::new(40.0),
            PathRequest::to(at(5, 4)),
        ));
        let end = *game.walk(unit).last().unwrap();
        assert!(end.distance(world(local(at(5, 4)))) < 1e-2, "{kind:?} {anchor:?}");
        assert_eq!(game.get::<Transform>(unit).unwrap().translation.z, 7.25);
    }
}

#[test]
fn a_unit_rides_on_a_map_that_moves() {
    let mut game = Game::new(&open(6, 1));
    let (map, unit) = (game.map, game.walker(at(0, 0), 6.0));
    game.entity(unit).insert((ChildOf(map), PathRequest::to(at(5, 0))));
    game.run_until(|game| {
        game.entity(map).get_mut::<Transform>().unwrap().translation += Vec3::new(-7.0, 50.0, 0.0);
        game.has_ended(unit)
    });
    assert_eq!(game.heard(unit), [Heard::Found(50), Heard::Arrived(Cell::new(5, 0))]);
    assert!(
        game.get::<Transform>(unit).unwrap().translation.truncate().distance(Vec2::X * 5.0 * TILE) < 1e-2
    );
}

#[test]
fn a_unit_never_enters_a_gap_that_closes_ahead_of_it() {
    // It closes at every moment up to that at which the unit is half way into it.
    for frames in 1..=37 {
        let mut game = Game::new("......./...@.../.......");
        let unit = game.walker(at(0, 0), 4.0);
        game.send(unit, at(6, 0));
        game.run(frames);
        let before = game.position(unit);
        game.set(at(3, 0), '@');
        let trail = game.walk(unit);
        assert!(!game.cells(&trail).contains(&Cell::new(3, 0)), "after {frames} frames");
        assert!(trail[0].distance(before) <= TILE * 4.0 / 59.0);
        assert!(matches!(
            game.heard(unit)[..],
            [Heard::Found(60), Heard::Found(_), Heard::Arrived(Cell { x: 6, y: 0 })]
        ));
    }
}

#[test]
fn the_corner_rule_holds_when_a_wall_appears_beside_the_next_step() {
    for frames in [1, 8, 20, 22, 28] {
        let mut game = Game::new(&open(4, 4));
        let unit = game.walker(at(0, 0), 4.0);
        game.send(unit, at(3, 3));
        game.run(frames);
        game.set(at(2, 1), '@');
        let trail = game.walk(unit);
        let corner = Vec2::splat(1.5 * TILE);
        assert!(trail.iter().all(|position| position.distance(corner) > 0.1 * TILE), "after {frames} frames");
        assert_eq!(game.status(unit), PathStatus::Arrived);
    }
}

#[test]
fn an_order_fails_when_its_goal_is_walled_in_on_the_way() {
    let mut game = Game::new("......");
    let unit = game.walker(at(0, 0), 4.0);
    game.send(unit, at(5, 0));
    game.run(20);
    game.set(at(4, 0), '@');
    game.run(200);
    assert_eq!(game.heard(unit), [Heard::Found(50), Heard::Failed(PathError::Unreachable)]);
    assert!(game.get::<PathRequest>(unit).is_none() && game.get::<Path>(unit).is_none());
    assert_eq!(game.position(unit), game.centre(at(3, 0)), "it walks as far as it can");
}

#[test]
fn a_unit_does_not_stop_when_its_route_gets_dearer() {
    for budget in [2000, 1] {
        let mut game = Game::new(&open(60, 30));
        let unit = game.walker(at(0, 0), 4.0);
        game.send(unit, PathRequest::to(at(59, 0)).with_search(Search::TileByTile));
        game.run(10);
        game.set_budget(budget);
        game.set(at(40, 0), '9');
        let trail = game.walk(unit);
        assert!(trail.windows(2).all(|pair| pair[0] != pair[1]));
        assert!(!game.cells(&trail).contains(&Cell::new(40, 0)));
    }
}

#[test]
fn new_orders_on_every_frame_keep_the_unit_moving_evenly() {
    let mut game = Game::new(&open(30, 30));
    let unit = game.walker(at(0, 0), 4.0);
    game.update();
    let mut random = fastrand::Rng::with_seed(1);
    for _ in 0..200 {
        let before = game.position(unit);
        game.send(unit, at(random.u32(20..30), random.u32(20..30)));
        game.update();
        let moved = game.position(unit).distance(before) / (TILE * 4.0 / 60.0);
        assert!((0.9..1.02).contains(&moved), "it moved {moved} of a frame's way");
    }
}

#[test]
fn an_equal_order_changes_nothing() {
    let mut game = Game::new("......");
    let unit = game.walker(at(0, 0), 4.0);
    for _ in 0..30 {
        game.send(unit, at(5, 0));
        game.update();
    }
    assert_eq!(game.heard(unit), [Heard::Found(50)]);
}

#[test]
fn a_replaced_or_cancelled_order_takes_its_path_with_it() {
    let mut game = Game::new("......");
    let unit = game.walker(at(0, 0), 4.0);
    game.send(unit, at(5, 0));
    game.run(5);
    game.send(unit, at(4, 0));
    assert!(game.get::<Path>(unit).is_none());
    game.run(2);
    game.entity(unit).remove::<PathRequest>();
    assert!(game.get::<Path>(unit).is_none());
    game.run(100);
    assert_eq!((game.status(unit), game.position(unit)), (PathStatus::Idle, game.centre(at(1, 0))));
    assert_eq!(game.heard(unit), [Heard::Found(50), Heard::Found(30)]);
}

#[test]
fn an_observer_can_give_the_same_order_again() {
    let mut game = Game::new("...");
    let unit = game.walker(at(0, 0), 60.0);
    game.entity(unit).observe(|arrived: On<Arrived>, orders: Query<&PathRequest>, mut commands: Commands| {
        assert!(orders.is_empty());
        commands.entity(arrived.entity).insert(PathRequest::to(at(2, 0)));
    });
    game.send(unit, at(2, 0));
    game.run(3);
    let arrived = Heard::Arrived(Cell::new(2, 0));
    assert_eq!(game.heard(unit), [Heard::Found(20), arrived, Heard::Found(0), arrived]);
}

#[test]
fn the_next_answer_reflects_a_tile_that_is_despawned_moved_or_disabled() {
    let mut game = Game::new("... ./.....");
    let tile = game.tile(game.map, at(1, 0));
    assert_eq!(game.cost(at(2, 0), at(4, 0)), Ok(40));
    *game.entity(tile).get_mut::<TilePos>().unwrap() = at(3, 0);
    assert_eq!((game.cost(at(2, 0), at(4, 0)), game.cost(at(0, 0), at(2, 0))), (Ok(20), Ok(40)));
    game.entity(tile).insert(Disabled);
    assert_eq!(game.cost(at(2, 0), at(4, 0)), Ok(40));
    game.entity(tile).remove::<Disabled>();
    assert_eq!(game.cost(at(2, 0), at(4, 0)), Ok(20));
    game.world().despawn(tile);
    assert_eq!(game.cost(at(2, 0), at(4, 0)), Ok(40));
}

#[test]
fn tiles_can_be_swapped_and_replaced_in_any_order() {
    let mut game = Game::new(".35");
    let (map, three, five) = (game.map, game.tile(game.map, at(1, 0)), game.tile(game.map, at(2, 0)));
    game.entity(three).insert(at(2, 0));
    game.entity(five).insert(at(1, 0));
    assert_eq!((game.cost(at(0, 0), at(1, 0)), game.cost(at(1, 0), at(2, 0))), (Ok(50), Ok(30)));
    game.spawn((at(1, 0), TilemapId(map), TileCost(2)));
    game.update();
    game.world().despawn(five);
    assert_eq!(game.cost(at(0, 0), at(1, 0)), Ok(20));
}

#[test]
fn edits_are_not_missed_while_the_plugins_schedule_is_paused() {
    let mut app = App::new();
    app.add_plugins((MinimalPlugins, TransformPlugin, TilePathPlugin::in_schedule(FixedUpdate)));
    let mut game = Game::from_app(&mut app).with_map(".@.", TilemapType::Square, NavMap::default());
    let unit = game.walker(at(0, 0), 4.0);
    game.world().resource_mut::<Time<Virtual>>().pause();
    game.set(at(1, 0), '.');
    game.send(unit, at(2, 0));
    game.run(10);
    assert_eq!(game.heard(unit), []);
    game.world().resource_mut::<Time<Virtual>>().unpause();
    game.walk(unit);
    assert_eq!(game.heard(unit), [Heard::Found(20), Heard::Arrived(Cell::new(2, 0))]);
}

#[test]
fn a_disabled_unit_waits_and_then_sees_the_edits_that_it_missed() {
    let mut game = Game::new("....../......");
    let unit = game.walker(at(0, 0), 4.0);
    game.send(unit, at(5, 0));
    game.run(3);
    game.entity(unit).insert(Disabled);
    game.set(at(3, 0), '@');
    game.run(10);
    assert_eq!(game.heard(unit), [Heard::Found(50)]);
    game.entity(unit).remove::<Disabled>();
    let trail = game.walk(unit);
    assert!(!game.cells(&trail).contains(&Cell::new(3, 0)));
    assert_eq!(game.status(unit), PathStatus::Arrived);
}

pub fn long_order() -> PathRequest {
    PathRequest::to(at(0, 62)).starting_at(at(0, 0)).with_search(Search::TileByTile)
}

#[test]
fn a_unit_or_its_map_can_be_despawned_in_mid_search() {
    let mut game = Game::new(&serpentine(64));
    game.set_budget(5);
    let (doomed, left, walking) =
        (game.spawn(long_order()), game.spawn(long_order()), game.walker(at(0, 0), 1.0));
    game.send(walking, at(9, 0));
    game.run(3);
    assert_eq!((game.status(doomed), game.status(left)), (PathStatus::Searching, PathStatus::Searching));
    game.world().despawn(doomed);
    game.update();
    let map = game.map;
    game.world().despawn(map);
    game.run(3);
    assert_eq!(game.heard(doomed), []);
    assert_eq!(game.heard(left), [Heard::Failed(PathError::MapGone)]);
    assert_eq!(game.heard(walking), [Heard::Found(90), Heard::Failed(PathError::MapGone)]);
}

#[test]
fn a_long_search_ends_within_its_budget_although_the_map_changes_on_every_frame() {
    let mut game = Game::measured().with_map(&serpentine(64), TilemapType::Square, NavMap::default());
    let plain_cost = game.order(long_order(), ()).unwrap().cost();
    game.set_budget(5);
    let (unit, mut edits) = (game.spawn(long_order()), 0);
    game.run_until(|game| {
        assert_eq!(game.measure(&TilePathDiagnosticsPlugin::OVERRUNS), 0);
        edits += 1;
        game.set(at(edits, 2), '2');
        game.get::<Path>(unit).is_some()
    });
    // Each edit made the only route dearer by 10.
    assert!((1..u64::from(edits)).contains(&((game.get::<Path>(unit).unwrap().cost() - plain_cost) / 10)));
}

#[test]
fn a_long_search_whose_routes_keep_being_cut_overruns_to_deliver_one_that_can_be_walked() {
    let mut game = Game::measured().with_map(&open(64, 64), TilemapType::Square, NavMap::default());
    game.set_budget(5);
    let flood = Search::Textbook(Textbook { heuristic: Heuristic::Zero, ..default() });
    let (unit, mut gap) =
        (game.spawn(PathRequest::to(at(63, 0)).starting_at(at(0, 0)).with_search(flood)), 0);
    game.run_until(|game| {
        let is_answered = !game.heard(unit).is_empty();
        if !is_answered {
            gap = (gap + 1) % 64;
            (0..64).for_each(|y| game.set(at(30, y), if y == gap { '.' } else { '@' }));
        }
        is_answered
    });
    assert_eq!(game.measure(&TilePathDiagnosticsPlugin::OVERRUNS), 1);
    assert!(game.get::<Path>(unit).unwrap().tiles().filter(|tile| tile.x == 30).eq([at(30, gap)]));
}

#[test]
fn only_the_units_that_an_edit_can_affect_are_planned_again() {
    let mut game = Game::new(&crate::game::picture(60, 40, |x, y| if x == 10 && y < 8 { '@' } else { '.' }));
    let (near, far) = (game.walker(at(0, 0), 1.0), game.walker(at(30, 39), 1.0));
    game.entity(near).insert((PathRequest::to(at(20, 0)), SearchLog::default()));
    game.entity(far).insert((PathRequest::to(at(50, 39)), SearchLog::default()));
    game.run(2);
    let searched =
        |game: &mut Game, unit: Entity| game.entity(unit).get_ref::<SearchLog>().unwrap().last_changed();
    let before = searched(&mut game, far);
    game.set(at(10, 1), '.');
    game.set(at(40, 20), '@');
    game.update();
    assert!(matches!(game.heard(near)[..], [Heard::Found(long), Heard::Found(short)] if short < long - 40));
    assert_eq!((game.heard(far), searched(&mut game, far)), (vec![Heard::Found(200)], before));
}

#[test]
fn a_unit_that_settled_for_less_goes_on_when_the_way_opens() {
    let mut game = Game::new("....@..");
    let unit = game.walker(at(0, 0), 4.0);
    game.send(unit, PathRequest::to(at(6, 0)).or_nearest());
    game.run(5);
    game.set(at(4, 0), '.');
    game.walk(unit);
    assert_eq!(game.cell(unit), at(6, 0));
}

#[test]
fn a_shortcut_that_opens_while_a_search_works_on_a_snapshot_is_found_afterwards() {
    let mut game = Game::new(&serpentine(64));
    game.set_budget(5);
    let unit = game.spawn(long_order());
    for x in 1..10 {
        game.set(at(x, 2), '2');
        game.update();
    }
    game.set(at(0, 1), '.');
    game.run_until(|game| game.heard(unit).len() == 2);
    assert_eq!(game.heard(unit)[1], Heard::Found(game.order(long_order(), ()).unwrap().cost()));
}

#[test]
fn a_unit_that_is_about_to_settle_for_the_nearest_tile_goes_through_a_door_that_opens() {
    for (speed, is_occupant) in [(15.0, false), (100.0, false), (15.0, true), (100.0, true)] {
        let mut game = Game::new(&format!("{}@../{}", ".".repeat(24), "@".repeat(27)));
        let unit = game.walker(at(if speed < 50.0 { 20 } else { 0 }, 0), speed);
        game.occupy_if(unit, is_occupant);
        game.send(unit, PathRequest::to(at(26, 0)).or_nearest());
        game.run(2);
        // This has it seek a shortcut in vain, after which it would not try again for a while.
        game.set(at(26, 1), '.');
        game.run(2);
        game.set(at(24, 0), '.');
        game.walk(unit);
        assert_eq!(game.heard(unit).last(), Some(&Heard::Arrived(at(26, 0).into())), "{speed} {is_occupant}");
    }
}

#[test]
fn constant_edits_do_not_put_off_an_arrival_on_the_nearest_tile() {
    for (follows, is_occupant) in [(false, false), (true, false), (false, true), (true, true)] {
        let mut game = Game::new("....@../@@@@@@@");
        let (unit, request) = (game.walker(at(0, 0), 15.0), PathRequest::to(at(6, 0)).or_nearest());
        game.occupy_if(unit, is_occupant);
        game.send(unit, if follows { request.keep_following() } else { request });
        // The walk takes 12 frames.
        for frame in 0..30 {
            game.set(at(6, 1), ['.', '@'][frame % 2]);
            game.update();
        }
        let mut heard = game.heard(unit);
        heard.retain(|heard| !matches!(heard, Heard::Found(_)));
        assert_eq!(heard, [Heard::Arrived(at(3, 0).into())], "{follows} {is_occupant}");
    }
}
