//! Units that move in turns, and what their steps take of their points.

use bevy::{ecs::entity_disabling::Disabled, prelude::*};

use super::state::Orders;
use crate::{
    error::PathError,
    path::{Path, Stride},
    search::TurnRules,
};

/// Makes a unit move in turns. It takes the route of the fewest turns, and of those the one that spends least on
/// its last.
///
/// A step that costs more than the unit has left waits for the next turn, and one that costs more than a whole
/// turn is never taken. Entering an [`end_move`](crate::QueryRules::end_move) tile ends the turn, and no turn ends on a
/// [`no_stopping`](crate::QueryRules::no_stopping) one.
///
/// An order walks what is [left](Self::left), which falls with each step. Its [`Path`] is that of this turn alone.
/// It then stands, as [`Resting`](crate::PathStatus::Resting), until the game inserts this again for a new turn.
/// A [`Pathfinder`](crate::Pathfinder) gives the whole route, with its [turn ends](Path::turn_ends).
///
/// ```
/// # use bevy::prelude::*;
/// # use bevy_tilepath::prelude::*;
/// fn begin_turn(mut commands: Commands, units: Query<(Entity, &Turns)>) {
///     for (unit, turns) in &units {
///         commands.entity(unit).insert(turns.refilled());
///     }
/// }
/// ```
#[derive(Component, Clone, Copy, Debug, PartialEq, Eq, Reflect)]
#[type_path = "bevy_tilepath::order::turns"]
#[component(immutable)]
#[reflect(Component, Debug, Default, PartialEq)]
pub struct Turns {
    points: u32,
    left: u32,
    always_steps: bool,
}

/// Five straight steps at the default costs.
impl Default for Turns {
    fn default() -> Self {
        Self::new(50)
    }
}

impl Turns {
    /// So many points a turn, with all of them left. By default a straight step costs 10.
    pub const fn new(points: u32) -> Self {
        Self { points, left: points, always_steps: false }
    }

    /// Sets what is left of this turn. It may be more than a turn has, as after a bonus.
    pub const fn with_left(self, left: u32) -> Self {
        Self { left, ..self }
    }

    /// Lets a unit that has all of its points take one step whatever it costs, which uses them up.
    pub const fn with_one_step_always(self) -> Self {
        Self { always_steps: true, ..self }
    }

    /// The same at the start of a turn.
    pub const fn refilled(self) -> Self {
        self.with_left(self.points)
    }

    /// The points of each turn.
    pub const fn points(self) -> u32 {
        self.points
    }

    /// What is left of this turn.
    pub const fn left(self) -> u32 {
        self.left
    }

    /// Whether it [always allows one step](Self::with_one_step_always).
    pub const fn has_one_step_always(self) -> bool {
        self.always_steps
    }

    pub(crate) fn rules(self) -> Result<TurnRules, PathError> {
        let Self { points, left, always_steps } = self;
        (points > 0).then_some(TurnRules { points, left, always_steps }).ok_or(PathError::InvalidTurns)
    }
}

/// What a unit owes for the steps that it has taken or begun, or for all of them if it `has_arrived`. They then
/// count as paid.
pub(super) fn bill(
    unit: Entity,
    path: &mut Path,
    stride: Option<&Stride>,
    orders: &Orders,
    has_arrived: bool,
) -> u64 {
    let target = stride.and_then(Stride::target).map(|target| (target.map, target.cell));
    let ahead = || path.remaining().zip(path.points().skip(1));
    let reached = if has_arrived {
        ahead().last()
    } else {
        ahead().next().filter(|(next, _)| Some((next.map, next.cell)) == target)
    };
    let (step, point) = reached.unwrap_or((path.current(), path.point()));
    let due = step.cost.saturating_sub(path.paid);
    path.paid += due;
    let ends_turn =
        due > 0 && orders.get(unit).is_some_and(|order| order.filter.at(point.site()).ends_move());
    if ends_turn { u64::MAX } else { due }
}

/// Takes points from a unit, without its order taking that for a new turn.
pub(super) fn charge(world: &mut World, unit: Entity, due: u64) {
    let (Some(&turns), 1..) = (world.get::<Turns>(unit), due) else { return };
    world.resource_mut::<Orders>().is_charging = true;
    world.entity_mut(unit).insert(turns.with_left(u64::from(turns.left).saturating_sub(due) as u32));
    world.resource_mut::<Orders>().is_charging = false;
}

type Payers<'w, 's> =
    Query<'w, 's, (Entity, &'static mut Path, Option<&'static Stride>), (With<Turns>, Allow<Disabled>)>;

fn send_bill(
    (unit, mut path, stride): (Entity, Mut<Path>, Option<&Stride>),
    orders: &Orders,
    commands: &mut Commands,
) {
    let due = bill(unit, path.bypass_change_detection(), stride, orders, false);
    if due > 0 {
        commands.queue(move |world: &mut World| charge(world, unit, due));
    }
}

pub(super) fn spend_points(mut units: Payers, orders: Res<Orders>, mut commands: Commands) {
    units.iter_mut().for_each(|unit| send_bill(unit, &orders, &mut commands));
}

pub(super) fn path_discarded(
    old: On<Discard<Path>>,
    mut units: Payers,
    orders: Res<Orders>,
    mut commands: Commands,
) {
    units.get_mut(old.entity).into_iter().for_each(|unit| send_bill(unit, &orders, &mut commands));
}
