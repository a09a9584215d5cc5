//! A map of open and blocked tiles.

use glam::UVec2;

/// A column and a row.
pub type Tile = UVec2;

/// One bit a tile, so that a square kilometre stays in the processor's cache.
#[derive(Clone, Debug)]
pub struct Grid {
    width: u32,
    height: u32,
    blocked: Vec<u64>,
}

impl Grid {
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

    #[inline]
    pub(crate) fn index(&self, tile: Tile) -> usize {
        tile.y as usize * self.width as usize + tile.x as usize
    }
}
