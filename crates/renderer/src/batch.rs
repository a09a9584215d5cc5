//! Instancing: gathering a frame's models into few draw calls.

use std::ops::Range;

use wgpu::{RenderPass, RenderPipeline};

use crate::{
    dynamic_buffers::DynamicBuffer,
    meshes::{MeshCache, MeshKey, Submesh},
    vertices::Instance,
};

struct DrawCall {
    key: MeshKey,
    first_vertex: u32,
    instances: Range<u32>,
}

/// Models, with one draw call for all the instances of each mesh.
#[derive(Default)]
pub(crate) struct DrawBatch(Vec<DrawCall>);

impl DrawBatch {
    pub(crate) fn new(
        mut models: Vec<(MeshKey, Instance)>,
        meshes: &mut MeshCache,
        buffer: &mut DynamicBuffer<Instance>,
    ) -> Self {
        // Finer levels are nearer, and drawing those first reduces overdraw.
        models.sort_by_key(|(key, _)| (key.level, *key));
        let calls = models.chunk_by(|(one, _), (other, _)| one == other).map(|alike| {
            let (key, _) = alike[0];
            let instances = buffer.push(alike.iter().map(|(_, instance)| *instance));
            DrawCall { key, first_vertex: meshes.first_vertex(key), instances }
        });
        Self(calls.collect())
    }

    /// Draws the submeshes without a texture through `plain`, and the others through `textured`, which
    /// is asked for only if there are any.
    pub(crate) fn draw<'a>(
        &self,
        pass: &mut RenderPass,
        meshes: &MeshCache,
        plain: &'a RenderPipeline,
        textured: impl Fn() -> &'a RenderPipeline,
    ) {
        if self.0.is_empty() {
            return;
        }
        pass.set_vertex_buffer(0, meshes.buffer());
        pass.set_index_buffer(meshes.indices.slice(..), wgpu::IndexFormat::Uint32);
        for with_image in [false, true] {
            for DrawCall { key, first_vertex, instances } in &self.0 {
                let model = &meshes.models[usize::from(key.model)];
                let all = model.submeshes[usize::from(key.level)].iter();
                for Submesh { indices, image } in all.filter(|it| it.image.is_some() == with_image)
                {
                    pass.set_pipeline(if with_image { textured() } else { plain });
                    if let Some(image) = image {
                        pass.set_bind_group(1, image, &[]);
                    }
                    pass.draw_indexed(indices.clone(), *first_vertex as i32, instances.clone());
                }
            }
        }
    }
}
