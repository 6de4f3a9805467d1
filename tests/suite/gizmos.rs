//! What the gizmos draw, read back from their assets with no GPU.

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

    fn points_drawn(&mut self) -> usize {
        let drawings = self.drawings();
        let assets = self.world().resource::<Assets<GizmoAsset>>();
        let lines = drawings.into_iter().map(|drawing| assets.get(drawing).unwrap().buffer());
        lines.map(|lines| lines.list_positions.len() + lines.strip_positions.len()).sum()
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
            assert!(game.points_drawn() > 0, "{name} on {kind:?}");
            game.configure(|_, layers| *switch(layers) = false);
            assert_eq!(game.drawings().len(), 0, "{name} on {kind:?}");
        }
    }
}

#[test]
fn the_group_switches_everything_off() {
    let mut game = watched(TilemapType::Square);
    game.searcher(());
    game.configure(|_, layers| layers.costs = true);
    assert!(game.points_drawn() > 0);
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
    let one_unit = game.points_drawn();
    assert!(one_unit > 0);
    game.searcher(());
    assert!(game.points_drawn() > one_unit);
    game.configure(|_, layers| layers.all_units = false);
    assert_eq!(game.points_drawn(), one_unit);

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
