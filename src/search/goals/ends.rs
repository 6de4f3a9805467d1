//! Turns the goals of a query into the tiles on which its route may end.

use super::{Margin, Target};
use crate::{
    graph::{NavGraph, Reach, Spot, Work, work},
    grid::Area,
    search::{
        heuristic::GoalBound,
        mode::Search,
        query::{Failure, SearchQuery},
    },
};

/// A tile that ends the search.
#[derive(Clone, Copy, Debug)]
pub(crate) struct End {
    pub spot: Spot,
    /// The goal that it stands for.
    pub goal: usize,
}

#[derive(Default)]
pub(crate) struct Ends {
    /// Those of one goal come in a row.
    pub list: Vec<End>,
    /// No goal can be reached, and the ends are the tiles nearest to one.
    pub falls_short: bool,
    reach: Reach,
    /// Ends that are left out for now, each with the least that it could cost.
    postponed: Vec<(u64, End)>,
}

impl Ends {
    /// Finds the ends that the regions say can be reached from `start`.
    pub fn gather(
        &mut self,
        graph: &NavGraph,
        query: &SearchQuery,
        start: Spot,
        work: &mut Work,
    ) -> Result<(), Failure> {
        self.list.clear();
        self.postponed.clear();
        self.falls_short = false;
        query.goals.for_each_place(graph, |spot, goal| {
            // A unit that is on its goal is there, whatever was built over it.
            let stays = spot == start && query.goals.margin == Margin::Exact && !query.or_nearest;
            if (stays || graph.cost(spot) != 0) && query.allows_stop(graph, spot.id) {
                self.list.push(End { spot, goal });
            }
        });
        *work -= work::OPEN * (self.list.len() + graph.links().len()) as Work;
        let failure = if self.list.is_empty() { Failure::GoalBlocked } else { Failure::Unreachable };
        // The textbook learns that a goal is walled off by running out of nodes, which is worth watching.
        if matches!(query.search, Search::Textbook(_)) && !query.or_nearest && !self.list.is_empty() {
            return Ok(());
        }
        self.reach.flood(graph, start);
        self.list.retain(|end| end.spot == start || self.reach.includes(graph, end.spot));
        if self.list.is_empty() && query.or_nearest {
            self.gather_nearest(graph, query, work);
        }
        if self.list.is_empty() { Err(failure) } else { Ok(()) }
    }

    /// A search aims poorly at many goals, so it begins with the one that looks cheapest. That is
    /// known only where no link could shorten the way.
    pub fn postpone_the_farther(&mut self, graph: &NavGraph, start: Spot) {
        if self.list.first().map(|end| end.goal) == self.list.last().map(|end| end.goal)
            || !graph.links().is_empty()
        {
            return;
        }
        let (nav_grid, cost) = (&graph.nav_grids()[start.nav_grid], graph.cost(start));
        let least_cost = |end: &End| {
            GoalBound::new(nav_grid, end.spot, 0, true).bound(nav_grid, start.index, start.point, cost)
        };
        self.postponed.extend(self.list.drain(..).map(|end| (least_cost(&end), end)));
        let first = self.postponed.iter().min_by_key(|(least, _)| *least).map(|(_, end)| end.goal);
        self.list
            .extend(self.postponed.extract_if(.., |(_, end)| Some(end.goal) == first).map(|(_, end)| end));
    }

    /// If the goal is so near that a search had better begin without landmarks, the most that a route
    /// may cost which is found so.
    #[inline]
    pub fn probe_limit(&self, graph: &NavGraph, query: &SearchQuery, start: Spot) -> Option<u64> {
        const NEAR: u32 = 24;
        let (nav_grid, end) = (&graph.nav_grids()[start.nav_grid], self.list.first()?.spot);
        let grid = &nav_grid.grid;
        let is_worth_it = query.search == Search::Fast
            && query.goals.targets.len() == 1
            && end.nav_grid == start.nav_grid
            && grid.rules.topology.steps(end.point - start.point) <= NEAR
            && nav_grid.has_landmarks()
            && nav_grid.jumps_pay_off();
        is_worth_it.then(|| {
            2 * grid.rules.distance_to(start.point, Area::point(end.point)) * u64::from(grid.min_cost())
        })
    }

    /// Brings back the ends that could cost less than `cost`, and tells whether there were any.
    pub fn recall_those_under(&mut self, cost: u32) -> bool {
        let known = self.list.len();
        self.list
            .extend(self.postponed.drain(..).filter(|&(least, _)| least < cost.into()).map(|(_, end)| end));
        self.list.len() > known
    }

    fn gather_nearest(&mut self, graph: &NavGraph, query: &SearchQuery, work: &mut Work) {
        self.falls_short = true;
        let (mut best, mut kept) = (u64::MAX, u64::MAX);
        for &Target { site, goal } in &query.goals.targets {
            for (number, nav_grid) in
                graph.nav_grids().iter().enumerate().filter(|(_, nav_grid)| nav_grid.map == site.map)
            {
                let wanted = |region| self.reach.has(number, region);
                let tiles_read = nav_grid.regions.scan_nearest(
                    &nav_grid.grid,
                    site.point,
                    wanted,
                    &mut best,
                    |point, distance| {
                        if distance < std::mem::replace(&mut kept, distance) {
                            self.list.clear();
                        }
                        self.list.push(End { spot: nav_grid.spot(number, point), goal });
                    },
                );
                *work -= work::SWEEP * Work::from(tiles_read);
            }
        }
    }
}
