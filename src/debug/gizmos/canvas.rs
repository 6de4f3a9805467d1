//! Draws on one map's lattice, and shows the drawings as retained gizmos.

use bevy::{
    ecs::system::SystemParam,
    math::{DAffine2, DVec2},
    prelude::*,
};
use bevy_ecs_tilemap::map::TilemapType;

use super::{config::Style, screen::Screen};
use crate::{
    grid::outline,
    map::{MapTransform, lattice},
};

/// Text with capitals lower than this, in pixels, cannot be read.
const SMALLEST_TEXT: f32 = 6.0;

/// How far a drawing floats above its map, in tiles, so that the ground of a 3D game does not hide it.
const CLEARANCE: f32 = 0.03;

/// It draws in two dimensions, on a sheet that is then laid on the map.
pub(super) struct Canvas<'a> {
    drawing: &'a mut GizmoAsset,
    pub transform: &'a MapTransform,
    to_sheet: DAffine2,
    sheet: Isometry3d,
}

/// Adds what `draw` draws on a map to `drawing`.
pub(super) fn draw_on(drawing: &mut GizmoAsset, transform: &MapTransform, draw: impl FnOnce(&mut Canvas)) {
    let plane = transform.plane;
    let [origin, x, y] =
        [DVec2::ZERO, DVec2::X, DVec2::Y].map(|point| plane.lift(transform.world(point), 0.0));
    let rotation = Quat::from_rotation_arc(Vec3::Z, plane.normal());
    let flat = |position: Vec3| (rotation.inverse() * position).truncate().as_dvec2();
    let to_sheet = match plane.is_xy() {
        true => transform.to_world,
        false => DAffine2::from_cols(flat(x - origin), flat(y - origin), flat(origin)),
    };
    let height = origin.dot(plane.normal()) + CLEARANCE * x.distance(origin);
    let sheet = Isometry3d::new(plane.normal() * height, rotation);

    let (lines, strips) = (drawing.list_positions.len(), drawing.strip_positions.len());
    draw(&mut Canvas { drawing, transform, to_sheet, sheet });
    let lay = |position: &mut Vec3| *position = sheet * *position;
    drawing.list_positions[lines..].iter_mut().for_each(lay);
    drawing.strip_positions[strips..].iter_mut().for_each(lay);
}

impl Canvas<'_> {
    fn on_sheet(&self, position: DVec2) -> Vec2 {
        self.to_sheet.transform_point2(position).as_vec2()
    }

    /// Half the size of an upright box that fits in a tile, on the sheet.
    fn inner_box(&self) -> Vec2 {
        let cell = self.to_sheet.matrix2 * lattice::basis(self.transform.kind).inverse();
        let share = match self.transform.kind {
            TilemapType::Square => Vec2::splat(0.39),
            TilemapType::Hexagon(_) => Vec2::new(0.33, 0.25),
            TilemapType::Isometric(_) => Vec2::splat(0.23),
        };
        DVec2::new(cell.x_axis.length(), cell.y_axis.length()).as_vec2() * share
    }

    /// The height of text that fits twice side by side in a tile with a clear gap, on the sheet.
    fn text_height(&self, digits: usize) -> f32 {
        let inner = self.inner_box();
        (inner.x * 0.78 / digits.max(2) as f32).min(inner.y * 0.42)
    }

    pub fn has_room_for_text(&self, screen: &Screen, digits: usize) -> bool {
        self.text_height(digits) * screen.pixels_per_unit(&self.transform.plane) >= SMALLEST_TEXT
    }

    pub fn has_room_for_arrows(&self, screen: &Screen) -> bool {
        self.inner_box().min_element() * screen.pixels_per_unit(&self.transform.plane) >= 14.0
    }

    pub fn line(&mut self, from: DVec2, to: DVec2, color: Color) {
        let (from, to) = (self.on_sheet(from), self.on_sheet(to));
        self.drawing.line_2d(from, to, color);
    }

    /// The way between two positions, which leads across the seam if they are a step apart there.
    fn way(&self, from: DVec2, to: DVec2) -> DVec2 {
        let shortest = self.transform.wrap.shortest_line(to - from);
        if shortest.abs().max_element() < 2.0 { shortest } else { to - from }
    }

    /// A line that a unit would walk. Across the seam, it leaves one edge and comes in at the other.
    pub fn walk(&mut self, from: DVec2, to: DVec2, color: Color) {
        match self.way(from, to) {
            way if way == to - from => self.line(from, to, color),
            way => {
                self.line(from, from + way / 2.0, color);
                self.line(to - way / 2.0, to, color);
            }
        }
    }

    /// A line to a tile of any map.
    pub fn line_to_map(&mut self, from: IVec2, other: &MapTransform, to: IVec2, color: Color) {
        let to = self.sheet.inverse() * other.plane.lift(other.world(to.as_dvec2()), 0.0);
        let from = self.on_sheet(from.as_dvec2()).extend(0.0);
        self.drawing.line(from, to, color);
    }

    /// The outline of a tile, at `scale` times its size.
    pub fn tile(&mut self, point: IVec2, scale: f64, color: Color) {
        let to_sheet = self.to_sheet;
        let corners = outline(self.transform.shape(), 0.0)
            .map(|corner| to_sheet.transform_point2(point.as_dvec2() + corner * scale).as_vec2());
        self.drawing.linestrip_2d(corners.clone().chain(corners.take(1)), color);
    }

    /// Rings that a wide line fills in.
    pub fn dot(&mut self, position: DVec2, color: Color) {
        let radius = self.inner_box().min_element() * 0.12;
        let centre = self.on_sheet(position);
        for ring in [1.0, 0.6, 0.2] {
            self.drawing.circle_2d(centre, radius * ring, color).resolution(12);
        }
    }

    /// An arrow in the middle of a tile, which points towards another. A `scale` of 1 fills the tile.
    pub fn pointer(&mut self, point: IVec2, towards: IVec2, scale: f32, color: Color) {
        let centre = self.on_sheet(point.as_dvec2());
        let length = self.inner_box().min_element() * scale;
        let towards = point.as_dvec2() + self.way(point.as_dvec2(), towards.as_dvec2());
        let half = (self.on_sheet(towards) - centre).normalize_or_zero() * length;
        self.drawing.arrow_2d(centre - half, centre + half, color).with_tip_length(length * 0.7);
    }

    /// Writes a number in a tile. `corner` runs from -1 to 1 across it, and `digits` sets the size.
    pub fn number(&mut self, point: IVec2, corner: Vec2, number: u64, digits: usize, color: Color) {
        let position = self.on_sheet(point.as_dvec2()) + self.inner_box() * corner;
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
