//! Maps so large that only some tiles keep landmark entries, checked against the search that reads no index.

use bevy_tilepath::prelude::*;

use crate::properties::{Trial, for_seeds};

#[test]
fn the_indices_change_no_cost_at_any_stage_of_their_repair() {
    for_seeds(24, |random| {
        let trials = std::iter::repeat_with(|| Trial::new(random, 200, &[]));
        let mut trial = { trials }.find(|trial| trial.size.element_product() > 128 * 128).unwrap();
        for round in 0..8 {
            trial.game.set_budget(if round % 2 == 0 { u32::MAX } else { random.u32(..400) });
            trial.game.update();
            for _ in 0..16 {
                let (start, goal) = (trial.tile(random), trial.tile(random));
                let request = match random.u8(..6) {
                    0 => PathRequest::to(goal).within(2),
                    1 => PathRequest::to_any([goal, trial.tile(random), trial.tile(random)]),
                    _ => PathRequest::to(goal),
                };
                let [fast, plain] = [Search::Fast, Search::TileByTile]
                    .map(|search| trial.game.cost(start, request.clone().with_search(search)));
                assert_eq!(fast, plain, "from {start:?} in round {round}: {request:?}");
            }
            for _ in 0..[1, 4, 40][random.usize(..3)] {
                if round < 4 { trial.edit_ground(random) } else { trial.edit_anything(random) }
            }
        }
    });
}
