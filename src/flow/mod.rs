//! Flow fields: those that a game asks for, and those that many orders to one goal earn.

mod flow_field;

use std::hash::BuildHasher;

use bevy::{
    ecs::entity_disabling::Disabled,
    platform::{collections::HashMap, hash::FixedHasher},
    prelude::*,
};

use crate::{
    error::PathError,
    graph::{NavGraph, Work, work},
    map::{Maps, Profile, ProfileGraphs},
    order::{Orders, Ticket, Units},
    schedule::{AddStage, Stage, timed},
    search::{DistanceField, GoalSet, Search, SearchQuery},
};
pub use flow_field::{Flow, FlowField};

/// Orders wait at most so many ticks for a shared field, which goes when unused for as long.
const PATIENCE: u32 = 180;
const MOST_SHARED: usize = 4;

pub(crate) struct KeptField {
    pub field: DistanceField,
    profile: Profile,
    /// The entity that asked for it and the map of its tiles, or `None` if orders earned it.
    owner: Option<(Entity, Entity)>,
    age: u32,
    idle_ticks: u32,
    waiting: Vec<Ticket>,
}

#[derive(Resource, Default)]
pub(crate) struct Fields {
    /// Oldest first.
    pub list: Vec<KeptField>,
    /// Changes whenever a field may have.
    pub version: u64,
    /// What searches have cost since the queue was last short, by the hash of their profile graph and goals.
    spent: HashMap<u64, Work>,
    /// The entities that have a `FlowField`, oldest first, and why each has no field.
    owners: Vec<(Entity, Option<PathError>)>,
}

/// What the fields can do for a question.
pub(crate) enum Offer {
    Nothing,
    /// The field at this position has the answer.
    Answer(usize),
    /// The ticket is kept until a field is built.
    Soon,
}

/// What a field would have to lead to, if one could answer the question.
fn shareable_goals(query: &SearchQuery) -> Option<&GoalSet> {
    let is_plain = query.filter.is_empty()
        && query.max_cost.is_none()
        && query.smoothing.is_none()
        && query.search == Search::Fast;
    is_plain.then_some(&query.goals)
}

impl Fields {
    pub fn flow<'a>(
        &'a self,
        owner: Entity,
        graphs: &'a ProfileGraphs,
        maps: &'a Maps,
    ) -> Result<Flow<'a>, PathError> {
        let error = self
            .owners
            .iter()
            .find(|known| known.0 == owner)
            .map_or(PathError::UnknownField, |known| known.1.unwrap_or(PathError::MapNotReady));
        let owned = self.list.iter().find_map(|kept| {
            kept.owner.filter(|known| known.0 == owner).map(|(_, goal_map)| (kept, goal_map))
        });
        let (kept, goal_map) = owned.ok_or(error)?;
        Ok(Flow {
            field: &kept.field,
            graph: &graphs.list[graphs.find(Some(&kept.profile))?].graph,
            maps,
            goal_map,
        })
    }

    #[cfg(feature = "gizmos")]
    pub fn with_graphs<'a>(
        &'a self,
        graphs: &'a ProfileGraphs,
    ) -> impl Iterator<Item = (&'a DistanceField, &'a NavGraph)> {
        self.list.iter().filter_map(|kept| {
            Some((&kept.field, &graphs.list[graphs.find(Some(&kept.profile)).ok()?].graph))
        })
    }

    pub(crate) fn offer(&mut self, ticket: Ticket, query: &SearchQuery, profile: &Profile) -> Offer {
        let wanted = shareable_goals(query);
        let serves = |kept: &KeptField| Some(&kept.field.goals) == wanted && kept.profile == *profile;
        let Some(position) = self.list.iter().position(serves) else { return Offer::Nothing };
        let kept = &mut self.list[position];
        kept.idle_ticks = 0;
        if kept.field.is_ready() {
            Offer::Answer(position)
        } else if kept.owner.is_none() && kept.age < PATIENCE {
            kept.waiting.push(ticket);
            Offer::Soon
        } else {
            Offer::Nothing
        }
    }

    /// Counts a search that was made while many orders waited. Once those for one goals have cost
    /// a good part of what a field does, it gets one.
    pub(crate) fn count_search(
        &mut self,
        query: &SearchQuery,
        profile_graph: usize,
        cost: Work,
        graphs: &ProfileGraphs,
    ) {
        let Some(goals) = shareable_goals(query) else { return };
        let (profile, graph) = (&graphs.list[profile_graph].profile, &graphs.list[profile_graph].graph);
        let spent = self.spent.entry(FixedHasher.hash_one((profile_graph, &goals))).or_default();
        let is_first = *spent == 0;
        *spent += cost;
        let field_cost = || {
            graph.nav_grids().iter().map(|nav_grid| Work::from(nav_grid.grid.open_tiles())).sum::<Work>()
                * (work::EXPAND + work::OPEN)
        };
        if !is_first
            && *spent > field_cost() / 4
            && self.list.iter().filter(|kept| kept.owner.is_none()).count() < MOST_SHARED
            && !self.list.iter().any(|kept| kept.field.goals == *goals && kept.profile == *profile)
        {
            let mut field = DistanceField::new(goals.clone());
            field.note(graph, &[]);
            self.list.push(KeptField {
                field,
                profile: profile.clone(),
                owner: None,
                age: 0,
                idle_ticks: 0,
                waiting: Vec::new(),
            });
        }
    }

    pub(crate) fn forget_searches(&mut self) {
        self.spent = default();
    }

    /// Builds and repairs, with equal shares, and returns the tickets that have waited long enough.
    pub(crate) fn update(&mut self, graphs: &ProfileGraphs, work: &mut Work) -> Vec<Ticket> {
        let mut unready = self.list.iter().filter(|kept| !kept.field.is_ready()).count() as Work;
        self.version += unready as u64;
        let mut released = Vec::new();
        for kept in &mut self.list {
            if !kept.field.is_ready()
                && let Ok(profile_graph) = graphs.find(Some(&kept.profile))
            {
                let mut share = (*work + unready - 1) / unready;
                *work -= share;
                kept.field.update(&graphs.list[profile_graph].graph, &mut share);
                (*work, unready) = (*work + share, unready - 1);
            }
            if kept.field.is_ready() || kept.age >= PATIENCE {
                kept.age = PATIENCE;
                released.append(&mut std::mem::take(&mut kept.waiting));
            }
        }
        released
    }

    pub fn bytes(&self) -> usize {
        self.list.iter().map(|kept| kept.field.bytes()).sum()
    }
}

pub(crate) fn plugin(app: &mut App) {
    app.init_resource::<Fields>()
        .register_type::<FlowField>()
        .add_stage(Stage::KeepFields, || timed(keep_fields))
        .add_observer(|added: On<Add<FlowField>>, mut fields: ResMut<Fields>| {
            fields.owners.retain(|owner| owner.0 != added.entity);
            fields.owners.push((added.entity, None));
        });
}

/// Gives each `FlowField` a field for its goals as they are now, and shows all fields the edits.
pub(crate) fn keep_fields(
    mut fields: ResMut<Fields>,
    mut orders: ResMut<Orders>,
    wanted: Query<&FlowField, Allow<Disabled>>,
    units: Units,
    graphs: Res<ProfileGraphs>,
) {
    let Fields { list, owners, version, .. } = &mut *fields;
    owners.retain(|&(owner, _)| wanted.contains(owner));
    for (owner, error) in owners.iter_mut() {
        let resolve = || {
            let (unit, request) =
                units.data.get(*owner).ok().zip(wanted.get(*owner).ok()).ok_or(PathError::UnknownField)?;
            let (locator, request) = (units.locator(), &request.request);
            let goal_map = locator.map(locator.map_of(*owner))?.entity;
            let profile = &graphs.list[graphs.find(unit.profile)?].profile;
            Ok((goal_map, profile, locator.goals(request, goal_map, profile.size())?))
        };
        let resolved = resolve();
        *error = resolved.as_ref().err().copied();
        let Ok((goal_map, profile, goals)) = resolved else { continue };
        match list.iter_mut().find(|kept| kept.owner.is_some_and(|known| known.0 == *owner)) {
            Some(kept) if kept.field.goals == goals && kept.profile == *profile => {
                kept.owner = Some((*owner, goal_map))
            }
            Some(kept) => {
                kept.field.retarget(goals);
                (kept.profile, kept.owner) = (profile.clone(), Some((*owner, goal_map)));
            }
            None => list.push(KeptField {
                field: DistanceField::new(goals),
                profile: profile.clone(),
                owner: Some((*owner, goal_map)),
                age: 0,
                idle_ticks: 0,
                waiting: Vec::new(),
            }),
        }
    }
    list.retain_mut(|kept| {
        (kept.age, kept.idle_ticks) = (kept.age.saturating_add(1), kept.idle_ticks.saturating_add(1));
        let is_wanted =
            kept.owner.map_or(kept.idle_ticks <= PATIENCE, |(owner, _)| owners.contains(&(owner, None)));
        let (true, Ok(graph)) = (is_wanted, graphs.find(Some(&kept.profile))) else {
            orders.tickets.queue.extend(kept.waiting.drain(..));
            *version += 1;
            return false;
        };
        kept.field.note(&graphs.list[graph].graph, &graphs.list[graph].edits);
        true
    });
}
