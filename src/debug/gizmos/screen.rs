//! What the camera shows, which decides how much detail is worth drawing.

use bevy::prelude::*;

use crate::{grid::Area, map::MapTransform};

#[derive(Resource, Clone, Copy, Default, PartialEq)]
pub(super) struct Screen {
    /// In the world. `None` without a 2D camera.
    visible: Option<Rect>,
    pub pixels_per_unit: f32,
}

impl Screen {
    /// The lattice points that may be in view.
    pub fn tiles(&self, transform: &MapTransform) -> Option<Area> {
        let Rect { min, max } = self.visible?;
        let corners = [min, max, min.with_x(max.x), max.with_x(min.x)];
        let tiles = corners.into_iter().filter_map(|corner| transform.tile_under(corner, Vec2::ZERO));
        tiles.map(Area::point).reduce(Area::union).map(|area| area.grown(1))
    }
}

pub(super) fn read_screen(
    cameras: Query<(&Camera, &GlobalTransform), With<Camera2d>>,
    mut screen: ResMut<Screen>,
) {
    let lowest = cameras.iter().filter(|(camera, _)| camera.is_active).min_by_key(|(camera, _)| camera.order);
    let seen = lowest.and_then(|(camera, transform)| {
        let Rect { min, max } = camera.logical_viewport_rect()?;
        let [a, b, c, d] = [min, max, min.with_x(max.x), max.with_x(min.x)]
            .map(|corner| camera.viewport_to_world_2d(transform, corner).ok());
        let visible = Rect::from_corners(a?, b?).union(Rect::from_corners(c?, d?));
        Some(Screen { visible: Some(visible), pixels_per_unit: min.distance(max) / a?.distance(b?) })
    });
    screen.set_if_neq(seen.unwrap_or_default());
}
