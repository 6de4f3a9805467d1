//! Single queries on a map that stands still.

use std::path::Path;

use bevy_tilepath::prelude::*;

use super::{
    Target::{self, AtLeast, AtMost},
    chart, means, row,
};
use crate::{
    Result,
    compare::{race, sample},
    engines::{Engine, Flat, GRID_PATHFINDING, NORTHSTAR, PATHFINDING, set_up},
    generate::{any_tile, caves, queries, terrain, town, with_mud},
    map::{Corners, Map, Rules, Topology, Trip, read_folder},
    timing::{best_of, geometric_mean, mean},
    world::Game,
};

fn least(values: &[f64]) -> f64 {
    values.iter().copied().fold(f64::INFINITY, f64::min)
}

pub fn shared(folder: &Path, chart: Option<&Path>) -> Result<()> {
    let (mut bars, mut ratios, mut excesses) = (Vec::new(), [const { Vec::new() }; 4], Vec::new());
    let mut corner_rules = [const { Vec::new() }; 2];
    for (name, map, scenario) in read_folder(folder, Rules::default())? {
        let (queries, mut ready, mut fresh) =
            (sample(&scenario, &map)?, Game::ready(&map), Game::without_indices(&map));
        let mut peers: Vec<_> =
            [PATHFINDING, NORTHSTAR, GRID_PATHFINDING].iter().filter_map(|name| set_up(name, &map)).collect();
        let mut engines: Vec<&mut dyn Engine> = vec![&mut ready, &mut fresh];
        engines.extend(peers.iter_mut().map(|peer| peer.0.as_mut() as &mut dyn Engine));
        let results = race(&map, &mut engines, &queries);
        let [ours, early, plain, northstar, jumps] = std::array::from_fn(|number| results[number].mean());
        ratios
            .iter_mut()
            .zip([northstar / ours, plain / ours, jumps / ours, northstar / early])
            .for_each(|(all, ratio)| all.push(ratio));
        excesses.push(results[3].excess_over(&results[2]));
        bars.push((name, [ours, northstar, jumps, plain]));
        for (all, corners) in corner_rules.iter_mut().zip([Corners::Graze, Corners::Allow]) {
            let cutting = Map { rules: Rules { corners, ..map.rules }, ..map.clone() };
            all.push(time_over(&mut ready, &cutting, &queries));
        }
    }
    row(
        "Twelve Moving AI maps: times `bevy_northstar`, geometric mean",
        AtLeast(80.0),
        geometric_mean(&ratios[0]),
    );
    row("… on the worst map", AtLeast(10.0), least(&ratios[0]));
    row("… times `pathfinding`, geometric mean", AtLeast(250.0), geometric_mean(&ratios[1]));
    row("… on the worst map", AtLeast(10.0), least(&ratios[1]));
    row("… times `grid_pathfinding`, geometric mean", Target::None, geometric_mean(&ratios[2]));
    row("… before any index is ready, times `bevy_northstar`", AtLeast(10.0), geometric_mean(&ratios[3]));
    row("… how much dearer the routes of `bevy_northstar` are, in percent", Target::None, mean(&excesses));
    for (name, ratios) in ["Graze", "Allow"].into_iter().zip(corner_rules) {
        row(&format!("… `{name}` corners: query time over `Forbid`"), AtMost(1.3), geometric_mean(&ratios));
    }
    Ok(chart.map_or(Ok(()), |path| std::fs::write(path, chart::draw(&bars)))?)
}

/// The time of the queries on another map, over that in `game`.
fn time_over(game: &mut Game, map: &Map, queries: &[Trip]) -> f64 {
    let results = race(map, &mut [game, &mut Game::ready(map)], queries);
    results[1].mean() / results[0].mean()
}

/// Fewer on large maps, where the peers take a tenth of a second for one.
pub fn long_queries(map: &Map, game: &mut Game) -> Vec<Trip> {
    queries(map, game, (25_000 / map.width as usize).min(200), u32::MAX)
}

/// The speed of a ready game and of a new one, as multiples of that of `pathfinding`.
fn over_pathfinding(map: &Map) -> (f64, f64) {
    let (mut ready, mut fresh) = (Game::ready(map), Game::without_indices(map));
    let (queries, mut plain) = (long_queries(map, &mut ready), Flat::new(map));
    let results = race(map, &mut [&mut plain, &mut ready, &mut fresh], &queries);
    (results[0].mean() / results[1].mean(), results[0].mean() / results[2].mean())
}

pub fn generated(game_map: &Map) {
    let (mut small, mut short) = (Vec::new(), Vec::new());
    for size in [32, 128, 1024, 2048] {
        let measure = |map: Map| {
            let mut game = Game::ready(&map);
            let (long, mut near) = (long_queries(&map, &mut game), queries(&map, &mut game, 400, 14));
            near.retain(|&query| game.route(query).is_some_and(|route| route.len() <= 20));
            let (ours_near, [plain_near]) = means(&map, &mut game, [PATHFINDING], &near);
            let (ours, [plain]) = means(&map, &mut game, [PATHFINDING], &long);
            // It takes too long to build its grid for the largest.
            let northstar = (size <= 1024).then(|| means(&map, &mut game, [NORTHSTAR], &long));
            [
                northstar.map_or(f64::NAN, |(ours, [northstar])| northstar / ours),
                plain / ours,
                plain_near / ours_near,
                ours_near,
            ]
        };
        let results = [caves(size), town(size)].map(measure);
        let [northstar, plain, near, near_time] =
            std::array::from_fn(|column| geometric_mean(&results.map(|result| result[column])));
        row(
            &format!("Caves and towns of {size}²: times `pathfinding`"),
            if size == 32 { AtLeast(3.0) } else { Target::None },
            plain,
        );
        if northstar.is_finite() {
            row("… times `bevy_northstar`", Target::None, northstar);
        }
        small.push(near_time);
        short.push(near);
    }
    row(
        "Routes under 20 steps on those: times `pathfinding`, at the worst size",
        AtLeast(3.0),
        least(&short),
    );
    row("… their time on 2048² over that on 128²", AtMost(1.0), small[3] / small[1]);

    let (ready, fresh): (Vec<f64>, Vec<f64>) =
        [256, 1024, 2048].iter().map(|&size| over_pathfinding(&terrain(size))).unzip();
    row("Weighted terrain of 256² to 2048²: times `pathfinding`", AtLeast(60.0), geometric_mean(&ready));
    row("… before any index is ready", AtLeast(3.0), geometric_mean(&fresh));
    mud(game_map);
    for (name, topology) in [("Hex", Topology::Hex), ("4-neighbour", Topology::Square4)] {
        let maps = [caves(256), town(256), terrain(256), caves(1024), town(1024), terrain(1024), caves(2048)];
        let ratios =
            maps.map(|map| over_pathfinding(&Map { rules: Rules { topology, ..map.rules }, ..map }).0);
        row(
            &format!("{name} caves, towns and terrain of 256² to 2048²: times `pathfinding`"),
            AtLeast(25.0),
            geometric_mean(&ratios),
        );
    }
    unreachable(&caves(1024));
}

fn mud(map: &Map) {
    let mut dry = Game::ready(map);
    let trips = queries(map, &mut dry, 200, u32::MAX);
    for percent in [1, 3, 10, 30] {
        let what = match percent {
            1 => "A 512² game map of which 1% is patches of mud: query time over that with none".into(),
            _ => format!("… {percent}%"),
        };
        row(&what, Target::None, time_over(&mut dry, &with_mud(map, percent), &trips));
    }
}

fn unreachable(map: &Map) {
    let mut game = Game::ready(map);
    let (usual, mut random, pathfinder) =
        (queries(map, &mut game, 200, u32::MAX), fastrand::Rng::with_seed(5), game.pathfinder());
    let mut sealed_from = |start| {
        std::iter::repeat_with(|| any_tile(map, &mut random))
            .find(|&goal| map.cost(goal) != 0 && !pathfinder.at(start).can_reach(goal))
    };
    let hopeless: Vec<Trip> =
        usual.iter().filter_map(|&(start, _)| Some((start, sealed_from(start)?))).collect();
    let time = |queries: &[Trip], request: fn(PathRequest) -> PathRequest| {
        best_of(3, || {
            queries
                .iter()
                .filter(|&&(start, goal)| pathfinder.at(start).path_to(request(goal.into())).is_ok())
                .count()
        })
    };
    let average = time(&usual, |request| request);
    row(
        "An unreachable goal in caves of 1024²: percent of an average search",
        AtMost(1.0),
        100.0 * time(&hopeless, |request| request) / average,
    );
    row(
        "… settling for the nearest tile, in average searches",
        AtMost(5.0),
        time(&hopeless, PathRequest::or_nearest) / average,
    );
}
