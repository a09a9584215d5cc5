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
    /// No line across it rises more in a metre.
    steepest: f32,
}

/// One square of a [`HeightGrid`].
#[derive(Clone, Copy)]
pub(crate) struct HeightSquare {
    /// Row by row from the north-west.
    corners: [f32; 4],
    squares_per_metre: f32,
    /// Its column and its row.
    square: [u8; 2],
}

impl HeightSquare {
    /// `None` for a point in another square.
    #[inline]
    pub(crate) fn height(&self, point: Vec2) -> Option<f32> {
        let within = point * self.squares_per_metre - Vec2::from(self.square.map(f32::from));
        let is_within = (within.cmpge(Vec2::ZERO) & within.cmplt(Vec2::ONE)).all();
        is_within.then(|| self.surface(within).0)
    }

    #[inline]
    fn surface(&self, within: Vec2) -> (f32, Vec2) {
        square_surface(within, |x, z| self.corners[usize::from(x + 2 * z)])
    }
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
        let squares_per_metre = (side - 1) as f32 / TILE_METRES;
        let most = |most: f32, (one, other): (&f32, &f32)| most.max((one - other).abs());
        let across = samples.chunks(side).flat_map(|row| row.iter().zip(&row[1..])).fold(0.0, most);
        let down = samples.iter().zip(&samples[side..]).fold(0.0, most);
        Self {
            side,
            squares_per_metre,
            steepest: Vec2::new(across, down).length() * squares_per_metre,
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
        let square = self.square(point);
        let within = self.in_squares(point) - Vec2::from(square.square.map(f32::from));
        let (height, rise) = square.surface(within);
        (height, rise * self.squares_per_metre)
    }

    /// The one that holds `point`, or is nearest to it.
    #[inline]
    pub(crate) fn square(&self, point: Vec2) -> HeightSquare {
        let square =
            self.in_squares(point).as_ivec2().min(glam::IVec2::splat(self.side as i32 - 2));
        let north = square.y as usize * self.side + square.x as usize;
        let south = north + self.side;
        HeightSquare {
            corners: [north, north + 1, south, south + 1].map(|index| self.samples[index]),
            squares_per_metre: self.squares_per_metre,
            square: [square.x as u8, square.y as u8],
        }
    }

    #[inline]
    fn in_squares(&self, point: Vec2) -> Vec2 {
        point.max(Vec2::ZERO).min(Vec2::splat(TILE_METRES)) * self.squares_per_metre
    }

    /// The share of `travel` at which a ray from `from` goes under the ground, within `shares`.
    pub(crate) fn cast(&self, from: Vec3, travel: Vec3, shares: [f32; 2]) -> Option<f32> {
        let [mut first, last] = shares;
        if (from.y + travel.y * first).min(from.y + travel.y * last) > self.highest {
            return None;
        }
        let clearance = |share: f32| {
            let point = from + travel * share;
            point.y - self.height(point.xz())
        };
        // The ground can close in only so fast, so a ray that is well clear of it leaps ahead.
        let length = travel.xz().length();
        let closing = (self.steepest * length - travel.y).max(1e-6);
        let mut above = clearance(first);
        while above > 0.0 {
            let leap = above / closing;
            if first + leap >= last {
                return None;
            } else if leap * length * self.squares_per_metre < 0.5 {
                break;
            }
            first += leap * 0.99;
            above = clearance(first);
        }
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
