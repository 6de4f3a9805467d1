//! An endless world: chunks join one map as they load round the hero, and leave it as they unload.

#[path = "../common/mod.rs"]
mod common;
mod landscape;

use bevy::{platform::collections::HashMap, prelude::*};
use bevy_ecs_tilemap::prelude::*;
use bevy_tilepath::prelude::*;
use common::{camera::CameraTarget, hero, text_map::TextMap, tileset::Tileset};

const HELP: &str = "Left click: walk there | Wheel: zoom. Zoom out to see chunks load and unload.";
const TILES: Tileset = Tileset::SQUARE;
/// In tiles.
const CHUNK_SIZE: i32 = 16;
/// In chunks from the hero's own.
const LOAD_RADIUS: i32 = 2;

#[derive(Resource, Default)]
struct Chunks(HashMap<IVec2, Entity>);

fn main() {
    App::new()
        .add_plugins((common::Scaffolding { title: "streaming", help: HELP }, hero::plugin))
        .add_plugins((TilePathPlugin::default(), TilePathGizmosPlugin))
        .init_resource::<Chunks>()
        .add_systems(Startup, spawn_world)
        .add_systems(Update, stream_chunks)
        .run();
}

fn spawn_world(mut commands: Commands, assets: Res<AssetServer>) {
    // The map has no tiles of its own.
    commands.spawn(TILES.nav_map());
    commands.spawn((hero::at(Vec2::ZERO, &assets), CameraTarget));
}

fn stream_chunks(
    hero: Single<&Transform, With<CameraTarget>>,
    map: Single<Entity, With<NavMap>>,
    mut chunks: ResMut<Chunks>,
    assets: Res<AssetServer>,
    mut commands: Commands,
) {
    let tile = (hero.translation.truncate() / TILES.tile_size).round().as_ivec2();
    let here = tile.div_euclid(IVec2::splat(CHUNK_SIZE));

    // Chunks stay a little longer than needed, so that pacing along a seam reloads nothing.
    for (_, chunk) in chunks.0.extract_if(|&chunk, _| (chunk - here).abs().max_element() > LOAD_RADIUS + 1) {
        commands.entity(chunk).despawn();
    }
    let span = -LOAD_RADIUS..=LOAD_RADIUS;
    for chunk in span.clone().flat_map(|y| span.clone().map(move |x| here + IVec2::new(x, y))) {
        // The chunk's transform is all that places it in the map.
        let spawn = || generate(chunk).spawn(NavLayer::of(*map), &mut commands, &assets);
        chunks.0.entry(chunk).or_insert_with(spawn);
    }
}

fn generate(chunk: IVec2) -> TextMap {
    let corner = chunk * CHUNK_SIZE;
    let middle = (corner.as_vec2() + (CHUNK_SIZE - 1) as f32 / 2.0) * TILES.tile_size;
    let symbol = |tile: TilePos| landscape::symbol(corner + UVec2::from(tile).as_ivec2());
    TextMap::from_fn(TILES, UVec2::splat(CHUNK_SIZE as u32).into(), symbol).centred_on(middle)
}
