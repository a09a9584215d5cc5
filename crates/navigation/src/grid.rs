//! The sizes of tiles, and of the cells that they are baked from.

use glam::IVec2;

pub const TILE_METRES: f32 = 32.0;

/// Cells along a tile's side. The mesh's corners lie on theirs, so each takes two bytes.
pub(crate) const TILE_CELLS: i32 = 128;
pub(crate) const CELL_METRES: f32 = TILE_METRES / TILE_CELLS as f32;

/// East, south, west and north: the order in which a polygon's edges face.
pub(crate) const SIDES: [IVec2; 4] = [IVec2::X, IVec2::Y, IVec2::NEG_X, IVec2::NEG_Y];
