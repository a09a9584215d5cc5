//! Meshes on the device, with the tables from which `shaders/culling.wgsl` writes their draws.
//!
//! A pack's models are one [`Geometry`], and each level is another. All draws of a geometry that
//! have one material are one call, whatever is in view.

use std::{ops::Range, sync::Arc};

use bytemuck::{Pod, Zeroable};
use content::model::{Level, LodMesh, Material, Model, Vertex};
use glam::{Vec2, Vec3};
use image::RgbaImage;
use itertools::Itertools;
use wgpu::{BindGroup, Buffer, BufferUsages, TextureView, vertex_attr_array};

use super::{
    materials::{self, GpuMaterial, Shading},
    pool::{Block, Pool},
};
use crate::{
    Gpu,
    pipelines::{BufferLayout, per_vertex},
    texture,
};

const MOST_LEVELS: usize = 6;

/// How much further than at rest a character may reach.
const ANIMATION_REACH: f32 = 1.5;

#[repr(C)]
#[derive(Clone, Copy, Pod, Zeroable)]
struct MeshVertex {
    position: Vec3,
    normal: [i16; 4],
    tangent: [i8; 4],
    color: [u8; 4],
    finish: [u8; 4],
    uvs: [Vec2; 2],
}

#[repr(C)]
#[derive(Clone, Copy, Pod, Zeroable)]
struct SkinVertex {
    joints: [u16; 4],
    weights: [u16; 4],
    morphs: [u32; 2],
}

pub(super) const MESH_LAYOUT: BufferLayout = per_vertex::<MeshVertex>(&vertex_attr_array![
    0 => Float32x3, 1 => Snorm16x4, 2 => Snorm8x4, 3 => Unorm8x4, 4 => Unorm8x4, 5 => Float32x4,
]);
pub(super) const SKIN_LAYOUT: BufferLayout =
    per_vertex::<SkinVertex>(&vertex_attr_array![10 => Uint16x4, 11 => Unorm16x4, 12 => Uint32x2]);

/// These three mirror the shaders' structs.
#[repr(C)]
#[derive(Clone, Copy, Pod, Zeroable)]
pub(super) struct Mesh {
    centre: Vec3,
    radius: f32,
    errors: [f32; MOST_LEVELS],
    first_bucket: u32,
    levels: u32,
}

#[repr(C)]
#[derive(Clone, Copy, Default, Pod, Zeroable)]
pub(super) struct Draw {
    indices: u32,
    first_index: u32,
    first_vertex: u32,
    command: u32,
}

#[repr(C)]
#[derive(Clone, Copy, Pod, Zeroable)]
struct MorphDelta {
    position: Vec3,
    joint: u32,
    normal: Vec3,
    padding: u32,
}

/// Draws that are made with one call.
pub(super) struct DrawBatch {
    pub(super) shading: Shading,
    pub(super) is_skinned: bool,
    /// Whether it has any beyond its base colour.
    pub(super) has_all_maps: bool,
    pub(super) material: BindGroup,
    pub(super) commands: Range<u32>,
}

impl DrawBatch {
    pub(super) fn pipeline_key(&self) -> (Shading, bool, bool) {
        (self.shading, self.is_skinned, self.has_all_maps)
    }
}

pub(super) struct Geometry {
    pub(super) vertices: Buffer,
    /// For the skinned meshes, whose vertices come first.
    pub(super) skins: Buffer,
    pub(super) indices: Buffer,
    pub(super) batches: Vec<DrawBatch>,
    /// One for each model, or for each piece of a level.
    pub(super) meshes: Block,
    /// An entry for each bucket, and then each bucket's draws.
    pub(super) draws: Block,
    pub(super) buckets: u32,
    /// A level's roofs may face only inwards, and still keep the sun out.
    pub(super) casts_from_both_sides: bool,
}

impl Geometry {
    pub(super) fn commands(&self) -> u32 {
        self.batches.last().map_or(0, |batch| batch.commands.end)
    }
}

pub(super) struct GeometryStore {
    gpu: Gpu,
    pub(super) meshes: Pool<Mesh>,
    pub(super) draws: Pool<Draw>,
    pub(super) morphs: Buffer,
    pub(super) models: Arc<Geometry>,
    levels: Vec<(Arc<Level>, Arc<Geometry>)>,
}

pub(super) fn is_skinned(model: &Model) -> bool {
    model.skeleton.joints.len() > 1 || !model.clips.is_empty()
}

impl GeometryStore {
    pub(super) fn new(gpu: &Gpu, models: &[Arc<Model>]) -> Self {
        let mut meshes = Pool::new(gpu, BufferUsages::STORAGE);
        let mut draws = Pool::new(gpu, BufferUsages::STORAGE);
        let mut morphs = vec![MorphDelta::zeroed()];
        let mut builder = GeometryBuilder::new(gpu, models.len());
        for (index, model) in
            models.iter().enumerate().sorted_by_key(|(_, model)| !is_skinned(model))
        {
            let first_material = builder.add_materials(&model.materials, &model.images);
            let first_morph = is_skinned(model).then_some(morphs.len() as u32);
            builder.add(index, model.rest_bounds, &model.levels, first_material, first_morph);
            morphs.extend(model.morphs.iter().map(|delta| MorphDelta {
                position: delta.position,
                joint: delta.joint.into(),
                normal: delta.normal,
                padding: 0,
            }));
        }
        Self {
            gpu: gpu.clone(),
            models: Arc::new(builder.finish(&mut meshes, &mut draws)),
            meshes,
            draws,
            morphs: gpu.create_buffer_with(&morphs, BufferUsages::STORAGE),
            levels: Vec::new(),
        }
    }

    /// It goes to the device when it is first asked for.
    pub(super) fn level(&mut self, level: &Arc<Level>) -> Arc<Geometry> {
        if let Some((_, geometry)) = self.levels.iter().find(|(known, _)| Arc::ptr_eq(known, level))
        {
            return geometry.clone();
        }
        let mut builder = GeometryBuilder::new(&self.gpu, level.pieces.len());
        let first_material = builder.add_materials(&level.materials, &level.images);
        for (index, piece) in level.pieces.iter().enumerate() {
            builder.add(index, piece.bounds, piece.levels(), first_material, None);
        }
        let geometry = builder.finish(&mut self.meshes, &mut self.draws);
        let geometry = Arc::new(Geometry { casts_from_both_sides: true, ..geometry });
        self.levels.push((level.clone(), geometry.clone()));
        geometry
    }
}

/// What draws are sorted by.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
struct BatchKey {
    shading: Shading,
    has_all_maps: bool,
    is_skinned: bool,
    material: usize,
}

struct GeometryBuilder<'a> {
    gpu: &'a Gpu,
    white: TextureView,
    vertices: Vec<MeshVertex>,
    skins: Vec<SkinVertex>,
    indices: Vec<u32>,
    /// The first is for what has none.
    materials: Vec<GpuMaterial>,
    meshes: Vec<Mesh>,
    buckets: Vec<Range<usize>>,
    draws: Vec<(BatchKey, Draw)>,
}

impl<'a> GeometryBuilder<'a> {
    fn new(gpu: &'a Gpu, meshes: usize) -> Self {
        let white = texture::white(gpu);
        let plain = materials::bind_all(gpu, &[Material::default()], &[], &white).remove(0);
        Self {
            gpu,
            white,
            vertices: Vec::new(),
            skins: Vec::new(),
            indices: Vec::new(),
            materials: vec![GpuMaterial { shading: Shading::Plain, ..plain }],
            meshes: vec![Mesh::zeroed(); meshes],
            buckets: Vec::new(),
            draws: Vec::new(),
        }
    }

    /// Gives the position of the first.
    fn add_materials(&mut self, materials: &[Material], images: &[RgbaImage]) -> usize {
        self.materials.extend(materials::bind_all(self.gpu, materials, images, &self.white));
        self.materials.len() - materials.len()
    }

    /// It is skinned if it has a `first_morph`.
    fn add<'m>(
        &mut self,
        index: usize,
        [min, max]: [Vec3; 2],
        levels: impl IntoIterator<Item = &'m LodMesh>,
        first_material: usize,
        first_morph: Option<u32>,
    ) {
        let reach = if first_morph.is_some() { ANIMATION_REACH } else { 1.0 };
        let mut mesh = Mesh {
            centre: min.midpoint(max),
            radius: min.distance(max) / 2.0 * reach,
            first_bucket: self.buckets.len() as u32,
            ..Mesh::zeroed()
        };
        let mut finer = usize::MAX;
        for level in levels {
            // A level that saves little is not worth its draws.
            if level.indices.len() >= finer || mesh.levels as usize == MOST_LEVELS {
                continue;
            }
            finer = level.indices.len() * 9 / 10;
            mesh.errors[mesh.levels as usize] = level.error;
            mesh.levels += 1;
            let first_draw = self.draws.len();
            for submesh in level.submeshes.iter().filter(|submesh| !submesh.indices.is_empty()) {
                let material = submesh.material.map_or(0, |own| first_material + own);
                let draw = Draw {
                    indices: submesh.indices.len() as u32,
                    first_index: self.indices.len() as u32 + submesh.indices.start,
                    first_vertex: self.vertices.len() as u32,
                    command: 0,
                };
                let GpuMaterial { shading, has_all_maps, .. } = self.materials[material];
                let is_skinned = first_morph.is_some();
                self.draws.push((BatchKey { shading, has_all_maps, is_skinned, material }, draw));
            }
            self.buckets.push(first_draw..self.draws.len());
            self.indices.extend(&level.indices);
            self.vertices.extend(level.vertices.iter().map(MeshVertex::of));
            if let Some(first_morph) = first_morph {
                self.skins.extend(
                    level.vertices.iter().map(|vertex| SkinVertex::of(vertex, first_morph)),
                );
            }
        }
        self.meshes[index] = mesh;
    }

    fn finish(mut self, meshes: &mut Pool<Mesh>, draws: &mut Pool<Draw>) -> Geometry {
        let mut batches: Vec<DrawBatch> = Vec::new();
        let mut last_key = None;
        for ((key, draw), command) in self.draws.iter_mut().sorted_by_key(|(key, _)| *key).zip(0..)
        {
            let BatchKey { shading, has_all_maps, is_skinned, material } = *key;
            draw.command = command;
            match batches.last_mut().filter(|_| last_key == Some(*key)) {
                Some(batch) => batch.commands.end += 1,
                None => batches.push(DrawBatch {
                    shading,
                    is_skinned,
                    has_all_maps,
                    material: self.materials[material].bind_group.clone(),
                    commands: command..command + 1,
                }),
            }
            last_key = Some(*key);
        }
        let buckets = self.buckets.len();
        let entries = self.buckets.iter().map(|own| Draw {
            indices: own.len() as u32,
            first_index: (buckets + own.start) as u32,
            ..Draw::default()
        });
        let table: Vec<_> = entries.chain(self.draws.iter().map(|(_, draw)| *draw)).collect();
        // No buffer may be empty.
        self.vertices.push(MeshVertex::zeroed());
        self.skins.push(SkinVertex::zeroed());
        self.indices.push(0);
        Geometry {
            vertices: self.gpu.create_buffer_with(&self.vertices, BufferUsages::VERTEX),
            skins: self.gpu.create_buffer_with(&self.skins, BufferUsages::VERTEX),
            indices: self.gpu.create_buffer_with(&self.indices, BufferUsages::INDEX),
            batches,
            meshes: meshes.add(&self.meshes),
            draws: draws.add(&table),
            buckets: buckets as u32,
            casts_from_both_sides: false,
        }
    }
}

impl MeshVertex {
    fn of(vertex: &Vertex) -> Self {
        let surface = vertex.surface;
        let [red, green, blue] = surface.color.0;
        let normal = vertex.normal.extend(if vertex.is_back { -1.0 } else { 1.0 });
        Self {
            position: vertex.position,
            normal: (normal * f32::from(i16::MAX)).to_array().map(|part| part as i16),
            tangent: vertex.tangent,
            color: [red, green, blue, surface.opacity],
            finish: [surface.metal, surface.roughness, surface.glow, 0],
            uvs: vertex.uvs,
        }
    }
}

impl SkinVertex {
    fn of(vertex: &Vertex, first_morph: u32) -> Self {
        let mut order = [0, 1, 2, 3];
        order.sort_by(|a: &usize, b| vertex.weights[*b].total_cmp(&vertex.weights[*a]));
        Self {
            joints: order.map(|slot| vertex.joints[slot]),
            weights: order.map(|slot| (vertex.weights[slot] * f32::from(u16::MAX)).round() as u16),
            morphs: vertex.morphs.map(|bound| first_morph + bound),
        }
    }
}
