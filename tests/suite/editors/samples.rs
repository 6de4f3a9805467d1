//! Other people's games, checked cell by cell against their files as plain text and JSON.

use std::fs;

use bevy::prelude::*;
use bevy_ecs_ldtk::prelude::*;
use bevy_ecs_tiled::prelude::*;
use bevy_tilepath::prelude::*;
use serde_json::Value;

use super::{Wall, files_in, game_in, their_folder};
use crate::game::picture;

#[test]
#[ignore = "needs TILEPATH_EDITOR_MAPS"]
fn the_rectangles_of_tuxemon_are_its_walls() {
    let (folder, file) = (their_folder("tuxemon"), "maps/taba_town.tmx");
    let text = fs::read_to_string(folder.join(file)).unwrap();
    let layer = text.split(r#"name="Collisions""#).nth(1).unwrap().split("</objectgroup>").next().unwrap();
    let rectangle = |tag: &str| {
        let number =
            |name| tag.split(&format!(" {name}=\"")).nth(1).unwrap().split('"').next().unwrap().parse();
        let [x, y, width, height]: [f32; 4] = ["x", "y", "width", "height"].map(|name| number(name).unwrap());
        Rect::new(x, y, x + width, y + height)
    };
    let walls: Vec<Rect> = layer.split("<object ").skip(1).map(rectangle).collect();
    let expected = picture(64, 60, |x, y| {
        if walls.iter().any(|wall| wall.contains(UVec2::new(x, y).as_vec2() * 16.0 + 8.0)) {
            '@'
        } else {
            '.'
        }
    });
    assert_eq!(expected.matches('@').count(), 1283);

    let mut game = game_in(folder);
    let (map, rules) =
        (TiledMap(game.load(file)), TiledNav::default().with_layer("Collisions", Ground::Blocked));
    let logs = game.logs(|game| game.spawn_map((map, TilemapAnchor::BottomLeft, rules)));
    assert_eq!((game.view(game.map, 64, 60), logs), (expected, Vec::new()));
}

#[test]
#[ignore = "needs TILEPATH_EDITOR_MAPS"]
fn all_levels_of_each_ldtk_sample_have_their_own_walls_at_once() {
    let folder = their_folder("ldtk-samples");
    let read = |file: &str| serde_json::from_slice::<Value>(&fs::read(folder.join(file)).unwrap()).unwrap();
    let (mut cell_count, mut link_count) = (0, 0);
    for path in files_in(folder.clone(), "ldtk") {
        let file = path.file_name().unwrap().to_str().unwrap();
        let project = read(file);
        let levels = project["levels"].as_array().unwrap().iter();
        let levels: Vec<Value> =
            levels.map(|level| level["externalRelPath"].as_str().map_or(level.clone(), read)).collect();
        let name = if project["externalLevels"] == true { "IntGrid" } else { "Collisions" };

        let mut game = game_in(folder.clone());
        game.app.register_ldtk_int_cell::<Wall>(1).insert_resource(LdtkSettings {
            level_spawn_behavior: LevelSpawnBehavior::UseWorldTranslation { load_level_neighbors: false },
            ..default()
        });
        let level_set = LevelSet::from_iids(levels.iter().map(|level| level["iid"].as_str().unwrap()));
        let world =
            LdtkWorldBundle { ldtk_handle: game.load::<LdtkProject>(file).into(), level_set, ..default() };
        game.spawn_map((
            world,
            LdtkNav::default().with_value(name, 1, Ground::Blocked).with_link("destination", 1),
        ));

        let mut spawned = game.world().query::<(&LevelIid, &OnMap)>();
        for level in &levels {
            let (_, &OnMap(map)) =
                spawned.iter(game.app.world()).find(|(iid, _)| level["iid"] == iid.as_str()).unwrap();
            let mut layers = level["layerInstances"].as_array().unwrap().iter();
            let layer = layers.find(|layer| layer["__identifier"] == name).unwrap();
            let [left, top, width] =
                [&level["worldX"], &level["worldY"], &layer["__cWid"]].map(|value| value.as_i64().unwrap());
            game.ask(|pathfinder| {
                for (index, value) in (0..).zip(layer["intGridCsv"].as_array().unwrap()) {
                    let centre = Vec2::new(
                        (left + index % width * 16 + 8) as f32,
                        -(top + index / width * 16 + 8) as f32,
                    );
                    let cost = pathfinder.at((map, pathfinder.tile_on(map, centre).unwrap())).tile_cost();
                    assert_eq!(
                        cost,
                        (value != 1).then_some(1),
                        "cell {index} of {} in {file}",
                        level["identifier"]
                    );
                    cell_count += 1;
                }
            });
        }
        let links: Vec<Link> = game.world().query::<&Link>().iter(game.app.world()).cloned().collect();
        links.iter().for_each(|link| assert_eq!(game.cost(link.from, link.to), Ok(1)));
        link_count += links.len();
    }
    assert!(cell_count > 20_000 && link_count > 0, "{cell_count} cells and {link_count} links");
}
