//! Converting `KHR_materials_pbrSpecularGlossiness` to metal and roughness, by solving for the metal
//! that gives the same brightness of diffuse and of specular reflection.

use glam::{Vec3, Vec4};
use gltf::material::PbrSpecularGlossiness;
use image::{Rgba, RgbaImage};

use super::factors::Factors;
use crate::{Color, model::material::to_byte};

/// What anything that is not metal reflects head-on.
const DIELECTRIC: f32 = 0.04;

/// With a specular map, its [`images`] hold the factors already.
pub(super) fn factors(source: &PbrSpecularGlossiness) -> Factors {
    match source.specular_glossiness_texture() {
        Some(_) => Factors { color: Vec4::ONE, metal: 1.0, roughness: 1.0 },
        None => convert(source, Vec4::ONE, Vec4::ONE),
    }
}

/// A base colour map and a metallic-roughness map, as fine as the finer of the two given.
pub(super) fn images(
    source: &PbrSpecularGlossiness,
    diffuse: Option<&RgbaImage>,
    specular: &RgbaImage,
) -> [RgbaImage; 2] {
    let (width, height) = diffuse.unwrap_or(specular).dimensions().max(specular.dimensions());
    let linear: [f32; 256] = std::array::from_fn(|level| Color([level as u8; 3]).to_linear().x);
    let mut rest = RgbaImage::new(width, height);
    let color = RgbaImage::from_fn(width, height, |x, y| {
        let texel = |image: &RgbaImage| {
            let Rgba([color @ .., alpha]) =
                image[(x * image.width() / width, y * image.height() / height)];
            Vec3::from(color.map(|level| linear[usize::from(level)]))
                .extend(f32::from(alpha) / 255.0)
        };
        let converted = convert(source, diffuse.map_or(Vec4::ONE, texel), texel(specular));
        rest[(x, y)] = Rgba([0, to_byte(converted.roughness), to_byte(converted.metal), u8::MAX]);
        let Color([red, green, blue]) = Color::from_linear(converted.color.truncate());
        Rgba([red, green, blue, to_byte(converted.color.w)])
    });
    [color, rest]
}

/// For one texel of each map. The specular one's alpha is its glossiness.
fn convert(source: &PbrSpecularGlossiness, diffuse: Vec4, specular: Vec4) -> Factors {
    let roughness = 1.0 - specular.w * source.glossiness_factor();
    let specular = specular.truncate() * Vec3::from(source.specular_factor());
    let diffuse = diffuse * Vec4::from(source.diffuse_factor());
    let scattered = diffuse.truncate() * (1.0 - specular.max_element()) / (1.0 - DIELECTRIC);
    let brightness = |color: Vec3| (color * color).dot(Vec3::new(0.299, 0.587, 0.114)).sqrt();
    let b = brightness(scattered) + brightness(specular) - 2.0 * DIELECTRIC;
    let c = DIELECTRIC - brightness(specular);
    let root = ((b * b - 4.0 * DIELECTRIC * c).max(0.0).sqrt() - b) / (2.0 * DIELECTRIC);
    let metal = if c >= 0.0 { 0.0 } else { root.clamp(0.0, 1.0) };
    let from_diffuse = scattered / (1.0 - metal).max(1e-4);
    let from_specular = (specular - DIELECTRIC * (1.0 - metal)) / metal.max(1e-4);
    let color = from_diffuse.lerp(from_specular, metal * metal).clamp(Vec3::ZERO, Vec3::ONE);
    Factors { color: color.extend(diffuse.w), metal, roughness }
}
