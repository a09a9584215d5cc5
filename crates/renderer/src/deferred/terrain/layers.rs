//! A zone's layers of ground, for `shaders/terrain.wgsl`.

use bytemuck::{Pod, Zeroable};
use content::{Color, GroundTexture, ZoneLayout};
use glam::{Vec3, Vec4};
use wgpu::{BindGroup, BindingResource, BufferUsages};

use super::patterns::{PATTERN_MEAN, Patterns};
use crate::{
    Gpu,
    bind_groups::{
        BindGroupKind,
        Binding::{Image, Sampler, Uniform},
    },
    texture,
};

pub(in crate::deferred) const LAYERS: BindGroupKind =
    &[Uniform, Image, Image, Image, Image, Sampler];

/// Metres to one repeat of the built-in grass, earth, sand and rock.
const PATTERN_METRES: [f32; 4] = [5.0, 4.0, 4.0, 31.0];

#[repr(C)]
#[derive(Clone, Copy, Pod, Zeroable)]
struct TerrainUniform {
    /// The grass's two, and then those of path, shore and rock.
    tints: [Vec4; 5],
    steepest: f32,
    snow: f32,
    lava: f32,
    padding: f32,
}

pub(super) fn bind(gpu: &Gpu, layout: &ZoneLayout, patterns: &Patterns) -> BindGroup {
    let zone = layout.zone();
    let own =
        [&zone.textures.grass, &zone.textures.path, &zone.textures.shore, &zone.textures.rock];
    let tint = |layer: usize, color: Color| match own[layer] {
        Some(GroundTexture { metres, .. }) => Vec3::ONE.extend(metres.recip()),
        None => (color.to_linear() / PATTERN_MEAN).extend(PATTERN_METRES[layer].recip()),
    };
    let colors = zone.colors;
    let uniform = TerrainUniform {
        tints: [
            tint(0, colors.grass[0]),
            tint(0, colors.grass[1]),
            tint(1, colors.path),
            tint(2, colors.shore),
            tint(3, colors.rock),
        ],
        // A zone in which any slope can be walked has cliffs all the same.
        steepest: layout.ground.slope.min(60.0).to_radians().cos(),
        snow: zone.snow.unwrap_or(1e5),
        lava: zone.lava.into(),
        padding: 0.0,
    };
    let buffer = gpu.create_buffer_with(&[uniform], BufferUsages::UNIFORM);
    let views = [0, 1, 2, 3].map(|layer| match own[layer] {
        Some(GroundTexture { image, .. }) => texture::from_image(gpu, image, texture::SRGB),
        None => patterns.layers[layer].clone(),
    });
    let sampler = gpu.sampler(Default::default());
    let views = views.iter().map(BindingResource::TextureView);
    gpu.bind(
        LAYERS,
        [buffer.as_entire_binding()]
            .into_iter()
            .chain(views)
            .chain([BindingResource::Sampler(&sampler)]),
    )
}
