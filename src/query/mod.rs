//! Questions that are answered at once: routes, ranges and sight.

mod pathfinder;
mod pool;
mod range;
mod space;
mod standpoint;
mod transforms;

use bevy::prelude::*;

use self::{
    pool::trim_searcher_pool,
    transforms::{TransformCopiesPlugin, copy_transforms},
};
use crate::schedule::{AddStage, Stage, timed};
pub use pathfinder::{Pathfinder, Standpoint};
pub(crate) use pool::SearcherPool;
pub use range::MoveRange;
pub use standpoint::Region;
pub(crate) use transforms::{AsksAboutNoEntity, copy_transforms_now};

pub(crate) fn plugin(app: &mut App) {
    app.init_resource::<SearcherPool>()
        .add_plugins(TransformCopiesPlugin)
        .add_stage(Stage::PrepareQueries, || (timed(trim_searcher_pool), timed(copy_transforms)).chain())
        // The observers of `Arrived` see where this tick has moved the units.
        .add_stage(Stage::AfterMove, || timed(copy_transforms));
}
