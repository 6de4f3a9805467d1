//! The plane that a map lies in.

use bevy::{
    math::{Affine3A, DAffine2, DMat2, DVec2, DVec3},
    prelude::*,
};

/// A plane of the world. A point of it has two coordinates: those of the world, without the one along
/// the axis that the plane faces most. That leaves x and y in a 2D game, and x and z on the ground
/// of a 3D one.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) struct Plane {
    origin: DVec3,
    /// It points up the axis that the plane faces, so that a mirrored map has the same top.
    normal: DVec3,
    /// The axes of the two coordinates, and the one that is left out.
    axes: [usize; 3],
}

impl Plane {
    pub const XY: Self = Self { origin: DVec3::ZERO, normal: DVec3::Z, axes: [0, 1, 2] };

    /// The plane of a transform's own x and y.
    pub fn of(world: Affine3A) -> Self {
        let [x, y, origin] = [world.x_axis, world.y_axis, world.translation].map(|axis| axis.as_dvec3());
        let normal = x.cross(y).normalize_or(DVec3::Z);
        let axes = [[1, 2, 0], [0, 2, 1], [0, 1, 2]][normal.abs().max_position()];
        Self { origin, normal: normal * normal[axes[2]].signum(), axes }
    }

    /// How far a position is above the plane.
    pub fn height(&self, position: Vec3) -> f64 {
        (position.as_dvec3() - self.origin).dot(self.normal)
    }

    /// Takes a transform's own x and y to the points of the plane under them.
    pub fn project(&self, world: Affine3A) -> DAffine2 {
        let [x, y] = [world.x_axis, world.y_axis].map(|axis| self.foot(axis.as_dvec3(), DVec3::ZERO));
        let origin = self.foot(world.translation.as_dvec3(), self.origin);
        DAffine2::from_mat2_translation(DMat2::from_cols(x, y), origin)
    }

    /// The coordinates of the foot of the perpendicular from `position` to a parallel plane.
    #[inline]
    fn foot(&self, position: DVec3, through: DVec3) -> DVec2 {
        if self.normal == DVec3::Z {
            return position.truncate();
        }
        let foot = position - self.normal * (position - through).dot(self.normal);
        DVec2::new(foot[self.axes[0]], foot[self.axes[1]])
    }
}
