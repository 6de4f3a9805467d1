//! Questions that are answered at once: routes, ranges and sight.

mod pathfinder;
mod pool;
mod range;

use bevy::prelude::*;

use self::pool::trim_searcher_pool;
use crate::schedule::{AddStage, Stage, timed};
pub use pathfinder::{Pathfinder, Standpoint};
pub(crate) use pool::SearcherPool;
pub use range::MoveRange;

pub(crate) fn plugin(app: &mut App) {
    app.init_resource::<SearcherPool>().add_stage(Stage::TrimSearchers, || timed(trim_searcher_pool));
}
