//! The open list of the exact searches: a bucket for each of the next few thousand keys.

use std::{cmp::Reverse, collections::BinaryHeap};

use super::{best_first::OpenList, nodes::NodeId};

const WINDOW: u32 = 4096;
const END: u32 = u32::MAX;

/// A priority queue whose keys never fall below the last one taken.
///
/// Among equal keys the newest comes first. In A* that is the node nearest the goal.
pub(crate) struct Buckets {
    /// The last key taken. The buckets hold keys from here up to a window's width above.
    floor: u32,
    /// The newest entry of each bucket that `filled` marks.
    heads: Box<[u32; WINDOW as usize]>,
    filled: [u64; 64],
    filled_words: u64,
    /// Linked lists of a node and the next entry.
    entries: Vec<(NodeId, u32)>,
    free: u32,
    beyond: BinaryHeap<Reverse<(u32, NodeId)>>,
}

impl Default for Buckets {
    fn default() -> Self {
        Self {
            floor: 0,
            heads: Box::new([END; WINDOW as usize]),
            filled: [0; 64],
            filled_words: 0,
            entries: Vec::new(),
            free: END,
            beyond: BinaryHeap::new(),
        }
    }
}

impl Buckets {
    /// Empties the queue, for keys from `floor` up.
    pub fn restart(&mut self, floor: u32) {
        while self.filled_words != 0 {
            self.filled[self.filled_words.trailing_zeros() as usize] = 0;
            self.filled_words &= self.filled_words - 1;
        }
        self.entries.clear();
        self.beyond.clear();
        (self.floor, self.free) = (floor, END);
    }

    pub fn is_empty(&self) -> bool {
        self.filled_words == 0 && self.beyond.is_empty()
    }

    /// The key of the node taken last.
    #[inline]
    pub fn floor(&self) -> u32 {
        self.floor
    }

    /// A key below the floor counts as the floor, which keeps A* exact under any admissible
    /// estimate: the floor never passes the cost of the best route.
    #[inline]
    pub fn insert(&mut self, key: u32, node: NodeId) {
        let key = key.max(self.floor);
        if key - self.floor >= WINDOW {
            return self.insert_beyond(key, node);
        }
        let bucket = (key % WINDOW) as usize;
        let (word, bit) = (bucket / 64, 1 << (bucket % 64));
        let entry = (node, if self.filled[word] & bit == 0 { END } else { self.heads[bucket] });
        self.filled[word] |= bit;
        self.filled_words |= 1 << word;
        if let Some(slot) = self.entries.get_mut(self.free as usize) {
            self.heads[bucket] = self.free;
            self.free = std::mem::replace(slot, entry).1;
        } else {
            self.heads[bucket] = self.entries.len() as u32;
            self.entries.push(entry);
        }
    }

    #[cold]
    fn insert_beyond(&mut self, key: u32, node: NodeId) {
        self.beyond.push(Reverse((key, node)));
    }

    #[inline(always)]
    pub fn take(&mut self) -> Option<NodeId> {
        let nearest = self.nearest_key();
        if let Some(&Reverse((key, node))) = self.beyond.peek()
            && nearest.is_none_or(|nearest| key < nearest)
        {
            self.beyond.pop();
            self.floor = key;
            return Some(node);
        }
        self.floor = nearest?;
        let bucket = (self.floor % WINDOW) as usize;
        let head = self.heads[bucket];
        let slot = &mut self.entries[head as usize];
        let (node, next) = (slot.0, std::mem::replace(&mut slot.1, self.free));
        (self.free, self.heads[bucket]) = (head, next);
        let word = &mut self.filled[bucket / 64];
        *word &= !(u64::from(next == END) << (bucket % 64));
        self.filled_words &= !(u64::from(*word == 0) << (bucket / 64));
        Some(node)
    }

    #[inline]
    fn nearest_key(&self) -> Option<u32> {
        let start = self.floor % WINDOW;
        let ahead = self.filled[(start / 64) as usize] >> (start % 64);
        if ahead != 0 {
            return Some(self.floor + ahead.trailing_zeros());
        }
        if self.filled_words == 0 {
            return None;
        }
        let next_word = start / 64 + 1;
        let word = (next_word + self.filled_words.rotate_right(next_word).trailing_zeros()) % 64;
        let bucket = word * 64 + self.filled[word as usize].trailing_zeros();
        Some(self.floor + bucket.wrapping_sub(start) % WINDOW)
    }
}

impl OpenList for Buckets {
    #[inline]
    fn push(&mut self, node: NodeId, cost: u32, estimate: u32) {
        self.insert(cost.saturating_add(estimate), node);
    }

    #[inline(always)]
    fn pop(&mut self) -> Option<NodeId> {
        self.take()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn keys_come_out_in_order_however_far_apart() {
        let mut random = fastrand::Rng::with_seed(1);
        let (mut buckets, mut model) = (Buckets::default(), BinaryHeap::new());
        for _ in 0..20_000 {
            if random.bool() {
                let spread = [3, 100, 4100, 50_000][random.usize(..4)];
                let key = buckets.floor() + random.u32(..spread);
                buckets.insert(key, key);
                model.push(Reverse(key));
            } else {
                assert_eq!(buckets.take(), model.pop().map(|key| key.0));
            }
        }
    }
}
