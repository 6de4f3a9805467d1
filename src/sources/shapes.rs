//! Finds the layers of every source, with the size and the place of each.

use bevy::{
    ecs::{entity_disabling::Disabled, query::QueryData},
    prelude::*,
    sprite_render::{TilemapChunk, TilemapChunkTileData},
};
use bevy_ecs_tilemap::prelude::*;

use super::{
    arrays::Edited,
    editor_grid::{EditorCells, EditorFrame, EditorGrid},
    nav_tiles::NavTiles,
};
use crate::map::{Maps, NavLayer, NavMap, Placements, Shape, Touched, size_fault};

type IsMapOrLayer = Or<(With<NavMap>, With<NavLayer>)>;
type Reshaped = Or<(
    Changed<NavMap>,
    Changed<NavLayer>,
    Changed<TilemapType>,
    Changed<TilemapSize>,
    Changed<TilemapGridSize>,
    Changed<TilemapTileSize>,
    Changed<TilemapAnchor>,
    Changed<TilemapChunk>,
    Changed<EditorGrid>,
    Added<NavTiles>,
)>;
/// Parallax moves an editor's layers on every frame, and none of their walls.
type IsPlacedByTransform = Or<(With<EditorFrame>, (IsMapOrLayer, Without<EditorGrid>))>;
type Moved = Or<(Changed<Transform>, Changed<GlobalTransform>, Changed<ChildOf>)>;

#[derive(QueryData)]
pub(super) struct Parts {
    entity: Entity,
    layer: Option<&'static NavLayer>,
    kind: Option<&'static TilemapType>,
    size: Option<&'static TilemapSize>,
    grid_size: Option<&'static TilemapGridSize>,
    tile_size: Option<&'static TilemapTileSize>,
    anchor: Option<&'static TilemapAnchor>,
    tiles: Option<&'static NavTiles>,
    chunk: Option<(&'static TilemapChunk, &'static TilemapChunkTileData)>,
    editor: Option<(&'static EditorGrid, Has<EditorCells>)>,
}

impl<'w> PartsItem<'w, '_> {
    fn map(&self) -> Entity {
        self.layer.map_or(self.entity, NavLayer::map)
    }

    /// The size and the length of its array, if it has one.
    fn array(&self) -> Option<(UVec2, usize)> {
        let tiles = self.tiles.map(|tiles| (tiles.size(), tiles.tile_count()));
        tiles.or(self.chunk.map(|(chunk, tiles)| (chunk.chunk_size, tiles.len())))
    }

    /// `None` if it has no tiles of any source, and an error if those make no sense.
    fn shape(&self) -> Option<Result<Shape<'w>, String>> {
        let (entity, layer) = (self.entity, self.layer);
        let own = |kind, size, spacing, is_array| {
            let (frame, centre, rank) = (entity, Vec2::ZERO, u32::MAX);
            Shape { entity, layer, is_array, frame, kind, size, spacing, centre, rank }
        };
        let mut shape = match (self.editor, self.array(), self.chunk) {
            (Some((&EditorGrid { frame, kind, size, spacing, centre, rank }, is_array)), ..) => {
                Shape { entity, layer, is_array, frame, kind, size, spacing, centre, rank }
            }
            (_, Some((UVec2::ZERO, 0)), _) => return None,
            (_, Some((size, _)), Some((chunk, _))) => Shape {
                centre: chunk.calculate_tile_transform(UVec2::ZERO).translation.truncate(),
                ..own(TilemapType::Square, size, chunk.tile_display_size.as_vec2(), true)
            },
            (_, Some((size, _)), None) => own(
                self.kind.copied().unwrap_or_default(),
                size,
                self.grid_size.map_or(Vec2::ONE, Vec2::from),
                true,
            ),
            (_, None, _) => own(*self.kind?, (*self.size?).into(), self.grid_size?.into(), false),
        };
        if let Some(fault) = self.fault(&shape) {
            return Some(Err(format!("the tilemap {entity} has {fault}")));
        }
        if let (Some(anchor), None, None) = (self.anchor, self.editor, self.chunk) {
            let tile_size = self.tile_size.copied().unwrap_or(shape.spacing.into());
            shape.centre =
                anchor.as_offset(&shape.size.into(), &shape.spacing.into(), &tile_size, &shape.kind);
        }
        Some(Ok(shape))
    }

    fn fault(&self, &Shape { size, spacing, .. }: &Shape) -> Option<String> {
        size_fault(size).or_else(|| match self.array() {
            Some((_, length)) if length as u64 != size.as_u64vec2().element_product() => {
                Some(format!("data for {length} tiles, but a size of {} by {}", size.x, size.y))
            }
            _ if !spacing.is_finite() || spacing.element_product() == 0.0 => {
                Some(format!("a TilemapGridSize of {spacing}"))
            }
            _ => None,
        })
    }

    /// Whether an edit of its array has left it the shape that its map knows.
    fn is_known_to(&self, maps: &Maps) -> bool {
        let Some(map) = maps.get(self.map()) else { return true };
        let known = map.layers.iter().find(|layer| layer.source.tilemap == self.entity);
        self.shape()
            .and_then(Result::ok)
            .zip(known)
            .is_some_and(|(shape, known)| shape.size == known.source.size)
    }
}

pub(super) fn read_shapes(
    mut maps: ResMut<Maps>,
    mut touched: ResMut<Touched>,
    settings: Query<(Entity, &NavMap)>,
    layers: Query<Parts, IsMapOrLayer>,
    reshaped: Query<(), (IsMapOrLayer, Reshaped)>,
    moved: Query<(), (IsPlacedByTransform, Moved)>,
    edited: Query<Parts, (IsMapOrLayer, Edited)>,
    living: Query<(), (IsMapOrLayer, Allow<Disabled>)>,
    placements: Placements,
) {
    maps.rearranged = std::mem::take(&mut touched.structure)
        || !reshaped.is_empty()
        || !moved.is_empty()
        || !edited.iter().all(|parts| parts.is_known_to(&maps))
        || maps.have_moved(&placements);
    if maps.rearranged {
        touched.ages.retain(|&entity, _| living.contains(entity));
        let shapes = layers.iter().filter_map(|parts| Some((parts.map(), parts.entity, parts.shape()?)));
        maps.arrange(settings, shapes, &touched.ages, &placements);
    }
}
