//! Turns a map that is written as text into a tilemap.

use bevy::prelude::*;
use bevy_ecs_tilemap::prelude::*;

use super::tileset::Tileset;

pub struct TextMap {
    tileset: Tileset,
    size: TilemapSize,
    tiles: Vec<(TilePos, char)>,
    /// Where its middle is in the world.
    middle: Vec2,
}

impl TextMap {
    /// Reads rows from top to bottom.
    pub fn new(tileset: Tileset, text: &str) -> Self {
        let rows: Vec<&[u8]> = text.lines().rev().map(str::as_bytes).collect();
        let size = TilemapSize::new(rows[0].len() as u32, rows.len() as u32);
        Self::from_fn(tileset, size, |tile| rows[tile.y as usize][tile.x as usize].into())
    }

    pub fn from_fn(tileset: Tileset, size: TilemapSize, symbol: impl Fn(TilePos) -> char) -> Self {
        let tiles = (0..size.y).flat_map(|y| (0..size.x).map(move |x| TilePos::new(x, y)));
        Self { tileset, size, tiles: tiles.map(|tile| (tile, symbol(tile))).collect(), middle: Vec2::ZERO }
    }

    pub fn centred_on(self, middle: Vec2) -> Self {
        Self { middle, ..self }
    }

    pub fn find(&self, symbol: char) -> impl Iterator<Item = TilePos> {
        self.tiles.iter().filter(move |tile| tile.1 == symbol).map(|tile| tile.0)
    }

    /// The centre of a tile, for placing things before the plugin has read the map.
    pub fn world_pos(&self, tile: TilePos) -> Vec2 {
        let Tileset { tile_size, kind, .. } = self.tileset;
        let anchor = TilemapAnchor::Center;
        self.middle + tile.center_in_world(&self.size, &tile_size.into(), &tile_size.into(), &kind, &anchor)
    }

    /// Spawns the tilemap with `extras` on it. The tiles are its children, and are despawned with it.
    pub fn spawn(&self, extras: impl Bundle, commands: &mut Commands, assets: &AssetServer) -> Entity {
        let tilemap = commands.spawn_empty().id();
        let mut storage = TileStorage::empty(self.size);
        let mut random = fastrand::Rng::with_seed(1);
        for &(position, symbol) in &self.tiles {
            let texture_index = TileTextureIndex(self.tileset.varied_texture(symbol, &mut random));
            let tile = TileBundle { position, texture_index, tilemap_id: TilemapId(tilemap), ..default() };
            storage.set(&position, commands.spawn((tile, ChildOf(tilemap))).id());
        }
        let bundle = TilemapBundle {
            size: self.size,
            storage,
            map_type: self.tileset.kind,
            texture: TilemapTexture::Single(assets.load(self.tileset.image)),
            tile_size: self.tileset.tile_size.into(),
            grid_size: self.tileset.tile_size.into(),
            anchor: TilemapAnchor::Center,
            transform: Transform::from_translation(self.middle.extend(0.0)),
            ..default()
        };
        commands.entity(tilemap).insert((bundle, extras)).id()
    }
}
