//! Finds the units that an edit calls to be planned again.
//!
//! Each tick checks the next few steps of every path. The rest of each is checked as often as a share of the
//! budget allows, against a record of where edits have been since its last check.

mod harm;
mod shortcuts;

use std::collections::VecDeque;

use bevy::{ecs::entity_disabling::Disabled, platform::collections::HashMap, prelude::*};

use self::{
    harm::{PIECE, is_freed},
    shortcuts::Eased,
};
use super::{
    cut_route::CutRoute,
    resolutions::Resolutions,
    state::{Order, OrderEvent, OrderState, Orders, Replan, ReviewState, drop_path},
};
use crate::{
    error::PathError,
    graph::{NavGraph, Work, work},
    grid::{Area, Dir, Site},
    map::{Locator, Maps, Placements, Profile, ProfileGraph, ProfileGraphs, Status},
    path::{Path, Stride},
    schedule::WorkLeft,
    search::{GoalSet, Margin},
};
pub(crate) use harm::{Harm, harm_to};

/// After a search for a shortcut that found none, an order seeks no other for so many ticks.
pub(crate) const CALM_TICKS: u32 = 20;
/// The side of the square blocks by which edits are recorded.
const BLOCK: i32 = 8;

#[derive(Resource, Default)]
pub(super) struct Reviews {
    /// The last tick on which an edit near each block hindered a step, by the id of the graph. It is empty
    /// once every path has been checked.
    hindered: HashMap<(u64, Site), u32>,
    /// The orders that are due to seek a shortcut, each after its tick.
    shortcuts: VecDeque<(u32, Entity)>,
}

fn block_of(site: Site) -> Site {
    site.at(site.point >> BLOCK.ilog2())
}

impl Reviews {
    fn record(&mut self, graph: &ProfileGraph, tick: u32) {
        for &(map, change) in graph.edits.iter().filter(|(_, change)| change.hindered) {
            // A piece of a path is known by its middle, and a step by the tiles that it passes too.
            let near = change.area.grown(PIECE / 2 + 2);
            let blocks = Area { min: near.min >> BLOCK.ilog2(), max: near.max >> BLOCK.ilog2() };
            self.hindered.extend(blocks.points().map(|point| ((graph.id, Site { map, point }), tick)));
        }
    }
}

enum Verdict {
    Replan(Replan),
    Shortcut,
    Lost(PathError),
}

pub(super) fn review_paths(
    mut units: Query<
        (Entity, Option<&mut Path>, Option<&mut Stride>, Option<&Profile>),
        (Or<(With<Path>, With<Stride>)>, Allow<Disabled>),
    >,
    mut graphs: ResMut<ProfileGraphs>,
    mut orders: ResMut<Orders>,
    mut reviews: ResMut<Reviews>,
    mut resolutions: ResMut<Resolutions>,
    mut work: ResMut<WorkLeft>,
    maps: Res<Maps>,
    placements: Placements,
    mut commands: Commands,
) {
    let (tick, locator) = (orders.tick, placements.on(&maps));
    while let Some((_, unit)) = reviews.shortcuts.pop_front_if(|&mut (due, _)| has_come(due, tick)) {
        let Some(order) = orders.get_mut(unit).filter(|order| order.review.is_shortcut_due) else { continue };
        // A search that is under way may have begun before the edit.
        if order.state().seeks_shortcut() {
            reviews.shortcuts.push_back((tick.wrapping_add(CALM_TICKS), unit));
        } else {
            order.review.is_shortcut_due = false;
            orders.apply(unit, OrderEvent::Outdated(Replan::Shortcut));
        }
    }
    let mut unchecked = std::mem::take(&mut orders.unchecked);
    if unchecked.is_empty()
        && reviews.hindered.is_empty()
        && graphs.list.iter().all(|graph| graph.edits.is_empty())
    {
        return;
    }
    unchecked.sort_unstable();
    graphs.list.iter().filter(|graph| graph.is_built()).for_each(|graph| reviews.record(graph, tick));
    let eased: Vec<Eased> = graphs.list.iter().map(Eased::new).collect();
    // Each path is checked whole once in so many ticks.
    let steps: Work = units.iter().filter_map(|(_, path, ..)| Some(Work::from(path?.steps_left()))).sum();
    let cost = if reviews.hindered.is_empty() { 0 } else { steps * work::REVIEW };
    let period = (cost / (work.0 / 4).max(work::LEAST_REVIEW) + 1).min(60) as u32;
    work.0 -= (cost / Work::from(period)).min(work.0 / 4);

    let (mut verdicts, mut is_any_behind) = (Vec::new(), false);
    for (unit, path, stride, profile) in &mut units {
        let is_unchecked = unchecked.binary_search(&unit).is_ok();
        let position = graphs.find(profile);
        let graph = position.ok().map(|position| &graphs.list[position]);
        let touched_since = |since: u32| {
            let (hindered, id) = (&reviews.hindered, graph.map_or(0, |graph| graph.id));
            move |site| {
                is_unchecked || hindered.get(&(id, block_of(site))).is_some_and(|&on| !has_come(on, since))
            }
        };
        let is_leaving = path.as_ref().is_some_and(|path| {
            (path.steps_taken() as u32) < path.exit_steps
                && !graph
                    .zip(orders.get(unit))
                    .is_some_and(|(graph, order)| is_freed(path, &order.filter, &graph.graph))
        });
        let turned = !is_leaving
            && graph.zip(stride).is_some_and(|(graph, stride)| {
                (is_unchecked || !graph.edits.is_empty()) && turn_back(unit, stride, graph, locator)
            });
        let Some((mut path, order)) = path.zip(orders.get_mut(unit)) else { continue };
        let map = maps.get(path.point().map);
        let is_loading = position == Err(PathError::MapNotReady)
            || map.is_some_and(|map| map.status == Status::Loading && map.grid_bounds.is_empty());
        if order.request.is_none() && is_loading {
            orders.unchecked.push(unit);
            continue;
        }
        let lost = Verdict::Lost(if map.is_some() { PathError::PathCut } else { PathError::MapGone });
        let Some(graph) = graph.filter(|graph| !turned && graph.profile.size() == path.unit_size) else {
            verdicts.push((order.age, unit, lost));
            continue;
        };
        // A path that came with its request has not been planned.
        if is_unchecked
            && order.goals.targets.is_empty()
            && let Some((request, goal_map)) = order.request.as_ref().zip(order.goal_map)
        {
            order.goals = resolutions
                .goals(request, goal_map, path.unit_size, locator)
                .unwrap_or(GoalSet::none(path.unit_size));
            order.filter = resolutions.filter(&request.rules, goal_map, path.unit_size, locator);
        }

        let ReviewState { checked_on, steps_taken, .. } = order.review;
        let is_due = is_unchecked
            || (u64::from(tick) + order.age) % u64::from(period) == 0
            || tick.wrapping_sub(checked_on) > 2 * period;
        let horizon = if is_due {
            u32::MAX
        } else {
            4 + 2 * (path.steps_taken() as u32).saturating_sub(steps_taken).min(1 << 20)
        };
        order.review.steps_taken = path.steps_taken() as u32;
        order.review.checked_on = if is_due { tick } else { checked_on };
        is_any_behind |= !is_due;
        let (has_goal, touched) =
            (path.goal_index().is_some() && order.request.is_some(), touched_since(checked_on));
        let harm = harm_to(&path, &order.filter, &graph.graph, &maps, horizon, touched);
        if has_goal && matches!(harm, Harm::Cut(_)) {
            order.cut_route = Some(CutRoute::new(&path, &order.goals));
        }
        let verdict = match harm {
            Harm::Cut(good) if good == 0 || order.request.is_none() => lost,
            Harm::Cut(good) => {
                path.keep(good);
                Verdict::Replan(Replan::Provisional)
            }
            _ if is_due && has_goal && is_out_of_reach(&path, order, &graph.graph, touched) => {
                Verdict::Replan(Replan::Urgent)
            }
            Harm::Dearer => Verdict::Replan(Replan::Dearer),
            Harm::None => {
                // Any other search sees the edit, or is followed by one for a shortcut.
                let is_informed = order.state() != OrderState::Walking && !order.state().seeks_shortcut();
                let eased = &eased[position.unwrap_or(0)];
                if is_informed
                    || order.review.is_shortcut_due
                    || eased.is_empty()
                    || !eased.may_shorten(&path, &order.goals)
                {
                    continue;
                }
                // The end of its path may no longer be far enough, which no comparison of costs would tell.
                if order.goals.margin.is_away() { Verdict::Replan(Replan::Dearer) } else { Verdict::Shortcut }
            }
        };
        verdicts.push((order.age, unit, verdict));
    }
    if !is_any_behind {
        reviews.hindered = default();
    }
    graphs.list.iter_mut().filter(|graph| graph.is_built()).for_each(|graph| graph.edits = Vec::new());

    verdicts.sort_unstable_by_key(|verdict| verdict.0);
    for (age, unit, verdict) in verdicts {
        match (verdict, orders.get_mut(unit)) {
            (Verdict::Replan(why), _) => orders.apply(unit, OrderEvent::Outdated(why)),
            (Verdict::Lost(reason), _) => {
                commands.queue(move |world: &mut World| drop_path(world, unit, age, reason))
            }
            (Verdict::Shortcut, Some(order))
                if order.state() != OrderState::Walking
                    || order.review.calm_until.wrapping_sub(tick).wrapping_sub(1) < CALM_TICKS =>
            {
                order.review.is_shortcut_due = true;
                reviews.shortcuts.push_back((tick.wrapping_add(CALM_TICKS), unit));
            }
            (Verdict::Shortcut, _) => orders.apply(unit, OrderEvent::Outdated(Replan::Shortcut)),
        }
    }
}

/// Whether the tick `due` is no later than `now`. Ticks wrap round.
fn has_come(due: u32, now: u32) -> bool {
    now.wrapping_sub(due).cast_signed() >= 0
}

/// Whether an edit has come between the end of a path and the goal that it is to be adjacent to, or to see.
fn is_out_of_reach(path: &Path, order: &Order, graph: &NavGraph, touched: impl Fn(Site) -> bool) -> bool {
    matches!(order.goals.margin, Margin::NextTo | Margin::InSight(_)) && {
        let end = path.end_site();
        (order.goals.margin != Margin::NextTo || touched(end))
            && graph
                .nav_grid_at(end)
                .is_some_and(|nav_grid| order.goals.goal_at(nav_grid, &order.filter, end.point).is_none())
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
    let Some(dir) = Dir::from_offset(map.transform.wrap.shortest(target.point - site.point)) else {
        return false;
    };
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
