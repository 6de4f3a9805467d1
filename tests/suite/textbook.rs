//! The teaching variants, and stepping through a search.

use bevy::prelude::*;
use bevy_ecs_tilemap::prelude::*;
use bevy_tilepath::prelude::*;

use crate::{
    game::{Game, Heard, at, open},
    properties::{Trial, for_seeds},
    routes::CLASSIC,
};

fn manhattan() -> Textbook {
    Textbook { heuristic: Heuristic::Manhattan, ..default() }
}

fn solve(picture: &str, from: TilePos, to: TilePos, textbook: Textbook) -> (u64, bool) {
    let path =
        Game::new(picture).route(from, PathRequest::to(to).with_search(Search::Textbook(textbook))).unwrap();
    (path.cost(), path.is_cheapest())
}

fn paused(game: &mut Game, from: TilePos, to: TilePos, textbook: Textbook) -> Entity {
    let unit = game.spawn((
        PathRequest::to(to).starting_at(from).with_search(Search::Textbook(textbook)),
        SearchLog::paused(),
    ));
    game.update();
    unit
}

fn log(game: &mut Game, unit: Entity) -> Mut<'_, SearchLog> {
    game.world().get_mut(unit).unwrap()
}

#[test]
fn the_first_steps_are_those_of_the_classic_tutorial() {
    let mut game = Game::new(CLASSIC);
    let unit = paused(&mut game, at(1, 2), at(5, 2), manhattan());
    let mut log = log(&mut game, unit);
    assert_eq!((log.open().len(), log.closed().len()), (1, 0));
    log.step_forward();
    for (tile, values) in [
        (at(2, 2), (10, 30, 40)),
        (at(2, 1), (14, 40, 54)),
        (at(1, 1), (10, 50, 60)),
        (at(0, 1), (14, 60, 74)),
    ] {
        let node = log.node(tile).unwrap();
        assert_eq!(((node.g, node.h, node.f()), node.parent), (values, Some(Cell::new(1, 2))));
    }
    assert_eq!(
        (log.open().len(), log.open()[0].cell, log.closed()[0].cell),
        (8, Cell::new(2, 2), Cell::new(1, 2))
    );
    log.step_forward();
    assert_eq!(
        log.last_step().iter().map(|(event, node)| (*event, node.cell)).collect::<Vec<_>>(),
        [(SearchEvent::Closed, Cell::new(2, 2))]
    );
    log.step_back();
    assert_eq!(log.node(at(2, 2)).unwrap().closed_in, None);
}

#[test]
fn stopping_when_the_goal_is_opened_can_miss_the_best_way() {
    assert_eq!(solve("..3/@..", at(1, 1), at(2, 0), default()), (40, true));
    assert_eq!(
        solve("..3/@..", at(1, 1), at(2, 0), Textbook { stop: Stop::GoalOpened, ..default() }),
        (42, false)
    );
}

#[test]
fn manhattan_overestimates_diagonals() {
    let map = ".@....@/...@.../.....@./.......";
    assert_eq!(solve(map, at(6, 2), at(0, 1), default()), (78, true));
    assert_eq!(solve(map, at(6, 2), at(0, 1), manhattan()), (84, false));
}

#[test]
fn reopening_closed_nodes_mends_some_of_an_overestimate() {
    let (map, reopening) = (".3../@2../3..@", Textbook { reopen: true, ..manhattan() });
    assert_eq!(solve(map, at(1, 0), at(0, 2), manhattan()).0, 60);
    assert_eq!(solve(map, at(1, 0), at(0, 2), reopening).0, 58);

    let mut game = Game::new(map);
    let unit = paused(&mut game, at(1, 0), at(0, 2), reopening);
    let (mut log, mut events) = (log(&mut game, unit), Vec::new());
    while !log.is_finished() {
        log.step_forward();
        events.extend(log.last_step().into_iter().map(|(event, _)| event));
    }
    assert!(events.contains(&SearchEvent::Reopened));
}

#[test]
fn a_cheaper_way_to_an_open_node_gives_it_a_new_parent() {
    let mut game = Game::new("..3/@..");
    let unit = paused(&mut game, at(1, 1), at(2, 0), default());
    let mut log = log(&mut game, unit);
    log.seek(1);
    assert_eq!(log.node(at(2, 0)).map(|node| (node.g, node.parent)), Some((42, Some(Cell::new(1, 1)))));
    log.seek(2);
    assert!(
        log.last_step()
            .iter()
            .any(|(event, node)| *event == SearchEvent::Reparented && node.cell == at(2, 0) && node.g == 40)
    );
}

#[test]
fn the_other_algorithms_trade_cost_as_they_are_known_to() {
    let by = |algorithm| solve(".999./.....", at(0, 0), at(4, 0), Textbook { algorithm, ..default() });
    assert_eq!(by(Algorithm::Greedy), (280, false));
    assert_eq!(by(Algorithm::BreadthFirst), (280, false));
    assert!(!by(Algorithm::DepthFirst).1);
    let explored = |textbook| {
        let request = PathRequest::to(at(5, 2)).with_search(Search::Textbook(textbook));
        Game::new(CLASSIC).route(at(1, 2), request).unwrap().nodes_explored()
    };
    let (weighted, dijkstra) =
        (Textbook { weight: 3.0, ..default() }, Textbook { heuristic: Heuristic::Zero, ..default() });
    assert!(explored(weighted) < explored(default()) && explored(default()) < explored(dijkstra));
}

#[test]
fn a_map_can_choose_the_search_and_a_request_overrule_it() {
    let greedy = Search::Textbook(Textbook { algorithm: Algorithm::Greedy, ..default() });
    let mut game = Game::with(".999./.....", TilemapType::Square, NavMap::default().with_search(greedy));
    assert_eq!(game.cost(at(0, 0), at(4, 0)), Ok(280));
    assert_eq!(game.cost(at(0, 0), PathRequest::to(at(4, 0)).with_search(Search::Fast)), Ok(48));
}

#[test]
fn a_search_plays_at_its_pace_and_is_answered_at_its_end() {
    let mut game = Game::new(&open(10, 1));
    let unit = paused(&mut game, at(0, 0), at(9, 0), default());
    game.run(30);
    assert_eq!(game.heard(unit), []);
    log(&mut game, unit).play(6.0);
    let frames = game.run_until(|game| !game.heard(unit).is_empty());
    assert!((100..=101).contains(&frames), "{frames}");
}

#[test]
fn an_edit_restarts_a_paused_search_at_the_same_step() {
    let mut game = Game::new(&open(6, 2));
    let unit = paused(&mut game, at(0, 0), at(5, 0), default());
    log(&mut game, unit).seek(2);
    game.set(at(3, 0), '@');
    game.update();
    assert_eq!(log(&mut game, unit).position(), 2);
    game.entity(unit).remove::<SearchLog>();
    game.update();
    assert_eq!(game.heard(unit), [Heard::Found(58)]);
}

#[test]
fn stepping_to_the_end_gives_the_route_of_running_at_once() {
    for_seeds(60, |random| {
        let mut trial = Trial::new(random, 14, &[]);
        (0..random.usize(..10)).for_each(|_| trial.edit_anything(random));
        trial.game.update();
        trial.game.build_indices();
        let textbook = Textbook {
            algorithm: [Algorithm::AStar, Algorithm::Greedy, Algorithm::BreadthFirst, Algorithm::DepthFirst]
                [random.usize(..4)],
            heuristic: [Heuristic::Octile, Heuristic::Manhattan, Heuristic::Euclidean, Heuristic::Zero]
                [random.usize(..4)],
            weight: [1.0, 2.5][random.usize(..2)],
            stop: [Stop::GoalClosed, Stop::GoalOpened][random.usize(..2)],
            reopen: random.bool(),
        };
        for search in [Search::Fast, Search::TileByTile, Search::Textbook(textbook)] {
            let request = PathRequest::to(trial.tile(random))
                .starting_at(trial.tile(random))
                .or_nearest()
                .with_search(search);
            let Ok(at_once) = trial.game.order(request.clone(), ()) else { continue };
            trial.model(None).check(&at_once);
            let game = &mut trial.game;
            let unit = game.spawn((request, SearchLog::paused()));
            game.run_until(|game| {
                let mut log = log(game, unit);
                if random.u8(..5) == 0 {
                    log.step_back()
                } else {
                    log.step_forward()
                }
                !game.heard(unit).is_empty()
            });
            assert_eq!(game.world().resource::<crate::game::History>().last_path.as_ref(), Some(&at_once));
            assert_eq!(log(game, unit).step_count(), at_once.nodes_explored() as usize);
        }
    });
}
