//! Sends a selection of units to a place, each to a tile of its own.

use bevy::{
    ecs::entity::EntityHashSet,
    math::DVec2,
    platform::collections::{HashMap, HashSet},
    prelude::*,
};

use super::Crowd;
use crate::{
    error::PathError,
    graph::{NavGrid, QueryFilter},
    grid::{Area, Body, Site, StepRules, Wrap},
    map::{Locator, Maps, Placements, Profile, ProfileGraph, ProfileGraphs},
    order::{Goal, PathRequest},
    search::LocalSearch,
};

/// How many times the goals are gone over for pairs whose routes cross.
const PASSES: usize = 4;

/// A command that sends units to a place, where they keep the shape that they stand in as far as the ground
/// allows.
///
/// Each unit gets a copy of the request, with a tile of its own as its goal. The middle of the group comes to
/// lie on the request's first goal, and then on that of each [queued](PathRequest::then) one. A unit whose tile is blocked, taken or behind a wall gets the nearest good
/// one, and goals are traded where that keeps routes from crossing. If no tile can be worked out for a unit,
/// as when the goal is off the map, it gets the request as it is, and so fails for the usual reason.
///
/// ```
/// # use bevy::prelude::*;
/// # use bevy_tilepath::prelude::*;
/// fn march(mut commands: Commands, selection: Vec<Entity>, click: Vec2) {
///     commands.queue(GroupMove::new(selection, click));
/// }
/// ```
#[derive(Clone, Debug)]
pub struct GroupMove {
    units: Vec<Entity>,
    request: PathRequest,
}

impl GroupMove {
    /// Sends `units` to a goal, or as a whole [`PathRequest`] says.
    pub fn new(units: impl IntoIterator<Item = Entity>, request: impl Into<PathRequest>) -> Self {
        let mut seen = EntityHashSet::default();
        Self { units: units.into_iter().filter(|&unit| seen.insert(unit)).collect(), request: request.into() }
    }
}

impl Command for GroupMove {
    type Out = ();

    fn apply(self, world: &mut World) {
        let mut requests: Vec<(Entity, PathRequest)> = Vec::new();
        for (number, leg) in [&self.request].into_iter().chain(&self.request.queue).enumerate() {
            let group = Self { units: self.units.clone(), request: leg.clone() };
            let Ok(orders) = world.run_system_cached_with(deal_goals, &group) else {
                return error!("GroupMove needs the TilePathPlugin.");
            };
            // The units come in the same order each time.
            for (position, (unit, goal)) in orders.into_iter().enumerate() {
                requests.extend((number == 0).then(|| (unit, self.request.clone())));
                let request = &mut requests[position].1;
                let leg = if number == 0 { request } else { &mut request.queue[number - 1] };
                if let Some(goal) = goal {
                    leg.goals = [goal].into_iter().collect();
                }
            }
        }
        for (unit, request) in requests {
            if let Ok(mut unit) = world.get_entity_mut(unit) {
                unit.insert(request);
            }
        }
    }
}

struct Member<'a> {
    unit: Entity,
    from: Site,
    body: Body,
    profile: Option<&'a Profile>,
    to: Option<IVec2>,
}

impl Member<'_> {
    fn middle(&self) -> DVec2 {
        self.from.point.as_dvec2() + self.body.centre().as_dvec2()
    }
}

fn deal_goals(
    InRef(group): InRef<GroupMove>,
    (maps, graphs, crowd): (Res<Maps>, Res<ProfileGraphs>, Res<Crowd>),
    placements: Placements,
) -> Vec<(Entity, Option<Goal>)> {
    let locator = placements.on(&maps);
    let (mut members, mut orders) = (Vec::new(), Vec::new());
    for &unit in &group.units {
        match locator.place_of(unit, None) {
            Ok((from, body)) => {
                members.push(Member { unit, from, body, profile: locator.profile_of(unit), to: None })
            }
            Err(_) => orders.push((unit, None)),
        }
    }
    // A selection comes in the order of a query, on which nothing may depend.
    members.sort_by_key(|member| (std::cmp::Reverse(member.body.size), member.from.point.to_array()));
    let goal = place_members(&mut members, &group.request, locator, &graphs, &crowd);
    let map = goal.and_then(|goal| maps.get(goal.map.entity()));
    let tile = |member: &Member| Some(Goal::from((map?.entity, map?.cell(member.to?))));
    orders.extend(members.iter().map(|member| (member.unit, tile(member))));
    orders
}

/// Finds each member a place, and returns the goal that they lie round.
fn place_members(
    members: &mut [Member],
    request: &PathRequest,
    locator: Locator,
    graphs: &ProfileGraphs,
    crowd: &Crowd,
) -> Option<Site> {
    (!request.margin.is_away()).then_some(())?;
    let own_map = members.first()?.from.map.entity();
    let goal = locator.goals(request, own_map, 1).ok()?.targets.first()?.site;
    let StepRules { topology, wrap, .. } = locator.map(Some(goal.map.entity())).ok()?.rules();
    // A group that stands across the seam is taken in one piece.
    let first = members[0].from.point;
    members
        .iter_mut()
        .for_each(|member| member.from.point = first + wrap.shortest(member.from.point - first));
    let middle = members.iter().map(Member::middle).sum::<DVec2>() / members.len() as f64;
    let shift = goal.point - topology.tile_at(middle);
    let radius = members
        .iter()
        .map(|member| topology.length(member.middle() - middle) + f64::from(member.body.size))
        .fold(0.0, f64::max);
    let tiles: usize = members.iter().map(|member| member.body.offsets().count()).sum();
    let count = ((4.0 * radius * radius) as usize).max(4 * tiles) + 64;

    let (mut search, mut grounds) = (LocalSearch::default(), Vec::new());
    let (selected, mut taken): (EntityHashSet, HashSet<IVec2>) =
        (members.iter().map(|member| member.unit).collect(), default());
    let is_strangers = |tile: IVec2| {
        let resident = crowd.occupancy.at(goal.at(tile)).resident.get();
        resident.and_then(|id| crowd.agents[id].unit).is_some_and(|unit| !selected.contains(&unit))
    };
    let mut displaced = Vec::new();
    // Those who can keep their places in the shape come first.
    for keeps_shape in [true, false] {
        for (number, member) in members.iter_mut().enumerate().filter(|(_, member)| member.to.is_none()) {
            let body = Body { topology, ..member.body };
            let ground_on = |graph: &ProfileGraph| {
                let nav_grid = graph.graph.nav_grid_at(goal).ok_or(PathError::GoalOffMap)?;
                let filter = locator.filter(&request.rules, own_map, body.size);
                Ok(Ground::around(goal, count, nav_grid, &filter, &mut search))
            };
            let known =
                grounds.iter().position(|&(profile, _)| profile == member.profile).unwrap_or(grounds.len());
            if known == grounds.len() {
                grounds.push((member.profile, graphs.with_graph(member.profile, locator.maps, ground_on)));
            }
            let Ok(ground) = &grounds[known].1 else { continue };
            let is_free = |place: &IVec2| {
                body.offsets().all(|offset| {
                    !taken.contains(&wrap.fold(place + offset)) && !is_strangers(place + offset)
                })
            };
            let wanted = wrap.fold(member.from.point + shift);
            member.to = if keeps_shape {
                Some(wanted).filter(|place| ground.near.contains(place) && is_free(place))
            } else {
                displaced.push(number);
                ground.nearest(wanted, body, &wrap, is_free)
            };
            taken.extend(
                member
                    .to
                    .iter()
                    .flat_map(|&place| body.offsets().map(move |offset| wrap.fold(place + offset))),
            );
        }
    }
    uncross(members, displaced, &wrap);
    Some(goal)
}

/// The places round a goal on which one type of unit may stop.
struct Ground {
    /// In the order of their walking distance.
    places: Vec<IVec2>,
    /// Those that are not much farther on foot than in a straight line, and so are behind no wall.
    near: HashSet<IVec2>,
}

impl Ground {
    fn around(
        goal: Site,
        count: usize,
        nav_grid: &NavGrid,
        filter: &QueryFilter,
        search: &mut LocalSearch,
    ) -> Self {
        let (grid, topology) = (&nav_grid.grid, nav_grid.grid.rules.topology);
        // A click on a rock means the ground beside it.
        let rings = (0..grid.area.size().max_element()).map(|steps| Area::point(goal.point).grown(steps));
        let centre = rings.flat_map(|ring| ring.rim()).find(|&place| nav_grid.cost_at(place, filter) != 0);
        let centre = grid.rules.wrap.fold(centre.unwrap_or(goal.point));
        let mut places = search.surroundings(nav_grid, filter, centre, count, &mut 0);
        let mut steps = HashMap::from([(centre, 0)]);
        for &place in &places {
            let known = topology
                .dirs()
                .into_iter()
                .filter(|&dir| nav_grid.step(place + dir.offset(), dir.opposite(), filter).is_some());
            if let Some(fewest) =
                known.filter_map(|dir| steps.get(&grid.rules.wrap.fold(place + dir.offset())).copied()).min()
            {
                steps.entry(place).or_insert(fewest + 1);
            }
        }
        places.retain(|&place| filter.at(goal.at(place)).allows_stop());
        let is_near = |place: &IVec2| {
            steps.get(place).is_some_and(|&walked| {
                2 * walked <= 3 * topology.steps(grid.rules.wrap.shortest(place - centre)) + 4
            })
        };
        Self { near: places.iter().copied().filter(is_near).collect(), places }
    }

    /// The free place that is nearest to `wanted`, and behind no wall if there is one.
    fn nearest(
        &self,
        wanted: IVec2,
        body: Body,
        wrap: &Wrap,
        is_free: impl Fn(&IVec2) -> bool,
    ) -> Option<IVec2> {
        let mut best = None;
        for place in &self.places {
            let distance = body.topology.length_squared(wrap.shortest(place - wanted));
            if best.is_none_or(|(least, _)| distance < least) && self.near.contains(place) && is_free(place) {
                best = Some((distance, *place));
            }
        }
        best.map(|(_, place)| place).or_else(|| self.places.iter().copied().find(is_free))
    }
}

/// Trades the goals of like units wherever that lowers the sum of their squared distances, at which no two
/// straight routes collide. Units that are all shifted alike are at the
/// least sum already, so only the `displaced` need be tried.
fn uncross(members: &mut [Member], mut displaced: Vec<usize>, wrap: &Wrap) {
    for _ in 0..PASSES {
        for a in std::mem::take(&mut displaced) {
            for b in 0..members.len() {
                let (first, second) = (&members[a], &members[b]);
                let Some((to_a, to_b)) = first.to.zip(second.to) else { continue };
                let apart = (first.from.point - second.from.point).as_dvec2();
                if first.profile == second.profile
                    && first.body.topology.dot(apart, wrap.shortest(to_a - to_b).as_dvec2()) < 0.0
                {
                    (members[a].to, members[b].to) = (Some(to_b), Some(to_a));
                    displaced.extend([a, b]);
                }
            }
        }
        displaced.sort_unstable();
        displaced.dedup();
    }
}
