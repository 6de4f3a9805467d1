//! Reads one LDtk level from its file.

use bevy::{
    ecs::{entity_disabling::Disabled, system::SystemParam},
    platform::collections::HashMap,
    prelude::*,
};
use bevy_ecs_ldtk::{
    ldtk::{Level, ReferenceToAnEntityInstance},
    prelude::*,
};
use bevy_ecs_tilemap::prelude::*;

use super::{project::Project, rules::LdtkNav};
use crate::{
    map::{Cell, Footprint, NavLayer, OnMap, Reading, Word, size_fault},
    sources::{
        editor::{FrameName, FrameWriter, LinkEnd, Mark, Warnings, rule_for},
        editor_grid::EditorGrid,
    },
};

/// What the loader has made of the files.
#[derive(SystemParam)]
pub(super) struct Spawned<'w, 's> {
    children: Query<'w, 's, &'static Children, Allow<Disabled>>,
    layers: Query<'w, 's, (Entity, &'static LayerMetadata, Option<&'static TileStorage>), Allow<Disabled>>,
    entities: Query<'w, 's, (Entity, &'static EntityIid), Allow<Disabled>>,
}

impl Spawned<'_, '_> {
    fn children_of(&self, parent: Entity) -> impl Iterator<Item = Entity> {
        self.children.get(parent).into_iter().flatten().copied()
    }

    /// Tiles that overlap split a layer into several tilemaps. The first has every painted cell.
    fn layer(&self, level: Entity, layer: &LayerInstance) -> Option<(Entity, Option<&TileStorage>)> {
        let mut parts = self.layers.iter_many(self.children_of(level)).flatten();
        parts.find(|(_, part, _)| part.iid == layer.iid).map(|(entity, _, storage)| (entity, storage))
    }
}

/// A level that is to be read.
#[derive(Clone, Copy)]
pub(super) struct Job<'a> {
    pub world: Entity,
    pub map: Entity,
    /// The level's entity.
    pub frame: Entity,
    pub revision: u32,
    pub project: Project<'a>,
    pub level: &'a Level,
    /// No other level shares its map.
    pub is_alone: bool,
    pub rules: &'a LdtkNav,
}

impl Job<'_> {
    pub fn read(self, spawned: &Spawned, warnings: &mut Warnings, commands: &mut Commands) {
        let Self { map, frame, revision, .. } = self;
        let grid = self.rules.grid_of(self.level);
        let (size, spacing) = grid
            .map_or((UVec2::ONE, Vec2::ONE), |grid| (cell_counts(grid), Vec2::splat(grid.grid_size as f32)));
        let editor_grid =
            EditorGrid { frame, kind: TilemapType::Square, size, spacing, centre: spacing / 2.0, rank: 0 };
        let layer =
            if self.is_alone { NavLayer::of(map).with_origin(Cell::new(0, 0)) } else { NavLayer::of(map) };
        let floor = grid.map_or_default(|_| Mark::default().reading());
        let mut writer = FrameWriter::begin(
            commands,
            self.name_of(self.level),
            revision,
            editor_grid,
            layer,
            frame,
            floor,
        );
        writer.give(frame, OnMap(map));
        let Some(grid) = grid else { return };
        if size_fault(size).is_some() {
            return;
        }
        // The file lists its layers from the top down.
        for layer in self.level.layer_instances.iter().flatten().rev() {
            self.read_values(layer, grid, spawned, &mut writer, warnings);
            self.read_entities(layer, grid, spawned, &mut writer, warnings);
        }
    }

    fn name_of(&self, level: &Level) -> FrameName {
        FrameName { file: self.world, level: level.iid.clone() }
    }

    fn read_values(
        &self,
        layer: &LayerInstance,
        grid: &LayerInstance,
        spawned: &Spawned,
        writer: &mut FrameWriter,
        warnings: &mut Warnings,
    ) {
        let Some(grounds) = self.rules.values_of(layer) else { return };
        if layer.int_grid_csv.len() as i64 != i64::from(layer.c_wid) * i64::from(layer.c_hei) {
            return warnings.log(format!(
                "The LDtk layer {:?} of the level {:?} is ignored, since it has {} values for {} by {} cells.",
                layer.identifier, self.level.identifier, layer.int_grid_csv.len(), layer.c_wid, layer.c_hei
            ));
        }
        // A tile of a coarser layer lies over several cells, so it cannot speak for one.
        let tilemap = if layer.grid_size == grid.grid_size { spawned.layer(self.frame, layer) } else { None };
        let unpainted =
            grounds.get(&0).map(|&ground| Reading { word: Word::unpainted(ground.into()), ..default() });
        let (size, mut cells) = (cell_counts(grid), Vec::new());
        for tile in (0..size.y).flat_map(|y| (0..size.x).map(move |x| UVec2::new(x, y))) {
            let pixel = (UVec2::new(tile.x, size.y - 1 - tile.y).as_vec2() + 0.5) * grid.grid_size as f32;
            let cell = (pixel / layer.grid_size as f32).as_uvec2();
            let index = cell.y as usize * layer.c_wid as usize + cell.x as usize;
            let value = layer.int_grid_csv.get(index).copied().unwrap_or(0);
            let entity = tilemap.and_then(|(_, storage)| storage?.checked_get(&tile.into()));
            let reading = match (value, grounds.get(&value), entity) {
                (0, ..) => unpainted,
                (_, None, _) => None,
                (_, Some(&ground), None) => Some(Mark::default().with(ground).reading()),
                (_, Some(&ground), Some(entity)) => {
                    writer.mark(entity, Mark::default().with(ground));
                    // This is what is left if the game despawns the tile.
                    unpainted
                }
            };
            cells.extend(reading.map(|reading| (tile, reading)));
        }
        if !cells.is_empty() {
            let entity = writer.spawn(self.frame);
            writer.add_cells(entity, &cells);
        }
        if let Some((tilemap, _)) = tilemap {
            writer.add_tilemap(tilemap, None);
        }
    }

    fn read_entities(
        &self,
        layer: &LayerInstance,
        grid: &LayerInstance,
        spawned: &Spawned,
        writer: &mut FrameWriter,
        warnings: &mut Warnings,
    ) {
        if layer.entity_instances.is_empty() {
            return;
        }
        let parent = spawned.layer(self.frame, layer).map(|(parent, _)| parent);
        // The loader moves a `Worldly` entity up to the world.
        let children = parent.into_iter().chain([self.world]).flat_map(|parent| spawned.children_of(parent));
        let entities: HashMap<&str, Entity> = spawned
            .entities
            .iter_many(children)
            .flatten()
            .map(|(entity, iid)| (iid.as_str(), entity))
            .collect();
        for instance in &layer.entity_instances {
            let mut warn = |cause: &str| {
                let (name, layer, level) = (&instance.identifier, &layer.identifier, &self.level.identifier);
                warnings
                    .log(format!("A {name:?} in the LDtk layer {layer:?} of the level {level:?} {cause}."));
            };
            let ground = rule_for(&self.rules.entities, &instance.identifier);
            let mut links = Vec::new();
            for field in &instance.field_instances {
                let Some(&rule) = rule_for(&self.rules.links, &field.identifier) else { continue };
                for reference in references(&field.value).iter().flatten() {
                    match self.end_at(self.level, layer, instance).zip(self.end_of(reference)) {
                        Some(ends) => links.push((rule, ends.into())),
                        None => warn("makes no link, since one of its ends is missing or outside its level"),
                    }
                }
            }
            let Some(&entity) = entities.get(instance.iid.as_str()) else {
                if parent.is_none() && (ground.is_some() || !links.is_empty()) {
                    warn("is ignored, since `LdtkSettings` excludes its layer");
                }
                continue;
            };
            writer.give(entity, OnMap(self.map));
            writer.add_links(entity, links);
            let Some(&ground) = ground else { continue };
            // It is as large as the cells whose centres it covers.
            let bounds = bounds(layer, instance);
            let [first, end] =
                [bounds.min, bounds.max].map(|corner| (corner / grid.grid_size as f32 - 0.5).ceil());
            match (end - first).max(Vec2::ONE).as_uvec2().to_array().map(u8::try_from) {
                [Ok(width), Ok(height)] => {
                    writer.give(entity, Footprint::new(width, height));
                    writer.mark(entity, Mark::default().with(ground));
                }
                _ => warn("is ignored, since it is more than 255 cells across"),
            }
        }
    }

    fn end_of(&self, reference: &ReferenceToAnEntityInstance) -> Option<LinkEnd> {
        let level = self.project.level(&reference.level_iid)?;
        level.layer_instances.iter().flatten().find_map(|layer| {
            let instance =
                layer.entity_instances.iter().find(|instance| instance.iid == reference.entity_iid)?;
            self.end_at(level, layer, instance)
        })
    }

    /// The tile under the middle of an entity.
    fn end_at(&self, level: &Level, layer: &LayerInstance, instance: &EntityInstance) -> Option<LinkEnd> {
        let grid = self.rules.grid_of(level)?;
        let cell = (bounds(layer, instance).center() / grid.grid_size as f32).floor().as_ivec2();
        let tile = TilePos::from_i32_pair(
            cell.x,
            (grid.c_hei - 1).saturating_sub(cell.y),
            &cell_counts(grid).into(),
        )?;
        Some((self.name_of(level), tile))
    }
}

fn cell_counts(layer: &LayerInstance) -> UVec2 {
    IVec2::new(layer.c_wid, layer.c_hei).max(IVec2::ZERO).as_uvec2()
}

/// In pixels from the top left of the level.
fn bounds(layer: &LayerInstance, instance: &EntityInstance) -> Rect {
    let size = IVec2::new(instance.width, instance.height).as_vec2();
    let offset = IVec2::new(layer.px_total_offset_x, layer.px_total_offset_y).as_vec2();
    let min = instance.px.as_vec2() + offset - instance.pivot * size;
    Rect { min, max: min + size }
}

fn references(value: &FieldValue) -> &[Option<ReferenceToAnEntityInstance>] {
    match value {
        FieldValue::EntityRef(reference) => std::slice::from_ref(reference),
        FieldValue::EntityRefs(references) => references,
        _ => &[],
    }
}
