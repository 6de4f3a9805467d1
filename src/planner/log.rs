//! The record of a unit's last search, which can be stepped through.

use bevy::prelude::*;
use bevy_ecs_tilemap::map::TilemapType;

use crate::{
    grid::Site,
    map::{Cell, Maps, Place},
    path::PathPoint,
    search::{SearchEvent, Trace, TracedNode},
};

/// Records this unit's searches, and shows the last one as it stood after any step.
///
/// A step takes one node off the open list and looks at its neighbours. While the log is paused or
/// playing, the unit gets its answer only when the last step has been shown. Recording never changes
/// a route, and a unit without a log pays nothing for it.
///
/// ```
/// # use bevy::prelude::*;
/// # use bevy_tilepath::prelude::*;
/// fn step_on_space(keys: Res<ButtonInput<KeyCode>>, mut log: Single<&mut SearchLog>) {
///     if keys.just_pressed(KeyCode::Space) {
///         log.step_forward();
///         for (event, node) in log.last_step() {
///             info!("{event:?} {}: F {} = G {} + H {}", node.cell, node.f(), node.g, node.h);
///         }
///     }
/// }
/// ```
#[derive(Component, Clone, Debug, Default, Reflect)]
#[type_path = "bevy_tilepath::request::log"]
#[reflect(Component, Debug, Default)]
pub struct SearchLog {
    /// Steps a second. `None` shows each search whole, at once.
    pace: Option<f32>,
    #[reflect(ignore)]
    recording: Recording,
}

#[derive(Clone, Debug, Default)]
struct Recording {
    trace: Trace,
    ticket: u64,
    kinds: Vec<(Entity, TilemapType)>,
    position: usize,
    /// The part of a step that has been waited for.
    progress: f32,
}

/// A node of a search, as it stood after some step.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct SearchNode {
    /// The map that it is on.
    pub map: Entity,
    /// Its tile.
    pub cell: Cell,
    /// G: the cost of the best way to it so far.
    pub g: u64,
    /// H: the estimate of the cost that remains, times any weight.
    pub h: u64,
    /// The node that this way comes from. The start has none.
    pub parent: Option<Cell>,
    /// The step that closed it, counted from 1, or `None` while it is open.
    pub closed_in: Option<usize>,
}

impl SearchNode {
    /// F = G + H.
    pub fn f(&self) -> u64 {
        self.g + self.h
    }
}

impl SearchLog {
    /// A log that stops each search before its first step.
    pub fn paused() -> Self {
        Self { pace: Some(0.0), ..default() }
    }

    /// Stops at this step, and stops later searches before their first.
    pub fn pause(&mut self) {
        self.play(0.0);
    }

    /// Goes on at so many steps a second, through later searches too.
    pub fn play(&mut self, steps_per_second: f32) {
        self.pace = Some(steps_per_second.max(0.0));
    }

    /// Goes to the end, and no longer holds searches up, as a new log does.
    pub fn release(&mut self) {
        (self.pace, self.recording.position) = (None, self.step_count());
    }

    /// The steps a second at which it plays: 0 when paused, and `None` when it holds nothing up.
    pub fn pace(&self) -> Option<f32> {
        self.pace
    }

    /// Pauses one step further on.
    pub fn step_forward(&mut self) {
        self.seek(self.position() + 1);
    }

    /// Pauses one step further back.
    pub fn step_back(&mut self) {
        self.seek(self.position().saturating_sub(1));
    }

    /// Pauses after so many steps, or at the end if there are fewer.
    pub fn seek(&mut self, position: usize) {
        self.pause();
        self.recording.position = position.min(self.step_count());
    }

    /// How many steps are shown.
    pub fn position(&self) -> usize {
        self.recording.position
    }

    /// How many steps the search took.
    pub fn step_count(&self) -> usize {
        self.recording.trace.len()
    }

    /// Whether the last step is shown.
    pub fn is_finished(&self) -> bool {
        self.position() == self.step_count()
    }

    /// What the step shown last did: first the node that it closed, then each neighbour that it
    /// changed. Before the first step, that is the opening of the start.
    ///
    /// This and the lists of nodes replay the search, so keep the result rather than ask per node.
    pub fn last_step(&self) -> Vec<(SearchEvent, SearchNode)> {
        let mut events = Vec::new();
        self.recording.trace.replay(self.position(), |step, event, node| {
            events.extend((step == self.position()).then(|| (event, self.publish(node))));
        });
        events
    }

    /// The open list, lowest F first.
    pub fn open(&self) -> Vec<SearchNode> {
        let mut open: Vec<_> = self.nodes().filter(|node| node.closed_in.is_none()).collect();
        open.sort_by_key(|node| (node.f(), node.h));
        open
    }

    /// The closed list, in the order of closing.
    pub fn closed(&self) -> Vec<SearchNode> {
        let mut closed: Vec<_> = self.nodes().filter(|node| node.closed_in.is_some()).collect();
        closed.sort_by_key(|node| node.closed_in);
        closed
    }

    /// The node on a tile, if the search has reached it.
    pub fn node(&self, tile: impl Into<Place>) -> Option<SearchNode> {
        let Place { map, cell } = tile.into();
        self.nodes().find(|node| node.cell == cell && map.is_none_or(|map| map == node.map))
    }

    fn nodes(&self) -> impl Iterator<Item = SearchNode> {
        self.traced_nodes().into_iter().map(|node| self.publish(&node))
    }

    pub(crate) fn traced_nodes(&self) -> Vec<TracedNode> {
        self.recording.trace.replay(self.position(), |_, _, _| {})
    }

    #[cfg(feature = "gizmos")]
    pub(crate) fn trace(&self) -> &Trace {
        &self.recording.trace
    }

    fn publish(&self, node: &TracedNode) -> SearchNode {
        let cell = |site: Site| PathPoint::new(site, self.recording.kinds.iter().copied()).cell();
        SearchNode {
            map: node.site.map.entity(),
            cell: cell(node.site),
            g: node.cost.into(),
            h: node.estimate.into(),
            parent: node.parent.map(cell),
            closed_in: node.closed_in,
        }
    }

    pub(super) fn record(&mut self, trace: Trace, ticket: u64, maps: &Maps) {
        let position = match self.pace {
            None => trace.len(),
            // An edit restarted the search that was being stepped.
            Some(_) if ticket == self.recording.ticket => self.position().min(trace.len()),
            Some(_) => 0,
        };
        let kinds = maps.kinds().collect();
        self.recording = Recording { trace, ticket, kinds, position, progress: self.recording.progress };
    }
}

pub(crate) fn play_logs(mut logs: Query<&mut SearchLog>, time: Res<Time>) {
    let seconds = time.delta_secs();
    for mut log in &mut logs {
        let Some(pace) = log.pace.filter(|&pace| pace > 0.0 && seconds > 0.0 && !log.is_finished()) else {
            continue;
        };
        let due = (log.recording.progress + pace * seconds).min(u32::MAX as f32);
        log.bypass_change_detection().recording.progress = due.fract();
        if due >= 1.0 {
            log.recording.position = log.position().saturating_add(due as usize).min(log.step_count());
        }
    }
}
