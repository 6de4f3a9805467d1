//! What the readers of Tiled and LDtk files share.

// Each editor uses only some of it.
#![cfg_attr(not(all(feature = "ldtk", feature = "tiled")), allow(dead_code, unused_imports))]

mod frame;
mod links;
mod mark;
mod progress;
mod record;

pub(super) use frame::FrameWriter;
pub(super) use links::{LinkEnd, LinkRule, place_links};
pub(super) use mark::Mark;
pub(super) use progress::{Progress, Warnings, is_same_name, rule_for};
pub(super) use record::{FrameName, FrameRecord};
