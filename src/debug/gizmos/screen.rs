//! What the camera shows, which decides how much detail is worth drawing.

use bevy::prelude::*;

use crate::{
    grid::Area,
    map::{MapTransform, Plane},
};

/// Towards the horizon, the view ends at this many times the distance of its middle.
const FARTHEST: f32 = 4.0;

/// The rays through some pixels of one camera.
#[derive(Clone, Copy, PartialEq)]
struct View {
    corners: [Ray3d; 4],
    middle: Ray3d,
    /// Through the middle of the right edge, which is `half_width` pixels away.
    right: Ray3d,
    half_width: f32,
}

impl View {
    fn of<'a>(cameras: impl Iterator<Item = (&'a Camera, &'a GlobalTransform)>) -> Option<Self> {
        let active = cameras.filter(|(camera, _)| camera.is_active);
        let (camera, transform) = active.min_by_key(|(camera, _)| camera.order)?;
        let viewport @ Rect { min, max } = camera.logical_viewport_rect()?;
        let ray = |pixel| camera.viewport_to_world(transform, pixel).ok();
        Some(Self {
            corners: [ray(min)?, ray(max)?, ray(min.with_x(max.x))?, ray(max.with_x(min.x))?],
            middle: ray(viewport.center())?,
            right: ray(viewport.center().with_x(max.x))?,
            half_width: viewport.half_size().x,
        })
    }

    /// The position on a plane that is seen along a ray. `None` if the camera does not look at the plane.
    fn seen(&self, plane: &Plane, ray: Ray3d) -> Option<Vec3> {
        let farthest = FARTHEST * plane.distance_along(self.middle)?;
        Some(ray.get_point(plane.distance_along(ray).map_or(farthest, |distance| distance.min(farthest))))
    }
}

#[derive(Resource, Clone, Copy, Default, PartialEq)]
pub(super) struct Screen {
    view_2d: Option<View>,
    view_3d: Option<View>,
}

impl Screen {
    fn view_of(&self, plane: &Plane) -> Option<View> {
        if plane.is_xy() { self.view_2d.or(self.view_3d) } else { self.view_3d.or(self.view_2d) }
    }

    /// In the middle of the view. It is 0 without a camera.
    pub fn pixels_per_unit(&self, plane: &Plane) -> f32 {
        let scale = |view: View| {
            Some(view.half_width / view.seen(plane, view.middle)?.distance(view.seen(plane, view.right)?))
        };
        self.view_of(plane).and_then(scale).unwrap_or(0.0)
    }

    /// The lattice points that may be in view.
    pub fn tiles(&self, transform: &MapTransform) -> Option<Area> {
        let (plane, view) = (&transform.plane, self.view_of(&transform.plane)?);
        let tile = |ray| transform.tile_under(plane.flatten(view.seen(plane, ray)?), Vec2::ZERO);
        view.corners
            .into_iter()
            .filter_map(tile)
            .map(Area::point)
            .reduce(Area::union)
            .map(|area| area.grown(1))
    }
}

pub(super) fn read_screen(
    cameras_2d: Query<(&Camera, &GlobalTransform), With<Camera2d>>,
    cameras_3d: Query<(&Camera, &GlobalTransform), With<Camera3d>>,
    mut screen: ResMut<Screen>,
) {
    screen.set_if_neq(Screen { view_2d: View::of(cameras_2d.iter()), view_3d: View::of(cameras_3d.iter()) });
}
