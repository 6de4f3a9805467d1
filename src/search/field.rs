//! A distance field: the exact cost from every tile to the nearest of some goals, and the way to go.
//!
//! It is the search loop run backwards from the goals, with no estimate and no end. After an edit,
//! the tiles whose way led through it are forgotten, and are reached again from their neighbours.

use bevy::platform::collections::HashMap;

use super::{
    best_first::{Frontier, Progress, Tally},
    bucket_queue::BucketQueue,
    expand::{ReverseExpander, links_into},
    goals::GoalSet,
    nodes::{Arrival, Node, Nodes, UNREACHED},
    results::{Route, Segment, segment, trace},
};
use crate::{
    graph::{LinkEdge, NavGraph, NodeId, Numbering, QueryFilter, Spot, Work, work},
    grid::{Area, Change, MapId, Site},
};

pub(crate) struct DistanceField {
    pub goals: GoalSet,
    /// Tiles that cost more than this have no answer.
    pub max_cost: Option<u64>,
    /// A node's parent is the next tile on its way, and its arrival the step that leads there.
    nodes: Nodes,
    open: BucketQueue,
    /// The goal that each end stands for, sorted.
    ends: Vec<(NodeId, usize)>,
    /// Sorted by where they lead.
    links: Vec<LinkEdge>,
    /// The graph's clock when those were copied.
    rearranged_at: u64,
    /// `None` until it has begun.
    numbering: Option<Numbering>,
    /// Nodes whose first step may have become dearer or illegal, or lead to a forgotten node.
    suspects: Vec<NodeId>,
    /// Nodes that may have a better first step than they know of.
    hopefuls: Vec<NodeId>,
    /// No edit has come since it began. Pruning is sound only then.
    is_pristine: bool,
    /// What the nodes were that a repair under way has forgotten, so that readers still have an answer.
    forgotten: HashMap<NodeId, Node>,
}

/// Every step out of a tile: where it leads, how, and what it costs.
fn steps_from(graph: &NavGraph, id: NodeId) -> impl Iterator<Item = (NodeId, Arrival, u32)> {
    let nav_grid = &graph.nav_grids()[graph.nav_grid_of(id)];
    let steps = nav_grid.grid.steps_from(id - nav_grid.base);
    steps
        .map(|(dir, next, cost)| (nav_grid.base + next, Arrival::step(dir), cost))
        .chain(graph.links_from(id).map(|link| (link.to.id, Arrival::LINK, link.cost)))
}

fn is_open(graph: &NavGraph, id: NodeId) -> bool {
    let nav_grid = &graph.nav_grids()[graph.nav_grid_of(id)];
    nav_grid.grid.is_open(id - nav_grid.base)
}

impl DistanceField {
    pub fn new(goals: GoalSet, max_cost: Option<u64>) -> Self {
        let (nodes, open, ends, links, suspects, hopefuls, forgotten) = Default::default();
        Self {
            goals,
            rearranged_at: 0,
            max_cost,
            forgotten,
            nodes,
            open,
            ends,
            links,
            numbering: None,
            suspects,
            hopefuls,
            is_pristine: true,
        }
    }

    /// Starts again towards other goals, on the memory that it has.
    pub fn retarget(&mut self, goals: GoalSet, max_cost: Option<u64>) {
        (self.goals, self.max_cost, self.numbering) = (goals, max_cost, None);
    }

    /// Whether every cost is exact.
    pub fn is_ready(&self) -> bool {
        self.numbering.is_some()
            && self.open.is_empty()
            && self.suspects.is_empty()
            && self.hopefuls.is_empty()
    }

    /// Takes note of all that has changed in the graph since the last call.
    pub fn note(&mut self, graph: &NavGraph, edits: &[(MapId, Change)]) {
        if self.numbering != Some(Numbering::of(graph)) {
            self.begin(graph);
        } else if edits.is_empty() {
            return;
        } else if self.is_pristine && !self.is_ready() {
            self.begin(graph);
        }
        if self.goals.margin.depends_on_tiles() && !edits.is_empty() {
            self.follow_ends(graph, edits);
        }
        self.is_pristine = edits.is_empty();
        if std::mem::replace(&mut self.rearranged_at, graph.rearranged_at()) != graph.rearranged_at() {
            self.copy_links(graph);
        }
        for (nav_grid, change) in edits.iter().flat_map(|(map, change)| {
            graph
                .nav_grids()
                .iter()
                .filter(|nav_grid| nav_grid.map == *map)
                .map(move |nav_grid| (nav_grid, change))
        }) {
            let around = change
                .area
                .grown(1)
                .overlap(nav_grid.grid.area)
                .into_iter()
                .flat_map(Area::points)
                .map(|point| nav_grid.base + nav_grid.grid.index(point));
            let sources = |id| links_into(&self.links, id).map(|link| link.from.id).chain([id]);
            for id in around.flat_map(sources) {
                self.suspects.extend(change.hindered.then_some(id));
                self.hopefuls.extend(change.eased.then_some(id));
            }
        }
    }

    fn copy_links(&mut self, graph: &NavGraph) {
        self.links = graph.links().to_vec();
        self.links.sort_by_key(|link| link.to.id);
    }

    fn find_ends(&self, graph: &NavGraph) -> Vec<(NodeId, usize)> {
        let mut ends = Vec::new();
        for &target in self.goals.targets.iter() {
            self.goals.for_each_place(target, graph, &QueryFilter::default(), |spot| {
                ends.push((spot.id, target.goal))
            });
        }
        ends.sort_unstable();
        ends
    }

    /// An edit beside a goal can change which of its neighbours reach it.
    fn follow_ends(&mut self, graph: &NavGraph, edits: &[(MapId, Change)]) {
        let mut is_near = false;
        for &(map, Change { area, .. }) in edits {
            let radius = area.size().max_element() as u32 + self.goals.reach() + 1;
            let wrap = graph.wrap_of(map);
            for point in wrap.shifts().map(|shift| area.min + shift) {
                self.goals.targets.for_each_near(Site { map, point }, radius, |_| is_near = true);
            }
        }
        if is_near {
            let ends = self.find_ends(graph);
            let old = std::mem::replace(&mut self.ends, ends);
            old.iter().for_each(|&(id, _)| self.nodes.set_goal(id, false));
            self.ends.iter().for_each(|&(id, _)| self.nodes.set_goal(id, true));
            self.suspects.extend(old.iter().map(|end| end.0).filter(|&id| !self.nodes.get(id).is_goal()));
            self.hopefuls
                .extend(self.ends.iter().filter(|end| old.binary_search(end).is_err()).map(|end| end.0));
        }
    }

    fn begin(&mut self, graph: &NavGraph) {
        self.nodes.reset(graph.node_count(), true);
        self.open.restart(0);
        self.copy_links(graph);
        self.ends = self.find_ends(graph);
        self.ends.iter().for_each(|&(id, _)| self.nodes.set_goal(id, true));
        self.suspects.clear();
        self.forgotten.clear();
        self.hopefuls = self.ends.iter().map(|&(id, _)| id).collect();
        self.numbering = Some(Numbering::of(graph));
    }

    /// Builds or repairs for as long as `work` lasts.
    pub fn update(&mut self, graph: &NavGraph, work: &mut Work) {
        while *work > 0
            && let Some(id) = self.suspects.pop()
        {
            *work -= work::EXPAND;
            self.examine(graph, id);
        }
        if self.open.is_empty() {
            self.open.restart(0);
        }
        let (tally, recorder) = (Tally::up_to(self.max_cost), &mut ());
        let mut frontier = Frontier::new(&mut self.nodes, &mut self.open, recorder, tally, *work);
        while frontier.work > 0
            && let Some(id) = self.hopefuls.pop()
        {
            frontier.work -= work::EXPAND;
            if is_open(graph, id) && frontier.nodes.get(id).is_goal() {
                frontier.offer(id, id, Arrival::START, 0, || 0_u32);
            } else if is_open(graph, id) {
                for (next, step, cost) in steps_from(graph, id) {
                    let rest = frontier.nodes.get(next).cost;
                    frontier.offer(next, id, step, u64::from(rest) + u64::from(cost), || 0_u32);
                }
            }
        }
        let progress =
            frontier.run(&mut ReverseExpander { graph, links: &self.links, prunes: self.is_pristine });
        *work = frontier.work;
        if progress == Progress::Exhausted {
            (self.suspects, self.hopefuls, self.forgotten) = Default::default();
        }
    }

    /// Forgets a node whose first step no longer bears its cost out, and suspects those behind it.
    fn examine(&mut self, graph: &NavGraph, id: NodeId) {
        let node = self.nodes.get(id);
        let bears_out = |(next, step, cost): (NodeId, Arrival, u32)| {
            (next, step) == (node.parent, node.arrival())
                && u64::from(self.nodes.get(next).cost) + u64::from(cost) <= u64::from(node.cost)
        };
        if node.cost == UNREACHED
            || is_open(graph, id)
                && (node.arrival() == Arrival::START && node.is_goal()
                    || steps_from(graph, id).any(bears_out))
        {
            return;
        }
        // Pruning hangs whole areas on one tile, and most of them have another way that is as cheap.
        let is_as_cheap = |&(next, step, cost): &(NodeId, Arrival, u32)| {
            step != Arrival::LINK && self.nodes.get(next).cost.checked_add(cost) == Some(node.cost)
        };
        if is_open(graph, id)
            && let Some((next, step, _)) = steps_from(graph, id).find(is_as_cheap)
        {
            return self.nodes.reach(id, node, node.cost, next, step);
        }
        self.forgotten.entry(id).or_insert(node);
        self.nodes.forget(id);
        self.hopefuls.push(id);
        ReverseExpander { graph, links: &self.links, prunes: false }.for_each_source(
            id,
            node.arrival(),
            |source, _, _| {
                self.suspects.extend((self.nodes.get(source).parent == id).then_some(source));
            },
        );
    }

    /// The next tile from `spot`, the step there, and the cost from `spot` to the goal.
    fn way_from(&self, graph: &NavGraph, spot: Spot) -> Option<(NodeId, Arrival, u64)> {
        if self.numbering != Some(Numbering::of(graph)) {
            return None;
        }
        let known = |id| {
            Some(self.nodes.get(id))
                .filter(|node| node.cost != UNREACHED)
                .or_else(|| self.forgotten.get(&id).copied())
        };
        if graph.cost(spot) != 0 {
            return known(spot.id).map(|node| (node.parent, node.arrival(), node.cost.into()));
        }
        let ways = steps_from(graph, spot.id).filter_map(|(next, step, cost)| {
            Some((next, step, u64::from(known(next)?.cost) + u64::from(cost)))
        });
        ways.min_by_key(|way| way.2)
    }

    /// The cost from a tile to the goal, and the first step with its cost, unless it is a goal.
    pub fn at(&self, graph: &NavGraph, site: Site) -> Option<(u64, Option<Segment>)> {
        let spot = graph.spot(site)?;
        let (next, step, cost) = self.way_from(graph, spot)?;
        Some((cost, segment(graph, &QueryFilter::default(), spot.id, next, step)))
    }

    /// The route from an open tile of a field that is ready.
    pub fn route<'a>(
        &self,
        graph: &NavGraph,
        start: Site,
        segments: &'a mut Vec<Segment>,
        work: &mut Work,
    ) -> Option<Route<'a>> {
        let spot = graph.spot(start).filter(|&spot| graph.cost(spot) != 0)?;
        self.way_from(graph, spot)?;
        let end = trace(spot.id, segments, |id| {
            let (first, nav_grid) = (self.nodes.get(id), &graph.nav_grids()[graph.nav_grid_of(id)]);
            let (step, mut next) = (first.arrival(), first.parent);
            // A run is followed to its end first, since that needs none of the arithmetic of a segment.
            if step.dir().is_some() && nav_grid.grid.is_regular() {
                let cost_of = |id| nav_grid.grid.cost_of_open(id - nav_grid.base);
                while let node = self.nodes.get(next)
                    && node.arrival() == step
                    && cost_of(node.parent) == cost_of(next)
                {
                    next = node.parent;
                }
            }
            let run = segment(graph, &QueryFilter::default(), id, next, step)?;
            *work -= work::OPEN + work::SCAN * Work::from(run.steps);
            Some((next, run))
        });
        let goal = self.ends.get(self.ends.partition_point(|known| known.0 < end)).map(|end| end.1);
        Some(Route { segments, waypoints: None, turn_ends: &[], goal, is_cheapest: true, expanded: 0 })
    }

    pub fn bytes(&self) -> usize {
        self.nodes.bytes()
    }
}
