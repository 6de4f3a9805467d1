//! Things that stand on the map and are not tiles.

use bevy::{ecs::query::QueryData, prelude::*};
use bevy_ecs_tilemap::tiles::TilePos;

use super::{
    Blocked, Cell, Maps, OnMap, Placements, Terrain, TileCost, ground::Surface, lattice, touched::Touched,
};
use crate::grid::{Area, Body, Site, Topology};

/// Makes an entity's [`Blocked`], [`TileCost`] and [`Terrain`] hold for the tiles under it.
///
/// It is centred on the entity's `Transform`, and follows it. Where footprints overlap, a tile is
/// blocked if any of them is, and costs as much as the dearest. A door is a footprint that has
/// `Blocked` while it is shut.
///
/// ```
/// # use bevy::prelude::*;
/// # use bevy_tilepath::prelude::*;
/// fn build_barn(mut commands: Commands) {
///     commands.spawn((Transform::from_xyz(96.0, 48.0, 1.0), Footprint::new(3, 2), Blocked));
/// }
/// ```
#[derive(Component, Clone, Copy, Debug, PartialEq, Eq, Reflect)]
#[type_path = "bevy_tilepath::map::footprint"]
#[reflect(Component, Debug, Default, PartialEq)]
pub struct Footprint {
    /// In tiles, along the map's x.
    pub width: u8,
    /// In tiles, along the map's y.
    pub height: u8,
    cell: Option<Cell>,
}

/// One tile.
impl Default for Footprint {
    fn default() -> Self {
        Self::new(1, 1)
    }
}

impl Footprint {
    /// A rectangle of tiles along the map's axes. On hexes it is all tiles within `width - 1` steps
    /// of the middle one.
    pub const fn new(width: u8, height: u8) -> Self {
        Self { width, height, cell: None }
    }

    /// Puts its lowest tile on `cell`, or on hexes its middle one, whatever the `Transform` says.
    pub fn at(self, cell: impl Into<Cell>) -> Self {
        Self { cell: Some(cell.into()), ..self }
    }
}

/// A footprint where it stands.
#[derive(Clone, Copy, PartialEq)]
pub(super) struct Thing {
    site: Site,
    size: IVec2,
    on_hexes: bool,
    surface: Option<Surface>,
}

impl Thing {
    fn hex_body(&self) -> Option<Body> {
        self.on_hexes.then_some(Body { topology: Topology::Hex, size: self.size.x as u8 })
    }

    fn area(&self) -> Area {
        self.hex_body()
            .map_or(Area::spanning(IVec2::ZERO, self.size - 1), Body::extent)
            .shifted(self.site.point)
    }

    pub fn sites(&self) -> impl Iterator<Item = Site> {
        let covers =
            |point: &IVec2| self.hex_body().is_none_or(|body| body.steps_to(point - self.site.point) == 0);
        self.area().points().filter(covers).map(|point| self.site.at(point))
    }
}

#[derive(QueryData)]
pub(super) struct ThingData {
    entity: Entity,
    footprint: &'static Footprint,
    map: Option<&'static OnMap>,
    blocked: Has<Blocked>,
    cost: Option<&'static TileCost>,
    terrain: Option<&'static Terrain>,
}

type Moved = Or<(Changed<Footprint>, Changed<OnMap>, Changed<Transform>, Changed<GlobalTransform>)>;

pub(super) fn read_footprints(
    mut maps: ResMut<Maps>,
    touched: Res<Touched>,
    things: Query<ThingData>,
    moved: Query<Entity, (With<Footprint>, Moved)>,
    strays: Query<Entity, (With<Blocked>, Without<TilePos>, Without<Footprint>)>,
    placements: Placements,
) {
    if let Some(stray) = strays.iter().next() {
        warn_once!("{stray} is Blocked, but blocks nothing: it is no tile, and has no Footprint.");
    }
    if things.is_empty() && maps.things.is_empty() {
        return;
    }
    let all = things.iter().map(|thing| thing.entity).take(if maps.rearranged { usize::MAX } else { 0 });
    for entity in touched.entities.iter().copied().chain(&moved).chain(all) {
        let now = things.get(entity).ok().and_then(|data| place(&data, &maps, &placements));
        let before = match now {
            Some(thing) => maps.things.insert(entity, thing),
            None => maps.things.remove(&entity),
        };
        if before != now {
            stamp(&mut maps, entity, before, false);
            stamp(&mut maps, entity, now, true);
        }
    }
}

fn place(data: &ThingDataItem, maps: &Maps, placements: &Placements) -> Option<Thing> {
    let Footprint { width, height, cell } = *data.footprint;
    if data.map.is_none() && maps.list.len() > 1 {
        error_once!(
            "The Footprint on {} is ignored: there are several maps, so it needs an OnMap.",
            data.entity
        );
    }
    let map = maps.named_or_only(data.map.map(|map| map.0)).filter(|map| !map.sheets.is_empty())?;
    let (size, on_hexes) = (IVec2::new(width.into(), height.into()), lattice::is_hex(map.frame.kind));
    let centre = if on_hexes { Vec2::ZERO } else { (size - 1).as_vec2() / 2.0 };
    let under_transform =
        || Some(map.site_at(map.frame.tile_under(placements.position(data.entity)?, centre)?));
    let Some(site) =
        cell.map(|cell| map.site(cell)).or_else(under_transform).filter(|_| size.min_element() > 0)
    else {
        error_once!(
            "The Footprint on {} is ignored: it needs a size above 0, and a finite Transform or a cell.",
            data.entity
        );
        return None;
    };
    Some(Thing { site, size, on_hexes, surface: Surface::read(data.blocked, data.cost, data.terrain, None) })
}

/// Puts a thing on its tiles, or takes it off them.
fn stamp(maps: &mut Maps, entity: Entity, thing: Option<Thing>, is_there: bool) {
    let Some((thing, surface)) = thing.and_then(|thing| Some((thing, thing.surface?))) else { return };
    let Some(map) = maps.get_mut(thing.site.map.entity()) else { return };
    for Site { point, .. } in thing.sites() {
        let things = map.things.entry(point).or_default();
        things.retain(|other| other.0 != entity);
        things.extend(is_there.then_some((entity, surface)));
        if things.is_empty() {
            map.things.remove(&point);
        }
    }
    map.dirty.push(thing.area());
}
