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
    scene::Camera,
    surfaces::{SurfaceCache, Surfaces},
    texture::Attachment,
    timer::PassTimer,
    uniforms::Uniforms,
};

pub struct RenderTarget {
    pub(crate) surfaces: Arc<Surfaces>,
    pub(crate) uniforms: Uniforms,
    /// The scenery's colour and depth.
    pub(crate) kept: OnceCell<[Attachment; 2]>,
    /// Whether `kept` shows the scenery from `last_camera`.
    pub(crate) is_kept: bool,
    pub(crate) last_camera: Option<Camera>,
    /// What `last_camera` looked at, and how that was drawn.
    last_layout: Weak<Layout>,
    last_passes: Option<Passes>,
    pub(crate) outputs: Outputs,
    pub(crate) timer: Option<PassTimer>,
}

impl RenderTarget {
    pub(crate) fn new(
        renderer: &mut Renderer,
        size: Size,
        allocator: Option<GpuFrameAllocator>,
    ) -> Self {
        let Renderer { gpu, pipelines, techniques, surfaces, .. } = renderer;
        let conversion =
            if allocator.is_some() { Conversion::Shader } else { techniques.conversion };
        let surfaces = match techniques.sharing {
            true => surfaces.get(&gpu.device, pipelines, size, conversion),
            false => SurfaceCache::default().get(&gpu.device, pipelines, size, conversion),
        };
        Self {
            uniforms: Uniforms::new(&gpu.device, pipelines),
            kept: OnceCell::new(),
            is_kept: false,
            last_camera: None,
            last_layout: Weak::new(),
            last_passes: None,
            outputs: Outputs::new(&surfaces, allocator),
            surfaces,
            timer: techniques.timing.then(|| PassTimer::new(gpu)).flatten(),
        }
    }

    pub fn size(&self) -> Size {
        self.surfaces.size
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
    }

    /// It counts in full what it shares with others of its size, since those may leave or change.
    pub fn memory_bytes(&self) -> u32 {
        let Surfaces { color, depth, spare, planes, .. } = &*self.surfaces;
        let optional = self.kept.get().into_iter().chain(planes).flatten().chain(spare.get());
        let all = [color, depth].into_iter().chain(optional);
        let bytes = all
            .map(Attachment::texture)
            .map(|texture| texture.format().theoretical_memory_footprint(texture.size()));
        (bytes.sum::<u64>() + self.outputs.memory_bytes()) as u32
    }
}
