//! The sample movement. It uses only the public API, so a game can replace it with its own.

use bevy::{math::Affine2, prelude::*};

use crate::{Cell, Path, Pathfinder, Profile, Step, Stride};

/// Moves the unit's `Transform` along its [`Path`], at an even speed, and stops exactly at the end.
///
/// It leaves z and rotation alone. If the game puts the unit elsewhere on the way, it is planned again
/// from there. If a new path starts far from the unit, the unit is put on its start.
#[derive(Component, Clone, Debug, PartialEq, Reflect)]
#[require(Transform, Stride)]
#[reflect(Component, Debug, PartialEq)]
pub struct FollowPath {
    /// Tiles a second. A diagonal is √2 tiles long.
    pub speed: f32,
    /// Holds the unit where it is. Its order stands.
    pub paused: bool,
    /// Divides the speed by the cost of the tile that is being entered.
    pub slowed_by_cost: bool,
    /// Fires [`TileEntered`] for each tile.
    pub reports_tiles: bool,
    heading: Option<Dir2>,
    /// The link that [`LinkEntered`] has been fired for.
    #[entities]
    entered_link: Option<Entity>,
}

impl FollowPath {
    /// Moves at `speed` tiles a second.
    pub fn new(speed: f32) -> Self {
        Self {
            speed,
            paused: false,
            slowed_by_cost: false,
            reports_tiles: false,
            heading: None,
            entered_link: None,
        }
    }

    /// Sets [`Self::slowed_by_cost`].
    pub fn slowed_by_cost(self) -> Self {
        Self { slowed_by_cost: true, ..self }
    }

    /// Sets [`Self::reports_tiles`].
    pub fn reporting_tiles(self) -> Self {
        Self { reports_tiles: true, ..self }
    }

    /// The direction in the world in which the unit is moving, or moved last.
    pub fn heading(&self) -> Option<Dir2> {
        self.heading
    }
}

/// A unit whose [`FollowPath`] [reports tiles](FollowPath::reports_tiles) has reached one.
#[derive(EntityEvent, Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub struct TileEntered {
    /// The unit.
    pub entity: Entity,
    /// The map that the tile is on.
    pub map: Entity,
    /// The tile.
    pub cell: Cell,
}

/// A unit with [`FollowPath`] stands at a [`Link`](crate::Link), and is put on its far end next frame.
///
/// To play an animation first, set [`FollowPath::paused`] in an observer, and clear it afterwards.
#[derive(EntityEvent, Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub struct LinkEntered {
    /// The unit.
    pub entity: Entity,
    /// The entity that has the link.
    pub link: Entity,
    /// Where it leads.
    pub to: Step,
}

pub(crate) fn plugin(app: &mut App) {
    app.register_type::<FollowPath>().add_observer(
        |removed: On<Remove, FollowPath>, mut strides: Query<&mut Stride>| {
            // Nobody would finish it.
            if let Ok(mut stride) = strides.get_mut(removed.entity) {
                stride.end();
            }
        },
    );
}

pub(crate) fn follow_paths(
    time: Res<Time>,
    pathfinder: Pathfinder,
    mut units: Query<(
        Entity,
        &mut FollowPath,
        &mut Stride,
        Option<&mut Path>,
        Option<&Profile>,
        Option<&ChildOf>,
    )>,
    mut transforms: ParamSet<(TransformHelper, Query<&mut Transform>)>,
    mut commands: Commands,
) {
    for (unit, follow, stride, path, profile, parent) in &mut units {
        if follow.paused || (path.is_none() && stride.target().is_none()) {
            continue;
        }
        if follow.speed.is_nan() || follow.speed < 0.0 {
            error_once!(
                "The FollowPath on {unit} has a speed of {}, so the unit stands still.",
                follow.speed
            );
        }
        let parent = parent
            .and_then(|parent| transforms.p0().compute_global_transform(parent.parent()).ok())
            .map(|parent| parent.affine());
        let mut transforms = transforms.p1();
        let Ok(mut transform) = transforms.get_mut(unit) else { continue };
        // The unit's z stays as it is, so its x and y move in this plane of the world.
        let plane = parent.map_or(Affine2::IDENTITY, |parent| {
            let origin = parent.transform_point3(Vec3::Z * transform.translation.z);
            Affine2::from_cols(parent.x_axis.truncate(), parent.y_axis.truncate(), origin.truncate())
        });
        let start = plane.transform_point2(transform.translation.truncate());
        let mut walker =
            Walker { unit, follow, stride, path, profile, position: start, pathfinder: &pathfinder };
        walker.walk(time.delta_secs(), &mut commands);
        let local = if parent.is_some() {
            plane.inverse().transform_point2(walker.position)
        } else {
            walker.position
        };
        if walker.position != start && local.is_finite() {
            transform.translation = local.extend(transform.translation.z);
        }
    }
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
}

impl Walker<'_> {
    /// A unit this near to a step, in tiles, is on it. A parent's transform blurs positions so much.
    const ON_THE_SPOT: f32 = 1e-3;

    fn walk(&mut self, seconds: f32, commands: &mut Commands) {
        let mut tiles_left = (self.follow.speed * seconds).max(0.0);
        if tiles_left == 0.0 {
            return;
        }
        while let Some(target) = self.stride.target().or_else(|| self.set_off(commands)) {
            let Some((there, distance)) =
                self.way_to(&target).filter(|&(_, distance)| distance <= Stride::MAX_LENGTH)
            else {
                return self.lose_way(commands);
            };
            let slowness = match self.follow.slowed_by_cost {
                true => self.pathfinder.at(target).with_profile(self.profile).cost().map_or(1.0, f32::from),
                false => 1.0,
            };
            if let Ok(heading) = Dir2::new(there - self.position)
                && self.follow.heading.is_none_or(|old| old.dot(*heading) < 0.9999)
            {
                self.follow.heading = Some(heading);
            }
            if distance * slowness > tiles_left + Self::ON_THE_SPOT {
                self.position += (there - self.position) * (tiles_left / (distance * slowness));
                return;
            }
            tiles_left = (tiles_left - distance * slowness).max(0.0);
            self.position = there;
            let origin = self.stride.origin();
            self.stride.end();
            self.reach(origin, target, commands);
        }
    }

    /// The world position of a step, and how many tiles away it is.
    fn way_to(&self, step: &Step) -> Option<(Vec2, f32)> {
        let there = self.pathfinder.step_pos(step)?;
        Some((there, self.pathfinder.tiles_between(step.map, self.position, there)?))
    }

    /// Begins the next stride, if there is one to begin in this frame, and returns its target.
    fn set_off(&mut self, commands: &mut Commands) -> Option<Step> {
        let path = self.path.as_ref()?;
        let (current, next, is_new) = (path.current(), path.next(), path.steps_taken() == 0);
        if let Some((link, to)) = next.and_then(|next| Some((next.link?, next)))
            && self.follow.entered_link == Some(link)
        {
            self.follow.entered_link = None;
            self.position = self.pathfinder.step_pos(&to)?;
            self.reach(Some(current), to, commands);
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
            commands.trigger(LinkEntered { entity: self.unit, link, to: next });
            return None;
        }
        self.stride.begin(current, next);
        Some(next)
    }

    fn reach(&mut self, origin: Option<Step>, step: Step, commands: &mut Commands) {
        // A path that was planned during the stride starts here, and has nothing to advance.
        if let Some(path) =
            self.path.as_mut().filter(|path| path.next().is_some_and(|next| next.is_at(&step)))
        {
            path.advance();
        }
        if self.follow.reports_tiles
            && origin.is_some_and(|origin| (origin.map, origin.cell) != (step.map, step.cell))
        {
            commands.trigger(TileEntered { entity: self.unit, map: step.map, cell: step.cell });
        }
    }

    /// The unit is far from its stride, or its map is gone. Removing the path has it planned again.
    fn lose_way(&mut self, commands: &mut Commands) {
        self.stride.end();
        let is_near = |path: &Path| {
            self.way_to(&path.current()).is_some_and(|(_, distance)| distance <= Stride::MAX_LENGTH)
        };
        if self.path.as_deref().is_some_and(|path| !is_near(path)) {
            commands.entity(self.unit).try_remove::<Path>();
        }
    }
}
