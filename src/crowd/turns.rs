//! Has occupants that move in turns planned round the others, since their points pay for no detours.

use bevy::prelude::*;

use super::{Crowd, agent::Presence, occupant::Occupant};
use crate::{
    graph::{Mark, Work, work},
    map::{Maps, Placements},
    order::{Order, Orders, Resolutions, Turns},
    schedule::WorkLeft,
    search::Margin,
};

/// Those who will not make way bar their tiles, and no turn ends where another means to stand.
pub(super) fn mark_others(
    units: Query<Entity, (With<Occupant>, With<Turns>)>,
    crowd: Res<Crowd>,
    mut orders: ResMut<Orders>,
    mut resolutions: ResMut<Resolutions>,
    mut work: ResMut<WorkLeft>,
    (maps, placements): (Res<Maps>, Placements),
) {
    let lacks_marks =
        |order: &&Order| order.awaits_answer() && order.obstacles.is_empty() && !order.is_hemmed_in;
    let waiting = |unit| {
        let (order, &id) = orders.get(unit).filter(lacks_marks).zip(crowd.ids.get(&unit))?;
        // One that waits for a map may do so for ever, and must not keep the others from their turns.
        let rank = (order.ticks_waited > 0, order.ticket);
        (crowd.agents[id].presence != Presence::Absent).then_some((rank, unit, id))
    };
    let mut waiting: Vec<_> = units.iter().filter_map(waiting).collect();
    waiting.sort_unstable();
    // The searches cost more than the marks, and need most of the work.
    let each = work::TOLL * crowd.agents.len() as Work;
    let count = waiting.len().min((work.0 / 8 / each.max(1)).max(1) as usize);
    work.0 -= each * count as Work;
    orders.held = waiting.drain(count..).map(|(_, unit, _)| unit).collect();
    for (_, unit, id) in waiting {
        let (Some(order), agent) = (orders.get_mut(unit), &crowd.agents[id]) else { continue };
        let Some(request) = &order.request else { continue };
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
            if !is_on_goal {
                order.obstacles.extend(other.tiles_on(place).map(|tile| (tile, mark)));
            }
        }
    }
}
