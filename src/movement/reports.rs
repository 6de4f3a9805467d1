//! Fires the movers' events in an order that is the same in every run.

use bevy::{
    ecs::{entity_disabling::Disabled, system::SystemParam},
    prelude::*,
};

use super::{LinkEntered, MotionChanged, TileEntered};
use crate::query::copy_transforms_now;

/// Counts up as units get their mover. Entity ids and query order differ from run to run.
#[derive(Component, Default)]
pub(super) struct Seniority(u64);

pub(super) fn number_unit(
    added: On<Add<Seniority>>,
    mut units: Query<&mut Seniority, Allow<Disabled>>,
    mut count: Local<u64>,
) {
    *count += 1;
    if let Ok(mut seniority) = units.get_mut(added.entity) {
        seniority.0 = *count;
    }
}

pub(super) enum Report {
    Tile(TileEntered),
    Link(LinkEntered),
    Motion(MotionChanged),
}

#[derive(SystemParam)]
pub(crate) struct Reports<'w, 's> {
    units: Query<'w, 's, &'static Seniority>,
    commands: Commands<'w, 's>,
}

impl Reports<'_, '_> {
    /// Each unit's own reports keep their order.
    pub(super) fn fire(&mut self, mut reports: Vec<Report>) {
        reports.sort_by_cached_key(|report| {
            let (Report::Tile(TileEntered { entity, .. })
            | Report::Link(LinkEntered { entity, .. })
            | Report::Motion(MotionChanged { entity, .. })) = report;
            self.units.get(*entity).ok().map(|seniority| seniority.0)
        });
        if !reports.is_empty() {
            // The observers see where the units are now.
            self.commands.queue(copy_transforms_now);
        }
        for report in reports {
            match report {
                Report::Tile(event) => self.commands.trigger(event),
                Report::Link(event) => self.commands.trigger(event),
                Report::Motion(event) => self.commands.trigger(event),
            }
        }
    }
}
