//! What blocks sight, and where an archer goes.

use bevy::prelude::*;
use bevy_tilepath::prelude::*;

use crate::game::{Game, Heard, at};

fn sees(game: &mut Game) -> bool {
    game.update();
    game.ask(|ask| ask.at(at(0, 0)).can_see(at(4, 0)))
}

#[test]
fn water_hides_nothing_and_smoke_does() {
    let map = NavMap::default().with_terrain_blocked(Terrain(1));
    assert!(!sees(&mut Game::with("..a..", default(), map.clone())));
    let map = map.with_terrain_sight(Terrain(1), Sight::Clear).with_terrain_sight(Terrain(2), Sight::Opaque);
    assert!(!sees(&mut Game::with("..b..", default(), map.clone())));
    let mut game = Game::with("..a..", default(), map);
    assert!(sees(&mut game) && game.cost(at(0, 0), at(4, 0)).is_err());
    let smoke = game.spawn((Footprint::default().at(at(1, 0)), Sight::Opaque));
    assert!(!sees(&mut game) && game.cost(at(0, 0), at(1, 0)) == Ok(10));
    game.entity(smoke).insert((Blocked, Sight::Clear));
    assert!(sees(&mut game));
    game.entity(smoke).remove::<Sight>();
    assert!(!sees(&mut game));
}

#[test]
fn a_window_can_be_seen_through_until_it_is_shuttered() {
    let mut game = Game::new("..@../..@..");
    let window = game.tile(game.map, at(2, 0));
    game.entity(window).insert(Sight::Clear);
    assert!(
        sees(&mut game)
            && game.ask(|ask| ask.at(at(0, 1)).can_see(at(1, 1)) && !ask.at(at(0, 1)).can_see(at(4, 1)))
    );
    game.entity(window).remove::<Sight>();
    assert!(!sees(&mut game));
}

#[test]
fn an_archer_goes_where_it_can_shoot_and_minds_smoke_that_comes_and_goes() {
    let mut game = Game::new("..............");
    let request = PathRequest::to(at(13, 0)).within_sight(8);
    assert_eq!(game.cost(at(0, 0), request.clone()), Ok(50));
    for (clears, end) in [(false, 10), (true, 5)] {
        let unit = game.walker(at(0, 0), 4.0);
        game.send(unit, request.clone());
        game.run(5);
        let smoke = game.spawn((Footprint::default().at(at(10, 0)), Sight::Opaque));
        game.run(if clears { 10 } else { 300 });
        game.world().despawn(smoke);
        game.run(300);
        assert_eq!(game.heard(unit).last(), Some(&Heard::Arrived(at(end, 0).into())));
    }
}
