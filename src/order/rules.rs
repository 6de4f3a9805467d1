//! Rules for one query.

use bevy::{ecs::entity::MapEntities, prelude::*};

use crate::{
    graph::{Mark, Marks},
    map::{Place, checked_cost},
    shared_list::SharedList,
};

/// Rules for one request or range, which leave the map as it is for everyone else.
///
/// ```
/// # use bevy_ecs_tilemap::prelude::*;
/// # use bevy_tilepath::prelude::*;
/// # let (enemy, friend, fire) = (TilePos::new(1, 1), TilePos::new(2, 2), TilePos::new(3, 3));
/// let rules = QueryRules::default().block([enemy]).no_stopping([friend]).cost([fire], 5);
/// ```
#[derive(Clone, Debug, Default, PartialEq, Reflect, MapEntities)]
#[type_path = "bevy_tilepath::request::path_request"]
pub struct QueryRules {
    #[entities]
    pub(crate) tiles: SharedList<RuledTile>,
}

#[derive(Clone, Copy, Debug, PartialEq, Reflect, MapEntities)]
#[type_path = "bevy_tilepath::request::path_request"]
pub(crate) struct RuledTile {
    #[entities]
    pub place: Place,
    pub mark: Mark,
}

impl QueryRules {
    /// These tiles are blocked, for the corner rule too.
    pub fn block(self, tiles: impl IntoIterator<Item = impl Into<Place>>) -> Self {
        self.mark(tiles, Mark::Blocked)
    }

    /// These tiles cost at least this much.
    pub fn cost(self, tiles: impl IntoIterator<Item = impl Into<Place>>, cost: u8) -> Self {
        self.mark(tiles, Mark::Costs(checked_cost(cost)))
    }

    /// These tiles may be crossed, but no route ends on one.
    pub fn no_stopping(self, tiles: impl IntoIterator<Item = impl Into<Place>>) -> Self {
        self.mark(tiles, Mark::NoStopping)
    }

    /// Entering one of these tiles ends the move, as in a zone of control. A unit that starts on one
    /// may leave it.
    pub fn end_move(self, tiles: impl IntoIterator<Item = impl Into<Place>>) -> Self {
        self.mark(tiles, Mark::EndsMove)
    }

    /// The least that a tile [costs](Self::cost), or `None` if it is [blocked](Self::block). These getters find a
    /// tile as it was named, with or without its map.
    pub fn least_cost(&self, tile: impl Into<Place>) -> Option<u8> {
        Some(self.marks_of(tile.into()).cost(1)).filter(|&cost| cost != 0)
    }

    /// Whether a route may [end](Self::no_stopping) on a tile.
    pub fn allows_stop(&self, tile: impl Into<Place>) -> bool {
        self.marks_of(tile.into()).allows_stop()
    }

    /// Whether entering a tile [ends the move](Self::end_move).
    pub fn ends_move(&self, tile: impl Into<Place>) -> bool {
        self.marks_of(tile.into()).ends_move()
    }

    /// Takes every rule off a tile.
    pub fn clear(&mut self, tile: impl Into<Place>) {
        let place = tile.into();
        self.tiles.to_mut().retain(|tile| tile.place != place);
    }

    fn marks_of(&self, place: Place) -> Marks {
        self.tiles
            .iter()
            .filter(|tile| tile.place == place)
            .map(|tile| tile.mark)
            .fold(default(), Marks::with)
    }

    fn mark(mut self, tiles: impl IntoIterator<Item = impl Into<Place>>, mark: Mark) -> Self {
        self.tiles.to_mut().extend(tiles.into_iter().map(|tile| RuledTile { place: tile.into(), mark }));
        self
    }
}
