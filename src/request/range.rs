//! All the tiles that a unit can move to within a budget.

use std::sync::OnceLock;

use bevy::{platform::collections::HashMap, prelude::*};
use bevy_ecs_tilemap::map::TilemapType;

use super::{Path, Step, path::Station};
use crate::{
    grid::Site,
    map::{Cell, Maps, Place},
    search::{Reached, Segment},
};

/// Every tile on which a move within some budget can end, each with its cost and its route.
///
/// It comes from [`Standpoint::range`](crate::Standpoint::range), and does not follow later edits.
#[derive(Clone, Debug, Default)]
pub struct MoveRange {
    /// Cheapest first, so the start comes first.
    tiles: Vec<Reached>,
    kinds: Vec<(Entity, TilemapType)>,
    unit_size: u8,
    /// Made at the first look-up, since many ranges are only drawn.
    positions: OnceLock<HashMap<(Entity, Cell), usize>>,
}

impl MoveRange {
    pub(super) fn new(tiles: Vec<Reached>, unit_size: u8, maps: &Maps) -> Self {
        Self { tiles, kinds: maps.kinds().collect(), unit_size, positions: OnceLock::new() }
    }

    /// The tiles with their costs, cheapest first. The start is among them.
    pub fn iter(&self) -> impl Iterator<Item = Step> {
        self.tiles.iter().filter(|tile| tile.may_stop).map(|tile| self.step(tile))
    }

    /// What it costs to go to a tile, or `None` if it is not in the range.
    pub fn cost_to(&self, tile: impl Into<Place>) -> Option<u64> {
        self.find(tile.into()).map(|tile| tile.cost.into())
    }

    /// The cheapest route to a tile, or `None` if it is not in the range.
    pub fn path_to(&self, tile: impl Into<Place>) -> Option<Path> {
        let (mut tile, mut segments) = (self.find(tile.into())?, Vec::new());
        while let Some((position, via)) = tile.from {
            let before = &self.tiles[position as usize];
            segments.push(Segment { via, steps: 1, step_cost: tile.cost - before.cost, end: tile.site });
            tile = before;
        }
        segments.reverse();
        Some(Path::from_segments(tile.site, &segments, self.unit_size, |site| self.station(site)))
    }

    fn station(&self, site: Site) -> Station {
        Station::new(site, self.kinds.iter().copied())
    }

    #[inline]
    fn step(&self, tile: &Reached) -> Step {
        self.station(tile.site).step(tile.cost.into(), self.unit_size)
    }

    fn find(&self, place: Place) -> Option<&Reached> {
        let key = |(position, tile)| ((self.step(tile).map, self.step(tile).cell), position);
        let positions = self.positions.get_or_init(|| self.tiles.iter().enumerate().map(key).collect());
        let map = place.map.unwrap_or(self.tiles.first()?.site.map.entity());
        positions.get(&(map, place.cell)).map(|&position| &self.tiles[position]).filter(|tile| tile.may_stop)
    }
}
