//! Chooses the units to draw, and draws each again when something about it changes.

use bevy::prelude::*;

use super::{
    canvas::{Canvas, Gallery, Picture, Pictures, draw_on},
    config::{DrawSearch, PathGizmos, Style},
    search_layers::{Highlights, draw_details, draw_explored},
};
use crate::{
    map::{MapState, MapTransform, Maps},
    order::{Orders, PathRequest},
    path::{Path, PathStatus},
    planner::SearchLog,
    search::TracedNode,
};

/// What is drawn for one unit.
#[derive(Component, Default)]
pub(super) struct UnitDrawing {
    /// The unit had no log of its own, so this one goes when the drawing does.
    owns_log: bool,
    nodes: Vec<TracedNode>,
    highlights: Highlights,
    explored: Picture,
    details: Picture,
    bold: Picture,
}

fn is_drawn(choice: Option<&DrawSearch>, config: &GizmoConfigStore) -> bool {
    let (config, layers) = config.config::<PathGizmos>();
    config.enabled && choice.map_or(layers.all_units, |choice| choice.0)
}

fn attach(mut unit: EntityWorldMut) {
    let owns_log = !unit.contains::<SearchLog>();
    unit.insert_if_new(SearchLog::default()).insert_if_new(UnitDrawing { owns_log, ..default() });
}

/// A log that the game inserts over the overlay's is the game's.
pub(super) fn disown_log(inserted: On<Insert<SearchLog>>, mut overlays: Query<&mut UnitDrawing>) {
    if let Ok(mut overlay) = overlays.get_mut(inserted.entity) {
        overlay.owns_log = false;
    }
}

/// An observer, so that the log is there before the first search, in whichever schedule that runs.
pub(super) fn attach_overlay(
    ordered: On<Insert<PathRequest>>,
    units: Query<Option<&DrawSearch>, Without<UnitDrawing>>,
    config: Res<GizmoConfigStore>,
    mut commands: Commands,
) {
    if units.get(ordered.entity).is_ok_and(|choice| is_drawn(choice, &config)) {
        commands.entity(ordered.entity).queue_silenced(attach);
    }
}

pub(super) fn choose_units(
    units: Query<(Entity, Option<&DrawSearch>, Option<&UnitDrawing>), With<PathStatus>>,
    config: Res<GizmoConfigStore>,
    style: Res<Style>,
    mut commands: Commands,
) {
    for (unit, choice, overlay) in &units {
        if choice.is_none() && overlay.is_none() && !style.layers.all_units {
            continue;
        }
        match (is_drawn(choice, &config), overlay) {
            (true, None) => _ = commands.entity(unit).queue_silenced(attach),
            (false, Some(overlay)) => {
                let mut unit = commands.entity(unit);
                unit.despawn_related::<Pictures>().try_remove::<UnitDrawing>();
                if overlay.owns_log {
                    unit.try_remove::<SearchLog>();
                }
            }
            _ => {}
        }
    }
}

/// One drawing across all maps.
pub(super) fn paint(maps: &Maps, mut draw: impl FnMut(&mut Canvas, &MapState)) -> GizmoAsset {
    let mut drawing = GizmoAsset::new();
    for map in maps.list.iter().filter(|map| map.transform.to_lattice.is_finite()) {
        draw_on(&mut drawing, &map.transform, |canvas| draw(canvas, map));
    }
    drawing
}

pub(super) fn draw_units(
    mut units: Query<(Entity, &mut UnitDrawing, Option<Ref<SearchLog>>, Option<Ref<Path>>, Ref<PathStatus>)>,
    maps: Res<Maps>,
    orders: Res<Orders>,
    mut gallery: Gallery,
    mut transforms: Local<Vec<MapTransform>>,
) {
    let have_moved = !transforms.iter().eq(maps.list.iter().map(|map| &map.transform));
    if have_moved {
        *transforms = maps.list.iter().map(|map| map.transform).collect();
    }
    let (layers, screen, no_log) = (gallery.style.layers.clone(), *gallery.screen, SearchLog::default());
    for (unit, overlay, log, path, status) in &mut units {
        let is_new_search =
            overlay.is_added() || log.as_ref().map_or(!overlay.nodes.is_empty(), Ref::is_changed);
        let is_stale = is_new_search || have_moved || gallery.style.is_changed();
        let (overlay, log) = (overlay.into_inner(), log.as_deref().unwrap_or(&no_log));
        if is_new_search {
            overlay.nodes = log.traced_nodes();
        }
        let UnitDrawing { nodes, highlights, explored, details, bold, .. } = overlay;
        if is_stale {
            let drawing =
                paint(&maps, |canvas, map| draw_explored(canvas, map.entity.into(), nodes, log, &layers));
            gallery.show(explored, unit, drawing, 0.75);
        }
        if is_stale || gallery.screen.is_changed() {
            let drawing =
                paint(&maps, |canvas, map| draw_details(canvas, map.entity.into(), nodes, &screen, &layers));
            gallery.show(details, unit, drawing, 0.75);
        }
        let is_new_path = path
            .as_ref()
            .is_some_and(|path| path.is_changed() && (path.steps_taken() == 0 || status.is_changed()));
        if is_stale || is_new_path || status.is_changed() {
            if let Some(order) = orders.get(unit) {
                highlights.goals = order.goals.targets.iter().map(|target| target.site).collect();
            }
            if *status != PathStatus::Arrived {
                highlights.path = path.as_deref().cloned();
            }
            highlights.start = nodes.first().map(|node| node.site);
            let current =
                nodes.iter().find(|node| !log.is_finished() && node.closed_in == Some(log.position()));
            highlights.current = current.map(|node| node.site);
            highlights.is_solved = log.is_finished();
            gallery.show(bold, unit, paint(&maps, |canvas, map| highlights.draw(canvas, map, &layers)), 1.5);
        }
    }
}
