//! The maps as one profile sees them, kept in step with their edits.

use bevy::prelude::*;
use smallvec::SmallVec;

use crate::{
    graph::{LinkSpec, NavGraph, NavGrid, Work, work},
    grid::{Area, Change, MapId},
    map::{
        ground::Surface,
        link::DirectedLink,
        maps::Maps,
        profile::{Profile, TerrainSet},
        state::MapState,
    },
};

/// A new graph is read in bands of about so many tiles.
const BAND: i32 = 1 << 13;

pub(crate) struct ProfileGraph {
    /// One of the profiles that it serves.
    pub profile: Profile,
    pub graph: NavGraph,
    /// Tells it from every other graph that there has been.
    pub id: u64,
    /// What has changed since paths were last reviewed.
    pub edits: Vec<(MapId, Change)>,
    /// The parts that are yet to be read. Nothing may search it until there are none.
    unread: Vec<(MapId, Area)>,
    /// For how many ticks no unit has carried it, and no map declared it.
    pub idle_ticks: u32,
}

impl ProfileGraph {
    /// A graph with grids and links, whose tiles are yet to be [read](Self::build).
    pub fn new(profile: Profile, id: u64, maps: &Maps) -> Self {
        let mut new =
            Self { profile, graph: default(), id, edits: Vec::new(), unread: Vec::new(), idle_ticks: 0 };
        new.arrange(maps, true);
        new
    }

    pub fn is_built(&self) -> bool {
        self.unread.is_empty()
    }

    /// Whether `profile` has this graph's size and overlays, and its costs on every terrain that the maps have.
    pub fn serves(&self, profile: &Profile, maps: &Maps) -> bool {
        (profile.size(), profile.overlays()) == (self.profile.size(), self.profile.overlays())
            && maps.list.iter().all(|map| {
                let [own, other] =
                    [&self.profile, profile].map(|profile| profile.prices(&map.settings.terrains));
                let [own_edges, other_edges] =
                    [&self.profile, profile].map(|profile| map.edge_prices(profile));
                let costs_the_same = |terrain| {
                    own(Surface { cost: 1, terrain }) == other(Surface { cost: 1, terrain })
                        && own_edges.crossing(terrain) == other_edges.crossing(terrain)
                };
                let mut transitions = own_edges.transitions().chain(other_edges.transitions());
                map.terrains.iter().all(costs_the_same)
                    && transitions.all(|(from, to)| {
                        own_edges.transition(from, to) == other_edges.transition(from, to)
                            || !(map.terrains.has(from) && map.terrains.has(to))
                    })
            })
    }

    /// Reads tiles for as long as `work` lasts. `terrains` has a set for each map, or is empty.
    pub fn build(&mut self, maps: &Maps, terrains: &mut [TerrainSet], work: &mut Work) {
        while *work > 0
            && let Some((id, area)) = self.unread.pop()
        {
            let Some(number) = maps.list.iter().position(|map| map.entity == id.entity()) else { continue };
            let affordable =
                (*work / work::BUILD / Work::from(area.size().x)).min(area.size().y.into()) as i32;
            let split = area.min.y + affordable.max(BAND / area.size().x).max(1);
            if split <= area.max.y {
                self.unread.push((id, Area { min: area.min.with_y(split), ..area }));
            }
            let band = Area { max: area.max.with_y(area.max.y.min(split - 1)), ..area };
            *work -= work::BUILD * band.count() as Work;
            self.write(&maps.list[number], band, false, terrains.get_mut(number).unwrap_or(&mut default()));
        }
        self.graph.settle();
    }

    /// Follows what has changed in the maps. A grid that is new to a built graph is read at once.
    pub fn update(&mut self, maps: &Maps, link_edits: &[(MapId, Change)], terrains: &mut [TerrainSet]) {
        let was_built = self.is_built();
        if maps.rearranged || !link_edits.is_empty() {
            self.arrange(maps, !link_edits.is_empty());
        }
        self.edits.extend(link_edits);
        for (number, map) in maps.list.iter().enumerate() {
            let (id, body) = (MapId::from(map.entity), map.body(self.profile.size()));
            let overlaid =
                map.dirty_overlays.iter().filter(|(overlay, _)| self.profile.overlays().contains(overlay));
            let overlaid: Vec<_> = overlaid.map(|&(_, area)| (area, true)).collect();
            for (dirty, is_overlay) in map.dirty.iter().map(|&area| (area, false)).chain(overlaid) {
                let area = body.places_over(dirty);
                let is_unread = |&(other, unread): &(MapId, Area)| other == id && unread.covers(dirty);
                if was_built && self.unread.iter().any(is_unread) {
                    self.edits.push((id, Change::anything(area)));
                } else {
                    let changes =
                        self.write(map, area, is_overlay, terrains.get_mut(number).unwrap_or(&mut default()));
                    // An edit beside the seam matters to steps on its far side.
                    let wrap = &map.transform.wrap;
                    let images = |change: Change| {
                        let areas = wrap.shifts().map(move |shift| change.area.shifted(shift));
                        areas
                            .filter(|area| wrap.meets_map(area.grown(2)))
                            .map(move |area| (id, Change { area, ..change }))
                    };
                    self.edits.extend(changes.into_iter().flat_map(images));
                }
            }
        }
        self.build(maps, terrains, &mut if was_built { work::UNLIMITED } else { 0 });
    }

    /// Reads the places of `area` into each grid that has some of them. `is_overlay` says that only an overlay has changed.
    fn write(
        &mut self,
        map: &MapState,
        area: Area,
        is_overlay: bool,
        terrains: &mut TerrainSet,
    ) -> SmallVec<Change, 1> {
        let (profile, wrap, mut changes) = (&self.profile, &map.transform.wrap, SmallVec::new());
        for number in 0..self.graph.nav_grids().len() {
            let nav_grid @ &NavGrid { map: id, body, .. } = &self.graph.nav_grids()[number];
            if id.entity() != map.entity {
                continue;
            }
            let bounds = nav_grid.grid.area;
            let has_tolls = nav_grid.grid.has_tolls() || map.has_tolls(profile);
            let reads_sight = !is_overlay && (nav_grid.has_own_sight() || map.has_own_sight(profile));
            for places in wrap.images_in(area, bounds).filter(|&places| wrap.meets_map(places)) {
                let under = body.tiles_under(places);
                let tiles = map.read(under, profile, terrains);
                changes.extend(self.graph.edit(number, |nav_grid| nav_grid.write(places, &tiles)));
                if reads_sight {
                    let tiles = map.read_sight(under, profile);
                    changes.extend(self.graph.edit(number, |nav_grid| nav_grid.write_sight(places, &tiles)));
                }
            }
            for places in
                wrap.images_in(area.grown(1), bounds).filter(|&places| has_tolls && wrap.meets_map(places))
            {
                let tolls = map.read_tolls(places, body, profile);
                changes.extend(self.graph.edit(number, |nav_grid| nav_grid.write_tolls(places, &tolls)));
            }
        }
        changes
    }

    /// Gives each of the grid bounds of each map a nav grid. Those that are new are left unread.
    fn arrange(&mut self, maps: &Maps, relinked: bool) {
        let wanted =
            maps.list.iter().flat_map(|map| map.grid_bounds.iter().map(move |&bounds| (map, bounds)));
        let serves = |nav_grid: &NavGrid, (map, bounds): (&MapState, Area)| {
            (nav_grid.map, nav_grid.grid.area, nav_grid.grid.rules, nav_grid.has_landmarks())
                == (map.entity.into(), bounds, map.rules(), map.settings.has_landmarks())
        };
        let nav_grids = self.graph.nav_grids();
        if !relinked
            && nav_grids.len() == wanted.clone().count()
            && nav_grids.iter().zip(wanted.clone()).all(|(nav_grid, bounds)| serves(nav_grid, bounds))
        {
            return;
        }
        let change_nav_grids = |nav_grids: &mut Vec<NavGrid>| {
            let mut old = std::mem::take(nav_grids);
            // Dropping these first keeps the peak of memory down.
            for gone in old.extract_if(.., |nav_grid| !wanted.clone().any(|bounds| serves(nav_grid, bounds)))
            {
                let dirty = maps
                    .get(gone.map.entity())
                    .map_or(std::slice::from_ref(&gone.grid.area), |map| &map.dirty);
                self.edits.extend(dirty.iter().map(|&area| (gone.map, Change::anything(area))));
            }
            for (map, bounds) in wanted {
                let kept = old.iter().position(|nav_grid| serves(nav_grid, (map, bounds)));
                self.unread.extend(kept.is_none().then_some((map.entity.into(), bounds)));
                nav_grids.push(match kept {
                    Some(position) => old.swap_remove(position),
                    None => NavGrid::new(
                        map.entity.into(),
                        bounds,
                        map.rules(),
                        self.profile.size(),
                        map.settings.has_landmarks(),
                    ),
                });
            }
        };
        let link = |link: &DirectedLink| LinkSpec {
            id: link.link.to_bits(),
            from: link.from,
            to: link.to,
            cost: link.cost,
        };
        self.graph.rearrange(change_nav_grids, &maps.links.iter().map(link).collect::<Vec<_>>());
    }
}
