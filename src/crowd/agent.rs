//! What the crowd knows of one unit.

use std::collections::VecDeque;

use bevy::{math::DVec2, prelude::*};
use prefetch_index::prefetch_index;
use smallvec::SmallVec;

use super::local_path::LocalPath;
use crate::{
    graph::QueryFilter,
    grid::{Body, Dir, MapId, Site, Topology, Wrap},
    search::GoalSet,
};

pub(super) type AgentId = usize;

/// An agent's priority. The lowest goes first, and no two agents have the same.
pub(super) type Rank = (i64, AgentId);

/// A pass over all agents starts to load the one that comes so much later.
pub(super) const PREFETCHED: usize = 8;

/// Before so much of a step, a unit is shown on the tile that it leaves.
const HALF_WAY: f32 = 0.51;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Presence {
    /// It is disabled, or on no map.
    Absent,
    /// It was put where another stands, and holds no tile until it has walked to a free one.
    Ghost,
    Solid,
}

/// A step under way.
#[derive(Clone, Copy, Debug)]
pub(super) struct Move {
    pub to: Site,
    pub link: Option<Entity>,
    /// From the centres of its two tiles, on a smoothed route or for a unit that was put off centre.
    pub from_offset: Vec2,
    pub to_offset: Vec2,
    /// In tiles.
    pub length: f32,
    /// From 0 to 1. It never passes the leader's.
    pub progress: f32,
    /// The agent that is still leaving `to`.
    pub leader: Option<AgentId>,
    /// The side tile that a diagonal step keeps free.
    pub shadow: Option<IVec2>,
    /// The step has become illegal, and the unit is going back.
    pub is_backing: bool,
}

impl Move {
    pub fn new(to: Site, length: f32) -> Self {
        Self {
            to,
            link: None,
            from_offset: Vec2::ZERO,
            to_offset: Vec2::ZERO,
            length,
            progress: 0.0,
            leader: None,
            shadow: None,
            is_backing: false,
        }
    }

    #[inline]
    pub fn progress_after(&self, speed: Option<f32>, seconds: f32) -> f32 {
        let gain = speed.unwrap_or(0.0) * seconds / self.length;
        let progress = if self.is_backing { self.progress - gain } else { self.progress + gain };
        if progress > 0.9999 { 1.0 } else { progress.max(0.0) }
    }

    /// Whether it leads from centre to centre.
    #[inline]
    pub fn is_centred(&self) -> bool {
        self.from_offset == Vec2::ZERO && self.to_offset == Vec2::ZERO
    }
}

/// A step that an agent waits to take. Those of a lower priority keep off its tiles meanwhile.
pub(super) struct Booking {
    pub to: Site,
    pub tiles: SmallVec<Site, 5>,
    /// The agent's own, or the one that it was lent.
    pub rank: Rank,
    pub until: f64,
}

/// An order that has a path.
pub(super) struct Journey {
    /// Where its path ends.
    pub end: Site,
    pub step_count: u32,
    /// The next step of the path to put on the local path.
    pub loaded: u32,
    /// The link that the path takes from the end of the local path.
    pub link: Option<(Entity, Site)>,
    /// The path is that of an order which has been replaced.
    pub is_superseded: bool,
    /// The goals and how near to them the unit must stop, if not on the very tile.
    pub leeway: Option<Box<GoalSet>>,
    /// It may arrive only where `leeway` says, however many others stand there.
    pub is_strict: bool,
    /// The same for all who were sent to the same goals.
    pub gathering: u64,
    /// On a smoothed path, the tiles of the local path with the points in them that the path passes.
    pub waypoints: VecDeque<(IVec2, Vec2)>,
}

/// The place that an agent keeps for itself, and returns to.
#[derive(Clone, Copy, Debug)]
pub(super) struct GoalSlot {
    pub site: Site,
    /// Stands for the goals that it was sent to. Those who share them may trade goal slots.
    pub gathering: Option<u64>,
    /// How deep it lay among the goal slots of others when the agent last looked.
    pub depth: u8,
}

/// How long an agent has been getting nowhere.
#[derive(Default)]
pub(super) struct Patience {
    pub last_progress: f64,
    /// The same for the queue that it stands in. It is passed on to those who wait for the agent.
    pub last_hope: f64,
    /// When it last got on, or gave up its priority.
    pub last_headway: f64,
    /// How often units without orders have pushed it off its goal slot since one with an order did.
    pub nudges: u8,
    /// The width of the widest unit that it has waited for at a corridor.
    pub widest_met: u8,
    pub shortest_local_path: usize,
    pub last_reroute: f64,
    pub reroutes: u8,
    /// How often it has traded goal slots during its order.
    pub trades: u8,
    pub least_cost_left: u64,
    /// Units that would not move, which every new route avoids.
    pub obstacles: Box<[AgentId]>,
}

impl Patience {
    /// When the agent or its queue last moved on.
    pub fn last_moved_on(&self) -> f64 {
        self.last_progress.max(self.last_hope)
    }
}

/// One occupant. What every tick reads comes first, and stays together in memory.
#[repr(C, align(64))]
pub(super) struct Agent {
    pub step: Option<Move>,
    /// The place that it stands on, or is leaving.
    pub at: Site,
    /// From the centre of that place, while it is at rest.
    pub offset: Vec2,
    pub speed: Option<f32>,
    /// The tiles a second at which it last moved. That is less than its speed behind a slower one, and 0 in a link.
    pub pace: f32,
    pub seconds_left: f32,
    pub body: Body,
    pub presence: Presence,
    pub has_moved: bool,
    /// More has happened than progress in a step, and its unit is yet to be told.
    pub has_news: bool,
    pub is_fixed: bool,
    pub rests_on_tiles: bool,
    /// It has reached a tile in this tick, and the game may yet stop it there.
    pub is_held: bool,
    /// Something has been seen to move it. One that nothing moves must not be told to step aside.
    pub has_mover: bool,
    /// Its mover was taken away during its order, so its path is no sign of one.
    pub has_lost_mover: bool,
    /// Its path cannot be reached from where it is.
    pub is_lost: bool,
    pub trades_places: bool,
    /// It has `Turns`, so it takes no way that it has not paid for.
    pub moves_in_turns: bool,
    /// It waits for a corridor or a goal slot, and makes way for everyone meanwhile.
    pub is_queuing: bool,
    /// It has been pushed off its goal slot, and has no order.
    pub is_returning: bool,
    /// The first tile of the corridor that it queues for.
    pub mouth: Option<IVec2>,
    pub team: u32,
    pub decided_in: u32,
    pub booking: Option<Box<Booking>>,
    /// The places of a corridor that it has the right to walk, in order.
    pub pass: VecDeque<IVec2>,
    /// It stays put until this time, or until the agent that it waits for has finished a step.
    pub sleep: (f64, Option<AgentId>),
    /// When it last finished a step.
    pub last_step: f64,
    pub local_path: LocalPath,
    pub slot: Option<GoalSlot>,
    /// When it was ordered, or pushed off its goal slot. The earliest goes first.
    pub since: f64,
    pub profile_graph: usize,
    /// `None` once the unit is gone.
    pub unit: Option<Entity>,
    /// The age of its order.
    pub order: Option<u64>,
    pub journey: Option<Journey>,
    /// The rules of its order.
    pub filter: QueryFilter,
    /// The rules on where it may stop, which outlast an order that arrives or fails.
    pub stop_filter: QueryFilter,
    /// That of its map. Every point that it keeps is the map's own.
    pub wrap: Wrap,
    pub patience: Patience,
    pub entered: SmallVec<Site, 1>,
}

impl Agent {
    pub fn new(unit: Entity) -> Self {
        Self {
            unit: Some(unit),
            presence: Presence::Absent,
            at: Site { map: MapId::from(Entity::PLACEHOLDER), point: IVec2::ZERO },
            body: Body { topology: Topology::Eight, size: 1 },
            profile_graph: 0,
            speed: None,
            pace: 0.0,
            is_fixed: false,
            rests_on_tiles: false,
            is_held: false,
            stop_filter: default(),
            has_mover: false,
            has_lost_mover: false,
            step: None,
            local_path: default(),
            order: None,
            journey: None,
            filter: default(),
            slot: None,
            since: 0.0,
            sleep: (0.0, None),
            last_step: 0.0,
            decided_in: 0,
            offset: Vec2::ZERO,
            trades_places: false,
            moves_in_turns: false,
            is_queuing: false,
            is_returning: false,
            team: 0,
            mouth: None,
            booking: None,
            pass: default(),
            wrap: default(),
            patience: default(),
            is_lost: false,
            seconds_left: 0.0,
            has_moved: false,
            has_news: false,
            entered: default(),
        }
    }

    /// Starts to load what every tick reads.
    #[inline]
    pub fn prefetch_step(&self) {
        prefetch(&self.step);
        prefetch(&self.presence);
    }

    #[inline]
    pub fn prefetch(&self) {
        self.prefetch_step();
        prefetch(&self.decided_in);
        prefetch(&self.sleep);
        prefetch(&self.local_path);
        prefetch(&self.slot);
        prefetch(&self.unit);
        prefetch(&self.journey);
        prefetch(&self.filter);
        prefetch(&self.patience);
        prefetch(&self.entered);
    }

    /// The offset from one tile to another, across the seam if that is shorter.
    #[inline(always)]
    pub fn way(&self, from: IVec2, to: IVec2) -> IVec2 {
        // Most are neighbours, which saves reading the wrap.
        let way = to - from;
        if way.abs().max_element() <= 1 { way } else { self.wrap.shortest(way) }
    }

    /// The same from the place that it stands on.
    #[inline(always)]
    pub fn way_to(&self, to: IVec2) -> IVec2 {
        self.way(self.at.point, to)
    }

    /// The direction between two tiles, if they touch.
    #[inline(always)]
    pub fn dir_between(&self, from: IVec2, to: IVec2) -> Option<Dir> {
        Dir::from_offset(to - from).or_else(|| Dir::from_offset(self.wrap.shortest(to - from)))
    }

    /// The tile that a step leads to.
    #[inline(always)]
    pub fn after(&self, from: IVec2, dir: Dir) -> IVec2 {
        self.wrap.fold(from + dir.offset())
    }

    pub fn is_big(&self) -> bool {
        self.body.size > 1
    }

    /// Whether the plugin times its steps, and it is not paused.
    pub fn is_paced(&self) -> bool {
        self.speed.is_some_and(|speed| speed > 0.0)
    }

    pub fn can_step(&self) -> bool {
        self.speed.map_or(self.has_mover, |speed| speed > 0.0)
    }

    pub fn can_be_pushed(&self) -> bool {
        self.can_step() && !self.is_fixed
    }

    pub fn makes_way_for(&self, other: &Self) -> bool {
        self.can_be_pushed() && self.team == other.team
    }

    /// Whether it would trade places with `other`, were that one idle or coming the other way.
    pub fn may_trade_places_with(&self, other: &Self) -> bool {
        self.trades_places && other.makes_way_for(self) && !self.is_big() && !other.is_big()
    }

    /// How many rows of tiles its body covers.
    pub fn width(&self) -> u8 {
        self.body.extent().size().x as u8
    }

    /// The tiles that its body would cover on a place.
    pub fn tiles_on(&self, place: Site) -> impl Iterator<Item = Site> + use<> {
        let wrap = self.wrap;
        self.body.offsets().map(move |offset| place.at(wrap.fold(place.point + offset)))
    }

    /// The tiles that its body sweeps on a step from the place `from`, and was not on before.
    pub fn tiles_ahead(&self, from: IVec2, dir: Dir) -> impl Iterator<Item = IVec2> + use<> {
        let (body, step) = (self.body, dir.offset());
        let is_swept = move |&tile: &IVec2| {
            body.steps_to(tile) != 0 && (body.topology != Topology::Hex || body.steps_to(tile - step) == 0)
        };
        body.extent()
            .union(body.extent().shifted(step))
            .points()
            .filter(is_swept)
            .map(move |tile| from + tile)
    }

    /// How many steps it would need to get clear of `other`, were the two on these places.
    #[inline]
    pub fn overlap(&self, place: IVec2, other: &Self, other_place: IVec2) -> i32 {
        let (size, other_size, way) =
            (i32::from(self.body.size), i32::from(other.body.size), self.way(place, other_place));
        match self.body.topology {
            Topology::Hex => size + other_size - 1 - Topology::Hex.steps(way) as i32,
            _ => (size - way).min(other_size + way).min_element(),
        }
        .max(0)
    }

    /// Whether its unit is shown on the place that it steps to.
    pub fn is_past_half_way(&self) -> bool {
        self.step.is_some_and(|step| match step.is_centred() {
            _ if step.link.is_some() => false,
            true => step.progress >= HALF_WAY,
            false => {
                self.body.topology.tile_at(self.position() - self.body.centre().as_dvec2()) != self.at.point
            }
        })
    }

    /// The link that it is to take from where it stands.
    pub fn link_ahead(&self) -> Option<(Entity, Site)> {
        if self.local_path.is_empty() {
            self.journey.as_ref().filter(|journey| !journey.is_superseded)?.link
        } else {
            None
        }
    }

    /// Whether the rules of its order let it park on a place.
    pub fn may_stop_on(&self, place: Site) -> bool {
        self.stop_filter.at(place).allows_stop()
    }

    /// The way that it goes, or is about to.
    pub fn heading(&self) -> Option<IVec2> {
        Some(self.way_to(self.step.map(|step| step.to.point).or(self.local_path.next())?))
    }

    pub fn wants_to_move(&self) -> bool {
        !self.local_path.is_empty() || self.link_ahead().is_some()
    }

    /// Whether it will stand where it is until something changes.
    pub fn is_staying(&self) -> bool {
        self.is_frozen() || self.step.is_none() && !self.wants_to_move()
    }

    /// Whether it is paused or has no mover, in mid-step or not. A pause in a link is part of taking it.
    pub fn is_frozen(&self) -> bool {
        !self.can_step() && self.step.is_none_or(|step| step.link.is_none())
    }

    /// Has it walk to the centre of its place from `position`, on the lattice.
    pub fn centre_from(&mut self, position: DVec2) {
        self.offset = Vec2::ZERO;
        let offset = self.wrap.shortest_line(position - self.position());
        let length = self.body.topology.length(offset) as f32;
        if length > 1e-3 && length <= 1.0 {
            self.step = Some(Move { from_offset: offset.as_vec2(), ..Move::new(self.at, length) });
        }
    }

    pub fn is_parked(&self) -> bool {
        self.presence == Presence::Solid
            && self.step.is_none()
            && self.local_path.is_empty()
            && self.slot.is_some_and(|slot| slot.site == self.at)
    }

    /// The seconds that a straight step takes. A mover that keeps its own time is taken to be slow.
    pub fn step_seconds(&self) -> f64 {
        self.speed.map_or(1.0, |speed| 1.0 / f64::from(speed))
    }

    /// Whether it has been at rest for longer than a step takes, or a second.
    pub fn has_stood(&self, now: f64) -> bool {
        self.step.is_none() && now - self.last_step > self.step_seconds().min(1.0)
    }

    /// Where the middle of its body is on the lattice of `self.at`.
    #[inline]
    pub fn position(&self) -> DVec2 {
        let centre = self.at.point.as_dvec2() + self.body.centre().as_dvec2();
        let Some(step) = self.step.filter(|step| step.link.is_none()) else {
            return centre + self.offset.as_dvec2();
        };
        // Half way it is on an edge or a corner, and rounding could put it on any of the tiles there.
        let progress = if (step.progress - 0.5).abs() < 0.01 { 0.49 } else { step.progress };
        (centre + step.from_offset.as_dvec2())
            .lerp(centre + self.way_to(step.to.point).as_dvec2() + step.to_offset.as_dvec2(), progress.into())
    }

    pub fn note_progress(&mut self, now: f64) {
        (self.patience.last_progress, self.patience.last_hope, self.patience.last_headway) = (now, now, now);
    }
}

#[inline]
fn prefetch<T>(field: &T) {
    prefetch_index(std::slice::from_ref(field), 0);
}
