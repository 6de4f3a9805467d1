//! The graph of a search for the fewest turns. Its nodes are the tiles on which a turn may end.
//!
//! The order of steps matters to what a turn pays for, so nothing is pruned. A *passage* through tiles on which
//! no turn may end counts as one move.

use crate::{
    graph::{NavGraph, NodeId, Spot, Work, work},
    search::{
        best_first::{Expander, Frontier, OpenList},
        flood::{Flood, for_each_successor},
        heuristic::{Estimator, GoalHeuristic},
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
    pub graph: &'a NavGraph,
    pub query: &'a SearchQuery,
    pub turns: TurnRules,
    pub heuristic: &'a GoalHeuristic,
    pub estimator: E,
    pub goal_test: T,
    pub passages: &'a mut Passages,
    /// What a step can cost, if that is more than the time that it takes.
    pub dearest_step: Option<u32>,
}

impl<E: Estimator, T> TurnExpander<'_, E, T> {
    #[inline(always)]
    pub fn offer<O: OpenList, R: Recorder>(
        &self,
        from: NodeId,
        to: Spot,
        arrival: Arrival,
        then: Moment,
        frontier: &mut Frontier<O, R>,
    ) {
        // Without a goal bound on that grid, no end can be reached from it.
        if from != to.id
            && arrival.dir().is_none()
            && self.heuristic.estimate_at(self.graph, to, self.estimator) == u32::MAX
        {
            return;
        }
        frontier.offer(
            from,
            to.id,
            arrival,
            then.time,
            #[inline(always)]
            || {
                let cost = self.heuristic.estimate_at(self.graph, to, self.estimator);
                let scaled =
                    |dearest| (u64::from(cost) * u64::from(self.turns.points) / u64::from(dearest)) as u32;
                self.turns.least_time(then, self.dearest_step.map_or(cost, scaled))
            },
        );
    }
}

impl<E: Estimator, T: FnMut(NodeId, Node) -> bool> Expander for TurnExpander<'_, E, T> {
    #[inline]
    fn ends_at(&mut self, id: NodeId, node: Node) -> bool {
        (self.goal_test)(id, node)
    }

    #[inline(always)]
    fn expand<O: OpenList, R: Recorder>(&mut self, id: NodeId, node: Node, frontier: &mut Frontier<O, R>) {
        let Self { graph, query, turns, .. } = *self;
        let now =
            leave(graph, query, turns, id, node.arrival() == Arrival::START, turns.at(node.cost.into()));
        let mut has_passage = false;
        frontier.work -= if query.filter.is_empty() { work::EXPAND } else { 3 * work::RULES };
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
