//! The flow fields that a game asks for, and reads.

use bevy::prelude::*;

use crate::{
    graph::NavGraph,
    grid::Site,
    map::{Maps, Place},
    order::{Goal, PathRequest},
    path::{PathPoint, Step},
    search::{DistanceField, Margin},
};

/// Keeps the exact cost from every tile to a goal, and the way to go, for a game to read through
/// [`Pathfinder::flow`](crate::Pathfinder::flow). It suits tower defence and roguelike chasing.
///
/// Put it on any entity, with a [`Profile`](crate::Profile) and an [`OnMap`](crate::OnMap) if they are needed. It is
/// built within the [`PathBudget`](crate::PathBudget), repaired locally after an edit, and built anew
/// beside the old one when a goal moves. It takes 12 bytes a tile, or twice that once a goal has moved.
///
/// Orders need none: when many have one goal, the plugin makes a field for them by itself.
#[derive(Component, Clone, Debug, PartialEq, Reflect)]
#[type_path = "bevy_tilepath::request::flow"]
#[component(immutable)]
#[reflect(Component, Debug, PartialEq)]
pub struct FlowField {
    #[entities]
    pub(super) request: PathRequest,
}

impl FlowField {
    /// Flows to a tile, the tile at a world position, or an entity.
    pub fn to(goal: impl Into<Goal>) -> Self {
        Self::to_any([goal])
    }

    /// Flows from each tile to whichever goal is cheapest to reach from there.
    pub fn to_any(goals: impl IntoIterator<Item = impl Into<Goal>>) -> Self {
        Self { request: PathRequest::to_any(goals) }
    }

    /// Flows to the neighbours of the goals, which may be blocked.
    pub fn adjacent(self) -> Self {
        Self { request: self.request.adjacent() }
    }

    /// Covers only the tiles from which a goal costs at most this much. A small field follows a goal that moves
    /// at once, however large the map.
    pub fn with_max_cost(self, cost: u64) -> Self {
        Self { request: self.request.with_max_cost(cost) }
    }

    /// Its [limit](Self::with_max_cost).
    pub fn max_cost(&self) -> Option<u64> {
        self.request.max_cost
    }

    /// The goals, in the order given.
    pub fn goals(&self) -> &[Goal] {
        self.request.goals()
    }

    /// Whether it flows to the [neighbours](Self::adjacent) of the goals.
    pub fn is_adjacent(&self) -> bool {
        self.request.margin == Margin::NextTo
    }
}

/// A [`FlowField`] as it stands. Tiles are on its map unless they name another.
#[derive(Clone, Copy)]
pub struct Flow<'a> {
    pub(super) field: &'a DistanceField,
    pub(super) is_ready: bool,
    pub(super) graph: &'a NavGraph,
    pub(super) maps: &'a Maps,
    pub(super) goal_map: Entity,
}

impl Flow<'_> {
    /// Whether it is exact everywhere. During its first build some tiles have no answer. After that, while it
    /// follows an edit or a goal that moved, they keep their last.
    pub fn is_ready(&self) -> bool {
        self.is_ready
    }

    /// What the cheapest route from a tile to the goal costs, or `None` if there is no route.
    pub fn cost_from(&self, tile: impl Into<Place>) -> Option<u64> {
        self.field.at(self.graph, self.site(tile.into())?).map(|(cost, _)| cost)
    }

    /// The first step of that route, or `None` on the goal too.
    pub fn next_from(&self, tile: impl Into<Place>) -> Option<Step> {
        let first = self.field.at(self.graph, self.site(tile.into())?)?.1?;
        let link = first.via.link().map(Entity::from_bits);
        Some(
            PathPoint { link, ..PathPoint::new(first.end, self.maps.kinds()) }
                .step(first.step_cost.into(), self.field.goals.size),
        )
    }

    fn site(&self, place: Place) -> Option<Site> {
        Some(self.maps.get(place.map.unwrap_or(self.goal_map))?.site(place.cell))
    }
}
