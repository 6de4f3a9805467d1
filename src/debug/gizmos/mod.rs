//! Draws searches, routes and walkability.
//!
//! Everything is drawn into retained gizmos, so a picture that stands unchanged costs next to nothing.

mod canvas;
mod config;
mod map_layers;
mod screen;
mod search_layers;
mod units;

use bevy::{gizmos::GizmoPlugin, prelude::*};

use crate::{plugin::TilePathPlugin, schedule::TilePathSystems};
pub use config::{DrawSearch, PathGizmos};

/// Draws each unit's last search and its route, in the shape of the map's own tiles.
///
/// Add it after `DefaultPlugins` and [`TilePathPlugin`]. [`PathGizmos`] chooses layers and colours,
/// and [`DrawSearch`] the units.
#[derive(Clone, Copy, Debug, Default)]
pub struct TilePathGizmosPlugin;

impl Plugin for TilePathGizmosPlugin {
    fn build(&self, app: &mut App) {
        if !app.is_plugin_added::<GizmoPlugin>() || !app.is_plugin_added::<TilePathPlugin>() {
            return error!(
                "TilePathGizmosPlugin draws nothing: add it after DefaultPlugins and TilePathPlugin."
            );
        }
        let draw = (
            config::read_config,
            screen::read_screen,
            units::choose_units,
            units::draw_units,
            map_layers::draw_maps,
        );
        app.init_gizmo_group::<PathGizmos>()
            .init_resource::<config::Style>()
            .init_resource::<screen::Screen>()
            .register_type::<DrawSearch>()
            .add_observer(units::attach_overlay)
            .add_observer(units::disown_log)
            .add_systems(
                PostUpdate,
                draw.chain().after(TilePathSystems::Arrive).after(TransformSystems::Propagate),
            );
    }
}
