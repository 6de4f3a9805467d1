//! The graph of a search for the fewest turns. Its nodes are the tiles on which a turn may end.
//!
//! The order of steps matters to what a turn pays for, so nothing is pruned. A *passage* through tiles on which
//! no turn may end counts as one move.

use super::context::{GridContext, SearchContext};
use crate::{
    graph::{NavGraph, NodeId, Spot, Work, work},
    grid::{Dir, each_dir},
    search::{
        best_first::{Expander, Frontier, OpenList},
        flood::{Flood, for_each_successor},
        heuristic::Estimator,
        nodes::{Arrival, Node, Nodes},
        query::SearchQuery,
        results::{Recorder, Segment, segment, trace},
        turns::{Moment, TurnRules},
    },
};

/// What a search by turns keeps beside its nodes.
#[derive(Default)]
pub(crate) struct Passages {
    flood: Flood,
    /// The far ends of the passages from one node, with their costs.
    ends: Vec<(NodeId, u32)>,
}

impl Passages {
    /// Finds the cheapest passages from a node that one turn could pay for.
    fn find(
        &mut self,
        graph: &NavGraph,
        query: &SearchQuery,
        turns: TurnRules,
        from: NodeId,
        work: &mut Work,
    ) {
        self.ends.clear();
        self.flood.start(graph, [from], turns.points.max(turns.left).into());
        let goes_on = |id, node: Node| {
            let marks = query.filter.at(graph.site(id));
            self.ends.extend((marks.allows_stop() && node.parent != from).then_some((id, node.cost)));
            id == from || !marks.allows_stop() && !marks.ends_move()
        };
        let mut left = work::UNLIMITED;
        self.flood.run(graph, &query.filter, goes_on, &mut left);
        *work -= work::UNLIMITED - left;
    }

    /// Reads the route to `end` from a finished search, with the steps after which each turn ends. No segment
    /// reaches over the end of a turn.
    pub fn read_route(
        &mut self,
        graph: &NavGraph,
        query: &SearchQuery,
        turns: TurnRules,
        nodes: &Nodes,
        end: NodeId,
        segments: &mut Vec<Segment>,
        turn_ends: &mut Vec<u32>,
        work: &mut Work,
    ) {
        let parent = |&id: &NodeId| Some(nodes.get(id)).filter(|node| node.arrival() != Arrival::START);
        let chain: Vec<NodeId> = std::iter::successors(Some(end), |id| Some(parent(id)?.parent)).collect();
        let root = chain[chain.len() - 1];
        let exit = query.exits.iter().find(|exit| exit.site() == graph.site(root));
        let (mut now, mut steps, mut moved) = (turns.at(0), 0, Vec::new());
        segments.clear();
        // Times are worked out again, because a teaching variant can leave a node's own out of date.
        for &id in chain.iter().rev() {
            let (node, turn_end) = (nodes.get(id), now.turn_end);
            let to_parent = |nodes: &Nodes, id| {
                let node = nodes.get(id);
                Some((node.parent, segment(graph, &query.filter, node.parent, id, node.arrival())?))
            };
            moved.clear();
            match node.arrival() {
                Arrival::START => moved.extend(exit.iter().flat_map(|exit| &exit.0)),
                Arrival::PASSAGE => {
                    self.find(graph, query, turns, node.parent, work);
                    trace(id, &mut moved, |id| to_parent(&self.flood.nodes, id));
                    moved.reverse();
                }
                _ => moved.extend(to_parent(nodes, id).map(|(_, segment)| segment)),
            }
            if id != root {
                now = leave(graph, query, turns, node.parent, node.parent == root, now);
            }
            let cost = moved.iter().map(|part| part.steps * part.step_cost).sum();
            now = turns
                .after(now, cost, turns.always_steps && node.arrival() != Arrival::PASSAGE)
                .or(turns.after(now, cost, true))
                .unwrap_or(now);
            turn_ends.extend((now.turn_end != turn_end).then_some(steps));
            for &part in &moved {
                match segments.last_mut() {
                    Some(last) if turn_ends.last() != Some(&steps) && last.is_continued_by(&part) => {
                        *last = Segment { steps: last.steps + part.steps, ..part }
                    }
                    _ => segments.push(part),
                }
                steps += part.steps;
            }
        }
        turn_ends.extend((steps > 0).then_some(steps));
    }
}

/// When a unit that has come to a node can go on.
#[inline(always)]
fn leave(
    graph: &NavGraph,
    query: &SearchQuery,
    turns: TurnRules,
    id: NodeId,
    is_start: bool,
    now: Moment,
) -> Moment {
    let ends_turn = !is_start && !query.filter.is_empty() && query.filter.at(graph.site(id)).ends_move();
    if ends_turn { turns.next_turn(now) } else { now }
}

pub(crate) struct TurnExpander<'a, E, T> {
    search: SearchContext<'a>,
    /// That of the last node.
    context: GridContext<'a>,
    query: &'a SearchQuery,
    turns: TurnRules,
    estimator: E,
    goal_test: T,
    passages: &'a mut Passages,
    /// What a step can cost, if that is more than the time that it takes.
    dearest_step: Option<u32>,
}

impl<'a, E: Estimator, T> TurnExpander<'a, E, T> {
    pub fn new(
        search: SearchContext<'a>,
        query: &'a SearchQuery,
        turns: TurnRules,
        estimator: E,
        goal_test: T,
        passages: &'a mut Passages,
    ) -> Self {
        let dearest_step = turns
            .always_steps
            .then(|| search.graph.dearest_step(&query.filter))
            .filter(|&cost| cost > turns.points);
        Self { search, context: search.on(0), query, turns, estimator, goal_test, passages, dearest_step }
    }

    /// The least time that it takes from `now` to go so far.
    #[inline(always)]
    fn least_time(&self, now: Moment, cost: u32) -> u32 {
        let scaled = |dearest| (u64::from(cost) * u64::from(self.turns.points) / u64::from(dearest)) as u32;
        self.turns.least_time(now, self.dearest_step.map_or(cost, scaled))
    }

    /// Offers the neighbours of a tile whose steps are all plain ones.
    #[inline(always)]
    fn step_plainly<O: OpenList, R: Recorder>(&self, id: NodeId, now: Moment, frontier: &mut Frontier<O, R>) {
        let GridContext { nav_grid, bounds, .. } = self.context;
        let (grid, index) = (&nav_grid.grid, id - nav_grid.base);
        let point = grid.point(index);
        each_dir!(grid.moves(index), |dir| {
            let next = grid.neighbour(index, dir);
            let (point, cost) = (point + dir.offset(), grid.cost(next));
            if let Some(then) = self.turns.after(now, grid.plain_cost(dir, cost), self.turns.always_steps) {
                frontier.offer(
                    id,
                    self.context.tile(next),
                    Arrival::step(dir),
                    then.time,
                    #[inline(always)]
                    || {
                        let rest = match E::IS_FAST {
                            true => self.context.estimate(next, point).min(u32::MAX.into()) as u32,
                            false => self.estimator.estimate(bounds, nav_grid, point, cost),
                        };
                        self.least_time(then, rest)
                    },
                );
            }
        });
    }

    pub fn offer<O: OpenList, R: Recorder>(
        &self,
        from: NodeId,
        to: Spot,
        arrival: Arrival,
        then: Moment,
        frontier: &mut Frontier<O, R>,
    ) {
        let estimate = || self.search.heuristic.estimate_at(self.search.graph, to, self.estimator);
        // Without a goal bound on that grid, no end can be reached from it.
        if from == to.id || arrival.dir().is_some() || estimate() != u32::MAX {
            frontier.offer(from, to.id, arrival, then.time, || self.least_time(then, estimate()));
        }
    }
}

impl<E: Estimator, T: FnMut(NodeId, Node) -> bool> Expander for TurnExpander<'_, E, T> {
    #[inline]
    fn ends_at(&mut self, id: NodeId, node: Node) -> bool {
        (self.goal_test)(id, node)
    }

    #[inline(always)]
    fn expand<O: OpenList, R: Recorder>(&mut self, id: NodeId, node: Node, frontier: &mut Frontier<O, R>) {
        let Self { search: SearchContext { graph, .. }, query, turns, .. } = *self;
        let now =
            leave(graph, query, turns, id, node.arrival() == Arrival::START, turns.at(node.cost.into()));
        if id.wrapping_sub(self.context.nav_grid.base) as usize >= self.context.nav_grid.grid.len() {
            self.context = self.search.on(graph.nav_grid_of(id));
        }
        let GridContext { nav_grid, is_filtered, .. } = self.context;
        frontier.work -= if is_filtered { 3 * work::RULES } else { work::EXPAND };
        let index = id - nav_grid.base;
        if !is_filtered
            && !nav_grid.grid.is_irregular(index)
            && nav_grid.link_tiles.binary_search(&index).is_err()
        {
            return self.step_plainly(id, now, frontier);
        }
        let mut has_passage = false;
        for_each_successor(
            graph,
            &query.filter,
            id,
            #[inline(always)]
            |to, arrival, cost| {
                if !query.allows_stop(graph, to.id) {
                    has_passage = true;
                } else if let Some(then) = turns.after(now, cost, turns.always_steps) {
                    self.offer(id, to, arrival, then, frontier);
                }
            },
        );
        if has_passage {
            self.passages.find(graph, query, turns, id, &mut frontier.work);
            for &(end, cost) in &self.passages.ends {
                if let Some((to, then)) = graph.spot(graph.site(end)).zip(turns.after(now, cost, false)) {
                    self.offer(id, to, Arrival::PASSAGE, then, frontier);
                }
            }
        }
    }
}
