//! The fixed pool of searchers that a frame's work is dealt out to.
//!
//! The number of lanes does not depend on the number of threads, so neither do the answers.

use std::{collections::VecDeque, sync::Arc};

use bevy::tasks::ComputeTaskPool;

use crate::{
    map::Maps,
    request::{Fields, Path, PathError, Views, orders::Ticket},
    search::{Question, Searcher, Segment, Space, Trace, Work, work},
};

/// One search for one ticket.
pub(super) struct Job {
    pub ticket: Ticket,
    pub view: usize,
    pub question: Question,
    /// The epoch of the views and the version of the space when it began.
    pub version: (u64, u64),
    /// The space as it once stood, if edits kept restarting the search on the live one.
    pub snapshot: Option<Arc<Space>>,
    pub spent: Work,
    /// Edits keep cutting its routes even so, and it runs to its end whatever the budget says.
    pub may_overrun: bool,
    /// It began on an earlier tick, so its unit may have moved.
    pub is_late: bool,
    pub trace: Option<Box<Trace>>,
    /// The position of a field that can answer it on this tick.
    pub field: Option<usize>,
}

impl Job {
    pub fn is_outdated(&self, views: &Views) -> bool {
        self.version.0 != views.epoch
            || self.snapshot.is_none()
                && self.version.1 != views.list[self.view].space.version_from(self.question.start)
    }
}

pub(super) type Answer = Result<Path, PathError>;

#[derive(Default)]
pub(super) struct Lane {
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

impl Lane {
    pub fn job_count(&self) -> usize {
        self.inbox.len() + usize::from(self.current.is_some())
    }

    fn run(&mut self, views: &Views, fields: &Fields, maps: &Maps) {
        while self.share > 0 {
            let expanded_before = if self.current.is_some() { self.searcher.expanded() } else { 0 };
            let Some(mut job) =
                self.current.take().or_else(|| self.inbox.pop_front().inspect(|_| self.searcher.abandon()))
            else {
                return;
            };
            let (space, question) =
                (job.snapshot.as_deref().unwrap_or(&views.list[job.view].space), &job.question);
            let field = job.field.take().map(|field| &fields.list[field].field);
            // The search has the reason, or the nearest tile, where the field has no route.
            if let Some(route) = field
                .filter(|_| space.cost_at(question.start) != 0)
                .and_then(|field| field.route(space, question.start, &mut self.segments, &mut self.share))
            {
                let path = Path::from_route(&route, question, maps);
                self.share -= work::ORDER;
                self.done.push((job, Ok(path)));
                continue;
            }
            let allowance = if job.may_overrun { work::UNLIMITED } else { self.share };
            let mut left = allowance;
            let route = match job.trace.as_deref_mut() {
                Some(trace) => self.searcher.answer(space, question, trace, &mut left),
                None => self.searcher.answer(space, question, &mut (), &mut left),
            };
            let answer = route.map(|route| {
                route.map(|route| Path::from_route(&route, question, maps)).map_err(PathError::from_failure)
            });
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

/// Splits `work` evenly between the lanes that have jobs, runs them, and returns what is left.
pub(super) fn run_lanes(lanes: &mut [Lane], work: Work, views: &Views, fields: &Fields, maps: &Maps) -> Work {
    /// With fewer jobs than this, waking other threads tends to cost more than it saves.
    const WORTH_THREADS: usize = 8;

    let busy = lanes.iter().filter(|lane| lane.job_count() > 0).count() as Work;
    let load: usize =
        lanes.iter().map(|lane| lane.inbox.len() + WORTH_THREADS * usize::from(lane.current.is_some())).sum();
    for lane in lanes.iter_mut() {
        lane.share = if lane.job_count() > 0 { (work + busy - 1) / busy } else { 0 };
    }
    let dealt: Work = lanes.iter().map(|lane| lane.share).sum();
    let working = lanes.iter_mut().filter(|lane| lane.share > 0);
    match ComputeTaskPool::try_get().filter(|_| busy > 1 && load >= WORTH_THREADS) {
        Some(pool) => {
            _ = pool.scope(|scope| {
                working.for_each(|lane| scope.spawn(async move { lane.run(views, fields, maps) }))
            })
        }
        None => working.for_each(|lane| lane.run(views, fields, maps)),
    }
    work - dealt + lanes.iter().map(|lane| lane.share).sum::<Work>()
}
