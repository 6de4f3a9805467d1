//! Turns the goals of a question into the tiles on which its route may end.

use super::{
    Failure, Margin, Question, Space, Target, Work, aim::Beacon, overlay::Overlay, reach::Reach, space::Spot,
    work,
};
use crate::{
    Search,
    grid::{Area, Body, Site},
};

/// A tile that ends the search.
#[derive(Clone, Copy, Debug)]
pub(super) struct End {
    pub spot: Spot,
    /// The goal that it stands for.
    pub goal: usize,
}

#[derive(Default)]
pub(super) struct Goals {
    /// Those of one goal come in a row.
    pub ends: Vec<End>,
    /// No goal can be reached, and the ends are the tiles nearest to one.
    pub falls_short: bool,
    reach: Reach,
    /// Ends that are left out for now, each with the least that it could cost.
    postponed: Vec<(u64, End)>,
}

impl Goals {
    /// Finds the ends that the regions say can be reached from `start`.
    pub fn gather(
        &mut self,
        space: &Space,
        question: &Question,
        start: Spot,
        overlay: &Overlay,
        work: &mut Work,
    ) -> Result<(), Failure> {
        self.ends.clear();
        self.postponed.clear();
        self.falls_short = false;
        for &Target { site, goal } in &question.goals {
            for_each_place(space, site, question.margin, question.size, |spot| {
                // A unit that is on its goal is there, whatever was built over it.
                let stays = spot == start && question.margin == Margin::Exact && !question.or_nearest;
                if (stays || space.cost(spot) != 0) && overlay.allows_stop(spot.id) {
                    self.ends.push(End { spot, goal });
                }
            });
        }
        *work -= work::OPEN * (self.ends.len() + space.links().len()) as Work;
        let failure = if self.ends.is_empty() { Failure::GoalBlocked } else { Failure::Unreachable };
        // The textbook learns that a goal is walled off by running out of nodes, which is worth watching.
        if matches!(question.search, Search::Textbook(_)) && !question.or_nearest && !self.ends.is_empty() {
            return Ok(());
        }
        self.reach.flood(space, start);
        self.ends.retain(|end| end.spot == start || self.reach.includes(space, end.spot));
        if self.ends.is_empty() && question.or_nearest {
            self.gather_nearest(space, question, work);
        }
        if self.ends.is_empty() { Err(failure) } else { Ok(()) }
    }

    /// A search aims poorly at many goals, so it begins with the one that looks cheapest. That is
    /// known only where no link could shorten the way.
    pub fn postpone_the_farther(&mut self, space: &Space, start: Spot) {
        if self.ends.first().map(|end| end.goal) == self.ends.last().map(|end| end.goal)
            || !space.links().is_empty()
        {
            return;
        }
        let (board, cost) = (&space.boards()[start.board], space.cost(start));
        let least_cost =
            |end: &End| Beacon::new(board, end.spot, 0, true).bound(board, start.index, start.point, cost);
        self.postponed.extend(self.ends.drain(..).map(|end| (least_cost(&end), end)));
        let first = self.postponed.iter().min_by_key(|(least, _)| *least).map(|(_, end)| end.goal);
        self.ends
            .extend(self.postponed.extract_if(.., |(_, end)| Some(end.goal) == first).map(|(_, end)| end));
    }

    /// If the goal is so near that a search had better begin without landmarks, the most that a route
    /// may cost which is found so.
    #[inline]
    pub fn glance_limit(&self, space: &Space, question: &Question, start: Spot) -> Option<u64> {
        const NEAR: u32 = 24;
        let (board, end) = (&space.boards()[start.board], self.ends.first()?.spot);
        let grid = &board.grid;
        let is_worth_it = question.search == Search::Fast
            && question.goals.len() == 1
            && end.board == start.board
            && grid.rules.topology.steps(end.point - start.point) <= NEAR
            && board.has_landmarks()
            && board.jumps_pay_off();
        is_worth_it.then(|| {
            2 * grid.rules.distance_to(start.point, Area::point(end.point)) * u64::from(grid.min_cost())
        })
    }

    /// Brings back the ends that could cost less than `cost`, and tells whether there were any.
    pub fn recall_those_under(&mut self, cost: u32) -> bool {
        let known = self.ends.len();
        self.ends
            .extend(self.postponed.drain(..).filter(|&(least, _)| least < cost.into()).map(|(_, end)| end));
        self.ends.len() > known
    }

    fn gather_nearest(&mut self, space: &Space, question: &Question, work: &mut Work) {
        self.falls_short = true;
        let (mut best, mut kept) = (u64::MAX, u64::MAX);
        for &Target { site, goal } in &question.goals {
            for (number, board) in
                space.boards().iter().enumerate().filter(|(_, board)| board.map == site.map)
            {
                let wanted = |region| self.reach.has(number, region);
                let tiles_read = board.regions.scan_nearest(
                    &board.grid,
                    site.point,
                    wanted,
                    &mut best,
                    |point, distance| {
                        if distance < std::mem::replace(&mut kept, distance) {
                            self.ends.clear();
                        }
                        self.ends.push(End { spot: board.spot(number, point), goal });
                    },
                );
                *work -= work::SWEEP * Work::from(tiles_read);
            }
        }
    }
}

/// Calls `each` with every place at which a unit of `size` is within `margin` of `goal`.
#[inline]
pub(super) fn for_each_place(
    space: &Space,
    goal: Site,
    margin: Margin,
    size: u8,
    mut each: impl FnMut(Spot),
) {
    if margin == Margin::Exact {
        return space.spot(goal).into_iter().for_each(each);
    }
    for (number, board) in space.boards().iter().enumerate().filter(|(_, board)| board.map == goal.map) {
        let body = Body { topology: board.grid.rules.topology, size };
        let places =
            body.places_over(Area::point(goal.point)).grown(margin.steps() as i32).overlap(board.grid.area);
        for point in
            places.into_iter().flat_map(Area::points).filter(|point| margin.admits(body, goal.point - point))
        {
            each(board.spot(number, point));
        }
    }
}
