//! Whether edits may have opened a better route.

use bevy::math::IVec2;

use crate::{
    graph::{NavGraph, NavGrid, Ranges},
    grid::{Area, Clusters, MapId, Site},
    map::ProfileGraph,
    path::Path,
    search::{GoalSet, Margin, Target},
};

/// The places at which one tick's edits made a step legal or cheaper, in a few rectangles.
pub(super) struct Eased<'a> {
    graph: &'a NavGraph,
    /// With what the landmarks know of each small one.
    areas: Vec<(MapId, Area, Option<Ranges>)>,
}

impl<'a> Eased<'a> {
    pub fn new(ProfileGraph { graph, edits, .. }: &'a ProfileGraph) -> Self {
        /// The landmarks tell little about more tiles than this.
        const SMALL: u64 = 256;
        let mut clusters = Clusters::default();
        for &(map, change) in edits.iter().filter(|(_, change)| change.eased) {
            // An opened tile also opens the diagonals that pass it.
            let area = change.area.grown(1);
            if let Some(known) = clusters.insert_or_pick(map, area, |&area| area) {
                *known = known.union(area);
            }
        }
        let landmarks_of = |map: MapId, area: Area| {
            let nav_grid = graph.nav_grid_at(Site { map, point: area.min + 1 })?;
            let (grid, landmarks) = (&nav_grid.grid, nav_grid.landmarks.as_ref()?);
            let leaves_grid = graph
                .link_clusters()
                .iter()
                .any(|cluster| cluster.link.from.nav_grid != cluster.link.to.nav_grid);
            (landmarks.is_usable()
                && area.count() <= SMALL
                && !leaves_grid
                && grid.area.grown(1).covers(area))
            .then_some(())?;
            let open = area.points().filter(|&point| grid.is_open(grid.index(point)));
            landmarks.ranges_of(nav_grid, open)
        };
        let areas =
            clusters.iter_mut().map(|&mut (map, area)| (map, area, landmarks_of(map, area))).collect();
        Self { graph, areas }
    }

    pub fn is_empty(&self) -> bool {
        self.areas.is_empty()
    }

    /// Whether a route by way of an eased place could, at best, cost less than what remains of the path.
    pub fn may_shorten(&self, path: &Path, goals: &GoalSet) -> bool {
        /// Of more goals than this, one is taken to lie just beyond the eased place.
        const FEW: usize = 16;
        let (here, rest) = (path.point().site(), path.remaining_cost());
        self.areas.iter().any(|&(map, area, landmarks)| {
            let there = self.graph.least_cost((here.map, Area::point(here.point)), (map, area));
            let is_cheaper = |&Target { site, .. }: &Target| {
                let onward = self
                    .graph
                    .least_cost((map, area), (site.map, Area::point(site.point).grown(goals.reach() as i32)));
                let via = Site { map, point: area.min + 1 };
                let by_landmarks = if goals.reach() == 0 {
                    landmarks.and_then(|landmarks| self.least_cost_via(here, via, landmarks, site))
                } else {
                    None
                };
                (there + onward).max(by_landmarks.unwrap_or(0)) < rest
            };
            // An edit near a goal can open a line of sight or a threat's way, far from any route.
            let reach = match goals.margin {
                Margin::InSight(_) => {
                    2 * u64::from(goals.reach())
                        * self.graph.nav_grid_at(here).map_or(0, |nav_grid| {
                            nav_grid.least_walk(Area::point(IVec2::ZERO), Area::point(IVec2::X))
                        })
                }
                Margin::Away(cost) => cost.into(),
                _ => 0,
            };
            let is_near = |&Target { site, .. }: &Target| {
                self.graph.least_cost((site.map, Area::point(site.point)), (map, area)) < reach
            };
            path.goal_index().is_none()
                || reach > 0 && (goals.targets.len() > FEW || goals.targets.iter().any(is_near))
                || goals.margin.is_away() && there < rest
                || there < rest && (goals.targets.len() > FEW || goals.targets.iter().any(is_cheaper))
        })
    }

    fn least_cost_via(&self, from: Site, via: Site, ranges: Ranges, to: Site) -> Option<u64> {
        let [from, via, to] = [self.graph.spot(from)?, self.graph.spot(via)?, self.graph.spot(to)?];
        let nav_grid @ NavGrid { grid, landmarks, .. } = &self.graph.nav_grids()[via.nav_grid];
        let is_known = [from, to].iter().all(|end| end.nav_grid == via.nav_grid && grid.is_open(end.index));
        is_known
            .then_some(landmarks.as_ref()?)
            .map(|landmarks| landmarks.bound_via(nav_grid, from.point, ranges, to.point))
    }
}
