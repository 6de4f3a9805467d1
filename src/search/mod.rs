//! A*, its open lists and heuristics, and the indices that make it fast, with no ECS in sight.
//!
//! [`best_first`] holds the one search loop. [`Searcher`] sets it up for a [`Question`] on a
//! [`Space`], and reads the answer back.

mod aim;
mod best_first;
mod board;
mod buckets;
mod by_board;
mod evenness;
mod field;
mod goals;
mod halts;
mod jumps;
mod landmarks;
mod nodes;
mod outlook;
mod overlay;
mod pruning;
mod question;
mod range;
mod reach;
mod route;
mod scout;
mod searcher;
mod smooth;
mod space;
mod textbook;
mod trace;
mod walk;
pub(crate) mod work;

pub(crate) use board::Board;
pub(crate) use field::{Destination, Field};
pub(crate) use overlay::Mark;
pub(crate) use question::{Failure, Margin, Question, Target, Targets};
pub(crate) use range::Range;
pub(crate) use route::{Route, Segment, Via};
pub(crate) use scout::Scout;
pub(crate) use searcher::Searcher;
use smooth::Waypoint;
pub(crate) use space::{LinkSpec, Space};
pub use trace::SearchEvent;
pub(crate) use trace::{Trace, TracedNode};
pub(crate) use work::Work;
