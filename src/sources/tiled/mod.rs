//! Walkability from maps that `bevy_ecs_tiled` has spawned.

mod check;
mod layers;
mod outline;
mod pixel_grid;
mod properties;
mod reader;
mod rules;

use bevy::{ecs::entity_disabling::Disabled, prelude::*};
use bevy_ecs_tiled::prelude::*;

use super::{
    editor::{FrameRecord, Progress},
    editor_grid::EditorGrid,
};
use crate::schedule::{AddStage, Stage, timed};
use reader::{Job, Spawned};
pub use rules::TiledNav;

pub(super) fn plugin(app: &mut App) {
    app.register_type::<TiledNav>()
        .add_observer(spawn_when_enabled)
        .add_stage(Stage::ReadTiled, || timed(read_maps));
}

/// The loader looks only at maps that have just changed, so it misses one that began disabled.
fn spawn_when_enabled(
    enabled: On<Remove<Disabled>>,
    maps: Query<&TiledMapStorage, (With<TiledNav>, Allow<Disabled>)>,
    mut commands: Commands,
) {
    if maps.get(enabled.entity).is_ok_and(|storage| storage.layers().next().is_none()) {
        commands.entity(enabled.entity).try_insert(RespawnTiledMap);
    }
}

fn read_maps(
    frames: Query<(Entity, &TiledMap, &TiledMapStorage, &TilemapAnchor, Option<&FrameRecord>)>,
    mut roots: Query<(Ref<TiledNav>, &mut Progress<TiledNav>, Option<&TiledWorld>)>,
    bases: Query<(), (With<EditorGrid>, Allow<Disabled>)>,
    parents: Query<&ChildOf, Allow<Disabled>>,
    spawned: Spawned,
    files: Option<Res<Assets<TiledMapAsset>>>,
    worlds: Option<Res<Assets<TiledWorldAsset>>>,
    mut commands: Commands,
) {
    let Some(files) = files else { return };
    for (frame, handle, storage, anchor, record) in &frames {
        let mut lineage = [frame].into_iter().chain(parents.iter_ancestors(frame));
        let Some(root) = lineage.find(|&entity| roots.contains(entity)) else { continue };
        let Ok((rules, mut progress, world)) = roots.get_mut(root) else { continue };
        let revision = progress.revision(&rules);
        if record.is_some_and(|record| record.revision == revision && bases.contains(record.base)) {
            continue;
        }
        let Some(file) = files.get(&handle.0) else { continue };
        let Progress { warnings, is_checked, .. } = &mut *progress;
        let job = Job { root, frame, revision, file, storage, anchor, rules: &rules };
        if !job.read(&spawned, warnings, &mut commands) {
            continue;
        }
        // A rule for a world need only match in one of its maps, spawned or not.
        match world.and_then(|world| worlds.as_ref()?.get(&world.0)) {
            Some(_) if std::mem::replace(is_checked, true) => {}
            Some(world) => {
                let maps = world.maps.iter().filter_map(|(_, handle)| Some(&files.get(handle)?.map));
                check::check_rules(&rules, &maps.collect::<Vec<_>>(), warnings);
            }
            None => check::check_rules(&rules, &[&file.map], warnings),
        }
    }
}
