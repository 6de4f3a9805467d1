//! The rules that the board is searched by.

use bevy::prelude::*;
use bevy_tilepath::prelude::*;

#[derive(Resource, Clone, Copy, Default, PartialEq)]
pub struct Settings {
    pub search: Textbook,
    pub corners: Corners,
    pub neighbours: Neighbours,
    pub shape: Shape,
}

#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub enum Shape {
    #[default]
    Square,
    Isometric,
    Hex,
}
