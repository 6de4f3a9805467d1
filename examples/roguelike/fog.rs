//! Lifts the fog from what the hero sees, and sends him to a click or to the nearest tile that is still hidden.

use bevy::prelude::*;
use bevy_ecs_tilemap::prelude::*;
use bevy_tilepath::prelude::*;

use crate::common::{hero::Hero, hud::Status, mouse::Mouse};

/// In tiles.
const SIGHT: f32 = 7.5;

/// The tiles that the hero sees now.
#[derive(Resource, Default)]
pub struct View(pub Vec<Cell>);

#[derive(Component)]
struct Exploring;

pub fn plugin(app: &mut App) {
    app.init_resource::<View>()
        .insert_resource(Status("Click a tile, or press Space.".into()))
        .add_systems(Update, (look, obey, explore, shade).chain())
        .add_observer(give_up);
}

fn look(
    hero: Single<Entity, With<Hero>>,
    tiles: Query<&TilePos>,
    pathfinder: Pathfinder,
    mut view: ResMut<View>,
    mut fog: Single<&mut Overlay>,
) {
    let Ok(eye) = pathfinder.at_unit(*hero) else { return };
    let is_near =
        |tile: &Cell| IVec2::new(tile.x - eye.cell().x, tile.y - eye.cell().y).as_vec2().length() < SIGHT;
    view.0 = tiles
        .iter()
        .map(|&tile| Cell::from(tile))
        .filter(is_near)
        .filter(|&tile| eye.can_see(tile))
        .collect();
    // The walls round a floor that he sees are lit too, corners and all.
    let is_open = |&tile: &Cell| pathfinder.at(tile).tile_cost().is_some();
    let around = view.0.iter().copied().filter(is_open).flat_map(|tile| pathfinder.at(tile).neighbours());
    let walls: Vec<Cell> = around.filter(|tile| !is_open(tile)).collect();
    view.0.extend(walls);
    for &tile in &view.0 {
        if fog.is_hidden(tile) {
            fog.reveal(tile);
        }
    }
}

fn obey(
    mouse: Mouse,
    keys: Res<ButtonInput<KeyCode>>,
    hero: Single<Entity, With<Hero>>,
    mut status: ResMut<Status>,
    mut commands: Commands,
) {
    if let Some(click) = mouse.click(MouseButton::Left) {
        commands.entity(*hero).remove::<Exploring>().insert(PathRequest::to(click).or_nearest());
        status.0 = "He takes the fog for open floor, until he sees otherwise.".into();
    } else if keys.just_pressed(KeyCode::Space) {
        commands.entity(*hero).insert(Exploring);
        status.0 = "Exploring.".into();
    }
}

/// The same order again changes nothing, so it can be given on every frame.
fn explore(
    hero: Single<Entity, With<Exploring>>,
    tiles: Query<&TilePos>,
    fog: Single<&Overlay>,
    mut commands: Commands,
) {
    let hidden = tiles.iter().copied().filter(|&tile| fog.is_hidden(tile));
    commands.entity(*hero).insert(PathRequest::to_any(hidden));
}

fn give_up(
    failed: On<PathFailed>,
    explorers: Query<(), With<Exploring>>,
    mut status: ResMut<Status>,
    mut commands: Commands,
) {
    if explorers.contains(failed.entity) {
        commands.entity(failed.entity).remove::<Exploring>();
        status.0 = "There is nothing left to explore.".into();
    }
}

fn shade(view: Res<View>, fog: Single<&Overlay>, mut tiles: Query<(&TilePos, &mut TileColor)>) {
    for (&tile, color) in &mut tiles {
        let light = match view.0.contains(&tile.into()) {
            true => 1.0,
            false if fog.is_hidden(tile) => 0.0,
            false => 0.3,
        };
        color.map_unchanged(|color| &mut color.0).set_if_neq(Color::linear_rgb(light, light, light));
    }
}
