//! Components can be read back, and written in a scene.

use std::collections::HashSet;

use bevy::{math::CompassOctant, prelude::*, scene::ScenePlugin};
use bevy_tilepath::prelude::*;

use crate::game::{Game, Heard, at};

#[test]
fn settings_read_back_as_they_were_written() {
    let map = NavMap::default()
        .with_neighbours(Neighbours::Four)
        .with_corners(Corners::Graze)
        .with_step_costs(70, 99)
        .with_textures([3], Ground::Cost(2))
        .with_terrain_blocked(Terrain(1))
        .with_search(Search::TileByTile)
        .without_landmarks();
    assert_eq!(
        (map.neighbours(), map.corners(), map.step_costs()),
        (Neighbours::Four, Corners::Graze, (70, 99))
    );
    assert_eq!(
        (map.texture(3), map.texture(4), map.empty_cells()),
        (Some(Ground::Cost(2)), None, Ground::Blocked)
    );
    assert_eq!([0, 1].map(|terrain| map.terrain_cost(Terrain(terrain))), [Some(1), None]);
    assert_eq!((map.search(), map.has_landmarks()), (Search::TileByTile, false));

    let mut layer = NavLayer::of(Entity::PLACEHOLDER).with_origin(at(1, 2)).with_empty_cells(Ground::Cost(3));
    layer.set_texture(7, Some(Ground::Blocked));
    assert_eq!((layer.map(), layer.origin()), (Entity::PLACEHOLDER, Some(Cell::new(1, 2))));
    assert_eq!((layer.texture(7), layer.empty_cells()), (Some(Ground::Blocked), Some(Ground::Cost(3))));

    use CompassOctant::{North, South};
    let edges = ClosedEdges::default().wall(North).no_entry(South);
    assert_eq!(
        [edges.allows_exit(North), edges.allows_exit(South), edges.allows_entry(South)],
        [false, true, false]
    );
    assert_eq!(edges.open(North), ClosedEdges::default().no_entry(South));

    let mut rules = QueryRules::default()
        .block([at(0, 0)])
        .cost([at(1, 0)], 5)
        .no_stopping([at(1, 0)])
        .end_move([at(2, 0)]);
    assert_eq!([0, 1, 2].map(|x| rules.least_cost(at(x, 0))), [None, Some(5), Some(1)]);
    assert_eq!(
        [1, 2].map(|x| (rules.allows_stop(at(x, 0)), rules.ends_move(at(x, 0)))),
        [(false, false), (true, true)]
    );
    rules.clear(at(0, 0));
    assert_eq!(rules.least_cost(at(0, 0)), Some(1));

    let field = FlowField::to(at(1, 1)).adjacent();
    assert_eq!((field.goals(), field.is_adjacent()), (&[at(1, 1).into()][..], true));
}

#[test]
fn a_map_that_is_edited_in_place_is_read_again() {
    let mut game = Game::new(".a.");
    let map = game.map;
    game.world().get_mut::<NavMap>(map).unwrap().set_terrain_cost(Terrain(1), Some(4));
    assert_eq!(game.cost(at(0, 0), at(2, 0)), Ok(50));
    game.world().get_mut::<NavMap>(map).unwrap().set_texture(0, Some(Ground::Cost(2)));
    assert_eq!(game.cost(at(0, 0), at(2, 0)), Ok(60));
}

#[test]
fn cells_are_offset_and_serialised_and_places_are_keys() {
    let cell = Cell::new(2, -3) + IVec2::new(-4, 1);
    assert_eq!(serde_json::to_string(&cell).unwrap(), r#"{"x":-2,"y":-2}"#);
    assert_eq!(serde_json::from_str::<Cell>(r#"{"x":-2,"y":-2}"#).unwrap(), cell);
    assert_eq!(
        HashSet::<Place>::from([cell.into(), cell.into(), (Entity::PLACEHOLDER, cell).into()]).len(),
        2
    );
}

#[test]
fn a_scene_names_its_own_entities_in_every_component() {
    use bevy_ecs_tilemap::prelude::*;
    let plugins =
        (MinimalPlugins, AssetPlugin::default(), ScenePlugin, TransformPlugin, TilePathPlugin::default());
    let mut game = Game::from_app(App::new().add_plugins(plugins));
    let scene = bsn_list! {
        #Hall NavMap::default().with_empty_cells(Ground::Cost(1))
        -- #Cellar NavMap::default().with_empty_cells(Ground::Cost(1)) TilemapType TilemapSize { x: 4, y: 1 } TilemapGridSize { x: 16.0, y: 16.0 }
        -- NavLayer::of(#Hall).with_origin(at(0, 0)) TilemapType TilemapSize { x: 4, y: 1 } TilemapGridSize { x: 16.0, y: 16.0 }
        -- Link { from: Place { map: #Hall, cell: at(3, 0) }, to: Place { map: #Cellar }, cost: 20 }
        -- #Chest Footprint::default().at(at(3, 0)) Blocked OnMap(#Cellar)
        -- Footprint::default().at(at(1, 0)) TileCost(3) Terrain(1) ClosedEdges OnMap(#Hall)
        -- #Fog Overlay OnMap(#Hall)
        -- Footprint::default().at(at(2, 0)) EdgeTerrain Sight OnMap(#Hall)
        -- #Scent FlowField::to(#Chest).adjacent() OnMap(#Hall)
        -- #Thief PathRequest::to(#Chest).adjacent() FollowPath { speed: 9.0 } Occupant { team: 2, trades_places: true } Profile DrawSearch SearchLog OnMap(#Hall)
        -- #Rat PathRequest::to_tile_on(#Cellar, at(1, 0)) FollowPath::new(9.0) Profile::overlaid(#Fog) Turns::new(90) OnMap(#Hall)
    };
    let [.., scent, thief, rat] = game.world().spawn_scene_list(scene).unwrap()[..] else { panic!() };
    game.walk(thief);
    assert_eq!(game.heard(thief), [Heard::Found(90), Heard::Arrived(Cell::new(2, 0))]);
    assert_eq!(game.heard(rat), [Heard::Found(80), Heard::Arrived(Cell::new(1, 0))]);
    assert_eq!(game.ask(|pathfinder| pathfinder.flow(scent).unwrap().cost_from(at(0, 0))), Some(90));
}
