//! One glTF primitive, as vertices and triangles.

use std::ops::Range;

use glam::{Affine3A, Vec2, Vec3, Vec4};
use gltf::{Primitive, Semantic, accessor::Dimensions, material::AlphaMode, mesh::Mode};
use rustc_hash::FxHashSet;

use super::{buffers::Buffers, factors::Factors, skeleton::morph_weights};
use crate::model::{MorphDelta, Vertex, mesh::transform_normal};

/// Movements of a vertex by a morph target, in one model: a face of 20,000 vertices with 200 targets.
const MORPH_DELTAS: usize = 4_000_000;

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

pub(crate) struct PrimitiveMesh<'a> {
    pub(crate) vertices: Vec<Vertex>,
    pub(crate) triangles: Vec<[u32; 3]>,
    pub(super) morphs: Vec<MorphDelta>,
    pub(super) material: gltf::Material<'a>,
    pub(super) is_animated: bool,
}

impl<'a> PrimitiveMesh<'a> {
    /// Without the joint of its first morph target's weight, it keeps the weights that it has at rest.
    pub(crate) fn read(
        buffers: &Buffers,
        node: &gltf::Node,
        primitive: &Primitive<'a>,
        binding: &Binding,
        first_weight: Option<usize>,
    ) -> Result<Self, String> {
        let mut vertices = read_vertices(buffers, primitive, binding)?;
        let mut triangles = read_triangles(buffers, primitive, vertices.len())?;
        let weights = morph_weights(node);
        let morphs = read_morphs(buffers, primitive, &mut vertices, &weights, first_weight)?;
        if primitive.get(&Semantic::Normals).is_none() {
            (vertices, triangles) = faceted(&vertices, &triangles);
        }
        let is_mirrored = match binding {
            Binding::Fixed(matrix) => {
                vertices.iter_mut().for_each(|vertex| transform(vertex, matrix));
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
            vertices.iter_mut().for_each(|vertex| vertex.tangent[3] *= -1);
        }
        let is_animated = !matches!(binding, Binding::Fixed(_));
        Ok(Self { vertices, triangles, morphs, material: primitive.material(), is_animated })
    }

    /// The corners of the box around it.
    pub(crate) fn bounds(&self) -> [Vec3; 2] {
        let positions = self.vertices.iter().map(|vertex| vertex.position);
        positions.fold([Vec3::MAX, Vec3::MIN], |[min, max], at| [min.min(at), max.max(at)])
    }

    /// Only a sheet or a room shows its back. Exporters mark solids as double-sided too.
    pub(super) fn shows_back(&self, has_rooms: bool) -> bool {
        let is_see_through = self.material.alpha_mode() != AlphaMode::Opaque;
        let [min, max] = self.bounds();
        let is_room = has_rooms
            && (max - min).min_element() >= ROOM_METRES
            && self.triangles.len() <= ROOM_TRIANGLES;
        self.material.double_sided()
            && (is_see_through || is_room || is_open(&self.vertices, &self.triangles))
    }
}

pub(super) const NOT_FINITE: &str = "has a vertex or a transform that is not a finite number";

fn transform(vertex: &mut Vertex, matrix: &Affine3A) {
    vertex.position = matrix.transform_point3(vertex.position);
    vertex.normal = transform_normal(matrix.matrix3, vertex.normal);
    let tangent = Vec4::from(vertex.tangent.map(f32::from));
    vertex.tangent = pack_tangent(matrix.transform_vector3(tangent.truncate()).extend(tangent.w));
}

fn pack_tangent(tangent: Vec4) -> [i8; 4] {
    let unit = tangent.truncate().try_normalize().map(|it| it.extend(tangent.w.signum()));
    (unit.unwrap_or_default() * 127.0).round().to_array().map(|part| part as i8)
}

fn read_vertices(
    buffers: &Buffers,
    primitive: &Primitive,
    binding: &Binding,
) -> Result<Vec<Vertex>, String> {
    let attribute = |semantic| primitive.get(&semantic);
    let mut normals = buffers.floats(attribute(Semantic::Normals))?.into_iter();
    let mut tangents = buffers.floats(attribute(Semantic::Tangents))?.into_iter();
    let uv_set = |set| buffers.floats(attribute(Semantic::TexCoords(set))).map(Vec::into_iter);
    let mut uvs = [uv_set(0)?, uv_set(1)?];
    let mut colors = match attribute(Semantic::Colors(0)) {
        Some(rgb) if rgb.dimensions() == Dimensions::Vec3 => {
            buffers.floats(Some(rgb))?.into_iter().map(|[r, g, b]| [r, g, b, 1.0]).collect()
        }
        rgba => buffers.floats(rgba)?,
    }
    .into_iter();
    let joints = buffers.integers(attribute(Semantic::Joints(0)))?;
    let mut bindings = joints.into_iter().zip(buffers.floats(attribute(Semantic::Weights(0)))?);
    let factors = Factors::of(&primitive.material());
    let uncolored = factors.surface(Vec4::ONE);

    let vertex = |position: [f32; 3]| {
        let (joints, weights) = match (binding, bindings.next()) {
            (Binding::Skin(skin), Some((joints, weights))) => {
                bind(skin, joints, Vec4::from_array(weights))?
            }
            (Binding::Node { joint, .. }, _) => ([*joint, 0, 0, 0], Vec4::X),
            _ => ([0; 4], Vec4::X),
        };
        let normal = normals.next().map_or(Vec3::Y, Vec3::from_array).normalize_or(Vec3::Y);
        let surface = colors.next().map_or(uncolored, |color| factors.surface(color.into()));
        Ok(Vertex {
            tangent: tangents.next().map(Vec4::from_array).map_or([0; 4], pack_tangent),
            uvs: uvs.each_mut().map(|set| set.next().map_or(Vec2::ZERO, Vec2::from_array)),
            joints,
            weights: weights.into(),
            ..Vertex::new(position.into(), normal, surface)
        })
    };
    buffers.floats(attribute(Semantic::Positions))?.into_iter().map(vertex).collect()
}

fn read_triangles(
    buffers: &Buffers,
    primitive: &Primitive,
    vertices: usize,
) -> Result<Vec<[u32; 3]>, String> {
    let indices = match primitive.indices() {
        None => (0..vertices as u32).collect(),
        indices => buffers.integers::<1>(indices)?.into_flattened(),
    };
    if let Some(index) = indices.iter().find(|index| **index as usize >= vertices) {
        return Err(format!("has the index {index} in a mesh of {vertices} vertices"));
    }
    Ok(triangles(primitive.mode(), &indices))
}

/// Gives each vertex its part of the result, or else moves it by `weights` for good.
fn read_morphs(
    buffers: &Buffers,
    primitive: &Primitive,
    vertices: &mut [Vertex],
    weights: &[f32],
    first_weight: Option<usize>,
) -> Result<Vec<MorphDelta>, String> {
    let mut deltas = Vec::new();
    for (number, (target, weight)) in primitive.morph_targets().zip(weights).enumerate() {
        let mut positions = buffers.floats(target.positions())?.into_iter();
        let mut normals = buffers.floats(target.normals())?.into_iter();
        for (index, vertex) in vertices.iter_mut().enumerate() {
            let [position, normal] = [positions.next(), normals.next()]
                .map(|it| it.map_or(Vec3::ZERO, Vec3::from_array));
            match first_weight {
                _ if position == Vec3::ZERO && normal == Vec3::ZERO => {}
                Some(first) => deltas
                    .push((index, MorphDelta { joint: (first + number) as u16, position, normal })),
                None => {
                    vertex.position += position * weight;
                    vertex.normal += normal * weight;
                }
            }
        }
        check_morph_count(deltas.len())?;
    }
    deltas.sort_by_key(|(vertex, _)| *vertex);
    let mut start = 0;
    for own in deltas.chunk_by(|(one, _), (other, _)| one == other) {
        let end = start + own.len() as u32;
        vertices[own[0].0].morphs = [start, end];
        start = end;
    }
    Ok(deltas.into_iter().map(|(_, delta)| delta).collect())
}

pub(super) fn check_morph_count(deltas: usize) -> Result<(), String> {
    let refusal = || format!("has morph targets that move over {MORPH_DELTAS} vertices in all");
    (deltas <= MORPH_DELTAS).then_some(()).ok_or_else(refusal)
}

/// A vertex's joints as positions in the skeleton, with weights that add up to 1.
fn bind(skin: &Range<u16>, joints: [u32; 4], weights: Vec4) -> Result<([u16; 4], Vec4), String> {
    let total = weights.element_sum();
    let weights = if total > 0.0 { weights / total } else { Vec4::X };
    let mut bound = [0; 4];
    for (slot, joint) in joints.into_iter().enumerate().filter(|(slot, _)| weights[*slot] > 0.0) {
        let outside = || format!("has a vertex on joint {joint} of a skin of {}", skin.len());
        bound[slot] = skin.clone().nth(joint as usize).ok_or_else(outside)?;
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
        [a, b, c].map(|vertex| Vertex { normal, tangent: [0; 4], ..vertex })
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
