//! How a surface answers light, in glTF's metallic-roughness model.

use glam::{Affine2, Vec3};

use crate::Color;

/// The part of a material that each vertex carries, so that plain models of any colours are drawn
/// together. Each number is in 255ths.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Surface {
    pub color: Color,
    pub opacity: u8,
    /// The share of the colour that needs no light.
    pub glow: u8,
    pub metal: u8,
    pub roughness: u8,
}

impl Surface {
    /// An opaque one, from shares of 0 to 1.
    pub fn new(color: Color, glow: f32, metal: f32, roughness: f32) -> Self {
        let [glow, metal, roughness] = [glow, metal, roughness].map(to_byte);
        Self { color, opacity: u8::MAX, glow, metal, roughness }
    }
}

pub(super) fn to_byte(share: f32) -> u8 {
    (share * 255.0).round() as u8
}

/// What multiplies or adds to its vertices' [`Surface`].
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Material {
    pub base_color: Option<TextureMap>,
    /// Roughness is in green, and metal in blue.
    pub metallic_roughness: Option<TextureMap>,
    pub normal: Option<TextureMap>,
    pub occlusion: Option<TextureMap>,
    pub emissive: Option<TextureMap>,
    /// Linear, and above 1 for what is brighter than white.
    pub emission: Vec3,
    pub alpha: AlphaMode,
    pub is_unlit: bool,
}

#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub enum AlphaMode {
    #[default]
    Opaque,
    /// What is less opaque than this is cut out.
    Mask(f32),
    Blend,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub struct TextureMap {
    /// A position in the model's or the level's images.
    pub image: usize,
    pub sampler: Sampler,
    /// Which of a vertex's two it is laid by.
    pub uv_set: u8,
    pub transform: Affine2,
    /// A normal map's scale, or an occlusion map's strength.
    pub strength: f32,
}

impl TextureMap {
    /// Smooth, and repeating.
    pub(crate) fn of(image: usize) -> Self {
        let sampler = Sampler::default();
        Self { image, sampler, uv_set: 0, transform: Affine2::IDENTITY, strength: 1.0 }
    }
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub struct Sampler {
    /// Across, and down.
    pub wrap: [Wrap; 2],
    pub magnify: Filter,
    pub minify: Filter,
    /// `None` uses the full image at any distance.
    pub mipmaps: Mipmaps,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub enum Wrap {
    #[default]
    Repeat,
    Mirror,
    Clamp,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub enum Filter {
    #[default]
    Linear,
    Nearest,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub enum Mipmaps {
    #[default]
    Linear,
    Nearest,
    None,
}

impl Material {
    pub(crate) fn textured(image: usize, alpha: AlphaMode) -> Self {
        Self { base_color: Some(TextureMap::of(image)), alpha, ..Self::default() }
    }
}
