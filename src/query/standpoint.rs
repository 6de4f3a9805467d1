//! What can be asked from one tile.

use std::sync::atomic::{AtomicU32, Ordering};

use bevy::prelude::*;

use super::{pathfinder::Standpoint, range::MoveRange};
use crate::{
    error::PathError,
    graph::{NavGraph, NavGrid, Reach},
    grid::Area,
    map::{Cell, Place, Profile, ProfileGraph},
    order::{Origin, PathRequest, QueryRules, Turns},
    path::Path,
    search::{SearchQuery, Searcher},
};

/// The tile with its map, so that a question about one unit can name where another is.
impl From<Standpoint<'_>> for Place {
    fn from(standpoint: Standpoint) -> Self {
        standpoint.place
    }
}

/// A set of tiles of which each can be reached from every other, by walking or by links. It comes from
/// [`Standpoint::region`].
///
/// Compare those that were asked for one [`Profile`], with no edit of the maps in between.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Region {
    nav_grid: usize,
    id: u32,
}

impl<'a> Standpoint<'a> {
    /// Asks for a type of unit. If no unit carries it and no map [declares](crate::NavMap::with_profile) it, the
    /// first question takes as long as reading the maps does.
    pub fn with_profile(self, profile: impl Into<Option<&'a Profile>>) -> Self {
        Self { profile: profile.into(), ..self }
    }

    /// Asks for the routes of the fewest [`Turns`], or with `None` for the cheapest.
    pub fn with_turns(self, turns: impl Into<Option<Turns>>) -> Self {
        Self { turns: turns.into(), ..self }
    }

    /// The tile itself, without its map.
    pub fn cell(self) -> Cell {
        self.place.cell
    }

    /// The route to a goal, or the one that a whole [`PathRequest`] would be given from here, whatever
    /// start it names.
    pub fn path_to(self, request: impl Into<PathRequest>) -> Result<Path, PathError> {
        self.search(&request.into(), |searcher, graph, query| {
            Path::from_search(searcher.answer_at_once(graph, &query), &query, &self.pathfinder.maps)
        })
    }

    /// Whether a route leads to the goal. It takes no search, unless the request has
    /// [rules](PathRequest::with_rules) or a [limit](PathRequest::with_max_cost), or there are [`Turns`]. With rules it is a
    /// what-if: would there still be a way if these tiles were blocked?
    ///
    /// It is an error if that cannot be told, as when the map is not ready.
    pub fn try_can_reach(self, request: impl Into<PathRequest>) -> Result<bool, PathError> {
        let request =
            PathRequest { or_nearest: false, smoothing: None, search: Some(default()), ..request.into() };
        match self.search(&request, |searcher, graph, query| Ok(searcher.has_answer(graph, &query))) {
            Err(PathError::GoalOffMap | PathError::StartOffMap | PathError::NoGoals) => Ok(false),
            answer => answer,
        }
    }

    /// [`Self::try_can_reach`], for where the question is known to be sound. An error is logged, and gives `false`.
    pub fn can_reach(self, request: impl Into<PathRequest>) -> bool {
        self.try_can_reach(request).unwrap_or_else(log_doubt)
    }

    /// Every tile that can be reached for at most `budget`, under `rules`.
    pub fn range(self, budget: u64, rules: &QueryRules) -> Result<MoveRange, PathError> {
        self.on_graph(|origin, graph| {
            let (locator, size) = (self.pathfinder.locator(), graph.profile.size());
            let query =
                locator.query_from(origin, locator.filter(rules, origin.site.map.entity(), size), graph)?;
            let query = SearchQuery { max_cost: Some(budget), ..query };
            let tiles = self.pathfinder.pool.lend(|searcher| searcher.range(&graph.graph, &query));
            Ok(MoveRange::new(tiles, size, &self.pathfinder.maps))
        })
    }

    /// Whether the straight line to the centre of another tile crosses no blocked tile and no closed edge, or
    /// whatever [`Sight`](crate::Sight) says instead. The two tiles themselves may be blocked, and the size of the unit does not count. Corners count as they do for a
    /// step. No line leads to another map, so name another unit by its [`Standpoint`], which has its map.
    ///
    /// It is an error if that cannot be told, as when the map is not ready.
    pub fn try_can_see(self, tile: impl Into<Place>) -> Result<bool, PathError> {
        let to = tile.into();
        self.on_graph(|Origin { site: from, .. }, graph| {
            let locator = self.pathfinder.locator();
            let (map, to) =
                (locator.map(Some(from.map.entity()))?, locator.site(to, Some(from.map.entity()))?);
            let Some(tiles) = graph.graph.nav_grid_at(from).map(NavGrid::sight) else { return Ok(false) };
            let is_on_grid =
                |point| tiles.cost_at(point) != 0 || tiles.area.contains(point) && map.covers(point);
            Ok(from.map == to.map
                && is_on_grid(from.point)
                && is_on_grid(to.point)
                && tiles.is_in_sight(from.point, to.point))
        })
    }

    /// [`Self::try_can_see`], for where the question is known to be sound. An error is logged, and gives `false`.
    pub fn can_see(self, tile: impl Into<Place>) -> bool {
        self.try_can_see(tile).unwrap_or_else(log_doubt)
    }

    /// The region of this tile, or `None` if it is blocked or off the map. It takes no search. If it cannot be
    /// told, the reason is logged.
    pub fn region(self) -> Option<Region> {
        let region = self.on_graph(|origin, ProfileGraph { graph, .. }| {
            Ok(graph.spot(origin.site).and_then(|spot| Reach::default().first_of_component(graph, spot)))
        });
        region.unwrap_or_else(log_doubt).map(|(nav_grid, id)| Region { nav_grid, id })
    }

    /// The tiles of the map that are one step from this one, blocked or not.
    pub fn neighbours(self) -> impl Iterator<Item = Cell> + 'a {
        let map = self.pathfinder.locator().map(self.place.map).map(Some).unwrap_or_else(log_doubt);
        map.into_iter().flat_map(move |map| {
            let around = map
                .rules()
                .topology
                .dirs()
                .into_iter()
                .map(move |dir| map.site(self.place.cell).point + dir.offset());
            around.filter(|&point| map.covers(point)).map(|point| map.cell(point))
        })
    }

    /// What entering this tile costs, from 1 to 255, or `None` if it is blocked or off the map. If that cannot
    /// be told, the reason is logged.
    pub fn tile_cost(self) -> Option<u8> {
        let cost = || {
            let (map, graphs) = (self.pathfinder.locator().map(self.place.map)?, &self.pathfinder.graphs);
            let site = map.site(self.place.cell);
            match (graphs.find(self.profile), self.profile) {
                // One tile is not worth building a graph for.
                (Err(PathError::MapNotReady), Some(profile)) => {
                    let (body, place) = (map.body(profile.size()), Area::point(site.point));
                    Ok(body.fit(place, map.read(body.tiles_under(place), profile, &mut default()))[0].cost)
                }
                (graph, _) => Ok(graphs.list[graph?].graph.cost_at(site)),
            }
        };
        Some(cost().unwrap_or_else(log_doubt)).filter(|&cost| cost != 0)
    }

    #[inline]
    fn on_graph<T>(
        self,
        task: impl FnOnce(Origin, &ProfileGraph) -> Result<T, PathError>,
    ) -> Result<T, PathError> {
        let origin =
            Origin { site: self.pathfinder.locator().site(self.place, None)?, has_unit: self.has_unit };
        self.pathfinder.graphs.with_graph(self.profile, &self.pathfinder.maps, |graph| task(origin, graph))
    }

    #[inline]
    fn search<T>(
        self,
        request: &PathRequest,
        task: impl FnOnce(&mut Searcher, &NavGraph, SearchQuery) -> Result<T, PathError>,
    ) -> Result<T, PathError> {
        self.on_graph(|origin, graph| {
            let (locator, map, size) =
                (self.pathfinder.locator(), origin.site.map.entity(), graph.profile.size());
            let mut query = locator.query(
                origin,
                request,
                locator.goals(request, map, size),
                locator.filter(&request.rules, map, size),
                graph,
            )?;
            query.turns = self.turns.map(Turns::rules).transpose()?;
            self.pathfinder.pool.lend(|searcher| task(searcher, &graph.graph, query))
        })
    }
}

/// Logs why a question has no answer, once for each reason, and gives the answer that promises least.
fn log_doubt<T: Default>(reason: PathError) -> T {
    static LOGGED: AtomicU32 = AtomicU32::new(0);
    let bit = 1 << reason as u32;
    if LOGGED.fetch_or(bit, Ordering::Relaxed) & bit == 0 {
        error!("A Pathfinder says no where it cannot tell, since {reason}.");
    }
    T::default()
}
