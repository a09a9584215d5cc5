//! Records a frame's passes in order: culling, shadow maps, the G-buffer, lighting, what is
//! transparent, and then bloom, tone mapping and anti-aliasing.

use std::ops::Range;

use protocol::cost::GpuPass;
use wgpu::{CommandEncoder, ComputePass, RenderPass, TextureView};

use super::{
    attachments::Attachments,
    culling::{COMMAND_BYTES, DrawList},
    materials::Shading,
    pipelines::{self, MeshPass},
    plan::DeferredPlan,
    shadow_plan::CasterPass,
    state::DeferredRenderer,
};
use crate::{
    pipelines::{RenderSpec, begin_pass},
    texture,
};

impl DeferredRenderer {
    /// `mark` is told as each of the passes that are timed begins. The first has begun already.
    pub(crate) fn record(
        &mut self,
        encoder: &mut CommandEncoder,
        attachments: &Attachments,
        plan: &DeferredPlan,
        mark: &dyn Fn(&mut CommandEncoder, GpuPass),
    ) {
        self.culler.record(&self.gpu, encoder);
        for (map, passes) in &plan.shadows.updates {
            self.shadow_pass(encoder, map, passes);
        }
        mark(encoder, GpuPass::World);
        self.g_buffer_pass(encoder, attachments, plan);
        self.lighting_pass(encoder, attachments, plan);
        self.transparent_pass(encoder, attachments, plan);
        mark(encoder, GpuPass::Effects);
        self.post_process(encoder, attachments, plan);
    }

    fn shadow_pass(&self, encoder: &mut CommandEncoder, map: &TextureView, passes: &[CasterPass]) {
        let is_whole = passes.iter().all(|pass| pass.viewport.is_none());
        let pass = &mut begin_pass(encoder, &[], Some((map, is_whole.then_some(1.0))));
        for CasterPass { uniform, viewport, lists, terrain } in passes {
            if let Some([left, top, side]) = *viewport {
                pass.set_viewport(left, top, side, side, 0.0, 1.0);
                self.gpu.use_pipeline(pass, pipelines::CLEAR_FACE);
                pass.draw(0..3, 0..1);
            }
            pass.set_bind_group(0, self.frame_group.as_ref(), &[*uniform]);
            for list in lists {
                // Half of a cube's faces are mirrored.
                let culls_backs = is_whole && !list.geometry.casts_from_both_sides;
                self.draw_list(pass, list, MeshPass::Shadow { culls_backs });
            }
            if let Some((uniform, patches)) = terrain {
                pass.set_bind_group(0, self.frame_group.as_ref(), &[*uniform]);
                self.draw_terrain(pass, pipelines::TERRAIN_CASTER, patches);
            }
        }
    }

    /// Terrain comes last, since its pixels cost most. Where nothing is drawn, nothing is read.
    fn g_buffer_pass(
        &self,
        encoder: &mut CommandEncoder,
        attachments: &Attachments,
        plan: &DeferredPlan,
    ) {
        let targets =
            attachments.g_buffer.each_ref().map(|view| (view, Some(wgpu::Color::TRANSPARENT)));
        let pass = &mut begin_pass(encoder, &targets, Some((&attachments.depth, Some(0.0))));
        pass.set_bind_group(0, self.frame_group.as_ref(), &[plan.uniform]);
        plan.solids.iter().for_each(|list| self.draw_list(pass, list, MeshPass::GBuffer));
        if let Some((layers, patches)) = &plan.terrain {
            pass.set_bind_group(1, layers, &[]);
            self.draw_terrain(pass, pipelines::TERRAIN, patches);
        }
    }

    fn lighting_pass(
        &self,
        encoder: &mut CommandEncoder,
        attachments: &Attachments,
        plan: &DeferredPlan,
    ) {
        let pass = &mut self.begin_compute(encoder, plan);
        pass.set_bind_group(1, &attachments.lighting, &[]);
        pass.set_bind_group(2, &plan.shadow_group, &[]);
        self.gpu.dispatch_over(pass, plan.lighting, attachments.size);
    }

    fn transparent_pass(
        &self,
        encoder: &mut CommandEncoder,
        attachments: &Attachments,
        plan: &DeferredPlan,
    ) {
        let is_blended = |list: &&DrawList| {
            list.geometry.batches.last().is_some_and(|batch| batch.shading == Shading::Blended)
        };
        let mut blended = plan.solids.iter().filter(is_blended).peekable();
        let has_meshes = blended.peek().is_some() || plan.ghosts.is_some();
        if !has_meshes && plan.decals.is_empty() && plan.particles.is_empty() {
            return;
        }
        let pass =
            &mut begin_pass(encoder, &[(&attachments.lit, None)], Some((&attachments.depth, None)));
        pass.set_bind_group(0, self.frame_group.as_ref(), &[plan.uniform]);
        self.draw_tinted(pass, pipelines::DECALS, &plan.decals);
        if has_meshes {
            pass.set_bind_group(2, &plan.shadow_group, &[]);
            plan.ghosts.iter().for_each(|list| self.draw_list(pass, list, MeshPass::Ghosts));
            blended.for_each(|list| self.draw_list(pass, list, MeshPass::Blended));
        }
        self.draw_tinted(pass, pipelines::PARTICLES, &plan.particles);
    }

    fn post_process(
        &self,
        encoder: &mut CommandEncoder,
        attachments: &Attachments,
        plan: &DeferredPlan,
    ) {
        let pass = &mut self.begin_compute(encoder, plan);
        for (step, spec) in
            pipelines::BLOOM_STEPS.into_iter().enumerate().filter(|_| plan.passes.bloom)
        {
            pass.set_bind_group(1, &attachments.bloom_steps[step], &[]);
            self.gpu.dispatch_over(pass, spec, texture::size_of(&attachments.blooms[step]));
        }
        pass.set_bind_group(1, &attachments.tone_mapping[usize::from(plan.history.is_some())], &[]);
        self.gpu.dispatch_over(pass, pipelines::tone_mapping(plan.passes), attachments.size);
        if let Some(history) = &plan.history {
            pass.set_bind_group(1, &attachments.anti_aliasing, &[]);
            pass.set_bind_group(2, history, &[]);
            self.gpu.dispatch_over(pass, pipelines::ANTI_ALIASING, attachments.size);
        }
    }

    fn begin_compute<'e>(
        &self,
        encoder: &'e mut CommandEncoder,
        plan: &DeferredPlan,
    ) -> ComputePass<'e> {
        let mut pass = encoder.begin_compute_pass(&Default::default());
        pass.set_bind_group(0, self.frame_group.as_ref(), &[plan.uniform]);
        pass
    }

    fn draw_list(&self, pass: &mut RenderPass, list: &DrawList, purpose: MeshPass) {
        let geometry = &list.geometry;
        pass.set_vertex_buffer(0, geometry.vertices.slice(..));
        pass.set_vertex_buffer(1, self.culler.visible.0.slice(..));
        pass.set_vertex_buffer(2, geometry.skins.slice(..));
        pass.set_index_buffer(geometry.indices.slice(..), wgpu::IndexFormat::Uint32);
        for alike in geometry.batches.chunk_by(|a, b| a.pipeline_key() == b.pipeline_key()) {
            let Some(spec) = purpose.spec(&alike[0]) else { continue };
            self.gpu.use_pipeline(pass, spec);
            // Without a fragment shader, materials make no difference.
            let together = if spec.fragment.is_some() { 1 } else { alike.len() };
            for batches in alike.chunks(together) {
                let commands = batches[0].commands.start..batches[batches.len() - 1].commands.end;
                let offset = u64::from(list.first_command + commands.start) * COMMAND_BYTES as u64;
                pass.set_bind_group(1, &batches[0].material, &[]);
                pass.multi_draw_indexed_indirect(
                    &self.culler.commands.0,
                    offset,
                    commands.len() as u32,
                );
            }
        }
    }

    fn draw_terrain(&self, pass: &mut RenderPass, spec: RenderSpec, patches: &Range<u32>) {
        self.gpu.use_pipeline(pass, spec);
        pass.set_vertex_buffer(0, self.patches.buffer.slice(..));
        pass.set_index_buffer(self.patch_indices.slice(..), wgpu::IndexFormat::Uint32);
        let offset = u64::from(patches.start) * COMMAND_BYTES as u64;
        pass.multi_draw_indexed_indirect(self.patch_draws.buffer(), offset, patches.len() as u32);
    }

    fn draw_tinted(&self, pass: &mut RenderPass, spec: RenderSpec, vertices: &Range<u32>) {
        if !vertices.is_empty() {
            self.gpu.use_pipeline(pass, spec);
            self.tinted.bind(pass, 0);
            pass.draw(vertices.clone(), 0..1);
        }
    }
}
