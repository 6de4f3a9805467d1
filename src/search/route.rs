//! Reads answers back from the nodes of a finished search.

use super::{
    Space, Waypoint,
    nodes::{Arrival, NodeId, Nodes},
    overlay::Overlay,
};
use crate::grid::{Dir, Site};

/// How a tile is entered.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Via {
    Step(Dir),
    Link(u64),
}

/// One link, or steps of one direction and one cost.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Segment {
    pub via: Via,
    pub steps: u32,
    pub step_cost: u32,
    pub end: Site,
}

/// A route that was found. It borrows the searcher's buffers.
pub(crate) struct Route<'a> {
    pub segments: &'a [Segment],
    /// The steps of the smoothed route, if one was asked for.
    pub waypoints: Option<&'a [Waypoint]>,
    /// The goal that it reaches, or `None` if it settles for the nearest tile.
    pub goal: Option<usize>,
    pub is_cheapest: bool,
    pub expanded: u32,
}

/// How the best route enters `id`, and what the link costs if it is one.
#[inline]
pub(super) fn via(space: &Space, parent: NodeId, id: NodeId, arrival: Arrival) -> Option<(Via, u32)> {
    if arrival == Arrival::LINK {
        let link = space.links_from(parent).filter(|link| link.to.id == id).min_by_key(|link| link.cost)?;
        return Some((Via::Link(link.id), link.cost));
    }
    arrival.dir().map(|dir| (Via::Step(dir), 0))
}

/// The link, or the straight line over tiles of one cost, by which `arrival` leads between two nodes.
/// `price` turns a node and its tile's cost into what entering it costs.
#[inline]
pub(super) fn segment(
    space: &Space,
    from: NodeId,
    to: NodeId,
    arrival: Arrival,
    price: impl Fn(NodeId, u8) -> u8,
) -> Option<Segment> {
    let (via, link_cost) = via(space, from, to, arrival)?;
    let board = &space.boards()[space.board_of(to)];
    let (steps, step_cost) = match via {
        Via::Link(_) => (1, link_cost),
        Via::Step(dir) => {
            let stride = board.grid.neighbour(to, dir).abs_diff(to);
            (
                to.abs_diff(from) / stride,
                board.grid.step(dir) * u32::from(price(to, board.grid.cost_of_open(to - board.base))),
            )
        }
    };
    Some(Segment { via, steps, step_cost, end: board.site(to) })
}

/// Fills `segments` with the route to `end`.
///
/// Costs are read from the tiles, because a teaching variant can leave a node's own out of date.
pub(super) fn trace_back(
    space: &Space,
    nodes: &Nodes,
    overlay: &Overlay,
    end: NodeId,
    segments: &mut Vec<Segment>,
) {
    segments.clear();
    let (mut id, mut node) = (end, nodes.get(end));
    while let Some(segment) =
        segment(space, node.parent, id, node.arrival(), |id, cost| overlay.cost(id, cost))
    {
        match segments.last_mut() {
            Some(later)
                if matches!(segment.via, Via::Step(_))
                    && (later.via, later.step_cost) == (segment.via, segment.step_cost) =>
            {
                later.steps += segment.steps
            }
            _ => segments.push(segment),
        }
        (id, node) = (node.parent, nodes.get(node.parent));
    }
    segments.reverse();
}
