//! What is written anew for each submission.

use wgpu::BufferUsages;

use super::{
    lighting::FrameUniform,
    vertices::{Instance, PretransformedVertex},
};
use crate::{
    Gpu,
    dynamic_buffers::{DynamicBuffer, UniformArena},
    scene::TintedVertex,
};

pub(super) struct DynamicBuffers {
    pub(super) uniforms: UniformArena,
    pub(super) instances: DynamicBuffer<Instance>,
    pub(super) tinted: DynamicBuffer<TintedVertex>,
    pub(super) pretransformed: DynamicBuffer<PretransformedVertex>,
    pub(super) pretransformed_indices: DynamicBuffer<u32>,
}

impl DynamicBuffers {
    pub(super) fn new(gpu: &Gpu) -> Self {
        Self {
            uniforms: UniformArena::new::<FrameUniform>(gpu),
            instances: DynamicBuffer::new(gpu, BufferUsages::VERTEX),
            tinted: DynamicBuffer::new(gpu, BufferUsages::VERTEX),
            pretransformed: DynamicBuffer::new(gpu, BufferUsages::VERTEX),
            pretransformed_indices: DynamicBuffer::new(gpu, BufferUsages::INDEX),
        }
    }

    pub(super) fn upload(&mut self, gpu: &Gpu) {
        self.uniforms.upload(gpu);
        self.instances.upload(gpu);
        self.tinted.upload(gpu);
        self.pretransformed.upload(gpu);
        self.pretransformed_indices.upload(gpu);
    }
}
