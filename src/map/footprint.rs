//! Entities that stand on the map and are not tiles.

use bevy::prelude::*;

use super::{cell::Cell, state::Load};
use crate::grid::{Area, Body, DirSet, Fence, Site, Topology, Wrap};

/// Makes an entity's [`Blocked`](crate::Blocked), [`TileCost`](crate::TileCost) and [`Terrain`](crate::Terrain) hold
/// for the tiles under it, and its [`ClosedEdges`](crate::ClosedEdges) and [`EdgeTerrain`](crate::EdgeTerrain) along its outline.
/// It may have a [`Sight`](crate::Sight) too.
///
/// It is centred on the entity's `Transform`, and follows it. A tile is blocked if its ground or any
/// footprint on it is, and costs as much as the dearest. A door is a footprint that has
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
    pub wrap: Wrap,
    /// Its edges are those of the outline.
    pub load: Load,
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

    fn covers(&self, point: IVec2) -> bool {
        self.area().contains(point)
            && self.hex_body().is_none_or(|body| body.steps_to(point - self.site.point) == 0)
    }

    pub fn sites(&self) -> impl Iterator<Item = Site> {
        self.loads().map(|(site, _)| site)
    }

    /// What it puts on each of its tiles.
    pub fn loads(&self) -> impl Iterator<Item = (Site, Load)> {
        self.area().points().filter(|&point| self.covers(point)).map(|point| {
            let Load { fence, edges, .. } = self.load;
            let has_edges = fence != default() || edges != default();
            let outer =
                if has_edges { DirSet::heading(|way| !self.covers(point + way)) } else { DirSet::NONE };
            let fence = Fence { no_exit: fence.no_exit & outer, no_entry: fence.no_entry & outer };
            (self.site.at(self.wrap.fold(point)), Load { fence, edges: edges.only(outer), ..self.load })
        })
    }
}
