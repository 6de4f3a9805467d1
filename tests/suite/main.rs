//! The plugin as a game sees it. It is one binary, because each one links Bevy again.

mod bad_input;
mod budget;
mod crowds;
mod flow;
mod game;
mod layers;
mod links;
mod living_map;
mod model;
mod movement;
mod properties;
mod queries;
mod routes;
mod smoothing;
mod textbook;
