//! A map as a plain array of costs, with the rules of movement on it.

use std::path::{Path, PathBuf};

use bevy_ecs_tilemap::tiles::TilePos;
use clap::{Args, ValueEnum};
use movingai::{Map2D, SceneRecord};

use crate::Result;

#[derive(Clone, Copy, Debug, PartialEq, ValueEnum)]
pub enum Topology {
    Square8,
    Square4,
    Hex,
}

#[derive(Clone, Copy, Debug, PartialEq, ValueEnum)]
pub enum Corners {
    Forbid,
    Graze,
    Allow,
}

#[derive(Args, Clone, Copy, Debug)]
pub struct Rules {
    #[arg(long, default_value = "square8")]
    pub topology: Topology,
    #[arg(long, default_value = "forbid")]
    pub corners: Corners,
    /// The costs of a straight and a diagonal step.
    #[arg(long, default_value = "10,14", value_parser = parse_costs)]
    pub costs: (u16, u16),
    /// How many tiles wide a unit is.
    #[arg(long, default_value = "1")]
    pub size: u8,
}

fn parse_costs(text: &str) -> std::result::Result<(u16, u16), &'static str> {
    let costs = text
        .split_once(',')
        .and_then(|(straight, diagonal)| straight.parse().ok().zip(diagonal.parse().ok()));
    costs.ok_or("it takes two numbers up to 65535, such as 10,14")
}

impl Default for Rules {
    fn default() -> Self {
        Self { topology: Topology::Square8, corners: Corners::Forbid, costs: (10, 14), size: 1 }
    }
}

/// A start and a goal.
pub type Trip = (TilePos, TilePos);

#[derive(Clone)]
pub struct Map {
    pub width: u32,
    pub height: u32,
    /// Row by row, and zero where blocked.
    pub costs: Vec<u8>,
    pub rules: Rules,
}

pub fn cost_of(symbol: char) -> u8 {
    match symbol {
        '.' | 'G' | 'S' => 1,
        '1'..='9' => symbol as u8 - b'0',
        _ => 0,
    }
}

fn in_file<T>(path: &Path, result: std::result::Result<T, impl std::fmt::Display>) -> Result<T> {
    result.map_err(|error| format!("{}: {error}", path.display()).into())
}

pub fn read_scenario(path: &Path, map: &Map) -> Result<Vec<(Trip, f64)>> {
    let tile = |(x, y): (usize, usize)| {
        let is_inside = x < map.width as usize && y < map.height as usize;
        in_file(
            path,
            is_inside.then(|| TilePos::new(x as u32, y as u32)).ok_or(format!("({x}, {y}) is off the map")),
        )
    };
    let query =
        |record: SceneRecord| Ok(((tile(record.start_pos)?, tile(record.goal_pos)?), record.optimal_length));
    let records = in_file(path, movingai::parser::parse_scen_file(path))?;
    in_file(path, (!records.is_empty()).then_some(records).ok_or("it has no queries"))?
        .into_iter()
        .map(query)
        .collect()
}

/// Each map in a folder, by name, with the path of the scenario that goes with it.
pub fn read_folder(folder: &Path, rules: Rules) -> Result<Vec<(String, Map, PathBuf)>> {
    let mut paths: Vec<PathBuf> =
        in_file(folder, std::fs::read_dir(folder))?.flatten().map(|entry| entry.path()).collect();
    paths.retain(|path| path.extension().is_some_and(|extension| extension == "map"));
    paths.sort();
    in_file(folder, (!paths.is_empty()).then_some(()).ok_or("it has no .map files"))?;
    let read = |path: PathBuf| {
        let name = path.file_stem().unwrap_or_default().to_string_lossy().into_owned();
        Ok((name, Map::read(&path, rules)?, path.with_extension("map.scen")))
    };
    paths.into_iter().map(read).collect()
}

impl Map {
    pub fn read(path: &Path, rules: Rules) -> Result<Self> {
        let text = in_file(path, std::fs::read_to_string(path))?;
        // The parser would take a space at the end of a row for a tile.
        let file = in_file(
            path,
            movingai::parser::parse_map(&text.lines().map(str::trim_end).collect::<Vec<_>>().join("\n")),
        )?;
        let cost = |x, y| cost_of(*file.get((x as usize, y as usize)));
        Ok(Self { rules, ..Self::drawn(file.width() as u32, file.height() as u32, cost) })
    }

    pub fn drawn(width: u32, height: u32, mut cost: impl FnMut(u32, u32) -> u8) -> Self {
        let costs = (0..width * height).map(|index| cost(index % width, index / width)).collect();
        Self { width, height, costs, rules: Rules::default() }
    }

    pub fn index(&self, tile: TilePos) -> u32 {
        tile.y * self.width + tile.x
    }

    pub fn tile(&self, index: u32) -> TilePos {
        TilePos::new(index % self.width, index / self.width)
    }

    pub fn cost(&self, tile: TilePos) -> u8 {
        self.costs[self.index(tile) as usize]
    }

    pub fn tiles(&self) -> impl Iterator<Item = (TilePos, u8)> {
        (0..).zip(&self.costs).map(|(index, &cost)| (self.tile(index), cost))
    }

    pub fn is_uniform(&self) -> bool {
        self.costs.iter().all(|&cost| cost <= 1)
    }

    /// What the steps between these tiles cost by our rules, whether or not they cut corners.
    pub fn price(&self, route: &[TilePos]) -> u64 {
        let (straight, diagonal) = self.rules.costs;
        let step = |pair: &[TilePos]| {
            let is_diagonal =
                pair[0].x != pair[1].x && pair[0].y != pair[1].y && self.rules.topology != Topology::Hex;
            u64::from(if is_diagonal { diagonal } else { straight }) * u64::from(self.cost(pair[1]))
        };
        route.windows(2).filter(|pair| pair[0] != pair[1]).map(step).sum()
    }
}
