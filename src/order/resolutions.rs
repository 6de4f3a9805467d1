//! Long lists of goals and rules, resolved once for all the orders that share them.

use bevy::{
    ecs::{
        entity::{EntityHashMap, EntityHashSet},
        entity_disabling::Disabled,
    },
    platform::collections::HashMap,
    prelude::*,
};
use bevy_ecs_tilemap::tiles::TilePos;
use smallvec::SmallVec;

use super::{
    request::{Goal, PathRequest},
    resolve::{FoundTargets, check_count},
    rules::QueryRules,
};
use crate::{
    error::PathError,
    graph::{QueryFilter, Work, work},
    map::{Footprint, Locator, Maps, OnMap, Placements, Profile, Status, lineage},
    schedule::WorkLeft,
    search::{GoalSet, Margin, Target, TargetList},
    shared_list::SharedList,
};

/// A list of up to so many is resolved anew each time, which takes no longer than finding it here.
const SHORT: usize = 4;
/// A list that nothing has asked for in so many ticks is dropped.
const KEPT_FOR: u32 = 300;
/// In place of a goal's number, for an ancestor of any of them.
const ALL: usize = usize::MAX;

/// The address of a list, the map of its tiles, the size of the unit and its margin.
type Key = (usize, Entity, u8, Margin);

struct SharedGoals {
    /// It keeps the list alive, so that no other gets its address.
    request: PathRequest,
    progress: Progress,
    /// The goals whose tiles depend on each entity.
    watched: EntityHashMap<SmallVec<usize, 1>>,
    /// Those of them that are tiles, which no change scan covers.
    tiles: Vec<Entity>,
    idle_ticks: u32,
}

enum Progress {
    /// With the watched entities that have moved meanwhile.
    Resolving(FoundTargets, Vec<Entity>),
    Resolved(Result<GoalSet, PathError>),
}

struct SharedFilter {
    /// As [`SharedGoals::request`].
    rules: QueryRules,
    filter: QueryFilter,
    /// How many of the rules are in it.
    added: usize,
    idle_ticks: u32,
}

#[derive(Resource, Default)]
pub(crate) struct Resolutions {
    goals: HashMap<Key, SharedGoals>,
    filters: HashMap<Key, SharedFilter>,
    /// The last long lists that were seen, so that equal ones that were not cloned are shared too.
    last: (SharedList<Goal>, QueryRules),
    /// How often the maps had been arranged, and how many were ready, when all this was resolved.
    maps: (u64, usize),
    /// That has changed on this tick. It may on every one, so a list that was begun now might never be finished.
    is_rearranged: bool,
    /// Entities that have lost something that said where they are.
    stripped: Vec<Entity>,
}

impl Resolutions {
    /// A copy of a request that shares its lists with the last equal ones.
    pub fn intern(&mut self, request: &PathRequest) -> PathRequest {
        let mut request = request.clone();
        if request.goals.len() > SHORT {
            share(&mut request.goals, &mut self.last.0);
        }
        if request.rules.tiles.len() > SHORT {
            share(&mut request.rules.tiles, &mut self.last.1.tiles);
        }
        request
    }

    /// The tiles of a request's goals as they are now.
    pub fn goals(
        &mut self,
        request: &PathRequest,
        goal_map: Entity,
        size: u8,
        locator: Locator,
    ) -> Result<GoalSet, PathError> {
        self.goals_within(request, goal_map, size, locator, &mut { work::UNLIMITED })
            .unwrap_or(Err(PathError::MapNotReady))
    }

    /// The same, or `None` when `work` runs out. The next call goes on from there.
    pub fn goals_within(
        &mut self,
        request: &PathRequest,
        goal_map: Entity,
        size: u8,
        locator: Locator,
        work: &mut Work,
    ) -> Option<Result<GoalSet, PathError>> {
        if request.goals.len() <= SHORT {
            return Some(locator.goals(request, goal_map, size));
        }
        let key = (request.goals.as_ptr().addr(), goal_map, size, request.margin);
        let shared = self.goals.entry(key).or_insert_with(|| SharedGoals {
            request: request.clone(),
            progress: Progress::Resolving(default(), Vec::new()),
            watched: default(),
            tiles: Vec::new(),
            idle_ticks: 0,
        });
        shared.idle_ticks = 0;
        shared.resolve(&key, !self.is_rearranged, locator, work)
    }

    /// What rules mean for a unit of `size`.
    pub fn filter(
        &mut self,
        rules: &QueryRules,
        goal_map: Entity,
        size: u8,
        locator: Locator,
    ) -> QueryFilter {
        self.filter_within(rules, goal_map, size, locator, &mut { work::UNLIMITED }).unwrap_or_default()
    }

    /// The same, or `None` when `work` runs out. The next call goes on from there.
    pub fn filter_within(
        &mut self,
        rules: &QueryRules,
        goal_map: Entity,
        size: u8,
        locator: Locator,
        work: &mut Work,
    ) -> Option<QueryFilter> {
        if rules.tiles.len() <= SHORT {
            return Some(locator.filter(rules, goal_map, size));
        }
        let key = (rules.tiles.as_ptr().addr(), goal_map, size, Margin::Exact);
        let new = || SharedFilter { rules: rules.clone(), filter: default(), added: 0, idle_ticks: 0 };
        let shared = self.filters.entry(key).or_insert_with(new);
        shared.idle_ticks = 0;
        while let Some(tile) = shared.rules.tiles.get(shared.added) {
            (*work > 0 || self.is_rearranged).then_some(())?;
            *work -= work::RESOLVE * (1 + Work::from(size).pow(2));
            locator.add_rule(&mut shared.filter, tile, goal_map, size);
            shared.added += 1;
        }
        Some(shared.filter.clone())
    }
}

fn share<T: Clone + PartialEq>(list: &mut SharedList<T>, last: &mut SharedList<T>) {
    if list == last { *list = last.clone() } else { *last = list.clone() }
}

impl SharedGoals {
    fn resolve(
        &mut self,
        key: &Key,
        may_pause: bool,
        locator: Locator,
        work: &mut Work,
    ) -> Option<Result<GoalSet, PathError>> {
        let &(_, goal_map, size, margin) = key;
        loop {
            let (found, moved) = match &mut self.progress {
                Progress::Resolved(resolved) => return Some(resolved.clone()),
                Progress::Resolving(..) if may_pause && *work <= 0 => return None,
                Progress::Resolving(found, moved) => (found, moved),
            };
            *work -= work::RESOLVE;
            let resolved = match found.add_next(&self.request, goal_map, size, &locator) {
                Ok(Some(goal)) => {
                    self.watch(goal, locator, work);
                    continue;
                }
                Ok(None) => std::mem::take(found).finish(margin, size),
                Err(error) => Err(error),
            };
            let moved = std::mem::take(moved);
            self.progress = Progress::Resolved(resolved);
            self.follow(key, moved, locator, work);
        }
    }

    fn watch(&mut self, goal: usize, locator: Locator, work: &mut Work) {
        let Goal::Entity(entity) = self.request.goals[goal] else { return };
        if self.watched.is_empty() {
            // Growing a large table cannot be sliced.
            self.watched.reserve(self.request.goals.len());
        }
        for (depth, entity) in lineage(entity, locator.relations).enumerate() {
            *work -= work::WATCH;
            let (goals, goal) =
                (self.watched.entry(entity).or_default(), if depth == 0 { goal } else { ALL });
            if !goals.contains(&goal) {
                goals.push(goal);
                self.tiles.extend((depth == 0 && locator.maps.is_tile(entity)).then_some(entity));
            }
        }
    }

    /// Resolves the goals again that depend on some entities.
    fn follow(
        &mut self,
        &(_, goal_map, size, margin): &Key,
        mut moved: Vec<Entity>,
        locator: Locator,
        work: &mut Work,
    ) {
        moved.retain(|entity| self.watched.contains_key(entity));
        let resolved = match &mut self.progress {
            Progress::Resolving(_, earlier) => return earlier.append(&mut moved),
            Progress::Resolved(resolved) => resolved,
        };
        let mut goals: Vec<usize> = moved.iter().flat_map(|entity| &self.watched[entity]).copied().collect();
        goals.sort_unstable();
        goals.dedup();
        let Some(&last) = goals.last() else { return };
        let changed = |old: &GoalSet| {
            let mut changes = Vec::new();
            for &goal in &goals {
                let mut new = TargetList::new();
                _ = locator.for_each_target(self.request.goals[goal], margin, goal_map, size, |site| {
                    new.push(Target { site, goal })
                });
                changes.extend((*old.targets.of_goal(goal) != new[..]).then_some((goal, new)));
            }
            let targets =
                if changes.is_empty() { old.targets.clone() } else { old.targets.with_changes(&changes) };
            (!targets.is_empty())
                .then(|| check_count(targets.len(), margin).map(|()| GoalSet { targets, margin, size }))
        };
        let patched = if last == ALL { None } else { resolved.as_ref().ok().and_then(changed) };
        let new = patched.unwrap_or_else(|| locator.goals(&self.request, goal_map, size));
        if new != *resolved {
            *work -= work::COPY * self.request.goals.len() as Work;
            *resolved = new;
        }
        goals.into_iter().filter(|&goal| goal != ALL).for_each(|goal| self.watch(goal, locator, work));
    }
}

type Placing = (Transform, Footprint, OnMap, ChildOf, Profile, TilePos);
type Moved = Or<(Changed<Transform>, Changed<Footprint>, Changed<OnMap>, Changed<ChildOf>, Changed<Profile>)>;

pub(super) fn note_removal(removed: On<Remove<Placing>>, mut resolutions: ResMut<Resolutions>) {
    if !resolutions.goals.is_empty() {
        resolutions.stripped.push(removed.entity);
    }
}

/// Brings the shared lists up to date with the entities that they name.
pub(super) fn follow_entities(
    resolutions: ResMut<Resolutions>,
    mut work: ResMut<WorkLeft>,
    maps: Res<Maps>,
    placements: Placements,
    moved: Query<Entity, (Moved, Allow<Disabled>)>,
    moved_tiles: Query<(), (Changed<TilePos>, Allow<Disabled>)>,
) {
    let Resolutions { goals, filters, last, maps: known_maps, is_rearranged, stripped } =
        resolutions.into_inner();
    let now = (maps.arrangements, maps.list.iter().filter(|map| map.status == Status::Ready).count());
    *is_rearranged = std::mem::replace(known_maps, now) != now;
    let oldest = if *is_rearranged { 0 } else { KEPT_FOR };
    let is_fresh = |idle_ticks: &mut u32| {
        *idle_ticks += 1;
        *idle_ticks <= oldest
    };
    goals.retain(|_, shared| is_fresh(&mut shared.idle_ticks));
    filters.retain(|_, shared| is_fresh(&mut shared.idle_ticks));
    let stripped = std::mem::take(stripped);
    *last = default();
    if goals.values().all(|shared| shared.watched.is_empty()) {
        return;
    }
    let moved: EntityHashSet = moved.iter().chain(stripped).collect();
    for (key, shared) in goals {
        let mut changed: Vec<Entity> =
            shared.tiles.iter().copied().filter(|&tile| moved_tiles.contains(tile)).collect();
        match shared.watched.len() < moved.len() {
            true => changed.extend(shared.watched.keys().filter(|entity| moved.contains(*entity))),
            false => changed.extend(&moved),
        }
        shared.follow(key, changed, placements.on(&maps), &mut work.0);
    }
}
