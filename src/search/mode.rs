//! The choice of search, which both maps and requests can make.

use bevy::reflect::Reflect;

/// How a route is searched for. Set it on a request, or on a map for all of its requests.
#[derive(Clone, Copy, Debug, Default, PartialEq, Reflect)]
#[type_path = "bevy_tilepath::search_mode"]
#[non_exhaustive]
pub enum Search {
    /// A* with jumps and landmarks wherever they help. The route is a cheapest one.
    #[default]
    Fast,
    /// Plain A*, one tile at a time. The route costs the same, and takes longer to find.
    TileByTile,
    /// The algorithm as tutorials teach it, with its variants. The route may be dearer.
    Textbook(Textbook),
}

/// The settings of [`Search::Textbook`]. The default is exact A*.
#[derive(Clone, Copy, Debug, PartialEq, Reflect)]
#[type_path = "bevy_tilepath::search_mode"]
pub struct Textbook {
    /// Which open node is expanded next.
    pub algorithm: Algorithm,
    /// How H, the cost that remains, is estimated.
    pub heuristic: Heuristic,
    /// H is multiplied by this, from 1 to 1,000. Above 1 the search is quicker and rougher.
    pub weight: f32,
    /// When the search ends.
    pub stop: Stop,
    /// Whether a cheaper way to a closed node opens it again. Only an H that overestimates leaves
    /// such ways to be found.
    pub reopen: bool,
}

impl Default for Textbook {
    fn default() -> Self {
        Self {
            algorithm: Algorithm::AStar,
            heuristic: Heuristic::Octile,
            weight: 1.0,
            stop: Stop::GoalClosed,
            reopen: false,
        }
    }
}

/// Which open node a [`Textbook`] search expands next.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Reflect)]
#[type_path = "bevy_tilepath::search_mode"]
pub enum Algorithm {
    /// The one with the lowest F = G + H.
    AStar,
    /// The one with the lowest H, whatever it cost to get there.
    Greedy,
    /// The oldest. It finds the fewest steps, and is blind to their costs.
    BreadthFirst,
    /// The newest. It finds some route.
    DepthFirst,
}

/// How a [`Textbook`] search estimates the cost that remains.
///
/// Each is multiplied by the cost of the map's cheapest tile.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Reflect)]
#[type_path = "bevy_tilepath::search_mode"]
pub enum Heuristic {
    /// The exact cost on open ground: octile with 8 neighbours, Manhattan with 4, steps on hexes.
    Octile,
    /// The columns plus the rows to go. It overestimates wherever a step covers one of each.
    Manhattan,
    /// The straight line. It is scaled so as never to overestimate: to 9.9 a tile under the default
    /// step costs, since 10 √2 is more than a diagonal's 14.
    Euclidean,
    /// No estimate, which makes A* Dijkstra's algorithm.
    Zero,
}

/// When a [`Textbook`] search ends.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Reflect)]
#[type_path = "bevy_tilepath::search_mode"]
pub enum Stop {
    /// When the goal is taken off the open list.
    GoalClosed,
    /// As soon as the goal is put on it, though a cheaper way may still be found.
    GoalOpened,
}

impl Search {
    pub(crate) fn is_valid(self) -> bool {
        !matches!(self, Self::Textbook(textbook) if !(1.0..=1000.0).contains(&textbook.weight))
    }
}
