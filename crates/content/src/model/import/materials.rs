//! glTF materials: the factors that go into vertices, and the maps.

use std::collections::BTreeMap;

use glam::{Affine2, Vec3, Vec4};
use gltf::texture::{MagFilter, MinFilter, WrappingMode};
use image::RgbaImage;
use serde::{Deserialize, Serialize};

use super::{buffers::Buffers, factors::Factors, specular_glossiness};
use crate::{
    Color,
    model::{
        AlphaMode, Filter, Material, Mipmaps, Sampler, Surface, TextureMap, Wrap, material::to_byte,
    },
};

/// Decoded textures in one model or level: sixteen of the largest size.
const TEXTURE_BYTES: usize = 1 << 30;

impl Factors {
    pub(super) fn of(material: &gltf::Material) -> Self {
        let pbr = material.pbr_metallic_roughness();
        match material.pbr_specular_glossiness() {
            Some(legacy) => specular_glossiness::factors(&legacy),
            // glTF's default is rough metal, which nobody who exports without a material means.
            None if material.index().is_none() => {
                Self { color: Vec4::ONE, metal: 0.0, roughness: 0.7 }
            }
            None => Self {
                color: pbr.base_color_factor().into(),
                metal: pbr.metallic_factor(),
                roughness: pbr.roughness_factor(),
            },
        }
    }

    pub(super) fn surface(self, vertex_color: Vec4) -> Surface {
        let color = self.color * vertex_color;
        let opaque =
            Surface::new(Color::from_linear(color.truncate()), 0.0, self.metal, self.roughness);
        Surface { opacity: to_byte(color.w), ..opaque }
    }
}

/// What glTF's three kinds of reference to a texture have between them. The library gives a
/// transform for only one.
#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct TextureReference {
    index: usize,
    #[serde(default)]
    tex_coord: u32,
    #[serde(alias = "scale")]
    strength: Option<f32>,
    #[serde(default)]
    extensions: TextureExtensions,
}

#[derive(Default, Deserialize)]
struct TextureExtensions {
    #[serde(rename = "KHR_texture_transform")]
    transform: Option<gltf::json::extensions::texture::TextureTransform>,
}

/// The materials and images of one file that its drawn meshes use.
#[derive(Default)]
pub(super) struct MaterialLibrary {
    pub(super) materials: Vec<Material>,
    pub(super) images: Vec<RgbaImage>,
    /// Positions in those, by the file's indices.
    material_positions: BTreeMap<usize, Option<usize>>,
    image_positions: BTreeMap<usize, usize>,
}

impl MaterialLibrary {
    /// Its position, or `None` if its vertices say all there is to it.
    pub(super) fn add(
        &mut self,
        buffers: &Buffers,
        source: &gltf::Material,
    ) -> Result<Option<usize>, String> {
        let Some(index) = source.index() else { return Ok(None) };
        if let Some(known) = self.material_positions.get(&index) {
            return Ok(*known);
        }
        let material = self.convert(buffers, source, &buffers.gltf.as_json().materials[index])?;
        let position = (material != Material::default()).then(|| {
            self.materials.iter().position(|known| *known == material).unwrap_or_else(|| {
                self.materials.push(material);
                self.materials.len() - 1
            })
        });
        self.material_positions.insert(index, position);
        Ok(position)
    }

    fn convert(
        &mut self,
        buffers: &Buffers,
        source: &gltf::Material,
        json: &gltf::json::Material,
    ) -> Result<Material, String> {
        let legacy = json.extensions.as_ref().and_then(|it| it.pbr_specular_glossiness.as_ref());
        let [base_color, metallic_roughness] = match legacy.zip(source.pbr_specular_glossiness()) {
            Some((json, factors)) => {
                let diffuse = self.map(buffers, &json.diffuse_texture)?;
                match self.map(buffers, &json.specular_glossiness_texture)? {
                    Some(specular) => self.convert_maps(&factors, diffuse, specular)?.map(Some),
                    None => [diffuse, None],
                }
            }
            None => [
                self.map(buffers, &json.pbr_metallic_roughness.base_color_texture)?,
                self.map(buffers, &json.pbr_metallic_roughness.metallic_roughness_texture)?,
            ],
        };
        let emission =
            Vec3::from(source.emissive_factor()) * source.emissive_strength().unwrap_or(1.0);
        Ok(Material {
            base_color,
            metallic_roughness,
            normal: self.map(buffers, &json.normal_texture)?,
            occlusion: self.map(buffers, &json.occlusion_texture)?,
            emissive: self.map(buffers, &json.emissive_texture)?,
            emission: emission.clamp(Vec3::ZERO, Vec3::splat(1000.0)),
            alpha: match source.alpha_mode() {
                gltf::material::AlphaMode::Opaque => AlphaMode::Opaque,
                gltf::material::AlphaMode::Mask => {
                    AlphaMode::Mask(source.alpha_cutoff().unwrap_or(0.5))
                }
                gltf::material::AlphaMode::Blend => AlphaMode::Blend,
            },
            is_unlit: source.unlit(),
        })
    }

    /// Maps of base colour, and of metal and roughness.
    fn convert_maps(
        &mut self,
        factors: &gltf::material::PbrSpecularGlossiness,
        diffuse: Option<TextureMap>,
        specular: TextureMap,
    ) -> Result<[TextureMap; 2], String> {
        let diffuse_image = diffuse.map(|map| &self.images[map.image]);
        let [color, rest] =
            specular_glossiness::images(factors, diffuse_image, &self.images[specular.image]);
        Ok([
            TextureMap { image: self.push_image(color)?, ..diffuse.unwrap_or(specular) },
            TextureMap { image: self.push_image(rest)?, ..specular },
        ])
    }

    fn map(
        &mut self,
        buffers: &Buffers,
        reference: &Option<impl Serialize>,
    ) -> Result<Option<TextureMap>, String> {
        let Some(reference) = reference else { return Ok(None) };
        let reference = serde_json::to_value(reference).and_then(TextureReference::deserialize);
        let TextureReference { index, tex_coord, strength, extensions } =
            reference.map_err(|error| format!("has a texture that is not valid: {error}"))?;
        let texture = buffers.gltf.textures().nth(index).ok_or("names a texture that it lacks")?;
        let source = buffers.gltf.as_json().textures[index].source.value();
        let image = match self.image_positions.get(&source) {
            Some(known) => *known,
            None => self.push_image(buffers.image(source)?)?,
        };
        self.image_positions.insert(source, image);
        let tiling = extensions.transform.unwrap_or_default();
        Ok(Some(TextureMap {
            image,
            sampler: sampler(&texture.sampler()),
            uv_set: tiling.tex_coord.unwrap_or(tex_coord).min(1) as u8,
            transform: Affine2::from_scale_angle_translation(
                tiling.scale.0.into(),
                -tiling.rotation.0,
                tiling.offset.0.into(),
            ),
            strength: strength.unwrap_or(1.0),
        }))
    }

    fn push_image(&mut self, image: RgbaImage) -> Result<usize, String> {
        self.images.push(image);
        if self.images.iter().map(|image| image.len()).sum::<usize>() > TEXTURE_BYTES {
            let mib = TEXTURE_BYTES >> 20;
            return Err(format!("has more than {mib} MiB of textures once they are decoded"));
        }
        Ok(self.images.len() - 1)
    }
}

fn sampler(source: &gltf::texture::Sampler) -> Sampler {
    let wrap = [source.wrap_s(), source.wrap_t()].map(|mode| match mode {
        WrappingMode::Repeat => Wrap::Repeat,
        WrappingMode::MirroredRepeat => Wrap::Mirror,
        WrappingMode::ClampToEdge => Wrap::Clamp,
    });
    let is_sharp = source.mag_filter() == Some(MagFilter::Nearest);
    let (minify, mipmaps) = match source.min_filter() {
        Some(MinFilter::Nearest) => (Filter::Nearest, Mipmaps::None),
        Some(MinFilter::Linear) => (Filter::Linear, Mipmaps::None),
        Some(MinFilter::NearestMipmapNearest) => (Filter::Nearest, Mipmaps::Nearest),
        Some(MinFilter::LinearMipmapNearest) => (Filter::Linear, Mipmaps::Nearest),
        Some(MinFilter::NearestMipmapLinear) => (Filter::Nearest, Mipmaps::Linear),
        Some(MinFilter::LinearMipmapLinear) | None => (Filter::Linear, Mipmaps::Linear),
    };
    Sampler {
        wrap,
        magnify: if is_sharp { Filter::Nearest } else { Filter::Linear },
        minify,
        mipmaps,
    }
}
