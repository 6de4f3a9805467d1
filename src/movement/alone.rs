//! Walks the units that take no notice of others.

use bevy::{
    ecs::{query::QueryItem, system::SystemParam},
    prelude::*,
};

use super::{
    FollowPath, LinkEntered, TileEntered, face,
    placing::{Placing, stands_on},
    reports::{Report, Reports},
};
use crate::{
    crowd::Occupant,
    map::Profile,
    path::{Path, Step, Stride},
    query::{AsksAboutNoEntity, Pathfinder},
};

type WalkerData = (
    Entity,
    &'static mut FollowPath,
    &'static mut Stride,
    Option<&'static mut Path>,
    Option<&'static Profile>,
    Option<&'static ChildOf>,
);

#[derive(SystemParam)]
pub(crate) struct Walkers<'w, 's> {
    _cheap: AsksAboutNoEntity<'w, 's>,
    pathfinder: Pathfinder<'w, 's>,
    units: Query<'w, 's, WalkerData, Without<Occupant>>,
    placing: Placing<'w, 's>,
    reporter: Reports<'w, 's>,
}

/// What is left of a unit's frame. One that reports a tile stops there until the observers have had
/// their say, and then walks the rest.
#[derive(Clone, Copy)]
struct Turn {
    seconds: f32,
    reached: Option<Step>,
    /// How often it may yet go on, since an observer could give it new paths for ever.
    stops: usize,
}

pub(crate) fn follow_paths(time: Res<Time>, mut walkers: Walkers, mut commands: Commands) {
    let Walkers { pathfinder, units, placing, reporter, .. } = &mut walkers;
    let turn = Turn { seconds: time.delta_secs(), reached: None, stops: usize::MAX };
    let mut reports = Vec::new();
    let mut rests: Vec<_> = units
        .iter_mut()
        .filter_map(|unit| take_turn(unit, turn, pathfinder, placing, &mut reports))
        .collect();
    reporter.fire(reports);
    if !rests.is_empty() {
        commands.queue(move |world: &mut World| {
            while !rests.is_empty() {
                rests = world.run_system_cached_with(walk_on, rests).unwrap_or_default();
            }
        });
    }
}

fn walk_on(In(rests): In<Vec<(Entity, Turn)>>, mut walkers: Walkers) -> Vec<(Entity, Turn)> {
    let Walkers { pathfinder, units, placing, reporter, .. } = &mut walkers;
    let mut reports = Vec::new();
    let go_on = |(unit, turn)| take_turn(units.get_mut(unit).ok()?, turn, pathfinder, placing, &mut reports);
    let rests = rests.into_iter().filter_map(go_on).collect();
    reporter.fire(reports);
    rests
}

/// Walks one unit, and returns the rest of its turn if it stopped to report a tile.
fn take_turn(
    (unit, mut follow, stride, path, profile, parent): QueryItem<WalkerData>,
    turn: Turn,
    pathfinder: &Pathfinder,
    placing: &mut Placing,
    reports: &mut Vec<Report>,
) -> Option<(Entity, Turn)> {
    let mut rest = None;
    if let Some(Step { map, .. }) = stride.target().or_else(|| Some(path.as_ref()?.current())) {
        placing.shift(unit, parent, |world| {
            let position = pathfinder.flatten(map, world).unwrap_or(world.truncate());
            let mut walker =
                Walker { unit, follow, stride, path, profile, map, position, pathfinder, reports };
            rest = walker.walk(turn);
            let has_moved = (walker.map, walker.position) != (map, position);
            if has_moved { pathfinder.carry(world, map, walker.map, walker.position) } else { None }
        });
    } else if follow.entered_link.is_some() {
        // The link was for an order that is over.
        follow.entered_link = None;
    }
    Some((unit, rest?))
}

/// One unit during one frame's walk.
struct Walker<'a> {
    unit: Entity,
    follow: Mut<'a, FollowPath>,
    stride: Mut<'a, Stride>,
    path: Option<Mut<'a, Path>>,
    profile: Option<&'a Profile>,
    map: Entity,
    /// In the plane of `map`.
    position: Vec2,
    pathfinder: &'a Pathfinder<'a, 'a>,
    reports: &'a mut Vec<Report>,
}

impl Walker<'_> {
    /// A unit this near to a step, in tiles, is on it. A parent's transform blurs positions so much.
    const ON_THE_SPOT: f32 = 1e-3;

    fn walk(&mut self, Turn { mut seconds, mut reached, stops }: Turn) -> Option<Turn> {
        if seconds == 0.0 && reached.is_none()
            || self.follow.speed_towards(None, None, self.pathfinder) == 0.0
        {
            return None;
        }
        if self.stride.target().is_some() && !self.stride.holds(self.position, self.pathfinder) {
            if let Some(path) = &self.path {
                // Its map may be loading.
                self.pathfinder.step_pos(&path.current())?;
            }
            self.stride.end();
        }
        loop {
            let target = self.stride.target().or_else(|| self.set_off(reached))?;
            let Some((there, distance)) = self.way_to(&target) else {
                self.stride.end();
                return None;
            };
            let speed = self.follow.speed_towards(Some(target), self.profile, self.pathfinder).min(f32::MAX);
            let way = self.pathfinder.nearest_copy(target.map, there, self.position) - self.position;
            face(&mut self.follow, way);
            self.follow.bypass_change_detection().motion.distance += distance.min(speed * seconds);
            if distance > speed * seconds + Self::ON_THE_SPOT {
                self.position += way * (speed * seconds / distance);
                return None;
            }
            (self.position, seconds, reached) = (there, (seconds - distance / speed).max(0.0), Some(target));
            let origin = self.stride.origin();
            self.stride.end();
            if self.reach(origin, target) {
                let stops = stops.min(self.path.as_ref()?.remaining().len()).checked_sub(1)?;
                return Some(Turn { seconds, reached, stops });
            }
        }
    }

    /// The world position of a step, and how many tiles away it is.
    fn way_to(&self, step: &Step) -> Option<(Vec2, f32)> {
        let there = self.pathfinder.step_pos(step)?;
        Some((there, self.pathfinder.tiles_between(step.map, self.position, there)?))
    }

    /// Begins the next stride, if there is one to begin in this frame, and returns its target.
    fn set_off(&mut self, reached: Option<Step>) -> Option<Step> {
        let path = self.path.as_ref().filter(|path| !path.is_abandoned())?;
        let (current, next, is_new) = (path.current(), path.next(), path.steps_taken() == 0);
        if let Some((link, to)) = next.and_then(|next| Some((next.link?, next)))
            && self.follow.entered_link == Some(link)
        {
            self.follow.entered_link = None;
            (self.map, self.position) = (to.map, self.pathfinder.step_pos(&to)?);
            self.reach(Some(current), to);
            return None;
        }
        let (_, distance) = self.way_to(&current)?;
        let leads_back = |last: &Step| is_new && last.map == current.map && distance <= Stride::MAX_LENGTH;
        if !stands_on(current, self.position, self.pathfinder) {
            if let Some(last) = reached.filter(leads_back) {
                self.stride.begin(last, current);
                return Some(current);
            }
            // The unit has yet to be put on the start of a path that has only just come.
            if !(is_new && path.is_changed()) {
                self.path.as_mut()?.abandon();
            }
            return None;
        }
        if distance > Self::ON_THE_SPOT && (is_new || reached.is_none()) {
            self.stride.begin(current, current);
            return Some(current);
        }
        let next = next?;
        if self.follow.entered_link != next.link {
            self.follow.entered_link = next.link;
        }
        if let Some(link) = next.link {
            self.reports.push(Report::Link(LinkEntered { entity: self.unit, link, to: next }));
            return None;
        }
        self.stride.begin(current, next);
        Some(next)
    }

    /// Tells whether it has reported the tile.
    fn reach(&mut self, origin: Option<Step>, step: Step) -> bool {
        // A path that was planned during the stride starts here, and has nothing to advance.
        if let Some(path) =
            self.path.as_mut().filter(|path| path.next().is_some_and(|next| next.is_at(&step)))
        {
            path.advance();
        }
        let is_reported = self.follow.reports_tiles
            && origin.is_some_and(|origin| (origin.map, origin.cell) != (step.map, step.cell));
        let entered = TileEntered { entity: self.unit, map: step.map, cell: step.cell };
        self.reports.extend(is_reported.then_some(Report::Tile(entered)));
        is_reported
    }
}
