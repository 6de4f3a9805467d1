//! The frame round the map: a status bar above it, and the controls below.

use bevy::{ecs::system::SystemParam, prelude::*, ui::UiSystems};

pub const BACKGROUND: Color = Color::srgb(0.1, 0.11, 0.14);
pub const BRIGHT: Color = Color::srgb(0.95, 0.95, 0.92);
pub const DIM: Color = Color::srgb(0.66, 0.7, 0.76);

/// What the status bar says, in up to two lines.
#[derive(Resource, Default, PartialEq)]
pub struct Status(pub String);

/// A child of this node stands at the right of the status bar.
#[derive(Component)]
pub struct StatusBar;

/// A child of this node stands at the right of the map.
#[derive(Component)]
pub struct MiddleRow;

#[derive(Component)]
struct StatusText;

#[derive(Component)]
struct StageNode;

/// The part of the window that is left for the map.
#[derive(SystemParam)]
pub struct Stage<'w, 's> {
    node: Single<'w, 's, (&'static ComputedNode, &'static UiGlobalTransform), With<StageNode>>,
}

impl Stage<'_, '_> {
    /// In logical pixels, as the cursor is.
    pub fn rect(&self) -> Rect {
        let (node, transform) = *self.node;
        let scale = node.inverse_scale_factor;
        Rect::from_center_size(transform.translation * scale, node.size * scale)
    }
}

pub(super) fn plugin(help: &'static str) -> impl Plugin {
    move |app: &mut App| {
        app.init_resource::<Status>()
            .add_systems(PreStartup, move |mut commands: Commands| _ = commands.spawn(frame(help)))
            .add_systems(PostUpdate, show_status.before(UiSystems::Prepare));
    }
}

pub fn label(text: impl Into<String>, color: Color) -> impl Bundle {
    (Text::new(text), TextFont::from_font_size(14.0), TextColor(color))
}

fn frame(help: &'static str) -> impl Bundle {
    let filler = || Node { flex_grow: 1.0, min_height: px(0), ..default() };
    (
        Node {
            width: percent(100),
            height: percent(100),
            flex_direction: FlexDirection::Column,
            ..default()
        },
        children![
            (bar(), StatusBar, children![(label("", BRIGHT), StatusText)]),
            (filler(), MiddleRow, children![(filler(), StageNode)]),
            (bar(), children![label(help, DIM)]),
        ],
    )
}

fn bar() -> impl Bundle {
    let node = Node {
        height: px(40),
        flex_shrink: 0.0,
        padding: UiRect::horizontal(px(10)),
        align_items: AlignItems::Center,
        justify_content: JustifyContent::SpaceBetween,
        ..default()
    };
    (node, BackgroundColor(BACKGROUND))
}

fn show_status(status: Res<Status>, mut text: Single<&mut Text, With<StatusText>>) {
    text.set_if_neq(Text::new(&status.0));
}
