//! Flow fields, a game's own and those that orders share.

use bevy::prelude::*;
use bevy_ecs_tilemap::prelude::*;
use bevy_tilepath::prelude::*;

use crate::{
    game::{Game, TILE, at, open, picture},
    model::Model,
    properties::{Trial, amphibian, for_seeds},
};

fn settle(game: &mut Game, field: Entity) -> usize {
    game.update();
    1 + game.run_until(|game| game.ask(|pathfinder| pathfinder.flow(field).is_ok_and(|flow| flow.is_ready())))
}

#[test]
fn a_field_matches_dijkstra_while_it_is_built_and_repaired_under_edits() {
    for_seeds(80, |random| {
        let mut trial = Trial::new(random, 20, &[]);
        let profile = [None, Some(amphibian(1)), Some(amphibian(2))][random.usize(..3)].clone();
        let goals: Vec<TilePos> = (0..random.usize(1..4)).map(|_| trial.tile(random)).collect();
        let field = trial.game.spawn((FlowField::to_any(goals.clone()), profile.clone().unwrap_or_default()));
        for _ in 0..6 {
            trial.game.set_budget([1, 3, 2000][random.usize(..3)]);
            for _ in 0..random.usize(..12) {
                trial.edit_anything(random);
                trial.game.run(random.usize(..2));
            }
            trial.game.set_budget(2000);
            settle(&mut trial.game, field);
            let model = trial.model(profile.as_ref());
            for _ in 0..6 {
                let start = trial.tile(random);
                let costs = model.dijkstra(model.point(start));
                let open_goals =
                    goals.iter().map(|&goal| model.point(goal)).filter(|&goal| model.cost(goal).is_some());
                let expected = open_goals.filter_map(|goal| costs.get(&goal).copied()).min();
                trial.game.ask(|pathfinder| {
                    let flow = pathfinder.flow(field).unwrap();
                    assert_eq!(flow.cost_from(start), expected);
                    let steps = std::iter::successors(flow.next_from(start), |&step| flow.next_from(step));
                    assert_eq!(steps.take(10_000).map(|step| step.cost).sum::<u64>(), expected.unwrap_or(0));
                });
            }
        }
    });
}

#[test]
fn a_field_is_built_over_frames_and_repaired_in_one() {
    let mut game = Game::new(&open(256, 256));
    game.build_indices();
    game.set_budget(100);
    let field = game.spawn(FlowField::to(at(0, 0)));
    assert!(settle(&mut game, field) > 10);
    game.set(at(200, 200), '@');
    assert!(settle(&mut game, field) <= 2);
    assert_eq!(
        game.ask(|pathfinder| pathfinder.flow(field).unwrap().cost_from(at(201, 201))),
        Some(199 * 14 + 40)
    );
}

#[test]
fn a_field_follows_an_entity_and_says_when_it_cannot() {
    let mut game = Game::new(&open(9, 1));
    let player = game.spawn(Transform::default());
    let field = game.spawn(FlowField::to(player).adjacent());
    let cost = |game: &mut Game| {
        game.update();
        game.ask(|pathfinder| pathfinder.flow(field).map(|flow| flow.cost_from(at(8, 0))))
    };
    assert_eq!(cost(&mut game), Ok(Some(70)));
    game.entity(player).insert(Transform::from_xyz(4.0 * TILE, 0.0, 0.0));
    assert_eq!(cost(&mut game), Ok(Some(30)));
    game.world().despawn(player);
    assert_eq!(cost(&mut game), Err(PathError::TargetGone));
    game.world().despawn(field);
    assert_eq!(cost(&mut game), Err(PathError::UnknownField));
}

#[test]
fn many_orders_to_one_goal_share_a_field_and_each_gets_a_cheapest_route() {
    let (mut random, mut model) = (fastrand::Rng::with_seed(4), Model::new(TilemapType::Square));
    let map = picture(64, 64, |x, y| {
        let cost = if (x, y) == (60, 60) { 1 } else { [0, 1, 1, 1, 2, 5][random.usize(..6)] };
        model.costs.extend((cost != 0).then_some((IVec2::new(x as i32, y as i32), u64::from(cost))));
        if cost == 0 { '@' } else { char::from(b'0' + cost) }
    });
    let mut game = Game::new(&map);
    let starts: Vec<TilePos> = (0..3000).map(|_| at(random.u32(..50), random.u32(..64))).collect();
    let units: Vec<Entity> =
        starts.iter().map(|&start| game.spawn(PathRequest::to(at(60, 60)).starting_at(start))).collect();
    game.run_until(|game| units.iter().all(|&unit| game.status(unit) != PathStatus::Searching));
    let mut from_field = 0;
    for (&unit, start) in units.iter().zip(starts) {
        let searched = game.ask(|pathfinder| pathfinder.at(start).path_to(at(60, 60))).ok();
        let path = game.get::<Path>(unit);
        assert_eq!(
            path.map(|path| (path.cost(), path.goal_index())),
            searched.map(|path| (path.cost(), path.goal_index()))
        );
        from_field +=
            path.inspect(|path| model.check(path)).is_some_and(|path| path.nodes_explored() == 0) as usize;
    }
    assert!(from_field > 2000, "{from_field}");
}
