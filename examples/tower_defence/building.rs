//! Builds and sells towers, and shows what the one under the cursor would do to the route.

use bevy::prelude::*;
use bevy_tilepath::prelude::*;

use crate::{
    CHEST, ENTRANCE, Player,
    common::{
        figures::{Figure, draw_route},
        hud::Status,
        mouse::Mouse,
    },
    creeps::Creep,
    towers::{REACH, Tower},
};

const PRICE: u32 = 10;
const ALLOWED: Color = Color::srgb(0.5, 1.0, 0.5);
const REFUSED: Color = Color::srgb(1.0, 0.25, 0.25);

/// The tile under the cursor, and why no tower may go there.
#[derive(Resource, Default)]
struct Site {
    tile: Option<Cell>,
    refusal: Option<&'static str>,
}

pub fn plugin(app: &mut App) {
    app.init_resource::<Site>().add_systems(Update, (survey, (build, sell, preview, report)).chain());
}

/// The way to the chest, as it would be with towers on these tiles. The map stays as it is.
fn what_if(towers: impl IntoIterator<Item = Cell>) -> PathRequest {
    PathRequest::to(CHEST).with_rules(QueryRules::default().block(towers))
}

fn survey(
    mouse: Mouse,
    pathfinder: Pathfinder,
    creeps: Query<&Path, With<Creep>>,
    player: Res<Player>,
    mut site: ResMut<Site>,
) {
    site.tile = mouse.position().and_then(|position| pathfinder.tile_at(position));
    site.refusal = site.tile.and_then(|tile| {
        // Creeps under way must not be walled in either. Each is between two tiles.
        let steps = creeps.iter().flat_map(|path| [path.current()].into_iter().chain(path.next()));
        let starts: Vec<Cell> = steps.map(|step| step.cell).chain([ENTRANCE.into()]).collect();
        if pathfinder.at(tile).tile_cost().is_none() || starts.contains(&tile) {
            Some("Something is in the way.")
        } else if !starts.iter().all(|&start| pathfinder.at(start).can_reach(what_if([tile]))) {
            Some("A tower there would seal the route.")
        } else {
            (player.gold < PRICE).then_some("You need more gold.")
        }
    });
}

fn build(
    mouse: Mouse,
    site: Res<Site>,
    pathfinder: Pathfinder,
    mut player: ResMut<Player>,
    assets: Res<AssetServer>,
    mut commands: Commands,
) {
    if mouse.buttons.just_pressed(MouseButton::Left)
        && site.refusal.is_none()
        && let Some(position) = site.tile.and_then(|tile| pathfinder.world_pos(tile))
    {
        player.gold -= PRICE;
        commands.spawn((Tower, Figure::Tower.at(position, &assets)));
    }
}

fn sell(
    mouse: Mouse,
    pathfinder: Pathfinder,
    towers: Query<(Entity, &Transform), With<Tower>>,
    mut player: ResMut<Player>,
    mut commands: Commands,
) {
    let Some(click) = mouse.click(MouseButton::Right) else { return };
    for (tower, transform) in &towers {
        if pathfinder.tile_at(transform.translation.truncate()) == pathfinder.tile_at(click) {
            player.gold += PRICE;
            commands.entity(tower).despawn();
        }
    }
}

fn preview(site: Res<Site>, pathfinder: Pathfinder, mut gizmos: Gizmos) {
    let planned = site.tile.filter(|_| site.refusal.is_none());
    if let Ok(route) = pathfinder.at(ENTRANCE).path_to(what_if(planned)) {
        draw_route(&mut gizmos, &pathfinder, &route, Color::WHITE.with_alpha(0.6));
    }
    let Some(centre) = site.tile.and_then(|tile| pathfinder.world_pos(tile)) else { return };
    gizmos.rect_2d(centre, Vec2::splat(30.0), if planned.is_some() { ALLOWED } else { REFUSED });
    if planned.is_some() {
        gizmos.circle_2d(centre, REACH, ALLOWED.with_alpha(0.3));
    }
}

fn report(site: Res<Site>, player: Res<Player>, mut status: ResMut<Status>) {
    let remark = if player.lives == 0 { Some("The slimes have the chest. Game over.") } else { site.refusal };
    status.0 = format!("Gold {} | Lives {}\n{}", player.gold, player.lives, remark.unwrap_or(" "));
}
