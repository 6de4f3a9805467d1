//! One graph for each type of unit, kept in step with the maps.

use bevy::{ecs::entity_disabling::Disabled, platform::collections::HashSet, prelude::*};

use super::{link::DirectedLink, maps::Maps, profile::Profile, state::MapState};
use crate::{
    error::PathError,
    graph::{LinkSpec, NavGraph, NavGrid},
    grid::{Area, Change, MapId},
};

/// The maps as one profile sees them.
pub(crate) struct ProfileGraph {
    pub profile: Profile,
    pub graph: NavGraph,
    /// What has changed since paths were last reviewed.
    pub edits: Vec<(MapId, Change)>,
    is_new: bool,
}

#[derive(Resource, Default)]
pub(crate) struct ProfileGraphs {
    /// The first is that of units without a profile.
    pub list: Vec<ProfileGraph>,
    /// Changes whenever a profile graph goes, and so whenever positions in the list may have.
    pub epoch: u64,
    /// Each profile that units carry, and how many do.
    carried: Vec<(Profile, usize)>,
    carried_changed: bool,
    links: Vec<DirectedLink>,
}

impl ProfileGraphs {
    /// The position of a profile's graph in the list.
    #[inline]
    pub fn find(&self, profile: Option<&Profile>) -> Result<usize, PathError> {
        match profile {
            None if self.list.is_empty() => Err(PathError::MapNotReady),
            None => Ok(0),
            Some(profile) if !profile.is_valid() => Err(PathError::InvalidSize),
            Some(profile) => self
                .list
                .iter()
                .position(|profile_graph| profile_graph.profile == *profile)
                .ok_or(PathError::UnknownProfile),
        }
    }

    pub fn indices_ready(&self) -> bool {
        self.list.iter().all(|profile_graph| profile_graph.graph.indices_ready())
    }

    /// The number of nodes that a searcher needs for the largest profile graph.
    pub fn most_nodes(&self) -> usize {
        self.list.iter().map(|profile_graph| profile_graph.graph.node_count()).max().unwrap_or(0)
    }

    fn choose_profiles(&mut self, maps: &Maps) {
        let plain = Profile::default();
        let declared = maps.list.iter().flat_map(|map| &map.settings.profiles);
        let wanted =
            [&plain].into_iter().chain(declared).chain(self.carried.iter().map(|(profile, _)| profile));
        let before = self.list.len();
        self.list.retain(|profile_graph| wanted.clone().any(|profile| *profile == profile_graph.profile));
        self.epoch += u64::from(self.list.len() != before);
        for profile in wanted.filter(|profile| profile.is_valid()) {
            if !self.list.iter().any(|profile_graph| profile_graph.profile == *profile) {
                self.list.push(ProfileGraph {
                    profile: profile.clone(),
                    graph: default(),
                    edits: Vec::new(),
                    is_new: true,
                });
            }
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
    let ProfileGraphs { carried, carried_changed, .. } = &mut *graphs;
    let position = carried.iter().position(|(known, _)| known == profile).unwrap_or_else(|| {
        carried.push((profile.clone(), 0));
        *carried_changed = true;
        carried.len() - 1
    });
    carried[position].1 = carried[position].1.saturating_add_signed(CHANGE);
    if carried[position].1 == 0 {
        carried.remove(position);
        *carried_changed = true;
    }
}

pub(crate) fn update_graphs(mut maps: ResMut<Maps>, mut graphs: ResMut<ProfileGraphs>) {
    if std::mem::take(&mut graphs.carried_changed) || maps.rearranged || graphs.list.is_empty() {
        graphs.choose_profiles(&maps);
    }
    let mut link_edits = Vec::new();
    if std::mem::take(&mut maps.relinked) && graphs.links != maps.links {
        link_edits = differences(&graphs.links, &maps.links);
        graphs.links.clone_from(&maps.links);
    }
    for profile_graph in &mut graphs.list {
        let rebuilt =
            match std::mem::take(&mut profile_graph.is_new) || maps.rearranged || !link_edits.is_empty() {
                true => profile_graph.arrange_nav_grids(&maps, !link_edits.is_empty()),
                false => Vec::new(),
            };
        profile_graph.edits.extend(&link_edits);
        for map in maps.list.iter().filter(|map| !map.dirty.is_empty()) {
            profile_graph.write_dirty(map, &rebuilt);
        }
        profile_graph.graph.settle();
    }
    for map in &mut maps.list {
        map.dirty = Vec::new();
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

impl ProfileGraph {
    /// Gives each of the grid bounds of each map a nav grid. Returns the positions of those that are new.
    fn arrange_nav_grids(&mut self, maps: &Maps, relinked: bool) -> Vec<usize> {
        let grid_bounds =
            maps.list.iter().flat_map(|map| map.grid_bounds.iter().map(move |&bounds| (map, bounds)));
        let serves = |nav_grid: &NavGrid, (map, bounds): (&MapState, Area)| {
            (nav_grid.map, nav_grid.grid.area, nav_grid.grid.rules, nav_grid.has_landmarks())
                == (map.entity.into(), bounds, map.rules(), map.settings.landmarks)
        };
        let nav_grids = self.graph.nav_grids();
        if !relinked
            && nav_grids.len() == grid_bounds.clone().count()
            && nav_grids.iter().zip(grid_bounds.clone()).all(|(nav_grid, bounds)| serves(nav_grid, bounds))
        {
            return Vec::new();
        }
        let link = |link: &DirectedLink| LinkSpec {
            id: link.link.to_bits(),
            from: link.from,
            to: link.to,
            cost: link.cost,
        };
        let mut new = Vec::new();
        let change_nav_grids = |nav_grids: &mut Vec<NavGrid>| {
            let mut old = std::mem::take(nav_grids);
            // Dropping these first keeps the peak of memory down.
            for gone in
                old.extract_if(.., |nav_grid| !grid_bounds.clone().any(|bounds| serves(nav_grid, bounds)))
            {
                let dirty = maps
                    .get(gone.map.entity())
                    .map_or(std::slice::from_ref(&gone.grid.area), |map| &map.dirty);
                self.edits.extend(dirty.iter().map(|&area| (gone.map, Change::anything(area))));
            }
            for (map, bounds) in grid_bounds {
                let kept = old
                    .iter()
                    .position(|nav_grid| serves(nav_grid, (map, bounds)))
                    .map(|position| old.swap_remove(position));
                new.extend(kept.is_none().then_some(nav_grids.len()));
                nav_grids.push(kept.unwrap_or_else(|| {
                    NavGrid::new(map.entity.into(), bounds, map.rules(), map.settings.landmarks)
                }));
            }
        };
        self.graph.rearrange(change_nav_grids, &maps.links.iter().map(link).collect::<Vec<_>>());
        for &nav_grid in &new {
            let (map, area) =
                (self.graph.nav_grids()[nav_grid].map, self.graph.nav_grids()[nav_grid].grid.area);
            if let Some(map) = maps.get(map.entity()) {
                self.graph.write(nav_grid, area, &map.read(area, &self.profile));
                self.edits.extend(map.dirty.iter().map(|&area| (map.entity.into(), Change::anything(area))));
            }
        }
        new
    }

    fn write_dirty(&mut self, map: &MapState, up_to_date: &[usize]) {
        let (id, body) = (MapId::from(map.entity), map.body(self.profile.size()));
        for nav_grid in (0..self.graph.nav_grids().len()).filter(|nav_grid| !up_to_date.contains(nav_grid)) {
            let (owner, bounds) =
                (self.graph.nav_grids()[nav_grid].map, self.graph.nav_grids()[nav_grid].grid.area);
            if owner != id {
                continue;
            }
            for area in map.dirty.iter().filter_map(|&area| body.places_over(area).overlap(bounds)) {
                let change = self.graph.write(nav_grid, area, &map.read(area, &self.profile));
                self.edits.extend(change.map(|change| (id, change)));
            }
        }
    }
}
