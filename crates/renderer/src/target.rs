//! What one view draws on.

use std::{
    cell::OnceCell,
    sync::{Arc, Weak},
};

use codec::GpuFrameAllocator;
use content::Layout;
use protocol::Size;

use crate::{
    Conversion, Passes, Renderer,
    output::Outputs,
    pipelines::{CHROMA, COLOR, DEPTH, LUMA},
    scene::Camera,
    texture::Attachment,
    timer::PassTimer,
    uniforms::Uniforms,
};

pub struct RenderTarget {
    pub(crate) size: Size,
    pub(crate) uniforms: Uniforms,
    pub(crate) color: Attachment,
    pub(crate) depth: Attachment,
    /// For the passes that read the whole picture and write another.
    pub(crate) spare: OnceCell<Attachment>,
    /// The scenery's colour and depth.
    pub(crate) kept: OnceCell<[Attachment; 2]>,
    /// Whether `kept` shows the scenery from `last_camera`.
    pub(crate) is_kept: bool,
    pub(crate) last_camera: Option<Camera>,
    /// What `last_camera` looked at, and how that was drawn.
    last_layout: Weak<Layout>,
    last_passes: Option<Passes>,
    /// Luma and chroma, when they are made on the GPU.
    pub(crate) planes: Option<[Attachment; 2]>,
    pub(crate) outputs: Outputs,
    pub(crate) timer: Option<PassTimer>,
}

impl RenderTarget {
    pub(crate) fn new(
        renderer: &Renderer,
        size: Size,
        allocator: Option<GpuFrameAllocator>,
    ) -> Self {
        let Renderer { gpu, pipelines, techniques, .. } = renderer;
        let attachment = |size, format| Attachment::new(&gpu.device, pipelines, size, format);
        let conversion =
            if allocator.is_some() { Conversion::Shader } else { techniques.conversion };
        let half = Size::new(size.width / 2, size.height / 2);
        Self {
            size,
            uniforms: Uniforms::new(&gpu.device, pipelines),
            color: attachment(size, COLOR),
            depth: attachment(size, DEPTH),
            spare: OnceCell::new(),
            kept: OnceCell::new(),
            is_kept: false,
            last_camera: None,
            last_layout: Weak::new(),
            last_passes: None,
            planes: (conversion == Conversion::Shader)
                .then(|| [attachment(size, LUMA), attachment(half, CHROMA)]),
            outputs: Outputs::new(size, conversion, allocator),
            timer: techniques.timing.then(|| PassTimer::new(gpu)).flatten(),
        }
    }

    pub fn size(&self) -> Size {
        self.size
    }

    /// Forgets the last frame if it showed another zone or preset: its scenery is not to be kept,
    /// and the camera's leap is not a motion to blur.
    pub(crate) fn turn_to(&mut self, layout: Option<&Arc<Layout>>, passes: Passes) {
        let layout = layout.map(Arc::downgrade).unwrap_or_default();
        if self.last_layout.ptr_eq(&layout) && self.last_passes == Some(passes) {
            return;
        }
        self.last_layout = layout;
        self.last_passes = Some(passes);
        self.last_camera = None;
        self.is_kept = false;
        self.kept.take();
        self.spare.take();
    }

    pub fn memory_bytes(&self) -> u32 {
        let optional =
            self.kept.get().into_iter().chain(&self.planes).flatten().chain(self.spare.get());
        let all = [&self.color, &self.depth].into_iter().chain(optional);
        let bytes = all
            .map(Attachment::texture)
            .map(|texture| texture.format().theoretical_memory_footprint(texture.size()));
        (bytes.sum::<u64>() + self.outputs.memory_bytes()) as u32
    }
}
