//! Small Tiled maps. Their pictures run from the top row down.

use bevy::{ecs::entity_disabling::Disabled, prelude::*};
use bevy_ecs_tiled::prelude::*;
use bevy_tilepath::prelude::*;

use super::game_with;
use crate::game::{Game, at};

const SQUARES: &str = r#"orientation="orthogonal" tilewidth="16" tileheight="16""#;
const IMAGE: &str = r#"<image source="tiles.png" width="576" height="32"/>"#;

/// The tileset whose tiles are `1` to `4` in pictures.
fn tileset(inner: &str) -> String {
    format!(
        r#"<tileset firstgid="1" name="small" tilewidth="16" tileheight="16" tilecount="4" columns="4">{IMAGE}{inner}</tileset>"#
    )
}

/// A layer in which `.` is no tile, and a digit a tile's global id.
fn layer(id: u32, attributes: &str, inner: &str, picture: &str) -> String {
    let ids: Vec<String> = picture.replace('/', "").replace('.', "0").chars().map(String::from).collect();
    let (width, height) = (picture.split('/').next().unwrap().len(), picture.split('/').count());
    let data = format!(r#"<data encoding="csv">{}</data>"#, ids.join(","));
    format!(r#"<layer id="{id}" {attributes} width="{width}" height="{height}">{inner}{data}</layer>"#)
}

fn ground(width: usize, height: usize) -> String {
    layer(1, r#"name="Ground""#, "", &vec!["1".repeat(width); height].join("/"))
}

fn objects(inner: &str) -> String {
    format!(r#"<objectgroup id="9" name="Walls">{inner}</objectgroup>"#)
}

fn property(name: &str, kind: &str, value: &str) -> String {
    format!(r#"<properties><property name="{name}" type="{kind}" value="{value}"/></properties>"#)
}

fn tile(id: u32, inner: &str) -> String {
    format!(r#"<tile id="{id}">{inner}</tile>"#)
}

fn walls() -> TiledNav {
    TiledNav::default().with_layer("Walls", Ground::Blocked)
}

fn tmx(grid: &str, (width, height): (u32, u32), parts: &[String]) -> String {
    format!(r#"<map version="1.10" {grid} width="{width}" height="{height}">{}</map>"#, parts.concat())
}

/// A game that has read the map, and what it logged.
fn open_on(grid: &str, size: (u32, u32), parts: &[String], rules: TiledNav) -> (Game, Vec<String>) {
    let mut game = game_with(&[("map.tmx", tmx(grid, size, parts))]);
    let map = TiledMap(game.load("map.tmx"));
    let logs = game.logs(|game| game.spawn_map((map, TilemapAnchor::BottomLeft, rules)));
    (game, logs)
}

/// Checks that the map is read as `expected` and without a word.
#[track_caller]
fn check(parts: &[String], rules: TiledNav, expected: &str) -> Game {
    let size = (expected.split('/').next().unwrap().len() as u32, expected.split('/').count() as u32);
    let (mut game, logs) = open_on(SQUARES, size, parts, rules);
    assert_eq!((game.view(game.map, size.0, size.1).as_str(), logs), (expected, Vec::new()));
    game
}

impl Game {
    fn object(&self, id: u32) -> Entity {
        self.get::<TiledMapStorage>(self.map).unwrap().object_entity(id).unwrap()
    }
}

#[test]
fn objects_cover_the_cells_whose_centres_are_under_them() {
    for (object, expected) in [
        (r#"x="16" y="0" width="48" height="32">"#, ".@@@./.@@@./...../...../....."),
        (r#"x="8" y="8" width="16" height="32">"#, "@..../@..../...../...../....."),
        (r#"x="32" y="16" width="48" height="16" rotation="90">"#, "...../.@.../.@.../.@.../....."),
        (r#"x="4" y="0" width="100" height="6" rotation="45">"#, "@..../.@.../..@../...@./....@"),
        (r#"x="-99" y="64" width="1e9" height="99">"#, "...../...../...../...../@@@@@"),
        (r#"x="0" y="0" width="80" height="80"><ellipse/>"#, ".@@@./@@@@@/@@@@@/@@@@@/.@@@."),
        (r#"x="0" y="16" width="80" height="48"><ellipse/>"#, "...../.@@@./@@@@@/.@@@./....."),
        (r#"x="0" y="0" width="80" height="48"><capsule/>"#, "@@@@@/@@@@@/@@@@@/...../....."),
        (
            r#"x="16" y="16"><polygon points="0,0 48,0 48,16 16,16 16,48 0,48"/>"#,
            "...../.@@@./.@.../.@.../.....",
        ),
        (r#"gid="2" x="16" y="48" width="32" height="16">"#, "...../...../.@@../...../....."),
        (r#"gid="2" x="16" y="48" width="32" height="16" rotation="90">"#, "...../...../...../.@.../.@..."),
    ] {
        check(
            &[tileset(""), ground(5, 5), objects(&format!(r#"<object id="1" {object}</object>"#))],
            walls(),
            expected,
        );
    }
}

#[test]
fn objects_lie_where_the_editor_shows_them_on_isometric_and_hex_maps() {
    let hexes = |axis, index| {
        format!(
            r#"orientation="hexagonal" tilewidth="16" tileheight="16" hexsidelength="8" staggeraxis="{axis}" staggerindex="{index}""#
        )
    };
    // Each is round the centre of column 1, row 3 of the file.
    for (grid, x, y) in [
        (r#"orientation="isometric" tilewidth="32" tileheight="16""#.into(), 24, 56),
        (hexes("y", "odd"), 32, 44),
        (hexes("y", "even"), 24, 44),
        (hexes("x", "odd"), 20, 64),
        (hexes("x", "even"), 20, 56),
    ] {
        let object = format!(r#"<object id="1" x="{}" y="{}" width="4" height="4"/>"#, x - 2, y - 2);
        let (mut game, logs) =
            open_on(&grid, (4, 6), &[tileset(""), ground(4, 6), objects(&object)], walls());
        let mut shut: Vec<_> = (0..24).map(|index| at(index % 4, index / 4)).collect();
        shut.retain(|&tile| game.ask(|map| map.at(tile).tile_cost().is_none()));
        assert_eq!((shut, logs), (vec![at(1, 2)], Vec::new()), "{grid}");
    }
}

#[test]
fn a_hex_map_that_the_loader_draws_otherwise_is_reported() {
    let grid = r#"orientation="hexagonal" tilewidth="16" tileheight="16" hexsidelength="8" staggeraxis="y" staggerindex="odd""#;
    let (_, logs) = open_on(grid, (2, 3), &[tileset(""), ground(2, 3)], default());
    assert!(logs.len() == 1 && logs[0].contains("odd number of rows"), "{logs:?}");
}

#[test]
fn objects_of_an_infinite_map_lie_on_its_tiles() {
    let chunk = format!(r#"<chunk x="-16" y="-16" width="16" height="16">{}</chunk>"#, ["1"; 256].join(","));
    let ground = format!(
        r#"<layer id="1" name="Ground" width="4" height="4"><data encoding="csv">{chunk}</data></layer>"#
    );
    let parts = [tileset(""), ground, objects(r#"<object id="1" x="-240" y="-32" width="16" height="16"/>"#)];
    let (mut game, _) = open_on(&format!(r#"{SQUARES} infinite="1""#), (4, 4), &parts, walls());
    // The loader's map reaches to the end of the chunk at the origin, 16 rows further down.
    assert_eq!(game.view(game.map, 3, 19)[..11], *".../.@./...");
}

#[test]
fn a_map_of_objects_alone_is_open_between_them() {
    check(&[objects(r#"<object id="1" x="16" y="0" width="16" height="16"/>"#)], walls(), ".@./...");
}

#[test]
fn the_worst_of_overlapping_objects_holds_until_it_is_despawned() {
    let mud = property("Cost", "string", "3");
    let both = format!(
        r#"<object id="1" x="16" width="16" height="16"/><object id="2" width="48" height="16">{mud}</object>"#
    );
    let mut game = check(&[tileset(""), ground(4, 1), objects(&both)], walls(), "3@3.");
    game.entity(game.object(1)).despawn();
    assert_eq!(game.view(game.map, 4, 1), "333.");
}

#[test]
fn lines_and_thin_rectangles_close_the_edges_along_them() {
    for fence in [r#"x="16" y="0"><polyline points="0,0 0,32"/>"#, r#"x="15" y="0" width="2" height="32">"#] {
        let parts = [tileset(""), ground(2, 3), objects(&format!(r#"<object id="1" {fence}</object>"#))];
        let mut game = check(&parts, walls(), "../../..");
        assert_eq!([2, 1, 0].map(|y| game.cost(at(0, y), at(1, y))), [Ok(50), Ok(30), Ok(10)]);
    }
}

#[test]
fn collision_shapes_are_walls_where_their_tiles_are_drawn() {
    let shape = |rectangle| format!(r#"<objectgroup><object id="1" {rectangle}/></objectgroup>"#);
    let small = tileset(&tile(1, &shape(r#"x="0" y="0" width="16" height="8""#)));
    let trunk = tile(0, &shape(r#"x="16" y="16" width="16" height="16""#));
    let large = format!(
        r#"<tileset firstgid="5" name="large" tilewidth="32" tileheight="32" tilecount="1" columns="1">{IMAGE}{trunk}</tileset>"#
    );
    // The second tree is flipped from left to right.
    let trees = layer(2, r#"name="Trees""#, "", "2..../..5../..6../.....").replace(",6,", ",2147483653,");
    let statue = objects(r#"<object id="1" gid="5" x="48" y="64" width="32" height="32"/>"#);
    let rules = TiledNav::default().with_tile_collisions(Ground::Blocked);
    check(&[small, large, ground(5, 4), trees, statue], rules, "@..../...@./..@../....@");
}

#[test]
fn an_unused_tileset_of_larger_tiles_does_not_shift_the_grid() {
    let large = format!(
        r#"<tileset firstgid="1" name="large" tilewidth="48" tileheight="64" tilecount="1" columns="1">{IMAGE}</tileset>"#
    );
    let parts = [
        large,
        tileset("").replace(r#"firstgid="1""#, r#"firstgid="2""#),
        layer(1, r#"name="Ground""#, "", "222/222"),
        layer(2, r#"name="Walls""#, "", ".2./..."),
    ];
    let mut game = check(&parts, walls(), ".@./...");
    assert_eq!(game.centre(at(0, 0)), Vec2::splat(8.0));
}

#[test]
fn offsets_and_parallax_move_art_and_not_walls() {
    let moved = r#"offsetx="24" offsety="-40" parallaxx="0.5" parallaxy="2""#;
    let layers = [
        layer(1, &format!(r#"name="Ground" {moved}"#), "", "111/111"),
        layer(2, r#"name="Walls" offsetx="16""#, "", ".2./..."),
    ];
    let group = format!(r#"<group id="3" name="All" offsety="32">{}</group>"#, layers.concat());
    let mut game = check(&[tileset(r#"<tileoffset x="20" y="9"/>"#), group], walls(), ".@./...");
    game.spawn((Camera::default(), TiledParallaxCamera, Transform::from_xyz(300.0, 100.0, 0.0)));
    game.run(3);
    assert_eq!(game.view(game.map, 3, 2), ".@./...");
}

#[test]
fn objects_follow_the_offset_that_the_editor_shows_them_at() {
    let moved =
        objects(r#"<object id="1" width="16" height="16"/>"#).replace("name=", r#"offsetx="32" name="#);
    check(&[tileset(""), ground(3, 1), moved], walls(), "..@");
}

#[test]
fn layers_stack_as_in_the_editor_whatever_their_groups() {
    let group = |id, inner| format!(r#"<group id="{id}" name="Group">{inner}</group>"#);
    let (water, bridge) = (layer(1, r#"name="Walls""#, "", "111"), layer(2, r#"name="Bridge""#, "", ".2."));
    let rules = walls().with_layer("Bridge", Ground::Cost(2));
    check(&[tileset(""), water.clone(), group(3, bridge.clone())], rules.clone(), "@2@");
    check(&[tileset(""), group(3, bridge), water], rules, "@@@");
}

#[test]
fn a_named_property_is_unset_when_it_says_no() {
    let values = [("string", "false"), ("int", "0"), ("string", " True"), ("string", "")];
    let tiles = (0..).zip(values).map(|(id, (kind, value))| tile(id, &property("Solid", kind, value)));
    let rules = TiledNav::default().with_property("solid", Ground::Blocked);
    check(&[tileset(&tiles.collect::<String>()), layer(1, r#"name="Ground""#, "", "1234")], rules, "..@@");
}

#[test]
fn properties_are_read_in_any_case_and_type_on_tiles_and_layers() {
    let tiles = [tile(1, &property("Blocked", "string", "TRUE")), tile(2, &property("COST ", "float", "4"))];
    let mud = layer(2, r#"name="Mud""#, &property("Cost", "string", "7"), "...13");
    check(&[tileset(&tiles.concat()), layer(1, r#"name="Ground""#, "", "12311"), mud], default(), ".@474");
}

#[test]
fn a_collection_of_images_of_mixed_sizes_is_read() {
    let blocked = property("blocked", "bool", "true");
    let tiles = [tile(0, &format!("{blocked}{IMAGE}")), tile(1, &IMAGE.replace("576", "16"))].concat();
    let collection = format!(
        r#"<tileset firstgid="5" name="props" tilewidth="576" tileheight="32" tilecount="2" columns="0">{tiles}</tileset>"#
    );
    check(&[tileset(""), collection, layer(1, r#"name="Ground""#, "", "156.")], default(), ".@.@");
}

#[test]
fn references_are_links_that_a_game_can_close() {
    let door =
        format!(r#"<object id="1" x="8" y="8">{}<point/></object>"#, property("Leads_To", "object", "2"));
    let doors = objects(&format!(r#"{door}<object id="2" x="32" width="16" height="16"/>"#));
    let parts = [tileset(""), layer(1, r#"name="Ground""#, "", "1.1/1.1"), doors];
    let mut game = check(&parts, TiledNav::default().with_link("leads_to", 25), ".@./.@.");
    assert_eq!(
        [game.cost(at(0, 0), at(2, 0)), game.cost(at(2, 0), at(0, 0))],
        [Ok(45), Err(PathError::Unreachable)]
    );
    game.entity(game.map).insert(TiledNav::default().with_two_way_link("leads_to", 5));
    assert_eq!(game.cost(at(2, 0), at(0, 0)), Ok(25));
    game.entity(game.object(1)).get_mut::<Link>().unwrap().enabled = false;
    assert_eq!(game.cost(at(2, 0), at(0, 0)), Err(PathError::Unreachable));
}

#[test]
fn what_cannot_be_read_gets_one_line_that_names_its_layer() {
    let pebble = r#"<object id="1" x="1" y="1" width="2" height="2"/>"#;
    let door =
        format!(r#"<object id="2" width="16" height="16">{}</object>"#, property("to", "object", "77"));
    let parts = [
        tileset(&tile(0, &property("cost", "string", "steep"))),
        ground(2, 1),
        layer(2, r#"name="Roofs""#, "", ".."),
        objects(&format!("{pebble}{door}")),
    ];
    let rules = walls().with_layer("Roofs", Ground::Blocked).with_link("to", 1).with_tile_ids(
        "small",
        [9],
        Ground::Blocked,
    );
    let (_, logs) = open_on(SQUARES, (2, 1), &parts, rules.with_tile_collisions(Ground::Blocked));
    assert_eq!(
        logs,
        [
            r#"The Tiled property "cost" of the tile 0 of "small" in the layer "Ground" is ignored, since it is StringValue("steep"). It takes a whole number from 1 to 255."#,
            r#"In the Tiled layer "Walls", the objects [1] cover the centre of no cell, and are ignored."#,
            r#"The "to" of the object 2 in the Tiled layer "Walls" makes no link, since there is no object 77."#,
            r#"The Tiled layer "Roofs" has no tiles and no objects, so its rule does nothing."#,
            r#"The Tiled tileset "small" has no tile with the id 9."#,
            "No Tiled tile has a collision shape, so `with_tile_collisions` does nothing.",
        ]
    );
}

#[test]
fn new_rules_replace_the_old_and_leave_what_the_game_has_said() {
    let parts = [
        tileset(""),
        layer(1, r#"name="Ground""#, "", "1221"),
        objects(r#"<object id="1" width="16" height="16"/>"#),
    ];
    let mut game = check(&parts, walls().with_tile_ids("small", [1], Ground::Cost(3)), "@33.");
    let tilemap = game.layers()[0];
    game.entity(game.tile(tilemap, at(2, 0))).insert(TileCost(9));
    game.entity(game.map).insert(TiledNav::default().with_tile_ids("small", [0], Ground::Cost(2)));
    assert_eq!(game.view(game.map, 4, 1), "2.92");
    game.entity(game.tile(tilemap, at(3, 0))).despawn();
    assert_eq!(game.view(game.map, 4, 1), "2.9@");
}

#[test]
fn a_map_that_is_disabled_at_first_is_read_when_it_is_enabled() {
    let parts = [tileset(""), ground(2, 1), layer(2, r#"name="Walls""#, "", ".1")];
    let mut game = game_with(&[("map.tmx", tmx(SQUARES, (2, 1), &parts))]);
    let handle = game.load("map.tmx");
    for is_spawned_first in [false, true] {
        let map = game.spawn((TiledMap(handle.clone()), TilemapAnchor::BottomLeft, walls()));
        if is_spawned_first {
            game.world().run_schedule(PreUpdate);
        }
        game.entity(map).insert(Disabled);
        game.run(5);
        game.entity(map).remove::<Disabled>();
        game.run(2);
        assert_eq!(game.view(map, 2, 1), ".@");
    }
}

#[test]
fn the_maps_of_a_world_lie_side_by_side_whatever_their_offsets() {
    let west = [tileset(""), layer(1, r#"name="Ground" offsetx="20""#, "", "11/11")];
    let east = [tileset(""), ground(2, 2), objects(r#"<object id="1" x="16" width="16" height="16"/>"#)];
    let entry = |name, x| format!(r#"{{"fileName": "{name}", "x": {x}, "y": 0, "width": 32, "height": 32}}"#);
    let world =
        format!(r#"{{"maps": [{}, {}], "type": "world"}}"#, entry("west.tmx", 0), entry("east.tmx", 32));
    let [west, east] = [&west[..], &east].map(|parts| tmx(SQUARES, (2, 2), parts));
    let mut game = game_with(&[("west.tmx", west), ("east.tmx", east), ("both.world", world)]);
    let world = TiledWorld(game.load("both.world"));
    let logs = game.logs(|game| game.spawn_map((world, TilemapAnchor::BottomLeft, walls())));
    assert_eq!((game.view(game.map, 4, 2).as_str(), logs), ("...@/....", Vec::new()));
}
