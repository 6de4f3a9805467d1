//! The classic map, one for each variant on which that variant goes wrong, and a larger one.

use bevy::prelude::*;
use bevy_ecs_tilemap::prelude::*;
use bevy_tilepath::prelude::*;

use crate::{board::Board, settings::Settings};

pub struct Lesson {
    pub name: &'static str,
    pub key: KeyCode,
    pub caption: &'static str,
    /// From top to bottom. `@` is a wall, and a digit mud of that cost.
    rows: &'static [&'static str],
    start: TilePos,
    goal: TilePos,
    heuristic: Heuristic,
    stop: Stop,
}

#[rustfmt::skip]
pub const LESSONS: [Lesson; 5] = [
    Lesson {
        name: "1 Classic",
        key: KeyCode::Digit1,
        caption: "The classic: from green to red, round the blue wall. A step costs 10 across an edge, and 14 across a corner.",
        rows: &[
            ".......",
            "...@...",
            "...@...",
            "...@...",
            ".......",
        ],
        start: TilePos::new(1, 2),
        goal: TilePos::new(5, 2),
        heuristic: Heuristic::Manhattan,
        stop: Stop::GoalClosed,
    },
    Lesson {
        name: "2 Early stop",
        key: KeyCode::Digit2,
        caption: "The goal is mud of cost 3. Stopping when it is opened pays 42, and waiting until it is closed 40. Press S.",
        rows: &[
            "@..",
            "..3",
        ],
        start: TilePos::new(1, 1),
        goal: TilePos::new(2, 0),
        heuristic: Heuristic::Octile,
        stop: Stop::GoalOpened,
    },
    Lesson {
        name: "3 Manhattan",
        key: KeyCode::Digit3,
        caption: "Manhattan takes a diagonal for 20 and not 14, so it settles for 84 where 78 would do. Press H.",
        rows: &[
            ".......",
            ".....@.",
            "...@...",
            ".@....@",
        ],
        start: TilePos::new(6, 2),
        goal: TilePos::new(0, 1),
        heuristic: Heuristic::Manhattan,
        stop: Stop::GoalClosed,
    },
    Lesson {
        name: "4 Reopening",
        key: KeyCode::Digit4,
        caption: "An H that overestimates closes a node too soon, for a cost of 60. Reopening it gives 58. Press O.",
        rows: &[
            "3..@",
            "@2..",
            ".3..",
        ],
        start: TilePos::new(1, 0),
        goal: TilePos::new(0, 2),
        heuristic: Heuristic::Manhattan,
        stop: Stop::GoalClosed,
    },
    Lesson {
        name: "5 Rooms",
        key: KeyCode::Digit5,
        caption: "On a larger map the algorithms differ more. The heat layer shows the order in which each explores.",
        rows: &[
            "......@........",
            "......@..333...",
            "..@@@.@..333...",
            "....@....33@@@.",
            "....@.@....@...",
            "....@.@....@...",
            "..@@@.@@@..@@@@",
            "......333......",
            "......333..@@@@",
            "......@....@...",
        ],
        start: TilePos::new(1, 5),
        goal: TilePos::new(13, 5),
        heuristic: Heuristic::Octile,
        stop: Stop::GoalClosed,
    },
];

impl Lesson {
    pub fn board(&self) -> Board {
        let cost = |symbol: char| (symbol != '@').then(|| symbol.to_digit(10).unwrap_or(1) as u8);
        Board {
            rows: self.rows.iter().rev().map(|row| row.chars().map(cost).collect()).collect(),
            start: self.start,
            goal: self.goal,
            caption: self.caption,
        }
    }

    pub fn settings(&self) -> Settings {
        Settings { search: Textbook { heuristic: self.heuristic, stop: self.stop, ..default() }, ..default() }
    }
}
