//! Floods for the tile that is nearest to goals out of reach, or far enough from threats.

use std::cell::Cell;

use super::{Searcher, Stage};
use crate::{
    graph::{NavGraph, NodeId, Work, work},
    search::{
        best_first::Progress,
        expand::Expansion,
        goals::Margin,
        query::{Failure, SearchQuery},
        results::Recorder,
    },
};

impl Searcher {
    pub(super) fn find_nearest(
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
}
