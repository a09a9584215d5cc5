//! Gathering a file's primitives into one [`LodMesh`].

use std::collections::BTreeMap;

use image::RgbaImage;

use super::{
    buffers::Buffers,
    materials::MaterialLibrary,
    meshes::{PrimitiveMesh, check_morph_count},
};
use crate::model::{LodMesh, Material, MorphDelta, Vertex, resources::check_triangle_count};

#[derive(Default)]
pub(crate) struct MeshBuilder {
    vertices: Vec<Vertex>,
    morphs: Vec<MorphDelta>,
    back_faces: usize,
    /// Whether closed meshes may be seen from within, as a level's are.
    has_rooms: bool,
    /// Triangles by their material.
    submeshes: BTreeMap<Option<usize>, Vec<[u32; 3]>>,
    library: MaterialLibrary,
}

pub(crate) struct BuiltMesh {
    pub(crate) mesh: LodMesh,
    pub(crate) morphs: Vec<MorphDelta>,
    pub(crate) materials: Vec<Material>,
    pub(crate) images: Vec<RgbaImage>,
    pub(crate) back_faces: usize,
}

impl MeshBuilder {
    pub(crate) fn for_level() -> Self {
        Self { has_rooms: true, ..Self::default() }
    }

    pub(crate) fn add(&mut self, buffers: &Buffers, mesh: &PrimitiveMesh) -> Result<(), String> {
        let material = self.library.add(buffers, &mesh.material)?;
        self.add_side(mesh, material, false);
        if mesh.shows_back(self.has_rooms) {
            self.add_side(mesh, material, true);
            self.back_faces += mesh.triangles.len();
        }
        check_morph_count(self.morphs.len())?;
        let count: usize = self.submeshes.values().map(Vec::len).sum();
        check_triangle_count(count.max(self.vertices.len() / 3) - self.back_faces, mesh.is_animated)
    }

    fn add_side(&mut self, mesh: &PrimitiveMesh, material: Option<usize>, is_back: bool) {
        let first_vertex = self.vertices.len() as u32;
        let first_morph = self.morphs.len() as u32;
        let sign: i8 = if is_back { -1 } else { 1 };
        let triangles = mesh.triangles.iter().map(|&[a, b, c]| {
            if is_back { [a, c, b] } else { [a, b, c] }.map(|corner| first_vertex + corner)
        });
        self.submeshes.entry(material).or_default().extend(triangles);
        self.vertices.extend(mesh.vertices.iter().map(|vertex| Vertex {
            normal: vertex.normal * f32::from(sign),
            tangent: vertex.tangent.map(|part| part * sign),
            is_back,
            morphs: vertex.morphs.map(|bound| first_morph + bound),
            ..*vertex
        }));
        let turned = |it: &MorphDelta| MorphDelta { normal: it.normal * f32::from(sign), ..*it };
        self.morphs.extend(mesh.morphs.iter().map(turned));
    }

    pub(crate) fn finish(self) -> BuiltMesh {
        let mut mesh = LodMesh { vertices: self.vertices, ..LodMesh::default() };
        for (material, triangles) in self.submeshes {
            mesh.indices.extend(triangles.as_flattened());
            mesh.end_submesh(material);
        }
        let MaterialLibrary { materials, images, .. } = self.library;
        BuiltMesh { mesh, morphs: self.morphs, materials, images, back_faces: self.back_faces }
    }
}
