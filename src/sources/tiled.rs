//! Walkability from maps that `bevy_ecs_tiled` has spawned.

use std::collections::{BTreeMap, BTreeSet};

use bevy::prelude::*;
use bevy_ecs_tiled::prelude::{tiled, *};

use super::marking::{mark_tile, warn_of_unknown};
use crate::{
    map::{Cell, Ground, NavLayer, NavMap, Terrain},
    schedule::{PluginSchedule, TilePathSystems},
};

/// Makes a Tiled map walkable. Put it beside the `TiledMap`, or beside a `TiledWorld`.
///
/// Each tile layer becomes a [`NavLayer`], again after every reload. On a `TiledMap`, cells are the
/// tiles' `TilePos`. A tile is described by its properties in the tileset, then by its id, or else
/// by its layer:
///
/// | Property | Type | Effect |
/// |---|---|---|
/// | `blocked` | bool | [`Blocked`](crate::Blocked) if true, and open if false |
/// | `cost` | int | [`TileCost`](crate::TileCost) |
/// | `terrain` | int | [`Terrain`] |
///
/// The rules are read when the map is spawned or reloaded.
///
/// ```
/// # use bevy::prelude::*;
/// # use bevy_ecs_tiled::prelude::*;
/// # use bevy_tilepath::prelude::*;
/// fn spawn_map(mut commands: Commands, assets: Res<AssetServer>) {
///     let rules = TiledNav::default().with_layer("Walls", Ground::Blocked);
///     commands.spawn((TiledMap(assets.load("village.tmx")), rules));
/// }
/// ```
#[derive(Component, Clone, Debug, Default, PartialEq, Reflect)]
#[type_path = "bevy_tilepath::editors::tiled"]
#[require(NavMap)]
#[reflect(Component, Debug, Default, PartialEq)]
pub struct TiledNav {
    /// `None` leaves a layer out.
    layers: BTreeMap<String, Option<Ground>>,
    properties: BTreeMap<String, Ground>,
    /// By the tileset's name, and then the tile's id.
    tiles: BTreeMap<String, BTreeMap<u32, Ground>>,
}

impl TiledNav {
    /// Says what the tiles of a layer are, or those of all layers in a group.
    pub fn with_layer(mut self, name: impl Into<String>, ground: Ground) -> Self {
        self.layers.insert(name.into(), Some(ground));
        self
    }

    /// Leaves out a layer, or a group, such as roofs or a backdrop.
    pub fn without_layer(mut self, name: impl Into<String>) -> Self {
        self.layers.insert(name.into(), None);
        self
    }

    /// Says what a tile is that has a property of this name, unless that is a bool and false.
    pub fn with_property(mut self, name: impl Into<String>, ground: Ground) -> Self {
        self.properties.insert(name.into(), ground);
        self
    }

    /// Says what the tiles with these ids in a tileset are, unless their properties do.
    ///
    /// Prefer it to [`NavMap::with_textures`], since a texture index does not tell the tilesets apart,
    /// and in a collection of images is not the tile's id.
    pub fn with_tile_ids(
        mut self,
        tileset: impl Into<String>,
        ids: impl IntoIterator<Item = u32>,
        ground: Ground,
    ) -> Self {
        self.tiles.entry(tileset.into()).or_default().extend(ids.into_iter().map(|id| (id, ground)));
        self
    }

    fn mark(&self, mut entity: EntityCommands, tileset: &tiled::Tileset, id: u32) {
        let Some(tile) = tileset.get_tile(id) else { return };
        let mut grounds = self.grounds(&tile.properties).peekable();
        let by_id = self.tiles.get(&tileset.name).and_then(|tiles| tiles.get(&id)).copied();
        let by_id = if grounds.peek().is_none() { by_id } else { None };
        grounds.chain(by_id).for_each(|ground| mark_tile(entity.reborrow(), ground));
    }

    fn grounds<'a>(&'a self, properties: &'a tiled::Properties) -> impl Iterator<Item = Ground> + 'a {
        use tiled::PropertyValue::{BoolValue, IntValue};
        let is_set =
            |(name, _): &(&String, _)| properties.get(*name).is_some_and(|value| *value != BoolValue(false));
        let built_in =
            ["cost", "terrain", "blocked"].into_iter().filter(|name| !self.properties.contains_key(*name));
        let built_in = built_in.filter_map(|name| match (name, properties.get(name)?) {
            ("blocked", &BoolValue(blocked)) => Some(if blocked { Ground::Blocked } else { Ground::Cost(1) }),
            ("cost", &IntValue(cost @ 1..=255)) => Some(Ground::Cost(cost as u8)),
            ("terrain", &IntValue(terrain @ 0..=255)) => Some(Ground::Terrain(Terrain(terrain as u8))),
            (_, value) => {
                warn_once!("The tile property {name:?} is ignored, since it is {value:?}. `blocked` takes a bool, `cost` an int from 1 to 255, and `terrain` one from 0 to 255.");
                None
            }
        });
        self.properties.iter().filter(is_set).map(|(_, &ground)| ground).chain(built_in)
    }

    fn check_names(&self, maps: &[&tiled::Map]) {
        let mut groups: Vec<tiled::Layer> = maps.iter().flat_map(|map| map.layers()).collect();
        let mut layers = Vec::new();
        while let Some(layer) = groups.pop() {
            groups.extend(
                layer.as_group_layer().into_iter().flat_map(|group| group.layers().collect::<Vec<_>>()),
            );
            layers.push(layer.name.clone());
        }
        warn_of_unknown(
            "Tiled layer",
            self.layers.keys().map(String::as_str),
            &layers.iter().map(String::as_str).collect(),
        );
        let tiles = maps.iter().flat_map(|map| map.tilesets()).flat_map(|tileset| tileset.tiles());
        let properties: BTreeSet<String> =
            tiles.flat_map(|(_, tile)| tile.properties.keys().cloned().collect::<Vec<_>>()).collect();
        warn_of_unknown(
            "Tiled tile property",
            self.properties.keys().map(String::as_str),
            &properties.iter().map(String::as_str).collect(),
        );
        let tilesets = maps.iter().flat_map(|map| map.tilesets()).map(|tileset| tileset.name.as_str());
        warn_of_unknown("Tiled tileset", self.tiles.keys().map(String::as_str), &tilesets.collect());
    }
}

pub(super) fn plugin(app: &mut App) {
    let schedule = app.world().resource::<PluginSchedule>().0;
    app.register_type::<TiledNav>().add_systems(schedule, read_layers.before(TilePathSystems::ReadMaps));
}

fn read_layers(
    tilemaps: Query<(Entity, Ref<TiledTilemap>, &TiledMapReference, &TiledTilesetId, &TileStorage)>,
    rules: Query<(Entity, Ref<TiledNav>)>,
    maps: Query<&TiledMap>,
    layers: Query<&TiledName, With<TiledLayer>>,
    tiles: Query<&TiledTileId>,
    parents: Query<&ChildOf>,
    assets: Option<Res<Assets<TiledMapAsset>>>,
    mut commands: Commands,
) {
    let Some(assets) = assets else { return };
    for (root, rules) in &rules {
        let mut files: Vec<&tiled::Map> = Vec::new();
        for (tilemap, marker, reference, tileset, storage) in &tilemaps {
            if !(marker.is_added() || rules.is_added())
                || !parents.iter_ancestors(tilemap).any(|ancestor| ancestor == root)
            {
                continue;
            }
            let Some(file) =
                maps.get(reference.0).ok().and_then(|map| assets.get(&map.0)).map(|asset| &asset.map)
            else {
                continue;
            };
            files.extend((!files.iter().any(|&known| std::ptr::eq(known, file))).then_some(file));

            let names = parents.iter_ancestors(tilemap).filter_map(|ancestor| layers.get(ancestor).ok());
            let mut layer = match names.filter_map(|name| rules.layers.get(&name.0)).next() {
                Some(None) => continue,
                Some(&Some(ground)) => NavLayer::of(root).with_tiles(ground),
                None => NavLayer::of(root),
            };
            // Offsets in Tiled raise or nudge the art. Only in a world do transforms place the tiles.
            if reference.0 == root {
                layer = layer.with_origin(Cell::new(0, 0));
            }
            commands.entity(tilemap).try_insert(layer);

            let tileset = file.tilesets().get(tileset.0 as usize);
            for &entity in storage.iter().flatten() {
                if let Some((id, tileset)) = tiles.get(entity).ok().zip(tileset) {
                    rules.mark(commands.entity(entity), tileset, id.0);
                }
            }
        }
        if !files.is_empty() {
            rules.check_names(&files);
        }
    }
}
