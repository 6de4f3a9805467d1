//! Keeps the map on which an order was given where a saved scene finds it.

use bevy::prelude::*;

/// The map on which a unit's order was given, and which its tiles and positions are on unless they name another.
///
/// The plugin puts it on a unit that has left that map by a [`Link`](crate::Link), until the order ends. A game
/// that lists the components to save lists this one too.
#[derive(Component, Clone, Copy, Debug, PartialEq, Eq, Reflect, FromTemplate)]
#[component(immutable)]
#[type_path = "bevy_tilepath"]
#[reflect(Component, Debug, PartialEq)]
pub struct GoalMap(#[entities] pub Entity);
