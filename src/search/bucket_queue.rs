//! A bucket queue (Dial, "Algorithm 360", 1969), with a bucket for each of the next few thousand keys.
//!
//! It is the open list of the exact searches.

use std::{cmp::Reverse, collections::BinaryHeap};

use crate::grid::ones;

const WINDOW: u32 = 4096;
const END: u32 = u32::MAX;

/// A priority queue whose keys never fall below the last one taken.
///
/// Among equal keys the newest comes first. In A* that is the node nearest the goal.
pub(crate) struct BucketQueue {
    /// The last key taken. The buckets hold keys from here up to a window's width above.
    min_key: u32,
    /// Nodes that were added with that key. Most are taken at once, and here a processor can tell which that
    /// will be before their keys are worked out.
    next: Vec<u32>,
    /// The newest entry of each bucket.
    heads: Box<[u32; WINDOW as usize]>,
    /// A bit for each bucket that has entries. That of `min_key`'s is cleared only as `min_key` rises.
    filled: [u64; 64],
    filled_words: u64,
    /// Linked lists. Those not used since the restart come last, and have `END` for their node.
    entries: Vec<Entry>,
    /// The first of a list of the entries that are not in use. It ends just past the last entry.
    free: u32,
    beyond: BinaryHeap<Reverse<(u32, u32)>>,
}

struct Entry {
    node: u32,
    key: u32,
    next: u32,
}

impl Entry {
    fn unused(next: u32) -> Self {
        Self { node: END, key: 0, next }
    }
}

impl Default for BucketQueue {
    fn default() -> Self {
        Self {
            min_key: 0,
            next: Vec::new(),
            heads: Box::new([END; WINDOW as usize]),
            filled: [0; 64],
            filled_words: 0,
            entries: Vec::new(),
            free: 0,
            beyond: BinaryHeap::new(),
        }
    }
}

impl BucketQueue {
    /// Empties the queue, for keys from `min_key` up.
    pub fn restart(&mut self, min_key: u32) {
        // One pass over the entries is easier for a processor to foresee than one over the bits.
        for (entry, next) in self.entries.iter_mut().take_while(|entry| entry.node != END).zip(1..) {
            let bucket = (entry.key % WINDOW) as usize;
            (self.heads[bucket], self.filled[bucket / 64]) = (END, 0);
            *entry = Entry::unused(next);
        }
        (self.filled[(self.min_key % WINDOW / 64) as usize], self.filled_words) = (0, 0);
        self.beyond.clear();
        self.next.clear();
        (self.min_key, self.free) = (min_key, 0);
    }

    pub fn is_empty(&self) -> bool {
        let is_spent = |word: u32| {
            ones(self.filled[word as usize]).all(|bit| self.heads[(64 * word + bit) as usize] == END)
        };
        self.next.is_empty() && self.beyond.is_empty() && ones(self.filled_words).all(is_spent)
    }

    /// The key of the node taken last.
    #[inline]
    pub fn min_key(&self) -> u32 {
        self.min_key
    }

    /// A key below `min_key` counts as `min_key`, which keeps A* exact under any admissible
    /// estimate: `min_key` never passes the cost of the best route.
    #[inline(always)]
    pub fn insert(&mut self, key: u32, node: u32) {
        if key <= self.min_key { self.next.push(node) } else { self.put(key, node) }
    }

    #[inline(always)]
    fn put(&mut self, key: u32, node: u32) {
        debug_assert!(key >= self.min_key);
        if key - self.min_key >= WINDOW {
            return self.insert_beyond(key, node);
        }
        let bucket = (key % WINDOW) as usize;
        let (word, bit) = (bucket / 64, 1 << (bucket % 64));
        let position = self.free;
        let Some(entry) = self.entries.get_mut(position as usize) else { return self.grow_for(key, node) };
        let next = std::mem::replace(&mut self.heads[bucket], position);
        self.free = std::mem::replace(entry, Entry { node, key, next }).next;
        self.filled[word] |= bit;
        self.filled_words |= 1 << word;
    }

    #[cold]
    #[inline(never)]
    fn grow_for(&mut self, key: u32, node: u32) {
        self.entries.extend((self.free..2 * self.free.max(32)).map(|position| Entry::unused(position + 1)));
        self.put(key, node);
    }

    #[cold]
    fn insert_beyond(&mut self, key: u32, node: u32) {
        self.beyond.push(Reverse((key, node)));
    }

    #[inline(always)]
    pub fn take(&mut self) -> Option<u32> {
        if let Some(node) = self.next.pop() {
            return Some(node);
        }
        if self.heads[(self.min_key % WINDOW) as usize] == END {
            self.raise_min_key();
        }
        let head = &mut self.heads[(self.min_key % WINDOW) as usize];
        // If the queue is empty, the head is still `END`.
        let Entry { node, next, .. } = self.entries.get_mut(*head as usize)?;
        self.free = std::mem::replace(head, std::mem::replace(next, self.free));
        Some(*node)
    }

    /// Leaves `min_key`'s bucket, which is empty, for that of the lowest key.
    #[inline(always)]
    fn raise_min_key(&mut self) {
        let bucket = (self.min_key % WINDOW) as usize;
        let word = &mut self.filled[bucket / 64];
        *word &= !(1 << (bucket % 64));
        self.filled_words &= !(u64::from(*word == 0) << (bucket / 64));
        let nearest = self.nearest_key();
        match self.beyond.peek() {
            Some(&Reverse((key, node))) if nearest.is_none_or(|nearest| key < nearest) => {
                self.fetch_beyond(key, node)
            }
            _ => self.min_key = nearest.unwrap_or(self.min_key),
        }
    }

    #[cold]
    fn fetch_beyond(&mut self, key: u32, node: u32) {
        self.beyond.pop();
        self.min_key = key;
        self.put(key, node);
    }

    #[inline(always)]
    fn nearest_key(&self) -> Option<u32> {
        let start = self.min_key % WINDOW;
        let ahead = self.filled[(start / 64) as usize] >> (start % 64);
        if ahead != 0 {
            return Some(self.min_key + ahead.trailing_zeros());
        }
        if self.filled_words == 0 {
            return None;
        }
        let next_word = start / 64 + 1;
        let word = (next_word + self.filled_words.rotate_right(next_word).trailing_zeros()) % 64;
        let bucket = word * 64 + self.filled[word as usize].trailing_zeros();
        Some(self.min_key + bucket.wrapping_sub(start) % WINDOW)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn keys_come_out_in_order_however_far_apart() {
        let mut random = fastrand::Rng::with_seed(1);
        let (mut buckets, mut model) = (BucketQueue::default(), BinaryHeap::new());
        for _ in 0..20_000 {
            if random.bool() {
                let spread = [3, 100, 4100, 50_000][random.usize(..4)];
                let key = buckets.min_key + random.u32(..spread);
                buckets.insert(key, key);
                model.push(Reverse(key));
            } else {
                assert_eq!(buckets.take(), model.pop().map(|key| key.0));
            }
        }
    }
}
