//! The rules that real games have: turns, wrapping, edges, overlays, sight, and orders that go on.

mod crowds;
mod edges;
mod mover;
mod orders;
mod overlays;
mod properties;
mod sight;
mod turns;
mod wrapping;
