//! One unit that walks to wherever the player clicks, for the examples that are about a kind of map.

use bevy::prelude::*;
use bevy_tilepath::prelude::*;

use super::{figures::Figure, hud::Status, mouse::Mouse};

#[derive(Component)]
pub struct Hero;

pub fn plugin(app: &mut App) {
    app.add_plugins(report).add_systems(Update, send);
}

/// Tells of each order in the status bar.
pub fn report(app: &mut App) {
    app.insert_resource(Status("Click a tile.".into()))
        .add_observer(|found: On<PathFound>, mut status: ResMut<Status>| {
            status.0 = format!("Walking a route that costs {}.", found.cost);
        })
        .add_observer(|failed: On<PathFailed>, mut status: ResMut<Status>| {
            status.0 = format!("The order failed: {}.", failed.reason);
        })
        .add_observer(|arrived: On<Arrived>, mut status: ResMut<Status>| {
            let remark =
                if arrived.goal_index.is_some() { "" } else { ", the nearest tile that can be reached" };
            status.0 = format!("Arrived at {}{remark}.", arrived.cell);
        });
}

/// The hero, at a world position.
pub fn at(position: Vec2, assets: &AssetServer) -> impl Bundle {
    (Hero, Figure::Knight.named_at(position, assets), FollowPath::new(6.0))
}

fn send(mouse: Mouse, hero: Single<Entity, With<Hero>>, pathfinder: Pathfinder, mut commands: Commands) {
    // The goal names its map, since that need not be the one that the hero is on.
    if let Some(goal) = mouse.click(MouseButton::Left).and_then(|click| pathfinder.place_at(click)) {
        commands.entity(*hero).insert(PathRequest::to(goal).or_nearest());
    }
}
