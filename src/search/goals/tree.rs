//! Finds the near ones among many points: a packed R-tree (Kamel and Faloutsos, "On Packing R-trees", 1993), in Z-order.

use bevy::math::IVec2;

use crate::grid::Area;

/// A leaf holds at most about so many points.
pub(super) const LEAF: usize = 8;

#[derive(Debug)]
pub(super) struct Tree {
    /// Each with its position among those that were given.
    points: Vec<(IVec2, u32)>,
    /// The rectangle round the points of each node. The root is 1, the children of n are 2n and 2n + 1, and the
    /// second half are the leaves.
    bounds: Vec<Area>,
}

/// Spreads 16 bits out over the even ones of 32.
fn spread(bits: u32) -> u32 {
    [(8, 0x00FF_00FF), (4, 0x0F0F_0F0F), (2, 0x3333_3333), (1, 0x5555_5555)]
        .into_iter()
        .fold(bits, |bits, (shift, mask)| (bits | bits << shift) & mask)
}

fn bounds_of(points: impl Iterator<Item = IVec2>) -> Area {
    points.map(Area::point).reduce(Area::union).unwrap_or(Area::point(IVec2::ZERO))
}

impl Tree {
    pub fn new(count: usize, point: impl Fn(usize) -> IVec2) -> Self {
        let all = bounds_of((0..count).map(&point));
        let offset = |point: IVec2| point.wrapping_sub(all.min).as_uvec2();
        let shift = offset(all.max).max_element().bit_width().saturating_sub(16);
        let key = |position: usize| {
            let offset = offset(point(position)) >> shift;
            u64::from(spread(offset.x) | spread(offset.y) << 1) << 32 | position as u64
        };
        let mut keys: Vec<u64> = (0..count).map(key).collect();
        keys.sort_unstable();
        let points = keys.into_iter().map(|key| (point(key as u32 as usize), key as u32)).collect();
        let leaves = (count / LEAF).next_power_of_two();
        let mut tree = Self { points, bounds: vec![all; 2 * leaves] };
        for node in (2..2 * leaves).rev() {
            tree.bounds[node] = match tree.leaf(node) {
                Some(points) => bounds_of(points.iter().map(|&(point, _)| point)),
                None => tree.bounds[2 * node].union(tree.bounds[2 * node + 1]),
            };
        }
        tree
    }

    fn leaf(&self, node: usize) -> Option<&[(IVec2, u32)]> {
        let leaves = self.bounds.len() / 2;
        let start = |leaf: usize| ((leaf as u64 * self.points.len() as u64) >> leaves.ilog2()) as usize;
        node.checked_sub(leaves).map(|leaf| &self.points[start(leaf)..start(leaf + 1)])
    }

    /// Calls `each` with the position of every point whose offset from `centre` is near enough, roughly the nearest
    /// first. `is_near` is also given the least offset of a rectangle, and may grow stricter. Returns how many points
    /// and rectangles were looked at.
    pub fn visit(
        &self,
        centre: IVec2,
        is_near: &impl Fn(IVec2) -> bool,
        each: &mut impl FnMut(usize),
    ) -> usize {
        self.visit_under(1, centre, is_near, each)
    }

    fn visit_under(
        &self,
        node: usize,
        centre: IVec2,
        is_near: &impl Fn(IVec2) -> bool,
        each: &mut impl FnMut(usize),
    ) -> usize {
        let gap = |node: usize| self.bounds[node].gap_from(centre);
        if !is_near(gap(node)) {
            return 1;
        } else if let Some(points) = self.leaf(node) {
            let near = points.iter().filter(|&&(point, _)| is_near(point - centre));
            near.for_each(|&(_, position)| each(position as usize));
            return points.len();
        }
        let [left, right] = [2 * node, 2 * node + 1].map(|child| gap(child).as_i64vec2().length_squared());
        let nearer = 2 * node + usize::from(right < left);
        1 + self.visit_under(nearer, centre, is_near, each)
            + self.visit_under(nearer ^ 1, centre, is_near, each)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn it_finds_just_the_near_points_and_looks_at_few_others() {
        let mut random = fastrand::Rng::with_seed(1);
        for (count, extent) in [(1, 5), (9, 5), (100, 30), (10_000, 500), (10_000, 1 << 24)] {
            let mut any = || IVec2::new(random.i32(-extent..extent), random.i32(-extent..extent));
            let points: Vec<IVec2> = (0..count).map(|_| any()).collect();
            let (tree, centre, mut found) =
                (Tree::new(count, |position| points[position]), any(), Vec::new());
            let is_near = |gap: IVec2| gap.abs().max_element() <= extent / 10 + 2;
            let looked_at = tree.visit(centre, &is_near, &mut |position| found.push(position));
            found.sort_unstable();
            let near: Vec<usize> =
                (0..count).filter(|&position| is_near(points[position] - centre)).collect();
            assert_eq!(found, near);
            assert!(looked_at <= 50 + count / 25, "{looked_at} of {count}");
        }
    }
}
