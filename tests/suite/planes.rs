//! Maps that do not lie in the xy plane.

use std::f32::consts::FRAC_PI_2;

use bevy::prelude::*;
use bevy_tilepath::prelude::*;

use crate::{
    game::{Game, Heard, KINDS, Source, at, nav_tiles},
    properties::for_seeds,
};

const YARD: &str = "....../.@@@@./....../......";

fn on_the_ground(height: f32) -> Transform {
    Transform::from_xyz(0.0, height, 0.0).with_rotation(Quat::from_rotation_x(FRAC_PI_2))
}

fn yard() -> Game {
    let mut game = Game::empty();
    game.map = game.spawn((NavMap::default(), nav_tiles(YARD), on_the_ground(0.0)));
    game.update();
    game
}

impl Game {
    fn translation(&self, unit: Entity) -> Vec3 {
        self.get::<GlobalTransform>(unit).unwrap().translation()
    }
}

#[test]
fn a_unit_walks_on_any_plane_as_on_a_flat_one_and_keeps_its_height() {
    for_seeds(40, |random| {
        let (kind, is_occupant, is_child) =
            (KINDS[random.usize(..KINDS.len())], random.bool(), random.bool());
        let [a, b, c] = [(); 3]
            .map(|()| if random.bool() { random.f32() * 6.3 } else { random.u8(..4) as f32 * FRAC_PI_2 });
        let turned =
            Transform::from_xyz(30.0, -70.0, 11.0).with_rotation(Quat::from_euler(EulerRot::XYZ, a, b, c));
        // The unit's trail, in the map's own space.
        let [flat, other] = [Transform::IDENTITY, turned.with_scale(Vec3::splat(0.5))].map(|placing| {
            let mut game = Game::empty().with_source(Source::Array).with_map(YARD, kind, default());
            let (start, goal) = (game.centre(at(0, 0)).extend(24.0), game.centre(at(3, 3)).extend(40.0));
            let map = game.map;
            game.entity(map).insert(placing);
            let mut unit = game.world().spawn((FollowPath::new(7.0), PathRequest::to(placing * goal)));
            unit.insert(Transform::from_translation(if is_child { start } else { placing * start }));
            if is_child {
                unit.insert(ChildOf(map));
            }
            if is_occupant {
                unit.insert(Occupant::default());
            }
            let unit = unit.id();
            let into_map = placing.compute_affine().inverse();
            let step = |_| {
                game.update();
                into_map.transform_point3(game.translation(unit))
            };
            let trail: Vec<Vec3> = (0..120).map(step).collect();
            assert_eq!(game.heard(unit).last(), Some(&Heard::Arrived(at(3, 3).into())));
            assert!(trail[119].distance(goal.with_z(24.0)) < 0.01, "{}", trail[119]);
            trail
        });
        assert!(
            flat.iter().zip(&other).all(|(flat, other)| flat.distance(*other) < 0.05),
            "{flat:?} {other:?}"
        );
    });
}

#[test]
fn positions_on_the_ground_are_x_and_z() {
    let mut game = yard();
    let (map, unit) = (game.map, game.spawn(Transform::from_xyz(5.2, 1.0, 2.9)));
    game.spawn((Transform::from_xyz(0.0, 7.0, 1.0), Footprint::default(), Blocked));
    game.update();
    game.ask(|pathfinder| {
        assert!(pathfinder.world_pos_3d(at(4, 2)).unwrap().distance(Vec3::new(4.0, 0.0, 2.0)) < 1e-5);
        assert_eq!(pathfinder.tile_at(Vec2::new(4.0, 2.0)), Some(Cell::new(4, 2)));
        assert_eq!(pathfinder.flatten(map, Vec3::new(1.0, 2.0, 3.0)), Some(Vec2::new(1.0, 3.0)));
        assert_eq!(pathfinder.at_unit(unit).unwrap().cell(), at(5, 3));
        assert_eq!(pathfinder.at(at(0, 1)).tile_cost(), None);
    });
}

#[test]
fn an_occupant_that_the_game_moves_along_z_is_found_there() {
    let mut game = yard();
    let unit = game.spawn((Transform::default(), Occupant::fixed(), FollowPath::default()));
    game.run(3);
    game.entity(unit).insert(Transform::from_xyz(0.0, 0.0, 3.0));
    let other = game.spawn((Transform::from_xyz(2.0, 0.0, 0.0), Occupant::default(), FollowPath::default()));
    game.send(other, at(0, 0));
    game.walk(other);
    assert!(game.translation(other).length() < 1e-4 && game.translation(unit).z == 3.0);
}

fn two_storeys() -> (Game, Entity) {
    let mut game = yard();
    let loft = game.spawn((NavMap::default(), nav_tiles(".../..."), on_the_ground(3.0)));
    game.spawn(Link::two_way((game.map, at(0, 0)), (loft, at(0, 1)), 10));
    game.update();
    (game, loft)
}

#[test]
fn a_ray_meets_the_nearest_storey_and_a_position_is_on_the_one_below() {
    let (mut game, loft) = two_storeys();
    let yard = game.map;
    game.ask(|pathfinder| {
        let cast =
            |from: Vec3, to: Vec3| pathfinder.cast_ray(Ray3d::new(from, Dir3::new(to - from).unwrap()));
        let eye = Vec3::new(9.0, 9.0, 0.0);
        assert_eq!(cast(eye, Vec3::new(2.0, 3.0, 1.0)), Some((loft, Cell::new(2, 1))));
        assert_eq!(cast(eye, Vec3::ZERO.with_x(4.0)), Some((yard, Cell::new(4, 0))));
        assert_eq!([cast(eye, eye * 2.0), cast(eye, eye.with_x(0.0))], [None, None]);
        let maps = [-1.0, 2.5, 3.0, 8.0].map(|y| pathfinder.place_at_3d(Vec3::new(1.0, y, 1.0)).unwrap().0);
        assert_eq!(maps, [yard, yard, loft, loft]);
    });
}

#[test]
fn a_unit_is_as_high_above_each_storey_that_it_comes_to() {
    for is_occupant in [false, true] {
        let (mut game, loft) = two_storeys();
        let unit = game.spawn((Transform::from_xyz(3.0, 0.5, 0.0), OnMap(game.map), FollowPath::new(9.0)));
        if is_occupant {
            game.entity(unit).insert(Occupant::default());
        }
        for (request, end) in [
            (PathRequest::to((loft, at(2, 1))), Vec3::new(2.0, 3.5, 1.0)),
            (PathRequest::to((game.map, at(2, 0))), Vec3::new(2.0, 0.5, 0.0)),
            (PathRequest::to((loft, at(1, 0))).starting_at((loft, at(0, 0))), Vec3::new(1.0, 3.5, 0.0)),
            (
                PathRequest::to((game.map, at(3, 0))).starting_at((game.map, at(1, 0))),
                Vec3::new(3.0, 0.5, 0.0),
            ),
        ] {
            game.send(unit, request);
            game.walk(unit);
            assert!(game.translation(unit).distance(end) < 1e-4, "{} is not {end}", game.translation(unit));
        }
    }
}
