//! Walks the units that take no notice of others.

use bevy::prelude::*;

use super::{
    FollowPath, LinkEntered, TileEntered, face,
    placing::Placing,
    reports::{Report, Reports},
};
use crate::{Occupant, Path, Pathfinder, Profile, Step, Stride};

pub(crate) fn follow_paths(
    time: Res<Time>,
    pathfinder: Pathfinder,
    mut units: Query<
        (Entity, &mut FollowPath, &mut Stride, Option<&mut Path>, Option<&Profile>, Option<&ChildOf>),
        Without<Occupant>,
    >,
    mut placing: Placing,
    mut reporter: Reports,
    mut commands: Commands,
) {
    let mut reports = Vec::new();
    for (unit, follow, stride, path, profile, parent) in &mut units {
        if path.is_some() || stride.target().is_some() {
            placing.shift(unit, parent, |position| {
                let mut walker = Walker {
                    unit,
                    follow,
                    stride,
                    path,
                    profile,
                    position,
                    pathfinder: &pathfinder,
                    reports: &mut reports,
                };
                walker.walk(time.delta_secs(), &mut commands);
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
    /// In the world.
    position: Vec2,
    pathfinder: &'a Pathfinder<'a, 'a>,
    reports: &'a mut Vec<Report>,
}

impl Walker<'_> {
    /// A unit this near to a step, in tiles, is on it. A parent's transform blurs positions so much.
    const ON_THE_SPOT: f32 = 1e-3;
    /// From farther off its line than this, in tiles, the way to a step may lead through a wall.
    const LEEWAY: f32 = 0.45;
    /// A little more than the distance from a tile's centre to its corner.
    const CORNER: f32 = 0.75;

    fn walk(&mut self, seconds: f32, commands: &mut Commands) {
        if seconds == 0.0 || self.follow.speed_towards(None, None, self.pathfinder) == 0.0 {
            return;
        }
        let mut seconds_left = seconds;
        while let Some(target) = self.stride.target().or_else(|| self.set_off()) {
            let Some((there, distance)) = self
                .way_to(&target)
                .filter(|&(_, distance)| distance <= Stride::MAX_LENGTH && !self.is_astray())
            else {
                return self.lose_way(commands);
            };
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
        }
    }

    /// The world position of a step, and how many tiles away it is.
    fn way_to(&self, step: &Step) -> Option<(Vec2, f32)> {
        let there = self.pathfinder.step_pos(step)?;
        Some((there, self.pathfinder.tiles_between(step.map, self.position, there)?))
    }

    /// Whether the game has put the unit off the line of its stride.
    fn is_astray(&self) -> bool {
        let off_line = || {
            let (origin, target) = (self.stride.origin()?, self.stride.target()?);
            let (from, to) = (self.pathfinder.step_pos(&origin)?, self.pathfinder.step_pos(&target)?);
            let apart = |a, b| self.pathfinder.tiles_between(target.map, a, b);
            // Measured in tiles, which need not be square on the screen.
            let (length, behind, ahead) =
                (apart(from, to)?, apart(from, self.position)?, apart(to, self.position)?);
            // A stride of no length brings the unit to the start of its path, from wherever it is.
            let along =
                (length > 0.0).then(|| 0.5 + (behind * behind - ahead * ahead) / (2.0 * length * length))?;
            apart(from.lerp(to, along.clamp(0.0, 1.0)), self.position)
        };
        off_line().is_some_and(|distance| distance > Self::LEEWAY)
    }

    /// Begins the next stride, if there is one to begin in this frame, and returns its target.
    fn set_off(&mut self) -> Option<Step> {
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
        if is_new && distance > Stride::MAX_LENGTH {
            self.position = here;
        } else if distance > Self::ON_THE_SPOT && (is_new || distance > Stride::MAX_LENGTH) {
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

    /// The unit is far from its stride, or its map is gone. Removing the path has it planned again.
    fn lose_way(&mut self, commands: &mut Commands) {
        self.stride.end();
        let starts_here = |path: &Path| {
            path.steps_taken() == 0
                && self.way_to(&path.current()).is_some_and(|(_, distance)| distance <= Self::CORNER)
        };
        if self.path.as_deref().is_some_and(|path| !starts_here(path)) {
            commands.entity(self.unit).try_remove::<Path>();
        }
    }
}
