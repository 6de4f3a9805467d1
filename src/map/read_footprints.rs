//! Follows the footprints onto their tiles.

use bevy::{
    ecs::{entity_disabling::Disabled, query::QueryData},
    prelude::*,
};
use bevy_ecs_tilemap::tiles::TilePos;

use super::{
    cell::OnMap,
    footprint::{Footprint, PlacedFootprint},
    ground::{Blocked, ClosedEdges, Surface, Terrain, TileCost},
    lattice,
    locate::{Locator, Placements, Relations, lineage},
    maps::Maps,
    state::Load,
    touched::Touched,
};
use crate::grid::Site;

#[derive(QueryData)]
pub(super) struct FootprintData {
    entity: Entity,
    footprint: &'static Footprint,
    blocked: Has<Blocked>,
    cost: Option<&'static TileCost>,
    terrain: Option<&'static Terrain>,
    edges: Option<&'static ClosedEdges>,
}

type Moved = Or<(Changed<Footprint>, Changed<OnMap>, Changed<Transform>, Changed<ChildOf>)>;

pub(super) fn read_footprints(
    mut maps: ResMut<Maps>,
    touched: Res<Touched>,
    footprints: Query<FootprintData>,
    moved: Query<Entity, (With<Footprint>, Moved)>,
    children: Query<(Entity, &ChildOf), With<Footprint>>,
    moved_parents: Query<(), (Moved, Allow<Disabled>)>,
    relations: Relations,
    strays: Query<Entity, (With<Blocked>, Without<TilePos>, Without<Footprint>)>,
    placements: Placements,
) {
    if let Some(stray) = strays.iter().next() {
        warn_once!("{stray} is Blocked, but blocks nothing: it is no tile, and has no Footprint.");
    }
    if footprints.is_empty() && maps.footprints.is_empty() {
        return;
    }
    let all = footprints.iter().map(|footprint| footprint.entity).take(if maps.rearranged {
        usize::MAX
    } else {
        0
    });
    // Children of one parent come in long runs.
    let mut last = (Entity::PLACEHOLDER, false);
    let carried = children.iter().filter_map(|(child, &ChildOf(parent))| {
        if last.0 != parent {
            last = (parent, lineage(parent, &relations).any(|ancestor| moved_parents.contains(ancestor)));
        }
        last.1.then_some(child)
    });
    for entity in touched.entities.iter().copied().chain(&moved).chain(carried).chain(all) {
        let now = footprints.get(entity).ok().and_then(|data| place(&data, placements.on(&maps)));
        let before = match now {
            Some(footprint) => maps.footprints.insert(entity, footprint),
            None => maps.footprints.remove(&entity),
        };
        if before != now {
            stamp(&mut maps, entity, before, false);
            stamp(&mut maps, entity, now, true);
        }
    }
}

fn place(data: &FootprintDataItem, locator: Locator) -> Option<PlacedFootprint> {
    let Footprint { width, height, cell } = *data.footprint;
    let (maps, named_map) = (locator.maps, locator.map_of(data.entity));
    if named_map.is_none() && maps.list.len() > 1 {
        error_once!(
            "The Footprint on {} is ignored: there are several maps, so it needs an OnMap, or a map among its ancestors.",
            data.entity
        );
    }
    let map = maps.named_or_only(named_map).filter(|map| !map.grid_bounds.is_empty())?;
    let (size, on_hexes) = (IVec2::new(width.into(), height.into()), lattice::is_hex(map.transform.kind));
    let centre = if on_hexes { Vec2::ZERO } else { (size - 1).as_vec2() / 2.0 };
    let under_transform =
        || Some(map.site_at(map.transform.tile_under(locator.position(data.entity, map)?, centre)?));
    let Some(site) = (if size.min_element() > 0 {
        cell.map(|cell| map.site(cell)).or_else(under_transform)
    } else {
        None
    }) else {
        error_once!(
            "The Footprint on {} is ignored: it needs a size above 0, and a finite Transform or a cell.",
            data.entity
        );
        return None;
    };
    Some(PlacedFootprint {
        site,
        size,
        on_hexes,
        surface: Surface::read(data.blocked, data.cost, data.terrain, None),
        fence: data.edges.map_or_default(|edges| edges.fence(map.transform.kind)),
    })
}

/// Puts a footprint on its tiles, or takes it off them.
fn stamp(maps: &mut Maps, entity: Entity, footprint: Option<PlacedFootprint>, is_there: bool) {
    let Some(footprint) = footprint.filter(|placed| placed.surface.is_some() || placed.fence != default())
    else {
        return;
    };
    let Some(map) = maps.get_mut(footprint.site.map.entity()) else { return };
    for Site { point, .. } in footprint.sites() {
        let footprints = map.footprints.entry(point).or_default();
        footprints.retain(|other| other.0 != entity);
        footprints.extend(is_there.then_some((
            entity,
            Load { surface: footprint.surface.unwrap_or(Surface::PLAIN), fence: footprint.fence_at(point) },
        )));
        if footprints.is_empty() {
            map.footprints.remove(&point);
        }
    }
    map.dirty.push(footprint.area());
}
