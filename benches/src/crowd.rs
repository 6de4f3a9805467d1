//! Walks many colliding units at once.

use std::{
    io::{BufWriter, Write},
    path::Path as FilePath,
};

use bevy::prelude::*;
use bevy_ecs_tilemap::tiles::TilePos;
use bevy_tilepath::prelude::*;

use crate::{
    Result,
    map::{Map, Rules, Topology, Trip, read_scenario},
    timing::{geometric_mean, mean},
    world::Game,
};

pub const SPEED: f32 = 4.0;
const FRAMES_PER_TILE: f64 = 60.0 / SPEED as f64;
const LAST_FRAME: usize = 60_000;

/// The maps and the numbers of units of the shared cases, with the ratios of reference PIBT.
const CASES: [(&str, usize, f64); 6] = [
    ("random-32-32-20", 100, 1.39),
    ("room-64-64-8", 200, 1.53),
    ("maze-32-32-4", 50, 1.28),
    ("warehouse-10-20-10-2-1", 200, 1.46),
    ("warehouse-20-40-10-2-2", 1000, 1.36),
    ("den520d", 1000, 1.34),
];

pub fn spawn_units(game: &mut Game, queries: &[Trip], extra: impl Bundle + Clone) -> Vec<Entity> {
    let (size, profile) = (game.profile.size(), game.profile.clone());
    let spawn = |&(start, goal): &Trip| {
        // A big unit's `Transform` is at its middle, which only a step of its own gives.
        let pathfinder = game.pathfinder();
        let standing = pathfinder
            .at(start)
            .with_profile(&profile)
            .path_to(start)
            .ok()
            .and_then(|path| pathfinder.step_pos(&path.current()));
        let mut unit = game.world().spawn((
            Transform::from_translation(standing.unwrap_or(Vec2::NAN).extend(0.0)),
            FollowPath::new(SPEED),
            extra.clone(),
        ));
        if size != 1 {
            unit.insert(profile.clone());
        }
        unit.insert(PathRequest::to(goal)).id()
    };
    queries.iter().map(spawn).collect()
}

/// Calls `moved` with the frame, the unit and its tile, at first and whenever that changes. Returns
/// the frame on which each unit last came to stand on its goal, if all did.
fn walk(
    map: &Map,
    queries: &[Trip],
    mut moved: impl FnMut(usize, usize, Cell) -> Result<()>,
) -> Result<Option<Vec<usize>>> {
    let mut game = Game::ready(map);
    let units = spawn_units(&mut game, queries, Occupant::default());
    let position = |game: &Game, unit: Entity| {
        game.app
            .world()
            .get::<Transform>(unit)
            .map_or(Vec2::NAN, |transform| transform.translation.truncate())
    };
    let middle = units
        .iter()
        .zip(queries)
        .map(|(&unit, query)| {
            position(&game, unit) - game.pathfinder().world_pos(query.0).unwrap_or_default()
        })
        .next()
        .unwrap_or_default();
    let (mut tiles, mut arrivals) = (vec![None; units.len()], vec![None; units.len()]);
    for frame in 0..=LAST_FRAME {
        for (number, &unit) in units.iter().enumerate() {
            let (position, goal) = (position(&game, unit) - middle, queries[number].1);
            let pathfinder = game.pathfinder();
            let tile = pathfinder.tile_at(position).ok_or("a unit is off the map")?;
            if tiles[number].replace(tile) != Some(tile) {
                moved(frame, number, tile)?;
            }
            let is_home = pathfinder.world_pos(goal).is_some_and(|centre| centre.distance(position) < 1e-3);
            arrivals[number] = arrivals[number].or(Some(frame)).filter(|_| is_home);
        }
        if let Some(arrivals) = arrivals.iter().copied().collect() {
            return Ok(Some(arrivals));
        }
        game.app.update();
    }
    Ok(None)
}

fn first_queries(scenario: &FilePath, map: &Map, count: usize) -> Result<Vec<Trip>> {
    let all = read_scenario(scenario, map)?;
    let first = all.get(..count).ok_or(format!("{} has only {} units", scenario.display(), all.len()))?;
    Ok(first.iter().map(|&(query, _)| query).collect())
}

pub fn print(map: &Map, scenario: &FilePath, count: usize) -> Result<()> {
    let mut output = BufWriter::new(std::io::stdout().lock());
    walk(map, &first_queries(scenario, map, count)?, |frame, unit, tile: Cell| {
        Ok(writeln!(output, "{frame} {unit} {} {}", tile.x, tile.y)?)
    })?;
    Ok(output.flush()?)
}

/// Prints the total time to arrive over the total time alone, for each of the shared cases.
pub fn score(folder: &FilePath) -> Result<()> {
    println!("| Map, units | Time over time alone | Reference PIBT |\n|---|---|---|");
    let mut ratios = Vec::new();
    for (name, count, reference) in CASES {
        let map = Map::read(
            &folder.join(format!("{name}.map")),
            Rules { topology: Topology::Square4, ..default() },
        )?;
        let mut game = Game::ready(&map);
        let ratio = |number: usize| -> Result<f64> {
            let queries = first_queries(&folder.join(format!("{name}-random-{number}.scen")), &map, count)?;
            let pathfinder = game.pathfinder();
            let steps = |&(start, goal): &(TilePos, TilePos)| {
                pathfinder.at(start).path_to(goal).map(|path| path.remaining().len())
            };
            let alone: usize = queries.iter().map(steps).sum::<std::result::Result<_, _>>()?;
            let arrivals = walk(&map, &queries, |_, _, _| Ok(()))?
                .ok_or(format!("not all units arrived in scenario {number} of {name}"))?;
            Ok(arrivals.iter().sum::<usize>() as f64 / (alone as f64 * FRAMES_PER_TILE))
        };
        ratios.push(mean(&(1..=5).map(ratio).collect::<Result<Vec<_>>>()?));
        println!("| {name}, {count} | {:.2} | {reference:.2} |", ratios[ratios.len() - 1]);
    }
    println!(
        "| Geometric mean | {:.2} | {:.2} |",
        geometric_mean(&ratios),
        geometric_mean(&CASES.map(|case| case.2))
    );
    Ok(())
}
