//! Finds the units that an edit, or a goal that moved, calls to be planned again.

use bevy::{ecs::entity_disabling::Disabled, math::DVec2, prelude::*};

use super::{
    Orders, Path, PathError, Station, Stride, Views,
    arrive::{fail, is_standing},
    orders::{Need, Order},
    path::Stretch,
    units::Units,
    views::View,
};
use crate::{
    grid::{Area, Change, Dir, Line, MapId},
    map::{Maps, Placements, Profile, Status},
    search::{Board, Margin, Space},
};

/// What an edit has done to a path, from the least harm up.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
enum Harm {
    None,
    Dearer,
    Cut,
}

pub(crate) fn review_paths(
    mut units: Query<
        (Entity, Option<&Path>, Option<&mut Stride>, Option<&Profile>),
        (Or<(With<Path>, With<Stride>)>, Allow<Disabled>),
    >,
    mut views: ResMut<Views>,
    mut orders: ResMut<Orders>,
    maps: Res<Maps>,
    placements: Placements,
    mut commands: Commands,
) {
    let mut unchecked = std::mem::take(&mut orders.unchecked);
    if unchecked.is_empty() && views.list.iter().all(|view| view.edits.is_empty()) {
        return;
    }
    unchecked.sort_unstable();
    let mut verdicts = Vec::new();
    for (unit, path, stride, profile) in &mut units {
        let view = views.find(profile).ok().map(|view| &views.list[view]);
        let is_unchecked = unchecked.binary_search(&unit).is_ok();
        let turned = view
            .filter(|view| is_unchecked || !view.edits.is_empty())
            .zip(stride)
            .is_some_and(|(view, stride)| turn_back(stride, view, &maps, || placements.position(unit)));
        let Some((path, order)) = path.zip(orders.get(unit)) else { continue };
        if order.request.is_none()
            && maps
                .get(path.station().map)
                .is_some_and(|map| map.status == Status::Loading && map.sheets.is_empty())
        {
            orders.unchecked.push(unit);
            continue;
        }
        let harm = match view.filter(|view| !turned && view.profile.size() == path.unit_size) {
            Some(view) if is_unchecked || !view.edits.is_empty() => harm_to(path, view, &maps, is_unchecked),
            Some(_) => continue,
            None => Harm::Cut,
        };
        let need = match harm {
            Harm::Cut => Need::Route,
            Harm::Dearer => Need::Dearer,
            Harm::None if view.is_some_and(|view| may_have_shortcut(path, order, view)) => Need::Shortcut,
            Harm::None => continue,
        };
        verdicts.push((order.age, unit, need, path.station().map));
    }
    views.list.iter_mut().for_each(|view| view.edits = Vec::new());

    verdicts.sort_unstable_by_key(|verdict| verdict.0);
    for (age, unit, need, map) in verdicts {
        let has_request = orders.get(unit).is_some_and(|order| order.request.is_some());
        let reason = if maps.get(map).is_some() { PathError::PathCut } else { PathError::MapGone };
        match need {
            Need::Route => {
                commands.queue(move |world: &mut World| match (is_standing(world, unit, age), has_request) {
                    (true, true) => _ = world.entity_mut(unit).remove::<Path>(),
                    (true, false) => fail(world, unit, reason),
                    (false, _) => {}
                })
            }
            _ => orders.ask(unit, need),
        }
    }
}

/// Turns a stride round if its step has become illegal and the unit has not left its tile yet.
fn turn_back(
    mut stride: Mut<Stride>,
    view: &View,
    maps: &Maps,
    position: impl FnOnce() -> Option<Vec2>,
) -> bool {
    let Some((from, to)) = stride.origin().zip(stride.target()) else { return false };
    let Some(map) = maps.get(to.map).filter(|_| from.map == to.map) else { return false };
    let (site, target) = (map.site(from.cell), map.site(to.cell));
    let Some(dir) = Dir::from_offset(target.point - site.point) else { return false };
    let is_legal =
        view.space.board_at(site).map_or(view.space.cost_at(target) != 0, |Board { grid, .. }| {
            grid.lets_through(grid.index(site.point), dir, |index| grid.is_open(index))
        });
    let centre = map.body(view.profile.size()).centre();
    let turns = !is_legal
        && position().and_then(|position| map.frame.tile_under(position, centre)) == Some(site.point);
    if turns {
        stride.begin(to, from);
    }
    turns
}

pub(super) fn is_walkable(path: &Path, view: &View, maps: &Maps) -> bool {
    harm_to(path, view, maps, true) != Harm::Cut
}

fn harm_to(path: &Path, view: &View, maps: &Maps, check_all: bool) -> Harm {
    let is_current = |station: Station| {
        maps.get(station.map).is_some_and(|map| map.status == Status::Ready && map.frame.kind == station.kind)
    };
    if !is_current(path.station()) {
        return Harm::Cut;
    }
    let is_near = |stretch: &Stretch, (map, change): &(MapId, Change)| {
        let area = change.area.grown(2);
        let holds = |station: Station| *map == station.map.into() && area.contains(station.point);
        match stretch.is_hop {
            true => holds(stretch.from) || holds(stretch.to),
            false => {
                area.overlap(Area::spanning(stretch.from.point, stretch.to.point)).is_some()
                    && *map == stretch.from.map.into()
            }
        }
    };
    let touched = |stretch: &Stretch| {
        check_all || view.edits.iter().any(|edit| edit.1.hindered && is_near(stretch, edit))
    };
    let harm = |stretch: Stretch| match is_current(stretch.to) {
        true => harm_to_stretch(&stretch, path.radius, &view.space).unwrap_or(Harm::Cut),
        false => Harm::Cut,
    };
    path.remaining_stretches().filter(touched).map(harm).max().unwrap_or(Harm::None)
}

/// `None` if it cannot be walked.
fn harm_to_stretch(
    &Stretch { from, to, steps, step_cost, is_hop }: &Stretch,
    radius: Option<f32>,
    space: &Space,
) -> Option<Harm> {
    let spot = space.spot(from.site())?;
    let grid = &space.boards()[spot.board].grid;
    let dearer_if = |is_dearer: bool| if is_dearer { Harm::Dearer } else { Harm::None };
    if let Some(link) = to.link {
        let link = space
            .links_from(spot.id)
            .find(|other| other.id == link.to_bits() && Some(other.to) == space.spot(to.site()))?;
        return Some(dearer_if(link.cost > step_cost));
    }
    let dir = Dir::from_offset((to.point - from.point).signum());
    if is_hop {
        let position = |station: Station| station.point.as_dvec2() + station.offset.as_dvec2();
        let line = Line { topology: grid.rules.topology, from: position(from), to: position(to) };
        let is_legal = dir.is_none_or(|dir| grid.lets_through(spot.index, dir, |index| grid.is_open(index)));
        // A step that smoothing left alone lies on the line between two centres, and obeys the corner rule.
        let is_plain = dir.is_some_and(|dir| {
            [from, to]
                .iter()
                .all(|end| end.offset.as_dvec2().perp_dot(DVec2::from(dir.offset())).abs() < 1e-4)
        });
        let is_blocked = |tile: IVec2| tile != from.point && grid.cost_at(tile) == 0;
        let is_clear = is_plain || line.first_hit(f64::from(radius?) - 1e-4, is_blocked).is_none();
        // What a smoothed step cost is not kept, so a change of cost at its end is taken for a rise.
        return (is_legal && is_clear).then(|| dearer_if(grid.cost_at(to.point) > grid.cost_at(from.point)));
    }
    let (dir, mut index, mut harm) = (dir?, spot.index, Harm::None);
    for _ in 0..steps {
        index = grid.moves(index).has(dir).then(|| grid.neighbour(index, dir))?;
        harm = harm.max(dearer_if(grid.rules.step(dir) * u32::from(grid.cost(index)) > step_cost));
    }
    Some(harm)
}

/// Whether a route by way of some eased tile could, at best, cost less than what remains of the path.
fn may_have_shortcut(path: &Path, order: &Order, view: &View) -> bool {
    let Some(request) = order.request.as_ref().filter(|_| order.need.is_none() && !order.targets.is_empty())
    else {
        return false;
    };
    let here = path.station();
    let reach = if request.margin == Margin::Exact {
        0
    } else {
        request.margin.steps() as i32 + i32::from(path.unit_size)
    };
    view.edits.iter().filter(|(_, change)| change.eased).any(|&(map, change)| {
        // An opened tile also opens the diagonals that pass it.
        let eased = (map, change.area.grown(1));
        let there = view.space.least_cost((here.map.into(), Area::point(here.point)), eased);
        let beats_path = |target: &crate::search::Target| {
            there
                + view.space.least_cost(eased, (target.site.map, Area::point(target.site.point).grown(reach)))
                < path.remaining_cost()
        };
        path.goal_index().is_none() || there < path.remaining_cost() && order.targets.iter().any(beats_path)
    })
}

/// Has each unit that follows an entity planned again when that entity is on another tile.
pub(crate) fn follow_targets(mut orders: ResMut<Orders>, units: Units) {
    if orders.followers.is_empty() {
        return;
    }
    let resolver = units.resolver();
    let mut followers = std::mem::take(&mut orders.followers);
    followers.retain(|&(unit, age)| {
        let Some(order) = orders.get(unit).filter(|order| order.age == age) else { return false };
        if let Some((request, home)) =
            order.request.as_ref().zip(order.home).filter(|_| order.need < Some(Need::GoalMoved))
            && resolver.targets(request, home).as_ref() != Ok(&order.targets)
        {
            orders.ask(unit, Need::GoalMoved);
        }
        true
    });
    orders.followers = followers;
}
