//! The shape of a unit, and the map of places where it fits.

use bevy::math::{IVec2, Vec2};

use super::{
    area::Area,
    direction::DirSet,
    rules::Topology,
    tile::{Fence, Tile},
};

/// The tiles that a unit covers, as offsets from the one that it is addressed by.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Body {
    pub topology: Topology,
    pub size: u8,
}

impl Body {
    /// The smallest rectangle round the body.
    #[inline]
    pub fn extent(self) -> Area {
        let reach = IVec2::splat(i32::from(self.size) - 1);
        Area::spanning(if self.topology == Topology::Hex { -reach } else { IVec2::ZERO }, reach)
    }

    pub fn offsets(self) -> impl Iterator<Item = IVec2> {
        self.extent().points().filter(move |&offset| self.steps_to(offset) == 0)
    }

    /// How many steps the tile at `offset` is from the nearest covered one.
    pub fn steps_to(self, offset: IVec2) -> u32 {
        match self.topology {
            Topology::Hex => self.topology.steps(offset).saturating_sub(u32::from(self.size) - 1),
            _ => self.topology.steps(self.extent().gap_from(offset)),
        }
    }

    /// The middle of the body, where a game draws the unit.
    #[inline]
    pub fn centre(self) -> Vec2 {
        Vec2::splat(if self.topology == Topology::Hex { 0.0 } else { (f32::from(self.size) - 1.0) / 2.0 })
    }

    /// The places whose body can touch `tiles`.
    pub fn places_over(self, tiles: Area) -> Area {
        let extent = self.extent();
        Area { min: tiles.min - extent.max, max: tiles.max - extent.min }
    }

    /// The tiles that a body on `places` can touch.
    pub fn tiles_under(self, places: Area) -> Area {
        let extent = self.extent();
        Area { min: places.min + extent.min, max: places.max + extent.max }
    }

    /// Turns the tiles under `places` into the places. Each costs as much as its dearest tile, and
    /// is blocked if one of them is, or if a closed edge runs through it.
    pub fn fit(self, places: Area, mut tiles: Vec<Tile>) -> Vec<Tile> {
        // A body of one size is a size-2 arrangement of bodies of the size below.
        let pair = Self { size: 2, ..self };
        let parts: Vec<(IVec2, DirSet)> = pair
            .offsets()
            .map(|offset| {
                let edges = self.topology.edges().into_iter();
                (offset, edges.filter(|dir| pair.steps_to(offset + dir.offset()) == 0).collect())
            })
            .collect();
        for size in (1..self.size).rev() {
            let grown = Self { size, ..self }.tiles_under(places);
            let source = pair.tiles_under(grown);
            let place = |point: IVec2| {
                let dearest = parts.iter().map(|&(offset, inner_edges)| {
                    let tile = tiles[source.offset_of(point + offset)];
                    let straddles = !(tile.fence.edges() & inner_edges).is_empty();
                    if straddles { u8::MAX } else { tile.cost.wrapping_sub(1) }
                });
                Tile { cost: dearest.fold(0, u8::max).wrapping_add(1), fence: Fence::default() }
            };
            tiles = grown.points().map(place).collect();
        }
        tiles
    }
}
