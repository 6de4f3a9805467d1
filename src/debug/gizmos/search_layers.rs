//! The drawings of one unit's search and route.

use bevy::prelude::*;

use super::{canvas::Canvas, config::PathGizmos, screen::Screen};
use crate::{
    grid::{MapId, Site},
    map::MapState,
    path::Path,
    planner::SearchLog,
    search::TracedNode,
};

pub(super) fn draw_explored(
    canvas: &mut Canvas,
    map: MapId,
    nodes: &[TracedNode],
    log: &SearchLog,
    layers: &PathGizmos,
) {
    if layers.jumps {
        for [from, to] in log.trace().scans(log.position()).filter(|[from, _]| from.map == map) {
            canvas.walk(from.point.as_dvec2(), to.point.as_dvec2(), layers.jump_color);
        }
    }
    for node in nodes.iter().filter(|node| node.site.map == map) {
        let point = node.site.point;
        match node.closed_in {
            Some(step) if layers.heat => {
                let [first, last] = layers.heat_colors.map(Oklaba::from);
                let color = first.mix(&last, step as f32 / log.step_count() as f32).into();
                [0.88, 0.8, 0.72].into_iter().for_each(|scale| canvas.tile(point, scale, color));
            }
            Some(_) if layers.explored => canvas.tile(point, 0.88, layers.closed_color),
            None if layers.explored => canvas.tile(point, 0.88, layers.open_color),
            _ => {}
        }
    }
}

/// Arrows and numbers, for the nodes in view.
pub(super) fn draw_details(
    canvas: &mut Canvas,
    map: MapId,
    nodes: &[TracedNode],
    screen: &Screen,
    layers: &PathGizmos,
) {
    let arrows = layers.parents && canvas.has_room_for_arrows(screen);
    let values = layers.values && canvas.has_room_for_text(screen, 1);
    let (Some(in_view), true) = (screen.tiles(canvas.transform), arrows || values) else { return };
    let nodes = nodes.iter().filter(|node| node.site.map == map && in_view.contains(node.site.point));
    // The longest number sets the size of all.
    let largest = nodes.clone().map(|node| node.cost.max(node.estimate)).max();
    let digits = largest.and_then(u32::checked_ilog10).unwrap_or(0) as usize + 1;
    let values = values && canvas.has_room_for_text(screen, digits);
    for node in nodes {
        let point = node.site.point;
        if let Some(parent) = node.parent.filter(|parent| arrows && parent.map == map) {
            canvas.pointer(point, parent.point, 0.4, layers.detail_color);
        }
        if values {
            let (g, h) = (u64::from(node.cost), u64::from(node.estimate));
            for (corner, value) in [(Vec2::Y, g + h), (Vec2::NEG_ONE, g), (Vec2::new(1.0, -1.0), h)] {
                canvas.number(point, corner, value, digits, layers.detail_color);
            }
        }
    }
}

/// What is drawn in bold.
#[derive(Default)]
pub(super) struct Highlights {
    pub start: Option<Site>,
    pub goals: Vec<Site>,
    /// The node that was closed last, while there are steps to come.
    pub current: Option<Site>,
    /// Kept after the unit has arrived, with the search that found it.
    pub path: Option<Path>,
    /// A search that is rewound has not found its route yet.
    pub is_solved: bool,
}

impl Highlights {
    pub fn draw(&self, canvas: &mut Canvas, map: &MapState, layers: &PathGizmos) {
        let mut outline = |sites: &[Site], color| {
            sites
                .iter()
                .filter(|site| site.map == map.entity.into())
                .for_each(|site| canvas.tile(site.point, 0.97, color))
        };
        if layers.route {
            outline(self.start.as_slice(), layers.open_color);
            outline(&self.goals, layers.route_color);
        }
        if layers.explored {
            outline(self.current.as_slice(), layers.current_color);
        }
        let (Some(path), true) = (&self.path, layers.route && self.is_solved) else { return };
        let mut previous = None;
        for step in path.steps() {
            let position = (step.map == map.entity).then(|| step.on_lattice(map));
            if let (Some(from), Some(to), None) = (previous, position, step.link) {
                canvas.walk(from, to, layers.route_color.with_alpha(0.55));
            }
            position.into_iter().for_each(|position| canvas.dot(position, layers.route_color));
            previous = position;
        }
    }
}
