//! Clocks and averages.

use std::{hint::black_box, time::Instant};

/// The result of a task, and the microseconds that it took.
pub fn timed<T>(task: impl FnOnce() -> T) -> (T, f64) {
    let start = Instant::now();
    let result = black_box(task());
    (result, start.elapsed().as_secs_f64() * 1e6)
}

pub fn mean(values: &[f64]) -> f64 {
    values.iter().sum::<f64>() / values.len() as f64
}

/// The value that `percent` of the values do not exceed.
pub fn percentile(values: &[f64], percent: usize) -> f64 {
    let mut sorted = values.to_vec();
    sorted.sort_by(f64::total_cmp);
    sorted[(sorted.len() * percent).div_ceil(100).max(1) - 1]
}

pub fn geometric_mean(values: &[f64]) -> f64 {
    mean(&values.iter().map(|value| value.ln()).collect::<Vec<_>>()).exp()
}

/// The microseconds of the quickest of several runs.
pub fn best_of<T>(runs: usize, mut task: impl FnMut() -> T) -> f64 {
    (0..runs).map(|_| timed(&mut task).1).fold(f64::INFINITY, f64::min)
}
