//! Records a frame's passes in order: shadow maps, forward shading, post-processing, and
//! conversion to NV12.

use std::ops::Range;

use protocol::cost::GpuPass;
use wgpu::{CommandEncoder, LoadOp, Operations, RenderPass, StoreOp, TextureFormat, TextureView};

use crate::{
    Passes, RenderTarget,
    meshes::{DrawCall, Submesh},
    output::FrameOutput,
    pipelines::PipelineKind,
    plan::{FramePlan, OpaquePlan, SceneryPlan, SharedResources, clear_color},
    scene::Scene,
    shadows::ShadowMap,
    target::Framebuffer,
    texture::{Attachment, COLOR, DEPTH},
    timer::PassTimer,
    uniforms::UniformBuffer,
};

const CLEAR: Option<wgpu::Color> = Some(wgpu::Color::BLACK);

pub(crate) struct FrameRecorder<'a> {
    pub(crate) shared: &'a SharedResources,
    pub(crate) target: &'a RenderTarget,
    pub(crate) scene: &'a Scene,
    pub(crate) passes: Passes,
    pub(crate) plan: &'a FramePlan,
    pub(crate) timer: Option<&'a PassTimer>,
}

impl FrameRecorder<'_> {
    pub(crate) fn record(&self, encoder: &mut CommandEncoder, output: &FrameOutput) {
        self.timestamp(encoder, GpuPass::Shadows);
        if let Some(shadows) = &self.plan.shadows {
            if let Some(casters) = &self.plan.static_casters {
                self.shadow_pass(encoder, &shadows.scenery, casters);
            }
            self.shadow_pass(encoder, &shadows.actors, &self.plan.dynamic.actors);
        }

        self.timestamp(encoder, GpuPass::World);
        let mut pass = self.forward_pass(encoder);
        let Passes { ssao, motion_blur, anti_aliasing, .. } = self.passes;
        let has_post_processing = ssao || motion_blur || anti_aliasing;
        if !has_post_processing {
            self.draw_labels(&mut pass);
        }
        drop(pass);

        self.timestamp(encoder, GpuPass::Effects);
        let Framebuffer { color, depth, nv12, .. } = &*self.target.framebuffer;
        if has_post_processing {
            self.post_process(encoder);
            self.draw_labels(&mut self.begin(encoder, [color, depth], false));
        }

        self.timestamp(encoder, GpuPass::Conversion);
        if let Some([luma, chroma]) = nv12 {
            self.fullscreen_pass(encoder, PipelineKind::Luma, &[color], luma);
            self.fullscreen_pass(encoder, PipelineKind::Chroma, &[color], chroma);
            output.copy_from(encoder, &[luma.texture(), chroma.texture()]);
        } else {
            output.copy_from(encoder, &[color.texture()]);
        }
        self.timer.iter().for_each(|timer| timer.finish(encoder, output.read_back()));
    }

    fn timestamp(&self, encoder: &mut CommandEncoder, pass: GpuPass) {
        self.timer.iter().for_each(|timer| timer.begin(encoder, pass));
    }

    fn shadow_pass(&self, encoder: &mut CommandEncoder, map: &ShadowMap, casters: &OpaquePlan) {
        let mut pass = begin_pass(encoder, &map.uniforms, None, Some(&map.view), CLEAR);
        self.shared.buffers.instances.bind(&mut pass, 1);
        self.draw_batch(&mut pass, &casters.models, [PipelineKind::Shadow; 2]);
        self.draw_static(&mut pass, casters, [PipelineKind::Shadow; 2]);
    }

    /// Draws the scenery or copies it from the cache, and then all that moves.
    fn forward_pass<'e>(&self, encoder: &'e mut CommandEncoder) -> RenderPass<'e> {
        let FramePlan { scenery, dynamic, caches_scenery, .. } = self.plan;
        let Framebuffer { color, depth, .. } = &*self.target.framebuffer;
        if *caches_scenery {
            let create = || [COLOR, DEPTH].map(|format| self.attachment(format));
            let [cached_color, cached_depth] = self.target.cached_scenery.get_or_init(create);
            if let Some(scenery) = scenery {
                self.begin_with_scenery(encoder, [cached_color, cached_depth], scenery);
            }
            cached_color.copy_to(encoder, color);
            cached_depth.copy_to(encoder, depth);
        }
        let mut pass = match scenery.as_ref().filter(|_| !*caches_scenery) {
            Some(scenery) => self.begin_with_scenery(encoder, [color, depth], scenery),
            None => self.begin(encoder, [color, depth], false),
        };
        self.draw_tinted(&mut pass, PipelineKind::Tinted, &dynamic.decals);
        self.draw_opaque(&mut pass, &dynamic.actors);
        if !self.scene.translucent_actors.is_empty() {
            // The depth test stays on: grass is alpha-tested, not blended, so it never pops in front.
            let kinds = [PipelineKind::Translucent, PipelineKind::TranslucentTextured];
            self.draw_batch(&mut pass, &dynamic.translucent, kinds);
        }
        self.draw_tinted(&mut pass, PipelineKind::Tinted, &dynamic.particles);
        pass
    }

    fn begin_with_scenery<'e>(
        &self,
        encoder: &'e mut CommandEncoder,
        targets: [&Attachment; 2],
        plan: &SceneryPlan,
    ) -> RenderPass<'e> {
        if plan.opaque.is_rasterised {
            self.shared.rasteriser.upload(&self.shared.gpu.queue, targets);
        }
        let mut pass = self.begin(encoder, targets, !plan.opaque.is_rasterised);
        self.draw_opaque(&mut pass, &plan.opaque);
        self.draw_tinted(&mut pass, PipelineKind::Sky, &plan.sky);
        self.draw_tinted(&mut pass, PipelineKind::Tinted, &plan.shadows);
        pass
    }

    fn draw_opaque(&self, pass: &mut RenderPass, opaque: &OpaquePlan) {
        let SharedResources { buffers, pipelines, glyphs, .. } = self.shared;
        if let Some(shadows) = &self.plan.shadows {
            // The untextured pipeline shares the textured one's layout, and any image will do.
            pass.set_bind_group(1, &glyphs.bind_group, &[]);
            pass.set_bind_group(2, &shadows.bind_group, &[]);
        }
        let [plain, textured] = match self.passes.pbr {
            true => [PipelineKind::Pbr, PipelineKind::PbrTextured],
            false => [PipelineKind::Gouraud, PipelineKind::GouraudTextured],
        };
        buffers.instances.bind(pass, 1);
        self.draw_batch(pass, &opaque.models, [plain, textured]);
        self.draw_static(pass, opaque, [plain, textured]);
        for indices in opaque.pretransformed.iter().filter(|indices| !indices.is_empty()) {
            pass.set_pipeline(pipelines.get(PipelineKind::Pretransformed));
            buffers.pretransformed.bind(pass, 0);
            buffers.pretransformed_indices.bind_as_indices(pass);
            pass.draw_indexed(indices.clone(), 0, 0..1);
        }
    }

    /// Like [`Self::draw_batch`], for the ground and the level.
    fn draw_static(
        &self,
        pass: &mut RenderPass,
        opaque: &OpaquePlan,
        [plain, textured]: [PipelineKind; 2],
    ) {
        let SharedResources { gpu, pipelines, .. } = self.shared;
        for mesh in opaque.meshes.iter().filter(|mesh| mesh.untextured > 0 && !opaque.is_culled) {
            pass.set_pipeline(pipelines.get(plain));
            mesh.bind(gpu, pass);
            pass.draw_indexed(mesh.plain_indices(), 0, opaque.identity.clone());
        }
        for mesh in opaque.meshes.iter().filter(|mesh| !mesh.textured.is_empty()) {
            pass.set_pipeline(pipelines.get(textured));
            mesh.bind(gpu, pass);
            for Submesh { indices, image } in &mesh.textured {
                pass.set_bind_group(1, image.as_ref(), &[]);
                pass.draw_indexed(indices.clone(), 0, opaque.identity.clone());
            }
        }
    }

    /// Draws the submeshes without a texture through the first of `kinds`, and then the others.
    fn draw_batch(&self, pass: &mut RenderPass, batch: &[DrawCall], kinds: [PipelineKind; 2]) {
        let SharedResources { meshes, pipelines, .. } = self.shared;
        let [plain, textured] = kinds;
        let plain = pipelines.get(plain);
        if batch.is_empty() {
            return;
        }
        pass.set_vertex_buffer(0, meshes.buffer());
        pass.set_index_buffer(meshes.indices.slice(..), wgpu::IndexFormat::Uint32);
        for is_textured in [false, true] {
            for DrawCall { key, first_vertex, instances } in batch {
                let all = &meshes.models[usize::from(key.model)].submeshes[usize::from(key.level)];
                let wanted = all.iter().filter(|submesh| submesh.image.is_some() == is_textured);
                for Submesh { indices, image } in wanted {
                    pass.set_pipeline(if is_textured { pipelines.get(textured) } else { plain });
                    if let Some(image) = image {
                        pass.set_bind_group(1, image, &[]);
                    }
                    pass.draw_indexed(indices.clone(), *first_vertex as i32, instances.clone());
                }
            }
        }
    }

    fn draw_tinted(&self, pass: &mut RenderPass, kind: PipelineKind, vertices: &Range<u32>) {
        if !vertices.is_empty() {
            pass.set_pipeline(self.shared.pipelines.get(kind));
            self.shared.buffers.tinted.bind(pass, 0);
            pass.draw(vertices.clone(), 0..1);
        }
    }

    /// Labels come last, so that nothing blurs or darkens them.
    fn draw_labels(&self, pass: &mut RenderPass) {
        if !self.plan.dynamic.labels.is_empty() {
            pass.set_pipeline(self.shared.pipelines.get(PipelineKind::Label));
            pass.set_bind_group(1, &self.shared.glyphs.bind_group, &[]);
            self.shared.buffers.labels.bind(pass, 0);
            pass.draw(self.plan.dynamic.labels.clone(), 0..1);
        }
    }

    /// SSAO and motion blur, and then anti-aliasing. The result is back in the colour attachment.
    fn post_process(&self, encoder: &mut CommandEncoder) {
        let Framebuffer { color, depth, scratch, .. } = &*self.target.framebuffer;
        let scratch = scratch.get_or_init(|| self.attachment(COLOR));
        self.fullscreen_pass(encoder, PipelineKind::SsaoAndMotionBlur, &[color, depth], scratch);
        if self.passes.anti_aliasing {
            self.fullscreen_pass(encoder, PipelineKind::AntiAliasing, &[scratch], color);
        } else {
            scratch.copy_to(encoder, color);
        }
    }

    fn fullscreen_pass(
        &self,
        encoder: &mut CommandEncoder,
        kind: PipelineKind,
        sources: &[&Attachment],
        target: &Attachment,
    ) {
        let mut pass = begin_pass(encoder, &self.target.uniforms, Some(&target.view), None, CLEAR);
        pass.set_pipeline(self.shared.pipelines.get(kind));
        for (source, group) in sources.iter().zip(1..) {
            pass.set_bind_group(group, &source.bind_group, &[]);
        }
        pass.draw(0..3, 0..1);
    }

    fn begin<'e>(
        &self,
        encoder: &'e mut CommandEncoder,
        [color, depth]: [&Attachment; 2],
        clear: bool,
    ) -> RenderPass<'e> {
        let [r, g, b] = clear_color(self.scene).to_vec3().as_dvec3().into();
        let clear = clear.then_some(wgpu::Color { r, g, b, a: 1.0 });
        begin_pass(encoder, &self.target.uniforms, Some(&color.view), Some(&depth.view), clear)
    }

    fn attachment(&self, format: TextureFormat) -> Attachment {
        Attachment::new(&self.shared.gpu, self.target.size(), format)
    }
}

/// With a colour to `clear` to, the depth is cleared as well.
fn begin_pass<'e>(
    encoder: &'e mut CommandEncoder,
    uniforms: &UniformBuffer,
    color: Option<&TextureView>,
    depth: Option<&TextureView>,
    clear: Option<wgpu::Color>,
) -> RenderPass<'e> {
    let store = StoreOp::Store;
    let color = color.map(|view| {
        let ops = Operations { load: clear.map_or(LoadOp::Load, LoadOp::Clear), store };
        Some(wgpu::RenderPassColorAttachment { view, depth_slice: None, resolve_target: None, ops })
    });
    let depth = depth.map(|view| {
        let load = if clear.is_some() { LoadOp::Clear(1.0) } else { LoadOp::Load };
        let depth_ops = Some(Operations { load, store });
        wgpu::RenderPassDepthStencilAttachment { view, depth_ops, stencil_ops: None }
    });
    let mut pass = encoder.begin_render_pass(&wgpu::RenderPassDescriptor {
        color_attachments: color.as_slice(),
        depth_stencil_attachment: depth,
        ..Default::default()
    });
    pass.set_bind_group(0, &uniforms.bind_group, &[]);
    pass
}
