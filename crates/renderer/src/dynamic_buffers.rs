//! Data that is written anew for each submission, with one upload for each kind.

use std::ops::Range;

use bytemuck::Pod;
use wgpu::{BindingResource, Buffer, BufferBinding, BufferUsages, RenderPass};

use crate::Gpu;

/// A buffer that is replaced by a larger one, of zeros, when it is too small.
pub(crate) struct ScratchBuffer(pub(crate) Buffer);

impl ScratchBuffer {
    pub(crate) fn new(gpu: &Gpu, usage: BufferUsages) -> Self {
        Self(gpu.create_buffer(1024, usage))
    }

    pub(crate) fn reserve(&mut self, gpu: &Gpu, bytes: usize) {
        if bytes as u64 > self.0.size() {
            self.0 = gpu.create_buffer(bytes.next_power_of_two() as u64, self.0.usage());
        }
    }
}

pub(crate) struct DynamicBuffer<T> {
    items: Vec<T>,
    scratch: ScratchBuffer,
}

impl<T: Pod> DynamicBuffer<T> {
    pub(crate) fn new(gpu: &Gpu, usage: BufferUsages) -> Self {
        Self { items: Vec::new(), scratch: ScratchBuffer::new(gpu, usage | BufferUsages::COPY_DST) }
    }

    pub(crate) fn len(&self) -> u32 {
        self.items.len() as u32
    }

    pub(crate) fn push(&mut self, items: impl IntoIterator<Item = T>) -> Range<u32> {
        let start = self.len();
        self.items.extend(items);
        start..self.len()
    }

    pub(crate) fn upload(&mut self, gpu: &Gpu) {
        let bytes: &[u8] = bytemuck::cast_slice(&self.items);
        self.scratch.reserve(gpu, bytes.len());
        if !bytes.is_empty() {
            gpu.queue.write_buffer(&self.scratch.0, 0, bytes);
        }
        self.items.clear();
    }

    /// It may be another one after each upload.
    pub(crate) fn buffer(&self) -> &Buffer {
        &self.scratch.0
    }

    pub(crate) fn bind(&self, pass: &mut RenderPass, slot: u32) {
        pass.set_vertex_buffer(slot, self.buffer().slice(..));
    }

    pub(crate) fn bind_as_indices(&self, pass: &mut RenderPass) {
        pass.set_index_buffer(self.buffer().slice(..), wgpu::IndexFormat::Uint32);
    }
}

/// Every pass's uniform, each of which is bound at its own offset.
pub(crate) struct UniformArena {
    bytes: DynamicBuffer<u8>,
    /// What a shader sees from an offset. It may read less, and then less need be pushed.
    window: usize,
}

impl UniformArena {
    /// No device asks for more.
    const ALIGNMENT: usize = 256;

    pub(crate) fn new<T>(gpu: &Gpu) -> Self {
        Self { bytes: DynamicBuffer::new(gpu, BufferUsages::UNIFORM), window: size_of::<T>() }
    }

    /// Gives its offset.
    pub(crate) fn push(&mut self, uniform: &[u8]) -> u32 {
        let bytes = &mut self.bytes.items;
        let offset = bytes.len().next_multiple_of(Self::ALIGNMENT);
        bytes.resize(offset, 0);
        bytes.extend_from_slice(uniform);
        offset as u32
    }

    pub(crate) fn upload(&mut self, gpu: &Gpu) {
        self.bytes.scratch.reserve(gpu, self.bytes.items.len() + self.window);
        self.bytes.upload(gpu);
    }

    pub(crate) fn buffer(&self) -> &Buffer {
        self.bytes.buffer()
    }

    pub(crate) fn binding(&self) -> BindingResource<'_> {
        let size = wgpu::BufferSize::new(self.window as u64);
        BindingResource::Buffer(BufferBinding { buffer: self.buffer(), offset: 0, size })
    }
}
