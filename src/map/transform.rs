//! Where a map is in the world.

use bevy::{
    math::{DAffine2, DVec2},
    prelude::*,
};
use bevy_ecs_tilemap::map::TilemapType;

use super::{
    lattice::{self, FAR},
    plane::Plane,
};
use crate::grid::{Topology, Wrap};

/// Converts between one map's lattice and the coordinates of its plane.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) struct MapTransform {
    pub kind: TilemapType,
    pub plane: Plane,
    pub to_world: DAffine2,
    pub to_lattice: DAffine2,
    pub wrap: Wrap,
}

impl MapTransform {
    pub fn new(kind: TilemapType, plane: Plane, to_world: DAffine2) -> Self {
        Self { kind, plane, to_world, to_lattice: to_world.inverse(), wrap: default() }
    }

    /// The shape of the tiles, which does not depend on how many neighbours they have.
    pub fn shape(&self) -> Topology {
        if lattice::is_hex(self.kind) { Topology::Hex } else { Topology::Eight }
    }

    #[inline]
    pub fn world(&self, position: DVec2) -> Vec2 {
        self.to_world.transform_point2(position).as_vec2()
    }

    #[inline]
    pub fn lattice(&self, world: Vec2) -> DVec2 {
        self.to_lattice.transform_point2(world.as_dvec2())
    }

    /// The lowest tile of a body whose middle, `centre` from that tile, is at `world`. It is `None`
    /// if the position, or the map's transform, is not finite.
    pub fn tile_under(&self, world: Vec2, centre: Vec2) -> Option<IVec2> {
        let position = self.lattice(world) - centre.as_dvec2();
        let far = DVec2::splat(FAR.into());
        position.is_finite().then(|| self.wrap.fold(self.shape().tile_at(position.clamp(-far, far))))
    }

    /// The image of a world position that is nearest to another position.
    #[inline]
    pub fn image_near(&self, world: Vec2, near: Vec2) -> Vec2 {
        if self.wrap.is_none() {
            return world;
        }
        let line = self.to_lattice.transform_vector2((world - near).as_dvec2());
        self.shifted(world, (self.wrap.shortest_line(line) - line).round())
    }

    /// The image of a world position that is on the map.
    #[inline]
    pub fn folded(&self, world: Vec2) -> Vec2 {
        if self.wrap.is_none() {
            return world;
        }
        let far = DVec2::splat(FAR.into());
        let tile = self.shape().tile_at(self.lattice(world).min(far).max(-far));
        self.shifted(world, (self.wrap.fold(tile) - tile).as_dvec2())
    }

    fn shifted(&self, world: Vec2, shift: DVec2) -> Vec2 {
        (world.as_dvec2() + self.to_world.transform_vector2(shift)).as_vec2()
    }

    /// The straight-line distance between two world positions, in tiles, and across the seam if that is shorter.
    #[inline]
    pub fn tiles_between(&self, a: Vec2, b: Vec2) -> f32 {
        self.shape().length(self.to_lattice.transform_vector2((self.image_near(b, a) - a).as_dvec2())) as f32
    }
}
