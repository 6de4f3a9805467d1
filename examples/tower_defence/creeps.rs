//! Slimes that head for the chest. One order is enough: they go round each new tower by themselves.

use std::time::Duration;

use bevy::{prelude::*, time::common_conditions::on_timer};
use bevy_tilepath::prelude::*;

use crate::{CHEST, ENTRANCE, Player, common::figures::Figure};

const BOUNTY: u32 = 3;

#[derive(Component)]
pub struct Creep {
    /// The seconds of fire that it can still take.
    pub health: f32,
}

pub fn plugin(app: &mut App) {
    let is_playing = |player: Res<Player>| player.lives > 0;
    let spawn = spawn.run_if(on_timer(Duration::from_secs(2))).run_if(is_playing);
    app.add_systems(Update, (spawn, die)).add_observer(raid_chest);
}

fn spawn(pathfinder: Pathfinder, time: Res<Time>, assets: Res<AssetServer>, mut commands: Commands) {
    let Some(entrance) = pathfinder.world_pos(ENTRANCE) else { return };
    let creep = Creep { health: 3.0 + time.elapsed_secs() / 8.0 };
    commands.spawn((
        creep,
        Figure::Slime.at(entrance, &assets),
        FollowPath::new(2.0),
        PathRequest::to(CHEST),
    ));
}

fn die(creeps: Query<(Entity, &Creep)>, mut player: ResMut<Player>, mut commands: Commands) {
    for (creep, _) in creeps.iter().filter(|(_, creep)| creep.health <= 0.0) {
        player.gold += BOUNTY;
        commands.entity(creep).despawn();
    }
}

fn raid_chest(arrived: On<Arrived>, mut player: ResMut<Player>, mut commands: Commands) {
    player.lives = player.lives.saturating_sub(1);
    commands.entity(arrived.entity).despawn();
}
