//! Who has a claim on each tile. Its size follows the units, and not the map.

use bevy::{
    math::UVec2,
    platform::collections::{HashMap, hash_map::Entry},
};

use super::agent::AgentId;
use crate::grid::{Body, Site};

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
    /// Has its home here.
    pub resident: Who,
    /// How many diagonal steps keep this tile free while they pass it.
    pub shadows: u8,
}

impl Claims {
    const NONE: Self = Self { holder: Who::NOBODY, claimer: Who::NOBODY, resident: Who::NOBODY, shadows: 0 };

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

#[derive(Default)]
pub(super) struct Occupancy {
    claims: HashMap<(u64, u64), Claims>,
    /// How many claimed tiles fall on each cell of a grid that wraps round. Most look-ups are of free
    /// tiles near each other, and end here without missing the cache.
    filter: Vec<u16>,
}

const FILTER_SIZE: UVec2 = UVec2::new(512, 256);

#[inline]
fn filter_index(site: Site) -> usize {
    let wrapped = site.point.as_uvec2() % FILTER_SIZE;
    (wrapped.y * FILTER_SIZE.x + wrapped.x) as usize
}

#[inline]
fn key(site: Site) -> (u64, u64) {
    (site.map.0, u64::from(site.point.x as u32) << 32 | u64::from(site.point.y as u32))
}

impl Occupancy {
    #[inline]
    pub fn at(&self, site: Site) -> Claims {
        if self.filter.get(filter_index(site)).is_none_or(|&count| count == 0) {
            return Claims::NONE;
        }
        self.claims.get(&key(site)).copied().unwrap_or(Claims::NONE)
    }

    /// The claims on each tile under a body.
    pub fn under(&self, body: Body, place: Site) -> impl Iterator<Item = Claims> {
        body.offsets().map(move |offset| self.at(place.at(place.point + offset)))
    }

    #[inline]
    pub fn change(&mut self, site: Site, change: impl FnOnce(&mut Claims)) {
        self.filter.resize(FILTER_SIZE.element_product() as usize, 0);
        let count = &mut self.filter[filter_index(site)];
        let mut entry = match self.claims.entry(key(site)) {
            Entry::Occupied(entry) => entry,
            Entry::Vacant(entry) => {
                *count = count.saturating_add(1);
                entry.insert_entry(Claims::NONE)
            }
        };
        change(entry.get_mut());
        if *entry.get() == Claims::NONE {
            entry.remove();
            // A count that has saturated stays, since it is no longer known.
            *count -= u16::from(*count != u16::MAX);
        }
    }

    pub fn change_under(&mut self, body: Body, place: Site, change: impl Fn(&mut Claims)) {
        if body.size == 1 {
            return self.change(place, change);
        }
        body.offsets().for_each(|offset| self.change(place.at(place.point + offset), &change));
    }
}
