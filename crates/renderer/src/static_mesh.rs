//! Triangles that never move and are in the zone's coordinates: ground, and the pieces of a level.

use std::{ops::Range, sync::OnceLock};

use content::model::LodMesh;
use wgpu::{BindGroup, Buffer, BufferUsages};

use crate::{Gpu, meshes::Submesh, vertices::MeshVertex};

#[derive(Default)]
pub(crate) struct StaticMesh {
    pub(crate) vertices: Vec<MeshVertex>,
    pub(crate) indices: Vec<u32>,
    /// Those without a texture come first, and end here.
    pub(crate) untextured: u32,
    pub(crate) textured: Vec<Submesh>,
    /// The software back end may never need them.
    buffers: OnceLock<[Buffer; 2]>,
}

impl StaticMesh {
    /// `image` gives the level's image at a position.
    pub(crate) fn of(mesh: &LodMesh, mut image: impl FnMut(usize) -> BindGroup) -> Self {
        let vertices = mesh
            .vertices
            .iter()
            .map(|it| MeshVertex::new(it.position, it.normal, &it.material, it.uv));
        let textured = mesh.submeshes.iter().filter_map(|submesh| {
            Some(Submesh { indices: submesh.indices.clone(), image: Some(image(submesh.image?)) })
        });
        Self {
            vertices: vertices.collect(),
            indices: mesh.indices.clone(),
            untextured: mesh
                .submeshes
                .iter()
                .find(|submesh| submesh.image.is_none())
                .map_or(0, |submesh| submesh.indices.end),
            textured: textured.collect(),
            buffers: OnceLock::new(),
        }
    }

    pub(crate) fn plain_indices(&self) -> Range<u32> {
        0..self.untextured
    }

    /// Binds its vertices and indices, which go to the device when they are first drawn.
    pub(crate) fn bind(&self, gpu: &Gpu, pass: &mut wgpu::RenderPass) {
        let [vertices, indices] = self.buffers.get_or_init(|| {
            [
                gpu.create_buffer_with(&self.vertices, BufferUsages::VERTEX),
                gpu.create_buffer_with(&self.indices, BufferUsages::INDEX),
            ]
        });
        pass.set_vertex_buffer(0, vertices.slice(..));
        pass.set_index_buffer(indices.slice(..), wgpu::IndexFormat::Uint32);
    }
}
