//! What a game says about single tiles.

use std::collections::BTreeMap;

use bevy::{math::CompassOctant, prelude::*};
use bevy_ecs_tilemap::map::TilemapType;
use serde::{Deserialize, Serialize};

use super::lattice;
use crate::grid::Fence;

/// No unit may enter this tile, or the tiles under this [`Footprint`](crate::Footprint).
#[derive(Component, Clone, Copy, Debug, Default, PartialEq, Eq, Reflect)]
#[type_path = "bevy_tilepath::map::ground"]
#[component(immutable)]
#[reflect(Component, Debug, Default, PartialEq)]
pub struct Blocked;

/// Entering this tile, or one under this [`Footprint`](crate::Footprint), costs so many times a
/// plain step, from 1 to 255. A cost of 0 is logged as an error, and counts as 1.
#[derive(Component, Clone, Copy, Debug, PartialEq, Eq, Reflect)]
#[type_path = "bevy_tilepath::map::ground"]
#[component(immutable)]
#[reflect(Component, Debug, PartialEq)]
pub struct TileCost(pub u8);

/// That of a plain step.
impl Default for TileCost {
    fn default() -> Self {
        Self(1)
    }
}

/// The kind of ground on this tile, or under this [`Footprint`](crate::Footprint), by a number of
/// the game's choosing. Tiles without one have terrain 0.
///
/// The [`NavMap`](crate::NavMap) says what each terrain costs, and a [`Profile`](crate::Profile) says
/// where one type of unit differs. [`Blocked`] and [`TileCost`] hold for every type: a tile costs
/// the higher of its own cost and its terrain's.
#[derive(
    Component,
    Clone,
    Copy,
    Debug,
    Default,
    PartialEq,
    Eq,
    PartialOrd,
    Ord,
    Hash,
    Reflect,
    Serialize,
    Deserialize,
)]
#[type_path = "bevy_tilepath::map::ground"]
#[component(immutable)]
#[reflect(Component, Debug, Default, PartialEq)]
pub struct Terrain(pub u8);

/// Whether this tile, or this [`Footprint`](crate::Footprint), can be seen through. Without one, whatever
/// blocks walking blocks sight.
///
/// For whole terrains, see [`NavMap::with_terrain_sight`](crate::NavMap::with_terrain_sight).
#[derive(Component, Clone, Copy, Debug, Default, PartialEq, Eq, Reflect)]
#[type_path = "bevy_tilepath::map::ground"]
#[component(immutable)]
#[reflect(Component, Debug, Default, PartialEq)]
pub enum Sight {
    /// It hides nothing, even if it is blocked or has closed edges: water, a pit or a railing.
    #[default]
    Clear,
    /// It hides what is behind it, even if it is open: smoke, or tall grass.
    Opaque,
}

/// What a table says about tiles, in place of a component on each.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Reflect, Serialize, Deserialize)]
#[type_path = "bevy_tilepath::map::ground"]
#[non_exhaustive]
pub enum Ground {
    /// As [`Blocked`].
    Blocked,
    /// As [`TileCost`].
    Cost(u8),
    /// As [`Terrain`].
    Terrain(Terrain),
}

/// Closes some edges of this tile: thin walls, fences and ledges.
///
/// An edge is named by the way that it faces on an unrotated map: north, east, south and west on
/// squares, the four between those on isometric maps, and six on hexes. No diagonal step passes
/// either end of a closed edge.
///
/// ```
/// # use bevy::math::CompassOctant;
/// # use bevy_tilepath::prelude::*;
/// // A wall to the north, and a ledge that can be jumped down to the south but not climbed.
/// let edges = ClosedEdges::default().wall(CompassOctant::North).no_entry(CompassOctant::South);
/// ```
#[derive(Component, Clone, Copy, Debug, Default, PartialEq, Eq, Reflect)]
#[type_path = "bevy_tilepath::map::ground"]
#[component(immutable)]
#[reflect(Component, Debug, Default, PartialEq)]
pub struct ClosedEdges {
    /// A bit for each octant, clockwise from north.
    no_exit: u8,
    no_entry: u8,
}

impl ClosedEdges {
    /// Closes an edge both ways.
    pub const fn wall(self, edge: CompassOctant) -> Self {
        self.no_exit(edge).no_entry(edge)
    }

    /// Closes an edge to units that would leave the tile across it.
    pub const fn no_exit(self, edge: CompassOctant) -> Self {
        Self { no_exit: self.no_exit | 1 << edge.to_index(), ..self }
    }

    /// Closes an edge to units that would enter the tile across it.
    pub const fn no_entry(self, edge: CompassOctant) -> Self {
        Self { no_entry: self.no_entry | 1 << edge.to_index(), ..self }
    }

    /// Whether a unit may leave the tile across an edge.
    pub const fn allows_exit(self, edge: CompassOctant) -> bool {
        self.no_exit & 1 << edge.to_index() == 0
    }

    /// Whether a unit may enter the tile across an edge.
    pub const fn allows_entry(self, edge: CompassOctant) -> bool {
        self.no_entry & 1 << edge.to_index() == 0
    }

    /// Opens an edge both ways.
    pub const fn open(self, edge: CompassOctant) -> Self {
        let others = !(1 << edge.to_index());
        Self { no_exit: self.no_exit & others, no_entry: self.no_entry & others }
    }

    pub(crate) fn fence(self, kind: TilemapType) -> Fence {
        let dirs = |octants| lattice::named_edges(kind, octants).map(|(dir, _)| dir).collect();
        Fence { no_exit: dirs(self.no_exit), no_entry: dirs(self.no_entry) }
    }
}

/// A cost of 0 would make steps free, and the heuristic wrong.
pub(crate) fn checked_cost(cost: u8) -> u8 {
    if cost == 0 {
        error_once!("A tile cost of 0 counts as 1. Costs run from 1 to 255, and `Blocked` closes a tile.");
    }
    cost.max(1)
}

/// A cell's ground, before any unit type has put a price on its terrain.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Surface {
    /// Zero when blocked.
    pub cost: u8,
    pub terrain: u8,
}

impl Surface {
    pub const PLAIN: Self = Self { cost: 1, terrain: 0 };
    pub const BLOCKED: Self = Self { cost: 0, terrain: 0 };

    /// What an entity's components say, which comes before what a table says. `None` if neither does.
    #[inline]
    pub fn read(
        blocked: bool,
        cost: Option<&TileCost>,
        terrain: Option<&Terrain>,
        table: Option<Ground>,
    ) -> Option<Self> {
        if blocked {
            return Some(Self::BLOCKED);
        }
        let listed = table.map(Self::from);
        if cost.is_none() && terrain.is_none() {
            return listed;
        }
        let listed = listed.unwrap_or(Self::PLAIN);
        Some(Self {
            cost: cost.map_or(listed.cost.max(1), |cost| checked_cost(cost.0)),
            terrain: terrain.map_or(listed.terrain, |terrain| terrain.0),
        })
    }

    /// The worse of two surfaces in one place, whichever came first.
    #[inline]
    pub fn worse(self, other: Self) -> Self {
        let cost = if self.cost == 0 || other.cost == 0 { 0 } else { self.cost.max(other.cost) };
        Self { cost, terrain: self.terrain.max(other.terrain) }
    }
}

impl From<Ground> for Surface {
    fn from(ground: Ground) -> Self {
        match ground {
            Ground::Blocked => Self::BLOCKED,
            Ground::Cost(cost) => Self { cost: checked_cost(cost), terrain: 0 },
            Ground::Terrain(terrain) => Self { cost: 1, terrain: terrain.0 },
        }
    }
}

/// What a tilemap's tiles are when their components do not say.
#[derive(Clone, Debug, Default, PartialEq, Reflect)]
#[type_path = "bevy_tilepath::map::ground"]
pub(crate) struct GroundTable {
    pub textures: BTreeMap<u32, Ground>,
    /// For tiles whose texture is not listed.
    pub others: Option<Ground>,
    /// For cells with no tile.
    pub empty: Option<Ground>,
}

impl GroundTable {
    const MOST_TEXTURES: usize = 1 << 16;

    pub fn list(&mut self, textures: impl IntoIterator<Item = u32>, ground: Ground) {
        let mut textures = textures.into_iter();
        self.textures.extend(textures.by_ref().take(Self::MOST_TEXTURES).map(|texture| (texture, ground)));
        if textures.next().is_some() {
            error!(
                "`with_textures` takes at most {} textures at a time. The rest are ignored.",
                Self::MOST_TEXTURES
            );
        }
    }

    pub fn set(&mut self, texture: u32, ground: Option<Ground>) {
        self.textures.remove(&texture);
        self.textures.extend(ground.map(|ground| (texture, ground)));
    }

    #[inline]
    pub fn ground(&self, texture: Option<u32>) -> Option<Ground> {
        texture.and_then(|texture| self.textures.get(&texture).copied()).or(self.others)
    }
}
