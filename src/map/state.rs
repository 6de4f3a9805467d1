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
    ground::Surface,
    lattice,
    layer::{Layer, Reading},
    nav_map::NavMap,
    plane::Plane,
    profile::{Profile, TerrainSet},
    transform::MapTransform,
};
use crate::grid::{Area, Body, Fence, Site, StepRules, Tile};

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
        }
    }

    pub fn rules(&self) -> StepRules {
        self.settings.rules(self.transform.kind)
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
        Site { map: self.entity.into(), point }
    }

    /// The place of a body whose middle is at a world position, unless that is not finite.
    pub fn place_under(&self, position: Vec2, body: Body) -> Option<Site> {
        self.transform.tile_under(position, body.centre()).map(|point| self.site_at(point))
    }

    #[inline]
    pub fn cell(&self, point: IVec2) -> Cell {
        lattice::cell_of(self.transform.kind, point)
    }

    /// Whether some tilemap has a cell there, with or without a tile.
    pub fn covers(&self, point: IVec2) -> bool {
        self.layers.iter().any(|layer| layer.index_at(point).is_some())
    }

    /// The tiles of `area` at the prices of `profile`, row by row. Their terrains are added to `terrains`.
    pub fn read(&self, area: Area, profile: &Profile, terrains: &mut TerrainSet) -> Vec<Tile> {
        let (price, mut tiles) =
            (profile.prices(&self.settings.terrains), self.read_ground(area, profile, terrains));
        let mut weigh_down = |point: IVec2, loads: &[(Entity, Load)]| {
            let tile = &mut tiles[area.offset_of(point)];
            for &(_, Load { surface, fence }) in loads {
                terrains.insert(surface.terrain);
                // A footprint without a terrain leaves the ground's.
                let cost = if surface.terrain == 0 { surface.cost } else { price(surface) };
                *tile = Tile {
                    cost: Surface { cost, terrain: 0 }.worse(Surface { cost: tile.cost, terrain: 0 }).cost,
                    fence: tile.fence.union(fence),
                };
            }
        };
        if area.count() < self.footprints.len() as u64 {
            let loaded = area.points().filter_map(|point| Some((point, self.footprints.get(&point)?)));
            loaded.for_each(|(point, loads)| weigh_down(point, loads));
        } else {
            let loaded = self.footprints.iter().filter(|(point, _)| area.contains(**point));
            loaded.for_each(|(&point, loads)| weigh_down(point, loads));
        }
        tiles
    }

    /// The same without the footprints.
    pub fn read_ground(&self, area: Area, profile: &Profile, terrains: &mut TerrainSet) -> Vec<Tile> {
        let price = profile.prices(&self.settings.terrains);
        let mut tiles = Vec::with_capacity(area.count() as usize);
        let mut row = smallvec::from_elem::<Reading, 8>(default(), area.size().x as usize);
        for y in area.min.y..=area.max.y {
            self.read_row(area.min.with_y(y), &mut row);
            row.iter()
                .map(|reading| reading.word.surface.terrain)
                .filter(|&terrain| terrain != 0)
                .for_each(|terrain| terrains.insert(terrain));
            tiles.extend(
                row.iter().map(|reading| Tile { cost: price(reading.word.surface), fence: reading.fence }),
            );
        }
        tiles
    }

    /// What all layers say of a row of cells, from `first` on.
    fn read_row(&self, first: IVec2, row: &mut [Reading]) {
        row.fill(default());
        self.layers.iter().for_each(|layer| layer.lay_over(first, row));
    }

    /// Merges the dirty areas of a grid into one where a single pass is quicker than many.
    pub(super) fn tidy_dirty(&mut self) {
        /// An edit by itself takes as long as about this many tiles in a pass.
        const EDIT_OVERHEAD: u64 = 64;
        if self.dirty.len() < 2 {
            return;
        }
        // The order of edits must not depend on that of a query.
        self.dirty.sort_unstable_by_key(|area| [area.min.y, area.min.x, area.max.y, area.max.x]);
        self.dirty.dedup();
        for &bounds in &self.grid_bounds {
            let inside = self.dirty.iter().copied().filter(|&area| bounds.covers(area));
            let one_by_one: u64 = inside.clone().map(|area| area.count() + EDIT_OVERHEAD).sum();
            if let Some(all) = inside.reduce(Area::union).filter(|all| all.count() < one_by_one) {
                self.dirty.retain(|&area| !bounds.covers(area));
                self.dirty.push(all);
            }
        }
    }
}

/// What a footprint puts on one tile.
#[derive(Clone, Copy)]
pub(super) struct Load {
    pub surface: Surface,
    pub fence: Fence,
}
