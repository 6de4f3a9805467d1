//! Warns of each rule that matches nothing, and of levels that do not lie as the editor shows them.

use bevy::prelude::*;
use bevy_ecs_ldtk::{ldtk::Type, prelude::*};

use super::rules::LdtkNav;
use crate::sources::editor::{Warnings, rule_for};

pub(super) fn check_rules(rules: &LdtkNav, project: &LdtkProject, warnings: &mut Warnings) {
    let definitions = &project.json_data().defs;
    let int_grids = definitions.layers.iter().filter(|layer| layer.purple_type == Type::IntGrid);
    let names = int_grids.clone().map(|layer| layer.identifier.clone()).collect();
    warnings.check_names("LDtk IntGrid layer", rules.layers.keys(), &names);
    if *rules == LdtkNav::default() {
        warnings.log(format!(
            "An LdtkNav names no layer, so nothing is walkable. The IntGrid layers are {names:?}."
        ));
    }
    for layer in int_grids {
        let (name, values) = (&layer.identifier, layer.int_grid_values.iter().map(|value| value.value));
        let values: Vec<i32> = values.collect();
        let named = rule_for(&rules.layers, name).into_iter().flat_map(|rules| rules.keys());
        for value in named.filter(|&value| *value != 0 && !values.contains(value)) {
            warnings.log(format!(
                "The LDtk layer {name:?} has no value {value}. Those that exist are {values:?}."
            ));
        }
    }
    let entities = definitions.entities.iter().map(|entity| entity.identifier.clone());
    warnings.check_names("LDtk entity", rules.entities.keys(), &entities.collect());
    let fields = definitions.entities.iter().flat_map(|entity| &entity.field_defs);
    let references = fields.filter(|field| field.field_definition_type.contains("EntityRef"));
    let references = references.map(|field| field.identifier.clone()).collect();
    warnings.check_names("LDtk entity reference field", rules.links.keys(), &references);
}

/// Takes the offset between two levels of one map, and the layer that gives them their grid.
pub(super) fn check_placing(apart: Vec2, grid: &LayerInstance, warnings: &mut Warnings) {
    let (name, size) = (&grid.identifier, grid.grid_size);
    if apart == Vec2::ZERO {
        warnings.log(format!(
            "LDtk levels are spawned on top of each other, so their {name:?} layers are merged. Spawn them with `LevelSpawnBehavior::UseWorldTranslation`."
        ));
    } else if apart % size as f32 != Vec2::ZERO {
        warnings.log(format!(
            "LDtk levels do not line up on the {size} px grid of the layer {name:?}, so their cells are moved to the nearest that do."
        ));
    }
}
