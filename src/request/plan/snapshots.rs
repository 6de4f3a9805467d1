//! Copies of the maps for long searches, which edits would otherwise restart for ever.

use std::sync::{Arc, Weak};

use crate::{
    request::{Views, orders::Ticket},
    search::{Space, Work, work},
};

struct Snapshot {
    /// It lives for as long as some search uses it.
    space: Weak<Space>,
    /// The epoch of the views, and the position of its own.
    view: (u64, usize),
    /// The newest ticket when it was taken.
    last_ticket: u64,
}

#[derive(Default)]
pub(super) struct Snapshots(Vec<Snapshot>);

impl Snapshots {
    /// A view as it stood at some time after `ticket` was issued. Searches share one where they can.
    pub fn since(
        &mut self,
        ticket: Ticket,
        last_ticket: u64,
        view: usize,
        views: &Views,
        work: &mut Work,
    ) -> Arc<Space> {
        self.0.retain(|snapshot| snapshot.space.strong_count() > 0);
        let serves = |snapshot: &&Snapshot| {
            snapshot.view == (views.epoch, view) && snapshot.last_ticket >= ticket.number
        };
        self.0.iter().rev().find(serves).and_then(|snapshot| snapshot.space.upgrade()).unwrap_or_else(|| {
            let space = Arc::new(views.list[view].space.snapshot());
            *work -= work::COPY * space.node_count() as Work;
            self.0.push(Snapshot { space: Arc::downgrade(&space), view: (views.epoch, view), last_ticket });
            space
        })
    }
}
