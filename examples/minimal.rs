//! A whole game in one file: click a tile, and the knight walks there.

use bevy::prelude::*;
use bevy_ecs_tilemap::prelude::*;
use bevy_tilepath::prelude::*;

const GRASS: u32 = 0;
const WALL: u32 = 7;

fn main() {
    App::new()
        .add_plugins((DefaultPlugins.set(ImagePlugin::default_nearest()), TilemapPlugin))
        .add_plugins((TilePathPlugin::default(), TilePathGizmosPlugin))
        .add_systems(Startup, (spawn_map, spawn_knight))
        .add_systems(Update, send_knight)
        .run();
}

fn spawn_map(mut commands: Commands, assets: Res<AssetServer>) {
    let size = TilemapSize::new(39, 21);
    let tilemap = commands.spawn_empty().id();
    let mut storage = TileStorage::empty(size);
    for position in (0..size.y).flat_map(|y| (0..size.x).map(move |x| TilePos::new(x, y))) {
        let is_wall = position.x % 6 == 4 && (position.x + position.y) % 9 > 1;
        let texture_index = TileTextureIndex(if is_wall { WALL } else { GRASS });
        let tile = TileBundle { position, texture_index, tilemap_id: TilemapId(tilemap), ..default() };
        storage.set(&position, commands.spawn(tile).id());
    }
    commands.entity(tilemap).insert((
        TilemapBundle {
            size,
            storage,
            texture: TilemapTexture::Single(assets.load("tiles/square.png")),
            tile_size: TilemapTileSize::new(32.0, 32.0),
            grid_size: TilemapGridSize::new(32.0, 32.0),
            anchor: TilemapAnchor::Center,
            ..default()
        },
        // This is all that the plugin needs to know about the map.
        NavMap::default().with_textures([WALL], Ground::Blocked),
    ));
    commands.spawn(Camera2d);
}

fn spawn_knight(mut commands: Commands, assets: Res<AssetServer>) {
    let first_picture = Rect::new(0.0, 0.0, 32.0, 32.0);
    let sprite = Sprite { image: assets.load("units.png"), rect: Some(first_picture), ..default() };
    commands
        .spawn((sprite, Transform::from_xyz(0.0, 0.0, 1.0), FollowPath::new(6.0)))
        .observe(|arrived: On<Arrived>| info!("The knight arrived at {}.", arrived.cell));
}

fn send_knight(
    buttons: Res<ButtonInput<MouseButton>>,
    window: Single<&Window>,
    camera: Single<(&Camera, &GlobalTransform)>,
    knight: Single<Entity, With<FollowPath>>,
    mut commands: Commands,
) {
    let (camera, transform) = *camera;
    if buttons.just_pressed(MouseButton::Left)
        && let Some(cursor) = window.cursor_position()
        && let Ok(position) = camera.viewport_to_world_2d(transform, cursor)
    {
        commands.entity(*knight).insert(PathRequest::to(position).or_nearest());
    }
}
