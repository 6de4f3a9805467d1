//! What turns, wrapping, edge costs, overlays and sight add to a query.

use std::ops::Add;

use bevy::math::CompassOctant;
use bevy_ecs_tilemap::tiles::TilePos;
use bevy_tilepath::prelude::*;
use fastrand::Rng;
use pathfinding::{num_traits::Zero, prelude::astar};

use super::{
    Target::{AtLeast, AtMost},
    row,
};
use crate::{
    compare::race,
    engines::{Engine, Flat},
    generate::{any_tile, queries, terrain},
    map::{Map, Trip},
    timing::{mean, timed},
    world::Game,
};

const POINTS: u32 = 200;

/// A game that is asked in some other way than for a plain route.
struct Asked<F>(Game, F);

impl<F: Fn(Standpoint, TilePos) -> Result<Path, PathError>> Engine for Asked<F> {
    fn route(&mut self, (start, goal): Trip) -> Option<Vec<TilePos>> {
        let profile = self.0.profile.clone();
        Some(self.1(self.0.pathfinder().at(start).with_profile(&profile), goal).ok()?.tiles().collect())
    }
}

fn asked<F: Fn(Standpoint, TilePos) -> Result<Path, PathError>>(map: &Map, ask: F) -> Asked<F> {
    Asked(Game::ready(map), ask)
}

fn ratio(map: &Map, with: &mut dyn Engine, without: &mut dyn Engine, trips: &[Trip]) -> f64 {
    let results = race(map, &mut [with, without], trips);
    results[0].mean() / results[1].mean()
}

pub fn measure(game_map: &Map) {
    let weighted = terrain(512);
    turns(&weighted, game_map);
    for (name, map) in [("a 512² game map", game_map), ("weighted terrain of 512²", &weighted)] {
        let mut plain = Game::ready(map);
        let trips = queries(map, &mut plain, 200, u32::MAX);
        row(
            &format!("On {name}: query time if it wraps, over that if not"),
            AtMost(1.5),
            ratio(map, &mut wrapped(map), &mut plain, &trips),
        );
        row(
            "… with a cost on a twentieth of the edges, as rivers",
            AtMost(2.0),
            ratio(map, &mut with_rivers(map, 40), &mut plain, &trips),
        );
        row(
            "… the same, one by one at random",
            AtMost(2.0),
            ratio(map, &mut with_rivers(map, 1), &mut plain, &trips),
        );
        let mut in_sight = asked(map, |start, goal| start.path_to(PathRequest::to(goal).within_sight(6)));
        let mut in_range = asked(map, |start, goal| start.path_to(PathRequest::to(goal).within(6)));
        row(
            "… in sight and within 6 steps, over the range alone",
            AtMost(2.0),
            ratio(map, &mut in_sight, &mut in_range, &trips),
        );
        overlay(map, &weighted);
    }
}

fn turns(map: &Map, game_map: &Map) {
    let mut cheapest = Game::ready(map);
    let trips = queries(map, &mut cheapest, 200, u32::MAX);
    let mut ours = asked(map, |start, goal| start.with_turns(Turns::new(POINTS)).path_to(goal));
    row(
        "The fewest turns on weighted terrain of 512²: time over that of the cheapest route",
        AtMost(3.0),
        ratio(map, &mut ours, &mut cheapest, &trips),
    );

    let (mut theirs, few) = (TurnsByPathfinding(Flat::new(map)), &trips[..50]);
    let turns_of = |route: Vec<TilePos>| {
        let steps = route.windows(2).map(|step| Points { amount: map.price(step) as u32, is_step: true });
        steps.fold(Points::zero(), Add::add).amount
    };
    assert!(
        few.iter().all(|&trip| ours.route(trip).map(turns_of) == theirs.route(trip).map(turns_of)),
        "the two disagree"
    );
    row("… times `pathfinding`", AtLeast(10.0), ratio(map, &mut theirs, &mut ours, few));

    let mut ours = Asked(Game::ready(game_map), ours.1);
    let trips = queries(game_map, &mut ours.0, 50, u32::MAX);
    row(
        "… on a 512² game map",
        AtLeast(10.0),
        ratio(game_map, &mut TurnsByPathfinding(Flat::new(game_map)), &mut ours, &trips),
    );
}

/// The points that are used or lost. That crate only adds costs up, so adding a step lets it wait for the next turn.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
struct Points {
    amount: u32,
    is_step: bool,
}

impl Add for Points {
    type Output = Self;

    fn add(self, Self { amount, is_step }: Self) -> Self {
        let waits = is_step && self.amount % POINTS + amount > POINTS;
        Self {
            amount: amount + if waits { self.amount.next_multiple_of(POINTS) } else { self.amount },
            is_step: false,
        }
    }
}

impl Zero for Points {
    fn zero() -> Self {
        Self { amount: 0, is_step: false }
    }

    fn is_zero(&self) -> bool {
        self.amount == 0
    }
}

struct TurnsByPathfinding(Flat);

impl Engine for TurnsByPathfinding {
    fn route(&mut self, (start, goal): Trip) -> Option<Vec<TilePos>> {
        let (flat, goal) = (&self.0, self.0.node(goal));
        let heuristic = flat.heuristic(goal);
        let (nodes, _) = astar(
            &flat.node(start),
            |&node| flat.successors(node).map(|(next, amount)| (next, Points { amount, is_step: true })),
            |node| Points { amount: heuristic(node), is_step: false },
            |&node| node == goal,
        )?;
        Some(nodes.into_iter().map(|node| flat.tile(node)).collect())
    }
}

fn wrapped(map: &Map) -> Game {
    let mut game = Game::spawn(map);
    game.configure(|map| map.with_wrap(true, true));
    game.build_indices();
    game
}

/// Lays rivers that each wander along so many edges.
fn with_rivers(map: &Map, length: u32) -> Game {
    let (mut game, mut random, river) = (Game::spawn(map), Rng::with_seed(5), Terrain(1));
    game.configure(|map| map.with_edge_cost(river, 3));
    for _ in 0..2 * map.width * map.height / 20 / length {
        let mut at = any_tile(map, &mut random);
        for _ in 0..length {
            // Both edges end at the tile's north-east corner.
            let (edge, next) = match random.bool() {
                true => (CompassOctant::East, TilePos::new(at.x, (at.y + 1) % map.height)),
                false => (CompassOctant::North, TilePos::new((at.x + 1) % map.width, at.y)),
            };
            if let Some(mut tile) = game.tile(next) {
                let edges = tile.get::<EdgeTerrain>().copied().unwrap_or_default();
                tile.insert(edges.across(edge, river));
            }
            at = next;
        }
    }
    game.build_indices();
    game
}

/// Lays the costs of `weighted` over half of the map, and edits 100 of them on every frame.
fn overlay(map: &Map, weighted: &Map) {
    let (mut game, mut still, mut random) = (Game::spawn(map), Game::ready(weighted), Rng::with_seed(6));
    let (mut overlay, half) = (Overlay::default(), Map { height: map.height / 2, ..map.clone() });
    for (tile, cost) in weighted.tiles().filter(|(tile, _)| tile.y < half.height) {
        overlay.set_cost(tile, Some(cost.max(2)));
    }
    let overlay = game.world().spawn(overlay).id();
    game.profile = Profile::default().with_overlay(overlay);
    let carried = game.profile.clone();
    game.world().spawn(carried);
    game.build_indices();
    let trips = [queries(map, &mut game, 400, u32::MAX), queries(weighted, &mut still, 400, u32::MAX)];
    let [mut frames, mut overlaid, mut plain] = [(); 3].map(|()| Vec::new());
    for (ours, theirs) in trips[0].chunks(4).zip(trips[1].chunks(4)) {
        let mut edited = game.world().get_mut::<Overlay>(overlay).expect("it was spawned with one");
        (0..100).for_each(|_| edited.set_cost(any_tile(&half, &mut random), Some(random.u8(1..=5))));
        frames.push(timed(|| game.app.update()).1);
        overlaid.extend(ours.iter().map(|&trip| timed(|| game.route(trip)).1));
        plain.extend(theirs.iter().map(|&trip| timed(|| still.route(trip)).1));
    }
    row(
        "… under an overlay with 100 edits a frame, over a query on still weighted terrain",
        AtMost(3.0),
        mean(&overlaid) / mean(&plain),
    );
    row("… such a frame, in milliseconds", super::Target::None, mean(&frames) / 1000.0);
}
