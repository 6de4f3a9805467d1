//! Turns the goals of a query into the tiles on which its route may end.

use bevy::math::IVec2;

use super::{Margin, targets::Target};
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
    /// The targets that have been looked at: those within this many columns and rows of the start. `None` is all.
    radius: Option<u32>,
    /// Ends that are left out for now, each with the least that it could cost.
    postponed: Vec<(u64, End)>,
    near: Vec<Target>,
}

impl Ends {
    /// Finds ends that the regions say can be reached from `start`. Of many goals, it looks only at the nearer.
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
        self.reach.start(graph, start, query.exits.iter().filter_map(|exit| graph.spot(exit.site())));
        let mut failure = Failure::GoalBlocked;
        if query.goals.targets.has_choice() && query.may_postpone_ends() {
            let widest = graph.nav_grids()[start.nav_grid].grid.area.size().max_element() as u32;
            self.radius = Some(0);
            let mut known = None;
            while self.list.is_empty()
                && let Some(radius) = self.radius
            {
                self.radius = (radius < widest).then_some(2 * radius + 4);
                self.add_beyond(known, graph, query, start, &mut failure, work);
                known = self.radius;
            }
        } else {
            self.radius = None;
            for &target in query.goals.targets.iter() {
                self.add(target, graph, query, start, &mut failure, work);
            }
        }
        if self.list.is_empty() && query.or_nearest {
            self.gather_nearest(graph, query, work);
        }
        if self.list.is_empty() { Err(failure) } else { Ok(()) }
    }

    /// Adds the ends of the targets within the radius, but for those within the `known` one.
    fn add_beyond(
        &mut self,
        known: Option<u32>,
        graph: &NavGraph,
        query: &SearchQuery,
        start: Spot,
        failure: &mut Failure,
        work: &mut Work,
    ) {
        let (mut near, targets) = (std::mem::take(&mut self.near), &query.goals.targets);
        let is_new = |target: &Target| {
            let apart = (target.site.point - start.point).abs().max_element() as u32;
            target.site.map != query.start.map || known.is_none_or(|known| apart > known)
        };
        match self.radius {
            Some(radius) => {
                let looked_at = targets
                    .for_each_near(query.start, radius, |target| near.extend(Some(target).filter(is_new)));
                *work -= work::SWEEP * looked_at as Work;
                near.sort_unstable_by_key(|target| (target.goal, target.site.point.to_array()));
            }
            None => near.extend(targets.iter().copied().filter(is_new)),
        }
        near.drain(..).for_each(|target| self.add(target, graph, query, start, failure, work));
        self.near = near;
    }

    #[inline]
    fn add(
        &mut self,
        target: Target,
        graph: &NavGraph,
        query: &SearchQuery,
        start: Spot,
        failure: &mut Failure,
        work: &mut Work,
    ) {
        // The textbook learns that a goal is walled off by running out of nodes, which is worth watching.
        let is_blind = matches!(query.search, Search::Textbook(_)) && !query.or_nearest;
        // An open goal is not what is blocked, if no step leads to it.
        if query.goals.margin == Margin::NextTo
            && graph
                .nav_grid_at(target.site)
                .is_some_and(|nav_grid| nav_grid.tiles().cost_at(target.site.point) != 0)
        {
            *failure = Failure::Unreachable;
        }
        query.goals.for_each_place(target, graph, &query.filter, |spot| {
            *work -= work::RESOLVE;
            // A unit that is on its goal is there, whatever was built over it.
            let stays = spot == start && query.goals.margin == Margin::Exact && !query.or_nearest;
            if (stays || graph.cost(spot) != 0) && query.allows_stop(graph, spot.id) {
                *failure = Failure::Unreachable;
                if is_blind || spot == start || self.reach.includes(graph, spot, work) {
                    self.list.push(End { spot, goal: target.goal });
                }
            }
        });
    }

    /// A search is steered poorly by many goals, so it begins with the one that looks cheapest.
    pub fn postpone_the_farther(&mut self, graph: &NavGraph, start: Spot) {
        if self.list.first().map(|end| end.goal) != self.list.last().map(|end| end.goal) {
            self.postponed.extend(self.list.drain(..).map(|end| (least_cost(graph, start, end.spot), end)));
            let first = self.postponed.iter().min_by_key(|(least, _)| *least).map(|(_, end)| end.goal);
            self.list.extend(
                self.postponed.extract_if(.., |(_, end)| Some(end.goal) == first).map(|(_, end)| end),
            );
        }
    }

    /// Brings in the other ends that could cost less than `cost`, and tells whether there were any.
    pub fn recall_those_under(
        &mut self,
        cost: u32,
        graph: &NavGraph,
        query: &SearchQuery,
        work: &mut Work,
    ) -> bool {
        let (known, cost) =
            (self.list.len(), u64::from(cost).min(query.max_cost.unwrap_or(u64::MAX).saturating_add(1)));
        if let Some(radius) = self.radius
            && let Some(start) = graph.spot(query.start)
        {
            let step =
                graph.nav_grids()[start.nav_grid].least_walk(Area::point(IVec2::ZERO), Area::point(IVec2::X));
            let may_link = graph.least_cost_through_link((query.start.map, Area::point(start.point))) < cost;
            let wider = radius.max(((cost / step) as u32).saturating_add(query.goals.reach()));
            let around = Area::point(start.point).grown(wider.min(1 << 20) as i32);
            let wrap = graph.wrap_of(query.start.map);
            let may_wrap = [around.min, around.max].into_iter().any(|corner| wrap.fold(corner) != corner);
            self.radius = (!may_link && !may_wrap).then_some(wider);
            self.add_beyond(Some(radius), graph, query, start, &mut Failure::Unreachable, work);
            self.postponed
                .extend(self.list.drain(known..).map(|end| (least_cost(graph, start, end.spot), end)));
            // No later search of this query finds a dearer route, so the other targets never matter.
            self.radius = None;
        }
        self.list.extend(self.postponed.drain(..).filter(|&(least, _)| least < cost).map(|(_, end)| end));
        *work -= work::OPEN * (self.list.len() - known) as Work;
        self.list.len() > known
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
            && query.exits.is_empty()
            && query.turns.is_none()
            && end.nav_grid == start.nav_grid
            && grid.rules.topology.steps(end.point - start.point) <= NEAR
            && nav_grid.has_landmarks()
            && nav_grid.jumps.as_ref().is_some_and(|jumps| !jumps.is_patchy_at(start.point));
        is_worth_it.then(|| {
            2 * grid.rules.distance_to(start.point, Area::point(end.point)) * u64::from(grid.min_cost())
        })
    }

    fn gather_nearest(&mut self, graph: &NavGraph, query: &SearchQuery, work: &mut Work) {
        self.falls_short = true;
        self.reach.flood(graph, work);
        let (mut best, mut kept) = (u64::MAX, u64::MAX);
        // The goal that is nearest to the start gives a small distance to beat, which spares the others most of their scan.
        let targets = &query.goals.targets;
        let apart = |target: &&Target| {
            (target.site.map != query.start.map, (target.site.point - query.start.point).abs().max_element())
        };
        let first = targets.iter().min_by_key(apart);
        for &Target { site, goal } in
            first.into_iter().chain(targets.iter().filter(|&target| Some(target) != first))
        {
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

/// A lower bound on the cost between two tiles.
fn least_cost(graph: &NavGraph, start: Spot, end: Spot) -> u64 {
    let nav_grid = &graph.nav_grids()[start.nav_grid];
    if graph.link_clusters().is_empty() && start.nav_grid == end.nav_grid {
        return GoalBound::new(nav_grid, end, 0, true).bound(nav_grid, start.point, graph.cost(start));
    }
    let area = |spot: Spot| (graph.nav_grids()[spot.nav_grid].map, Area::point(spot.point));
    graph.least_cost(area(start), area(end))
}
