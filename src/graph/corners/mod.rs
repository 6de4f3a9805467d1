//! The corner graph: for each tile at a wall's end, the edges that a scan from it finds. It is a jump point graph
//! (Harabor, Uras, Stuckey and Koenig, "Regarding Jump Point Search and Subgoal Graphs", 2019).
//!
//! It only saves a search the scans. An edit drops the edges of each corner whose scans looked at it, and searches
//! scan from those corners themselves until they are listed again.

mod corner;
mod pool;

use bevy::math::IVec2;

use self::{corner::Scan, pool::Pool};
use super::{
    jps::{Edge, Jumps},
    landmarks::Landmarks,
    pages::{PAGE, PageQueue, Pages},
    tiles::Grid,
    work::{self, Work},
};
use crate::grid::Area;
pub(crate) use corner::{Corner, ListedEdge};

const NO_SLOT: u32 = u32::MAX;

pub(crate) struct CornerGraph {
    /// Where each corner is kept.
    slots: Pages<u32>,
    corners: Pool<Corner>,
    edges: Pool<ListedEdge>,
    /// For each page, a rectangle that holds all that the scans of its corners looked at.
    scanned: Vec<Area>,
    /// No scan has looked more columns or rows away than this.
    longest_reach: i32,
    /// The edited areas over which edges are yet to be dropped.
    edited: Vec<Area>,
    /// The pages in which other tiles may be corners than before.
    reshaped: PageQueue,
    /// The pages that have corners whose edges are not listed.
    unlisted: PageQueue,
}

impl CornerGraph {
    /// That of a grid in which every tile is blocked.
    pub fn new(grid: &Grid) -> Self {
        let slots = Pages::new(grid.area);
        let scanned = (0..slots.layout.len() as u32).map(|page| slots.layout.area_of(page)).collect();
        let [reshaped, unlisted] = [(); _].map(|()| PageQueue::new(slots.layout.len()));
        Self {
            slots,
            corners: Pool::default(),
            edges: Pool::default(),
            scanned,
            longest_reach: 0,
            edited: Vec::new(),
            reshaped,
            unlisted,
        }
    }

    /// Whether a search may use it. If so, its slots keep their meaning until the next edit.
    #[inline]
    pub fn is_usable(&self) -> bool {
        self.edited.is_empty() && self.reshaped.is_empty()
    }

    pub fn is_ready(&self) -> bool {
        self.is_usable() && self.unlisted.is_empty()
    }

    #[inline(always)]
    pub fn slot_at(&self, point: IVec2) -> Option<u32> {
        self.slots.get(point).copied()
    }

    #[inline(always)]
    pub fn prefetch_page(&self, point: IVec2) {
        self.slots.prefetch_page(point);
    }

    /// By slot.
    #[inline(always)]
    pub fn corners(&self) -> &[Corner] {
        &self.corners.items
    }

    #[inline(always)]
    pub fn edges(&self) -> &[ListedEdge] {
        &self.edges.items
    }

    /// Follows a change to the steps or the neighbourhoods of the tiles of `area`.
    pub fn note(&mut self, grid: &Grid, area: Area) {
        self.slots.layout.over(area).for_each(|page| self.reshaped.push(page));
        self.note_jumps(grid, area);
    }

    /// Follows a change to the jumps from the tiles of `area`.
    pub fn note_jumps(&mut self, grid: &Grid, area: Area) {
        if self.edited.len() > self.scanned.len() {
            self.edited = vec![grid.area];
        } else if !self.corners.items.is_empty() && self.edited.first() != Some(&grid.area) {
            self.edited.push(area);
        }
    }

    /// Makes it usable again after edits.
    pub fn repair(&mut self, grid: &Grid, jumps: &Jumps, landmarks: &Landmarks, work: &mut Work) {
        while *work > 0 {
            if let Some(area) = self.edited.pop() {
                // A large area is taken a row of pages at a time.
                let band = Area { min: area.min.with_y(area.min.y.max(area.max.y - PAGE + 1)), ..area };
                self.edited
                    .extend((band != area).then_some(Area { max: area.max.with_y(band.min.y - 1), ..area }));
                self.unlist_over(band, work);
            } else if let Some(page) = self.reshaped.pop() {
                self.find_corners(grid, jumps, page, work);
                self.copy_entries(grid, page, landmarks, work);
            } else {
                return;
            }
        }
    }

    /// Drops the edges of each corner whose scans looked at some of `area`.
    fn unlist_over(&mut self, area: Area, work: &mut Work) {
        for pages in self.slots.layout.rows_over(area.grown(self.longest_reach)) {
            *work -= pages.len() as Work;
            for page in pages {
                if !self.scanned[page as usize].meets(area) {
                    continue;
                }
                let mut scanned = Area::point(self.slots.layout.area_of(page).min);
                for &slot in self.slots.items(page) {
                    *work -= work::SWEEP;
                    let corner = &mut self.corners.items[slot as usize];
                    if corner.scanned().meets(area) {
                        self.edges.free(corner.first_edge, std::mem::take(&mut corner.scan).starts[8].into());
                        self.unlisted.push(page);
                    }
                    scanned = scanned.union(corner.scanned());
                }
                self.scanned[page as usize] = scanned;
            }
        }
    }

    /// Follows a change to the landmark entries of a page.
    pub fn copy_entries(&mut self, grid: &Grid, page: u32, landmarks: &Landmarks, work: &mut Work) {
        for (point, &mut slot) in self.slots.items_mut(page) {
            *work -= work::ENTRY;
            let (corner, entries) = (&mut self.corners.items[slot as usize], landmarks.entries_at(point));
            corner.cost = if entries.is_some() { grid.cost(corner.index) } else { 0 };
            corner.entries = *entries.unwrap_or(&corner.entries);
        }
    }

    /// Lists the edges that are missing. An edge names its corner by a slot, so all slots must have been given out.
    pub fn build(&mut self, grid: &Grid, jumps: &Jumps, work: &mut Work) {
        let mut found = Vec::new();
        while *work > 0
            && self.is_usable()
            && let Some(page) = self.unlisted.pop()
        {
            self.list_edges(grid, jumps, page, &mut found, work);
        }
    }

    fn find_corners(&mut self, grid: &Grid, jumps: &Jumps, page: u32, work: &mut Work) {
        *work -= work::PAGE;
        let is_corner =
            |index| grid.is_open(index) & jumps.is_even(index) & !jumps.turning_arrivals(index).is_empty();
        let tiles = self.slots.select(page, |point| is_corner(grid.index(point)));
        if tiles == self.slots.tiles(page) {
            return;
        }
        for &slot in self.slots.items(page) {
            if !is_corner(self.corners.items[slot as usize].index) {
                self.corners.free(slot, 1);
            }
        }
        self.slots.lay_out(page, tiles, NO_SLOT);
        for (point, slot) in self.slots.items_mut(page).filter(|(_, slot)| **slot == NO_SLOT) {
            *slot = self.corners.add([Corner::new(grid.index(point), point)].into_iter());
        }
        self.unlisted.push(page);
    }

    fn list_edges(&mut self, grid: &Grid, jumps: &Jumps, page: u32, found: &mut Vec<Edge>, work: &mut Work) {
        let mut scanned = self.slots.layout.area_of(page);
        for &slot in self.slots.items(page) {
            let corner = &mut self.corners.items[slot as usize];
            let point = corner.point;
            *work -= work::SWEEP;
            if corner.scan.arrivals.is_empty() {
                found.clear();
                corner.scan = Scan::new(grid, jumps, point, found, work);
                *work -= work::CORNER + work::OPEN * found.len() as Work;
                let listed =
                    |&edge: &Edge| ListedEdge::new(grid, point, edge, |end| self.slots.get(end).copied());
                corner.first_edge = self.edges.add(found.iter().map(listed));
            }
            let seen = corner.scanned();
            self.longest_reach =
                self.longest_reach.max((point - seen.min).max(seen.max - point).max_element());
            scanned = scanned.union(seen);
        }
        self.scanned[page as usize] = scanned;
    }

    pub fn bytes(&self) -> usize {
        self.slots.bytes()
            + self.corners.bytes()
            + self.edges.bytes()
            + size_of_val(&*self.scanned)
            + self.reshaped.bytes()
            + self.unlisted.bytes()
    }
}
