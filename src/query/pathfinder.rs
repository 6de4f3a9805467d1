//! Questions that are answered at once.

use bevy::{
    ecs::{entity_disabling::Disabled, system::SystemParam},
    math::Affine3A,
    prelude::*,
    transform::systems::StaticTransformOptimizations,
};

use super::{pool::SearcherPool, range::MoveRange};
use crate::{
    error::PathError,
    flow::{Fields, Flow},
    grid::Site,
    map::{
        Cell, Locator, MapState, Maps, Place, Profile, ProfileGraph, ProfileGraphs, Relations, Status,
        WorldTransforms,
    },
    order::{PathRequest, QueryRules},
    path::{Path, Step, Stride},
    search::SearchQuery,
};

/// Answers questions about the maps at once, in any system, and changes nothing.
///
/// It sees the maps as [`TilePathSystems::ReadMaps`](crate::TilePathSystems::ReadMaps) or
/// [`ReadMapsNow`](crate::ReadMapsNow) last read them, and entities where their `GlobalTransform` puts them. Its searches are outside the
/// [`PathBudget`](crate::PathBudget).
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
    maps: Res<'w, Maps>,
    graphs: Res<'w, ProfileGraphs>,
    fields: Res<'w, Fields>,
    pool: Res<'w, SearcherPool>,
    /// Not `Transform`, which the system that asks is likely to be writing.
    transforms: Query<'w, 's, &'static GlobalTransform, Allow<Disabled>>,
    relations: Relations<'w, 's>,
    /// Only `TransformPlugin` adds this.
    propagation: Option<Res<'w, StaticTransformOptimizations>>,
}

impl Pathfinder<'_, '_> {
    /// Asks about a tile, and about the ways from it.
    pub fn at(&self, tile: impl Into<Place>) -> Standpoint<'_> {
        Standpoint { pathfinder: self, place: tile.into(), profile: None }
    }

    /// Asks from the tile that a unit is on, with its map and its [`Profile`].
    pub fn at_unit(&self, unit: Entity) -> Result<Standpoint<'_>, PathError> {
        let locator = self.locator();
        let (site, _) = locator.place_of(unit, None)?;
        let map = locator.map(Some(site.map.entity()))?;
        Ok(self.at((map.entity, map.cell(site.point))).with_profile(locator.profile_of(unit)))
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

    /// The straight-line distance between two world positions, in tiles of `map`.
    pub fn tiles_between(&self, map: Entity, a: Vec2, b: Vec2) -> Option<f32> {
        Some(self.maps.get(map)?.transform.tiles_between(a, b))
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

    fn locator(&self) -> Locator<'_> {
        Locator { maps: &self.maps, relations: &self.relations, transforms: self }
    }
}

impl WorldTransforms for Pathfinder<'_, '_> {
    fn transform(&self, entity: Entity) -> Option<Affine3A> {
        if self.propagation.is_none() {
            warn_once!("Without TransformPlugin, a Pathfinder does not know where an entity is.");
            return None;
        }
        self.transforms.get(entity).ok().map(GlobalTransform::affine)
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
    pathfinder: &'a Pathfinder<'a, 'a>,
    place: Place,
    profile: Option<&'a Profile>,
}

impl<'a> Standpoint<'a> {
    /// Asks for a type of unit, which some unit must carry or some map
    /// [declare](crate::NavMap::with_profile).
    pub fn with_profile(self, profile: impl Into<Option<&'a Profile>>) -> Self {
        Self { profile: profile.into(), ..self }
    }

    /// The tile itself.
    pub fn cell(self) -> Cell {
        self.place.cell
    }

    /// The route to a goal, or the one that a whole [`PathRequest`] would be given from here, whatever
    /// start it names.
    pub fn path_to(self, request: impl Into<PathRequest>) -> Result<Path, PathError> {
        let (profile_graph, query) = self.query(&request.into())?;
        self.pathfinder.pool.lend(|searcher| {
            let route = searcher.answer_at_once(&profile_graph.graph, &query);
            Ok(Path::from_route(&route.map_err(PathError::from_failure)?, &query, &self.pathfinder.maps))
        })
    }

    /// Whether a route leads to the goal. It takes no search, unless the request has
    /// [rules](PathRequest::with_rules) or a [limit](PathRequest::with_max_cost). With rules it is a
    /// what-if: would there still be a way if these tiles were blocked?
    pub fn can_reach(self, request: impl Into<PathRequest>) -> bool {
        let query = self.query(&request.into());
        if let Err(reason @ (PathError::UnknownProfile | PathError::AmbiguousMap | PathError::InvalidSize)) =
            query
        {
            error_once!("`can_reach` says no, since {reason}.");
        }
        query.is_ok_and(|(profile_graph, query)| {
            let query = SearchQuery { or_nearest: false, smoothing: None, search: default(), ..query };
            self.pathfinder.pool.lend(|searcher| searcher.has_answer(&profile_graph.graph, &query))
        })
    }

    /// Every tile that can be reached for at most `budget`, under `rules`.
    pub fn range(self, budget: u64, rules: &QueryRules) -> Result<MoveRange, PathError> {
        let (profile_graph, start) = self.locate()?;
        let query = self.pathfinder.locator().query_from(start, rules, start.map.entity(), profile_graph)?;
        let query = SearchQuery { max_cost: Some(budget), ..query };
        let tiles = self.pathfinder.pool.lend(|searcher| searcher.range(&profile_graph.graph, &query));
        Ok(MoveRange::new(tiles, query.goals.size, &self.pathfinder.maps))
    }

    /// Whether the straight line to the centre of another tile crosses no blocked tile and no closed
    /// edge. The two tiles themselves may be blocked. Corners count as they do for a step.
    pub fn can_see(self, tile: impl Into<Place>) -> bool {
        let sees = || {
            let (profile_graph, from) = self.locate().ok()?;
            let to = self.pathfinder.locator().site(tile.into(), Some(from.map.entity())).ok()?;
            let (map, grid) =
                (self.pathfinder.maps.get(from.map.entity())?, &profile_graph.graph.nav_grid_at(from)?.grid);
            let is_on_nav_grid =
                |point| grid.cost_at(point) != 0 || grid.area.contains(point) && map.covers(point);
            Some(
                from.map == to.map
                    && is_on_nav_grid(from.point)
                    && is_on_nav_grid(to.point)
                    && grid.is_in_sight(from.point, to.point),
            )
        };
        sees().unwrap_or(false)
    }

    /// The tiles of the map that are one step from this one, blocked or not.
    pub fn neighbours(self) -> impl Iterator<Item = Cell> + 'a {
        self.pathfinder.maps.named_or_only(self.place.map).into_iter().flat_map(move |map| {
            let around = map
                .rules()
                .topology
                .dirs()
                .into_iter()
                .map(move |dir| map.site(self.place.cell).point + dir.offset());
            around.filter(|&point| map.covers(point)).map(|point| map.cell(point))
        })
    }

    /// What entering this tile costs, from 1 to 255, or `None` if it is blocked or off the map.
    pub fn tile_cost(self) -> Option<u8> {
        self.locate()
            .ok()
            .map(|(profile_graph, site)| profile_graph.graph.cost_at(site))
            .filter(|&cost| cost != 0)
    }

    fn locate(self) -> Result<(&'a ProfileGraph, Site), PathError> {
        let site = self.pathfinder.locator().site(self.place, None)?;
        let graphs = &self.pathfinder.graphs;
        Ok((&graphs.list[graphs.find(self.profile)?], site))
    }

    fn query(self, request: &PathRequest) -> Result<(&'a ProfileGraph, SearchQuery), PathError> {
        let (profile_graph, start) = self.locate()?;
        Ok((
            profile_graph,
            self.pathfinder.locator().query(start, request, start.map.entity(), profile_graph)?,
        ))
    }
}
