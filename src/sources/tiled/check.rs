//! Warns of each rule that matches nothing.

use std::collections::BTreeSet;

use bevy_ecs_tiled::prelude::tiled::{self, LayerType};

use super::{layers::first_tile, rules::TiledNav};
use crate::sources::editor::{Warnings, is_same_name, rule_for};

/// The names in some files.
#[derive(Default)]
struct Names {
    layers: BTreeSet<String>,
    /// Those with a tile or an object.
    filled_layers: BTreeSet<String>,
    properties: BTreeSet<String>,
    object_properties: BTreeSet<String>,
}

impl Names {
    /// Tells whether the layer holds a tile or an object.
    fn add(&mut self, layer: tiled::Layer) -> bool {
        let is_filled = match layer.layer_type() {
            LayerType::Tiles(tiles) => first_tile(&tiles).is_some(),
            LayerType::Objects(objects) => {
                let keys = objects.object_data().iter().flat_map(|object| object.properties.keys());
                self.object_properties.extend(keys.cloned());
                !objects.object_data().is_empty()
            }
            LayerType::Group(group) => group.layers().fold(false, |any, layer| self.add(layer) | any),
            LayerType::Image(_) => false,
        };
        self.properties.extend(layer.properties.keys().cloned());
        self.filled_layers.extend(is_filled.then(|| layer.name.clone()));
        self.layers.insert(layer.name.clone());
        is_filled
    }
}

pub(super) fn check_rules(rules: &TiledNav, maps: &[&tiled::Map], warnings: &mut Warnings) {
    let mut names = Names::default();
    maps.iter().flat_map(|map| map.layers()).for_each(|layer| _ = names.add(layer));
    let tilesets = || maps.iter().flat_map(|map| map.tilesets());
    let tiles = || tilesets().flat_map(|tileset| tileset.tiles());
    tiles().for_each(|(_, tile)| names.properties.extend(tile.properties.keys().cloned()));
    names.properties.extend(names.object_properties.iter().cloned());

    warnings.check_names("Tiled layer", rules.layers.keys(), &names.layers);
    for name in names.layers.difference(&names.filled_layers) {
        if let Some(Some(_)) = rule_for(&rules.layers, name) {
            warnings.log(format!(
                "The Tiled layer {name:?} has no tiles and no objects, so its rule does nothing."
            ));
        }
    }
    warnings.check_names("Tiled property", rules.properties.keys(), &names.properties);
    warnings.check_names("Tiled object property", rules.links.keys(), &names.object_properties);
    warnings.check_names(
        "Tiled tileset",
        rules.tiles.keys(),
        &tilesets().map(|tileset| tileset.name.clone()).collect(),
    );
    for (name, ids) in &rules.tiles {
        let named: Vec<_> = tilesets().filter(|tileset| is_same_name(name, &tileset.name)).collect();
        let is_missing = |&&id: &&u32| named.iter().all(|tileset| tileset.get_tile(id).is_none());
        if !named.is_empty()
            && let Some(id) = ids.keys().find(is_missing)
        {
            warnings.log(format!("The Tiled tileset {name:?} has no tile with the id {id}."));
        }
    }
    if rules.collisions.is_some() && tiles().all(|(_, tile)| tile.collision.is_none()) {
        warnings.log("No Tiled tile has a collision shape, so `with_tile_collisions` does nothing.".into());
    }
}
