//! The enemy's turn: each unit goes to the hex in its range from which a foe is cheapest to reach.

use bevy::prelude::*;
use bevy_tilepath::prelude::*;

use crate::{
    rules::{Battle, Side},
    turns::may_move,
};

pub fn plugin(app: &mut App) {
    app.add_systems(Update, advance.run_if(may_move(Side::Enemy)));
}

fn advance(battle: Battle, mut commands: Commands) {
    let Some(mover) = battle.next_to_move(Side::Enemy) else { return };
    let Some((range, (_, _, profile))) = battle.range(mover).zip(battle.units.get(mover).ok()) else {
        return;
    };
    let attack = PathRequest::to_any(battle.army(Side::Player).map(|(_, unit)| unit.tile)).adjacent();
    let cost_to_attack = |&step: &Step| {
        let route = battle.pathfinder.at(step).with_profile(profile).path_to(attack.clone());
        route.map_or(u64::MAX, |route| route.cost())
    };
    // The range includes the unit's own hex, so one that is best off there arrives at once.
    if let Some(route) = range.iter().min_by_key(cost_to_attack).and_then(|step| range.path_to(step)) {
        commands.entity(mover).insert(route);
    }
}
