//! Follows the footprints onto their tiles. A tile entity's sight and edge terrain are rare, and are kept as a
//! footprint of one tile.

use bevy::{
    ecs::{entity_disabling::Disabled, query::QueryData},
    prelude::*,
};
use bevy_ecs_tilemap::{map::TilemapId, tiles::TilePos};

use super::{
    cell::OnMap,
    edges::EdgeTerrain,
    footprint::{Footprint, PlacedFootprint},
    ground::{Blocked, ClosedEdges, Sight, Surface, Terrain, TileCost},
    lattice,
    locate::{Locator, Placements, Relations, lineage},
    maps::Maps,
    state::{Load, MapState},
    touched::Touched,
};
use crate::grid::{Area, Site};

#[derive(QueryData)]
pub(super) struct FootprintData {
    entity: Entity,
    footprint: Option<&'static Footprint>,
    blocked: Has<Blocked>,
    cost: Option<&'static TileCost>,
    terrain: Option<&'static Terrain>,
    edges: Option<&'static ClosedEdges>,
    edge_terrain: Option<&'static EdgeTerrain>,
    sight: Option<&'static Sight>,
}

type Marked = Or<(With<EdgeTerrain>, With<Sight>)>;
type Moved = Or<(Changed<Footprint>, Changed<OnMap>, Changed<Transform>, Changed<ChildOf>)>;

pub(super) fn read_footprints(
    mut maps: ResMut<Maps>,
    touched: Res<Touched>,
    footprints: Query<FootprintData, Or<(With<Footprint>, Marked)>>,
    moved_tiles: Query<Entity, (Marked, Or<(Changed<TilePos>, Changed<TilemapId>)>)>,
    moved: Query<Entity, (With<Footprint>, Moved)>,
    children: Query<(Entity, &ChildOf), With<Footprint>>,
    moved_parents: Query<(), (Moved, Allow<Disabled>)>,
    relations: Relations,
    strays: Query<Entity, (Or<(With<Blocked>, Marked)>, Without<TilePos>, Without<Footprint>)>,
    placements: Placements,
) {
    if let Some(stray) = strays.iter().next() {
        warn_once!(
            "{stray} is Blocked or has a Sight or an EdgeTerrain, to no effect: it is no tile, and has no Footprint."
        );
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
    for entity in touched.entities.iter().copied().chain(&moved).chain(&moved_tiles).chain(carried).chain(all)
    {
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
    let Some(&Footprint { width, height, cell }) = data.footprint else {
        let site = locator.maps.tiles.site_of(data.entity, &locator.maps.list)?;
        return Some(placed(data, locator.maps.get(site.map.entity())?, site, IVec2::ONE));
    };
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
    Some(placed(data, map, site, size))
}

fn placed(data: &FootprintDataItem, map: &MapState, site: Site, size: IVec2) -> PlacedFootprint {
    let (kind, is_tile) = (map.transform.kind, data.footprint.is_none());
    // A tile's own ground is in its layer.
    let (surface, fence) = match is_tile {
        true => default(),
        false => (
            Surface::read(data.blocked, data.cost, data.terrain, None),
            data.edges.map_or_default(|edges| edges.fence(kind)),
        ),
    };
    let edges = data.edge_terrain.map_or_default(|edges| edges.by_direction(kind));
    let load = Load { surface, fence, edges, sight: data.sight.copied(), is_tile };
    PlacedFootprint { site, size, on_hexes: lattice::is_hex(kind), wrap: map.transform.wrap, load }
}

/// Puts a footprint on its tiles, or takes it off them.
fn stamp(maps: &mut Maps, entity: Entity, footprint: Option<PlacedFootprint>, is_there: bool) {
    let Some(footprint @ PlacedFootprint { load, .. }) = footprint else { return };
    let (has_edges, has_sight) = (load.edges != default(), load.sight.is_some());
    let has_effect = load.surface.is_some() || load.fence != default() || has_edges || has_sight;
    let (Some(map), true) = (maps.get_mut(footprint.site.map.entity()), has_effect) else { return };
    if (has_edges || has_sight) && !(map.has_edges || map.has_sight) {
        // Sight gets a grid of its own.
        map.dirty.extend(&map.grid_bounds);
    }
    (map.has_edges, map.has_sight) = (map.has_edges | has_edges, map.has_sight | has_sight);
    for (Site { point, .. }, load) in footprint.loads() {
        let footprints = map.footprints.entry(point).or_default();
        match is_there {
            true => footprints.push((entity, load)),
            false => footprints.retain(|other| other.0 != entity),
        }
        if footprints.is_empty() {
            map.footprints.remove(&point);
        }
        map.dirty.extend((!footprint.area().contains(point)).then_some(Area::point(point)));
    }
    map.dirty.push(footprint.area());
}
