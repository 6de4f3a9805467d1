//! Works out what a map's tiles are to one profile: their costs, their tolls, and whether they can be seen through.

use bevy::prelude::*;
use smallvec::SmallVec;

use super::{
    edges::{EdgePrices, PricedEdges, tolls_of},
    ground::{Sight, Surface},
    layer::Reading,
    profile::{Profile, TerrainSet},
    state::{Load, MapState},
};
use crate::grid::{Area, Body, Dir, Fence, Tile, Tolls};

/// The higher of two costs, of which 0 is blocked.
fn dearer(a: u8, b: u8) -> u8 {
    Surface { cost: a, terrain: 0 }.worse(Surface { cost: b, terrain: 0 }).cost
}

impl MapState {
    /// The tiles of `area` as `profile` knows them, row by row. Their terrains are added to `terrains`.
    pub fn read(&self, area: Area, profile: &Profile, terrains: &mut TerrainSet) -> Vec<Tile> {
        self.across_seam(area, |area| {
            let mut tiles = self.read_truth(area, profile, terrains);
            self.for_each_overlaid(area, profile, |offset, point, _, is_hidden| {
                if is_hidden && self.covers(point) {
                    tiles[offset] = Tile { cost: 1, fence: default() };
                }
            });
            self.for_each_overlaid(area, profile, |offset, _, cost, _| {
                tiles[offset].cost = dearer(tiles[offset].cost, cost)
            });
            tiles
        })
    }

    /// The same without the overlays, and on this side of the seam.
    pub(super) fn read_truth(&self, area: Area, profile: &Profile, terrains: &mut TerrainSet) -> Vec<Tile> {
        let (price, edge_prices) = (profile.prices(&self.settings.terrains), self.edge_prices(profile));
        let mut tiles = self.price_ground(area, profile, terrains);
        self.for_each_load(area, |offset, load| {
            let (tile, surface) = (&mut tiles[offset], load.surface.unwrap_or(Surface::PLAIN));
            terrains.insert(surface.terrain);
            // A footprint without a terrain leaves the ground's.
            let cost = if surface.terrain == 0 { surface.cost } else { price(surface) };
            *tile = Tile { cost: dearer(cost, tile.cost), fence: tile.fence.union(load.fence) };
            if load.edges != default() {
                load.edges
                    .exits
                    .into_iter()
                    .chain(load.edges.entries)
                    .for_each(|terrain| terrains.insert(terrain));
                let closed = |kinds: [u8; 8]| {
                    Dir::ALL
                        .into_iter()
                        .filter(|dir| edge_prices.crossing(kinds[dir.index()]).is_none())
                        .collect()
                };
                tile.fence = tile
                    .fence
                    .union(Fence { no_exit: closed(load.edges.exits), no_entry: closed(load.edges.entries) });
            }
        });
        tiles
    }

    /// The tiles without footprints and overlays.
    pub fn read_ground(&self, area: Area, profile: &Profile) -> Vec<Tile> {
        self.across_seam(area, |area| self.price_ground(area, profile, &mut default()))
    }

    fn price_ground(&self, area: Area, profile: &Profile, terrains: &mut TerrainSet) -> Vec<Tile> {
        let price = profile.prices(&self.settings.terrains);
        let mut tiles = Vec::with_capacity(area.count() as usize);
        self.for_each_row(area, |row| {
            row.iter()
                .map(|reading| reading.word.surface.terrain)
                .filter(|&terrain| terrain != 0)
                .for_each(|terrain| terrains.insert(terrain));
            tiles.extend(
                row.iter().map(|reading| Tile { cost: price(reading.word.surface), fence: reading.fence }),
            );
        });
        tiles
    }

    /// Whether some step could have a toll for a profile.
    pub(super) fn has_tolls(&self, profile: &Profile) -> bool {
        self.has_edges || self.edge_prices(profile).transitions().next().is_some()
    }

    /// The tolls of the steps out of some places, row by row.
    pub(super) fn read_tolls(&self, places: Area, body: Body, profile: &Profile) -> Vec<Tolls> {
        let prices = self.edge_prices(profile);
        let tiles = self.across_seam(body.tiles_under(places).grown(1), |area| {
            let mut tiles = Vec::with_capacity(area.count() as usize);
            self.for_each_row(area, |row| {
                tiles.extend(
                    row.iter().map(|reading| PricedEdges { terrain: reading.word.terrain(), ..default() }),
                )
            });
            self.for_each_load(area, |offset, load| {
                let tile = &mut tiles[offset];
                let laid = load.surface.unwrap_or(Surface::PLAIN).terrain;
                tile.terrain = tile.terrain.map(|ground| ground.max(laid));
                for (tolls, kinds) in
                    [(&mut tile.exits, load.edges.exits), (&mut tile.entries, load.edges.entries)]
                {
                    for (toll, kind) in tolls.iter_mut().zip(kinds).filter(|&(_, kind)| kind != 0) {
                        *toll = prices.crossing(kind).unwrap_or(0).max(*toll);
                    }
                }
            });
            self.for_each_overlaid(area, profile, |offset, _, _, is_hidden| {
                if is_hidden {
                    tiles[offset] = default();
                }
            });
            tiles
        });
        tolls_of(places, body, &tiles, prices)
    }

    /// Whether what blocks a profile's sight could differ from what blocks its steps.
    pub(super) fn has_own_sight(&self, profile: &Profile) -> bool {
        self.has_sight || self.has_edges || !self.settings.sights.is_empty() || !profile.overlays().is_empty()
    }

    /// The tiles of `area`, which are open if they can be seen through.
    pub(super) fn read_sight(&self, area: Area, profile: &Profile) -> Vec<Tile> {
        let price = profile.prices(&self.settings.terrains);
        let is_clear = |surface: Surface| match self.settings.sights.get(&surface.terrain) {
            Some(&sight) if surface.cost != 0 => sight == Sight::Clear,
            _ => price(surface) != 0,
        };
        let mut tiles = Vec::with_capacity(area.count() as usize);
        self.for_each_row(area, |row| {
            tiles.extend(
                row.iter().map(|reading| Tile {
                    cost: is_clear(reading.word.surface).into(),
                    fence: reading.fence,
                }),
            )
        });
        self.for_each_load(area, |offset, load| {
            if load.is_tile && load.sight == Some(Sight::Clear) {
                tiles[offset] = Tile { cost: 1, fence: default() };
            }
        });
        self.for_each_load(area, |offset, load| {
            let hides = |surface: Surface| surface.cost == 0 || surface.terrain != 0 && !is_clear(surface);
            if load.sight.map_or_else(|| load.surface.is_some_and(hides), |sight| sight == Sight::Opaque) {
                tiles[offset].cost = 0;
            }
            if load.sight.is_none() {
                tiles[offset].fence = tiles[offset].fence.union(load.fence);
            }
        });
        tiles
    }

    pub(super) fn edge_prices<'a>(&'a self, profile: &'a Profile) -> EdgePrices<'a> {
        EdgePrices([&profile.edges, &self.settings.edges])
    }

    /// What `read` makes of an area, with the parts that lie across the seam read from the far side.
    fn across_seam<T: Copy>(&self, area: Area, mut read: impl FnMut(Area) -> Vec<T>) -> Vec<T> {
        let (mut tiles, wrap) = (read(area), &self.transform.wrap);
        for shift in wrap.shifts().skip(1) {
            let image = self.grid_bounds.first().and_then(|&bounds| area.shifted(shift).overlap(bounds));
            let Some(image) = image.filter(|&image| wrap.meets_map(image)) else { continue };
            for (point, tile) in
                image.points().zip(read(image)).filter(|&(point, _)| wrap.fold(point) == point)
            {
                tiles[area.offset_of(point - shift)] = tile;
            }
        }
        tiles
    }

    /// Calls `each` with what all layers say of each row of an area.
    fn for_each_row(&self, area: Area, mut each: impl FnMut(&[Reading])) {
        let mut row = SmallVec::<Reading, 8>::from_elem(default(), area.size().x as usize);
        for y in area.min.y..=area.max.y {
            row.fill(default());
            self.layers.iter().for_each(|layer| layer.lay_over(area.min.with_y(y), &mut row));
            each(&row);
        }
    }

    /// Calls `each` with the loads on an area, in no fixed order, each after the offset of its tile.
    fn for_each_load(&self, area: Area, mut each: impl FnMut(usize, &Load)) {
        let mut visit = |point: IVec2, loads: &[(Entity, Load)]| {
            loads.iter().for_each(|(_, load)| each(area.offset_of(point), load))
        };
        if area.count() < self.footprints.len() as u64 {
            let loaded = area.points().filter_map(|point| Some((point, self.footprints.get(&point)?)));
            loaded.for_each(|(point, loads)| visit(point, loads));
        } else {
            let loaded = self.footprints.iter().filter(|(point, _)| area.contains(**point));
            loaded.for_each(|(&point, loads)| visit(point, loads));
        }
    }

    /// Calls `each` with the offset and the point of each tile of an area, with the cost that one of a profile's
    /// overlays gives it, and with whether that hides it.
    fn for_each_overlaid(&self, area: Area, profile: &Profile, mut each: impl FnMut(usize, IVec2, u8, bool)) {
        for copy in self.overlays_of(profile) {
            let mut read = copy.overlay.reader();
            for (offset, point) in area.points().enumerate() {
                let (cost, is_hidden) = read(self.cell(point));
                each(offset, point, cost, is_hidden);
            }
        }
    }
}
