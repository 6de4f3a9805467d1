//! Where orders queue, units go round what cuts their routes, and still end where they should.

use std::cell::Cell;

use bevy::{ecs::entity_disabling::Disabled, prelude::*};
use bevy_ecs_tilemap::prelude::*;
use bevy_tilepath::prelude::*;
use fastrand::Rng;

use crate::{
    game::{Game, Heard},
    properties::{Trial, amphibian, for_seeds},
};

/// The paths that have been inserted and are not the cheapest.
#[derive(Resource, Default)]
pub struct Patches(Vec<(Entity, Path)>);

impl Patches {
    pub fn record(game: &mut Game) {
        game.app.init_resource::<Self>().add_observer(
            |inserted: On<Insert<Path>>, paths: Query<&Path, Allow<Disabled>>, mut patches: ResMut<Self>| {
                let path = paths.get(inserted.entity).unwrap();
                if !path.is_cheapest() {
                    patches.0.push((inserted.entity, path.clone()));
                }
            },
        );
    }

    pub fn take(game: &mut Game) -> Vec<(Entity, Path)> {
        std::mem::take(&mut game.world().resource_mut::<Self>().0)
    }
}

struct Walker {
    unit: Entity,
    goal: TilePos,
    /// Its position among the profiles.
    kind: usize,
    /// Its steps are not those of the model, and it may stop beside its goal.
    is_free: bool,
}

fn play(mut trial: Trial, profiles: &[Option<Profile>], random: &mut Rng) -> usize {
    Patches::record(&mut trial.game);
    (0..10).for_each(|_| trial.edit_anything(random));
    let spawn = |number: usize| {
        let (start, goal, kind) = (trial.tile(random), trial.tile(random), number % 4 % profiles.len());
        let (unit, request) = (trial.game.walker(start, 20.0), PathRequest::to(goal));
        profiles[kind].iter().for_each(|profile| _ = trial.game.entity(unit).insert(profile.clone()));
        trial.game.occupy_if(unit, number == 1);
        trial.game.send(unit, if number.is_multiple_of(10) { request.smoothed(0.2) } else { request });
        Walker { unit, goal, kind, is_free: number.is_multiple_of(10) || number == 1 }
    };
    let walkers: Vec<Walker> = (0..150).map(spawn).collect();
    trial.game.set_budget(u32::MAX);
    trial.game.run(2);

    trial.game.set_budget(random.u32(10..60));
    let mut count = 0;
    for _ in 0..8 {
        (0..trial.ground.len() / 40).for_each(|_| trial.edit_anything(random));
        trial.game.run(8);
        let models: Vec<_> = profiles.iter().map(|profile| trial.model(profile.as_ref())).collect();
        for (unit, patch) in Patches::take(&mut trial.game) {
            let walker = walkers.iter().find(|walker| walker.unit == unit).unwrap();
            assert!(patch.goal_index().is_none() && patch.steps().all(|step| step.link.is_none()));
            if !walker.is_free {
                models[walker.kind].check(&patch);
            }
            count += 1;
        }
    }

    // What fails from here on has had no way on the map as it stays.
    let standing: Vec<&Walker> = walkers.iter().filter(|walker| !trial.game.has_ended(walker.unit)).collect();
    trial.game.set_budget(PathBudget::default().0);
    trial.game.run_until(|game| standing.iter().all(|walker| game.has_ended(walker.unit)));
    let models: Vec<_> = profiles.iter().map(|profile| trial.model(profile.as_ref())).collect();
    for &Walker { unit, goal, kind, .. } in standing {
        let (model, heard) = (&models[kind], trial.game.heard(unit));
        let place = model.point(trial.game.ask(|ask| ask.at_unit(unit).unwrap().cell()));
        match heard.last() {
            Some(Heard::Arrived(_)) => assert_eq!(place, model.point(goal), "{heard:?}"),
            _ => assert!(!model.dijkstra(place).contains_key(&model.point(goal)), "{place}: {heard:?}"),
        }
    }
    count
}

#[test]
fn patches_are_walkable_and_their_orders_end_as_dijkstra_says() {
    let (profiles, count) = ([None, Some(amphibian(1)), Some(amphibian(2))], Cell::new(0));
    for_seeds(6, |random| {
        let (wraps, has_transitions) = (random.u8(..3) == 0, random.bool());
        let mut trials = std::iter::repeat_with(|| Trial::with(random, 48, &[], wraps, has_transitions));
        let trial = trials.find(|trial| trial.ground.len() > 900).unwrap();
        count.set(count.get() + play(trial, &profiles, random));
    });
    assert!(count.get() > 50, "only {} patches", count.get());
}
