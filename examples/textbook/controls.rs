//! What each button and its key does, and what the button says.

use bevy::{picking::hover::Hovered, prelude::*, ui_widgets::Activate};
use bevy_tilepath::prelude::*;

use crate::{
    board::Board,
    common::playback::{Playback, is_playing},
    lessons::LESSONS,
    settings::{Settings, Shape},
};

const STEPS_PER_SECOND: f32 = 4.0;
const IDLE: Color = Color::srgb(0.18, 0.2, 0.26);
const LIT: Color = Color::srgb(0.2, 0.38, 0.62);

#[derive(Component, Clone, Copy)]
pub enum Control {
    Playback(Playback),
    Lesson(usize),
    Setting(&'static Setting),
    Layer(&'static Layer),
}

/// A setting that goes through its values in turn.
pub struct Setting {
    key: KeyCode,
    name: &'static str,
    value: fn(&Settings) -> String,
    advance: fn(&mut Settings),
}

/// A layer of the gizmos that is switched on and off.
pub struct Layer {
    key: KeyCode,
    name: &'static str,
    switch: fn(&mut PathGizmos) -> &mut bool,
}

macro_rules! setting {
    ($key:ident, $name:literal, $($field:ident).+, $values:expr) => {
        Setting {
            key: KeyCode::$key,
            name: $name,
            value: |settings| format!("{:?}", settings.$($field).+),
            advance: |settings| cycle(&mut settings.$($field).+, &$values),
        }
    };
}

pub const SETTINGS: &[Setting] = {
    use {Algorithm::*, Heuristic::*};
    &[
        setting!(KeyA, "A Algorithm", search.algorithm, [AStar, Greedy, BreadthFirst, DepthFirst]),
        setting!(KeyH, "H Heuristic", search.heuristic, [Manhattan, Octile, Euclidean, Zero]),
        setting!(KeyW, "W Weight", search.weight, [1.0, 1.5, 2.0, 5.0]),
        setting!(KeyS, "S Stop", search.stop, [Stop::GoalClosed, Stop::GoalOpened]),
        setting!(KeyO, "O Reopen", search.reopen, [false, true]),
        setting!(KeyC, "C Corners", corners, [Corners::Forbid, Corners::Graze, Corners::Allow]),
        setting!(KeyN, "N Neighbours", neighbours, [Neighbours::Eight, Neighbours::Four]),
        setting!(KeyT, "T Tiles", shape, [Shape::Square, Shape::Isometric, Shape::Hex]),
    ]
};

pub const LAYERS: &[Layer] = &[
    Layer { key: KeyCode::KeyE, name: "E Heat", switch: |layers| &mut layers.heat },
    Layer { key: KeyCode::KeyK, name: "K Costs", switch: |layers| &mut layers.costs },
    Layer { key: KeyCode::KeyG, name: "G Regions", switch: |layers| &mut layers.regions },
];

fn cycle<T: Copy + PartialEq>(value: &mut T, values: &[T]) {
    let next = values.iter().position(|other| other == value).map_or(0, |position| position + 1);
    *value = values[next % values.len()];
}

impl Control {
    fn key(self) -> KeyCode {
        match self {
            Self::Playback(playback) => playback.key(),
            Self::Lesson(index) => LESSONS[index].key,
            Self::Setting(setting) => setting.key,
            Self::Layer(layer) => layer.key,
        }
    }
}

pub fn press_keys(
    buttons: Query<(Entity, &Control)>,
    keys: Res<ButtonInput<KeyCode>>,
    mut commands: Commands,
) {
    for (entity, _) in buttons.iter().filter(|(_, control)| keys.just_pressed(control.key())) {
        commands.trigger(Activate { entity });
    }
}

pub fn operate(
    activated: On<Activate>,
    buttons: Query<&Control>,
    mut log: Single<&mut SearchLog>,
    mut board: ResMut<Board>,
    mut settings: ResMut<Settings>,
    mut gizmos: ResMut<GizmoConfigStore>,
) {
    if let Ok(&control) = buttons.get(activated.entity) {
        match control {
            Control::Playback(playback) => playback.apply(&mut log, STEPS_PER_SECOND),
            Control::Lesson(index) => {
                (*board, *settings) = (LESSONS[index].board(), LESSONS[index].settings())
            }
            Control::Setting(setting) => (setting.advance)(&mut settings),
            Control::Layer(layer) => *(layer.switch)(gizmos.config_mut().1) ^= true,
        }
    }
}

pub fn show(
    mut buttons: Query<(&Control, &Hovered, &mut BackgroundColor, &Children)>,
    mut texts: Query<&mut Text>,
    log: Single<&SearchLog>,
    board: Res<Board>,
    settings: Res<Settings>,
    mut gizmos: ResMut<GizmoConfigStore>,
) -> Result {
    for (&control, hovered, mut background, children) in &mut buttons {
        let (label, is_lit) = match control {
            Control::Playback(Playback::Rewind) => ("R\nRewind".into(), false),
            Control::Playback(Playback::Back) => ("Comma\nBack".into(), false),
            Control::Playback(Playback::Forward) => ("Period\nStep".into(), false),
            Control::Playback(Playback::PlayOrPause) if is_playing(&log) => ("Space\nPause".into(), true),
            Control::Playback(Playback::PlayOrPause) => ("Space\nPlay".into(), false),
            Control::Playback(Playback::Finish) => ("Enter\nSolve".into(), false),
            Control::Lesson(index) => (LESSONS[index].name.into(), LESSONS[index].caption == board.caption),
            Control::Setting(setting) => (format!("{}\n{}", setting.name, (setting.value)(&settings)), false),
            Control::Layer(layer) => (layer.name.into(), *(layer.switch)(gizmos.config_mut().1)),
        };
        texts.get_mut(children[0])?.set_if_neq(Text(label));
        let glow = if hovered.get() { 0.03 } else { 0.0 };
        background.0 = if is_lit { LIT } else { IDLE }.lighter(glow);
    }
    Ok(())
}
