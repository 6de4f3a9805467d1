//! A flow field: the exact cost from every tile to the nearest of some goals, and the way to go.
//!
//! It is the search loop run backwards from the goals, with no estimate and no end. After an edit,
//! the tiles whose way led through it are forgotten, and are reached again from their neighbours.

use super::{
    Margin, Route, Segment, Space, Targets, Work,
    best_first::{Frontier, OpenList, Problem, Progress, Tally},
    buckets::Buckets,
    goals::for_each_place,
    nodes::{Arrival, Node, NodeId, Nodes, UNREACHED},
    route,
    space::{Link, Numbering, Spot},
    trace::Recorder,
    work,
};
use crate::grid::{Area, Change, MapId, Site};

/// What a field leads to.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub(crate) struct Destination {
    pub goals: Targets,
    pub margin: Margin,
    pub size: u8,
}

pub(crate) struct Field {
    pub destination: Destination,
    /// A node's parent is the next tile on its way, and its arrival the step that leads there.
    nodes: Nodes,
    open: Buckets,
    /// The goal that each end stands for, sorted.
    ends: Vec<(NodeId, usize)>,
    /// Sorted by where they lead.
    links: Vec<Link>,
    /// `None` until it has begun.
    numbering: Option<Numbering>,
    /// Nodes whose first step may have become dearer or illegal, or lead to a forgotten node.
    suspects: Vec<NodeId>,
    /// Nodes that may have a better first step than they know of.
    hopefuls: Vec<NodeId>,
    /// No edit has come since it began. Pruning is sound only then.
    is_pristine: bool,
}

/// The steps of a space, reversed.
struct Backwards<'a> {
    space: &'a Space,
    links: &'a [Link],
    prunes: bool,
}

impl Backwards<'_> {
    /// Calls `each` with every open tile that has a step to `id`, that step and its cost. `onward` is the
    /// step that leaves `id`.
    #[inline(always)]
    fn for_each_source(&self, id: NodeId, onward: Arrival, mut each: impl FnMut(NodeId, Arrival, u32)) {
        let board = &self.space.boards()[self.space.board_of(id)];
        let (grid, index) = (&board.grid, id - board.base);
        let cost = u32::from(grid.cost(index));
        // Even ground is the same both ways, so it is pruned as a search that goes forwards is.
        let dirs = match board
            .jumps
            .as_ref()
            .filter(|jumps| self.prunes && jumps.is_even(index))
            .zip(onward.dir())
        {
            Some((jumps, dir)) => jumps.step_directions(grid, index, Arrival::step(dir.opposite())),
            None => grid.entrances(index),
        };
        for dir in dirs {
            each(grid.neighbour(id, dir), Arrival::step(dir.opposite()), grid.step(dir) * cost);
        }
        if !self.links.is_empty() {
            let arriving = self.links[self.links.partition_point(|link| link.to.id < id)..]
                .iter()
                .take_while(|link| link.to.id == id);
            arriving
                .filter(|link| self.space.cost(link.from) != 0)
                .for_each(|link| each(link.from.id, Arrival::LINK, link.cost));
        }
    }
}

impl Problem for Backwards<'_> {
    fn ends_at(&mut self, _: NodeId, _: Node) -> bool {
        false
    }

    #[inline(always)]
    fn expand<O: OpenList, R: Recorder>(&mut self, id: NodeId, node: Node, frontier: &mut Frontier<O, R>) {
        self.for_each_source(
            id,
            node.arrival(),
            #[inline(always)]
            |source, step, cost| {
                frontier.offer(id, source, step, u64::from(node.cost) + u64::from(cost), || 0);
            },
        );
    }
}

/// Every step out of a tile: where it leads, how, and what it costs.
fn steps_from(space: &Space, id: NodeId) -> impl Iterator<Item = (NodeId, Arrival, u32)> {
    let board = &space.boards()[space.board_of(id)];
    let (grid, index) = (&board.grid, id - board.base);
    let step = move |dir| {
        (
            grid.neighbour(id, dir),
            Arrival::step(dir),
            grid.step(dir) * u32::from(grid.cost(grid.neighbour(index, dir))),
        )
    };
    grid.moves(index)
        .into_iter()
        .map(step)
        .chain(space.links_from(id).map(|link| (link.to.id, Arrival::LINK, link.cost)))
}

fn is_open(space: &Space, id: NodeId) -> bool {
    let board = &space.boards()[space.board_of(id)];
    board.grid.is_open(id - board.base)
}

impl Field {
    pub fn new(destination: Destination) -> Self {
        let (nodes, open, ends, links, suspects, hopefuls) = Default::default();
        Self { destination, nodes, open, ends, links, numbering: None, suspects, hopefuls, is_pristine: true }
    }

    /// Starts again towards other goals, on the memory that it has.
    pub fn retarget(&mut self, destination: Destination) {
        (self.destination, self.numbering) = (destination, None);
    }

    /// Whether every cost is exact.
    pub fn is_ready(&self) -> bool {
        self.numbering.is_some()
            && self.open.is_empty()
            && self.suspects.is_empty()
            && self.hopefuls.is_empty()
    }

    /// Takes note of all that has changed in the space since the last call.
    pub fn note(&mut self, space: &Space, edits: &[(MapId, Change)]) {
        if self.numbering.as_ref().is_none_or(|numbering| !space.is_numbered(numbering)) {
            self.begin(space);
        } else if edits.is_empty() {
            return;
        } else if self.is_pristine && !self.is_ready() {
            self.begin(space);
        }
        self.is_pristine = edits.is_empty();
        self.links = space.links().to_vec();
        self.links.sort_by_key(|link| link.to.id);
        for (board, change) in edits.iter().flat_map(|(map, change)| {
            space.boards().iter().filter(|board| board.map == *map).map(move |board| (board, change))
        }) {
            let around = change
                .area
                .grown(1)
                .overlap(board.grid.area)
                .into_iter()
                .flat_map(Area::points)
                .map(|point| board.base + board.grid.index(point));
            let linked = self.links.iter().filter(|link| {
                space.boards()[link.to.board].map == board.map && change.area.contains(link.to.point)
            });
            for id in around.chain(linked.map(|link| link.from.id)) {
                self.suspects.extend(change.hindered.then_some(id));
                self.hopefuls.extend(change.eased.then_some(id));
            }
        }
    }

    fn begin(&mut self, space: &Space) {
        self.nodes.reset(space.node_count(), true);
        self.open.restart(0);
        self.ends.clear();
        let Destination { goals, margin, size } = &self.destination;
        for target in goals {
            for_each_place(space, target.site, *margin, *size, |spot| self.ends.push((spot.id, target.goal)));
        }
        self.ends.sort_unstable();
        self.ends.iter().for_each(|&(id, _)| self.nodes.mark_goal(id));
        self.suspects.clear();
        self.hopefuls = self.ends.iter().map(|&(id, _)| id).collect();
        self.numbering = Some(space.numbering());
    }

    /// Builds or repairs for as long as `work` lasts.
    pub fn update(&mut self, space: &Space, work: &mut Work) {
        while *work > 0
            && let Some(id) = self.suspects.pop()
        {
            *work -= work::EXPAND;
            self.examine(space, id);
        }
        if self.open.is_empty() {
            self.open.restart(0);
        }
        let (tally, recorder) = (Tally::up_to(None), &mut ());
        let mut frontier = Frontier::new(&mut self.nodes, &mut self.open, recorder, tally, *work);
        while frontier.work > 0
            && let Some(id) = self.hopefuls.pop()
        {
            frontier.work -= work::EXPAND;
            if is_open(space, id) && frontier.nodes.get(id).is_goal() {
                frontier.offer(id, id, Arrival::START, 0, || 0);
            } else if is_open(space, id) {
                for (next, step, cost) in steps_from(space, id) {
                    let rest = frontier.nodes.get(next).cost;
                    frontier.offer(next, id, step, u64::from(rest) + u64::from(cost), || 0);
                }
            }
        }
        let progress = frontier.run(&mut Backwards { space, links: &self.links, prunes: self.is_pristine });
        *work = frontier.work;
        if progress == Progress::Exhausted {
            (self.suspects, self.hopefuls) = Default::default();
        }
    }

    /// Forgets a node whose first step no longer bears its cost out, and suspects those behind it.
    fn examine(&mut self, space: &Space, id: NodeId) {
        let node = self.nodes.get(id);
        let bears_out = |(next, step, cost): (NodeId, Arrival, u32)| {
            (next, step) == (node.parent, node.arrival())
                && u64::from(self.nodes.get(next).cost) + u64::from(cost) <= u64::from(node.cost)
        };
        if node.cost == UNREACHED
            || is_open(space, id)
                && (node.arrival() == Arrival::START || steps_from(space, id).any(bears_out))
        {
            return;
        }
        // Pruning hangs whole areas on one tile, and most of them have another way that is as cheap.
        let is_as_cheap = |&(next, step, cost): &(NodeId, Arrival, u32)| {
            step != Arrival::LINK && self.nodes.get(next).cost.checked_add(cost) == Some(node.cost)
        };
        if let Some((next, step, _)) = steps_from(space, id).find(is_as_cheap).filter(|_| is_open(space, id))
        {
            return self.nodes.reach(id, node, node.cost, next, step);
        }
        self.nodes.forget(id);
        self.hopefuls.push(id);
        Backwards { space, links: &self.links, prunes: false }.for_each_source(
            id,
            node.arrival(),
            |source, _, _| {
                self.suspects.extend((self.nodes.get(source).parent == id).then_some(source));
            },
        );
    }

    /// The next tile from `spot`, the step there, and the cost from `spot` to the goal.
    fn way_from(&self, space: &Space, spot: Spot) -> Option<(NodeId, Arrival, u64)> {
        self.numbering.as_ref().filter(|numbering| space.is_numbered(numbering))?;
        let known = |id| Some(self.nodes.get(id)).filter(|node| node.cost != UNREACHED);
        if space.cost(spot) != 0 {
            return known(spot.id).map(|node| (node.parent, node.arrival(), node.cost.into()));
        }
        let ways = steps_from(space, spot.id).filter_map(|(next, step, cost)| {
            Some((next, step, u64::from(known(next)?.cost) + u64::from(cost)))
        });
        ways.min_by_key(|way| way.2)
    }

    /// The cost from a tile to the goal, and the first step with its cost, unless it is a goal.
    pub fn at(&self, space: &Space, site: Site) -> Option<(u64, Option<Segment>)> {
        let spot = space.spot(site)?;
        let (next, step, cost) = self.way_from(space, spot)?;
        Some((cost, route::segment(space, spot.id, next, step, |_, cost| cost)))
    }

    /// The route from a tile of a field that is ready.
    pub fn route<'a>(
        &self,
        space: &Space,
        start: Site,
        segments: &'a mut Vec<Segment>,
        work: &mut Work,
    ) -> Option<Route<'a>> {
        let spot = space.spot(start)?;
        let (mut id, (mut next, mut step, _)) = (spot.id, self.way_from(space, spot)?);
        segments.clear();
        while step != Arrival::START {
            // A run is followed to its end first, since that needs none of the arithmetic of a segment.
            let board = &space.boards()[space.board_of(next)];
            let tile_cost = board.grid.cost_of_open(next - board.base);
            let mut node = self.nodes.get(next);
            while node.arrival() == step
                && step != Arrival::LINK
                && board.grid.cost_of_open(node.parent - board.base) == tile_cost
            {
                (next, node) = (node.parent, self.nodes.get(node.parent));
            }
            let segment = route::segment(space, id, next, step, |_, cost| cost)?;
            *work -= work::OPEN + work::SCAN * Work::from(segment.steps);
            segments.push(segment);
            (id, next, step) = (next, node.parent, node.arrival());
        }
        let goal = self.ends.get(self.ends.partition_point(|end| end.0 < id)).map(|end| end.1);
        Some(Route { segments, waypoints: None, goal, is_cheapest: true, expanded: 0 })
    }

    pub fn bytes(&self) -> usize {
        self.nodes.bytes()
    }
}
