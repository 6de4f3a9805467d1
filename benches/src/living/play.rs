//! What the living games have in common.

use bevy::{
    diagnostic::{DiagnosticPath, DiagnosticsStore},
    prelude::*,
};
use bevy_ecs_tilemap::tiles::TilePos;
use bevy_tilepath::prelude::*;
use fastrand::Rng;

use crate::{
    generate::any_tile,
    map::Map,
    world::{Game, Source},
};

/// In tiles a second.
pub const SPEED: f32 = 4.0;

pub struct Play {
    pub game: Game,
    pub map: Map,
    pub random: Rng,
    /// Each with where it was on the last frame.
    units: Vec<(Entity, Vec3)>,
    /// Every tile that is drawn can reach this one.
    hub: TilePos,
    /// What only this game measures.
    pub remark: String,
}

impl Play {
    pub fn new(map: Map, source: Source) -> Self {
        let mut game = Game::with_plugins(|app| _ = app.add_plugins(TilePathDiagnosticsPlugin));
        game = game.with_map_in(source, &map);
        game.build_indices();
        let mut random = Rng::with_seed(15);
        let open = std::iter::repeat_with(|| any_tile(&map, &mut random)).filter(|&tile| map.cost(tile) != 0);
        let (sample, pathfinder): (Vec<_>, _) = (open.take(20).collect(), game.pathfinder());
        let reach =
            |&&hub: &&TilePos| sample.iter().filter(|&&tile| pathfinder.at(hub).can_reach(tile)).count();
        let hub = *sample.iter().max_by_key(reach).expect("the sample is not empty");
        Self { game, map, random, units: Vec::new(), hub, remark: String::new() }
    }

    /// An open tile that lies at most `reach` from `centre` on each axis, or failing that the centre.
    pub fn tile_near(&mut self, centre: TilePos, reach: u32) -> TilePos {
        let Self { game, map, random, hub, .. } = self;
        let mut near = |at: u32, size: u32| random.u32(at.saturating_sub(reach)..size.min(at + reach + 1));
        let tiles =
            std::iter::repeat_with(|| TilePos::new(near(centre.x, map.width), near(centre.y, map.height)));
        let pathfinder = game.pathfinder();
        tiles.take(200).find(|&tile| pathfinder.at(*hub).can_reach(tile)).unwrap_or(centre)
    }

    pub fn tile(&mut self) -> TilePos {
        self.tile_near(self.hub, self.map.width.max(self.map.height))
    }

    pub fn tiles(&mut self, count: usize) -> Vec<TilePos> {
        (0..count).map(|_| self.tile()).collect()
    }

    pub fn spawn_at(&mut self, tile: TilePos, bundle: impl Bundle) -> Entity {
        let position = self.game.pathfinder().world_pos(tile).expect("the tile is on the map");
        self.game.world().spawn((Transform::from_translation(position.extend(0.0)), bundle)).id()
    }

    pub fn unit_at(&mut self, tile: TilePos) -> Entity {
        let unit = self.spawn_at(tile, FollowPath::new(SPEED));
        self.units.push((unit, Vec3::ZERO));
        unit
    }

    pub fn units(&mut self, count: usize) -> Vec<Entity> {
        self.tiles(count).into_iter().map(|tile| self.unit_at(tile)).collect()
    }

    pub fn send(&mut self, unit: Entity, request: impl Into<PathRequest>) {
        self.game.world().entity_mut(unit).insert(request.into());
    }

    pub fn is_idle(&self, unit: Entity) -> bool {
        self.game.app.world().get::<PathRequest>(unit).is_none()
    }

    /// Sends each of these that has no order to any tile.
    pub fn keep_busy(&mut self, units: &[Entity]) {
        for &unit in units {
            if self.is_idle(unit) {
                let goal = self.tile();
                self.send(unit, goal);
            }
        }
    }

    pub fn position(&self, entity: Entity) -> Vec2 {
        self.game
            .app
            .world()
            .get::<Transform>(entity)
            .expect("it was spawned with one")
            .translation
            .truncate()
    }

    pub fn tile_of(&mut self, entity: Entity) -> TilePos {
        let position = self.position(entity);
        self.game.pathfinder().tile_at(position).map_or(self.hub, TilePos::from)
    }

    pub fn measure(&self, what: &DiagnosticPath) -> f64 {
        let store = self.game.app.world().resource::<DiagnosticsStore>();
        store.get_measurement(what).map_or(0.0, |measurement| measurement.value)
    }

    /// How many units that have an order have moved since the last call, and how many have not.
    pub fn count_moves(&mut self) -> [usize; 2] {
        let (mut counts, world) = ([0; 2], self.game.app.world());
        for (unit, last) in &mut self.units {
            let now = world.get::<Transform>(*unit).map_or(*last, |transform| transform.translation);
            counts[usize::from(std::mem::replace(last, now) == now)] +=
                usize::from(world.get::<PathRequest>(*unit).is_some());
        }
        counts
    }
}
