//! Runs the search loop for one slice of work, with the successor rule that a query calls for.

use crate::{
    graph::{NavGraph, NodeId, Spot, Work},
    search::{
        best_first::{Frontier, OpenList, Progress, Tally},
        expand::{
            CornerNumbering, Expansion, GridExpander, JumpTargets, Passages, SearchContext, TurnExpander,
        },
        heuristic::{Estimator, GoalHeuristic},
        nodes::{Arrival, Node, Nodes},
        query::SearchQuery,
        results::Recorder,
    },
};

/// What the loop works on, apart from its open list.
#[derive(Default)]
pub(super) struct State {
    pub nodes: Nodes,
    pub tally: Tally,
    pub heuristic: GoalHeuristic,
    pub targets: JumpTargets,
    pub corners: CornerNumbering,
    /// The start, while it is yet to be opened.
    pub start: Option<Spot>,
    /// That of the fast search, which has had to work it out for its open list.
    pub start_estimate: u32,
    /// Made for the first search by turns.
    pub passages: Option<Box<Passages>>,
}

impl State {
    #[inline(never)]
    pub fn run<R: Recorder>(
        &mut self,
        graph: &NavGraph,
        query: &SearchQuery,
        open: &mut impl OpenList,
        estimator: impl Estimator,
        expansion: Expansion,
        goal_test: impl FnMut(NodeId, Node) -> bool,
        recorder: &mut R,
        work: &mut Work,
    ) -> Progress {
        if query.turns.is_some() {
            return self.run_by_turns(graph, query, open, estimator, &mut { goal_test }, recorder, work);
        }
        let Self { nodes, heuristic, targets, corners, .. } = self;
        let mut frontier = Frontier::new(nodes, open, recorder, self.tally, *work);
        if let Some(start) = self.start.take() {
            frontier.offer(start.id, start.id, Arrival::START, 0, || match expansion {
                Expansion::Jumping => self.start_estimate,
                _ => heuristic.estimate_at(graph, start, estimator),
            });
            for (exit, spot) in query.exits.iter().filter_map(|exit| Some((exit, graph.spot(exit.site())?))) {
                frontier.offer(spot.id, spot.id, Arrival::START, exit.cost().into(), || {
                    heuristic.estimate_at(graph, spot, estimator)
                });
            }
        }
        let context = SearchContext { graph, filter: &query.filter, heuristic, targets, corners, expansion };
        let progress = frontier.run(&mut GridExpander::new(context, estimator, goal_test));
        (self.tally, *work) = (frontier.tally, frontier.work);
        progress
    }

    #[inline(never)]
    fn run_by_turns<R: Recorder>(
        &mut self,
        graph: &NavGraph,
        query: &SearchQuery,
        open: &mut impl OpenList,
        estimator: impl Estimator,
        goal_test: &mut dyn FnMut(NodeId, Node) -> bool,
        recorder: &mut R,
        work: &mut Work,
    ) -> Progress {
        let Some(turns) = query.turns else { return Progress::Exhausted };
        let Self { nodes, heuristic, targets, corners, passages, .. } = self;
        let mut frontier = Frontier::new(nodes, open, recorder, self.tally, *work);
        let context = SearchContext {
            graph,
            filter: &query.filter,
            heuristic,
            targets,
            corners,
            expansion: Expansion::Plain,
        };
        let mut expander =
            TurnExpander::new(context, query, turns, estimator, goal_test, passages.get_or_insert_default());
        if let Some(start) = self.start.take() {
            let exits = query.exits.iter().filter_map(|exit| Some((graph.spot(exit.site())?, exit.cost())));
            for (spot, cost) in [(start, 0)].into_iter().chain(exits) {
                // A unit always gets out from under a building.
                let then = turns.after(turns.at(0), cost, true).unwrap_or(turns.at(0));
                expander.offer(spot.id, spot, Arrival::START, then, &mut frontier);
            }
        }
        let progress = frontier.run(&mut expander);
        (self.tally, *work) = (frontier.tally, frontier.work);
        progress
    }
}
