//! Vertex and index data that is written anew for each frame, with one upload for each kind.

use std::ops::Range;

use bytemuck::Pod;
use wgpu::{Buffer, BufferUsages, RenderPass};

use crate::{
    Gpu,
    scene::TintedVertex,
    vertices::{Instance, LabelVertex, PretransformedVertex},
};

pub(crate) struct DynamicBuffer<T> {
    items: Vec<T>,
    buffer: Buffer,
}

impl<T: Pod> DynamicBuffer<T> {
    fn new(gpu: &Gpu) -> Self {
        Self { items: Vec::new(), buffer: Self::allocate(gpu, 1024) }
    }

    fn allocate(gpu: &Gpu, size: usize) -> Buffer {
        let usage = BufferUsages::VERTEX | BufferUsages::INDEX | BufferUsages::COPY_DST;
        gpu.create_buffer(size as u64, usage)
    }

    pub(crate) fn push(&mut self, items: impl IntoIterator<Item = T>) -> Range<u32> {
        let start = self.items.len() as u32;
        self.items.extend(items);
        start..self.items.len() as u32
    }

    fn upload(&mut self, gpu: &Gpu) {
        let bytes: &[u8] = bytemuck::cast_slice(&self.items);
        if bytes.len() as u64 > self.buffer.size() {
            self.buffer = Self::allocate(gpu, bytes.len().next_power_of_two());
        }
        if !bytes.is_empty() {
            gpu.queue.write_buffer(&self.buffer, 0, bytes);
        }
        self.items.clear();
    }

    pub(crate) fn bind(&self, pass: &mut RenderPass, slot: u32) {
        pass.set_vertex_buffer(slot, self.buffer.slice(..));
    }

    pub(crate) fn bind_as_indices(&self, pass: &mut RenderPass) {
        pass.set_index_buffer(self.buffer.slice(..), wgpu::IndexFormat::Uint32);
    }
}

pub(crate) struct DynamicBuffers {
    pub(crate) instances: DynamicBuffer<Instance>,
    pub(crate) tinted: DynamicBuffer<TintedVertex>,
    pub(crate) labels: DynamicBuffer<LabelVertex>,
    pub(crate) pretransformed: DynamicBuffer<PretransformedVertex>,
    pub(crate) pretransformed_indices: DynamicBuffer<u32>,
}

impl DynamicBuffers {
    pub(crate) fn new(gpu: &Gpu) -> Self {
        Self {
            instances: DynamicBuffer::new(gpu),
            tinted: DynamicBuffer::new(gpu),
            labels: DynamicBuffer::new(gpu),
            pretransformed: DynamicBuffer::new(gpu),
            pretransformed_indices: DynamicBuffer::new(gpu),
        }
    }

    pub(crate) fn upload(&mut self, gpu: &Gpu) {
        self.instances.upload(gpu);
        self.tinted.upload(gpu);
        self.labels.upload(gpu);
        self.pretransformed.upload(gpu);
        self.pretransformed_indices.upload(gpu);
    }
}
