//! Walks many colliding units at once.

use std::{
    collections::HashSet,
    io::{BufWriter, Write},
    path::Path as FilePath,
};

use bevy::prelude::*;
use bevy_ecs_tilemap::tiles::TilePos;
use bevy_tilepath::prelude::*;

use crate::{
    Result,
    map::{Map, Trip, read_scenario},
    world::Game,
};

pub const SPEED: f32 = 4.0;
/// The speeds of a mixed crowd.
const SPEEDS: [f32; 3] = [3.0, 4.0, 6.0];
const LAST_FRAME: usize = 60_000;

pub struct Walker {
    pub unit: Entity,
    goal: TilePos,
    /// From the centre of its lowest tile to its own.
    middle: Vec2,
    profile: Profile,
    speed: f32,
    start: TilePos,
}

impl Walker {
    fn spawn(game: &mut Game, (start, goal): Trip, profile: Profile, speed: f32, extra: impl Bundle) -> Self {
        // A big unit's `Transform` is at its middle, which only a step of its own gives.
        let pathfinder = game.pathfinder();
        let standing = pathfinder.at(start).with_profile(&profile).path_to(start).ok();
        let standing = standing.and_then(|path| pathfinder.step_pos(&path.current())).unwrap_or(Vec2::NAN);
        let middle = standing - pathfinder.world_pos(start).unwrap_or_default();
        let mut unit = game.world().spawn((
            Transform::from_translation(standing.extend(0.0)),
            FollowPath::new(speed),
            extra,
        ));
        if profile.size() != 1 {
            unit.insert(profile.clone());
        }
        Self { unit: unit.insert(PathRequest::to(goal)).id(), goal, middle, profile, speed, start }
    }

    /// The frames that it would take alone, on a map without diagonals.
    pub fn frames_alone(&self, pathfinder: &Pathfinder) -> Result<f64> {
        let path = pathfinder.at(self.start).with_profile(&self.profile).path_to(self.goal)?;
        Ok(path.remaining().len() as f64 * 60.0 / f64::from(self.speed))
    }
}

pub fn spawn_alike(game: &mut Game, trips: &[Trip], extra: impl Bundle + Clone) -> Vec<Walker> {
    let profile = game.profile.clone();
    trips.iter().map(|&trip| Walker::spawn(game, trip, profile.clone(), SPEED, extra.clone())).collect()
}

pub fn spawn_units(game: &mut Game, trips: &[Trip], extra: impl Bundle + Clone) -> Vec<Entity> {
    spawn_alike(game, trips, extra).iter().map(|walker| walker.unit).collect()
}

/// Occupants of three speeds. A tenth are big, if so many have a route and room at both ends.
pub fn spawn_mixed(game: &mut Game, trips: &[Trip]) -> Vec<Walker> {
    let (big, tilemap) = (Profile::default().with_size(2), game.tilemap);
    let settings = game.world().get::<NavMap>(tilemap).cloned().unwrap_or_default();
    game.world().entity_mut(tilemap).insert(settings.with_profile(big.clone()));
    game.build_indices();
    let (mut starts, mut goals): (HashSet<TilePos>, HashSet<TilePos>) = trips.iter().copied().unzip();
    let beside = |tile: TilePos| [(1, 0), (0, 1), (1, 1)].map(|(x, y)| TilePos::new(tile.x + x, tile.y + y));
    let mut bigs = 0;
    let spawn = |(number, &(start, goal)): (usize, &Trip)| {
        let is_big = 10 * bigs <= number
            && beside(start).iter().all(|tile| !starts.contains(tile))
            && beside(goal).iter().all(|tile| !goals.contains(tile))
            && game.pathfinder().at(start).with_profile(&big).tile_cost().is_some()
            && game.pathfinder().at(start).with_profile(&big).can_reach(goal);
        if is_big {
            starts.extend(beside(start));
            goals.extend(beside(goal));
            bigs += 1;
        }
        let profile = if is_big { big.clone() } else { default() };
        Walker::spawn(game, (start, goal), profile, SPEEDS[number % 3], Occupant::default())
    };
    trips.iter().enumerate().map(spawn).collect()
}

/// Calls `moved` with the frame, the unit and its tile, at first and whenever that changes. Returns
/// the frame on which each unit last came to stand on its goal, if it stands there in the end.
pub fn walk(
    game: &mut Game,
    walkers: &[Walker],
    mut moved: impl FnMut(usize, usize, Cell) -> Result<()>,
) -> Result<Vec<Option<usize>>> {
    let (mut tiles, mut arrivals) = (vec![None; walkers.len()], vec![None; walkers.len()]);
    for frame in 0..=LAST_FRAME {
        let position = |walker: &Walker| {
            let transform = game.app.world().get::<Transform>(walker.unit);
            transform.map_or(Vec2::NAN, |transform| transform.translation.truncate()) - walker.middle
        };
        let positions: Vec<Vec2> = walkers.iter().map(position).collect();
        let pathfinder = game.pathfinder();
        for (number, (walker, position)) in walkers.iter().zip(positions).enumerate() {
            let tile = pathfinder.tile_at(position).ok_or("a unit is off the map")?;
            if tiles[number].replace(tile) != Some(tile) {
                moved(frame, number, tile)?;
            }
            let is_home = tile == walker.goal
                && pathfinder.world_pos(tile).is_some_and(|centre| centre.distance(position) < 1e-3);
            arrivals[number] = if is_home { arrivals[number].or(Some(frame)) } else { None };
        }
        if !arrivals.contains(&None) {
            break;
        }
        game.app.update();
    }
    Ok(arrivals)
}

pub fn first_queries(scenario: &FilePath, map: &Map, count: usize) -> Result<Vec<Trip>> {
    let all = read_scenario(scenario, map)?;
    let first = all.get(..count).ok_or(format!("{} has only {} units", scenario.display(), all.len()))?;
    Ok(first.iter().map(|&(query, _)| query).collect())
}

pub fn print(map: &Map, scenario: &FilePath, count: usize) -> Result<()> {
    let mut output = BufWriter::new(std::io::stdout().lock());
    let mut game = Game::ready(map);
    let walkers = spawn_alike(&mut game, &first_queries(scenario, map, count)?, Occupant::default());
    walk(&mut game, &walkers, |frame, unit, tile: Cell| {
        Ok(writeln!(output, "{frame} {unit} {} {}", tile.x, tile.y)?)
    })?;
    Ok(output.flush()?)
}
