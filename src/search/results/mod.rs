//! What is read back from a finished search: routes, ranges and the record of its steps.

mod range;
mod route;
mod smooth;
mod trace;

pub(crate) use range::{Range, Reached};
pub(crate) use route::{Exit, Route, Segment, Via, segment, trace, trace_edges, turn_forwards};
pub(crate) use smooth::Smoother;
pub use trace::SearchEvent;
pub(crate) use trace::{Recorder, Trace, TracedNode};
