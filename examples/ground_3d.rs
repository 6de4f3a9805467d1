//! A 3D game on a generated array, with no tile entities.

mod common;

use std::f32::consts::FRAC_PI_2;

use bevy::{core_pipeline::tonemapping::Tonemapping, prelude::*};
use bevy_tilepath::prelude::*;
use common::{hero, hero::Hero};

const HELP: &str = "Left click: walk there
Rock is blocked, and mud costs four times as much as grass. The search is drawn on the ground.";
const SIZE: UVec2 = UVec2::new(36, 24);
const MUD: Ground = Ground::Cost(4);

fn main() {
    App::new()
        .add_plugins((common::Frame { title: "ground_3d", help: HELP }, hero::report))
        .add_plugins((TilePathPlugin::default(), TilePathGizmosPlugin))
        .add_systems(Startup, (spawn_land, spawn_hero, spawn_view))
        .add_systems(Update, send)
        .run();
}

/// Waves that cross make ridges and hollows.
fn generate(x: u32, y: u32) -> Ground {
    let (x, y) = (x as f32, y as f32);
    match (x * 0.55 + (y * 0.3).sin() * 2.0).sin() + (y * 0.6 + (x * 0.23).cos() * 2.5).sin() {
        ..-1.3 => MUD,
        0.9.. => Ground::Blocked,
        _ => Ground::Cost(1),
    }
}

fn spawn_land(
    mut commands: Commands,
    mut meshes: ResMut<Assets<Mesh>>,
    mut materials: ResMut<Assets<StandardMaterial>>,
) {
    let tiles = NavTiles::from_fn(SIZE, generate);
    let block = meshes.add(Cuboid::default());
    let [grass, mud, rock] =
        [(0.2, 0.36, 0.2), (0.3, 0.22, 0.14), (0.5, 0.51, 0.55)].map(|(red, green, blue)| {
            materials
                .add(StandardMaterial { perceptual_roughness: 1.0, ..Color::srgb(red, green, blue).into() })
        });
    for (x, z) in (0..SIZE.x).flat_map(|x| (0..SIZE.y).map(move |z| (x, z))) {
        let (material, top) = match tiles.get(Cell::new(x as i32, z as i32)) {
            Some(Ground::Blocked) => (&rock, 0.7),
            Some(MUD) => (&mud, 0.0),
            _ => (&grass, 0.0),
        };
        let placing = Transform::from_xyz(x as f32, top - 0.5, z as f32);
        commands.spawn((Mesh3d(block.clone()), MeshMaterial3d(material.clone()), placing));
    }
    // A quarter turn lays the map on the ground, with its rows along z.
    commands.spawn((NavMap::default(), tiles, Transform::from_rotation(Quat::from_rotation_x(FRAC_PI_2))));
}

fn spawn_hero(
    mut commands: Commands,
    mut meshes: ResMut<Assets<Mesh>>,
    mut materials: ResMut<Assets<StandardMaterial>>,
) {
    commands.spawn((
        Hero,
        Mesh3d(meshes.add(Capsule3d::new(0.35, 0.7))),
        MeshMaterial3d(materials.add(Color::srgb(0.9, 0.25, 0.2))),
        // It keeps this height wherever it walks.
        Transform::from_xyz(6.0, 0.7, 20.0),
        FollowPath::new(6.0),
    ));
}

fn spawn_view(mut commands: Commands) {
    let middle = Vec3::new(SIZE.x as f32 - 1.0, 0.0, SIZE.y as f32 + 2.0) / 2.0;
    let eye = Transform::from_translation(middle + Vec3::new(0.0, 27.0, 18.0)).looking_at(middle, Vec3::Y);
    commands.spawn((Camera3d::default(), Tonemapping::Linear, eye));
    let sun = Transform::default().looking_to(Vec3::new(0.5, -1.0, -0.3), Vec3::Y);
    commands.spawn((DirectionalLight { illuminance: 3500.0, ..default() }, sun));
}

fn send(
    buttons: Res<ButtonInput<MouseButton>>,
    window: Single<&Window>,
    camera: Single<(&Camera, &GlobalTransform)>,
    hero: Single<Entity, With<Hero>>,
    pathfinder: Pathfinder,
    mut commands: Commands,
) {
    let (camera, transform) = *camera;
    if buttons.just_pressed(MouseButton::Left)
        && let Some(cursor) = window.cursor_position()
        && let Ok(ray) = camera.viewport_to_world(transform, cursor)
        && let Some(goal) = pathfinder.cast_ray(ray)
    {
        // Tile by tile, there is more of the search to see.
        commands.entity(*hero).insert(PathRequest::to(goal).or_nearest().with_search(Search::TileByTile));
    }
}
