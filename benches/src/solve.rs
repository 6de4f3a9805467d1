//! Lets an outside solver, or published lengths, check the plugin.

use std::{io::Write, path::Path as FilePath};

use bevy::log::LogPlugin;
use bevy_ecs_tilemap::tiles::TilePos;
use bevy_tilepath::prelude::*;

use crate::{
    Result,
    map::{Map, Rules, Topology, cost_of, read_folder, read_scenario},
    world::{Game, Source},
};

/// Which edges of a map are joined.
#[derive(Clone, Copy, PartialEq, clap::ValueEnum)]
pub enum Wrap {
    /// East to west.
    X,
    /// North to south too.
    Xy,
}

pub fn solve(map: &Map, source: Source, wrap: Option<Wrap>) -> Result<()> {
    if source == Source::Chunk && map.rules.topology == Topology::Hex {
        return Err("a TilemapChunk has square tiles, so it cannot hold a hex map".into());
    }
    // The log says why a map is refused.
    let mut game = Game::with_plugins(|app| _ = app.add_plugins(LogPlugin::default()))
        .with_map_in(source, map)
        .keeping_paths();
    game.configure(|map| map.with_wrap(wrap.is_some(), wrap == Some(Wrap::Xy)));
    let mut output = std::io::stdout().lock();
    for (number, line) in (1..).zip(std::io::stdin().lines()) {
        let line = line?;
        let answer = obey(&mut game, &line).map_err(|error| format!("line {number}, {line:?}: {error}"))?;
        if let Some(answer) = answer {
            writeln!(output, "{answer}")?;
            output.flush()?;
        }
    }
    Ok(())
}

fn obey(game: &mut Game, line: &str) -> Result<Option<String>> {
    let cell = |x: &str, y: &str| -> Result<Cell> { Ok(Cell::new(x.parse()?, y.parse()?)) };
    let words = |number: u64, path: &Path| {
        let tiles = path.steps().map(|step| format!("{},{}", step.cell.x, step.cell.y));
        [number.to_string()].into_iter().chain(tiles).collect::<Vec<_>>()
    };
    let answer = match line.split_whitespace().collect::<Vec<_>>()[..] {
        [] => return Ok(None),
        [verb @ ("path" | "nearest"), start_x, start_y, goal_x, goal_y] => {
            let request = PathRequest::to(cell(goal_x, goal_y)?).starting_at(cell(start_x, start_y)?);
            game.order(if verb == "nearest" { request.or_nearest() } else { request }).map(|path| words(path.cost(), &path))
        }
        ["turns", start_x, start_y, goal_x, goal_y, points] => {
            // An order would be given only its first turn.
            game.app.update();
            let (profile, pathfinder) = (game.profile.clone(), game.pathfinder());
            let start = pathfinder.at(cell(start_x, start_y)?).with_profile(&profile).with_turns(Turns::new(points.parse()?));
            start.path_to(cell(goal_x, goal_y)?).map(|path| words(path.turn_ends().len() as u64, &path))
        }
        ["range", x, y, budget] => {
            // An immediate query sees edits once the plugin has run.
            game.app.update();
            let profile = game.profile.clone();
            let range = game.pathfinder().at(cell(x, y)?).with_profile(&profile).range(budget.parse()?, &QueryRules::default());
            range.map(|range| range.iter().map(|step| format!("{},{},{}", step.cell.x, step.cell.y, step.cost)).collect())
        }
        ["set", x, y, symbol] => {
            let is_on_map = game.set(TilePos::from(cell(x, y)?), cost_of(symbol.parse()?));
            return if is_on_map { Ok(None) } else { Err("the tile is off the map".into()) };
        }
        ["wait", frames] => {
            (0..frames.parse::<u32>()?).for_each(|_| game.app.update());
            return Ok(None);
        }
        _ => return Err("it must be `path SX SY GX GY`, `nearest SX SY GX GY`, `turns SX SY GX GY POINTS`, `range X Y BUDGET`, `set X Y SYMBOL` or `wait N`".into()),
    };
    Ok(Some(answer.map_or_else(|reason| format!("none {reason}"), |words| words.join(" "))))
}

pub fn verify(folder: &FilePath) -> Result<()> {
    for (name, map, scenario) in read_folder(folder, Rules { costs: (70, 99), ..Rules::default() })? {
        let (mut game, queries) = (Game::ready(&map), read_scenario(&scenario, &map)?);
        let pathfinder = game.pathfinder();
        for &((start, goal), published) in &queries {
            let length = pathfinder.at(start).path_to(goal).map(|path| path.cost() as f64 / 70.0);
            // The published lengths are rounded, and 99 / 70 is not quite √2.
            if !length.is_ok_and(|length| (length - published).abs() <= published * 1e-4) {
                return Err(
                    format!("{name}: {start:?} to {goal:?} is {length:?}, and not {published}").into()
                );
            }
        }
        println!("{name}: all {} queries match", queries.len());
    }
    Ok(())
}
