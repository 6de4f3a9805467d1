//! Whether the game has moved a unit. Orders, movers and crowds all ask here.

use bevy::{math::DVec2, prelude::*};

use super::step::Stride;
use crate::{
    grid::Body,
    map::{MapState, Maps},
};

/// Where a unit's middle should be, on the lattice, if nothing but its mover has moved it.
#[derive(Clone, Copy)]
pub(crate) enum Expected {
    /// On a tile, or on its way to the centre.
    Standing(DVec2),
    /// On the line of a step. From half a tile off it, the way to its end might lead through a wall.
    Stepping(DVec2, DVec2),
    /// Where the plugin has put it.
    Placed(DVec2),
    /// Near here. A mover that keeps its own time may be a step ahead, or still animating the last.
    Near(DVec2),
    /// With its lowest tile anywhere on this one, since nothing centres it.
    Within(IVec2, Body),
}

impl Expected {
    /// Whether a unit at a world position has been put elsewhere.
    pub fn is_displaced(self, map: &MapState, position: Vec2) -> bool {
        const LEEWAY: f32 = 0.45;
        let (shape, at) = (map.transform.shape(), map.transform.lattice(position));
        let from_there = |point: DVec2| map.transform.wrap.shortest_line(at - point);
        let is_within = |tiles: f32, point: DVec2| shape.length(from_there(point)) <= tiles.into();
        !match self {
            Self::Standing(centre) => is_within(Stride::WITHIN_TILE, centre),
            Self::Stepping(from, to) => {
                let way = map.transform.wrap.shortest_line(to - from);
                let along = shape.dot(from_there(from), way) / shape.dot(way, way);
                is_within(Stride::MAX_LENGTH, to) && is_within(LEEWAY, from + way * along.clamp(0.0, 1.0))
            }
            Self::Placed(point) => is_within(0.5, point),
            Self::Near(point) => is_within(Stride::MAX_LENGTH, point),
            Self::Within(tile, body) => {
                map.place_under(position, body).is_none_or(|place| place.point == tile)
            }
        }
    }
}

impl Stride {
    /// Whether it is under way, and a unit at this world position is in the middle of it.
    pub(crate) fn is_under_way_at(&self, position: Vec2, maps: &Maps) -> bool {
        let Some((from, to)) = self.origin().zip(self.target()) else { return false };
        let Some(map) = maps.get(to.map).filter(|map| !map.grid_bounds.is_empty()) else { return false };
        let expected = match from.map != to.map || from.is_at(&to) {
            true => Expected::Standing(to.on_lattice(map)),
            false => Expected::Stepping(from.on_lattice(map), to.on_lattice(map)),
        };
        !expected.is_displaced(map, position)
    }
}
