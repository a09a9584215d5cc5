//! glTF meshes and materials, gathered into one [`LodMesh`].

use std::{collections::BTreeMap, ops::Range};

use glam::{Affine2, Affine3A, Vec2, Vec3, Vec4};
use gltf::{
    Primitive, Semantic,
    accessor::{
        DataType::{F32, U8, U16, U32},
        Dimensions,
    },
    material::AlphaMode,
    mesh::Mode,
};
use image::RgbaImage;
use rustc_hash::FxHashSet;

use super::buffers::Buffers;
use crate::{
    Color,
    model::{LodMesh, Material, Vertex, resources::check_triangle_count},
};

/// Decoded textures in one model or level: sixteen of the largest size.
const TEXTURE_BYTES: usize = 1 << 30;

/// A closed mesh that is this large every way, and no finer than this, may be a room.
const ROOM_METRES: f32 = 2.0;
const ROOM_TRIANGLES: usize = 20_000;

/// What a mesh's vertices follow.
#[derive(Clone)]
pub(crate) enum Binding {
    /// Nothing: they are put where this takes them, for good.
    Fixed(Affine3A),
    Node {
        joint: u16,
        is_mirrored: bool,
    },
    Skin(Range<u16>),
}

/// One glTF primitive.
pub(crate) struct PrimitiveMesh<'a> {
    pub(crate) vertices: Vec<Vertex>,
    pub(crate) triangles: Vec<[u32; 3]>,
    material: gltf::Material<'a>,
    is_animated: bool,
}

impl<'a> PrimitiveMesh<'a> {
    pub(crate) fn read(
        buffers: &Buffers,
        primitive: &Primitive<'a>,
        binding: &Binding,
    ) -> Result<Self, String> {
        let (mut vertices, mut triangles) = read(buffers, primitive, binding)?;
        if primitive.get(&Semantic::Normals).is_none() {
            (vertices, triangles) = faceted(&vertices, &triangles);
        }
        let is_mirrored = match binding {
            Binding::Fixed(matrix) => {
                let for_normals = matrix.matrix3.inverse().transpose();
                for vertex in &mut vertices {
                    vertex.position = matrix.transform_point3(vertex.position);
                    vertex.normal = (for_normals * vertex.normal).normalize_or(Vec3::Y);
                }
                matrix.matrix3.determinant() < 0.0
            }
            Binding::Node { is_mirrored, .. } => *is_mirrored,
            Binding::Skin(_) => false,
        };
        if !vertices.iter().all(|vertex| vertex.position.is_finite()) {
            return Err(NOT_FINITE.to_owned());
        }
        if is_mirrored {
            triangles.iter_mut().for_each(|triangle| triangle.reverse());
        }
        let is_animated = !matches!(binding, Binding::Fixed(_));
        Ok(Self { vertices, triangles, material: primitive.material(), is_animated })
    }

    /// The corners of the box around it.
    pub(crate) fn bounds(&self) -> [Vec3; 2] {
        let positions = self.vertices.iter().map(|vertex| vertex.position);
        positions.fold([Vec3::MAX, Vec3::MIN], |[min, max], at| [min.min(at), max.max(at)])
    }

    /// Only a sheet or a room shows its back. Exporters mark solids as double-sided too.
    fn shows_back(&self, is_cut_out: bool, has_rooms: bool) -> bool {
        let [min, max] = self.bounds();
        let is_room = has_rooms
            && (max - min).min_element() >= ROOM_METRES
            && self.triangles.len() <= ROOM_TRIANGLES;
        self.material.double_sided()
            && (is_cut_out || is_room || is_open(&self.vertices, &self.triangles))
    }
}

pub(super) const NOT_FINITE: &str = "has a vertex or a transform that is not a finite number";

#[derive(Default)]
pub(crate) struct MeshBuilder {
    vertices: Vec<Vertex>,
    pub(super) back_faces: usize,
    /// Whether closed meshes may be seen from within, as a level's are.
    has_rooms: bool,
    /// Triangles by their position in `images`.
    submeshes: BTreeMap<Option<usize>, Vec<[u32; 3]>>,
    images: Vec<RgbaImage>,
    /// Positions in `images`, by the file's index for one and the alpha below which it is cut out.
    image_positions: BTreeMap<(usize, u8), usize>,
}

impl MeshBuilder {
    pub(crate) fn for_level() -> Self {
        Self { has_rooms: true, ..Self::default() }
    }

    pub(crate) fn add(&mut self, buffers: &Buffers, mesh: &PrimitiveMesh) -> Result<(), String> {
        let PrimitiveMesh { vertices, triangles, material, is_animated } = mesh;
        let texture = material.pbr_metallic_roughness().base_color_texture();
        let texture = texture.map(|info| info.texture().index());
        let is_opaque = material.alpha_mode() == AlphaMode::Opaque;
        let cutoff = if is_opaque { 0.0 } else { material.alpha_cutoff().unwrap_or(0.5) };
        let cutoff = (cutoff * 255.0) as u8;
        let image = texture.map(|it| self.image(buffers, it, cutoff)).transpose()?;
        let first = self.vertices.len() as u32;
        let submesh = self.submeshes.entry(image).or_default();
        submesh.extend(triangles.iter().map(|triangle| triangle.map(|corner| first + corner)));
        self.vertices.extend(vertices);
        if mesh.shows_back(cutoff > 0, self.has_rooms) {
            let first = self.vertices.len() as u32;
            submesh.extend(triangles.iter().map(|[a, b, c]| [first + a, first + c, first + b]));
            self.back_faces += triangles.len();
            let back = |vertex: &Vertex| Vertex { normal: -vertex.normal, ..*vertex };
            self.vertices.extend(vertices.iter().map(back));
        }
        let count: usize = self.submeshes.values().map(Vec::len).sum();
        check_triangle_count(count.max(self.vertices.len() / 3) - self.back_faces, *is_animated)
    }

    pub(crate) fn finish(self) -> (LodMesh, Vec<RgbaImage>) {
        let mut level = LodMesh { vertices: self.vertices, ..LodMesh::default() };
        for (image, triangles) in self.submeshes {
            level.indices.extend(triangles.as_flattened());
            level.end_submesh(image);
        }
        (level, self.images)
    }

    fn image(&mut self, buffers: &Buffers, texture: usize, cutoff: u8) -> Result<usize, String> {
        let source = buffers.gltf.as_json().textures[texture].source.value();
        if let Some(known) = self.image_positions.get(&(source, cutoff)) {
            return Ok(*known);
        }
        let mut pixels = buffers.image(source)?;
        pixels.pixels_mut().for_each(|it| it[3] = if it[3] < cutoff { 0 } else { u8::MAX });
        self.image_positions.insert((source, cutoff), self.images.len());
        self.images.push(pixels);
        if self.images.iter().map(|image| image.len()).sum::<usize>() > TEXTURE_BYTES {
            let mib = TEXTURE_BYTES >> 20;
            return Err(format!("has more than {mib} MiB of textures once they are decoded"));
        }
        Ok(self.images.len() - 1)
    }
}

fn read(
    buffers: &Buffers,
    primitive: &Primitive,
    binding: &Binding,
) -> Result<(Vec<Vertex>, Vec<[u32; 3]>), String> {
    let material = primitive.material();
    let pbr = material.pbr_metallic_roughness();
    let texture = pbr.base_color_texture();
    let tiling = texture.as_ref().and_then(|texture| texture.texture_transform());
    let own_set = texture.as_ref().map_or(0, |texture| texture.tex_coord());
    let uv_set = tiling.as_ref().and_then(|tiling| tiling.tex_coord()).unwrap_or(own_set);
    let tiling = tiling.map_or(Affine2::IDENTITY, |tiling| {
        Affine2::from_scale_angle_translation(
            tiling.scale().into(),
            -tiling.rotation(),
            tiling.offset().into(),
        )
    });
    let expect = |semantic, shapes, types| buffers.expect(primitive.get(&semantic), shapes, types);
    expect(Semantic::Positions, &[Dimensions::Vec3], &[F32])?;
    expect(Semantic::Normals, &[Dimensions::Vec3], &[F32])?;
    expect(Semantic::TexCoords(uv_set), &[Dimensions::Vec2], &[U8, U16, F32])?;
    expect(Semantic::Colors(0), &[Dimensions::Vec3, Dimensions::Vec4], &[U8, U16, F32])?;
    expect(Semantic::Joints(0), &[Dimensions::Vec4], &[U8, U16])?;
    expect(Semantic::Weights(0), &[Dimensions::Vec4], &[U8, U16, F32])?;
    buffers.expect(primitive.indices(), &[Dimensions::Scalar], &[U8, U16, U32])?;

    let reader = primitive.reader(|buffer| buffers.get(&buffer));
    let mut normals = reader.read_normals().into_iter().flatten();
    let mut uvs = reader.read_tex_coords(uv_set).into_iter().flat_map(|uvs| uvs.into_f32());
    let mut colors = reader.read_colors(0).into_iter().flat_map(|colors| colors.into_rgb_f32());
    let joints = reader.read_joints(0).into_iter().flat_map(|joints| joints.into_u16());
    let mut bindings =
        joints.zip(reader.read_weights(0).into_iter().flat_map(|weights| weights.into_f32()));

    // A factor that scales a texture says nothing without it, so those materials are matte.
    let mapped = pbr.metallic_roughness_texture().is_some() || material.index().is_none();
    let metal = if mapped { 0.0 } else { pbr.metallic_factor() };
    let roughness = if mapped { 0.7 } else { pbr.roughness_factor() };
    let emitted =
        Vec3::from(material.emissive_factor()) * f32::from(material.emissive_texture().is_none());
    let base = Vec4::from(pbr.base_color_factor()).truncate().max(emitted);

    let mut vertices = Vec::new();
    for position in reader.read_positions().into_iter().flatten() {
        let linear = base * colors.next().map_or(Vec3::ONE, Vec3::from);
        let color = Color::from_vec3(linear.powf(1.0 / 2.2));
        let (joints, weights) = match (binding, bindings.next()) {
            (Binding::Skin(skin), Some((joints, weights))) => bind(skin, joints, weights.into())?,
            (Binding::Node { joint, .. }, _) => ([*joint, 0, 0, 0], Vec4::X),
            _ => ([0; 4], Vec4::X),
        };
        vertices.push(Vertex {
            position: position.into(),
            normal: normals.next().unwrap_or_default().into(),
            uv: tiling.transform_point2(uvs.next().map_or(Vec2::ZERO, Vec2::from)),
            material: Material { color, glow: emitted.max_element(), metal, roughness },
            joints,
            weights: weights.into(),
        });
    }
    let indices: Vec<u32> = match reader.read_indices() {
        Some(indices) => indices.into_u32().collect(),
        None => (0..vertices.len() as u32).collect(),
    };
    if let Some(index) = indices.iter().find(|index| **index as usize >= vertices.len()) {
        return Err(format!("has the index {index} in a mesh of {} vertices", vertices.len()));
    }
    Ok((vertices, triangles(primitive.mode(), &indices)))
}

/// A vertex's joints as positions in the skeleton, with weights that add up to 1.
fn bind(skin: &Range<u16>, joints: [u16; 4], weights: Vec4) -> Result<([u16; 4], Vec4), String> {
    let total = weights.element_sum();
    let weights = if total > 0.0 { weights / total } else { Vec4::X };
    let mut bound = [0; 4];
    for (slot, joint) in joints.into_iter().enumerate().filter(|(slot, _)| weights[*slot] > 0.0) {
        let outside = || format!("has a vertex on joint {joint} of a skin of {}", skin.len());
        bound[slot] = skin.clone().nth(joint.into()).ok_or_else(outside)?;
    }
    Ok((bound, weights))
}

/// Points and lines give no triangles.
fn triangles(mode: Mode, indices: &[u32]) -> Vec<[u32; 3]> {
    let runs = indices.array_windows().copied();
    match mode {
        Mode::Triangles => indices.as_chunks().0.to_vec(),
        Mode::TriangleStrip => runs
            .zip([false, true].into_iter().cycle())
            .map(|([a, b, c], odd)| if odd { [b, a, c] } else { [a, b, c] })
            .collect(),
        Mode::TriangleFan => runs.map(|[_, b, c]| [indices[0], b, c]).collect(),
        Mode::Points | Mode::Lines | Mode::LineLoop | Mode::LineStrip => Vec::new(),
    }
}

/// Gives each triangle corners of its own with its normal, as glTF asks where normals are missing.
fn faceted(vertices: &[Vertex], triangles: &[[u32; 3]]) -> (Vec<Vertex>, Vec<[u32; 3]>) {
    let corners = triangles.iter().flat_map(|triangle| {
        let [a, b, c] = triangle.map(|corner| vertices[corner as usize]);
        let normal = (b.position - a.position).cross(c.position - a.position).normalize_or(Vec3::Y);
        [a, b, c].map(|vertex| Vertex { normal, ..vertex })
    });
    let indices = (0..triangles.len() as u32).map(|index| [0, 1, 2].map(|at| index * 3 + at));
    (corners.collect(), indices.collect())
}

/// Whether much of a mesh's edges are a rim, with a triangle on one side only.
fn is_open(vertices: &[Vertex], triangles: &[[u32; 3]]) -> bool {
    /// A solid that lacks an unseen face has a smaller share than this.
    const RIM: usize = 10;
    let corner = |index: u32| vertices[index as usize].position.to_array().map(f32::to_bits);
    let edges = triangles.iter().flat_map(|&[a, b, c]| [[a, b], [b, c], [c, a]]);
    let edges: FxHashSet<_> = edges.map(|edge| edge.map(corner)).collect();
    edges.iter().filter(|[from, to]| !edges.contains(&[*to, *from])).count() * RIM > edges.len()
}
