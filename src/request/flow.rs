//! Flow fields: those that a game asks for, and those that many orders to one goal earn.

use std::hash::BuildHasher;

use bevy::{
    ecs::entity_disabling::Disabled,
    platform::{collections::HashMap, hash::FixedHasher},
    prelude::*,
};

use super::{Goal, Orders, PathError, PathRequest, Station, Step, Views, orders::Ticket, units::Units};
use crate::{
    grid::Site,
    map::{Maps, Place, Profile},
    search::{Destination, Field, Question, Space, Via, Work, work},
    search_mode::Search,
};

/// Keeps the exact cost from every tile to a goal, and the way to go, for a game to read through
/// [`Pathfinder::flow`](crate::Pathfinder::flow). It suits tower defence and roguelike chasing.
///
/// Put it on any entity, with a [`Profile`] and an [`OnMap`](crate::OnMap) if they are needed. It is
/// built within the [`PathBudget`](crate::PathBudget), repaired locally after an edit, and built anew
/// when a goal moves. It takes 12 bytes a tile.
///
/// Orders need none: when many have one goal, the plugin makes a field for them by itself.
#[derive(Component, Clone, Debug, PartialEq, Reflect)]
#[type_path = "bevy_tilepath::request::flow"]
#[component(immutable)]
#[reflect(Component, Debug, PartialEq)]
pub struct FlowField {
    #[entities]
    request: PathRequest,
}

impl FlowField {
    /// Flows to a tile, the tile at a world position, or an entity.
    pub fn to(goal: impl Into<Goal>) -> Self {
        Self::to_any([goal])
    }

    /// Flows from each tile to whichever goal is cheapest to reach from there.
    pub fn to_any(goals: impl IntoIterator<Item = impl Into<Goal>>) -> Self {
        Self { request: PathRequest::to_any(goals) }
    }

    /// Flows to the neighbours of the goals, which may be blocked.
    pub fn adjacent(self) -> Self {
        Self { request: self.request.adjacent() }
    }
}

/// A [`FlowField`] as it stands. Tiles are on its map unless they name another.
#[derive(Clone, Copy)]
pub struct Flow<'a> {
    field: &'a Field,
    space: &'a Space,
    maps: &'a Maps,
    home: Entity,
}

impl Flow<'_> {
    /// Whether it is exact everywhere. While it is being built or repaired, some tiles have no answer,
    /// or an old one.
    pub fn is_ready(&self) -> bool {
        self.field.is_ready()
    }

    /// What the cheapest route from a tile to the goal costs, or `None` if there is no route.
    pub fn cost_from(&self, tile: impl Into<Place>) -> Option<u64> {
        self.field.at(self.space, self.site(tile.into())?).map(|(cost, _)| cost)
    }

    /// The first step of that route, or `None` on the goal too.
    pub fn next_from(&self, tile: impl Into<Place>) -> Option<Step> {
        let first = self.field.at(self.space, self.site(tile.into())?)?.1?;
        let link = match first.via {
            Via::Link(link) => Some(Entity::from_bits(link)),
            Via::Step(_) => None,
        };
        Some(
            Station { link, ..Station::new(first.end, self.maps.kinds()) }
                .step(first.step_cost.into(), self.field.destination.size),
        )
    }

    fn site(&self, place: Place) -> Option<Site> {
        Some(self.maps.get(place.map.unwrap_or(self.home))?.site(place.cell))
    }
}

/// Orders wait at most so many ticks for a shared field, which goes when unused for as long.
const PATIENCE: u32 = 180;
const MOST_SHARED: usize = 4;

pub(crate) struct Kept {
    pub field: Field,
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
    pub list: Vec<Kept>,
    /// Changes whenever a field may have.
    pub version: u64,
    /// What searches have cost since the queue was last short, by the hash of their view and destination.
    spent: HashMap<u64, Work>,
    /// The entities that have a `FlowField`, oldest first, and why each has no field.
    owners: Vec<(Entity, Option<PathError>)>,
}

/// What the fields can do for a question.
pub(super) enum Offer {
    Nothing,
    /// The field at this position has the answer.
    Answer(usize),
    /// The ticket is kept until a field is built.
    Soon,
}

/// What a field would have to lead to, if one could answer the question.
fn destination(question: &Question) -> Option<Destination> {
    let is_plain = question.marks.is_empty()
        && question.max_cost.is_none()
        && question.smoothing.is_none()
        && question.search == Search::Fast;
    is_plain.then(|| Destination {
        goals: question.goals.clone(),
        margin: question.margin,
        size: question.size,
    })
}

impl Fields {
    pub fn flow<'a>(
        &'a self,
        owner: Entity,
        views: &'a Views,
        maps: &'a Maps,
    ) -> Result<Flow<'a>, PathError> {
        let error = self
            .owners
            .iter()
            .find(|known| known.0 == owner)
            .map_or(PathError::UnknownField, |known| known.1.unwrap_or(PathError::MapNotReady));
        let owned = self
            .list
            .iter()
            .find_map(|kept| kept.owner.filter(|known| known.0 == owner).map(|(_, home)| (kept, home)));
        let (kept, home) = owned.ok_or(error)?;
        Ok(Flow {
            field: &kept.field,
            space: &views.list[views.find(Some(&kept.profile))?].space,
            maps,
            home,
        })
    }

    #[cfg(feature = "gizmos")]
    pub fn with_spaces<'a>(&'a self, views: &'a Views) -> impl Iterator<Item = (&'a Field, &'a Space)> {
        self.list
            .iter()
            .filter_map(|kept| Some((&kept.field, &views.list[views.find(Some(&kept.profile)).ok()?].space)))
    }

    pub(super) fn offer(&mut self, ticket: Ticket, question: &Question, profile: &Profile) -> Offer {
        let wanted = destination(question).filter(|_| !self.list.is_empty());
        let serves =
            |kept: &Kept| Some(&kept.field.destination) == wanted.as_ref() && kept.profile == *profile;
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

    /// Counts a search that was made while many orders waited. Once those for one destination have cost
    /// a good part of what a field does, it gets one.
    pub(super) fn count_search(&mut self, question: &Question, view: usize, cost: Work, views: &Views) {
        let Some(destination) = destination(question) else { return };
        let (profile, space) = (&views.list[view].profile, &views.list[view].space);
        let spent = self.spent.entry(FixedHasher.hash_one((view, &destination))).or_default();
        let is_first = *spent == 0;
        *spent += cost;
        let field_cost = || {
            space.boards().iter().map(|board| Work::from(board.grid.open_tiles())).sum::<Work>()
                * (work::EXPAND + work::OPEN)
        };
        if !is_first
            && *spent > field_cost() / 4
            && self.list.iter().filter(|kept| kept.owner.is_none()).count() < MOST_SHARED
            && !self.list.iter().any(|kept| kept.field.destination == destination && kept.profile == *profile)
        {
            let mut field = Field::new(destination);
            field.note(space, &[]);
            self.list.push(Kept {
                field,
                profile: profile.clone(),
                owner: None,
                age: 0,
                idle_ticks: 0,
                waiting: Vec::new(),
            });
        }
    }

    pub(super) fn forget_searches(&mut self) {
        self.spent = default();
    }

    /// Builds and repairs, with equal shares, and returns the tickets that have waited long enough.
    pub(super) fn update(&mut self, views: &Views, work: &mut Work) -> Vec<Ticket> {
        let mut unready = self.list.iter().filter(|kept| !kept.field.is_ready()).count() as Work;
        self.version += unready as u64;
        let mut released = Vec::new();
        for kept in &mut self.list {
            if let Some(view) = views.find(Some(&kept.profile)).ok().filter(|_| !kept.field.is_ready()) {
                let mut share = (*work + unready - 1) / unready;
                *work -= share;
                kept.field.update(&views.list[view].space, &mut share);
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

pub(super) fn plugin(app: &mut App) {
    app.init_resource::<Fields>().register_type::<FlowField>().add_observer(
        |added: On<Add<FlowField>>, mut fields: ResMut<Fields>| {
            fields.owners.retain(|owner| owner.0 != added.entity);
            fields.owners.push((added.entity, None));
        },
    );
}

/// Gives each `FlowField` a field for its goals as they are now, and shows all fields the edits.
pub(crate) fn keep_fields(
    mut fields: ResMut<Fields>,
    mut orders: ResMut<Orders>,
    wanted: Query<&FlowField, Allow<Disabled>>,
    units: Units,
    views: Res<Views>,
) {
    let Fields { list, owners, version, .. } = &mut *fields;
    owners.retain(|&(owner, _)| wanted.contains(owner));
    for (owner, error) in owners.iter_mut() {
        let resolve = || {
            let (unit, request) =
                units.data.get(*owner).ok().zip(wanted.get(*owner).ok()).ok_or(PathError::UnknownField)?;
            let (resolver, request) = (units.resolver(), &request.request);
            let home = resolver.map(unit.map.map(|map| map.0))?.entity;
            let profile = &views.list[views.find(unit.profile)?].profile;
            Ok((
                home,
                profile,
                Destination {
                    goals: resolver.targets(request, home)?,
                    margin: request.margin,
                    size: profile.size(),
                },
            ))
        };
        let resolved = resolve();
        *error = resolved.as_ref().err().copied();
        let Ok((home, profile, destination)) = resolved else { continue };
        match list.iter_mut().find(|kept| kept.owner.is_some_and(|known| known.0 == *owner)) {
            Some(kept) if kept.field.destination == destination && kept.profile == *profile => {
                kept.owner = Some((*owner, home))
            }
            Some(kept) => {
                kept.field.retarget(destination);
                (kept.profile, kept.owner) = (profile.clone(), Some((*owner, home)));
            }
            None => list.push(Kept {
                field: Field::new(destination),
                profile: profile.clone(),
                owner: Some((*owner, home)),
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
        let view = views.find(Some(&kept.profile)).ok().filter(|_| is_wanted).map(|view| &views.list[view]);
        match view {
            Some(view) => kept.field.note(&view.space, &view.edits),
            None => orders.queue.extend(kept.waiting.drain(..)),
        }
        *version += u64::from(view.is_none());
        view.is_some()
    });
}
