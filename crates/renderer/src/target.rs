//! What one view draws on.

use std::{
    cell::OnceCell,
    sync::{Arc, OnceLock, Weak},
};

use codec::GpuFrameAllocator;
use content::ZoneLayout;
use protocol::Size;

use crate::{
    Gpu, Passes, YuvConversion,
    output::{BufferPool, FrameLayout, ViewOutputs},
    scene::Camera,
    texture::{Attachment, CHROMA, COLOR, DEPTH, LUMA},
    timer::PassTimer,
    uniforms::UniformBuffer,
};

/// The attachments that all views of one size draw on in turn.
///
/// Frames run one after another, and each is copied out before the next begins. Sharing keeps the
/// memory that a frame touches in the caches, however many views there are.
pub(crate) struct Framebuffer {
    layout: FrameLayout,
    pub(crate) color: Attachment,
    pub(crate) depth: Attachment,
    /// For the passes that read the whole picture and write another.
    pub(crate) scratch: OnceLock<Attachment>,
    /// Luma and chroma, when they are made on the GPU.
    pub(crate) nv12: Option<[Attachment; 2]>,
    read_backs: BufferPool,
}

/// Those that some view still uses.
#[derive(Default)]
pub(crate) struct FramebufferCache(Vec<Weak<Framebuffer>>);

impl FramebufferCache {
    pub(crate) fn get(&mut self, gpu: &Gpu, layout: FrameLayout) -> Arc<Framebuffer> {
        self.0.retain(|framebuffer| framebuffer.strong_count() > 0);
        let mut alive = self.0.iter().filter_map(Weak::upgrade);
        if let Some(alike) = alive.find(|framebuffer| framebuffer.layout == layout) {
            return alike;
        }
        let FrameLayout { size, conversion } = layout;
        let attachment = |size, format| Attachment::new(gpu, size, format);
        let half = Size::new(size.width / 2, size.height / 2);
        let framebuffer = Arc::new(Framebuffer {
            layout,
            color: attachment(size, COLOR),
            depth: attachment(size, DEPTH),
            scratch: OnceLock::new(),
            nv12: (conversion == YuvConversion::Shader)
                .then(|| [attachment(size, LUMA), attachment(half, CHROMA)]),
            read_backs: BufferPool::default(),
        });
        self.0.push(Arc::downgrade(&framebuffer));
        framebuffer
    }
}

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
        Self {
            uniforms: UniformBuffer::new(gpu),
            cached_scenery: OnceCell::new(),
            is_scenery_cached: false,
            last_camera: None,
            last_layout: Weak::new(),
            last_passes: None,
            outputs: ViewOutputs::new(framebuffer.layout, &framebuffer.read_backs, allocator),
            framebuffer,
            timer: is_timed.then(|| PassTimer::new(gpu)).flatten(),
        }
    }

    pub fn size(&self) -> Size {
        self.framebuffer.layout.size
    }

    /// Forgets the last frame if it showed another zone or preset: its cached scenery is stale,
    /// and a camera cut is not a motion to blur.
    pub(crate) fn invalidate_history(&mut self, layout: Option<&Arc<ZoneLayout>>, passes: Passes) {
        let layout = layout.map(Arc::downgrade).unwrap_or_default();
        if !self.last_layout.ptr_eq(&layout) || self.last_passes != Some(passes) {
            self.last_layout = layout;
            self.last_passes = Some(passes);
            self.last_camera = None;
            self.is_scenery_cached = false;
            self.cached_scenery.take();
        }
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
