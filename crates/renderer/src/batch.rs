//! Gathering a frame's models into few draw calls, and its other triangles into one upload each.

use std::ops::Range;

use bytemuck::{Pod, Zeroable};
use glam::Vec3;
use wgpu::{Buffer, RenderPass, RenderPipeline};

use crate::{
    Gpu,
    meshes::{MeshKey, Meshes},
    overlay::LabelVertex,
    scene::TintedVertex,
    triangle_culling::PretransformedVertex,
};

#[repr(C)]
#[derive(Clone, Copy, Debug, Pod, Zeroable)]
pub(crate) struct Instance {
    pub(crate) position: Vec3,
    pub(crate) scale: f32,
    /// A quaternion, whose own type would need padding.
    pub(crate) turn: [f32; 4],
    /// The share of its height that it keeps.
    pub(crate) stature: f32,
    pub(crate) flash: f32,
}

impl Instance {
    /// Leaves a mesh where it is.
    pub(crate) const IDENTITY: Self = Self {
        position: Vec3::ZERO,
        scale: 1.0,
        turn: [0.0, 0.0, 0.0, 1.0],
        stature: 1.0,
        flash: 0.0,
    };
}

/// Data that is written anew for each frame.
pub(crate) struct Stream<T> {
    items: Vec<T>,
    buffer: Buffer,
}

impl<T: Pod> Stream<T> {
    fn new(device: &wgpu::Device) -> Self {
        Self { items: Vec::new(), buffer: Self::allocate(device, 1024) }
    }

    fn allocate(device: &wgpu::Device, size: usize) -> Buffer {
        let usage =
            wgpu::BufferUsages::VERTEX | wgpu::BufferUsages::INDEX | wgpu::BufferUsages::COPY_DST;
        device.create_buffer(&wgpu::BufferDescriptor {
            label: None,
            size: size as u64,
            usage,
            mapped_at_creation: false,
        })
    }

    pub(crate) fn push(&mut self, items: impl IntoIterator<Item = T>) -> Range<u32> {
        let start = self.items.len() as u32;
        self.items.extend(items);
        start..self.items.len() as u32
    }

    fn upload(&mut self, gpu: &Gpu) {
        let bytes: &[u8] = bytemuck::cast_slice(&self.items);
        if bytes.len() as u64 > self.buffer.size() {
            self.buffer = Self::allocate(&gpu.device, bytes.len().next_power_of_two());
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

pub(crate) struct Streams {
    pub(crate) instances: Stream<Instance>,
    pub(crate) tinted: Stream<TintedVertex>,
    pub(crate) labels: Stream<LabelVertex>,
    pub(crate) pretransformed: Stream<PretransformedVertex>,
    pub(crate) pretransformed_indices: Stream<u32>,
}

impl Streams {
    pub(crate) fn new(device: &wgpu::Device) -> Self {
        Self {
            instances: Stream::new(device),
            tinted: Stream::new(device),
            labels: Stream::new(device),
            pretransformed: Stream::new(device),
            pretransformed_indices: Stream::new(device),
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

struct Call {
    key: MeshKey,
    first_vertex: u32,
    instances: Range<u32>,
}

/// Models, with one draw call for all the instances of each mesh.
#[derive(Default)]
pub(crate) struct Batch(Vec<Call>);

impl Batch {
    pub(crate) fn new(
        mut models: Vec<(MeshKey, Instance)>,
        meshes: &mut Meshes,
        stream: &mut Stream<Instance>,
    ) -> Self {
        // Finer levels are nearer, and drawing those first spares shading what they hide.
        models.sort_by_key(|(key, _)| (key.level, *key));
        let calls = models.chunk_by(|a, b| a.0 == b.0).map(|alike| Call {
            key: alike[0].0,
            first_vertex: meshes.first_vertex(alike[0].0),
            instances: stream.push(alike.iter().map(|(_, instance)| *instance)),
        });
        Self(calls.collect())
    }

    /// Draws the parts without a texture through `plain`, and the others through `textured`, which
    /// is asked for only if there are any.
    pub(crate) fn draw<'a>(
        &self,
        pass: &mut RenderPass,
        meshes: &Meshes,
        plain: &'a RenderPipeline,
        textured: impl Fn() -> &'a RenderPipeline,
    ) {
        if self.0.is_empty() {
            return;
        }
        pass.set_vertex_buffer(0, meshes.buffer());
        pass.set_index_buffer(meshes.indices.slice(..), wgpu::IndexFormat::Uint32);
        for with_image in [false, true] {
            for call in &self.0 {
                let parts =
                    &meshes.entries[usize::from(call.key.model)].parts[usize::from(call.key.level)];
                for part in parts.iter().filter(|part| part.image.is_some() == with_image) {
                    pass.set_pipeline(if with_image { textured() } else { plain });
                    if let Some(image) = &part.image {
                        pass.set_bind_group(1, image, &[]);
                    }
                    pass.draw_indexed(
                        part.indices.clone(),
                        call.first_vertex as i32,
                        call.instances.clone(),
                    );
                }
            }
        }
    }
}
