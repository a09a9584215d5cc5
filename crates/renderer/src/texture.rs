//! Textures to draw on.

use protocol::Size;
use wgpu::{BindGroup, Device, Texture, TextureFormat, TextureUsages, TextureView};

use crate::pipelines::{DEPTH, Group, Pipelines};

pub(crate) fn describe(
    size: Size,
    format: TextureFormat,
    usage: TextureUsages,
) -> wgpu::TextureDescriptor<'static> {
    wgpu::TextureDescriptor {
        label: None,
        size: wgpu::Extent3d { width: size.width, height: size.height, depth_or_array_layers: 1 },
        mip_level_count: 1,
        sample_count: 1,
        dimension: wgpu::TextureDimension::D2,
        format,
        usage,
        view_formats: &[],
        texture_binding_view_dimension: None,
    }
}

/// A texture that can be drawn on, copied, and read by a shader.
pub(crate) struct Attachment {
    pub(crate) view: TextureView,
    pub(crate) bind_group: BindGroup,
}

impl Attachment {
    pub(crate) fn new(
        device: &Device,
        pipelines: &Pipelines,
        size: Size,
        format: TextureFormat,
    ) -> Self {
        let usage = TextureUsages::RENDER_ATTACHMENT
            | TextureUsages::TEXTURE_BINDING
            | TextureUsages::COPY_SRC
            | TextureUsages::COPY_DST;
        let view =
            device.create_texture(&describe(size, format, usage)).create_view(&Default::default());
        let bind_group = match format {
            DEPTH => pipelines.bind(Group::Depth, &[wgpu::BindingResource::TextureView(&view)]),
            _ => pipelines.bind_image(&view, &pipelines.screen_sampler),
        };
        Self { view, bind_group }
    }

    pub(crate) fn texture(&self) -> &Texture {
        self.view.texture()
    }
}
