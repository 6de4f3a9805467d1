//! Local repair: where orders queue, a unit whose route was cut goes round the obstacle and back onto that route.
//!
//! A patch is a provisional path. The order goes on waiting for a cheapest route, and gets it when there is work to spare.

use super::{BACKLOG, PlanningRun, answers::Outcome, workers::Answer};
use crate::{
    graph::{NavGraph, Work, work},
    map::{Maps, ProfileGraphs},
    order::{CutRoute, Ticket},
    path::Path,
    search::{GoalSet, Margin, SearchQuery, Searcher, Target, Targets},
};

/// A way round that takes more work to find is not local.
const MOST_WORK: Work = 60_000;

impl PlanningRun<'_> {
    /// Takes up to three quarters of the work, if that would not pay for all the pressing searches.
    pub(super) fn patch_routes(&mut self, graphs: &ProfileGraphs) {
        let pressing = self.orders.tickets.queue.len() + self.planner.slow.queue.len();
        if self.waiting() <= BACKLOG
            || pressing as Work * (self.planner.usual_cost + work::ORDER) <= self.work
        {
            return;
        }
        let reserve = self.work / 4;
        while self.work > reserve
            && let Some(ticket) = self.orders.patchable.pop_front()
        {
            self.patch(ticket, graphs);
        }
    }

    /// If it fails, the ticket keeps its place in the queue.
    fn patch(&mut self, ticket: Ticket, graphs: &ProfileGraphs) -> Option<()> {
        let is_stepped = self.is_stepped(ticket.unit);
        let order = self.orders.redeem(ticket).filter(|order| order.obstacles.is_empty() && !is_stepped)?;
        let unit = self.units.data.get(ticket.unit).ok().filter(|unit| unit.turns.is_none())?;
        self.work -= work::ORDER;
        let (position, query) =
            self.units.query(&unit, order, graphs, self.resolutions, &mut self.work).ok()?;
        let last_site = unit.last_site(order).unwrap_or(query.start);
        let route = order.cut_route.as_mut()?;
        route.catch_up(last_site, &query, &mut self.work).then_some(())?;
        let mut patcher = Patcher {
            searcher: self.planner.patch_searcher.get_or_insert_default(),
            graph: &graphs.list[position].graph,
            maps: &self.units.maps,
            work: MOST_WORK,
        };
        let patch = patcher.rejoin(route, &query);
        let is_provisional = patch.is_some();
        // The goal itself may be near, or the unit shut in, which is as quickly found out.
        let answer = patch.map(Ok).or_else(|| {
            query.goals.targets.index(&mut self.work);
            patcher.search(&query)
        });
        self.work -= MOST_WORK - patcher.work;
        let answer = answer?;
        route.is_patched |= is_provisional;
        order.cut_route.take_if(|_| !is_provisional && answer.is_ok());
        let (age, revision, ticket) = (order.age, order.revision, self.orders.withdraw(ticket));
        let goals = query.goals;
        self.outcomes.push(Outcome { ticket, age, revision, goals, answer, is_provisional, is_stale: false });
        Some(())
    }
}

struct Patcher<'a> {
    searcher: &'a mut Searcher,
    graph: &'a NavGraph,
    maps: &'a Maps,
    work: Work,
}

impl Patcher<'_> {
    /// The way to a tile further along `route`, under the rules of `query`.
    fn rejoin(&mut self, route: &mut CutRoute, query: &SearchQuery) -> Option<Path> {
        /// A tile of the route may be walled in, or ruled out as a place to stop.
        const TRIES: usize = 4;
        for _ in 0..TRIES {
            let targets = Targets::One(Target { site: route.waypoint(query.start, self.graph)?, goal: 0 });
            let goals = GoalSet { targets, margin: Margin::Exact, size: query.goals.size };
            match self.search(&SearchQuery { goals, or_nearest: false, ..query.clone() })? {
                Ok(path) => return Some(path.into_patch()).filter(|path| path.steps_left() > 0),
                Err(_) => route.pass_waypoint()?,
            }
        }
        None
    }

    fn search(&mut self, query: &SearchQuery) -> Option<Answer> {
        self.searcher.abandon();
        let found = self.searcher.answer(self.graph, query, &mut (), &mut self.work)?;
        Some(Path::from_search(found, query, self.maps))
    }
}
