//! Reads one Tiled map from its file.

use std::collections::BTreeSet;

use bevy::{
    ecs::{entity_disabling::Disabled, system::SystemParam},
    math::{DAffine2, DVec2},
    platform::collections::HashMap,
    prelude::*,
};
use bevy_ecs_tiled::prelude::{tiled::ObjectShape, *};

use super::{
    layers::{Inherited, first_tile, flatten},
    outline::{Outline, image_on_cell, image_on_object},
    pixel_grid::PixelGrid,
    properties,
    rules::TiledNav,
};
use crate::{
    map::{Cell, NavLayer, size_fault},
    sources::{
        editor::{FrameName, FrameWriter, Mark, Warnings},
        editor_grid::EditorGrid,
    },
};

/// What the loader has made of the files.
#[derive(SystemParam)]
pub(super) struct Spawned<'w, 's> {
    layers: Query<'w, 's, Option<&'static Children>, (With<TiledLayer>, Allow<Disabled>)>,
    tilemaps: Query<'w, 's, (Entity, &'static TiledTilesetId, &'static TileStorage), Allow<Disabled>>,
    objects: Query<'w, 's, (), (With<TiledObject>, Allow<Disabled>)>,
}

/// A map that is to be read.
#[derive(Clone, Copy)]
pub(super) struct Job<'a> {
    /// The entity with the rules and the `NavMap`.
    pub root: Entity,
    /// The one with the `TiledMap`.
    pub frame: Entity,
    pub revision: u32,
    pub file: &'a TiledMapAsset,
    pub storage: &'a TiledMapStorage,
    pub anchor: &'a TilemapAnchor,
    pub rules: &'a TiledNav,
}

struct Reader<'a, 'w, 's> {
    job: Job<'a>,
    grid: PixelGrid,
    writer: FrameWriter<'a, 'w, 's>,
    warnings: &'a mut Warnings,
}

impl<'a> Job<'a> {
    /// Tells whether the loader has spawned the map, so that it could be read.
    pub fn read(self, spawned: &Spawned, warnings: &'a mut Warnings, commands: &'a mut Commands) -> bool {
        let entity_of = |layer: &tiled::Layer| {
            self.storage.layer_entity(layer.id()).filter(|&entity| spawned.layers.contains(entity))
        };
        let Some(parent) = self.file.map.layers().find_map(|layer| entity_of(&layer)) else { return false };
        let layers = flatten(self.file.map.layers(), Inherited::default(), self.rules, warnings);
        let mut read = layers.iter().filter(|(_, inherited)| !inherited.is_left_out);
        let ground = read.clone().find_map(|(layer, _)| first_tile(&layer.as_tile_layer()?));
        let has_tiles = layers
            .iter()
            .any(|(layer, _)| layer.as_tile_layer().is_some_and(|tiles| first_tile(&tiles).is_some()));
        // A map of pictures and objects has no tiles to say where there is ground.
        let floor = if has_tiles { default() } else { Mark::default().reading() };
        let layer = NavLayer::of(self.root);
        // Only in a world do transforms place the maps.
        let layer = if self.frame == self.root { layer.with_origin(Cell::new(0, 0)) } else { layer };
        let editor_grid = self.editor_grid(ground.map(|tile| tile.get_tileset()));
        let writer =
            FrameWriter::begin(commands, self.name(), self.revision, editor_grid, layer, parent, floor);
        if size_fault(editor_grid.size).is_some() {
            return true;
        }

        let mut reader = Reader { job: self, grid: PixelGrid::new(self.file), writer, warnings };
        if reader.grid.is_drawn_otherwise() {
            reader.warnings.log(format!(
                "The hex map {:?} has an odd number of rows, so bevy_ecs_tiled shifts other rows than Tiled does. Its tiles are neighbours as they are drawn. Add a row.",
                self.file.map.source
            ));
        }
        let targets = reader.link_targets(&layers);
        for (layer, inherited) in &mut read {
            let Some(entity) = entity_of(layer) else { continue };
            if let Some(tiles) = layer.as_tile_layer() {
                reader.read_tiles(&layer.name, &tiles, entity, inherited.mark, spawned);
            } else if let Some(objects) = layer.as_object_layer() {
                let living = objects.objects().filter_map(|object| {
                    let entity = self.storage.object_entity(object.id())?;
                    spawned.objects.contains(entity).then_some((object, entity))
                });
                let living: Vec<_> = living.collect();
                reader.read_objects(&layer.name, &living, inherited);
                living
                    .iter()
                    .for_each(|(object, entity)| reader.read_links(&layer.name, object, *entity, &targets));
            }
        }
        true
    }

    fn name(&self) -> FrameName {
        FrameName { file: self.frame, level: String::new() }
    }

    /// `ground` is the tileset of the lowest tiles.
    fn editor_grid(&self, ground: Option<&tiled::Tileset>) -> EditorGrid {
        let (kind, size) = (tilemap_type_from_map(&self.file.map), self.file.tilemap_size);
        let spacing = grid_size_from_map(&self.file.map);
        // The loader anchors each tileset by its own tiles. Isometric and hex art is often taller than
        // its grid, which then lies under the ground's.
        let tile_size = match ground {
            Some(tileset) if kind != TilemapType::Square => {
                UVec2::new(tileset.tile_width, tileset.tile_height).as_vec2()
            }
            _ => spacing.into(),
        };
        let centre = match size_fault(size.into()) {
            None => self.anchor.as_offset(&size, &spacing, &tile_size.into(), &kind),
            Some(_) => Vec2::ZERO,
        };
        EditorGrid { frame: self.frame, kind, size: size.into(), spacing: spacing.into(), centre, rank: 0 }
    }
}

impl Reader<'_, '_, '_> {
    fn read_tiles(
        &mut self,
        name: &str,
        tiles: &tiled::TileLayer,
        layer: Entity,
        layer_mark: Mark,
        spawned: &Spawned,
    ) {
        let Job { file, rules, .. } = self.job;
        let children = spawned.layers.get(layer).ok().flatten().into_iter().flatten();
        let tilemaps: Vec<_> = spawned.tilemaps.iter_many(children).flatten().collect();
        tilemaps.iter().for_each(|&(tilemap, ..)| self.writer.add_tilemap(tilemap, layer_mark.ground()));
        let is_table_enough = layer_mark.ground().into_iter().collect::<Mark>() == layer_mark;

        let (mut known, mut cells) = (HashMap::new(), Vec::new());
        let (mut unknown, mut idle) = (BTreeSet::new(), BTreeSet::new());
        file.for_each_tile(tiles, |placed, data, position, _| {
            let (tileset, id, cell) = (placed.tileset_index(), placed.id(), UVec2::from(position));
            let Some(tile) = placed.get_tile() else { unknown.insert(id); return };
            if !position.within_map_bounds(&file.tilemap_size) {
                return self.warnings.log(format!(
                    "The Tiled layer {name:?} reaches beyond the layers that are in no group, where bevy_ecs_tiled ends an infinite map. Move it out of its group."
                ));
            }
            let (mark, shapes) = known.entry((tileset, id)).or_insert_with(|| {
                let shapes = rules.collisions.map_or_default(|_| Outline::of_collisions(&tile));
                (rules.mark_of_tile(&tile, id, name, self.warnings), shapes)
            });
            let mut mark = *mark;
            if let Some(ground) = rules.collisions
                && !shapes.is_empty()
            {
                let placing = image_on_cell(&tile, [data.flip_h, data.flip_v, data.flip_d], cell, &self.grid);
                let solid = Mark::default().with(ground);
                let mut taken: Vec<_> =
                    shapes.iter().flat_map(|shape| shape.moved(placing).readings(solid, true, &self.grid)).collect();
                idle.extend(taken.is_empty().then_some(id));
                // The tile says it of its own cell, so that it goes with the tile.
                if taken.extract_if(.., |taken| *taken == (cell, solid.reading())).count() > 0 {
                    mark = mark.with(ground);
                }
                cells.extend(taken);
            }
            // The loader spawns no tiles of a collection whose images differ in size.
            match tilemaps.iter().find(|tilemap| tilemap.1.0 as usize == tileset) {
                None => cells.push((cell, mark.within(layer_mark).reading())),
                Some((.., storage)) => {
                    if let Some(entity) = storage.checked_get(&position) {
                        self.writer.mark(entity, if is_table_enough { mark } else { mark.within(layer_mark) });
                    }
                }
            }
        });
        if !cells.is_empty() {
            let entity = self.writer.spawn(layer);
            self.writer.add_cells(entity, &cells);
        }
        if !unknown.is_empty() {
            self.warnings.log(format!(
                "The Tiled layer {name:?} has tiles with the ids {unknown:?}, which their tileset does not have. Their cells are empty."
            ));
        }
        if !idle.is_empty() {
            self.warnings.log(format!(
                "In the Tiled layer {name:?}, the collision shapes of the tiles {idle:?} cover the centre of no cell, and are ignored."
            ));
        }
    }

    /// Each object is a layer of its own, so that it takes its cells along when it is despawned.
    fn read_objects(&mut self, name: &str, objects: &[(tiled::Object, Entity)], layer: &Inherited) {
        let (rules, mut marked, mut idle) = (self.job.rules, Vec::new(), Vec::new());
        for (object, entity) in
            objects.iter().filter(|(object, _)| !matches!(object.shape, ObjectShape::Text { .. }))
        {
            let describe = || format!("the object {} in the layer {name:?}", object.id());
            let own = rules.mark_of(&object.properties, describe, self.warnings);
            let tile = object.get_tile().and_then(|placed| Some((placed.get_tile()?, placed.id())));
            let of_tile =
                tile.as_ref().map_or_default(|(tile, id)| rules.mark_of_tile(tile, *id, name, self.warnings));
            let (mut mark, mut shapes) = (own.within(of_tile).within(layer.mark), vec![self.outline(object)]);
            if let Some(((tile, _), ground)) = tile.zip(rules.collisions)
                && let collisions = Outline::of_collisions(&tile)
                && !collisions.is_empty()
            {
                let placing = image_on_object(object, &tile, &self.grid);
                shapes = collisions.iter().map(|shape| shape.moved(placing)).collect();
                mark = own.within(of_tile.with(ground));
            }
            if mark.is_silent() {
                continue;
            }
            let shapes = shapes.iter().map(|shape| shape.moved(DAffine2::from_translation(layer.offset)));
            let cells = shapes.flat_map(|shape| {
                // A point among walls is more often a marker than a wall, unless it says so itself.
                if shape.is_point() && !own.is_silent() {
                    self.grid.tile_at(shape.middle()).map(|tile| (tile, mark.reading())).into_iter().collect()
                } else {
                    shape.readings(mark, false, &self.grid)
                }
            });
            let cells: Vec<_> = cells.collect();
            idle.extend(cells.is_empty().then(|| object.id()));
            marked.push(((mark.is_blocked, mark.cost.map(|cost| cost.0)), *entity, cells));
        }
        // Where the objects of one layer overlap, the worst is on top.
        marked.sort_by_key(|&(badness, ..)| badness);
        marked.iter().for_each(|(_, entity, cells)| self.writer.add_cells(*entity, cells));
        if !idle.is_empty() {
            self.warnings.log(format!(
                "In the Tiled layer {name:?}, the objects {idle:?} cover the centre of no cell, and are ignored."
            ));
        }
    }

    fn outline(&self, object: &tiled::Object) -> Outline {
        match object.get_tile().and_then(|placed| placed.get_tile()) {
            Some(tile) => Outline::of_image(&tile).moved(image_on_object(object, &tile, &self.grid)),
            None => Outline::of(object, self.grid.projection),
        }
    }

    /// The middle of each object, by its id.
    fn link_targets(&self, layers: &[(tiled::Layer, Inherited)]) -> HashMap<u32, DVec2> {
        let mut targets = HashMap::new();
        if !self.job.rules.links.is_empty() {
            for (layer, inherited) in layers {
                let objects = layer.as_object_layer().into_iter().flat_map(|objects| objects.objects());
                targets.extend(
                    objects.map(|object| (object.id(), self.outline(&object).middle() + inherited.offset)),
                );
            }
        }
        targets
    }

    fn read_links(
        &mut self,
        layer: &str,
        object: &tiled::Object,
        entity: Entity,
        targets: &HashMap<u32, DVec2>,
    ) {
        let mut links = Vec::new();
        for (name, &rule) in &self.job.rules.links {
            let Some(value) = properties::find(&object.properties, name) else { continue };
            let mut warn = |cause: String| {
                let id = object.id();
                self.warnings.log(format!("The {name:?} of the object {id} in the Tiled layer {layer:?} makes no link, since {cause}."));
            };
            let Some(ids) = properties::references(value) else {
                warn(format!("it is {value:?}, and no object reference"));
                continue;
            };
            for id in ids {
                match [object.id(), id].map(|id| targets.get(&id).map(|&middle| self.grid.tile_at(middle))) {
                    [Some(Some(from)), Some(Some(to))] => {
                        links.push((rule, [from, to].map(|tile| (self.job.name(), tile.into()))));
                    }
                    [_, None] => warn(format!("there is no object {id}")),
                    _ => warn("one of its ends is off the map".into()),
                }
            }
        }
        self.writer.add_links(entity, links);
    }
}
