//! What one view draws on.

use std::{
    cell::OnceCell,
    sync::{Arc, Weak},
};

use content::Layout;
use crossbeam_channel::{Receiver, Sender, bounded};
use wgpu::{
    BindGroup, Buffer, BufferUsages, Device, Texture, TextureFormat, TextureUsages, TextureView,
};

use super::{
    Conversion, Passes, Techniques,
    picture::Planes,
    pipelines::{CHROMA, COLOR, DEPTH, Group, LUMA, Pipelines},
    timer::PassTimer,
    uniforms::FrameUniform,
};
use crate::{Gpu, Size, scene::Camera};

/// Pictures of one view that can be on their way at once: one being drawn, one being encoded.
const READ_BACKS: usize = 2;

pub(super) fn describe(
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

#[derive(Clone)]
pub(super) struct Uniforms {
    buffer: Buffer,
    pub(super) bind_group: BindGroup,
}

impl Uniforms {
    pub(super) fn new(device: &Device, pipelines: &Pipelines) -> Self {
        let (size, usage) =
            (size_of::<FrameUniform>() as u64, BufferUsages::UNIFORM | BufferUsages::COPY_DST);
        let buffer = device.create_buffer(&wgpu::BufferDescriptor {
            label: None,
            size,
            usage,
            mapped_at_creation: false,
        });
        Self { bind_group: pipelines.bind(Group::Frame, &[buffer.as_entire_binding()]), buffer }
    }

    pub(super) fn write(&self, queue: &wgpu::Queue, uniform: &FrameUniform) {
        queue.write_buffer(&self.buffer, 0, bytemuck::bytes_of(uniform));
    }
}

/// A texture that can be drawn on, copied, and read by a shader.
pub(super) struct Target {
    pub(super) view: TextureView,
    pub(super) bind_group: BindGroup,
}

impl Target {
    pub(super) fn new(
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

    pub(super) fn texture(&self) -> &Texture {
        self.view.texture()
    }
}

pub struct Canvas {
    pub(super) size: Size,
    pub(super) passes: Passes,
    pub(super) uniforms: Uniforms,
    pub(super) color: Target,
    pub(super) depth: Target,
    /// For the passes that read the whole picture and write another.
    pub(super) spare: OnceCell<Target>,
    /// The scenery's colour and depth.
    pub(super) kept: OnceCell<[Target; 2]>,
    /// Whether `kept` shows the scenery from `last_camera`.
    pub(super) is_kept: bool,
    pub(super) last_camera: Option<Camera>,
    /// What `last_camera` looked at.
    last_layout: Weak<Layout>,
    /// Luma and chroma, when they are made on the GPU.
    pub(super) planes: Option<[Target; 2]>,
    pub(super) free: (Sender<Buffer>, Receiver<Buffer>),
    read_back_bytes: u64,
    pub(super) timer: Option<PassTimer>,
}

impl Canvas {
    pub(super) fn new(
        gpu: &Gpu,
        pipelines: &Pipelines,
        size: Size,
        passes: Passes,
        Techniques { conversion, timing, .. }: Techniques,
    ) -> Self {
        let device = &gpu.device;
        let target = |size, format| Target::new(device, pipelines, size, format);
        let free = bounded(READ_BACKS);
        let (bytes, usage) = (
            Planes::of(size, conversion).bytes() + PassTimer::BYTES,
            BufferUsages::MAP_READ | BufferUsages::COPY_DST,
        );
        for _ in 0..READ_BACKS {
            _ = free.0.send(device.create_buffer(&wgpu::BufferDescriptor {
                label: None,
                size: bytes,
                usage,
                mapped_at_creation: false,
            }));
        }
        Self {
            size,
            passes,
            uniforms: Uniforms::new(device, pipelines),
            color: target(size, COLOR),
            depth: target(size, DEPTH),
            spare: OnceCell::new(),
            kept: OnceCell::new(),
            is_kept: false,
            last_camera: None,
            last_layout: Weak::new(),
            planes: (conversion == Conversion::Shader).then(|| {
                [target(size, LUMA), target(Size::new(size.width / 2, size.height / 2), CHROMA)]
            }),
            free,
            read_back_bytes: bytes * READ_BACKS as u64,
            timer: timing.then(|| PassTimer::new(gpu)).flatten(),
        }
    }

    /// Forgets the last frame if it showed another zone: its scenery is not to be kept, and the
    /// camera's leap is not a motion to blur.
    pub(super) fn turn_to(&mut self, layout: Option<&Arc<Layout>>) {
        let layout = layout.map(Arc::downgrade).unwrap_or_default();
        if !self.last_layout.ptr_eq(&layout) {
            (self.last_layout, self.last_camera, self.is_kept) = (layout, None, false);
        }
    }

    pub(crate) fn memory_bytes(&self) -> u32 {
        let optional =
            self.kept.get().into_iter().chain(&self.planes).flatten().chain(self.spare.get());
        let textures = [&self.color, &self.depth].into_iter().chain(optional).map(Target::texture);
        let bytes =
            textures.map(|texture| texture.format().theoretical_memory_footprint(texture.size()));
        (bytes.sum::<u64>() + self.read_back_bytes) as u32
    }

    pub(crate) fn suits(&self, size: Size, passes: Passes) -> bool {
        (self.size, self.passes) == (size, passes)
    }
}
