//! The tile art, and the symbols that stand for it in text maps.

use bevy::prelude::*;
use bevy_ecs_tilemap::prelude::*;
use bevy_tilepath::prelude::*;

#[derive(Clone, Copy)]
pub struct Tileset {
    pub image: &'static str,
    pub tile_size: Vec2,
    pub kind: TilemapType,
    /// The symbol of each texture, in order. One that stands several times has several looks.
    pub symbols: &'static str,
}

impl Tileset {
    pub const SQUARE: Self = Self {
        image: "tiles/square.png",
        tile_size: Vec2::splat(32.0),
        kind: TilemapType::Square,
        symbols: "...=T~b#d_msD<>^",
    };
    pub const HEX: Self = Self {
        image: "tiles/hex.png",
        tile_size: Vec2::new(56.0, 64.0),
        kind: TilemapType::Hexagon(HexCoordSystem::RowOdd),
        symbols: ".=T~^shm",
    };
    pub const ISOMETRIC: Self = Self {
        image: "tiles/isometric.png",
        tile_size: Vec2::new(64.0, 32.0),
        kind: TilemapType::Isometric(IsoCoordSystem::Diamond),
        symbols: ".=T~#bs_",
    };

    /// The texture indices of all these symbols.
    pub fn textures(self, symbols: &str) -> impl Iterator<Item = u32> {
        (0..)
            .zip(self.symbols.chars())
            .filter(|(_, symbol)| symbols.contains(*symbol))
            .map(|(index, _)| index)
    }

    /// The plain look of a symbol.
    pub fn texture(self, symbol: char) -> u32 {
        self.symbols.find(symbol).unwrap_or_else(|| panic!("{} has no tile {symbol:?}", self.image)) as u32
    }

    /// The plain look of a symbol, or now and then another.
    pub fn varied_texture(self, symbol: char, random: &mut fastrand::Rng) -> u32 {
        let look = random.usize(..12);
        self.textures(&symbol.to_string()).nth(look).unwrap_or(self.texture(symbol))
    }

    /// What the ground costs someone on foot. Roads, bridges and floors cost 1.
    pub fn nav_map(self) -> NavMap {
        NavMap::default()
            .with_textures(self.textures(".s"), Ground::Cost(2))
            .with_textures(self.textures("Th"), Ground::Cost(5))
            .with_textures(self.textures("m"), Ground::Cost(8))
            .with_textures(self.textures("#^~"), Ground::Blocked)
    }
}
