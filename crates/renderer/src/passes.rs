//! The passes of one frame, in order.

use std::ops::Range;

use glam::Mat4;
use protocol::cost::GpuPass;
use wgpu::{CommandEncoder, LoadOp, Operations, RenderPass, StoreOp};

use crate::{
    DrawTimes, Passes, PendingFrame, RenderTarget, Renderer,
    batch::Batch,
    pipelines::{COLOR, DEPTH, Program},
    plan::{ActionPlan, SceneryPlan, Solids, backdrop},
    scene::Scene,
    shadows::FrameShadows,
    surfaces::Surfaces,
    texture::Attachment,
    timer::PassTimer,
    uniforms::FrameUniform,
};

impl Renderer {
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
        let output = target.outputs.acquire(&self.gpu)?;
        target.turn_to(scene.layout.as_ref(), passes);
        // Lit scenery changes with the actors' shadows and lights, so only plain scenery is kept.
        let is_still = self.techniques.kept_scenery
            && !passes.physical
            && scene.layout.is_some()
            && target.last_camera == Some(scene.camera);

        self.meshes.begin(self.techniques.sharing);
        let scenery = (!(is_still && target.is_kept)).then(|| self.plan_scenery(scene, passes));
        let is_rasterised = scenery.as_ref().is_some_and(|scenery| scenery.solids.is_rasterised);
        let action = self.plan_action(scene, passes, is_rasterised && !is_still);
        let is_timed = target.timer.as_mut().is_some_and(PassTimer::is_due);
        let shadows = passes.physical.then(|| {
            self.shadows.prepare(&self.gpu, &self.pipelines, &scene.camera, scene.layout.as_ref())
        });
        let casters = shadows
            .as_ref()
            .filter(|shadows| shadows.is_new || !self.techniques.sharing)
            .map(|shadows| self.plan_casters(scene, shadows));
        let matrices = shadows
            .as_ref()
            .map_or([Mat4::IDENTITY; 2], |shadows| [shadows.scenery.matrix, shadows.actors.matrix]);
        target.uniforms.write(
            &self.gpu.queue,
            &FrameUniform::new(scene, passes, target.last_camera, matrices),
        );
        self.meshes.upload(&self.gpu.queue);
        self.streams.upload(&self.gpu);

        let mut encoder = self.gpu.device.create_command_encoder(&Default::default());
        let frame = Recorder {
            renderer: self,
            target,
            scene,
            passes,
            shadows: shadows.as_ref(),
            timer: target.timer.as_ref().filter(|_| is_timed),
        };
        frame.time(&mut encoder, GpuPass::Shadows);
        frame.draw_shadows(&mut encoder, casters.as_ref(), &action.actors.models);
        frame.time(&mut encoder, GpuPass::World);
        frame.draw_world(&mut encoder, scenery.as_ref(), &action, is_still);
        frame.time(&mut encoder, GpuPass::Conversion);
        let textures = frame.convert(&mut encoder);
        output.copy_from(&mut encoder, textures);
        frame.timer.iter().for_each(|timer| timer.finish(&mut encoder, output.read_back()));
        target.last_camera = Some(scene.camera);
        target.is_kept = is_still;

        let submitting = std::time::Instant::now();
        let submission = self.gpu.queue.submit([encoder.finish()]);
        let times =
            DrawTimes { animation: self.meshes.animation_time, submission: submitting.elapsed() };
        Some(PendingFrame::new(&self.gpu, output, submission, is_timed, times))
    }
}

/// Records one frame's commands.
struct Recorder<'a> {
    renderer: &'a Renderer,
    target: &'a RenderTarget,
    scene: &'a Scene,
    passes: Passes,
    shadows: Option<&'a FrameShadows>,
    timer: Option<&'a PassTimer>,
}

impl<'a> Recorder<'a> {
    fn time(&self, encoder: &mut CommandEncoder, pass: GpuPass) {
        self.timer.iter().for_each(|timer| timer.begin(encoder, pass));
    }

    fn draw_shadows(&self, encoder: &mut CommandEncoder, props: Option<&Batch>, actors: &Batch) {
        let Renderer { meshes, streams, pipelines, .. } = self.renderer;
        let Some(shadows) = self.shadows else { return };
        if let Some(props) = props {
            shadows.scenery.draw(encoder, props, (meshes, streams, pipelines));
        }
        shadows.actors.draw(encoder, actors, (meshes, streams, pipelines));
    }

    /// Without a plan for the scenery, the kept scenery is used. With one, it is kept if `is_still`.
    fn draw_world(
        &self,
        encoder: &mut CommandEncoder,
        scenery: Option<&SceneryPlan>,
        action: &ActionPlan,
        is_still: bool,
    ) {
        let Surfaces { color, depth, .. } = &*self.target.surfaces;
        let passes = self.passes;
        if is_still {
            let kept = self
                .target
                .kept
                .get_or_init(|| [COLOR, DEPTH].map(|format| self.attachment(format)));
            if let Some(scenery) = scenery {
                self.begin_with_scenery(encoder, [&kept[0], &kept[1]], scenery);
            }
            for (from, to) in kept.iter().zip([color, depth]) {
                encoder.copy_texture_to_texture(
                    from.texture().as_image_copy(),
                    to.texture().as_image_copy(),
                    to.texture().size(),
                );
            }
        }
        let mut pass = match scenery.filter(|_| !is_still) {
            Some(scenery) => self.begin_with_scenery(encoder, [color, depth], scenery),
            None => self.begin(encoder, [color, depth], false),
        };
        self.draw_tinted(&mut pass, Program::Tinted, &action.decals);
        self.draw_solids(&mut pass, &action.actors);
        self.draw_spectres(&mut pass, &action.spectres);
        self.draw_tinted(&mut pass, Program::Tinted, &action.particles);
        let has_effects = passes.occlusion || passes.motion_blur || passes.anti_aliasing;
        if !has_effects {
            self.draw_labels(&mut pass, action);
        }
        drop(pass);
        self.time(encoder, GpuPass::Effects);
        if has_effects {
            self.finish(encoder);
            self.draw_labels(&mut self.begin(encoder, [color, depth], false), action);
        }
    }

    /// Labels come last, so that nothing blurs or darkens them.
    fn draw_labels(&self, pass: &mut RenderPass, action: &ActionPlan) {
        if !action.labels.is_empty() {
            pass.set_pipeline(self.renderer.pipelines.get(Program::Label));
            pass.set_bind_group(1, &self.renderer.glyphs.bind_group, &[]);
            self.renderer.streams.labels.bind(pass, 0);
            pass.draw(action.labels.clone(), 0..1);
        }
    }

    fn begin_with_scenery<'e>(
        &self,
        encoder: &'e mut CommandEncoder,
        targets: [&Attachment; 2],
        plan: &SceneryPlan,
    ) -> RenderPass<'e> {
        if plan.solids.is_rasterised {
            self.renderer.rasteriser.upload(&self.renderer.gpu.queue, targets);
        }
        let mut pass = self.begin(encoder, targets, !plan.solids.is_rasterised);
        self.draw_solids(&mut pass, &plan.solids);
        self.draw_tinted(&mut pass, Program::Sky, &plan.sky);
        self.draw_tinted(&mut pass, Program::Tinted, &plan.shadows);
        pass
    }

    fn draw_solids(&self, pass: &mut RenderPass, solids: &Solids) {
        let Renderer { meshes, streams, pipelines, glyphs, .. } = self.renderer;
        if let Some(shadows) = self.shadows {
            // The untextured program shares the textured one's layout, and any image will do.
            pass.set_bind_group(1, &glyphs.bind_group, &[]);
            pass.set_bind_group(2, &shadows.bind_group, &[]);
        }
        let [plain, textured] = match self.passes.physical {
            true => [Program::Physical, Program::PhysicalTextured],
            false => [Program::Simple, Program::SimpleTextured],
        };
        streams.instances.bind(pass, 1);
        solids.models.draw(pass, meshes, pipelines.get(plain), || pipelines.get(textured));
        for chunk in &solids.ground {
            pass.set_pipeline(pipelines.get(plain));
            pass.set_vertex_buffer(0, chunk.vertices.slice(..));
            pass.set_index_buffer(chunk.indices.slice(..), wgpu::IndexFormat::Uint16);
            pass.draw_indexed(0..chunk.mesh.indices.len() as u32, 0, solids.in_place.clone());
        }
        for indices in solids.pretransformed.iter().filter(|indices| !indices.is_empty()) {
            pass.set_pipeline(pipelines.get(Program::Pretransformed));
            streams.pretransformed.bind(pass, 0);
            streams.pretransformed_indices.bind_as_indices(pass);
            pass.draw_indexed(indices.clone(), 0, 0..1);
        }
    }

    /// The depth test stays on: grass is cut out and not blended, so it never pops in front.
    fn draw_spectres(&self, pass: &mut RenderPass, spectres: &Batch) {
        let Renderer { meshes, pipelines, .. } = self.renderer;
        if !self.scene.spectres.is_empty() {
            spectres.draw(pass, meshes, pipelines.get(Program::Spectre), || {
                pipelines.get(Program::SpectreTextured)
            });
        }
    }

    fn draw_tinted(&self, pass: &mut RenderPass, program: Program, vertices: &Range<u32>) {
        if !vertices.is_empty() {
            pass.set_pipeline(self.renderer.pipelines.get(program));
            self.renderer.streams.tinted.bind(pass, 0);
            pass.draw(vertices.clone(), 0..1);
        }
    }

    /// Occlusion and motion blur, and then anti-aliasing. The result is back in the target's colour.
    fn finish(&self, encoder: &mut CommandEncoder) {
        let color = &self.target.surfaces.color;
        let spare = self.target.surfaces.spare.get_or_init(|| self.attachment(COLOR));
        self.draw_screen(encoder, Program::Finish, &[color, &self.target.surfaces.depth], spare);
        if self.passes.anti_aliasing {
            self.draw_screen(encoder, Program::Smooth, &[spare], color);
        } else {
            encoder.copy_texture_to_texture(
                spare.texture().as_image_copy(),
                color.texture().as_image_copy(),
                color.texture().size(),
            );
        }
    }

    /// The textures that hold the finished frame.
    fn convert(&self, encoder: &mut CommandEncoder) -> Vec<&'a wgpu::Texture> {
        let Some([luma, chroma]) = &self.target.surfaces.planes else {
            return vec![self.target.surfaces.color.texture()];
        };
        self.draw_screen(encoder, Program::Luma, &[&self.target.surfaces.color], luma);
        self.draw_screen(encoder, Program::Chroma, &[&self.target.surfaces.color], chroma);
        vec![luma.texture(), chroma.texture()]
    }

    fn draw_screen(
        &self,
        encoder: &mut CommandEncoder,
        program: Program,
        sources: &[&Attachment],
        target: &Attachment,
    ) {
        let color_attachments =
            &[Some(color_attachment(target, LoadOp::Clear(wgpu::Color::BLACK)))];
        let mut pass = encoder.begin_render_pass(&wgpu::RenderPassDescriptor {
            color_attachments,
            ..Default::default()
        });
        pass.set_pipeline(self.renderer.pipelines.get(program));
        pass.set_bind_group(0, &self.target.uniforms.bind_group, &[]);
        sources
            .iter()
            .zip(1..)
            .for_each(|(source, group)| pass.set_bind_group(group, &source.bind_group, &[]));
        pass.draw(0..3, 0..1);
    }

    fn begin<'e>(
        &self,
        encoder: &'e mut CommandEncoder,
        [color, depth]: [&Attachment; 2],
        clear: bool,
    ) -> RenderPass<'e> {
        let [r, g, b] = backdrop(self.scene).to_vec3().as_dvec3().into();
        let backdrop = wgpu::Color { r, g, b, a: 1.0 };
        let (color_load, load) = if clear {
            (LoadOp::Clear(backdrop), LoadOp::Clear(1.0))
        } else {
            (LoadOp::Load, LoadOp::Load)
        };
        let depth_ops = Some(Operations { load, store: StoreOp::Store });
        let mut pass = encoder.begin_render_pass(&wgpu::RenderPassDescriptor {
            color_attachments: &[Some(color_attachment(color, color_load))],
            depth_stencil_attachment: Some(wgpu::RenderPassDepthStencilAttachment {
                view: &depth.view,
                depth_ops,
                stencil_ops: None,
            }),
            ..Default::default()
        });
        pass.set_bind_group(0, &self.target.uniforms.bind_group, &[]);
        pass
    }

    fn attachment(&self, format: wgpu::TextureFormat) -> Attachment {
        Attachment::new(
            &self.renderer.gpu.device,
            &self.renderer.pipelines,
            self.target.surfaces.size,
            format,
        )
    }
}

fn color_attachment(
    target: &Attachment,
    load: LoadOp<wgpu::Color>,
) -> wgpu::RenderPassColorAttachment<'_> {
    wgpu::RenderPassColorAttachment {
        view: &target.view,
        depth_slice: None,
        resolve_target: None,
        ops: Operations { load, store: StoreOp::Store },
    }
}
