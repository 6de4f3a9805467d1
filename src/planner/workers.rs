//! The fixed pool of searchers that a frame's work is dealt out to.
//!
//! The number of workers does not depend on the number of threads, so neither do the answers.

use std::{collections::VecDeque, sync::Arc};

use bevy::tasks::ComputeTaskPool;

use crate::{
    error::PathError,
    flow::Fields,
    graph::{NavGraph, Work, work},
    map::{Locator, Maps, ProfileGraphs},
    order::{Order, Ticket, is_near},
    path::Path,
    search::{SearchQuery, Searcher, Segment, Trace},
};

/// A route that does not lead to the goal is still worth walking if so many steps are left of it.
pub(super) const WORTH_WALKING: u32 = 16;

pub(super) fn is_worth_walking(path: &Path) -> bool {
    path.steps_left() >= WORTH_WALKING
}

/// One search for one ticket.
pub(super) struct Job {
    pub ticket: Ticket,
    /// Those of its order when it began. A ticket outlasts both.
    pub age: u64,
    pub revision: u32,
    pub profile_graph: usize,
    pub query: SearchQuery,
    /// The epoch of the profile graphs and the version of the graph when it began.
    pub version: (u64, u64),
    /// The graph as it once stood, if edits kept restarting the search on the live one.
    pub snapshot: Option<Arc<NavGraph>>,
    pub spent: Work,
    /// Edits keep cutting its routes even so, and it runs to its end whatever the budget says.
    pub may_overrun: bool,
    /// It began on an earlier tick, so its unit may have moved.
    pub is_late: bool,
    pub trace: Option<Box<Trace>>,
    /// The position of a field that can answer it on this tick.
    pub field: Option<usize>,
    /// Its order follows an entity, or has been given goals near each other.
    pub goal_moves: bool,
}

impl Job {
    /// Whether its route will be worth walking for an order whose goal has been revised since.
    pub fn is_near(&self, order: &Order, locator: Locator) -> bool {
        let SearchQuery { start, goals, .. } = &self.query;
        let now = order
            .request
            .as_ref()
            .zip(order.goal_map)
            .and_then(|(request, map)| locator.goals(request, map, goals.size).ok());
        let (old, new) = (goals.targets[0].site, now.map(|goals| goals.targets[0].site));
        new.is_some_and(|new| is_near(old, new, (old.point - start.point).abs().max_element() as u32))
    }

    pub fn is_outdated(&self, graphs: &ProfileGraphs) -> bool {
        self.version.0 != graphs.epoch
            || self.snapshot.is_none()
                && self.version.1 != graphs.list[self.profile_graph].graph.version_from(self.query.start)
    }
}

pub(super) type Answer = Result<Path, PathError>;

#[derive(Default)]
pub(super) struct Worker {
    pub searcher: Searcher,
    /// The job whose search is in the searcher.
    pub current: Option<Job>,
    pub inbox: VecDeque<Job>,
    pub done: Vec<(Job, Answer)>,
    /// What is left of its share.
    pub share: Work,
    pub expanded: u64,
    pub overruns: u64,
    segments: Vec<Segment>,
}

impl Worker {
    pub fn job_count(&self) -> usize {
        self.inbox.len() + usize::from(self.current.is_some())
    }

    /// Its search, if the next edit is likely to restart that. One that has outlasted a tick is not where the edits are.
    pub fn exposed_job(&self) -> Option<&Job> {
        self.current.as_ref().filter(|job| job.snapshot.is_none() && !job.is_late)
    }

    /// Goes on with the search under way and starts no other. Returns what is left of `work`.
    pub fn finish(&mut self, work: Work, graphs: &ProfileGraphs, fields: &Fields, maps: &Maps) -> Work {
        let inbox = std::mem::take(&mut self.inbox);
        self.share = work;
        self.run(graphs, fields, maps);
        self.inbox = inbox;
        self.share
    }

    fn run(&mut self, graphs: &ProfileGraphs, fields: &Fields, maps: &Maps) {
        while self.share > 0 {
            let expanded_before = if self.current.is_some() { self.searcher.expanded() } else { 0 };
            let Some(mut job) =
                self.current.take().or_else(|| self.inbox.pop_front().inspect(|_| self.searcher.abandon()))
            else {
                return;
            };
            let (graph, query) =
                (job.snapshot.as_deref().unwrap_or(&graphs.list[job.profile_graph].graph), &job.query);
            // The search has the reason, or the nearest tile, where the field has no route.
            if let Some(field) = job.field.take().map(|field| &fields.list[field].current)
                && let Some(route) = field.route(graph, query.start, &mut self.segments, &mut self.share)
            {
                let (path, is_elsewhere) =
                    (Path::from_route(&route, query, maps), field.goals != query.goals);
                self.share -= work::ORDER;
                if !is_elsewhere || path.steps_before_link() >= WORTH_WALKING {
                    // It answers the order as that was before its goal moved.
                    job.revision = job.revision.wrapping_sub(is_elsewhere.into());
                    self.done.push((job, Ok(path)));
                    continue;
                }
            }
            let allowance = if job.may_overrun { work::UNLIMITED } else { self.share };
            let mut left = allowance;
            let route = match job.trace.as_deref_mut() {
                Some(trace) => self.searcher.answer(graph, query, trace, &mut left),
                None => self.searcher.answer(graph, query, &mut (), &mut left),
            };
            let answer = route.map(|found| Path::from_search(found, query, maps));
            job.spent += allowance - left;
            self.share -= allowance - left;
            self.overruns += u64::from(job.may_overrun && self.share < 0);
            self.expanded += u64::from(self.searcher.expanded() - expanded_before);
            match answer {
                Some(answer) => {
                    self.share -= work::ORDER;
                    self.done.push((job, answer));
                }
                None => self.current = Some(job),
            }
        }
    }
}

/// Splits `work` evenly between the workers that have jobs, runs them, and returns what is left.
pub(super) fn run_workers(
    workers: &mut [Worker],
    work: Work,
    graphs: &ProfileGraphs,
    fields: &Fields,
    maps: &Maps,
) -> Work {
    /// With fewer jobs than this, waking other threads tends to cost more than it saves.
    const WORTH_THREADS: usize = 8;

    let busy = workers.iter().filter(|worker| worker.job_count() > 0).count() as Work;
    let load: usize = workers
        .iter()
        .map(|worker| worker.inbox.len() + WORTH_THREADS * usize::from(worker.current.is_some()))
        .sum();
    for worker in workers.iter_mut() {
        worker.share = if worker.job_count() > 0 { (work + busy - 1) / busy } else { 0 };
    }
    let dealt: Work = workers.iter().map(|worker| worker.share).sum();
    let working = workers.iter_mut().filter(|worker| worker.share > 0);
    match ComputeTaskPool::try_get() {
        Some(pool) if busy > 1 && load >= WORTH_THREADS => {
            _ = pool.scope(|scope| {
                working.for_each(|worker| scope.spawn(async move { worker.run(graphs, fields, maps) }))
            })
        }
        _ => working.for_each(|worker| worker.run(graphs, fields, maps)),
    }
    work - dealt + workers.iter().map(|worker| worker.share).sum::<Work>()
}
