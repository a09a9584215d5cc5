//! Records a frame's one pass, and the one that fills its cache of scenery.

use std::ops::Range;

use wgpu::{CommandEncoder, RenderPass, TextureView};

use super::{
    materials::{Shading, Submesh},
    meshes::DrawCall,
    pipelines::{GHOSTS, PRETRANSFORMED, SKY, SOLIDS, TINTED},
    plan::{ForwardPlan, ForwardRenderer, OpaquePlan, SceneryPlan},
};
use crate::{
    pipelines::{RenderSpec, begin_pass},
    texture,
};

/// Colour, and depth.
type Attachments<'a> = [&'a TextureView; 2];

impl ForwardRenderer {
    /// Draws the scenery or copies it from the cache, and then all that moves. The pass is left open.
    pub(crate) fn record<'e>(
        &self,
        encoder: &'e mut CommandEncoder,
        attachments: Attachments,
        plan: &ForwardPlan,
    ) -> RenderPass<'e> {
        let ForwardPlan { scenery, dynamic, cache, .. } = plan;
        if let Some(cache) = cache {
            if let Some(scenery) = scenery {
                self.begin_with_scenery(encoder, cache.each_ref(), plan, scenery);
            }
            cache.iter().zip(attachments).for_each(|(from, to)| texture::copy(encoder, from, to));
        }
        let mut pass = match scenery.as_ref().filter(|_| cache.is_none()) {
            Some(scenery) => self.begin_with_scenery(encoder, attachments, plan, scenery),
            None => self.begin(encoder, attachments, plan, false),
        };
        self.draw_tinted(&mut pass, TINTED, &dynamic.decals);
        self.draw_opaque(&mut pass, &dynamic.actors);
        self.draw_solids(&mut pass, &dynamic.actors, Shading::Blended);
        // The depth test stays on: grass is alpha-tested, not blended, so it never pops in front.
        for shading in Shading::ALL {
            self.draw_models(&mut pass, &dynamic.translucent, shading, GHOSTS[shading as usize]);
        }
        self.draw_tinted(&mut pass, TINTED, &dynamic.particles);
        pass
    }

    fn begin_with_scenery<'e>(
        &self,
        encoder: &'e mut CommandEncoder,
        attachments: Attachments,
        plan: &ForwardPlan,
        scenery: &SceneryPlan,
    ) -> RenderPass<'e> {
        if scenery.opaque.is_rasterised {
            self.rasteriser.upload(&self.gpu.queue, attachments);
        }
        let mut pass = self.begin(encoder, attachments, plan, !scenery.opaque.is_rasterised);
        self.draw_opaque(&mut pass, &scenery.opaque);
        self.draw_tinted(&mut pass, SKY, &scenery.sky);
        self.draw_tinted(&mut pass, TINTED, &scenery.shadows);
        self.draw_solids(&mut pass, &scenery.opaque, Shading::Blended);
        pass
    }

    fn begin<'e>(
        &self,
        encoder: &'e mut CommandEncoder,
        [color, depth]: Attachments,
        plan: &ForwardPlan,
        clears: bool,
    ) -> RenderPass<'e> {
        let [r, g, b] = plan.light.horizon.to_vec3().as_dvec3().into();
        let fog = clears.then_some(wgpu::Color { r, g, b, a: 1.0 });
        let mut pass = begin_pass(encoder, &[(color, fog)], Some((depth, clears.then_some(1.0))));
        pass.set_bind_group(0, self.uniforms.as_ref(), &[plan.uniform]);
        self.buffers.instances.bind(&mut pass, 1);
        pass
    }

    fn draw_opaque(&self, pass: &mut RenderPass, opaque: &OpaquePlan) {
        self.draw_solids(pass, opaque, Shading::Flat);
        self.draw_solids(pass, opaque, Shading::Textured);
        for indices in opaque.pretransformed.iter().filter(|indices| !indices.is_empty()) {
            self.gpu.use_pipeline(pass, PRETRANSFORMED);
            self.buffers.pretransformed.bind(pass, 0);
            self.buffers.pretransformed_indices.bind_as_indices(pass);
            pass.draw_indexed(indices.clone(), 0, 0..1);
        }
    }

    /// Those submeshes of models, ground and level that have one shading.
    fn draw_solids(&self, pass: &mut RenderPass, plan: &OpaquePlan, shading: Shading) {
        let spec = SOLIDS[shading as usize];
        self.draw_models(pass, &plan.models, shading, spec);
        let has_some = |submeshes: &[Submesh]| {
            submeshes.iter().any(|it| it.shading == shading)
                && !(plan.is_culled && shading == Shading::Flat)
        };
        for (number, piece) in
            plan.meshes.iter().filter(|it| has_some(&it.mesh.submeshes)).enumerate()
        {
            if number == 0 {
                self.gpu.use_pipeline(pass, spec);
            }
            piece.bind(&self.gpu, pass);
            for Submesh { indices, image, .. } in
                piece.mesh.submeshes.iter().filter(|it| it.shading == shading)
            {
                image.iter().for_each(|image| pass.set_bind_group(1, image, &[]));
                pass.draw_indexed(indices.clone(), 0, plan.identity.clone());
            }
        }
    }

    fn draw_models(
        &self,
        pass: &mut RenderPass,
        calls: &[DrawCall],
        shading: Shading,
        spec: RenderSpec,
    ) {
        let mut is_bound = false;
        for DrawCall { key, first_vertex, instances } in calls {
            let level = self.meshes.level(*key);
            for Submesh { indices, image, .. } in
                level.mesh.submeshes.iter().filter(|it| it.shading == shading)
            {
                if !std::mem::replace(&mut is_bound, true) {
                    self.gpu.use_pipeline(pass, spec);
                    pass.set_vertex_buffer(0, self.meshes.buffer());
                    pass.set_index_buffer(self.meshes.indices.slice(..), wgpu::IndexFormat::Uint32);
                }
                image.iter().for_each(|image| pass.set_bind_group(1, image, &[]));
                let indices = level.first_index + indices.start..level.first_index + indices.end;
                pass.draw_indexed(indices, *first_vertex as i32, instances.clone());
            }
        }
    }

    fn draw_tinted(&self, pass: &mut RenderPass, spec: RenderSpec, vertices: &Range<u32>) {
        if !vertices.is_empty() {
            self.gpu.use_pipeline(pass, spec);
            self.buffers.tinted.bind(pass, 0);
            pass.draw(vertices.clone(), 0..1);
        }
    }
}
