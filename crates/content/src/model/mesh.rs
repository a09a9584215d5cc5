//! A model as the renderer takes it: skinned meshes at several levels of detail.

use std::ops::Range;

use glam::{Affine3A, Mat3A, Vec2, Vec3};
use image::RgbaImage;
use navigation::CollisionShape;

use super::{
    light::Light,
    material::{Material, Surface},
    pose::{Pose, PoseLayer},
    skeleton::{AnimationClip, Skeleton},
};

/// How far each level of detail may stray from the full model, as a share of a character's height.
pub(super) const LEVEL_ERRORS: [f32; 5] = [0.0, 0.012, 0.025, 0.05, 0.1];

#[derive(Debug)]
pub struct Model {
    /// From the fullest to the simplest.
    pub levels: Vec<LodMesh>,
    pub skeleton: Skeleton,
    pub clips: Vec<AnimationClip>,
    pub morphs: Vec<MorphDelta>,
    pub materials: Vec<Material>,
    pub images: Vec<RgbaImage>,
    /// As they are at rest.
    pub lights: Vec<Light>,
    /// The names of a glTF file's nodes, and what it holds that is not drawn.
    pub nodes: Vec<String>,
    pub ignored: Vec<String>,
    /// At rest: the height of its top, its furthest point from the vertical axis, and its furthest
    /// from the origin with room for an outstretched arm.
    pub height: f32,
    pub horizontal_radius: f32,
    pub bounding_radius: f32,
    /// The corners of the box around it at rest.
    pub rest_bounds: [Vec3; 2],
    /// Triangles that were added to show the backs of double-sided materials.
    pub(super) back_faces: usize,
}

/// A model at one level of detail.
#[derive(Clone, Debug, Default)]
pub struct LodMesh {
    /// Metres by which it may differ from the fullest.
    pub error: f32,
    pub vertices: Vec<Vertex>,
    /// Triangles, counter-clockwise from outside.
    pub indices: Vec<u32>,
    pub submeshes: Vec<Submesh>,
}

/// Triangles that share a material.
#[derive(Clone, Debug)]
pub struct Submesh {
    pub indices: Range<u32>,
    /// A position in [`Model::materials`]. `None` is opaque, with nothing but its vertices' surface.
    pub material: Option<usize>,
}

#[derive(Clone, Copy, Debug)]
pub struct Vertex {
    pub position: Vec3,
    pub normal: Vec3,
    /// In 127ths, with the sign of its bitangent. All zeros where the file has none.
    pub tangent: [i8; 4],
    pub uvs: [Vec2; 2],
    pub surface: Surface,
    /// Whether it was added to show the back of a double-sided material.
    pub is_back: bool,
    /// Positions in the matrices from [`Model::matrices`].
    pub joints: [u16; 4],
    pub weights: [f32; 4],
    /// Where its part of [`Model::morphs`] starts and ends.
    pub morphs: [u32; 2],
}

/// How one morph target moves one vertex.
#[derive(Clone, Copy, Debug)]
pub struct MorphDelta {
    /// The joint whose translation along x is the target's weight.
    pub joint: u16,
    pub position: Vec3,
    pub normal: Vec3,
}

impl LodMesh {
    /// Adds a flat, convex face that follows one joint. Each corner is a position and a UV.
    pub(crate) fn add_face(
        &mut self,
        corners: &[(Vec3, Vec2)],
        normal: Vec3,
        surface: Surface,
        joint: u16,
    ) {
        let first = self.vertices.len() as u32;
        for corner in 2..corners.len() as u32 {
            self.indices.extend([first, first + corner - 1, first + corner]);
        }
        self.vertices.extend(corners.iter().map(|&(position, uv)| Vertex {
            uvs: [uv; 2],
            joints: [joint, 0, 0, 0],
            ..Vertex::new(position, normal, surface)
        }));
    }

    /// Makes a submesh of the triangles that were added since the last one.
    pub(crate) fn end_submesh(&mut self, material: Option<usize>) {
        let start = self.submeshes.last().map_or(0, |last| last.indices.end);
        self.submeshes.push(Submesh { indices: start..self.indices.len() as u32, material });
    }

    pub fn indices_of(&self, submesh: &Submesh) -> &[u32] {
        &self.indices[submesh.indices.start as usize..submesh.indices.end as usize]
    }
}

impl Vertex {
    /// One that follows the first joint.
    pub(super) fn new(position: Vec3, normal: Vec3, surface: Surface) -> Self {
        Self {
            position,
            normal,
            tangent: [0; 4],
            uvs: [Vec2::ZERO; 2],
            surface,
            is_back: false,
            joints: [0; 4],
            weights: [1.0, 0.0, 0.0, 0.0],
            morphs: [0; 2],
        }
    }

    /// The position and the normal, under a pose's matrices.
    #[inline]
    pub fn posed(&self, matrices: &[Affine3A], morphs: &[MorphDelta]) -> (Vec3, Vec3) {
        let mut position = self.position;
        let mut normal = self.normal;
        for delta in &morphs[self.morphs[0] as usize..self.morphs[1] as usize] {
            let weight = matrices[usize::from(delta.joint)].translation.x;
            position += delta.position * weight;
            normal += delta.normal * weight;
        }
        let mut skin = Affine3A::ZERO;
        let bindings = self.joints.into_iter().zip(self.weights);
        for (joint, weight) in bindings.filter(|(_, weight)| *weight > 0.0) {
            let matrix = &matrices[usize::from(joint)];
            skin.matrix3 += matrix.matrix3 * weight;
            skin.translation += matrix.translation * weight;
        }
        (skin.transform_point3(position), transform_normal(skin.matrix3, normal))
    }
}

/// By the matrix's cofactors, which keeps it upright on a surface that is squashed.
#[inline]
pub(super) fn transform_normal(matrix: Mat3A, normal: Vec3) -> Vec3 {
    let Mat3A { x_axis: x, y_axis: y, z_axis: z } = matrix;
    let cofactors = Mat3A::from_cols(y.cross(z), z.cross(x), x.cross(y));
    (cofactors * normal * x.dot(cofactors.x_axis).signum()).normalize_or(Vec3::Y)
}

impl PoseLayer {
    /// With all the weight. Past its end, a clip stays at its end.
    #[inline]
    pub fn at(model: &Model, clip: usize, seconds: f32) -> Self {
        let share = seconds / model.clips[clip].seconds.max(f32::EPSILON);
        let progress = (share * f32::from(u16::MAX) + 0.5) as u16;
        Self { clip: clip as u16, progress, weights: [u8::MAX; 2] }
    }

    pub fn seconds(self, model: &Model) -> f32 {
        model.clips[usize::from(self.clip)].seconds * f32::from(self.progress) / f32::from(u16::MAX)
    }
}

impl Model {
    /// One without clips or materials.
    pub(super) fn new(levels: Vec<LodMesh>, skeleton: Skeleton, morphs: Vec<MorphDelta>) -> Self {
        let at_rest = positions(&levels[0], &skeleton.rest_matrices(), &morphs);
        let positions = || at_rest.iter().copied();
        let largest = |measure: fn(Vec3) -> f32| positions().map(measure).fold(0.0, f32::max);
        Self {
            height: largest(|point| point.y),
            horizontal_radius: largest(|point| point.x.hypot(point.z)),
            bounding_radius: largest(Vec3::length) * 1.3,
            rest_bounds: [
                positions().fold(Vec3::MAX, Vec3::min),
                positions().fold(Vec3::MIN, Vec3::max),
            ],
            levels,
            skeleton,
            clips: Vec::new(),
            morphs,
            materials: Vec::new(),
            images: Vec::new(),
            lights: Vec::new(),
            nodes: Vec::new(),
            ignored: Vec::new(),
            back_faces: 0,
        }
    }

    /// One that never moves, and is as simple as it can be already.
    pub(crate) fn fixed(level: LodMesh, materials: Vec<Material>, images: Vec<RgbaImage>) -> Self {
        Self { materials, images, ..Self::new(vec![level], Skeleton::rigid(), Vec::new()) }
    }

    /// Each joint's matrix.
    pub fn matrices(&self, pose: Pose) -> Vec<Affine3A> {
        let skeleton = &self.skeleton;
        let mut blended = skeleton.sample(None);
        for layer in pose.used_layers() {
            let moment = (&self.clips[usize::from(layer.clip)], layer.seconds(self));
            let over = skeleton.sample(Some(moment));
            for ((transform, over), node) in blended.iter_mut().zip(over).zip(&skeleton.nodes) {
                let weight = layer.weights[usize::from(node.is_upper_body)];
                *transform = transform.lerp(over, f32::from(weight) / 255.0);
            }
        }
        skeleton.matrices(&blended)
    }

    /// Its fullest mesh's vertices.
    pub fn positions(&self, pose: Pose) -> Vec<Vec3> {
        positions(&self.levels[0], &self.matrices(pose), &self.morphs)
    }

    /// As its artist counts them.
    pub fn triangles(&self) -> usize {
        self.levels[0].indices.len() / 3 - self.back_faces
    }

    /// The position in [`Model::clips`] of the one with this name, in any letter case.
    pub fn clip_named(&self, name: &str) -> Option<usize> {
        let exact = self.clips.iter().position(|clip| clip.name == name);
        exact.or_else(|| self.clips.iter().position(|clip| clip.name.eq_ignore_ascii_case(name)))
    }

    /// Its triangles at rest, as something to collide with.
    pub(crate) fn collision_shape(&self) -> Option<CollisionShape> {
        let (triangles, _) = self.levels[0].indices.as_chunks();
        CollisionShape::mesh(&self.positions(Pose::REST), triangles.to_vec())
    }
}

pub(super) fn positions(mesh: &LodMesh, matrices: &[Affine3A], morphs: &[MorphDelta]) -> Vec<Vec3> {
    mesh.vertices.iter().map(|vertex| vertex.posed(matrices, morphs).0).collect()
}
