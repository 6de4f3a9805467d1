//! Adds up the time that the plugin's own systems take, if the diagnostics ask for it.
//!
//! One clock round all of them would also count whatever the executor runs in between.

use std::time::Duration;

use bevy::{
    ecs::{schedule::ScheduleConfigs, system::ScheduleSystem},
    platform::time::Instant,
    prelude::*,
};

#[derive(Resource, Default)]
pub(crate) struct Stopwatch {
    started: Option<Instant>,
    pub total: Duration,
}

pub(crate) fn timed<M>(system: impl IntoSystem<(), (), M>) -> ScheduleConfigs<ScheduleSystem> {
    let start = |watch: Option<ResMut<Stopwatch>>| {
        watch.into_iter().for_each(|mut watch| watch.started = Some(Instant::now()))
    };
    let stop = |watch: Option<ResMut<Stopwatch>>| {
        if let Some(watch) = watch.map(ResMut::into_inner) {
            watch.total += watch.started.take().map_or(Duration::ZERO, |started| started.elapsed());
        }
    };
    start.pipe(system).pipe(stop).into_configs()
}
