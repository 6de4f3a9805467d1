//! Links that an editor's references stand for.

use bevy::{ecs::entity::EntityHashMap, platform::collections::HashMap, prelude::*};
use bevy_ecs_tilemap::tiles::TilePos;

use super::record::{FrameName, FrameRecord};
use crate::map::{Cell, Link, Maps, Place, lattice};

/// What the references of one name stand for.
#[derive(Clone, Copy, Debug, PartialEq, Reflect)]
#[type_path = "bevy_tilepath::editors"]
pub(crate) struct LinkRule {
    pub cost: u32,
    pub two_way: bool,
}

impl LinkRule {
    /// A link whose ends are yet to be placed.
    pub(super) fn link(self) -> Link {
        Link { two_way: self.two_way, ..Link::one_way(NOWHERE, NOWHERE, self.cost) }
    }
}

/// A tile of a frame.
pub(crate) type LinkEnd = (FrameName, TilePos);

/// Where the [`Link`] beside it begins and ends in the file.
#[derive(Component)]
pub(crate) struct LinkEnds(pub [LinkEnd; 2]);

/// An end in a level that is not spawned. It is on no map, so its link is not taken.
const NOWHERE: Place = Place { map: Some(Entity::PLACEHOLDER), cell: Cell::new(0, 0) };

/// Turns the ends into cells, which are known only once their frames are placed in their maps.
pub(crate) fn place_links(
    maps: Res<Maps>,
    frames: Query<&FrameRecord>,
    mut links: Query<(&LinkEnds, &mut Link)>,
) {
    if !maps.rearranged || links.is_empty() {
        return;
    }
    let names: EntityHashMap<&FrameName> = frames.iter().map(|frame| (frame.base, &frame.name)).collect();
    let layers = maps.list.iter().flat_map(|map| map.layers.iter().map(move |layer| (map, layer)));
    let placed: HashMap<_, _> = layers
        .filter_map(|(map, layer)| Some((*names.get(&layer.source.tilemap)?, (map, layer.offset))))
        .collect();
    for (LinkEnds(ends), mut link) in &mut links {
        let [from, to] = ends.each_ref().map(|(frame, tile)| {
            placed.get(frame).map_or(NOWHERE, |(map, offset)| {
                (map.entity, map.cell(lattice::point_of(map.transform.kind, (*tile).into()) + offset)).into()
            })
        });
        link.set_if_neq(Link { from, to, ..*link });
    }
}
