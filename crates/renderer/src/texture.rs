//! Making, filling and copying textures, and their samplers.

use content::model::{Filter, Mipmaps, Sampler as SamplerSettings, Wrap};
use image::{RgbaImage, imageops};
use protocol::Size;
use wgpu::{util::DeviceExt, *};

use crate::Gpu;

/// A finished picture, which is gamma-encoded.
pub(crate) const COLOR: TextureFormat = TextureFormat::Rgba8Unorm;
/// An image that a shader reads as linear light.
pub(crate) const SRGB: TextureFormat = TextureFormat::Rgba8UnormSrgb;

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

/// With all its mipmaps.
pub(crate) fn from_image(gpu: &Gpu, image: &RgbaImage, format: TextureFormat) -> TextureView {
    let halve = |image: &RgbaImage| {
        let (width, height) = image.dimensions();
        (width.max(height) > 1)
            .then(|| imageops::thumbnail(image, (width / 2).max(1), (height / 2).max(1)))
    };
    let mips: Vec<_> =
        std::iter::successors(Some(image.clone()), halve).map(RgbaImage::into_raw).collect();
    let descriptor = TextureDescriptor {
        mip_level_count: mips.len() as u32,
        ..describe(Size::new(image.width(), image.height()), format, TextureUsages::empty())
    };
    gpu.device
        .create_texture_with_data(&gpu.queue, &descriptor, Default::default(), &mips.concat())
        .create_view(&Default::default())
}

/// What stands in for a map that a material lacks.
pub(crate) fn white(gpu: &Gpu) -> TextureView {
    from_image(gpu, &RgbaImage::from_pixel(1, 1, [u8::MAX; 4].into()), COLOR)
}

/// Bilinear, and clamped to the edges.
pub(crate) fn bilinear() -> SamplerDescriptor<'static> {
    let linear = FilterMode::Linear;
    SamplerDescriptor { mag_filter: linear, min_filter: linear, ..Default::default() }
}

impl Gpu {
    /// A device has room for only some thousands, so those that are alike are one.
    pub(crate) fn sampler(&self, settings: SamplerSettings) -> Sampler {
        let SamplerSettings { wrap, magnify, minify, mipmaps } = settings;
        let create = || {
            let [address_mode_u, address_mode_v] = wrap.map(|wrap| match wrap {
                Wrap::Repeat => AddressMode::Repeat,
                Wrap::Mirror => AddressMode::MirrorRepeat,
                Wrap::Clamp => AddressMode::ClampToEdge,
            });
            let [mag_filter, min_filter] = [magnify, minify].map(|filter| match filter {
                Filter::Linear => FilterMode::Linear,
                Filter::Nearest => FilterMode::Nearest,
            });
            let is_smooth = SamplerSettings { wrap, ..SamplerSettings::default() } == settings;
            self.device.create_sampler(&SamplerDescriptor {
                address_mode_u,
                address_mode_v,
                mag_filter,
                min_filter,
                mipmap_filter: match mipmaps {
                    Mipmaps::Linear => MipmapFilterMode::Linear,
                    Mipmaps::Nearest | Mipmaps::None => MipmapFilterMode::Nearest,
                },
                // Just enough to tell a texture that is minified from one that is magnified.
                lod_max_clamp: if mipmaps == Mipmaps::None { 0.25 } else { 32.0 },
                // A software device takes many times as long over an anisotropic sample.
                anisotropy_clamp: if is_smooth && !self.report().software { 8 } else { 1 },
                ..Default::default()
            })
        };
        self.samplers.lock().entry(settings).or_insert_with(create).clone()
    }
}

/// Uploads rows of texels that have no padding.
pub(crate) fn write(queue: &Queue, target: TexelCopyTextureInfo, size: Extent3d, texels: &[u8]) {
    let bytes_per_row = Some(texels.len() as u32 / size.height);
    let layout = TexelCopyBufferLayout { offset: 0, bytes_per_row, rows_per_image: None };
    queue.write_texture(target, texels, layout, size);
}

pub(crate) fn copy(encoder: &mut CommandEncoder, from: &TextureView, to: &TextureView) {
    let [from, to] = [from, to].map(TextureView::texture);
    encoder.copy_texture_to_texture(from.as_image_copy(), to.as_image_copy(), to.size());
}

pub(crate) fn size_of(view: &TextureView) -> Size {
    Size::new(view.texture().width(), view.texture().height())
}

pub(crate) fn memory_bytes<'a>(views: impl IntoIterator<Item = &'a TextureView>) -> u64 {
    let textures = views.into_iter().map(TextureView::texture);
    textures.map(|it| it.format().theoretical_memory_footprint(it.size())).sum()
}
