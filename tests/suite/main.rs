//! The plugin as a game sees it. It is one binary, because each one links Bevy again.

mod bad_input;
mod budget;
mod chaos;
mod crowds;
mod determinism;
mod disturbances;
mod editors;
mod flow;
mod frozen;
mod game;
mod gizmos;
mod guards;
mod layers;
mod limits;
mod links;
mod living_map;
mod model;
mod movement;
mod own_process;
mod properties;
mod queries;
mod routes;
mod saved;
mod smoothing;
mod textbook;
