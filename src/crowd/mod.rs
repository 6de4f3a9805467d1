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

use bevy::{ecs::entity::EntityHashSet, prelude::*};

pub use occupant::Occupant;

use self::{
    agent::{Agent, AgentId},
    occupancy::Occupancy,
};
use crate::{
    PathBudget,
    map::{Maps, Placements},
    request::{Orders, Views},
    search::{Board, Scout, Work},
};

#[derive(Resource, Default)]
pub(crate) struct Crowd {
    /// Their order settles all ties, and depends only on the order in which units came and went.
    agents: Vec<Agent>,
    /// The positions of agents whose units are gone.
    vacant: Vec<AgentId>,
    units: EntityHashSet,
    occupancy: Occupancy,
    gatherings: homes::Gatherings,
    /// Made when the first unit comes.
    scout: Option<Box<Scout>>,
    /// Seconds since then.
    now: f64,
    /// Counts the rounds of decisions.
    round: u32,
}

/// The crowd during one run.
struct Traffic<'a> {
    agents: &'a mut [Agent],
    occupancy: &'a mut Occupancy,
    gatherings: &'a mut homes::Gatherings,
    scout: &'a mut Scout,
    views: &'a Views,
    now: f64,
    round: &'a mut u32,
    /// What is left for searches.
    work: Work,
}

impl<'a> Traffic<'a> {
    /// The board that an agent stands on, as its profile sees it.
    fn board(&self, id: AgentId) -> Option<&'a Board> {
        let agent = &self.agents[id];
        self.views.list.get(agent.view)?.space.board_at(agent.at)
    }
}

pub(crate) fn plugin(app: &mut App) {
    app.init_resource::<Crowd>().register_type::<Occupant>().add_observer(
        |added: On<Add, Occupant>, mut crowd: ResMut<Crowd>| {
            if crowd.units.insert(added.entity) {
                let agent = Agent::new(added.entity);
                match crowd.vacant.pop() {
                    Some(id) => crowd.agents[id] = agent,
                    None => crowd.agents.push(agent),
                }
            }
        },
    );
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
    let Crowd { agents, vacant, units: known, occupancy, gatherings, scout, now, round } = &mut *crowd;
    *now += time.delta_secs_f64();
    let work = Work::from(budget.0.max(100)) * 500;
    let mut traffic = Traffic {
        agents,
        occupancy,
        gatherings,
        scout: scout.get_or_insert_default(),
        views: &views,
        now: *now,
        round,
        work,
    };
    for id in 0..traffic.agents.len() {
        let Some(unit) = traffic.agents[id].unit else { continue };
        if let Ok(data) = units.get_mut(unit) {
            traffic.read_unit(id, data, orders.get(unit), &maps, &placements);
        } else {
            traffic.withdraw(id);
            traffic.agents[id] = Agent { unit: None, ..Agent::new(unit) };
            known.remove(&unit);
            vacant.push(id);
        }
    }
    traffic.run(time.delta_secs());
    for id in 0..traffic.agents.len() {
        traffic.write_unit(id, &mut units, &mut orders, &maps, &mut commands);
    }
    traffic.gatherings.tidy(traffic.now);
    if known.is_empty() {
        *crowd = Crowd::default();
    }
}
