//! Any-angle routes, checked by sampling and against a brute-force visibility graph.

use bevy::prelude::*;
use bevy_ecs_tilemap::prelude::*;
use bevy_tilepath::prelude::*;

use crate::{
    game::{Game, Heard, KINDS, TILE, at, open, picture},
    properties::{for_seeds, random_picture},
};

fn points(game: &mut Game, path: &Path) -> Vec<Vec2> {
    game.ask(|pathfinder| path.steps().map(|step| pathfinder.step_pos(&step).unwrap() / TILE).collect())
}

fn length(points: &[Vec2]) -> f32 {
    points.windows(2).map(|pair| pair[0].distance(pair[1])).sum()
}

fn tiles_with(picture: &str, symbol: char) -> Vec<Vec2> {
    let rows = (0..).zip(picture.split('/'));
    rows.flat_map(|(y, row)| {
        (0..)
            .zip(row.chars())
            .filter(move |cell| cell.1 == symbol)
            .map(move |(x, _)| Vec2::new(x as f32, y as f32))
    })
    .collect()
}

/// How near a line comes to a square tile.
fn gap(from: Vec2, to: Vec2, tile: Vec2) -> f32 {
    let distance = |fraction: f32| ((from.lerp(to, fraction) - tile).abs() - 0.5).max(Vec2::ZERO).length();
    // The distance to a convex shape has one minimum along a line.
    let (mut low, mut high) = (0.0, 1.0);
    for _ in 0..30 {
        let (a, b) = (low + (high - low) / 3.0, high - (high - low) / 3.0);
        if distance(a) < distance(b) { high = b } else { low = a }
    }
    distance(low)
}

/// The shortest way for a round body, through points that are spread over each corner's arc.
fn true_length(walls: &[Vec2], from: Vec2, to: Vec2, radius: f32) -> f32 {
    let is_clear = |a: Vec2, b: Vec2| {
        let near = Rect::from_corners(a, b).inflate(1.0);
        walls.iter().all(|&wall| !near.contains(wall) || gap(a, b, wall) >= radius * 0.96)
    };
    let mut nodes = vec![from, to];
    for (&wall, corner) in walls.iter().flat_map(|wall| {
        [(1.0, 1.0), (1.0, -1.0), (-1.0, 1.0), (-1.0, -1.0)].map(|corner| (wall, Vec2::from(corner)))
    }) {
        if [corner, corner.with_x(0.0), corner.with_y(0.0)]
            .iter()
            .all(|offset| !walls.contains(&(wall + offset)))
        {
            nodes.extend(
                [0.0_f32, 30.0, 60.0, 90.0]
                    .map(|angle| wall + corner * (0.5 + radius * Vec2::from_angle(angle.to_radians()))),
            );
        }
    }
    let (mut lengths, mut open) = (vec![f32::INFINITY; nodes.len()], (0..nodes.len()).collect::<Vec<_>>());
    lengths[0] = 0.0;
    loop {
        let promise = |node: usize| lengths[node] + nodes[node].distance(to);
        let best = open.swap_remove(
            (0..open.len()).min_by(|&a, &b| promise(open[a]).total_cmp(&promise(open[b]))).unwrap(),
        );
        if best == 1 {
            return lengths[1];
        }
        for &other in &open {
            let through = lengths[best] + nodes[best].distance(nodes[other]);
            if through < lengths[other] && is_clear(nodes[best], nodes[other]) {
                lengths[other] = through;
            }
        }
    }
}

#[test]
fn smoothed_routes_keep_clear_of_walls_and_are_within_two_percent_of_the_shortest() {
    let (mut random, mut excesses) = (fastrand::Rng::with_seed(5), Vec::new());
    while excesses.len() < 200 {
        let inside = random_picture(&mut random, 20, 20, &[]);
        let rows: Vec<&[u8]> = inside.split('/').map(str::as_bytes).collect();
        let map = picture(20, 20, |x, y| {
            if x % 19 == 0 || y % 19 == 0 { '@' } else { rows[y as usize][x as usize].into() }
        });
        let (mut game, walls, floor) = (Game::new(&map), tiles_with(&map, '@'), tiles_with(&map, '.'));
        for radius in [0.05, 0.2, 0.3, 0.45] {
            let [from, to] = [(); 2].map(|()| floor[random.usize(..floor.len())]);
            let request = PathRequest::to(to * TILE).smoothed(radius);
            let Some(path) =
                game.route(TilePos::from(from.as_uvec2()), request).ok().filter(|_| from.distance(to) > 5.0)
            else {
                continue;
            };
            let points = points(&mut game, &path);
            assert!(
                points
                    .windows(2)
                    .all(|leg| walls.iter().all(|&wall| gap(leg[0], leg[1], wall) >= radius - 1e-4))
            );
            excesses.push(length(&points) / true_length(&walls, from, to, radius) - 1.0);
        }
    }
    let mean = excesses.iter().sum::<f32>() / excesses.len() as f32;
    println!("smoothed routes are {:.2}% longer than the shortest", 100.0 * mean);
    assert!((0.0..0.02).contains(&mean));
}

#[test]
fn smoothing_never_cuts_across_dearer_ground() {
    let map = "........./..999..../..999..../..999..../.........";
    let mut game = Game::new(map);
    let path = game.route(at(0, 1), PathRequest::to(at(8, 3)).smoothed(0.1)).unwrap();
    let points = points(&mut game, &path);
    assert!(
        points.windows(2).all(|leg| tiles_with(map, '9').iter().all(|&mud| gap(leg[0], leg[1], mud) > 0.0))
    );
    assert_eq!(Ok(path.cost()), game.cost(at(0, 1), at(8, 3)));
    assert!(length(&points) < 9.4);
}

#[test]
fn a_smoothed_route_is_walked_in_a_straight_line_and_planned_again_when_that_is_cut() {
    let mut game = Game::new(&open(21, 8));
    let unit = game.walker(at(0, 0), 6.0);
    game.send(unit, PathRequest::to(at(20, 7)).smoothed(0.3));
    game.run(30);
    let position = game.position(unit);
    assert!(
        position.perp_dot(Vec2::new(20.0, 7.0)).abs() < 0.1 && (position.length() - 3.0 * TILE).abs() < 0.05
    );
    // The tile route would not pass this tile.
    game.set(at(11, 4), '@');
    let trail = game.walk(unit);
    assert!(trail.windows(2).all(|leg| gap(leg[0] / TILE, leg[1] / TILE, Vec2::new(11.0, 4.0)) >= 0.29));
    assert!(length(&trail) / TILE < 18.5);
    assert!(matches!(
        game.heard(unit)[..],
        [Heard::Found(_), Heard::Found(_), Heard::Arrived(Cell { x: 20, y: 7 })]
    ));
}

#[test]
fn smoothed_routes_can_be_walked_on_every_kind_of_map() {
    for_seeds(90, |random| {
        let corners = [Corners::Forbid, Corners::Graze, Corners::Allow][random.usize(..3)];
        let map = random_picture(random, 16, 16, &['3']);
        let mut game = Game::with(&map, KINDS[random.usize(..9)], NavMap::default().with_corners(corners));
        // Which of several cheapest routes is found can change as the indices are built.
        game.build_indices();
        let [from, to] = [(); 2].map(|()| at(random.u32(..16), random.u32(..16)));
        let request = PathRequest::to(to).or_nearest();
        let Ok(tiles) = game.route(from, request.clone()) else { return };
        let smooth =
            game.ask(|pathfinder| pathfinder.at(from).path_to(request.smoothed(random.f32() / 2.0))).unwrap();
        assert_eq!((smooth.cost(), smooth.end().cell), (tiles.cost(), tiles.end().cell));
        assert!(game.ask(|pathfinder| {
            smooth.remaining().all(|step| step.cell == from || pathfinder.at(step).tile_cost().is_some())
        }));
        let [smooth_frames, tile_frames] = [smooth, tiles].map(|path| {
            let unit = game.walker(from, 20.0);
            game.entity(unit).insert(path);
            let frames = game.walk(unit).len();
            assert_eq!(game.status(unit), PathStatus::Arrived);
            frames
        });
        assert!(smooth_frames <= tile_frames);
    });
}
