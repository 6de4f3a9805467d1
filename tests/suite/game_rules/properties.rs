//! Each rule on seeded random maps, with all the others, against the model.

use bevy::{
    platform::collections::{HashMap, HashSet},
    prelude::*,
};
use bevy_ecs_tilemap::prelude::*;
use bevy_tilepath::prelude::*;
use fastrand::Rng;

use crate::{
    model::{Model, Point},
    properties::{Trial, amphibian, for_seeds},
};

/// Plays rounds of edits on a map that may wrap, and then of questions for some type of unit.
fn for_questions(seeds: u64, largest: u32, check: impl Fn(&mut Trial, Option<&Profile>, &mut Rng)) {
    for_seeds(seeds, |random| {
        let (wraps, has_transitions) = (random.bool(), random.u8(..3) == 0);
        let mut trial = Trial::with(random, largest, &[], wraps, has_transitions);
        let foggy = |size| amphibian(size).with_overlay(trial.overlay);
        let profiles = [amphibian(1), amphibian(2), foggy(1), foggy(2)];
        profiles.iter().for_each(|profile| _ = trial.game.spawn(profile.clone()));
        let kinds: Vec<u8> = (0..12).filter(|_| random.bool()).chain([6]).collect();
        for _ in 0..4 {
            (0..[1, 6, 40][random.usize(..3)])
                .for_each(|_| trial.edit(kinds[random.usize(..kinds.len())], random));
            trial.settle(random);
            (0..5).for_each(|_| check(&mut trial, profiles.get(random.usize(..7)), random));
        }
    });
}

fn open_tile(trial: &Trial, model: &Model, random: &mut Rng) -> Option<TilePos> {
    (0..20).map(|_| trial.tile(random)).find(|&tile| model.cost(model.point(tile)).is_some())
}

#[test]
fn wraps_edges_and_overlays_match_dijkstra() {
    for_questions(200, 30, |trial, profile, random| trial.check_any_question(random, profile));
}

#[test]
fn every_search_crosses_the_seam_as_dijkstra_does() {
    for_seeds(60, |random| {
        let mut trial = Trial::with(random, 40, &[], true, false);
        for _ in 0..4 {
            trial.settle(random);
            trial.check_plain_questions(random);
            (0..[1, 4, 60][random.usize(..3)]).for_each(|_| trial.edit_ground(random));
        }
    });
}

/// Checks that each turn of a route is paid for, and returns their number and what the last one spends.
fn check_turns(path: &Path, turns: Turns, model: &Model, no_stops: &HashSet<Point>) -> (u64, u64) {
    let (mut last, mut spent) = (path.current(), 0);
    for (number, end) in path.turn_ends().enumerate() {
        let points = u64::from(if number == 0 { turns.left() } else { turns.points() });
        let costs: Vec<u64> = path
            .steps()
            .map(|step| step.cost)
            .filter(|cost| (last.cost + 1..=end.cost).contains(cost))
            .collect();
        let is_one_step = costs.iter().all(|&cost| cost == end.cost);
        assert!(
            end.cost - last.cost <= points || turns.has_one_step_always() && is_one_step,
            "turn {number} is too dear"
        );
        assert!(
            !no_stops.contains(&model.point(end.cell)) || end == path.current(),
            "turn {number} ends on {}",
            end.cell
        );
        (spent, last) = (points.min(end.cost - last.cost), end);
    }
    assert_eq!(last, path.end());
    (path.turn_ends().len() as u64, spent)
}

#[test]
fn the_fewest_turns_match_a_search_over_tiles_and_points_left() {
    for_questions(120, 12, |trial, profile, random| {
        let mut model = trial.model(profile);
        let (rules, no_stops) = trial.random_rules([0, 5, 40][random.usize(..3)], random, &mut model);
        let Some(start) = open_tile(trial, &model, random) else { return };
        let straight = u32::from(model.step_costs.0);
        let points = random.u32(straight..=7 * straight);
        let turns = Turns::new(points).with_left([points, random.u32(..=2 * points)][random.usize(..2)]);
        let turns = if random.u8(..3) == 0 { turns.with_one_step_always() } else { turns };
        let best = model.fewest_turns(model.point(start), turns, &no_stops);
        for _ in 0..3 {
            let goals: Vec<TilePos> = (0..[1, 1, 6][random.usize(..3)]).map(|_| trial.tile(random)).collect();
            let search = [Search::Fast, Search::Fast, Search::TileByTile, Search::Textbook(default())]
                [random.usize(..4)];
            let request = PathRequest::to_any(goals.clone()).with_rules(rules.clone()).with_search(search);
            let mut ask = |request| {
                trial.game.ask(|ask| ask.at(start).with_profile(profile).with_turns(turns).path_to(request))
            };
            let (answer, smoothed) = (ask(request.clone()), ask(request.clone().smoothed(0.2)));
            let context = format!("from {start:?} with {turns:?} for {profile:?}: {request:?} {answer:?}");
            answer.iter().for_each(|path| model.check(path));
            assert_eq!(
                answer.as_ref().ok().map(|path| check_turns(path, turns, &model, &no_stops)),
                goals.iter().filter_map(|&goal| best.get(&model.point(goal)).copied()).min(),
                "{context}"
            );
            let ends = |path: Path| path.turn_ends().map(|end| (end.cell, end.cost)).collect::<Vec<_>>();
            assert_eq!(smoothed.map(ends), answer.map(ends), "{context}");
        }
    });
}

#[test]
fn a_goal_in_sight_is_the_cheapest_tile_in_range_that_sees_it() {
    for_questions(80, 20, |trial, profile, random| {
        let model = trial.model(profile);
        let (Some(start), goal, range) =
            (open_tile(trial, &model, random), trial.tile(random), random.i32(0..7))
        else {
            return;
        };
        let tiles: HashMap<Point, TilePos> =
            trial.ground.keys().map(|&tile| (model.point(tile), tile)).collect();
        let best = trial.game.ask(|ask| {
            let serves = |place: Point| {
                let body = model.body(place);
                body.iter().any(|&tile| model.steps_apart(tile, model.point(goal)) <= range)
                    && body.iter().any(|tile| ask.at(tiles[tile]).with_profile(profile).can_see(goal))
            };
            model
                .dijkstra(model.point(start))
                .into_iter()
                .filter(|&(place, _)| serves(place))
                .map(|(_, cost)| cost)
                .min()
        });
        let answer = trial.answer(random, start, PathRequest::to(goal).within_sight(range as u32), profile);
        assert_eq!(
            answer.ok().map(|path| path.cost()),
            best,
            "{start:?} to {goal:?} within {range} for {profile:?}"
        );
    });
}

#[test]
fn a_unit_flees_to_the_cheapest_tile_that_is_far_enough() {
    for_questions(80, 20, |trial, profile, random| {
        let mut model = trial.model(profile);
        let (Some(start), 1) = (open_tile(trial, &model, random), model.size) else { return };
        let threats: Vec<TilePos> = (0..random.usize(1..4)).map(|_| trial.tile(random)).collect();
        let (far, or_nearest) = (random.u32(..12) * u32::from(model.step_costs.0), random.bool());
        let reach: Vec<_> = threats.iter().map(|&threat| model.dijkstra(model.point(threat))).collect();
        let shortfall = |place: &Point| {
            reach
                .iter()
                .filter_map(|costs| costs.get(place))
                .min()
                .map_or(0, |&cost| u64::from(far).saturating_sub(cost))
        };
        threats
            .iter()
            .filter(|&&threat| threat != start)
            .for_each(|&threat| _ = model.costs.remove(&trial.rules.point(threat)));
        let best =
            model.dijkstra(model.point(start)).iter().map(|(place, &cost)| (shortfall(place), cost)).min();
        let request = PathRequest::away_from(threats.clone(), far);
        let answer =
            trial.answer(random, start, if or_nearest { request.or_nearest() } else { request }, profile);
        let found = answer.ok().map(|path| {
            model.check(&path);
            let short = shortfall(&model.point(path.end().cell));
            assert_eq!(path.goal_index().is_some(), short == 0);
            (short, path.cost())
        });
        assert_eq!(
            found,
            best.filter(|best| best.0 == 0 || or_nearest),
            "{start:?} from {threats:?} by {far} for {profile:?}"
        );
    });
}

#[test]
fn two_tiles_share_a_region_if_each_can_be_reached_from_the_other() {
    for_questions(80, 20, |trial, profile, random| {
        let model = trial.model(profile);
        let Some((a, b)) = open_tile(trial, &model, random).zip(open_tile(trial, &model, random)) else {
            return;
        };
        let leads = |from, to| model.dijkstra(model.point(from)).contains_key(&model.point(to));
        let [first, second] =
            [a, b].map(|tile| trial.game.ask(|ask| ask.at(tile).with_profile(profile).region()).unwrap());
        assert_eq!(first == second, leads(a, b) && leads(b, a), "{a:?} and {b:?} for {profile:?}");
    });
}

#[test]
fn a_flow_field_follows_wraps_edges_and_overlays_as_dijkstra_does() {
    for_seeds(60, |random| {
        let wraps = random.u8(..4) > 0;
        let mut trial = Trial::with(random, 20, &[], wraps, true);
        let (profile, goal) = (amphibian(random.u8(1..=2)).with_overlay(trial.overlay), trial.tile(random));
        let field = trial.game.spawn((FlowField::to(goal), profile.clone()));
        for _ in 0..6 {
            (0..[1, 20][random.usize(..2)]).for_each(|_| trial.edit(random.u8(..12), random));
            trial.game.update();
            trial.game.run_until(|game| game.ask(|ask| ask.flow(field).is_ok_and(|flow| flow.is_ready())));
            let model = trial.model(Some(&profile));
            for start in (0..4).filter_map(|_| open_tile(&trial, &model, random)).collect::<Vec<_>>() {
                let expected = model.dijkstra(model.point(start)).get(&model.point(goal)).copied();
                assert_eq!(
                    trial.game.ask(|ask| ask.flow(field).unwrap().cost_from(start)),
                    expected,
                    "{start:?} to {goal:?}"
                );
            }
        }
    });
}
