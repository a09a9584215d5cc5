//! Frames from start to finish: plan each, upload for all, record their passes, and submit once.

use std::{
    sync::Arc,
    time::{Duration, Instant},
};

use codec::GpuFrameAllocator;
use content::{Pack, model::Model};
use protocol::{Size, cost::GpuPass};
use wgpu::CommandEncoder;

use crate::{
    DrawTimes, Gpu, Passes, PendingFrame, RenderTarget, Techniques, YuvConversion,
    assets::Assets,
    deferred::{DeferredPlan, DeferredRenderer},
    forward::{self, ForwardPlan, ForwardRenderer},
    glyphs::GlyphAtlas,
    output::{FrameLayout, FrameOutput},
    pipelines::begin_pass,
    scene::Scene,
    target::FramebufferCache,
};

pub struct Renderer {
    gpu: Gpu,
    techniques: Techniques,
    assets: Arc<Assets>,
    /// Each is made when a frame first needs it.
    forward: Option<ForwardRenderer>,
    deferred: Option<DeferredRenderer>,
    glyphs: GlyphAtlas,
    framebuffers: FramebufferCache,
}

/// One view's frame. The scene is of the target's size.
pub struct FrameJob<'a> {
    pub target: &'a mut RenderTarget,
    pub scene: &'a Scene,
    pub passes: Passes,
}

enum BackEndPlan {
    Forward(Box<ForwardPlan>),
    Deferred(Box<DeferredPlan>),
}

struct PlannedFrame {
    plan: BackEndPlan,
    labels: std::ops::Range<u32>,
    output: FrameOutput,
    is_timed: bool,
    animation: Duration,
}

impl Renderer {
    pub fn new(gpu: &Gpu, pack: &Pack, techniques: Techniques) -> Self {
        let levels = || pack.zones.items().iter().filter_map(|zone| zone.level.as_ref());
        levels().for_each(|level| level.simplify());
        let models = pack.models.items().iter().map(|asset| asset.model.clone());
        let mut renderer = Self::with(
            gpu,
            Assets { models: models.collect(), sockets: pack.sockets.clone() },
            techniques,
        );
        // On a GPU nearly every view needs them, and none should wait for another's level.
        if !gpu.report().software && gpu.can_draw_indirectly {
            let deferred = renderer.deferred();
            levels().for_each(|level| deferred.load_level(level));
        }
        renderer
    }

    /// Actors name `models` by index.
    pub fn with_models(gpu: &Gpu, models: Vec<Arc<Model>>, techniques: Techniques) -> Self {
        Self::with(gpu, Assets { models, sockets: Vec::new() }, techniques)
    }

    fn with(gpu: &Gpu, assets: Assets, techniques: Techniques) -> Self {
        Self {
            gpu: gpu.clone(),
            techniques,
            assets: Arc::new(assets),
            forward: None,
            deferred: None,
            glyphs: GlyphAtlas::new(gpu),
            framebuffers: FramebufferCache::default(),
        }
    }

    pub fn gpu(&self) -> &Gpu {
        &self.gpu
    }

    /// With an `allocator`, its frames stay on the GPU. Without one they are read back.
    pub fn target(&mut self, size: Size, allocator: Option<GpuFrameAllocator>) -> RenderTarget {
        let Self { gpu, techniques, .. } = self;
        let conversion =
            if allocator.is_some() { YuvConversion::Shader } else { techniques.conversion };
        let layout = FrameLayout { size, conversion };
        let framebuffer = match techniques.sharing {
            true => self.framebuffers.get(gpu, layout),
            false => FramebufferCache::default().get(gpu, layout),
        };
        RenderTarget::new(gpu, framebuffer, allocator, techniques.timing)
    }

    /// The most frames that go in one submission. Each waits for them all.
    pub fn batch_size(&self) -> usize {
        const FRAMES: usize = 8;
        // The software rasteriser has one picture, and its device gains nothing.
        if self.techniques.sharing && !self.techniques.software_rasteriser { FRAMES } else { 1 }
    }

    /// [`Self::draw_all`] for one frame.
    pub fn draw(
        &mut self,
        target: &mut RenderTarget,
        scene: &Scene,
        passes: Passes,
    ) -> Option<PendingFrame> {
        self.draw_all(&mut [FrameJob { target, scene, passes }]).pop().flatten()
    }

    /// Starts drawing, and returns without waiting for the GPU.
    ///
    /// `None` means that a target's earlier frames are still in use: this one is dropped, since a
    /// late one is worth less than the next.
    pub fn draw_all(&mut self, jobs: &mut [FrameJob]) -> Vec<Option<PendingFrame>> {
        jobs.chunks_mut(self.batch_size()).flat_map(|batch| self.submit(batch)).collect()
    }

    fn submit(&mut self, jobs: &mut [FrameJob]) -> Vec<Option<PendingFrame>> {
        self.glyphs.begin_batch();
        self.forward.iter_mut().for_each(ForwardRenderer::begin_batch);
        self.deferred.iter_mut().for_each(DeferredRenderer::begin_batch);
        let frames: Vec<_> = jobs.iter_mut().map(|job| self.plan(job)).collect();
        self.glyphs.upload();
        self.forward.iter_mut().for_each(ForwardRenderer::upload);
        self.deferred.iter_mut().for_each(DeferredRenderer::upload);

        let mut encoder = self.gpu.device.create_command_encoder(&Default::default());
        for (job, frame) in jobs.iter().zip(&frames) {
            frame.iter().for_each(|frame| self.record(&mut encoder, job.target, frame));
        }
        let started = Instant::now();
        let submission = self.gpu.queue.submit([encoder.finish()]);
        let share = started.elapsed() / jobs.len() as u32;
        let pending = |PlannedFrame { output, is_timed, animation, .. }| {
            let times = DrawTimes { animation, submission: share };
            PendingFrame::new(&self.gpu, output, submission.clone(), is_timed, times)
        };
        frames.into_iter().map(|frame| frame.map(pending)).collect()
    }

    fn plan(&mut self, job: &mut FrameJob) -> Option<PlannedFrame> {
        let FrameJob { target, scene, passes } = job;
        let output = target.outputs.acquire(&self.gpu)?;
        let history = &mut target.history;
        history.invalidate(scene, *passes);
        let (plan, animation) = if passes.pbr && self.gpu.can_draw_indirectly {
            let plan = self.deferred().plan(scene, *passes, history.camera, &mut history.deferred);
            let animation = plan.animation_time;
            (BackEndPlan::Deferred(plan.into()), animation)
        } else {
            let create = || ForwardRenderer::new(&self.gpu, &self.assets, self.techniques);
            let forward = self.forward.get_or_insert_with(create);
            let plan = forward.plan(scene, *passes, history.camera, &mut history.forward);
            let animation = plan.animation_time;
            (BackEndPlan::Forward(plan.into()), animation)
        };
        history.camera = Some(scene.camera);
        Some(PlannedFrame {
            plan,
            labels: self.glyphs.add(&scene.labels, scene.camera.size),
            output,
            is_timed: target.timer.as_mut().is_some_and(|timer| timer.is_due()),
            animation,
        })
    }

    fn deferred(&mut self) -> &mut DeferredRenderer {
        self.deferred
            .get_or_insert_with(|| DeferredRenderer::new(&self.gpu, &self.assets, self.techniques))
    }

    /// Labels come last, so that nothing blurs or darkens them.
    fn record(
        &mut self,
        encoder: &mut CommandEncoder,
        target: &RenderTarget,
        frame: &PlannedFrame,
    ) {
        let gpu = &self.gpu;
        let framebuffer = &*target.framebuffer;
        let timer = target.timer.as_ref().filter(|_| frame.is_timed);
        let mark = |encoder: &mut CommandEncoder, pass| {
            timer.iter().for_each(|it| it.begin(encoder, pass))
        };
        mark(encoder, GpuPass::Shadows);
        match (&frame.plan, &self.forward, &mut self.deferred) {
            (BackEndPlan::Forward(plan), Some(renderer), _) => {
                mark(encoder, GpuPass::World);
                let depth = framebuffer
                    .forward_depth
                    .get_or_init(|| forward::create_depth(gpu, target.size()));
                let mut pass = renderer.record(encoder, [&framebuffer.color, depth], plan);
                self.glyphs.draw(&mut pass, &frame.labels, Some(forward::OVERLAY));
                drop(pass);
                mark(encoder, GpuPass::Effects);
            }
            (BackEndPlan::Deferred(plan), _, Some(renderer)) => {
                let create = || crate::deferred::Attachments::new(gpu, &framebuffer.color);
                renderer.record(encoder, framebuffer.deferred.get_or_init(create), plan, &mark);
                if !frame.labels.is_empty() {
                    let mut pass = begin_pass(encoder, &[(&framebuffer.color, None)], None);
                    self.glyphs.draw(&mut pass, &frame.labels, None);
                }
            }
            _ => unreachable!("planning a frame makes its back end"),
        }
        mark(encoder, GpuPass::Conversion);
        framebuffer.nv12.iter().for_each(|converter| converter.record(gpu, encoder));
        let picture = framebuffer.nv12.as_ref().map_or(&framebuffer.color, |it| &it.planes);
        frame.output.copy_from(encoder, picture.texture());
        timer.iter().for_each(|timer| timer.finish(encoder, frame.output.read_back()));
    }
}
