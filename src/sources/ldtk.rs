//! Walkability from levels that `bevy_ecs_ldtk` has spawned.

use std::collections::BTreeMap;

use bevy::prelude::*;
use bevy_ecs_ldtk::{ldtk::Type, prelude::*};
use bevy_ecs_tilemap::prelude::*;

use super::marking::{mark_tile, warn_of_unknown};
use crate::{
    map::{Ground, NavLayer, NavMap},
    schedule::{PluginSchedule, TilePathSystems},
};

/// Makes an LDtk world walkable, by its IntGrid values. Put it beside the `LdtkWorldBundle`.
///
/// Each layer that it names becomes a [`NavLayer`], in every level and again after every reload. A
/// cell whose value is not named is plain ground. Levels that touch are one walkable world, provided
/// that they are spawned with `LevelSpawnBehavior::UseWorldTranslation`.
///
/// The rules are read when a level is spawned or reloaded.
///
/// ```
/// # use bevy::prelude::*;
/// # use bevy_ecs_ldtk::prelude::*;
/// # use bevy_tilepath::prelude::*;
/// fn spawn_world(mut commands: Commands, assets: Res<AssetServer>) {
///     let world = LdtkWorldBundle { ldtk_handle: assets.load("dungeon.ldtk").into(), ..default() };
///     commands.spawn((world, LdtkNav::default().with_value("Walls", 1, Ground::Blocked)));
/// }
/// ```
#[derive(Component, Clone, Debug, Default, PartialEq, Reflect)]
#[type_path = "bevy_tilepath::editors::ldtk"]
#[require(NavMap)]
#[reflect(Component, Debug, Default, PartialEq)]
pub struct LdtkNav {
    layers: BTreeMap<String, BTreeMap<i32, Ground>>,
}

impl LdtkNav {
    /// Says what the cells with this value are, in an IntGrid layer. Unpainted cells have value 0.
    pub fn with_value(mut self, layer: impl Into<String>, value: i32, ground: Ground) -> Self {
        self.layers.entry(layer.into()).or_default().insert(value, ground);
        self
    }

    fn check_names(&self, project: &LdtkProject) {
        let int_grids =
            project.json_data().defs.layers.iter().filter(|layer| layer.purple_type == Type::IntGrid);
        let names = int_grids.clone().map(|layer| layer.identifier.as_str()).collect();
        warn_of_unknown("LDtk IntGrid layer", self.layers.keys().map(String::as_str), &names);
        if self.layers.is_empty() {
            warn!("An LdtkNav names no layer, so nothing is walkable. The IntGrid layers are {names:?}.");
        }
        for (layer, rules) in int_grids.filter_map(|layer| Some((layer, self.layers.get(&layer.identifier)?)))
        {
            let values: Vec<i32> = layer.int_grid_values.iter().map(|value| value.value).collect();
            for value in rules.keys().filter(|&value| *value != 0 && !values.contains(value)) {
                warn!(
                    "The LDtk layer {:?} has no value {value}. Those that exist are {values:?}.",
                    layer.identifier
                );
            }
        }
    }
}

pub(super) fn plugin(app: &mut App) {
    let schedule = app.world().resource::<PluginSchedule>().0;
    app.register_type::<LdtkNav>().add_systems(schedule, read_levels.before(TilePathSystems::ReadMaps));
}

fn read_levels(
    worlds: Query<(Entity, Ref<LdtkNav>, &LdtkProjectHandle, &Children)>,
    levels: Query<(&LevelIid, &Children)>,
    tilemaps: Query<(Entity, Ref<LayerMetadata>, &TileStorage, &Transform)>,
    cells: Query<&IntGridCell>,
    projects: Option<Res<Assets<LdtkProject>>>,
    mut checked: Local<Vec<Entity>>,
    mut commands: Commands,
) {
    checked.retain(|&world| worlds.contains(world));
    for (world, rules, handle, children) in &worlds {
        let Some(project) = projects.as_ref().and_then(|projects| projects.get(handle)) else { continue };
        if !checked.contains(&world) {
            checked.push(world);
            rules.check_names(project);
        }
        for ((level, layers), (name, values)) in levels
            .iter_many(children)
            .flatten()
            .flat_map(|level| rules.layers.iter().map(move |rule| (level, rule)))
        {
            // Tiles that overlap split a layer into several tilemaps. The lowest has every cell.
            let parts =
                tilemaps.iter_many(layers).flatten().filter(|(_, layer, ..)| layer.identifier == *name);
            let lowest = parts.min_by(|a, b| a.3.translation.z.total_cmp(&b.3.translation.z));
            let Some((tilemap, layer, storage, _)) =
                lowest.filter(|(_, layer, ..)| layer.is_added() || rules.is_added())
            else {
                continue;
            };
            // Plain ground must not cover what another layer says of its unpainted cells.
            let is_unsaid = rules.layers.values().all(|values| !values.contains_key(&0));
            let unpainted = values.get(&0).copied().or(is_unsaid.then_some(Ground::Cost(1)));
            commands
                .entity(tilemap)
                .try_insert(unpainted.into_iter().fold(NavLayer::of(world), NavLayer::with_empty_cells));

            // The file is read first, since a bundle that the game registers replaces `IntGridCell`.
            // Levels that are kept in files of their own have only that.
            let mut instances = project
                .get_raw_level_by_iid(level.get())
                .and_then(|level| level.layer_instances.as_ref())
                .into_iter()
                .flatten();
            let saved =
                instances.find(|instance| instance.iid == layer.iid).map(|instance| &instance.int_grid_csv);
            let size = storage.size;
            for (index, tile) in (0..).zip(storage.iter()).filter_map(|(index, tile)| Some((index, (*tile)?)))
            {
                let from_top = (size.y - 1 - index / size.x) * size.x + index % size.x;
                let value = saved
                    .and_then(|saved| saved.get(from_top as usize).copied())
                    .or(cells.get(tile).ok().map(|cell| cell.value));
                if let Some(&ground) = values.get(&value.unwrap_or(0)) {
                    mark_tile(commands.entity(tile), ground);
                }
            }
        }
    }
}
