//! Has occupants that move in turns planned round the others, since their points pay for no detours.

use bevy::prelude::*;

use super::{Crowd, agent::Presence, occupant::Occupant};
use crate::{
    graph::Mark,
    map::{Maps, Placements},
    order::{Orders, Resolutions, Turns},
    search::Margin,
};

/// Those who will not make way bar their tiles, and no turn ends where another means to stand.
pub(super) fn mark_others(
    units: Query<Entity, (With<Occupant>, With<Turns>)>,
    crowd: Res<Crowd>,
    mut orders: ResMut<Orders>,
    mut resolutions: ResMut<Resolutions>,
    (maps, placements): (Res<Maps>, Placements),
) {
    for unit in &units {
        let Some((order, &id)) = orders.get_mut(unit).zip(crowd.ids.get(&unit)) else { continue };
        let (agent, true) =
            (&crowd.agents[id], order.awaits_answer() && order.obstacles.is_empty() && !order.is_hemmed_in)
        else {
            continue;
        };
        let Some(request) = order.request.as_ref().filter(|_| agent.presence != Presence::Absent) else {
            continue;
        };
        let goal_map = order.goal_map.unwrap_or(agent.at.map.entity());
        let goals = resolutions.goals(request, goal_map, agent.body.size, placements.on(&maps)).ok();
        let others =
            crowd.agents.iter().filter(|other| other.presence == Presence::Solid && other.unit != Some(unit));
        for other in others {
            let (place, mark) = match other.slot {
                _ if other.is_staying() && !other.makes_way_for(agent) => (other.at, Mark::Blocked),
                Some(slot) => (slot.site, Mark::NoStopping),
                None => continue,
            };
            // One that stands on the goal is no reason to fail, since the unit stops beside it.
            let mut is_on_goal = false;
            for goals in goals.iter().filter(|goals| goals.margin == Margin::Exact) {
                goals.targets.for_each_near(place, (agent.body.size + other.body.size).into(), |goal| {
                    is_on_goal |= agent.overlap(goal.site.point, other, place.point) > 0
                });
            }
            let tiles =
                other.body.offsets().map(|offset| (place.at(other.wrap.fold(place.point + offset)), mark));
            order.obstacles.extend(tiles.filter(|_| !is_on_goal));
        }
    }
}
