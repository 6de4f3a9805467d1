//! Which tiles can reach each other, known without a search.
//!
//! Tiles are labelled chunk by chunk, and a small graph joins the labels. An edit relabels only the
//! chunks that it touches, and the graph is solved again only if it came out different.

use bevy::math::IVec2;
use smallvec::SmallVec;

use super::{Area, DirSet, Grid, Topology};

/// A chunk has at most 256 tiles, so that a label fits in a byte.
const CHUNK: i32 = 16;

/// Names a set of tiles that two-way steps join. Any edit may rename it.
pub(crate) type RegionId = u32;

/// A step between two labels.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
struct Seam {
    to_chunk: u32,
    to_label: u8,
    label: u8,
    two_way: bool,
}

#[derive(Clone, Default)]
struct Chunk {
    /// The region of each label.
    regions: SmallVec<[RegionId; 4]>,
    seams: SmallVec<[Seam; 2]>,
}

#[derive(Clone)]
pub(crate) struct Regions {
    labels: Vec<u8>,
    chunks: Vec<Chunk>,
    /// The coordinates of all chunks.
    layout: Area,
    stale: Vec<IVec2>,
    /// The pairs of regions that a one-way step leads between, sorted.
    drops: Vec<(RegionId, RegionId)>,
}

impl Regions {
    /// The regions of a grid in which every tile is blocked.
    pub fn new(grid: &Grid) -> Self {
        let layout = Area::spanning(IVec2::ZERO, chunk_of(grid, grid.area.max));
        Self {
            labels: vec![0; grid.len()],
            chunks: vec![Chunk::default(); layout.count() as usize],
            layout,
            stale: Vec::new(),
            drops: Vec::new(),
        }
    }

    /// The region of an open tile inside the grid.
    #[inline]
    pub fn at(&self, grid: &Grid, point: IVec2) -> Option<RegionId> {
        let index = grid.index_of(point).filter(|&index| grid.is_open(index))?;
        let chunk = &self.chunks[self.layout.offset_of(chunk_of(grid, point))];
        Some(chunk.regions[self.labels[index as usize] as usize])
    }

    /// The regions that one-way steps lead to from `region`.
    pub fn drops_from(&self, region: RegionId) -> impl Iterator<Item = RegionId> {
        let first = self.drops.partition_point(|drop| drop.0 < region);
        self.drops[first..].iter().take_while(move |drop| drop.0 == region).map(|drop| drop.1)
    }

    /// Notes that tiles in `area` were opened, blocked or fenced. Call [`Self::settle`] after.
    pub fn invalidate(&mut self, grid: &Grid, area: Area) {
        let touched = grid.around(area, 1);
        let chunks = Area::spanning(chunk_of(grid, touched.min), chunk_of(grid, touched.max));
        self.stale.extend(chunks.points());
    }

    /// Brings the regions up to date with the grid.
    pub fn settle(&mut self, grid: &Grid) {
        let mut stale = std::mem::take(&mut self.stale);
        sort_unique(&mut stale);
        let mut graph_changed = false;
        let is_whole = stale.len() == self.chunks.len();
        for position in 0..stale.len() {
            let (chunk, rim) = (stale[position], (!is_whole).then(|| self.rim(grid, stale[position])));
            graph_changed |= self.relabel(grid, chunk);
            // The seams of the chunks around it name the labels on its rim.
            if rim.is_some_and(|rim| rim != self.rim(grid, chunk)) {
                stale.extend(
                    Area::point(chunk).grown(1).points().filter(|&other| self.layout.contains(other)),
                );
            }
        }
        sort_unique(&mut stale);
        for chunk in stale {
            graph_changed |= self.find_seams(grid, chunk);
        }
        if graph_changed {
            self.join_labels();
        }
    }

    fn rim(&self, grid: &Grid, chunk: IVec2) -> [[u8; 4]; CHUNK as usize] {
        let Area { min, max } = tiles_of(grid, chunk);
        std::array::from_fn(|step| {
            let along = (min + step as i32).min(max);
            [along.with_x(min.x), along.with_x(max.x), along.with_y(min.y), along.with_y(max.y)]
                .map(|point| self.labels[grid.index(point) as usize])
        })
    }

    /// Labels one chunk by union-find, row by row, and tells whether its number of labels changed.
    fn relabel(&mut self, grid: &Grid, chunk: IVec2) -> bool {
        let tiles = tiles_of(grid, chunk);
        let (width, connecting) = (tiles.size().x, grid.rules.connecting_dirs());
        let heading = |test: fn(IVec2) -> bool| {
            DirSet::ALL.into_iter().filter(|dir| test(dir.offset())).collect::<DirSet>()
        };
        let [west, east, south] = [heading(|to| to.x < 0), heading(|to| to.x > 0), heading(|to| to.y < 0)];
        let earlier = connecting & (south | heading(|to| to == IVec2::NEG_X));
        let open_tiles = || {
            let rows = (0..).zip(grid.rows(tiles));
            rows.flat_map(|(y, row)| (0..).zip(row).map(move |(x, index)| (x, y, index)))
                .filter(|&(.., index)| grid.is_open(index))
        };
        let mut parents = [0; (CHUNK * CHUNK) as usize];
        open_tiles().for_each(|(x, y, index)| {
            let outside = [(x == 0, west), (x == width - 1, east), (y == 0, south)]
                .into_iter()
                .fold(0, |all, (is_rim, dirs)| all | (dirs.0 * u8::from(is_rim)));
            let slot = (y * CHUNK + x) as u32;
            let mut own_root = slot;
            parents[slot as usize] = slot;
            for dir in (grid.moves(index) & grid.entrances(index) & earlier).without(DirSet(outside)) {
                let other =
                    root(&mut parents, slot.wrapping_add_signed(dir.offset().dot(IVec2::new(1, CHUNK))));
                parents[own_root.max(other) as usize] = own_root.min(other);
                own_root = own_root.min(other);
            }
        });
        // A parent comes before its children, so it has been given its label by then.
        let (mut count, mut labels) = (0, [0; (CHUNK * CHUNK) as usize]);
        open_tiles().for_each(|(x, y, index)| {
            let slot = (y * CHUNK + x) as usize;
            let is_root = parents[slot] as usize == slot;
            labels[slot] = if is_root { count as u8 } else { labels[parents[slot] as usize] };
            self.labels[index as usize] = labels[slot];
            count += usize::from(is_root);
        });
        let regions = &mut self.chunks[self.layout.offset_of(chunk)].regions;
        let changed = regions.len() != count;
        regions.resize(count, 0);
        changed
    }

    /// Lists the steps that leave the labels of one chunk, and tells whether they changed.
    fn find_seams(&mut self, grid: &Grid, chunk: IVec2) -> bool {
        let tiles = tiles_of(grid, chunk);
        let own = self.layout.offset_of(chunk) as u32;
        let connecting = grid.rules.connecting_dirs();
        let mut seams = SmallVec::<[Seam; 2]>::new();
        for y in tiles.min.y..=tiles.max.y {
            // Without fences, steps between labels cross the rim. Those across the bottom are
            // two-way, and so listed by the chunk below.
            let whole_row = grid.has_fences() || y == tiles.max.y;
            let skip = if whole_row { 1 } else { (tiles.size().x - 1).max(1) };
            for x in (tiles.min.x..=tiles.max.x).step_by(skip as usize) {
                let (point, index) = (IVec2::new(x, y), grid.index(IVec2::new(x, y)));
                if !grid.is_open(index) {
                    continue;
                }
                let (label, entrances) = (self.labels[index as usize], grid.entrances(index));
                for dir in grid.moves(index) & connecting {
                    let to_chunk = self.layout.offset_of(chunk_of(grid, point + dir.offset())) as u32;
                    let two_way = entrances.has(dir);
                    if to_chunk > own || !two_way {
                        let to_label = self.labels[grid.neighbour(index, dir) as usize];
                        let seam = Seam { to_chunk, to_label, label, two_way };
                        if !seams.contains(&seam) {
                            seams.push(seam);
                        }
                    }
                }
            }
        }
        seams.sort_unstable();
        let known = &mut self.chunks[own as usize].seams;
        let changed = *known != seams;
        *known = seams;
        changed
    }

    /// Solves the graph of labels by union-find.
    fn join_labels(&mut self) {
        let mut total = 0;
        let firsts: Vec<u32> = self
            .chunks
            .iter()
            .map(|chunk| {
                let first = total;
                total += chunk.regions.len() as u32;
                first
            })
            .collect();
        let mut parents: Vec<u32> = (0..total).collect();
        self.drops.clear();
        for (chunk, first) in self.chunks.iter().zip(&firsts) {
            for seam in &chunk.seams {
                let from = first + u32::from(seam.label);
                let to = firsts[seam.to_chunk as usize] + u32::from(seam.to_label);
                if seam.two_way {
                    let (a, b) = (root(&mut parents, from), root(&mut parents, to));
                    parents[a.max(b) as usize] = a.min(b);
                } else {
                    self.drops.push((from, to));
                }
            }
        }
        for (chunk, &first) in self.chunks.iter_mut().zip(&firsts) {
            for (label, region) in (first..).zip(&mut chunk.regions) {
                *region = root(&mut parents, label);
            }
        }
        for (from, to) in &mut self.drops {
            (*from, *to) = (root(&mut parents, *from), root(&mut parents, *to));
        }
        self.drops.retain(|(from, to)| from != to);
        self.drops.sort_unstable();
        self.drops.dedup();
    }

    /// Calls `found` with tiles of `wanted` regions and their squared distances from `target`, for
    /// as long as they get no farther than `best`. Returns the number of tiles read.
    pub fn scan_nearest(
        &self,
        grid: &Grid,
        target: IVec2,
        wanted: impl Fn(RegionId) -> bool,
        best: &mut u64,
        mut found: impl FnMut(IVec2, u64),
    ) -> u32 {
        let topology = grid.rules.topology;
        let centre = chunk_of(grid, target + grid.area.gap_from(target));
        // On hexes the nearest point of a rectangle can be up to half as far, squared, as its gap.
        let shrink = if topology == Topology::Hex { 2 } else { 1 };
        let mut tiles_read = 0;
        for radius in 0..self.layout.size().max_element() {
            let mut ring_in_range = false;
            for chunk in ring(centre, radius).filter(|&chunk| self.layout.contains(chunk)) {
                let tiles = tiles_of(grid, chunk);
                if tiles.gap_from(target).as_i64vec2().length_squared() as u64 / shrink > *best {
                    continue;
                }
                ring_in_range = true;
                let regions = &self.chunks[self.layout.offset_of(chunk)].regions;
                if !regions.iter().any(|&region| wanted(region)) {
                    continue;
                }
                tiles_read += tiles.count() as u32;
                for point in tiles.points() {
                    let distance = topology.length_squared(point - target);
                    if distance <= *best && self.at(grid, point).is_some_and(&wanted) {
                        *best = distance;
                        found(point, distance);
                    }
                }
            }
            if !ring_in_range {
                break;
            }
        }
        tiles_read
    }

    pub fn bytes(&self) -> usize {
        let spilled = |chunk: &Chunk| {
            usize::from(chunk.regions.spilled()) * chunk.regions.capacity() * size_of::<RegionId>()
                + usize::from(chunk.seams.spilled()) * chunk.seams.capacity() * size_of::<Seam>()
        };
        self.labels.len() + size_of_val(&*self.chunks) + self.chunks.iter().map(spilled).sum::<usize>()
    }
}

#[inline]
fn chunk_of(grid: &Grid, point: IVec2) -> IVec2 {
    (point - grid.area.min) >> CHUNK.ilog2()
}

fn tiles_of(grid: &Grid, chunk: IVec2) -> Area {
    let min = grid.area.min + chunk * CHUNK;
    Area { min, max: (min + CHUNK - 1).min(grid.area.max) }
}

/// The outline of the square that reaches `radius` from `centre`.
fn ring(centre: IVec2, radius: i32) -> impl Iterator<Item = IVec2> {
    (-radius..=radius).flat_map(move |y| {
        let skip = if y.abs() == radius { 1 } else { 2 * radius as usize };
        (-radius..=radius).step_by(skip).map(move |x| centre + IVec2::new(x, y))
    })
}

fn sort_unique(chunks: &mut Vec<IVec2>) {
    chunks.sort_unstable_by_key(|chunk| (chunk.y, chunk.x));
    chunks.dedup();
}

#[inline]
fn root(parents: &mut [u32], mut label: u32) -> u32 {
    while parents[label as usize] != label {
        parents[label as usize] = parents[parents[label as usize] as usize];
        label = parents[label as usize];
    }
    label
}
