//! The plane that a map lies in.

use bevy::{
    math::{Affine3A, DAffine2, DMat2, DVec2, DVec3},
    prelude::*,
};

/// The world axis that a plane faces most.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub(crate) enum Facing {
    X,
    Y,
    #[default]
    Z,
}

impl Facing {
    /// Reorders a vector's coordinates so that the one along this axis is last.
    #[inline]
    pub fn to_last<V: Vec3Swizzles>(self, vector: V) -> V {
        match self {
            Self::X => vector.yzx(),
            Self::Y => vector.xzy(),
            Self::Z => vector,
        }
    }

    #[inline]
    fn restore(self, vector: DVec3) -> DVec3 {
        if self == Self::X { vector.zxy() } else { self.to_last(vector) }
    }
}

/// A plane of the world. A point of it has two coordinates: those of the world, without the one along
/// the axis that the plane faces. That leaves x and y in a 2D game, and x and z on the ground of a 3D one.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) struct Plane {
    pub facing: Facing,
    /// This and the normal have the axis that it faces last.
    origin: DVec3,
    /// It points up that axis, so that a mirrored map has the same top.
    normal: DVec3,
}

impl Plane {
    pub const XY: Self = Self { facing: Facing::Z, origin: DVec3::ZERO, normal: DVec3::Z };

    /// The plane of a transform's own x and y.
    pub fn of(world: Affine3A) -> Self {
        let [x, y, origin] = [world.x_axis, world.y_axis, world.translation].map(|axis| axis.as_dvec3());
        let normal = x.cross(y).normalize_or(DVec3::Z);
        let facing = [Facing::X, Facing::Y, Facing::Z][normal.abs().max_position()];
        let normal = facing.to_last(normal);
        // A quarter turn is not exact in `f32`.
        let is_level = normal.truncate().length() < 1e-6;
        let normal = if is_level { DVec3::Z } else { normal * normal.z.signum() };
        Self { facing, origin: facing.to_last(origin), normal }
    }

    /// Whether it is that of a 2D game, where z is only the order of drawing.
    pub fn is_xy(&self) -> bool {
        self.facing == Facing::Z && self.normal == DVec3::Z
    }

    pub fn normal(&self) -> Vec3 {
        self.facing.restore(self.normal).as_vec3()
    }

    /// How far a position is above the plane.
    pub fn height(&self, position: Vec3) -> f64 {
        (self.facing.to_last(position.as_dvec3()) - self.origin).dot(self.normal)
    }

    /// The point of the plane that is straight under a position.
    #[inline]
    pub fn flatten(&self, position: Vec3) -> Vec2 {
        self.foot(position.as_dvec3(), self.origin).as_vec2()
    }

    /// The position that is `height` above a point of the plane.
    pub fn lift(&self, point: Vec2, height: f64) -> Vec3 {
        let (point, Self { origin, normal, .. }) = (point.as_dvec2(), *self);
        let on_plane = point.extend(origin.z - (point - origin.truncate()).dot(normal.truncate()) / normal.z);
        self.facing.restore(on_plane + normal * height).as_vec3()
    }

    /// How far along a ray the plane is, unless it is not ahead.
    pub fn distance_along(&self, ray: Ray3d) -> Option<f32> {
        let distance = -self.height(ray.origin) as f32 / ray.direction.dot(self.normal());
        (distance.is_finite() && distance >= 0.0).then_some(distance)
    }

    /// Takes a transform's own x and y to the points of the plane under them.
    pub fn project(&self, world: Affine3A) -> DAffine2 {
        let [x, y] = [world.x_axis, world.y_axis].map(|axis| self.foot(axis.as_dvec3(), DVec3::ZERO));
        let origin = self.foot(world.translation.as_dvec3(), self.origin);
        DAffine2::from_mat2_translation(DMat2::from_cols(x, y), origin)
    }

    /// The foot of the perpendicular from `position` to a parallel plane.
    #[inline]
    fn foot(&self, position: DVec3, through: DVec3) -> DVec2 {
        let position = self.facing.to_last(position);
        if self.normal == DVec3::Z {
            return position.truncate();
        }
        (position - self.normal * (position - through).dot(self.normal)).truncate()
    }
}
