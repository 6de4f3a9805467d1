//! Two storeys as two maps, joined by stairs that are links, and a door that is a footprint.

mod common;

use bevy::{input::common_conditions::input_just_pressed, prelude::*};
use bevy_ecs_tilemap::prelude::*;
use bevy_tilepath::prelude::*;
use common::{figures::strip_sprite, hero, hud, text_map::TextMap, tileset::Tileset};

const HELP: &str = "Left click: walk there, on either storey | D: open or shut the door | Wheel: zoom | Middle drag, arrows: pan
While the door is shut, the only way across the ground floor is upstairs.";
const TILES: Tileset = Tileset::SQUARE;
const STAIRS_COST: u32 = 30;

#[derive(Component)]
struct Door;

#[derive(Component)]
struct Climbing(Timer);

fn main() {
    App::new()
        .add_plugins((common::Scaffolding { title: "floors", help: HELP }, hero::plugin))
        .add_plugins((TilePathPlugin::default(), TilePathGizmosPlugin))
        .add_systems(Startup, spawn_house)
        .add_systems(Update, (toggle_door.run_if(input_just_pressed(KeyCode::KeyD)), climb))
        .add_observer(start_climbing)
        .run();
}

fn spawn_house(mut commands: Commands, assets: Res<AssetServer>) {
    let mut spawn_storey = |name: &str, text: &str, x: f32| {
        let map = TextMap::new(TILES, text).centred_on(Vec2::new(x, 0.0));
        let entity = map.spawn(TILES.nav_map(), &mut commands, &assets);
        let on_top_wall = map.world_pos(TilePos::new(8, 16)).extend(1.0);
        commands.spawn((Text2d::new(name), TextColor(hud::BRIGHT), Transform::from_translation(on_top_wall)));
        (entity, map)
    };
    let (ground, plan) =
        spawn_storey("Ground floor", include_str!("../assets/maps/ground_floor.txt"), -288.0);
    let (upper, _) = spawn_storey("Upper floor", include_str!("../assets/maps/upper_floor.txt"), 288.0);

    for stairs in plan.find('<') {
        commands.spawn(Link::two_way((ground, stairs), (upper, stairs), STAIRS_COST));
    }
    // With several maps, each footprint and each unit says which one it is on.
    for doorway in plan.find('D') {
        let transform = Transform::from_translation(plan.world_pos(doorway).extend(1.0));
        commands.spawn((Door, look('D', &assets), transform, Footprint::default(), Blocked, OnMap(ground)));
    }
    commands.spawn((hero::at(plan.world_pos(TilePos::new(2, 8)), &assets), OnMap(ground)));
}

fn look(symbol: char, assets: &AssetServer) -> Sprite {
    strip_sprite(assets.load(TILES.image), TILES.texture(symbol))
}

/// A unit under way goes round when the door shuts, and takes the shortcut when it opens.
fn toggle_door(
    door: Single<(Entity, Has<Blocked>), With<Door>>,
    assets: Res<AssetServer>,
    mut commands: Commands,
) {
    match *door {
        (door, true) => commands.entity(door).insert(look('d', &assets)).remove::<Blocked>(),
        (door, false) => commands.entity(door).insert((look('D', &assets), Blocked)),
    };
}

fn start_climbing(entered: On<LinkEntered>, mut units: Query<&mut FollowPath>, mut commands: Commands) {
    if let Ok(mut follow) = units.get_mut(entered.entity) {
        follow.paused = true;
        commands.entity(entered.entity).insert(Climbing(Timer::from_seconds(0.6, TimerMode::Once)));
    }
}

fn climb(
    mut units: Query<(Entity, &mut Climbing, &mut FollowPath, &mut Sprite)>,
    time: Res<Time>,
    mut commands: Commands,
) {
    for (unit, mut climbing, mut follow, mut sprite) in &mut units {
        follow.paused = !climbing.0.tick(time.delta()).is_finished();
        sprite.color.set_alpha(if follow.paused { climbing.0.fraction_remaining() } else { 1.0 });
        if !follow.paused {
            commands.entity(unit).remove::<Climbing>();
        }
    }
}
