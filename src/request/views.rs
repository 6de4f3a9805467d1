//! One search space for each type of unit, kept in step with the maps.

use bevy::{ecs::entity_disabling::Disabled, platform::collections::HashSet, prelude::*};

use super::PathError;
use crate::{
    grid::{Area, Change, MapId},
    map::{MapState, Maps, Passage, Profile},
    search::{Board, LinkSpec, Space},
};

/// The maps as one profile sees them.
pub(crate) struct View {
    pub profile: Profile,
    pub space: Space,
    /// What has changed since paths were last reviewed.
    pub edits: Vec<(MapId, Change)>,
    is_new: bool,
}

#[derive(Resource, Default)]
pub(crate) struct Views {
    /// The first is that of units without a profile.
    pub list: Vec<View>,
    /// Changes whenever a view goes, and so whenever positions in the list may have.
    pub epoch: u64,
    /// Each profile that units carry, and how many do.
    carried: Vec<(Profile, usize)>,
    carried_changed: bool,
    passages: Vec<Passage>,
}

impl Views {
    /// The position of a profile's view in the list.
    #[inline]
    pub fn find(&self, profile: Option<&Profile>) -> Result<usize, PathError> {
        match profile {
            None if self.list.is_empty() => Err(PathError::MapNotReady),
            None => Ok(0),
            Some(profile) if !profile.is_valid() => Err(PathError::InvalidSize),
            Some(profile) => {
                self.list.iter().position(|view| view.profile == *profile).ok_or(PathError::UnknownProfile)
            }
        }
    }

    pub fn indices_ready(&self) -> bool {
        self.list.iter().all(|view| view.space.indices_ready())
    }

    /// The number of nodes that a searcher needs for the largest view.
    pub fn most_nodes(&self) -> usize {
        self.list.iter().map(|view| view.space.node_count()).max().unwrap_or(0)
    }

    fn choose_profiles(&mut self, maps: &Maps) {
        let plain = Profile::default();
        let declared = maps.list.iter().flat_map(|map| &map.settings.profiles);
        let wanted =
            [&plain].into_iter().chain(declared).chain(self.carried.iter().map(|(profile, _)| profile));
        let before = self.list.len();
        self.list.retain(|view| wanted.clone().any(|profile| *profile == view.profile));
        self.epoch += u64::from(self.list.len() != before);
        for profile in wanted.filter(|profile| profile.is_valid()) {
            if !self.list.iter().any(|view| view.profile == *profile) {
                self.list.push(View {
                    profile: profile.clone(),
                    space: default(),
                    edits: Vec::new(),
                    is_new: true,
                });
            }
        }
    }
}

pub(super) fn plugin(app: &mut App) {
    app.init_resource::<Views>()
        .add_observer(count_carriers::<Insert<Profile>, 1>)
        .add_observer(count_carriers::<Discard<Profile>, -1>);
}

fn count_carriers<E: EventPattern<Event: EntityEvent>, const CHANGE: isize>(
    event: On<E>,
    profiles: Query<&Profile, Allow<Disabled>>,
    mut views: ResMut<Views>,
) {
    let Ok(profile) = profiles.get(event.event_target()) else { return };
    let Views { carried, carried_changed, .. } = &mut *views;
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

pub(crate) fn update_views(mut maps: ResMut<Maps>, mut views: ResMut<Views>) {
    if std::mem::take(&mut views.carried_changed) || maps.rearranged || views.list.is_empty() {
        views.choose_profiles(&maps);
    }
    let mut link_edits = Vec::new();
    if std::mem::take(&mut maps.relinked) && views.passages != maps.passages {
        link_edits = differences(&views.passages, &maps.passages);
        views.passages.clone_from(&maps.passages);
    }
    for view in &mut views.list {
        let rebuilt = match std::mem::take(&mut view.is_new) || maps.rearranged || !link_edits.is_empty() {
            true => view.arrange_boards(&maps, !link_edits.is_empty()),
            false => Vec::new(),
        };
        view.edits.extend(&link_edits);
        for map in maps.list.iter().filter(|map| !map.dirty.is_empty()) {
            view.write_dirty(map, &rebuilt);
        }
        view.space.settle();
    }
    for map in &mut maps.list {
        map.dirty = Vec::new();
    }
}

/// An edit at the entrance of each link that came or went.
fn differences(old: &[Passage], new: &[Passage]) -> Vec<(MapId, Change)> {
    let only_in = |these: &[Passage], those: &[Passage], eased: bool| {
        let those: HashSet<_> = those.iter().collect();
        let edit = |passage: &Passage| {
            (
                passage.from.map,
                Change { area: Area::point(passage.from.point), eased, hindered: !eased, rewired: true },
            )
        };
        these.iter().filter(|passage| !those.contains(passage)).map(edit).collect::<Vec<_>>()
    };
    [only_in(old, new, false), only_in(new, old, true)].concat()
}

impl View {
    /// Gives each sheet of each map a board. Returns the positions of those that are new.
    fn arrange_boards(&mut self, maps: &Maps, relinked: bool) -> Vec<usize> {
        let sheets = maps.list.iter().flat_map(|map| map.sheets.iter().map(move |&sheet| (map, sheet)));
        let serves = |board: &Board, (map, sheet): (&MapState, Area)| {
            (board.map, board.grid.area, board.grid.rules, board.has_landmarks())
                == (map.entity.into(), sheet, map.rules(), map.settings.landmarks)
        };
        let boards = self.space.boards();
        if !relinked
            && boards.len() == sheets.clone().count()
            && boards.iter().zip(sheets.clone()).all(|(board, sheet)| serves(board, sheet))
        {
            return Vec::new();
        }
        let link = |passage: &Passage| LinkSpec {
            id: passage.link.to_bits(),
            from: passage.from,
            to: passage.to,
            cost: passage.cost,
        };
        let mut new = Vec::new();
        let change_boards = |boards: &mut Vec<Board>| {
            let mut old = std::mem::take(boards);
            // Dropping these first keeps the peak of memory down.
            for gone in old.extract_if(.., |board| !sheets.clone().any(|sheet| serves(board, sheet))) {
                let dirty = maps
                    .get(gone.map.entity())
                    .map_or(std::slice::from_ref(&gone.grid.area), |map| &map.dirty);
                self.edits.extend(dirty.iter().map(|&area| (gone.map, Change::anything(area))));
            }
            for (map, sheet) in sheets {
                let kept = old
                    .iter()
                    .position(|board| serves(board, (map, sheet)))
                    .map(|position| old.swap_remove(position));
                new.extend(kept.is_none().then_some(boards.len()));
                boards.push(kept.unwrap_or_else(|| {
                    Board::new(map.entity.into(), sheet, map.rules(), map.settings.landmarks)
                }));
            }
        };
        self.space.rearrange(change_boards, &maps.passages.iter().map(link).collect::<Vec<_>>());
        for &board in &new {
            let (map, area) = (self.space.boards()[board].map, self.space.boards()[board].grid.area);
            if let Some(map) = maps.get(map.entity()) {
                self.space.write(board, area, &map.read(area, &self.profile));
                self.edits.extend(map.dirty.iter().map(|&area| (map.entity.into(), Change::anything(area))));
            }
        }
        new
    }

    fn write_dirty(&mut self, map: &MapState, up_to_date: &[usize]) {
        let (id, body) = (MapId::from(map.entity), map.body(self.profile.size()));
        for board in (0..self.space.boards().len()).filter(|board| !up_to_date.contains(board)) {
            let (owner, sheet) = (self.space.boards()[board].map, self.space.boards()[board].grid.area);
            for area in map
                .dirty
                .iter()
                .filter(|_| owner == id)
                .filter_map(|&area| body.places_over(area).overlap(sheet))
            {
                let change = self.space.write(board, area, &map.read(area, &self.profile));
                self.edits.extend(change.map(|change| (id, change)));
            }
        }
    }
}
