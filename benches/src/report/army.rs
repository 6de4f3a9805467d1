//! Ten thousand units.

use std::collections::HashSet;

use bevy::prelude::*;
use bevy_northstar::prelude as northstar;
use bevy_tilepath::prelude::*;
use pathfinding::prelude::dijkstra_all;

use super::{
    Target::{self, AtLeast, AtMost},
    frames::answer_all,
    row,
};
use crate::{
    crowd::{SPEED, spawn_mixed, spawn_units},
    engines::{Flat, northstar_settings, northstar_with, voxel},
    generate::queries,
    map::{Map, Trip},
    timing::{best_of, mean, percentile, timed},
    world::Game,
};

const MOST_SECONDS: usize = 600;
/// The peer is stopped after so many seconds of the clock, since its frames can be very long.
const PEER_SECONDS: f64 = 20.0;
/// Times are taken over the first half minute, while nearly all units walk.
const BUSY_FRAMES: usize = 30 * 60;

pub fn measure(map: &Map) {
    let trips = army_trips(map);
    let [many, few] = measure_frames(map, &trips);
    for (name, trips, ours) in [("10,000", &trips[..], many), ("1,000", &trips[..1000], few)] {
        let theirs = march_with_northstar::<northstar::OrdinalNeighborhood>(map, trips, MOST_SECONDS);
        let seconds = theirs.arrivals.len();
        row(
            &format!("{name} units under `bevy_northstar`'s avoidance: mean milliseconds a frame"),
            Target::None,
            mean(&theirs.busy_frames) / 1000.0,
        );
        theirs.print_arrivals(seconds);
        row(
            "… and how many of ours in that time",
            Target::None,
            ours.arrivals[seconds.min(ours.arrivals.len()) - 1] as f64,
        );
    }
    one_goal(map, &trips);
}

pub fn army_trips(map: &Map) -> Vec<Trip> {
    let mut trips = queries(map, &mut Game::without_indices(map), 12_000, u32::MAX);
    let (mut starts, mut goals) = (HashSet::new(), HashSet::new());
    trips.retain(|&(start, goal)| starts.insert(start) & goals.insert(goal));
    trips.truncate(10_000);
    trips
}

/// Prints the frame times of the whole army, of a tenth of it, and of a mixed one. Returns the first two.
pub fn measure_frames(map: &Map, trips: &[Trip]) -> [March; 2] {
    let mut armies = [(trips, false), (&trips[..trips.len() / 10], false), (trips, true)]
        .map(|(trips, is_mixed)| Army::new(map, trips, is_mixed));
    // The armies take turns of a second, since the machine's speed drifts.
    for _ in 0..BUSY_FRAMES / 60 {
        armies.iter_mut().for_each(|army| _ = army.play());
    }
    let [many, few, mixed] = armies.each_ref().map(|army| &army.march);
    row(
        "10,000 colliding units on a 512² game map: mean milliseconds a frame",
        AtMost(4.0),
        mean(&many.busy_frames) / 1000.0,
    );
    row("… 99th percentile", AtMost(8.0), percentile(&many.busy_frames, 99) / 1000.0);
    row(
        "… time per unit over that with 1,000",
        AtMost(2.0),
        mean(&many.busy_frames) / (10.0 * mean(&few.busy_frames)),
    );
    row("1,000 of them: mean milliseconds a frame", Target::None, mean(&few.busy_frames) / 1000.0);
    let over_plain = |figure: fn(&[f64]) -> f64| figure(&mixed.busy_frames) / figure(&many.busy_frames);
    row(
        "10,000 with a tenth of them big, at three speeds: mean frame over that of like units",
        AtMost(1.5),
        over_plain(mean),
    );
    row("… 99th percentile", AtMost(1.5), over_plain(|frames| percentile(frames, 99)));
    for (name, army) in ["10,000 like units", "1,000", "10,000 mixed units"].into_iter().zip(&mut armies) {
        while army.play() {}
        let arrivals = &army.march.arrivals;
        row(
            &format!("{name}: how many arrive in {} s", arrivals.len()),
            Target::None,
            arrivals[arrivals.len() - 1] as f64,
        );
    }
    let [many, few, _] = armies.map(|army| army.march);
    [many, few]
}

#[derive(Default)]
pub struct March {
    busy_frames: Vec<f64>,
    microseconds: f64,
    /// How many had arrived after each second.
    pub arrivals: Vec<usize>,
}

impl March {
    /// Plays one second, and tells whether fewer than `count` units had arrived before it.
    fn play(&mut self, game: &mut Game, count: usize, arrived: impl Fn(&World) -> usize) -> bool {
        let goes_on = self.arrivals.len() < MOST_SECONDS && self.arrivals.last() != Some(&count);
        if goes_on {
            let frames: Vec<f64> = (0..60).map(|_| timed(|| game.app.update()).1).collect();
            self.microseconds += frames.iter().sum::<f64>();
            self.busy_frames.extend(frames);
            self.busy_frames.truncate(BUSY_FRAMES);
            self.arrivals.push(arrived(game.app.world()));
        }
        goes_on
    }

    fn print_arrivals(&self, seconds: usize) {
        let seconds = seconds.min(self.arrivals.len());
        row(&format!("… how many arrive in {seconds} s"), Target::None, self.arrivals[seconds - 1] as f64);
    }
}

struct Army {
    game: Game,
    units: Vec<Entity>,
    march: March,
}

impl Army {
    fn new(map: &Map, trips: &[Trip], is_mixed: bool) -> Self {
        let mut game = Game::ready(map);
        let units = match is_mixed {
            true => spawn_mixed(&mut game, trips).into_iter().map(|walker| walker.unit).collect(),
            false => spawn_units(&mut game, trips, Occupant::default()),
        };
        Self { game, units, march: default() }
    }

    fn play(&mut self) -> bool {
        self.march.play(&mut self.game, self.units.len(), |world| {
            self.units.iter().filter(|&&unit| world.get(unit) == Some(&PathStatus::Arrived)).count()
        })
    }
}

/// Its agents hop, here as often as ours finish a step. One that fails asks again.
pub fn march_with_northstar<N: northstar::Neighborhood + Default + 'static>(
    map: &Map,
    trips: &[Trip],
    most_seconds: usize,
) -> March {
    use northstar::{AgentOfGrid, AgentPos, Blocking, NextPos, Pathfind, PathfindingFailed, RerouteFailed};
    let hop = |mut agents: Query<(Entity, &mut AgentPos, &NextPos)>,
               mut frame: Local<u32>,
               mut commands: Commands| {
        *frame += 1;
        for (agent, mut position, next) in agents
            .iter_mut()
            .filter(|(agent, ..)| (agent.index_u32() + *frame).is_multiple_of((60.0 / SPEED) as u32))
        {
            position.0 = next.0;
            commands.entity(agent).remove::<NextPos>();
        }
    };
    let retry = |failed: Query<(Entity, &Pathfind), Or<(With<PathfindingFailed>, With<RerouteFailed>)>>,
                 mut commands: Commands| {
        for (agent, order) in &failed {
            commands
                .entity(agent)
                .remove::<(PathfindingFailed, RerouteFailed)>()
                .insert(Pathfind::new(order.goal));
        }
    };
    let mut game = Game::with_plugins(|app| {
        app.add_plugins(northstar::NorthstarPlugin::<N>::default())
            .add_systems(Update, (hop, retry).before(northstar::PathingSet));
    });
    let grid = game.world().spawn(northstar_with::<N>(map, northstar_settings(map).enable_collision())).id();
    let agents: Vec<Entity> = trips
        .iter()
        .map(|&(start, goal)| {
            game.world()
                .spawn((AgentPos(voxel(start)), Pathfind::new(voxel(goal)), Blocking, AgentOfGrid(grid)))
                .id()
        })
        .collect();
    let arrived = |world: &World| {
        let has_arrived = |&(&agent, trip): &(&Entity, &Trip)| {
            world.get::<AgentPos>(agent).is_some_and(|position| position.0 == voxel(trip.1))
        };
        agents.iter().zip(trips).filter(has_arrived).count()
    };
    let mut march = March::default();
    while march.arrivals.len() < most_seconds
        && march.microseconds < PEER_SECONDS * 1e6
        && march.play(&mut game, agents.len(), arrived)
    {}
    march
}

fn one_goal(map: &Map, trips: &[Trip]) {
    let (goal, flat, mut game) = (trips[0].1, Flat::new(map), Game::ready(map));
    let flood = best_of(3, || dijkstra_all(&flat.node(goal), |&node| flat.successors(node)).len());
    let idle = best_of(20, || game.app.update());
    game.app.insert_resource(PathBudget(u32::MAX));
    let field = game.world().spawn_empty().id();
    let goals = [goal, trips[1].1];
    let mut builds = (0..6).map(|number| {
        game.world().entity_mut(field).insert(FlowField::to(goals[number % 2]));
        timed(|| game.app.update()).1 - idle
    });
    let build = builds.by_ref().fold(f64::INFINITY, f64::min);
    row("A flow field on that map: times `pathfinding`'s `dijkstra_all`", AtLeast(4.0), flood / build);

    let to_one: Vec<Trip> = trips.iter().map(|&(start, _)| (start, goal)).collect();
    let planning = (0..3)
        .map(|_| answer_all(&mut Game::ready(map), &to_one).iter().sum::<f64>())
        .fold(f64::INFINITY, f64::min);
    row(
        "10,000 orders to one goal: time until all are answered, over one `dijkstra_all`",
        AtMost(3.0),
        planning / flood,
    );
    row("… over one flow field", Target::None, planning / build);
}
