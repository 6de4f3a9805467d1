//! The tiles of a query's goals, with a k-d tree (Bentley, 1975) to find the near ones among many.

use std::{
    hash::{Hash, Hasher},
    ops::Deref,
    sync::{Arc, OnceLock},
};

use bevy::math::IVec2;

use crate::grid::{Area, Site};

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) struct Target {
    pub site: Site,
    /// The position of its goal among those that the game gave.
    pub goal: usize,
}

/// In the order of their goals, and those of one goal row by row. Clones share their memory.
#[derive(Clone, Debug, Default)]
pub(crate) enum Targets {
    #[default]
    None,
    One(Target),
    Many(Arc<ManyTargets>),
}

#[derive(Debug)]
pub(crate) struct ManyTargets {
    list: Vec<Target>,
    /// By map. Each slice has its median in the middle, by x and by y in turn. With it is the rectangle round all.
    tree: OnceLock<(Vec<Target>, Option<Area>)>,
}

const LEAF: usize = 8;

impl From<&[Target]> for Targets {
    #[inline]
    fn from(targets: &[Target]) -> Self {
        match *targets {
            [] => Self::None,
            [only] => Self::One(only),
            _ => Self::Many(Arc::new(ManyTargets { list: targets.to_vec(), tree: OnceLock::new() })),
        }
    }
}

impl Deref for Targets {
    type Target = [Target];

    #[inline]
    fn deref(&self) -> &[Target] {
        match self {
            Self::None => &[],
            Self::One(target) => std::slice::from_ref(target),
            Self::Many(many) => &many.list,
        }
    }
}

impl PartialEq for Targets {
    fn eq(&self, other: &Self) -> bool {
        std::ptr::eq(&**self, &**other) || **self == **other
    }
}

impl Eq for Targets {}

/// The first few tell most lists apart.
impl Hash for Targets {
    fn hash<H: Hasher>(&self, state: &mut H) {
        (self.len(), &self[..self.len().min(LEAF)]).hash(state);
    }
}

impl Targets {
    /// Whether they are the tiles of several goals.
    #[inline]
    pub fn has_choice(&self) -> bool {
        self.first().map(|target| target.goal) != self.last().map(|target| target.goal)
    }

    #[inline]
    pub fn of_goal(&self, goal: usize) -> &[Target] {
        &self[self.partition_point(|target| target.goal < goal)
            ..self.partition_point(|target| target.goal <= goal)]
    }

    /// With other targets for some goals, which come in order.
    pub fn with_changes(&self, changes: &[(usize, impl Deref<Target = [Target]>)]) -> Self {
        let (mut new, mut rest) = (Vec::with_capacity(self.len()), &**self);
        for (goal, targets) in changes {
            new.extend_from_slice(&rest[..rest.partition_point(|target| target.goal < *goal)]);
            new.extend_from_slice(targets);
            rest = &rest[rest.partition_point(|target| target.goal <= *goal)..];
        }
        new.extend_from_slice(rest);
        new[..].into()
    }

    /// Those that `old` lacks.
    pub fn new_since(&self, old: &Self) -> Vec<Target> {
        let (mut new, mut old) = (Vec::new(), old.chunk_by(|a, b| a.goal == b.goal).peekable());
        for targets in self.chunk_by(|a, b| a.goal == b.goal) {
            while old.next_if(|known| known[0].goal < targets[0].goal).is_some() {}
            if old.peek() != Some(&targets) {
                new.extend_from_slice(targets);
            }
        }
        new
    }

    /// Calls `each` with the targets on the map of `centre` that are within `radius` columns and rows of it.
    /// Returns how many were looked at.
    pub fn for_each_near(&self, centre: Site, radius: u32, each: impl FnMut(Target)) -> usize {
        self.for_each_where(centre, |gap| gap.abs().max_element() as u32 <= radius, each)
    }

    /// The same for those whose offset from `centre` is near enough, roughly the nearest first. `is_near` is
    /// also given the least offset of a rectangle, and may grow stricter.
    pub fn for_each_where(
        &self,
        centre: Site,
        is_near: impl Fn(IVec2) -> bool,
        each: impl FnMut(Target),
    ) -> usize {
        let (tree, bounds) = match self {
            Self::Many(many) => {
                let (tree, bounds) = many.tree.get_or_init(|| {
                    let mut tree = many.list.clone();
                    tree.sort_by_key(|target| target.site.map);
                    tree.chunk_by_mut(|a, b| a.site.map == b.site.map).for_each(|on_map| arrange(on_map, 0));
                    let bounds = tree.iter().map(|target| Area::point(target.site.point)).reduce(Area::union);
                    (tree, bounds)
                });
                (&tree[..], *bounds)
            }
            _ => (&**self, None),
        };
        let on_map = &tree[tree.partition_point(|target| target.site.map < centre.map)..];
        let on_map = &on_map[..on_map.partition_point(|target| target.site.map == centre.map)];
        let gap = bounds.map_or_default(|bounds| bounds.gap_from(centre.point));
        TreeWalk { centre: centre.point, is_near, each }.visit(on_map, 0, gap)
    }
}

fn arrange(targets: &mut [Target], axis: usize) {
    if targets.len() > LEAF {
        let key = |target: &Target| (target.site.point[axis], target.site.point[1 - axis], target.goal);
        let (low, _, high) = targets.select_nth_unstable_by_key(targets.len() / 2, key);
        arrange(low, 1 - axis);
        arrange(high, 1 - axis);
    }
}

struct TreeWalk<N, E> {
    centre: IVec2,
    is_near: N,
    each: E,
}

impl<N: Fn(IVec2) -> bool, E: FnMut(Target)> TreeWalk<N, E> {
    fn look(&mut self, target: Target) {
        if (self.is_near)(target.site.point - self.centre) {
            (self.each)(target);
        }
    }

    /// `gap` is the least offset that these can have.
    fn visit(&mut self, targets: &[Target], axis: usize, mut gap: IVec2) -> usize {
        if !(self.is_near)(gap) {
            return 0;
        } else if targets.len() <= LEAF {
            targets.iter().for_each(|&target| self.look(target));
            return targets.len();
        }
        let (low, median, high) =
            (&targets[..targets.len() / 2], targets[targets.len() / 2], &targets[targets.len() / 2 + 1..]);
        let to_split = median.site.point[axis] - self.centre[axis];
        let (near, far) = if to_split > 0 { (low, high) } else { (high, low) };
        let count = 1 + self.visit(near, 1 - axis, gap);
        self.look(median);
        gap[axis] = to_split;
        count + self.visit(far, 1 - axis, gap)
    }
}
