//! One tile's terrain: a grid of heights, each square of which is two triangles.

use glam::{Vec2, Vec2Swizzles, Vec3, Vec3Swizzles};
use serde::{Deserialize, Serialize};

use crate::grid::TILE_METRES;

/// Heights are whole numbers of these steps, so that they pack small and unpack exactly.
const STEPS_PER_METRE: f32 = 256.0;

/// Positions count from the tile's north-west corner.
#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(from = "Vec<i32>", into = "Vec<i32>")]
pub struct HeightGrid {
    /// Row by row from the north-west.
    samples: Vec<f32>,
    side: usize,
    squares_per_metre: f32,
    lowest: f32,
    highest: f32,
}

impl HeightGrid {
    /// Samples `height` every `spacing` metres, which must divide a tile.
    pub fn sample(spacing: f32, height: impl Fn(Vec2) -> f32) -> Self {
        let side = (TILE_METRES / spacing) as usize + 1;
        let point =
            |index: usize| Vec2::new((index % side) as f32, (index / side) as f32) * spacing;
        let rounded = |index| (height(point(index)) * STEPS_PER_METRE).round() / STEPS_PER_METRE;
        let grid = Self::new((0..side * side).map(rounded).collect());
        if grid.lowest == grid.highest { Self::new(vec![grid.lowest; 4]) } else { grid }
    }

    fn new(samples: Vec<f32>) -> Self {
        let side = samples.len().isqrt();
        Self {
            side,
            squares_per_metre: (side - 1) as f32 / TILE_METRES,
            lowest: samples.iter().copied().fold(f32::MAX, f32::min),
            highest: samples.iter().copied().fold(f32::MIN, f32::max),
            samples,
        }
    }

    /// A square of them, row by row from the north-west.
    pub fn samples(&self) -> &[f32] {
        &self.samples
    }

    pub(crate) fn range(&self) -> [f32; 2] {
        [self.lowest, self.highest]
    }

    /// Outside the tile, its edge's height carries on.
    #[inline]
    pub fn height(&self, point: Vec2) -> f32 {
        let (height, _) = self.surface(point);
        height
    }

    #[inline]
    pub(crate) fn normal(&self, point: Vec2) -> Vec3 {
        let (_, gradient) = self.surface(point);
        Vec3::new(-gradient.x, 1.0, -gradient.y).normalize()
    }

    /// The height at `point`, and the rise in a metre along each axis.
    #[inline]
    pub(crate) fn surface(&self, point: Vec2) -> (f32, Vec2) {
        let squares = (self.side - 1) as f32;
        let grid = (point * self.squares_per_metre).max(Vec2::ZERO).min(Vec2::splat(squares));
        let square = grid.min(Vec2::splat(squares - 0.5)).as_ivec2();
        let within = grid - square.as_vec2();
        let first = square.y as usize * self.side + square.x as usize;
        let (height, rise) = square_surface(within, |x, z| {
            self.samples[first + usize::from(x) + usize::from(z) * self.side]
        });
        (height, rise * self.squares_per_metre)
    }

    /// The share of `travel` at which a ray from `from` goes under the ground, within `shares`.
    pub(crate) fn cast(&self, from: Vec3, travel: Vec3, shares: [f32; 2]) -> Option<f32> {
        let [first, last] = shares;
        if (from.y + travel.y * first).min(from.y + travel.y * last) > self.highest {
            return None;
        }
        let clearance = |share: f32| {
            let point = from + travel * share;
            point.y - self.height(point.xz())
        };
        // The clearance is linear between the squares' sides and diagonals, so only those are tried.
        let along_axes =
            |point: Vec2| Vec3::new(point.x, point.y, point.x + point.y) * self.squares_per_metre;
        let start = along_axes(from.xz() + travel.xz() * first);
        let rate = along_axes(travel.xz());
        let interval = rate.abs().max(Vec3::splat(1e-9)).recip();
        let to_next = Vec3::select(
            rate.cmpgt(Vec3::ZERO),
            start.floor() + 1.0 - start,
            start - start.ceil() + 1.0,
        );
        let mut next = to_next * interval + first;
        let mut share = first;
        let mut above = clearance(first);
        while above >= 0.0 && share < last {
            let ahead = next.min_element().min(last);
            let above_ahead = clearance(ahead);
            if above_ahead < 0.0 {
                return Some(share + (ahead - share) * above / (above - above_ahead));
            }
            next = Vec3::select(next.cmple(Vec3::splat(ahead)), next + interval, next);
            share = ahead;
            above = above_ahead;
        }
        (above < 0.0).then_some(first)
    }
}

/// The height at a point `within` a square of side 1, and the rise along each axis. The square is cut
/// from north-east to south-west, and `corner` gives the height at each x and z.
#[inline]
pub fn square_surface(within: Vec2, corner: impl Fn(u8, u8) -> f32) -> (f32, Vec2) {
    let across = Vec2::new(corner(1, 0), corner(0, 1));
    if within.x + within.y <= 1.0 {
        let north_west = corner(0, 0);
        let rise = across - north_west;
        (north_west + rise.dot(within), rise)
    } else {
        let south_east = corner(1, 1);
        let rise = south_east - across.yx();
        (south_east + rise.dot(within - 1.0), rise)
    }
}

/// Packed as the difference of each sample from the one before, which mostly takes a byte.
impl From<HeightGrid> for Vec<i32> {
    fn from(grid: HeightGrid) -> Self {
        let steps = grid.samples.iter().map(|height| (height * STEPS_PER_METRE) as i32);
        steps.scan(0, |last, steps| Some(steps - std::mem::replace(last, steps))).collect()
    }
}

impl From<Vec<i32>> for HeightGrid {
    fn from(differences: Vec<i32>) -> Self {
        let mut steps = 0;
        let height = |difference: i32| {
            steps += difference;
            steps as f32 / STEPS_PER_METRE
        };
        Self::new(differences.into_iter().map(height).collect())
    }
}
