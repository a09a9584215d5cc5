//! Models on the GPU, in every pose that has been needed lately.
//!
//! A character is skinned on the CPU, once for each frame of its clip. After that it is a
//! rigid mesh like any prop, for every character of its kind and for every view.

use std::{ops::Range, sync::Arc, time::Duration};

use content::model::Model;
use rustc_hash::FxHashMap;
use wgpu::{BindGroup, Buffer, BufferUsages};

use crate::{
    Gpu,
    dynamic_buffers::DynamicBuffer,
    scene::{POSES_PER_SECOND, Pose},
    texture,
    vertices::{Instance, MeshVertex},
};

/// Posed vertices that are kept. When they run out, all are dropped and posed again as needed.
const MAX_POSED_VERTICES: usize = 2 << 20;

/// One rigid mesh.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(crate) struct MeshKey {
    pub(crate) model: u16,
    pub(crate) level: u8,
    pub(crate) pose: Option<Pose>,
}

/// Models to draw, each a mesh and where it stands.
pub(crate) type DrawList = Vec<(MeshKey, Instance)>;

/// All the instances of one mesh.
pub(crate) struct DrawCall {
    pub(crate) key: MeshKey,
    pub(crate) first_vertex: u32,
    pub(crate) instances: Range<u32>,
}

/// Triangles in the shared index buffer, and their texture.
pub(crate) struct Submesh {
    pub(crate) indices: Range<u32>,
    pub(crate) image: Option<BindGroup>,
}

pub(crate) struct GpuModel {
    pub(crate) model: Arc<Model>,
    /// For each level of detail.
    pub(crate) submeshes: Vec<Vec<Submesh>>,
    /// The first vertex of each level at rest.
    at_rest: Vec<u32>,
}

pub(crate) struct MeshCache {
    pub(crate) models: Vec<GpuModel>,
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
    pub(crate) animation_time: Duration,
}

impl MeshCache {
    pub(crate) fn new(gpu: &Gpu, models: Vec<Arc<Model>>) -> Self {
        let mut indices = vec![0_u32];
        let mut vertices = Vec::new();
        let mut gpu_models = Vec::new();
        for model in models {
            let images: Vec<_> =
                model.images.iter().map(|image| texture::bind_repeating(gpu, image)).collect();
            let mut submeshes = Vec::new();
            let mut at_rest = Vec::new();
            for (index, level) in model.levels.iter().enumerate() {
                let first = indices.len() as u32;
                indices.extend(&level.indices);
                let drawn = level.submeshes.iter().filter(|submesh| !submesh.indices.is_empty());
                let of_level = drawn.map(|submesh| Submesh {
                    indices: first + submesh.indices.start..first + submesh.indices.end,
                    image: submesh.image.map(|image| images[image].clone()),
                });
                submeshes.push(of_level.collect());
                at_rest.push(vertices.len() as u32);
                skin(&model, index, None, &mut vertices);
            }
            gpu_models.push(GpuModel { model, submeshes, at_rest });
        }
        let size = ((vertices.len() + MAX_POSED_VERTICES) * size_of::<MeshVertex>()) as u64;
        Self {
            models: gpu_models,
            indices: gpu.create_buffer_with(&indices, BufferUsages::INDEX),
            rest_count: vertices.len(),
            vertices,
            posed: FxHashMap::default(),
            buffer: gpu.create_buffer(size, BufferUsages::VERTEX | BufferUsages::COPY_DST),
            uploaded: 0,
            needed: 0,
            animation_time: Duration::ZERO,
        }
    }

    /// Evicts every pose unless it `keeps_poses`, and also when the cache is nearly full.
    pub(crate) fn begin_frame(&mut self, keeps_poses: bool) {
        self.animation_time = Duration::ZERO;
        if !keeps_poses || self.vertices.len() - self.rest_count > MAX_POSED_VERTICES * 3 / 4 {
            self.posed.clear();
            self.vertices.truncate(self.rest_count);
            self.uploaded = self.uploaded.min(self.rest_count);
            self.needed = self.uploaded;
        }
    }

    /// Instancing: gathers models into one draw call for each mesh.
    pub(crate) fn batch(
        &mut self,
        mut models: DrawList,
        buffer: &mut DynamicBuffer<Instance>,
    ) -> Vec<DrawCall> {
        // Finer levels are nearer, and drawing those first reduces overdraw.
        models.sort_by_key(|(key, _)| (key.level, *key));
        let calls = models.chunk_by(|(one, _), (other, _)| one == other).map(|alike| {
            let (key, _) = alike[0];
            let instances = buffer.push(alike.iter().map(|(_, instance)| *instance));
            let first_vertex = self.pose(key);
            self.needed = self.vertices.len();
            DrawCall { key, first_vertex, instances }
        });
        calls.collect()
    }

    /// A mesh's vertices and indices.
    pub(crate) fn triangles(&mut self, key: MeshKey) -> (&[MeshVertex], &[u32]) {
        let first = self.pose(key) as usize;
        let level = &self.models[usize::from(key.model)].model.levels[usize::from(key.level)];
        (&self.vertices[first..first + level.vertices.len()], &level.indices)
    }

    pub(crate) fn upload(&mut self, queue: &wgpu::Queue) {
        if self.needed > self.uploaded {
            let offset = size_of_val(&self.vertices[..self.uploaded]) as u64;
            let bytes = bytemuck::cast_slice(&self.vertices[self.uploaded..self.needed]);
            queue.write_buffer(&self.buffer, offset, bytes);
            self.uploaded = self.needed;
        }
    }

    /// Only the part in use, since wgpu would zero the rest if it were bound, and so commit its memory.
    pub(crate) fn buffer(&self) -> wgpu::BufferSlice<'_> {
        self.buffer.slice(..size_of_val(&self.vertices[..self.uploaded]) as u64)
    }

    /// Where a mesh's vertices start. If a frame has used all the room, the model stands at rest.
    fn pose(&mut self, key: MeshKey) -> u32 {
        let gpu_model = &self.models[usize::from(key.model)];
        let level = usize::from(key.level);
        let next = self.vertices.len();
        let count = gpu_model.model.levels[level].vertices.len();
        let has_room = next - self.rest_count + count <= MAX_POSED_VERTICES;
        match key.pose.map(|_| self.posed.get(&key)) {
            Some(Some(first)) => *first,
            Some(None) if has_room => {
                let mut stopwatch = telemetry::Stopwatch::start();
                skin(&gpu_model.model, level, key.pose, &mut self.vertices);
                self.animation_time += stopwatch.lap();
                self.posed.insert(key, next as u32);
                next as u32
            }
            _ => gpu_model.at_rest[level],
        }
    }
}

fn skin(model: &Model, level: usize, pose: Option<Pose>, into: &mut Vec<MeshVertex>) {
    let seconds = |pose: Pose| f32::from(pose.frame) / POSES_PER_SECOND;
    let moment = pose.map(|pose| (&model.clips[usize::from(pose.clip)], seconds(pose)));
    let matrices = model.skeleton.pose(moment);
    into.extend(model.levels[level].vertices.iter().map(|vertex| {
        let (position, normal) = vertex.posed(&matrices);
        MeshVertex::new(position, normal, &vertex.material, vertex.uv)
    }));
}
