//! Makes up the ground at any tile, the same each time that it is asked.

use bevy::prelude::*;

pub fn symbol(tile: IVec2) -> char {
    let point = tile.as_vec2();
    let rugged = 0.7 * noise(point / 9.0, 1) + 0.3 * noise(point / 3.5, 2);
    // The land is level round the origin, where the hero starts.
    let height = 0.5.lerp(rugged, (point.length() / 6.0).min(1.0));
    match (height, noise(point / 5.0, 3)) {
        (..0.33, _) => '~',
        (..0.38, _) => 's',
        (0.7.., _) => '^',
        (..0.45, 0.75..) => 'm',
        (_, 0.65..) => 'T',
        _ => '.',
    }
}

/// Random values from 0 to 1 at whole coordinates, blended smoothly in between.
fn noise(point: Vec2, seed: u64) -> f32 {
    let value = |x, y| {
        let corner = (point.floor().as_ivec2() + IVec2::new(x, y)).as_uvec2();
        let key = (u64::from(corner.x) << 32 | u64::from(corner.y)).wrapping_mul(0x9e37_79b9_7f4a_7c15);
        fastrand::Rng::with_seed(key ^ seed).f32()
    };
    let blend = point.fract_gl().map(|share| share * share * (3.0 - 2.0 * share));
    let row = |y| value(0, y).lerp(value(1, y), blend.x);
    row(0).lerp(row(1), blend.y)
}
