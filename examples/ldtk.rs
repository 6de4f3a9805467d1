//! Three levels made in LDtk, which their IntGrid values and entities turn into one walkable world.

mod common;

use bevy::prelude::*;
use bevy_ecs_ldtk::prelude::*;
use bevy_tilepath::prelude::*;
use common::{
    figures::{Figure, strip_sprite},
    hero,
};

const HELP: &str = "Left click: walk there | Wheel: zoom | Middle drag, arrows: pan
Three levels are one world. The crate in the hall is an entity, and entity references join the two trapdoors.";
/// Its index in the tileset.
const TRAPDOOR: u32 = 14;

fn main() {
    App::new()
        .add_plugins((common::Scaffolding { title: "ldtk", help: HELP }, hero::plugin))
        .add_plugins((LdtkPlugin, TilePathPlugin::default(), TilePathGizmosPlugin))
        .insert_resource(LevelSelection::Identifier("Hall".into()))
        .insert_resource(LdtkSettings {
            // Levels must lie where they do in the editor in order to touch.
            level_spawn_behavior: LevelSpawnBehavior::UseWorldTranslation { load_level_neighbors: true },
            int_grid_rendering: IntGridRendering::Invisible,
            ..default()
        })
        .add_systems(Startup, spawn_dungeon)
        .add_systems(Update, show_entities)
        .run();
}

fn spawn_dungeon(mut commands: Commands, assets: Res<AssetServer>) {
    let walkability = LdtkNav::default()
        .with_value("Terrain", 1, Ground::Blocked)
        .with_value("Terrain", 2, Ground::Blocked)
        .with_value("Terrain", 3, Ground::Cost(4))
        .with_entity("Crate", Ground::Blocked)
        .with_link("leads_to", 30);
    let ldtk_handle = assets.load("maps/dungeon.ldtk").into();
    commands.spawn((LdtkWorldBundle { ldtk_handle, ..default() }, walkability));
    commands.spawn(hero::at(Vec2::new(-9.5, 1.5) * 32.0, &assets));
}

/// The loader stretches each entity to its size, and leaves its picture to the game.
fn show_entities(
    entities: Query<(Entity, &EntityInstance), Added<EntityInstance>>,
    assets: Res<AssetServer>,
    mut commands: Commands,
) {
    for (entity, instance) in &entities {
        let sprite = match instance.identifier.as_str() {
            "Crate" => Figure::Crate.sprite(&assets),
            _ => strip_sprite(assets.load("tiles/square.png"), TRAPDOOR),
        };
        commands.entity(entity).insert(sprite);
    }
}
