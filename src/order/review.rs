//! Finds the units that an edit, or a goal that moved, calls to be planned again.

use bevy::{ecs::entity_disabling::Disabled, math::DVec2, prelude::*};

use super::{
    state::{Order, OrderEvent, OrderState, Orders, Replan, drop_path},
    units::Units,
};
use crate::{
    error::PathError,
    graph::{LinkEdge, NavGraph, QueryFilter},
    grid::{Area, Change, Dir, Line, MapId},
    map::{Locator, Maps, Placements, Profile, ProfileGraph, ProfileGraphs, Status},
    path::{Path, PathPoint, Stretch, Stride},
    search::{GoalSet, Margin, Target},
};

/// What an edit has done to a path, from the least harm up.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Harm {
    None,
    Dearer,
    Cut,
}

pub(crate) fn review_paths(
    mut units: Query<
        (Entity, Option<&Path>, Option<&mut Stride>, Option<&Profile>),
        (Or<(With<Path>, With<Stride>)>, Allow<Disabled>),
    >,
    mut graphs: ResMut<ProfileGraphs>,
    mut orders: ResMut<Orders>,
    maps: Res<Maps>,
    placements: Placements,
    mut commands: Commands,
) {
    let mut unchecked = std::mem::take(&mut orders.unchecked);
    if unchecked.is_empty() && graphs.list.iter().all(|graph| graph.edits.is_empty()) {
        return;
    }
    unchecked.sort_unstable();
    let (locator, mut verdicts) = (placements.on(&maps), Vec::new());
    for (unit, path, stride, profile) in &mut units {
        let graph = graphs.find(profile).ok().map(|graph| &graphs.list[graph]);
        let is_unchecked = unchecked.binary_search(&unit).is_ok();
        if !is_unchecked && graph.is_some_and(|graph| graph.edits.is_empty()) {
            continue;
        }
        let turned = graph.zip(stride).is_some_and(|(graph, stride)| turn_back(unit, stride, graph, locator));
        let Some((path, order)) = path.zip(orders.get_mut(unit)) else { continue };
        let map = maps.get(path.point().map);
        if order.request.is_none()
            && map.is_some_and(|map| map.status == Status::Loading && map.grid_bounds.is_empty())
        {
            orders.unchecked.push(unit);
            continue;
        }
        // A path that came with its request has not been planned.
        if order.goals.targets.is_empty()
            && let Some((request, goal_map)) = order.request.as_ref().zip(order.goal_map)
        {
            order.goals = locator.goals(request, goal_map, path.unit_size).unwrap_or(GoalSet::none(1));
            order.filter = locator.filter(&request.rules, goal_map, path.unit_size);
        }
        let graph = graph.filter(|graph| !turned && graph.profile.size() == path.unit_size);
        let why = match graph.map(|graph| (graph, harm_to(path, &order.filter, graph, &maps, is_unchecked))) {
            None | Some((_, Harm::Cut)) => {
                Err(if map.is_some() { PathError::PathCut } else { PathError::MapGone })
            }
            Some((_, Harm::Dearer)) => Ok(Replan::Dearer),
            Some((graph, Harm::None)) if may_have_shortcut(path, order, graph) => Ok(Replan::Shortcut),
            Some(_) => continue,
        };
        verdicts.push((order.age, unit, why));
    }
    graphs.list.iter_mut().for_each(|graph| graph.edits = Vec::new());

    verdicts.sort_unstable_by_key(|verdict| verdict.0);
    for (age, unit, why) in verdicts {
        match why {
            Ok(why) => orders.apply(unit, OrderEvent::Outdated(why)),
            Err(reason) => commands.queue(move |world: &mut World| drop_path(world, unit, age, reason)),
        }
    }
}

/// Turns a stride round if its step has become illegal and the unit has not left its tile yet.
fn turn_back(unit: Entity, mut stride: Mut<Stride>, graph: &ProfileGraph, locator: Locator) -> bool {
    let Some((from, to)) = stride.origin().zip(stride.target()).filter(|(from, to)| from.map == to.map)
    else {
        return false;
    };
    let Some(map) = locator.maps.get(to.map) else { return false };
    let (site, target) = (map.site(from.cell), map.site(to.cell));
    let Some(dir) = Dir::from_offset(target.point - site.point) else { return false };
    let is_legal = match graph.graph.nav_grid_at(site) {
        Some(nav_grid) => nav_grid.can_cross(site.point, dir, &default()),
        None => graph.graph.cost_at(target) != 0,
    };
    let turns = !is_legal && locator.place_of(unit, Some(to.map)).is_ok_and(|(place, _)| place == site);
    if turns {
        stride.begin(to, from);
    }
    turns
}

/// The harm that the graph's edits have done to what remains of a path, or with `check_all` any harm.
pub(crate) fn harm_to(
    path: &Path,
    filter: &QueryFilter,
    graph: &ProfileGraph,
    maps: &Maps,
    check_all: bool,
) -> Harm {
    let is_current = |point: PathPoint| {
        maps.get(point.map).is_some_and(|map| map.status == Status::Ready && map.transform.kind == point.kind)
    };
    if !is_current(path.point()) {
        return Harm::Cut;
    }
    let is_near = |&Stretch { from, to, is_hop, .. }: &Stretch, (map, change): &(MapId, Change)| {
        let area = change.area.grown(2);
        let holds = |point: PathPoint| *map == point.map.into() && area.contains(point.point);
        match is_hop {
            true => holds(from) || holds(to),
            false => area.overlap(Area::spanning(from.point, to.point)).is_some() && *map == from.map.into(),
        }
    };
    let touched = |stretch: &Stretch| {
        check_all || graph.edits.iter().any(|edit| edit.1.hindered && is_near(stretch, edit))
    };
    let harm = |stretch: Stretch| match is_current(stretch.to) {
        true => harm_to_stretch(&stretch, path.radius, filter, &graph.graph).unwrap_or(Harm::Cut),
        false => Harm::Cut,
    };
    path.remaining_stretches().filter(touched).map(harm).max().unwrap_or(Harm::None)
}

/// `None` if it cannot be walked.
fn harm_to_stretch(
    stretch: &Stretch,
    radius: Option<f32>,
    filter: &QueryFilter,
    graph: &NavGraph,
) -> Option<Harm> {
    let (&Stretch { from, to, steps, step_cost, is_hop }, spot) = (stretch, graph.spot(stretch.from.site())?);
    let nav_grid = &graph.nav_grids()[spot.nav_grid];
    let dearer_if = |is_dearer: bool| if is_dearer { Harm::Dearer } else { Harm::None };
    if let Some(link) = to.link {
        let is_same =
            |other: &&LinkEdge| other.id == link.to_bits() && Some(other.to) == graph.spot(to.site());
        return Some(dearer_if(graph.links_under(spot.id, filter).find(is_same)?.cost > step_cost));
    }
    let dir = Dir::from_offset((to.point - from.point).signum());
    if is_hop {
        let position = |point: PathPoint| point.point.as_dvec2() + point.offset.as_dvec2();
        let line = Line { topology: nav_grid.grid.rules.topology, from: position(from), to: position(to) };
        let cost_at = |tile| nav_grid.cost_at(tile, filter);
        // A step that smoothing left alone lies on the line between two centres, and obeys the corner rule.
        let is_plain = dir.is_some_and(|dir| {
            [from, to]
                .iter()
                .all(|end| end.offset.as_dvec2().perp_dot(DVec2::from(dir.offset())).abs() < 1e-4)
        });
        let is_blocked = |tile: IVec2| tile != from.point && cost_at(tile) == 0;
        let is_clear = is_plain || line.first_hit(f64::from(radius?) - 1e-4, is_blocked).is_none();
        let is_legal = dir.is_none_or(|dir| nav_grid.can_cross(from.point, dir, filter));
        // What a smoothed step cost is not kept, so a change of cost at its end is taken for a rise.
        return (is_legal && is_clear).then(|| dearer_if(cost_at(to.point) > cost_at(from.point)));
    }
    let dir = dir?;
    (0..i32::from(steps)).try_fold(Harm::None, |harm, taken| {
        Some(harm.max(dearer_if(nav_grid.step(from.point + dir.offset() * taken, dir, filter)? > step_cost)))
    })
}

/// Whether a route by way of some eased tile could, at best, cost less than what remains of the path.
fn may_have_shortcut(path: &Path, order: &Order, ProfileGraph { graph, edits, .. }: &ProfileGraph) -> bool {
    let (GoalSet { targets, margin, size }, here) = (&order.goals, path.point());
    if order.state() != OrderState::Walking || targets.is_empty() {
        return false;
    }
    let reach = if *margin == Margin::Exact { 0 } else { margin.steps() as i32 + i32::from(*size) };
    edits.iter().filter(|(_, change)| change.eased).any(|&(map, change)| {
        // An opened tile also opens the diagonals that pass it.
        let eased = (map, change.area.grown(1));
        let there = graph.least_cost((here.map.into(), Area::point(here.point)), eased);
        let beats_path = |&Target { site, .. }: &Target| {
            there + graph.least_cost(eased, (site.map, Area::point(site.point).grown(reach)))
                < path.remaining_cost()
        };
        path.goal_index().is_none() || there < path.remaining_cost() && targets.iter().any(beats_path)
    })
}

/// Has each unit that follows an entity planned again when that entity is on another tile.
pub(crate) fn follow_targets(mut orders: ResMut<Orders>, units: Units) {
    let mut followers = std::mem::take(&mut orders.followers);
    followers.retain(|&(unit, age)| {
        let Some(order) = orders.standing(unit, age) else { return false };
        if order.state().may_arrive()
            && let Some((request, goal_map)) = order.request.as_ref().zip(order.goal_map)
            && units.locator().goals(request, goal_map, order.goals.size).as_ref() != Ok(&order.goals)
        {
            orders.apply(unit, OrderEvent::Outdated(Replan::GoalMoved));
        }
        true
    });
    orders.followers = followers;
}
