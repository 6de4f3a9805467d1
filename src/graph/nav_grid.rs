//! One rectangle of tiles with its indices, kept in step through every edit.

use bevy::math::IVec2;

use super::{jps::Jumps, landmarks::Landmarks, regions::Regions, tiles::Grid, work::Work};
use crate::grid::{Area, Change, MapId, Site, StepRules, Tile};

/// A tile of a graph: its nav grid's first id plus its index in the grid.
pub(crate) type NodeId = u32;

/// A tile of the graph, in all the ways that a search addresses it.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Spot {
    pub id: NodeId,
    pub nav_grid: usize,
    pub index: u32,
    pub point: IVec2,
}

pub(crate) struct NavGrid {
    pub map: MapId,
    pub grid: Grid,
    pub regions: Regions,
    pub jumps: Option<Jumps>,
    pub landmarks: Option<Landmarks>,
    /// The node id of index 0.
    pub base: NodeId,
    /// The indices that links leave from, sorted.
    pub link_tiles: Vec<u32>,
    /// The graph's clock when this nav grid last changed.
    pub changed_at: u64,
}

impl NavGrid {
    /// A nav grid on which every tile is blocked.
    pub fn new(map: MapId, area: Area, rules: StepRules, with_landmarks: bool) -> Self {
        let grid = Grid::new(area, rules);
        Self {
            map,
            regions: Regions::new(&grid),
            jumps: Jumps::new(&grid),
            landmarks: with_landmarks.then(|| Landmarks::new(&grid)),
            grid,
            base: 0,
            link_tiles: Vec::new(),
            changed_at: 0,
        }
    }

    #[inline]
    pub fn jumps_pay_off(&self) -> bool {
        self.jumps.as_ref().is_some_and(|jumps| jumps.pay_off(&self.grid))
    }

    /// Starts to load what a search reads of a tile. On a large map, waiting for that is most of its time.
    #[inline(always)]
    pub fn prefetch(&self, index: u32) {
        self.jumps.iter().for_each(|jumps| jumps.prefetch(index));
        self.landmarks.iter().for_each(|landmarks| landmarks.prefetch(index));
    }

    /// A copy without the jumps and landmarks. Copying cannot be sliced, and they are most of the memory.
    pub fn snapshot(&self) -> Self {
        Self {
            grid: self.grid.clone(),
            regions: self.regions.clone(),
            jumps: None,
            landmarks: None,
            link_tiles: self.link_tiles.clone(),
            ..*self
        }
    }

    pub fn has_landmarks(&self) -> bool {
        self.landmarks.is_some()
    }

    /// `number` is this nav grid's place in its graph.
    #[inline]
    pub fn spot(&self, number: usize, point: IVec2) -> Spot {
        let index = self.grid.index(point);
        Spot { id: self.base + index, nav_grid: number, index, point }
    }

    #[inline]
    pub fn site(&self, id: NodeId) -> Site {
        Site { map: self.map, point: self.grid.point(id - self.base) }
    }

    /// Replaces the tiles of `area`. The regions are left to be settled.
    pub fn write(&mut self, area: Area, tiles: &[Tile]) -> Option<Change> {
        let change = self.grid.write(area, tiles)?;
        if change.rewired {
            self.regions.invalidate(&self.grid, area);
        }
        self.update_jumps(area);
        if let Some(landmarks) = &mut self.landmarks {
            landmarks.note(&self.grid, change);
        }
        Some(change)
    }

    pub fn repair_indices(&mut self, work: &mut Work) {
        self.jumps.iter_mut().for_each(|jumps| jumps.repair(&self.grid, work));
        self.landmarks.iter_mut().for_each(|landmarks| landmarks.repair(&self.grid, work));
    }

    pub fn indices_ready(&self) -> bool {
        self.jumps.as_ref().is_none_or(Jumps::is_ready)
            && self.landmarks.as_ref().is_none_or(|landmarks| landmarks.is_ready(&self.grid))
    }

    pub fn set_link_tiles(&mut self, tiles: Vec<u32>) {
        let old = std::mem::replace(&mut self.link_tiles, tiles);
        let lacks = |list: &[u32], index: &u32| list.binary_search(index).is_err();
        let gone = old.iter().filter(|index| lacks(&self.link_tiles, index));
        let changed: Vec<u32> =
            gone.chain(self.link_tiles.iter().filter(|index| lacks(&old, index))).copied().collect();
        for index in changed {
            self.update_jumps(Area::point(self.grid.point(index)));
        }
    }

    fn update_jumps(&mut self, area: Area) {
        if let Some(jumps) = &mut self.jumps {
            jumps.update(&self.grid, area, &self.link_tiles);
        }
    }

    pub fn bytes(&self) -> usize {
        self.grid.bytes()
            + self.regions.bytes()
            + self.jumps.as_ref().map_or(0, Jumps::bytes)
            + self.landmarks.as_ref().map_or(0, Landmarks::bytes)
    }
}
