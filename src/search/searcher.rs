//! Runs the search loop for one query after another, on memory that it keeps.

use std::cell::Cell;

use super::{
    best_first::{Frontier, OpenList, Progress, Tally},
    expand::{Expansion, GridExpander, JumpTargets, Passages, SearchContext, TurnExpander},
    flood::Flood,
    goals::{Ends, Margin},
    heuristic::{Estimator, GoalHeuristic, Tightest},
    mode::{Search, Textbook},
    nodes::{Arrival, Node, Nodes, UNREACHED},
    query::{Failure, SearchQuery},
    results::{Range, Reached, Recorder, Route, Segment, Smoother, segment, trace, turn_forwards},
    textbook::Heap,
};
use crate::graph::{BucketQueue, NavGraph, NavGrid, NodeId, QueryFilter, Spot, Work, work};

/// What the nodes of a searcher are being used for.
#[derive(Clone, Copy, Debug, Default)]
enum Stage {
    #[default]
    Unstarted,
    /// A near goal is first tried without landmarks, since reading them would take longer than the
    /// whole search. Only a route that is nearly direct counts.
    Probe,
    /// The search for the ends.
    Main,
    /// The tiles that are too near to some threat are being found.
    Threats,
    /// The regions promised an end that the query's own limits put out of reach. All that can be
    /// reached is flooded for the nearest tile, which is kept with its squared distance. A unit that flees
    /// floods likewise, until it finds a tile that is far enough.
    Nearest(Option<(u64, NodeId)>),
}

#[derive(Default)]
pub(crate) struct Searcher {
    stage: Stage,
    buckets: BucketQueue,
    heap: Heap,
    state: State,
    ends: Ends,
    segments: Vec<Segment>,
    turn_ends: Vec<u32>,
    smoother: Smoother,
    /// What it costs the threats to come to each tile. It is made for the first unit that flees.
    threats: Option<Box<Flood>>,
    /// Where a range is gathered, before its size is known.
    closed: Vec<Reached>,
}

/// What the loop works on, apart from its open list.
#[derive(Default)]
struct State {
    nodes: Nodes,
    tally: Tally,
    heuristic: GoalHeuristic,
    targets: JumpTargets,
    /// The start, while it is yet to be opened.
    start: Option<Spot>,
    /// Made for the first search by turns.
    passages: Option<Box<Passages>>,
}

impl State {
    #[inline(never)]
    fn run<R: Recorder>(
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
        let Self { nodes, heuristic, targets, .. } = self;
        let mut frontier = Frontier::new(nodes, open, recorder, self.tally, *work);
        if let Some(start) = self.start.take() {
            frontier.offer(start.id, start.id, Arrival::START, 0, || {
                heuristic.estimate_at(graph, start, estimator)
            });
            for (exit, spot) in query.exits.iter().filter_map(|exit| Some((exit, graph.spot(exit.site())?))) {
                frontier.offer(spot.id, spot.id, Arrival::START, exit.cost().into(), || {
                    heuristic.estimate_at(graph, spot, estimator)
                });
            }
        }
        let context = SearchContext { graph, filter: &query.filter, heuristic, targets, expansion };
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
        let mut frontier = Frontier::new(&mut self.nodes, open, recorder, self.tally, *work);
        let dearest_step = turns.always_steps.then(|| graph.dearest_step(&query.filter));
        let mut expander = TurnExpander {
            graph,
            query,
            turns,
            heuristic: &self.heuristic,
            estimator,
            goal_test,
            passages: self.passages.get_or_insert_default(),
            dearest_step: dearest_step.filter(|&cost| cost > turns.points),
        };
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

impl Searcher {
    /// Drops the query under way, so that [`Self::answer`] takes a new one.
    pub fn abandon(&mut self) {
        self.stage = Stage::Unstarted;
    }

    /// Works on `query` until it is answered, or returns `None` when `work` runs out. In that
    /// case it goes on at the next call, for which the query and the graph must be unchanged.
    pub fn answer(
        &mut self,
        graph: &NavGraph,
        query: &SearchQuery,
        recorder: &mut impl Recorder,
        work: &mut Work,
    ) -> Option<Result<Route<'_>, Failure>> {
        let end = self.find_end(graph, query, recorder, work)?;
        self.stage = Stage::Unstarted;
        Some(end.map(|end| self.read_route(graph, query, end, work)))
    }

    pub fn answer_at_once(&mut self, graph: &NavGraph, query: &SearchQuery) -> Result<Route<'_>, Failure> {
        self.answer(graph, query, &mut (), &mut { work::UNLIMITED }).unwrap_or(Err(Failure::TooCostly))
    }

    /// Whether `query` has an answer. The regions know, unless it has limits of its own.
    pub fn has_answer(&mut self, graph: &NavGraph, query: &SearchQuery) -> bool {
        let mut work = work::UNLIMITED;
        let is_unlimited = query.max_cost.is_none()
            && query.turns.is_none()
            && !matches!(query.goals.margin, Margin::Away(_));
        if query.filter.is_empty() && is_unlimited {
            self.prepare(graph, query)
                .is_some_and(|start| self.ends.gather(graph, query, start, &mut work).is_ok())
        } else {
            self.answer_at_once(graph, query).is_ok()
        }
    }

    /// Every tile within the query's cost. Its goals are not read.
    pub fn range(&mut self, graph: &NavGraph, query: &SearchQuery) -> Range {
        let Some(start) = self.prepare(graph, query) else { return Range::default() };
        self.start_flood(graph, start);
        let collect = |id, node| {
            self.closed.push(Reached::new(id, node));
            false
        };
        let work = &mut { work::UNLIMITED };
        self.state.run(graph, query, &mut self.buckets, (), Expansion::Canonical, collect, &mut (), work);
        let range = Range::new(graph, query, &self.closed);
        self.closed.clear();
        self.closed.shrink_to(1 << 14);
        range
    }

    /// The nodes that the query under way, or the last one, has expanded.
    pub fn expanded(&self) -> u32 {
        self.state.tally.expanded
    }

    /// The number of nodes that it has memory for.
    pub fn capacity(&self) -> usize {
        self.state.nodes.capacity()
    }

    pub fn bytes(&self) -> usize {
        self.state.nodes.bytes()
    }

    /// Returns the start.
    fn prepare(&mut self, graph: &NavGraph, query: &SearchQuery) -> Option<Spot> {
        self.state.tally = Tally::up_to(query.limit());
        self.state.targets.clear();
        if !query.filter.is_empty() {
            for (number, NavGrid { map, grid, .. }) in graph.nav_grids().iter().enumerate() {
                let bounds = query.filter.bounds(*map).filter_map(|area| area.overlap(grid.area));
                bounds.for_each(|area| self.state.targets.add(number, area));
            }
        }
        graph.spot(query.start)
    }

    fn begin(&mut self, graph: &NavGraph, query: &SearchQuery, work: &mut Work) -> Result<(), Failure> {
        let start = self.prepare(graph, query).ok_or(Failure::Unreachable)?;
        if let Margin::Away(cost) = query.goals.margin {
            // A tile that is just far enough is flooded too, and falls short by nothing.
            self.threats.get_or_insert_default().start(
                graph,
                query.goals.places_over_targets(graph),
                cost.into(),
            );
            self.stage = Stage::Threats;
            return Ok(());
        }
        self.ends.gather(graph, query, start, work)?;
        // The nearest tiles are found by the regions, which do not read the filter.
        self.ends.list.retain(|end| query.allows_stop(graph, end.spot.id));
        if query.may_postpone_ends() {
            self.ends.postpone_the_farther(graph, start);
        }
        let probe =
            self.ends.probe_limit(graph, query, start).filter(|&limit| limit < self.state.tally.limit.into());
        self.start_search(graph, query, start, probe.is_none(), work);
        if let Some(limit) = probe {
            (self.stage, self.state.tally.limit) = (Stage::Probe, limit as u32);
        }
        Ok(())
    }

    fn start_flood(&mut self, graph: &NavGraph, start: Spot) {
        self.state.nodes.reset(graph.node_count(), true);
        self.state.nodes.centre_on(start.id);
        self.state.start = Some(start);
        // A search with no ends that came before has given up every node as too costly.
        self.state.tally.hit_limit = false;
        self.buckets.restart(0);
    }

    fn start_search(
        &mut self,
        graph: &NavGraph,
        query: &SearchQuery,
        start: Spot,
        with_landmarks: bool,
        work: &mut Work,
    ) {
        let State { nodes, heuristic, targets, .. } = &mut self.state;
        let (nav_grid, is_fast) = (&graph.nav_grids()[start.nav_grid], query.search == Search::Fast);
        if with_landmarks {
            nav_grid.prefetch(start.index);
        }
        nodes.reset(graph.node_count(), !(is_fast && query.turns.is_none() && nav_grid.jumps_pay_off()));
        nodes.centre_on(start.id);
        for end in &self.ends.list {
            nodes.set_goal(end.spot.id, true);
        }
        heuristic.set_ends(
            graph,
            &self.ends.list,
            with_landmarks && is_fast,
            |grid, area| targets.add(grid, area),
            work,
        );
        targets.measure(graph);
        match query.search {
            Search::Textbook(textbook) => {
                // Links can make even an admissible estimate close a node too early.
                let reopen = textbook.reopen || is_exact(graph, query);
                self.heap.restart(Textbook { reopen, ..textbook });
            }
            _ if query.turns.is_some() => self.buckets.restart(0),
            _ => self.buckets.restart(heuristic.estimate_at(graph, start, Tightest)),
        }
        (self.stage, self.state.start) = (Stage::Main, Some(start));
    }

    fn find_end(
        &mut self,
        graph: &NavGraph,
        query: &SearchQuery,
        recorder: &mut impl Recorder,
        work: &mut Work,
    ) -> Option<Result<NodeId, Failure>> {
        if let Stage::Unstarted = self.stage
            && let Err(failure) = self.begin(graph, query, work)
        {
            return Some(Err(failure));
        }
        while let Stage::Probe | Stage::Main = self.stage {
            let (state, is_goal) = (&mut self.state, |_, node: Node| node.is_goal());
            let expansion = if query.search == Search::Fast { Expansion::Jumping } else { Expansion::Plain };
            let progress = match query.search {
                Search::Textbook(textbook) => {
                    state.run(graph, query, &mut self.heap, textbook, expansion, is_goal, recorder, work)
                }
                _ => state.run(graph, query, &mut self.buckets, Tightest, expansion, is_goal, recorder, work),
            };
            let cost = match progress {
                Progress::Found(end) => state.nodes.get(end).cost,
                _ => UNREACHED,
            };
            match progress {
                Progress::Paused => return None,
                _ if matches!((self.stage, progress), (Stage::Probe, Progress::Exhausted))
                    || self.ends.recall_those_under(cost, graph, query, work) =>
                {
                    state.tally = Tally { expanded: state.tally.expanded, ..Tally::up_to(query.limit()) };
                    self.start_search(graph, query, graph.spot(query.start)?, true, work);
                }
                Progress::Found(end) => return Some(Ok(end)),
                Progress::Exhausted if !query.or_nearest => return Some(Err(self.failure())),
                Progress::Exhausted => {
                    self.start_flood(graph, graph.spot(query.start)?);
                    self.stage = Stage::Nearest(None);
                }
            }
        }
        if let Stage::Threats = self.stage {
            self.threats.as_mut()?.run(graph, &QueryFilter::default(), |_, _| true, work).then_some(())?;
            self.start_flood(graph, graph.spot(query.start)?);
            self.stage = Stage::Nearest(None);
        }
        self.find_nearest(graph, query, recorder, work)
    }

    fn find_nearest(
        &mut self,
        graph: &NavGraph,
        query: &SearchQuery,
        recorder: &mut impl Recorder,
        work: &mut Work,
    ) -> Option<Result<NodeId, Failure>> {
        let Stage::Nearest(nearest) = &mut self.stage else { return None };
        // Nodes close cheapest first, so the first of equally near ones is the cheapest.
        let measuring = Cell::new(0);
        let mut keep_nearest = |id: NodeId, _| {
            let mut left = 0;
            let nav_grid = &graph.nav_grids()[graph.nav_grid_of(id)];
            let (grid, site) = (&nav_grid.grid, nav_grid.site(id));
            let best = nearest.map_or(u64::MAX, |(least, _)| least);
            let mut distance = || match (query.goals.margin, &self.threats) {
                (Margin::Away(cost), Some(threats)) => {
                    Some(cost.saturating_sub(threats.nodes.get(id).cost).into()).filter(|&short| short < best)
                }
                _ => query.goals.distance_below(site, &grid.rules, best, &mut left),
            };
            if grid.is_open(id - nav_grid.base)
                && query.allows_stop(graph, id)
                && let Some(distance) = distance()
            {
                *nearest = Some((distance, id));
            }
            measuring.update(|work| work - left);
            // None is nearer than that.
            matches!(nearest, Some((0, _)))
        };
        // The loop does not see what measuring takes, so it runs in short slices.
        let mut progress = Progress::Paused;
        while progress == Progress::Paused && *work > 0 {
            let (open, slice) = (&mut self.buckets, (*work).min(100 * work::EXPAND));
            let mut left = slice;
            progress = self.state.run(
                graph,
                query,
                open,
                (),
                Expansion::Canonical,
                &mut keep_nearest,
                recorder,
                &mut left,
            );
            *work -= slice - left + measuring.take();
        }
        let is_far_enough = matches!((query.goals.margin, *nearest), (Margin::Away(_), Some((0, _))));
        let nearest = nearest.filter(|_| is_far_enough || query.or_nearest).map(|(_, id)| id);
        self.ends.falls_short = !is_far_enough;
        (progress != Progress::Paused).then(|| nearest.ok_or(self.failure()))
    }

    fn failure(&self) -> Failure {
        if self.state.tally.hit_limit { Failure::TooCostly } else { Failure::Unreachable }
    }

    fn read_route(
        &mut self,
        graph: &NavGraph,
        query: &SearchQuery,
        end: NodeId,
        work: &mut Work,
    ) -> Route<'_> {
        let nodes = &self.state.nodes;
        self.turn_ends.clear();
        if let Some((turns, passages)) = query.turns.zip(self.state.passages.as_mut()) {
            passages.read_route(
                graph,
                query,
                turns,
                nodes,
                end,
                &mut self.segments,
                &mut self.turn_ends,
                work,
            );
        } else {
            let root = trace(end, &mut self.segments, |id| {
                let node = nodes.get(id);
                Some((node.parent, segment(graph, &query.filter, node.parent, id, node.arrival())?))
            });
            turn_forwards(&mut self.segments, &query.exits, || graph.site(root));
        }
        debug_assert!(
            !is_exact(graph, query)
                || query.turns.is_some()
                || self.segments.iter().map(|part| part.steps * part.step_cost).sum::<u32>()
                    == nodes.get(end).cost,
            "the step rule prices a route otherwise than the search did"
        );
        let goal = match query.goals.margin {
            _ if self.ends.falls_short => None,
            Margin::Away(_) => Some(0),
            _ => self.ends.list.iter().find(|candidate| candidate.spot.id == end).map(|end| end.goal),
        };
        Route {
            waypoints: query.smoothing.map(|radius| {
                self.smoother.smooth(graph, query, &self.segments, &mut self.turn_ends, radius.into(), work)
            }),
            turn_ends: &self.turn_ends,
            segments: &self.segments,
            goal,
            is_cheapest: is_exact(graph, query),
            expanded: self.state.tally.expanded,
        }
    }
}

fn is_exact(graph: &NavGraph, query: &SearchQuery) -> bool {
    let Search::Textbook(textbook) = query.search else { return true };
    let mut may_be_entered = graph
        .nav_grids()
        .iter()
        .filter(|nav_grid| nav_grid.map == query.start.map || !graph.links().is_empty());
    may_be_entered.all(|nav_grid| textbook.is_exact(&nav_grid.grid.rules))
}
