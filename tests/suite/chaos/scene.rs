//! What the game has spawned, and the model that follows from it.
//!
//! All maps of a game share their rules, and lie far apart in one model so that links can join them.

use std::rc::Rc;

use bevy::{ecs::entity_disabling::Disabled, platform::collections::HashMap, prelude::*};
use bevy_ecs_tilemap::prelude::*;
use bevy_tilepath::prelude::*;

use crate::{
    game::TILE,
    model::{Model, Point, tiles_of},
};

pub type Spot = (Entity, TilePos);

/// The model for units of size 1 and of size 2, and the same for those that go by the maps' overlays.
pub type Snapshot = Rc<[[Model; 2]; 2]>;

/// The side of every map of a game that wraps.
pub const WRAPPED_SIDE: u32 = 8;
/// Crossing an edge of this terrain costs as many straight steps more as its number.
pub const RIVER: Terrain = Terrain(3);

/// On each tilemap: its map, and the lattice point there of its tile (0, 0).
#[derive(Component, Clone, Copy)]
pub struct PartOf(pub Entity, pub Point);

/// On each link: its ends, and whether it leads back too.
#[derive(Component, Clone, Copy)]
pub struct Joins(pub Spot, pub Spot, pub bool);

/// The lists may still name entities that are gone.
pub struct Scene {
    pub rules: Model,
    pub has_crowds: bool,
    pub maps: Vec<Entity>,
    pub layers: Vec<Entity>,
    pub tiles: Vec<Entity>,
    pub links: Vec<Entity>,
    /// Each new map takes one over.
    pub overlays: Vec<Entity>,
    pub units: Vec<Entity>,
    /// `None` after an edit.
    pub snapshot: Option<Snapshot>,
    corners: HashMap<Entity, Point>,
}

impl Scene {
    pub fn new(rules: Model, has_crowds: bool) -> Self {
        let [maps, layers, tiles, links, overlays, units] = default();
        Self {
            rules,
            has_crowds,
            maps,
            layers,
            tiles,
            links,
            overlays,
            units,
            snapshot: None,
            corners: default(),
        }
    }

    pub fn wraps(&self) -> bool {
        self.rules.wrap.axes.any()
    }

    pub fn nav_map(&self) -> NavMap {
        self.rules.nav_map().with_edge_cost(RIVER, RIVER.0)
    }

    pub fn add_map(&mut self, map: Entity) {
        self.maps.push(map);
        self.corners.insert(map, Point::X * 64 * self.corners.len() as i32);
        self.rules.add_wrap(self.rules.wrap.axes, UVec2::splat(WRAPPED_SIDE), self.corners[&map]);
    }

    pub fn everything(&self) -> Vec<Entity> {
        [&self.maps, &self.layers, &self.tiles, &self.links, &self.overlays, &self.units]
            .into_iter()
            .flatten()
            .copied()
            .collect()
    }

    pub fn point(&self, map: Entity, cell: impl Into<Cell>) -> Point {
        // A `TilePos` cannot be negative, and an even shift keeps the parity of rows and columns.
        let (Cell { x, y }, shift) = (cell.into(), 32);
        self.corners[&map] + self.rules.point(Cell::new(x + shift, y + shift))
            - self.rules.point(Cell::new(shift, shift))
    }

    /// From the lowest tile of a unit to its middle, on the lattice.
    fn middle(&self, size: u8) -> Vec2 {
        Vec2::splat(if self.rules.is_hex() { 0.0 } else { f32::from(size - 1) / 2.0 })
    }

    pub fn position(&self, world: &World, (map, tile): Spot, size: u8) -> Vec3 {
        let offset = self.rules.axes() * (self.rules.point(tile).as_vec2() + self.middle(size)) * TILE;
        world.get::<Transform>(map).unwrap().translation + offset.extend(0.0)
    }

    /// The place that a unit is on, or several if it is on their border. None if its map is gone.
    pub fn places_under(&self, world: &World, unit: Entity) -> Vec<Point> {
        let (unit, map) = (world.entity(unit), world.get::<OnMap>(unit).unwrap().0);
        let Some(origin) = world.get::<Transform>(map) else { return Vec::new() };
        let offset = (unit.get::<Transform>().unwrap().translation - origin.translation).truncate() / TILE;
        let exact = self.rules.axes().inverse() * offset - self.middle(unit.get::<Profile>().unwrap().size());
        let distance = |point: &Point| {
            let apart = point.as_vec2() - exact;
            apart.length_squared() + if self.rules.is_hex() { apart.x * apart.y } else { 0.0 }
        };
        let around =
            [Point::ZERO, Point::X, Point::Y, Point::ONE].map(|step| exact.floor().as_ivec2() + step);
        let least = around.iter().map(distance).fold(f32::MAX, f32::min);
        around
            .iter()
            .filter(|point| distance(point) < least + 0.01)
            .map(|point| self.rules.fold(point + self.corners[&map]))
            .collect()
    }

    pub fn snapshot(&mut self, world: &World) -> Snapshot {
        let snapshot = self.snapshot.take().unwrap_or_else(|| {
            let model = self.model(world);
            let overlaid = self.overlaid(model.clone(), world);
            Rc::new([model, overlaid].map(|model| [model.clone(), Model { size: 2, ..model }]))
        });
        self.snapshot.insert(snapshot).clone()
    }

    fn overlaid(&self, mut model: Model, world: &World) -> Model {
        for entity in self.overlays.iter().map(|&entity| world.entity(entity)) {
            let Some((overlay, &OnMap(map))) = entity.get::<Overlay>().zip(entity.get()) else { continue };
            for tile in world.get::<TilemapSize>(map).into_iter().flat_map(|&size| tiles_of(size.into())) {
                match overlay.cost(tile) {
                    Some(1) => {}
                    Some(least) => {
                        _ = model
                            .costs
                            .entry(self.point(map, tile))
                            .and_modify(|cost| *cost = u64::from(least).max(*cost))
                    }
                    None => _ = model.costs.remove(&self.point(map, tile)),
                }
            }
        }
        model
    }

    fn model(&self, world: &World) -> Model {
        let active =
            |entity: &Entity| world.get_entity(*entity).ok().filter(|entity| !entity.contains::<Disabled>());
        // The highest tile that says something decides, and the worst of those at one height.
        let (mut words, mut model) = (HashMap::<Point, (i32, u64)>::new(), self.rules.clone());
        for tile in self.tiles.iter().filter_map(active) {
            let Some(tilemap) = active(&tile.get::<TilemapId>().unwrap().0) else { continue };
            let (&PartOf(map, origin), position) = (tilemap.get().unwrap(), tile.get::<TilePos>().unwrap());
            let is_read = active(&map).is_some() && !tilemap.contains::<NavTiles>();
            if is_read && position.within_map_bounds(tilemap.get().unwrap()) {
                let height = tilemap.get::<Transform>().unwrap().translation.z as i32;
                let cost = tile.get::<TileCost>().map(|cost| cost.0.into());
                let word =
                    tile.get::<Blocked>().map(|_| u64::MAX).or(cost).map_or((-1, 1), |cost| (height, cost));
                let point = self.corners[&map] + origin + self.rules.point(*position);
                let known = words.entry(point).or_insert(word);
                *known = word.max(*known);
                for (offset, facing) in self.rules.edges() {
                    if tile.get::<EdgeTerrain>().is_some_and(|edges| edges.on_leaving(facing) == RIVER) {
                        model.tolls.insert((point, self.rules.fold(point + offset)), RIVER.0.into());
                    }
                }
            }
        }
        for layer in self.layers.iter().filter_map(active) {
            let &PartOf(map, origin) = layer.get().unwrap();
            let Some((tiles, _)) = layer.get::<NavTiles>().zip(active(&map)) else { continue };
            let height = layer.get::<Transform>().unwrap().translation.z as i32;
            for tile in tiles_of(tiles.size()) {
                let word = match tiles.get(tile) {
                    None => continue,
                    Some(Ground::Cost(cost)) => (height, cost.into()),
                    Some(_) => (height, u64::MAX),
                };
                let known = words.entry(self.corners[&map] + origin + self.rules.point(tile)).or_insert(word);
                *known = word.max(*known);
            }
        }
        model
            .costs
            .extend(words.into_iter().map(|(point, word)| (point, word.1)).filter(|tile| tile.1 != u64::MAX));
        for entity in self.links.iter().filter_map(active) {
            let (&Joins(from, to, leads_back), link) = (entity.get().unwrap(), entity.get::<Link>().unwrap());
            let (from, to, cost) = (self.point(from.0, from.1), self.point(to.0, to.1), link.cost.into());
            let ways = usize::from(link.enabled) * (1 + usize::from(leads_back));
            model.links.extend(&[(from, to, cost), (to, from, cost)][..ways]);
        }
        model
    }
}
