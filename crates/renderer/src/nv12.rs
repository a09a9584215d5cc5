//! Converting a picture to NV12 on the device.

use codec::GpuFrame;
use protocol::Size;
use wgpu::{BindGroup, CommandEncoder, TextureUsages, TextureView};

use crate::{
    Gpu,
    bind_groups::{BindGroupKind, Binding},
    pipelines::ComputeSpec,
    texture::{self, COLOR},
};

const GROUP: BindGroupKind = &[Binding::Image, Binding::WritableImage(COLOR)];
const CONVERT: ComputeSpec = ComputeSpec {
    sources: &[include_str!("shaders/nv12.wgsl")],
    entry: "convert",
    groups: &[GROUP],
    variant: None,
};

pub(crate) struct Nv12Converter {
    /// Luma and then chroma, laid out as a frame's buffer is.
    pub(crate) planes: TextureView,
    bind_group: BindGroup,
    size: Size,
}

impl Nv12Converter {
    pub(crate) fn new(gpu: &Gpu, picture: &TextureView) -> Self {
        let size = texture::size_of(picture);
        let texels = Size::new(GpuFrame::stride(size) / 4, size.height * 3 / 2);
        let usage = TextureUsages::STORAGE_BINDING | TextureUsages::COPY_SRC;
        let planes = texture::create(gpu, texels, COLOR, usage);
        Self { bind_group: gpu.bind_textures(GROUP, &[picture, &planes]), planes, size }
    }

    pub(crate) fn record(&self, gpu: &Gpu, encoder: &mut CommandEncoder) {
        let mut pass = encoder.begin_compute_pass(&Default::default());
        pass.set_bind_group(0, &self.bind_group, &[]);
        gpu.dispatch_over(
            &mut pass,
            CONVERT,
            Size::new(self.size.width.div_ceil(4), self.size.height / 2),
        );
    }
}
