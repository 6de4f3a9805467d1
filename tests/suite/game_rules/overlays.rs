//! Fog, danger and territory.

use bevy::prelude::*;
use bevy_tilepath::prelude::*;

use crate::game::{Game, Heard, at, open, serpentine};

fn edit(game: &mut Game, overlay: Entity) -> Mut<'_, Overlay> {
    game.world().get_mut(overlay).unwrap()
}

#[test]
fn an_overlay_holds_for_those_who_name_it_and_ends_with_its_entity() {
    let mut game = Game::new("...../.@@@./.....");
    let (danger, border) = (game.spawn(Overlay::default()), game.spawn(Overlay::default()));
    let wary = Profile::default().with_overlay(danger).with_overlay(border);
    let request = PathRequest::to(at(4, 0)).starting_at(at(0, 0));
    let cost = |game: &mut Game| game.order(request.clone(), wary.clone()).map(|path| path.cost());
    edit(&mut game, danger).set_cost(at(2, 0), Some(3));
    assert_eq!((cost(&mut game), game.cost(at(0, 0), at(4, 0))), (Ok(60), Ok(40)));
    edit(&mut game, border).set_cost(at(1, 0), None);
    assert_eq!(cost(&mut game), Ok(80));
    assert!(game.ask(|ask| ask.at(at(0, 0)).with_profile(&wary).can_see(at(4, 0))));
    game.world().despawn(border);
    assert_eq!(cost(&mut game), Ok(60));
}

#[test]
fn a_unit_plans_through_fog_and_never_walks_into_what_it_hides() {
    for (speed, is_occupant) in [(9.0, false), (9.0, true), (3000.0, false), (3000.0, true)] {
        let mut game = Game::new(&serpentine(8));
        let (fog, unit) = (game.spawn(Overlay::hidden()), game.walker(at(0, 0), speed));
        let scout = Profile::default().with_overlay(fog);
        game.entity(unit).insert((scout.clone(), FollowPath::new(speed).reporting_tiles()));
        game.entity(unit).observe(|entered: On<TileEntered>, ask: Pathfinder| {
            assert!(ask.at(entered.cell).tile_cost().is_some())
        });
        game.run(3);
        assert!(game.ask(|ask| !ask.at(at(7, 6)).with_profile(&scout).can_see(at(7, 2))));
        assert_eq!(
            game.ask(|ask| ask.at(at(7, 6)).with_profile(&scout).path_to(at(7, 2))).unwrap().cost(),
            40
        );
        game.occupy_if(unit, is_occupant);
        game.send(unit, at(0, 6));
        game.walk(unit);
        assert_eq!(game.heard(unit).last(), Some(&Heard::Arrived(at(0, 6).into())), "{speed}, {is_occupant}");
        assert!(!edit(&mut game, fog).is_hidden(at(0, 1)) && edit(&mut game, fog).is_hidden(at(0, 0)));
    }
}

#[test]
fn further_units_that_share_an_overlay_take_no_memory() {
    let mut game = Game::measured().with_map(&open(64, 64), default(), default());
    let fog = game.spawn(Overlay::hidden());
    let mut bytes_with = |units| {
        (0..units).for_each(|_| _ = game.spawn(Profile::default().with_overlay(fog)));
        game.update();
        game.build_indices();
        game.measure(&TilePathDiagnosticsPlugin::MAP_MEMORY)
    };
    let [none, one, many] = [0, 1, 100].map(&mut bytes_with);
    assert!(none < one && one == many, "{none}, {one}, {many}");
}
