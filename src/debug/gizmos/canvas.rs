//! Draws on one map's lattice, and shows the drawings as retained gizmos.

use bevy::{ecs::system::SystemParam, math::DVec2, prelude::*};
use bevy_ecs_tilemap::map::TilemapType;

use super::{config::Style, screen::Screen};
use crate::{
    grid::outline,
    map::{MapTransform, lattice},
};

/// Text with capitals lower than this, in pixels, cannot be read.
const SMALLEST_TEXT: f32 = 6.0;

pub(super) struct Canvas<'a> {
    pub drawing: &'a mut GizmoAsset,
    pub transform: &'a MapTransform,
}

impl Canvas<'_> {
    /// Half the size of an upright box that fits in a tile, in the world.
    fn inner_box(&self) -> Vec2 {
        let cell = self.transform.to_world.matrix2 * lattice::basis(self.transform.kind).inverse();
        let share = match self.transform.kind {
            TilemapType::Square => Vec2::splat(0.39),
            TilemapType::Hexagon(_) => Vec2::new(0.33, 0.25),
            TilemapType::Isometric(_) => Vec2::splat(0.23),
        };
        DVec2::new(cell.x_axis.length(), cell.y_axis.length()).as_vec2() * share
    }

    /// The height of text that fits twice side by side in a tile with a clear gap, in the world.
    fn text_height(&self, digits: usize) -> f32 {
        let inner = self.inner_box();
        (inner.x * 0.78 / digits.max(2) as f32).min(inner.y * 0.42)
    }

    pub fn has_room_for_text(&self, screen: &Screen, digits: usize) -> bool {
        self.text_height(digits) * screen.pixels_per_unit >= SMALLEST_TEXT
    }

    pub fn has_room_for_arrows(&self, screen: &Screen) -> bool {
        self.inner_box().min_element() * screen.pixels_per_unit >= 14.0
    }

    pub fn line(&mut self, from: DVec2, to: DVec2, color: Color) {
        self.drawing.line_2d(self.transform.world(from), self.transform.world(to), color);
    }

    /// The outline of a tile, at `scale` times its size.
    pub fn tile(&mut self, point: IVec2, scale: f64, color: Color) {
        let corners = outline(self.transform.shape(), 0.0)
            .map(|corner| self.transform.world(point.as_dvec2() + corner * scale));
        self.drawing.linestrip_2d(corners.clone().chain(corners.take(1)), color);
    }

    /// Rings that a wide line fills in.
    pub fn dot(&mut self, position: DVec2, color: Color) {
        let radius = self.inner_box().min_element() * 0.12;
        for ring in [1.0, 0.6, 0.2] {
            self.drawing.circle_2d(self.transform.world(position), radius * ring, color).resolution(12);
        }
    }

    /// An arrow in the middle of a tile, which points towards another. A `scale` of 1 fills the tile.
    pub fn pointer(&mut self, point: IVec2, towards: IVec2, scale: f32, color: Color) {
        let centre = self.transform.world(point.as_dvec2());
        let length = self.inner_box().min_element() * scale;
        let half = (self.transform.world(towards.as_dvec2()) - centre).normalize_or_zero() * length;
        self.drawing.arrow_2d(centre - half, centre + half, color).with_tip_length(length * 0.7);
    }

    /// Writes a number in a tile. `corner` runs from -1 to 1 across it, and `digits` sets the size.
    pub fn number(&mut self, point: IVec2, corner: Vec2, number: u64, digits: usize, color: Color) {
        let position = self.transform.world(point.as_dvec2()) + self.inner_box() * corner;
        // The font's line is taller than its digits.
        let height = self.text_height(digits);
        let centre = position - Vec2::Y * corner.y * height * 0.5;
        self.drawing.text_2d(centre, &number.to_string(), height, Vec2::new(corner.x * 0.5, 0.0), color);
    }
}

/// The entity that a retained gizmo is drawn for, and goes with.
#[derive(Component)]
#[relationship(relationship_target = Pictures)]
pub(super) struct PictureOf(Entity);

#[derive(Component)]
#[relationship_target(relationship = PictureOf, linked_spawn)]
pub(super) struct Pictures(Vec<Entity>);

/// One retained gizmo. It has an entity only while it shows something.
#[derive(Default)]
pub(super) struct Picture(Option<Entity>);

#[derive(SystemParam)]
pub(super) struct Gallery<'w, 's> {
    pub style: Res<'w, Style>,
    pub screen: Res<'w, Screen>,
    assets: ResMut<'w, Assets<GizmoAsset>>,
    pub commands: Commands<'w, 's>,
}

impl Gallery<'_, '_> {
    /// Replaces what a picture shows. `boldness` multiplies the line width.
    pub fn show(&mut self, picture: &mut Picture, owner: Entity, drawing: GizmoAsset, boldness: f32) {
        let lines = drawing.buffer();
        if lines.list_positions.is_empty() && lines.strip_positions.is_empty() {
            if let Some(entity) = picture.0.take() {
                self.commands.entity(entity).try_despawn();
            }
            return;
        }
        let line_config = GizmoLineConfig { width: self.style.line_width * boldness, ..default() };
        let gizmo = Gizmo { handle: self.assets.add(drawing), line_config, depth_bias: 0.0 };
        let entity = *picture.0.get_or_insert_with(|| self.commands.spawn(PictureOf(owner)).id());
        self.commands.entity(entity).try_insert((gizmo, self.style.render_layers.clone()));
    }
}
