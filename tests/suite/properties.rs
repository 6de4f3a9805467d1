//! Seeded random maps, edits and questions, each answer checked against the model.

use bevy::{
    platform::collections::{HashMap, HashSet},
    prelude::*,
};
use bevy_ecs_tilemap::prelude::*;
use bevy_tilepath::prelude::*;
use fastrand::Rng;

use crate::{
    game::{Game, TILE, at, describe, picture},
    model::{Model, Point, drawn_at},
};

/// A number from the environment.
pub fn setting(name: &str, default: u64) -> u64 {
    std::env::var(name).map_or(default, |value| value.parse().unwrap())
}

/// Runs `test` for each seed, and names the one that fails. `SEEDS` multiplies their number, and
/// `FIRST_SEED` skips the first ones.
pub fn for_seeds(count: u64, test: impl Fn(&mut Rng)) {
    for seed in setting("FIRST_SEED", 0)..count * setting("SEEDS", 1) {
        let run = std::panic::AssertUnwindSafe(|| test(&mut Rng::with_seed(seed)));
        assert!(std::panic::catch_unwind(run).is_ok(), "seed {seed} failed");
    }
}

/// Walls as noise and as blocks, and costs as patches or noise.
pub fn random_picture(random: &mut Rng, width: u32, height: u32, extras: &[char]) -> String {
    let walls = [0, 2, 10, 25, 40][random.usize(..5)];
    let noise = if extras.is_empty() { 0 } else { [0, 0, 0, 50][random.usize(..4)] };
    let mut blocks = Vec::new();
    for _ in 0..random.usize(..8) {
        let min = UVec2::new(random.u32(..width), random.u32(..height));
        let symbol = random.choice(extras).copied().filter(|_| random.u8(..3) == 0).unwrap_or('@');
        blocks.push((
            URect::from_corners(min, min + UVec2::new(random.u32(..=width / 3), random.u32(..=height / 3))),
            symbol,
        ));
    }
    picture(width, height, |x, y| match blocks.iter().find(|(block, _)| block.contains(UVec2::new(x, y))) {
        _ if random.u8(..100) < walls => '@',
        Some(&(_, symbol)) => symbol,
        None if random.u8(..100) < noise => extras[random.usize(..extras.len())],
        None => '.',
    })
}

/// A game and the facts from which its model is made.
pub struct Trial {
    pub game: Game,
    pub rules: Model,
    pub size: UVec2,
    pub ground: HashMap<TilePos, char>,
    symbols: Vec<char>,
    /// A second layer, whose tiles all say something.
    upper: Entity,
    upper_tiles: HashMap<TilePos, (Entity, char)>,
    things: Vec<(Entity, Vec<Point>, char)>,
    edges: HashMap<TilePos, Vec<(Point, Point)>>,
    links: Vec<(Entity, Vec<(Point, Point, u64)>)>,
    /// The steps across each tile's edges that have a terrain.
    rivers: HashMap<TilePos, Vec<(Point, Point, u8)>>,
    pub overlay: Entity,
    has_transitions: bool,
}

/// The tolls of edge terrains 1 to 3, for the plain unit and for an [`amphibian`].
const TOLLS: [[Option<u8>; 3]; 2] = [[Some(3), Some(1), None], [Some(0), None, Some(7)]];

/// Terrain `a` is blocked and `b` costs 4, except for this type.
pub fn amphibian(size: u8) -> Profile {
    let swimmer = Profile::default().with_terrain_cost(Terrain(1), 2).with_terrain_blocked(Terrain(2));
    swimmer
        .with_edge_cost(Terrain(1), 0)
        .with_edge_blocked(Terrain(2))
        .with_edge_cost(Terrain(3), 7)
        .with_size(size)
}

impl Trial {
    pub fn new(random: &mut Rng, largest: u32, profiles: &[Profile]) -> Self {
        Self::with(random, largest, profiles, false, false)
    }

    /// With `has_transitions`, stepping from plain ground onto `a` or `b` has a toll.
    pub fn with(
        random: &mut Rng,
        largest: u32,
        profiles: &[Profile],
        wraps: bool,
        has_transitions: bool,
    ) -> Self {
        let mut rules = Model::random(random);
        // Some are long enough for jumps that take several look-ups.
        let size = if random.u8(..10) == 0 {
            UVec2::new(largest * 8, 4)
        } else {
            UVec2::new(random.u32(1..=largest), random.u32(1..=largest))
        };
        let mut size = if random.bool() { size } else { size.yx() };
        if wraps {
            if rules.kind == TilemapType::Isometric(IsoCoordSystem::Staggered) {
                rules.kind = TilemapType::Square;
            }
            size = if rules.is_hex() { size.max(UVec2::splat(6)) / 2 * 2 } else { size.max(UVec2::splat(4)) };
            rules.add_wrap(
                [BVec2::TRUE, BVec2::new(true, false), BVec2::new(false, true)][random.usize(..3)],
                size,
                Point::ZERO,
            );
        }
        let extras: &[char] = [&[][..], &['3'], &['2', '5', '9', 'a', 'b']][random.usize(..3)];
        let picture = random_picture(random, size.x, size.y, extras);
        let map = rules.nav_map().with_terrain_blocked(Terrain(1)).with_terrain_cost(Terrain(2), 4);
        let mut map =
            map.with_edge_cost(Terrain(1), 3).with_edge_cost(Terrain(2), 1).with_edge_blocked(Terrain(3));
        if has_transitions {
            map = map.with_transition_cost(Terrain(0), Terrain(1), 5).with_transition_cost(
                Terrain(0),
                Terrain(2),
                2,
            );
        }
        let mut game = Game::empty();
        // On maps this small, waking threads would take most of the time.
        game.use_one_thread();
        let mut game =
            game.with_map(&picture, rules.kind, profiles.iter().cloned().fold(map, NavMap::with_profile));
        let layer = (NavLayer::of(game.map), Transform::from_xyz(0.0, 0.0, 1.0));
        let upper = game.tilemap(&crate::game::picture(size.x, size.y, |_, _| ' '), rules.kind, layer);
        let cells = (0..)
            .zip(picture.split('/'))
            .flat_map(|(y, row)| (0..).zip(row.chars()).map(move |(x, symbol)| (at(x, y), symbol)));
        let symbols = [&['.', '@'], extras].concat();
        Self {
            overlay: game.spawn(if random.u8(..4) == 0 { Overlay::hidden() } else { Overlay::default() }),
            rivers: default(),
            has_transitions,
            game,
            rules,
            size,
            ground: cells.collect(),
            symbols,
            upper,
            upper_tiles: default(),
            things: default(),
            edges: default(),
            links: default(),
        }
    }

    pub fn tile(&self, random: &mut Rng) -> TilePos {
        at(random.u32(..self.size.x), random.u32(..self.size.y))
    }

    pub fn edit_ground(&mut self, random: &mut Rng) {
        let (tile, symbol) = (self.tile(random), self.symbols[random.usize(..self.symbols.len())]);
        self.game.set(tile, symbol);
        self.ground.insert(tile, symbol);
    }

    pub fn edit_anything(&mut self, random: &mut Rng) {
        let kind = random.u8(..9);
        self.edit(kind, random);
    }

    /// Edits a layer (0), a footprint (1, 2), edges (3), a link (4, 5), edge terrain (9), sight (10), the
    /// overlay (11), only its costs (12) or the ground.
    pub fn edit(&mut self, kind: u8, random: &mut Rng) {
        let tile = self.tile(random);
        let (point, symbol) = (self.rules.point(tile), ['@', '1', '3', 'a'][random.usize(..4)]);
        match kind {
            0 => match self.upper_tiles.remove(&tile) {
                Some((entity, _)) => _ = self.game.world().despawn(entity),
                None => {
                    let mut entity = self.game.app.world_mut().spawn((tile, TilemapId(self.upper)));
                    describe(&mut entity, symbol);
                    self.upper_tiles.insert(tile, (entity.id(), symbol));
                }
            },
            1 => {
                let size = random.u8(1..=2);
                let mut entity = self.game.world().spawn(Footprint::new(size, size).at(tile));
                describe(&mut entity, symbol);
                self.things.push((
                    entity.id(),
                    Model { size: size.into(), ..self.rules.clone() }.body(point),
                    symbol,
                ));
            }
            2 if !self.things.is_empty() => {
                let (entity, ..) = self.things.swap_remove(random.usize(..self.things.len()));
                self.game.world().despawn(entity);
            }
            3 => {
                let (mut edges, mut closed) = (ClosedEdges::default(), Vec::new());
                for (offset, facing) in self.rules.edges() {
                    if random.u8(..3) == 0 {
                        edges = edges.no_exit(facing);
                        closed.push((point, self.rules.fold(point + offset)));
                    }
                    if random.u8(..3) == 0 {
                        edges = edges.no_entry(facing);
                        closed.push((self.rules.fold(point + offset), point));
                    }
                }
                let entity = self.game.tile(self.game.map, tile);
                self.game.entity(entity).insert(edges);
                self.edges.insert(tile, closed);
            }
            4 => {
                let (other, cost) = (self.tile(random), random.u32(..8) * u32::from(self.rules.step_costs.0));
                let ways = [
                    (point, self.rules.point(other), cost.into()),
                    (self.rules.point(other), point, cost.into()),
                ];
                let (link, count) = if random.bool() {
                    (Link::one_way(tile, other, cost), 1)
                } else {
                    (Link::two_way(tile, other, cost), 2)
                };
                self.links.push((self.game.spawn(link), ways[..count].to_vec()));
            }
            5 if !self.links.is_empty() && random.bool() => {
                let (entity, _) = self.links.swap_remove(random.usize(..self.links.len()));
                self.game.entity(entity).get_mut::<Link>().unwrap().enabled = false;
            }
            9 => {
                let (mut edges, mut steps) = (EdgeTerrain::default(), Vec::new());
                for (offset, facing) in self.rules.edges() {
                    let ([out, back], other) = (
                        [(); 2].map(|()| [0, 0, 0, 1, 1, 2, 3][random.usize(..7)]),
                        self.rules.fold(point + offset),
                    );
                    edges = edges.leaving(facing, Terrain(out)).entering(facing, Terrain(back));
                    steps.extend(
                        [(point, other, out), (other, point, back)].into_iter().filter(|step| step.2 != 0),
                    );
                }
                let entity = self.game.tile(self.game.map, tile);
                self.game.entity(entity).insert(edges);
                self.rivers.insert(tile, steps);
            }
            10 => {
                let entity = self.game.tile(self.game.map, tile);
                self.game.entity(entity).insert(if random.bool() { Sight::Clear } else { Sight::Opaque });
            }
            11 | 12 => {
                let mut overlay = self.game.app.world_mut().get_mut::<Overlay>(self.overlay).unwrap();
                match random.u8(..3) * u8::from(kind == 11) {
                    0 => overlay.set_cost(tile, [None, Some(1), Some(6)][random.usize(..3)]),
                    1 => overlay.hide(tile),
                    _ => overlay.reveal(tile),
                }
            }
            _ => self.edit_ground(random),
        }
    }

    /// The map as the plain unit knows it, or an [`amphibian`].
    pub fn model(&self, profile: Option<&Profile>) -> Model {
        let overlay = profile.and_then(|profile| self.game.get::<Overlay>(*profile.overlays().first()?));
        self.model_under(profile, overlay.unwrap_or(&default()))
    }

    pub fn model_under(&self, profile: Option<&Profile>, overlay: &Overlay) -> Model {
        let mut model =
            Model { size: profile.map_or(1, |profile| profile.size().into()), ..self.rules.clone() };
        for (&tile, &symbol) in &self.ground {
            let point = model.point(tile);
            let top = self.upper_tiles.get(&tile).map_or(symbol, |upper| upper.1);
            let things = self.things.iter().filter(|thing| thing.1.contains(&point)).map(|thing| thing.2);
            let all: Vec<char> = things.chain([top]).collect();
            let price = |symbol: char| match (symbol, profile.is_some()) {
                ('a', is_amphibian) => is_amphibian.then_some(2),
                ('b', is_amphibian) => (!is_amphibian).then_some(4),
                _ => Some(1),
            };
            let terrain_cost = all.iter().try_fold(1, |dearest, &symbol| Some(price(symbol)?.max(dearest)));
            let cost = all.iter().filter_map(|symbol| symbol.to_digit(10)).max().unwrap_or(1);
            let truth = terrain_cost.filter(|_| !all.contains(&'@')).map(|terrain| cost.max(terrain));
            let known = if overlay.is_hidden(tile) { Some(1) } else { truth }.zip(overlay.cost(tile));
            model.costs.extend(known.map(|(cost, least)| (point, cost.max(least.into()).into())));
            if !overlay.is_hidden(tile) {
                let terrain =
                    all.iter().filter_map(|&symbol| "ab".find(symbol)).max().map_or(0, |last| last + 1);
                model.terrains.insert(point, terrain as u8);
                model.closed.extend(self.edges.get(&tile).into_iter().flatten());
                for &(from, to, terrain) in self.rivers.get(&tile).into_iter().flatten() {
                    match TOLLS[usize::from(profile.is_some())][usize::from(terrain) - 1] {
                        Some(toll) => {
                            _ = model
                                .tolls
                                .entry((from, to))
                                .and_modify(|known| *known = u64::from(toll).max(*known))
                                .or_insert(toll.into())
                        }
                        None => _ = model.closed.insert((from, to)),
                    }
                }
            }
        }
        model.transitions.extend([((0, 1), 5), ((0, 2), 2)].into_iter().filter(|_| self.has_transitions));
        model.links = self.links.iter().flat_map(|link| link.1.clone()).collect();
        model
    }

    /// Lets the plugin see the edits, with its indices anywhere from untouched to ready.
    pub fn settle(&mut self, random: &mut Rng) {
        self.game.set_budget([1, 30, 2000][random.usize(..3)]);
        self.game.update();
        if random.bool() {
            self.game.set_budget(100_000);
            self.game.build_indices();
        }
    }

    pub fn answer(
        &mut self,
        random: &mut Rng,
        start: TilePos,
        request: PathRequest,
        profile: Option<&Profile>,
    ) -> Result<Path, PathError> {
        if random.u8(..4) > 0 {
            return self.game.ask(|pathfinder| pathfinder.at(start).with_profile(profile).path_to(request));
        }
        self.game.set_budget([5, 2000][random.usize(..2)]);
        let answer = self.game.order(request.starting_at(start), profile.cloned().unwrap_or_default());
        // The order may have revealed a wall, which the next question must know of.
        self.game.update();
        answer
    }

    pub fn check_plain_questions(&mut self, random: &mut Rng) {
        let (model, start) = (self.model(None), self.tile(random));
        // The way out from under a building has tests of its own.
        if model.is_buried(model.point(start)) && !self.things.is_empty() {
            return;
        }
        let costs = model.dijkstra(model.point(start));
        for _ in 0..8 {
            let goal = self.tile(random);
            let expected = costs.get(&model.point(goal)).copied();
            let heuristic = [Heuristic::Octile, Heuristic::Euclidean, Heuristic::Zero, Heuristic::Manhattan]
                [random.usize(..4)];
            for search in
                [Search::Fast, Search::TileByTile, Search::Textbook(Textbook { heuristic, ..default() })]
            {
                let answer = self.answer(random, start, PathRequest::to(goal).with_search(search), None);
                assert_eq!(
                    answer.is_ok(),
                    expected.is_some(),
                    "{start:?} to {goal:?} by {search:?}: {answer:?}"
                );
                if let Ok(path) = answer {
                    model.check(&path);
                    assert_eq!(
                        (TilePos::from(path.current().cell), TilePos::from(path.end().cell)),
                        (start, goal)
                    );
                    assert!(
                        path.is_cheapest()
                            || heuristic == Heuristic::Manhattan && matches!(search, Search::Textbook(_))
                    );
                    assert!(
                        !path.is_cheapest() || Some(path.cost()) == expected,
                        "{start:?} to {goal:?} by {search:?}: {} for {expected:?}",
                        path.cost()
                    );
                }
            }
            assert_eq!(self.game.ask(|pathfinder| pathfinder.at(start).can_reach(goal)), expected.is_some());
        }
    }

    /// Rules for so many tiles, which are applied to `model` too, and the places on which they let no unit stop.
    pub fn random_rules(
        &self,
        count: u32,
        random: &mut Rng,
        model: &mut Model,
    ) -> (QueryRules, HashSet<Point>) {
        let (mut rules, mut no_stops) = (QueryRules::default(), HashSet::new());
        let places: Vec<Point> = self.ground.keys().map(|&tile| model.point(tile)).collect();
        for _ in 0..count {
            let tile = self.tile(random);
            let point = model.point(tile);
            let covering: Vec<Point> = places
                .iter()
                .copied()
                .filter(|&place| model.steps_apart(place, point) < 6 && model.body(place).contains(&point))
                .collect();
            rules = match random.u8(..4) {
                0 => {
                    model.costs.remove(&point);
                    rules.block([tile])
                }
                1 => {
                    model.costs.entry(point).and_modify(|cost| *cost = 4.max(*cost));
                    rules.cost([tile], 4)
                }
                2 => {
                    no_stops.extend(covering);
                    rules.no_stopping([tile])
                }
                _ => {
                    model.dead_ends.extend(covering);
                    rules.end_move([tile])
                }
            };
        }
        (rules, no_stops)
    }

    pub fn check_any_question(&mut self, random: &mut Rng, profile: Option<&Profile>) {
        let (mut model, start) = (self.model(profile), self.tile(random));
        if model.is_buried(model.point(start))
            && (!self.things.is_empty()
                || profile.is_some_and(|profile| !profile.overlays().is_empty())
                || !self.rivers.is_empty())
        {
            return;
        }
        let count = [0, 0, 3, 30][random.usize(..4)];
        let (rules, no_stops) = self.random_rules(count, random, &mut model);
        let goals: Vec<TilePos> = (0..[1, 1, 3, 20][random.usize(..4)]).map(|_| self.tile(random)).collect();
        let mut request = PathRequest::to_any(goals.clone()).with_rules(rules.clone());
        let (margin, or_nearest) =
            ([None, None, Some(1..=1), Some(0..=random.i32(0..4))][random.usize(..4)].clone(), random.bool());
        let limit = (random.u8(..3) == 0).then(|| random.u64(..20) * u64::from(model.step_costs.0));
        request = match &margin {
            None => request,
            Some(margin) if *margin.start() == 1 => request.adjacent(),
            Some(margin) => request.within(*margin.end() as u32),
        };
        request = if or_nearest { request.or_nearest() } else { request };
        request = limit.into_iter().fold(request, PathRequest::with_max_cost);
        request = request.with_search(
            [Search::Fast, Search::Fast, Search::TileByTile, Search::Textbook(default())][random.usize(..4)],
        );

        let mut costs = model.dijkstra(model.point(start));
        costs.retain(|place, cost| !no_stops.contains(place) && limit.is_none_or(|limit| *cost <= limit));
        if model.cost(model.point(start)).is_none() {
            // Whether a unit may stay where it does not fit has tests of its own.
            costs.remove(&model.point(start));
            if goals.contains(&start) {
                return;
            }
        }
        if let Some(limit) = limit {
            let range = self
                .game
                .ask(|pathfinder| pathfinder.at(start).with_profile(profile).range(limit, &rules))
                .unwrap();
            let mut listed: HashMap<Point, u64> =
                range.iter().map(|step| (model.point(step.cell), step.cost)).collect();
            listed.retain(|&place, _| model.cost(place).is_some());
            assert_eq!(listed, costs);
            if let Some(farthest) = range.iter().last() {
                model.check(&range.path_to(farthest).unwrap());
            }
        }

        let serves = |place: Point, goal: TilePos| match &margin {
            None => place == model.point(goal),
            Some(margin) if *margin.start() == 1 => model.is_adjacent(place, model.point(goal)),
            Some(margin) => margin.contains(
                &model
                    .body(place)
                    .iter()
                    .map(|&tile| model.steps_apart(tile, model.point(goal)))
                    .min()
                    .unwrap(),
            ),
        };
        let distance = |place: Point| {
            goals.iter().map(|&goal| model.distance_squared(place, model.point(goal))).min().unwrap()
        };
        let best = costs
            .iter()
            .filter(|&(&place, _)| goals.iter().any(|&goal| serves(place, goal)))
            .map(|(_, &cost)| cost)
            .min();
        let nearest =
            costs.iter().map(|(&place, &cost)| (distance(place), cost)).min().filter(|_| or_nearest);
        let context = format!("from {start:?} for {profile:?}: {request:?}");
        assert_eq!(
            self.game.ask(|pathfinder| pathfinder.at(start).with_profile(profile).can_reach(request.clone())),
            best.is_some(),
            "{context}"
        );
        let answer = self.answer(random, start, request, profile);
        assert_eq!(
            answer.as_ref().ok().map(Path::cost),
            best.or(nearest.map(|nearest| nearest.1)),
            "{context}"
        );
        if let Ok(path) = answer {
            model.check(&path);
            let end = model.point(path.end().cell);
            match path.goal_index() {
                Some(goal) => assert!(serves(end, goals[goal]), "{context}"),
                None => assert_eq!((best, Some((distance(end), path.cost()))), (None, nearest), "{context}"),
            }
        }
    }
}

#[test]
fn every_search_matches_dijkstra_under_edits() {
    for_seeds(150, |random| {
        let mut trial = Trial::new(random, 40, &[]);
        for _ in 0..5 {
            trial.settle(random);
            trial.check_plain_questions(random);
            (0..[1, 4, 60][random.usize(..3)]).for_each(|_| trial.edit_ground(random));
        }
    });
}

#[test]
fn layers_footprints_edges_and_links_match_dijkstra() {
    for_seeds(150, |random| {
        let mut trial = Trial::new(random, 40, &[]);
        for _ in 0..6 {
            (0..[1, 3, 10, 40, 400][random.usize(..5)]).for_each(|_| trial.edit_anything(random));
            trial.settle(random);
            trial.check_plain_questions(random);
        }
    });
}

#[test]
fn goals_profiles_sizes_and_rules_combine_as_dijkstra_does() {
    let profiles = [amphibian(1), amphibian(2), amphibian(3)];
    for_seeds(150, |random| {
        let mut trial = Trial::new(random, 30, &profiles);
        for _ in 0..4 {
            (0..random.usize(..8)).for_each(|_| trial.edit_anything(random));
            trial.settle(random);
            for _ in 0..5 {
                let profile = profiles.get(random.usize(..5));
                trial.check_any_question(random, profile);
            }
        }
    });
}

#[test]
fn a_map_cut_into_chunks_costs_what_the_whole_map_does() {
    for_seeds(60, |random| {
        let (rules, chunk, count) = (Model::random(random), 2 * random.u32(1..6), 4);
        let size = chunk * count;
        let whole = random_picture(random, size, size, &['2', '5']);
        let rows: Vec<&[u8]> = whole.split('/').map(str::as_bytes).collect();
        let mut uncut = Game::with(&whole, rules.kind, rules.nav_map());
        let mut cut = Game::empty();
        cut.map = cut.spawn((rules.nav_map(), Transform::default()));

        // The middle of the picture goes on the origin, so that half of it is at negative cells.
        let middle = at(size / 2, size / 2);
        let mut corners: Vec<TilePos> =
            (0..count * count).map(|index| at(index % count * chunk, index / count * chunk)).collect();
        random.shuffle(&mut corners);
        for corner in corners {
            let part =
                picture(chunk, chunk, |x, y| rows[(corner.y + y) as usize][(corner.x + x) as usize].into());
            let position = (drawn_at(rules.kind, corner) - drawn_at(rules.kind, middle)) * TILE;
            cut.tilemap(
                &part,
                rules.kind,
                (NavLayer::of(cut.map), Transform::from_translation(position.extend(0.0))),
            );
            cut.run(random.usize(..2));
        }
        cut.run(random.usize(1..4));
        let shifted =
            |tile: TilePos| Cell::new(tile.x as i32 - middle.x as i32, tile.y as i32 - middle.y as i32);
        for _ in 0..20 {
            let [from, to] = [(); 2].map(|()| at(random.u32(..size), random.u32(..size)));
            assert_eq!(cut.cost(shifted(from), shifted(to)), uncut.cost(from, to));
        }
    });
}

#[test]
fn jumps_longer_than_are_counted_find_what_single_steps_do() {
    const SIZE: u32 = 400;
    for_seeds(6, |random| {
        let hex = TilemapType::Hexagon(HexCoordSystem::RowOdd);
        let (kind, neighbours) =
            [(hex, Neighbours::Eight), (default(), Neighbours::Eight), (default(), Neighbours::Four)]
                [random.usize(..3)];
        let mut game = Game::empty();
        let map = NavMap::default().with_empty_cells(Ground::Cost(1)).with_neighbours(neighbours);
        game.spawn((map, kind, TilemapSize::new(SIZE, SIZE), TilemapGridSize::new(1.0, 1.0)));
        let tile = |random: &mut Rng| at(random.u32(..SIZE), random.u32(..SIZE));
        for _ in 0..10 {
            let size =
                if kind == hex { [random.u8(1..40); 2] } else { [random.u8(1..=255), random.u8(1..4)] };
            let [width, height] = if random.bool() { size } else { [size[1], size[0]] };
            game.spawn((Footprint::new(width, height).at(tile(random)), Blocked));
            game.set_budget([0, 2000][random.usize(..2)]);
            game.update();
            let (from, to) = (tile(random), tile(random));
            let [fast, plain] = [Search::Fast, Search::TileByTile].map(|search| {
                game.ask(|ask| {
                    ask.at(from).path_to(PathRequest::to(to).with_search(search)).map(|path| path.cost())
                })
            });
            assert_eq!(fast, plain, "from {from:?} to {to:?}");
        }
    });
}
