//! Copies of the maps for long searches, which edits would otherwise restart for ever.

use std::sync::Arc;

use crate::{
    graph::{NavGraph, SnapshotRoom, Work},
    map::ProfileGraphs,
};

struct Snapshot {
    graph: Arc<NavGraph>,
    /// A search was given it on this tick. That may not have started, and then needs it on the next.
    is_wanted: bool,
    /// The epoch of the profile graphs, and the position of its own.
    profile_graph: (u64, usize),
    /// The newest ticket when it was taken.
    last_ticket: u64,
}

#[derive(Default)]
pub(super) struct Snapshots {
    list: Vec<Snapshot>,
    /// For the next one.
    room: SnapshotRoom,
}

impl Snapshots {
    /// A profile graph as it stood at some time after the ticket of this `number` was issued, or `None` if that takes
    /// more than `work`. Searches share one where they can.
    pub fn since(
        &mut self,
        number: u64,
        last_ticket: u64,
        profile_graph: usize,
        graphs: &ProfileGraphs,
        work: &mut Work,
    ) -> Option<Arc<NavGraph>> {
        let profile_graph @ (_, position) = (graphs.epoch, profile_graph);
        let serves =
            |snapshot: &Snapshot| snapshot.profile_graph == profile_graph && snapshot.last_ticket >= number;
        if !self.list.iter().any(serves) {
            let graph = Arc::new(graphs.list[position].graph.snapshot(&mut self.room, work)?);
            self.list.push(Snapshot { graph, is_wanted: false, profile_graph, last_ticket });
        }
        let snapshot = self.list.iter_mut().rfind(|snapshot| serves(snapshot))?;
        snapshot.is_wanted = true;
        Some(snapshot.graph.clone())
    }

    /// Drops those that no search uses or waits for. Call once a tick.
    pub fn tidy(&mut self) {
        self.list.retain_mut(|snapshot| {
            std::mem::take(&mut snapshot.is_wanted) || Arc::strong_count(&snapshot.graph) > 1
        });
    }

    /// Gives none of those that there are to another search.
    pub fn retire(&mut self) {
        self.list.clear();
    }
}
