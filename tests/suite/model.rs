//! The rules of movement written plainly, with Dijkstra's algorithm, to check the plugin against.
//!
//! It shares no code with the plugin. Its geometry comes from where the tilemap crate draws tiles.

use std::{
    cmp::Reverse,
    collections::{BinaryHeap, HashMap, HashSet},
};

use bevy::{math::CompassOctant, prelude::*};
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
}

pub fn drawn_at(kind: TilemapType, tile: TilePos) -> Vec2 {
    let (size, grid) = (TilemapSize::new(1, 1), TilemapGridSize::new(1.0, 1.0));
    tile.center_in_world(&size, &grid, &TilemapTileSize::new(1.0, 1.0), &kind, &TilemapAnchor::None)
}

fn around(place: Point) -> impl Iterator<Item = Point> {
    (-1..=1).flat_map(move |x| (-1..=1).map(move |y| place + IVec2::new(x, y)))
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
        }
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
        let IVec2 { x, y } = a - b;
        match self.neighbours {
            _ if self.is_hex() => (x.abs() + y.abs() + (x + y).abs()) / 2,
            Neighbours::Four => x.abs() + y.abs(),
            Neighbours::Eight => x.abs().max(y.abs()),
        }
    }

    pub fn distance_squared(&self, a: Point, b: Point) -> i32 {
        let IVec2 { x, y } = a - b;
        x * x + y * y + if self.is_hex() { x * y } else { 0 }
    }

    pub fn body(&self, place: Point) -> Vec<Point> {
        let range = if self.is_hex() { 1 - self.size..self.size } else { 0..self.size };
        let square = range.clone().flat_map(|x| range.clone().map(move |y| place + IVec2::new(x, y)));
        square.filter(|&tile| !self.is_hex() || self.steps_apart(tile, place) < self.size).collect()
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
        let cost = self.cost(to).filter(|_| self.steps_apart(from, to) == 1)?;
        let is_closed = |a, b| self.size == 1 && self.closed.contains(&(a, b));
        if self.distance_squared(from, to) == 1 {
            return (!is_closed(from, to)).then_some(cost * u64::from(self.step_costs.0));
        }
        let sides = [from.with_x(to.x), from.with_y(to.y)];
        let needed = match self.corners {
            Corners::Forbid => 2,
            Corners::Graze => 1,
            Corners::Allow => 0,
        };
        let passes = sides.iter().filter(|&&side| self.cost(side).is_some()).count() >= needed
            && sides.iter().all(|&side| !is_closed(from, side) && !is_closed(side, to));
        passes.then_some(cost * u64::from(self.step_costs.1))
    }

    /// Whether a unit is built over so far that no one step leads out.
    pub fn is_buried(&self, place: Point) -> bool {
        self.cost(place).is_none() && around(place).all(|next| self.step(place, next).is_none())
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
            let near = around(goal).filter_map(|tile| Some((tile, *self.costs.get(&tile)?)));
            let costs = near.chain([(goal, 1)]).collect();
            let small = Self {
                costs,
                size: 1,
                closed: self.closed.clone(),
                links: default(),
                dead_ends: default(),
                ..*self
            };
            body.iter().any(|&tile| small.step(tile, goal).is_some())
        }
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
            let walked = around(place)
                .filter(|next| !settled.contains_key(next))
                .filter_map(|next| Some((next, self.step(place, next)?)));
            let linked = self
                .links
                .iter()
                .filter(|link| link.0 == place && self.cost(link.1).is_some())
                .map(|link| (link.1, link.2));
            open.extend(walked.chain(linked).map(|(next, step)| Reverse((cost + step, next.to_array()))));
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
            assert!(number == 0 || !self.dead_ends.contains(&from), "the route goes on from {from}");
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
