//! Models on the GPU, in every pose that has been needed lately.
//!
//! A character is skinned on the CPU, once for each pose. After that it is a
//! rigid mesh like any prop, for every character of its kind and for every view.

use std::{ops::Range, sync::Arc, time::Duration};

use content::model::{Model, Pose, PoseLayer};
use itertools::Itertools;
use rustc_hash::FxHashMap;
use wgpu::{Buffer, BufferUsages};

use super::{
    materials::{MaterialCache, ShadedMesh},
    vertices::{Instance, MeshVertex},
};
use crate::{Gpu, dynamic_buffers::DynamicBuffer};

/// Poses are rounded to so many frames in a second, and weights to so many steps, so that views share them.
const POSES_PER_SECOND: f32 = 30.0;
const WEIGHT_STEPS: f32 = 3.0;

/// Posed vertices that are kept. When they run out, all are dropped and posed again as needed.
const MAX_POSED_VERTICES: usize = 2 << 20;

/// One rigid mesh.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(super) struct MeshKey {
    pub(super) model: u16,
    pub(super) level: u8,
    pub(super) pose: Pose,
}

/// Models to draw, each a mesh and where it stands.
pub(super) type DrawList = Vec<(MeshKey, Instance)>;

/// All the instances of one mesh.
pub(super) struct DrawCall {
    pub(super) key: MeshKey,
    pub(super) first_vertex: u32,
    pub(super) instances: Range<u32>,
}

pub(super) struct GpuModel {
    pub(super) model: Arc<Model>,
    pub(super) levels: Vec<GpuLevel>,
}

pub(super) struct GpuLevel {
    /// Its vertices are not yet posed.
    pub(super) mesh: ShadedMesh,
    /// Where it starts in the shared buffers.
    pub(super) first_index: u32,
    at_rest: u32,
}

pub(super) struct MeshCache {
    pub(super) models: Vec<GpuModel>,
    pub(super) indices: Buffer,
    /// Every model at rest, and after those the poses.
    vertices: Vec<MeshVertex>,
    rest_count: usize,
    posed: FxHashMap<MeshKey, u32>,
    /// The GPU's copy: how many it has, and how many it is about to need.
    buffer: Buffer,
    uploaded: usize,
    needed: usize,
    /// Spent on posing since it was last taken.
    pub(super) animation_time: Duration,
}

impl MeshCache {
    pub(super) fn new(gpu: &Gpu, models: &[Arc<Model>]) -> Self {
        let mut indices = vec![0_u32];
        let mut vertices = Vec::new();
        let mut gpu_models = Vec::new();
        for model in models {
            let mut materials = MaterialCache::default();
            let levels = model.levels.iter().enumerate().map(|(index, level)| {
                let mesh = materials.shade(gpu, level, &model.materials, &model.images);
                let first_index = indices.len() as u32;
                let at_rest = vertices.len() as u32;
                indices.extend(&mesh.indices);
                skin(model, index, &mesh, Pose::REST, &mut vertices);
                GpuLevel { mesh, first_index, at_rest }
            });
            gpu_models.push(GpuModel { model: model.clone(), levels: levels.collect() });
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
    pub(super) fn begin_batch(&mut self, keeps_poses: bool) {
        if !keeps_poses || self.vertices.len() - self.rest_count > MAX_POSED_VERTICES * 3 / 4 {
            self.posed.clear();
            self.vertices.truncate(self.rest_count);
            self.uploaded = self.uploaded.min(self.rest_count);
            self.needed = self.uploaded;
        }
    }

    /// Instancing: gathers models into one draw call for each mesh.
    pub(super) fn batch(
        &mut self,
        models: DrawList,
        buffer: &mut DynamicBuffer<Instance>,
    ) -> Vec<DrawCall> {
        let mut alike = FxHashMap::<MeshKey, Vec<Instance>>::default();
        models.into_iter().for_each(|(key, instance)| alike.entry(key).or_default().push(instance));
        // Finer levels are nearer, and drawing those first reduces overdraw.
        let order = |(key, _): &(MeshKey, _)| (key.level, key.model, key.pose);
        let calls = alike.into_iter().sorted_unstable_by_key(order).map(|(key, instances)| {
            let instances = buffer.push(instances);
            let first_vertex = self.pose(key);
            self.needed = self.vertices.len();
            DrawCall { key, first_vertex, instances }
        });
        calls.collect()
    }

    /// A mesh's vertices and indices.
    pub(super) fn triangles(&mut self, key: MeshKey) -> (&[MeshVertex], &[u32]) {
        let first = self.pose(key) as usize;
        let mesh = &self.level(key).mesh;
        (&self.vertices[first..first + mesh.vertices.len()], &mesh.indices)
    }

    #[inline]
    pub(super) fn level(&self, key: MeshKey) -> &GpuLevel {
        &self.models[usize::from(key.model)].levels[usize::from(key.level)]
    }

    pub(super) fn upload(&mut self, queue: &wgpu::Queue) {
        if self.needed > self.uploaded {
            let offset = size_of_val(&self.vertices[..self.uploaded]) as u64;
            let bytes = bytemuck::cast_slice(&self.vertices[self.uploaded..self.needed]);
            queue.write_buffer(&self.buffer, offset, bytes);
            self.uploaded = self.needed;
        }
    }

    /// Only the part in use, since wgpu would zero the rest if it were bound, and so commit its memory.
    pub(super) fn buffer(&self) -> wgpu::BufferSlice<'_> {
        self.buffer.slice(..size_of_val(&self.vertices[..self.uploaded]) as u64)
    }

    /// Where a mesh's vertices start. If a frame has used all the room, the model stands at rest.
    fn pose(&mut self, key: MeshKey) -> u32 {
        let gpu_model = &self.models[usize::from(key.model)];
        let level = usize::from(key.level);
        let next = self.vertices.len();
        let count = gpu_model.model.levels[level].vertices.len();
        let has_room = next - self.rest_count + count <= MAX_POSED_VERTICES;
        let GpuLevel { mesh, at_rest, .. } = &gpu_model.levels[level];
        match (key.pose != Pose::REST).then(|| self.posed.get(&key)) {
            Some(Some(first)) => *first,
            Some(None) if has_room => {
                let mut stopwatch = telemetry::Stopwatch::start();
                skin(&gpu_model.model, level, mesh, key.pose, &mut self.vertices);
                self.animation_time += stopwatch.lap();
                self.posed.insert(key, next as u32);
                next as u32
            }
            _ => *at_rest,
        }
    }
}

/// The nearest pose that is worth keeping.
pub(super) fn rounded(pose: Pose, model: &Model) -> Pose {
    let to_steps = |value: f32, steps: f32| f32::from((value * steps + 0.5) as u16) / steps;
    Pose::blend(pose.used_layers().map(|layer| {
        let seconds = to_steps(layer.seconds(model), POSES_PER_SECOND);
        let weights = layer.weights.map(|weight| to_steps(f32::from(weight) / 255.0, WEIGHT_STEPS));
        PoseLayer::at(model, layer.clip.into(), seconds).weighted(weights)
    }))
}

fn skin(model: &Model, level: usize, mesh: &ShadedMesh, pose: Pose, into: &mut Vec<MeshVertex>) {
    let matrices = model.matrices(pose);
    into.extend(model.levels[level].vertices.iter().zip(&mesh.vertices).map(|(source, vertex)| {
        let (position, normal) = source.posed(&matrices, &model.morphs);
        vertex.moved(position, normal)
    }));
}
