//! All that is known of one map, from which any unit type's tiles can be worked out.

use bevy::{
    math::{Affine3A, DAffine2},
    platform::collections::HashMap,
    prelude::*,
};
use bevy_ecs_tilemap::map::TilemapType;
use smallvec::SmallVec;

use super::{
    cell::Cell,
    edges::EdgeKinds,
    ground::{Sight, Surface},
    lattice,
    layer::Layer,
    nav_map::NavMap,
    overlay::Overlay,
    plane::Plane,
    profile::{Profile, TerrainSet},
    transform::MapTransform,
};
use crate::grid::{Area, Body, Fence, Site, StepRules};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Status {
    /// It has no tiles yet, or none for now.
    Loading,
    Ready,
    Invalid,
}

pub(crate) struct MapState {
    pub entity: Entity,
    pub settings: NavMap,
    pub status: Status,
    pub transform: MapTransform,
    /// The rectangles that hold its layers.
    pub grid_bounds: Vec<Area>,
    /// Where tiles may have changed since the grids were last written.
    pub dirty: Vec<Area>,
    /// The terrains that it has had, by which profiles that differ only in others share a graph.
    pub(super) terrains: TerrainSet,
    /// Why it cannot be used.
    pub(super) fault: Option<String>,
    /// From the bottom up.
    pub layers: Vec<Layer>,
    /// The entity that the transform is taken from, and its transform then.
    pub(super) reference: Option<(Entity, Affine3A)>,
    /// The footprints on each tile that has any.
    pub(super) footprints: HashMap<IVec2, SmallVec<(Entity, Load), 1>>,
    /// Some entity on it has had an edge terrain.
    pub(super) has_edges: bool,
    /// The same for a sight.
    pub(super) has_sight: bool,
    pub(super) overlays: Vec<OverlayCopy>,
    /// As `dirty`, for those who go by an overlay.
    pub(super) dirty_overlays: Vec<(Entity, Area)>,
}

impl MapState {
    pub(super) fn new(entity: Entity, settings: NavMap) -> Self {
        Self {
            entity,
            settings,
            status: Status::Loading,
            transform: MapTransform::new(TilemapType::Square, Plane::XY, DAffine2::IDENTITY),
            grid_bounds: Vec::new(),
            dirty: Vec::new(),
            terrains: default(),
            fault: None,
            layers: Vec::new(),
            reference: None,
            footprints: default(),
            has_edges: false,
            has_sight: false,
            overlays: Vec::new(),
            dirty_overlays: Vec::new(),
        }
    }

    pub fn rules(&self) -> StepRules {
        self.settings.rules(self.transform.kind, self.transform.wrap)
    }

    pub fn body(&self, size: u8) -> Body {
        Body { topology: self.rules().topology, size }
    }

    #[inline]
    pub fn site(&self, cell: Cell) -> Site {
        self.site_at(lattice::point_of(self.transform.kind, cell))
    }

    #[inline]
    pub fn site_at(&self, point: IVec2) -> Site {
        Site { map: self.entity.into(), point: self.transform.wrap.fold(point) }
    }

    /// The place of a body whose middle is at a world position, unless that is not finite.
    pub fn place_under(&self, position: Vec2, body: Body) -> Option<Site> {
        self.transform.tile_under(position, body.centre()).map(|point| self.site_at(point))
    }

    #[inline]
    pub fn cell(&self, point: IVec2) -> Cell {
        lattice::cell_of(self.transform.kind, self.transform.wrap.fold(point))
    }

    /// Whether some tilemap has a cell there, with or without a tile.
    pub fn covers(&self, point: IVec2) -> bool {
        self.layers.iter().any(|layer| layer.index_at(self.transform.wrap.fold(point)).is_some())
    }

    /// Those of a profile's overlays that lie on this map.
    pub(super) fn overlays_of(&self, profile: &Profile) -> impl Iterator<Item = &OverlayCopy> {
        self.overlays.iter().filter(|copy| profile.overlays().contains(&copy.entity))
    }
}

/// Merges the dirty areas of a grid into one where a single pass is quicker than many.
pub(super) fn tidy(dirty: &mut Vec<Area>, grid_bounds: &[Area]) {
    /// An edit by itself takes as long as about this many tiles in a pass.
    const EDIT_OVERHEAD: u64 = 64;
    if dirty.len() < 2 {
        return;
    }
    // The order of edits must not depend on that of a query.
    dirty.sort_unstable_by_key(|area| [area.min.y, area.min.x, area.max.y, area.max.x]);
    dirty.dedup();
    for &bounds in grid_bounds {
        let inside = dirty.iter().copied().filter(|&area| bounds.covers(area));
        let one_by_one: u64 = inside.clone().map(|area| area.count() + EDIT_OVERHEAD).sum();
        if let Some(all) = inside.reduce(Area::union).filter(|all| all.count() < one_by_one) {
            dirty.retain(|&area| !bounds.covers(area));
            dirty.push(all);
        }
    }
}

/// An overlay as it was last read.
pub(super) struct OverlayCopy {
    pub entity: Entity,
    pub overlay: Overlay,
}

/// What a footprint puts on one tile. The sight and the edge terrain of a tile entity are kept likewise.
#[derive(Clone, Copy, PartialEq)]
pub(super) struct Load {
    pub surface: Option<Surface>,
    pub fence: Fence,
    pub edges: EdgeKinds,
    pub sight: Option<Sight>,
    /// It comes from a tile, and so its sight is that of the ground.
    pub is_tile: bool,
}
