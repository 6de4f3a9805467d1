//! Walks the units that take no notice of others.

use bevy::prelude::*;

use super::{
    FollowPath, LinkEntered, TileEntered, face,
    placing::Placing,
    reports::{Report, Reports},
};
use crate::{Occupant, Path, PathRequest, Pathfinder, Profile, Step, Stride};

pub(crate) fn follow_paths(
    time: Res<Time>,
    pathfinder: Pathfinder,
    mut units: Query<
        (
            Entity,
            &mut FollowPath,
            &mut Stride,
            Option<&mut Path>,
            Option<&Profile>,
            Option<&ChildOf>,
            Has<PathRequest>,
        ),
        Without<Occupant>,
    >,
    mut placing: Placing,
    mut reporter: Reports,
) {
    let mut reports = Vec::new();
    for (unit, follow, stride, path, profile, parent, has_request) in &mut units {
        if path.is_some() || stride.target().is_some() {
            placing.shift(unit, parent, |position| {
                let mut walker = Walker {
                    unit,
                    follow,
                    stride,
                    path,
                    profile,
                    has_request,
                    position,
                    pathfinder: &pathfinder,
                    reports: &mut reports,
                };
                walker.walk(time.delta_secs());
                walker.position
            });
        }
    }
    reporter.fire(reports);
}

/// One unit during one frame's walk.
struct Walker<'a> {
    unit: Entity,
    follow: Mut<'a, FollowPath>,
    stride: Mut<'a, Stride>,
    path: Option<Mut<'a, Path>>,
    profile: Option<&'a Profile>,
    has_request: bool,
    /// In the world.
    position: Vec2,
    pathfinder: &'a Pathfinder<'a, 'a>,
    reports: &'a mut Vec<Report>,
}

impl Walker<'_> {
    /// A unit this near to a step, in tiles, is on it. A parent's transform blurs positions so much.
    const ON_THE_SPOT: f32 = 1e-3;

    fn walk(&mut self, seconds: f32) {
        if seconds == 0.0 || self.follow.speed_towards(None, None, self.pathfinder) == 0.0 {
            return;
        }
        if self.stride.target().is_some() && !self.stride.holds(self.position, self.pathfinder) {
            self.stride.end();
        }
        let (mut seconds_left, mut reached) = (seconds, None);
        while let Some(target) = self.stride.target().or_else(|| self.set_off(reached)) {
            let Some((there, distance)) = self.way_to(&target) else { return self.stride.end() };
            let speed = self.follow.speed_towards(Some(target), self.profile, self.pathfinder).min(f32::MAX);
            face(&mut self.follow, there - self.position);
            if distance > speed * seconds_left + Self::ON_THE_SPOT {
                self.position += (there - self.position) * (speed * seconds_left / distance);
                return;
            }
            seconds_left = (seconds_left - distance / speed).max(0.0);
            self.position = there;
            let origin = self.stride.origin();
            self.stride.end();
            self.reach(origin, target);
            reached = Some(target);
        }
    }

    /// The world position of a step, and how many tiles away it is.
    fn way_to(&self, step: &Step) -> Option<(Vec2, f32)> {
        let there = self.pathfinder.step_pos(step)?;
        Some((there, self.pathfinder.tiles_between(step.map, self.position, there)?))
    }

    /// Begins the next stride, if there is one to begin in this frame, and returns its target.
    fn set_off(&mut self, reached: Option<Step>) -> Option<Step> {
        let path = self.path.as_ref()?;
        let (current, next, is_new) = (path.current(), path.next(), path.steps_taken() == 0);
        if let Some((link, to)) = next.and_then(|next| Some((next.link?, next)))
            && self.follow.entered_link == Some(link)
        {
            self.follow.entered_link = None;
            self.position = self.pathfinder.step_pos(&to)?;
            self.reach(Some(current), to);
            return None;
        }
        let (here, distance) = self.way_to(&current)?;
        let leads_back = |last: &Step| is_new && last.map == current.map && distance <= Stride::MAX_LENGTH;
        if distance > Stride::WITHIN_TILE {
            if let Some(last) = reached.filter(leads_back) {
                self.stride.begin(last, current);
                return Some(current);
            }
            // An older answer is from before the game moved the unit.
            if !is_new || self.has_request && !path.is_changed() {
                self.path.as_mut()?.abandon();
                return None;
            }
            self.position = here;
        } else if distance > Self::ON_THE_SPOT && (is_new || reached.is_none()) {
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

    fn reach(&mut self, origin: Option<Step>, step: Step) {
        // A path that was planned during the stride starts here, and has nothing to advance.
        if let Some(path) =
            self.path.as_mut().filter(|path| path.next().is_some_and(|next| next.is_at(&step)))
        {
            path.advance();
        }
        if self.follow.reports_tiles
            && origin.is_some_and(|origin| (origin.map, origin.cell) != (step.map, step.cell))
        {
            self.reports.push(Report::Tile(TileEntered {
                entity: self.unit,
                map: step.map,
                cell: step.cell,
            }));
        }
    }
}
