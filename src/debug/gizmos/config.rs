//! What is drawn, for whom, and in which colours.

use bevy::{camera::visibility::RenderLayers, prelude::*};

/// The gizmo group of the plugin: its layers and colours.
///
/// The group's `GizmoConfig` switches all of it off, and sets the line width and the render layers.
///
/// ```
/// # use bevy::prelude::*;
/// # use bevy_tilepath::prelude::*;
/// fn show_walkability(mut store: ResMut<GizmoConfigStore>) {
///     let (_, gizmos) = store.config_mut::<PathGizmos>();
///     gizmos.costs = true;
/// }
/// ```
#[derive(GizmoConfigGroup, Clone, Debug, PartialEq, Reflect)]
#[type_path = "bevy_tilepath::gizmos::config"]
#[reflect(Debug, Default, PartialEq)]
pub struct PathGizmos {
    /// Whether units without a [`DrawSearch`] are drawn. On by default.
    pub all_units: bool,
    /// The open nodes, the closed nodes and the current one. On by default.
    pub explored: bool,
    /// An arrow from each node to its parent, once tiles are large enough. On by default.
    pub parents: bool,
    /// F at the top of each node, G at its left and H at its right, once they can be read. On by default.
    pub values: bool,
    /// The lines that the fast search scanned. On by default.
    pub jumps: bool,
    /// The route, its start and its goal. On by default.
    pub route: bool,
    /// Colours the closed nodes by the order in which they were expanded.
    pub heat: bool,
    /// Blocked tiles, costs, closed and costly edges, and links, as a unit without a profile sees them.
    pub costs: bool,
    /// Gives each set of tiles that can reach each other a colour.
    pub regions: bool,
    /// An arrow on each tile of every flow field.
    pub flow: bool,
    /// Open nodes, and the start.
    pub open_color: Color,
    /// Closed nodes.
    pub closed_color: Color,
    /// The node that was closed last.
    pub current_color: Color,
    /// Arrows and numbers.
    pub detail_color: Color,
    /// Scanned lines.
    pub jump_color: Color,
    /// The route, and the goal.
    pub route_color: Color,
    /// The first and the last colour of the heat map.
    pub heat_colors: [Color; 2],
    /// Blocked tiles and closed edges.
    pub blocked_color: Color,
    /// Costs, costly edges and links.
    pub cost_color: Color,
}

impl Default for PathGizmos {
    fn default() -> Self {
        Self {
            all_units: true,
            explored: true,
            parents: true,
            values: true,
            jumps: true,
            route: true,
            heat: false,
            costs: false,
            regions: false,
            flow: false,
            open_color: Color::srgb(0.3, 1.0, 0.3),
            closed_color: Color::srgba(0.55, 0.82, 1.0, 0.7),
            current_color: Color::srgb(1.0, 0.9, 0.2),
            detail_color: Color::srgba(1.0, 1.0, 1.0, 0.9),
            jump_color: Color::srgba(1.0, 0.8, 0.35, 0.3),
            route_color: Color::srgb(1.0, 0.15, 0.15),
            heat_colors: [Color::srgb(0.25, 0.45, 1.0), Color::srgb(1.0, 0.85, 0.1)],
            blocked_color: Color::srgba(1.0, 0.3, 0.3, 0.8),
            cost_color: Color::srgb(1.0, 0.7, 0.2),
        }
    }
}

/// Says whether this unit's search and route are drawn, whatever [`PathGizmos::all_units`] says.
///
/// A unit that is drawn is given a [`SearchLog`](crate::SearchLog) if it has none.
#[derive(Component, Clone, Copy, Debug, PartialEq, Eq, Reflect)]
#[type_path = "bevy_tilepath::gizmos::config"]
#[reflect(Component, Debug, PartialEq)]
pub struct DrawSearch(pub bool);

impl Default for DrawSearch {
    fn default() -> Self {
        Self(true)
    }
}

/// A copy of the group's settings, which counts as changed only when they really differ.
#[derive(Resource, Clone, Default, PartialEq)]
pub(super) struct Style {
    pub layers: PathGizmos,
    pub enabled: bool,
    pub line_width: f32,
    pub render_layers: RenderLayers,
}

pub(super) fn read_config(store: Res<GizmoConfigStore>, mut style: ResMut<Style>) {
    let (config, layers) = store.config::<PathGizmos>();
    style.set_if_neq(Style {
        layers: layers.clone(),
        enabled: config.enabled,
        line_width: config.line.width,
        render_layers: config.render_layers.clone(),
    });
}
