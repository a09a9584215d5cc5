//! What one view draws on.

use std::{
    cell::OnceCell,
    sync::{Arc, Weak},
};

use codec::GpuFrameAllocator;
use content::ZoneLayout;
use protocol::Size;

use crate::{
    Gpu, Passes,
    framebuffer::Framebuffer,
    output::{FrameLayout, ViewOutputs},
    scene::Camera,
    texture::Attachment,
    timer::PassTimer,
    uniforms::UniformBuffer,
};

pub struct RenderTarget {
    pub(crate) framebuffer: Arc<Framebuffer>,
    pub(crate) uniforms: UniformBuffer,
    /// The scenery's colour and depth.
    pub(crate) cached_scenery: OnceCell<[Attachment; 2]>,
    /// Whether `cached_scenery` shows the scenery from `last_camera`.
    pub(crate) is_scenery_cached: bool,
    pub(crate) last_camera: Option<Camera>,
    /// What `last_camera` looked at, and how that was drawn.
    last_layout: Weak<ZoneLayout>,
    last_passes: Option<Passes>,
    pub(crate) outputs: ViewOutputs,
    pub(crate) timer: Option<PassTimer>,
}

impl RenderTarget {
    pub(crate) fn new(
        gpu: &Gpu,
        framebuffer: Arc<Framebuffer>,
        allocator: Option<GpuFrameAllocator>,
        is_timed: bool,
    ) -> Self {
        let layout = FrameLayout { size: framebuffer.size, conversion: framebuffer.conversion };
        Self {
            uniforms: UniformBuffer::new(gpu),
            cached_scenery: OnceCell::new(),
            is_scenery_cached: false,
            last_camera: None,
            last_layout: Weak::new(),
            last_passes: None,
            outputs: ViewOutputs::new(layout, &framebuffer.read_backs, allocator),
            framebuffer,
            timer: is_timed.then(|| PassTimer::new(gpu)).flatten(),
        }
    }

    pub fn size(&self) -> Size {
        self.framebuffer.size
    }

    /// Forgets the last frame if it showed another zone or preset: its cached scenery is stale,
    /// and a camera cut is not a motion to blur.
    pub(crate) fn invalidate_history(&mut self, layout: Option<&Arc<ZoneLayout>>, passes: Passes) {
        let layout = layout.map(Arc::downgrade).unwrap_or_default();
        if self.last_layout.ptr_eq(&layout) && self.last_passes == Some(passes) {
            return;
        }
        self.last_layout = layout;
        self.last_passes = Some(passes);
        self.last_camera = None;
        self.is_scenery_cached = false;
        self.cached_scenery.take();
    }

    /// It counts in full what it shares with others of its size, since those may leave or change.
    pub fn memory_bytes(&self) -> u32 {
        let Framebuffer { color, depth, scratch, nv12, .. } = &*self.framebuffer;
        let pairs = self.cached_scenery.get().into_iter().chain(nv12).flatten();
        let all = [color, depth].into_iter().chain(pairs).chain(scratch.get());
        let textures = all.map(Attachment::texture);
        let bytes = textures.map(|it| it.format().theoretical_memory_footprint(it.size()));
        (bytes.sum::<u64>() + self.outputs.memory_bytes()) as u32
    }
}
