//! The sample movement. It uses only the public API, so a game can replace it with its own.

mod alone;
mod among_others;
mod motion;
mod placing;
mod reports;
mod start;
mod turning;

use bevy::{ecs::entity_disabling::Disabled, prelude::*};

use self::{
    alone::follow_paths,
    among_others::{follow_crowd, pass_on_settings},
    motion::{Motion, report_motion},
    start::put_on_starts,
    turning::turn_round,
};
use crate::{
    crowd::Occupant,
    map::{Cell, Profile},
    path::{Step, Stride},
    query::Pathfinder,
    schedule::{AddStage, Stage, timed},
};

/// Moves the unit's `Transform` along its [`Path`](crate::Path), at an even speed, and stops exactly at the end.
///
/// It keeps the unit's height above its map, which in 2D is z, and leaves its rotation alone.
/// If the game puts the unit elsewhere on the way, its path is
/// [abandoned](crate::Path::abandon). If a new path starts far from the unit, the unit is put on its
/// start. An [`Occupant`] walks there, unless its request [names the start](crate::PathRequest::starting_at).
#[derive(Component, Clone, Debug, PartialEq, Reflect)]
#[type_path = "bevy_tilepath::movement"]
#[require(Transform, Stride, reports::Seniority)]
#[reflect(Component, Debug, PartialEq)]
pub struct FollowPath {
    /// Tiles a second. A diagonal is √2 tiles long.
    pub speed: f32,
    /// Holds the unit where it is. Its order stands.
    pub paused: bool,
    /// Divides the speed by the cost of the tile that is being entered.
    pub slowed_by_cost: bool,
    /// Fires [`TileEntered`] for each tile.
    pub reports_tiles: bool,
    /// Turns round at once when a new route leads back, and does not first finish its step. An [`Occupant`] does so
    /// in the first half of a step, while it still has the tile that it leaves.
    #[reflect(default)]
    pub turns_mid_step: bool,
    heading: Option<Dir2>,
    #[reflect(ignore)]
    motion: Motion,
    /// The stride that it last turned into, so that it does not turn to and fro.
    #[reflect(ignore)]
    turned_at: Option<(Step, Step)>,
    /// The link that [`LinkEntered`] has been fired for.
    #[entities]
    entered_link: Option<Entity>,
}

/// Four tiles a second.
impl Default for FollowPath {
    fn default() -> Self {
        Self::new(4.0)
    }
}

impl FollowPath {
    /// Moves at `speed` tiles a second.
    pub fn new(speed: f32) -> Self {
        Self {
            speed,
            paused: false,
            slowed_by_cost: false,
            reports_tiles: false,
            turns_mid_step: false,
            heading: None,
            motion: default(),
            turned_at: None,
            entered_link: None,
        }
    }

    /// Sets [`Self::slowed_by_cost`].
    pub fn slowed_by_cost(self) -> Self {
        Self { slowed_by_cost: true, ..self }
    }

    /// Sets [`Self::reports_tiles`].
    pub fn reporting_tiles(self) -> Self {
        Self { reports_tiles: true, ..self }
    }

    /// Sets [`Self::turns_mid_step`].
    pub fn turning_mid_step(self) -> Self {
        Self { turns_mid_step: true, ..self }
    }

    /// The tiles a second at which the unit is really going, on dear ground or behind another. It is 0 once it has
    /// [stopped](MotionChanged).
    pub fn current_speed(&self) -> f32 {
        self.motion.speed
    }

    /// The direction in the world in which the unit is moving, or moved last. On the ground of a 3D game
    /// it is in x and z.
    pub fn heading(&self) -> Option<Dir2> {
        self.heading
    }

    /// Tiles a second, on the way to `target`.
    fn speed_towards(&self, target: Option<Step>, profile: Option<&Profile>, pathfinder: &Pathfinder) -> f32 {
        if self.speed.is_nan() || self.speed < 0.0 {
            error_once!("A FollowPath has a speed of {}, so its unit stands still.", self.speed);
        }
        let cost = if self.slowed_by_cost {
            target.and_then(|target| pathfinder.at(target).with_profile(profile).tile_cost())
        } else {
            None
        };
        if self.paused { 0.0 } else { self.speed.max(0.0) / cost.map_or(1.0, f32::from) }
    }
}

/// Sets the heading, without marking the component as changed on every frame of a straight line.
fn face(follow: &mut Mut<FollowPath>, way: Vec2) {
    let is_same = |old: Dir2| old.dot(way) > 0.0 && old.perp_dot(way).abs() < 0.01 * old.dot(way);
    if !follow.heading.is_some_and(is_same)
        && let Ok(heading) = Dir2::new(way)
    {
        follow.heading = Some(heading);
    }
}

/// A unit whose [`FollowPath`] [reports tiles](FollowPath::reports_tiles) has reached one.
///
/// It stands on that step of its path, so an observer can stop it there or give it another order.
#[derive(EntityEvent, Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub struct TileEntered {
    /// The unit.
    pub entity: Entity,
    /// The map that the tile is on.
    pub map: Entity,
    /// The tile.
    pub cell: Cell,
}

/// A unit with [`FollowPath`] stands at a [`Link`](crate::Link), and is put on its far end next frame.
///
/// To play an animation first, set [`FollowPath::paused`] in an observer, and clear it afterwards.
#[derive(EntityEvent, Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub struct LinkEntered {
    /// The unit.
    pub entity: Entity,
    /// The entity that has the link.
    pub link: Entity,
    /// Where it leads.
    pub to: Step,
}

/// A unit with [`FollowPath`] has started to move, or has stopped. That is when to change its animation.
///
/// A unit on its way stops only if it stands for more than a tenth of a second.
#[derive(EntityEvent, Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub struct MotionChanged {
    /// The unit.
    pub entity: Entity,
    /// Whether it has started.
    pub is_moving: bool,
}

pub(crate) fn plugin(app: &mut App) {
    app.register_type::<FollowPath>()
        .add_stage(Stage::PutOnStarts, || {
            (timed(put_on_starts), timed(turn_round), timed(pass_on_settings)).chain()
        })
        .add_stage(Stage::Move, || (timed(follow_paths), timed(follow_crowd), timed(report_motion)).chain())
        .add_observer(reports::number_unit)
        .add_observer(mover_replaced)
        .add_observer(mover_removed);
}

/// A game that inserts a new `FollowPath` means to change the settings, and not to forget the walk.
fn mover_replaced(
    old: On<Discard<FollowPath>>,
    units: Query<&FollowPath, Allow<Disabled>>,
    mut commands: Commands,
) {
    let Ok(&FollowPath { heading, entered_link, motion, .. }) = units.get(old.entity) else { return };
    commands.entity(old.entity).queue_silenced(move |mut unit: EntityWorldMut| {
        if let Some(mut new) = unit.get_mut::<FollowPath>() {
            (new.heading, new.entered_link) = (new.heading.or(heading), new.entered_link.or(entered_link));
            new.motion = motion;
        }
    });
}

/// Nobody would finish the stride, or move the unit to where the crowd has walked it.
fn mover_removed(
    removed: On<Remove<FollowPath>>,
    mut units: Query<(&mut Stride, Option<&mut Occupant>), Allow<Disabled>>,
) {
    if let Ok((mut stride, occupant)) = units.get_mut(removed.entity) {
        stride.end();
        occupant.into_iter().for_each(|mut occupant| occupant.speed = None);
    }
}
