//! Models on the GPU, in every pose that has been needed lately.
//!
//! A character is skinned on the processor, once for each frame of its clip. After that it is a
//! rigid mesh like any prop, for every character of its kind and for every view.

use std::{ops::Range, sync::Arc};

use bytemuck::{Pod, Zeroable};
use content::model::{Material, Model};
use glam::{Vec2, Vec3};
use image::imageops::{self, FilterType};
use rustc_hash::FxHashMap;
use wgpu::{BindGroup, Buffer, BufferUsages, util::DeviceExt};

use crate::{
    Gpu,
    pipelines::Pipelines,
    scene::{POSES_PER_SECOND, Pose},
};

/// Posed vertices that are kept. When they run out, all are dropped and posed again as needed.
const POSED_VERTICES: usize = 2 << 20;

#[repr(C)]
#[derive(Clone, Copy, Pod, Zeroable)]
pub(crate) struct MeshVertex {
    pub(crate) position: Vec3,
    pub(crate) normal: [i8; 4],
    pub(crate) color: [u8; 4],
    finish: [u8; 4],
    uv: Vec2,
}

impl MeshVertex {
    #[inline]
    pub(crate) fn new(position: Vec3, normal: Vec3, material: &Material, uv: Vec2) -> Self {
        let byte = |share: f32| (share * 255.0) as u8;
        let [red, green, blue] = material.color.0;
        Self {
            position,
            normal: (normal * 127.0).extend(0.0).to_array().map(|part| part as i8),
            color: [red, green, blue, byte(material.glow)],
            finish: [byte(material.metal), byte(material.roughness), 0, 0],
            uv,
        }
    }

    /// Marks this as water, which ripples.
    pub(crate) fn rippling(mut self) -> Self {
        self.finish[2] = u8::MAX;
        self
    }
}

/// One rigid mesh.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(crate) struct MeshKey {
    pub(crate) model: u16,
    pub(crate) level: u8,
    pub(crate) pose: Option<Pose>,
}

/// Triangles in the shared index buffer, and their texture.
pub(crate) struct Part {
    pub(crate) indices: Range<u32>,
    pub(crate) image: Option<BindGroup>,
}

pub(crate) struct Entry {
    pub(crate) model: Arc<Model>,
    /// For each level of detail.
    pub(crate) parts: Vec<Vec<Part>>,
    /// The first vertex of each level at rest.
    at_rest: Vec<u32>,
}

pub(crate) struct Meshes {
    pub(crate) entries: Vec<Entry>,
    pub(crate) indices: Buffer,
    /// Every model at rest, and after those the poses.
    vertices: Vec<MeshVertex>,
    rest_count: usize,
    posed: FxHashMap<MeshKey, u32>,
    /// The GPU's copy: how many it has, and how many it is about to need.
    buffer: Buffer,
    uploaded: usize,
    needed: usize,
    /// Spent on posing since the frame began.
    pub(crate) animation_time: std::time::Duration,
}

impl Meshes {
    pub(crate) fn new(gpu: &Gpu, models: Vec<Arc<Model>>, pipelines: &Pipelines) -> Self {
        let sampler = gpu.device.create_sampler(&wgpu::SamplerDescriptor {
            address_mode_u: wgpu::AddressMode::Repeat,
            address_mode_v: wgpu::AddressMode::Repeat,
            mag_filter: wgpu::FilterMode::Linear,
            min_filter: wgpu::FilterMode::Linear,
            ..Default::default()
        });
        let mut indices = vec![0];
        let mut vertices = Vec::new();
        let mut entries = Vec::new();
        for model in models {
            let images: Vec<_> = model
                .images
                .iter()
                .map(|image| pipelines.bind_image(&upload(gpu, image), &sampler))
                .collect();
            let mut parts = Vec::new();
            let mut at_rest = Vec::new();
            for (index, level) in model.levels.iter().enumerate() {
                let first = indices.len() as u32;
                indices.extend(&level.indices);
                let surfaces =
                    level.surfaces.iter().filter(|surface| !surface.indices.is_empty()).map(
                        |surface| Part {
                            indices: first + surface.indices.start..first + surface.indices.end,
                            image: surface.image.map(|image| images[image].clone()),
                        },
                    );
                parts.push(surfaces.collect());
                at_rest.push(vertices.len() as u32);
                skin(&model, index, None, &mut vertices);
            }
            entries.push(Entry { model, parts, at_rest });
        }
        let contents = bytemuck::cast_slice(&indices);
        let indices = gpu.device.create_buffer_init(&wgpu::util::BufferInitDescriptor {
            label: None,
            contents,
            usage: BufferUsages::INDEX,
        });
        let size = ((vertices.len() + POSED_VERTICES) * size_of::<MeshVertex>()) as u64;
        let usage = BufferUsages::VERTEX | BufferUsages::COPY_DST;
        let buffer = gpu.device.create_buffer(&wgpu::BufferDescriptor {
            label: None,
            size,
            usage,
            mapped_at_creation: false,
        });
        Self {
            entries,
            indices,
            rest_count: vertices.len(),
            vertices,
            posed: FxHashMap::default(),
            buffer,
            uploaded: 0,
            needed: 0,
            animation_time: Default::default(),
        }
    }

    /// Prepares for a frame. Poses are forgotten when they are not to be `kept`, or are many.
    pub(crate) fn begin(&mut self, kept: bool) {
        self.animation_time = Default::default();
        if !kept || self.vertices.len() - self.rest_count > POSED_VERTICES * 3 / 4 {
            self.posed.clear();
            self.vertices.truncate(self.rest_count);
            self.uploaded = self.uploaded.min(self.rest_count);
            self.needed = self.uploaded;
        }
    }

    /// Where a mesh's vertices will start in the GPU's buffer.
    pub(crate) fn first_vertex(&mut self, key: MeshKey) -> u32 {
        let first = self.pose(key);
        self.needed = self.vertices.len();
        first
    }

    /// A mesh's vertices and indices.
    pub(crate) fn triangles(&mut self, key: MeshKey) -> (&[MeshVertex], &[u32]) {
        let first = self.pose(key) as usize;
        let level = &self.entries[usize::from(key.model)].model.levels[usize::from(key.level)];
        (&self.vertices[first..first + level.vertices.len()], &level.indices)
    }

    pub(crate) fn upload(&mut self, queue: &wgpu::Queue) {
        if self.needed > self.uploaded {
            let offset = size_of_val(&self.vertices[..self.uploaded]) as u64;
            queue.write_buffer(
                &self.buffer,
                offset,
                bytemuck::cast_slice(&self.vertices[self.uploaded..self.needed]),
            );
            self.uploaded = self.needed;
        }
    }

    /// Only the part in use, since naming the rest would have it cleared and so take up memory.
    pub(crate) fn buffer(&self) -> wgpu::BufferSlice<'_> {
        self.buffer.slice(..size_of_val(&self.vertices[..self.uploaded]) as u64)
    }

    /// Where a mesh's vertices start. If a frame has used all the room, the model stands at rest.
    fn pose(&mut self, key: MeshKey) -> u32 {
        let entry = &self.entries[usize::from(key.model)];
        let level = usize::from(key.level);
        let next = self.vertices.len();
        let has_room =
            next - self.rest_count + entry.model.levels[level].vertices.len() <= POSED_VERTICES;
        match key.pose.map(|_| self.posed.get(&key)) {
            Some(Some(first)) => *first,
            Some(None) if has_room => {
                let mut stopwatch = telemetry::Stopwatch::start();
                skin(&entry.model, level, key.pose, &mut self.vertices);
                self.animation_time += stopwatch.lap();
                self.posed.insert(key, next as u32);
                next as u32
            }
            _ => entry.at_rest[level],
        }
    }
}

fn skin(model: &Model, level: usize, pose: Option<Pose>, into: &mut Vec<MeshVertex>) {
    let matrices = model.skeleton.pose(pose.map(|pose| {
        (&model.clips[usize::from(pose.clip)], f32::from(pose.frame) / POSES_PER_SECOND)
    }));
    into.extend(model.levels[level].vertices.iter().map(|vertex| {
        let (position, normal) = vertex.posed(&matrices);
        MeshVertex::new(position, normal, &vertex.material, vertex.uv)
    }));
}

/// A texture with all its smaller sizes.
fn upload(gpu: &Gpu, image: &image::RgbaImage) -> wgpu::TextureView {
    let halve = |image: &image::RgbaImage| {
        let (width, height) = image.dimensions();
        (width.max(height) > 1).then(|| {
            imageops::resize(image, (width / 2).max(1), (height / 2).max(1), FilterType::Triangle)
        })
    };
    let sizes: Vec<_> =
        std::iter::successors(Some(image.clone()), halve).map(image::RgbaImage::into_raw).collect();
    let descriptor = wgpu::TextureDescriptor {
        mip_level_count: sizes.len() as u32,
        ..crate::texture::describe(
            protocol::Size::new(image.width(), image.height()),
            crate::pipelines::COLOR,
            wgpu::TextureUsages::TEXTURE_BINDING,
        )
    };
    gpu.device
        .create_texture_with_data(&gpu.queue, &descriptor, Default::default(), &sizes.concat())
        .create_view(&Default::default())
}
