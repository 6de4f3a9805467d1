//! Layers, things on the map, thin walls and streamed worlds.

use bevy::{diagnostic::DiagnosticsStore, math::CompassOctant, prelude::*};
use bevy_ecs_tilemap::prelude::*;
use bevy_tilepath::prelude::*;

use crate::game::{Game, Heard, TILE, at, open};

fn layer(game: &mut Game, picture: &str, layer: NavLayer, z: f32) -> Entity {
    game.tilemap(picture, TilemapType::Square, (layer, Transform::from_xyz(0.0, 0.0, z)))
}

#[test]
fn the_topmost_tile_that_says_something_decides() {
    let mut game = Game::new(".@.");
    let part = NavLayer::of(game.map);
    let cost = |game: &mut Game| game.cost(at(0, 0), at(2, 0)).ok();
    layer(&mut game, " . ", part.clone(), 9.0);
    assert_eq!(cost(&mut game), None, "decoration says nothing");
    let bridge = layer(&mut game, " 2 ", part.clone(), 1.0);
    assert_eq!(cost(&mut game), Some(30));
    let walls = layer(&mut game, " . ", part.with_tiles(Ground::Blocked), 2.0);
    assert_eq!(cost(&mut game), None);
    game.entity(bridge).get_mut::<Transform>().unwrap().translation.z = 3.0;
    assert_eq!(cost(&mut game), Some(30));
    game.entity(bridge).get_mut::<Transform>().unwrap().translation.x = TILE;
    assert_eq!(cost(&mut game), None);
    game.entity(bridge).insert(Transform::from_xyz(0.0, 0.0, 1.0));
    game.entity(walls).remove::<NavLayer>();
    assert_eq!(cost(&mut game), Some(30));
    game.world().despawn(bridge);
    assert_eq!(cost(&mut game), None);
}

#[test]
fn a_layer_that_does_not_line_up_is_left_out_and_logged() {
    let mut game = Game::new("...");
    let part = (NavLayer::of(game.map), TilemapGridSize::new(8.0, 8.0));
    game.tilemap("@@@", TilemapType::Square, part);
    let logs = game.logs(|game| assert_eq!(game.cost(at(0, 0), at(2, 0)), Ok(20)));
    assert!(logs[0].contains("is left out"));
}

#[test]
fn overlapping_footprints_each_count_and_follow_their_entities() {
    let mut game = Game::new("......");
    let thing = |x: f32, width| (Transform::from_xyz(x * TILE, 0.0, 0.0), Footprint::new(width, 1));
    let (wide, narrow) = (game.spawn((thing(2.5, 2), Blocked)), game.spawn((thing(3.0, 1), Blocked)));
    let costs = |game: &mut Game| {
        game.update();
        game.ask(|pathfinder| {
            (0..6).map(|x| pathfinder.at(at(x, 0)).tile_cost().unwrap_or(0)).collect::<Vec<_>>()
        })
    };
    assert_eq!(costs(&mut game), [1, 1, 0, 0, 1, 1]);
    game.entity(wide).remove::<Blocked>().insert(TileCost(4));
    assert_eq!(costs(&mut game), [1, 1, 4, 0, 1, 1]);
    game.entity(narrow).get_mut::<Transform>().unwrap().translation.x = 5.0 * TILE;
    assert_eq!(costs(&mut game), [1, 1, 4, 4, 1, 0]);
    game.world().despawn(wide);
    game.entity(narrow).remove::<Footprint>();
    assert_eq!(costs(&mut game), [1; 6]);
}

#[test]
fn a_ledge_is_one_way_and_no_diagonal_slips_past_a_thin_wall() {
    let mut game = Game::with("../..", TilemapType::Square, NavMap::default().with_corners(Corners::Allow));
    let tile = game.tile(game.map, at(0, 0));
    game.entity(tile).insert(ClosedEdges::default().wall(CompassOctant::East));
    assert_eq!([at(1, 0), at(1, 1)].map(|goal| game.cost(at(0, 0), goal)), [Ok(30), Ok(20)]);
    game.entity(tile).insert(ClosedEdges::default().wall(CompassOctant::East).no_entry(CompassOctant::North));
    assert_eq!(
        (game.cost(at(0, 0), at(0, 1)), game.cost(at(0, 1), at(0, 0))),
        (Ok(10), Err(PathError::Unreachable))
    );
}

const CHUNK: u32 = 8;

fn chunk(game: &mut Game, x: i32, y: i32) -> Entity {
    let position = IVec2::new(x, y).as_vec2() * CHUNK as f32 * TILE;
    game.tilemap(
        &open(CHUNK, CHUNK),
        TilemapType::Square,
        (NavLayer::of(game.map), Transform::from_translation(position.extend(0.0))),
    )
}

fn unload(game: &mut Game, chunk: Entity) {
    let tiles: Vec<Entity> = game.get::<TileStorage>(chunk).unwrap().iter().flatten().copied().collect();
    tiles.into_iter().chain([chunk]).for_each(|entity| _ = game.world().despawn(entity));
}

fn chunked_game() -> Game {
    let mut game = Game::from_app(App::new().add_plugins((
        MinimalPlugins,
        TransformPlugin,
        TilePathPlugin::default(),
        TilePathDiagnosticsPlugin,
    )));
    game.map = game.spawn(NavMap::default());
    game
}

pub fn memory(game: &mut Game) -> f64 {
    let store = game.world().resource::<DiagnosticsStore>();
    [TilePathDiagnosticsPlugin::MAP_MEMORY, TilePathDiagnosticsPlugin::SEARCH_MEMORY]
        .iter()
        .map(|path| store.get(path).unwrap().value().unwrap())
        .sum()
}

#[test]
fn a_route_through_an_unloaded_chunk_is_planned_again() {
    let mut game = chunked_game();
    let chunks = [(-1, 0), (0, 0), (1, 0), (-1, -1), (0, -1), (1, -1)].map(|(x, y)| chunk(&mut game, x, y));
    game.update();
    let unit = game.walker(Cell::new(-8, 4), 8.0);
    game.send(unit, Cell::new(15, 4));
    game.run(5);
    unload(&mut game, chunks[1]);
    let trail = game.walk(unit);
    assert!(game.cells(&trail).iter().any(|cell| cell.y < 0));
    assert!(matches!(
        game.heard(unit)[..],
        [Heard::Found(230), Heard::Found(_), Heard::Arrived(Cell { x: 15, y: 4 })]
    ));
}

#[test]
fn an_order_outlives_a_reload_of_its_whole_map() {
    let mut game = chunked_game();
    let old = chunk(&mut game, 0, 0);
    game.update();
    let unit = game.walker(at(0, 0), 4.0);
    game.send(unit, at(7, 0));
    game.run(20);
    unload(&mut game, old);
    game.run(5);
    chunk(&mut game, 0, 0);
    game.walk(unit);
    assert_eq!(game.heard(unit).last(), Some(&Heard::Arrived(Cell::new(7, 0))));
}

#[test]
fn memory_follows_what_is_loaded_however_far_the_unit_walks() {
    let mut game = chunked_game();
    // The home chunk stays loaded, far behind.
    chunk(&mut game, -3, 0);
    let mut loaded = std::collections::VecDeque::from([chunk(&mut game, 0, 0), chunk(&mut game, 1, 0)]);
    game.update();
    let unit = game.walker(at(0, 0), 60.0 * CHUNK as f32 * 1.1);
    let (mut early, mut late) = (0.0_f64, 0.0_f64);
    for x in 1..=10_000 {
        loaded.push_back(chunk(&mut game, x + 1, 0));
        game.send(unit, Cell::new(x * CHUNK as i32, 0));
        game.update();
        assert_eq!(game.status(unit), PathStatus::Arrived);
        let behind = loaded.pop_front().unwrap();
        unload(&mut game, behind);
        let peak = if x <= 100 { &mut early } else { &mut late };
        *peak = peak.max(memory(&mut game));
    }
    assert!(late <= early * 1.05, "{early} bytes grew to {late}");
}

#[test]
fn of_two_terrains_on_a_tile_the_dearer_counts() {
    let map = NavMap::default().with_terrain_blocked(Terrain(2)).with_terrain_cost(Terrain(1), 5);
    let mut game = Game::with("..", TilemapType::Square, map);
    for (x, terrain) in [(0, 2), (0, 3), (1, 1), (1, 3)] {
        game.spawn((Footprint::default().at(at(x, 0)), Terrain(terrain)));
    }
    game.update();
    assert_eq!(game.ask(|pathfinder| [0, 1].map(|x| pathfinder.at(at(x, 0)).tile_cost())), [None, Some(5)]);
}

#[test]
fn an_edit_can_be_read_while_the_schedule_does_not_run() {
    let mut game = Game::new("...");
    game.set(at(1, 0), '@');
    game.world().commands().queue(ReadMapsNow);
    game.world().flush();
    assert!(!game.ask(|pathfinder| pathfinder.at(at(0, 0)).can_reach(at(2, 0))));
}
