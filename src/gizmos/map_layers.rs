//! The drawings of the maps themselves: costs, regions and flow fields, as far as they are in view.

use bevy::{math::DVec2, prelude::*};

use super::{
    PathGizmos,
    canvas::{Canvas, Gallery, Picture},
    screen::Screen,
    units::paint,
};
use crate::{
    grid::{Area, DirSet, outline},
    map::Maps,
    request::{Fields, Views},
    search::Board,
};

/// With more tiles than this in view, each is too small to make out.
const MOST_TILES: u64 = 100_000;

#[derive(Default)]
pub(super) struct Drawn {
    owner: Option<Entity>,
    picture: Picture,
    /// Those of the tiles, of the maps' arrangement and of the fields.
    version: (u64, u64, u64),
}

pub(super) fn draw_maps(
    maps: Res<Maps>,
    views: Res<Views>,
    fields: Res<Fields>,
    mut gallery: Gallery,
    mut drawn: Local<Drawn>,
) {
    let (layers, screen) = (gallery.style.layers.clone(), *gallery.screen);
    let is_on = gallery.style.enabled && (layers.costs || layers.regions || layers.flow);
    let Some(space) = views.list.first().map(|view| &view.space).filter(|_| is_on || drawn.owner.is_some())
    else {
        return;
    };
    let version = (space.version(), maps.arrangements, if layers.flow { fields.version } else { 0 });
    let is_edited = std::mem::replace(&mut drawn.version, version) != version;
    if !(is_edited || gallery.style.is_changed() || gallery.screen.is_changed()) {
        return;
    }
    let drawing = paint(&maps, |canvas, map| {
        for board in space.boards().iter().filter(|board| is_on && board.map == map.entity.into()) {
            let in_view = screen
                .tiles(canvas.frame)
                .map_or(Some(board.grid.area), |tiles| tiles.overlap(board.grid.area));
            for point in in_view.into_iter().filter(|area| area.count() <= MOST_TILES).flat_map(Area::points)
            {
                if let Some(region) = board.regions.at(&board.grid, point).filter(|_| layers.regions) {
                    // Steps of the golden angle keep neighbouring numbers far apart in hue. The first is
                    // violet, which no other layer uses.
                    canvas.tile(point, 0.6, Color::hsl((280.0 + region as f32 * 137.508) % 360.0, 0.9, 0.7));
                }
                for (field, space) in fields.with_spaces(&views).filter(|_| layers.flow) {
                    // A field leads out of walls too, but arrows there would hide them.
                    let site = map.site_at(point);
                    if space.board_at(site).is_some_and(|board| board.grid.cost_at(point) != 0)
                        && let Some((_, Some(step))) = field.at(space, site)
                        && step.end.map == board.map
                    {
                        canvas.pointer(point, step.end.point, 0.9, layers.detail_color);
                    }
                }
                if layers.costs && (board.grid.cost_at(point) != 0 || map.covers(point)) {
                    draw_cost(canvas, board, point, &screen, &layers);
                }
            }
        }
        for link in
            maps.passages.iter().filter(|link| is_on && layers.costs && link.from.map == map.entity.into())
        {
            canvas.tile(link.from.point, 0.75, layers.cost_color);
            if let Some(other) = maps.get(link.to.map.entity()) {
                let ends = (
                    canvas.frame.world(link.from.point.as_dvec2()),
                    other.frame.world(link.to.point.as_dvec2()),
                );
                canvas.drawing.line_2d(ends.0, ends.1, layers.cost_color);
            }
        }
    });
    let owner = *drawn.owner.get_or_insert_with(|| gallery.commands.spawn(Name::new("Path gizmos")).id());
    gallery.show(&mut drawn.picture, owner, drawing, 0.75);
}

fn draw_cost(canvas: &mut Canvas, board: &Board, point: IVec2, screen: &Screen, layers: &PathGizmos) {
    let (grid, centre) = (&board.grid, point.as_dvec2());
    let topology = grid.rules.topology;
    match grid.cost_at(point) {
        0 => outline(topology, -0.25)
            .for_each(|corner| canvas.line(centre, centre + corner, layers.blocked_color)),
        1 => {}
        cost if canvas.has_room_for_arrows(screen) => {
            canvas.number(point, Vec2::ZERO, cost.into(), 1, layers.cost_color)
        }
        cost => canvas.tile(point, 0.1 + 0.08 * f64::from(cost.min(8)), layers.cost_color),
    }
    let closed: DirSet = grid.fence(grid.index(point)).edges();
    for normal in closed.into_iter().map(|dir| dir.offset().as_dvec2()) {
        let mut ends = outline(topology, 0.0).filter(|&corner: &DVec2| topology.dot(corner, normal) > 0.49);
        if let Some((a, b)) = ends.next().zip(ends.next()) {
            canvas.line(centre + a, centre + b, layers.blocked_color);
        }
    }
}
