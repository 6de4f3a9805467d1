//! Maps that change: single edits, endless ones, and things that could spoil an index.

use bevy::{math::CompassOctant, prelude::*};
use bevy_ecs_tilemap::prelude::*;
use bevy_northstar::prelude::OrdinalNeighborhood;
use bevy_tilepath::prelude::*;
use fastrand::Rng;

use super::{
    Target::{self, AtLeast, AtMost},
    row,
};
use crate::{
    compare::race,
    engines::{Engine, nav, northstar, voxel},
    generate::{any_tile, caves, queries, town},
    map::{Map, Trip},
    timing::{best_of, geometric_mean, mean, percentile, timed},
    world::Game,
};

/// The rows that are read from the table of a baseline too.
pub const ANSWERED: &str = "… with the next answer on both sides, median";
pub const ENDLESS: &str = "Ten random edits on every frame: query time over that on the still map";

pub fn maps(game_map: &Map) -> [Map; 3] {
    [game_map.clone(), caves(128), town(1024)]
}

pub fn measure(game_map: &Map) {
    let maps = maps(game_map);
    let [median, p99, answered, first, reading] = {
        let results = maps.each_ref().map(one_edit);
        std::array::from_fn(|column| geometric_mean(&results.map(|result| result[column])))
    };
    row(
        "What one tile edit adds to a frame, on maps of 128² to 1024²: times `bevy_northstar`'s edit and rebuild, median",
        AtLeast(100.0),
        median,
    );
    row("… 99th percentile", AtLeast(10.0), p99);
    row(ANSWERED, Target::None, answered);
    row("From a spawned map to its first answer: times `bevy_northstar`'s build", AtLeast(20.0), first);
    row("… over the time that spawning its tiles took", AtMost(1.0), reading);
    row(ENDLESS, AtMost(3.0), geometric_mean(&maps.each_ref().map(endless_edits)));
    spoilers(&caves(1024));
    streaming();
}

pub fn one_edit(map: &Map) -> [f64; 5] {
    let ((mut game, spawning), (mut peer, building)) =
        (timed(|| Game::spawn(map)), timed(|| northstar::<OrdinalNeighborhood>(map)));
    let trips = queries(map, &mut Game::without_indices(map), 200, u32::MAX);
    let (_, first) = timed(|| {
        game.app.update();
        game.route(trips[0])
    });
    game.build_indices();
    // Repairs are slices of later frames, and no answer waits for them.
    game.app.insert_resource(PathBudget(0));
    let (mut random, mut costs) = (Rng::with_seed(1), map.costs.clone());
    let mut times = [const { Vec::new() }; 4];
    for &trip in &trips {
        let tile = any_tile(map, &mut random);
        let cost = &mut costs[map.index(tile) as usize];
        *cost = u8::from(*cost == 0);
        let idle = best_of(3, || game.app.update());
        let ours = (timed(|| (game.set(tile, *cost), game.app.update())).1 - idle).max(0.1);
        let ours_answered = ours + timed(|| game.route(trip)).1;
        let theirs = timed(|| (peer.set_nav(voxel(tile), nav(*cost)), peer.build())).1;
        let theirs_answered = theirs + timed(|| peer.route(trip)).1;
        times
            .iter_mut()
            .zip([ours, theirs, ours_answered, theirs_answered])
            .for_each(|(all, time)| all.push(time));
    }
    let ratio =
        |ours: usize, percent| percentile(&times[ours + 1], percent) / percentile(&times[ours], percent);
    [ratio(0, 50), ratio(0, 99), ratio(2, 50), building / first, first / spawning]
}

/// Each frame flips five tiles and restores the five that were flipped a second before, so that the
/// map stays the kind of map that it was.
pub struct Churn<'a> {
    map: &'a Map,
    random: Rng,
    flipped: std::collections::VecDeque<TilePos>,
}

impl<'a> Churn<'a> {
    pub fn new(map: &'a Map) -> Self {
        Self { map, random: Rng::with_seed(2), flipped: default() }
    }

    pub fn edit(&mut self, game: &mut Game) {
        for _ in 0..5 {
            let tile = any_tile(self.map, &mut self.random);
            game.set(tile, u8::from(self.map.cost(tile) == 0));
            self.flipped.push_back(tile);
            if let Some(old) = (self.flipped.len() > 300).then(|| self.flipped.pop_front()).flatten() {
                game.set(old, self.map.cost(old));
            }
        }
    }
}

pub fn endless_edits(map: &Map) -> f64 {
    let mut games = [Game::ready(map), Game::ready(map)];
    let (trips, mut churn, mut totals) =
        (queries(map, &mut games[0], 200, u32::MAX), Churn::new(map), [0.0; 2]);
    for frame in 0..1200 {
        churn.edit(&mut games[1]);
        for (game, total) in games.iter_mut().zip(&mut totals) {
            game.app.update();
            let batch = &trips[frame * 10 % 200..][..10];
            *total += if frame < 600 {
                0.0
            } else {
                timed(|| batch.iter().filter_map(|&trip| game.route(trip)).count()).1
            };
        }
    }
    totals[1] / totals[0]
}

fn spoilers(map: &Map) {
    let mut plain = Game::ready(map);
    let trips: Vec<Trip> = queries(map, &mut plain, 200, u32::MAX);
    // The middle of a long route is where many others pass.
    let route = trips.iter().filter_map(|&trip| plain.route(trip)).max_by_key(Vec::len).unwrap_or_default();
    let spot = route[route.len() / 2];
    let edits: [(&str, &dyn Fn(&mut Game)); 4] = [
        ("One door in caves of 1024², shut and opened: query time over that without", &|game| {
            let door = game.world().spawn((Footprint::new(3, 3).at(spot), Blocked)).id();
            game.app.update();
            game.world().entity_mut(door).remove::<Blocked>();
        }),
        ("… one link across the map", &|game| {
            _ = game.world().spawn(Link::two_way(route[route.len() / 4], route[route.len() * 3 / 4], 10))
        }),
        ("… one fence", &|game| {
            _ = game.tile(spot).map(|mut tile| {
                _ = tile
                    .insert(ClosedEdges::default().wall(CompassOctant::North).no_exit(CompassOctant::East))
            })
        }),
        ("… one patch of mud", &|game| {
            _ = game.world().spawn((Footprint::new(12, 12).at(spot), TileCost(5)))
        }),
    ];
    for (what, edit) in edits {
        let mut game = Game::ready(map);
        edit(&mut game);
        (0..2).for_each(|_| game.app.update());
        let results = race(map, &mut [&mut plain, &mut game], &trips);
        row(what, AtMost(3.0), results[1].mean() / results[0].mean());
    }
}

fn streaming() {
    const CHUNK: u32 = 16;
    let mut game = Game::empty();
    let (map, unit) = (
        game.world().spawn(NavMap::default()).id(),
        game.world().spawn(FollowPath::new(60.0 * 1.1 * CHUNK as f32)).id(),
    );
    let (mut loaded, mut frames) = (std::collections::VecDeque::new(), Vec::new());
    for column in 0..10_000 {
        let shape = (TilemapType::Square, TilemapSize::new(CHUNK, 3 * CHUNK), TilemapGridSize::new(1.0, 1.0));
        let chunk = game
            .world()
            .spawn((shape, NavLayer::of(map), Transform::from_xyz((column * CHUNK) as f32, 0.0, 0.0)))
            .id();
        game.world().spawn_batch((0..3 * CHUNK * CHUNK).map(move |index| {
            (TilePos::new(index % CHUNK, index / CHUNK), TilemapId(chunk), ChildOf(chunk))
        }));
        loaded.push_back(chunk);
        if let Some(behind) = (loaded.len() > 3).then(|| loaded.pop_front()).flatten() {
            game.world().despawn(behind);
        }
        game.world().entity_mut(unit).insert(PathRequest::to(TilePos::new(column * CHUNK, 0)));
        frames.push(timed(|| game.app.update()).1);
    }
    let early_and_late = [&frames[50..150], &frames[frames.len() - 100..]].map(mean);
    row(
        "Streaming: frame time after walking 10,000 chunks over that after 100",
        Target::None,
        early_and_late[1] / early_and_late[0],
    );
}
