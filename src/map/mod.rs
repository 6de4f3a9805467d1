//! Reads tilemap entities into tiles that a grid can take, and converts between tiles and the world.

mod cell;
mod footprint;
mod frame;
mod ground;
pub(crate) mod lattice;
mod layer;
mod link;
mod maps;
mod nav_map;
mod palette;
mod profile;
mod read_layers;
mod read_tiles;
mod sheets;
mod state;
mod touched;

use bevy::{ecs::schedule::ScheduleConfigs, ecs::system::ScheduleSystem, prelude::*};

use crate::stopwatch::timed;
pub use cell::{Cell, OnMap, Place};
pub use footprint::Footprint;
pub(crate) use frame::{Frame, Placements};
pub(crate) use ground::checked_cost;
pub use ground::{Blocked, ClosedEdges, Ground, Terrain, TileCost};
pub use link::Link;
pub(crate) use link::Passage;
pub(crate) use maps::Maps;
pub use nav_map::{NavLayer, NavMap};
pub use profile::Profile;
pub(crate) use state::{MapState, Status};

pub(crate) fn plugin(app: &mut App) {
    app.init_resource::<Maps>()
        .register_type::<Blocked>()
        .register_type::<ClosedEdges>()
        .register_type::<Footprint>()
        .register_type::<Link>()
        .register_type::<NavLayer>()
        .register_type::<NavMap>()
        .register_type::<OnMap>()
        .register_type::<Profile>()
        .register_type::<Terrain>()
        .register_type::<TileCost>()
        .add_plugins(touched::plugin);
}

/// The systems that bring [`Maps`] up to date. Running them again changes nothing.
pub(crate) fn systems() -> ScheduleConfigs<ScheduleSystem> {
    (
        timed(read_layers::read_layers),
        timed(footprint::read_footprints),
        timed(link::read_links),
        timed(read_tiles::read_tiles),
    )
        .chain()
}
