//! The rules of one query, laid over the shared map without touching it.

use bevy::reflect::Reflect;

use super::{Question, Space, halts::Halts, nodes::NodeId};
use crate::grid::{Area, Body};

/// What one query holds against a tile.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Reflect)]
#[type_path = "bevy_tilepath::search::overlay"]
pub(crate) enum Mark {
    Blocked,
    /// It costs at least this much.
    Costs(u8),
    /// It may be crossed, but no route ends on it.
    NoStopping,
    /// No route goes on from it.
    EndsMove,
}

const BLOCKED: u8 = 1;
const NO_STOPPING: u8 = 2;
const ENDS_MOVE: u8 = 4;

#[derive(Default)]
pub(super) struct Overlay {
    /// Flags and a least cost for each node. Plain integers, so that unused pages cost nothing.
    nodes: Vec<[u8; 2]>,
    marked: Vec<NodeId>,
}

impl Overlay {
    /// Marks each place at which the unit would cover a marked tile, and makes jumps halt near it.
    pub fn lay(&mut self, space: &Space, question: &Question, halts: &mut Halts) {
        for id in self.marked.drain(..) {
            self.nodes[id as usize] = [0; 2];
        }
        if !question.marks.is_empty() && self.nodes.len() < space.node_count() {
            self.nodes = vec![[0; 2]; space.node_count()];
        }
        for &(site, mark) in &question.marks {
            let Some(spot) = space.spot(site) else { continue };
            let board = &space.boards()[spot.board];
            let body = Body { topology: board.grid.rules.topology, size: question.size };
            // The corner rule carries a mark's effect one tile further.
            halts.add(spot.board, body.places_over(Area::point(site.point)).grown(1));
            for index in body.offsets().filter_map(|offset| board.grid.index_of(site.point - offset)) {
                let id = board.base + index;
                let [flags, least_cost] = &mut self.nodes[id as usize];
                match mark {
                    Mark::Blocked => *flags |= BLOCKED,
                    Mark::Costs(cost) => *least_cost = cost.max(*least_cost),
                    Mark::NoStopping => *flags |= NO_STOPPING,
                    Mark::EndsMove => *flags |= ENDS_MOVE,
                }
                self.marked.push(id);
            }
        }
    }

    pub fn capacity(&self) -> usize {
        self.nodes.len()
    }

    pub fn bytes(&self) -> usize {
        size_of_val(&*self.nodes)
    }

    #[inline]
    pub fn is_empty(&self) -> bool {
        self.marked.is_empty()
    }

    #[inline]
    fn get(&self, id: NodeId) -> [u8; 2] {
        if self.is_empty() { [0; 2] } else { self.nodes[id as usize] }
    }

    /// What a node costs whose tile costs `cost`. Zero when blocked.
    #[inline]
    pub fn cost(&self, id: NodeId, cost: u8) -> u8 {
        let [flags, least_cost] = self.get(id);
        if cost == 0 || flags & BLOCKED != 0 { 0 } else { cost.max(least_cost) }
    }

    #[inline]
    pub fn allows_stop(&self, id: NodeId) -> bool {
        self.get(id)[0] & (BLOCKED | NO_STOPPING) == 0
    }

    #[inline]
    pub fn ends_move(&self, id: NodeId) -> bool {
        self.get(id)[0] & ENDS_MOVE != 0
    }
}
