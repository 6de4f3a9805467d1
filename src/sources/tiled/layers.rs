//! A map's layers without their groups, each with what it inherits from them.

use bevy::math::DVec2;
use bevy_ecs_tiled::prelude::tiled;

use super::rules::TiledNav;
use crate::sources::editor::{Mark, Warnings, rule_for};

#[derive(Clone, Copy, Default)]
pub(super) struct Inherited {
    /// In pixels.
    pub offset: DVec2,
    pub mark: Mark,
    pub is_left_out: bool,
}

/// From the bottom up.
pub(super) fn flatten<'a>(
    layers: impl Iterator<Item = tiled::Layer<'a>>,
    group: Inherited,
    rules: &TiledNav,
    warnings: &mut Warnings,
) -> Vec<(tiled::Layer<'a>, Inherited)> {
    let mut flat = Vec::new();
    for layer in layers {
        let (mark, is_left_out) = match rule_for(&rules.layers, &layer.name) {
            Some(&ground) => (ground.into_iter().collect(), ground.is_none()),
            None => {
                let own =
                    rules.mark_of(&layer.properties, || format!("the layer {:?}", layer.name), warnings);
                (own.within(group.mark), group.is_left_out)
            }
        };
        let offset = group.offset + DVec2::new(layer.offset_x.into(), layer.offset_y.into());
        let inherited = Inherited { offset, mark, is_left_out };
        match layer.as_group_layer() {
            Some(group) => flat.extend(flatten(group.layers(), inherited, rules, warnings)),
            None => flat.push((layer, inherited)),
        }
    }
    flat
}

/// A layer's first tile, if it has any.
pub(super) fn first_tile<'a>(layer: &tiled::TileLayer<'a>) -> Option<tiled::LayerTile<'a>> {
    let cells = |width: u32, height: u32| {
        (0..height as i32).flat_map(move |y| (0..width as i32).map(move |x| (x, y)))
    };
    match layer {
        tiled::TileLayer::Finite(layer) => {
            cells(layer.width(), layer.height()).find_map(|(x, y)| layer.get_tile(x, y))
        }
        tiled::TileLayer::Infinite(layer) => {
            let tiles = layer.chunks().filter_map(|(position, chunk)| {
                let mut cells = cells(tiled::ChunkData::WIDTH, tiled::ChunkData::HEIGHT);
                Some((position, cells.find_map(|(x, y)| chunk.get_tile(x, y))?))
            });
            tiles.min_by_key(|&(position, _)| position).map(|(_, tile)| tile)
        }
    }
}
