//! The one best-first loop: A* (Hart, Nilsson and Raphael, "A Formal Basis for the Heuristic Determination
//! of Minimum Cost Paths", 1968). What it searches, in which order and who watches are its parameters.

use std::hint::cold_path;

use super::{
    bucket_queue::BucketQueue,
    nodes::{Arrival, Node, Nodes, UNREACHED},
    results::{Recorder, SearchEvent},
};
use crate::graph::{NodeId, Work, work};

/// Decides which node is expanded next. The defaults are those of exact A*.
pub(super) trait OpenList {
    /// Adds a node. It may be on the list already, with a higher cost.
    fn push(&mut self, node: NodeId, cost: u32, estimate: u32);

    fn pop(&mut self) -> Option<NodeId>;

    /// No route to a goal costs less than this.
    #[inline]
    fn least_cost(&self) -> u32 {
        0
    }

    /// Whether a cheaper way to a node that was reached before replaces the old one.
    #[inline]
    fn accepts_cheaper_way(&self, _to: Node) -> bool {
        true
    }

    /// Whether the search ends as soon as a goal is opened.
    #[inline]
    fn stops_on_opening(&self) -> bool {
        false
    }

    /// Whether no estimate is ever too high.
    #[inline]
    fn trusts_estimates(&self) -> bool {
        true
    }
}

/// A graph to search, and when to stop.
pub(super) trait Expander {
    /// Sees each node as it is closed.
    fn ends_at(&mut self, id: NodeId, node: Node) -> bool;

    /// Offers the node's successors to the frontier.
    fn expand<O: OpenList, R: Recorder>(&mut self, id: NodeId, node: Node, frontier: &mut Frontier<O, R>);
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Progress {
    Found(NodeId),
    /// The open list ran empty.
    Exhausted,
    /// The work ran out. Running again goes on from here.
    Paused,
}

/// What a search carries from one slice of work to the next, beside its nodes.
#[derive(Clone, Copy, Debug, Default)]
pub(super) struct Tally {
    /// No route may cost more.
    pub limit: u32,
    /// Some route was given up for its cost.
    pub hit_limit: bool,
    pub expanded: u32,
}

impl Tally {
    /// That of a new search.
    #[inline]
    pub fn up_to(max_cost: Option<u64>) -> Self {
        Self { limit: max_cost.unwrap_or(u64::MAX).min(u64::from(UNREACHED - 1)) as u32, ..Self::default() }
    }
}

/// The state of a search during one slice of work.
pub(super) struct Frontier<'a, O, R> {
    pub nodes: &'a mut Nodes,
    pub open: &'a mut O,
    pub recorder: &'a mut R,
    pub tally: Tally,
    pub work: Work,
    opened_goal: Option<NodeId>,
}

impl<'a, O: OpenList, R: Recorder> Frontier<'a, O, R> {
    pub fn new(nodes: &'a mut Nodes, open: &'a mut O, recorder: &'a mut R, tally: Tally, work: Work) -> Self {
        Self { nodes, open, recorder, tally, work, opened_goal: None }
    }

    /// Expands nodes until the search ends or the work runs out.
    #[inline(always)]
    pub fn run(&mut self, expander: &mut impl Expander) -> Progress {
        while self.work > 0 {
            let Some(id) = self.open.pop() else { return Progress::Exhausted };
            let Some(node) = self.nodes.close(id) else { continue };
            debug_assert!(node.cost <= self.tally.limit, "only a node that was reached can be open");
            self.work -= work::EXPAND;
            self.tally.expanded = self.tally.expanded.saturating_add(1);
            self.recorder.closed(id);
            if expander.ends_at(id, node) {
                return Progress::Found(id);
            }
            expander.expand(id, node, self);
            if self.open.stops_on_opening()
                && let Some(goal) = self.opened_goal
            {
                return Progress::Found(goal);
            }
        }
        Progress::Paused
    }

    /// Opens `to` if `cost` is that of the cheapest way there so far.
    #[inline(always)]
    pub fn offer<H: Into<u64>>(
        &mut self,
        from: NodeId,
        to: NodeId,
        arrival: Arrival,
        cost: u64,
        estimate: impl FnOnce() -> H,
    ) {
        let known = self.nodes.get(to);
        let is_new = known.cost == UNREACHED;
        if cost >= u64::from(known.cost) {
            // A cost that is too high to count must still be seen to hit the limit.
            if is_new {
                cold_path();
                self.tally.hit_limit = true;
            }
            return;
        } else if !is_new && !self.open.accepts_cheaper_way(known) {
            return;
        }
        let estimate = estimate().into();
        let least_total = cost + if self.open.trusts_estimates() { estimate } else { 0 };
        if least_total > u64::from(self.tally.limit) {
            self.tally.hit_limit = true;
            return;
        }
        let (cost, estimate) = (cost as u32, estimate as u32);
        self.work -= work::OPEN;
        self.nodes.reach(to, known, cost, from, arrival);
        self.open.push(to, cost, estimate);
        if self.open.stops_on_opening() && known.is_goal() {
            self.opened_goal.get_or_insert(to);
        }
        let event = match (is_new, known.is_closed()) {
            (true, _) => SearchEvent::Opened,
            (false, false) => SearchEvent::Reparented,
            (false, true) => SearchEvent::Reopened,
        };
        self.recorder.reached(event, to, from, cost, estimate);
    }
}

impl OpenList for BucketQueue {
    #[inline(always)]
    fn push(&mut self, node: NodeId, cost: u32, estimate: u32) {
        // The sum is within the limit.
        self.insert(cost + estimate, node);
    }

    #[inline(always)]
    fn pop(&mut self) -> Option<NodeId> {
        self.take()
    }

    #[inline(always)]
    fn least_cost(&self) -> u32 {
        self.min_key()
    }
}
