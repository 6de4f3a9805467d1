//! Walkability from levels that `bevy_ecs_ldtk` has spawned.

mod check;
mod floors;
mod project;
mod reader;
mod rules;

use bevy::{ecs::entity_disabling::Disabled, prelude::*};
use bevy_ecs_ldtk::prelude::*;

use super::{
    editor::{FrameRecord, Progress},
    editor_grid::EditorGrid,
};
use crate::{
    map::NavMap,
    schedule::{AddStage, Stage, timed},
};
use floors::Floors;
use project::Project;
use reader::{Job, Spawned};
pub use rules::LdtkNav;

pub(super) fn plugin(app: &mut App) {
    app.register_type::<LdtkNav>().add_stage(Stage::ReadLdtk, || timed(read_levels));
}

fn read_levels(
    mut worlds: Query<
        (
            Entity,
            Ref<LdtkNav>,
            &mut Progress<LdtkNav>,
            &mut Floors,
            &NavMap,
            &LdtkProjectHandle,
            Has<Disabled>,
        ),
        Allow<Disabled>,
    >,
    children: Query<&Children>,
    levels: Query<(Entity, &LevelIid, &Transform, Option<&FrameRecord>, Has<Respawn>), Allow<Disabled>>,
    bases: Query<(), (With<EditorGrid>, Allow<Disabled>)>,
    maps: Query<&NavMap, Allow<Disabled>>,
    spawned: Spawned,
    projects: Option<Res<Assets<LdtkProject>>>,
    level_files: Option<Res<Assets<LdtkExternalLevel>>>,
    mut commands: Commands,
) {
    let Some((projects, level_files)) = projects.zip(level_files) else { return };
    for (world, rules, mut progress, mut floors, settings, handle, is_disabled) in &mut worlds {
        let Some(file) = projects.get(handle) else { continue };
        let project = Project { file, level_files: &level_files };
        // A disabled world has no children here, and so no floors.
        let present = levels.iter_many(children.get(world).into_iter().flatten()).flatten();
        let mut present: Vec<_> =
            present.filter_map(|level| Some((project.place_of(level.1.get())?, level))).collect();
        // The loader spawns them in the order of a hash set.
        present.sort_by_key(|&(place, _)| place);
        floors.update(world, present.iter().map(|&((floor, _), _)| floor), settings, &maps, &mut commands);
        if is_disabled {
            continue;
        }

        let revision = progress.revision(&rules);
        for &((floor, _), (frame, iid, transform, record, is_pending)) in &present {
            if is_pending
                || record.is_some_and(|record| record.revision == revision && bases.contains(record.base))
            {
                continue;
            }
            let Some(level) = project.level(iid.get()) else { continue };
            if !std::mem::replace(&mut progress.is_checked, true) {
                check::check_rules(&rules, file, &mut progress.warnings);
            }
            let map = floors.map_of(floor).unwrap_or(world);
            let job = Job {
                world,
                map,
                frame,
                revision,
                project,
                level,
                is_alone: floor.is_one_level(),
                rules: &rules,
            };
            job.read(&spawned, &mut progress.warnings, &mut commands);

            let mut others = present.iter().filter(|((other, _), level)| *other == floor && level.0 != frame);
            if let Some((_, (_, _, other, ..))) = others.next()
                && let Some(grid) = rules.grid_of(level)
            {
                let apart = (transform.translation - other.translation).truncate();
                check::check_placing(apart, grid, &mut progress.warnings);
            }
        }
    }
}
