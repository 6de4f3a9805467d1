//! The plugin and its system sets.

use bevy::{
    ecs::schedule::{InternedScheduleLabel, ScheduleLabel},
    prelude::*,
};

use crate::{crowd, map, movement, request, stopwatch::timed};

/// Finds routes for every [`PathRequest`](crate::PathRequest), and moves units that have
/// [`FollowPath`](crate::FollowPath). It needs no window and no GPU.
///
/// By default it runs in `PostUpdate`, before transforms are propagated. So what a game orders or
/// edits in `Update` takes effect in the same frame, with no ordering to write.
#[derive(Clone, Debug)]
pub struct TilePathPlugin {
    pub(crate) schedule: InternedScheduleLabel,
}

impl TilePathPlugin {
    /// Runs in another schedule, such as `FixedUpdate`. Systems in that schedule that give orders or
    /// edit tiles belong before [`TilePathSystems::ReadMaps`].
    pub fn in_schedule(schedule: impl ScheduleLabel) -> Self {
        Self { schedule: schedule.intern() }
    }
}

impl Default for TilePathPlugin {
    fn default() -> Self {
        Self::in_schedule(PostUpdate)
    }
}

/// The stages of the plugin, in the order in which they run.
#[derive(SystemSet, Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum TilePathSystems {
    /// Reads what has changed in the tilemaps. It also runs in `PostStartup`, so that a map spawned
    /// at start-up can be asked about in the first frame.
    ReadMaps,
    /// Searches, and fires [`PathFound`](crate::PathFound) and [`PathFailed`](crate::PathFailed).
    Plan,
    /// Decides where each [`Occupant`](crate::Occupant) steps.
    Crowd,
    /// Moves units along their paths. A game's own mover can go here.
    Move,
    /// Fires [`Arrived`](crate::Arrived).
    Arrive,
}

/// A command that reads what has changed in the maps, so that the next [`Pathfinder`](crate::Pathfinder)
/// sees it without waiting for [`TilePathSystems::ReadMaps`].
///
/// It suits a level generator, and a game that builds while the plugin's schedule is paused.
///
/// ```
/// # use bevy::prelude::*;
/// # use bevy_tilepath::prelude::*;
/// fn build_wall(mut commands: Commands, tile: Entity) {
///     commands.entity(tile).insert(Blocked);
///     commands.queue(ReadMapsNow);
/// }
/// ```
#[derive(Clone, Copy, Debug, Default)]
pub struct ReadMapsNow;

#[derive(ScheduleLabel, Clone, Debug, PartialEq, Eq, Hash)]
struct OnDemand;

impl Command for ReadMapsNow {
    type Out = ();

    fn apply(self, world: &mut World) {
        if world.try_run_schedule(OnDemand).is_err() {
            error!("ReadMapsNow needs the TilePathPlugin.");
        }
    }
}

impl Plugin for TilePathPlugin {
    fn build(&self, app: &mut App) {
        use TilePathSystems::{Arrive, Crowd, Move, Plan, ReadMaps};
        let read_maps = || {
            (map::systems(), timed(request::update_views), request::trim_searcher_pool)
                .chain()
                .in_set(ReadMaps)
        };
        let plan = (
            request::play_logs,
            timed(request::follow_targets),
            timed(request::keep_fields),
            timed(request::review_paths),
            timed(request::plan),
            timed(movement::put_on_starts),
        );
        app.add_plugins((map::plugin, request::plugin, crowd::plugin, movement::plugin))
            .init_resource::<Time>()
            .configure_sets(
                self.schedule,
                (ReadMaps, Plan, Crowd, Move, Arrive).chain().before(TransformSystems::Propagate),
            )
            .add_systems(OnDemand, read_maps())
            .add_systems(PostStartup, read_maps().before(TransformSystems::Propagate))
            .add_systems(
                self.schedule,
                (
                    read_maps(),
                    plan.chain().in_set(Plan),
                    timed(crowd::direct_crowd).in_set(Crowd),
                    (timed(movement::follow_paths), timed(movement::follow_crowd)).chain().in_set(Move),
                    timed(request::finish_orders).in_set(Arrive),
                ),
            );
        #[cfg(any(feature = "ldtk", feature = "tiled"))]
        crate::editors::plugin(app, self.schedule);
    }
}
