//! Where characters can stand, and the step that moves them.

use glam::Vec2;
use protocol::TICK_SECONDS;

use crate::{NavGrid, Obstacle, Tile, grid::squares};

/// Metres that every character keeps from obstacles, whatever its size, so that all share one grid.
const RADIUS_METRES: f32 = 0.4;

/// The side of a bucket in the uniform grid that indexes obstacles.
const BUCKET_METRES: f32 = 4.0;

/// Half a tile's diagonal, rounded up.
const HALF_DIAGONAL_METRES: f32 = 0.71;

/// A square of ground with obstacles on it.
#[derive(Debug)]
pub struct Terrain {
    metres: f32,
    buckets_per_side: u32,
    /// For each bucket, where its obstacles start in `indexed`.
    starts: Vec<u32>,
    indexed: Vec<Obstacle>,
    /// Tiles that no obstacle comes near. Most steps need only this bit.
    clear: NavGrid,
    walkable: NavGrid,
}

impl Terrain {
    pub fn new(metres: f32, obstacles: &[Obstacle]) -> Self {
        let side = metres.ceil() as u32;
        let buckets_per_side = (metres / BUCKET_METRES).ceil() as u32;
        let mut clear = NavGrid::open(side, side);
        let mut walkable = NavGrid::open(side, side);
        let mut indexed = Vec::new();
        for obstacle in obstacles {
            let (min, max) = obstacle.bounds(RADIUS_METRES + HALF_DIAGONAL_METRES);
            for tile in squares(min, max, 1.0, side) {
                let gap = obstacle.distance(centre_of(tile)) - RADIUS_METRES;
                if gap < HALF_DIAGONAL_METRES {
                    clear.block(tile);
                }
                // The margin keeps a thin fence from slipping between two tiles' centres.
                if gap < 0.15 {
                    walkable.block(tile);
                }
            }
            let buckets = squares(min, max, BUCKET_METRES, buckets_per_side);
            indexed.extend(buckets.map(|at| (at.y * buckets_per_side + at.x, *obstacle)));
        }
        indexed.sort_by_key(|(bucket, _)| *bucket);
        let start = |bucket| indexed.partition_point(|(other, _)| *other < bucket) as u32;
        let starts = (0..=buckets_per_side.pow(2)).map(start).collect();
        let indexed = indexed.into_iter().map(|(_, obstacle)| obstacle).collect();
        Self { metres, buckets_per_side, starts, indexed, clear, walkable }
    }

    /// The length of a side.
    pub fn metres(&self) -> f32 {
        self.metres
    }

    /// The one-metre tiles that paths may cross.
    pub fn grid(&self) -> &NavGrid {
        &self.walkable
    }

    /// Where one tick of walking ends: never further than `speed` allows, nor inside an obstacle.
    ///
    /// `direction` is at most 1 long. The walker slides along whatever is in the way.
    #[inline]
    pub fn step(&self, from: Vec2, direction: Vec2, speed: f32) -> Vec2 {
        let stride = direction * (speed * TICK_SECONDS);
        let wanted = self.clamp(from + stride);
        if self.clear.is_open(wanted.as_uvec2()) {
            wanted
        } else {
            self.slide(from, wanted, stride.length())
        }
    }

    /// Whether a character can stand at `point`, which may be anything, even NaN.
    pub fn is_free(&self, point: Vec2) -> bool {
        let allows = |obstacle: &Obstacle| obstacle.distance(point) >= RADIUS_METRES - 0.02;
        point.is_finite()
            && self.clamp(point) == point
            && (self.clear.is_open(point.as_uvec2()) || self.near(point).iter().all(allows))
    }

    /// Whether a straight walk from `from` to `to` meets nothing.
    pub fn is_line_free(&self, from: Vec2, to: Vec2) -> bool {
        let steps = (from.distance(to) / RADIUS_METRES).ceil().max(1.0);
        (1..=steps as u32).all(|step| self.is_free(from.lerp(to, step as f32 / steps)))
    }

    /// The walkable tile that someone at `point` would step onto first.
    pub fn tile_near(&self, point: Vec2) -> Option<Tile> {
        let around = self.walkable.open_tiles(point - 1.0, point + 1.0);
        let distance = |tile: &Tile| centre_of(*tile).distance_squared(point);
        around.min_by(|a, b| distance(a).total_cmp(&distance(b)))
    }

    fn slide(&self, from: Vec2, mut to: Vec2, stride_metres: f32) -> Vec2 {
        // Most who walk near an obstacle do not touch it.
        if self.near(to).iter().all(|obstacle| obstacle.distance(to) >= RADIUS_METRES) {
            return to;
        }
        // The second pass resolves the corner between two obstacles.
        for _ in 0..2 {
            for obstacle in self.near(to) {
                let (distance, outwards) = obstacle.clearance(to);
                to = self.clamp(to + outwards * (RADIUS_METRES - distance).max(0.0));
            }
        }
        let to = from + (to - from).clamp_length_max(stride_metres);
        if self.is_free(to) || !self.is_free(from) { to } else { from }
    }

    #[inline]
    fn clamp(&self, point: Vec2) -> Vec2 {
        point.clamp(Vec2::splat(RADIUS_METRES), Vec2::splat(self.metres - RADIUS_METRES))
    }

    fn near(&self, point: Vec2) -> &[Obstacle] {
        let bucket = (point / BUCKET_METRES).as_uvec2();
        let index = (bucket.y * self.buckets_per_side + bucket.x) as usize;
        &self.indexed[self.starts[index] as usize..self.starts[index + 1] as usize]
    }
}

fn centre_of(tile: Tile) -> Vec2 {
    tile.as_vec2() + 0.5
}
