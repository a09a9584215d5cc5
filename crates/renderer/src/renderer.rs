//! A frame from start to finish: plan it, upload, record its passes, and submit.

use std::{sync::Arc, time::Instant};

use codec::GpuFrameAllocator;
use content::{Pack, model::Model};
use protocol::Size;

use crate::{
    DrawTimes, Gpu, Passes, PendingFrame, RenderTarget, Techniques, YuvConversion,
    dynamic_buffers::DynamicBuffers,
    glyphs::GlyphAtlas,
    meshes::MeshCache,
    output::FrameLayout,
    passes::FrameRecorder,
    pipelines::Pipelines,
    plan::{FramePlanner, SharedResources},
    scene::Scene,
    target::FramebufferCache,
    timer::PassTimer,
    uniforms::FrameUniform,
};

pub struct Renderer {
    shared: SharedResources,
    framebuffers: FramebufferCache,
}

impl Renderer {
    pub fn new(gpu: &Gpu, pack: &Pack, techniques: Techniques) -> Self {
        pack.zones
            .items()
            .iter()
            .filter_map(|zone| zone.level.as_ref())
            .for_each(|level| level.simplify());
        let models = pack.models.items().iter().map(|asset| asset.model.clone());
        Self::with_models(gpu, models.collect(), techniques)
    }

    /// Actors name `models` by index.
    pub fn with_models(gpu: &Gpu, models: Vec<Arc<Model>>, techniques: Techniques) -> Self {
        let shared = SharedResources {
            gpu: gpu.clone(),
            techniques,
            pipelines: Pipelines::new(gpu),
            meshes: MeshCache::new(gpu, models),
            scenery: Default::default(),
            levels: Default::default(),
            shadows: Default::default(),
            glyphs: GlyphAtlas::new(gpu),
            buffers: DynamicBuffers::new(gpu),
            rasteriser: Default::default(),
        };
        Self { shared, framebuffers: FramebufferCache::default() }
    }

    pub fn gpu(&self) -> &Gpu {
        &self.shared.gpu
    }

    /// With an `allocator`, its frames stay on the GPU. Without one they are read back.
    pub fn target(&mut self, size: Size, allocator: Option<GpuFrameAllocator>) -> RenderTarget {
        let SharedResources { gpu, techniques, .. } = &self.shared;
        let conversion =
            if allocator.is_some() { YuvConversion::Shader } else { techniques.conversion };
        let layout = FrameLayout { size, conversion };
        let framebuffer = match techniques.sharing {
            true => self.framebuffers.get(gpu, layout),
            false => FramebufferCache::default().get(gpu, layout),
        };
        RenderTarget::new(gpu, framebuffer, allocator, techniques.timing)
    }

    /// Starts drawing a scene of the target's size, and returns without waiting for the GPU.
    ///
    /// `None` means that the target's earlier frames are still in use: this one is dropped, since a
    /// late one is worth less than the next.
    pub fn draw(
        &mut self,
        target: &mut RenderTarget,
        scene: &Scene,
        passes: Passes,
    ) -> Option<PendingFrame> {
        let output = target.outputs.acquire(self.gpu())?;
        target.invalidate_history(scene.layout.as_ref(), passes);
        // With PBR the scenery changes with the actors' shadows and lights, so it is not cached.
        let caches_scenery = self.shared.techniques.scenery_cache
            && !passes.pbr
            && scene.layout.is_some()
            && target.last_camera == Some(scene.camera);
        let planner = FramePlanner { shared: &mut self.shared, scene, passes };
        let plan = planner.plan(caches_scenery, target.is_scenery_cached);

        let matrices = plan.shadows.as_ref().map(|maps| [maps.scenery.matrix, maps.actors.matrix]);
        let uniform = FrameUniform::new(scene, passes, target.last_camera, matrices);
        let gpu = &self.shared.gpu;
        target.uniforms.write(&gpu.queue, &uniform);
        self.shared.meshes.upload(&gpu.queue);
        self.shared.buffers.upload(gpu);

        let is_timed = target.timer.as_mut().is_some_and(PassTimer::is_due);
        let timer = target.timer.as_ref().filter(|_| is_timed);
        let mut encoder = gpu.device.create_command_encoder(&Default::default());
        FrameRecorder { shared: &self.shared, target: &*target, scene, passes, plan: &plan, timer }
            .record(&mut encoder, &output);
        target.last_camera = Some(scene.camera);
        target.is_scenery_cached = caches_scenery;

        let started = Instant::now();
        let submission = gpu.queue.submit([encoder.finish()]);
        let animation = self.shared.meshes.animation_time;
        let times = DrawTimes { animation, submission: started.elapsed() };
        Some(PendingFrame::new(gpu, output, submission, is_timed, times))
    }
}
