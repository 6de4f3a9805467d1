//! Gives a map to each set of levels that can touch.
//!
//! The first floor to be spawned has the world's own `NavMap`, so that a game which shows one floor
//! at a time has one map. Each floor that is spawned beside it gets a copy, on an entity of its own.

use bevy::{ecs::entity_disabling::Disabled, prelude::*};

use crate::map::NavMap;

/// The levels at one depth of one world, or a single level of a linear layout. Depth 0 sorts first.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(super) struct Floor {
    world: Option<usize>,
    depth: u32,
    level: Option<usize>,
}

impl Floor {
    pub fn new(world: Option<usize>, depth: i32, level: Option<usize>) -> Self {
        Self { world, depth: depth.cast_unsigned(), level }
    }

    pub fn is_one_level(self) -> bool {
        self.level.is_some()
    }
}

#[derive(Component, Default)]
pub(super) struct Floors {
    /// The floor on the world's own map.
    main: Option<Floor>,
    /// Their entities outlast their levels, so that units still name the right map after a reload.
    others: Vec<(Floor, Entity)>,
}

impl Floors {
    /// `None` for the floor on the world's own map.
    pub fn map_of(&self, floor: Floor) -> Option<Entity> {
        self.others.iter().find(|other| other.0 == floor && self.main != Some(floor)).map(|other| other.1)
    }

    /// Sees to it that just the floors that are `present` have maps, each with the world's `settings`.
    pub fn update(
        &mut self,
        world: Entity,
        present: impl Iterator<Item = Floor> + Clone,
        settings: &NavMap,
        maps: &Query<&NavMap, Allow<Disabled>>,
        commands: &mut Commands,
    ) {
        let is_present = |floor| present.clone().any(|other| other == floor);
        if !self.main.is_some_and(is_present) {
            let has_no_map = |&floor: &Floor| self.map_of(floor).is_none_or(|map| !maps.contains(map));
            self.main = present.clone().find(has_no_map).or(self.main);
        }
        for floor in present.clone() {
            if self.main != Some(floor) && self.map_of(floor).is_none() {
                let map = commands.spawn((Name::new("LDtk floor"), Transform::default(), ChildOf(world)));
                self.others.push((floor, map.id()));
            }
        }
        for &(floor, map) in &self.others {
            let wanted = (self.main != Some(floor) && is_present(floor)).then_some(settings);
            match wanted {
                _ if maps.get(map).ok() == wanted => {}
                Some(settings) => _ = commands.entity(map).try_insert(settings.clone()),
                None => _ = commands.entity(map).try_remove::<NavMap>(),
            }
        }
    }
}
