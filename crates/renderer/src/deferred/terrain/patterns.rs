//! The built-in textures, which are computed, and tile: grass, earth, sand and rock, and plain noise.

use std::sync::LazyLock;

use glam::{FloatExt, IVec2, Vec2, Vec3, Vec4};
use image::{Rgba, RgbaImage};
use itertools::iproduct;
use navigation::scatter_hash;
use wgpu::TextureView;

use crate::{Gpu, texture};

const SIDE: u32 = 256;

/// A layer's pattern is linear, and about this on average.
pub(super) const PATTERN_MEAN: f32 = 0.5;

static IMAGES: LazyLock<[RgbaImage; 5]> =
    LazyLock::new(|| [grass, earth, sand, rock, plain_noise].map(paint));

pub(in crate::deferred) struct Patterns {
    pub(super) layers: [TextureView; 4],
    pub(in crate::deferred) noise: TextureView,
}

impl Patterns {
    pub(in crate::deferred) fn new(gpu: &Gpu) -> Self {
        let [layers @ .., noise] =
            IMAGES.each_ref().map(|it| texture::from_image(gpu, it, texture::COLOR));
        Self { layers, noise }
    }
}

/// Each pattern takes a point from 0 to 1.
fn paint(pattern: fn(Vec2) -> Vec4) -> RgbaImage {
    RgbaImage::from_fn(SIDE, SIDE, |x, y| {
        let texel = pattern(Vec2::new(x as f32, y as f32) / SIDE as f32);
        Rgba((texel * 255.0).round().to_array().map(|channel| channel as u8))
    })
}

fn shade(change: Vec3) -> Vec4 {
    ((1.0 + change) * PATTERN_MEAN).extend(1.0)
}

fn grass(at: Vec2) -> Vec4 {
    let (to_tuft, _, tuft) = cells(1, at, 26);
    let tufts = (0.45 - to_tuft) * 0.3 * tuft;
    let blades = fractal(2, at, IVec2::splat(64), 2) * 0.2;
    let dryness = fractal(3, at, IVec2::splat(6), 3);
    shade(Vec3::splat(tufts + blades) + Vec3::new(0.3, 0.12, 0.0) * dryness)
}

fn earth(at: Vec2) -> Vec4 {
    let (to_pebble, _, pebble) = cells(4, at, 18);
    let inside = ((pebble.powi(4) * 0.42 - to_pebble) * 14.0).clamp(-1.0, 1.0);
    let stone = inside.max(0.0) * 0.45 - (1.0 - inside.abs()) * 0.2 * pebble;
    shade(
        Vec3::splat(fractal(5, at, IVec2::splat(5), 5) * 0.3) + Vec3::new(-0.3, -0.1, 0.35) * stone,
    )
}

fn sand(at: Vec2) -> Vec4 {
    shade(Vec3::splat(
        fractal(6, at, IVec2::new(5, 18), 2) * 0.14 + fractal(7, at, IVec2::splat(96), 1) * 0.1,
    ))
}

/// Its rows are level, and show as strata.
fn rock(at: Vec2) -> Vec4 {
    let warped = at + Vec2::from([8, 9].map(|seed| fractal(seed, at, IVec2::splat(6), 3))) * 0.07;
    let (nearest, next, slab) = cells(10, warped * Vec2::new(2.0, 1.0), 4);
    let crack = (1.0 - (next - nearest) * 9.0).max(0.0);
    let strata = fractal(11, warped, IVec2::new(3, 16), 4);
    shade(
        Vec3::splat((slab - 0.5) * 0.3 - crack * slab * 0.3 - 0.1)
            + Vec3::new(0.4, 0.34, 0.26) * strata,
    )
}

fn plain_noise(at: Vec2) -> Vec4 {
    let height = |offset: Vec2| fractal(12, at + offset / SIDE as f32, IVec2::splat(6), 4);
    let slope = Vec2::from(Vec2::AXES.map(|axis| height(axis) - height(-axis))) * 3.0;
    let other = fractal(13, at, IVec2::splat(9), 4);
    Vec4::new(height(Vec2::ZERO), slope.x, slope.y, other) * 0.5 + 0.5
}

fn hash(seed: u32, cell: IVec2, period: IVec2) -> f32 {
    let cell = cell.rem_euclid(period);
    scatter_hash(seed, cell.x, cell.y)
}

/// Octaves of value noise, from -1 to 1. The first has `period` features across and down.
fn fractal(seed: u32, at: Vec2, period: IVec2, octaves: u32) -> f32 {
    let octave = |number: u32| {
        let period = period << number;
        let point = at * period.as_vec2() + 0.37 * number as f32;
        let within = point.fract_gl();
        let blend = within * within * (3.0 - 2.0 * within);
        let corner =
            |x, y| hash(seed * 8 + number, point.floor().as_ivec2() + IVec2::new(x, y), period);
        let row = |y| corner(0, y).lerp(corner(1, y), blend.x);
        (row(0).lerp(row(1), blend.y) - 0.5) / (1 << number) as f32
    };
    (0..octaves).map(octave).sum()
}

/// Worley's noise: the distances to the two nearest of some scattered points, and a number for the nearest.
fn cells(seed: u32, at: Vec2, period: i32) -> (f32, f32, f32) {
    let point = at * period as f32;
    let mut found = (f32::MAX, f32::MAX, 0.0);
    for (x, y) in iproduct!(-1..=1, -1..=1) {
        let cell = point.floor().as_ivec2() + IVec2::new(x, y);
        let [across, down, number] =
            [0, 1, 2].map(|part| hash(seed * 8 + part, cell, IVec2::splat(period)));
        let distance = point.distance(cell.as_vec2() + Vec2::new(across, down));
        found = if distance < found.0 {
            (distance, found.0, number)
        } else {
            (found.0, found.1.min(distance), found.2)
        };
    }
    found
}
