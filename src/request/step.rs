//! One step of a path, and the step that a unit is in the middle of.

use bevy::{ecs::entity::MapEntities, prelude::*};

use super::Pathfinder;
use crate::map::{Cell, Place};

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

    /// Whether a unit at this world position is in the middle of the stride. One that is about half a
    /// tile off its line is not, since its way to the target might lead through a wall.
    pub fn holds(&self, position: Vec2, pathfinder: &Pathfinder) -> bool {
        self.holds_by(
            position,
            |step| pathfinder.step_pos(step),
            |map, a, b| pathfinder.tiles_between(map, a, b),
        ) == Some(true)
    }

    pub(super) fn holds_by(
        &self,
        position: Vec2,
        step_pos: impl Fn(&Step) -> Option<Vec2>,
        tiles_between: impl Fn(Entity, Vec2, Vec2) -> Option<f32>,
    ) -> Option<bool> {
        const LEEWAY: f32 = 0.45;
        let Ends { from, to } = self.ends?;
        // Lengths are in tiles, which need not be square on the screen.
        let apart = |a, b| tiles_between(to.map, a, b);
        let end = step_pos(&to)?;
        let ahead = apart(position, end)?;
        if from.map != to.map || from.is_at(&to) {
            return Some(ahead <= Self::WITHIN_TILE);
        }
        let start = step_pos(&from)?;
        let (length, behind) = (apart(start, end)?, apart(start, position)?);
        let along = (0.5 + (behind * behind - ahead * ahead) / (2.0 * length * length)).clamp(0.0, 1.0);
        Some(
            ahead <= LEEWAY
                || ahead <= Self::MAX_LENGTH && apart(start.lerp(end, along), position)? <= LEEWAY,
        )
    }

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
