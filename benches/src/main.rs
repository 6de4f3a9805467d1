//! Checks and times bevy_tilepath beside its peers, through its public API and on real tile entities.

mod compare;
mod crowd;
mod crowds;
mod engines;
mod generate;
mod living;
mod map;
mod report;
mod solve;
mod timing;
mod world;

use std::{error::Error, path::PathBuf, process::ExitCode};

use clap::{Parser, Subcommand};

use crate::map::{Map, Rules};

type Result<T> = std::result::Result<T, Box<dyn Error>>;

/// Checks and times bevy_tilepath. Maps are Moving AI files, in which a digit is a tile's cost.
#[derive(Parser)]
struct Arguments {
    #[command(subcommand)]
    command: Command,
}

#[derive(Subcommand)]
enum Command {
    /// Answers `path`, `nearest`, `turns`, `range`, `set` and `wait` lines from standard input.
    Solve {
        map: PathBuf,
        #[command(flatten)]
        rules: Rules,
        /// What holds the map's tiles.
        #[arg(long, value_enum, default_value_t)]
        source: world::Source,
        /// Joins opposite edges of the map.
        #[arg(long)]
        wrap: Option<solve::Wrap>,
    },
    /// Times 200 of a scenario's queries on each engine, and prints CSV.
    Compare {
        map: PathBuf,
        scenario: PathBuf,
        #[command(flatten)]
        rules: Rules,
    },
    /// Walks the first units of a scenario at once, and prints `FRAME UNIT X Y` as their tiles change.
    Crowd {
        map: PathBuf,
        scenario: PathBuf,
        units: usize,
        #[command(flatten)]
        rules: Rules,
    },
    /// Scores the crowds on the multi-agent benchmark maps in a folder.
    Crowds(crowds::Options),
    /// Plays games that edit, chase and re-order on each map, and prints a Markdown table.
    Living(living::Options),
    /// Measures every speed target, and prints a Markdown table.
    Report(report::Options),
    /// Checks every query of every scenario in a folder against its published length.
    Verify { folder: PathBuf },
}

fn main() -> ExitCode {
    sigpipe::reset();
    let result = match Arguments::parse().command {
        Command::Solve { map, rules, source, wrap } => {
            Map::read(&map, rules).and_then(|map| solve::solve(&map, source, wrap))
        }
        Command::Compare { map, scenario, rules } => {
            Map::read(&map, rules).and_then(|map| compare::print(&map, &scenario))
        }
        Command::Crowd { map, scenario, units, rules } => {
            Map::read(&map, rules).and_then(|map| crowd::print(&map, &scenario, units))
        }
        Command::Crowds(options) => crowds::print(&options),
        Command::Living(options) => living::print(&options),
        Command::Report(options) => report::print(&options),
        Command::Verify { folder } => solve::verify(&folder),
    };
    result
        .inspect_err(|error| eprintln!("benches: {error}"))
        .map_or(ExitCode::FAILURE, |()| ExitCode::SUCCESS)
}
