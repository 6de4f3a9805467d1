//! The successors on even ground: the edges that the corner graph lists, or else those that a scan finds.

use bevy::math::IVec2;
use prefetch_index::prefetch_index;
use smallvec::SmallVec;

use super::{
    context::{GridContext, Here},
    jump_targets::NearTarget,
};
use crate::{
    graph::{Corner, Edge, JumpDistances, Jumps, ListedEdge, NodeId, Stops, Work, work},
    grid::DirSet,
    search::{
        best_first::{Frontier, OpenList},
        nodes::{Arrival, CORNER},
        results::Recorder,
    },
};

/// A search scans for so many edges along one direction, before it sees whether the rest are worth it.
const ENOUGH_EDGES: u32 = 8;

impl GridContext<'_> {
    /// Returns `None` if the corner has no edges that this search can use.
    #[inline(always)]
    pub fn follow_listed_edges<O: OpenList, R: Recorder>(
        &self,
        id: NodeId,
        cost: u64,
        arrival: Arrival,
        corner: &Corner,
        frontier: &mut Frontier<O, R>,
    ) -> Option<()> {
        let edges = &self.edges[corner.edges(arrival.dir()?)?];
        let here = Here { id, cost, index: corner.index, point: corner.point };
        if self.is_near_target(corner) {
            self.has_only_points.then_some(())?;
            if self.head_for_goals(here, DirSet::ALL, self.jumps?, frontier) {
                return Some(());
            }
        }
        if R::IS_WATCHING {
            self.record_scan(here, arrival, self.jumps?, frontier.recorder);
        }
        self.follow(id, cost, edges, frontier);
        Some(())
    }

    #[inline(always)]
    fn follow<O: OpenList, R: Recorder>(
        &self,
        from: NodeId,
        cost: u64,
        edges: &[ListedEdge],
        frontier: &mut Frontier<O, R>,
    ) {
        frontier.work -= work::EDGE * edges.len() as Work;
        // The waits for memory then overlap.
        edges.iter().for_each(|edge| prefetch_index(self.corners, edge.target() as usize));
        for &edge in edges {
            let (target, arrival, cost) =
                (edge.target(), Arrival::step(edge.last()), cost + u64::from(edge.cost));
            if !edge.is_to_corner() {
                frontier.work -= work::RAYS;
                frontier.offer(
                    from,
                    self.tile(target),
                    arrival,
                    cost,
                    #[inline(always)]
                    || self.estimate(target, self.nav_grid.grid.point(target)),
                );
                continue;
            }
            let (id, corner) = ((self.first_corner + target) | CORNER, &self.corners[target as usize]);
            frontier.recorder.locate(id, self.tile(corner.index));
            frontier.offer(
                from,
                id,
                arrival,
                cost,
                #[inline(always)]
                || {
                    prefetch_index(self.edges, corner.first_edge as usize);
                    match corner.entries() {
                        Some((entries, tile_cost)) => self.estimate_from(corner.point, entries, tile_cost),
                        None => self.estimate(corner.index, corner.point),
                    }
                },
            );
        }
    }

    #[inline(always)]
    fn is_near_target(&self, corner: &Corner) -> bool {
        match self.targets {
            [(_, only)] => corner.may_pass(only.area),
            targets => targets.iter().any(|(_, target)| corner.may_pass(target.area)),
        }
    }

    /// Offers each goal that a direct route along `dirs` leads to. Tells whether no other successor could do better.
    #[inline(always)]
    fn head_for_goals<O: OpenList, R: Recorder>(
        &self,
        here: Here,
        dirs: DirSet,
        jumps: &Jumps,
        frontier: &mut Frontier<O, R>,
    ) -> bool {
        self.targets.iter().any(|(_, target)| self.head_for(target.area.min, here, dirs, jumps, frontier))
    }

    #[inline(never)]
    fn head_for<O: OpenList, R: Recorder>(
        &self,
        goal: IVec2,
        here: Here,
        dirs: DirSet,
        jumps: &Jumps,
        frontier: &mut Frontier<O, R>,
    ) -> bool {
        let grid = &self.nav_grid.grid;
        let (index, least) = (grid.index(goal), frontier.open.least_cost());
        let tile_cost = u64::from(grid.cost_of_open(index));
        let may_be = |first, length| dirs.has(first) && here.cost + length * tile_cost >= least.into();
        let Some((length, last)) =
            jumps.direct_route(grid, here.index, goal - here.point, may_be, &mut frontier.work)
        else {
            return false;
        };
        let cost = length * tile_cost;
        frontier.offer(here.id, self.tile(index), Arrival::step(last), here.cost + cost, || 0_u32);
        cost <= self.bounds.over_open_ground(self.nav_grid, here.point)
    }

    #[inline(never)]
    pub fn scan<O: OpenList, R: Recorder>(
        &self,
        here: Here,
        arrival: Arrival,
        jumps: &Jumps,
        frontier: &mut Frontier<O, R>,
    ) {
        frontier.work -= work::JUMP;
        if R::IS_WATCHING {
            self.record_scan(here, arrival, jumps, frontier.recorder);
        }
        let dirs = jumps.jump_directions(&self.nav_grid.grid, here.index, arrival.dir());
        // The edges are gathered first, so that the waits for memory overlap.
        let mut edges = SmallVec::new();
        if !self.has_only_points {
            let origin = jumps.canonical.axes.each_ref().map(|axis| axis.read(here.point));
            let targets = self.targets.iter().map(|(_, target)| target.seen_from(origin)).collect();
            let stops = TargetStops { context: self, jumps, from: here.point, targets };
            self.gather(here, dirs, jumps, &stops, &mut edges, &mut frontier.work);
        } else if !self.head_for_goals(here, dirs, jumps, frontier) {
            self.gather(here, dirs, jumps, &(), &mut edges, &mut frontier.work);
        }
        self.follow(here.id, here.cost, &edges, frontier);
    }

    #[inline(always)]
    fn gather(
        &self,
        here: Here,
        dirs: DirSet,
        jumps: &Jumps,
        stops: &impl Stops,
        edges: &mut SmallVec<ListedEdge, 64>,
        work: &mut Work,
    ) {
        let grid = &self.nav_grid.grid;
        jumps.scan(
            grid,
            here.point,
            dirs,
            stops,
            ENOUGH_EDGES,
            work,
            #[inline(always)]
            |edge| {
                edges.push(ListedEdge::new(
                    grid,
                    here.point,
                    edge,
                    #[inline(always)]
                    |end| {
                        if stops.includes(edge.offset()) { None } else { self.corner_graph?.slot_at(end) }
                    },
                ))
            },
        );
    }

    /// It scans again, so that a search that is watched does the same work as any other.
    fn record_scan(&self, here: Here, arrival: Arrival, jumps: &Jumps, recorder: &mut impl Recorder) {
        let (grid, mut edges) = (&self.nav_grid.grid, Vec::new());
        let dirs = jumps.jump_directions(grid, here.index, arrival.dir());
        jumps.scan(grid, here.point, dirs, &(), ENOUGH_EDGES, &mut 0, |edge| edges.push(edge));
        let lines = dirs.into_iter().flat_map(|dir| jumps.sight_lines(grid, here.index, dir, &edges));
        recorder.scanned(lines.map(|line| {
            let start =
                if line.first == line.last { IVec2::ZERO } else { Edge { last_steps: 0, ..line }.offset() };
            [start, line.offset()].map(|offset| self.tile(grid.index(here.point + offset)))
        }));
    }
}

/// Stops a scan wherever it comes level with a target.
struct TargetStops<'a> {
    context: &'a GridContext<'a>,
    jumps: &'a Jumps,
    from: IVec2,
    targets: SmallVec<NearTarget, 8>,
}

impl Stops for TargetStops<'_> {
    #[inline(always)]
    fn limit(&self, offset: IVec2, dirs: DirSet, distances: JumpDistances) -> JumpDistances {
        let limits = self.targets.iter().map(|target| target.limits(self.jumps.canonical, offset));
        limits.fold(distances, |distances, limits| distances.limited(dirs, limits))
    }

    #[inline(always)]
    fn includes(&self, offset: IVec2) -> bool {
        self.context.targets.iter().any(|(_, target)| target.area.contains(self.from + offset))
    }
}
