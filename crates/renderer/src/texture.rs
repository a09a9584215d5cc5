//! Texture formats, and making, filling and copying textures.

use image::{RgbaImage, imageops};
use protocol::Size;
use wgpu::{util::DeviceExt, *};

use crate::{
    Gpu,
    bind_groups::{BindGroupKind, bilinear},
};

pub(crate) const COLOR: TextureFormat = TextureFormat::Rgba8Unorm;
/// The only depth format that the CPU may write to. The camera's short range makes it enough.
pub(crate) const DEPTH: TextureFormat = TextureFormat::Depth16Unorm;
pub(crate) const LUMA: TextureFormat = TextureFormat::R8Unorm;
pub(crate) const CHROMA: TextureFormat = TextureFormat::Rg8Unorm;

fn describe(size: Size, format: TextureFormat, usage: TextureUsages) -> TextureDescriptor<'static> {
    TextureDescriptor {
        label: None,
        size: Extent3d { width: size.width, height: size.height, depth_or_array_layers: 1 },
        mip_level_count: 1,
        sample_count: 1,
        dimension: TextureDimension::D2,
        format,
        usage: usage | TextureUsages::TEXTURE_BINDING,
        view_formats: &[],
        texture_binding_view_dimension: None,
    }
}

/// A shader can read it, whatever its other `usage`.
pub(crate) fn create(
    gpu: &Gpu,
    size: Size,
    format: TextureFormat,
    usage: TextureUsages,
) -> TextureView {
    gpu.device.create_texture(&describe(size, format, usage)).create_view(&Default::default())
}

/// A model's or a level's image, ready to be drawn with.
pub(crate) fn bind_repeating(gpu: &Gpu, image: &RgbaImage) -> BindGroup {
    let repeat = AddressMode::Repeat;
    let sampler = gpu.device.create_sampler(&SamplerDescriptor {
        address_mode_u: repeat,
        address_mode_v: repeat,
        ..bilinear()
    });
    gpu.layouts.bind_image(&create_mipmapped(gpu, image), &sampler)
}

fn create_mipmapped(gpu: &Gpu, image: &RgbaImage) -> TextureView {
    let halve = |image: &RgbaImage| {
        let (width, height) = image.dimensions();
        let filter = imageops::FilterType::Triangle;
        (width.max(height) > 1)
            .then(|| imageops::resize(image, (width / 2).max(1), (height / 2).max(1), filter))
    };
    let mips: Vec<_> =
        std::iter::successors(Some(image.clone()), halve).map(RgbaImage::into_raw).collect();
    let descriptor = TextureDescriptor {
        mip_level_count: mips.len() as u32,
        ..describe(Size::new(image.width(), image.height()), COLOR, TextureUsages::empty())
    };
    gpu.device
        .create_texture_with_data(&gpu.queue, &descriptor, Default::default(), &mips.concat())
        .create_view(&Default::default())
}

/// Uploads rows of texels that have no padding.
pub(crate) fn write(queue: &Queue, target: TexelCopyTextureInfo, size: Extent3d, texels: &[u8]) {
    let bytes_per_row = Some(texels.len() as u32 / size.height);
    let layout = TexelCopyBufferLayout { offset: 0, bytes_per_row, rows_per_image: None };
    queue.write_texture(target, texels, layout, size);
}

/// A texture that can be drawn on, copied, and read by a shader.
pub(crate) struct Attachment {
    pub(crate) view: TextureView,
    pub(crate) bind_group: BindGroup,
}

impl Attachment {
    pub(crate) fn new(gpu: &Gpu, size: Size, format: TextureFormat) -> Self {
        let copied = TextureUsages::COPY_SRC | TextureUsages::COPY_DST;
        let view = create(gpu, size, format, TextureUsages::RENDER_ATTACHMENT | copied);
        let bind_group = match format {
            DEPTH => gpu.layouts.bind(BindGroupKind::Depth, &[BindingResource::TextureView(&view)]),
            _ => gpu.layouts.bind_image(&view, &gpu.layouts.screen_sampler),
        };
        Self { view, bind_group }
    }

    pub(crate) fn texture(&self) -> &Texture {
        self.view.texture()
    }

    pub(crate) fn copy_to(&self, encoder: &mut CommandEncoder, target: &Self) {
        let [from, to] = [self, target].map(Self::texture);
        encoder.copy_texture_to_texture(from.as_image_copy(), to.as_image_copy(), to.size());
    }
}
