//! Plain data and `TilemapChunk`s are the same maps as tile entities.

use bevy::{
    math::CompassOctant,
    prelude::*,
    scene::ScenePlugin,
    sprite_render::{TilemapChunk, TilemapChunkTileData},
};
use bevy_ecs_tilemap::prelude::*;
use bevy_tilepath::prelude::*;

use crate::{
    game::{Game, KINDS, Source, TILE, at, ground, nav_tiles, open},
    model::Model,
    properties::{for_seeds, random_picture},
};

fn game_of(source: Source, picture: &str) -> Game {
    Game::empty().with_source(source).with_map(picture, TilemapType::Square, NavMap::default())
}

impl Game {
    fn tiles(&mut self) -> Mut<'_, NavTiles> {
        let map = self.map;
        self.world().get_mut(map).unwrap()
    }

    /// What the tiles of row 0 cost, with 0 for blocked.
    fn row<const N: usize>(&mut self) -> [u8; N] {
        self.update();
        self.ask(|map| std::array::from_fn(|x| map.at(at(x as u32, 0)).tile_cost().unwrap_or(0)))
    }
}

#[test]
fn every_source_gives_the_same_cheapest_routes_under_edits() {
    for_seeds(60, |random| {
        let mut model = Model::random(random);
        let (width, height) = (random.u32(1..30), random.u32(1..30));
        let picture = random_picture(random, width, height, &['2', '7']);
        let sources = [Source::Entities, Source::Array, Source::Chunk];
        let sources = &sources[..if model.kind == TilemapType::Square { 3 } else { 2 }];
        let spawn =
            |&source| Game::empty().with_source(source).with_map(&picture, model.kind, model.nav_map());
        let mut games: Vec<Game> = sources.iter().map(spawn).collect();
        let mut symbols: Vec<char> = picture.replace('/', "").chars().collect();
        for _ in 0..12 {
            let mut tile = || at(random.u32(..width), random.u32(..height));
            let [a, b, start, goal] = [(); 4].map(|()| tile());
            let (b, symbol) = (if random.bool() { a } else { b }, ['.', '.', '@', '4'][random.usize(..4)]);
            for (x, y) in
                (a.x.min(b.x)..=a.x.max(b.x)).flat_map(|x| (a.y.min(b.y)..=a.y.max(b.y)).map(move |y| (x, y)))
            {
                symbols[(y * width + x) as usize] = symbol;
                games
                    .iter_mut()
                    .filter(|game| game.source != Source::Array)
                    .for_each(|game| game.set(at(x, y), symbol));
            }
            games[1].tiles().fill(a, b, ground(symbol));
            let open = (0..).zip(&symbols).filter(|&(_, &symbol)| symbol != '@');
            model.costs = open
                .map(|(index, symbol)| {
                    (model.point(at(index % width, index / width)), symbol.to_digit(10).unwrap_or(1).into())
                })
                .collect();

            let expected = model.dijkstra(model.point(start)).get(&model.point(goal)).copied();
            let route = |game: &mut Game| {
                game.update();
                game.build_indices();
                let path = game.route(start, goal).inspect(|path| model.check(path));
                assert_eq!(path.as_ref().ok().map(Path::cost), expected, "from {:?}", game.source);
                path.map(|path| path.tiles().collect::<Vec<_>>())
            };
            let routes: Vec<_> = games.iter_mut().map(route).collect();
            assert!(routes.iter().all(|route| *route == routes[0]), "{routes:?}");
        }
    });
}

#[test]
fn plain_data_lies_where_a_tilemap_of_its_shape_would() {
    for kind in KINDS {
        let mut game = Game::empty().with_source(Source::Array).with_map(&open(5, 4), kind, default());
        game.entity(game.map).insert(TilemapAnchor::Center);
        game.update();
        let (size, grid) = (TilemapSize::new(5, 4), TilemapGridSize::new(TILE, TILE));
        let drawn =
            at(3, 1).center_in_world(&size, &grid, &Vec2::splat(TILE).into(), &kind, &TilemapAnchor::Center);
        assert!(game.centre(at(3, 1)).distance(drawn) < 0.01, "{kind:?}");
    }
}

#[test]
fn a_chunk_lies_where_it_is_drawn_and_its_gaps_are_empty_cells() {
    let mut game = game_of(Source::Chunk, ". 3/...");
    game.entity(game.map).insert(Transform::from_xyz(100.0, 0.0, 0.0));
    assert_eq!(game.row(), [1, 0, 3]);
    let drawn = game.get::<TilemapChunk>(game.map).unwrap().calculate_tile_transform(UVec2::new(2, 1));
    assert_eq!(game.centre(at(2, 1)), drawn.translation.truncate() + Vec2::X * 100.0);
    game.entity(game.map).insert(NavMap::default().with_empty_cells(Ground::Cost(2)));
    assert_eq!(game.row(), [1, 2, 1]);
}

#[test]
fn a_chunk_with_too_few_tiles_is_invalid_until_it_has_them_all() {
    let mut game = game_of(Source::Chunk, "...");
    let tile = game.entity(game.map).get_mut::<TilemapChunkTileData>().unwrap().pop().unwrap();
    let logs = game.logs(Game::update);
    assert!(logs[0].contains("data for 2 tiles, but a size of 3 by 1"), "{logs:?}");
    assert_eq!(game.cost(at(0, 0), at(1, 0)), Err(PathError::InvalidMap));
    game.entity(game.map).get_mut::<TilemapChunkTileData>().unwrap().push(tile);
    assert_eq!(game.cost(at(0, 0), at(2, 0)), Ok(20));
}

#[test]
fn plain_data_of_a_size_that_makes_no_sense_is_refused() {
    let huge = NavTiles::from_fn((u32::MAX, u32::MAX), |_, _| -> Ground { panic!("it is asked") });
    for mut tiles in [huge, NavTiles::new((0, 3), None), NavTiles::from_slice((2, 2), &[Ground::Blocked])] {
        tiles.fill(Cell::new(i32::MIN, 0), Cell::new(i32::MAX, 9), Ground::Cost(1));
        assert_eq!(tiles.get(at(0, 0)), None);
        let mut game = Game::empty();
        game.spawn((NavMap::default(), tiles));
        assert_eq!(game.logs(Game::update).len(), 1);
        assert_eq!(game.cost(at(0, 0), at(1, 0)), Err(PathError::InvalidMap));
    }
}

#[test]
fn edits_past_the_border_are_cut_off() {
    let mut game = game_of(Source::Array, "..../....");
    game.tiles().fill(Cell::new(1, 0), Cell::new(-5, -5), Ground::Cost(3));
    game.tiles().set(at(4, 0), Ground::Blocked);
    assert_eq!(game.row(), [3, 3, 1, 1]);
    assert_eq!(*game.tiles(), nav_tiles("33../...."));
}

#[test]
fn tiles_that_are_replaced_whole_are_read_whatever_was_edited_since() {
    let mut game = game_of(Source::Array, &open(8, 8));
    let before = game.tiles().clone();
    game.tiles().set(at(0, 0), Ground::Blocked);
    assert_eq!(game.row(), [0, 1, 1]);
    *game.tiles() = before;
    game.tiles().set(at(1, 0), Ground::Cost(2));
    assert_eq!(game.row(), [1, 2, 1]);
    game.tiles().apply(nav_tiles(&open(8, 8).replacen('.', "5", 3)).to_dynamic().unwrap().as_ref());
    assert_eq!(game.row(), [5, 5, 5]);
    *game.tiles() = nav_tiles("79");
    assert_eq!(game.row(), [7, 9, 0]);
    game.entity(game.map).remove::<NavTiles>();
    assert_eq!(game.row(), [0, 0, 0]);
}

#[test]
fn plain_data_is_a_layer_among_tile_entities_and_closes_edges() {
    let mut game = Game::new(".@@./....");
    let above = Transform::from_xyz(TILE, 0.0, 1.0);
    let layer =
        game.spawn((NavLayer::of(game.map), nav_tiles("2  3"), TilemapGridSize::new(TILE, TILE), above));
    assert_eq!(game.row(), [1, 2, 0, 1, 3]);
    let wall = ClosedEdges::default().wall(CompassOctant::West);
    game.world().get_mut::<NavTiles>(layer).unwrap().set_edges(at(0, 0), wall);
    assert_eq!(game.get::<NavTiles>(layer).unwrap().edges(at(0, 0)), wall);
    assert_eq!(game.cost(at(0, 0), at(1, 0)), Ok(40));
}

#[test]
fn plain_data_is_written_in_a_scene() {
    let plugins = (MinimalPlugins, AssetPlugin::default(), ScenePlugin, TilePathPlugin::default());
    let mut game = Game::from_app(App::new().add_plugins(plugins));
    game.world().spawn_scene(bsn! { NavMap NavTiles::new(UVec2::new(4, 1), Ground::Cost(2)) }).unwrap();
    assert_eq!(game.cost(at(0, 0), at(3, 0)), Ok(60));
}
