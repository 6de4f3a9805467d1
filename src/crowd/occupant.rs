//! The component that makes a unit take up room.

use bevy::prelude::*;
use smallvec::SmallVec;

use crate::{
    map::{Cell, Facing},
    path::{Step, Stride},
};

/// Makes a unit occupy its tile, or all those under a big one.
///
/// Occupants never share a tile, swap through each other, cross on a diagonal or squeeze between two
/// others. They queue, give way, and nudge idle units aside, who then return. Those that are sent to
/// one tile settle round it, and those that are spawned on one spread out. One that gets nowhere
/// tries other routes, and then fails with [`Blocked`](crate::PathError::Blocked).
///
/// With [`FollowPath`](crate::FollowPath) there is nothing else to do. A game's own mover does not
/// advance the [`Path`](crate::Path) of an occupant. It goes where [`Self::next_step`] says, also
/// when the unit has no order, and then calls [`Self::finish_step`].
///
/// ```
/// # use bevy::prelude::*;
/// # use bevy_tilepath::prelude::*;
/// fn hop(mut units: Query<(&mut Occupant, &mut Transform)>, pathfinder: Pathfinder) {
///     for (mut occupant, mut transform) in &mut units {
///         if let Some(position) = occupant.next_step().and_then(|step| pathfinder.step_pos(&step)) {
///             transform.translation = position.extend(transform.translation.z);
///             occupant.finish_step();
///         }
///     }
/// }
/// ```
#[derive(Component, Clone, Debug, Default, Reflect)]
#[type_path = "bevy_tilepath::crowd::occupant"]
#[require(Stride)]
#[reflect(Component, Debug, Default)]
pub struct Occupant {
    /// Others never nudge this unit, but go round it. It still walks when it is ordered to.
    pub fixed: bool,
    /// Its side. It makes way only for units of the same one, and to all others it is an obstacle.
    #[reflect(default)]
    pub team: u32,
    /// It trades places with a unit of its team that is idle or comes the other way, as in a roguelike. An
    /// idle one stays where it is put. Both must be one tile wide, and the other not [fixed](Self::fixed).
    #[reflect(default)]
    pub trades_places: bool,
    /// With a speed, in tiles a second, the plugin times the unit's steps itself and gives its position
    /// as [`Self::moved_to`]. Then it can follow another without a gap. `FollowPath` sets this.
    pub speed: Option<f32>,
    /// A unit that has a speed rests on each tile until the next tick, and makes the time up afterwards. So
    /// a game that reads [`Self::tiles_entered`] can stop it there. `FollowPath` sets this if it reports tiles.
    #[reflect(default)]
    pub rests_on_tiles: bool,
    #[reflect(ignore)]
    pub(super) report: Report,
}

/// A unit's speed and team, its flags, and which of a path, a profile and a map it has.
pub(super) type Settings = (Option<f32>, u32, [bool; 6]);

/// What the crowd and the mover tell each other.
#[derive(Clone, Debug, Default)]
pub(super) struct Report {
    /// The unit's agent, once it has been read.
    pub agent: Option<u32>,
    /// Where the unit is if nothing but its mover has moved it. `None` has all of it read again.
    pub position: Option<Vec2>,
    /// What was read last of the unit.
    pub settings: Settings,
    pub next_step: Option<Step>,
    pub is_step_finished: bool,
    pub moved_to: Option<Vec2>,
    pub pace: f32,
    /// The map that the unit was on before it moved, and the one that it is on.
    pub maps: Option<(Entity, Entity)>,
    /// That of its map.
    pub facing: Facing,
    pub entered: SmallVec<(Entity, Cell), 1>,
}

impl Occupant {
    /// An occupant that others go round.
    pub fn fixed() -> Self {
        Self { fixed: true, ..default() }
    }

    /// Sets [`Self::team`].
    pub fn on_team(self, team: u32) -> Self {
        Self { team, ..self }
    }

    /// Sets [`Self::trades_places`].
    pub fn trading_places(self) -> Self {
        Self { trades_places: true, ..self }
    }

    /// The step that the unit may take now. Its tile is kept free until the step is finished.
    pub fn next_step(&self) -> Option<Step> {
        self.report.next_step
    }

    /// Says that the unit has reached [`Self::next_step`]. A unit that has a speed need not.
    pub fn finish_step(&mut self) {
        self.report.is_step_finished |= self.report.next_step.take().is_some();
    }

    /// Where in the world a unit that has a [speed](Self::speed) is now, if it has just moved.
    pub fn moved_to(&self) -> Option<Vec2> {
        self.report.moved_to
    }

    /// The tiles a second at which it has just moved there. That is less than its speed behind a slower unit, and 0
    /// if it has stood or taken a link.
    pub fn current_speed(&self) -> f32 {
        if self.report.moved_to.is_some() { self.report.pace } else { 0.0 }
    }

    /// The map that it was on, and that of [`Self::moved_to`]. They differ when it has just taken a link.
    pub fn moved_between(&self) -> Option<(Entity, Entity)> {
        self.report.moved_to.and(self.report.maps)
    }

    /// The tiles that it has just reached, each after its map.
    pub fn tiles_entered(&self) -> impl Iterator<Item = (Entity, Cell)> {
        self.report.entered.iter().copied()
    }
}
