//! A feature costs in proportion to its use. These count work, and `benches living` times the same games.

use bevy::prelude::*;
use bevy_ecs_tilemap::prelude::*;
use bevy_tilepath::prelude::*;
use fastrand::Rng;

use crate::game::{Game, Source, TILE, at, picture};

type Measures = TilePathDiagnosticsPlugin;

const SIZE: u32 = 256;
/// No tick does more work than this under the default budget.
const MOST_WORK: usize = 4000;

/// Rooms of 16 by 16 tiles with wide doors, whose floors `floor` draws.
fn rooms(mut floor: impl FnMut(u32, u32) -> char) -> Game {
    let is_wall = |along: u32, across: u32| across % 16 == 15 && along % 16 > 5;
    let map = picture(SIZE, SIZE, |x, y| if is_wall(x, y) || is_wall(y, x) { '@' } else { floor(x, y) });
    let mut game = Game::measured().with_source(Source::Array).with_map(&map, default(), default());
    settle(&mut game);
    game
}

fn settle(game: &mut Game) {
    game.set_budget(u32::MAX);
    game.update();
    game.set_budget(PathBudget::default().0);
}

fn random_costs() -> impl FnMut(u32, u32) -> char {
    let mut random = Rng::with_seed(1);
    move |_, _| random.char('1'..='9')
}

fn floor_tile(random: &mut Rng) -> TilePos {
    let [x, y] = [(); 2].map(|()| 16 * random.u32(..SIZE / 16) + random.u32(..15));
    at(x, y)
}

fn placed(tile: TilePos) -> Transform {
    Transform::from_xyz(tile.x as f32 * TILE, tile.y as f32 * TILE, 0.0)
}

fn walkers(game: &mut Game, count: usize, random: &mut Rng) -> Vec<Entity> {
    (0..count).map(|_| game.spawn((placed(floor_tile(random)), FollowPath::new(4.0)))).collect()
}

/// Plays one frame within the budget, and returns its work.
#[track_caller]
fn frame(game: &mut Game) -> usize {
    game.update();
    let work = game.measure(&Measures::WORK);
    assert!(work <= MOST_WORK, "a frame took {work}");
    work
}

/// Plays three seconds, and returns in what part of the last two a unit that has an order moved.
fn share_moving(game: &mut Game, units: &[Entity], mut act: impl FnMut(&mut Game, usize)) -> f32 {
    let (mut moved, mut ordered) = (0, 0);
    for number in 0..180 {
        act(game, number);
        let before: Vec<Vec2> = units.iter().map(|&unit| game.position(unit)).collect();
        frame(game);
        for (&unit, before) in units.iter().zip(before).filter(|_| number >= 60) {
            let has_order = game.get::<PathRequest>(unit).is_some();
            ordered += usize::from(has_order);
            moved += usize::from(has_order && game.position(unit) != before);
        }
    }
    assert!(ordered > 60 * units.len());
    moved as f32 / ordered as f32
}

/// In what part of the time units move among footprints that take two steps a second.
fn share_moving_among_cattle(units: usize, cattle: usize, has_routes: bool) -> f32 {
    let (mut game, random) = (rooms(|_, _| '.'), &mut Rng::with_seed(2));
    let units = walkers(&mut game, units, random);
    let cattle: Vec<(Entity, TilePos)> = (0..cattle)
        .map(|_| floor_tile(random))
        .map(|tile| (game.spawn((placed(tile), Footprint::default(), Blocked)), tile))
        .collect();
    settle(&mut game);
    units.iter().for_each(|&unit| game.send(unit, floor_tile(random)));
    if has_routes {
        settle(&mut game);
    }
    share_moving(&mut game, &units, |game, frame| {
        for &(cow, home) in cattle.iter().skip(frame % 30).step_by(30) {
            game.entity(cow).insert(placed(at(home.x + random.u32(..2), home.y + random.u32(..2))));
        }
    })
}

#[test]
fn units_keep_moving_among_wandering_footprints() {
    let moving = share_moving_among_cattle(1000, 1000, false);
    assert!(moving >= 0.95, "{moving}");
}

#[test]
fn units_keep_moving_where_the_budget_cannot_pay_for_a_search_after_each_cut() {
    let moving = share_moving_among_cattle(1000, 5000, true);
    assert!(moving >= 0.95, "{moving}");
}

#[test]
fn a_diagonal_of_two_straight_steps_takes_under_twice_the_nodes_of_a_cheaper_one() {
    let [cheaper, tied] = [19, 20].map(|diagonal| {
        let (mut game, random) = (rooms(|_, _| '.'), &mut Rng::with_seed(2));
        let map = game.map;
        game.entity(map).insert(NavMap::default().with_step_costs(10, diagonal));
        game.build_indices();
        let mut nodes = |ask: &Pathfinder| {
            ask.at(floor_tile(random)).path_to(floor_tile(random)).unwrap().nodes_explored()
        };
        game.ask(|ask| (0..100).map(|_| nodes(ask)).sum::<u32>())
    });
    assert!(tied < 2 * cheaper, "{tied} against {cheaper}");
}

#[test]
fn units_that_are_ordered_anew_on_every_frame_keep_moving() {
    for mut game in [rooms(|_, _| '.'), rooms(random_costs())] {
        let units = walkers(&mut game, 500, &mut Rng::with_seed(3));
        let moving = share_moving(&mut game, &units, |game, frame| {
            let player = Vec2::new(100.0 + frame as f32 / 15.0, 98.0) * TILE;
            units.iter().for_each(|&unit| game.send(unit, player));
        });
        assert!(moving >= 0.95, "{moving}");
    }
}

#[test]
fn units_whose_goal_keeps_moving_set_off_on_one_field_where_searches_are_long() {
    for follows_entity in [false, true] {
        let mut game = rooms(random_costs());
        // That is to this map as the default is to one of 1024².
        game.set_budget(PathBudget::default().0 / 16);
        let (units, player) =
            (walkers(&mut game, 100, &mut Rng::with_seed(3)), game.walker(at(100, 98), 4.0));
        game.send(player, at(200, 98));
        let moving = share_moving(&mut game, &units, |game, _| {
            let request = if follows_entity { PathRequest::to(player) } else { game.position(player).into() };
            units.iter().for_each(|&unit| game.send(unit, request.clone()));
        });
        assert!(moving >= 0.9, "{moving}");
    }
}

#[test]
fn obstacles_that_move_on_cost_the_landmarks_nothing_and_routes_stay_exact() {
    let (mut game, random) = (rooms(|_, _| '.'), &mut Rng::with_seed(6));
    let mut cattle: Vec<TilePos> = (0..60).map(|_| floor_tile(random)).collect();
    let trips: Vec<_> = (0..50).map(|_| [floor_tile(random), floor_tile(random)]).collect();
    let nodes = |game: &mut Game| -> u32 {
        let nodes = |ask: &Pathfinder, &[from, to]: &[TilePos; 2]| {
            Some(ask.at(from).path_to(to).ok()?.nodes_explored())
        };
        game.ask(|ask| trips.iter().filter_map(|trip| nodes(ask, trip)).sum())
    };
    let mut before = 0;
    for number in 0..600 {
        if number == 570 {
            before = nodes(&mut game);
            game.set_budget(0);
        }
        // The first few stay, and so come to count.
        game.set(cattle[number / 60], '@');
        for cow in cattle.iter_mut().skip(10 + number % 10).step_by(10) {
            game.set(*cow, '.');
            *cow = at(cow.x / 16 * 16 + random.u32(..15), cow.y);
            game.set(*cow, if number < 500 && random.bool() { '7' } else { '@' });
        }
        frame(&mut game);
        if number % 10 == 0 {
            let (from, request) =
                (floor_tile(random), PathRequest::to(cattle[random.usize(..60)]).adjacent());
            let [fast, slow] = [request.clone(), request.with_search(Search::TileByTile)]
                .map(|request| game.ask(|ask| ask.at(from).path_to(request.clone()).map(|path| path.cost())));
            assert_eq!(fast, slow);
        }
    }
    let after = nodes(&mut game);
    assert!(2 * after < 3 * before, "{before} nodes became {after} with no budget for repairs");
}

#[test]
fn a_search_that_edits_keep_restarting_loses_no_index() {
    let mut game = rooms(random_costs());
    let still = game.route(at(0, 0), at(250, 200)).unwrap();
    game.set_budget(20);
    let unit = game.walker(at(0, 0), 0.0);
    game.send(unit, at(250, 200));
    for number in 0..1000 {
        game.set(at(0, 250), ['9', '8'][number % 2]);
        game.update();
        if let Some(path) = game.get::<Path>(unit) {
            assert!(
                number > 3 && path.nodes_explored() <= 2 * still.nodes_explored(),
                "{number}: {}",
                path.nodes_explored()
            );
            return assert_eq!(path.cost(), still.cost());
        }
    }
    panic!("it was never answered");
}

#[test]
fn a_long_search_holds_up_no_short_one_while_another_map_is_edited() {
    let mut game = rooms(random_costs());
    let (first, door) = (game.map, game.spawn((Footprint::default().at(at(1, 1)), Blocked)));
    let second = game.spawn((
        NavMap::default(),
        NavTiles::new((4, 4), Ground::Cost(1)),
        Transform::from_xyz(-900.0, 0.0, 0.0),
    ));
    game.entity(door).insert(OnMap(second));
    settle(&mut game);
    game.set_budget(20);
    let flood = Search::Textbook(Textbook { heuristic: Heuristic::Zero, ..default() });
    let long =
        game.spawn((OnMap(first), PathRequest::to(at(250, 250)).starting_at(at(0, 0)).with_search(flood)));
    for number in 0..20 {
        game.entity(door).insert(Footprint::default().at(at(number % 2, 0)));
        let short = game.spawn((OnMap(first), PathRequest::to(at(1, 0)).starting_at(at(0, 0))));
        game.update();
        assert_eq!([long, short].map(|unit| game.status(unit)), [PathStatus::Searching, PathStatus::Walking]);
    }
}

#[test]
fn a_shortcut_is_taken_among_other_edits_and_then_the_budget_is_free() {
    let mut costs = random_costs();
    let mut game = rooms(|x, y| if x == 130 && y < SIZE - 16 { '@' } else { costs(x, y) });
    let units = [0, 1, 2, 3, 4, 5].map(|y| game.walker(at(60, y), 1.0));
    units.iter().for_each(|&unit| game.send(unit, at(200, 2)));
    let mut costs_and_work = Vec::new();
    for number in 0..400 {
        game.set(at(250, 250), ['1', '2'][number % 2]);
        if number == 60 {
            (0..30).for_each(|y| game.set(at(130, y), '1'));
        }
        let work = frame(&mut game);
        costs_and_work.push((units.iter().filter_map(|&unit| game.get(unit).map(Path::cost)).max(), work));
    }
    assert!(costs_and_work[120].0.unwrap() < costs_and_work[59].0.unwrap() / 2);
    let late_work: usize = costs_and_work[300..].iter().map(|frame| frame.1).sum();
    assert!(late_work < 100 * 200, "{late_work}");
}

#[test]
fn the_nodes_of_a_search_grow_smoothly_with_the_links() {
    for reach in [8, SIZE] {
        let (mut game, random) = (rooms(|_, _| '.'), &mut Rng::with_seed(4));
        let trips: Vec<_> = (0..200).map(|_| [floor_tile(random), floor_tile(random)]).collect();
        let (mut links, mut counts) = (0, Vec::new());
        for total in [0, 1, 2, 4, 8, 16, 32, 33, 64, 128, 256] {
            for _ in std::mem::replace(&mut links, total)..total {
                let from = floor_tile(random);
                let [x, y] = [from.x, from.y].map(|at| (at + random.u32(..reach)).min(SIZE - 2));
                game.spawn(Link::two_way(from, at(x, y), 40));
            }
            settle(&mut game);
            let nodes = |ask: &Pathfinder, &[from, to]: &[TilePos; 2]| {
                ask.at(from).path_to(to).unwrap().nodes_explored()
            };
            counts.push(game.ask(|ask| trips.iter().map(|trip| nodes(ask, trip)).sum::<u32>()));
        }
        assert!(counts.array_windows().all(|[fewer, more]| 2 * more <= 5 * fewer), "{counts:?}");
        assert!(counts.iter().all(|&count| count <= 6 * counts[0]), "{counts:?}");
    }
}

#[test]
fn long_lists_of_goals_and_rules_are_resolved_once_for_all_clones() {
    let (mut game, random) = (rooms(|_, _| '.'), &mut Rng::with_seed(5));
    let tiles: Vec<TilePos> =
        (0..10_000).map(|_| floor_tile(random)).map(|tile| at(tile.x % 64, tile.y)).collect();
    let trees: Vec<Entity> = tiles.iter().map(|&tile| game.spawn(placed(tile))).collect();
    let wary = PathRequest::to(at(250, 250)).with_rules(QueryRules::default().cost(tiles.clone(), 3));
    for request in [PathRequest::to_any(tiles), PathRequest::to_any(trees), wary] {
        let units: Vec<Entity> =
            (0..200).map(|x| game.spawn((placed(at(100 + x % 8, 18)), request.clone()))).collect();
        let mut total = 0;
        while units.iter().any(|&unit| game.status(unit) == PathStatus::Searching) {
            total += frame(&mut game);
        }
        assert!(units.iter().all(|&unit| game.status(unit) == PathStatus::Walking));
        // Resolving one list takes 600.
        assert!(total < 200 * 600 / 4, "{total}");
        game.run(3);
        assert_eq!(frame(&mut game), 0);
    }
}

#[test]
fn a_very_long_list_is_resolved_over_several_frames_and_misses_no_move() {
    let (mut game, random) = (rooms(|_, _| '.'), &mut Rng::with_seed(5));
    let trees: Vec<Entity> = (0..50_000)
        .map(|_| floor_tile(random))
        .map(|tile| game.spawn(placed(at(tile.x % 64, tile.y))))
        .collect();
    let wary = QueryRules::default().cost((0..100_000).map(|_| at(random.u32(..64), random.u32(..SIZE))), 2);
    let unit = game.spawn((placed(at(200, 18)), PathRequest::to_any(trees.clone()).with_rules(wary)));
    frame(&mut game);
    assert_eq!(game.status(unit), PathStatus::Searching);
    game.entity(trees[0]).insert(placed(at(203, 18)));
    assert!((0..50).any(|_| frame(&mut game) > 0 && game.status(unit) == PathStatus::Walking));
    assert_eq!(game.get::<Path>(unit).map(|path| (path.cost(), path.goal_index())), Some((30, Some(0))));
}

#[test]
fn a_long_list_is_resolved_though_the_maps_change_on_every_frame() {
    let (mut game, random) = (rooms(|_, _| '.'), &mut Rng::with_seed(5));
    game.set_budget(10);
    let goals: Vec<TilePos> = (0..1000).map(|_| floor_tile(random)).collect();
    let unit = game.spawn((OnMap(game.map), PathRequest::to_any(goals).starting_at(at(15, 0))));
    let is_answered = (0..20).any(|_| {
        game.spawn((NavMap::default(), NavTiles::new((2, 2), Ground::Cost(1))));
        game.update();
        game.status(unit) != PathStatus::Searching
    });
    assert!(is_answered && game.status(unit) == PathStatus::Walking);
}

#[test]
fn a_new_level_on_a_much_edited_map_gets_landmarks_of_its_own() {
    let nodes = |is_edited: bool| {
        let mut game = rooms(|_, _| '.');
        for number in 0..if is_edited { 200 } else { 0 } {
            game.set(at(0, 0), ['@', '.'][number % 2]);
            game.update();
        }
        for (x, y) in (0..SIZE).flat_map(|x| (0..SIZE).map(move |y| (x, y))) {
            // Walls that leave a gap at the bottom and at the top in turn.
            if x % 8 == 3 && if x / 8 % 2 == 0 { y > 20 } else { y < SIZE - 20 } {
                game.set(at(x, y), '@');
            }
        }
        settle(&mut game);
        assert!(game.ask(|ask| ask.indices_ready()));
        game.ask(|ask| ask.at(at(120, 100)).path_to(at(160, 100)).unwrap().nodes_explored())
    };
    assert_eq!(nodes(true), nodes(false));
}

#[test]
fn an_army_that_moves_in_turns_is_planned_within_the_budget() {
    let mut game = rooms(|_, _| '.');
    let starts = (0..1000).map(|number| at(number % 32 * 8, number / 32 * 8));
    let units: Vec<(Entity, TilePos)> =
        starts.map(|tile| (game.spawn((placed(tile), Occupant::default())), tile)).collect();
    // These wait for ever, and have the oldest orders.
    let unready = game.spawn(NavMap::default());
    for _ in 0..20 {
        game.spawn((OnMap(unready), Occupant::default(), Turns::new(200), PathRequest::to(at(0, 0))));
    }
    let map = game.map;
    units.iter().for_each(|&(unit, _)| _ = game.entity(unit).insert(OnMap(map)));
    frame(&mut game);
    for &(unit, tile) in &units {
        game.entity(unit).insert((Turns::new(200), PathRequest::to(at(tile.x + 3, tile.y + 3))));
    }
    frame(&mut game);
    let is_waiting =
        |game: &mut Game| units.iter().any(|&(unit, _)| game.status(unit) == PathStatus::Searching);
    assert!(is_waiting(&mut game));
    assert!((0..500).any(|_| frame(&mut game) > 0 && !is_waiting(&mut game)));
}

#[test]
fn profiles_share_a_graph_where_they_can_and_a_buff_is_built_once() {
    let mut game = rooms(|x, _| if x == 40 { 'a' } else { '.' });
    let alone = game.measure(&Measures::MAP_MEMORY);
    for terrain in 2..50 {
        game.spawn(Profile::default().with_terrain_cost(Terrain(terrain), 3));
    }
    assert_eq!((frame(&mut game), game.measure(&Measures::MAP_MEMORY)), (0, alone));

    let (unit, buff) = (game.walker(at(38, 0), 0.0), Profile::default().with_terrain_cost(Terrain(1), 3));
    game.entity(unit).insert(buff.clone());
    frame(&mut game);
    let cost = game.ask(|ask| ask.at_unit(unit).unwrap().path_to(at(42, 0)).map(|path| path.cost()));
    assert_eq!(cost, Ok(60), "while its graph is being built");
    game.run_until(|game| frame(game) == 0);
    for _ in 0..3 {
        game.entity(unit).remove::<Profile>();
        game.run(100);
        game.entity(unit).insert(buff.clone());
        assert_eq!(frame(&mut game), 0);
    }
}

#[test]
fn a_field_to_a_walking_player_always_answers_and_a_small_one_keeps_up() {
    let mut game = rooms(|_, _| '.');
    let player = game.walker(at(2, 2), 4.0);
    let [whole, near] = [FlowField::to(player), FlowField::to(player).with_max_cost(600)];
    let whole = game.spawn(whole);
    game.update();
    game.run_until(|game| game.ask(|ask| ask.flow(whole).unwrap().is_ready()));
    game.send(player, at(250, 2));
    for _ in 0..120 {
        frame(&mut game);
        let corners = [at(0, 0), at(250, 250), at(0, 250)];
        assert!(
            game.ask(|ask| corners.iter().all(|&tile| ask.flow(whole).unwrap().cost_from(tile).is_some()))
        );
    }

    let (near, mut behind) = (game.spawn(near), 0);
    for _ in 0..120 {
        frame(&mut game);
        behind = if game.ask(|ask| ask.flow(near).unwrap().is_ready()) { 0 } else { behind + 1 };
        assert!(behind <= 5);
    }
    assert_eq!(game.ask(|ask| ask.flow(near).unwrap().cost_from(at(250, 250))), None);
}
