//! Data that only some tiles of a grid have, in square pages, so that an edit moves little of it.

use std::{collections::VecDeque, ops::Range, sync::Arc};

use bevy::math::IVec2;

use crate::grid::{Area, Dir, ones};

/// A page is so many tiles wide.
pub(super) const PAGE: i32 = 16;

/// Some tiles of a page, with a word for each row.
pub(super) type PageTiles = [u16; PAGE as usize];

/// How many bits of each byte are set. Not every x86-64 has an instruction for that.
const ONES: [u8; 256] = {
    let (mut ones, mut byte) = ([0; _], 0_usize);
    while byte < ones.len() {
        ones[byte] = byte.count_ones() as u8;
        byte += 1;
    }
    ones
};

#[derive(Clone)]
#[repr(align(64))]
struct Page<T> {
    tiles: PageTiles,
    /// How many items come before those of each row.
    before: [u8; PAGE as usize],
    items: Arc<[T]>,
}

/// How the pages of a grid are numbered.
#[derive(Clone, Copy)]
pub(super) struct PageLayout {
    area: Area,
    /// The pages in a row of them.
    across: u32,
}

impl PageLayout {
    pub fn new(area: Area) -> Self {
        Self { area, across: (area.size().x as u32).div_ceil(PAGE as u32) }
    }

    pub fn len(&self) -> usize {
        self.page_at(self.area.max) as usize + 1
    }

    /// The page that holds a point of the grid.
    #[inline(always)]
    pub fn page_at(&self, point: IVec2) -> u32 {
        let page = (point - self.area.min).as_uvec2() / PAGE as u32;
        page.y.wrapping_mul(self.across).wrapping_add(page.x)
    }

    /// Where a point lies in its page.
    #[inline(always)]
    pub fn local(&self, point: IVec2) -> IVec2 {
        (point - self.area.min) & (PAGE - 1)
    }

    /// The pages that hold some of `area`, row by row.
    pub fn rows_over(&self, area: Area) -> impl Iterator<Item = Range<u32>> + use<> {
        let layout = *self;
        area.overlap(self.area).into_iter().flat_map(move |Area { min, max }| {
            let [first, last_of_row, last] = [min, min.with_x(max.x), max].map(|point| layout.page_at(point));
            (first..=last)
                .step_by(layout.across as usize)
                .map(move |start| start..start + last_of_row - first + 1)
        })
    }

    pub fn over(&self, area: Area) -> impl Iterator<Item = u32> + use<> {
        self.rows_over(area).flatten()
    }

    pub fn area_of(&self, page: u32) -> Area {
        let min = self.area.min + PAGE * IVec2::new((page % self.across) as i32, (page / self.across) as i32);
        Area { min, max: (min + PAGE - 1).min(self.area.max) }
    }
}

/// Clones share each page until it is written.
#[derive(Clone)]
pub(super) struct Pages<T> {
    pub layout: PageLayout,
    list: Vec<Page<T>>,
    item_count: usize,
}

impl<T: Copy> Pages<T> {
    /// Pages that cover `area`, and are empty.
    pub fn new(area: Area) -> Self {
        let (layout, empty) =
            (PageLayout::new(area), |_| Page { tiles: [0; _], before: [0; _], items: Arc::default() });
        Self { layout, list: (0..layout.len()).map(empty).collect(), item_count: 0 }
    }

    /// The page of a point's item, and its position there.
    #[inline(always)]
    fn find(&self, point: IVec2) -> Option<(usize, usize)> {
        let (number, IVec2 { x, y }) = (self.layout.page_at(point) as usize, self.layout.local(point));
        let page = self.list.get(number)?;
        if page.items.len() == (PAGE * PAGE) as usize {
            return Some((number, (y * PAGE + x) as usize));
        }
        let row = page.tiles[y as usize];
        let [low, high] = (row & ((1 << x) - 1)).to_le_bytes().map(|byte| ONES[usize::from(byte)]);
        (row >> x & 1 != 0)
            .then_some((number, usize::from(page.before[y as usize]) + usize::from(low + high)))
    }

    #[inline(always)]
    pub fn get(&self, point: IVec2) -> Option<&T> {
        self.find(point).and_then(|(page, position)| self.list[page].items.get(position))
    }

    #[inline]
    pub fn get_mut(&mut self, point: IVec2) -> Option<&mut T> {
        self.find(point)
            .and_then(|(page, position)| Arc::make_mut(&mut self.list[page].items).get_mut(position))
    }

    /// The item of a point, if every tile of its page has one.
    #[inline(always)]
    pub fn get_in_full_page(&self, point: IVec2) -> Option<&T> {
        let (page, IVec2 { x, y }) =
            (self.list.get(self.layout.page_at(point) as usize)?, self.layout.local(point));
        (page.items.len() == (PAGE * PAGE) as usize).then(|| &page.items[(y * PAGE + x) as usize])
    }

    /// Starts to load what tells where the items near a point are.
    #[inline(always)]
    pub fn prefetch_page(&self, point: IVec2) {
        prefetch_index::prefetch_index(&self.list, self.layout.page_at(point) as usize);
    }

    #[inline(always)]
    pub fn prefetch_in_full_page(&self, point: IVec2) {
        if let Some(page) = self.list.get(self.layout.page_at(point) as usize) {
            let IVec2 { x, y } = self.layout.local(point);
            prefetch_index::prefetch_index(&page.items, (y * PAGE + x) as usize);
        }
    }

    pub fn tiles(&self, page: u32) -> PageTiles {
        self.list[page as usize].tiles
    }

    pub fn items(&self, page: u32) -> &[T] {
        &self.list[page as usize].items
    }

    /// The items of a page, with their points.
    #[inline]
    pub fn items_mut(&mut self, page: u32) -> impl Iterator<Item = (IVec2, &mut T)> {
        points_of(self.layout.area_of(page).min, self.tiles(page))
            .zip(Arc::make_mut(&mut self.list[page as usize].items))
    }

    /// The tiles of a page that pass a test.
    #[inline]
    pub fn select(&self, page: u32, mut test: impl FnMut(IVec2) -> bool) -> PageTiles {
        let (area, mut tiles) = (self.layout.area_of(page), [0; _]);
        for (y, row) in (area.min.y..area.max.y + 1).zip(&mut tiles) {
            for x in 0..area.size().x {
                *row |= u16::from(test(IVec2::new(area.min.x + x, y))) << x;
            }
        }
        tiles
    }

    /// Gives items to just these tiles of a page. Those that had one keep it, and the others get `blank`.
    pub fn lay_out(&mut self, page: u32, tiles: PageTiles, blank: T) {
        let (mut before, mut count) = ([0; _], 0);
        for (before, row) in before.iter_mut().zip(tiles) {
            *before = count as u8;
            count += row.count_ones() as usize;
        }
        let mut items = Vec::with_capacity(count);
        items.extend(
            points_of(self.layout.area_of(page).min, tiles).map(|point| *self.get(point).unwrap_or(&blank)),
        );
        let old =
            std::mem::replace(&mut self.list[page as usize], Page { tiles, before, items: items.into() });
        self.item_count = self.item_count + count - old.items.len();
    }

    pub fn bytes(&self) -> usize {
        size_of_val(&*self.list) + self.item_count * size_of::<T>()
    }
}

/// How many steps lead to the next tile that is in the first row or column of a page. `offset` counts from the
/// grid's first point.
#[inline]
pub(super) fn steps_to_rim(offset: IVec2, dir: Dir) -> u8 {
    (PAGE - ((offset * dir.offset()) & (PAGE - 1)).max_element()) as u8
}

#[inline]
pub(super) fn points_of(origin: IVec2, tiles: PageTiles) -> impl Iterator<Item = IVec2> {
    (0..).zip(tiles).flat_map(move |(y, row)| ones(row).map(move |x| origin + IVec2::new(x as i32, y)))
}

/// Pages that wait for some work, oldest first. Each waits only once.
pub(super) struct PageQueue {
    order: VecDeque<u32>,
    /// For each page that is in the order, whether it still waits.
    waits: Vec<Option<bool>>,
}

impl PageQueue {
    pub fn new(pages: usize) -> Self {
        Self { order: VecDeque::new(), waits: vec![None; pages] }
    }

    /// A page that was withdrawn counts until [`Self::pop`] has passed it.
    #[inline]
    pub fn is_empty(&self) -> bool {
        self.order.is_empty()
    }

    #[inline]
    pub fn push(&mut self, page: u32) {
        if self.waits[page as usize].replace(true).is_none() {
            self.order.push_back(page);
        }
    }

    /// Takes a page out of turn, and tells whether it was waiting.
    pub fn withdraw(&mut self, page: u32) -> bool {
        self.waits[page as usize].as_mut().is_some_and(std::mem::take)
    }

    pub fn pop(&mut self) -> Option<u32> {
        std::iter::from_fn(|| self.order.pop_front())
            .find(|&page| self.waits[page as usize].take() == Some(true))
    }

    pub fn bytes(&self) -> usize {
        self.waits.len() + self.order.capacity() * size_of::<u32>()
    }
}
