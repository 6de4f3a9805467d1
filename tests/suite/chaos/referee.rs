//! Holds each frame to the plugin's promises.

use std::{collections::BTreeMap, ops::AddAssign, rc::Rc};

use bevy::{ecs::entity_disabling::Disabled, prelude::*};
use bevy_tilepath::prelude::*;

use super::scene::{Scene, Snapshot};
use crate::{
    game::{Game, Heard, History},
    model::{Model, Point},
    patches::Patches,
};

/// What [`History`] does not keep of a frame.
#[derive(Resource, Default)]
struct Notes {
    paths: Vec<Path>,
    tiles: Vec<TileEntered>,
}

#[derive(Default)]
struct Unit {
    /// The goal of its standing order.
    goal: Option<Point>,
    /// It has an order of another kind, and is held only to the promises about its steps and its components.
    is_free: bool,
    places: Vec<Point>,
    /// The ends of its stride.
    stride: Vec<Point>,
    /// Each state of the maps since its order was given or last answered.
    snapshots: Vec<Snapshot>,
    /// Where it has stood or been heading since then.
    starts: Vec<Point>,
    /// Whether there was another occupant on the last frame, and on this one. It may have had the unit stop beside its goal.
    company: [bool; 2],
}

/// How often games came to what they are meant to try.
#[derive(Debug, Default)]
pub struct Tally {
    /// Orders of occupants that ended in an arrival.
    pub arrived: u32,
    /// Those that ended as `Blocked`.
    pub blocked: u32,
    pub patches: u32,
}

impl AddAssign for Tally {
    fn add_assign(&mut self, other: Self) {
        self.arrived += other.arrived;
        self.blocked += other.blocked;
        self.patches += other.patches;
    }
}

pub struct Referee {
    pub tally: Tally,
    units: BTreeMap<Entity, Unit>,
}

impl Referee {
    pub fn new(game: &mut Game) -> Self {
        Patches::record(game);
        game.app
            .init_resource::<Notes>()
            .add_observer(
                |found: On<PathFound>, paths: Query<&Path, Allow<Disabled>>, mut notes: ResMut<Notes>| {
                    notes.paths.push(paths.get(found.entity).unwrap().clone())
                },
            )
            .add_observer(|entered: On<TileEntered>, mut notes: ResMut<Notes>| notes.tiles.push(*entered));
        Self { units: default(), tally: default() }
    }

    /// The game has put the unit where it is.
    pub fn note_place(&mut self, unit: Entity, game: &Game, scene: &Scene) {
        self.units.entry(unit).or_default().places = scene.places_under(game.app.world(), unit);
    }

    pub fn note_order(&mut self, unit: Entity, goal: Option<Point>) {
        let unit = self.units.get_mut(&unit).unwrap();
        if unit.goal != goal || unit.is_free {
            *unit = Unit { goal, places: unit.places.clone(), stride: unit.stride.clone(), ..default() };
        }
    }

    pub fn note_free_order(&mut self, unit: Entity) {
        self.note_order(unit, None);
        self.units.get_mut(&unit).unwrap().is_free = true;
    }

    pub fn is_free(&self, unit: Entity) -> bool {
        self.units[&unit].is_free
    }

    pub fn unit_with_order(&self) -> Option<Entity> {
        self.units.iter().find(|(_, unit)| unit.goal.is_some()).map(|(&entity, _)| entity)
    }

    pub fn check_frame(&mut self, game: &mut Game, scene: &mut Scene) {
        let events = std::mem::take(&mut game.world().resource_mut::<History>().events);
        let Notes { paths, tiles } = std::mem::take(&mut *game.world().resource_mut());
        let patches = Patches::take(game).into_iter().filter(|(_, path)| path.goal_index().is_none());
        let (world, now) = (game.app.world(), scene.snapshot(game.app.world()));
        self.units.retain(|&entity, _| world.get_entity(entity).is_ok());
        let watch = |entity| Watch { world, entity: world.entity(entity), scene, now: &now };

        for (&entity, unit) in &mut self.units {
            watch(entity).remember(unit);
        }
        for (entity, patch) in patches {
            watch(entity).check_walkable(&patch);
            self.tally.patches += 1;
        }
        let mut paths = paths.iter();
        for (entity, heard) in events {
            let unit = self.units.get_mut(&entity).expect("an event is for a unit that is gone");
            if unit.is_free {
                if let Heard::Found(_) = heard {
                    watch(entity).check_walkable(paths.next().unwrap());
                }
                continue;
            }
            let goal =
                unit.goal.take().unwrap_or_else(|| panic!("{entity} has no order, and heard {heard:?}"));
            if watch(entity).is_in_crowd() {
                self.tally.arrived += u32::from(matches!(heard, Heard::Arrived(_)));
                self.tally.blocked += u32::from(heard == Heard::Failed(PathError::Blocked));
            }
            match heard {
                Heard::Found(_) => watch(entity).check_route(unit, goal, paths.next().unwrap()),
                Heard::Failed(reason) => watch(entity).check_failure(unit, goal, reason),
                Heard::Arrived(_) => watch(entity).check_arrival(unit, goal),
            }
        }
        for (&entity, unit) in &mut self.units {
            watch(entity).check_steps(unit, &tiles);
            watch(entity).check_components(unit);
        }

        let searching = self.units.keys().filter(|&&unit| game.get(unit) == Some(&PathStatus::Searching));
        assert_eq!(game.measure(&TilePathDiagnosticsPlugin::WAITING), searching.count(), "orders that wait");
        if scene.maps.iter().all(|&map| world.get_entity(map).is_err()) {
            assert_eq!(game.measure(&TilePathDiagnosticsPlugin::MAP_MEMORY), 0, "bytes for no map");
        }
    }
}

/// One unit at the end of one frame.
struct Watch<'a> {
    world: &'a World,
    entity: EntityRef<'a>,
    scene: &'a Scene,
    now: &'a Snapshot,
}

impl Watch<'_> {
    fn model<'a>(&self, snapshot: &'a Snapshot) -> &'a Model {
        let profile = self.entity.get::<Profile>().unwrap();
        &snapshot[usize::from(!profile.overlays().is_empty())][usize::from(profile.size()) - 1]
    }

    fn point(&self, step: Step) -> Point {
        self.scene.point(step.map, step.cell)
    }

    /// An occupant goes round others, and settles beside a goal that is taken.
    fn is_in_crowd(&self) -> bool {
        self.entity.contains::<Occupant>()
    }

    fn has_company(&self) -> bool {
        self.scene
            .units
            .iter()
            .any(|&other| other != self.entity.id() && self.world.get::<Occupant>(other).is_some())
    }

    fn remember(&self, unit: &mut Unit) {
        unit.company = [unit.company[1], self.has_company()];
        if unit.snapshots.last().is_none_or(|last| !Rc::ptr_eq(last, self.now)) {
            unit.snapshots.push(self.now.clone());
        }
        let stride = self.entity.get::<Stride>().unwrap();
        let ends = [stride.origin(), stride.target()].into_iter().flatten().map(|step| self.point(step));
        let former_ends = std::mem::replace(&mut unit.stride, ends.collect());
        for start in [&former_ends[..], &unit.stride, &unit.places].concat() {
            unit.starts.retain(|&known| known != start);
            unit.starts.push(start);
        }
    }

    /// What follows the way out from under a building is checked as a route of its own.
    fn outside(&self, path: &Path, model: &Model) -> Path {
        let (mut rest, steps) = (path.clone(), std::iter::once(path.current()).chain(path.remaining()));
        (0..model.steps_out(steps.map(|step| self.point(step)))).for_each(|_| _ = rest.advance());
        rest
    }

    /// Where a route ends and what it costs, if it can be walked.
    fn cost_in(&self, path: &Path, model: &Model) -> Option<(Point, u64)> {
        let path = self.outside(path, model);
        path.remaining().try_fold((self.point(path.current()), 0), |(from, sum), step| {
            let to = self.point(step);
            let links = model.links.iter().filter(|link| (link.0, link.1) == (from, to));
            let cost = match step.link {
                Some(_) => model.cost(to).and(links.map(|link| link.2).min()),
                None => model.step(from, to),
            };
            Some((to, sum + cost?))
        })
    }

    fn check_walkable(&self, path: &Path) {
        assert!(
            self.cost_in(path, self.model(self.now)).is_some(),
            "{} cannot walk {path:?}",
            self.entity.id()
        );
    }

    fn check_route(&self, unit: &mut Unit, goal: Point, path: &Path) {
        let (id, start) = (self.entity.id(), self.point(path.current()));
        self.check_walkable(path);
        let was_cheapest = |model: &Model| {
            let rest = self.outside(path, model);
            self.cost_in(path, model) == Some((goal, rest.remaining_cost()))
                && model.dijkstra(self.point(rest.current()))[&goal] == rest.remaining_cost()
        };
        assert!(
            self.is_in_crowd() || unit.snapshots.iter().rev().any(|then| was_cheapest(self.model(then))),
            "{id} was given a route that was never the cheapest: {path:?}"
        );
        (unit.goal, unit.snapshots, unit.starts) = (Some(goal), vec![self.now.clone()], vec![start]);
    }

    fn check_failure(&self, unit: &Unit, goal: Point, reason: PathError) {
        let had_no_route = |model: &Model| {
            unit.starts.iter().rev().any(|&start| match reason {
                PathError::Blocked => self.is_in_crowd() && self.has_company(),
                PathError::GoalBlocked | PathError::GoalOffMap => model.cost(goal).is_none(),
                PathError::StartOffMap => model.cost(start).is_none(),
                PathError::MapGone => model.cost(start).and(model.cost(goal)).is_none(),
                PathError::Unreachable => !model.dijkstra(start).contains_key(&goal),
                _ => false,
            })
        };
        assert!(
            reason == PathError::MapGone && self.scene.places_under(self.world, self.entity.id()).is_empty()
                || unit.snapshots.iter().rev().any(|then| had_no_route(self.model(then))),
            "{} had a route from {:?} to {goal}, and failed with {reason:?}",
            self.entity.id(),
            unit.starts,
        );
    }

    fn check_arrival(&self, unit: &Unit, goal: Point) {
        let places = self.scene.places_under(self.world, self.entity.id());
        assert!(
            self.is_in_crowd() && unit.company.contains(&true) || places.contains(&goal),
            "{} arrived on {places:?}, not {goal}",
            self.entity.id()
        );
    }

    /// A wall may be built on a unit, which then leaves it, but no unit moves into one from outside.
    fn check_steps(&self, unit: &mut Unit, tiles: &[TileEntered]) {
        let (id, places) = (self.entity.id(), self.scene.places_under(self.world, self.entity.id()));
        let is_open = |place: &Point| self.model(self.now).cost(*place).is_some();
        let was_built_over = !unit.places.iter().all(is_open);
        let is_fine = |place: &Point| unit.places.contains(place) || is_open(place) || was_built_over;
        let entered =
            tiles.iter().filter(|tile| tile.entity == id).map(|tile| self.scene.point(tile.map, tile.cell));
        let entered: Vec<Point> = entered.collect();
        assert!(
            entered.iter().all(is_fine) && (places.is_empty() || places.iter().any(is_fine)),
            "{id} stepped into a wall, from {:?} by {entered:?} to {places:?}; in a crowd: {}",
            unit.places,
            self.is_in_crowd(),
        );
        unit.places = places;
    }

    fn check_components(&self, unit: &Unit) {
        let (id, status) = (self.entity.id(), self.entity.get::<PathStatus>().copied().unwrap_or_default());
        let has_order = self.entity.contains::<PathRequest>();
        assert!(unit.is_free || has_order == unit.goal.is_some(), "the request of {id}");
        assert_eq!(
            self.entity.contains::<Path>(),
            status == PathStatus::Walking,
            "the path of {id}, {status:?}"
        );
        let is_busy = matches!(status, PathStatus::Searching | PathStatus::Walking | PathStatus::Resting);
        assert_eq!(is_busy, has_order, "{id} is {status:?}");
    }
}
