//! Keeps each map's copies of its overlays, and notes where they have changed.

use bevy::{
    ecs::{entity::Entities, system::SystemParam},
    prelude::*,
};

use super::{
    lattice,
    locate::Placements,
    maps::Maps,
    overlay::Overlay,
    profile::Profile,
    state::{MapState, OverlayCopy, tidy},
};
use crate::grid::Area;

pub(super) fn list_overlay(added: On<Add<Overlay>>, mut maps: ResMut<Maps>) {
    maps.overlays.retain(|&known| known != added.entity);
    maps.overlays.push(added.entity);
}

pub(super) fn read_overlays(
    mut maps: ResMut<Maps>,
    overlays: Query<Ref<Overlay>>,
    placements: Placements,
    entities: &Entities,
) {
    if maps.overlays.is_empty() {
        return;
    }
    let locator = placements.on(&maps);
    let map_of = |&entity: &Entity| {
        let map = locator.map_of(entity).or_else(|| {
            if maps.list.len() > 1 {
                warn_once!("The Overlay on {entity} has no OnMap, so it lies on the oldest of the maps.");
            }
            maps.list.first().map(|map| map.entity)
        });
        Some((entity, map?, overlays.get(entity).ok()?))
    };
    let placed: Vec<_> = maps.overlays.iter().filter_map(map_of).collect();
    maps.overlays.retain(|&entity| entities.contains_spawned(entity));
    for map in &mut maps.list {
        let MapState { overlays: copies, dirty_overlays: dirty, grid_bounds, transform, entity, .. } = map;
        let on_map = placed.iter().filter(|(_, map, _)| map == entity);
        let everywhere = |overlay: Entity| grid_bounds.iter().map(move |&bounds| (overlay, bounds));
        let gone = copies.extract_if(.., |copy| !on_map.clone().any(|placed| placed.0 == copy.entity));
        dirty.extend(gone.flat_map(|copy| everywhere(copy.entity)));
        for &(entity, _, ref overlay) in on_map {
            let Some(copy) = copies.iter_mut().find(|copy| copy.entity == entity) else {
                copies.push(OverlayCopy { entity, overlay: Overlay::clone(overlay) });
                dirty.extend(everywhere(entity));
                continue;
            };
            if !overlay.is_changed() {
                continue;
            }
            let mut areas = Vec::new();
            let note = |cell| areas.push(Area::point(lattice::point_of(transform.kind, cell)));
            if !overlay.for_each_difference(&copy.overlay, note) {
                areas.clone_from(grid_bounds);
            }
            tidy(&mut areas, grid_bounds);
            dirty.extend(areas.into_iter().map(|area| (entity, area)));
            copy.overlay.clone_from(overlay);
        }
    }
}

/// Finds the walls that overlays hide from units.
#[derive(SystemParam)]
pub(crate) struct HiddenWalls<'w, 's> {
    overlays: Query<'w, 's, &'static mut Overlay>,
}

impl HiddenWalls<'_, '_> {
    /// Whether some tile of an area is hidden from a profile, and in truth is blocked or has a closed edge. With
    /// `reveals`, those are revealed.
    pub fn find(&mut self, map: &MapState, profile: &Profile, tiles: Area, reveals: bool) -> bool {
        let mut is_found = false;
        for OverlayCopy { entity, overlay } in map.overlays_of(profile) {
            let mut read = overlay.reader();
            for point in tiles.points().filter(|&point| read(map.cell(point)).1 && map.covers(point)) {
                let truth = map.read_truth(Area::point(map.site_at(point).point), profile, &mut default())[0];
                if truth.cost == 0 || truth.fence != default() {
                    is_found = true;
                    if reveals && let Ok(mut overlay) = self.overlays.get_mut(*entity) {
                        overlay.reveal(map.cell(point));
                    }
                }
            }
        }
        is_found
    }
}
