//! Games that are being played, each timed by its worst frame.

mod games;
mod play;

use std::path::PathBuf;

use bevy_tilepath::prelude::*;
use clap::Args;

use self::{
    games::{BUSY, GAMES, Script},
    play::Play,
};
use crate::{
    Result,
    map::Map,
    timing::{mean, percentile, timed},
    world::Source,
};

/// Units are not expected to move in the first second, while their first routes are found.
const SETTING_OFF: usize = 60;

#[derive(Args)]
pub struct Options {
    #[arg(required = true)]
    maps: Vec<PathBuf>,
    /// Plays only the games whose names contain one of these.
    #[arg(long, value_delimiter = ',')]
    only: Vec<String>,
    /// Multiplies each game's usual count by each of these.
    #[arg(long, value_delimiter = ',', default_value = "1,10")]
    scales: Vec<usize>,
    #[arg(long, default_value_t = 300)]
    frames: usize,
    /// A frame's time is its best of so many runs.
    #[arg(long, default_value_t = 3)]
    runs: usize,
    /// What holds the map's tiles.
    #[arg(long, value_enum, default_value = "array")]
    source: Source,
}

#[derive(Default)]
struct Figures {
    /// In microseconds.
    frames: Vec<f64>,
    work: Vec<f64>,
    nodes: f64,
    /// Over all frames, how many units with an order moved, and how many stood.
    moves: [usize; 2],
    megabytes: f64,
    remark: String,
}

fn play_once(script: &Script, map: &Map, count: usize, options: &Options) -> Figures {
    type Measures = TilePathDiagnosticsPlugin;
    let mut play = Play::new((script.ground)(map), options.source);
    let (mut act, mut figures) = ((script.start)(&mut play, count), Figures::default());
    for frame in 0..options.frames {
        act(&mut play, frame);
        figures.frames.push(timed(|| play.game.app.update()).1);
        figures.work.push(play.measure(&Measures::WORK));
        figures.nodes += play.measure(&Measures::EXPANDED);
        let moves = play.count_moves();
        if frame >= SETTING_OFF {
            figures.moves = [0, 1].map(|kind| figures.moves[kind] + moves[kind]);
        }
    }
    let bytes = play.measure(&Measures::MAP_MEMORY) + play.measure(&Measures::SEARCH_MEMORY);
    Figures { megabytes: bytes / 1e6, remark: play.remark, ..figures }
}

fn measure(script: &Script, map: &Map, count: usize, options: &Options) -> Figures {
    let runs = (0..options.runs).map(|_| play_once(script, map, count, options));
    let best = runs.reduce(|mut best, run| {
        best.frames.iter_mut().zip(run.frames).for_each(|(best, time)| *best = best.min(time));
        best
    });
    best.unwrap_or_default()
}

pub fn print(options: &Options) -> Result<()> {
    (options.runs > 0 && options.frames > SETTING_OFF).ok_or("it takes one run of more than 60 frames")?;
    for path in &options.maps {
        let map = Map::read(path, Default::default())?;
        let busy = percentile(&measure(&BUSY, &map, BUSY.count, options).frames, 50);
        let name = path.file_stem().unwrap_or_default().display();
        println!("\n{name}, {} by {}. A busy frame takes {:.2} ms.\n", map.width, map.height, busy / 1000.0);
        println!(
            "| Game | Count | Worst frame, in busy ones | Mean ms | Mean work | Nodes a frame | Moving | MB | |"
        );
        println!("|---|---|---|---|---|---|---|---|---|");
        let is_wanted =
            |name: &str| options.only.is_empty() || options.only.iter().any(|part| name.contains(part));
        for script in GAMES.iter().filter(|script| is_wanted(script.name)) {
            for count in options.scales.iter().map(|scale| scale * script.count) {
                let Figures { frames, work, nodes, moves: [moved, stood], megabytes, remark } =
                    measure(script, &map, count, options);
                let worst = percentile(&frames, 100);
                let moving =
                    (100 * moved).checked_div(moved + stood).map_or_default(|share| format!("{share}%"));
                println!(
                    "| {} | {count} | {:.1}, frame {} | {:.2} | {:.0} | {:.0} | {moving} | {megabytes:.0} | {remark} |",
                    script.name,
                    worst / busy,
                    frames.iter().position(|&time| time == worst).unwrap_or(0),
                    mean(&frames) / 1000.0,
                    mean(&work),
                    nodes / frames.len() as f64,
                );
            }
        }
    }
    Ok(())
}
