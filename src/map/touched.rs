//! Observers that note what a change scan would miss or be slow to find.
//!
//! Unlike `RemovedComponents` they forget nothing while the plugin's schedule is not running.

use bevy::{
    ecs::{entity::EntityHashMap, entity_disabling::Disabled},
    prelude::*,
};
use bevy_ecs_tilemap::prelude::*;

use super::{
    cell::OnMap,
    edges::EdgeTerrain,
    footprint::Footprint,
    ground::{Blocked, ClosedEdges, Sight, Terrain, TileCost},
    link::Link,
    nav_map::{NavLayer, NavMap},
};

#[derive(Resource, Default)]
pub(crate) struct Touched {
    /// Tiles and footprints to read again, some of them despawned.
    pub entities: Vec<Entity>,
    /// A map, layer or link may have gone or come back.
    pub structure: bool,
    /// The order in which maps and layers were added, since entity ids are reused.
    pub ages: EntityHashMap<u64>,
    next_age: u64,
}

type Walkability = (Blocked, TileCost, Terrain, ClosedEdges, EdgeTerrain, Sight);

pub(super) fn plugin(app: &mut App) {
    app.init_resource::<Touched>()
        .add_observer(touch::<Insert<(Walkability, Disabled)>>)
        .add_observer(
            touch::<
                Remove<(
                    Walkability,
                    Disabled,
                    TilePos,
                    TilemapId,
                    TileTextureIndex,
                    Footprint,
                    OnMap,
                    ChildOf,
                )>,
            >,
        )
        .add_observer(restructure::<Add<Disabled>>)
        .add_observer(restructure::<Remove<(Disabled, NavMap, NavLayer, Link, TilemapType, TilemapAnchor)>>)
        .add_observer(|added: On<Add<(NavMap, NavLayer)>>, mut touched: ResMut<Touched>| {
            touched.next_age += 1;
            let age = touched.next_age;
            touched.ages.insert(added.entity, age);
        });
}

fn touch<E: EventPattern<Event: EntityEvent>>(event: On<E>, mut touched: ResMut<Touched>) {
    touched.entities.push(event.event_target());
}

pub(crate) fn restructure<E: EventPattern<Event: EntityEvent>>(
    event: On<E>,
    structural: Query<
        (),
        (Or<(With<NavMap>, With<NavLayer>, With<Link>, With<TilemapType>)>, Allow<Disabled>),
    >,
    mut touched: ResMut<Touched>,
) {
    touched.structure |= structural.contains(event.event_target());
}
