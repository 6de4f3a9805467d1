//! The same queries on this build and on another build of the benches.

use std::{
    ffi::OsStr,
    path::{Path, PathBuf},
    process::Command,
};

use clap::ValueEnum;

use super::{
    Target::AtLeast,
    edits::{self, ANSWERED, ENDLESS},
    game_map, means,
    queries::long_queries,
    row,
};
use crate::{
    Result,
    compare::sample,
    engines::OURS,
    generate::{caves, queries, terrain, town},
    map::{Map, Rules, Topology, Trip, read_folder},
    timing::geometric_mean,
    world::Game,
};

/// The program of the other build, and a folder for the files that it reads.
struct Baseline<'a> {
    program: &'a Path,
    scratch: PathBuf,
}

impl Drop for Baseline<'_> {
    fn drop(&mut self) {
        _ = std::fs::remove_dir_all(&self.scratch);
    }
}

impl Baseline<'_> {
    fn run(&self, arguments: &[&OsStr]) -> Result<String> {
        let name = self.program.display();
        let output = Command::new(self.program)
            .args(arguments)
            .output()
            .map_err(|error| format!("{name}: {error}"))?;
        if !output.status.success() {
            return Err(format!("{name}: {}", String::from_utf8_lossy(&output.stderr).trim()).into());
        }
        Ok(String::from_utf8(output.stdout)?)
    }

    /// How many times as fast this build answers the queries.
    fn speedup(&self, map: &Map, trips: impl FnOnce(&mut Game) -> Vec<Trip>) -> Result<f64> {
        let mut game = Game::ready(map);
        let (trips, files) = (trips(&mut game), ["map", "scen"].map(|name| self.scratch.join(name)));
        std::fs::write(&files[0], map_file(map))?;
        std::fs::write(&files[1], scenario_file(map, &trips))?;
        let topology = map.rules.topology.to_possible_value().ok_or("the topology has no name")?;
        let option = format!("--topology={}", topology.get_name());
        let table = self.run(&["compare".as_ref(), files[0].as_ref(), files[1].as_ref(), option.as_ref()])?;
        Ok(figure(&table, ',', OURS, 1)? / means(map, &mut game, [], &trips).0)
    }

    fn mean_speedup(&self, maps: impl IntoIterator<Item = Map>) -> Result<f64> {
        let speedup = |map: Map| self.speedup(&map, |game| long_queries(&map, game));
        Ok(geometric_mean(&maps.into_iter().map(speedup).collect::<Result<Vec<_>>>()?))
    }
}

/// The number so many cells after the first one that reads `name`.
fn figure(table: &str, separator: char, name: &str, cells_after: usize) -> Result<f64> {
    let mut cells = table.split([separator, '\n']).map(str::trim).skip_while(|&cell| cell != name);
    Ok(cells.nth(cells_after).ok_or(format!("the baseline printed no figure for \"{name}\""))?.parse()?)
}

fn map_file(map: &Map) -> String {
    let symbol = |&cost: &u8| char::from(*b"@.".get(usize::from(cost)).unwrap_or(&(b'0' + cost)));
    let rows = map.costs.chunks(map.width as usize).flat_map(|row| row.iter().map(symbol).chain(['\n']));
    format!("type octile\nheight {}\nwidth {}\nmap\n{}", map.height, map.width, rows.collect::<String>())
}

fn scenario_file(Map { width, height, .. }: &Map, trips: &[Trip]) -> String {
    let line = |(from, to): &Trip| {
        format!("0\tmap\t{width}\t{height}\t{}\t{}\t{}\t{}\t0\n", from.x, from.y, to.x, to.y)
    };
    format!("version 1\n{}", trips.iter().map(line).collect::<String>())
}

pub fn measure(program: &Path, folder: &Path) -> Result<()> {
    let baseline =
        Baseline { program, scratch: std::env::temp_dir().join(format!("benches-{}", std::process::id())) };
    std::fs::create_dir_all(&baseline.scratch)?;

    let mut speedups = Vec::new();
    for (_, map, scenario) in read_folder(folder, Rules::default())? {
        let trips = sample(&scenario, &map)?;
        speedups.push(baseline.speedup(&map, |_| trips)?);
    }
    row("Twelve Moving AI maps: times the baseline, geometric mean", AtLeast(1.6), geometric_mean(&speedups));
    row(
        "Weighted terrain of 256² to 1024²: times the baseline",
        AtLeast(2.0),
        baseline.mean_speedup([256, 512, 1024].map(terrain))?,
    );
    for (name, topology) in [("Hex", Topology::Hex), ("4-neighbour", Topology::Square4)] {
        let maps = [256, 1024].into_iter().flat_map(|size| [caves, town, terrain].map(|draw| draw(size)));
        row(
            &format!("{name} caves, towns and terrain of 256² and 1024²: times the baseline"),
            AtLeast(1.0),
            baseline.mean_speedup(maps.map(|map| Map { rules: Rules { topology, ..map.rules }, ..map }))?,
        );
    }

    let maps = edits::maps(&game_map(folder)?);
    let table = baseline.run(&["report".as_ref(), folder.as_ref(), "--only=edits".as_ref()])?;
    let answered = geometric_mean(&maps.each_ref().map(|map| edits::one_edit(map)[2]));
    row(
        "An edit and the next answer: times the baseline",
        AtLeast(1.0),
        answered / figure(&table, '|', ANSWERED, 2)?,
    );
    // Each build tells how much edits slow it down, which leaves their speeds on the still maps to compare.
    let speedup = |map: &Map| {
        Ok(baseline.speedup(map, |game| queries(map, game, 200, u32::MAX))? / edits::endless_edits(map))
    };
    row(
        "Queries under ten edits a frame: times the baseline",
        AtLeast(1.0),
        geometric_mean(&maps.iter().map(speedup).collect::<Result<Vec<_>>>()?)
            * figure(&table, '|', ENDLESS, 2)?,
    );
    Ok(())
}
