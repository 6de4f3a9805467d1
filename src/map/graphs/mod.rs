//! One graph for each type of unit. Types that come to the same costs on the game's maps share one.

mod profile_graph;

use std::{
    collections::BTreeMap,
    sync::{Arc, Mutex, PoisonError},
};

use bevy::{ecs::entity_disabling::Disabled, platform::collections::HashSet, prelude::*};

use super::{
    link::DirectedLink,
    maps::Maps,
    profile::{Profile, TerrainSet},
};
use crate::{
    error::PathError,
    graph::{NavGraph, Work, work},
    grid::{Area, Change, MapId},
};
pub(crate) use profile_graph::ProfileGraph;

/// A graph that nothing uses is kept for so many ticks, since buffs come and go.
const KEPT_FOR: u32 = 600;
const MOST_UNUSED: usize = 4;

#[derive(Resource, Default)]
pub(crate) struct ProfileGraphs {
    /// The first is that of units without a profile.
    pub list: Vec<ProfileGraph>,
    /// Changes whenever a profile may be found at another position in the list.
    pub epoch: u64,
    /// The position of the graph of each profile that a unit carries or a map declares.
    positions: BTreeMap<Profile, usize>,
    /// Each profile that units carry, and how many do.
    carried: BTreeMap<Profile, usize>,
    carried_changed: bool,
    graphs_made: u64,
    links: Vec<DirectedLink>,
    /// The graphs that immediate queries have had to build. Orders never use them, so that a query changes nothing.
    borrowed: Mutex<Vec<Borrowed>>,
}

struct Borrowed {
    graph: Arc<ProfileGraph>,
    idle_ticks: u32,
}

impl ProfileGraphs {
    /// The position of a profile's graph in the list, once it is built.
    #[inline]
    pub fn find(&self, profile: Option<&Profile>) -> Result<usize, PathError> {
        let position = match profile {
            None => 0,
            Some(profile) if !profile.is_valid() => return Err(PathError::InvalidSize),
            Some(profile) => *self.positions.get(profile).ok_or(PathError::MapNotReady)?,
        };
        self.list
            .get(position)
            .is_some_and(ProfileGraph::is_built)
            .then_some(position)
            .ok_or(PathError::MapNotReady)
    }

    /// The same, or until it is built any graph of the profile's size. That is enough to hold a unit's tiles by.
    pub fn find_or_stand_in(&self, profile: Option<&Profile>) -> Option<usize> {
        let is_fit = |graph: &ProfileGraph| {
            graph.is_built() && graph.profile.size() == profile.map_or(1, Profile::size)
        };
        self.find(profile).ok().or_else(|| self.list.iter().position(is_fit))
    }

    /// Calls `task` with a graph for any profile. One that the list lacks is built now, and kept for a while.
    #[inline]
    pub fn with_graph<T>(
        &self,
        profile: Option<&Profile>,
        maps: &Maps,
        task: impl FnOnce(&ProfileGraph) -> Result<T, PathError>,
    ) -> Result<T, PathError> {
        let borrowed;
        task(match (self.find(profile), profile) {
            (Ok(position), _) => &self.list[position],
            (Err(PathError::MapNotReady), Some(profile)) => {
                match self.list.iter().find(|graph| graph.is_built() && graph.serves(profile, maps)) {
                    Some(graph) => graph,
                    None => {
                        borrowed = self.borrow(profile, maps);
                        &borrowed
                    }
                }
            }
            (Err(error), _) => return Err(error),
        })
    }

    fn borrow(&self, profile: &Profile, maps: &Maps) -> Arc<ProfileGraph> {
        let mut borrowed = self.borrowed.lock().unwrap_or_else(PoisonError::into_inner);
        if let Some(known) = borrowed.iter_mut().find(|known| known.graph.serves(profile, maps)) {
            known.idle_ticks = 0;
            return known.graph.clone();
        }
        let mut graph = ProfileGraph::new(profile.clone(), u64::MAX, maps);
        graph.build(maps, &mut [], &mut { work::UNLIMITED });
        graph.graph.repair_indices(&mut { work::UNLIMITED });
        let graph = Arc::new(graph);
        borrowed.sort_by_key(|known| known.idle_ticks);
        borrowed.truncate(2 * MOST_UNUSED);
        borrowed.push(Borrowed { graph: graph.clone(), idle_ticks: 0 });
        graph
    }

    /// The graphs that are built and in use, which are the ones that are worth indices.
    pub fn active(&mut self) -> impl Iterator<Item = &mut NavGraph> {
        self.list
            .iter_mut()
            .filter(|graph| graph.is_built() && graph.idle_ticks == 0)
            .map(|graph| &mut graph.graph)
    }

    /// Whether some unit may go by an overlay.
    pub fn has_overlays(&self) -> bool {
        self.list.iter().any(|graph| !graph.profile.overlays().is_empty())
    }

    pub fn indices_ready(&self) -> bool {
        self.list.iter().all(|graph| graph.idle_ticks > 0 || graph.is_built() && graph.graph.indices_ready())
    }

    /// The number of nodes that a searcher needs for the largest graph.
    pub fn most_nodes(&self) -> usize {
        self.list.iter().map(|graph| graph.graph.node_count()).max().unwrap_or(0)
    }

    pub fn bytes(&self) -> usize {
        let borrowed = self.borrowed.lock().unwrap_or_else(PoisonError::into_inner);
        self.list
            .iter()
            .chain(borrowed.iter().map(|known| &*known.graph))
            .map(|graph| graph.graph.bytes())
            .sum()
    }

    /// Builds new graphs for as long as `work` lasts, and drops those that have long been unused. Call once a tick.
    pub fn maintain(&mut self, maps: &Maps, work: &mut Work) {
        for graph in &mut self.list {
            graph.idle_ticks += u32::from(graph.idle_ticks > 0);
            if !graph.is_built() && graph.idle_ticks == 0 {
                // Each band outdates jumps in the one before.
                graph.graph.repair_indices(work);
                graph.build(maps, &mut [], work);
                self.epoch += u64::from(graph.is_built());
            }
        }
        if self.list.iter().any(|graph| graph.idle_ticks > KEPT_FOR) {
            self.choose_graphs(maps, false);
        }
        self.borrowed.get_mut().unwrap_or_else(PoisonError::into_inner).retain_mut(|known| {
            known.idle_ticks += 1;
            known.idle_ticks <= KEPT_FOR
        });
    }

    /// Gives each profile that is wanted a graph. A new one is built within the budget, unless `is_loading`.
    fn choose_graphs(&mut self, maps: &Maps, is_loading: bool) {
        let mut unused: Vec<_> =
            self.list.iter().map(|graph| graph.idle_ticks).filter(|&ticks| ticks > 0).collect();
        unused.sort_unstable();
        let longest = unused.get(MOST_UNUSED).map_or(KEPT_FOR, |&ticks| ticks - 1).min(KEPT_FOR);
        let (count, old) = (self.list.len(), std::mem::take(&mut self.positions));
        let old_ids: Vec<u64> = self.list.iter().map(|graph| graph.id).collect();
        self.list.retain(|graph| graph.idle_ticks <= longest);
        self.epoch += u64::from(self.list.len() != count);
        self.list.iter_mut().skip(1).for_each(|graph| graph.idle_ticks = graph.idle_ticks.max(1));

        let declared = maps.list.iter().flat_map(|map| &map.settings.profiles);
        let mut wanted: Vec<_> =
            declared.chain(self.carried.keys()).filter(|profile| profile.is_valid()).collect();
        // The order of the graphs must not depend on entity ids.
        let age = |overlay: &Entity| {
            let age = maps.overlays.iter().position(|known| known == overlay);
            if age.is_none() {
                warn_once!("A Profile names {overlay} as an overlay, but that has no Overlay.");
            }
            age
        };
        wanted.sort_by_cached_key(|profile| profile.overlays().iter().map(age).collect::<Vec<_>>());
        for profile in wanted {
            let position =
                self.list.iter().position(|graph| graph.serves(profile, maps)).unwrap_or_else(|| {
                    self.graphs_made += 1;
                    self.list.push(ProfileGraph::new(profile.clone(), self.graphs_made, maps));
                    self.list.len() - 1
                });
            let graph = &mut self.list[position];
            graph.idle_ticks = 0;
            if is_loading {
                graph.build(maps, &mut [], &mut { work::UNLIMITED });
            }
            // The paths of units that change graphs are all reviewed.
            if old.get(profile).is_some_and(|&known| old_ids[known] != graph.id) {
                let grids = graph.graph.nav_grids().iter();
                graph
                    .edits
                    .extend(grids.map(|nav_grid| (nav_grid.map, Change::anything(nav_grid.grid.area))));
                self.epoch += 1;
            }
            self.positions.insert(profile.clone(), position);
        }
    }
}

pub(super) fn plugin(app: &mut App) {
    app.init_resource::<ProfileGraphs>()
        .add_observer(count_carriers::<Insert<Profile>, 1>)
        .add_observer(count_carriers::<Discard<Profile>, -1>);
}

fn count_carriers<E: EventPattern<Event: EntityEvent>, const CHANGE: isize>(
    event: On<E>,
    profiles: Query<&Profile, Allow<Disabled>>,
    mut graphs: ResMut<ProfileGraphs>,
) {
    let Ok(profile) = profiles.get(event.event_target()) else { return };
    let before = graphs.carried.get(profile).copied().unwrap_or(0);
    let count = before.saturating_add_signed(CHANGE);
    graphs.carried_changed |= before == 0 || count == 0;
    match graphs.carried.get_mut(profile) {
        _ if count == 0 => _ = graphs.carried.remove(profile),
        Some(known) => *known = count,
        None => _ = graphs.carried.insert(profile.clone(), count),
    }
}

pub(crate) fn update_graphs(mut maps: ResMut<Maps>, graphs: ResMut<ProfileGraphs>) {
    let graphs = graphs.into_inner();
    let mut link_edits = Vec::new();
    if std::mem::take(&mut maps.relinked) && graphs.links != maps.links {
        link_edits = differences(&graphs.links, &maps.links);
        graphs.links.clone_from(&maps.links);
    }
    let (mut is_loading, mut has_new_terrain) = (false, false);
    if graphs.list.is_empty()
        || maps.rearranged
        || !link_edits.is_empty()
        || maps.list.iter().any(|map| !map.dirty.is_empty() || !map.dirty_overlays.is_empty())
    {
        let mut terrains: Vec<TerrainSet> = maps.list.iter().map(|map| map.terrains).collect();
        if graphs.list.is_empty() {
            graphs.list.push(ProfileGraph::new(default(), 0, &default()));
        }
        graphs.list.iter_mut().for_each(|graph| graph.update(&maps, &link_edits, &mut terrains));
        for known in graphs.borrowed.get_mut().unwrap_or_else(PoisonError::into_inner) {
            if let Some(graph) = Arc::get_mut(&mut known.graph) {
                graph.update(&maps, &link_edits, &mut []);
                graph.graph.repair_indices(&mut { work::UNLIMITED });
                graph.edits.clear();
            }
        }
        for (map, terrains) in maps.list.iter_mut().zip(terrains) {
            has_new_terrain |= std::mem::replace(&mut map.terrains, terrains) != terrains;
            map.dirty_overlays = Vec::new();
            // Reading a whole map is outside the budget anyway.
            let edited: u64 = std::mem::take(&mut map.dirty).iter().map(|area| area.count()).sum();
            is_loading |= 2 * edited > map.grid_bounds.iter().map(|bounds| bounds.count()).sum();
        }
    }
    if std::mem::take(&mut graphs.carried_changed) || maps.rearranged || has_new_terrain {
        graphs.choose_graphs(&maps, is_loading);
    }
}

/// An edit at the entrance of each link that came or went.
fn differences(old: &[DirectedLink], new: &[DirectedLink]) -> Vec<(MapId, Change)> {
    let only_in = |these: &[DirectedLink], those: &[DirectedLink], eased: bool| {
        let those: HashSet<_> = those.iter().collect();
        let edit = |link: &DirectedLink| {
            (
                link.from.map,
                Change { area: Area::point(link.from.point), eased, hindered: !eased, rewired: true },
            )
        };
        these.iter().filter(|link| !those.contains(link)).map(edit).collect::<Vec<_>>()
    };
    [only_in(old, new, false), only_in(new, old, true)].concat()
}
