//! Drags the start and the goal, and paints walls and mud.

use bevy::prelude::*;
use bevy_ecs_tilemap::prelude::*;
use bevy_tilepath::prelude::*;

use crate::{board::Board, common::mouse::Mouse};

/// What a drag does. The tile on which it begins decides that.
#[derive(Clone, Copy)]
pub enum Tool {
    MoveStart,
    MoveGoal,
    Paint(Option<u8>),
}

pub fn edit(mouse: Mouse, pathfinder: Pathfinder, mut board: ResMut<Board>, mut tool: Local<Option<Tool>>) {
    let mut edited = board.clone();
    for (button, paint) in [(MouseButton::Left, None), (MouseButton::Right, Some(3))] {
        tool.take_if(|_| mouse.buttons.just_pressed(button));
        let cells = mouse.stroke(button).filter_map(|position| pathfinder.tile_at(position));
        for tile in cells.map(TilePos::from).filter(|tile| tile.within_map_bounds(&board.size())) {
            let is_free = tile != edited.start && tile != edited.goal;
            let is_open = edited.cost(tile).is_some();
            match *tool.get_or_insert_with(|| choose(&edited, tile, paint)) {
                Tool::MoveStart if is_free && is_open => edited.start = tile,
                Tool::MoveGoal if is_free && is_open => edited.goal = tile,
                Tool::Paint(cost) if is_free => edited.set_cost(tile, cost),
                _ => {}
            }
        }
    }
    // Only a real change may restart the search.
    board.set_if_neq(edited);
}

fn choose(board: &Board, tile: TilePos, paint: Option<u8>) -> Tool {
    match tile {
        _ if tile == board.start => Tool::MoveStart,
        _ if tile == board.goal => Tool::MoveGoal,
        _ if board.cost(tile) == paint => Tool::Paint(Some(1)),
        _ => Tool::Paint(paint),
    }
}
