//! Entities that stand on the map and are not tiles.

use bevy::prelude::*;

use super::{cell::Cell, ground::Surface};
use crate::grid::{Area, Body, Site, Topology};

/// Makes an entity's [`Blocked`], [`TileCost`] and [`Terrain`] hold for the tiles under it.
///
/// It is centred on the entity's `Transform`, and follows it. Where footprints overlap, a tile is
/// blocked if any of them is, and costs as much as the dearest. A door is a footprint that has
/// `Blocked` while it is shut.
///
/// ```
/// # use bevy::prelude::*;
/// # use bevy_tilepath::prelude::*;
/// fn build_barn(mut commands: Commands) {
///     commands.spawn((Transform::from_xyz(96.0, 48.0, 1.0), Footprint::new(3, 2), Blocked));
/// }
/// ```
#[derive(Component, Clone, Copy, Debug, PartialEq, Eq, Reflect)]
#[type_path = "bevy_tilepath::map::footprint"]
#[reflect(Component, Debug, Default, PartialEq)]
pub struct Footprint {
    /// In tiles, along the map's x.
    pub width: u8,
    /// In tiles, along the map's y.
    pub height: u8,
    pub(super) cell: Option<Cell>,
}

/// One tile.
impl Default for Footprint {
    fn default() -> Self {
        Self::new(1, 1)
    }
}

impl Footprint {
    /// A rectangle of tiles along the map's axes. On hexes it is all tiles within `width - 1` steps
    /// of the middle one.
    pub const fn new(width: u8, height: u8) -> Self {
        Self { width, height, cell: None }
    }

    /// Puts its lowest tile on `cell`, or on hexes its middle one, whatever the `Transform` says.
    pub fn at(self, cell: impl Into<Cell>) -> Self {
        Self { cell: Some(cell.into()), ..self }
    }
}

/// A footprint where it stands.
#[derive(Clone, Copy, PartialEq)]
pub(super) struct PlacedFootprint {
    pub site: Site,
    pub size: IVec2,
    pub on_hexes: bool,
    pub surface: Option<Surface>,
}

impl PlacedFootprint {
    fn hex_body(&self) -> Option<Body> {
        self.on_hexes.then_some(Body { topology: Topology::Hex, size: self.size.x as u8 })
    }

    pub fn area(&self) -> Area {
        self.hex_body()
            .map_or(Area::spanning(IVec2::ZERO, self.size - 1), Body::extent)
            .shifted(self.site.point)
    }

    pub fn sites(&self) -> impl Iterator<Item = Site> {
        let covers =
            |point: &IVec2| self.hex_body().is_none_or(|body| body.steps_to(point - self.site.point) == 0);
        self.area().points().filter(covers).map(|point| self.site.at(point))
    }
}
