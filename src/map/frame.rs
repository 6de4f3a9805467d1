//! Where maps and units are in the world.

use bevy::{
    ecs::{entity_disabling::Disabled, query::Allow, system::SystemParam},
    math::{Affine3A, DAffine2, DMat2, DVec2},
    prelude::*,
};
use bevy_ecs_tilemap::map::TilemapType;

use super::lattice::{self, FAR};
use crate::grid::Topology;

/// Converts between one map's lattice and the x and y of the world.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) struct Frame {
    pub kind: TilemapType,
    pub to_world: DAffine2,
    pub to_lattice: DAffine2,
}

impl Frame {
    pub fn new(kind: TilemapType, to_world: DAffine2) -> Self {
        Self { kind, to_world, to_lattice: to_world.inverse() }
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
        position.is_finite().then(|| self.shape().tile_at(position.clamp(-far, far)))
    }

    /// The straight-line distance between two world positions, in tiles.
    #[inline]
    pub fn tiles_between(&self, a: Vec2, b: Vec2) -> f32 {
        self.shape().length(self.to_lattice.transform_vector2((b - a).as_dvec2())) as f32
    }
}

/// Works out where entities are now. A `GlobalTransform` is a frame old, or not yet set.
#[derive(SystemParam)]
pub(crate) struct Placements<'w, 's> {
    entities: Query<'w, 's, (Option<&'static Transform>, Option<&'static ChildOf>), Allow<Disabled>>,
}

impl Placements<'_, '_> {
    /// Deeper than any real hierarchy. It ends the walk if there is a cycle.
    const MOST_ANCESTORS: usize = 256;

    /// `None` if the entity has no `Transform`.
    pub fn transform(&self, entity: Entity) -> Option<Affine3A> {
        let (transform, mut parent) = self.entities.get(entity).ok()?;
        let mut world = transform?.compute_affine();
        for _ in 0..Self::MOST_ANCESTORS {
            let Some((transform, next)) = parent.and_then(|parent| self.entities.get(parent.parent()).ok())
            else {
                break;
            };
            world = transform.map_or(world, |transform| transform.compute_affine() * world);
            parent = next;
        }
        Some(world)
    }

    pub fn position(&self, entity: Entity) -> Option<Vec2> {
        self.transform(entity).map(|world| world.translation.truncate())
    }

    /// The entity's transform as seen from above, and its z.
    pub(super) fn plane(&self, entity: Entity) -> (DAffine2, f32) {
        let world = self.transform(entity).unwrap_or_default();
        let [x, y, origin] =
            [world.x_axis, world.y_axis, world.translation].map(|axis| axis.truncate().as_dvec2());
        (DAffine2::from_mat2_translation(DMat2::from_cols(x, y), origin), world.translation.z)
    }
}
