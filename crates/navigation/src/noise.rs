//! Smooth, seeded randomness over the plane.

use glam::{FloatExt, Vec2};

/// A number from 0 to 1 that depends only on the arguments.
#[inline]
pub fn scatter_hash(seed: u32, x: i32, z: i32) -> f32 {
    let mut bits = seed.wrapping_mul(0x9e37_79b9)
        ^ (x as u32).wrapping_mul(0x85eb_ca6b)
        ^ (z as u32).wrapping_mul(0xc2b2_ae35);
    bits = (bits ^ bits >> 15).wrapping_mul(0x2c1b_3c6d);
    bits = (bits ^ bits >> 12).wrapping_mul(0x297a_2d39);
    ((bits ^ bits >> 15) >> 8) as f32 / (1 << 24) as f32
}

/// Value noise from -1 to 1, with features about one unit wide.
pub fn noise(seed: u32, point: Vec2) -> f32 {
    let corner = point.floor();
    let within = point - corner;
    let blend = within * within * (3.0 - 2.0 * within);
    let at = |x, z| scatter_hash(seed, corner.x as i32 + x, corner.y as i32 + z);
    let row = |z| at(0, z).lerp(at(1, z), blend.x);
    row(0).lerp(row(1), blend.y) * 2.0 - 1.0
}
