//! Successor rules: which nodes a search goes on to from each.

mod backward;
mod forward;
mod jump_targets;
mod turns;

pub(crate) use backward::{ReverseExpander, links_into};
pub(crate) use forward::{Expansion, GridExpander, SearchContext};
pub(crate) use jump_targets::JumpTargets;
pub(crate) use turns::{Passages, TurnExpander};
