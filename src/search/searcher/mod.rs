//! Runs the search loop for one query after another, on memory that it keeps.

mod nearest;
mod state;

use self::state::State;
use super::{
    best_first::{Progress, Tally},
    bucket_queue::BucketQueue,
    expand::Expansion,
    flood::Flood,
    goals::{Ends, Margin},
    heuristic::Tightest,
    mode::{Search, Textbook},
    nodes::{Node, UNREACHED},
    query::{Failure, SearchQuery},
    results::{Range, Reached, Recorder, Route, Segment, Smoother, trace_edges, turn_forwards},
    textbook::Heap,
};
use crate::graph::{NavGraph, NavGrid, NodeId, QueryFilter, Spot, Work, work};

/// What the nodes of a searcher are being used for.
#[derive(Clone, Copy, Debug, Default)]
enum Stage {
    #[default]
    Unstarted,
    /// The ends are being found.
    Gathering,
    /// A near goal is first tried without landmarks, since reading them would take longer than the
    /// whole search. Only a route that is nearly direct counts.
    Probe,
    /// The search for the ends.
    Main,
    /// That has come to this, and the other goals are being looked over for one that could do better.
    Recalling(Progress),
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
            graph.spot(query.start).is_some_and(|start| {
                self.ends.begin(graph, query, start, &mut work);
                self.ends.gather(graph, query, start, &mut work) == Some(Ok(()))
            })
        } else {
            self.answer_at_once(graph, query).is_ok()
        }
    }

    /// Every tile within the query's cost. Its goals are not read.
    pub fn range(&mut self, graph: &NavGraph, query: &SearchQuery) -> Range {
        let Some(start) = graph.spot(query.start) else { return Range::default() };
        self.prepare(graph, query);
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

    fn prepare(&mut self, graph: &NavGraph, query: &SearchQuery) {
        self.state.tally = Tally::up_to(query.limit());
        self.state.targets.clear();
        if !query.filter.is_empty() {
            for (number, NavGrid { map, grid, .. }) in graph.nav_grids().iter().enumerate() {
                let bounds = query.filter.bounds(*map).filter_map(|area| area.overlap(grid.area));
                bounds.for_each(|area| self.state.targets.add(number, area));
            }
        }
    }

    fn begin(&mut self, graph: &NavGraph, query: &SearchQuery, start: Spot, work: &mut Work) {
        self.prepare(graph, query);
        if let Margin::Away(cost) = query.goals.margin {
            // A tile that is just far enough is flooded too, and falls short by nothing.
            self.threats.get_or_insert_default().start(
                graph,
                query.goals.places_over_targets(graph),
                cost.into(),
            );
            self.stage = Stage::Threats;
        } else {
            self.ends.begin(graph, query, start, work);
            self.stage = Stage::Gathering;
        }
    }

    /// Starts the first search for the ends that have been gathered.
    fn set_out(&mut self, graph: &NavGraph, query: &SearchQuery, start: Spot, work: &mut Work) {
        // The nearest tiles are found by the regions, which do not read the filter.
        self.ends.list.retain(|end| query.allows_stop(graph, end.spot.id));
        if query.may_postpone_ends() {
            self.ends.postpone_the_farther(graph, start, work);
        }
        let probe =
            self.ends.probe_limit(graph, query, start).filter(|&limit| limit < self.state.tally.limit.into());
        self.start_search(graph, query, start, probe.is_none(), work);
        if let Some(limit) = probe {
            (self.stage, self.state.tally.limit) = (Stage::Probe, limit as u32);
        }
    }

    fn start_flood(&mut self, graph: &NavGraph, start: Spot) {
        self.state.nodes.reset(graph.node_count(), true);
        self.state.nodes.centre_on(start.id);
        self.state.corners.clear();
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
        let State { nodes, heuristic, targets, corners, .. } = &mut self.state;
        let (nav_grid, is_fast) = (&graph.nav_grids()[start.nav_grid], query.search == Search::Fast);
        if is_fast && let Some(end) = self.ends.list.first().filter(|end| end.spot.nav_grid == start.nav_grid)
        {
            nav_grid.prefetch_jumps(start, end.spot);
            if with_landmarks {
                nav_grid.prefetch_pages(start, end.spot);
            }
        }
        let is_even = nav_grid.jumps.as_ref().is_some_and(|jumps| !jumps.is_patchy_at(start.point));
        nodes.reset(graph.node_count(), !(is_fast && is_even && query.turns.is_none()));
        match with_landmarks && is_fast {
            true => nodes.reserve_corners(corners.number(graph)),
            false => corners.clear(),
        }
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
        targets.measure(graph, !query.filter.is_empty());
        match query.search {
            Search::Textbook(textbook) => {
                // Links can make even an admissible estimate close a node too early.
                let reopen = textbook.reopen || is_exact(graph, query);
                self.heap.restart(Textbook { reopen, ..textbook });
            }
            _ if query.turns.is_some() => self.buckets.restart(0),
            _ => {
                self.state.start_estimate = heuristic.estimate_at(graph, start, Tightest);
                self.buckets.restart(self.state.start_estimate)
            }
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
        let Some(start) = graph.spot(query.start) else { return Some(Err(Failure::Unreachable)) };
        if let Stage::Unstarted = self.stage {
            self.begin(graph, query, start, work);
        }
        if let Stage::Gathering = self.stage {
            if let Err(failure) = self.ends.gather(graph, query, start, work)? {
                return Some(Err(failure));
            }
            self.set_out(graph, query, start, work);
        }
        while let Stage::Probe | Stage::Main | Stage::Recalling(_) = self.stage {
            let (state, is_goal) = (&mut self.state, |_, node: Node| node.is_goal());
            let expansion = if query.search == Search::Fast { Expansion::Jumping } else { Expansion::Plain };
            let progress = match (self.stage, query.search) {
                (Stage::Recalling(progress), _) => progress,
                (_, Search::Textbook(textbook)) => {
                    state.run(graph, query, &mut self.heap, textbook, expansion, is_goal, recorder, work)
                }
                _ => state.run(graph, query, &mut self.buckets, Tightest, expansion, is_goal, recorder, work),
            };
            let cost = match progress {
                Progress::Paused => return None,
                // Staying on a goal beats a free link to another.
                Progress::Found(end) => state.nodes.get(end).cost.max((end != start.id).into()),
                Progress::Exhausted => UNREACHED,
            };
            let was_probe =
                matches!(std::mem::replace(&mut self.stage, Stage::Recalling(progress)), Stage::Probe);
            if was_probe && cost == UNREACHED || self.ends.recall_those_under(cost, graph, query, work)? {
                state.tally = Tally { expanded: state.tally.expanded, ..Tally::up_to(query.limit()) };
                self.start_search(graph, query, start, true, work);
            } else if let Progress::Found(end) = progress {
                return Some(Ok(end));
            } else if query.or_nearest {
                self.start_flood(graph, start);
                self.stage = Stage::Nearest(None);
            } else {
                return Some(Err(self.failure()));
            }
        }
        if let Stage::Threats = self.stage {
            self.threats.as_mut()?.run(graph, &QueryFilter::default(), |_, _| true, work).then_some(())?;
            self.start_flood(graph, start);
            self.stage = Stage::Nearest(None);
        }
        self.find_nearest(graph, query, recorder, work)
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
            let root = trace_edges(
                graph,
                &query.filter,
                nodes,
                end,
                &mut self.segments,
                #[inline(always)]
                |id| self.state.corners.spot(graph, id),
            );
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
