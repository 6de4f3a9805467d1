//! A record of what a search did, which can be replayed to any step.

use bevy::{platform::collections::HashMap, reflect::Reflect};

use crate::{
    graph::{NavGraph, NodeId, Numbering},
    grid::Site,
};

/// What a step of a search did to a node.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Reflect)]
#[type_path = "bevy_tilepath::search::trace"]
pub enum SearchEvent {
    /// It was taken off the open list, and its neighbours were looked at.
    Closed,
    /// It was reached for the first time.
    Opened,
    /// It was open, and a cheaper way to it was found.
    Reparented,
    /// It was closed, and a cheaper way put it back on the open list.
    Reopened,
}

/// Watches a search. `()` does not, and compiles to nothing.
pub(crate) trait Recorder {
    const IS_WATCHING: bool = true;

    /// Tells which tile a node of the corner graph is, before it is first reached.
    #[inline]
    fn locate(&mut self, _corner: NodeId, _tile: NodeId) {}

    #[inline]
    fn closed(&mut self, _id: NodeId) {}

    #[inline]
    fn reached(&mut self, _: SearchEvent, _id: NodeId, _parent: NodeId, _cost: u32, _estimate: u32) {}

    /// Jumps looked at every tile on some straight lines.
    #[inline]
    fn scanned(&mut self, _lines: impl Iterator<Item = [NodeId; 2]>) {}
}

impl Recorder for () {
    const IS_WATCHING: bool = false;
}

#[derive(Clone, Copy, Debug)]
struct Entry {
    event: SearchEvent,
    id: NodeId,
    parent: NodeId,
    cost: u32,
    estimate: u32,
}

/// A node as it stands after some step.
#[derive(Clone, Copy, Debug)]
pub(crate) struct TracedNode {
    pub site: Site,
    pub parent: Option<Site>,
    pub cost: u32,
    pub estimate: u32,
    /// The step that closed it, unless it is open.
    pub closed_in: Option<usize>,
}

#[derive(Clone, Debug, Default)]
pub(crate) struct Trace {
    entries: Vec<Entry>,
    scans: Vec<[NodeId; 2]>,
    /// The number of entries and of scans before each step.
    steps: Vec<(usize, usize)>,
    /// Kept here, since the graph may have changed by the time that the trace is read.
    numbering: Numbering,
    tiles_of_corners: HashMap<NodeId, NodeId>,
}

impl Recorder for Trace {
    fn locate(&mut self, corner: NodeId, tile: NodeId) {
        self.tiles_of_corners.insert(corner, tile);
    }

    fn closed(&mut self, id: NodeId) {
        let id = self.tile_of(id);
        self.steps.push((self.entries.len(), self.scans.len()));
        self.entries.push(Entry { event: SearchEvent::Closed, id, parent: id, cost: 0, estimate: 0 });
    }

    fn reached(&mut self, event: SearchEvent, id: NodeId, parent: NodeId, cost: u32, estimate: u32) {
        self.entries.push(Entry {
            event,
            id: self.tile_of(id),
            parent: self.tile_of(parent),
            cost,
            estimate,
        });
    }

    fn scanned(&mut self, lines: impl Iterator<Item = [NodeId; 2]>) {
        self.scans.extend(lines.filter(|[from, to]| from != to));
    }
}

impl Trace {
    pub fn new(graph: &NavGraph) -> Self {
        Self { numbering: Numbering::of(graph), ..Self::default() }
    }

    fn tile_of(&self, id: NodeId) -> NodeId {
        self.tiles_of_corners.get(&id).copied().unwrap_or(id)
    }

    /// The number of steps. Each closes one node.
    pub fn len(&self) -> usize {
        self.steps.len()
    }

    fn lengths_after(&self, steps: usize) -> (usize, usize) {
        self.steps.get(steps).copied().unwrap_or((self.entries.len(), self.scans.len()))
    }

    /// The nodes after so many steps, in the order of their discovery. `each` sees every event with
    /// its step and the node that it left.
    pub fn replay(
        &self,
        steps: usize,
        mut each: impl FnMut(usize, SearchEvent, &TracedNode),
    ) -> Vec<TracedNode> {
        let mut nodes: Vec<TracedNode> = Vec::new();
        let mut positions = HashMap::<NodeId, usize>::new();
        let mut step = 0;
        for entry in &self.entries[..self.lengths_after(steps).0] {
            let position = *positions.entry(entry.id).or_insert(nodes.len());
            if entry.event == SearchEvent::Closed {
                step += 1;
                nodes[position].closed_in = Some(step);
            } else {
                let node = TracedNode {
                    site: self.numbering.site(entry.id),
                    parent: (entry.parent != entry.id).then(|| self.numbering.site(entry.parent)),
                    cost: entry.cost,
                    estimate: entry.estimate,
                    closed_in: None,
                };
                match nodes.get_mut(position) {
                    Some(known) => *known = node,
                    None => nodes.push(node),
                }
            }
            each(step, entry.event, &nodes[position]);
        }
        nodes
    }

    /// The lines that jumps scanned in so many steps.
    #[cfg(feature = "gizmos")]
    pub fn scans(&self, steps: usize) -> impl Iterator<Item = [Site; 2]> {
        let scans = &self.scans[..self.lengths_after(steps).1];
        scans.iter().map(|ends| ends.map(|id| self.numbering.site(id)))
    }
}
