//! What a file and its rules say of one tile, object or layer.

use crate::map::{Ground, Reading, Surface, Terrain, TileCost, Word};

/// The components that stand for it.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub(crate) struct Mark {
    pub is_blocked: bool,
    pub cost: Option<TileCost>,
    pub terrain: Option<Terrain>,
}

impl Mark {
    pub fn is_silent(self) -> bool {
        self == Self::default()
    }

    /// Adds a ground. Of two costs or two terrains, the first holds.
    pub fn with(self, ground: Ground) -> Self {
        match ground {
            Ground::Blocked => Self { is_blocked: true, ..self },
            Ground::Cost(cost) => Self { cost: self.cost.or(Some(TileCost(cost))), ..self },
            Ground::Terrain(terrain) => Self { terrain: self.terrain.or(Some(terrain)), ..self },
        }
    }

    /// What holds for a thing that has this mark, inside one that has `outer`.
    pub fn within(self, outer: Self) -> Self {
        if self.is_silent() {
            return outer;
        }
        Self { cost: self.cost.or(outer.cost), terrain: self.terrain.or(outer.terrain), ..self }
    }

    /// As much of it as one ground can say.
    pub fn ground(self) -> Option<Ground> {
        let cost = self.cost.map(|cost| Ground::Cost(cost.0));
        self.is_blocked.then_some(Ground::Blocked).or(cost).or(self.terrain.map(Ground::Terrain))
    }

    /// That of a tile with these components.
    pub fn reading(self) -> Reading {
        let surface = Surface::read(self.is_blocked, self.cost.as_ref(), self.terrain.as_ref(), None);
        Reading { word: Word::of_tile(surface), ..Reading::default() }
    }
}

impl FromIterator<Ground> for Mark {
    fn from_iter<I: IntoIterator<Item = Ground>>(grounds: I) -> Self {
        grounds.into_iter().fold(Self::default(), Self::with)
    }
}
