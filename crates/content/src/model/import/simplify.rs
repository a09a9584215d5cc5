//! Levels of detail for an imported mesh.

use glam::{UVec2, Vec3};
use image::RgbaImage;
use meshopt::SimplifyOptions;
use rustc_hash::FxHashMap;

use crate::{
    Color,
    model::{
        Material, Surface, Vertex,
        mesh::{LEVEL_ERRORS, LodMesh},
    },
};

/// What a character is reduced to once it is a few pixels tall.
const STAND_IN_TRIANGLES: usize = 96;

/// Normals that agree this well are one.
const FLAT_COSINE: f32 = 0.999;

/// A simplifier keeps every edge at which vertices differ, and on a flat-shaded mesh that is all
/// of them. So vertices that differ only in their normals are welded first.
pub(crate) struct Simplifier<'a> {
    full: &'a LodMesh,
    /// In the pose in which the error is judged.
    positions: Vec<Vec3>,
    /// For each vertex, the first of those that it is welded with, and the next.
    first_twins: Vec<u32>,
    next_twins: Vec<Option<u32>>,
}

impl<'a> Simplifier<'a> {
    pub(crate) fn new(full: &'a LodMesh, positions: Vec<Vec3>) -> Self {
        let mut firsts = FxHashMap::default();
        let mut first_twins = Vec::new();
        let mut next_twins = vec![None; full.vertices.len()];
        for (vertex, index) in full.vertices.iter().zip(0..) {
            let position = positions[index as usize].to_array().map(f32::to_bits);
            let uvs = vertex.uvs.map(|uv| uv.to_array().map(f32::to_bits));
            let key = (position, uvs, vertex.surface, vertex.is_back, vertex.joints);
            let first: u32 = *firsts.entry(key).or_insert(index);
            first_twins.push(first);
            if first != index {
                next_twins[index as usize] = next_twins[first as usize].replace(index);
            }
        }
        Self { full, positions, first_twins, next_twins }
    }

    /// A model's, after its fullest.
    pub(super) fn levels(&self) -> Vec<LodMesh> {
        let level = |share: &f32| self.within(share * self.extent() / 2.0, SimplifyOptions::None);
        LEVEL_ERRORS[1..].iter().map(level).collect()
    }

    /// The simplest mesh that strays by at most `error` metres.
    pub(crate) fn within(&self, error: f32, options: SimplifyOptions) -> LodMesh {
        let mut builder = LevelBuilder::new(self, error);
        for submesh in &self.full.submeshes {
            let indices = self.welded(self.full.indices_of(submesh));
            // Without `Sparse`, the twins that no index names would still lock their corners.
            let options = options | SimplifyOptions::ErrorAbsolute | SimplifyOptions::Sparse;
            builder.add(&meshopt::simplify(&indices, &self.adapter(), 0, error, options, None));
            builder.level.end_submesh(submesh.material);
        }
        builder.level
    }

    /// A few dozen triangles of one piece, which take their colours from the textures and need none.
    pub(super) fn stand_in(&self, materials: &[Material], images: &[RgbaImage]) -> LodMesh {
        let full = self.full;
        let mut colored = full.vertices.clone();
        for submesh in &full.submeshes {
            let Some(material) = submesh.material.map(|index| &materials[index]) else { continue };
            for index in full.indices_of(submesh).iter().map(|index| *index as usize) {
                colored[index].surface = baked(&full.vertices[index], material, images);
            }
        }
        let mut share = 0.0;
        let target = (STAND_IN_TRIANGLES * 3).min(full.indices.len());
        let indices = self.welded(&full.indices);
        let kept =
            meshopt::simplify_sloppy(&indices, &self.adapter(), target, 1.0, Some(&mut share));
        // The library gives the furthest that any point has moved, which is about twice the usual.
        let error = (share / 2.0).max(LEVEL_ERRORS[LEVEL_ERRORS.len() - 1] / 2.0) * self.extent();
        let mut builder = LevelBuilder { source: &colored, ..LevelBuilder::new(self, error) };
        builder.add(&kept);
        builder.level.end_submesh(None);
        builder.level
    }

    fn extent(&self) -> f32 {
        meshopt::simplify_scale(&self.adapter())
    }

    fn adapter(&self) -> meshopt::VertexDataAdapter<'_> {
        let bytes = bytemuck::cast_slice(&self.positions);
        meshopt::VertexDataAdapter::new(bytes, size_of::<Vec3>(), 0).expect("they are positions")
    }

    fn welded(&self, indices: &[u32]) -> Vec<u32> {
        indices.iter().map(|index| self.first_twins[*index as usize]).collect()
    }

    /// Of the vertices that were welded into `first`, the one whose normal suits a face best.
    fn unwelded(&self, first: u32, face: Vec3) -> u32 {
        let twins = std::iter::successors(Some(first), |twin| self.next_twins[*twin as usize]);
        let fit = |twin: &u32| self.full.vertices[*twin as usize].normal.dot(face).min(FLAT_COSINE);
        twins.take(16).max_by(|a, b| fit(a).total_cmp(&fit(b))).unwrap_or(first)
    }
}

struct LevelBuilder<'a> {
    simplifier: &'a Simplifier<'a>,
    source: &'a [Vertex],
    renumbered: Vec<Option<u32>>,
    level: LodMesh,
}

impl<'a> LevelBuilder<'a> {
    fn new(simplifier: &'a Simplifier, error: f32) -> Self {
        let source = &simplifier.full.vertices;
        let level = LodMesh { error, ..LodMesh::default() };
        Self { simplifier, source, renumbered: vec![None; source.len()], level }
    }

    fn add(&mut self, welded: &[u32]) {
        let LodMesh { vertices, indices, .. } = &mut self.level;
        for triangle in welded.as_chunks::<3>().0 {
            let [a, b, c] = triangle.map(|corner| self.source[corner as usize].position);
            let face = (b - a).cross(c - a).normalize_or_zero();
            for corner in triangle.map(|corner| self.simplifier.unwelded(corner, face) as usize) {
                indices.push(*self.renumbered[corner].get_or_insert_with(|| {
                    vertices.push(self.source[corner]);
                    vertices.len() as u32 - 1
                }));
            }
        }
    }
}

/// A vertex's surface, times its material's maps at that vertex.
fn baked(vertex: &Vertex, material: &Material, images: &[RgbaImage]) -> Surface {
    let [color, rest] = [material.base_color, material.metallic_roughness].map(|map| {
        let Some(map) = map else { return Vec3::ONE };
        let image = &images[map.image];
        let size = UVec2::from(image.dimensions());
        let uv = map.transform.transform_point2(vertex.uvs[usize::from(map.uv_set)]).fract_gl();
        let [color @ .., _] = image[(uv * size.as_vec2()).as_uvec2().min(size - 1).into()].0;
        Color(color).to_vec3()
    });
    let Surface { metal, roughness, .. } = vertex.surface;
    Surface {
        color: Color::from_vec3(vertex.surface.color.to_vec3() * color),
        glow: if material.is_unlit { u8::MAX } else { 0 },
        metal: (f32::from(metal) * rest.z) as u8,
        roughness: (f32::from(roughness) * rest.y) as u8,
        ..vertex.surface
    }
}
