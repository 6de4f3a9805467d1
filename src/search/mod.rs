//! A*, with its open lists, heuristics and goals. It knows nothing of the ECS.
//!
//! [`best_first`] holds the one search loop. [`Searcher`] sets it up for a [`SearchQuery`] on a graph, and
//! reads the answer back.

mod best_first;
mod bucket_queue;
mod expand;
mod field;
mod flood;
mod goals;
mod heuristic;
mod local;
mod mode;
mod nodes;
mod query;
mod results;
mod searcher;
mod textbook;
mod turns;

pub(crate) use field::DistanceField;
pub(crate) use goals::{GoalSet, Margin, Target, TargetList, Targets};
pub(crate) use local::LocalSearch;
pub use mode::{Algorithm, Heuristic, Search, Stop, Textbook};
pub(crate) use query::{Failure, SearchQuery};
pub use results::SearchEvent;
pub(crate) use results::{Exit, Range, Route, Segment, Trace, TracedNode, Via};
pub(crate) use searcher::Searcher;
pub(crate) use turns::TurnRules;
