//! The things that a game may do between two frames.

use std::ops::RangeInclusive;

use bevy::{ecs::entity_disabling::Disabled, prelude::*};
use bevy_ecs_tilemap::prelude::*;
use bevy_tilepath::prelude::*;

use super::{
    Chaos,
    scene::{Joins, PartOf, RIVER, Scene, Spot, WRAPPED_SIDE},
};
use crate::{
    game::{TILE, at, describe, ground, picture},
    model::{Model, Point, tiles_of},
};

/// `None` if there was nothing to do it to, or no room for more.
type Operation = fn(&mut Chaos) -> Option<()>;
type List = fn(&mut Scene) -> &mut Vec<Entity>;

const MAPS: List = |scene| &mut scene.maps;
const LAYERS: List = |scene| &mut scene.layers;
const TILES: List = |scene| &mut scene.tiles;
const LINKS: List = |scene| &mut scene.links;
const UNITS: List = |scene| &mut scene.units;

/// Each with its share of the operations.
const OPERATIONS: [(u32, Operation); 35] = [
    (20, Chaos::spawn_map),
    (4, Chaos::move_map),
    (4, Chaos::change_rules),
    (1, |chaos| chaos.despawn(MAPS)),
    (1, |chaos| chaos.disable(MAPS)),
    (6, Chaos::spawn_layer),
    (4, Chaos::spawn_array),
    (30, Chaos::edit_array),
    (6, Chaos::move_layer),
    (4, |chaos| chaos.despawn(LAYERS)),
    (3, |chaos| chaos.disable(LAYERS)),
    (40, Chaos::spawn_tile),
    (150, Chaos::edit_tile),
    (20, Chaos::lay_river),
    (20, Chaos::edit_overlay),
    (20, Chaos::move_tile),
    (15, |chaos| chaos.despawn(TILES)),
    (10, |chaos| chaos.disable(TILES)),
    (25, Chaos::spawn_link),
    (15, Chaos::edit_link),
    (8, |chaos| chaos.despawn(LINKS)),
    (5, |chaos| chaos.disable(LINKS)),
    (40, Chaos::spawn_unit),
    (20, Chaos::edit_unit),
    (15, Chaos::move_unit),
    (8, Chaos::resize_unit),
    (12, |chaos| chaos.despawn(UNITS)),
    (10, |chaos| chaos.disable(UNITS)),
    (120, Chaos::order),
    (20, Chaos::order_freely),
    (10, Chaos::begin_turn),
    (15, Chaos::cancel),
    (15, Chaos::change_budget),
    (40, Chaos::enable),
    (10, Chaos::read_maps),
];

impl Chaos {
    /// Plays one operation that does something.
    pub fn operate(&mut self) {
        loop {
            let mut lot = self.random.u32(..OPERATIONS.iter().map(|operation| operation.0).sum::<u32>());
            let is_drawn =
                |&&(share, _): &&(u32, Operation)| lot.checked_sub(share).map(|rest| lot = rest).is_none();
            if OPERATIONS.iter().find(is_drawn).unwrap().1(self).is_some() {
                return;
            }
        }
    }

    /// Gives many units their routes, and then cuts more of those than the budget can plan again.
    pub fn rush(&mut self) {
        while self.add_unit(80).is_some() {}
        for unit in self.living(UNITS).to_vec() {
            self.order_unit(unit);
        }
        self.game.set_budget(u32::MAX);
        self.frame();
        self.game.set_budget(self.random.u32(10..60));
        (0..80).for_each(|_| _ = self.edit_tile());
    }

    fn read_maps(&mut self) -> Option<()> {
        ReadMapsNow.apply(self.game.world());
        Some(())
    }

    /// Takes away every reason for an order to wait.
    pub fn calm_down(&mut self) {
        while self.enable().is_some() {}
        self.game.set_budget(2000);
        for map in self.living(MAPS).to_vec() {
            self.add_tile(map, at(0, 0));
        }
        for unit in self.living(UNITS).to_vec() {
            let mut follow = self.game.world().get_mut::<FollowPath>(unit).unwrap();
            (follow.speed, follow.paused) = (30.0, false);
            // A patrol, for one, never ends.
            if self.referee.is_free(unit) {
                self.cancel_order_of(unit);
            }
        }
    }

    fn living(&mut self, list: List) -> &[Entity] {
        let list = list(&mut self.scene);
        list.retain(|&entity| self.game.app.world().get_entity(entity).is_ok());
        list
    }

    fn pick(&mut self, list: List) -> Option<Entity> {
        let count = self.living(list).len();
        (count > 0).then(|| list(&mut self.scene)[self.random.usize(..count)])
    }

    fn has_room(&mut self, list: List, most: usize) -> Option<()> {
        (self.living(list).len() < most).then_some(())
    }

    /// For a change that the model must hear of.
    fn edit(&mut self, entity: Entity) -> EntityWorldMut<'_> {
        self.scene.snapshot = None;
        self.game.entity(entity)
    }

    fn spot_on(&mut self, tilemap: Entity) -> Option<Spot> {
        let size = self.game.get::<TilemapSize>(tilemap)?;
        Some((tilemap, at(self.random.u32(..size.x), self.random.u32(..size.y))))
    }

    fn spot(&mut self) -> Option<Spot> {
        self.pick(MAPS).and_then(|map| self.spot_on(map))
    }

    fn symbol(&mut self) -> char {
        ['.', '.', '.', '.', '.', '.', '1', '4', '@', '@'][self.random.usize(..10)]
    }

    fn despawn(&mut self, list: List) -> Option<()> {
        self.pick(list).map(|entity| self.edit(entity).despawn())?;
        // Tiles may outlive their tilemap, but would soon be most of those that are picked.
        for tile in self.living(TILES).to_vec() {
            let tilemap = self.game.get::<TilemapId>(tile)?.0;
            if self.game.get::<PartOf>(tilemap).is_none() && self.random.bool() {
                self.game.world().despawn(tile);
            }
        }
        Some(())
    }

    fn disable(&mut self, list: List) -> Option<()> {
        self.pick(list).map(|entity| _ = self.edit(entity).insert(Disabled))
    }

    fn enable(&mut self) -> Option<()> {
        let mut disabled = self.scene.everything();
        disabled.retain(|&entity| self.game.get::<Disabled>(entity).is_some());
        self.random.choice(disabled).map(|entity| _ = self.edit(entity).remove::<Disabled>())
    }

    /// A tilemap of which so many tenths have tiles.
    fn add_tilemap(&mut self, sides: RangeInclusive<u32>, tenths: u8) -> Entity {
        let sides = if self.scene.wraps() { WRAPPED_SIDE..=WRAPPED_SIDE } else { sides };
        let size = TilemapSize::new(self.random.u32(sides.clone()), self.random.u32(sides));
        let tilemap = self.game.tilemap(&picture(size.x, size.y, |_, _| ' '), self.scene.rules.kind, ());
        for tile in tiles_of(size.into()) {
            if self.random.u8(..10) < tenths {
                self.add_tile(tilemap, tile);
            }
        }
        tilemap
    }

    fn add_tile(&mut self, tilemap: Entity, position: TilePos) {
        let (tile, symbol) = (self.game.spawn((position, TilemapId(tilemap))), self.symbol());
        describe(&mut self.edit(tile), symbol);
        self.scene.tiles.push(tile);
    }

    fn spawn_map(&mut self) -> Option<()> {
        self.has_room(MAPS, 2)?;
        let tenths = [0, 9, 10, 10, 10, 10][self.random.usize(..6)];
        // A patch is at least 12 tiles long.
        let sides = if self.has_rushes { 20..=30 } else { 2..=12 };
        let (map, settings) = (self.add_tilemap(sides, tenths), self.scene.nav_map());
        self.edit(map).insert((settings, PartOf(map, Point::ZERO)));
        self.scene.add_map(map);
        if let Some(overlay) = self.random.choice(self.scene.overlays.clone()) {
            self.edit(overlay).insert((Overlay::default(), OnMap(map)));
        }
        Some(())
    }

    /// Its layers and units go along.
    fn move_map(&mut self) -> Option<()> {
        let (map, shift) =
            (self.pick(MAPS)?, Vec3::new(self.random.f32() - 0.5, self.random.f32() - 0.5, 0.0));
        let mut riders = self.scene.units.clone();
        riders.retain(|&unit| self.game.get(unit) == Some(&OnMap(map)));
        for entity in riders.into_iter().chain([map]) {
            self.game.world().get_mut::<Transform>(entity)?.translation += shift * 100.0;
        }
        Some(())
    }

    fn change_rules(&mut self) -> Option<()> {
        let Model { kind, wrap, .. } = self.scene.rules.clone();
        self.scene.rules = Model { kind, wrap, ..Model::random(&mut self.random) };
        for map in self.living(MAPS).to_vec() {
            let search = if self.random.bool() { Search::Fast } else { Search::TileByTile };
            let settings = self.scene.nav_map().with_search(search);
            let settings = if self.random.bool() { settings } else { settings.without_landmarks() };
            self.edit(map).insert(settings);
        }
        Some(())
    }

    fn change_budget(&mut self) -> Option<()> {
        self.game.set_budget([0, 1, 3, 10, 50, 2000][self.random.usize(..6)]);
        Some(())
    }

    fn spawn_layer(&mut self) -> Option<()> {
        self.has_room(LAYERS, if self.scene.wraps() { 0 } else { 3 })?;
        let (map, layer) = (self.pick(MAPS)?, self.add_tilemap(2..=6, 6));
        self.scene.layers.push(layer);
        self.edit(layer).insert((NavLayer::of(map), ChildOf(map), PartOf(map, Point::ZERO)));
        self.place_layer(layer)
    }

    fn spawn_array(&mut self) -> Option<()> {
        self.spawn_layer()?;
        let layer = *self.scene.layers.last()?;
        let (size, ground) = (*self.game.get::<TilemapSize>(layer)?, ground(self.symbol()));
        self.edit(layer).insert(NavTiles::new(size, ground));
        Some(())
    }

    fn edit_array(&mut self) -> Option<()> {
        let layer = self.pick(LAYERS)?;
        let ((_, a), (_, b)) = (self.spot_on(layer)?, self.spot_on(layer)?);
        let ground = if self.random.bool() { ground(self.symbol()) } else { None };
        self.edit(layer).get_mut::<NavTiles>()?.fill(a, b, ground);
        Some(())
    }

    fn move_layer(&mut self) -> Option<()> {
        self.pick(LAYERS).and_then(|layer| self.place_layer(layer))
    }

    /// Over, beside or apart from its map's own tiles, at a height that no other layer has.
    fn place_layer(&mut self, layer: Entity) -> Option<()> {
        let (map, origin) =
            (self.game.get::<PartOf>(layer)?.0, Point::new(self.random.i32(-7..12), self.random.i32(-7..12)));
        let height = self.random.u32(1..200) * 4096 + layer.index_u32();
        let position = (self.scene.rules.axes() * origin.as_vec2() * TILE).extend(height as f32);
        self.edit(layer).insert((Transform::from_translation(position), PartOf(map, origin)));
        Some(())
    }

    fn tile_spot(&mut self) -> Option<Spot> {
        let list = if self.random.u8(..4) == 0 { LAYERS } else { MAPS };
        self.pick(list).and_then(|tilemap| self.spot_on(tilemap))
    }

    fn spawn_tile(&mut self) -> Option<()> {
        self.tile_spot().map(|(tilemap, position)| self.add_tile(tilemap, position))
    }

    fn edit_tile(&mut self) -> Option<()> {
        let (tile, symbol) = (self.pick(TILES)?, self.symbol());
        describe(self.edit(tile).remove::<(Blocked, TileCost)>(), symbol);
        Some(())
    }

    fn lay_river(&mut self) -> Option<()> {
        let (tile, banks) =
            (self.pick(TILES)?, self.scene.rules.edges().into_iter().filter(|_| self.random.bool()));
        let edges = banks.fold(EdgeTerrain::default(), |edges, (_, facing)| edges.leaving(facing, RIVER));
        self.edit(tile).insert(edges);
        Some(())
    }

    fn edit_overlay(&mut self) -> Option<()> {
        let ((map, tile), cost) = (self.spot()?, [None, Some(1), Some(1), Some(5)][self.random.usize(..4)]);
        let overlay =
            *self.scene.overlays.iter().find(|&&overlay| self.game.get(overlay) == Some(&OnMap(map)))?;
        self.edit(overlay).get_mut::<Overlay>()?.set_cost(tile, cost);
        Some(())
    }

    fn move_tile(&mut self) -> Option<()> {
        let (tile, (tilemap, position)) = (self.pick(TILES)?, self.tile_spot()?);
        *self.edit(tile).get_mut()? = position;
        if self.random.bool() {
            *self.edit(tile).get_mut()? = TilemapId(tilemap);
        }
        Some(())
    }

    fn spawn_link(&mut self) -> Option<()> {
        self.has_room(LINKS, 6)?;
        let link = self.game.spawn(());
        self.lay_link(link).map(|()| self.scene.links.push(link))
    }

    fn lay_link(&mut self, entity: Entity) -> Option<()> {
        let (from, to, leads_back, cost) =
            (self.spot()?, self.spot()?, self.random.bool(), self.random.u32(..60));
        let link = if leads_back { Link::two_way(from, to, cost) } else { Link::one_way(from, to, cost) };
        self.edit(entity).insert((link, Joins(from, to, leads_back)));
        Some(())
    }

    fn edit_link(&mut self) -> Option<()> {
        let (link, cost) = (self.pick(LINKS)?, self.random.u32(..60));
        match self.random.u8(..3) {
            0 => self.edit(link).get_mut::<Link>()?.enabled ^= true,
            1 => self.edit(link).get_mut::<Link>()?.cost = cost,
            _ => self.lay_link(link)?,
        }
        Some(())
    }

    fn profile(&mut self) -> Profile {
        let profile = Profile::default().with_size(1 + u8::from(self.random.u8(..5) == 0));
        let overlays = if self.random.u8(..4) == 0 { &self.scene.overlays[..] } else { &[] };
        overlays.iter().copied().fold(profile, Profile::with_overlay)
    }

    fn spawn_unit(&mut self) -> Option<()> {
        self.add_unit(10)
    }

    fn add_unit(&mut self, most: usize) -> Option<()> {
        self.has_room(UNITS, most)?;
        let (spot, profile) = (self.spot()?, self.profile());
        let unit = self.game.spawn((FollowPath::new(15.0).reporting_tiles(), profile));
        if self.scene.has_crowds && self.random.u8(..4) > 0 {
            let mut occupant = Occupant::default().on_team(u32::from(self.random.u8(..8) == 0));
            occupant.trades_places = self.random.u8(..4) == 0;
            self.game.entity(unit).insert(occupant);
        }
        self.scene.units.push(unit);
        self.put(unit, spot)
    }

    fn move_unit(&mut self) -> Option<()> {
        let (unit, spot) = (self.pick(UNITS)?, self.spot()?);
        self.put(unit, spot)
    }

    fn put(&mut self, unit: Entity, spot: Spot) -> Option<()> {
        let position =
            self.scene.position(self.game.app.world(), spot, self.game.get::<Profile>(unit)?.size());
        self.game.entity(unit).insert((Transform::from_translation(position), OnMap(spot.0)));
        self.referee.note_place(unit, &self.game, &self.scene);
        Some(())
    }

    fn resize_unit(&mut self) -> Option<()> {
        let (unit, profile) = (self.pick(UNITS)?, self.profile());
        self.game.entity(unit).insert(profile);
        self.referee.note_place(unit, &self.game, &self.scene);
        Some(())
    }

    fn edit_unit(&mut self) -> Option<()> {
        let unit = self.pick(UNITS)?;
        let mut follow = self.game.app.world_mut().get_mut::<FollowPath>(unit)?;
        follow.speed = [4.0, 13.0, 30.0, 60.0, 200.0][self.random.usize(..5)];
        follow.paused = self.random.u8(..8) == 0;
        follow.turns_mid_step = self.random.bool();
        Some(())
    }

    /// Gives an order, or replaces one.
    fn order(&mut self) -> Option<()> {
        if self.scene.has_crowds && self.random.u8(..12) == 0 {
            return self.order_group();
        }
        self.pick(UNITS).and_then(|unit| self.order_unit(unit))
    }

    fn order_unit(&mut self, unit: Entity) -> Option<()> {
        let own_map = self.game.get::<OnMap>(unit)?.0;
        let goal = if self.random.bool() { self.spot_on(own_map)? } else { self.spot()? };
        self.game.entity(unit).remove::<Turns>();
        self.game.send(unit, goal);
        self.referee.note_order(unit, Some(self.scene.point(goal.0, goal.1)));
        Some(())
    }

    /// Gives an order whose route the referee does not judge.
    fn order_freely(&mut self) -> Option<()> {
        let (unit, other, spots) = (self.pick(UNITS)?, self.pick(UNITS)?, [self.spot()?, self.spot()?]);
        let request = match self.random.u8(..5) {
            0 => PathRequest::to(spots[0]).then(spots[1]).looping(),
            1 => PathRequest::to(other).within_sight(3).keep_following(),
            2 => PathRequest::away_from([other], 40).or_nearest().keep_following(),
            3 => PathRequest::to(spots[0]).then(other).adjacent(),
            _ => PathRequest::to(spots[0]).or_nearest(),
        };
        if self.random.u8(..3) == 0 {
            let straight = u32::from(self.scene.rules.step_costs.0);
            self.game.entity(unit).insert(Turns::new(self.random.u32(..6) * straight));
        }
        self.game.send(unit, request);
        self.referee.note_free_order(unit);
        Some(())
    }

    fn begin_turn(&mut self) -> Option<()> {
        let unit = self.pick(UNITS)?;
        let turns = self.game.get::<Turns>(unit)?.refilled();
        self.game.entity(unit).insert(turns);
        Some(())
    }

    fn order_group(&mut self) -> Option<()> {
        let units = [self.pick(UNITS)?, self.pick(UNITS)?, self.pick(UNITS)?];
        let goal = self.spot()?;
        GroupMove::new(units, goal).apply(self.game.world());
        for unit in units {
            self.game.entity(unit).remove::<Turns>();
            let Some(&[Goal::Tile(place)]) = self.game.get::<PathRequest>(unit).map(PathRequest::goals)
            else {
                panic!("{unit} has no order")
            };
            self.referee.note_order(unit, Some(self.scene.point(goal.0, place.cell)));
        }
        Some(())
    }

    fn cancel(&mut self) -> Option<()> {
        self.pick(UNITS).and_then(|unit| self.cancel_order_of(unit))
    }

    fn cancel_order_of(&mut self, unit: Entity) -> Option<()> {
        self.game.entity(unit).take::<PathRequest>()?;
        self.referee.note_order(unit, None);
        Some(())
    }
}
