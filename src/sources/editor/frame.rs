//! Turns one Tiled map or LDtk level into layers, from the bottom up.
//!
//! A tile that the loader has spawned is given components, so that a game can edit or despawn it.
//! All else becomes layers of plain cells.

use bevy::prelude::*;

use super::{
    links::{LinkEnd, LinkEnds, LinkRule},
    mark::Mark,
    record::{FrameName, FrameRecord},
};
use crate::{
    map::{Blocked, Cell, Ground, Link, NavLayer, Palette, Reading, lattice, size_fault},
    sources::editor_grid::{EditorCells, EditorGrid},
};

pub(crate) struct FrameWriter<'a, 'w, 's> {
    commands: &'a mut Commands<'w, 's>,
    /// That of the whole frame, with the rank of the next layer.
    grid: EditorGrid,
    /// What each layer is. If it has an origin, the frame's tiles are the map's cells.
    layer: NavLayer,
}

impl<'a, 'w, 's> FrameWriter<'a, 'w, 's> {
    /// Takes back the last reading, and lays a base of `floor` on an entity under `parent`.
    pub fn begin(
        commands: &'a mut Commands<'w, 's>,
        name: FrameName,
        revision: u32,
        grid: EditorGrid,
        layer: NavLayer,
        parent: Entity,
        floor: Reading,
    ) -> Self {
        let base = commands.spawn(ChildOf(parent)).id();
        commands.entity(grid.frame).queue_silenced(move |mut frame: EntityWorldMut| {
            let last = frame.take::<FrameRecord>();
            frame.insert(FrameRecord { name, base, revision, undo: Vec::new() });
            frame.world_scope(|world| {
                last.into_iter().flat_map(|last| last.undo).for_each(|undo| undo(world))
            });
        });
        let mut writer = Self { commands, grid, layer };
        writer.edit(base, |_| Some(despawn));
        let mut cells = Palette::default();
        if size_fault(grid.size).is_none() {
            cells.resize(grid.size.element_product());
            (0..grid.size.element_product()).for_each(|index| cells.set(index, floor));
        }
        writer.add_layer(base, UVec2::ZERO, grid.size, EditorCells(cells), None);
        writer
    }

    /// An entity that lasts until the next reading.
    pub fn spawn(&mut self, parent: Entity) -> Entity {
        let entity = self.commands.spawn(ChildOf(parent)).id();
        self.edit(entity, |_| Some(despawn));
        entity
    }

    /// Adds one of the loader's tilemaps, whose tiles are `ground` unless they say otherwise.
    pub fn add_tilemap(&mut self, tilemap: Entity, ground: Option<Ground>) {
        self.add_layer(tilemap, UVec2::ZERO, self.grid.size, (), ground);
    }

    /// Makes `entity` a layer of these cells, if there are any. Several may be on one tile.
    pub fn add_cells(&mut self, entity: Entity, readings: &[(UVec2, Reading)]) {
        let tiles = readings.iter().map(|&(tile, _)| tile);
        let Some((least, most)) = tiles.clone().reduce(UVec2::min).zip(tiles.reduce(UVec2::max)) else {
            return;
        };
        // An even corner keeps the shifted rows of a hex map shifted.
        let corner = least / 2 * 2;
        let (size, mut cells) = (most - corner + 1, Palette::<Reading>::default());
        cells.resize(size.element_product());
        for &(tile, reading) in readings {
            let index = (tile.y - corner.y) * size.x + tile.x - corner.x;
            cells.set(index, cells.get(index).beside(reading));
        }
        self.add_layer(entity, corner, size, EditorCells(cells), None);
    }

    /// Gives a tile or a footprint the components of a mark.
    pub fn mark(&mut self, entity: Entity, mark: Mark) {
        if mark.is_blocked {
            self.give(entity, Blocked);
        }
        if let Some(cost) = mark.cost {
            self.give(entity, cost);
        }
        if let Some(terrain) = mark.terrain {
            self.give(entity, terrain);
        }
    }

    /// Inserts a component unless the game has given one. What the game makes of it later stays too.
    pub fn give<C: Component + Copy + PartialEq>(&mut self, entity: Entity, component: C) {
        self.edit(entity, move |entity| {
            (!entity.contains::<C>()).then(|| {
                entity.insert(component);
                move |mut entity: EntityWorldMut| {
                    if entity.get() == Some(&component) {
                        entity.remove::<C>();
                    }
                }
            })
        });
    }

    /// Puts the first link on `object` itself, where a game looks for it, and the others on children.
    pub fn add_links(&mut self, object: Entity, links: Vec<(LinkRule, [LinkEnd; 2])>) {
        for (number, (rule, ends)) in links.into_iter().enumerate() {
            let entity = if number == 0 { object } else { self.spawn(object) };
            self.lend::<(Link, LinkEnds)>(entity, (rule.link(), LinkEnds(ends)));
        }
    }

    fn add_layer(
        &mut self,
        entity: Entity,
        corner: UVec2,
        size: UVec2,
        cells: impl Bundle,
        ground: Option<Ground>,
    ) {
        let (grid, corner) = (self.grid, Cell::new(corner.x as i32, corner.y as i32));
        let shift = lattice::basis(grid.kind) * lattice::point_of(grid.kind, corner).as_dvec2();
        let centre = grid.centre + shift.as_vec2() * grid.spacing;
        let layer = ground.into_iter().fold(self.layer.clone(), NavLayer::with_tiles);
        let layer = if layer.origin().is_some() { layer.with_origin(corner) } else { layer };
        self.lend(entity, (layer, EditorGrid { size, centre, ..grid }, cells));
        self.grid.rank += 1;
    }

    fn lend<B: Bundle>(&mut self, entity: Entity, bundle: B) {
        self.edit(entity, |entity| {
            entity.insert(bundle);
            Some(|mut entity: EntityWorldMut| _ = entity.remove::<B>())
        });
    }

    /// Changes an entity if it lives, and records the way to take that back, which `change` returns.
    fn edit<U: FnOnce(EntityWorldMut) + Send + Sync + 'static>(
        &mut self,
        entity: Entity,
        change: impl FnOnce(&mut EntityWorldMut) -> Option<U> + Send + 'static,
    ) {
        let frame = self.grid.frame;
        self.commands.queue(move |world: &mut World| {
            if let Some(undo) = world.get_entity_mut(entity).ok().and_then(|mut entity| change(&mut entity))
                && let Some(mut record) = world.get_mut::<FrameRecord>(frame)
            {
                record.undo.push(Box::new(move |world| _ = world.get_entity_mut(entity).map(undo)));
            }
        });
    }
}

fn despawn(entity: EntityWorldMut) {
    entity.despawn();
}
