//! A material's colour, metal and roughness, before its maps.

use glam::Vec4;

/// Linear, and each from 0 to 1.
#[derive(Clone, Copy)]
pub(super) struct Factors {
    pub(super) color: Vec4,
    pub(super) metal: f32,
    pub(super) roughness: f32,
}
