//! Measures every speed target, and prints the figures beside them as a Markdown table.

pub mod army;
mod baseline;
mod chart;
mod edits;
mod frames;
mod game_rules;
mod games;
mod queries;
mod thresholds;

use std::path::{Path, PathBuf};

use clap::{Args, ValueEnum};

use crate::{
    Result,
    compare::race,
    engines::{Engine, set_up},
    map::{Map, Trip},
    world::Game,
};

#[derive(Clone, Copy, PartialEq, ValueEnum)]
pub enum Part {
    Shared,
    Generated,
    /// It needs `--baseline`.
    Baseline,
    Edits,
    Games,
    Rules,
    Thresholds,
    Army,
    /// It comes last, since it starts the thread pool.
    Frames,
}

#[derive(Args)]
pub struct Options {
    /// The folder of the twelve single-agent Moving AI maps.
    folder: PathBuf,
    /// Measures only these parts.
    #[arg(long, value_delimiter = ',')]
    only: Vec<Part>,
    /// Draws the speeds on the twelve maps to this SVG file.
    #[arg(long)]
    chart: Option<PathBuf>,
    /// Another build of this program, to time on the same queries.
    #[arg(long, required_if_eq("only", "baseline"))]
    baseline: Option<PathBuf>,
}

#[derive(Clone, Copy)]
enum Target {
    AtLeast(f64),
    AtMost(f64),
    None,
}

fn row(what: &str, target: Target, measured: f64) {
    let (target, is_met) = match target {
        Target::AtLeast(least) => (format!("≥ {least}"), Some(measured >= least)),
        Target::AtMost(most) => (format!("≤ {most}"), Some(measured <= most)),
        Target::None => (String::new(), None),
    };
    let decimals = if measured.fract() == 0.0 {
        0
    } else {
        (2 - measured.abs().log10().floor() as i32).clamp(0, 4) as usize
    };
    println!(
        "| {what} | {target} | {measured:.decimals$} | {} |",
        is_met.map_or("", |is_met| if is_met { "met" } else { "**short**" })
    );
}

/// The mean microseconds of the game, and then of each peer, on the same queries.
fn means<const N: usize>(map: &Map, game: &mut Game, peers: [&str; N], queries: &[Trip]) -> (f64, [f64; N]) {
    let mut peers = peers.map(|name| set_up(name, map).expect("the peer supports the map").0);
    let mut engines: Vec<&mut dyn Engine> = vec![game];
    engines.extend(peers.iter_mut().map(|peer| peer.as_mut() as &mut dyn Engine));
    let results = race(map, &mut engines, queries);
    (results[0].mean(), std::array::from_fn(|number| results[number + 1].mean()))
}

/// One of the twelve maps: a strategy game's level of 512 by 512 tiles.
fn game_map(folder: &Path) -> Result<Map> {
    Map::read(&folder.join("Aftershock.map"), Default::default())
}

pub fn print(options: &Options) -> Result<()> {
    println!("| What | Target | Measured | |\n|---|---|---|---|");
    for part in
        Part::value_variants().iter().filter(|part| options.only.is_empty() || options.only.contains(part))
    {
        match part {
            Part::Shared => queries::shared(&options.folder, options.chart.as_deref())?,
            Part::Generated => queries::generated(&game_map(&options.folder)?),
            Part::Baseline => {
                options.baseline.iter().try_for_each(|program| baseline::measure(program, &options.folder))?
            }
            Part::Edits => edits::measure(&game_map(&options.folder)?),
            Part::Games => games::measure(&game_map(&options.folder)?),
            Part::Rules => game_rules::measure(&game_map(&options.folder)?),
            Part::Thresholds => thresholds::measure(&game_map(&options.folder)?),
            Part::Army => army::measure(&game_map(&options.folder)?),
            Part::Frames => frames::measure(&game_map(&options.folder)?),
        }
    }
    Ok(())
}
