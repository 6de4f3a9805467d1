//! Reads and writes a unit's place in the world, whatever its parents.

use bevy::{ecs::system::SystemParam, math::Affine2, prelude::*};

use crate::{
    path::{Step, Stride},
    query::Pathfinder,
};

#[derive(SystemParam)]
pub(crate) struct Placing<'w, 's> {
    transforms: ParamSet<
        'w,
        's,
        (TransformHelper<'static, 'static>, Query<'static, 'static, &'static mut Transform>),
    >,
}

impl Placing<'_, '_> {
    /// Replaces the unit's x and y in the world by what `go` makes of them.
    pub fn shift(&mut self, unit: Entity, parent: Option<&ChildOf>, go: impl FnOnce(Vec2) -> Vec2) {
        let parent =
            parent.and_then(|parent| self.transforms.p0().compute_global_transform(parent.parent()).ok());
        let mut transforms = self.transforms.p1();
        let Ok(mut transform) = transforms.get_mut(unit) else { return };
        // The unit's z stays as it is, so its x and y move in this plane of the world.
        let plane = parent.map(|parent| parent.affine()).map(|parent| {
            let origin = parent.transform_point3(Vec3::Z * transform.translation.z);
            Affine2::from_cols(parent.x_axis.truncate(), parent.y_axis.truncate(), origin.truncate())
        });
        let local = transform.translation.truncate();
        let from = plane.map_or(local, |plane| plane.transform_point2(local));
        let to = go(from);
        let local = plane.map_or(to, |plane| plane.inverse().transform_point2(to));
        if to != from && local.is_finite() {
            transform.translation = local.extend(transform.translation.z);
        }
    }
}

/// Whether a unit at a world position stands on a step's tile, and has not been put elsewhere.
pub(crate) fn stands_on(step: Step, position: Vec2, pathfinder: &Pathfinder) -> bool {
    let mut standing = Stride::default();
    standing.begin(step, step);
    standing.holds(position, pathfinder)
}
