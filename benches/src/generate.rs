//! Seeded maps of the kinds that games have, and queries on them.

use bevy_ecs_tilemap::tiles::TilePos;
use fastrand::Rng;

use crate::{
    map::{Map, Trip},
    timing::percentile,
    world::Game,
};

/// Smooth noise from 0 to 1, with features about `scale` tiles wide.
fn noise(seed: u64, scale: f32, x: u32, y: u32) -> f32 {
    let (x, y) = (x as f32 / scale, y as f32 / scale);
    let corner =
        |dx: u64, dy: u64| Rng::with_seed(seed ^ (x as u64 + dx) << 16 ^ (y as u64 + dy) << 40).f32();
    let blend = |a: f32, b: f32, t: f32| a + (b - a) * t * t * (3.0 - 2.0 * t);
    blend(
        blend(corner(0, 0), corner(1, 0), x.fract()),
        blend(corner(0, 1), corner(1, 1), x.fract()),
        y.fract(),
    )
}

/// Winding caverns with rough walls.
pub fn caves(size: u32) -> Map {
    Map::drawn(size, size, |x, y| u8::from(0.75 * noise(1, 14.0, x, y) + 0.25 * noise(2, 4.0, x, y) > 0.43))
}

/// Blocks between streets. Most hold a house with one door.
pub fn town(size: u32) -> Map {
    const BLOCK: u32 = 16;
    Map::drawn(size, size, |x, y| {
        let mut random = Rng::with_seed(u64::from(x / BLOCK) << 32 | u64::from(y / BLOCK));
        let (x, y, is_built) = (x % BLOCK, y % BLOCK, random.u8(..8) > 0);
        let (left, bottom, right, top) =
            (random.u32(1..5), random.u32(1..5), random.u32(10..15), random.u32(10..15));
        let is_inside = (left..=right).contains(&x) && (bottom..=top).contains(&y);
        let door = (random.u32(left + 1..right), if random.bool() { bottom } else { top });
        u8::from(
            !(is_built
                && is_inside
                && (x == left || x == right || y == bottom || y == top)
                && (x, y) != door),
        )
    })
}

/// Smooth patches of cost 1, 2, 3 and 5, with some lakes.
pub fn terrain(size: u32) -> Map {
    Map::drawn(size, size, |x, y| match noise(3, 24.0, x, y) {
        _ if noise(4, 32.0, x, y) < 0.15 => 0,
        height => [1, 1, 2, 3, 5][((height * 5.0) as usize).min(4)],
    })
}

/// The map with each open tile costing from 1 to 9, at random.
pub fn with_random_costs(map: &Map) -> Map {
    let mut random = Rng::with_seed(2);
    Map { costs: map.costs.iter().map(|&cost| cost.min(1) * random.u8(1..=9)).collect(), ..map.clone() }
}

/// The map with patches of cost 3 on so many percent of its open tiles.
pub fn with_mud(map: &Map, percent: usize) -> Map {
    let height = |tile: TilePos| f64::from(noise(5, 20.0, tile.x, tile.y));
    let open: Vec<f64> = map.tiles().filter(|&(_, cost)| cost != 0).map(|(tile, _)| height(tile)).collect();
    let level = percentile(&open, percent);
    let costs = map.tiles().map(|(tile, cost)| if cost != 0 && height(tile) <= level { 3 } else { cost });
    Map { costs: costs.collect(), ..map.clone() }
}

pub fn any_tile(map: &Map, random: &mut Rng) -> TilePos {
    TilePos::new(random.u32(..map.width), random.u32(..map.height))
}

/// Pairs of open tiles that have a route between them, and lie at most `reach` apart on each axis.
pub fn queries(map: &Map, game: &mut Game, count: usize, reach: u32) -> Vec<Trip> {
    let (mut random, pathfinder) = (Rng::with_seed(11), game.pathfinder());
    let mut pair = || {
        let start = any_tile(map, &mut random);
        let mut near = |at: u32, size: u32| {
            random.u32(at.saturating_sub(reach)..size.min(at.saturating_add(reach).saturating_add(1)))
        };
        (start, TilePos::new(near(start.x, map.width), near(start.y, map.height)))
    };
    let has_route =
        |&(start, goal): &Trip| start != goal && map.cost(start) != 0 && pathfinder.at(start).can_reach(goal);
    std::iter::repeat_with(&mut pair).filter(has_route).take(count).collect()
}
