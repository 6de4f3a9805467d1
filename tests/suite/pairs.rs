//! Every pair of features in one order, whose outcome is checked against the model.

use bevy::{
    ecs::entity::EntityHashMap,
    platform::collections::{HashMap, HashSet},
    prelude::*,
    world_serialization::DynamicWorldBuilder,
};
use bevy_ecs_tilemap::prelude::*;
use bevy_tilepath::prelude::*;
use fastrand::Rng;

use self::Feature::*;
use crate::{
    game::{Game, History, TILE},
    model::{Model, Point},
    properties::{Trial, amphibian, for_seeds},
};

#[derive(Clone, Copy, Debug, PartialEq)]
enum Feature {
    ToEntity,
    ToAny,
    Adjacent,
    Within,
    Nearest,
    Rules,
    Terrains,
    Big,
    Links,
    Edges,
    Layers,
    Footprints,
    Smoothed,
    Occupying,
    Edits,
    Pauses,
    Saves,
    Wrapped,
    Rivers,
    Transitions,
    Overlaid,
    InSight,
    InTurns,
    Queued,
    Following,
    TurningRound,
}

const FEATURES: [Feature; 26] = [
    ToEntity,
    ToAny,
    Adjacent,
    Within,
    Nearest,
    Rules,
    Terrains,
    Big,
    Links,
    Edges,
    Layers,
    Footprints,
    Smoothed,
    Occupying,
    Edits,
    Pauses,
    Saves,
    Wrapped,
    Rivers,
    Transitions,
    Overlaid,
    InSight,
    InTurns,
    Queued,
    Following,
    TurningRound,
];

/// The kind of [`Trial::edit`] that makes each feature of a map.
const EDITS: [(Feature, u8); 7] =
    [(Layers, 0), (Footprints, 1), (Edges, 3), (Links, 4), (Rivers, 9), (InSight, 10), (Overlaid, 12)];

/// The tiles that the unit has entered in this frame.
#[derive(Resource, Default)]
struct Entered(Vec<Cell>);

/// The unit has reached the last goal of an order that goes on.
#[derive(Component)]
struct CaughtUp;

/// One order on one map.
struct Errand<'a> {
    trial: Trial,
    features: &'a [Feature],
    profile: Option<Profile>,
    goals: Vec<TilePos>,
    /// Draws the same rules again, for the map as it is then.
    rules_seed: u64,
}

impl Errand<'_> {
    fn has(&self, feature: Feature) -> bool {
        self.features.contains(&feature)
    }

    fn model(&self) -> (Model, QueryRules, HashSet<Point>) {
        let (mut model, count) = (self.trial.model(self.profile.as_ref()), 12 * u32::from(self.has(Rules)));
        let (rules, no_stops) =
            self.trial.random_rules(count, &mut Rng::with_seed(self.rules_seed), &mut model);
        (model, rules, no_stops)
    }

    fn request(&mut self, rules: QueryRules, start: TilePos) -> PathRequest {
        let (is_entity, game) = (self.has(ToEntity), &mut self.trial.game);
        let goal = |&tile: &TilePos| match is_entity {
            true => Goal::from(game.tile(game.map, tile)),
            false => tile.into(),
        };
        let request = PathRequest::to_any(self.goals.iter().map(goal)).with_rules(rules);
        let request = self.features.iter().fold(request, |request, feature| match feature {
            Adjacent if !self.has(Within) && !self.has(InSight) => request.adjacent(),
            Within if !self.has(InSight) => request.within(2),
            InSight => request.within_sight(2),
            Nearest => request.or_nearest(),
            Smoothed => request.smoothed(0.2),
            Following => request.keep_following(),
            _ => request,
        });
        if self.has(Queued) { PathRequest::to(start).within(1).then(request) } else { request }
    }

    /// The places from which the goal counts as reached.
    fn served(&mut self, model: &Model) -> HashSet<Point> {
        let tiles: HashMap<Point, TilePos> =
            self.trial.ground.keys().map(|&tile| (model.point(tile), tile)).collect();
        let [in_sight, within, adjacent] = [InSight, Within, Adjacent].map(|feature| self.has(feature));
        self.trial.game.ask(|ask| {
            let serves = |place: Point, goal: TilePos| {
                let (body, target) = (model.body(place), model.point(goal));
                let is_near = body.iter().any(|&tile| model.steps_apart(tile, target) <= 2);
                let sees = |tile| {
                    tiles
                        .get(tile)
                        .is_some_and(|&tile| ask.at(tile).with_profile(&self.profile).can_see(goal))
                };
                match () {
                    () if in_sight => is_near && body.iter().any(sees),
                    () if within => is_near,
                    () if adjacent => model.is_adjacent(place, target),
                    () => place == target,
                }
            };
            tiles
                .keys()
                .copied()
                .filter(|&place| self.goals.iter().any(|&goal| serves(place, goal)))
                .collect()
        })
    }

    fn edit(&mut self, random: &mut Rng) {
        for (_, kind) in EDITS.into_iter().filter(|(feature, _)| self.features.contains(feature)) {
            self.trial.edit(kind, random);
        }
    }

    /// Walks until the order ends, and returns the unit, where it is, and what its steps have cost.
    fn walk(&mut self, mut unit: Entity, mut place: Point, random: &mut Rng) -> (Entity, Point, u64) {
        let (mut models, mut cost) = (vec![self.model().0], 0);
        for frame in 0.. {
            assert!(frame < 5000, "the order never ends: {:?}", self.trial.game.get::<Path>(unit));
            let is_disturbed = frame < 40 && random.u8(..5) == 0;
            if self.has(Edits) && is_disturbed {
                self.edit(random);
                self.trial.edit_ground(random);
                models.push(self.model().0);
            }
            let is_paused = self.has(Pauses) && frame < 40 && random.bool();
            if self.has(Saves) && is_disturbed {
                unit = save_and_load(&mut self.trial.game, unit);
            }
            let game = &mut self.trial.game;
            game.world().get_mut::<FollowPath>(unit).unwrap().paused = is_paused;
            let has_caught_up = game.get::<CaughtUp>(unit).is_some();
            if let Some(&turns) = game.get::<Turns>(unit)
                && game.get(unit) == Some(&PathStatus::Resting)
                && !has_caught_up
            {
                game.entity(unit).insert(turns.refilled());
            }
            game.update();
            for cell in std::mem::take(&mut game.world().resource_mut::<Entered>().0) {
                let (now, next) = (models.last().unwrap(), models[0].point(cell));
                let links =
                    now.links.iter().filter(|link| (link.0, link.1) == (place, next)).map(|link| link.2);
                let step = links.chain(now.step(place, next)).min();
                // A step that is under way is finished, and a unit that is built over leaves.
                let was_legal = |then: &Model| then.step(place, next).is_some() || then.cost(place).is_none();
                // An occupant that is loaded in mid-step does not report the end of that step.
                let may_skip = self.has(Smoothed) || self.has(Saves) && self.has(Occupying);
                let is_shortcut = may_skip && now.cost(next).is_some();
                assert!(
                    step.is_some() || is_shortcut || models.iter().any(was_legal) || next == place,
                    "it stepped from {place} to {next}"
                );
                (place, cost) = (next, cost + step.unwrap_or(0));
            }
            if self.trial.game.has_ended(unit) || self.trial.game.get::<CaughtUp>(unit).is_some() {
                break;
            }
        }
        (unit, models[0].point(self.trial.game.ask(|ask| ask.at_unit(unit).unwrap().cell())), cost)
    }

    fn check(features: &[Feature], random: &mut Rng) {
        let size = 1 + u8::from(features.contains(&Big));
        let mut trial =
            Trial::with(random, 14, &[], features.contains(&Wrapped), features.contains(&Transitions));
        // What a unit does in fog has tests of its own.
        trial.game.entity(trial.overlay).insert(Overlay::default());
        let profile = match features.contains(&Overlaid) {
            true => Some(amphibian(size).with_overlay(trial.overlay)),
            false => (size > 1 || features.contains(&Terrains)).then(|| amphibian(size)),
        };
        let goals = (0..if features.contains(&ToAny) { 4 } else { 1 }).map(|_| trial.tile(random)).collect();
        let mut errand = Errand { trial, features, profile, goals, rules_seed: random.u64(..) };
        (0..6).for_each(|_| errand.edit(random));
        let (model, rules, no_stops) = errand.model();
        let tiles = (0..50).map(|_| errand.trial.tile(random));
        let Some(start) = { tiles }.find(|&tile| model.cost(model.point(tile)).is_some()) else { return };
        let turns = Turns::new(4 * u32::from(model.step_costs.0)).with_one_step_always();
        let stops = |model: &Model, from| {
            let mut costs = model.dijkstra(from);
            // Tiles on which no turn may end bar the way, if one turn cannot pay for crossing them.
            if features.contains(&InTurns) && !no_stops.is_empty() {
                let reached = model.fewest_turns(from, turns, &no_stops);
                costs.retain(|place, _| reached.contains_key(place));
            }
            costs.retain(|&place, _| !no_stops.contains(&place) && model.cost(place).is_some());
            costs
        };
        let costs = stops(&model, model.point(start));
        errand.trial.game.update();
        let best = errand.served(&model).iter().filter_map(|place| costs.get(place).copied()).min();

        let request = errand.request(rules, start);
        let game = &mut errand.trial.game;
        game.app.init_resource::<Entered>();
        game.app
            .add_observer(|tile: On<TileEntered>, mut entered: ResMut<Entered>| entered.0.push(tile.cell));
        game.app.add_observer(
            |arrived: On<Arrived>, statuses: Query<&PathStatus>, mut commands: Commands| {
                if statuses.get(arrived.entity) == Ok(&PathStatus::Resting) {
                    commands.entity(arrived.entity).insert(CaughtUp);
                }
            },
        );
        // A big unit on squares is addressed by its corner, and stands with its middle.
        let far = if model.is_hex() { IVec2::ZERO } else { IVec2::splat(model.size - 1) };
        let position = game.centre(start) + model.axes() * far.as_vec2() * TILE / 2.0;
        let mover = FollowPath::new([9.0, 25.0, 100.0][random.usize(..3)]).reporting_tiles();
        let mover = if features.contains(&TurningRound) { mover.turning_mid_step() } else { mover };
        let unit = game.spawn((Transform::from_translation(position.extend(0.0)), mover, request));
        errand.profile.iter().for_each(|profile| _ = game.entity(unit).insert(profile.clone()));
        game.occupy_if(unit, features.contains(&Occupying));
        if features.contains(&InTurns) {
            game.entity(unit).insert(turns);
        }

        let (unit, end, cost) = errand.walk(unit, model.point(start), random);
        let (model, status) = (errand.model().0, errand.trial.game.status(unit));
        let costs = if errand.has(Edits) { stops(&model, end) } else { costs };
        let served = errand.served(&model);
        let has_way = costs.keys().any(|place| served.contains(place));
        let heard = &errand.trial.game.world().resource::<History>().events;
        let context = format!("from {start:?} to {end}, for {:?} at {best:?}: {heard:?}", errand.goals);
        let distance =
            |place| errand.goals.iter().map(|&goal| model.distance_squared(place, model.point(goal))).min();
        match status {
            PathStatus::Arrived | PathStatus::Resting if served.contains(&end) => {
                assert!(!no_stops.contains(&end), "{context}");
                let takes_cheapest =
                    ![Edits, Smoothed, Saves, InTurns].iter().any(|&feature| errand.has(feature));
                assert!(!takes_cheapest || Some(cost) == best, "{cost} for {best:?} {context}");
            }
            PathStatus::Arrived | PathStatus::Resting => {
                let nearest = costs.keys().map(|&place| distance(place)).min();
                assert!(errand.has(Nearest) && !has_way, "{context}");
                assert!(nearest.is_none_or(|nearest| distance(end) <= nearest), "{context}");
            }
            PathStatus::Failed(PathError::Unreachable) => {
                assert!(!has_way && (!errand.has(Nearest) || costs.is_empty()), "{context}")
            }
            PathStatus::Failed(PathError::GoalBlocked) => {
                let is_open = |&goal: &TilePos| {
                    model.cost(model.point(goal)).is_some() && !no_stops.contains(&model.point(goal))
                };

                assert!(!has_way && !errand.goals.iter().any(is_open), "{context}");
            }
            _ => panic!("{context}"),
        }
    }
}

/// Replaces a unit by its copy from a scene.
fn save_and_load(game: &mut Game, unit: Entity) -> Entity {
    let registry = game.world().resource::<AppTypeRegistry>().clone();
    let scene = DynamicWorldBuilder::from_world(game.world(), &registry.read()).extract_entity(unit).build();
    game.world().despawn(unit);
    let mut entities: EntityHashMap<Entity> =
        game.world().iter_entities().map(|entity| (entity.id(), entity.id())).collect();
    scene.write_to_world(game.world(), &mut entities).unwrap();
    entities[&unit]
}

#[test]
fn every_pair_of_features_ends_as_dijkstra_says() {
    for_seeds(8, |random| {
        let mut failed = Vec::new();
        for (number, &first) in FEATURES.iter().enumerate() {
            for &second in &FEATURES[..number] {
                // A third feature now and then finds what no pair does.
                let features = [first, second, FEATURES[random.usize(..FEATURES.len())]];
                let (features, mut random) = (&features[..random.usize(2..=3)], random.fork());
                let check = std::panic::AssertUnwindSafe(|| Errand::check(features, &mut random));
                failed.extend(std::panic::catch_unwind(check).err().map(|_| features.to_vec()));
            }
        }
        assert!(failed.is_empty(), "with {failed:?}");
    });
}
