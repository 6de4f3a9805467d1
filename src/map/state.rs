//! All that is known of one map, from which any unit type's tiles can be worked out.

use bevy::{math::DAffine2, platform::collections::HashMap, prelude::*};
use bevy_ecs_tilemap::map::TilemapType;
use smallvec::SmallVec;

use super::{
    Cell, Frame, NavMap, Profile,
    ground::Surface,
    lattice,
    layer::{Layer, Reading},
};
use crate::grid::{Area, Body, Rules, Site, Tile};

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
    pub frame: Frame,
    /// The rectangles that hold its layers.
    pub sheets: Vec<Area>,
    /// Where tiles may have changed since the grids were last written.
    pub dirty: Vec<Area>,
    /// Why it cannot be used.
    pub(super) fault: Option<String>,
    /// From the bottom up.
    pub(super) layers: Vec<Layer>,
    /// The tilemap that the frame is taken from, and its transform then.
    pub(super) reference: Option<(Entity, DAffine2)>,
    /// The footprints on each tile that has any.
    pub(super) things: HashMap<IVec2, SmallVec<[(Entity, Surface); 1]>>,
}

impl MapState {
    pub(super) fn new(entity: Entity, settings: NavMap) -> Self {
        Self {
            entity,
            settings,
            status: Status::Loading,
            frame: Frame::new(TilemapType::Square, DAffine2::IDENTITY),
            sheets: Vec::new(),
            dirty: Vec::new(),
            fault: None,
            layers: Vec::new(),
            reference: None,
            things: default(),
        }
    }

    pub fn rules(&self) -> Rules {
        self.settings.rules(self.frame.kind)
    }

    pub fn body(&self, size: u8) -> Body {
        Body { topology: self.rules().topology, size }
    }

    #[inline]
    pub fn site(&self, cell: Cell) -> Site {
        self.site_at(lattice::point_of(self.frame.kind, cell))
    }

    #[inline]
    pub fn site_at(&self, point: IVec2) -> Site {
        Site { map: self.entity.into(), point }
    }

    #[inline]
    pub fn cell(&self, point: IVec2) -> Cell {
        lattice::cell_of(self.frame.kind, point)
    }

    /// Whether some tilemap has a cell there, with or without a tile.
    pub fn covers(&self, point: IVec2) -> bool {
        self.layers.iter().any(|layer| layer.index_at(point).is_some())
    }

    /// The places of `area` as a unit of `profile` sees them, row by row.
    pub fn read(&self, area: Area, profile: &Profile) -> Vec<Tile> {
        let body = self.body(profile.size());
        let under = body.tiles_under(area);
        let mut readings = vec![Reading::default(); under.count() as usize];
        for layer in &self.layers {
            layer.lay_over(under, &mut readings);
        }
        let price = profile.prices(&self.settings);
        let tile = |reading: &Reading| Tile { cost: price(reading.word.surface()), fence: reading.fence };
        let mut tiles: Vec<Tile> = readings.iter().map(tile).collect();

        let mut weigh_down = |point: IVec2, things: &[(Entity, Surface)]| {
            let ground = readings[under.offset_of(point)].word.surface();
            let load = things.iter().fold(Surface::PLAIN, |load, thing| load.worse(thing.1));
            let terrain = if load.terrain == 0 { ground.terrain } else { load.terrain };
            tiles[under.offset_of(point)].cost = price(Surface { terrain, ..ground.worse(load) });
        };
        if under.count() < self.things.len() as u64 {
            under
                .points()
                .filter_map(|point| Some((point, self.things.get(&point)?)))
                .for_each(|(point, things)| weigh_down(point, things));
        } else {
            self.things
                .iter()
                .filter(|(point, _)| under.contains(**point))
                .for_each(|(&point, things)| weigh_down(point, things));
        }
        body.fit(area, tiles)
    }

    /// Merges the dirty areas of a sheet into one where a single pass is quicker than many.
    pub(super) fn tidy_dirty(&mut self) {
        /// An edit by itself takes as long as about this many tiles in a pass.
        const EDIT_OVERHEAD: u64 = 64;
        for sheet in self.sheets.iter().filter(|_| self.dirty.len() > 1).copied().collect::<Vec<_>>() {
            let inside = self.dirty.iter().copied().filter(|&area| sheet.covers(area));
            let one_by_one: u64 = inside.clone().map(|area| area.count() + EDIT_OVERHEAD).sum();
            if let Some(all) = inside.reduce(Area::union).filter(|all| all.count() < one_by_one) {
                self.dirty.retain(|&area| !sheet.covers(area));
                self.dirty.push(all);
            }
        }
    }
}
