//! Copies of the maps for long searches, which edits would otherwise restart for ever.

use std::sync::{Arc, Weak};

use crate::{
    graph::{NavGraph, SnapshotRoom, Work},
    map::ProfileGraphs,
};

struct Snapshot {
    /// It lives for as long as some search uses it.
    graph: Weak<NavGraph>,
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
        self.list.retain(|snapshot| snapshot.graph.strong_count() > 0);
        let serves = |snapshot: &&Snapshot| {
            snapshot.profile_graph == (graphs.epoch, profile_graph) && snapshot.last_ticket >= number
        };
        self.list.iter().rev().find(serves).and_then(|snapshot| snapshot.graph.upgrade()).or_else(|| {
            let graph = Arc::new(graphs.list[profile_graph].graph.snapshot(&mut self.room, work)?);
            self.list.push(Snapshot {
                graph: Arc::downgrade(&graph),
                profile_graph: (graphs.epoch, profile_graph),
                last_ticket,
            });
            Some(graph)
        })
    }

    /// Gives none of those that there are to another search.
    pub fn retire(&mut self) {
        self.list.clear();
    }
}
