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
    profile::Profile,
    transform::MapTransform,
};
use crate::grid::{Area, Body, Site, StepRules, Tile};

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
    /// Why it cannot be used.
    pub(super) fault: Option<String>,
    /// From the bottom up.
    pub layers: Vec<Layer>,
    /// The entity that the transform is taken from, and its transform then.
    pub(super) reference: Option<(Entity, Affine3A)>,
    /// The footprints on each tile that has any.
    pub(super) footprints: HashMap<IVec2, SmallVec<(Entity, Surface), 1>>,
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

    /// The places of `area` as a unit of `profile` sees them, row by row.
    pub fn read(&self, area: Area, profile: &Profile) -> Vec<Tile> {
        let body = self.body(profile.size());
        let under = body.tiles_under(area);
        let price = profile.prices(&self.settings.terrains);
        let mut tiles = Vec::with_capacity(under.count() as usize);
        let mut row = smallvec::from_elem::<Reading, 8>(default(), under.size().x as usize);
        for y in under.min.y..=under.max.y {
            self.read_row(under.min.with_y(y), &mut row);
            tiles.extend(
                row.iter().map(|reading| Tile { cost: price(reading.word.surface), fence: reading.fence }),
            );
        }

        let mut weigh_down = |point: IVec2, footprints: &[(Entity, Surface)]| {
            let mut reading = [default()];
            self.read_row(point, &mut reading);
            tiles[under.offset_of(point)].cost = price_under(reading[0].word.surface, footprints, &price);
        };
        if under.count() < self.footprints.len() as u64 {
            under
                .points()
                .filter_map(|point| Some((point, self.footprints.get(&point)?)))
                .for_each(|(point, footprints)| weigh_down(point, footprints));
        } else {
            self.footprints
                .iter()
                .filter(|(point, _)| under.contains(**point))
                .for_each(|(&point, footprints)| weigh_down(point, footprints));
        }
        body.fit(area, tiles)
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

/// What ground costs with footprints on it. Those that have a terrain cover the ground's.
fn price_under(ground: Surface, footprints: &[(Entity, Surface)], price: impl Fn(Surface) -> u8) -> u8 {
    let cost = footprints.iter().fold(ground, |load, footprint| load.worse(footprint.1)).cost;
    let terrains = footprints.iter().map(|footprint| footprint.1.terrain).filter(|&terrain| terrain != 0);
    let price_of = |terrain| price(Surface { cost, terrain });
    // Wrapping ranks a blocked tile above every cost.
    terrains
        .map(price_of)
        .max_by_key(|price| price.wrapping_sub(1))
        .unwrap_or_else(|| price_of(ground.terrain))
}
