//! Ranges, many goals, unit types and the overlay.

use bevy::{asset::AssetPlugin, gizmos::GizmoPlugin, mesh::MeshPlugin, prelude::*};
use bevy_ecs_tilemap::tiles::TilePos;
use bevy_tilepath::prelude::*;
use pathfinding::prelude::{dijkstra, dijkstra_reach};

use super::{
    Target::{AtLeast, AtMost},
    row,
};
use crate::{
    compare::race,
    engines::Flat,
    generate::{queries, terrain},
    map::{Map, Rules},
    timing::{geometric_mean, mean, percentile, timed},
    world::Game,
};

const ROUNDS: usize = 10;

pub fn measure(game_map: &Map) {
    let maps = [game_map.clone(), terrain(256)];
    let results = maps.each_ref().map(range_and_goals);
    let [small, large, goals] =
        std::array::from_fn(|column| geometric_mean(&results.map(|result| result[column])));
    row("A range of 6 steps: times `pathfinding`'s `dijkstra_reach`", AtLeast(4.0), small);
    row("… of 40 steps", AtLeast(4.0), large);
    row("The cheapest of 100 goals: times `pathfinding`'s `dijkstra`", AtLeast(4.0), goals);
    unit_types(game_map);
    overlay();
}

fn range_and_goals(map: &Map) -> [f64; 3] {
    let (mut game, flat) = (Game::ready(map), Flat::new(map));
    let (starts, goals): (Vec<TilePos>, Vec<TilePos>) =
        queries(map, &mut game, 100, u32::MAX).into_iter().unzip();
    let (pathfinder, rules) = (game.pathfinder(), QueryRules::default());
    // The two take turns, since the machine's speed drifts.
    let ratio = |ours: &dyn Fn(TilePos) -> u64, theirs: &dyn Fn(TilePos) -> u64| {
        let mut best = [vec![f64::INFINITY; starts.len()], vec![f64::INFINITY; starts.len()]];
        for _ in 0..ROUNDS {
            let [ours, theirs] = [(ours, 0), (theirs, 1)].map(|(task, side)| {
                let costs = starts.iter().zip(&mut best[side]).map(|(&start, best)| {
                    let (cost, time) = timed(|| task(start));
                    *best = best.min(time);
                    cost
                });
                costs.sum::<u64>()
            });
            assert_eq!(ours, theirs, "the two disagree on the costs");
        }
        mean(&best[1]) / mean(&best[0])
    };
    let range = |budget: u32| {
        ratio(
            &|start| {
                pathfinder
                    .at(start)
                    .range(budget.into(), &rules)
                    .map_or(0, |range| range.iter().map(|step| step.cost).sum())
            },
            &|start| {
                let reached = dijkstra_reach(&flat.node(start), |&node| flat.successors(node))
                    .take_while(|item| item.total_cost <= budget);
                reached.collect::<Vec<_>>().iter().map(|item| u64::from(item.total_cost)).sum()
            },
        )
    };
    let mut is_goal = vec![false; ((map.width + 2) * (map.height + 2)) as usize];
    goals.iter().for_each(|&goal| is_goal[flat.node(goal) as usize] = true);
    let cheapest = ratio(
        &|start| {
            pathfinder
                .at(start)
                .path_to(PathRequest::to_any(goals.iter().copied()))
                .map_or(0, |path| path.cost())
        },
        &|start| {
            dijkstra(&flat.node(start), |&node| flat.successors(node), |&node| is_goal[node as usize])
                .map_or(0, |(_, cost)| cost.into())
        },
    );
    [range(60), range(400), cheapest]
}

fn unit_types(map: &Map) {
    let fits = |x: u32, y: u32| {
        [(0, 0), (1, 0), (0, 1), (1, 1)].iter().all(|&(dx, dy)| {
            x + dx < map.width && y + dy < map.height && map.cost(TilePos::new(x + dx, y + dy)) != 0
        })
    };
    let narrowed = Map::drawn(map.width, map.height, |x, y| fits(x, y).into());
    let mut plain = Game::ready(&narrowed);
    let trips = queries(&narrowed, &mut plain, 200, u32::MAX);
    let mut big = Game::ready(&Map { rules: Rules { size: 2, ..map.rules }, ..map.clone() });
    let mut other = Game::spawn(&narrowed);
    other.profile = Profile::default().with_terrain_blocked(Terrain(1));
    let carried = other.profile.clone();
    other.world().spawn(carried);
    other.build_indices();
    let results = race(&narrowed, &mut [&mut plain, &mut big, &mut other], &trips);
    assert!(results.iter().all(|timings| timings.costs == results[0].costs), "the maps are not equivalent");
    row(
        "A unit of size 2: query time over a plain one's on an equivalent map",
        AtMost(2.0),
        results[1].mean() / results[0].mean(),
    );
    row("… a second profile", AtMost(2.0), results[2].mean() / results[0].mean());
}

fn overlay() {
    let map = Map::drawn(400, 400, |_, _| 1);
    let frame_time = |is_drawn: bool| {
        let mut game = Game::with_plugins(|app| {
            _ = app.add_plugins((AssetPlugin::default(), MeshPlugin, GizmoPlugin, TilePathGizmosPlugin))
        })
        .with_map(&map);
        game.build_indices();
        let flood = Search::Textbook(Textbook { heuristic: Heuristic::Zero, ..default() });
        let unit = game
            .world()
            .spawn((
                DrawSearch(is_drawn),
                PathRequest::to(TilePos::new(270, 270)).starting_at(TilePos::new(0, 0)).with_search(flood),
            ))
            .id();
        (0..60).for_each(|_| game.app.update());
        assert!(game.world().get::<Path>(unit).is_some_and(|path| path.nodes_explored() >= 100_000));
        percentile(&(0..200).map(|_| timed(|| game.app.update()).1).collect::<Vec<_>>(), 50)
    };
    let (drawn, hidden) = (frame_time(true), frame_time(false));
    row(
        "The overlay of a search of 100,000 nodes, standing: milliseconds of the main schedule",
        AtMost(2.0),
        (drawn - hidden).max(0.0) / 1000.0,
    );
}
