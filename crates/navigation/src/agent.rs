//! What characters can walk through, over and up.

use serde::Deserialize;

/// The size and abilities that all of a game's characters share, so that one mesh serves them all.
/// Lengths are metres.
#[derive(Clone, Copy, Debug, PartialEq, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Agent {
    /// The distance kept from walls.
    pub radius: f32,
    /// The headroom needed.
    pub height: f32,
    /// The highest step that is taken without a jump.
    pub step: f32,
    /// The steepest slope, in degrees.
    pub slope: f32,
    /// How high a jump goes. At 0 nobody jumps.
    pub jump: f32,
    /// The deepest water that can be walked through.
    pub wade: f32,
}

impl Default for Agent {
    fn default() -> Self {
        Self { radius: 0.5, height: 2.0, step: 0.4, slope: 40.0, jump: 1.1, wade: 1.2 }
    }
}

/// The upward part of the normal of a slope of `degrees`, with room for rounding.
pub(crate) fn least_upward(degrees: f32) -> f32 {
    glam::Vec2::from_angle(degrees.to_radians()).x - 1e-3
}
