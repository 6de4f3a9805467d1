//! What the gizmos draw, read back from their assets with no GPU.

use std::collections::BTreeSet;

use bevy::{
    camera::{ComputedCameraValues, RenderTargetInfo},
    gizmos::GizmoPlugin,
    prelude::*,
};
use bevy_ecs_tilemap::prelude::*;
use bevy_tilepath::prelude::*;

use crate::game::{Game, KINDS, at};

const MAP: &str = "......./......./...@.../......./.......";

type Switch = fn(&mut PathGizmos) -> &mut bool;

const LAYERS: [(&str, Switch); 9] = [
    ("explored", |layers| &mut layers.explored),
    ("parents", |layers| &mut layers.parents),
    ("values", |layers| &mut layers.values),
    ("jumps", |layers| &mut layers.jumps),
    ("route", |layers| &mut layers.route),
    ("heat", |layers| &mut layers.heat),
    ("costs", |layers| &mut layers.costs),
    ("regions", |layers| &mut layers.regions),
    ("flow", |layers| &mut layers.flow),
];

/// A game whose camera is near enough for arrows and numbers.
fn watched(kind: TilemapType) -> Game {
    let mut app = App::new();
    app.add_plugins((MinimalPlugins, TransformPlugin, AssetPlugin::default(), GizmoPlugin))
        .init_asset::<bevy::mesh::skinning::SkinnedMeshInverseBindposes>()
        .init_asset::<Mesh>()
        .add_plugins((TilePathPlugin::default(), TilePathGizmosPlugin));
    let mut game = Game::from_app(&mut app);
    let computed = ComputedCameraValues {
        clip_from_view: bevy::math::proj::orthographic(-200.0, 200.0, -200.0, 200.0, -1.0, 1.0),
        target_info: Some(RenderTargetInfo { physical_size: UVec2::splat(4000), scale_factor: 1.0 }),
        ..default()
    };
    game.spawn((Camera2d, Camera { computed, ..default() }));
    game.with_map(MAP, kind, NavMap::default())
}

impl Game {
    /// A unit that has a route, and nothing to move it.
    fn searcher(&mut self, bundle: impl Bundle) -> Entity {
        let unit = self.spawn((bundle, PathRequest::to(at(5, 2)).starting_at(at(1, 2))));
        self.run(3);
        unit
    }

    fn configure(&mut self, change: impl FnOnce(&mut GizmoConfig, &mut PathGizmos)) {
        let mut store = self.world().resource_mut::<GizmoConfigStore>();
        let (config, layers) = store.config_mut::<PathGizmos>();
        change(config, layers);
        self.run(2);
    }

    fn drawings(&mut self) -> Vec<AssetId<GizmoAsset>> {
        self.world().query::<&Gizmo>().iter(self.app.world()).map(|gizmo| gizmo.handle.id()).collect()
    }

    fn points(&mut self) -> Vec<Vec2> {
        self.points_3d().into_iter().map(Vec3::truncate).collect()
    }

    /// The ends of the lines that are drawn, in the world.
    fn points_3d(&mut self) -> Vec<Vec3> {
        let drawings = self.drawings();
        let assets = self.world().resource::<Assets<GizmoAsset>>();
        let lines = drawings.into_iter().map(|drawing| assets.get(drawing).unwrap().buffer());
        let points = lines.flat_map(|lines| lines.list_positions.iter().chain(&lines.strip_positions));
        points.filter(|point| point.is_finite()).copied().collect()
    }
}

#[test]
fn each_layer_draws_when_on_and_only_then() {
    for kind in KINDS {
        let mut game = watched(kind);
        game.spawn(FlowField::to(at(6, 4)));
        game.build_indices();
        game.searcher(());
        game.configure(|_, layers| LAYERS.iter().for_each(|(_, switch)| *switch(layers) = false));
        for (name, switch) in LAYERS {
            game.configure(|_, layers| *switch(layers) = true);
            assert!(!game.points().is_empty(), "{name} on {kind:?}");
            game.configure(|_, layers| *switch(layers) = false);
            assert_eq!(game.drawings().len(), 0, "{name} on {kind:?}");
        }
    }
}

#[test]
fn a_map_on_the_ground_has_the_same_drawings_just_above_it() {
    let turn = Transform::from_xyz(0.0, 50.0, 0.0)
        .with_rotation(Quat::from_rotation_x(-std::f32::consts::FRAC_PI_2));
    let [flat, ground] = [Transform::IDENTITY, turn].map(|placing| {
        let mut game = watched(TilemapType::Square);
        let camera = game.world().query_filtered::<Entity, With<Camera>>().single(game.app.world()).unwrap();
        game.entity(camera).insert(placing);
        game.entity(game.map).insert(placing);
        game.searcher(());
        game.configure(|_, layers| LAYERS.iter().for_each(|(_, switch)| *switch(layers) = true));
        let into_map = placing.compute_affine().inverse();
        game.points_3d().into_iter().map(|point| into_map.transform_point3(point)).collect::<Vec<_>>()
    });
    assert!(flat.len() > 500 && flat.len() == ground.len(), "{} and {}", flat.len(), ground.len());
    assert!(flat.iter().zip(&ground).all(|(flat, ground)| flat.distance(*ground) < 0.01));
    // The tips of arrows reach above and below.
    let height = ground.iter().map(|point| point.z).sum::<f32>() / ground.len() as f32;
    assert!((0.1..1.0).contains(&height), "{height}");
}

#[test]
fn each_layer_draws_on_the_tiles_that_it_is_about() {
    for kind in KINDS {
        let mut game = watched(kind);
        game.spawn(FlowField::to(at(6, 4)));
        game.build_indices();
        let unit = game.searcher(());
        let log = game.get::<SearchLog>(unit).unwrap();
        let cells = |nodes: Vec<SearchNode>| nodes.iter().map(|node| node.cell).collect::<BTreeSet<_>>();
        let (closed, reached) = (cells(log.closed()), cells([log.open(), log.closed()].concat()));
        let route: BTreeSet<Cell> = game.get::<Path>(unit).unwrap().steps().map(|step| step.cell).collect();
        let all: BTreeSet<Cell> = (0..35).map(|index| Cell::new(index % 7, index / 7)).collect();
        let without = |cells: &BTreeSet<Cell>, x, y| cells - &[Cell::new(x, y)].into();
        let expected = [
            ("explored", reached.clone()),
            ("parents", without(&reached, 1, 2)),
            ("values", reached),
            ("route", route),
            ("heat", closed),
            ("costs", [Cell::new(3, 2)].into()),
            ("regions", without(&all, 3, 2)),
            ("flow", without(&without(&all, 3, 2), 6, 4)),
        ];
        for (layer, expected) in expected {
            game.configure(|_, layers| {
                LAYERS.iter().for_each(|(name, switch)| *switch(layers) = *name == layer)
            });
            let points = game.points();
            let drawn =
                game.ask(|pathfinder| points.iter().map(|&point| pathfinder.tile_at(point)).collect());
            assert_eq!(Some(expected), drawn, "{layer} on {kind:?}");
        }
    }
}

#[test]
fn the_group_switches_everything_off() {
    let mut game = watched(TilemapType::Square);
    game.searcher(());
    game.configure(|_, layers| layers.costs = true);
    assert!(!game.points().is_empty());
    game.configure(|config, _| config.enabled = false);
    assert_eq!(game.drawings().len(), 0);
}

#[test]
fn draw_search_switches_one_unit() {
    let mut game = watched(TilemapType::Square);
    let hidden = game.searcher(DrawSearch(false));
    assert_eq!(game.drawings().len(), 0);
    assert!(game.get::<SearchLog>(hidden).is_none());

    let shown = game.searcher(DrawSearch(true));
    let one_unit = game.points().len();
    assert!(one_unit > 0);
    game.searcher(());
    assert!(game.points().len() > one_unit);
    game.configure(|_, layers| layers.all_units = false);
    assert_eq!(game.points().len(), one_unit);

    game.entity(shown).insert(DrawSearch(false));
    game.update();
    assert_eq!(game.drawings().len(), 0);
    assert!(game.get::<SearchLog>(shown).is_none());
}

#[test]
fn a_despawned_unit_leaves_nothing() {
    let mut game = watched(TilemapType::Square);
    let assets = |game: &mut Game| game.world().resource::<Assets<GizmoAsset>>().len();
    let before = assets(&mut game);
    let unit = game.searcher(());
    assert!(assets(&mut game) > before);
    game.world().despawn(unit);
    game.run(3);
    assert_eq!(game.drawings().len(), 0);
    assert_eq!(assets(&mut game), before);
}

#[test]
fn an_unchanged_overlay_is_not_rebuilt() {
    let mut game = watched(TilemapType::Square);
    game.spawn(FlowField::to(at(6, 4)));
    game.searcher(());
    game.build_indices();
    game.configure(|_, layers| LAYERS.iter().for_each(|(_, switch)| *switch(layers) = true));
    // Each rebuild makes a new asset.
    let before = game.drawings();
    for _ in 0..10 {
        game.configure(|_, _| {});
        assert_eq!(game.drawings(), before);
    }
    game.set(at(3, 0), '@');
    game.run(2);
    assert_ne!(game.drawings(), before);
}

#[test]
fn a_log_that_the_game_inserts_outlives_the_drawing() {
    let mut game = watched(TilemapType::Square);
    let unit = game.searcher(());
    game.entity(unit).insert((SearchLog::paused(), DrawSearch(false)));
    game.update();
    assert!(game.get::<SearchLog>(unit).is_some());
}

#[test]
fn a_route_is_drawn_across_the_seam_and_a_river_on_its_edge() {
    let mut game = watched(TilemapType::Square);
    game.entity(game.map).insert(NavMap::default().with_wrap(true, false).with_edge_cost(Terrain(1), 1));
    game.configure(|_, layers| LAYERS.iter().for_each(|(name, switch)| *switch(layers) = *name == "route"));
    game.searcher(());
    let columns = |game: &mut Game| {
        game.points().iter().map(|point| (point.x / 8.0).round() as i32).collect::<BTreeSet<_>>()
    };
    assert_eq!(columns(&mut game), [-1, 0, 1, 2, 3, 9, 10, 11, 12, 13].into());

    let tile = game.tile(game.map, at(5, 0));
    game.set(at(3, 2), '.');
    game.entity(tile).insert(EdgeTerrain::default().leaving(bevy::math::CompassOctant::East, Terrain(1)));
    game.configure(|_, layers| (layers.route, layers.costs) = (false, true));
    assert_eq!(columns(&mut game), [11].into());
}
