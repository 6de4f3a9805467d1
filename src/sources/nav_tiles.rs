//! A map's tiles as plain data.

use std::collections::BTreeMap;

use bevy::{ecs::change_detection::Tick, prelude::*};
use serde::{Deserialize, Deserializer, Serialize, Serializer, de::Error};

use crate::map::{Cell, ClosedEdges, Ground, MOST_TILES, size_fault};

/// Tiles as plain data, in place of an entity for each. Put it beside a [`NavMap`](crate::NavMap), or
/// beside a [`NavLayer`](crate::NavLayer) as one layer or chunk of a map.
///
/// Its tiles are squares of size 1, and tile (0, 0) is centred on the entity's `Transform`. A
/// `TilemapType`, `TilemapGridSize` or `TilemapAnchor` on the entity changes that, as it does for a
/// tilemap. Wherever a [`Ground`] is taken, `None` stands for a cell without a tile.
///
/// ```
/// # use bevy::prelude::*;
/// # use bevy_tilepath::prelude::*;
/// fn generate(mut commands: Commands) {
///     let ground = |x, y| if x % 8 == 0 && y % 8 != 4 { Ground::Blocked } else { Ground::Cost(1) };
///     commands.spawn((NavMap::default(), NavTiles::from_fn((256, 256), ground)));
/// }
///
/// fn flood(mut tiles: Single<&mut NavTiles>) {
///     tiles.fill(Cell::new(10, 10), Cell::new(14, 12), Ground::Cost(5));
/// }
/// ```
#[derive(Component, Clone, Debug, Default, Reflect)]
#[type_path = "bevy_tilepath::sources"]
#[require(Transform)]
#[reflect(Component, Debug, Default, PartialEq)]
pub struct NavTiles {
    size: UVec2,
    grounds: Grounds,
    /// By index, for the tiles that have any closed.
    edges: BTreeMap<u32, ClosedEdges>,
    #[reflect(ignore)]
    pub(super) edits: Edits,
}

/// What was edited since the plugin last read the tiles.
#[derive(Clone, Debug, Default)]
pub(super) struct Edits {
    /// The entity and the change tick of that reading, since a game may swap in other tiles.
    pub since: Option<(Entity, Tick)>,
    /// Both corners are included.
    pub rectangles: Vec<URect>,
}

impl NavTiles {
    /// So many columns and rows of one ground.
    pub fn new(size: impl Into<UVec2>, ground: impl Into<Option<Ground>>) -> Self {
        let ground = ground.into();
        Self::from_fn(size, |_, _| ground)
    }

    /// Asks `ground` about each x and y, row by row.
    pub fn from_fn<G: Into<Option<Ground>>>(
        size: impl Into<UVec2>,
        mut ground: impl FnMut(u32, u32) -> G,
    ) -> Self {
        let (size, mut grounds) = (size.into(), Vec::new());
        if size_fault(size).is_none() {
            grounds.reserve_exact(size.element_product() as usize);
            (0..size.y).for_each(|y| grounds.extend((0..size.x).map(|x| ground(x, y).into())));
        }
        Self { size, grounds: Grounds(grounds), ..default() }
    }

    /// Takes the rows from y = 0 up. Unless there is one ground for each tile, an error is logged and
    /// orders on the map fail with [`PathError::InvalidMap`](crate::PathError::InvalidMap).
    pub fn from_slice<G: Copy + Into<Option<Ground>>>(size: impl Into<UVec2>, grounds: &[G]) -> Self {
        let grounds = Grounds(grounds.iter().map(|&ground| ground.into()).collect());
        Self { size: size.into(), grounds, ..default() }
    }

    /// The number of columns and of rows.
    pub fn size(&self) -> UVec2 {
        self.size
    }

    /// What a tile is, or `None` if there is none there.
    pub fn get(&self, tile: impl Into<Cell>) -> Option<Ground> {
        self.grounds.0[self.index_of(tile.into())? as usize]
    }

    /// Changes one tile. A tile outside the size is ignored.
    pub fn set(&mut self, tile: impl Into<Cell>, ground: impl Into<Option<Ground>>) {
        let tile = tile.into();
        self.fill(tile, tile, ground);
    }

    /// Changes the rectangle that has these two tiles as corners, as far as it lies within the size.
    pub fn fill(&mut self, a: impl Into<Cell>, b: impl Into<Cell>, ground: impl Into<Option<Ground>>) {
        let (Some(rectangle), ground) = (self.clip(a.into(), b.into()), ground.into()) else { return };
        for y in rectangle.min.y..=rectangle.max.y {
            let row = &mut self.grounds.0[(y * self.size.x) as usize..];
            row[rectangle.min.x as usize..=rectangle.max.x as usize].fill(ground);
        }
        self.note(rectangle);
    }

    /// The closed edges of a tile.
    pub fn edges(&self, tile: impl Into<Cell>) -> ClosedEdges {
        self.index_of(tile.into()).and_then(|index| self.edges.get(&index)).copied().unwrap_or_default()
    }

    /// Replaces the closed edges of a tile. A tile outside the size is ignored.
    pub fn set_edges(&mut self, tile: impl Into<Cell>, edges: ClosedEdges) {
        let tile = tile.into();
        let Some((index, rectangle)) = self.index_of(tile).zip(self.clip(tile, tile)) else { return };
        if edges == ClosedEdges::default() {
            self.edges.remove(&index);
        } else {
            self.edges.insert(index, edges);
        }
        self.note(rectangle);
    }

    pub(super) fn tile_count(&self) -> usize {
        self.grounds.0.len()
    }

    #[inline]
    pub(super) fn at(&self, index: u32) -> (Option<Ground>, Option<ClosedEdges>) {
        (self.grounds.0[index as usize], self.edges.get(&index).copied())
    }

    fn index_of(&self, tile: Cell) -> Option<u32> {
        self.clip(tile, tile).map(|URect { min, .. }| min.y * self.size.x + min.x)
    }

    /// The part of a rectangle that has tiles, if any does.
    fn clip(&self, a: Cell, b: Cell) -> Option<URect> {
        let count = self.size.as_u64vec2().element_product();
        if count != self.tile_count() as u64 || count > MOST_TILES {
            return None;
        }
        let (a, b) = (IVec2::new(a.x, a.y), IVec2::new(b.x, b.y));
        let (min, max) =
            (a.min(b).max(IVec2::ZERO), a.max(b).min(self.size.as_ivec2().saturating_sub(IVec2::ONE)));
        min.cmple(max).all().then(|| URect { min: min.as_uvec2(), max: max.as_uvec2() })
    }

    fn note(&mut self, rectangle: URect) {
        // Past this many, one pass over all the tiles is quicker.
        if self.edits.rectangles.len() > self.tile_count() / 16 {
            self.edits = default();
        }
        if self.edits.since.is_some() {
            self.edits.rectangles.push(rectangle);
        }
    }
}

impl PartialEq for NavTiles {
    fn eq(&self, other: &Self) -> bool {
        (self.size, &self.grounds, &self.edges) == (other.size, &other.grounds, &other.edges)
    }
}

/// Row by row. It is saved as runs of equal tiles, where reflection would box each one.
#[derive(Clone, Debug, Default, PartialEq, Reflect)]
#[type_path = "bevy_tilepath::sources"]
#[reflect(opaque, Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
struct Grounds(Vec<Option<Ground>>);

impl Serialize for Grounds {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        let runs: Vec<_> = self.0.chunk_by(PartialEq::eq).map(|run| (run.len() as u32, run[0])).collect();
        runs.serialize(serializer)
    }
}

impl<'de> Deserialize<'de> for Grounds {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        let runs = Vec::<(u32, Option<Ground>)>::deserialize(deserializer)?;
        if runs.iter().map(|&(length, _)| u64::from(length)).sum::<u64>() > MOST_TILES {
            return Err(D::Error::custom(format!("a NavTiles may have at most {MOST_TILES} tiles")));
        }
        let tiles =
            runs.into_iter().flat_map(|(length, ground)| std::iter::repeat_n(ground, length as usize));
        Ok(Self(tiles.collect()))
    }
}
