//! Where a unit may move. The other units count only as rules of the query, so the map never changes.

use bevy::{ecs::system::SystemParam, prelude::*};
use bevy_ecs_tilemap::prelude::*;
use bevy_tilepath::prelude::*;

#[derive(Clone, Copy, PartialEq)]
pub enum Side {
    Player,
    Enemy,
}

#[derive(Component)]
pub struct Unit {
    pub side: Side,
    pub tile: TilePos,
    pub has_moved: bool,
}

#[derive(SystemParam)]
pub struct Battle<'w, 's> {
    pub pathfinder: Pathfinder<'w, 's>,
    pub units: Query<'w, 's, (Entity, &'static Unit, &'static Turns)>,
}

impl Battle<'_, '_> {
    pub fn army(&self, side: Side) -> impl Iterator<Item = (Entity, &Unit)> {
        self.units.iter().map(|(entity, unit, _)| (entity, unit)).filter(move |(_, unit)| unit.side == side)
    }

    /// The first unit of a side that has yet to move in this turn.
    pub fn next_to_move(&self, side: Side) -> Option<Entity> {
        self.army(side)
            .filter(|(_, unit)| !unit.has_moved)
            .map(|(entity, _)| entity)
            .min_by_key(|unit| unit.index())
    }

    /// The tiles next to a side's units, each as often as it has such neighbours.
    pub fn zone_of_control(&self, side: Side) -> Vec<TilePos> {
        self.army(side)
            .flat_map(|(_, unit)| self.pathfinder.at(unit.tile).neighbours())
            .map(TilePos::from)
            .collect()
    }

    pub fn range(&self, mover: Entity) -> Option<MoveRange> {
        let (rules, turns) = self.terms(mover)?;
        self.pathfinder.at_unit(mover).ok()?.range(turns.points().into(), &rules).ok()
    }

    /// The route of the fewest turns.
    pub fn route(&self, mover: Entity, request: PathRequest) -> Option<Path> {
        let (rules, turns) = self.terms(mover)?;
        self.pathfinder.at_unit(mover).ok()?.with_turns(turns).path_to(request.with_rules(rules)).ok()
    }

    /// The unit walks one turn's worth, and keeps the order if that does not get it there.
    pub fn give_order(&self, mover: Entity, request: PathRequest, commands: &mut Commands) {
        let Some((rules, turns)) = self.terms(mover) else { return };
        let mut mover = commands.entity(mover);
        mover
            .insert((turns, request.with_rules(rules)))
            .entry::<Unit>()
            .and_modify(|mut unit| unit.has_moved = true);
    }

    /// What the other units mean to one that is about to move, and its points.
    fn terms(&self, mover: Entity) -> Option<(QueryRules, Turns)> {
        let (_, unit, turns) = self.units.get(mover).ok()?;
        let others = |side| self.army(side).filter(|&(other, _)| other != mover).map(|(_, unit)| unit.tile);
        let rules = QueryRules::default()
            .no_stopping(others(unit.side))
            .block(others(unit.side.foe()))
            .end_move(self.zone_of_control(unit.side.foe()));
        Some((rules, turns.refilled()))
    }
}

impl Side {
    pub fn foe(self) -> Self {
        if self == Self::Player { Self::Enemy } else { Self::Player }
    }
}
