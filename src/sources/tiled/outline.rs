//! The shapes of objects and of tiles' collisions, and the cells and edges that they take.

use std::f64::consts::TAU;

use bevy::{
    math::{DAffine2, DMat2, DVec2},
    prelude::*,
};
use bevy_ecs_tiled::prelude::{
    geo::{self, Intersects},
    tile_size,
    tiled::{self, ObjectAlignment, ObjectShape},
};

use super::pixel_grid::PixelGrid;
use crate::{
    grid::{DirSet, Fence, Topology},
    map::{Cell, Reading, lattice},
    sources::editor::Mark,
};

/// Centres are tested this many pixels to the right and down, so that one on a border is on one side of it.
const NUDGE: DVec2 = DVec2::new(0.001, 0.0007);
/// A circle that is 1,000 pixels across is then right to 0.04 of one.
const CURVE_POINTS: u32 = 256;

/// In pixels.
#[derive(Clone)]
pub(super) struct Outline {
    points: Vec<DVec2>,
    is_filled: bool,
}

impl Outline {
    /// The shape of an object that is no tile. `projection` is that of the map.
    pub fn of(object: &tiled::ObjectData, projection: DMat2) -> Self {
        let vector = |&(x, y): &(f32, f32)| DVec2::new(x.into(), y.into());
        let (points, is_filled) = match object.shape {
            ObjectShape::Rect { width, height } => (rectangle(vector(&(width, height))), true),
            ObjectShape::Ellipse { width, height } => {
                let size = vector(&(width, height));
                (rounded(size, size / 2.0), true)
            }
            ObjectShape::Capsule { width, height } => {
                let size = vector(&(width, height));
                (rounded(size, DVec2::splat(size.min_element() / 2.0)), true)
            }
            ObjectShape::Polygon { ref points } => (points.iter().map(vector).collect(), true),
            ObjectShape::Polyline { ref points } => (points.iter().map(vector).collect(), false),
            ObjectShape::Point(..) | ObjectShape::Text { .. } => (vec![DVec2::ZERO], false),
        };
        Self { points, is_filled }.moved(placing(object, projection) * DAffine2::from_mat2(projection))
    }

    /// The whole of a tile's image.
    pub fn of_image(tile: &tiled::Tile) -> Self {
        Self { points: rectangle(image_size(tile)), is_filled: true }
    }

    /// The collision shapes on a tile's image.
    pub fn of_collisions(tile: &tiled::Tile) -> Vec<Self> {
        let shapes = tile.collision.iter().flat_map(|layer| layer.object_data());
        shapes.map(|shape| Self::of(shape, DMat2::IDENTITY)).filter(|shape| !shape.is_point()).collect()
    }

    pub fn moved(&self, by: DAffine2) -> Self {
        Self { points: self.points.iter().map(|&point| by.transform_point2(point)).collect(), ..*self }
    }

    pub fn is_point(&self) -> bool {
        self.points.iter().all(|&point| point == self.points[0])
    }

    /// The middle of the rectangle round it.
    pub fn middle(&self) -> DVec2 {
        let points = self.points.iter().copied();
        (points.clone().fold(DVec2::MAX, DVec2::min) + points.fold(DVec2::MIN, DVec2::max)) / 2.0
    }

    /// The cells whose centres it covers. Where there are none, as under a line, a blocked shape closes
    /// the edges between the centres that it parts.
    ///
    /// With `with_border`, a centre on any border is covered. Without, one on the right or the bottom
    /// is not, so that a rectangle covers as many cells wherever it lies.
    pub fn readings(&self, mark: Mark, with_border: bool, grid: &PixelGrid) -> Vec<(UVec2, Reading)> {
        let coord = |point: DVec2| geo::coord! { x: point.x, y: point.y };
        let mut line: geo::LineString = self.points.iter().copied().map(coord).collect();
        if !self.points.iter().all(|point| point.is_finite()) {
            return Vec::new();
        }
        let (mut readings, reading) = (Vec::new(), mark.reading());
        if self.is_filled {
            line.close();
            let polygon = geo::Polygon::new(line.clone(), Vec::new());
            let nudge = if with_border { DVec2::ZERO } else { NUDGE };
            let is_covered = |&tile: &IVec2| polygon.intersects(&coord(grid.centre(tile) + nudge));
            readings.extend(
                grid.tiles_near(&self.points).filter(is_covered).map(|tile| (tile.as_uvec2(), reading)),
            );
        }
        if !readings.is_empty() || !mark.is_blocked {
            return readings;
        }
        let edges = if lattice::is_hex(grid.kind) { Topology::Hex } else { Topology::Four }.edges();
        for segment in line.lines() {
            for tile in grid.tiles_near(&[segment.start, segment.end].map(|end| DVec2::new(end.x, end.y))) {
                let point = lattice::point_of(grid.kind, Cell::new(tile.x, tile.y));
                let centre = |point| {
                    let Cell { x, y } = lattice::cell_of(grid.kind, point);
                    coord(grid.centre(IVec2::new(x, y)) + NUDGE)
                };
                let crosses =
                    |offset| segment.intersects(&geo::Line::new(centre(point), centre(point + offset)));
                let closed: DirSet = edges.into_iter().filter(|dir| crosses(dir.offset())).collect();
                if !closed.is_empty() {
                    let fence = Fence { no_exit: closed, no_entry: closed };
                    readings.push((tile.as_uvec2(), Reading { fence, ..default() }));
                }
            }
        }
        readings
    }
}

/// Takes a tile's image to where a tile layer draws it, from the bottom left of a cell.
pub(super) fn image_on_cell(tile: &tiled::Tile, flips: [bool; 3], cell: UVec2, grid: &PixelGrid) -> DAffine2 {
    let size = match tile.tileset().tile_render_size {
        tiled::TileRenderSize::Grid => grid.tile_size,
        _ if flips[2] => image_size(tile).yx(),
        _ => image_size(tile),
    };
    let corner = grid.centre(cell.as_ivec2()) + grid.tile_size * DVec2::new(-0.5, 0.5) - size.with_x(0.0);
    DAffine2::from_translation(corner) * stretching(tile, flips, size)
}

/// Takes a tile's image to where an object draws it.
pub(super) fn image_on_object(object: &tiled::ObjectData, tile: &tiled::Tile, grid: &PixelGrid) -> DAffine2 {
    use ObjectAlignment::*;
    let size = match object.shape {
        ObjectShape::Rect { width, height } if width * height != 0.0 => {
            DVec2::new(width.into(), height.into())
        }
        _ => image_size(tile),
    };
    let alignment = tile.tileset().object_alignment;
    let x = match alignment {
        Unspecified if grid.projection != DMat2::IDENTITY => 0.5,
        Unspecified | TopLeft | Left | BottomLeft => 0.0,
        Top | Center | Bottom => 0.5,
        TopRight | Right | BottomRight => 1.0,
    };
    let y = match alignment {
        TopLeft | Top | TopRight => 0.0,
        Left | Center | Right => 0.5,
        Unspecified | BottomLeft | Bottom | BottomRight => 1.0,
    };
    let flips = object.tile_data().map_or_default(|data| [data.flip_h, data.flip_v, data.flip_d]);
    placing(object, grid.projection)
        * DAffine2::from_translation(-size * DVec2::new(x, y))
        * stretching(tile, flips, size)
}

/// An object turns about its position, as it is seen.
fn placing(object: &tiled::ObjectData, projection: DMat2) -> DAffine2 {
    let position = projection * DVec2::new(object.x.into(), object.y.into());
    DAffine2::from_angle_translation(f64::from(object.rotation).to_radians(), position)
}

/// Flips a tile's image horizontally, vertically and diagonally, and stretches it to `size`.
fn stretching(tile: &tiled::Tile, [flip_x, flip_y, transpose]: [bool; 3], size: DVec2) -> DAffine2 {
    let flipped = DVec2::new(flip_x.into(), flip_y.into());
    let axes = if transpose { DMat2::from_cols(DVec2::Y, DVec2::X) } else { DMat2::IDENTITY };
    let scale = size / (axes * image_size(tile)) * (1.0 - 2.0 * flipped);
    DAffine2::from_mat2_translation(DMat2::from_diagonal(scale) * axes, flipped * size)
}

fn image_size(tile: &tiled::Tile) -> DVec2 {
    Vec2::from(tile_size(tile)).as_dvec2()
}

fn rectangle(size: DVec2) -> Vec<DVec2> {
    vec![DVec2::ZERO, size.with_y(0.0), size, size.with_x(0.0)]
}

/// A rectangle whose corners are quarters of an ellipse.
fn rounded(size: DVec2, radii: DVec2) -> Vec<DVec2> {
    let point = |number| {
        let direction = DVec2::from_angle((f64::from(number) + 0.5) / f64::from(CURVE_POINTS) * TAU);
        size / 2.0 + (size / 2.0 - radii) * direction.signum() + radii * direction
    };
    (0..CURVE_POINTS).map(point).collect()
}
