//! Orders and their answers: requests, paths, events, the queue, replanning and immediate queries.

mod arrive;
mod error;
mod events;
mod flow;
mod log;
mod orders;
mod path;
mod path_request;
mod pathfinder;
mod plan;
mod range;
mod resolve;
mod review;
mod shared_list;
mod station;
mod step;
mod units;
mod views;

use bevy::prelude::*;

pub(crate) use arrive::{arrive, fail, finish_orders, is_standing, lose_way};
pub use error::PathError;
pub use events::{Arrived, PathFailed, PathFound, PathStatus};
pub(crate) use flow::{Fields, keep_fields};
pub use flow::{Flow, FlowField};
pub(crate) use log::play_logs;
pub use log::{SearchLog, SearchNode};
pub(crate) use orders::{Need, Order, Orders};
pub use path::Path;
pub use path_request::{Goal, PathRequest, QueryRules};
pub use pathfinder::{Pathfinder, Standpoint};
pub(crate) use pathfinder::{SearcherPool, trim_searcher_pool};
pub use plan::PathBudget;
pub(crate) use plan::{Planner, plan};
pub use range::MoveRange;
pub(crate) use review::{follow_targets, review_paths};
pub(crate) use station::Station;
pub use step::{Step, Stride};
pub(crate) use views::{Views, update_views};

pub(crate) fn plugin(app: &mut App) {
    app.init_resource::<PathBudget>()
        .init_resource::<Planner>()
        .init_resource::<SearcherPool>()
        .register_type::<Path>()
        .register_type::<PathBudget>()
        .register_type::<PathRequest>()
        .register_type::<PathStatus>()
        .register_type::<SearchLog>()
        .register_type::<Stride>()
        .register_type::<Vec<Goal>>()
        .add_plugins((flow::plugin, orders::plugin, views::plugin));
}
