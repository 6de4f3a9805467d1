//! Sets the algorithms side by side on the current board.

use bevy::prelude::*;
use bevy_tilepath::prelude::*;

use crate::{board::Board, settings::Settings};

#[derive(Component)]
pub struct Table;

/// The boards are so small that all of these searches can be run in every frame.
pub fn compare(
    board: Res<Board>,
    settings: Res<Settings>,
    pathfinder: Pathfinder,
    mut table: Single<&mut Text, With<Table>>,
) {
    let exact = Textbook::default();
    let rivals = [
        ("Your settings", settings.search),
        ("A*, octile", exact),
        ("A*, Euclidean", Textbook { heuristic: Heuristic::Euclidean, ..exact }),
        ("A*, Manhattan", Textbook { heuristic: Heuristic::Manhattan, ..exact }),
        ("A*, weight 2", Textbook { weight: 2.0, ..exact }),
        ("Dijkstra", Textbook { heuristic: Heuristic::Zero, ..exact }),
        ("Greedy", Textbook { algorithm: Algorithm::Greedy, ..exact }),
        ("Breadth-first", Textbook { algorithm: Algorithm::BreadthFirst, ..exact }),
        ("Depth-first", Textbook { algorithm: Algorithm::DepthFirst, ..exact }),
    ];
    let solve = |search| {
        pathfinder.at(board.start).path_to(PathRequest::to(board.goal).with_search(Search::Textbook(search)))
    };
    let row =
        |name: &str, [cost, excess, nodes]: [&str; 3]| format!("{name:<16}{cost:>6}{excess:>9}{nodes:>10}\n");

    let best = solve(exact);
    let mut text = row("On this map", ["Cost", "Excess", "Explored"]);
    for (name, search) in rivals {
        text += &match (solve(search), &best) {
            (Ok(path), Ok(best)) => {
                let excess = format!("{:.1}%", (path.cost() as f32 / best.cost() as f32 - 1.0) * 100.0);
                row(name, [&path.cost().to_string(), &excess, &path.nodes_explored().to_string()])
            }
            _ => row(name, ["-"; 3]),
        };
    }
    table.set_if_neq(Text(text));
}
