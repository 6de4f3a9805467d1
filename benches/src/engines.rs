//! The plugin and its peers behind one interface, each set up as its own documentation shows.

use bevy::math::UVec3;
use bevy_ecs_tilemap::tiles::TilePos;
use bevy_northstar::prelude::{
    CardinalNeighborhood, Grid, GridSettingsBuilder, Nav, Neighborhood, OrdinalNeighborhood, PathfindArgs,
    filter,
};
use bevy_tilepath::Profile;
use grid_pathfinding::PathingGrid;
use grid_util::{grid::ValueGrid, point::Point};

use crate::{
    map::{Corners, Map, Topology, Trip},
    timing::timed,
    world::Game,
};

pub trait Engine {
    /// Every tile of the route, from the start to the goal.
    fn route(&mut self, query: Trip) -> Option<Vec<TilePos>>;
}

pub const OURS: &str = "bevy_tilepath";
pub const PATHFINDING: &str = "pathfinding";
pub const NORTHSTAR: &str = "bevy_northstar";
pub const GRID_PATHFINDING: &str = "grid_pathfinding";

/// An engine, and the microseconds that it took to set up. `None` if it does not support the map.
pub fn set_up(name: &str, map: &Map) -> Option<(Box<dyn Engine>, f64)> {
    fn boxed(build: (impl Engine + 'static, f64)) -> Option<(Box<dyn Engine>, f64)> {
        Some((Box::new(build.0), build.1))
    }
    match (name, map.rules.topology) {
        (OURS, _) => {
            // The game spawns its tiles whichever pathfinder it uses.
            let mut game = Game::spawn(map);
            let ((), time) = timed(|| game.build_indices());
            boxed((game, time))
        }
        _ if map.rules.size != 1 => None,
        (PATHFINDING, _) => boxed(timed(|| Flat::new(map))),
        (NORTHSTAR, Topology::Square8) => boxed(timed(|| northstar::<OrdinalNeighborhood>(map))),
        (NORTHSTAR, Topology::Square4) => boxed(timed(|| northstar::<CardinalNeighborhood>(map))),
        (GRID_PATHFINDING, Topology::Square8 | Topology::Square4) if map.is_uniform() => {
            boxed(timed(|| jump_grid(map)))
        }
        _ => None,
    }
}

impl Engine for Game {
    fn route(&mut self, (start, goal): Trip) -> Option<Vec<TilePos>> {
        let profile = (self.profile != Profile::default()).then(|| self.profile.clone());
        Some(self.pathfinder().at(start).with_profile(profile.as_ref()).path_to(goal).ok()?.tiles().collect())
    }
}

/// What a game would give the `pathfinding` crate: `u32` nodes in a flat array with a blocked border.
pub struct Flat {
    map: Map,
    /// The offset of each step, those of the two tiles that it passes, and its cost.
    steps: Vec<(i32, Option<[i32; 2]>, u32)>,
    least_cost: u32,
}

impl Flat {
    pub fn new(map: &Map) -> Self {
        let inner = |x: u32, y: u32| {
            (x.wrapping_sub(1) < map.width && y.wrapping_sub(1) < map.height)
                .then(|| TilePos::new(x - 1, y - 1))
        };
        let padded =
            Map::drawn(map.width + 2, map.height + 2, |x, y| inner(x, y).map_or(0, |tile| map.cost(tile)));
        let (row, (straight, diagonal)) = (padded.width as i32, map.rules.costs);
        let mut steps: Vec<_> = [1, -1, row, -row].map(|offset| (offset, None, straight.into())).into();
        match map.rules.topology {
            Topology::Square4 => {}
            Topology::Hex => steps.extend([row - 1, 1 - row].map(|offset| (offset, None, straight.into()))),
            Topology::Square8 => steps.extend(
                [[1, row], [1, -row], [-1, row], [-1, -row]]
                    .map(|[x, y]| (x + y, Some([x, y]), diagonal.into())),
            ),
        }
        let least_cost = map.costs.iter().copied().filter(|&cost| cost != 0).min().unwrap_or(1).into();
        Self { map: Map { rules: map.rules, ..padded }, steps, least_cost }
    }

    pub fn node(&self, tile: TilePos) -> u32 {
        self.map.index(TilePos::new(tile.x + 1, tile.y + 1))
    }

    pub fn tile(&self, node: u32) -> TilePos {
        self.map.tile(node - self.map.width - 1)
    }

    pub fn successors(&self, node: u32) -> impl Iterator<Item = (u32, u32)> {
        let cost = move |offset: i32| u32::from(self.map.costs[node.wrapping_add_signed(offset) as usize]);
        self.steps.iter().filter_map(move |&(offset, sides, length)| {
            let passes = sides.is_none_or(|[a, b]| match self.map.rules.corners {
                Corners::Forbid => cost(a) != 0 && cost(b) != 0,
                Corners::Graze => cost(a) != 0 || cost(b) != 0,
                Corners::Allow => true,
            });
            (cost(offset) != 0 && passes).then(|| (node.wrapping_add_signed(offset), length * cost(offset)))
        })
    }

    /// The exact cost to `goal` on open ground.
    pub fn heuristic(&self, goal: u32) -> impl Fn(&u32) -> u32 {
        let (target, (straight, diagonal)) = (self.map.tile(goal), self.map.rules.costs);
        move |&node| {
            let tile = self.map.tile(node);
            let (x, y) = (tile.x.abs_diff(target.x), tile.y.abs_diff(target.y));
            let distance = match self.map.rules.topology {
                Topology::Square8 => {
                    u32::from(straight) * x.max(y) + u32::from(diagonal - straight) * x.min(y)
                }
                Topology::Square4 => u32::from(straight) * (x + y),
                Topology::Hex => {
                    u32::from(straight) * x.max(y).max((tile.x + tile.y).abs_diff(target.x + target.y))
                }
            };
            distance * self.least_cost
        }
    }
}

impl Engine for Flat {
    fn route(&mut self, (start, goal): Trip) -> Option<Vec<TilePos>> {
        let (start, goal) = (self.node(start), self.node(goal));
        let (nodes, _) = pathfinding::prelude::astar(
            &start,
            |&node| self.successors(node),
            self.heuristic(goal),
            |&node| node == goal,
        )?;
        Some(nodes.into_iter().map(|node| self.tile(node)).collect())
    }
}

pub fn voxel(tile: TilePos) -> UVec3 {
    UVec3::new(tile.x, tile.y, 0)
}

pub fn nav(cost: u8) -> Nav {
    if cost == 0 { Nav::Impassable } else { Nav::Passable(cost.into()) }
}

pub fn northstar_settings(map: &Map) -> GridSettingsBuilder {
    let settings =
        GridSettingsBuilder::new_2d(map.width.max(3), map.height.max(3)).chunk_size(16).default_impassable();
    match (map.rules.topology, map.rules.corners) {
        (Topology::Square8, Corners::Forbid) => settings.add_neighbor_filter(filter::NoCornerCutting),
        (Topology::Square8, Corners::Graze) => {
            settings.add_neighbor_filter(filter::NoCornerClipping).enable_diagonal_connections()
        }
        (Topology::Square8, Corners::Allow) => settings.enable_diagonal_connections(),
        _ => settings,
    }
}

pub fn northstar_with<N: Neighborhood + Default>(map: &Map, settings: GridSettingsBuilder) -> Grid<N> {
    let mut grid = Grid::new(&settings.build());
    map.tiles().filter(|&(_, cost)| cost != 0).for_each(|(tile, cost)| grid.set_nav(voxel(tile), nav(cost)));
    grid.build();
    grid
}

pub fn northstar<N: Neighborhood + Default>(map: &Map) -> Grid<N> {
    northstar_with(map, northstar_settings(map))
}

impl<N: Neighborhood + Default> Engine for Grid<N> {
    fn route(&mut self, (start, goal): Trip) -> Option<Vec<TilePos>> {
        let path = self.pathfind(&mut PathfindArgs::new(voxel(start), voxel(goal)).refined())?;
        Some([start].into_iter().chain(path.path().iter().map(|tile| TilePos::new(tile.x, tile.y))).collect())
    }
}

fn jump_grid(map: &Map) -> PathingGrid {
    let mut grid = PathingGrid::new(map.width as usize, map.height as usize, true);
    grid.allow_diagonal_move = map.rules.topology == Topology::Square8;
    map.tiles().for_each(|(tile, cost)| grid.set(tile.x as i32, tile.y as i32, cost == 0));
    grid.initialize();
    grid.generate_components();
    grid
}

impl Engine for PathingGrid {
    fn route(&mut self, (start, goal): Trip) -> Option<Vec<TilePos>> {
        let point = |tile: TilePos| Point::new(tile.x as i32, tile.y as i32);
        let path = self.get_path_single_goal(point(start), point(goal), false)?;
        Some(path.into_iter().map(|point| TilePos::new(point.x as u32, point.y as u32)).collect())
    }
}
