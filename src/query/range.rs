//! All the tiles that a unit can move to within a budget.

use bevy::prelude::*;
use bevy_ecs_tilemap::map::TilemapType;
use smallvec::SmallVec;

use crate::{
    grid::{MapId, Site, Wrap},
    map::{Maps, Place, lattice},
    path::{Path, PathPoint, Step},
    search::Range,
};

/// Every tile on which a move within some budget can end, each with its cost and its route.
///
/// It comes from [`Standpoint::range`](crate::Standpoint::range), and does not follow later edits.
#[derive(Clone, Debug, Default)]
pub struct MoveRange {
    range: Range,
    kinds: SmallVec<(Entity, TilemapType), 1>,
    /// Of the maps that wrap.
    wraps: Vec<(MapId, Wrap)>,
    unit_size: u8,
}

impl MoveRange {
    pub(crate) fn new(range: Range, unit_size: u8, maps: &Maps) -> Self {
        Self { range, kinds: maps.kinds().collect(), wraps: maps.wraps().collect(), unit_size }
    }

    /// The tiles with their costs, cheapest first. The start is among them.
    #[inline]
    pub fn iter(&self) -> impl Iterator<Item = Step> {
        self.range.stops().map(|(site, cost)| self.point(site).step(cost.into(), self.unit_size))
    }

    /// One of the tiles, for a unit that wanders. Each is as likely for a `random` number from the game's own
    /// generator. It is the start only if there is no other.
    pub fn pick(&self, random: u64) -> Option<Step> {
        let others = || self.iter().filter(|step| self.site((*step).into()) != self.range.start());
        let position = random.checked_rem(others().count() as u64);
        position.map_or_else(|| self.iter().next(), |position| others().nth(position as usize))
    }

    /// What it costs to go to a tile, or `None` if it is not in the range.
    pub fn cost_to(&self, tile: impl Into<Place>) -> Option<u64> {
        self.range.cost_to(self.site(tile.into())?).map(u64::from)
    }

    /// The cheapest route to a tile, or `None` if it is not in the range.
    pub fn path_to(&self, tile: impl Into<Place>) -> Option<Path> {
        let segments = self.range.segments_to(self.site(tile.into())?)?;
        let mut path =
            Path::from_segments(self.range.start()?, &segments, self.unit_size, |site| self.point(site));
        path.note_rules(&self.range.filter, &self.range.exits);
        Some(path)
    }

    #[inline]
    fn point(&self, site: Site) -> PathPoint {
        PathPoint::new(site, self.kinds.iter().copied())
    }

    fn site(&self, place: Place) -> Option<Site> {
        let start = self.range.start()?;
        let site = Site { map: place.map.map_or(start.map, Into::into), ..start };
        let point = lattice::point_of(self.point(site).kind, place.cell);
        let wrap = self.wraps.iter().find(|(map, _)| *map == site.map);
        Some(site.at(wrap.map_or(point, |(_, wrap)| wrap.fold(point))))
    }
}
