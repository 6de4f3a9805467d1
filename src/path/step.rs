//! One step of a path, and the step that a unit is in the middle of.

use bevy::{ecs::entity::MapEntities, math::DVec2, prelude::*};

use crate::map::{Cell, MapState, Place};

/// One place on a [`Path`](crate::Path). [`Pathfinder::step_pos`](crate::Pathfinder::step_pos) says
/// where it is in the world.
#[derive(Clone, Copy, Debug, PartialEq, Reflect, MapEntities)]
#[type_path = "bevy_tilepath::request::step"]
pub struct Step {
    /// The map that it is on.
    #[entities]
    pub map: Entity,
    /// Its tile.
    pub cell: Cell,
    /// The running cost, from the start of the path to here.
    pub cost: u64,
    /// The [`Link`](crate::Link) that leads here, if the step is not walked.
    #[entities]
    pub link: Option<Entity>,
    /// From the tile's centre to the unit's, on the lattice: for big units and smoothed routes.
    pub(crate) offset: Vec2,
}

impl Step {
    /// Whether both are the same point of the same tile, by whatever route.
    pub fn is_at(&self, other: &Self) -> bool {
        (self.map, self.cell, self.offset) == (other.map, other.cell, other.offset)
    }

    /// Where the unit's middle is, on the lattice of the step's map.
    pub(crate) fn on_lattice(&self, map: &MapState) -> DVec2 {
        map.site(self.cell).point.as_dvec2() + self.offset.as_dvec2()
    }
}

impl From<Step> for Place {
    fn from(step: Step) -> Self {
        (step.map, step.cell).into()
    }
}

/// The step that a unit is in the middle of, kept by whatever moves it smoothly.
///
/// While a stride is under way, new routes start from its target, so the unit never snaps back, and
/// [`Arrived`](crate::Arrived) waits. If its target is blocked before the unit is half way, the
/// plugin turns it round. A mover that hops from tile to tile needs none.
#[derive(Component, Clone, Debug, Default, PartialEq, Reflect)]
#[type_path = "bevy_tilepath::request::step"]
#[reflect(Component, Debug, Default, PartialEq)]
pub struct Stride {
    #[entities]
    ends: Option<Ends>,
}

#[derive(Clone, Copy, Debug, PartialEq, Reflect, MapEntities)]
#[type_path = "bevy_tilepath::request::step"]
struct Ends {
    #[entities]
    from: Step,
    #[entities]
    to: Step,
}

impl Stride {
    /// A unit that is more than this many tiles from its stride's target has been put elsewhere by
    /// the game, and the stride no longer counts.
    pub const MAX_LENGTH: f32 = 2.5;

    /// A little more than the tiles from a tile's centre to its corner. A stride from a step to itself
    /// brings a unit there from this far.
    pub const WITHIN_TILE: f32 = 0.75;

    /// Says that the unit has set off from one step to the next.
    pub fn begin(&mut self, from: Step, to: Step) {
        self.ends = Some(Ends { from, to });
    }

    /// Says that the unit is no longer between steps.
    pub fn end(&mut self) {
        self.ends = None;
    }

    /// Where the unit is stepping from.
    pub fn origin(&self) -> Option<Step> {
        self.ends.map(|ends| ends.from)
    }

    /// Where the unit is stepping to.
    pub fn target(&self) -> Option<Step> {
        self.ends.map(|ends| ends.to)
    }
}
