//! The teaching variants of A*: their estimates and their open list.

use std::{cmp::Reverse, collections::BinaryHeap, f64::consts::SQRT_2};

use bevy::math::IVec2;

use super::{
    best_first::OpenList,
    mode::{Algorithm, Heuristic, Stop, Textbook},
    nodes::Node,
};
use crate::{
    graph::NodeId,
    grid::{Area, StepRules, Topology},
};

impl Textbook {
    /// Whether these settings always find a cheapest route under `rules`.
    pub(super) fn is_exact(self, rules: &StepRules) -> bool {
        let admissible = match self.heuristic {
            Heuristic::Zero => true,
            Heuristic::Octile | Heuristic::Euclidean => self.weight == 1.0,
            Heuristic::Manhattan => {
                let corner = Area::point(IVec2::new(1, -1));
                self.weight == 1.0 && rules.distance_to(IVec2::ZERO, corner) == 2 * u64::from(rules.straight)
            }
        };
        admissible && self.algorithm == Algorithm::AStar && self.stop == Stop::GoalClosed
    }

    fn is_blind(self) -> bool {
        matches!(self.algorithm, Algorithm::BreadthFirst | Algorithm::DepthFirst)
    }

    /// Whether H is anything but zero.
    pub(super) fn estimates(self) -> bool {
        !self.is_blind() && self.heuristic != Heuristic::Zero
    }

    /// The heuristic's distance from `point` to `target`, on ground of cost 1.
    pub(super) fn distance(self, rules: &StepRules, point: IVec2, target: Area) -> u64 {
        rules
            .wrap
            .shifts()
            .map(|shift| self.distance_to_image(rules, point, target.shifted(shift)))
            .fold(u64::MAX, u64::min)
    }

    fn distance_to_image(self, rules: &StepRules, point: IVec2, target: Area) -> u64 {
        let gap = target.gap_from(point);
        let straight = f64::from(rules.straight);
        match (self.heuristic, rules.topology) {
            (Heuristic::Octile | Heuristic::Zero, _) => rules.distance_to(point, target),
            (Heuristic::Manhattan, _) => u64::from(Topology::Four.steps(gap)) * u64::from(rules.straight),
            // The gap is not the shortest line to a rectangle of hexes, but this is never longer.
            (Heuristic::Euclidean, Topology::Hex) if target.count() > 1 => {
                (rules.distance_to(point, target) as f64 * 0.866) as u64
            }
            (Heuristic::Euclidean, topology) => {
                let per_tile = match topology {
                    Topology::Eight => straight.min(f64::from(rules.diagonal) / SQRT_2),
                    _ => straight,
                };
                (topology.length(gap.as_dvec2()) * per_tile + 1e-6) as u64
            }
        }
    }
}

/// The open list of the teaching variants. An estimate that is too high makes keys fall, which
/// buckets cannot order.
#[derive(Default)]
pub(super) struct Heap {
    settings: Textbook,
    /// By key, then the node with the dearest way so far, then the newest.
    entries: BinaryHeap<(Reverse<u64>, u32, u64, NodeId)>,
    pushed: u64,
}

impl Heap {
    pub fn restart(&mut self, settings: Textbook) {
        self.entries.clear();
        (self.settings, self.pushed) = (settings, 0);
    }
}

impl OpenList for Heap {
    fn push(&mut self, node: NodeId, cost: u32, estimate: u32) {
        self.pushed += 1;
        let key = match self.settings.algorithm {
            Algorithm::AStar => u64::from(cost) + u64::from(estimate),
            Algorithm::Greedy => u64::from(estimate),
            Algorithm::BreadthFirst => self.pushed,
            Algorithm::DepthFirst => u64::MAX - self.pushed,
        };
        self.entries.push((Reverse(key), cost, self.pushed, node));
    }

    fn pop(&mut self) -> Option<NodeId> {
        self.entries.pop().map(|(.., node)| node)
    }

    fn accepts_cheaper_way(&self, to: Node) -> bool {
        !self.settings.is_blind() && (self.settings.reopen || !to.is_closed())
    }

    fn stops_on_opening(&self) -> bool {
        self.settings.stop == Stop::GoalOpened
    }

    fn trusts_estimates(&self) -> bool {
        false
    }
}
