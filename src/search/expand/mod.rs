//! Successor rules: which nodes a search goes on to from each.

mod backward;
mod context;
mod corner_numbering;
mod forward;
mod jump_targets;
mod jumping;
mod turns;

pub(crate) use backward::{ReverseExpander, links_into};
pub(crate) use context::{Expansion, SearchContext};
pub(crate) use corner_numbering::CornerNumbering;
pub(crate) use forward::GridExpander;
pub(crate) use jump_targets::JumpTargets;
pub(crate) use turns::{Passages, TurnExpander};
