//! When the plugin's systems run.

mod stopwatch;

use bevy::{
    ecs::{
        schedule::{InternedScheduleLabel, ScheduleConfigs, ScheduleLabel},
        system::ScheduleSystem,
    },
    prelude::*,
};

use crate::graph::Work;
pub(crate) use stopwatch::{Stopwatch, timed};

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

/// The parts of [`TilePathSystems`], in the order in which they run. Each folder puts its systems in them.
#[derive(SystemSet, Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub(crate) enum Stage {
    ReadLdtk,
    ReadTiled,
    ReadSources,
    PlaceLinks,
    ReadTiles,
    FeelAround,
    UpdateGraphs,
    PrepareQueries,
    /// Builds graphs and repairs indices, which the later stages read.
    Maintain,
    FollowTargets,
    KeepFields,
    Review,
    MarkOccupants,
    Search,
    FeelAhead,
    PutOnStarts,
    Crowd,
    Move,
    AfterMove,
    Arrive,
}

/// What the stages so far have left of this tick's budget.
#[derive(Resource, Default)]
pub(crate) struct WorkLeft(pub Work);

/// The schedule that the game has chosen.
#[derive(Resource)]
pub(crate) struct PluginSchedule(pub InternedScheduleLabel);

pub(crate) fn configure(app: &mut App, schedule: InternedScheduleLabel) {
    use {Stage::*, TilePathSystems as Set};
    for label in [schedule, PostStartup.intern(), OnDemand.intern()] {
        let sets = (Set::ReadMaps, Set::Plan, Set::Crowd, Set::Move, Set::Arrive);
        let stages = (
            (
                ReadLdtk,
                ReadTiled,
                ReadSources,
                PlaceLinks,
                ReadTiles,
                FeelAround,
                UpdateGraphs,
                PrepareQueries,
            )
                .chain()
                .in_set(Set::ReadMaps),
            (Maintain, FollowTargets, KeepFields, Review, MarkOccupants, Search, FeelAhead, PutOnStarts)
                .chain()
                .in_set(Set::Plan),
            Crowd.in_set(Set::Crowd),
            Move.in_set(Set::Move),
            (AfterMove, Arrive).chain().in_set(Set::Arrive),
        );
        app.configure_sets(label, (sets.chain().before(TransformSystems::Propagate), stages));
    }
    app.insert_resource(PluginSchedule(schedule)).init_resource::<Time>().init_resource::<WorkLeft>();
}

pub(crate) trait AddStage {
    /// Adds systems to a stage, in each schedule that runs it.
    fn add_stage(&mut self, stage: Stage, systems: impl Fn() -> ScheduleConfigs<ScheduleSystem>)
    -> &mut Self;
}

impl AddStage for App {
    fn add_stage(
        &mut self,
        stage: Stage,
        systems: impl Fn() -> ScheduleConfigs<ScheduleSystem>,
    ) -> &mut Self {
        if stage < Stage::Maintain {
            self.add_systems(PostStartup, systems().in_set(stage))
                .add_systems(OnDemand, systems().in_set(stage));
        }
        let schedule = self.world().resource::<PluginSchedule>().0;
        self.add_systems(schedule, systems().in_set(stage))
    }
}
