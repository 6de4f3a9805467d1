//! Small LDtk projects, which are the dungeon with other levels. Their pictures run from the top row down.

use bevy::{ecs::entity_disabling::Disabled, prelude::*};
use bevy_ecs_ldtk::prelude::*;
use bevy_tilepath::prelude::*;
use serde_json::{Value, json};

use super::{Wall, game_with};
use crate::game::{Game, at};

fn dungeon() -> Value {
    serde_json::from_str(include_str!("../../../assets/maps/dungeon.ldtk")).unwrap()
}

fn with(mut value: Value, fields: Value) -> Value {
    value.as_object_mut().unwrap().extend(fields.as_object().unwrap().clone());
    value
}

/// A layer of the IntGrid values in a picture, where `.` is 0.
fn int_grid(name: &str, picture: &str) -> Value {
    let values: Vec<u32> =
        picture.replace('/', "").chars().map(|value| value.to_digit(10).unwrap_or(0)).collect();
    let height = picture.split('/').count();
    let fields = json!({
        "__identifier": name, "iid": name, "__gridSize": 16, "__cWid": values.len() / height, "__cHei": height, "intGridCsv": values
    });
    with(dungeon()["levels"][0]["layerInstances"][1].take(), fields)
}

/// Paints a tile over each cell of the top row.
fn painted(layer: Value) -> Value {
    let tile = |x| json!({"px": [x * 16, 0], "src": [0, 0], "f": 0, "t": 0, "d": [0], "a": 1});
    let tiles: Vec<Value> = (0..layer["__cWid"].as_u64().unwrap()).map(tile).collect();
    with(layer, json!({"__tilesetDefUid": 1, "autoLayerTiles": tiles}))
}

fn entities(instances: &[Value]) -> Value {
    with(
        dungeon()["levels"][0]["layerInstances"][0].take(),
        json!({"__gridSize": 16, "entityInstances": instances}),
    )
}

fn crate_with(fields: Value) -> Value {
    with(dungeon()["levels"][1]["layerInstances"][0]["entityInstances"][0].take(), fields)
}

/// The door of one level, on a cell of its top row, which refers to that of another.
fn door(level: &str, x: u32, to: &str) -> Value {
    let mut door = dungeon()["levels"][0]["layerInstances"][0]["entityInstances"][0].take();
    door["fieldInstances"][0]["__value"] =
        json!({"entityIid": to, "layerIid": "", "levelIid": to, "worldIid": ""});
    with(door, json!({"iid": level, "px": [x * 16, 0], "width": 16, "height": 16}))
}

/// Its layers are listed from the top down, and the last gives it its size. It ends at y = 0.
fn level(name: &str, x: i32, depth: i32, layers: &[Value]) -> Value {
    let [width, height] =
        ["__cWid", "__cHei"].map(|side| layers.last().unwrap()[side].as_i64().unwrap() * 16);
    let fields = json!({
        "identifier": name, "iid": name, "worldX": x, "worldY": -height, "worldDepth": depth,
        "pxWid": width, "pxHei": height, "layerInstances": layers, "__neighbours": []
    });
    with(dungeon()["levels"][0].take(), fields)
}

fn project(levels: &[Value]) -> Value {
    let mut project = with(dungeon(), json!({"levels": levels}));
    for tileset in project["defs"]["tilesets"].as_array_mut().unwrap() {
        tileset["relPath"] = "tiles.png".into();
    }
    let traps = with(project["defs"]["layers"][1].clone(), json!({"identifier": "Traps", "uid": 99}));
    project["defs"]["layers"].as_array_mut().unwrap().push(traps);
    project
}

fn walls() -> LdtkNav {
    LdtkNav::default().with_value("Terrain", 1, Ground::Blocked)
}

fn game_of(project: &Value) -> Game {
    let mut game = game_with(&[("world.ldtk", project.to_string())]);
    game.world().resource_mut::<LdtkSettings>().level_spawn_behavior =
        LevelSpawnBehavior::UseWorldTranslation { load_level_neighbors: false };
    game
}

impl Game {
    /// Returns what was logged.
    fn spawn_world(&mut self, levels: &[&str], rules: LdtkNav) -> Vec<String> {
        let ldtk_handle = self.load::<LdtkProject>("world.ldtk").into();
        let world =
            LdtkWorldBundle { ldtk_handle, level_set: LevelSet::from_iids(levels.to_vec()), ..default() };
        self.logs(|game| game.spawn_map((world, rules)))
    }

    fn show_levels(&mut self, levels: &[&str]) {
        self.entity(self.map).insert(LevelSet::from_iids(levels.to_vec()));
        self.run(3);
    }

    fn named(&mut self, name: &str) -> Entity {
        let mut names = self.world().query::<(Entity, &Name)>();
        names.iter(self.app.world()).find(|(_, other)| other.as_str() == name).unwrap().0
    }

    fn map_of(&mut self, name: &str) -> Entity {
        let entity = self.named(name);
        self.get::<OnMap>(entity).unwrap().0
    }
}

/// Checks that a level of these layers is read as `expected` and without a word.
#[track_caller]
fn check(layers: &[Value], rules: LdtkNav, expected: &str) -> Game {
    let mut game = game_of(&project(&[level("only", 0, 0, layers)]));
    let logs = game.spawn_world(&["only"], rules);
    let (width, height) = (expected.split('/').next().unwrap().len(), expected.split('/').count());
    assert_eq!((game.view(game.map, width as u32, height as u32).as_str(), logs), (expected, Vec::new()));
    game
}

fn two_floors() -> Value {
    let hall = level("hall", 0, 0, &[entities(&[door("hall", 0, "attic")]), int_grid("Terrain", ".1./...")]);
    let attic =
        level("attic", 16, 1, &[entities(&[door("attic", 2, "hall")]), int_grid("Terrain", ".../1..")]);
    project(&[attic, hall])
}

#[test]
fn levels_at_different_depths_are_maps_that_references_join() {
    let mut game = game_of(&two_floors());
    assert_eq!(game.spawn_world(&["hall", "attic"], walls().with_link("leads_to", 7)), [""; 0]);
    let (hall, attic) = (game.map_of("hall"), game.map_of("attic"));
    assert_eq!(
        (hall, game.view(hall, 4, 2), game.view(attic, 4, 2)),
        (game.map, ".@. /... ".into(), " .../ @..".into())
    );
    assert_eq!(game.cost((hall, at(0, 0)), (attic, at(3, 0))), Ok(27));
    assert_eq!(game.cost((attic, at(3, 0)), (hall, at(0, 0))), Ok(27));

    game.entity(hall).insert(NavMap::default().with_step_costs(20, 28));
    assert_eq!(game.cost((hall, at(0, 0)), (attic, at(3, 0))), Ok(47));
    game.show_levels(&["hall"]);
    assert_eq!(game.cost(at(0, 0), at(2, 0)), Ok(40));
    game.show_levels(&["hall", "attic"]);
    assert_eq!(game.cost((hall, at(0, 0)), (attic, at(3, 0))), Ok(47));
}

#[test]
fn a_game_that_shows_one_floor_at_a_time_has_one_map() {
    let mut game = game_of(&two_floors());
    game.spawn_world(&["attic"], walls());
    assert_eq!(game.cost(at(1, 1), at(3, 1)), Ok(20));
    game.show_levels(&["hall"]);
    assert_eq!(game.cost(at(0, 1), at(2, 1)), Ok(40));
}

#[test]
fn the_levels_of_a_linear_layout_are_separate_maps() {
    let levels = [("first", "1.."), ("second", "..1")]
        .map(|(name, row)| level(name, 0, 0, &[int_grid("Terrain", row)]));
    let mut game = game_of(&with(project(&levels), json!({"worldLayout": "LinearHorizontal"})));
    game.spawn_world(&["first", "second"], walls());
    let maps = [game.map_of("first"), game.map_of("second")];
    assert_eq!(maps.map(|map| game.view(map, 3, 1)), ["@..", "..@"]);
}

#[test]
fn levels_that_do_not_lie_side_by_side_are_reported() {
    for (x, cause) in [(0, "on top of each other"), (37, "do not line up")] {
        let levels =
            [("first", 0), ("second", x)].map(|(name, x)| level(name, x, 0, &[int_grid("Terrain", "1.")]));
        let logs = game_of(&project(&levels)).spawn_world(&["first", "second"], walls());
        assert!(logs.len() == 1 && logs[0].contains(cause) && logs[0].contains("Terrain"), "{logs:?}");
    }
}

#[test]
fn the_value_decides_whatever_is_painted_over_it() {
    let floor = || LdtkNav::default().with_value("Terrain", 0, Ground::Blocked);
    check(&[painted(int_grid("Terrain", ".2./.2."))], floor(), "@.@/@.@");
    let layers = [painted(int_grid("Traps", "1..2")), int_grid("Terrain", "2.2.")];
    check(&layers, floor().with_value("Traps", 1, Ground::Cost(5)), "5@.@");
}

#[test]
fn the_unpainted_cells_of_one_layer_do_not_hide_what_another_says_of_its_own() {
    let rules =
        LdtkNav::default().with_value("Terrain", 0, Ground::Cost(7)).with_value("Traps", 1, Ground::Blocked);
    check(&[int_grid("Traps", ".1"), int_grid("Terrain", "..")], rules, "7@");
}

#[test]
fn offsets_move_art_and_a_coarser_layer_covers_several_cells() {
    let coarse = with(int_grid("Traps", ".1"), json!({"__gridSize": 32}));
    let moved =
        with(int_grid("Terrain", "1.../...."), json!({"__pxTotalOffsetX": 20, "__pxTotalOffsetY": -12}));
    check(&[coarse, moved], walls().with_value("Traps", 1, Ground::Cost(3)), "@.33/..33");
}

#[test]
fn separate_level_files_are_read_whatever_bundle_a_value_has() {
    let level =
        with(level("only", 0, 0, &[int_grid("Terrain", ".1.")]), json!({"externalRelPath": "only.ldtkl"}));
    let project = project(&[with(level.clone(), json!({"layerInstances": null}))]);
    let project = with(project, json!({"externalLevels": true}));
    let mut game = game_with(&[("world.ldtk", project.to_string()), ("only.ldtkl", level.to_string())]);
    game.app.register_ldtk_int_cell::<Wall>(1);
    game.spawn_world(&["only"], walls());
    assert_eq!(game.view(game.map, 3, 1), ".@.");
}

#[test]
fn entities_are_walls_or_terrain_for_as_long_as_they_last() {
    let obstacle = crate_with(json!({"px": [32, 32], "__pivot": [0.5, 1], "width": 32, "height": 16}));
    let layers = [entities(&[obstacle, door("only", 3, "only")]), int_grid("Terrain", "1.../..../....")];
    let rules = walls().with_entity("crate", Ground::Blocked).with_entity("Door", Ground::Cost(4));
    let mut game = check(&layers, rules, "@..4/.@@./....");
    let (obstacle, tilemap) = (game.named("Crate"), game.layers()[0]);
    game.entity(obstacle).despawn();
    game.entity(game.tile(tilemap, at(0, 2))).despawn();
    assert_eq!(game.view(game.map, 4, 3), "...4/..../....");
}

#[test]
fn a_world_is_read_when_it_is_enabled_and_when_its_rules_change() {
    let mut game = check(&[int_grid("Terrain", "12.")], walls(), "@..");
    game.entity(game.map).insert(LdtkNav::default().with_value("Terrain", 2, Ground::Cost(6)));
    assert_eq!(game.view(game.map, 3, 1), ".6.");

    // The level is spawned anew in the frame in which the world is disabled.
    let level = game.named("only");
    game.entity(level).insert(Respawn);
    game.world().run_schedule(ProcessLdtkApi);
    game.world().run_schedule(PreUpdate);
    game.entity(game.map).insert((Disabled, walls()));
    game.run(5);
    game.entity(game.map).remove::<Disabled>();
    assert_eq!(game.view(game.map, 3, 1), "@..");
}

#[test]
fn unknown_entities_and_references_are_reported() {
    let layers = [entities(&[door("only", 0, "gone")]), int_grid("Terrain", "..")];
    let rules = walls().with_entity("Rock", Ground::Blocked).with_link("target", 1).with_link("leads_to", 1);
    assert_eq!(
        game_of(&project(&[level("only", 0, 0, &layers)])).spawn_world(&["only"], rules),
        [
            r#"There is no LDtk entity named "Rock". Those that exist are {"Crate", "Door"}."#,
            r#"There is no LDtk entity reference field named "target". Those that exist are {"leads_to"}."#,
            r#"A "Door" in the LDtk layer "Entities" of the level "only" makes no link, since one of its ends is missing or outside its level."#,
        ]
    );
}
