//! A map's cells as Tiled shows them: in pixels, with y running down.

use bevy::{
    math::{DMat2, DVec2},
    prelude::*,
};
use bevy_ecs_tiled::prelude::{
    tiled::{ChunkData, Orientation, StaggerAxis, StaggerIndex, TileLayer},
    *,
};

use crate::grid::Area;

pub(super) struct PixelGrid {
    pub kind: TilemapType,
    pub tile_size: DVec2,
    /// Takes the coordinates of objects to pixels. It is a shear on isometric maps.
    pub projection: DMat2,
    /// Takes the file's columns and rows to pixels.
    basis: DMat2,
    /// On hexes, the axis along which every other line of tiles is shifted, and the parity of those.
    stagger: Option<(usize, i32)>,
    /// The file's column and row of tile (0, 0), which is at the bottom left.
    origin: IVec2,
    size: IVec2,
}

impl PixelGrid {
    pub fn new(file: &TiledMapAsset) -> Self {
        let map = &file.map;
        let (tile_size, size) = (
            UVec2::new(map.tile_width, map.tile_height).as_dvec2(),
            UVec2::from(file.tilemap_size).as_ivec2(),
        );
        let (mut basis, mut projection, mut stagger) =
            (DMat2::from_diagonal(tile_size), DMat2::IDENTITY, None);
        match map.orientation {
            Orientation::Isometric => {
                basis = DMat2::from_cols(tile_size / 2.0, tile_size.with_x(-tile_size.x) / 2.0);
                projection = basis / tile_size.y;
            }
            Orientation::Hexagonal => {
                let (axis, mut step) = (usize::from(map.stagger_axis == StaggerAxis::Y), tile_size);
                step[axis] = (step[axis] + f64::from(map.hex_side_length.unwrap_or(0))) / 2.0;
                basis = DMat2::from_diagonal(step);
                stagger = Some((axis, i32::from(map.stagger_index == StaggerIndex::Odd)));
            }
            _ => {}
        }
        // The loader begins an infinite map at the top left chunk of the layers that are in no group.
        let layers = map.layers().filter_map(|layer| match layer.as_tile_layer()? {
            TileLayer::Infinite(layer) => {
                layer.chunks().map(|(chunk, _)| IVec2::from(chunk)).reduce(IVec2::min)
            }
            TileLayer::Finite(_) => None,
        });
        let corner = layers.reduce(IVec2::min).unwrap_or_default() * ChunkData::WIDTH as i32;
        let origin = corner.with_y(corner.y + size.y - 1);
        Self { kind: tilemap_type_from_map(map), tile_size, projection, basis, stagger, origin, size }
    }

    /// The loader turns the rows upside down, which shifts the wrong ones if their number is odd.
    pub fn is_drawn_otherwise(&self) -> bool {
        self.stagger.is_some_and(|(axis, _)| axis == 1 && self.size.y % 2 == 1)
    }

    /// The centre of a tile, which may be off the map.
    pub fn centre(&self, tile: IVec2) -> DVec2 {
        let cell = IVec2::new(self.origin.x + tile.x, self.origin.y - tile.y);
        let corner = self.basis * cell.as_dvec2();
        let Some((axis, parity)) = self.stagger else { return corner + self.basis * DVec2::splat(0.5) };
        let mut centre = corner + self.tile_size / 2.0;
        centre[1 - axis] += f64::from(cell[axis] & 1 == parity) * self.tile_size[1 - axis] / 2.0;
        centre
    }

    /// The tiles of the map in and next to the rectangle round some points.
    pub fn tiles_near(&self, points: &[DVec2]) -> impl Iterator<Item = IVec2> + use<> {
        let around = points.iter().map(|&point| Area::point(self.roughly_at(point))).reduce(Area::union);
        let map = Area { min: IVec2::ZERO, max: self.size - 1 };
        around.and_then(|area| area.grown(1).overlap(map)).into_iter().flat_map(Area::points)
    }

    /// The tile that a point is on, unless that is off the map.
    pub fn tile_at(&self, point: DVec2) -> Option<UVec2> {
        let mut tile = self.roughly_at(point);
        if self.stagger.is_some() {
            let distance = |tile: &IVec2| self.centre(*tile).distance_squared(point);
            tile = Area::point(tile).grown(1).points().min_by(|a, b| distance(a).total_cmp(&distance(b)))?;
        }
        (point.is_finite() && tile.cmpge(IVec2::ZERO).all() && tile.cmplt(self.size).all())
            .then(|| tile.as_uvec2())
    }

    /// Exact but for the shift of hexes. Far off the map, it is some tile that is off it.
    fn roughly_at(&self, point: DVec2) -> IVec2 {
        let cell = (self.basis.inverse() * point).floor() - self.origin.as_dvec2();
        cell.with_y(-cell.y).as_ivec2().clamp(IVec2::splat(-4), self.size + 4)
    }
}
