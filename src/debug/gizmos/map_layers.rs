//! The drawings of the maps themselves: costs, regions and flow fields, as far as they are in view.

use bevy::{math::DVec2, prelude::*};

use super::{
    canvas::{Canvas, Gallery, Picture},
    config::PathGizmos,
    screen::Screen,
    units::paint,
};
use crate::{
    flow::Fields,
    graph::NavGrid,
    grid::{Area, outline},
    map::{Maps, ProfileGraph, ProfileGraphs},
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
    graphs: Res<ProfileGraphs>,
    fields: Res<Fields>,
    mut gallery: Gallery,
    mut drawn: Local<Drawn>,
) {
    let (layers, screen) = (gallery.style.layers.clone(), *gallery.screen);
    let is_on = gallery.style.enabled && (layers.costs || layers.regions || layers.flow);
    let (Some(ProfileGraph { graph, .. }), true) = (graphs.list.first(), is_on || drawn.owner.is_some())
    else {
        return;
    };
    let version = (graph.version(), maps.arrangements, if layers.flow { fields.version } else { 0 });
    let is_edited = std::mem::replace(&mut drawn.version, version) != version;
    if !(is_edited || gallery.style.is_changed() || gallery.screen.is_changed()) {
        return;
    }
    let flows: Vec<_> = if layers.flow { fields.with_graphs(&graphs).collect() } else { Vec::new() };
    let drawing = paint(&maps, |canvas, map| {
        for nav_grid in graph.nav_grids().iter().filter(|nav_grid| is_on && nav_grid.map == map.entity.into())
        {
            let in_view = screen
                .tiles(canvas.transform)
                .map_or(Some(nav_grid.grid.area), |tiles| tiles.overlap(nav_grid.grid.area));
            let points = in_view.into_iter().filter(|area| area.count() <= MOST_TILES).flat_map(Area::points);
            for point in points.filter(|&point| map.site_at(point).point == point) {
                if layers.regions
                    && let Some(region) = nav_grid.regions.at(&nav_grid.grid, point)
                {
                    // Steps of the golden angle keep neighbouring numbers far apart in hue. The first is
                    // violet, which no other layer uses.
                    canvas.tile(point, 0.6, Color::hsl((280.0 + region as f32 * 137.508) % 360.0, 0.9, 0.7));
                }
                for (field, graph) in flows.iter().copied() {
                    // A field leads out of walls too, but arrows there would hide them.
                    let site = map.site_at(point);
                    if graph.nav_grid_at(site).is_some_and(|nav_grid| nav_grid.grid.cost_at(point) != 0)
                        && let Some((_, Some(step))) = field.at(graph, site)
                        && step.end.map == nav_grid.map
                    {
                        canvas.pointer(point, step.end.point, 0.9, layers.detail_color);
                    }
                }
                if layers.costs && (nav_grid.grid.cost_at(point) != 0 || map.covers(point)) {
                    draw_cost(canvas, nav_grid, point, &screen, &layers);
                }
            }
        }
        for link in
            maps.links.iter().filter(|link| is_on && layers.costs && link.from.map == map.entity.into())
        {
            canvas.tile(link.from.point, 0.75, layers.cost_color);
            if let Some(other) = maps.get(link.to.map.entity()) {
                canvas.line_to_map(link.from.point, &other.transform, link.to.point, layers.cost_color);
            }
        }
    });
    let owner = *drawn.owner.get_or_insert_with(|| gallery.commands.spawn(Name::new("Path gizmos")).id());
    gallery.show(&mut drawn.picture, owner, drawing, 0.75);
}

fn draw_cost(canvas: &mut Canvas, nav_grid: &NavGrid, point: IVec2, screen: &Screen, layers: &PathGizmos) {
    let (grid, centre) = (&nav_grid.grid, point.as_dvec2());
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
    let index = grid.index(point);
    for dir in topology.edges() {
        let color = match grid.fence(index).edges().has(dir) {
            true => layers.blocked_color,
            false if grid.is_open(index) && grid.toll(index, dir) > 0 => layers.cost_color,
            false => continue,
        };
        let normal = dir.offset().as_dvec2();
        let mut ends = outline(topology, 0.0).filter(|&corner: &DVec2| topology.dot(corner, normal) > 0.49);
        if let Some((a, b)) = ends.next().zip(ends.next()) {
            canvas.line(centre + a, centre + b, color);
        }
    }
}
