//! What a game says about the things in its Tiled maps.

use std::collections::BTreeMap;

use bevy::prelude::*;
use bevy_ecs_tiled::prelude::tiled;

use super::properties;
use crate::{
    map::{Ground, NavMap, Terrain},
    sources::editor::{LinkRule, Mark, Progress, Warnings, is_same_name, rule_for},
};

/// Makes a Tiled map walkable. Put it beside the `TiledMap`, or beside a `TiledWorld`.
///
/// Layers stack as they do in the editor, and lie on its grid wherever their art is drawn. On a
/// `TiledMap`, cells are the tiles' `TilePos`. An object covers the cells whose centres are under it,
/// until it is despawned. A blocked line closes the edges that it runs along.
///
/// A tile or an object is described by its properties, then by its tile's id, or else by its layer.
/// These properties are read without being named, in any letter case, as text or as numbers:
///
/// | Property | Value | Effect |
/// |---|---|---|
/// | `blocked` | true or false | [`Blocked`](crate::Blocked) if true, and open if false |
/// | `cost` | 1 to 255 | [`TileCost`](crate::TileCost) |
/// | `terrain` | 0 to 255 | [`Terrain`] |
///
/// The map is read when it is spawned or reloaded, and again when these rules change.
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
#[require(NavMap, Progress<TiledNav>)]
#[reflect(Component, Debug, Default, PartialEq)]
pub struct TiledNav {
    /// `None` leaves a layer out.
    pub(super) layers: BTreeMap<String, Option<Ground>>,
    pub(super) properties: BTreeMap<String, Ground>,
    /// By the tileset's name, and then the tile's id.
    pub(super) tiles: BTreeMap<String, BTreeMap<u32, Ground>>,
    #[reflect(default)]
    pub(super) collisions: Option<Ground>,
    #[reflect(default)]
    pub(super) links: BTreeMap<String, LinkRule>,
}

impl TiledNav {
    /// Says what the tiles or the objects of a layer are, or those of all layers in a group.
    pub fn with_layer(mut self, name: impl Into<String>, ground: Ground) -> Self {
        self.layers.insert(name.into(), Some(ground));
        self
    }

    /// Leaves out a layer, or a group, such as roofs or a backdrop.
    pub fn without_layer(mut self, name: impl Into<String>) -> Self {
        self.layers.insert(name.into(), None);
        self
    }

    /// Says what a tile, an object or a layer is that has a property of this name, unless its value
    /// is false or 0.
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

    /// Says what the cells under the collision shapes of tiles are, in tile layers and as objects.
    pub fn with_tile_collisions(self, ground: Ground) -> Self {
        Self { collisions: Some(ground), ..self }
    }

    /// Makes a one-way [`Link`](crate::Link) of each object property of this name: a door, a ladder or a
    /// teleporter. It leads from the middle of the object to that of the one it refers to, and is put
    /// on the object's entity. `cost` is the whole cost of taking it.
    pub fn with_link(mut self, name: impl Into<String>, cost: u32) -> Self {
        self.links.insert(name.into(), LinkRule { cost, two_way: false });
        self
    }

    /// As [`Self::with_link`], for links that lead back too.
    pub fn with_two_way_link(mut self, name: impl Into<String>, cost: u32) -> Self {
        self.links.insert(name.into(), LinkRule { cost, two_way: true });
        self
    }

    /// What a tile's properties say, or else its id.
    pub(super) fn mark_of_tile(
        &self,
        tile: &tiled::Tile,
        id: u32,
        layer: &str,
        warnings: &mut Warnings,
    ) -> Mark {
        let tileset = &tile.tileset().name;
        let describe = || format!("the tile {id} of {tileset:?} in the layer {layer:?}");
        let mark = self.mark_of(&tile.properties, describe, warnings);
        let by_id = rule_for(&self.tiles, tileset).and_then(|tiles| tiles.get(&id).copied());
        if mark.is_silent() { by_id.into_iter().collect() } else { mark }
    }

    /// What some properties say. `owner` describes the thing that has them.
    pub(super) fn mark_of(
        &self,
        found: &tiled::Properties,
        owner: impl Fn() -> String,
        warnings: &mut Warnings,
    ) -> Mark {
        let is_set =
            |name| properties::find(found, name).is_some_and(|value| properties::truth(value) != Some(false));
        let mut mark: Mark =
            self.properties.iter().filter(|(name, _)| is_set(name)).map(|(_, &ground)| ground).collect();
        for (name, takes) in [
            ("cost", "a whole number from 1 to 255"),
            ("terrain", "a whole number from 0 to 255"),
            ("blocked", "true or false"),
        ] {
            let Some(value) = properties::find(found, name) else { continue };
            if self.properties.keys().any(|named| is_same_name(name, named)) {
                continue;
            }
            let number = properties::whole_number(value).and_then(|number| u8::try_from(number).ok());
            match (name, number, properties::truth(value)) {
                ("cost", Some(cost @ 1..), _) => mark = mark.with(Ground::Cost(cost)),
                ("terrain", Some(terrain), _) => mark = mark.with(Ground::Terrain(Terrain(terrain))),
                ("blocked", _, Some(true)) => mark = mark.with(Ground::Blocked),
                ("blocked", _, Some(false)) => mark = mark.with(Ground::Cost(1)),
                _ => warnings.log(format!(
                    "The Tiled property {name:?} of {} is ignored, since it is {value:?}. It takes {takes}.",
                    owner()
                )),
            }
        }
        mark
    }
}
