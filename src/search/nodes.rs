//! What a search knows of each node, in memory that is reused without being cleared.
//!
//! Most searches touch a few hundred nodes, far apart. In an array as large as the map each would be
//! a cache miss, so they start in a small hash table, and move to the array only if they outgrow it.
//! The nodes of the corner graph are few, and have an array of their own.

use std::hint::select_unpredictable;

use prefetch_index::prefetch_index;

use crate::{graph::NodeId, grid::Dir};

/// The cost of a node that no route has reached. Every real cost is below it.
pub(crate) const UNREACHED: u32 = u32::MAX;

/// Marks the id of a node of the corner graph. The other bits are its number in one search.
pub(crate) const CORNER: NodeId = 1 << 31;

const ARRIVAL: u32 = 0x0F;
const CLOSED: u32 = 0x10;
const GOAL: u32 = 0x20;
const GENERATION: u32 = 0x100;

/// The size of the table. It is kept so sparse that a look-up rarely needs a second try.
const SLOTS: usize = 1 << 13;
const MOST_IN_TABLE: u32 = SLOTS as u32 / 3;

/// How the best known route enters a node.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Arrival(u8);

impl Arrival {
    pub const START: Self = Self(8);
    pub const LINK: Self = Self(9);
    /// Through tiles on which no turn may end.
    pub const PASSAGE: Self = Self(10);

    #[inline]
    pub fn step(dir: Dir) -> Self {
        Self(dir.index() as u8)
    }

    #[inline]
    pub fn dir(self) -> Option<Dir> {
        (self.0 < 8).then_some(Dir::from_index(self.0))
    }
}

#[derive(Clone, Copy, Debug)]
pub(crate) struct Node {
    pub cost: u32,
    pub parent: NodeId,
    flags: u32,
    /// Where it is kept, or is to be.
    slot: u32,
}

impl Node {
    #[inline]
    pub fn arrival(self) -> Arrival {
        Arrival((self.flags & ARRIVAL) as u8)
    }

    #[inline]
    pub fn is_closed(self) -> bool {
        self.flags & CLOSED != 0
    }

    #[inline]
    pub fn is_goal(self) -> bool {
        self.flags & GOAL != 0
    }
}

#[derive(Default)]
pub(crate) struct Nodes {
    /// A cost, a parent and flags, by node. They are plain integers, so that the allocator hands out
    /// zeroed pages that cost nothing until they are used.
    array: Vec<[u32; 3]>,
    /// The node that the array begins with. It goes round from there.
    origin: NodeId,
    /// The same and the node, by its hash.
    table: Vec<[u32; 4]>,
    /// The same as the array, by the number of a corner.
    corners: Vec<[u32; 3]>,
    /// How many more nodes the table takes. At zero, the array is in use.
    room: u32,
    node_count: usize,
    /// A slot whose flags are below this belongs to an earlier search.
    generation: u32,
}

impl Nodes {
    /// Forgets every node of a graph that has `node_count`. `floods` says that the search is likely
    /// to touch whole areas, for which the array is better.
    #[inline]
    pub fn reset(&mut self, node_count: usize, floods: bool) {
        self.generation = self.generation.checked_add(GENERATION).unwrap_or_else(|| {
            (self.array, self.table, self.corners) = Default::default();
            GENERATION
        });
        (self.node_count, self.origin) = (node_count, 0);
        if floods || node_count <= SLOTS {
            self.use_array();
        } else {
            self.table.resize(SLOTS, [0; 4]);
            self.room = MOST_IN_TABLE;
        }
    }

    /// Call before the first corner is reached.
    #[inline]
    pub fn reserve_corners(&mut self, count: u32) {
        if self.corners.len() < count as usize {
            self.corners = vec![[0; 3]; (count + count / 8) as usize];
        }
    }

    /// Names the node that a search spreads from, before it stores any. Searches from all over the map
    /// then use the same memory, which is likely to be in the cache.
    #[inline]
    pub fn centre_on(&mut self, origin: NodeId) {
        self.origin = origin;
    }

    #[inline(always)]
    fn array_slot(&self, id: NodeId) -> u32 {
        let ahead = id.wrapping_sub(self.origin);
        ahead.min(ahead.wrapping_add(self.node_count as u32))
    }

    #[inline]
    fn use_array(&mut self) {
        self.room = 0;
        if self.array.len() < self.node_count {
            self.array = vec![[0; 3]; self.node_count];
        }
    }

    #[cold]
    fn move_to_array(&mut self) {
        self.use_array();
        for &[cost, parent, flags, id] in self.table.iter().filter(|slot| slot[2] >= self.generation) {
            let slot = self.array_slot(id);
            self.array[slot as usize] = [cost, parent, flags];
        }
    }

    /// The number of nodes that it has memory for.
    pub fn capacity(&self) -> usize {
        self.array.len().max(self.table.len())
    }

    #[inline(always)]
    pub fn get(&self, id: NodeId) -> Node {
        let read = |[cost, parent, flags]: [u32; 3], slot| {
            let kept = |value, stale| select_unpredictable(flags >= self.generation, value, stale);
            Node { cost: kept(cost, UNREACHED), parent: kept(parent, id), flags: kept(flags, 0), slot }
        };
        if id & CORNER != 0 {
            return read(self.corners[(id & !CORNER) as usize], id & !CORNER);
        } else if self.room == 0 {
            let slot = self.array_slot(id);
            return read(self.array[slot as usize], slot);
        }
        let mut slot = id.wrapping_mul(0x9E37_79B1) >> (u32::BITS - SLOTS.ilog2());
        loop {
            match self.table[slot as usize] {
                [_, _, flags, _] if flags < self.generation => {
                    return Node { cost: UNREACHED, parent: id, flags: 0, slot };
                }
                [cost, parent, flags, owner] if owner == id => return Node { cost, parent, flags, slot },
                _ => slot = (slot + 1) % SLOTS as u32,
            }
        }
    }

    #[inline(always)]
    pub fn prefetch(&self, id: NodeId) {
        prefetch_index(&self.array, self.array_slot(id) as usize);
    }

    /// Stores a changed copy of a node that has just been read.
    #[inline(always)]
    fn put(&mut self, id: NodeId, Node { cost, parent, flags, slot }: Node) {
        let is_new = flags < GENERATION;
        let flags = flags | self.generation;
        if id & CORNER != 0 {
            self.corners[slot as usize] = [cost, parent, flags];
            return;
        } else if self.room == 0 {
            self.array[slot as usize] = [cost, parent, flags];
            return;
        }
        self.table[slot as usize] = [cost, parent, flags, id];
        self.room -= u32::from(is_new);
        if self.room == 0 {
            self.move_to_array();
        }
    }

    /// Gives `known`, the node at `id`, a new best route, and leaves it open.
    #[inline(always)]
    pub fn reach(&mut self, id: NodeId, known: Node, cost: u32, parent: NodeId, arrival: Arrival) {
        let flags = known.flags & !(CLOSED | ARRIVAL) | u32::from(arrival.0);
        self.put(id, Node { cost, parent, flags, ..known });
    }

    /// The same, but leaves it closed.
    #[inline(always)]
    pub fn pass(&mut self, id: NodeId, known: Node, cost: u32, parent: NodeId, arrival: Arrival) {
        self.put(
            id,
            Node { cost, parent, flags: known.flags & !ARRIVAL | CLOSED | u32::from(arrival.0), ..known },
        );
    }

    /// Closes a node that has been reached, unless it is closed already.
    #[inline(always)]
    pub fn close(&mut self, id: NodeId) -> Option<Node> {
        let (slot, words) = match self.room {
            _ if id & CORNER != 0 => (id & !CORNER, &mut self.corners[(id & !CORNER) as usize][..]),
            0 => {
                let slot = self.array_slot(id);
                (slot, &mut self.array[slot as usize][..])
            }
            _ => {
                let slot = self.get(id).slot;
                (slot, &mut self.table[slot as usize][..3])
            }
        };
        let node = Node { cost: words[0], parent: words[1], flags: words[2], slot };
        words[2] |= CLOSED;
        (!node.is_closed()).then_some(node)
    }

    /// Makes a node unreached again. It counts as closed, so that the open list passes over it.
    pub fn forget(&mut self, id: NodeId) {
        let node = self.get(id);
        self.put(id, Node { cost: UNREACHED, parent: id, flags: node.flags | CLOSED, ..node });
    }

    pub fn set_goal(&mut self, id: NodeId, is_goal: bool) {
        let node = self.get(id);
        self.put(id, Node { flags: node.flags & !GOAL | if is_goal { GOAL } else { 0 }, ..node });
    }

    pub fn bytes(&self) -> usize {
        size_of_val(&*self.array) + size_of_val(&*self.table) + size_of_val(&*self.corners)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn fill_and_check(nodes: &mut Nodes, count: u32) {
        nodes.reset(100_000, false);
        for id in (0..count).map(|number| number * 7) {
            assert_eq!(nodes.get(id).cost, UNREACHED);
            nodes.reach(id, nodes.get(id), id + 1, 0, Arrival::START);
        }
        assert!((0..count).all(|number| nodes.get(number * 7).cost == number * 7 + 1));
    }

    #[test]
    fn nodes_survive_each_move_and_not_a_reset() {
        let mut nodes = Nodes::default();
        for count in [10, 10_000, MOST_IN_TABLE - 1, MOST_IN_TABLE, 10_000] {
            fill_and_check(&mut nodes, count);
        }
    }

    #[test]
    fn nodes_are_forgotten_when_the_generation_wraps() {
        let mut nodes = Nodes { generation: u32::MAX - 2 * GENERATION + 1, ..Nodes::default() };
        fill_and_check(&mut nodes, 10_000);
        fill_and_check(&mut nodes, 10_000);
    }
}
