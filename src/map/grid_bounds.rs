//! Chooses the rectangles that a map's grids cover, so that memory follows what is loaded.

use crate::grid::Area;

/// The most tiles in one rectangle: 8,192 squared.
pub(crate) const MOST_TILES: u64 = 1 << 26;

/// Rectangles that cover `layers` and do not touch each other.
///
/// Those of `old` are kept for as long as they serve. One that has to move gets room to spare, so
/// that a streamed world is not rebuilt for every chunk.
pub(super) fn cover(layers: impl Iterator<Item = Area>, old: &[Area]) -> Vec<Area> {
    let clusters = merge_touching(layers);
    let is_well_used = |bounds: &&Area| {
        let used: u64 =
            clusters.iter().filter(|&&cluster| bounds.covers(cluster)).map(|cluster| cluster.count()).sum();
        bounds.count() <= 4 * used
    };
    merge_touching(clusters.iter().map(|&cluster| {
        let kept = old.iter().filter(|bounds| bounds.covers(cluster)).find(is_well_used);
        let has_moved = old.iter().any(|bounds| bounds.overlap(cluster).is_some());
        let room = cluster.size() / 4 * i32::from(has_moved && cluster.count() <= MOST_TILES / 4);
        kept.copied().unwrap_or(Area { min: cluster.min - room, max: cluster.max + room })
    }))
}

fn merge_touching(areas: impl Iterator<Item = Area>) -> Vec<Area> {
    let mut merged: Vec<Area> = Vec::new();
    for mut area in areas {
        while let Some(position) = merged.iter().position(|other| other.overlap(area.grown(1)).is_some()) {
            area = area.union(merged.swap_remove(position));
        }
        merged.push(area);
    }
    merged
}
