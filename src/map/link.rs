//! Ways between tiles that are not neighbours.

use bevy::prelude::*;

use super::cell::Place;
use crate::grid::Site;

/// A way from one tile to any other, on the same map or another: stairs, a ladder, a teleporter.
///
/// Put it on any entity. A route takes it whenever that is cheapest, and names the entity in that
/// [`Step`](crate::Step). It works while the tile that it leads to is open.
///
/// ```
/// # use bevy::prelude::*;
/// # use bevy_ecs_tilemap::prelude::*;
/// # use bevy_tilepath::prelude::*;
/// fn add_stairs(mut commands: Commands, cellar: Entity, hall: Entity) {
///     let tile = TilePos::new(2, 14);
///     commands.spawn(Link::two_way((cellar, tile), (hall, tile), 20));
/// }
/// ```
#[derive(Component, Clone, Debug, PartialEq, Reflect)]
#[type_path = "bevy_tilepath::map::link"]
#[reflect(Component, Debug, PartialEq)]
pub struct Link {
    /// Where it begins.
    #[entities]
    pub from: Place,
    /// Where it leads.
    #[entities]
    pub to: Place,
    /// Whether it leads back too.
    pub two_way: bool,
    /// The whole cost of taking it. For comparison, a straight step costs 10 by default.
    pub cost: u32,
    /// Switch this off to close the link. Units that were heading for it are planned again.
    pub enabled: bool,
}

impl Link {
    /// A link that can be taken from either end.
    pub fn two_way(a: impl Into<Place>, b: impl Into<Place>, cost: u32) -> Self {
        Self { two_way: true, ..Self::one_way(a, b, cost) }
    }

    /// A link that can be taken from `from` only.
    pub fn one_way(from: impl Into<Place>, to: impl Into<Place>, cost: u32) -> Self {
        Self { from: from.into(), to: to.into(), two_way: false, cost, enabled: true }
    }
}

/// One direction of an enabled link.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) struct DirectedLink {
    pub link: Entity,
    pub from: Site,
    pub to: Site,
    pub cost: u32,
}
