//! Which square metres of a tile have a solid above or below them, so that most short rays test none.

use glam::{UVec2, Vec2};

use crate::grid::TILE_METRES;

/// A bit for each, row by row. Points count from the tile's corner.
#[derive(Debug, Default)]
pub(crate) struct Occupancy([u32; TILE_METRES as usize]);

impl Occupancy {
    pub(crate) fn mark(&mut self, min: Vec2, max: Vec2) {
        let (rows, columns) = cover(min, max);
        self.0[rows].iter_mut().for_each(|row| *row |= columns);
    }

    #[inline]
    pub(crate) fn is_any_in(&self, min: Vec2, max: Vec2) -> bool {
        let (rows, columns) = cover(min, max);
        self.0[rows].iter().any(|row| row & columns != 0)
    }
}

/// The rows of a box, and a mask of its columns. What lies outside counts as on the edge.
#[inline]
fn cover(min: Vec2, max: Vec2) -> (std::ops::RangeInclusive<usize>, u32) {
    let last = UVec2::splat(u32::BITS - 1);
    let min = min.as_uvec2().min(last);
    let max = max.as_uvec2().min(last).max(min);
    (min.y as usize..=max.y as usize, (u32::MAX << min.x) & (u32::MAX >> (last.x - max.x)))
}
