//! Materials on the device.

use bytemuck::{Pod, Zeroable};
use content::model::{AlphaMode, Material, TextureMap};
use glam::{Vec2, Vec3, Vec4};
use image::RgbaImage;
use rustc_hash::FxHashMap;
use wgpu::{BindGroup, BindingResource, BufferUsages, TextureView};

use crate::{
    Gpu,
    bind_groups::{
        BindGroupKind,
        Binding::{Image, Sampler, Uniform},
    },
    texture::{self, COLOR, SRGB},
};

pub(super) const MATERIAL: BindGroupKind =
    &[Uniform, Image, Sampler, Image, Sampler, Image, Sampler, Image, Sampler, Image, Sampler];

/// Where a blended material is this opaque it is drawn as if it were wholly so, and needs no sorting.
const ALL_BUT_OPAQUE: f32 = 0.98;

/// In the order in which they are drawn.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Shading {
    /// It has nothing beyond its vertices.
    Plain,
    Opaque,
    Masked,
    Blended,
}

pub(super) struct GpuMaterial {
    pub(super) shading: Shading,
    /// Whether it has any beyond its base colour.
    pub(super) has_all_maps: bool,
    pub(super) bind_group: BindGroup,
}

/// These mirror `TextureMap` and `Material` in `shaders/mesh.wgsl`.
#[repr(C)]
#[derive(Clone, Copy, Pod, Zeroable)]
struct MapUniform {
    u: Vec4,
    v: Vec4,
    offset: Vec2,
    strength: f32,
    padding: u32,
}

#[repr(C)]
#[derive(Clone, Copy, Pod, Zeroable)]
struct MaterialUniform {
    maps: [MapUniform; 5],
    emission: Vec3,
    cutoff: f32,
    is_unlit: [u32; 4],
}

impl MapUniform {
    fn of(map: TextureMap) -> Self {
        let [u, v] = [0, 1].map(|row| {
            let weights = map.transform.matrix2.row(row);
            if map.uv_set == 0 { (weights, Vec2::ZERO) } else { (Vec2::ZERO, weights) }.into()
        });
        Self { u, v, offset: map.transform.translation, strength: map.strength, padding: 0 }
    }
}

/// The materials of one model or level.
pub(super) fn bind_all(
    gpu: &Gpu,
    materials: &[Material],
    images: &[RgbaImage],
    white: &TextureView,
) -> Vec<GpuMaterial> {
    let mut textures = FxHashMap::default();
    let bind = |material: &Material| {
        let Material { base_color, metallic_roughness, normal, occlusion, emissive, .. } =
            *material;
        let maps = [
            (base_color, SRGB),
            (metallic_roughness, COLOR),
            (normal, COLOR),
            (occlusion, COLOR),
            (emissive, SRGB),
        ];
        let uniform = MaterialUniform {
            maps: maps.map(|(map, _)| map.map_or(MapUniform::zeroed(), MapUniform::of)),
            emission: material.emission,
            cutoff: match material.alpha {
                AlphaMode::Opaque => 0.0,
                AlphaMode::Mask(cutoff) => cutoff,
                AlphaMode::Blend => ALL_BUT_OPAQUE,
            },
            is_unlit: [material.is_unlit.into(); 4],
        };
        let buffer = gpu.create_buffer_with(&[uniform], BufferUsages::UNIFORM);
        let sampled = maps.map(|(map, format)| {
            let view = map.map(|TextureMap { image, .. }| {
                let upload = || texture::from_image(gpu, &images[image], format);
                textures.entry((image, format)).or_insert_with(upload).clone()
            });
            (
                view.unwrap_or_else(|| white.clone()),
                gpu.sampler(map.map(|it| it.sampler).unwrap_or_default()),
            )
        });
        let sampled = sampled.iter().flat_map(|(view, sampler)| {
            [BindingResource::TextureView(view), BindingResource::Sampler(sampler)]
        });
        GpuMaterial {
            shading: match material.alpha {
                AlphaMode::Opaque => Shading::Opaque,
                AlphaMode::Mask(_) => Shading::Masked,
                AlphaMode::Blend => Shading::Blended,
            },
            has_all_maps: maps[1..].iter().any(|(map, _)| map.is_some()),
            bind_group: gpu.bind(MATERIAL, [buffer.as_entire_binding()].into_iter().chain(sampled)),
        }
    };
    materials.iter().map(bind).collect()
}
