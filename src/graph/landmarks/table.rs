//! The entries that the landmarks keep, and how they are brought back in line with the tiles.
//!
//! Not every tile has entries. Those in the first row and column of each page do, since no walk leaves a page
//! without meeting one, and so do the jump points, and all tiles of patchy ground. Those of the others follow from these, and
//! exist only while their [`Cell`] is being swept.

use bevy::math::IVec2;

use super::{
    metric::{InnerLink, LinkEnds, Scale},
    row::Row,
    sweep::Cell,
};
use crate::{
    graph::{
        jps::Jumps,
        pages::{PAGE, PageQueue, PageTiles, Pages, points_of},
        tiles::Grid,
        work::{self, Work},
    },
    grid::{Area, DirSet},
};

/// A grid of at most so many tiles has entries for all. They take little room, and speed up the searches by turns.
const SMALL_GRID: u64 = 128 * 128;

pub(super) struct Table {
    pub rows: Pages<Row>,
    pub scale: Scale,
    /// All ones in each directed lane.
    pub directed: Row,
    pub links: LinkEnds,
    /// The pages whose entries have changed.
    pub changed: PageQueue,
    /// Made for the first sweep.
    cell: Option<Box<Cell>>,
}

impl Table {
    pub fn new(grid: &Grid) -> Self {
        let rows = Pages::new(grid.area);
        Self {
            changed: PageQueue::new(rows.layout.len()),
            rows,
            scale: Scale::new(&grid.rules),
            directed: Row::ZERO,
            links: LinkEnds::default(),
            cell: None,
        }
    }

    /// A copy that is only to be read.
    pub fn snapshot(&self) -> Self {
        Self {
            rows: self.rows.clone(),
            scale: self.scale,
            directed: self.directed,
            links: self.links.clone(),
            changed: PageQueue::new(0),
            cell: None,
        }
    }

    /// The pages whose cells hold some of `area`.
    pub fn cells_over(&self, area: Area) -> impl Iterator<Item = u32> + use<> {
        self.rows.layout.over(Area { min: area.min - 1, ..area })
    }

    /// Gives entries to the tiles of a page that should have them, and tells whether those are others than before.
    /// Calls `wake` with the other cells that have gained a tile.
    pub fn lay_out(
        &mut self,
        grid: &Grid,
        jumps: Option<&Jumps>,
        page: u32,
        work: &mut Work,
        mut wake: impl FnMut(u32),
    ) -> bool {
        *work -= work::PAGE;
        let (old, new) = (self.rows.tiles(page), self.tiles_to_keep(grid, jumps, page));
        // A tile that is blocked for now keeps its entries, so that a passing obstacle costs less.
        let gained: PageTiles = std::array::from_fn(|y| new[y] & !old[y]);
        if gained == PageTiles::default() {
            return false;
        }
        self.rows.lay_out(page, new, Row::MAX);
        self.changed.push(page);
        for point in points_of(self.rows.layout.area_of(page).min, gained) {
            self.wake_around(grid, point, |other| {
                if other != page {
                    wake(other)
                }
            });
        }
        true
    }

    /// Calls `wake` with every cell that reads the entries of a tile.
    pub fn wake_around(&self, grid: &Grid, point: IVec2, mut wake: impl FnMut(u32)) {
        self.cells_at(grid, point).into_iter().for_each(&mut wake);
        self.for_each_far_neighbour(grid, grid.index(point), |other, _| {
            wake(self.rows.layout.page_at(other))
        });
    }

    /// The pages whose cells hold a tile. They need not differ.
    #[inline]
    fn cells_at(&self, grid: &Grid, point: IVec2) -> [u32; 4] {
        let before = (point - 1).max(grid.area.min);
        [point, point.with_x(before.x), point.with_y(before.y), before]
            .map(|point| self.rows.layout.page_at(point))
    }

    fn tiles_to_keep(&self, grid: &Grid, jumps: Option<&Jumps>, page: u32) -> PageTiles {
        let first = self.rows.layout.area_of(page).min;
        let Some(jumps) = jumps.filter(|jumps| !jumps.is_patchy_at(first) && grid.area.count() > SMALL_GRID)
        else {
            return self.rows.select(page, |_| true);
        };
        self.rows.select(page, |point| {
            let index = grid.index(point);
            grid.is_open(index)
                & ((self.rows.layout.local(point).min_element() == 0)
                    | jumps.is_jump_point(index)
                    | self.links.has(index))
        })
    }

    /// Calls `each` with the tiles that a link or a step across the seam joins to one, and how far they are.
    #[inline]
    fn for_each_far_neighbour(&self, grid: &Grid, index: u32, mut each: impl FnMut(IVec2, u16)) {
        if self.links.has(index) {
            let is_open = |link: &InnerLink| grid.is_open(link.from) && grid.is_open(link.to);
            for link in self.links.at(index).filter(is_open) {
                let length = self.scale.link_length(grid, link).clamp(0, u16::MAX.into());
                each(grid.point(link.from + link.to - index), length as u16);
            }
        }
        if grid.is_on_seam(index) && grid.is_open(index) {
            for dir in
                DirSet::ALL.into_iter().filter(|&dir| grid.next(index, dir) != grid.neighbour(index, dir))
            {
                if let Some(length) = self.scale.step_length(grid, index, dir) {
                    each(grid.point(grid.next(index, dir)), length);
                }
            }
        }
    }

    /// Lowers the entries of `lanes` in one cell as far as its steps and links demand. Calls `wake` with each other
    /// cell that must then follow, and by how much each entry fell.
    pub fn sweep(
        &mut self,
        grid: &Grid,
        page: u32,
        lanes: Row,
        work: &mut Work,
        mut wake: impl FnMut(u32, Row),
    ) {
        let own = self.rows.layout.area_of(page);
        let area = Area { max: (own.min + PAGE).min(grid.area.max), ..own };
        let mut cell = self.cell.take().unwrap_or_else(Cell::new);
        cell.load(grid, self.scale, self.directed.only(lanes), area);
        let has_far_steps = !self.links.list.is_empty() || !grid.rules.wrap.is_none();
        let beyond = area.rim().filter(|&point| !own.contains(point));
        let points = points_of(own.min, self.rows.tiles(page)).chain(beyond);
        let mut kept = std::mem::take(&mut cell.kept);
        kept.clear();
        kept.extend(points.filter(|&point| grid.area.contains(point) && grid.is_open(grid.index(point))));
        *work -= work::CELL + work::ENTRY * kept.len() as Work;
        for &point in &kept {
            let mut lower = |from: IVec2, length: u16| {
                if let Some(row) = self.rows.get(from) {
                    cell.lower(point, row.or_max(lanes).plus(length));
                }
            };
            lower(point, 0);
            if has_far_steps {
                self.for_each_far_neighbour(grid, grid.index(point), |from, length| {
                    *work -= work::LINK;
                    lower(from, length)
                });
            }
        }
        cell.settle(work);
        for &point in &kept {
            let fall = self.rows.get(point).map_or(Row::ZERO, |row| row.above(cell.get(point)));
            if fall == Row::ZERO {
                continue;
            }
            let Some(row) = self.rows.get_mut(point) else { continue };
            *row = row.above(fall);
            let (row, local) = (row.or_max(lanes), self.rows.layout.local(point));
            self.changed.push(self.rows.layout.page_at(point));
            if local.min_element() == 0 {
                self.cells_at(grid, point)
                    .into_iter()
                    .filter(|&other| other != page)
                    .for_each(|other| wake(other, fall));
            }
            if has_far_steps {
                self.for_each_far_neighbour(grid, grid.index(point), |other, length| {
                    let fall = self.rows.get(other).map_or(Row::ZERO, |far| far.above(row.plus(length)));
                    if fall != Row::ZERO {
                        wake(self.rows.layout.page_at(other), fall);
                    }
                });
            }
        }
        cell.kept = kept;
        self.cell = Some(cell);
    }

    pub fn bytes(&self) -> usize {
        self.rows.bytes()
            + self.changed.bytes()
            + self.cell.as_deref().map_or(0, size_of_val)
            + self.links.bytes()
    }
}
