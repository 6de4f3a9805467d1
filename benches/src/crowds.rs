//! Scores the crowds on the multi-agent benchmark maps.

use std::path::PathBuf;

use bevy::prelude::*;
use bevy_northstar::prelude::CardinalNeighborhood;
use bevy_tilepath::prelude::*;
use clap::{Args, ValueEnum};

use crate::{
    Result,
    crowd::{first_queries, spawn_alike, spawn_mixed, walk},
    map::{Map, Rules, Topology, Trip},
    report::army::{army_trips, march_with_northstar, measure_frames},
    timing::{geometric_mean, mean},
    world::Game,
};

/// The maps and the numbers of units of the shared cases, with the ratios of reference PIBT.
const CASES: [(&str, usize, f64); 6] = [
    ("random-32-32-20", 100, 1.39),
    ("room-64-64-8", 200, 1.53),
    ("maze-32-32-4", 50, 1.28),
    ("warehouse-10-20-10-2-1", 200, 1.46),
    ("warehouse-20-40-10-2-2", 1000, 1.36),
    ("den520d", 1000, 1.34),
];

#[derive(Clone, Copy, PartialEq, ValueEnum)]
enum Part {
    /// Units of one size and speed.
    Alike,
    /// A tenth of them big, at three speeds.
    Mixed,
    /// Beside the avoidance of `bevy_northstar`.
    Peer,
    /// The frames of 10,000 units, if `--army` names a map.
    Army,
}

#[derive(Args)]
pub struct Options {
    /// The folder of the six multi-agent Moving AI maps.
    folder: PathBuf,
    /// A map of 512 by 512 tiles for 10,000 units.
    #[arg(long)]
    army: Option<PathBuf>,
    /// Measures only these parts.
    #[arg(long, value_delimiter = ',')]
    only: Vec<Part>,
}

struct Case {
    title: String,
    map: Map,
    scenarios: Vec<Vec<Trip>>,
}

pub fn print(options: &Options) -> Result<()> {
    let read = |&(name, count, _): &(&str, usize, f64)| {
        let file = |end: &str| options.folder.join(format!("{name}{end}"));
        let map = Map::read(&file(".map"), Rules { topology: Topology::Square4, ..default() })?;
        let scenarios =
            (1..=5).map(|number| first_queries(&file(&format!("-random-{number}.scen")), &map, count));
        Ok(Case { title: format!("{name}, {count}"), scenarios: scenarios.collect::<Result<_>>()?, map })
    };
    let cases = CASES.iter().map(read).collect::<Result<Vec<_>>>()?;
    for part in
        Part::value_variants().iter().filter(|part| options.only.is_empty() || options.only.contains(part))
    {
        match (part, &options.army) {
            (Part::Alike, _) => print_alike(&cases)?,
            (Part::Mixed, _) => print_mixed(&cases)?,
            (Part::Peer, _) => print_beside_peer(&cases)?,
            (Part::Army, Some(file)) => {
                let map = Map::read(file, default())?;
                println!("\n| What | Target | Measured | |\n|---|---|---|---|");
                measure_frames(&map, &army_trips(&map));
            }
            (Part::Army, None) => {}
        }
    }
    Ok(())
}

/// The frames in which the units that arrived did so, in order, and their sum over that of the same units alone.
fn play(map: &Map, trips: &[Trip], is_mixed: bool) -> Result<(Vec<usize>, f64)> {
    let mut game = Game::ready(map);
    let walkers = if is_mixed {
        spawn_mixed(&mut game, trips)
    } else {
        spawn_alike(&mut game, trips, Occupant::default())
    };
    let (mut frames, mut alone) = (Vec::new(), 0.0);
    for (walker, arrival) in walkers.iter().zip(walk(&mut game, &walkers, |_, _, _| Ok(()))?) {
        if let Some(frame) = arrival {
            frames.push(frame);
            alone += walker.frames_alone(&game.pathfinder())?;
        }
    }
    frames.sort_unstable();
    let ratio = frames.iter().sum::<usize>() as f64 / alone;
    Ok((frames, ratio))
}

/// How many units of a case's scenarios do not arrive, and the mean ratio of the others.
fn score(case: &Case, is_mixed: bool) -> Result<(usize, f64)> {
    let (mut missing, mut ratios) = (0, Vec::new());
    for trips in &case.scenarios {
        let (frames, ratio) = play(&case.map, trips, is_mixed)?;
        missing += trips.len() - frames.len();
        ratios.push(ratio);
    }
    Ok((missing, mean(&ratios)))
}

fn print_alike(cases: &[Case]) -> Result<()> {
    println!("| Map, units | Time over time alone | Reference PIBT |\n|---|---|---|");
    let (mut ratios, references) = (Vec::new(), CASES.map(|case| case.2));
    for (case, reference) in cases.iter().zip(references) {
        let (missing, ratio) = score(case, false)?;
        (missing == 0).ok_or(format!("{missing} units did not arrive on {}", case.title))?;
        println!("| {} | {ratio:.2} | {reference:.2} |", case.title);
        ratios.push(ratio);
    }
    println!("| Geometric mean | {:.2} | {:.2} |", geometric_mean(&ratios), geometric_mean(&references));
    Ok(())
}

fn print_mixed(cases: &[Case]) -> Result<()> {
    println!(
        "\n| Map, units of three speeds, up to a tenth of them big | Time over time alone | Not on their goals |\n|---|---|---|"
    );
    for case in cases {
        let (missing, ratio) = score(case, true)?;
        println!("| {} | {ratio:.2} | {missing} |", case.title);
    }
    Ok(())
}

/// Plays the first scenario of each case. The peer has twice as long as our last unit took.
fn print_beside_peer(cases: &[Case]) -> Result<()> {
    println!(
        "\n| Map, units | Arrive | Half of them after | Under `bevy_northstar`: arrive | Half of them after |\n|---|---|---|---|---|"
    );
    for Case { title, map, scenarios } in cases {
        let (trips, half) = (&scenarios[0], scenarios[0].len() / 2);
        let seconds: Vec<usize> = play(map, trips, false)?.0.iter().map(|frame| frame.div_ceil(60)).collect();
        let last = seconds.last().copied().unwrap_or(1);
        let theirs = march_with_northstar::<CardinalNeighborhood>(map, trips, 2 * last).arrivals;
        let [our_half, their_half] = [
            seconds.get(half - 1).copied(),
            theirs.iter().position(|&count| count >= half).map(|second| second + 1),
        ]
        .map(|seconds| seconds.map_or("never".into(), |seconds| format!("{seconds} s")));
        let (arrived, their_count, their_last) = (seconds.len(), theirs[theirs.len() - 1], theirs.len());
        println!(
            "| {title} | {arrived} in {last} s | {our_half} | {their_count} in {their_last} s | {their_half} |"
        );
    }
    Ok(())
}
