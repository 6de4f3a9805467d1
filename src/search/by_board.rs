//! A few rectangles for each board, which a search looks at for every node.

use std::ops::Range;

use crate::grid::Area;

/// Each costs time at every node, so beyond these they are merged.
const MOST_PER_BOARD: usize = 8;

/// Items after the numbers of their boards, in that order.
pub(super) struct ByBoard<T>(Vec<(usize, T)>);

impl<T> Default for ByBoard<T> {
    fn default() -> Self {
        Self(Vec::new())
    }
}

impl<T> ByBoard<T> {
    pub fn clear(&mut self) {
        self.0.clear();
    }

    #[inline]
    pub fn on(&self, board: usize) -> &[(usize, T)] {
        &self.0[self.range_of(board)]
    }

    pub fn iter_mut(&mut self) -> impl Iterator<Item = &mut (usize, T)> {
        self.0.iter_mut()
    }

    /// Inserts `item` if its board has room. If not, returns the one that it would enlarge least.
    #[inline]
    pub fn insert_or_pick(&mut self, board: usize, item: T, area: impl Fn(&T) -> Area) -> Option<&mut T> {
        let range = self.range_of(board);
        if range.len() < MOST_PER_BOARD {
            self.0.insert(range.end, (board, item));
            return None;
        }
        let growth = |known: &&mut T| area(known).union(area(&item)).count() - area(known).count();
        self.0[range].iter_mut().map(|(_, known)| known).min_by_key(growth)
    }

    #[inline]
    fn range_of(&self, board: usize) -> Range<usize> {
        self.0.partition_point(|item| item.0 < board)..self.0.partition_point(|item| item.0 <= board)
    }
}
