//! Lights that a model or a level holds.

use glam::{Affine3A, Vec3};

/// The illuminance of which a light's range takes no account, where its file gives none.
const FAINTEST: f32 = 0.02;

/// A point or a spot light.
///
/// Its units are Blender's, in which a white surface under an illuminance of π is drawn white.
/// One is 683 of glTF's candelas or lux.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Light {
    pub position: Vec3,
    /// Linear: the illuminance at one metre.
    pub intensity: Vec3,
    /// Metres at which it has faded to nothing.
    pub range: f32,
    pub spot: Option<Spot>,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Spot {
    pub direction: Vec3,
    /// Radians from its axis at which it begins to fade, and has faded.
    pub angles: [f32; 2],
}

/// A directional light.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Sun {
    pub towards: Vec3,
    /// Linear.
    pub illuminance: Vec3,
}

impl Light {
    /// Further than this, one light would touch most of a picture.
    pub const MAX_RANGE: f32 = 100.0;

    pub(crate) fn natural_range(intensity: Vec3) -> f32 {
        (intensity.max_element() / FAINTEST).sqrt().min(Self::MAX_RANGE)
    }

    /// A point light of a linear colour, as bright as suits its range.
    pub fn reaching(position: Vec3, color: Vec3, range: f32) -> Self {
        Self { position, intensity: color * range * range * 0.3, range, spot: None }
    }

    /// The same light on a model that is placed by `matrix`. What it lights of that model looks the same.
    pub fn placed(self, matrix: Affine3A) -> Self {
        let scale = matrix.matrix3.determinant().abs().cbrt();
        let turned = |spot: Spot| Spot {
            direction: matrix.transform_vector3(spot.direction).normalize_or(Vec3::NEG_Y),
            ..spot
        };
        Self {
            position: matrix.transform_point3(self.position),
            intensity: self.intensity * scale * scale,
            range: (self.range * scale).min(Self::MAX_RANGE),
            spot: self.spot.map(turned),
        }
    }
}
