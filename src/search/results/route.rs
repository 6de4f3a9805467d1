//! Reads answers back from the nodes of a finished search.

use bevy::math::{IVec2, Vec2};

use crate::{
    graph::{NavGraph, NavGrid, NodeId, QueryFilter, Spot},
    grid::{Dir, Site},
    search::nodes::{Arrival, Nodes},
};

/// How a tile is entered.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Via {
    Step(Dir),
    /// A step across the seam of a wrapped map.
    Seam(Dir),
    Link(u64),
}

impl Via {
    /// That of one step.
    pub fn between(from: IVec2, to: IVec2, dir: Dir) -> Self {
        if from + dir.offset() == to { Self::Step(dir) } else { Self::Seam(dir) }
    }

    pub fn dir(self) -> Option<Dir> {
        match self {
            Self::Step(dir) | Self::Seam(dir) => Some(dir),
            Self::Link(_) => None,
        }
    }

    pub fn link(self) -> Option<u64> {
        if let Self::Link(link) = self { Some(link) } else { None }
    }
}

/// One link, one step across the seam, or steps of one direction and one cost.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Segment {
    pub via: Via,
    pub steps: u32,
    pub step_cost: u32,
    pub end: Site,
}

impl Segment {
    /// Whether the two can be one segment, if one follows the other.
    #[inline]
    pub fn is_continued_by(&self, other: &Self) -> bool {
        matches!(self.via, Via::Step(_)) && (self.via, self.step_cost) == (other.via, other.step_cost)
    }

    /// The tiles that it enters.
    pub fn points(&self) -> impl Iterator<Item = IVec2> {
        let step = if let Via::Step(dir) = self.via { dir.offset() } else { IVec2::ZERO };
        (0..self.steps as i32).rev().map(move |back| self.end.point - step * back)
    }
}

/// A point of a smoothed route. There is at least one in each tile that it crosses.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Waypoint {
    pub site: Site,
    /// From the centre of the tile.
    pub offset: Vec2,
    /// Its share of the tile route's cost.
    pub cost: u32,
    /// The cost of the tiles on the stretch that it is a part of.
    pub tile_cost: u8,
    pub link: Option<u64>,
}

/// A way through blocked tiles, from a start that is built over to an open one. It has at least one step.
#[derive(Clone, Debug)]
pub(crate) struct Exit(pub Vec<Segment>);

impl Exit {
    pub fn site(&self) -> Site {
        self.0[self.0.len() - 1].end
    }

    pub fn cost(&self) -> u32 {
        self.0.iter().map(|segment| segment.steps * segment.step_cost).sum()
    }
}

/// Turns segments that were traced back to `root` into the order of walking, after the exit that leads there.
#[inline]
pub(crate) fn turn_forwards(segments: &mut Vec<Segment>, exits: &[Exit], root: impl Fn() -> Site) {
    if let Some(exit) = exits.iter().find(|exit| exit.site() == root()) {
        segments.extend(exit.0.iter().rev());
    }
    segments.reverse();
}

/// A route that was found. It borrows the searcher's buffers.
pub(crate) struct Route<'a> {
    pub segments: &'a [Segment],
    /// The steps of the smoothed route, if one was asked for.
    pub waypoints: Option<&'a [Waypoint]>,
    /// After how many steps each turn ends, if it was sought by turns.
    pub turn_ends: &'a [u32],
    /// The goal that it reaches, or `None` if it settles for the nearest tile.
    pub goal: Option<usize>,
    pub is_cheapest: bool,
    pub expanded: u32,
}

/// How the best route enters `id`, and what the link costs if it is one.
#[inline]
pub(crate) fn via(graph: &NavGraph, parent: NodeId, id: NodeId, arrival: Arrival) -> Option<(Via, u32)> {
    if arrival == Arrival::LINK {
        let link = graph.links_from(parent).filter(|link| link.to.id == id).min_by_key(|link| link.cost)?;
        return Some((Via::Link(link.id), link.cost));
    }
    arrival.dir().map(|dir| (Via::Step(dir), 0))
}

/// The link, or the straight line over tiles of one cost, by which `arrival` leads between two nodes.
///
/// Costs are read from the tiles, because a teaching variant can leave a node's own out of date.
#[inline(always)]
pub(crate) fn segment(
    graph: &NavGraph,
    filter: &QueryFilter,
    from: NodeId,
    to: NodeId,
    arrival: Arrival,
) -> Option<Segment> {
    let (via, link_cost) = via(graph, from, to, arrival)?;
    let nav_grid = &graph.nav_grids()[graph.nav_grid_of(to)];
    let (grid, end) = (&nav_grid.grid, nav_grid.site(to));
    let Via::Step(dir) = via else { return Some(Segment { via, steps: 1, step_cost: link_cost, end }) };
    let tile_cost = filter.at(end).cost(grid.cost_of_open(to - nav_grid.base));
    let (via, steps) = match grid.is_on_seam(from - nav_grid.base) {
        true => (Via::between(nav_grid.site(from).point, end.point, dir), 1),
        false => (via, to.abs_diff(from) / grid.neighbour(to, dir).abs_diff(to)),
    };
    Some(Segment { via, steps, step_cost: grid.step_cost(from - nav_grid.base, dir, tile_cost), end })
}

/// Follows parents from `node` to the root of a search tree, and fills `segments` with the way, in that order.
/// `to_parent` gives a node's parent and the segment between the two. Returns the root.
#[inline]
pub(crate) fn trace(
    mut node: NodeId,
    segments: &mut Vec<Segment>,
    mut to_parent: impl FnMut(NodeId) -> Option<(NodeId, Segment)>,
) -> NodeId {
    segments.clear();
    while let Some((parent, segment)) = to_parent(node) {
        append(segments, segment);
        node = parent;
    }
    node
}

/// Steps of one direction and cost become one segment.
#[inline(always)]
fn append(segments: &mut Vec<Segment>, segment: Segment) {
    match (segments.last_mut(), segment.via) {
        (Some(last), Via::Step(dir)) if last.is_continued_by(&segment) => {
            // The tree of a distance field is followed in the order of walking, and others against it.
            if last.end.point + dir.offset() * segment.steps as i32 == segment.end.point {
                last.end = segment.end;
            }
            last.steps += segment.steps;
        }
        _ => segments.push(segment),
    }
}

/// [`trace`], for a forward search, whose edges may bend. `spot` gives the tile of a node.
#[inline(always)]
pub(crate) fn trace_edges(
    graph: &NavGraph,
    filter: &QueryFilter,
    nodes: &Nodes,
    mut id: NodeId,
    segments: &mut Vec<Segment>,
    spot: impl Fn(NodeId) -> Spot,
) -> NodeId {
    segments.clear();
    let mut to = spot(id);
    loop {
        let (node, NavGrid { grid, map, jumps, .. }) = (nodes.get(id), &graph.nav_grids()[to.nav_grid]);
        let from = spot(node.parent);
        let is_plain = |dir: Dir| {
            filter.is_empty() && grid.is_regular()
                || from.point + dir.offset() != to.point && !grid.is_on_seam(from.index)
        };
        if let Some(jumps) = jumps
            && node.arrival().dir().is_some_and(is_plain)
        {
            let (tile_cost, [lead, side]) =
                (grid.cost_of_open(to.index), jumps.canonical.route(to.point - from.point));
            for ((dir, steps), point) in
                [(side, to.point), (lead, from.point + lead.0.offset() * lead.1 as i32)]
            {
                if steps > 0 {
                    let (via, step_cost) = (Via::Step(dir), grid.plain_cost(dir, tile_cost));
                    append(segments, Segment { via, steps, step_cost, end: Site { map: *map, point } });
                }
            }
        } else if !append_step(graph, filter, [from.id, to.id], node.arrival(), segments) {
            return to.id;
        }
        (id, to) = (node.parent, from);
    }
}

/// Tells whether there was a step or a link.
#[inline(never)]
fn append_step(
    graph: &NavGraph,
    filter: &QueryFilter,
    [from, to]: [NodeId; 2],
    arrival: Arrival,
    segments: &mut Vec<Segment>,
) -> bool {
    segment(graph, filter, from, to, arrival).map(|segment| append(segments, segment)).is_some()
}
