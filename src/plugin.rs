//! The plugin, which adds one small plugin for each folder.

use bevy::{
    ecs::schedule::{InternedScheduleLabel, ScheduleLabel},
    prelude::*,
};

use crate::{crowd, flow, map, movement, order, path, planner, query, schedule, sources};

/// Finds routes for every [`PathRequest`](crate::PathRequest), and moves units that have
/// [`FollowPath`](crate::FollowPath). It needs no window and no GPU.
///
/// By default it runs in `PostUpdate`, before transforms are propagated. So what a game orders or
/// edits in `Update` takes effect in the same frame, with no ordering to write.
#[derive(Clone, Debug)]
pub struct TilePathPlugin {
    schedule: InternedScheduleLabel,
}

impl TilePathPlugin {
    /// Runs in another schedule, such as `FixedUpdate`. Systems in that schedule that give orders or
    /// edit tiles belong before [`ReadMaps`](crate::TilePathSystems::ReadMaps).
    pub fn in_schedule(schedule: impl ScheduleLabel) -> Self {
        Self { schedule: schedule.intern() }
    }
}

impl Default for TilePathPlugin {
    fn default() -> Self {
        Self::in_schedule(PostUpdate)
    }
}

impl Plugin for TilePathPlugin {
    fn build(&self, app: &mut App) {
        schedule::configure(app, self.schedule);
        app.add_plugins((map::plugin, sources::plugin, path::plugin, order::plugin, flow::plugin))
            .add_plugins((planner::plugin, query::plugin, crowd::plugin, movement::plugin));
    }
}
