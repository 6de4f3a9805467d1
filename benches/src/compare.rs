//! Times the same queries on several engines, side by side.

use std::path::Path;

use crate::{
    Result,
    engines::{Engine, GRID_PATHFINDING, NORTHSTAR, OURS, PATHFINDING, set_up},
    map::{Map, Trip, read_scenario},
    timing::{mean, percentile, timed},
};

const QUERIES: usize = 200;
/// The engines take turns at the whole set, and each query counts with its best time.
const ROUNDS: usize = 3;
const WARM_UP_MICROSECONDS: f64 = 20_000.0;

/// One engine's results, query by query.
#[derive(Clone, Default)]
pub struct Timings {
    pub microseconds: Vec<f64>,
    /// By our rules. `None` where it found no route.
    pub costs: Vec<Option<u64>>,
}

/// Evenly spaced queries, since scenarios are sorted by length.
pub fn sample(scenario: &Path, map: &Map) -> Result<Vec<Trip>> {
    let all = read_scenario(scenario, map)?;
    let count = QUERIES.min(all.len());
    Ok((0..count).map(|number| all[number * all.len() / count].0).collect())
}

pub fn race(map: &Map, engines: &mut [&mut dyn Engine], queries: &[Trip]) -> Vec<Timings> {
    let blank =
        Timings { microseconds: vec![f64::INFINITY; queries.len()], costs: vec![None; queries.len()] };
    let mut results = vec![blank; engines.len()];
    for _ in 0..ROUNDS {
        for (engine, timings) in engines.iter_mut().zip(&mut results) {
            warm_up(*engine, queries);
            for (number, &query) in queries.iter().enumerate() {
                let (route, time) = timed(|| engine.route(query));
                timings.microseconds[number] = time.min(timings.microseconds[number]);
                timings.costs[number] = route.map(|route| map.price(&route));
            }
        }
    }
    results
}

/// Refills the caches that the last engine emptied, with other queries than those that are timed.
fn warm_up(engine: &mut dyn Engine, queries: &[Trip]) {
    let mut spent = 0.0;
    for (first, second) in queries.iter().zip(queries.iter().cycle().skip(1)) {
        spent += timed(|| engine.route((first.1, second.0))).1;
        if spent > WARM_UP_MICROSECONDS {
            break;
        }
    }
}

impl Timings {
    pub fn mean(&self) -> f64 {
        mean(&self.microseconds)
    }

    /// How much dearer its routes are than the best, in percent.
    pub fn excess_over(&self, best: &Self) -> f64 {
        let pairs = self.costs.iter().zip(&best.costs).filter_map(|(&cost, &best)| cost.zip(best));
        mean(
            &pairs
                .map(|(cost, best)| if best == 0 { 0.0 } else { 100.0 * (cost as f64 / best as f64 - 1.0) })
                .collect::<Vec<_>>(),
        )
    }
}

pub fn print(map: &Map, scenario: &Path) -> Result<()> {
    let queries = sample(scenario, map)?;
    let names = [OURS, PATHFINDING, NORTHSTAR, GRID_PATHFINDING];
    let mut entrants: Vec<_> =
        names.into_iter().filter_map(|name| Some((name, set_up(name, map)?))).collect();
    let results = race(
        map,
        &mut entrants.iter_mut().map(|(_, (engine, _))| engine.as_mut() as _).collect::<Vec<_>>(),
        &queries,
    );
    // `pathfinding` is exact, and is the yardstick wherever it runs.
    let best = results.get(1).unwrap_or(&results[0]);
    println!("engine,mean_us,p99_us,mean_excess_pct,setup_ms");
    for ((name, (_, setup)), timings) in entrants.iter().zip(&results) {
        let p99 = percentile(&timings.microseconds, 99);
        println!(
            "{name},{:.2},{p99:.2},{:.3},{:.2}",
            timings.mean(),
            timings.excess_over(best),
            setup / 1000.0
        );
        let missed = timings
            .costs
            .iter()
            .zip(&best.costs)
            .filter(|(cost, best)| cost.is_none() && best.is_some())
            .count();
        if missed > 0 {
            eprintln!("{name} found no route for {missed} queries that have one.");
        }
    }
    eprintln!(
        "Routes are costed by our rules. {GRID_PATHFINDING} cuts corners, and {NORTHSTAR} charges a diagonal as a straight step."
    );
    Ok(())
}
