//! A map of open and blocked tiles.

use glam::{IVec2, UVec2, Vec2};

/// A column and a row.
pub type Tile = UVec2;

/// One bit a tile, so that a square kilometre stays in the processor's cache.
#[derive(Clone, Debug)]
pub struct NavGrid {
    width: u32,
    height: u32,
    blocked: Vec<u64>,
}

impl NavGrid {
    /// A grid with nothing blocked.
    pub fn open(width: u32, height: u32) -> Self {
        Self { width, height, blocked: vec![0; (width as usize * height as usize).div_ceil(64)] }
    }

    pub fn width(&self) -> u32 {
        self.width
    }

    pub fn height(&self) -> u32 {
        self.height
    }

    /// Blocks a tile within the grid.
    pub fn block(&mut self, tile: Tile) {
        let index = self.index(tile);
        self.blocked[index / 64] |= 1 << (index % 64);
    }

    /// Whether `tile` is within the grid and not blocked.
    #[inline]
    pub fn is_open(&self, tile: Tile) -> bool {
        let index = self.index(tile);
        tile.x < self.width
            && tile.y < self.height
            && self.blocked[index / 64] & (1 << (index % 64)) == 0
    }

    /// The open tiles of a square grid that the box between two corners overlaps, row by row.
    pub fn open_tiles(&self, min: Vec2, max: Vec2) -> impl Iterator<Item = Tile> {
        squares(min, max, 1.0, self.width).filter(|tile| self.is_open(*tile))
    }

    /// This grid with only those tiles open to which there is a path from `start`.
    pub fn reachable_from(&self, start: Tile) -> Self {
        let mut unseen = self.clone();
        let mut pending = Vec::new();
        if unseen.is_open(start) {
            unseen.block(start);
            pending.push(start);
        }
        // A path may not cut a corner, so diagonal steps reach nothing more.
        while let Some(tile) = pending.pop() {
            for step in [IVec2::X, IVec2::Y, IVec2::NEG_X, IVec2::NEG_Y] {
                let next = tile.wrapping_add_signed(step);
                if unseen.is_open(next) {
                    unseen.block(next);
                    pending.push(next);
                }
            }
        }
        let words = self.blocked.iter().zip(unseen.blocked);
        Self { blocked: words.map(|(blocked, seen)| blocked | !seen).collect(), ..*self }
    }

    #[inline]
    pub(crate) fn index(&self, tile: Tile) -> usize {
        tile.y as usize * self.width as usize + tile.x as usize
    }
}

/// The squares of side `metres`, of `count` a side, that the box between two corners overlaps.
pub(crate) fn squares(min: Vec2, max: Vec2, metres: f32, count: u32) -> impl Iterator<Item = Tile> {
    let min = (min / metres).as_uvec2();
    let max = (max / metres).as_uvec2().min(UVec2::splat(count - 1));
    (min.y..=max.y).flat_map(move |y| (min.x..=max.x).map(move |x| UVec2::new(x, y)))
}
