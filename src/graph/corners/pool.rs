//! Short runs of items in one array, whose room is reused.

pub(super) struct Pool<T> {
    pub items: Vec<T>,
    /// The starts of the runs that are not in use, by their lengths.
    unused: Vec<Vec<u32>>,
}

impl<T> Default for Pool<T> {
    fn default() -> Self {
        Self { items: Vec::new(), unused: Vec::new() }
    }
}

impl<T> Pool<T> {
    /// Returns the start of the run.
    pub fn add(&mut self, run: impl ExactSizeIterator<Item = T>) -> u32 {
        if let Some(start) = self.unused.get_mut(run.len()).and_then(Vec::pop) {
            self.items[start as usize..].iter_mut().zip(run).for_each(|(old, new)| *old = new);
            return start;
        }
        let start = self.items.len();
        // Doubling would waste too much of a map's memory.
        if start + run.len() > self.items.capacity() {
            self.items.reserve_exact(run.len() + start / 8);
        }
        self.items.extend(run);
        start as u32
    }

    pub fn free(&mut self, start: u32, len: usize) {
        if len > 0 {
            self.unused.resize(self.unused.len().max(len + 1), Vec::new());
            self.unused[len].push(start);
        }
    }

    pub fn bytes(&self) -> usize {
        self.items.capacity() * size_of::<T>()
            + self.unused.iter().map(|starts| starts.capacity() * size_of::<u32>()).sum::<usize>()
    }
}
