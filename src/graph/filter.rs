//! What the rules of one query mean for each place, after Detour's query filter.
//!
//! Searches, ranges, smoothing, review and crowds all read a request's rules through a [`QueryFilter`].

use std::sync::Arc;

use bevy::{math::IVec2, platform::collections::HashMap, reflect::Reflect};

use crate::grid::{Area, Body, Clusters, Dir, MapId, Site, Wrap};

/// What one query holds against a tile.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Reflect)]
#[type_path = "bevy_tilepath::search::overlay"]
pub(crate) enum Mark {
    Blocked,
    /// It costs at least this much.
    Costs(u8),
    /// It may be crossed, but no route ends on it.
    NoStopping,
    /// No route goes on from it.
    EndsMove,
}

const BLOCKED: u8 = 1;
const NO_STOPPING: u8 = 2;
const ENDS_MOVE: u8 = 4;
/// The place's own tile is blocked, and not only another under a big unit.
const BLOCKS_TILE: u8 = 8;

/// All the marks under a unit that stands on one place.
#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct Marks {
    flags: u8,
    least_cost: u8,
}

impl Marks {
    pub fn with(self, mark: Mark) -> Self {
        match mark {
            Mark::Blocked => Self { flags: self.flags | BLOCKED, ..self },
            Mark::Costs(cost) => Self { least_cost: cost.max(self.least_cost), ..self },
            Mark::NoStopping => Self { flags: self.flags | NO_STOPPING, ..self },
            Mark::EndsMove => Self { flags: self.flags | ENDS_MOVE, ..self },
        }
    }

    /// What the place costs if its tile costs `cost`. Zero when blocked.
    #[inline]
    pub fn cost(self, cost: u8) -> u8 {
        if cost == 0 || self.flags & BLOCKED != 0 { 0 } else { cost.max(self.least_cost) }
    }

    #[inline]
    pub fn allows_stop(self) -> bool {
        self.flags & (BLOCKED | NO_STOPPING) == 0
    }

    pub fn blocks_tile(self) -> bool {
        self.flags & BLOCKS_TILE != 0
    }

    #[inline]
    pub fn ends_move(self) -> bool {
        self.flags & ENDS_MOVE != 0
    }
}

/// Marks are kept in square blocks of this side, so that memory follows the rules and not the map.
const BLOCK: i32 = 16;

/// The block that holds a place, and the position of the place in it.
#[inline]
fn block_of(site: Site) -> (Site, usize) {
    let local = site.point & (BLOCK - 1);
    (site.at(site.point - local), (local.y * BLOCK + local.x) as usize)
}

#[derive(Clone, Debug, Default)]
struct MarkedPlaces {
    blocks: HashMap<Site, Box<[Marks; (BLOCK * BLOCK) as usize]>>,
    bounds: Clusters<MapId, Area>,
    highest_cost: u8,
}

/// The rules of one query, for a unit of one size. Clones share their memory.
#[derive(Clone, Debug, Default)]
pub(crate) struct QueryFilter(Option<Arc<MarkedPlaces>>);

impl QueryFilter {
    /// Marks each place at which `body` would cover the tile.
    pub fn add(&mut self, tile: Site, mark: Mark, body: Body, wrap: &Wrap) {
        self.add_at(tile, mark, body);
        // Its images next to the seam are marked too, so that a place's neighbours need no folding.
        for image in wrap.shifts().skip(1).map(|shift| tile.point + shift) {
            if wrap.meets_map(body.places_over(Area::point(image)).grown(1)) {
                self.add_at(tile.at(image), mark, body);
            }
        }
    }

    fn add_at(&mut self, tile: Site, mark: Mark, body: Body) {
        let marked = Arc::make_mut(self.0.get_or_insert_default());
        marked.highest_cost = marked.highest_cost.max(Marks::default().with(mark).least_cost);
        // The corner rule carries a mark's effect one tile further.
        let area = body.places_over(Area::point(tile.point)).grown(1);
        if let Some(known) = marked.bounds.insert_or_pick(tile.map, area, |&area| area) {
            *known = known.union(area);
        }
        for offset in body.offsets() {
            let (block, position) = block_of(tile.at(tile.point - offset));
            let marks =
                &mut marked.blocks.entry(block).or_insert_with(|| Box::new([Marks::default(); _]))[position];
            *marks = marks.with(mark);
            if (mark, offset) == (Mark::Blocked, IVec2::ZERO) {
                marks.flags |= BLOCKS_TILE;
            }
        }
    }

    #[inline]
    pub fn is_empty(&self) -> bool {
        self.0.is_none()
    }

    /// The highest cost that it gives a tile.
    pub fn highest_cost(&self) -> u8 {
        self.0.as_ref().map_or(0, |marked| marked.highest_cost)
    }

    /// Rectangles that hold every place from which the filter changes a step.
    #[inline]
    pub fn bounds(&self, map: MapId) -> impl Iterator<Item = Area> {
        self.0.iter().flat_map(move |marked| marked.bounds.on(map)).map(|&(_, area)| area)
    }

    #[inline]
    pub fn at(&self, place: Site) -> Marks {
        let (block, position) = block_of(place);
        self.0.as_ref().and_then(|marked| marked.blocks.get(&block)).map_or_default(|block| block[position])
    }

    /// The marks of a place's neighbours, by direction.
    #[inline]
    pub fn around(&self, place: Site) -> [Marks; 8] {
        let Some(marked) = &self.0 else { return Default::default() };
        let (block, position) = block_of(place);
        if !Area::spanning(block.point + 1, block.point + BLOCK - 2).contains(place.point) {
            return Dir::ALL.map(|dir| self.at(place.at(place.point + dir.offset())));
        }
        let neighbour =
            |dir: Dir| position.wrapping_add_signed(dir.offset().dot(IVec2::new(1, BLOCK)) as isize);
        marked.blocks.get(&block).map_or_default(|block| Dir::ALL.map(|dir| block[neighbour(dir)]))
    }
}
