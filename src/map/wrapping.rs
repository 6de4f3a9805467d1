//! Works out how a wrapped map repeats on the lattice, or why it cannot.

use bevy::prelude::*;
use bevy_ecs_tilemap::map::{HexCoordSystem, IsoCoordSystem, TilemapType};

use super::{cell::Cell, lattice, layer::Layer};
use crate::grid::{Area, Period, Wrap};

/// With fewer, a tile would have the same neighbour on both sides. Crowds keep 16 bits of a coordinate.
const SIDES: std::ops::RangeInclusive<i32> = 3..=16_384;

/// The wrap of a map that repeats along `axes`, from one end of all its layers to the other.
pub(super) fn wrap_of(axes: BVec2, kind: TilemapType, layers: &[Layer]) -> Result<Wrap, String> {
    let corners = layers.iter().flat_map(|layer| [0, layer.cell_count() - 1].map(|index| layer.point(index)));
    let cells = corners
        .map(|point| lattice::cell_of(kind, point))
        .map(|cell| Area::point(IVec2::new(cell.x, cell.y)));
    let (Some(cells), true) = (cells.reduce(Area::union), axes.any()) else { return Ok(Wrap::default()) };
    let shifted_axis = match kind {
        TilemapType::Hexagon(HexCoordSystem::ColumnOdd | HexCoordSystem::ColumnEven) => Some(0),
        TilemapType::Hexagon(HexCoordSystem::RowOdd | HexCoordSystem::RowEven) => Some(1),
        TilemapType::Isometric(IsoCoordSystem::Staggered) => {
            return Err("a staggered isometric map cannot wrap".into());
        }
        _ => None,
    };
    let point = |offset: IVec2| lattice::point_of(kind, Cell::new(cells.min.x, cells.min.y) + offset);
    let period = |axis: usize| {
        let (count, name, lines) = (cells.size()[axis], ["x", "y"][axis], ["columns", "rows"][axis]);
        if !axes.test(axis) {
            Ok(Period::default())
        } else if !SIDES.contains(&count) {
            Err(format!(
                "to wrap in {name} it needs from {} to {} {lines}, but has {count}",
                SIDES.start(),
                SIDES.end()
            ))
        } else if shifted_axis == Some(axis) && count % 2 != 0 {
            Err(format!("to wrap in {name} its hexes need an even number of {lines}, but it has {count}"))
        } else {
            let edge = [0, 1, 2].map(|steps| point(IVec2::AXES[1 - axis] * steps));
            Ok(Period::new(edge, point(IVec2::AXES[axis] * count) - edge[0]))
        }
    };
    Ok(Wrap([period(0)?, period(1)?]))
}
