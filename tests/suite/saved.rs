//! Units that are saved in mid-walk go on in a new world, in which the game has spawned its maps again.

use std::path::{Path as FilePath, PathBuf};

use bevy::{
    asset::LoadState,
    ecs::entity::EntityHashMap,
    math::CompassOctant,
    prelude::*,
    world_serialization::{DynamicWorld, DynamicWorldBuilder, WorldSerializationPlugin},
};
use bevy_tilepath::prelude::*;

use crate::game::{Game, Heard, at, nav_tiles, picture};

const HALL: &str = "........../........../@@@@@@@.../........../..........";
const CELLAR: &str = "....../.@@@@./......";

/// Where each unit of [`castle_in_mid_walk`] ends.
const GOALS: [(&str, &str, (u32, u32)); 8] = [
    ("walker", "hall", (0, 4)),
    ("smooth", "hall", (1, 3)),
    ("ogre", "hall", (2, 3)),
    ("guard", "hall", (4, 4)),
    ("looter", "hall", (5, 4)),
    ("climber", "cellar", (5, 2)),
    ("previewed", "hall", (6, 3)),
    ("scripted", "hall", (3, 3)),
];

fn new_game() -> Game {
    let mut app = App::new();
    app.add_plugins((MinimalPlugins, TransformPlugin, TilePathPlugin::default()));
    app.register_type::<Name>();
    Game::from_app(&mut app)
}

fn spawn_maps(game: &mut Game) {
    game.map = game.tilemap(HALL, default(), (NavMap::default(), Name::new("hall")));
    game.tilemap(
        CELLAR,
        default(),
        (NavMap::default(), Name::new("cellar"), Transform::from_xyz(0.0, -200.0, 0.0)),
    );
}

fn named(game: &mut Game, name: &str) -> Entity {
    let mut names = game.world().query::<(Entity, &Name)>();
    names.iter(game.world()).find(|(_, other)| other.as_str() == name).unwrap().0
}

/// The same for the units that format 0.2 added.
const LATER_GOALS: [(&str, (u32, u32)); 4] =
    [("scout", (9, 4)), ("courier", (8, 4)), ("archer", (8, 2)), ("marcher", (5, 0))];

/// Adds each component and each setting of an order that is new in format 0.2.
fn add_game_rules(game: &mut Game) {
    let hall = game.map;
    let mut fog = Overlay::hidden();
    fog.set_cost(at(8, 2), Some(9));
    let fog = game.spawn((Name::new("fog"), fog, OnMap(hall)));
    let ford = EdgeTerrain::default().across(CompassOctant::South, Terrain(1));
    game.spawn((Name::new("ford"), Footprint::default().at(at(9, 3)), ford, OnMap(hall)));
    game.spawn((Name::new("smoke"), Footprint::new(2, 1).at(at(7, 2)), Sight::Opaque, OnMap(hall)));
    let [scout, courier, archer, marcher] = LATER_GOALS.map(|(name, _)| {
        let unit = game.walker((hall, at(0, 0)), 7.0);
        game.entity(unit).insert((Name::new(name), OnMap(hall), FollowPath::new(7.0).turning_mid_step())).id()
    });
    let profile = Profile::default().with_overlay(fog).with_edge_cost(Terrain(1), 2).with_transition_cost(
        Terrain(0),
        Terrain(1),
        3,
    );
    game.entity(scout).insert((profile, PathRequest::to(at(9, 4))));
    game.send(courier, PathRequest::to(at(5, 1)).then(PathRequest::to(at(8, 4)).keep_following()));
    game.send(
        archer,
        PathRequest::to(at(9, 4))
            .within_sight(3)
            .with_rules(QueryRules::default().no_stopping([at(8, 1), at(7, 2)])),
    );
    game.entity(marcher).insert((Turns::new(50), PathRequest::to(at(9, 0))));
}

fn assert_game_rules_hold(mut game: Game) {
    let units = LATER_GOALS.map(|(name, _)| named(&mut game, name));
    game.run(400);
    let ends = units.map(|unit| (game.ask(|ask| ask.at_unit(unit).unwrap().cell()), game.status(unit)));
    let statuses = [PathStatus::Arrived, PathStatus::Resting, PathStatus::Arrived, PathStatus::Resting];
    assert_eq!(
        ends,
        std::array::from_fn(|unit| (at(LATER_GOALS[unit].1.0, LATER_GOALS[unit].1.1).into(), statuses[unit]))
    );
    assert_eq!(game.ask(|ask| ask.at_unit(units[0])?.path_to(at(8, 2))).map(|path| path.cost()), Ok(104));
    assert_eq!(game.get::<Turns>(units[3]).map(|turns| turns.left()), Some(0));
}

fn castle_in_mid_walk() -> Game {
    let mut game = new_game();
    spawn_maps(&mut game);
    let (hall, cellar) = (game.map, named(&mut game, "cellar"));
    game.spawn((Name::new("stairs"), Link::two_way((hall, at(9, 0)), (cellar, at(0, 0)), 20)));
    let chest = game.spawn((Name::new("chest"), Footprint::default().at(at(5, 4)), OnMap(hall)));
    game.spawn((Name::new("scent"), FlowField::to(chest).with_max_cost(500), OnMap(hall)));
    game.spawn((Name::new("yard"), nav_tiles(".3/@a")));
    game.update();

    let units = GOALS.map(|(name, map, (x, y))| {
        let (unit, map) = (game.walker((hall, at(0, 0)), 7.0), named(&mut game, map));
        game.entity(unit).insert((Name::new(name), OnMap(hall)));
        (unit, PathRequest::to((map, at(x, y))))
    });
    let [walker, smooth, ogre, guard, looter, climber, previewed, scripted] = units;
    game.entity(walker.0).insert((walker.1.or_wait(std::time::Duration::MAX), GoalMap(hall)));
    game.send(smooth.0, smooth.1.smoothed(0.3));
    game.entity(ogre.0).insert((ogre.1, Profile::default().with_size(2), Transform::from_xyz(8.0, 8.0, 0.0)));
    game.entity(guard.0).insert((guard.1, Occupant::default().on_team(2).trading_places()));
    game.send(looter.0, chest);
    game.send(climber.0, climber.1.with_rules(QueryRules::default().block([(cellar, at(1, 0))])));
    let preview =
        |game: &mut Game, request| game.ask(|ask| ask.at((hall, at(0, 0))).path_to(request)).unwrap();
    let paths = [previewed.1.clone(), scripted.1].map(|request| preview(&mut game, request));
    game.entity(previewed.0).insert((previewed.1, paths[0].clone()));
    game.entity(scripted.0).insert(paths[1].clone());
    add_game_rules(&mut game);
    game.run(21);
    game
}

/// Saves all that has a name. Of a map it saves only the name, by which to know it again.
fn save(game: &mut Game) -> String {
    let mut query = game.world().query_filtered::<(Entity, Has<NavMap>), With<Name>>();
    let (maps, others): (Vec<_>, Vec<_>) = query.iter(game.world()).partition(|&(_, is_map)| is_map);
    let (world, registry) = (game.app.world(), game.app.world().resource::<AppTypeRegistry>().read());
    let extract = |builder: DynamicWorldBuilder, entities: Vec<(Entity, bool)>| {
        builder.extract_entities(entities.into_iter().map(|(entity, _)| entity)).build()
    };
    let builder = || DynamicWorldBuilder::from_world(world, &registry);
    let mut scene = extract(builder(), others);
    scene.entities.extend(extract(builder().deny_all().allow_component::<Name>(), maps).entities);
    scene.serialize(&registry).unwrap()
}

fn write(name: &str, scene: &str) -> PathBuf {
    let file = FilePath::new(env!("CARGO_TARGET_TMPDIR")).join(format!("{name}.scn.ron"));
    std::fs::write(&file, scene).unwrap();
    file
}

fn read(file: &FilePath, game: &mut Game) -> DynamicWorld {
    let mut app = App::new();
    app.insert_resource(game.world().resource::<AppTypeRegistry>().clone());
    let assets = AssetPlugin { file_path: file.parent().unwrap().display().to_string(), ..default() };
    app.add_plugins((MinimalPlugins, assets, WorldSerializationPlugin));
    let server = app.world().resource::<AssetServer>().clone();
    let scene: Handle<DynamicWorld> = server.load(file.file_name().unwrap().display().to_string());
    loop {
        app.update();
        match server.load_state(&scene) {
            LoadState::Loaded => {
                return app.world_mut().resource_mut::<Assets<DynamicWorld>>().remove(&scene).unwrap();
            }
            LoadState::Failed(error) => panic!("{error}"),
            _ => std::thread::yield_now(),
        }
    }
}

/// A new world with the castle's maps and a scene, whose components come in their order or the reverse.
fn load_castle(file: &FilePath, is_reversed: bool) -> Game {
    let mut game = new_game();
    // No id is what it was.
    (0..200).for_each(|_| _ = game.spawn(()));
    spawn_maps(&mut game);
    let (mut scene, mut ids) = (read(file, &mut game), EntityHashMap::default());
    for saved in &mut scene.entities {
        if let [only] = &saved.components[..] {
            ids.insert(saved.entity, named(&mut game, &Name::from_reflect(&**only).unwrap()));
        } else if is_reversed {
            saved.components.reverse();
        }
    }
    scene.write_to_world(game.world(), &mut ids).unwrap();
    game
}

fn assert_all_arrive(mut game: Game) {
    let units = GOALS.map(|(name, ..)| named(&mut game, name));
    let position = |game: &Game, unit| game.get::<Transform>(unit).unwrap().translation;
    let saved = units.map(|unit| position(&game, unit));
    game.run(3);
    for (unit, saved) in units.into_iter().zip(saved) {
        let name = game.get::<Name>(unit).unwrap();
        assert!((0.1..6.0).contains(&position(&game, unit).distance(saved)), "{name} stands, or has jumped");
        assert_eq!(
            game.get::<PathRequest>(unit).is_some(),
            name.as_str() != "scripted",
            "the order of {name}"
        );
    }
    game.run_until(|game| units.iter().all(|&unit| game.has_ended(unit)));
    for (unit, (name, map, (x, y))) in units.into_iter().zip(GOALS) {
        assert_eq!(game.heard(unit).last(), Some(&Heard::Arrived(at(x, y).into())), "{name}");
        assert_eq!(game.get(unit).copied(), Some(OnMap(named(&mut game, map))));
    }
    let scent = named(&mut game, "scent");
    assert_eq!(game.ask(|pathfinder| pathfinder.flow(scent).unwrap().cost_from(at(0, 4))), Some(50));
}

#[test]
fn units_saved_in_mid_walk_go_on_and_arrive() {
    let file = write("castle", &save(&mut castle_in_mid_walk()));
    for is_reversed in [false, true] {
        assert_all_arrive(load_castle(&file, is_reversed));
        assert_game_rules_hold(load_castle(&file, is_reversed));
    }
}

#[test]
fn an_occupant_keeps_its_team_and_its_manners_through_a_save() {
    let mut game = castle_in_mid_walk();
    let guard = named(&mut game, "guard");
    game.entity(guard).insert(Occupant::default().on_team(3).trading_places());
    let mut loaded = load_castle(&write("teams", &save(&mut game)), false);
    let guard = named(&mut loaded, "guard");
    assert_eq!(loaded.get::<Occupant>(guard).map(|guard| (guard.team, guard.trades_places)), Some((3, true)));
}

/// Each file is what `units_saved_in_mid_walk_go_on_and_arrive` wrote in that version. Never change one.
#[test]
fn a_scene_from_each_version_still_opens() {
    for version in ["0.1", "0.2"] {
        let file = FilePath::new(env!("CARGO_MANIFEST_DIR"))
            .join(format!("tests/fixtures/castle-{version}.scn.ron"));
        assert_all_arrive(load_castle(&file, false));
        if version != "0.1" {
            assert_game_rules_hold(load_castle(&file, false));
        }
    }
}

#[test]
fn plain_data_is_saved_with_its_shape_and_its_edges() {
    use bevy_ecs_tilemap::prelude::*;
    let mut tiles = nav_tiles(".3../.@ a");
    tiles.set_edges(at(2, 0), ClosedEdges::default().wall(CompassOctant::East));
    let shape = (TilemapType::Hexagon(HexCoordSystem::RowOdd), TilemapGridSize::new(20.0, 30.0));
    let mut old = new_game();
    let settings = NavMap::default()
        .with_edge_cost(Terrain(2), 3)
        .with_transition_cost(Terrain(1), Terrain(0), 2)
        .with_terrain_sight(Terrain(1), Sight::Opaque);
    let map = old.spawn((settings.clone(), tiles.clone(), shape));
    old.update();
    let registry = old.world().resource::<AppTypeRegistry>().clone();
    let scene = DynamicWorldBuilder::from_world(old.world(), &registry.read()).extract_entity(map).build();
    let file = write("plain-data", &scene.serialize(&registry.read()).unwrap());

    let mut game = new_game();
    read(&file, &mut game).write_to_world(game.world(), &mut default()).unwrap();
    game.update();
    assert_eq!(
        game.world().query::<(&NavTiles, &NavMap)>().single(game.app.world()).unwrap(),
        (&tiles, &settings)
    );
    assert_eq!(game.centre(at(1, 1)), old.centre(at(1, 1)));
    assert_eq!(game.cost(at(0, 0), at(2, 0)), Ok(40));
    assert_eq!(game.cost(at(0, 0), at(3, 0)), Err(PathError::Unreachable));
}

#[test]
fn a_loaded_order_is_planned_on_the_map_as_it_is_now() {
    let mut game = load_castle(&write("rebuilt", &save(&mut castle_in_mid_walk())), false);
    game.set(at(2, 2), '.');
    let walker = named(&mut game, "walker");
    game.update();
    assert!(game.get::<Path>(walker).unwrap().tiles().any(|tile| tile == at(2, 2)));
}

#[test]
fn a_game_with_one_map_need_not_save_it_and_may_spawn_it_later() {
    let mut old = new_game().with_map(HALL, default(), default());
    let unit = old.walker(at(0, 0), 7.0);
    old.entity(unit).insert((Name::new("walker"), PathRequest::to(at(0, 4))));
    old.run(21);

    let mut game = new_game();
    read(&write("one-map", &save(&mut old)), &mut game).write_to_world(game.world(), &mut default()).unwrap();
    let unit = named(&mut game, "walker");
    game.run(5);
    assert_eq!(game.status(unit), PathStatus::Searching);
    let mut game = game.with_map(HALL, default(), default());
    game.walk(unit);
    assert_eq!(game.heard(unit).last(), Some(&Heard::Arrived(at(0, 4).into())));
}

#[test]
fn a_loaded_unit_does_not_go_back_to_the_start_that_its_request_names() {
    let mut game = Game::new("........");
    let (unit, request) = (game.walker(at(0, 0), 4.0), PathRequest::to(at(7, 0)).starting_at(at(0, 0)));
    game.send(unit, request.clone());
    game.run(50);
    let path = game.get::<Path>(unit).unwrap().clone();
    let [first, second] = [(); 2].map(|()| game.walker(at(3, 0), 4.0));
    game.entity(first).insert(path.clone()).insert(request.clone());
    game.entity(second).insert(request).insert(path);
    game.run(2);
    assert_eq!([first, second].map(|unit| game.heard(unit)), [[Heard::Found(40)], [Heard::Found(40)]]);
}

#[test]
fn a_unit_that_is_saved_on_its_way_through_another_map_keeps_its_goal() {
    let mut game = new_game();
    spawn_maps(&mut game);
    let (hall, cellar) = (game.map, named(&mut game, "cellar"));
    game.spawn((Name::new("down"), Link::one_way((hall, at(0, 0)), (cellar, at(0, 0)), 10)));
    game.spawn((Name::new("up"), Link::one_way((cellar, at(4, 0)), (hall, at(0, 3)), 10)));
    game.update();
    let unit = game.walker((hall, at(0, 0)), 4.0);
    game.entity(unit).insert((Name::new("walker"), OnMap(hall), PathRequest::to(at(0, 4))));
    game.run(20);
    assert_eq!(game.get(unit), Some(&OnMap(cellar)));
    let file = write("cellar", &save(&mut game));
    for is_reversed in [false, true] {
        let mut game = load_castle(&file, is_reversed);
        let unit = named(&mut game, "walker");
        game.walk(unit);
        assert_eq!(game.heard(unit).last(), Some(&Heard::Arrived(at(0, 4).into())));
    }
}

#[test]
fn units_that_are_saved_on_a_patch_go_on_and_arrive() {
    let field = |has_wall| picture(60, 100, |x, y| if has_wall && x == 8 && y % 4 > 0 { '@' } else { '.' });
    let mut old = new_game().with_map(&field(false), default(), default());
    let units: Vec<Entity> = (0..100).map(|row| old.walker(at(0, row), 20.0)).collect();
    for (&unit, row) in units.iter().zip(0..) {
        old.entity(unit).insert((Name::new(row.to_string()), PathRequest::to(at(59, row))));
    }
    old.run(2);
    old.set_budget(20);
    (0..100).filter(|y| y % 4 > 0).for_each(|y| old.set(at(8, y), '@'));
    old.run_until(|game| {
        units.iter().any(|&unit| game.get::<Path>(unit).is_some_and(|path| !path.is_cheapest()))
    });

    let mut game = new_game().with_map(&field(true), default(), default());
    read(&write("patched", &save(&mut old)), &mut game).write_to_world(game.world(), &mut default()).unwrap();
    for row in 0..100 {
        let unit = named(&mut game, &row.to_string());
        game.run_until(|game| game.has_ended(unit));
        assert_eq!(game.heard(unit).last(), Some(&Heard::Arrived(at(59, row).into())));
    }
}
