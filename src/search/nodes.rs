//! What a search knows of each node, in one array that is reused without being cleared.

use crate::grid::Dir;

/// A tile of a [`Space`](super::Space): its board's first id plus its index in the grid.
pub(crate) type NodeId = u32;

/// The cost of a node that no route has reached. Every real cost is below it.
pub(crate) const UNREACHED: u32 = u32::MAX;

const ARRIVAL: u32 = 0x0F;
const CLOSED: u32 = 0x10;
const GOAL: u32 = 0x20;
const GENERATION: u32 = 0x100;

/// How the best known route enters a node.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Arrival(u8);

impl Arrival {
    pub const START: Self = Self(8);
    pub const LINK: Self = Self(9);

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
    /// Plain integers, so that the allocator hands out zeroed pages that cost nothing until used.
    slots: Vec<[u32; 3]>,
    /// A slot whose flags are below this belongs to an earlier search.
    generation: u32,
}

impl Nodes {
    /// Forgets every node, and makes room for `len` of them.
    pub fn reset(&mut self, len: usize) {
        match self.generation.checked_add(GENERATION) {
            Some(generation) if len <= self.slots.len() => self.generation = generation,
            _ => *self = Self { slots: vec![[0; 3]; len.max(self.slots.len())], generation: GENERATION },
        }
    }

    pub fn capacity(&self) -> usize {
        self.slots.len()
    }

    #[inline]
    pub fn get(&self, id: NodeId) -> Node {
        let [cost, parent, flags] = self.slots[id as usize];
        if flags >= self.generation {
            Node { cost, parent, flags }
        } else {
            Node { cost: UNREACHED, parent: id, flags: self.generation }
        }
    }

    /// Gives `known`, the node at `id`, a new best route, and leaves it open.
    #[inline]
    pub fn reach(&mut self, id: NodeId, known: Node, cost: u32, parent: NodeId, arrival: Arrival) {
        let flags = known.flags & !(CLOSED | ARRIVAL) | u32::from(arrival.0);
        self.slots[id as usize] = [cost, parent, flags];
    }

    /// Closes a node that has been reached, unless it is closed already.
    #[inline]
    pub fn close(&mut self, id: NodeId) -> Option<Node> {
        let [cost, parent, flags] = &mut self.slots[id as usize];
        (*flags & CLOSED == 0).then(|| {
            *flags |= CLOSED;
            Node { cost: *cost, parent: *parent, flags: *flags }
        })
    }

    /// Marks a goal, before the search starts.
    pub fn mark_goal(&mut self, id: NodeId) {
        self.slots[id as usize] = [UNREACHED, id, self.generation | GOAL];
    }

    /// Overwrites a node's parent, once the search is over and the parent has been read.
    pub fn set_parent(&mut self, id: NodeId, parent: u32) {
        self.slots[id as usize][1] = parent;
    }

    pub fn bytes(&self) -> usize {
        size_of_val(&*self.slots)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn nodes_are_forgotten_when_the_generation_wraps() {
        let mut nodes = Nodes::default();
        nodes.reset(1);
        nodes.generation = u32::MAX - GENERATION + 1;
        nodes.reach(0, nodes.get(0), 7, 0, Arrival::START);
        assert_eq!(nodes.get(0).cost, 7);
        nodes.reset(1);
        assert_eq!(nodes.get(0).cost, UNREACHED);
    }
}
