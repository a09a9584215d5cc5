//! Triangles that never move and are in the zone's coordinates: ground, and the pieces of a level.

use std::sync::OnceLock;

use wgpu::{Buffer, BufferUsages};

use super::materials::ShadedMesh;
use crate::Gpu;

pub(super) struct StaticMesh {
    pub(super) mesh: ShadedMesh,
    /// The software rasteriser may never need them.
    buffers: OnceLock<[Buffer; 2]>,
}

impl From<ShadedMesh> for StaticMesh {
    fn from(mesh: ShadedMesh) -> Self {
        Self { mesh, buffers: OnceLock::new() }
    }
}

impl StaticMesh {
    /// Binds its vertices and indices, which go to the device when they are first drawn.
    pub(super) fn bind(&self, gpu: &Gpu, pass: &mut wgpu::RenderPass) {
        let [vertices, indices] = self.buffers.get_or_init(|| {
            [
                gpu.create_buffer_with(&self.mesh.vertices, BufferUsages::VERTEX),
                gpu.create_buffer_with(&self.mesh.indices, BufferUsages::INDEX),
            ]
        });
        pass.set_vertex_buffer(0, vertices.slice(..));
        pass.set_index_buffer(indices.slice(..), wgpu::IndexFormat::Uint32);
    }
}
