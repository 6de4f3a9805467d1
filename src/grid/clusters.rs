//! A few rectangles for each grid, few enough for a search to look at all of them at every node.

use std::ops::Range;

use super::area::Area;

/// Each costs time at every node, so beyond these they are merged.
const MOST_PER_KEY: usize = 8;

/// Items after their keys, in the order of those.
#[derive(Clone, Debug)]
pub(crate) struct Clusters<K, T>(Vec<(K, T)>);

impl<K, T> Default for Clusters<K, T> {
    fn default() -> Self {
        Self(Vec::new())
    }
}

impl<K: Copy + Ord, T> Clusters<K, T> {
    pub fn clear(&mut self) {
        self.0.clear();
    }

    #[inline]
    pub fn on(&self, key: K) -> &[(K, T)] {
        &self.0[self.range_of(key)]
    }

    #[inline]
    pub fn all(&self) -> &[(K, T)] {
        &self.0
    }

    pub fn iter_mut(&mut self) -> impl Iterator<Item = &mut (K, T)> {
        self.0.iter_mut()
    }

    /// Inserts `item` if its key has room. If not, returns the one that it would enlarge least.
    #[inline]
    pub fn insert_or_pick(&mut self, key: K, item: T, area: impl Fn(&T) -> Area) -> Option<&mut T> {
        let range = self.range_of(key);
        if range.len() < MOST_PER_KEY {
            self.0.insert(range.end, (key, item));
            return None;
        }
        let growth = |known: &&mut T| area(known).union(area(&item)).count() - area(known).count();
        self.0[range].iter_mut().map(|(_, known)| known).min_by_key(growth)
    }

    #[inline]
    fn range_of(&self, key: K) -> Range<usize> {
        match (self.0.first(), self.0.last()) {
            (Some(first), Some(last)) if first.0 != key || last.0 != key => self.search_for(key),
            _ => 0..self.0.len(),
        }
    }

    #[inline(never)]
    fn search_for(&self, key: K) -> Range<usize> {
        self.0.partition_point(|item| item.0 < key)..self.0.partition_point(|item| item.0 <= key)
    }
}
