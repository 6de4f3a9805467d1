//! Runs the search loop for one question after another, on memory that it keeps.

use super::{
    Failure, Question, Range, Route, Segment, Space, Work,
    aim::{Aim, Estimator, Sharpest},
    best_first::{Frontier, OpenList, Progress, Tally},
    buckets::Buckets,
    goals::Goals,
    halts::Halts,
    nodes::{Arrival, Node, NodeId, Nodes, UNREACHED},
    overlay::Overlay,
    range::Reached,
    route,
    smooth::Smoother,
    space::Spot,
    textbook::Heap,
    trace::Recorder,
    walk::{Gait, Walk},
    work,
};
use crate::{Search, Textbook};

/// What the nodes of a searcher are being used for.
#[derive(Clone, Copy, Debug, Default)]
enum Stage {
    #[default]
    Unstarted,
    /// A near goal is first tried without landmarks, since reading them would take longer than the
    /// whole search. Only a route that is nearly direct counts.
    Glancing,
    Aiming,
    /// The regions promised an end that the query's own limits put out of reach. All that can be
    /// reached is flooded for the nearest tile, which is kept with its squared distance.
    Settling(Option<(u64, NodeId)>),
}

#[derive(Default)]
pub(crate) struct Searcher {
    stage: Stage,
    buckets: Buckets,
    heap: Heap,
    state: State,
    goals: Goals,
    segments: Vec<Segment>,
    smoother: Smoother,
    /// Where a range is gathered, before its size is known.
    closed: Vec<Reached>,
}

/// What the loop works on, apart from its open list.
#[derive(Default)]
struct State {
    nodes: Nodes,
    tally: Tally,
    aim: Aim,
    halts: Halts,
    overlay: Overlay,
}

impl State {
    /// Runs the loop, after opening `start` if there is one.
    #[inline(never)]
    fn run<R: Recorder>(
        &mut self,
        (space, start): (&Space, Option<Spot>),
        (open, estimator, gait): (&mut impl OpenList, impl Estimator, Gait),
        goal_test: impl FnMut(&Overlay, NodeId, Node) -> bool,
        recorder: &mut R,
        work: &mut Work,
    ) -> Progress {
        let Self { nodes, aim, overlay, halts, .. } = self;
        let mut goal_test = goal_test;
        let mut frontier = Frontier::new(nodes, open, recorder, self.tally, *work);
        if let Some(start) = start {
            frontier
                .offer(start.id, start.id, Arrival::START, 0, || aim.estimate_at(space, start, estimator));
        }
        let goal_test = |id, node| goal_test(overlay, id, node);
        let progress = frontier.run(&mut Walk::new(space, aim, overlay, (gait, halts), estimator, goal_test));
        (self.tally, *work) = (frontier.tally, frontier.work);
        progress
    }
}

impl Searcher {
    /// Drops the question under way, so that [`Self::answer`] takes a new one.
    pub fn abandon(&mut self) {
        self.stage = Stage::Unstarted;
    }

    /// Works on `question` until it is answered, or returns `None` when `work` runs out. In that
    /// case it goes on at the next call, for which the question and the space must be unchanged.
    pub fn answer(
        &mut self,
        space: &Space,
        question: &Question,
        recorder: &mut impl Recorder,
        work: &mut Work,
    ) -> Option<Result<Route<'_>, Failure>> {
        let end = self.find_end(space, question, recorder, work)?;
        self.stage = Stage::Unstarted;
        Some(end.map(|end| self.read_route(space, question, end, work)))
    }

    pub fn answer_at_once(&mut self, space: &Space, question: &Question) -> Result<Route<'_>, Failure> {
        self.answer(space, question, &mut (), &mut { work::UNLIMITED }).unwrap_or(Err(Failure::TooCostly))
    }

    /// Whether `question` has an answer. The regions know, unless it has limits of its own.
    pub fn has_answer(&mut self, space: &Space, question: &Question) -> bool {
        let mut work = work::UNLIMITED;
        if question.marks.is_empty() && question.max_cost.is_none() {
            self.prepare(space, question).is_some_and(|start| {
                self.goals.gather(space, question, start, &self.state.overlay, &mut work).is_ok()
            })
        } else {
            self.answer_at_once(space, question).is_ok()
        }
    }

    /// Every tile within the question's cost. Its goals are not read.
    pub fn range(&mut self, space: &Space, question: &Question) -> Range {
        let Some(start) = self.prepare(space, question) else { return Range::default() };
        self.state.nodes.reset(space.node_count(), true);
        self.state.nodes.centre_on(start.id);
        self.buckets.restart(0);
        let collect = |_: &Overlay, id, node| {
            self.closed.push(Reached::new(id, node));
            false
        };
        self.state.run((space, Some(start)), (&mut self.buckets, (), Gait::Pruned), collect, &mut (), &mut {
            work::UNLIMITED
        });
        let range = Range::new(space, &self.state.overlay, &self.closed);
        self.closed.clear();
        self.closed.shrink_to(1 << 14);
        range
    }

    /// The nodes that the question under way, or the last one, has expanded.
    pub fn expanded(&self) -> u32 {
        self.state.tally.expanded
    }

    /// The number of nodes that it has memory for.
    pub fn capacity(&self) -> usize {
        self.state.nodes.capacity().max(self.state.overlay.capacity())
    }

    pub fn bytes(&self) -> usize {
        self.state.nodes.bytes() + self.state.overlay.bytes()
    }

    fn prepare(&mut self, space: &Space, question: &Question) -> Option<Spot> {
        self.state.tally = Tally::up_to(question.max_cost);
        self.state.halts.clear();
        self.state.overlay.lay(space, question, &mut self.state.halts);
        space.spot(question.start)
    }

    /// Returns the start, which is yet to be opened.
    fn begin(&mut self, space: &Space, question: &Question, work: &mut Work) -> Result<Spot, Failure> {
        let start = self.prepare(space, question).ok_or(Failure::Unreachable)?;
        *work -= work::OPEN * question.marks.len() as Work;
        self.goals.gather(space, question, start, &self.state.overlay, work)?;
        // The regions know nothing of where this query may not stop.
        self.goals.ends.retain(|end| self.state.overlay.allows_stop(end.spot.id));
        if question.search == Search::Fast {
            self.goals.postpone_the_farther(space, start);
        }
        let glance = self
            .goals
            .glance_limit(space, question, start)
            .filter(|&limit| limit < self.state.tally.limit.into());
        self.take_aim(space, question, start, glance.is_none(), work);
        if let Some(limit) = glance {
            (self.stage, self.state.tally.limit) = (Stage::Glancing, limit as u32);
        }
        Ok(start)
    }

    fn take_aim(
        &mut self,
        space: &Space,
        question: &Question,
        start: Spot,
        with_landmarks: bool,
        work: &mut Work,
    ) {
        let State { nodes, aim, halts, .. } = &mut self.state;
        if with_landmarks {
            space.boards()[start.board].prefetch(start.index);
        }
        let jumps = question.search == Search::Fast && space.boards()[start.board].jumps_pay_off();
        nodes.reset(space.node_count(), !jumps);
        nodes.centre_on(start.id);
        for end in &self.goals.ends {
            nodes.mark_goal(end.spot.id);
        }
        aim.take(space, &self.goals.ends, with_landmarks && question.search == Search::Fast, halts, work);
        halts.measure(space);
        match question.search {
            Search::Textbook(textbook) => {
                // Links can make even an admissible estimate close a node too early.
                let reopen = textbook.reopen || is_exact(space, question);
                self.heap.restart(Textbook { reopen, ..textbook });
            }
            _ => self.buckets.restart(aim.estimate_at(space, start, Sharpest)),
        }
        self.stage = Stage::Aiming;
    }

    fn find_end(
        &mut self,
        space: &Space,
        question: &Question,
        recorder: &mut impl Recorder,
        work: &mut Work,
    ) -> Option<Result<NodeId, Failure>> {
        let mut start = None;
        if let Stage::Unstarted = self.stage {
            match self.begin(space, question, work) {
                Ok(spot) => start = Some(spot),
                Err(failure) => return Some(Err(failure)),
            }
        }
        while let Stage::Glancing | Stage::Aiming = self.stage {
            let is_goal = |_: &Overlay, _, node: Node| node.is_goal();
            let progress = match question.search {
                Search::Textbook(textbook) => self.state.run(
                    (space, start),
                    (&mut self.heap, textbook, Gait::Plain),
                    is_goal,
                    recorder,
                    work,
                ),
                search => self.state.run(
                    (space, start),
                    (
                        &mut self.buckets,
                        Sharpest,
                        if search == Search::Fast { Gait::Jumping } else { Gait::Plain },
                    ),
                    is_goal,
                    recorder,
                    work,
                ),
            };
            let cost = match progress {
                Progress::Found(end) => self.state.nodes.get(end).cost,
                _ => UNREACHED,
            };
            match progress {
                Progress::Paused => return None,
                _ if matches!((self.stage, progress), (Stage::Glancing, Progress::Exhausted))
                    || self.goals.recall_those_under(cost) =>
                {
                    start = space.spot(question.start);
                    self.state.tally =
                        Tally { expanded: self.state.tally.expanded, ..Tally::up_to(question.max_cost) };
                    self.take_aim(space, question, start?, true, work);
                }
                Progress::Found(end) => return Some(Ok(end)),
                Progress::Exhausted if !question.or_nearest => return Some(Err(self.failure())),
                Progress::Exhausted => {
                    self.state.nodes.reset(space.node_count(), true);
                    self.buckets.restart(0);
                    (self.stage, self.goals.falls_short) = (Stage::Settling(None), true);
                    start = space.spot(question.start);
                }
            }
        }
        let Stage::Settling(nearest) = &mut self.stage else { return None };
        // Nodes close cheapest first, so the first of equally near ones is the cheapest.
        let keep_nearest = |overlay: &Overlay, id: NodeId, _| {
            let board = &space.boards()[space.board_of(id)];
            let site = board.site(id);
            let goals = question.goals.iter().map(|target| target.site).filter(|goal| goal.map == site.map);
            let distance =
                goals.map(|goal| board.grid.rules.topology.length_squared(goal.point - site.point)).min();
            if let Some(distance) =
                distance.filter(|_| board.grid.is_open(id - board.base) && overlay.allows_stop(id))
                && nearest.is_none_or(|(least, _)| distance < least)
            {
                *nearest = Some((distance, id));
            }
            false
        };
        let progress = self.state.run(
            (space, start),
            (&mut self.buckets, (), Gait::Pruned),
            keep_nearest,
            recorder,
            work,
        );
        let nearest = nearest.map(|(_, id)| id);
        (progress != Progress::Paused).then(|| nearest.ok_or(self.failure()))
    }

    fn failure(&self) -> Failure {
        if self.state.tally.hit_limit { Failure::TooCostly } else { Failure::Unreachable }
    }

    fn read_route(&mut self, space: &Space, question: &Question, end: NodeId, work: &mut Work) -> Route<'_> {
        route::trace_back(space, &self.state.nodes, &self.state.overlay, end, &mut self.segments);
        let reached =
            self.goals.ends.iter().find(|candidate| candidate.spot.id == end && !self.goals.falls_short);
        Route {
            waypoints: question.smoothing.map(|radius| {
                self.smoother.smooth(
                    space,
                    &self.state.overlay,
                    question,
                    &self.segments,
                    radius.into(),
                    work,
                )
            }),
            segments: &self.segments,
            goal: reached.map(|end| end.goal),
            is_cheapest: is_exact(space, question),
            expanded: self.state.tally.expanded,
        }
    }
}

fn is_exact(space: &Space, question: &Question) -> bool {
    let Search::Textbook(textbook) = question.search else { return true };
    let mut may_be_entered =
        space.boards().iter().filter(|board| board.map == question.start.map || !space.links().is_empty());
    may_be_entered.all(|board| textbook.is_exact(&board.grid.rules))
}
