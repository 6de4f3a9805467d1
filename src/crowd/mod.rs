//! Who may step where: units that never overlap, and get past each other.
//!
//! Whenever a unit is at rest, [`pibt`] grants it a step or has it wait. A unit steers by a short *local
//! path*, which it takes from its path and bends round those who stand still.

mod agent;
mod any_angle;
mod corridors;
mod detour;
mod fog;
mod forecast;
mod goal_slots;
mod group_move;
mod local_path;
mod lookup;
mod motion;
mod occupancy;
mod occupant;
mod pibt;
mod read;
mod stuck;
mod turns;
mod write;

use bevy::{
    ecs::{entity::EntityHashMap, entity_disabling::Disabled},
    prelude::*,
};

use self::{
    agent::{Agent, AgentId},
    corridors::Lanes,
    forecast::Forecast,
    goal_slots::Gatherings,
    occupancy::Occupancy,
    read::UnitQuery,
};
use crate::{
    graph::{NavGrid, Work},
    map::{Maps, Placements, ProfileGraphs, Status},
    order::{OrderState, Orders},
    planner::PathBudget,
    schedule::{AddStage, Stage, timed},
    search::LocalSearch,
};
pub use group_move::GroupMove;
pub use lookup::Occupants;
pub use occupant::Occupant;

#[derive(Resource, Default)]
pub(crate) struct Crowd {
    /// Their order settles all ties, and depends only on the order in which units came and went.
    agents: Vec<Agent>,
    /// The positions of agents whose units are gone.
    vacant: Vec<AgentId>,
    ids: EntityHashMap<AgentId>,
    /// Units that have lost their `Occupant` since the last run.
    departed: Vec<Entity>,
    /// The epoch of the graphs, since agents keep positions in their list, and how often the maps were arranged.
    epoch: (u64, u64),
    tick: u32,
    occupancy: Occupancy,
    lanes: Lanes,
    forecast: Forecast,
    /// Work that has been saved up for searches that only improve a way.
    savings: Work,
    gatherings: Gatherings,
    /// Made when the first unit comes.
    local_search: Option<Box<LocalSearch>>,
    /// Seconds since the first unit came.
    now: f64,
    /// Counts the rounds of decisions.
    round: u32,
}

impl Crowd {
    /// The memory of its searches.
    pub fn search_bytes(&self) -> usize {
        self.local_search.as_deref().map_or(0, LocalSearch::bytes)
    }
}

/// The crowd during one run.
struct Traffic<'a> {
    agents: &'a mut [Agent],
    occupancy: &'a mut Occupancy,
    lanes: &'a mut Lanes,
    forecast: &'a mut Forecast,
    savings: &'a mut Work,
    gatherings: &'a mut Gatherings,
    local_search: &'a mut LocalSearch,
    graphs: &'a ProfileGraphs,
    now: f64,
    round: &'a mut u32,
    /// The agents that have been granted a step in this round.
    granted: Vec<AgentId>,
    /// Those that have booked one.
    booked: Vec<AgentId>,
    /// What is left for searches.
    work: Work,
}

impl<'a> Traffic<'a> {
    /// Starts to load the agents that a loop comes to next, since an army does not fit in the cache.
    #[inline]
    fn prefetch(&self, mut upcoming: impl Iterator<Item = AgentId>) {
        if let Some(agent) = upcoming.nth(1).map(|id| &self.agents[id]) {
            agent.local_path.prefetch();
            self.occupancy.prefetch(agent.at);
        }
        upcoming.nth(1).into_iter().for_each(|id| self.agents[id].prefetch());
    }

    /// The nav grid that an agent stands on, as its profile sees it.
    fn nav_grid(&self, id: AgentId) -> Option<&'a NavGrid> {
        let agent = &self.agents[id];
        self.graphs.list.get(agent.profile_graph)?.graph.nav_grid_at(agent.at)
    }
}

pub(crate) fn plugin(app: &mut App) {
    app.add_stage(Stage::Crowd, || timed(direct_crowd))
        .add_stage(Stage::FeelAround, || timed(fog::feel_around))
        .add_stage(Stage::MarkOccupants, || timed(turns::mark_others))
        .init_resource::<Crowd>()
        .register_type::<Occupant>()
        .add_observer(admit)
        .add_observer(|removed: On<Remove<Occupant>>, mut crowd: ResMut<Crowd>| {
            crowd.departed.push(removed.entity);
        });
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
    mut units: UnitQuery,
    mut orders: ResMut<Orders>,
    (maps, graphs, time, budget): (Res<Maps>, Res<ProfileGraphs>, Res<Time>, Res<PathBudget>),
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
        lanes,
        forecast,
        savings,
        gatherings,
        local_search,
        now,
        round,
    } = &mut *crowd;
    (*now, *tick) = (*now + time.delta_secs_f64(), tick.wrapping_add(1));
    // Searches for goal slots may add a quarter to the budget. Those that only improve a way get a twentieth, and
    // save it up, since units that were ordered together finish their steps on the same tick.
    let work = Work::from(budget.0.max(100)) * 250;
    *savings = (*savings + work / 5).min(3 * work);
    forecast.fit(agents.len());
    let mut traffic = Traffic {
        agents,
        occupancy,
        lanes,
        forecast,
        savings,
        gatherings,
        local_search: local_search.get_or_insert_default(),
        graphs: &graphs,
        now: *now,
        round,
        granted: Vec::new(),
        booked: Vec::new(),
        work,
    };
    for id in departed.drain(..).filter(|&unit| !units.contains(unit)).filter_map(|unit| ids.remove(&unit)) {
        traffic.withdraw(id);
        traffic.agents[id].unit = None;
        vacant.push(id);
    }

    if !maps.wraps().eq(traffic.occupancy.wraps.iter().copied()) {
        (0..traffic.agents.len()).for_each(|id| traffic.withdraw(id));
        traffic.occupancy.wraps = maps.wraps().collect();
    }
    let is_all_stale = std::mem::replace(epoch, (graphs.epoch, maps.arrangements)) != *epoch
        || maps.list.iter().any(|map| map.status != Status::Ready);
    let mut stale: Vec<AgentId> = units
        .iter_mut()
        .filter(|unit| is_all_stale || !unit.is_as_left())
        .filter_map(|unit| ids.get(&unit.entity).copied())
        .collect();
    stale.sort_unstable();
    for id in stale {
        if let Some(unit) = traffic.agents[id].unit.and_then(|unit| units.get_mut(unit).ok()) {
            // A unit whose order rests is as idle as one that has arrived.
            let order = orders.get_mut(unit.entity).filter(|order| order.state() != OrderState::Resting);
            traffic.read_unit(id, unit, order.as_deref(), placements.on(&maps));
            // An occupant leaves its path at will, so only its position tells where it is.
            if traffic.agents[id].journey.is_some()
                && let Some(order) = order
            {
                order.has_named_start = false;
            }
        }
    }
    traffic.run(time.delta_secs());
    let eventful = traffic.write_positions(&mut units, &maps, *tick);
    for (position, &id) in eventful.iter().enumerate() {
        traffic.prefetch(eventful[position + 1..].iter().copied());
        traffic.write_unit(id, &mut units, &mut orders, &maps, &mut commands);
    }
    traffic.lanes.tidy(traffic.now);
    traffic.gatherings.tidy(traffic.now);
    if ids.is_empty() {
        *crowd = Crowd::default();
    }
}
