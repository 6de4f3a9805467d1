//! The searchers that immediate queries borrow.

use std::sync::{Mutex, MutexGuard, PoisonError};

use bevy::prelude::*;

use crate::{map::ProfileGraphs, search::Searcher};

/// Searchers for immediate queries: as many as were ever in use at one moment.
#[derive(Resource, Default)]
pub(crate) struct SearcherPool(Mutex<Vec<Boxed>>);

/// Each query moves a searcher out of the pool and back, and they are large.
type Boxed = Box<Searcher>;

impl SearcherPool {
    pub fn lend<T>(&self, task: impl FnOnce(&mut Searcher) -> T) -> T {
        let mut searcher = self.idle().pop().unwrap_or_default();
        let result = task(&mut searcher);
        self.idle().push(searcher);
        result
    }

    fn idle(&self) -> MutexGuard<'_, Vec<Boxed>> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }

    pub fn bytes(&self) -> usize {
        self.idle().iter().map(|searcher| searcher.bytes()).sum()
    }
}

/// Frees the searchers that were sized for maps that are gone.
pub(crate) fn trim_searcher_pool(pool: Res<SearcherPool>, graphs: Res<ProfileGraphs>) {
    pool.idle().retain(|searcher| searcher.capacity() <= 2 * graphs.most_nodes());
}
