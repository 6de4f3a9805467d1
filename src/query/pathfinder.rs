//! Questions that are answered at once.

use bevy::{
    ecs::{entity_disabling::Disabled, system::SystemParam},
    math::Affine3A,
    prelude::*,
};

use super::{
    pool::SearcherPool,
    transforms::{CountsAsReader, TransformCopies},
};
use crate::{
    error::PathError,
    flow::{Fields, Flow},
    map::{
        Cell, Locator, MapState, Maps, Place, Profile, ProfileGraphs, Relations, Status, WorldTransforms,
        world_transform,
    },
    order::Turns,
    path::{Step, Stride},
};

/// Answers questions about the maps at once, in any system, and changes nothing.
///
/// It sees the maps as [`TilePathSystems::ReadMaps`](crate::TilePathSystems::ReadMaps) or
/// [`ReadMapsNow`](crate::ReadMapsNow) last read them, and entities where they are as its system begins. That
/// system may write `Transform`s. Its searches are outside the [`PathBudget`](crate::PathBudget).
///
/// ```
/// # use bevy::prelude::*;
/// # use bevy_ecs_tilemap::prelude::*;
/// # use bevy_tilepath::prelude::*;
/// fn price_the_trip(pathfinder: Pathfinder) {
///     match pathfinder.at(TilePos::new(0, 0)).path_to(TilePos::new(12, 7)) {
///         Ok(path) => info!("It costs {}.", path.cost()),
///         Err(reason) => info!("No way: {reason}."),
///     }
/// }
/// ```
#[derive(SystemParam)]
pub struct Pathfinder<'w, 's> {
    pub(super) maps: Res<'w, Maps>,
    pub(super) graphs: Res<'w, ProfileGraphs>,
    fields: Res<'w, Fields>,
    pub(super) pool: Res<'w, SearcherPool>,
    transforms: Res<'w, TransformCopies>,
    relations: Relations<'w, 's>,
    turns: Query<'w, 's, &'static Turns, Allow<Disabled>>,
    _counted: Local<'s, CountsAsReader>,
}

impl Pathfinder<'_, '_> {
    /// Asks about a tile, and about the ways from it.
    pub fn at(&self, tile: impl Into<Place>) -> Standpoint<'_> {
        Standpoint { pathfinder: self, place: tile.into(), profile: None, turns: None, has_unit: false }
    }

    /// Asks from the tile that a unit is on, with its map, its [`Profile`] and its [`Turns`].
    pub fn at_unit(&self, unit: Entity) -> Result<Standpoint<'_>, PathError> {
        let locator = self.locator();
        let (site, _) = locator.place_of(unit, None)?;
        let map = locator.map(Some(site.map.entity()))?;
        Ok(Standpoint {
            has_unit: true,
            turns: self.turns.get(unit).ok().copied(),
            ..self.at((map.entity, map.cell(site.point))).with_profile(locator.profile_of(unit))
        })
    }

    /// Reads the [`FlowField`](crate::FlowField) on an entity, or tells why it has none to read.
    pub fn flow(&self, entity: Entity) -> Result<Flow<'_>, PathError> {
        self.fields.flow(entity, &self.graphs, &self.maps)
    }

    /// The tile at a world position, or `None` if that is off the map or there are several maps.
    pub fn tile_at(&self, position: Vec2) -> Option<Cell> {
        self.tile_on(self.maps.named_or_only(None)?.entity, position)
    }

    /// The map and the tile at a world position. Of maps that overlap there, it takes the newest.
    pub fn place_at(&self, position: Vec2) -> Option<(Entity, Cell)> {
        self.maps.list.iter().rev().find_map(|map| Some((map.entity, self.tile_on(map.entity, position)?)))
    }

    /// The tile of one map at a world position, or `None` if that is off it.
    pub fn tile_on(&self, map: Entity, position: Vec2) -> Option<Cell> {
        let map = self.maps.get(map)?;
        map.transform
            .tile_under(position, Vec2::ZERO)
            .filter(|&point| map.covers(point))
            .map(|point| map.cell(point))
    }

    /// The world position of a tile's centre, or `None` if its map is not known.
    pub fn world_pos(&self, tile: impl Into<Place>) -> Option<Vec2> {
        let Place { map, cell } = tile.into();
        self.position(map, cell, Vec2::ZERO)
    }

    /// Where a unit stands at a step. That is the tile's centre, unless the unit is big or the route
    /// smoothed.
    pub fn step_pos(&self, step: &Step) -> Option<Vec2> {
        self.position(Some(step.map), step.cell, step.offset)
    }

    /// The straight-line distance between two world positions, in tiles of `map`, across its seam if that is shorter.
    pub fn tiles_between(&self, map: Entity, a: Vec2, b: Vec2) -> Option<f32> {
        Some(self.maps.get(map)?.transform.tiles_between(a, b))
    }

    /// A [wrapped](crate::NavMap::with_wrap) map repeats, and this is the copy of a world position that is nearest to
    /// `near`. A mover heads there, to walk off one edge and onto the other. On any other map it is the position itself.
    pub fn nearest_copy(&self, map: Entity, position: Vec2, near: Vec2) -> Vec2 {
        self.maps.get(map).map_or(position, |map| map.transform.image_near(position, near))
    }

    /// Whether there is a map, and every index is built and up to date. Routes are exact either way,
    /// but are found faster then, so a loading screen may wait for this.
    pub fn indices_ready(&self) -> bool {
        self.maps.list.iter().any(|map| map.status == Status::Ready) && self.graphs.indices_ready()
    }

    fn position(&self, map: Option<Entity>, cell: Cell, offset: Vec2) -> Option<Vec2> {
        let map: &MapState = self.maps.named_or_only(map).filter(|map| !map.grid_bounds.is_empty())?;
        Some(map.transform.world(map.site(cell).point.as_dvec2() + offset.as_dvec2()))
            .filter(|position| position.is_finite())
    }

    pub(super) fn locator(&self) -> Locator<'_> {
        Locator { maps: &self.maps, relations: &self.relations, transforms: self }
    }
}

impl WorldTransforms for Pathfinder<'_, '_> {
    fn transform(&self, entity: Entity) -> Option<Affine3A> {
        world_transform(entity, &self.relations, |entity| self.transforms.get(entity))
    }
}

impl Stride {
    /// Whether a unit at this world position is in the middle of the stride. One that is about half a
    /// tile off its line is not, since its way to the target might lead through a wall.
    pub fn holds(&self, position: Vec2, pathfinder: &Pathfinder) -> bool {
        self.is_under_way_at(position, &pathfinder.maps)
    }
}

/// A tile from which to ask a [`Pathfinder`]. Other tiles are on its map unless they name another.
#[derive(Clone, Copy)]
pub struct Standpoint<'a> {
    pub(super) pathfinder: &'a Pathfinder<'a, 'a>,
    pub(super) place: Place,
    pub(super) profile: Option<&'a Profile>,
    pub(super) turns: Option<Turns>,
    pub(super) has_unit: bool,
}
