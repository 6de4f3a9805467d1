//! Between the maps and positions in three dimensions.

use bevy::prelude::*;

use super::pathfinder::Pathfinder;
use crate::map::{Cell, Place, Plane};

/// A map lies in the plane of its transform's own x and y. The methods that take or give a `Vec2` name a
/// point of that plane by the two world axes that it lies along most: x and y in a 2D game, and x and z on the
/// ground of a 3D one. These convert to and from the whole position.
impl Pathfinder<'_, '_> {
    /// The map and the tile that a ray meets first, such as the one from `Camera::viewport_to_world`.
    pub fn cast_ray(&self, ray: Ray3d) -> Option<(Entity, Cell)> {
        self.least(|plane| {
            plane.distance_along(ray).map(|distance| (ray.get_point(distance), distance.into()))
        })
    }

    /// The map and the tile under a position. Of several storeys it takes the nearest below, or else the
    /// nearest above.
    pub fn place_at_3d(&self, position: Vec3) -> Option<(Entity, Cell)> {
        // A position that is on a floor may be a rounding error below it.
        let leeway = 1e-5 * f64::from(position.abs().max_element().max(1.0));
        let nearest = |side: f64| {
            self.least(|plane| {
                let distance = side * (plane.height(position) + leeway);
                (distance >= 0.0).then_some((position, distance))
            })
        };
        nearest(1.0).or_else(|| nearest(-1.0))
    }

    /// The position of a tile's centre, or `None` if its map is not known.
    pub fn world_pos_3d(&self, tile: impl Into<Place>) -> Option<Vec3> {
        let tile = tile.into();
        self.lift(self.maps.named_or_only(tile.map)?.entity, self.world_pos(tile)?)
    }

    /// The point of a map that is under a position, or `None` if the map is not known.
    pub fn flatten(&self, map: Entity, position: Vec3) -> Option<Vec2> {
        Some(self.plane(map)?.flatten(position))
    }

    /// The position of a point of a map, or `None` if the map is not known.
    pub fn lift(&self, map: Entity, point: Vec2) -> Option<Vec3> {
        Some(self.plane(map)?.lift(point, 0.0))
    }

    /// Moves a position to over a `point` of the map `to`, as high as it was above the map `from`. On and
    /// between maps in the xy plane, z stays as it is. A point beyond the seam of a wrapped map is brought onto the map.
    pub fn carry(&self, position: Vec3, from: Entity, to: Entity, point: Vec2) -> Option<Vec3> {
        let (to, point) = (self.plane(to)?, self.maps.get(to)?.transform.folded(point));
        let from = self.plane(from).unwrap_or(to);
        Some(if from.is_xy() && to.is_xy() {
            point.extend(position.z)
        } else {
            to.lift(point, from.height(position))
        })
    }

    fn plane(&self, map: Entity) -> Option<&Plane> {
        self.maps.get(map).map(|map| &map.transform.plane)
    }

    /// `probe` gives each map a position and a distance. Of the maps that have a tile there, this takes the
    /// nearest, and of those the newest.
    fn least(&self, probe: impl Fn(&Plane) -> Option<(Vec3, f64)>) -> Option<(Entity, Cell)> {
        let hits = self.maps.list.iter().rev().filter_map(|map| {
            let (position, distance) = probe(&map.transform.plane)?;
            Some((distance, (map.entity, self.tile_on(map.entity, map.transform.plane.flatten(position))?)))
        });
        hits.min_by(|a, b| a.0.total_cmp(&b.0)).map(|(_, place)| place)
    }
}
