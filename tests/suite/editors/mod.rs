//! Maps from Tiled and LDtk, through their real loaders, with no window and no GPU.
//!
//! The ignored tests read other people's maps from the folder in `TILEPATH_EDITOR_MAPS`.

mod ldtk_files;
mod samples;
mod tiled_files;

use std::{collections::BTreeMap, fs, path::PathBuf, thread, time::Duration};

use bevy::{
    app::{SubApp, TerminalCtrlCHandlerPlugin},
    extract::sync_world::SyncWorldPlugin,
    log::LogPlugin,
    prelude::*,
    render::{RenderApp, RenderPlugin, settings::WgpuSettings},
    sprite_render::SpriteRenderPlugin,
    window::ExitCondition,
    winit::WinitPlugin,
};
use bevy_ecs_ldtk::{ldtk::Level, prelude::*};
use bevy_ecs_tiled::prelude::{tiled, *};
use bevy_tilepath::prelude::*;

use crate::game::{Game, Heard, picture};

/// The middle of each tile in the world, and what the file says that it costs.
type Survey = Vec<(Vec2, Option<u8>)>;

fn game_in(assets: PathBuf) -> Game {
    let render_creation = WgpuSettings { backends: None, ..default() }.into();
    let engine = DefaultPlugins
        .set(AssetPlugin { file_path: assets.to_str().unwrap().into(), ..default() })
        .set(RenderPlugin { render_creation, ..default() })
        .set(WindowPlugin { primary_window: None, exit_condition: ExitCondition::DontExit, ..default() })
        .disable::<WinitPlugin>()
        // Without a camera, it would cut a repeating image layer into slices until memory ran out.
        .disable::<SpriteRenderPlugin>()
        .disable::<LogPlugin>()
        .disable::<TerminalCtrlCHandlerPlugin>();
    let mut app = App::new();
    app.add_plugins(engine);
    if !app.is_plugin_added::<SyncWorldPlugin<RenderApp>>() {
        app.add_plugins(SyncWorldPlugin::<RenderApp>::default());
    }
    // `TilemapPlugin` insists on a render app, but only while it is being added.
    app.insert_sub_app(RenderApp, SubApp::new());
    app.add_plugins((TiledPlugin::default(), LdtkPlugin, TilePathPlugin::default()));
    app.remove_sub_app(RenderApp);
    Game::from_app(&mut app)
}

fn our_game() -> Game {
    game_in(PathBuf::from(env!("CARGO_MANIFEST_DIR")).join("assets"))
}

/// A game whose assets are these files, and the image `tiles.png`.
fn game_with(files: &[(&str, String)]) -> Game {
    let name = thread::current().name().unwrap().replace(':', "-");
    let folder = PathBuf::from(env!("CARGO_TARGET_TMPDIR")).join(name);
    fs::create_dir_all(&folder).unwrap();
    fs::write(folder.join("tiles.png"), include_bytes!("../../../assets/tiles/square.png")).unwrap();
    files.iter().for_each(|(name, text)| fs::write(folder.join(name), text).unwrap());
    game_in(folder)
}

fn their_folder(editor: &str) -> PathBuf {
    let folder = std::env::var_os("TILEPATH_EDITOR_MAPS").expect("TILEPATH_EDITOR_MAPS names a folder");
    fs::canonicalize(folder).unwrap().join(editor)
}

fn files_in(folder: PathBuf, extension: &str) -> Vec<PathBuf> {
    let entries = fs::read_dir(folder).unwrap().map(|entry| entry.unwrap().path());
    let files = entries.flat_map(|path| if path.is_dir() { files_in(path, extension) } else { vec![path] });
    files.filter(|file| file.extension().is_some_and(|other| other == extension)).collect()
}

impl Game {
    /// Files are read on other threads, which need real time.
    #[track_caller]
    fn wait_for(&mut self, mut is_done: impl FnMut(&mut Self) -> bool) {
        self.run_until(|game| {
            thread::sleep(Duration::from_millis(1));
            is_done(game)
        });
    }

    fn load<A: Asset>(&mut self, file: impl Into<PathBuf>) -> Handle<A> {
        let server = self.world().resource::<AssetServer>().clone();
        let handle = server.load(file.into());
        self.wait_for(|_| server.is_loaded_with_dependencies(&handle));
        handle
    }

    fn spawn_map(&mut self, bundle: impl Bundle) {
        self.map = self.spawn(bundle);
        self.run(5);
    }

    /// What a map costs at the centres of cells of 16 px, from the origin on. Unlike other pictures,
    /// its rows run from the top, as they do in the editors' files.
    fn view(&mut self, map: Entity, width: u32, height: u32) -> String {
        self.update();
        self.ask(|pathfinder| {
            picture(width, height, |x, y| {
                let centre = UVec2::new(x, height - 1 - y).as_vec2() * 16.0 + 8.0;
                match pathfinder.tile_on(map, centre).map(|cell| pathfinder.at((map, cell)).tile_cost()) {
                    None => ' ',
                    Some(None) => '@',
                    Some(Some(1)) => '.',
                    Some(Some(cost)) => (b'0' + cost).into(),
                }
            })
        })
    }

    fn layers(&mut self) -> Vec<Entity> {
        self.world()
            .query_filtered::<Entity, (With<NavLayer>, With<TileStorage>)>()
            .iter(self.app.world())
            .collect()
    }

    fn stand(&mut self, position: Vec2, speed: f32) -> Entity {
        self.spawn((Transform::from_translation(position.extend(5.0)), FollowPath::new(speed)))
    }

    #[track_caller]
    fn assert_arrived_on(&self, unit: Entity, centre: Vec2) {
        assert_eq!(self.status(unit), PathStatus::Arrived);
        assert!(self.position(unit).distance(centre) < 0.01, "{} is not {centre}", self.position(unit));
    }

    /// Checks every tile, and then clicks off centre on the far end of the map's longest trip.
    fn check_and_cross(&mut self, survey: &Survey) {
        let open = || survey.iter().filter(|tile| tile.1.is_some()).map(|tile| tile.0);
        let (start, goal) = self.ask(|pathfinder| {
            let at = |position| pathfinder.at(pathfinder.tile_at(position).unwrap());
            for &(position, cost) in survey {
                assert_eq!(at(position).tile_cost(), cost, "at {position}");
            }
            let trips = open().flat_map(|start| open().map(move |goal| (start, goal)));
            trips
                .filter(|&(start, goal)| at(start).can_reach(goal))
                .max_by_key(|&(start, goal)| start.distance(goal) as u32)
                .unwrap()
        });
        let unit = self.stand(start, 10.0);
        self.send(unit, goal + Vec2::new(3.0, -2.0));
        let trail = self.walk(unit);
        self.assert_arrived_on(unit, goal);
        let cells = self.cells(&trail);
        assert!(cells.len() > 2, "the trip was only {cells:?}");
        assert!(self.ask(|pathfinder| cells.iter().all(|&cell| pathfinder.at(cell).tile_cost().is_some())));
    }
}

/// The rule for Tiled maps: a tile with the property `Resource` costs 9. Otherwise tile id 4 is
/// blocked, and an odd id costs as much as it says. Other tiles cost 20 in `Tile Layer 2` and 30 in
/// the group `Parent`, and elsewhere say nothing. A cell without a tile is blocked.
fn tiled_rules(file: &tiled::Map) -> TiledNav {
    let rules = TiledNav::default()
        .with_property("Resource", Ground::Cost(9))
        .with_layer("Tile Layer 2", Ground::Cost(20))
        .with_layer("Parent", Ground::Cost(30));
    let rules = file.layers().fold(rules, without_objects);
    file.tilesets().iter().fold(rules, |rules, tileset| {
        let rules = rules.with_tile_ids(&tileset.name, [4], Ground::Blocked);
        let odd = (1..255).step_by(2);
        odd.fold(rules, |rules, id| rules.with_tile_ids(&tileset.name, [id], Ground::Cost(id as u8)))
    })
}

fn without_objects(rules: TiledNav, layer: tiled::Layer) -> TiledNav {
    match layer.layer_type() {
        tiled::LayerType::Objects(_) => rules.without_layer(&layer.name),
        tiled::LayerType::Group(group) => group.layers().fold(rules, without_objects),
        _ => rules,
    }
}

/// Applies that rule to the file's own data, from the bottom layer up. Cells are the file's x and y.
fn read_tiled_layer(
    layer: tiled::Layer,
    inherited: Option<u8>,
    costs: &mut BTreeMap<(i32, i32), Option<u8>>,
) {
    let layer_cost = match layer.name.as_str() {
        "Tile Layer 2" => Some(20),
        "Parent" => Some(30),
        _ => inherited,
    };
    if let Some(group) = layer.as_group_layer() {
        group.layers().for_each(|layer| read_tiled_layer(layer, layer_cost, costs));
    }
    let Some(tiles) = layer.as_tile_layer() else { return };
    for (x, y) in (-64..64).flat_map(|x| (-64..64).map(move |y| (x, y))) {
        let Some(tile) = tiles.get_tile(x, y) else { continue };
        let cost = costs.entry((x, y)).or_insert(Some(1));
        *cost = match tile.id() {
            _ if tile.get_tile().unwrap().properties.contains_key("Resource") => Some(9),
            4 => None,
            id if id % 2 == 1 => Some(id as u8),
            _ => layer_cost.or(*cost),
        };
    }
}

fn survey_tiled(game: &mut Game, file: &tiled::Map) -> Survey {
    let mut costs = BTreeMap::new();
    file.layers().for_each(|layer| read_tiled_layer(layer, None, &mut costs));
    // An infinite map begins with its top left chunk.
    let least = costs.keys().map(|&cell| IVec2::from(cell)).fold(IVec2::MAX, IVec2::min);
    let corner = if file.infinite() { least.div_euclid(IVec2::splat(16)) * 16 } else { IVec2::ZERO };

    // A tilemap's own transform moves its art off the grid.
    let (tilemap, transform) = (game.layers()[0], *game.get::<GlobalTransform>(game.map).unwrap());
    let tilemap = game.entity(tilemap);
    let (size, grid_size, tile_size, kind, anchor) =
        tilemap
            .components::<(&TilemapSize, &TilemapGridSize, &TilemapTileSize, &TilemapType, &TilemapAnchor)>();
    let tiles = (0..size.x).flat_map(|x| (0..size.y).map(move |y| TilePos::new(x, y)));
    let survey = tiles.map(|tile| {
        let centre = tile.center_in_world(size, grid_size, tile_size, kind, anchor);
        let in_file = corner + UVec2::new(tile.x, size.y - 1 - tile.y).as_ivec2();
        (transform.transform_point(centre.extend(0.0)).truncate(), costs.remove(&in_file.into()).flatten())
    });
    let survey = survey.collect();
    assert!(costs.is_empty(), "the loader left out {costs:?}");
    survey
}

#[test]
#[ignore = "needs TILEPATH_EDITOR_MAPS"]
fn every_tiled_map_is_walked_as_its_tile_ids_say() {
    let folder = their_folder("tiled");
    let files = files_in(folder.clone(), "tmx");
    assert!(!files.is_empty());
    for path in files {
        println!("{}", path.display());
        let mut game = game_in(folder.clone());
        let handle: Handle<TiledMapAsset> = game.load(path.strip_prefix(&folder).unwrap());
        let file = game.world().resource::<Assets<TiledMapAsset>>().get(&handle).unwrap().map.clone();
        let placing = (TilemapAnchor::Center, Transform::from_xyz(70.0, -30.0, 0.0));
        game.spawn_map((TiledMap(handle), tiled_rules(&file), placing));
        let survey = survey_tiled(&mut game, &file);
        game.check_and_cross(&survey);
    }
}

/// A game's own bundle for a value, which takes the place of `IntGridCell`.
#[derive(Bundle, Default)]
struct Wall {
    name: Name,
}

impl LdtkIntCell for Wall {
    fn bundle_int_cell(_: IntGridCell, _: &LayerInstance) -> Self {
        Self::default()
    }
}

/// Spawns the chosen levels where the editor has them, under the rule that value 1 of `layer` is a
/// wall, and all else plain ground.
fn spawn_levels(game: &mut Game, project: &Handle<LdtkProject>, levels: &[Level], layer: &str) -> Survey {
    game.app.register_ldtk_int_cell::<Wall>(1).insert_resource(LdtkSettings {
        level_spawn_behavior: LevelSpawnBehavior::UseWorldTranslation { load_level_neighbors: false },
        ..default()
    });
    let level_set = LevelSet::from_iids(levels.iter().map(|level| level.iid.clone()));
    let world = LdtkWorldBundle { ldtk_handle: project.clone().into(), level_set, ..default() };
    game.spawn_map((world, LdtkNav::default().with_value(layer, 1, Ground::Blocked)));
    levels.iter().flat_map(|level| survey_level(level, layer)).collect()
}

fn survey_level(level: &Level, layer: &str) -> Survey {
    let grid = level.layer_instances.iter().flatten().find(|other| other.identifier == layer).unwrap();
    let cells = (0..).zip(&grid.int_grid_csv).map(|(index, &value)| {
        let from_corner = IVec2::new(index % grid.c_wid, index / grid.c_wid) * grid.grid_size;
        let centre = IVec2::new(level.world_x, level.world_y) + from_corner + grid.grid_size / 2;
        (centre.as_vec2() * Vec2::new(1.0, -1.0), (value != 1).then_some(1))
    });
    cells.collect()
}

fn load_project(game: &mut Game, file: impl Into<PathBuf>) -> (Handle<LdtkProject>, Vec<Level>) {
    let project = game.load(file);
    let projects = game.world().resource::<Assets<LdtkProject>>();
    let levels = projects.get(&project).unwrap().iter_raw_levels().cloned().collect();
    (project, levels)
}

#[test]
#[ignore = "needs TILEPATH_EDITOR_MAPS"]
fn every_ldtk_level_is_walked_as_its_int_grid_says() {
    let files = files_in(their_folder("ldtk"), "ldtk");
    assert!(!files.is_empty());
    for path in files {
        let mut game = game_in(their_folder("ldtk"));
        let (project, levels) = load_project(&mut game, path.file_name().unwrap());
        for level in levels {
            println!("{} of {}", level.identifier, path.display());
            let survey = spawn_levels(&mut game, &project, &[level], "Walls");
            game.check_and_cross(&survey);
            game.entity(game.map).despawn();
        }
    }
}

fn assert_crosses_levels(mut game: Game, file: &str, layer: &str) {
    let (project, levels) = load_project(&mut game, file);
    let survey = spawn_levels(&mut game, &project, &levels, layer);
    game.check_and_cross(&survey);
    let path = game.world().resource::<crate::game::History>().last_path.clone().unwrap();
    let [first, last] = [path.steps().next().unwrap(), path.end()].map(|step| {
        let centre = game.centre(step);
        let holds_it = |level| survey_level(level, layer).iter().any(|tile| tile.0.distance(centre) < 0.01);
        levels.iter().position(holds_it).unwrap()
    });
    assert_ne!(first, last);
}

#[test]
#[ignore = "needs TILEPATH_EDITOR_MAPS"]
fn a_route_passes_between_the_levels_of_collectathon() {
    assert_crosses_levels(game_in(their_folder("ldtk")), "collectathon.ldtk", "Walls");
}

#[test]
fn a_route_passes_between_the_levels_of_the_dungeon() {
    assert_crosses_levels(our_game(), DUNGEON, "Terrain");
}

const VILLAGE: &str = "maps/village.tmx";
const DUNGEON: &str = "maps/dungeon.ldtk";

fn village(rules: TiledNav) -> (Game, impl Bundle) {
    let mut game = our_game();
    let map = TiledMap(game.load(VILLAGE));
    (game, (map, TilemapAnchor::BottomLeft, rules))
}

#[test]
fn properties_and_layers_describe_the_village() {
    let (mut game, map) = village(TiledNav::default().with_layer("Walls", Ground::Blocked));
    game.spawn_map(map);
    let [forest, water, bridge, wall] = [(0, 19), (20, 19), (20, 15), (24, 19)]
        .map(|(x, y)| game.ask(|map| map.at(Cell::new(x, y)).tile_cost()));
    assert_eq!([forest, water, bridge, wall], [Some(5), None, Some(1), None]);
}

#[test]
fn a_layer_that_is_left_out_has_no_say() {
    let (mut game, map) = village(TiledNav::default().without_layer("Bridges"));
    game.spawn_map(map);
    assert_eq!(game.cost(Cell::new(0, 7), Cell::new(37, 7)), Err(PathError::Unreachable));
}

fn assert_reload_keeps_order(mut game: Game, file: &'static str, start: Vec2, goal: Vec2) {
    let unit = game.stand(start, 5.0);
    game.send(unit, goal);
    game.run(30);
    assert_eq!(game.status(unit), PathStatus::Walking);

    // However long the file takes to read, the unit is still on its way.
    game.entity(unit).get_mut::<FollowPath>().unwrap().speed = 0.01;
    let old = game.layers();
    game.world().resource::<AssetServer>().reload(file);
    game.wait_for(|game| game.layers().iter().any(|layer| !old.contains(layer)));
    game.entity(unit).get_mut::<FollowPath>().unwrap().speed = 5.0;

    let trail = game.walk(unit);
    assert!(
        !game.heard(unit).iter().any(|heard| matches!(heard, Heard::Failed(_))),
        "{:?}",
        game.heard(unit)
    );
    game.assert_arrived_on(unit, goal);
    let cells = game.cells(&trail);
    assert!(game.ask(|pathfinder| cells.iter().all(|&cell| pathfinder.at(cell).tile_cost().is_some())));
    assert_eq!(game.layers().len(), old.len());
}

#[test]
fn an_order_outlives_a_tiled_reload() {
    let (mut game, map) = village(TiledNav::default().with_layer("Walls", Ground::Blocked));
    game.spawn_map(map);
    assert_reload_keeps_order(game, VILLAGE, Vec2::new(4.5, 14.5) * 32.0, Vec2::new(34.5, 11.5) * 32.0);
}

#[test]
fn an_order_outlives_an_ldtk_reload() {
    let mut game = our_game();
    let (project, levels) = load_project(&mut game, DUNGEON);
    let survey = spawn_levels(&mut game, &project, &levels, "Terrain");
    let mut open = survey.iter().filter(|tile| tile.1.is_some()).map(|tile| tile.0);
    assert_reload_keeps_order(game, DUNGEON, open.next().unwrap(), open.next_back().unwrap());
}

#[test]
fn unknown_tiled_names_are_listed_with_those_that_exist() {
    let rules = TiledNav::default()
        .with_layer("Wals", Ground::Blocked)
        .with_layer("Ground", Ground::Cost(2))
        .with_property("solid", Ground::Blocked)
        .with_tile_ids("town", [7], Ground::Blocked);
    let (mut game, map) = village(rules);
    assert_eq!(
        game.logs(|game| game.spawn_map(map)),
        [
            r#"There is no Tiled layer named "Wals". Those that exist are {"Bridges", "Doors", "Ground", "Obstacles", "Walls"}."#,
            r#"There is no Tiled property named "solid". Those that exist are {"blocked", "cost", "leads_to"}."#,
            r#"There is no Tiled tileset named "town". Those that exist are {"village"}."#,
        ]
    );
}

#[test]
fn unknown_ldtk_names_are_listed_with_those_that_exist() {
    let mut game = our_game();
    let ldtk_handle = game.load::<LdtkProject>(DUNGEON).into();
    let rules =
        LdtkNav::default().with_value("Walls", 1, Ground::Blocked).with_value("Terrain", 9, Ground::Blocked);
    game.world().insert_resource(LevelSelection::index(0));
    assert_eq!(
        game.logs(|game| game.spawn_map((LdtkWorldBundle { ldtk_handle, ..default() }, rules))),
        [
            r#"There is no LDtk IntGrid layer named "Walls". Those that exist are {"Terrain"}."#,
            r#"The LDtk layer "Terrain" has no value 9. Those that exist are [1, 2, 3]."#,
        ]
    );
}
