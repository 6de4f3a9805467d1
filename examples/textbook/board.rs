//! The puzzle that is being solved. The tilemap and the search both follow it.

use bevy::prelude::*;
use bevy_ecs_tilemap::prelude::*;

#[derive(Resource, Clone, PartialEq)]
pub struct Board {
    /// From y = 0 up. A square holds what it costs to enter, or `None` for a wall.
    pub rows: Vec<Vec<Option<u8>>>,
    pub start: TilePos,
    pub goal: TilePos,
    /// What the lesson is about.
    pub caption: &'static str,
}

impl Board {
    pub fn size(&self) -> TilemapSize {
        TilemapSize::new(self.rows[0].len() as u32, self.rows.len() as u32)
    }

    pub fn cost(&self, tile: TilePos) -> Option<u8> {
        self.rows[tile.y as usize][tile.x as usize]
    }

    pub fn set_cost(&mut self, tile: TilePos, cost: Option<u8>) {
        self.rows[tile.y as usize][tile.x as usize] = cost;
    }
}
