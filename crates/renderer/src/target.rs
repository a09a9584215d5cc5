//! What one view draws on.

use std::sync::{Arc, OnceLock, Weak};

use codec::GpuFrameAllocator;
use content::ZoneLayout;
use protocol::Size;
use wgpu::{TextureUsages, TextureView};

use crate::{
    Gpu, Passes, YuvConversion,
    nv12::Nv12Converter,
    output::{BufferPool, FrameLayout, ViewOutputs},
    scene::{Camera, Scene},
    texture::{self, COLOR},
    timer::PassTimer,
};

/// The attachments that all views of one size draw on in turn.
///
/// Frames run one after another, and each is copied out before the next begins. Sharing keeps the
/// memory that a frame touches in the caches, however many views there are.
pub(crate) struct Framebuffer {
    layout: FrameLayout,
    pub(crate) color: TextureView,
    /// Each back end's own.
    pub(crate) forward_depth: OnceLock<TextureView>,
    pub(crate) deferred: OnceLock<crate::deferred::Attachments>,
    /// Unless it is converted on the CPU.
    pub(crate) nv12: Option<Nv12Converter>,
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
        let usage = crate::forward::ATTACHMENT_USAGE | TextureUsages::STORAGE_BINDING;
        let color = texture::create(gpu, layout.size, COLOR, usage);
        let is_converted = layout.conversion == YuvConversion::Shader;
        let framebuffer = Arc::new(Framebuffer {
            layout,
            nv12: is_converted.then(|| Nv12Converter::new(gpu, &color)),
            color,
            forward_depth: OnceLock::new(),
            deferred: OnceLock::new(),
            read_backs: BufferPool::default(),
        });
        self.0.push(Arc::downgrade(&framebuffer));
        framebuffer
    }
}

pub struct RenderTarget {
    pub(crate) framebuffer: Arc<Framebuffer>,
    pub(crate) history: History,
    pub(crate) outputs: ViewOutputs,
    pub(crate) timer: Option<PassTimer>,
}

/// What a view keeps from its last frame.
#[derive(Default)]
pub(crate) struct History {
    pub(crate) camera: Option<Camera>,
    /// What that looked at, and how it was drawn.
    layout: Weak<ZoneLayout>,
    passes: Option<Passes>,
    pub(crate) forward: crate::forward::CachedScenery,
    pub(crate) deferred: crate::deferred::ViewState,
}

impl History {
    /// Forgets the last frame if it showed another zone or preset: what it kept is stale, and a
    /// camera cut is not a motion to blur.
    pub(crate) fn invalidate(&mut self, scene: &Scene, passes: Passes) {
        let layout = scene.layout.as_ref().map(Arc::downgrade).unwrap_or_default();
        if !self.layout.ptr_eq(&layout) || self.passes != Some(passes) {
            *self = Self { layout, passes: Some(passes), ..Self::default() };
        }
    }
}

impl RenderTarget {
    pub(crate) fn new(
        gpu: &Gpu,
        framebuffer: Arc<Framebuffer>,
        allocator: Option<GpuFrameAllocator>,
        is_timed: bool,
    ) -> Self {
        Self {
            history: History::default(),
            outputs: ViewOutputs::new(framebuffer.layout, &framebuffer.read_backs, allocator),
            framebuffer,
            timer: is_timed.then(|| PassTimer::new(gpu)).flatten(),
        }
    }

    pub fn size(&self) -> Size {
        self.framebuffer.layout.size
    }

    /// It counts in full what it shares with others, since those may leave or change.
    pub fn memory_bytes(&self) -> u32 {
        let Framebuffer { color, forward_depth, deferred, nv12, .. } = &*self.framebuffer;
        let planes = nv12.as_ref().map(|converter| &converter.planes);
        let common = [Some(color), forward_depth.get(), planes].into_iter().flatten();
        let attachments = deferred.get().into_iter().flat_map(|it| it.textures());
        let kept = self.history.forward.textures().chain(self.history.deferred.textures());
        let bytes = texture::memory_bytes(common.chain(attachments).chain(kept));
        (bytes + self.outputs.memory_bytes()) as u32
    }
}
