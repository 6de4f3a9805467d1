//! Orders: what a game asks for, the states that an order goes through, and the review of its path.

mod arrive;
mod events;
mod observers;
mod request;
mod resolve;
mod review;
mod rules;
mod shared_list;
mod state;
mod tickets;
mod units;

use bevy::prelude::*;

use self::{
    arrive::finish_orders,
    review::{follow_targets, review_paths},
};
use crate::schedule::{AddStage, Stage, timed};
pub(crate) use arrive::lose_way;
pub use events::{Arrived, PathFailed, PathFound};
pub use request::{Goal, PathRequest};
pub(crate) use review::{Harm, harm_to};
pub use rules::QueryRules;
pub(crate) use state::{Order, OrderEvent, Orders, Replan, end_order};
pub(crate) use tickets::Ticket;
pub(crate) use units::Units;

pub(crate) fn plugin(app: &mut App) {
    app.init_resource::<Orders>()
        .register_type::<PathRequest>()
        .register_type::<Vec<Goal>>()
        .add_plugins(observers::plugin)
        .add_stage(Stage::FollowTargets, || timed(follow_targets))
        .add_stage(Stage::Review, || timed(review_paths))
        .add_stage(Stage::Arrive, || timed(finish_orders));
}
