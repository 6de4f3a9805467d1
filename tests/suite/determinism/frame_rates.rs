//! A game whose logic runs in `FixedUpdate`, at any number of ticks a frame.

use std::time::Duration;

use bevy::{prelude::*, time::TimeUpdateStrategy};
use bevy_ecs_tilemap::prelude::*;
use bevy_tilepath::prelude::*;
use fastrand::Rng;

use super::{fixed_game, script};
use crate::game::{Source, TILE, at, ground, picture};

const SIZE: u32 = 32;
const TICKS: usize = 400;

#[derive(Resource)]
struct Play {
    random: Rng,
    units: Vec<Entity>,
    /// It carries the last unit, and the game moves it.
    cart: Entity,
    transcript: Vec<String>,
}

fn tile(random: &mut Rng) -> TilePos {
    at(random.u32(..SIZE), random.u32(..SIZE))
}

fn tick(
    play: ResMut<Play>,
    pathfinder: Pathfinder,
    mut transforms: Query<&mut Transform>,
    mut tiles: Single<&mut NavTiles>,
    mut commands: Commands,
) {
    let Play { random, units, cart, transcript } = play.into_inner();
    let [seeker, sought] = [(); 2].map(|()| units[random.u32(..units.len() as u32) as usize]);
    let cells: Vec<_> = units.iter().map(|&unit| pathfinder.at_unit(unit).map(|here| here.cell())).collect();
    transcript.push(format!("{cells:?} {}", script::ask(&pathfinder, seeker, sought)));

    transforms.get_mut(*cart).unwrap().translation.x = (transcript.len() % 90) as f32 * TILE / 3.0;
    tiles.set(tile(random), ground(['.', '.', '@', '3'][random.u32(..4) as usize]));
    let request = if random.bool() { PathRequest::to(sought).adjacent() } else { tile(random).into() };
    commands.entity(seeker).insert(request);
}

fn transcript(frames_a_second: u32) -> Vec<String> {
    let mut random = Rng::with_seed(5);
    let rocks = picture(SIZE, SIZE, |_, _| if random.u32(..8) == 0 { '@' } else { '.' });
    let mut game = fixed_game().with_source(Source::Array).with_map(&rocks, default(), default());
    let mut units: Vec<Entity> = (0..24).map(|_| game.walker(tile(&mut random), 11.0)).collect();
    units.iter().step_by(2).for_each(|&unit| _ = game.entity(unit).insert(Occupant::default()));
    let cart = game.spawn(Transform::default());
    units.push(game.spawn((ChildOf(cart), Transform::from_xyz(0.0, 9.0 * TILE, 0.0))));
    game.app
        .insert_resource(Play { random, units, cart, transcript: Vec::new() })
        .insert_resource(TimeUpdateStrategy::ManualDuration(Duration::from_secs(1) / frames_a_second))
        .add_systems(FixedUpdate, tick.before(TilePathSystems::ReadMaps));
    game.run_until(|game| game.world().resource::<Play>().transcript.len() >= TICKS);
    game.world().resource::<Play>().transcript[..TICKS].to_vec()
}

#[test]
fn orders_and_queries_give_one_hash_at_any_frame_rate() {
    let [slow, plain, fast] = [30, 60, 144].map(transcript);
    assert!(plain.iter().filter(|line| line.contains("Ok([(")).count() > TICKS / 2);
    super::assert_same(&plain, &slow);
    super::assert_same(&plain, &fast);
    let hashes = [slow, plain, fast].map(|lines| script::fnv(&lines.concat()));
    assert_eq!(hashes, [hashes[0]; 3]);
}
