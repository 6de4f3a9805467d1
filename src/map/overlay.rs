//! Fog, danger and territory: what some units take the map to be.

use std::collections::BTreeMap;

use bevy::prelude::*;

use super::{cell::Cell, ground::checked_cost};
use crate::shared_list::SharedList;

/// Tiles are kept in square blocks of this side, which clones share until one is edited.
const BLOCK: i32 = 16;
const HIDDEN: u16 = 0x100;

/// Changes what a map is to the units whose [`Profile`](crate::Profile::with_overlay) names this entity: fog,
/// danger or territory. It can make tiles dearer, close them, and hide them.
///
/// Edit it tile by tile, at any time. Routes, ranges, fields and crowds follow it as they follow the map. Sight
/// goes by the truth. In a world with several maps, give its entity an [`OnMap`](crate::OnMap).
///
/// Units plan through a hidden tile as if it were plain ground. They never walk into a hidden wall: the
/// plugin [reveals](Self::reveal) it when a unit is about to.
///
/// ```
/// # use bevy::prelude::*;
/// # use bevy_tilepath::prelude::*;
/// fn start(mut commands: Commands) {
///     let mut danger = Overlay::default();
///     danger.set_cost(Cell::new(4, 7), Some(5));
///     let danger = commands.spawn(danger).id();
///     commands.spawn((FollowPath::new(4.0), Profile::default().with_overlay(danger)));
/// }
/// ```
#[derive(Component, Clone, Debug, Default, PartialEq, Reflect)]
#[type_path = "bevy_tilepath::map::overlay"]
#[reflect(Component, Debug, Default, PartialEq)]
pub struct Overlay {
    /// By their lowest cells. Each tile has its cost, which is 0 if it is closed, and a bit for being hidden.
    blocks: BTreeMap<Cell, SharedList<u16>>,
    /// That of the tiles in no block.
    is_hidden: bool,
}

impl Overlay {
    /// An overlay that hides every tile, as fog does at the start of a game.
    pub fn hidden() -> Self {
        Self { is_hidden: true, ..default() }
    }

    /// Makes a tile cost at least this much, or closes it with `None`. A cost of 1 leaves it as it is.
    pub fn set_cost(&mut self, tile: impl Into<Cell>, cost: Option<u8>) {
        self.update(tile.into(), |old| old & HIDDEN | u16::from(cost.map_or(0, checked_cost)));
    }

    /// Has units take a tile for plain ground, whatever is on it.
    pub fn hide(&mut self, tile: impl Into<Cell>) {
        self.update(tile.into(), |old| old | HIDDEN);
    }

    /// Lets units know a tile as it is.
    pub fn reveal(&mut self, tile: impl Into<Cell>) {
        self.update(tile.into(), |old| old & !HIDDEN);
    }

    /// The least that a tile [costs](Self::set_cost), or `None` if it is closed.
    pub fn cost(&self, tile: impl Into<Cell>) -> Option<u8> {
        Some(self.word(tile.into()) as u8).filter(|&cost| cost != 0)
    }

    /// Whether a tile is [hidden](Self::hide).
    pub fn is_hidden(&self, tile: impl Into<Cell>) -> bool {
        self.word(tile.into()) & HIDDEN != 0
    }

    fn blank(&self) -> u16 {
        if self.is_hidden { HIDDEN | 1 } else { 1 }
    }

    fn word_in(&self, block: Option<&SharedList<u16>>, position: usize) -> u16 {
        block.and_then(|block| block.get(position).copied()).unwrap_or(self.blank())
    }

    fn word(&self, cell: Cell) -> u16 {
        let (block, position) = block_of(cell);
        self.word_in(self.blocks.get(&block), position)
    }

    fn update(&mut self, cell: Cell, change: impl Fn(u16) -> u16) {
        let (old, blank, (block, position)) = (self.word(cell), self.blank(), block_of(cell));
        if change(old) != old {
            let words = self.blocks.entry(block).or_default().to_mut();
            words.resize((BLOCK * BLOCK) as usize, blank);
            words[position] = change(old);
        }
    }

    /// Reads the cost of tile after tile, which is 0 if it is closed, and whether it is hidden. It is quick
    /// for neighbours.
    pub(super) fn reader(&self) -> impl FnMut(Cell) -> (u8, bool) {
        let mut last = None;
        move |cell| {
            let (key, position) = block_of(cell);
            last.take_if(|&mut (known, _)| known != key);
            let word = self.word_in(last.get_or_insert_with(|| (key, self.blocks.get(&key))).1, position);
            (word as u8, word & HIDDEN != 0)
        }
    }

    /// Calls `each` with the tiles in which two overlays differ. Returns false instead if any may.
    pub(super) fn for_each_difference(&self, old: &Self, mut each: impl FnMut(Cell)) -> bool {
        if self.is_hidden != old.is_hidden {
            return false;
        }
        let gone = old.blocks.keys().filter(|key| !self.blocks.contains_key(key));
        for key in self.blocks.keys().chain(gone) {
            let [new, old] = [self, old].map(|overlay| overlay.blocks.get(key));
            if new != old {
                let differs = |&position: &i32| {
                    self.word_in(new, position as usize) != self.word_in(old, position as usize)
                };
                (0..BLOCK * BLOCK)
                    .filter(differs)
                    .for_each(|position| each(*key + IVec2::new(position % BLOCK, position / BLOCK)));
            }
        }
        true
    }
}

/// The block that holds a cell, and the position of the cell in it.
fn block_of(Cell { x, y }: Cell) -> (Cell, usize) {
    let local = IVec2::new(x, y) & (BLOCK - 1);
    (Cell::new(x - local.x, y - local.y), (local.y * BLOCK + local.x) as usize)
}
