//! The textures that a frame goes through, from the G-buffer to the picture.

use protocol::Size;
use wgpu::{BindGroup, TextureFormat, TextureUsages, TextureView};

use crate::{
    Gpu,
    bind_groups::{
        BindGroupKind,
        Binding::{Image, UnfilteredImage, WritableImage},
    },
    texture::{self, COLOR},
};

/// As in `shaders/surface.wgsl`.
pub(super) const G_BUFFER: [TextureFormat; 3] = [COLOR, TextureFormat::Rgb10a2Unorm, COLOR];
pub(super) const DEPTH: TextureFormat = TextureFormat::Depth32Float;
pub(super) const LIGHT: TextureFormat = TextureFormat::Rgba16Float;

pub(super) const LIGHTING: BindGroupKind =
    &[Image, Image, Image, UnfilteredImage, WritableImage(LIGHT)];
pub(super) const BLOOM: BindGroupKind = &[Image, WritableImage(LIGHT)];
/// Two textures and the depth, into a picture.
pub(super) const RESOLVE: BindGroupKind = &[Image, Image, UnfilteredImage, WritableImage(COLOR)];
pub(super) const HISTORY: BindGroupKind = &[Image, WritableImage(COLOR)];

/// Those that all views of one size use in turn.
pub(crate) struct Attachments {
    pub(super) size: Size,
    pub(super) g_buffer: [TextureView; 3],
    pub(super) depth: TextureView,
    pub(super) lit: TextureView,
    /// What is bright, and the same blurred.
    pub(super) blooms: [TextureView; 2],
    aliased: TextureView,
    pub(super) lighting: BindGroup,
    pub(super) bloom_steps: [BindGroup; 2],
    /// Into the picture, and into what anti-aliasing reads.
    pub(super) tone_mapping: [BindGroup; 2],
    pub(super) anti_aliasing: BindGroup,
}

impl Attachments {
    pub(crate) fn new(gpu: &Gpu, picture: &TextureView) -> Self {
        let size = texture::size_of(picture);
        let drawn = TextureUsages::RENDER_ATTACHMENT;
        let computed = TextureUsages::STORAGE_BINDING;
        let g_buffer = G_BUFFER.map(|format| texture::create(gpu, size, format, drawn));
        let depth = texture::create(gpu, size, DEPTH, drawn);
        let lit = texture::create(gpu, size, LIGHT, drawn | computed);
        let blooms = [4, 8].map(|part| {
            let size = Size::new(size.width.div_ceil(part), size.height.div_ceil(part));
            texture::create(gpu, size, LIGHT, computed)
        });
        let aliased = texture::create(gpu, size, COLOR, computed);
        let [albedos, normals, emissions] = &g_buffer;
        let [bright, blurred] = &blooms;
        Self {
            size,
            lighting: gpu.bind_textures(LIGHTING, &[albedos, normals, emissions, &depth, &lit]),
            bloom_steps: [[&lit, bright], [bright, blurred]]
                .map(|views| gpu.bind_textures(BLOOM, &views)),
            tone_mapping: [picture, &aliased]
                .map(|to| gpu.bind_textures(RESOLVE, &[&lit, blurred, &depth, to])),
            anti_aliasing: gpu.bind_textures(RESOLVE, &[&aliased, normals, &depth, picture]),
            g_buffer,
            depth,
            lit,
            blooms,
            aliased,
        }
    }

    pub(crate) fn textures(&self) -> impl Iterator<Item = &TextureView> {
        self.g_buffer.iter().chain(&self.blooms).chain([&self.depth, &self.lit, &self.aliased])
    }
}

/// One view's last picture without its labels, and room for the next.
pub(super) struct PictureHistory {
    pub(super) pictures: [TextureView; 2],
    /// The first reads the last picture.
    groups: [BindGroup; 2],
}

impl PictureHistory {
    pub(super) fn new(gpu: &Gpu, size: Size) -> Self {
        let pictures =
            [(); 2].map(|()| texture::create(gpu, size, COLOR, TextureUsages::STORAGE_BINDING));
        let [one, other] = &pictures;
        Self {
            groups: [[one, other], [other, one]].map(|views| gpu.bind_textures(HISTORY, &views)),
            pictures,
        }
    }

    /// What the next frame binds.
    pub(super) fn advance(&mut self) -> BindGroup {
        self.groups.reverse();
        self.groups[1].clone()
    }
}
