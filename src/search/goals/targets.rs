//! The tiles of a query's goals, with a k-d tree (Bentley, 1975) to find the near ones among many.

use std::{
    hash::{Hash, Hasher},
    ops::Deref,
    sync::{Arc, OnceLock},
};

use crate::grid::Site;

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
    /// By map. Each slice has its median in the middle, by x and by y in turn.
    tree: OnceLock<Vec<Target>>,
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
    /// `each` may lower the radius. Returns how many were looked at.
    pub fn for_each_near(
        &self,
        centre: Site,
        mut radius: u32,
        mut each: impl FnMut(Target, &mut u32),
    ) -> usize {
        let tree = match self {
            Self::Many(many) => many.tree.get_or_init(|| {
                let mut tree = many.list.clone();
                tree.sort_by_key(|target| target.site.map);
                tree.chunk_by_mut(|a, b| a.site.map == b.site.map).for_each(|on_map| arrange(on_map, 0));
                tree
            }),
            _ => &**self,
        };
        let on_map = &tree[tree.partition_point(|target| target.site.map < centre.map)..];
        visit(
            &on_map[..on_map.partition_point(|target| target.site.map == centre.map)],
            0,
            centre,
            &mut radius,
            &mut each,
        )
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

fn visit(
    targets: &[Target],
    axis: usize,
    centre: Site,
    radius: &mut u32,
    each: &mut impl FnMut(Target, &mut u32),
) -> usize {
    let mut look = |target: Target, radius: &mut u32| {
        if (target.site.point - centre.point).abs().max_element() as u32 <= *radius {
            each(target, radius);
        }
    };
    if targets.len() <= LEAF {
        targets.iter().for_each(|&target| look(target, radius));
        return targets.len();
    }
    let (low, median, high) =
        (&targets[..targets.len() / 2], targets[targets.len() / 2], &targets[targets.len() / 2 + 1..]);
    look(median, radius);
    let beyond = centre.point[axis] - median.site.point[axis];
    let (near, far) = if beyond < 0 { (low, high) } else { (high, low) };
    let count = 1 + visit(near, 1 - axis, centre, radius, each);
    count + if beyond.unsigned_abs() <= *radius { visit(far, 1 - axis, centre, radius, each) } else { 0 }
}
