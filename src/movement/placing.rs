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
    /// Replaces the unit's position in the world by what `go` makes of it, if that is anything.
    pub fn shift(&mut self, unit: Entity, parent: Option<&ChildOf>, go: impl FnOnce(Vec3) -> Option<Vec3>) {
        let parent =
            parent.and_then(|parent| self.transforms.p0().compute_global_transform(parent.parent()).ok());
        let mut transforms = self.transforms.p1();
        let Ok(mut transform) = transforms.get_mut(unit) else { return };
        let from = parent.map_or(transform.translation, |parent| parent * transform.translation);
        let Some(to) = go(from).filter(|&to| to != from) else { return };
        let local = match parent.map(|parent| parent.affine()) {
            None => to,
            // In 2D the unit's z stays exactly as it is, and its parent's may be scaled to nothing.
            Some(parent) if [parent.x_axis.z, parent.y_axis.z, to.z - from.z] == [0.0; 3] => {
                let origin = parent.transform_point3(Vec3::Z * transform.translation.z).truncate();
                let plane = Affine2::from_cols(parent.x_axis.truncate(), parent.y_axis.truncate(), origin);
                plane.inverse().transform_point2(to.truncate()).extend(transform.translation.z)
            }
            Some(parent) => parent.inverse().transform_point3(to),
        };
        if local.is_finite() {
            transform.translation = local;
        }
    }
}

/// Whether a unit at a world position stands on a step's tile, and has not been put elsewhere.
pub(crate) fn stands_on(step: Step, position: Vec2, pathfinder: &Pathfinder) -> bool {
    let mut standing = Stride::default();
    standing.begin(step, step);
    standing.holds(position, pathfinder)
}
