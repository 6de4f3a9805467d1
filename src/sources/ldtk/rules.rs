//! What a game says about the things in its LDtk project.

use std::collections::BTreeMap;

use bevy::prelude::*;
use bevy_ecs_ldtk::{
    ldtk::{Level, Type},
    prelude::*,
};

use super::floors::Floors;
use crate::{
    map::{Ground, NavMap},
    sources::editor::{LinkRule, Progress, rule_for},
};

/// Makes an LDtk world walkable, by its IntGrid values and its entities. Put it beside the
/// `LdtkWorldBundle`.
///
/// A cell whose value is not named is plain ground, whatever is painted over it. Levels that touch
/// are one walkable world, provided that they are spawned with
/// `LevelSpawnBehavior::UseWorldTranslation`.
///
/// Levels at different depths, or in a linear layout, are separate maps. The first to be spawned is on
/// this entity's [`NavMap`], and those that are spawned beside it are on copies. Each level, and each
/// of its entities, is given the [`OnMap`](crate::OnMap) that names its map.
///
/// A level is read when it is spawned or reloaded, and again when these rules change.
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
#[require(NavMap, Progress<LdtkNav>, Floors)]
#[reflect(Component, Debug, Default, PartialEq)]
pub struct LdtkNav {
    pub(super) layers: BTreeMap<String, BTreeMap<i32, Ground>>,
    #[reflect(default)]
    pub(super) entities: BTreeMap<String, Ground>,
    #[reflect(default)]
    pub(super) links: BTreeMap<String, LinkRule>,
}

impl LdtkNav {
    /// Says what the cells with this value are, in an IntGrid layer. Unpainted cells have value 0.
    pub fn with_value(mut self, layer: impl Into<String>, value: i32, ground: Ground) -> Self {
        self.layers.entry(layer.into()).or_default().insert(value, ground);
        self
    }

    /// Says what the cells under each entity of this name are. The entity is given a
    /// [`Footprint`](crate::Footprint) of its size, so the cells follow it when it moves or goes.
    pub fn with_entity(mut self, name: impl Into<String>, ground: Ground) -> Self {
        self.entities.insert(name.into(), ground);
        self
    }

    /// Makes a one-way [`Link`](crate::Link) of each entity reference field of this name: a door, a ladder or a
    /// teleporter. It leads from the middle of the entity to that of the one it refers to, in any
    /// level that is spawned, and is put on the entity. `cost` is the whole cost of taking it.
    pub fn with_link(mut self, name: impl Into<String>, cost: u32) -> Self {
        self.links.insert(name.into(), LinkRule { cost, two_way: false });
        self
    }

    /// As [`Self::with_link`], for links that lead back too.
    pub fn with_two_way_link(mut self, name: impl Into<String>, cost: u32) -> Self {
        self.links.insert(name.into(), LinkRule { cost, two_way: true });
        self
    }

    pub(super) fn values_of(&self, layer: &LayerInstance) -> Option<&BTreeMap<i32, Ground>> {
        if layer.layer_instance_type == Type::IntGrid {
            rule_for(&self.layers, &layer.identifier)
        } else {
            None
        }
    }

    /// The layer whose cells are those of the map: the finest that is named, or that of the entities
    /// if the rules are only for them.
    pub(super) fn grid_of<'a>(&self, level: &'a Level) -> Option<&'a LayerInstance> {
        let is_for_entities = self.layers.is_empty() && *self != Self::default();
        let is_read = |layer: &&LayerInstance| {
            self.values_of(layer).is_some() || is_for_entities && layer.layer_instance_type == Type::Entities
        };
        level.layer_instances.iter().flatten().filter(is_read).min_by_key(|layer| layer.grid_size)
    }
}
