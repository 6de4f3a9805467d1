//! The rules of movement written plainly, with Dijkstra's algorithm, to check the plugin against.
//!
//! It shares no code with the plugin. Its geometry comes from where the tilemap crate draws tiles.

use std::{cmp::Reverse, collections::BinaryHeap, rc::Rc};

use bevy::{
    math::CompassOctant,
    platform::collections::{HashMap, HashSet},
    prelude::*,
};
use bevy_ecs_tilemap::prelude::*;
use bevy_tilepath::prelude::*;

/// A tile's coordinates along the two axes of its grid.
pub type Point = IVec2;

#[derive(Clone)]
pub struct Model {
    pub kind: TilemapType,
    pub neighbours: Neighbours,
    pub corners: Corners,
    pub step_costs: (u16, u16),
    /// The open tiles.
    pub costs: HashMap<Point, u64>,
    /// The steps that an edge stops.
    pub closed: HashSet<(Point, Point)>,
    pub links: Vec<(Point, Point, u64)>,
    /// The tiles from which no route goes on.
    pub dead_ends: HashSet<Point>,
    pub size: i32,
    /// How many straight steps more it costs to cross an edge.
    pub tolls: HashMap<(Point, Point), u64>,
    /// The terrain of each tile that is not hidden, and the tolls between terrains.
    pub terrains: HashMap<Point, u8>,
    pub transitions: HashMap<(u8, u8), u64>,
    pub wrap: Rc<Wrap>,
}

#[derive(Clone, Default)]
pub struct Wrap {
    pub axes: BVec2,
    /// From the map to the copies of it that lie round it.
    shifts: Vec<IVec2>,
    /// The tile that each point of those copies stands for.
    originals: HashMap<Point, Point>,
}

pub fn drawn_at(kind: TilemapType, tile: TilePos) -> Vec2 {
    let (size, grid) = (TilemapSize::new(1, 1), TilemapGridSize::new(1.0, 1.0));
    tile.center_in_world(&size, &grid, &TilemapTileSize::new(1.0, 1.0), &kind, &TilemapAnchor::None)
}

pub fn tiles_of(size: UVec2) -> impl Iterator<Item = TilePos> {
    (0..size.y).flat_map(move |y| (0..size.x).map(move |x| TilePos::new(x, y)))
}

impl Model {
    pub fn new(kind: TilemapType) -> Self {
        Self {
            kind,
            neighbours: Neighbours::Eight,
            corners: Corners::Forbid,
            step_costs: (10, 14),
            costs: default(),
            closed: default(),
            links: default(),
            dead_ends: default(),
            size: 1,
            tolls: default(),
            terrains: default(),
            transitions: default(),
            wrap: default(),
        }
    }

    /// Wraps a map of `size` tiles along `axes`, whose tile (0, 0) is at `corner`.
    pub fn add_wrap(&mut self, axes: BVec2, size: UVec2, corner: Point) {
        let laps = |axis: usize| if axes.test(axis) { -1..=1 } else { 0..=0 };
        let periods = [TilePos::new(size.x, 0), TilePos::new(0, size.y)].map(|tile| self.point(tile));
        let shifts: Vec<_> =
            laps(0).flat_map(|x| laps(1).map(move |y| periods[0] * x + periods[1] * y)).collect();
        let mut originals = self.wrap.originals.clone();
        for tile in tiles_of(size).map(|tile| corner + self.point(tile)) {
            originals.extend(shifts.iter().map(|shift| (tile + shift, tile)));
        }
        self.wrap = Rc::new(Wrap { axes, shifts, originals });
    }

    pub fn fold(&self, point: Point) -> Point {
        self.wrap.originals.get(&point).copied().unwrap_or(point)
    }

    /// The offsets from one tile to another and to its copies.
    fn offsets(&self, from: Point, to: Point) -> impl Iterator<Item = IVec2> {
        [&IVec2::ZERO].into_iter().chain(&self.wrap.shifts).map(move |shift| to + shift - from)
    }

    pub fn around(&self, place: Point) -> impl Iterator<Item = Point> {
        (-1..=1).flat_map(move |x| (-1..=1).map(move |y| self.fold(place + IVec2::new(x, y))))
    }

    /// Any map type, neighbourhood, corner rule and step costs, with the fast case the likeliest.
    pub fn random(random: &mut fastrand::Rng) -> Self {
        let mut model =
            Self::new(crate::game::KINDS[if random.bool() { random.usize(..3) } else { random.usize(..9) }]);
        if random.bool() {
            model.neighbours = [Neighbours::Four, Neighbours::Eight, Neighbours::Eight][random.usize(..3)];
            model.corners = [Corners::Forbid, Corners::Graze, Corners::Allow][random.usize(..3)];
        }
        model.step_costs =
            [(10, 14), (10, 14), (70, 99), (1, 1), (1, 2), (2, 3), (7, 13), (3000, 4243)][random.usize(..8)];
        model
    }

    pub fn nav_map(&self) -> NavMap {
        NavMap::default()
            .with_neighbours(self.neighbours)
            .with_corners(self.corners)
            .with_wrap(self.wrap.axes.x, self.wrap.axes.y)
            .with_step_costs(self.step_costs.0, self.step_costs.1)
    }

    pub fn is_hex(&self) -> bool {
        matches!(self.kind, TilemapType::Hexagon(_))
    }

    pub fn axes(&self) -> Mat2 {
        let plain = match self.kind {
            TilemapType::Isometric(_) => TilemapType::Isometric(IsoCoordSystem::Diamond),
            TilemapType::Hexagon(HexCoordSystem::RowOdd | HexCoordSystem::RowEven) => {
                TilemapType::Hexagon(HexCoordSystem::Row)
            }
            TilemapType::Hexagon(HexCoordSystem::ColumnOdd | HexCoordSystem::ColumnEven) => {
                TilemapType::Hexagon(HexCoordSystem::Column)
            }
            kind => kind,
        };
        Mat2::from_cols(drawn_at(plain, TilePos::new(1, 0)), drawn_at(plain, TilePos::new(0, 1)))
    }

    pub fn point(&self, tile: impl Into<TilePos>) -> Point {
        (self.axes().inverse() * drawn_at(self.kind, tile.into())).round().as_ivec2()
    }

    /// The offsets of the tiles across each edge, with the way that the edge faces.
    pub fn edges(&self) -> Vec<(IVec2, CompassOctant)> {
        let offsets = [(1, 0), (0, 1), (-1, 0), (0, -1), (1, -1), (-1, 1)].map(IVec2::from);
        let facing = |&offset: &IVec2| (offset, Dir2::new(self.axes() * offset.as_vec2()).unwrap().into());
        offsets[..if self.is_hex() { 6 } else { 4 }].iter().map(facing).collect()
    }

    pub fn steps_apart(&self, a: Point, b: Point) -> i32 {
        self.offsets(a, b).map(|offset| self.steps_of(offset)).min().unwrap()
    }

    fn steps_of(&self, IVec2 { x, y }: IVec2) -> i32 {
        match self.neighbours {
            _ if self.is_hex() => (x.abs() + y.abs() + (x + y).abs()) / 2,
            Neighbours::Four => x.abs() + y.abs(),
            Neighbours::Eight => x.abs().max(y.abs()),
        }
    }

    pub fn distance_squared(&self, a: Point, b: Point) -> i32 {
        self.offsets(a, b)
            .map(|IVec2 { x, y }| x * x + y * y + if self.is_hex() { x * y } else { 0 })
            .min()
            .unwrap()
    }

    pub fn body(&self, place: Point) -> Vec<Point> {
        self.unfolded_body(place).into_iter().map(|tile| self.fold(tile)).collect()
    }

    fn unfolded_body(&self, place: Point) -> Vec<Point> {
        let range = if self.is_hex() { 1 - self.size..self.size } else { 0..self.size };
        let square = range.clone().flat_map(|x| range.clone().map(move |y| place + IVec2::new(x, y)));
        square.filter(|&tile| !self.is_hex() || self.steps_of(tile - place) < self.size).collect()
    }

    /// What entering a place costs, if the unit fits there.
    pub fn cost(&self, place: Point) -> Option<u64> {
        if self.size == 1 {
            return self.costs.get(&place).copied();
        }
        let body = self.body(place);
        let straddles = body.iter().any(|&a| body.iter().any(|&b| self.closed.contains(&(a, b))));
        body.iter()
            .try_fold(0, |dearest, tile| Some(dearest.max(*self.costs.get(tile)?)))
            .filter(|_| !straddles)
    }

    /// What a walked step costs, if it is legal.
    pub fn step(&self, from: Point, to: Point) -> Option<u64> {
        let way = self.offsets(from, to).find(|&offset| self.steps_of(offset) == 1)?;
        let (cost, toll) = (self.cost(to)?, self.toll(from, way) * u64::from(self.step_costs.0));
        let is_closed = |a, b| self.size == 1 && self.closed.contains(&(a, b));
        if self.distance_squared(from, to) == 1 {
            return (!is_closed(from, to)).then_some(cost * u64::from(self.step_costs.0) + toll);
        }
        let sides = [way.with_y(0), way.with_x(0)].map(|side| self.fold(from + side));
        let needed = match self.corners {
            Corners::Forbid => 2,
            Corners::Graze => 1,
            Corners::Allow => 0,
        };
        let passes = sides.iter().filter(|&&side| self.cost(side).is_some()).count() >= needed
            && sides.iter().all(|&side| !is_closed(from, side) && !is_closed(side, to));
        passes.then_some(cost * u64::from(self.step_costs.1) + toll)
    }

    /// The dearest that a tile at the front of the unit pays for a step.
    fn toll(&self, from: Point, way: IVec2) -> u64 {
        if self.tolls.is_empty() && self.transitions.is_empty() {
            return 0;
        }
        let edge = |a, b| self.tolls.get(&(self.fold(a), self.fold(b))).copied().unwrap_or(0);
        let body = self.unfolded_body(from);
        let tolls = body.iter().filter(|&&tile| !body.contains(&(tile + way))).map(|&tile| {
            let (next, sides) = (tile + way, [tile + way.with_y(0), tile + way.with_x(0)]);
            let crossing = match self.is_hex() || sides.contains(&tile) {
                true => edge(tile, next),
                false => sides.iter().map(|&side| edge(tile, side).max(edge(side, next))).max().unwrap(),
            };
            let [left, entered] = [tile, next].map(|tile| self.terrains.get(&self.fold(tile)).copied());
            crossing + left.zip(entered).and_then(|pair| self.transitions.get(&pair)).unwrap_or(&0)
        });
        tolls.max().unwrap()
    }

    /// Whether a unit is built over so far that no one step leads out.
    pub fn is_buried(&self, place: Point) -> bool {
        self.cost(place).is_none() && self.around(place).all(|next| self.step(place, next).is_none())
    }

    /// How many of a route's steps lead out from under what its unit was built over by.
    pub fn steps_out(&self, mut points: impl Iterator<Item = Point>) -> usize {
        match points.next().is_some_and(|start| self.is_buried(start)) {
            true => points.position(|place| self.cost(place).is_some()).map_or(0, |position| position + 1),
            false => 0,
        }
    }

    /// Whether one legal step from some tile of a unit would lead onto `goal`, if that were open.
    pub fn is_adjacent(&self, place: Point, goal: Point) -> bool {
        let body = self.body(place);
        !body.contains(&goal) && body.iter().any(|&tile| self.steps_apart(tile, goal) == 1) && {
            let near = self.around(goal).filter_map(|tile| Some((tile, *self.costs.get(&tile)?)));
            let costs = near.chain([(goal, 1)]).collect();
            let small = Self {
                costs,
                closed: self.closed.clone(),
                wrap: self.wrap.clone(),
                neighbours: self.neighbours,
                corners: self.corners,
                ..Self::new(self.kind)
            };
            body.iter().any(|&tile| small.step(tile, goal).is_some())
        }
    }

    /// Every step and link from a place, with its cost.
    pub fn moves(&self, place: Point) -> impl Iterator<Item = (Point, u64)> {
        let walked = self.around(place).filter_map(move |next| Some((next, self.step(place, next)?)));
        let linked = self.links.iter().filter(move |link| link.0 == place && self.cost(link.1).is_some());
        walked.chain(linked.map(|link| (link.1, link.2)))
    }

    /// For every place on which a move can end, the fewest turns and the least that is spent on the last of them.
    /// It tries each place with each number of points left.
    pub fn fewest_turns(
        &self,
        start: Point,
        turns: Turns,
        no_stops: &HashSet<Point>,
    ) -> HashMap<Point, (u64, u64)> {
        let (mut best, mut seen) = (HashMap::new(), HashSet::new());
        // The turn, what is spent of it, the place, and whether the unit has taken a step in it.
        let mut open = BinaryHeap::from([Reverse((1, 0, start.to_array(), false))]);
        while let Some(Reverse((turn, spent, place, has_moved))) = open.pop() {
            let point = IVec2::from(place);
            if !seen.insert((turn == 1, spent, place, has_moved)) {
                continue;
            }
            if !no_stops.contains(&point) {
                best.entry(point).or_insert((if has_moved { turn } else { 0 }, spent));
            }
            let may_stop = !no_stops.contains(&point) || !has_moved;
            open.extend(may_stop.then_some(Reverse((turn + 1, 0, place, false))));
            if has_moved && self.dead_ends.contains(&point) {
                continue;
            }
            let points = u64::from(if turn == 1 { turns.left() } else { turns.points() });
            let may_overdraw =
                turns.has_one_step_always() && spent == 0 && points >= turns.points().into() && may_stop;
            for (next, cost) in self.moves(point) {
                if spent + cost <= points || may_overdraw && !no_stops.contains(&next) {
                    open.push(Reverse((turn, points.min(spent + cost), next.to_array(), true)));
                }
            }
        }
        best
    }

    /// The cost of every place that can be reached.
    pub fn dijkstra(&self, start: Point) -> HashMap<Point, u64> {
        let (mut settled, mut open) = (HashMap::new(), BinaryHeap::from([Reverse((0, start.to_array()))]));
        while let Some(Reverse((cost, place))) = open.pop() {
            let place = IVec2::from(place);
            if settled.contains_key(&place) {
                continue;
            }
            settled.insert(place, cost);
            if place != start && self.dead_ends.contains(&place) {
                continue;
            }
            let moves = self.moves(place).filter(|(next, _)| !settled.contains_key(next));
            open.extend(moves.map(|(next, step)| Reverse((cost + step, next.to_array()))));
        }
        settled
    }

    /// Checks that every step is legal, and that the running costs are true.
    #[track_caller]
    pub fn check(&self, path: &Path) {
        let steps: Vec<Step> = path.steps().collect();
        assert_eq!((steps[0].cost, steps[steps.len() - 1].cost), (0, path.cost()));
        let steps_out = self.steps_out(steps.iter().map(|step| self.point(step.cell)));
        for (number, pair) in steps.windows(2).enumerate().skip(steps_out) {
            let (from, to, cost) =
                (self.point(pair[0].cell), self.point(pair[1].cell), pair[1].cost - pair[0].cost);
            let ends_turn = || path.turn_ends().any(|end| end == pair[0]);
            assert!(
                number == 0 || !self.dead_ends.contains(&from) || ends_turn(),
                "the route goes on from {from}"
            );
            match pair[1].link {
                Some(_) => assert!(
                    self.links.contains(&(from, to, cost)) && self.cost(to).is_some(),
                    "no link from {from} to {to}"
                ),
                None => assert_eq!(self.step(from, to), Some(cost), "the step from {from} to {to}"),
            }
        }
    }
}
