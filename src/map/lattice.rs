//! Converts between each tilemap type's own coordinates and the lattice.
//!
//! `bevy_ecs_tilemap` has such conversions, but they truncate, and so are wrong below zero.

use bevy::{
    log::error_once,
    math::{CompassOctant, DMat2, DVec2, Dir2, IVec2},
};
use bevy_ecs_tilemap::map::{HexCoordSystem, IsoCoordSystem, TilemapType};

use super::cell::Cell;
use crate::grid::{Dir, DirSet};

/// Coordinates are clamped to this, far off any map, so that sums of a few cannot overflow.
pub(crate) const FAR: i32 = 1 << 27;

/// What is added to a cell to get its lattice point. It reads only the coordinate that it leaves.
#[inline]
fn shear(kind: TilemapType, IVec2 { x, y }: IVec2) -> IVec2 {
    match kind {
        TilemapType::Isometric(IsoCoordSystem::Staggered) => IVec2::new(0, x),
        TilemapType::Hexagon(HexCoordSystem::RowOdd) => IVec2::new(-(y >> 1), 0),
        TilemapType::Hexagon(HexCoordSystem::RowEven) => IVec2::new(-(y.wrapping_add(1) >> 1), 0),
        TilemapType::Hexagon(HexCoordSystem::ColumnOdd) => IVec2::new(0, -(x >> 1)),
        TilemapType::Hexagon(HexCoordSystem::ColumnEven) => IVec2::new(0, -(x.wrapping_add(1) >> 1)),
        _ => IVec2::ZERO,
    }
}

#[inline]
pub(crate) fn point_of(kind: TilemapType, cell: Cell) -> IVec2 {
    let cell = IVec2::new(cell.x.clamp(-FAR, FAR), cell.y.clamp(-FAR, FAR));
    cell + shear(kind, cell)
}

#[inline(always)]
pub(crate) fn cell_of(kind: TilemapType, point: IVec2) -> Cell {
    // This runs for each tile of a path, and a test is quicker than the jump that `shear` compiles to.
    if matches!(kind, TilemapType::Square) {
        return Cell::new(point.x, point.y);
    }
    let cell = point.wrapping_sub(shear(kind, point));
    Cell::new(cell.x, cell.y)
}

/// Takes lattice offsets to a tilemap's own space, for a grid size of 1.
pub(crate) fn basis(kind: TilemapType) -> DMat2 {
    use HexCoordSystem::{Row, RowEven, RowOdd};
    let (x, y) = match kind {
        TilemapType::Square => ((1.0, 0.0), (0.0, 1.0)),
        TilemapType::Isometric(_) => ((0.5, -0.5), (0.5, 0.5)),
        TilemapType::Hexagon(Row | RowEven | RowOdd) => ((1.0, 0.0), (0.5, 0.75)),
        TilemapType::Hexagon(_) => ((0.75, 0.5), (0.0, 1.0)),
    };
    DMat2::from_cols(DVec2::from(x), DVec2::from(y))
}

/// The edges of a tile that face some `octants`, each with its octant. They are bits, clockwise from north.
pub(crate) fn named_edges(kind: TilemapType, octants: u8) -> impl Iterator<Item = (Dir, usize)> + Clone {
    let edges = if is_hex(kind) { DirSet::HEX } else { DirSet::AXES };
    let named = edges.into_iter().filter_map(move |dir| {
        let facing = Dir2::new((basis(kind) * dir.offset().as_dvec2()).as_vec2()).ok()?;
        Some((dir, CompassOctant::from(facing).to_index())).filter(|(_, octant)| octants >> octant & 1 != 0)
    });
    if named.clone().count() < octants.count_ones() as usize {
        error_once!(
            "ClosedEdges or EdgeTerrain names a direction in which a {kind:?} tile has no edge. That one is ignored."
        );
    }
    named
}

pub(crate) fn is_hex(kind: TilemapType) -> bool {
    matches!(kind, TilemapType::Hexagon(_))
}
