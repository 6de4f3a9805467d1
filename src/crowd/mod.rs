//! Who may step where: units that never overlap, and get past each other.
//!
//! The method is priority inheritance with backtracking (PIBT; Okumura, Machida, Défago and Tamura),
//! with its swap rule, run whenever a unit is at rest and not in lockstep. Each unit knows only a
//! short *trail* of tiles ahead, which it takes from its path and bends round those who stand still.

mod agent;
mod choices;
mod detour;
mod homes;
mod motion;
mod occupancy;
mod occupant;
mod pibt;
mod read;
mod stuck;
mod swap;
mod trail;
mod write;

use bevy::{
    ecs::{entity::EntityHashMap, entity_disabling::Disabled},
    platform::collections::HashMap,
    prelude::*,
};

pub use occupant::Occupant;

use self::{
    agent::{Agent, AgentId},
    occupancy::Occupancy,
};
use crate::{
    PathBudget,
    grid::Site,
    map::{Maps, Placements, Status},
    request::{Orders, Views},
    search::{Board, Scout, Work},
};

#[derive(Resource, Default)]
pub(crate) struct Crowd {
    /// Their order settles all ties, and depends only on the order in which units came and went.
    agents: Vec<Agent>,
    /// The positions of agents whose units are gone.
    vacant: Vec<AgentId>,
    ids: EntityHashMap<AgentId>,
    /// Units that have lost their `Occupant` since the last run.
    departed: Vec<Entity>,
    /// That of the views, whose positions the agents keep, and the arrangement of the maps.
    epoch: (u64, u64),
    tick: u32,
    occupancy: Occupancy,
    /// The tiles that no new diagonal may keep free, each until the time that a unit tries it again.
    bookings: HashMap<Site, f64>,
    gatherings: homes::Gatherings,
    /// Made when the first unit comes.
    scout: Option<Box<Scout>>,
    /// Seconds since then.
    now: f64,
    /// Counts the rounds of decisions.
    round: u32,
}

impl Crowd {
    /// The memory of its searches.
    pub fn search_bytes(&self) -> usize {
        self.scout.as_deref().map_or(0, Scout::bytes)
    }
}

/// The crowd during one run.
struct Traffic<'a> {
    agents: &'a mut [Agent],
    occupancy: &'a mut Occupancy,
    bookings: &'a mut HashMap<Site, f64>,
    gatherings: &'a mut homes::Gatherings,
    scout: &'a mut Scout,
    views: &'a Views,
    now: f64,
    round: &'a mut u32,
    /// The agents that have been granted a step in this round.
    granted: Vec<AgentId>,
    /// What is left for searches.
    work: Work,
}

impl<'a> Traffic<'a> {
    /// Starts to load the agents that a loop comes to next, since an army does not fit in the cache.
    #[inline]
    fn prefetch(&self, mut upcoming: impl Iterator<Item = AgentId>) {
        if let Some(agent) = upcoming.nth(1).map(|id| &self.agents[id]) {
            agent.trail.prefetch();
            self.occupancy.prefetch(agent.at);
        }
        upcoming.nth(1).into_iter().for_each(|id| self.agents[id].prefetch());
    }

    /// The board that an agent stands on, as its profile sees it.
    fn board(&self, id: AgentId) -> Option<&'a Board> {
        let agent = &self.agents[id];
        self.views.list.get(agent.view)?.space.board_at(agent.at)
    }
}

pub(crate) fn plugin(app: &mut App) {
    app.init_resource::<Crowd>().register_type::<Occupant>().add_observer(admit).add_observer(
        |removed: On<Remove<Occupant>>, mut crowd: ResMut<Crowd>| {
            crowd.departed.push(removed.entity);
        },
    );
}

fn admit(
    inserted: On<Insert<Occupant>>,
    mut occupants: Query<&mut Occupant, Allow<Disabled>>,
    mut crowd: ResMut<Crowd>,
) {
    let unit = inserted.entity;
    // It may be a clone of another unit's.
    if let Ok(mut occupant) = occupants.get_mut(unit) {
        occupant.report = default();
    }
    if !crowd.ids.contains_key(&unit) {
        let id = crowd.vacant.pop().unwrap_or(crowd.agents.len());
        match crowd.agents.get_mut(id) {
            Some(agent) => *agent = Agent::new(unit),
            None => {
                // Agents are large, and doubling could leave room for thousands.
                if id == crowd.agents.capacity() {
                    crowd.agents.reserve_exact(1 + id / 16);
                }
                crowd.agents.push(Agent::new(unit));
            }
        }
        crowd.ids.insert(unit, id);
    }
}

pub(crate) fn direct_crowd(
    mut crowd: ResMut<Crowd>,
    mut units: read::UnitQuery,
    mut orders: ResMut<Orders>,
    (maps, views, time, budget): (Res<Maps>, Res<Views>, Res<Time>, Res<PathBudget>),
    placements: Placements,
    mut commands: Commands,
) {
    if crowd.agents.is_empty() {
        return;
    }
    let Crowd {
        agents,
        vacant,
        ids,
        departed,
        epoch,
        tick,
        occupancy,
        bookings,
        gatherings,
        scout,
        now,
        round,
    } = &mut *crowd;
    (*now, *tick) = (*now + time.delta_secs_f64(), tick.wrapping_add(1));
    // Searches round other units may add a quarter to the budget.
    let work = Work::from(budget.0.max(100)) * 250;
    let mut traffic = Traffic {
        agents,
        occupancy,
        bookings,
        gatherings,
        scout: scout.get_or_insert_default(),
        views: &views,
        now: *now,
        round,
        granted: Vec::new(),
        work,
    };
    for id in departed.drain(..).filter(|&unit| !units.contains(unit)).filter_map(|unit| ids.remove(&unit)) {
        traffic.withdraw(id);
        traffic.agents[id].unit = None;
        vacant.push(id);
    }

    let is_all_stale = std::mem::replace(epoch, (views.epoch, maps.arrangements)) != *epoch
        || maps.list.iter().any(|map| map.status != Status::Ready);
    let mut stale: Vec<AgentId> = units
        .iter_mut()
        .filter(|unit| is_all_stale || !unit.is_as_left())
        .filter_map(|unit| ids.get(&unit.entity).copied())
        .collect();
    stale.sort_unstable();
    for id in stale {
        if let Some(unit) = traffic.agents[id].unit.and_then(|unit| units.get_mut(unit).ok()) {
            let order = orders.get_mut(unit.entity);
            traffic.read_unit(id, unit, order.as_deref(), &maps, &placements);
            // An occupant leaves its path at will, so only its position tells where it is.
            if let Some(order) = order.filter(|_| traffic.agents[id].journey.is_some()) {
                order.has_strayed = true;
            }
        }
    }
    traffic.run(time.delta_secs());
    let eventful = traffic.write_positions(&mut units, &maps, *tick);
    for (position, &id) in eventful.iter().enumerate() {
        traffic.prefetch(eventful[position + 1..].iter().copied());
        traffic.write_unit(id, &mut units, &mut orders, &maps, &mut commands);
    }
    traffic.bookings.retain(|_, until| *until > traffic.now);
    traffic.gatherings.tidy(traffic.now);
    if ids.is_empty() {
        *crowd = Crowd::default();
    }
}
