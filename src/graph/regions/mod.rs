//! Which tiles can reach each other, known without a search: the connected components of a grid.
//!
//! Tiles are labelled chunk by chunk, and a small graph joins the labels. An edit relabels only the
//! chunks that it touches, and the graph is solved again only if it came out different.

mod labels;

use bevy::math::IVec2;
use prefetch_index::prefetch_index;
use smallvec::SmallVec;

use self::labels::{CHUNK, Labels, label_tiles, root, unite};
use super::tiles::Grid;
use crate::grid::{Area, DirSet, Topology};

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
    labels: Labels,
    /// The region of each label.
    regions: SmallVec<RegionId, 4>,
    seams: SmallVec<Seam, 2>,
}

#[derive(Clone)]
pub(crate) struct Regions {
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
            chunks: vec![Chunk::default(); layout.count() as usize],
            layout,
            stale: Vec::new(),
            drops: Vec::new(),
        }
    }

    /// The region of an open tile inside the grid.
    #[inline]
    pub fn at(&self, grid: &Grid, point: IVec2) -> Option<RegionId> {
        (grid.area.contains(point) && grid.is_open(grid.index(point))).then_some(())?;
        let (chunk, label) = self.label(grid, point);
        Some(self.chunks[chunk].regions[usize::from(label)])
    }

    #[inline]
    pub fn prefetch(&self, grid: &Grid, point: IVec2) {
        prefetch_index(&self.chunks, self.layout.offset_of(chunk_of(grid, point)));
    }

    /// The position of an open tile's chunk, and its label there.
    #[inline]
    fn label(&self, grid: &Grid, point: IVec2) -> (usize, u8) {
        let chunk = self.layout.offset_of(chunk_of(grid, point));
        (chunk, self.chunks[chunk].labels.at(point - grid.area.min))
    }

    pub fn has_drops(&self) -> bool {
        !self.drops.is_empty()
    }

    /// The regions that one-way steps lead to from `region`.
    pub fn drops_from(&self, region: RegionId) -> impl Iterator<Item = RegionId> {
        let first = self.drops.partition_point(|drop| drop.0 < region);
        self.drops[first..].iter().take_while(move |drop| drop.0 == region).map(|drop| drop.1)
    }

    /// Notes that tiles in `area` were opened, blocked or fenced. Call [`Self::settle`] after.
    pub fn invalidate(&mut self, grid: &Grid, area: Area) {
        self.stale.extend(chunks_of(grid, grid.around(area, 1)));
    }

    /// Brings the regions up to date with the grid.
    pub fn settle(&mut self, grid: &Grid) {
        let mut stale = std::mem::take(&mut self.stale);
        sort_unique(&mut stale);
        let mut graph_changed = false;
        let is_whole = stale.len() == self.chunks.len();
        for position in 0..stale.len() {
            let (tiles, chunk) =
                (tiles_of(grid, stale[position]), &mut self.chunks[self.layout.offset_of(stale[position])]);
            let (labels, count) = label_tiles(grid, tiles);
            let old = std::mem::replace(&mut chunk.labels, labels);
            graph_changed |= chunk.regions.len() != count;
            chunk.regions.resize(count, 0);
            // The seams of the chunks around it name the labels on its rim.
            let differs = |point| old.at(point - tiles.min) != chunk.labels.at(point - tiles.min);
            if !is_whole && old != chunk.labels && tiles.rim().any(differs) {
                let around = Area::point(stale[position]).grown(1).points();
                stale.extend(around.filter(|&other| self.layout.contains(other)));
            }
            if !is_whole && old != chunk.labels {
                let across_seam = grid.rules.wrap.images_in(tiles.grown(1), grid.area).skip(1);
                stale.extend(across_seam.flat_map(|area| chunks_of(grid, area)));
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

    /// Lists the steps that leave the labels of one chunk, and tells whether they changed.
    fn find_seams(&mut self, grid: &Grid, chunk: IVec2) -> bool {
        let tiles = tiles_of(grid, chunk);
        let own = self.layout.offset_of(chunk);
        let connecting = grid.connecting_dirs();
        let mut seams = SmallVec::<Seam, 2>::new();
        let mut look = |area: Area, dirs: DirSet| {
            for point in area.points() {
                let index = grid.index(point);
                if !grid.is_open(index) {
                    continue;
                }
                let ((_, label), entrances) = (self.label(grid, point), grid.entrances(index));
                for dir in grid.moves(index) & connecting & dirs {
                    let (to_chunk, to_label) = self.label(grid, grid.rules.wrap.fold(point + dir.offset()));
                    let seam =
                        Seam { to_chunk: to_chunk as u32, to_label, label, two_way: entrances.has(dir) };
                    let is_listed_here = (to_chunk, to_label) > (own, label) || !seam.two_way;
                    if is_listed_here && !seams.iter().rev().any(|known| *known == seam) {
                        seams.push(seam);
                    }
                }
            }
        };
        if !grid.is_two_way || !grid.rules.wrap.is_none() {
            look(tiles, DirSet::ALL);
        } else {
            // Every step is two-way, and is listed by the earlier of its chunks.
            look(Area { min: tiles.min.with_y(tiles.max.y), ..tiles }, DirSet::heading(|to| to.y > 0));
            look(Area { min: tiles.min.with_x(tiles.max.x), ..tiles }, DirSet::heading(|to| to.x > 0));
        }
        seams.sort_unstable();
        let known = &mut self.chunks[own].seams;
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
                    unite(&mut parents, from, to);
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
        let images = grid.rules.wrap.shifts().map(|shift| target + shift);
        images.map(|image| self.scan_around(grid, image, &wanted, best, &mut found)).sum()
    }

    fn scan_around(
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
            for chunk in Area::point(centre).grown(radius).rim().filter(|&chunk| self.layout.contains(chunk))
            {
                let tiles = tiles_of(grid, chunk);
                tiles_read += 1;
                if tiles.gap_from(target).as_i64vec2().length_squared() as u64 / shrink > *best {
                    continue;
                }
                ring_in_range = true;
                let regions = &self.chunks[self.layout.offset_of(chunk)].regions;
                if !regions.iter().any(|&region| wanted(region)) {
                    continue;
                }
                // A tile that is nearer than the best lies within this many columns and rows.
                let near = Area::point(target).grown(best.saturating_mul(shrink).isqrt().min(1 << 29) as i32);
                for point in tiles.overlap(near).into_iter().flat_map(Area::points) {
                    tiles_read += 1;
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
            chunk.labels.bytes()
                + usize::from(chunk.regions.spilled()) * chunk.regions.capacity() * size_of::<RegionId>()
                + usize::from(chunk.seams.spilled()) * chunk.seams.capacity() * size_of::<Seam>()
        };
        size_of_val(&*self.chunks) + self.chunks.iter().map(spilled).sum::<usize>()
    }
}

#[inline]
fn chunk_of(grid: &Grid, point: IVec2) -> IVec2 {
    (point - grid.area.min) >> CHUNK.ilog2()
}

fn chunks_of(grid: &Grid, area: Area) -> impl Iterator<Item = IVec2> + use<> {
    Area::spanning(chunk_of(grid, area.min), chunk_of(grid, area.max)).points()
}

fn tiles_of(grid: &Grid, chunk: IVec2) -> Area {
    let min = grid.area.min + chunk * CHUNK;
    Area { min, max: (min + CHUNK - 1).min(grid.area.max) }
}

fn sort_unique(chunks: &mut Vec<IVec2>) {
    chunks.sort_unstable_by_key(|chunk| (chunk.y, chunk.x));
    chunks.dedup();
}
