//! Places each layer in its map, whatever its source.

use bevy::{
    ecs::entity::EntityHashMap,
    math::{Affine3A, DAffine2, DMat2, DVec2},
    prelude::*,
};
use bevy_ecs_tilemap::prelude::*;

use super::{
    grid_bounds::{self, MOST_TILES},
    lattice,
    layer::{Layer, Source},
    locate::{Placements, WorldTransforms},
    maps::Maps,
    nav_map::{NavLayer, NavMap},
    plane::Plane,
    state::MapState,
    transform::MapTransform,
    wrapping::wrap_of,
};
use crate::grid::Area;

/// How far a tilemap may lie from its map's origin, in tiles. An `f32` counts exactly up to here.
const FARTHEST: f64 = (1 << 24) as f64;
/// The longest side of one tilemap. A grid's margin would outweigh a longer, thinner one.
const LONGEST_SIDE: u32 = 1 << 16;
/// The most cells in all the layers and chunks of one map.
const MOST_CELLS: u64 = 4 * MOST_TILES;

/// What is wrong with a layer of this size, if anything is.
pub(crate) fn size_fault(UVec2 { x, y }: UVec2) -> Option<String> {
    (!(1..=MOST_TILES).contains(&(u64::from(x) * u64::from(y))) || x.max(y) > LONGEST_SIDE).then(|| {
        format!("{x} by {y} tiles, but must have from 1 to {MOST_TILES}, and at most {LONGEST_SIDE} a side")
    })
}

/// The size of a layer, and where it lies.
pub(crate) struct Shape<'a> {
    pub entity: Entity,
    /// `None` if the entity is the map itself.
    pub layer: Option<&'a NavLayer>,
    /// Its tiles are not entities.
    pub is_array: bool,
    /// The entity whose transform places it.
    pub frame: Entity,
    pub kind: TilemapType,
    pub size: UVec2,
    pub spacing: Vec2,
    /// The centre of tile (0, 0), in the space of `frame`.
    pub centre: Vec2,
    /// Orders the layers that lie at one height.
    pub rank: u32,
}

impl Shape<'_> {
    /// Takes the layer's own lattice to a plane, when its frame is at `world`.
    fn to_plane(&self, plane: &Plane, world: Affine3A) -> DAffine2 {
        let axes = DMat2::from_diagonal(self.spacing.as_dvec2()) * lattice::basis(self.kind);
        plane.project(world) * DAffine2::from_mat2_translation(axes, self.centre.as_dvec2())
    }

    /// The layer's offset, if its transform has no say in it.
    fn fixed_offset(&self, map: Entity) -> Option<IVec2> {
        let origin = self.layer.and_then(|layer| layer.origin);
        origin.map(|cell| lattice::point_of(self.kind, cell)).or((self.entity == map).then_some(IVec2::ZERO))
    }
}

impl Maps {
    /// A parent that moved in this frame has not yet changed any `GlobalTransform`.
    pub fn have_moved(&self, placements: &Placements) -> bool {
        let mut references = self.list.iter().filter_map(|map| map.reference);
        references.any(|(frame, world)| placements.transform(frame).unwrap_or_default() != world)
    }

    /// Takes every map, and every layer as its map, its entity, and its shape or why it has none.
    pub fn arrange<'a>(
        &mut self,
        settings: Query<(Entity, &NavMap)>,
        layers: impl Iterator<Item = (Entity, Entity, Result<Shape<'a>, String>)>,
        ages: &EntityHashMap<u64>,
        placements: &Placements,
    ) {
        self.arrangements += 1;
        self.list.retain(|map| settings.contains(map.entity));
        for (entity, settings) in &settings {
            match self.get_mut(entity) {
                None => self.list.push(MapState::new(entity, settings.clone())),
                Some(map) if map.settings != *settings => {
                    map.settings = settings.clone();
                    map.dirty.extend(&map.grid_bounds);
                }
                Some(_) => {}
            }
        }
        self.list.sort_by_key(|map| ages.get(&map.entity));

        let mut by_map = EntityHashMap::<Vec<_>>::new();
        for (map, entity, shape) in layers {
            by_map.entry(map).or_default().push((entity, shape));
        }
        for map in &mut self.list {
            let mut layers = by_map.remove(&map.entity).unwrap_or_default();
            layers.sort_by_key(|(entity, _)| (*entity != map.entity, ages.get(entity)));
            arrange(map, layers.into_iter().map(|(_, shape)| shape).collect(), placements);
        }
        self.tiles.shelve(&mut self.list);
    }
}

/// The first of `shapes` gives the map its transform.
fn arrange(map: &mut MapState, shapes: Result<Vec<Shape>, String>, placements: &Placements) {
    let (shapes, mut fault) = match map.settings.fault().map_or(shapes, Err) {
        Ok(shapes) => (shapes, None),
        Err(fault) => (Vec::new(), Some(fault)),
    };
    let world_of = |entity| placements.transform(entity).unwrap_or_default();
    let mut old: EntityHashMap<(usize, Layer)> = map
        .layers
        .drain(..)
        .enumerate()
        .map(|(height, layer)| (layer.source.tilemap, (height, layer)))
        .collect();

    let old_wrap = map.transform.wrap;
    map.reference = shapes.first().map(|first| (first.frame, world_of(first.frame)));
    if let Some((first, (_, world))) = shapes.first().zip(map.reference) {
        let plane = Plane::of(world);
        let to_plane = first.to_plane(&plane, world);
        // Cell (0, 0) is the tile that is centred on the map's origin, or has its corner there.
        let from_origin =
            -to_plane.inverse().transform_point2(plane.project(world_of(map.entity)).translation);
        let offset =
            first.fixed_offset(map.entity).map_or((from_origin + 0.25).floor(), |offset| offset.as_dvec2());
        map.transform = MapTransform::new(first.kind, plane, to_plane * DAffine2::from_translation(-offset));
    }

    let mut stack = Vec::new();
    for shape in &shapes {
        let world = world_of(shape.frame);
        let known = old.get(&shape.entity).map(|(_, layer)| layer.offset);
        let Some(offset) = offset_of(shape, world, map, known) else { continue };
        let table =
            shape.layer.map_or_else(|| map.settings.table.clone(), |layer| layer.table(&map.settings));
        let Shape { entity, is_array, kind, size, .. } = *shape;
        let source = Source { tilemap: entity, is_array, kind, size, table };
        let is_same = |(_, layer): &(usize, Layer)| layer.source == source && layer.offset == offset;
        let kept = if old.get(&entity).is_some_and(is_same) { old.remove(&entity) } else { None };
        let (height, layer) =
            kept.map_or_else(|| (None, Layer::new(source, offset)), |(height, layer)| (Some(height), layer));
        let above = map.transform.plane.height(world.translation.into());
        stack.push(((above, shape.rank), height, layer));
    }
    stack.sort_by(|a, b| a.0.0.total_cmp(&b.0.0).then(a.0.1.cmp(&b.0.1)));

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
    let wrap = wrap_of(map.settings.wrap(), map.transform.kind, &map.layers);
    map.transform.wrap = wrap.clone().unwrap_or_default();
    if !map.transform.wrap.is_none() {
        // Both sides of the seam must lie in one grid.
        map.grid_bounds = Vec::from_iter(map.layers.iter().map(Layer::area).reduce(Area::union));
    }
    if map.transform.wrap != old_wrap {
        map.dirty.extend(&map.grid_bounds);
    }
    if let Some(excess) = excess(map).or(wrap.err()) {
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
fn offset_of(shape: &Shape, world: Affine3A, map: &MapState, known: Option<IVec2>) -> Option<IVec2> {
    let relative = map.transform.to_lattice * shape.to_plane(&map.transform.plane, world);
    let fixed = shape.fixed_offset(map.entity);
    if fixed.is_none() && !relative.is_finite() {
        // A map that is scaled to nothing, say to fade in, stays as it was.
        return known;
    }
    let offset = fixed.map_or(relative.translation.round(), |offset| offset.as_dvec2());
    let lines_up = fixed.is_some() || relative.matrix2.abs_diff_eq(DMat2::IDENTITY, 0.01);
    if shape.kind != map.transform.kind || !lines_up || offset.abs().cmpgt(DVec2::splat(FARTHEST)).any() {
        error_once!(
            "The tilemap {} is left out of the NavMap on {}. All of a map's tilemaps need one type, spacing, scale and rotation, and must lie within {FARTHEST} tiles of its origin.",
            shape.entity,
            map.entity,
        );
        return None;
    }
    Some(offset.as_ivec2())
}
