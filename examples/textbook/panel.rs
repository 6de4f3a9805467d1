//! Lays out the buttons and the table beside the map.

use bevy::{picking::hover::Hovered, prelude::*, ui_widgets::Button};

use crate::{
    common::{
        hud::{self, MiddleRow},
        playback::Playback,
    },
    controls::{Control, LAYERS, SETTINGS},
    lessons::LESSONS,
    table::Table,
};

pub fn spawn(row: Single<Entity, With<MiddleRow>>, mut commands: Commands) {
    let node = Node {
        width: px(380),
        flex_direction: FlexDirection::Column,
        padding: UiRect::axes(px(10), px(4)),
        row_gap: px(4),
        overflow: Overflow::clip(),
        ..default()
    };
    commands.spawn((
        node,
        BackgroundColor(hud::BACKGROUND),
        ChildOf(*row),
        children![
            group("Search", 5, Playback::ALL.map(Control::Playback)),
            group("Settings", 3, SETTINGS.iter().map(Control::Setting)),
            group("Layers", 3, LAYERS.iter().map(Control::Layer)),
            group("Maps", 3, (0..LESSONS.len()).map(Control::Lesson)),
            (Table, hud::label("", hud::BRIGHT), Node { margin: UiRect::top(px(16)), ..default() }),
        ],
    ));
}

fn group(title: &str, columns: u16, controls: impl IntoIterator<Item = Control>) -> impl Bundle {
    let grid = Node {
        display: Display::Grid,
        grid_template_columns: RepeatedGridTrack::flex(columns, 1.0),
        row_gap: px(4),
        column_gap: px(4),
        ..default()
    };
    let heading = Node { grid_column: GridPlacement::span(columns), margin: UiRect::top(px(4)), ..default() };
    let buttons: Vec<_> = controls.into_iter().map(button).collect();
    (
        grid,
        Children::spawn((
            Spawn((hud::label(title.to_owned(), hud::DIM), heading)),
            SpawnIter(buttons.into_iter()),
        )),
    )
}

fn button(control: Control) -> impl Bundle {
    let node = Node {
        padding: UiRect::vertical(px(4)),
        justify_content: JustifyContent::Center,
        border_radius: BorderRadius::all(px(4)),
        ..default()
    };
    (
        Button,
        Hovered::default(),
        control,
        node,
        children![(hud::label("", hud::BRIGHT), TextLayout::justify(Justify::Center))],
    )
}
