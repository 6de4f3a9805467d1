//! How a game names a tile, and the map that it is on.

use std::fmt;

use bevy::{ecs::entity::MapEntities, prelude::*};
use bevy_ecs_tilemap::tiles::TilePos;
use serde::{Deserialize, Serialize};

use crate::grid::MapId;

/// A tile's position in a [`NavMap`](crate::NavMap).
///
/// On a single tilemap it is the [`TilePos`]: the two convert and compare freely. It is signed
/// because a map made of several tilemaps can reach to the left of and below its origin.
#[derive(
    Clone, Copy, Debug, Default, PartialEq, Eq, Hash, PartialOrd, Ord, Reflect, Serialize, Deserialize,
)]
#[type_path = "bevy_tilepath::map::cell"]
#[reflect(Hash, PartialEq)]
pub struct Cell {
    /// The column.
    pub x: i32,
    /// The row.
    pub y: i32,
}

impl Cell {
    /// The cell in column `x` and row `y`.
    pub const fn new(x: i32, y: i32) -> Self {
        Self { x, y }
    }
}

/// Offsets the column and the row. On offset hexes, use [`Standpoint::neighbours`](crate::Standpoint::neighbours).
impl std::ops::Add<IVec2> for Cell {
    type Output = Self;

    fn add(self, offset: IVec2) -> Self {
        Self::new(self.x.saturating_add(offset.x), self.y.saturating_add(offset.y))
    }
}

impl From<TilePos> for Cell {
    #[inline]
    fn from(tile: TilePos) -> Self {
        Self::new(tile.x.cast_signed(), tile.y.cast_signed())
    }
}

/// A negative coordinate wraps to one that lies off every tilemap, and converts back unchanged.
impl From<Cell> for TilePos {
    #[inline]
    fn from(cell: Cell) -> Self {
        Self::new(cell.x.cast_unsigned(), cell.y.cast_unsigned())
    }
}

impl PartialEq<TilePos> for Cell {
    fn eq(&self, tile: &TilePos) -> bool {
        *self == Self::from(*tile)
    }
}

impl PartialEq<Cell> for TilePos {
    fn eq(&self, cell: &Cell) -> bool {
        cell == self
    }
}

impl fmt::Display for Cell {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(formatter, "({}, {})", self.x, self.y)
    }
}

/// A tile that a game names: a [`TilePos`] or a [`Cell`], or `(map, tile)` to say on which map.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Reflect, MapEntities)]
#[type_path = "bevy_tilepath::map::cell"]
pub struct Place {
    /// `None` stands for the map that goes without saying.
    #[entities]
    pub map: Option<Entity>,
    /// The tile.
    pub cell: Cell,
}

impl From<Cell> for Place {
    fn from(cell: Cell) -> Self {
        Self { map: None, cell }
    }
}

impl From<TilePos> for Place {
    fn from(tile: TilePos) -> Self {
        Cell::from(tile).into()
    }
}

impl<T: Into<Cell>> From<(Entity, T)> for Place {
    fn from((map, tile): (Entity, T)) -> Self {
        Self { map: Some(map), cell: tile.into() }
    }
}

/// Names the [`NavMap`](crate::NavMap) that a unit or a [`Footprint`](crate::Footprint) is on.
///
/// It is needed only in a world with several maps. The plugin replaces it when a unit takes a
/// [`Link`](crate::Link) to another one.
#[derive(Component, Clone, Copy, Debug, PartialEq, Eq, Reflect, FromTemplate)]
#[type_path = "bevy_tilepath::map::cell"]
#[component(immutable)]
#[reflect(Component, Debug, PartialEq)]
pub struct OnMap(#[entities] pub Entity);

impl From<Entity> for MapId {
    #[inline]
    fn from(map: Entity) -> Self {
        Self(map.to_bits())
    }
}

impl MapId {
    #[inline]
    pub(crate) fn entity(self) -> Entity {
        Entity::from_bits(self.0)
    }
}
