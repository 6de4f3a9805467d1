//! Crowds of every size and speed, at doors, in corridors and in the open.

use std::collections::HashSet;

use bevy::prelude::*;
use bevy_ecs_tilemap::prelude::*;
use bevy_tilepath::prelude::*;
use fastrand::Rng;

use super::{Referee, occupant, places, play_out};
use crate::{
    game::{Game, TILE, at, open, picture},
    model::Model,
    properties::setting,
};

/// An occupant of a size, whose lowest tile or middle hex is `tile`.
pub fn sized(game: &mut Game, tile: TilePos, size: u8, speed: f32) -> Entity {
    let is_hex = matches!(game.get(game.map), Some(TilemapType::Hexagon(_)));
    let middle = game.centre(tile) + if is_hex { 0.0 } else { f32::from(size - 1) * TILE / 2.0 };
    let unit = occupant(game, tile, speed);
    game.entity(unit)
        .insert((Transform::from_translation(middle.extend(0.0)), Profile::default().with_size(size)));
    unit
}

/// Two rooms, with a passage between them.
#[derive(Clone, Copy, Debug)]
struct Rooms {
    room: UVec2,
    /// Its length and its width.
    passage: UVec2,
    kind: TilemapType,
    neighbours: Neighbours,
}

/// So many units of a size and a speed, on each side or on the first only.
type Troop = ([usize; 2], u8, f32);

impl Rooms {
    fn new(length: u32, width: u32) -> Self {
        Self {
            room: UVec2::new(40, 48),
            passage: UVec2::new(length, width),
            kind: TilemapType::Square,
            neighbours: Neighbours::Eight,
        }
    }

    /// Has the troops trade sides under the referee's eye. Returns the frames that it took, or a picture of
    /// those who did not arrive.
    fn trade_sides(self, troops: &[Troop], random: &mut Rng) -> Result<usize, String> {
        let Self { room, passage, kind, neighbours } = self;
        let (width, low) = (2 * room.x + passage.x, (room.y - passage.y) / 2);
        let is_wall =
            |x, y| (room.x..room.x + passage.x).contains(&x) && !(low..low + passage.y).contains(&y);
        let map = picture(width, room.y, |x, y| if is_wall(x, y) { '@' } else { '.' });
        let mut game = Game::with(&map, kind, NavMap::default().with_neighbours(neighbours));
        game.use_one_thread();
        let (model, mut taken, mut trips) = (Model::new(kind), [HashSet::new(), HashSet::new()], Vec::new());
        for &(counts, size, speed) in troops {
            let (body, margin) = (Model { size: size.into(), ..model.clone() }, u32::from(size));
            let mut free_tile = |side: u32, taken: &mut HashSet<_>| loop {
                let x = side * (room.x + passage.x) + random.u32(margin - 1..=room.x - margin);
                let tile = at(x, random.u32(margin - 1..=room.y - margin));
                let tiles = body.body(model.point(tile));
                if tiles.iter().all(|tile| !taken.contains(tile)) {
                    taken.extend(tiles);
                    break tile;
                }
            };
            for side in (0..2).flat_map(|side| std::iter::repeat_n(side, counts[side as usize])) {
                let (from, to) = (free_tile(side, &mut taken[0]), free_tile(1 - side, &mut taken[1]));
                trips.push((sized(&mut game, from, size, speed), to));
            }
        }
        trips.iter().for_each(|&(unit, goal)| game.send(unit, goal));
        let (units, mut referee): (Vec<Entity>, _) =
            (trips.iter().map(|trip| trip.0).collect(), Referee::new(model.clone()));
        for frame in 0..15_000 {
            game.update();
            referee.check(&mut game, &units);
            if units.iter().any(|&unit| matches!(game.status(unit), PathStatus::Failed(_))) {
                break;
            }
            let have_arrived = units.iter().all(|&unit| game.status(unit) == PathStatus::Arrived);
            if have_arrived
                && places(&mut game, &model, &units)
                    .into_iter()
                    .eq(trips.iter().map(|trip| model.point(trip.1)))
            {
                return Ok(frame);
            }
        }
        let mut rows: Vec<Vec<char>> = map.split('/').map(|row| row.chars().collect()).collect();
        let mut notes = String::new();
        for (&(unit, goal), letter) in trips.iter().zip(('a'..='z').cycle()) {
            let (point, size) =
                (places(&mut game, &model, &[unit])[0], game.get::<Profile>(unit).unwrap().size());
            let letter = if point == model.point(goal) { 'o' } else { letter.to_ascii_uppercase() };
            Model { size: size.into(), ..model.clone() }
                .body(point)
                .iter()
                .for_each(|tile| rows[tile.y as usize][tile.x as usize] = letter);
            if letter != 'o' && notes.len() < 400 {
                notes += &format!("{letter} to {},{}: {:?}; ", goal.x, goal.y, game.status(unit));
            }
        }
        let rows: Vec<String> = rows.iter().map(String::from_iter).collect();
        Err(format!("{self:?} {troops:?}\n{}\n{notes}", rows.join("\n")))
    }

    /// The most frames that it takes on so many layouts.
    #[track_caller]
    fn assert_all_arrive(self, troops: &[Troop], layouts: u64) -> usize {
        let play = |seed| {
            self.trade_sides(troops, &mut Rng::with_seed(seed))
                .unwrap_or_else(|picture| panic!("layout {seed}: {picture}"))
        };
        (0..layouts).map(play).max().unwrap()
    }
}

#[test]
fn two_big_units_pass_a_door_that_takes_one() {
    Rooms::new(1, 3).assert_all_arrive(&[([1, 1], 2, 4.0)], 5);
}

#[test]
fn ten_big_units_file_through_a_door_as_wide_as_they_are() {
    Rooms::new(1, 2).assert_all_arrive(&[([10, 0], 2, 4.0)], 5);
}

#[test]
fn big_and_small_units_trade_sides_through_one_door() {
    Rooms::new(1, 4).assert_all_arrive(&[([10, 10], 2, 4.0), ([40, 40], 1, 4.0)], 1);
}

#[test]
fn fifty_big_units_a_side_cross_an_open_field() {
    Rooms::new(0, 0).assert_all_arrive(&[([50, 50], 2, 4.0)], 1);
}

#[test]
fn a_long_corridor_drains_one_way_and_then_the_other() {
    // Each side needs 150 steps at least, and 15 frames for each.
    assert!(Rooms::new(50, 1).assert_all_arrive(&[([50, 50], 1, 4.0)], 1) < 2 * 300 * 15);
}

#[test]
fn two_units_take_turns_at_a_corridor_of_250_tiles() {
    Rooms::new(250, 1).assert_all_arrive(&[([1, 1], 1, 4.0)], 1);
}

#[test]
fn mixed_crowds_all_arrive() {
    let (first, games) = (setting("FIRST_CROWD", 0), setting("CROWDS", 24));
    let play = |seed| {
        let random = &mut Rng::with_seed(seed);
        let (is_hex, biggest) = (random.u8(..4) == 0, random.u8(2..=3));
        let (biggest, least_width) = if is_hex { (2, 3) } else { (biggest, u32::from(biggest)) };
        let length = if random.bool() { random.u32(1..3) } else { random.u32(3..30) };
        let rooms = Rooms {
            room: UVec2::new(random.u32(14..20), random.u32(14..20)),
            kind: if is_hex { TilemapType::Hexagon(HexCoordSystem::Row) } else { TilemapType::Square },
            neighbours: if random.u8(..3) == 0 { Neighbours::Four } else { Neighbours::Eight },
            ..Rooms::new(length, least_width + random.u32(..3))
        };
        let mut troop =
            |size, most| ([0; 2].map(|_| random.usize(..=most)), size, [6.0, 12.0, 20.0][random.usize(..3)]);
        let troops = [troop(biggest, 2), troop(2, 3), troop(1, 8), troop(1, 8)];
        rooms.trade_sides(&troops, random).err().map(|picture| format!("game {seed}: {picture}"))
    };
    let failures: Vec<String> = (first..first + games).filter_map(play).collect();
    println!("all arrived in {} of {games} games", games - failures.len() as u64);
    assert!(failures.len() as u64 <= games / 1000, "{}", failures.join("\n"));
}

#[test]
fn an_endless_stream_lets_the_other_side_through_a_corridor() {
    for size in [1, 2] {
        let mut game = Game::new(&picture(36, 8, |x, y| {
            if (8..28).contains(&x) && !(3..3 + u32::from(size)).contains(&y) { '@' } else { '.' }
        }));
        game.app.add_observer(|arrived: On<Arrived>, mut commands: Commands| {
            if arrived.cell.x > 20 {
                commands.entity(arrived.entity).despawn();
            }
        });
        let unit = occupant(&mut game, at(35, 7), 12.0);
        for number in 0..80 {
            // More would pack the room.
            if game.world().query::<&Occupant>().iter(game.world()).count() < 10 {
                let streamer = sized(&mut game, at(0, 3), size, 12.0);
                game.send(streamer, at(34, 3));
            }
            if number == 5 {
                game.send(unit, at(6, 7));
            }
            game.run(20);
        }
        assert_eq!(game.status(unit), PathStatus::Arrived, "against units of size {size}");
    }
}

#[test]
fn an_idle_unit_of_any_size_makes_way_for_one_of_any_size_and_returns() {
    let wide = "......@....../......@....../............./............./......@....../......@......";
    let cases = [
        ("...@.../......./......./...@...", (at(0, 1), at(5, 1), 2), (at(3, 1), 1)),
        (wide, (at(0, 2), at(12, 2), 1), (at(6, 2), 2)),
        (wide, (at(0, 2), at(11, 2), 2), (at(6, 2), 2)),
    ];
    for (map, (from, to, size), (home, idle_size)) in cases {
        let mut game = Game::new(map);
        let units = [sized(&mut game, from, size, 4.0), sized(&mut game, home, idle_size, 4.0)];
        game.send(units[0], to);
        play_out(&mut game, &units);
        let model = Model::new(TilemapType::Square);
        assert_eq!(game.status(units[0]), PathStatus::Arrived);
        assert_eq!(places(&mut game, &model, &units), [to, home].map(|tile| model.point(tile)));
    }
}

#[test]
fn a_fast_unit_overtakes_where_there_is_room() {
    for (neighbours, size, most) in
        [(Neighbours::Eight, 1, 400), (Neighbours::Four, 1, 430), (Neighbours::Eight, 2, 430)]
    {
        let mut game =
            Game::with(&open(41, 5), TilemapType::Square, NavMap::default().with_neighbours(neighbours));
        let (fast, slow) = (occupant(&mut game, at(0, 2), 6.0), sized(&mut game, at(2, 2), size, 1.0));
        game.send(fast, at(38, 2));
        game.send(slow, at(39, 2));
        let frames = game.walk(fast).len();
        assert!(frames <= most && game.cell(fast) == at(38, 2), "{frames} frames past a unit of size {size}");
    }
}

#[test]
fn a_tight_block_that_is_turned_round_comes_to_rest() {
    for (neighbours, side) in
        [(Neighbours::Eight, 8), (Neighbours::Four, 8), (Neighbours::Eight, 6), (Neighbours::Eight, 10)]
    {
        let mut game =
            Game::with(&open(44, 20), TilemapType::Square, NavMap::default().with_neighbours(neighbours));
        let block = (0..side * side).map(|number| (number % side, number / side));
        let trips: Vec<_> = block
            .map(|(x, y)| (occupant(&mut game, at(4 + x, 6 + y), 4.0), at(25 + side - x, 5 + side - y)))
            .collect();
        trips.iter().for_each(|&(unit, goal)| game.send(unit, goal));
        play_out(&mut game, &trips.iter().map(|trip| trip.0).collect::<Vec<_>>());
        let home = trips
            .iter()
            .filter(|&&(unit, goal)| game.status(unit) == PathStatus::Arrived && game.cell(unit) == goal)
            .count();
        assert_eq!(home, trips.len());
    }
}

#[test]
fn units_that_are_sent_within_a_range_arrive_only_there() {
    for (count, range, room) in [(40, 3, 48), (12, 1, 8)] {
        let mut game = Game::new(&picture(30, 15, |x, y| if (x, y) == (22, 7) { '@' } else { '.' }));
        let units: Vec<Entity> =
            (0..count).map(|number| occupant(&mut game, at(number / 10, 2 + number % 10), 8.0)).collect();
        units.iter().for_each(|&unit| game.send(unit, PathRequest::to(at(22, 7)).within(range)));
        let is_in_range = move |cell: Cell| cell.x.abs_diff(22).max(cell.y.abs_diff(7)) <= range;
        game.app.add_observer(move |arrived: On<Arrived>| assert!(is_in_range(arrived.cell)));
        play_out(&mut game, &units);
        let (arrived, failed): (Vec<Entity>, Vec<Entity>) =
            units.iter().partition(|&&unit| game.status(unit) == PathStatus::Arrived);
        assert_eq!(arrived.len() as u32, count.min(room));
        assert!(arrived.iter().all(|&unit| is_in_range(game.cell(unit))));
        assert!(failed.iter().all(|&unit| game.status(unit) == PathStatus::Failed(PathError::Blocked)));
    }
}

#[test]
fn a_unit_waits_for_a_place_beside_its_target() {
    let mut game = Game::new("@@@@@@@@/.......@/@@@@@.@@");
    let [first, second] = [at(6, 1), at(0, 1)].map(|tile| occupant(&mut game, tile, 8.0));
    game.send(second, PathRequest::to(at(7, 1)).adjacent());
    game.run(5 * 60);
    assert_eq!(game.status(second), PathStatus::Walking);
    game.send(first, at(5, 2));
    play_out(&mut game, &[first, second]);
    assert_eq!((game.status(second), game.cell(second)), (PathStatus::Arrived, Cell::new(6, 1)));
}

#[test]
fn occupants_walk_smoothed_routes_in_straight_lines_where_the_way_is_clear() {
    for (kind, neighbours) in [
        (TilemapType::Square, Neighbours::Eight),
        (TilemapType::Square, Neighbours::Four),
        (TilemapType::Hexagon(HexCoordSystem::Row), Neighbours::Eight),
    ] {
        let mut game = Game::with(&open(50, 30), kind, NavMap::default().with_neighbours(neighbours));
        let units = [0, 4, 8].map(|y| occupant(&mut game, at(0, y), 8.0));
        (0..3).for_each(|n| game.send(units[n as usize], PathRequest::to(at(45, 15 + 4 * n)).smoothed(0.3)));
        let (from, to) = (game.centre(at(0, 4)), game.centre(at(45, 19)));
        let off_line = |point: &Vec2| (point - from).perp_dot((to - from).normalize()).abs();
        let farthest = game.walk(units[1]).iter().map(off_line).fold(0.0, f32::max);
        assert!(farthest < 0.03 * TILE, "{farthest} off the line on {kind:?} with {neighbours:?}");
        assert_eq!(game.position(units[1]), to);
    }
}
