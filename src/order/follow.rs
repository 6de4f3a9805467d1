//! Keeps the orders that follow entities up to date with where those are.

use std::time::Duration;

use bevy::{platform::collections::HashMap, prelude::*};

use super::{
    arrive::halt,
    request::Goal,
    resolutions::Resolutions,
    state::{OrderEvent, OrderState, Orders, Replan, Wait},
    units::Units,
};
use crate::{
    graph::NavGraph,
    grid::Area,
    map::ProfileGraphs,
    path::Path,
    search::{GoalSet, Target, Targets},
};

/// A unit stands still for one that is coming to it for at most so long.
const LONGEST_STAND: Duration = Duration::from_secs(2);

pub(super) fn follow_targets(
    mut orders: ResMut<Orders>,
    mut resolutions: ResMut<Resolutions>,
    graphs: Res<ProfileGraphs>,
    units: Units,
    mut commands: Commands,
) {
    let mut followers = std::mem::take(&mut orders.followers);
    // Orders that share a long list mostly share its last version too. Both are kept, so that no other list gets
    // their addresses.
    let mut differences = HashMap::<[usize; 2], (Targets, Targets, Vec<Target>)>::new();
    followers.retain(|&(unit, age)| {
        let Some(order) = orders.standing(unit, age) else { return false };
        let Some((request, goal_map)) = order.request.as_ref().zip(order.goal_map) else { return true };
        let is_waiting = order.state().is_asleep();
        if is_waiting && let Some(other) = order.wait.as_ref().and_then(|wait| wait.lets_come) {
            if orders.get(other).is_none_or(|other| other.state() == OrderState::Resting) {
                orders.apply(unit, OrderEvent::Woken);
            }
            return true;
        }
        if matches!(order.state(), OrderState::Searching | OrderState::Replanning(Replan::Urgent)) {
            return true;
        }
        let size = order.goals.size;
        let goals =
            resolutions.goals(request, goal_map, size, units.locator()).unwrap_or(GoalSet::none(size));
        let (old, new) = (&order.goals.targets, &goals.targets);
        if std::ptr::eq(&**old, &**new) || new.len() <= 1 && old == new {
            return true;
        }
        let data = units.data.get(unit).ok();
        let heading = data
            .as_ref()
            .and_then(|data| Some((data.path?, data.path?.goal_index()?, graphs.find(data.profile).ok()?)));
        let event = match heading {
            _ if new.len() <= 16 && old == new => None,
            _ if is_waiting => Some(OrderEvent::Woken),
            _ if goals.margin.is_away() => Some(OrderEvent::Outdated(Replan::Urgent)),
            Some((path, goal, graph)) if old.of_goal(goal) == new.of_goal(goal) => {
                let key = [old, new]
                    .map(|targets| if targets.len() > 1 { targets.as_ptr().addr() } else { age as usize });
                let difference = || (old.clone(), new.clone(), new.new_since(old));
                let (.., moved) = differences.entry(key).or_insert_with(difference);
                may_be_nearer(moved, path, &goals, &graphs.list[graph].graph)
                    .then_some(OrderEvent::Outdated(Replan::Shortcut))
            }
            Some((path, goal, _))
                if let Goal::Entity(other) = request.goals[goal]
                    && gives_way(unit, other, path, &orders) =>
            {
                let wait = Wait { until: orders.now + LONGEST_STAND, lets_come: Some(other) };
                orders.get_mut(unit).into_iter().for_each(|order| order.wait = Some(Box::new(wait)));
                commands.queue(move |world: &mut World| halt(world, unit, age));
                return true;
            }
            _ => Some(OrderEvent::Outdated(Replan::Urgent)),
        };
        if let Some(order) = orders.get_mut(unit) {
            order.goals = goals;
        }
        event.into_iter().for_each(|event| orders.apply(unit, event));
        true
    });
    orders.followers = followers;
}

/// Whether one of the targets that have `moved` could cost less to reach than what remains of the path.
fn may_be_nearer(moved: &[Target], path: &Path, goals: &GoalSet, graph: &NavGraph) -> bool {
    let (here, rest) = (path.point().site(), path.remaining_cost());
    let from = (here.map, Area::point(here.point));
    let may_link = graph.least_cost_through_link(from) < rest;
    let Some(nav_grid) = graph.nav_grid_at(here) else { return true };
    moved.iter().any(|&Target { site, .. }| {
        let to = Area::point(site.point).grown(goals.reach() as i32);
        if may_link {
            graph.least_cost(from, (site.map, to)) < rest
        } else {
            site.map == here.map && nav_grid.least_walk(from.1, to) < rest
        }
    })
}

/// Whether a unit should stand still for `other`, which it is about to reach. Units that follow each other in a
/// ring would step to the same tiles for ever, so the one with the newest order lets the others come.
fn gives_way(unit: Entity, other: Entity, path: &Path, orders: &Orders) -> bool {
    const LONGEST_RING: usize = 8;
    let age = |unit| orders.get(unit).map(|order| order.age);
    let followed = |&unit: &Entity| match orders.get(unit)?.request.as_ref()?.goals[..] {
        [Goal::Entity(other)] => Some(other),
        _ => None,
    };
    let ring = std::iter::successors(Some(other), followed).take(LONGEST_RING);
    // A fast unit would be past the other by the next tick.
    path.steps_left() <= 2 + 2 * path.steps_taken() as u32
        && other != unit
        && ring.take_while(|&member| age(member) <= age(unit)).any(|member| member == unit)
}
