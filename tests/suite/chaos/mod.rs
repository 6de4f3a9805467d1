//! Seeded games of random operations, checked against the model after every frame.
//!
//! `OPERATIONS` sets how many are played, and `FIRST_SEED` the game to begin with.

mod operations;
mod referee;
mod scene;

use bevy::prelude::*;
use bevy_ecs_tilemap::prelude::*;
use bevy_tilepath::prelude::*;
use fastrand::Rng;

use self::{
    referee::{Referee, Tally},
    scene::{Scene, WRAPPED_SIDE},
};
use crate::{
    game::Game,
    model::{Model, Point},
    properties::setting,
};

const OPERATIONS_PER_GAME: u64 = 1000;
/// In frames. An occupant that gets nowhere tries other routes for 94 seconds, and gives up 30 after.
const LONGEST_ORDER: u32 = 150 * 60;

struct Chaos {
    game: Game,
    random: Rng,
    scene: Scene,
    referee: Referee,
    /// The maps are larger, and now and then so many units are given orders that those queue.
    has_rushes: bool,
}

impl Chaos {
    fn new(seed: u64, has_crowds: bool) -> Self {
        let mut random = Rng::with_seed(seed);
        let mut game = Game::measured();
        game.use_one_thread();
        let referee = Referee::new(&mut game);
        let mut rules = Model::random(&mut random);
        if random.u8(..4) == 0 && rules.kind != TilemapType::Isometric(IsoCoordSystem::Staggered) {
            rules.add_wrap(BVec2::new(true, random.bool()), UVec2::splat(WRAPPED_SIDE), Point::ZERO);
        }
        let mut scene = Scene::new(rules, has_crowds);
        scene.overlays.extend([(); 2].map(|()| game.spawn(())));
        Self { scene, game, random, referee, has_rushes: false }
    }

    fn with_rushes(seed: u64) -> Self {
        Self { has_rushes: true, ..Self::new(seed, seed % 4 == 3) }
    }

    fn frame(&mut self) {
        self.game.update();
        self.referee.check_frame(&mut self.game, &mut self.scene);
    }

    fn play(mut self) -> Tally {
        let operations_per_frame = [2, 6, 20][self.random.usize(..3)];
        for number in 0..OPERATIONS_PER_GAME {
            self.operate();
            if self.has_rushes && number % 200 == 100 {
                self.rush();
            }
            while self.random.u8(..operations_per_frame) == 0 {
                self.frame();
            }
        }

        self.calm_down();
        let mut frames = 0;
        while let Some(unit) = self.referee.unit_with_order() {
            frames += 1;
            assert!(frames < LONGEST_ORDER, "the order of {unit} never ends: {:?}", self.game.status(unit));
            self.frame();
        }

        for entity in self.scene.everything() {
            _ = self.game.world().try_despawn(entity);
        }
        self.game.run(2);
        type Measures = TilePathDiagnosticsPlugin;
        for measure in [Measures::WAITING, Measures::MAP_MEMORY, Measures::SEARCH_MEMORY] {
            assert_eq!(self.game.measure(&measure), 0, "{measure} after everything is gone");
        }
        self.referee.tally
    }
}

/// Plays one of each `rarity` games that `OPERATIONS` asks for.
///
/// `is_expected` judges them together, so it is not asked about a game that is replayed alone.
fn play_games(rarity: u64, new: fn(u64) -> Chaos, is_expected: fn(&Tally) -> bool) {
    let games = setting("OPERATIONS", 100_000).div_ceil(OPERATIONS_PER_GAME * rarity);
    let (first, mut sum) = (setting("FIRST_SEED", 0), Tally::default());
    let fails =
        |&seed: &u64| std::panic::catch_unwind(|| new(seed).play()).map(|tally| sum += tally).is_err();
    let failed: Vec<u64> = (first..first + games).filter(fails).take(10).collect();
    assert!(failed.is_empty(), "these seeds failed: {failed:?}");
    println!("{sum:?}");
    assert!(games == 1 || is_expected(&sum), "{sum:?}");
}

#[test]
fn random_operations_break_no_promise() {
    play_games(1, |seed| Chaos::new(seed, false), |_| true);
}

#[test]
fn random_operations_break_no_promise_in_a_crowd() {
    // The maps are small and cluttered, so some occupants really are shut in.
    play_games(1, |seed| Chaos::new(seed, true), |tally| tally.arrived > 10 * tally.blocked);
}

#[test]
fn random_operations_break_no_promise_while_orders_queue() {
    play_games(25, Chaos::with_rushes, |tally| tally.patches > 0);
}

/// These seeds hold for as long as the operations stay as they are. In each a unit was built over, and was given a way
/// out that was no longer needed, that led through another unit, or whose first turn ended inside the wall.
#[test]
fn ways_out_from_under_buildings_break_no_promise() {
    let in_crowds = [649, 2861, 3106, 3529, 4180, 4528, 5841, 7129, 7521].map(|seed| (seed, true));
    for (seed, has_crowds) in in_crowds.into_iter().chain([(9195, false), (9801, false)]) {
        println!("seed {seed}");
        Chaos::new(seed, has_crowds).play();
    }
}

/// These seeds hold for as long as the operations stay as they are. Each ends with a few units in a lasting jam.
#[test]
fn units_that_are_shut_in_together_do_not_keep_each_other_waiting() {
    for seed in [271, 311] {
        println!("seed {seed}");
        Chaos::with_rushes(seed).play();
    }
}
