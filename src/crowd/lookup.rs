//! Who stands where.

use bevy::{ecs::system::SystemParam, prelude::*};

use super::{
    Crowd,
    agent::{Agent, Presence},
    occupant::Occupant,
};
use crate::{
    grid::Site,
    map::{Maps, Place},
};

/// Tells which [`Occupant`] is on a tile, and which tiles others are on, as of the last
/// [`TilePathSystems::Crowd`](crate::TilePathSystems::Crowd). A unit in mid-step is on the tile that it is
/// nearer to.
///
/// Its lists of tiles go into [`QueryRules`](crate::QueryRules), for a route or a range that minds units.
///
/// ```
/// # use bevy::prelude::*;
/// # use bevy_tilepath::prelude::*;
/// fn moves(unit: Entity, occupants: &Occupants, pathfinder: &Pathfinder) -> Result<MoveRange, PathError> {
///     let rules = QueryRules::default().block(occupants.enemies_of(unit)).no_stopping(occupants.friends_of(unit));
///     pathfinder.at_unit(unit)?.range(50, &rules)
/// }
/// ```
#[derive(SystemParam)]
pub struct Occupants<'w, 's> {
    crowd: Res<'w, Crowd>,
    maps: Res<'w, Maps>,
    /// It reads no component, so the system that asks may write any.
    present: Query<'w, 's, (), With<Occupant>>,
}

impl Occupants<'_, '_> {
    /// The unit whose body covers a tile.
    pub fn at(&self, tile: impl Into<Place>) -> Option<Entity> {
        let Place { map, cell } = tile.into();
        let site = self.maps.named_or_only(map)?.site(cell);
        let claims = self.crowd.occupancy.at(site);
        let agents = [claims.holder, claims.claimer].into_iter().filter_map(|who| who.get());
        agents
            .map(|id| &self.crowd.agents[id])
            .find(|agent| self.sites_of(agent).any(|own| own == site))?
            .unit
    }

    /// The tiles under every occupant but `unit`.
    pub fn others_than(&self, unit: Entity) -> impl Iterator<Item = Place> {
        self.tiles_where(move |other| other.unit != Some(unit))
    }

    /// The tiles under the other occupants of a unit's [team](Occupant::team). A unit that is no occupant
    /// counts as one of team 0.
    pub fn friends_of(&self, unit: Entity) -> impl Iterator<Item = Place> {
        let team = self.team_of(unit);
        self.tiles_where(move |other| other.team == team && other.unit != Some(unit))
    }

    /// The tiles under the occupants of every other team.
    pub fn enemies_of(&self, unit: Entity) -> impl Iterator<Item = Place> {
        let team = self.team_of(unit);
        self.tiles_where(move |other| other.team != team)
    }

    fn team_of(&self, unit: Entity) -> u32 {
        self.crowd.ids.get(&unit).map_or(0, |&id| self.crowd.agents[id].team)
    }

    fn tiles_where(&self, is_wanted: impl Fn(&Agent) -> bool) -> impl Iterator<Item = Place> {
        let sites = self
            .crowd
            .agents
            .iter()
            .filter(move |agent| is_wanted(agent))
            .flat_map(|agent| self.sites_of(agent));
        sites.filter_map(|site| {
            self.maps.get(site.map.entity()).map(|map| (map.entity, map.cell(site.point)).into())
        })
    }

    fn sites_of(&self, agent: &Agent) -> impl Iterator<Item = Site> + use<> {
        let is_present =
            agent.presence != Presence::Absent && agent.unit.is_some_and(|unit| self.present.contains(unit));
        let place = match agent.step {
            Some(step) if agent.is_past_half_way() => step.to,
            _ => agent.at,
        };
        agent.tiles_on(place).take(if is_present { usize::MAX } else { 0 })
    }
}
