//! Who has a claim on each tile. Its size follows the units, and not the map.

use std::num::NonZeroU32;

use bevy::math::{IVec2, UVec2};
use prefetch_index::prefetch_index;

use super::agent::AgentId;
use crate::grid::{Body, MapId, Site, Wrap};

const NOBODY: u32 = u32::MAX;

/// An agent, or none, in four bytes.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) struct Who(u32);

impl Who {
    pub const NOBODY: Self = Self(NOBODY);

    #[inline]
    pub fn get(self) -> Option<AgentId> {
        (self.0 != NOBODY).then_some(self.0 as AgentId)
    }

    /// The agent, unless it is `id`.
    #[inline]
    pub fn other_than(self, id: AgentId) -> Option<AgentId> {
        self.get().filter(|&who| who != id)
    }

    /// Names `id` if `is_theirs`. If not, clears the name if it is that one.
    #[inline]
    pub fn set(&mut self, id: AgentId, is_theirs: bool) {
        if is_theirs {
            self.0 = id as u32;
        } else if self.get() == Some(id) {
            self.0 = NOBODY;
        }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) struct Claims {
    /// Stands here, or is leaving.
    pub holder: Who,
    /// Is on its way here.
    pub claimer: Who,
    /// Has its goal slot here.
    pub resident: Who,
    /// Waits for it to come free, if its booking still holds.
    pub booker: Who,
    /// How many diagonal steps keep this tile free while they pass it.
    pub shadows: u8,
}

impl Claims {
    const NONE: Self = Self {
        holder: Who::NOBODY,
        claimer: Who::NOBODY,
        resident: Who::NOBODY,
        booker: Who::NOBODY,
        shadows: 0,
    };

    /// Some unit other than `id` is on it, or is coming.
    #[inline]
    pub fn has_unit_besides(self, id: AgentId) -> bool {
        self.holder.other_than(id).or(self.claimer.other_than(id)).is_some()
    }

    #[inline]
    pub fn is_free_for(self, id: AgentId) -> bool {
        !self.has_unit_besides(id) && self.shadows == 0
    }
}

/// A hash table of the tiles that have claims. Its buckets are a grid that wraps round, so that tiles
/// near each other share lines of the cache, and most look-ups of free tiles end there.
#[derive(Default)]
pub(super) struct Occupancy {
    /// The first entry of each bucket.
    heads: Vec<EntryId>,
    entries: Vec<Entry>,
    /// The entries that are in no bucket.
    spare: Vec<NonZeroU32>,
    /// Those of the maps that wrap, so that a tile can be named by any of its images.
    pub wraps: Vec<(MapId, Wrap)>,
}

/// The position of an entry, counted from 1.
type EntryId = Option<NonZeroU32>;

#[derive(Clone, Copy)]
struct Entry {
    site: Site,
    claims: Claims,
    next: EntryId,
}

const BUCKETS: UVec2 = UVec2::new(512, 256);

#[inline]
fn bucket_of(site: Site) -> usize {
    // Storeys have the same coordinates, so each map is shifted.
    let wrapped =
        site.point.as_uvec2().wrapping_add(UVec2::splat((site.map.0 as u32).wrapping_mul(97))) % BUCKETS;
    (wrapped.y * BUCKETS.x + wrapped.x) as usize
}

#[inline]
fn position(link: NonZeroU32) -> usize {
    link.get() as usize - 1
}

impl Occupancy {
    #[inline(always)]
    fn fold(&self, site: Site) -> Site {
        self.wraps
            .iter()
            .find(|wrap| wrap.0 == site.map)
            .map_or(site, |(_, wrap)| site.at(wrap.fold(site.point)))
    }

    /// The link to a tile's entry, and the one to the entry before it.
    #[inline(always)]
    fn find(&self, site: Site) -> (EntryId, EntryId) {
        let (mut link, mut before) = (self.heads.get(bucket_of(site)).copied().flatten(), None);
        while let Some(entry) =
            link.map(|link| &self.entries[position(link)]).filter(|entry| entry.site != site)
        {
            (link, before) = (entry.next, link);
        }
        (link, before)
    }

    #[inline(always)]
    pub fn at(&self, site: Site) -> Claims {
        self.find(self.fold(site)).0.map_or(Claims::NONE, |link| self.entries[position(link)].claims)
    }

    /// Starts to load the buckets round a tile.
    #[inline]
    pub fn prefetch(&self, site: Site) {
        for row in -1..=1 {
            prefetch_index(&self.heads, bucket_of(site.at(site.point + IVec2::Y * row)));
        }
    }

    /// The claims on each tile under a body.
    pub fn under(&self, body: Body, place: Site) -> impl Iterator<Item = Claims> {
        body.offsets().map(move |offset| self.at(place.at(place.point + offset)))
    }

    #[inline]
    pub fn change(&mut self, site: Site, change: impl FnOnce(&mut Claims)) {
        let site = self.fold(site);
        let (link, before) = match self.find(site) {
            (Some(link), before) => (link, before),
            (None, _) => (self.add(site), None),
        };
        let entry = &mut self.entries[position(link)];
        change(&mut entry.claims);
        if entry.claims == Claims::NONE {
            let next = entry.next;
            match before {
                Some(before) => self.entries[position(before)].next = next,
                None => self.heads[bucket_of(site)] = next,
            }
            self.spare.push(link);
        }
    }

    /// Puts an entry with no claims at the front of its bucket.
    fn add(&mut self, site: Site) -> NonZeroU32 {
        self.heads.resize(BUCKETS.element_product() as usize, None);
        let head = &mut self.heads[bucket_of(site)];
        let entry = Entry { site, claims: Claims::NONE, next: *head };
        let link = self.spare.pop().unwrap_or_else(|| {
            self.entries.push(entry);
            NonZeroU32::MIN.saturating_add(self.entries.len() as u32 - 1)
        });
        self.entries[position(link)] = entry;
        *head.insert(link)
    }

    pub fn change_under(&mut self, body: Body, place: Site, change: impl Fn(&mut Claims)) {
        if body.size == 1 {
            return self.change(place, change);
        }
        body.offsets().for_each(|offset| self.change(place.at(place.point + offset), &change));
    }
}
