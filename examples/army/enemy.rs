//! The other team. It makes no way for the army, and the army none for it.

use bevy::prelude::*;
use bevy_ecs_tilemap::prelude::*;
use bevy_tilepath::prelude::*;

use crate::common::figures::Figure;

const RED: Color = Color::srgb(1.0, 0.3, 0.25);

/// The tile that a guard walks to next, and the one after that.
#[derive(Component)]
pub struct Patrol(pub [TilePos; 2]);

pub fn plugin(app: &mut App) {
    app.add_systems(Update, walk_on);
}

pub fn guard(position: Vec2, assets: &AssetServer) -> impl Bundle {
    let (sprite, transform) = Figure::Pawn.at(position, assets);
    let walker = (FollowPath::new(3.0), Occupant::default().on_team(1));
    (Sprite { color: RED, ..sprite }, transform, walker)
}

fn walk_on(mut guards: Query<(Entity, &mut Patrol), Without<PathRequest>>, mut commands: Commands) {
    for (guard, mut patrol) in &mut guards {
        commands.entity(guard).insert(PathRequest::to(patrol.0[0]).or_nearest());
        patrol.0.reverse();
    }
}
