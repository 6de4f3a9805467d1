//! Finds the maps and their tilemaps, and places each tilemap in its map.

use bevy::{
    ecs::{entity::EntityHashMap, entity_disabling::Disabled, query::QueryData},
    math::{DAffine2, DMat2, DVec2},
    prelude::*,
};
use bevy_ecs_tilemap::prelude::*;

use super::{
    grid_bounds::{self, MOST_TILES},
    lattice,
    layer::{Layer, Source},
    locate::Placements,
    maps::Maps,
    nav_map::{NavLayer, NavMap},
    state::MapState,
    touched::Touched,
    transform::MapTransform,
};

/// How far a tilemap may lie from its map's origin, in tiles. An `f32` counts exactly up to here.
const FARTHEST: f64 = (1 << 24) as f64;
/// The longest side of one tilemap. A grid's margin would outweigh a longer, thinner one.
const LONGEST_SIDE: u32 = 1 << 16;
/// The most cells in all the layers and chunks of one map.
const MOST_CELLS: u64 = 4 * MOST_TILES;

type IsMapOrLayer = Or<(With<NavMap>, With<NavLayer>)>;
type Reshaped = Or<(
    Changed<NavMap>,
    Changed<NavLayer>,
    Changed<TilemapType>,
    Changed<TilemapSize>,
    Changed<TilemapGridSize>,
    Changed<TilemapTileSize>,
    Changed<TilemapAnchor>,
    Changed<Transform>,
    Changed<GlobalTransform>,
    Changed<ChildOf>,
)>;

#[derive(QueryData)]
pub(super) struct Tilemap {
    entity: Entity,
    kind: &'static TilemapType,
    size: &'static TilemapSize,
    grid_size: &'static TilemapGridSize,
    tile_size: Option<&'static TilemapTileSize>,
    anchor: Option<&'static TilemapAnchor>,
    layer: Option<&'static NavLayer>,
}

impl TilemapItem<'_, '_> {
    fn fault(&self) -> Option<String> {
        let (TilemapSize { x, y }, entity) = (*self.size, self.entity);
        let spacing = Vec2::from(self.grid_size);
        if !(1..=MOST_TILES).contains(&(u64::from(x) * u64::from(y))) || x.max(y) > LONGEST_SIDE {
            Some(format!(
                "the tilemap {entity} has {x} by {y} tiles, but must have from 1 to {MOST_TILES}, and at most {LONGEST_SIDE} a side"
            ))
        } else {
            (!spacing.is_finite() || spacing.element_product() == 0.0)
                .then(|| format!("the tilemap {entity} has a TilemapGridSize of {spacing}"))
        }
    }

    /// Takes the tilemap's own lattice to the world.
    fn to_world(&self, plane: DAffine2) -> DAffine2 {
        let tile_size =
            self.tile_size.copied().unwrap_or(TilemapTileSize::new(self.grid_size.x, self.grid_size.y));
        let anchor = self.anchor.copied().unwrap_or_default().as_offset(
            self.size,
            self.grid_size,
            &tile_size,
            self.kind,
        );
        let spacing = DMat2::from_diagonal(Vec2::from(self.grid_size).as_dvec2());
        plane * DAffine2::from_mat2_translation(spacing * lattice::basis(*self.kind), anchor.as_dvec2())
    }

    /// The tilemap's offset, if its transform has no say in it.
    fn fixed_offset(&self, map: Entity) -> Option<IVec2> {
        let origin = self.layer.and_then(|layer| layer.origin);
        origin.map(|cell| lattice::point_of(*self.kind, cell)).or((self.entity == map).then_some(IVec2::ZERO))
    }
}

pub(super) fn read_layers(
    mut maps: ResMut<Maps>,
    mut touched: ResMut<Touched>,
    settings: Query<(Entity, &NavMap)>,
    tilemaps: Query<Tilemap, IsMapOrLayer>,
    reshaped: Query<(), (IsMapOrLayer, Reshaped)>,
    living: Query<(), (IsMapOrLayer, Allow<Disabled>)>,
    placements: Placements,
) {
    // A parent that moved in this frame has not yet changed any `GlobalTransform`.
    let has_moved =
        |map: &MapState| map.reference.is_some_and(|(tilemap, plane)| placements.plane(tilemap).0 != plane);
    maps.rearranged =
        std::mem::take(&mut touched.structure) || !reshaped.is_empty() || maps.list.iter().any(has_moved);
    if !maps.rearranged {
        return;
    }
    maps.arrangements += 1;
    touched.ages.retain(|&entity, _| living.contains(entity));
    let age = |entity: Entity| touched.ages.get(&entity).copied();

    maps.list.retain(|map| settings.contains(map.entity));
    for (entity, settings) in &settings {
        match maps.get_mut(entity) {
            None => maps.list.push(MapState::new(entity, settings.clone())),
            Some(map) if map.settings != *settings => {
                map.settings = settings.clone();
                map.dirty.extend(&map.grid_bounds);
            }
            Some(_) => {}
        }
    }
    maps.list.sort_by_key(|map| age(map.entity));

    let mut by_map = EntityHashMap::<Vec<TilemapItem>>::new();
    for tilemap in &tilemaps {
        by_map.entry(tilemap.layer.map_or(tilemap.entity, |layer| layer.map)).or_default().push(tilemap);
    }
    for map in &mut maps.list {
        let mut tilemaps = by_map.remove(&map.entity).unwrap_or_default();
        tilemaps.sort_by_key(|tilemap| (tilemap.entity != map.entity, age(tilemap.entity)));
        arrange(map, &tilemaps, &placements);
    }
}

/// The first of `tilemaps` gives the map its transform.
fn arrange(map: &mut MapState, tilemaps: &[TilemapItem], placements: &Placements) {
    let mut fault = map.settings.fault().or_else(|| tilemaps.iter().find_map(TilemapItem::fault));
    let tilemaps = if fault.is_some() { &[] } else { tilemaps };
    let mut old: EntityHashMap<(usize, Layer)> = map
        .layers
        .drain(..)
        .enumerate()
        .map(|(height, layer)| (layer.source.tilemap, (height, layer)))
        .collect();

    map.reference = tilemaps.first().map(|first| (first.entity, placements.plane(first.entity).0));
    if let Some((first, (_, plane))) = tilemaps.first().zip(map.reference) {
        let to_world = first.to_world(plane);
        // Cell (0, 0) is the tile that is centred on the map's origin, or has its corner there.
        let from_origin = -to_world.inverse().transform_point2(placements.plane(map.entity).0.translation);
        let offset =
            first.fixed_offset(map.entity).map_or((from_origin + 0.25).floor(), |offset| offset.as_dvec2());
        map.transform = MapTransform::new(*first.kind, to_world * DAffine2::from_translation(-offset));
    }

    let mut stack = Vec::new();
    for tilemap in tilemaps {
        let (plane, z) = placements.plane(tilemap.entity);
        let known = old.get(&tilemap.entity).map(|(_, layer)| layer.offset);
        let Some(offset) = offset_of(tilemap, plane, map, known) else { continue };
        let table =
            tilemap.layer.map_or_else(|| map.settings.table.clone(), |layer| layer.table(&map.settings));
        let source =
            Source { tilemap: tilemap.entity, kind: *tilemap.kind, size: (*tilemap.size).into(), table };
        let is_same = |(_, layer): &(usize, Layer)| layer.source == source && layer.offset == offset;
        let kept =
            if old.get(&tilemap.entity).is_some_and(is_same) { old.remove(&tilemap.entity) } else { None };
        let (height, layer) =
            kept.map_or_else(|| (None, Layer::new(source, offset)), |(height, layer)| (Some(height), layer));
        stack.push((z, height, layer));
    }
    stack.sort_by(|a, b| a.0.total_cmp(&b.0));

    let mut gone: Vec<_> = old.drain().map(|(_, layer)| layer).collect();
    gone.sort_by_key(|&(height, _)| height);
    map.dirty.extend(gone.iter().map(|(_, layer)| layer.area()));
    let mut highest = None;
    for (_, old_height, layer) in stack {
        // It is new, or has risen over a layer that was above it.
        if old_height.is_none() || old_height < highest {
            map.dirty.push(layer.area());
        }
        highest = highest.max(old_height);
        map.layers.push(layer);
    }

    map.grid_bounds = grid_bounds::cover(map.layers.iter().map(Layer::area), &map.grid_bounds);
    if let Some(excess) = excess(map) {
        fault = Some(excess);
        map.grid_bounds.clear();
        map.layers.clear();
    }
    map.layers.iter_mut().for_each(Layer::allocate);
    if fault != map.fault
        && let Some(fault) = &fault
    {
        error!("The NavMap on {} cannot be used: {fault}.", map.entity);
    }
    map.fault = fault;
}

/// In what way the map is too large, if it is.
fn excess(map: &MapState) -> Option<String> {
    if let Some(size) =
        map.grid_bounds.iter().find(|bounds| bounds.count() > MOST_TILES).map(|bounds| bounds.size())
    {
        return Some(format!(
            "its tilemaps span {} by {} tiles, but may span at most {MOST_TILES}",
            size.x, size.y
        ));
    }
    let in_layers: u64 = map.layers.iter().map(|layer| u64::from(layer.cell_count())).sum();
    let cells = in_layers.max(map.grid_bounds.iter().map(|bounds| bounds.count()).sum());
    (cells > MOST_CELLS)
        .then(|| format!("its tilemaps have {cells} cells in all, but may have at most {MOST_CELLS}"))
}

/// Where a tilemap lies in its map, or `None` if it does not fit there.
fn offset_of(tilemap: &TilemapItem, plane: DAffine2, map: &MapState, known: Option<IVec2>) -> Option<IVec2> {
    let relative = map.transform.to_lattice * tilemap.to_world(plane);
    let fixed = tilemap.fixed_offset(map.entity);
    if fixed.is_none() && !relative.is_finite() {
        // A map that is scaled to nothing, say to fade in, stays as it was.
        return known;
    }
    let offset = fixed.map_or(relative.translation.round(), |offset| offset.as_dvec2());
    let lines_up = fixed.is_some() || relative.matrix2.abs_diff_eq(DMat2::IDENTITY, 0.01);
    if *tilemap.kind != map.transform.kind || !lines_up || offset.abs().cmpgt(DVec2::splat(FARTHEST)).any() {
        error_once!(
            "The tilemap {} is left out of the NavMap on {}. All of a map's tilemaps need one type, spacing, scale and rotation, and must lie within {FARTHEST} tiles of its origin.",
            tilemap.entity,
            map.entity,
        );
        return None;
    }
    Some(offset.as_ivec2())
}
