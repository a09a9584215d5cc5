//! A model as the renderer takes it: skinned meshes at several levels of detail.

use std::ops::Range;

use glam::{Affine3A, Vec2, Vec3};
use image::RgbaImage;
use navigation::CollisionShape;

use super::skeleton::{AnimationClip, Skeleton};
use crate::Color;

/// How far each level of detail may stray from the full model, as a share of a character's height.
pub(super) const LEVEL_ERRORS: [f32; 5] = [0.0, 0.012, 0.025, 0.05, 0.1];

#[derive(Debug)]
pub struct Model {
    /// From the fullest to the simplest.
    pub levels: Vec<LodMesh>,
    pub skeleton: Skeleton,
    pub clips: Vec<AnimationClip>,
    pub images: Vec<RgbaImage>,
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

/// Triangles that share a texture.
#[derive(Clone, Debug)]
pub struct Submesh {
    pub indices: Range<u32>,
    /// A position in [`Model::images`].
    pub image: Option<usize>,
}

#[derive(Clone, Copy, Debug)]
pub struct Vertex {
    pub position: Vec3,
    pub normal: Vec3,
    pub uv: Vec2,
    pub material: Material,
    /// Positions in the matrices from [`Skeleton::pose`].
    pub joints: [u16; 4],
    pub weights: [f32; 4],
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Material {
    pub color: Color,
    /// The share of the colour that needs no light.
    pub glow: f32,
    pub metal: f32,
    pub roughness: f32,
}

impl LodMesh {
    /// Adds a flat, convex face that follows one joint. Each corner is a position and a UV.
    pub(crate) fn add_face(
        &mut self,
        corners: &[(Vec3, Vec2)],
        normal: Vec3,
        material: Material,
        joint: u16,
    ) {
        let first = self.vertices.len() as u32;
        for corner in 2..corners.len() as u32 {
            self.indices.extend([first, first + corner - 1, first + corner]);
        }
        let joints = [joint, 0, 0, 0];
        let weights = [1.0, 0.0, 0.0, 0.0];
        for &(position, uv) in corners {
            self.vertices.push(Vertex { position, normal, uv, material, joints, weights });
        }
    }

    /// Makes a submesh of the triangles that were added since the last one.
    pub(crate) fn end_submesh(&mut self, image: Option<usize>) {
        let start = self.submeshes.last().map_or(0, |last| last.indices.end);
        self.submeshes.push(Submesh { indices: start..self.indices.len() as u32, image });
    }
}

impl Vertex {
    /// The position and the normal in a pose.
    #[inline]
    pub fn posed(&self, pose: &[Affine3A]) -> (Vec3, Vec3) {
        let mut position = Vec3::ZERO;
        let mut normal = Vec3::ZERO;
        let bindings = self.joints.into_iter().zip(self.weights);
        for (joint, weight) in bindings.filter(|(_, weight)| *weight > 0.0) {
            let matrix = &pose[usize::from(joint)];
            position += matrix.transform_point3(self.position) * weight;
            normal += matrix.transform_vector3(self.normal) * weight;
        }
        (position, normal.normalize_or(Vec3::Y))
    }

    pub(super) fn posed_position(&self, pose: &[Affine3A]) -> Vec3 {
        let (position, _) = self.posed(pose);
        position
    }
}

impl Model {
    /// One without clips or images.
    pub(super) fn new(levels: Vec<LodMesh>, skeleton: Skeleton) -> Self {
        let rest = skeleton.pose(None);
        let positions = || levels[0].vertices.iter().map(|vertex| vertex.posed_position(&rest));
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
            images: Vec::new(),
            nodes: Vec::new(),
            ignored: Vec::new(),
            back_faces: 0,
        }
    }

    /// One that never moves, and is as simple as it can be already.
    pub(crate) fn fixed(level: LodMesh, images: Vec<RgbaImage>) -> Self {
        Self { images, ..Self::new(vec![level; LEVEL_ERRORS.len()], Skeleton::rigid()) }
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
        let LodMesh { vertices, indices, .. } = &self.levels[0];
        let rest = self.skeleton.pose(None);
        let positions: Vec<_> =
            vertices.iter().map(|vertex| vertex.posed_position(&rest)).collect();
        CollisionShape::mesh(&positions, indices.as_chunks().0.to_vec())
    }

    /// The corners of the box around the model in a pose.
    pub fn bounds(&self, pose: &[Affine3A]) -> (Vec3, Vec3) {
        let positions = self.levels[0].vertices.iter().map(|vertex| vertex.posed_position(pose));
        positions.fold((Vec3::MAX, Vec3::MIN), |(min, max), at| (min.min(at), max.max(at)))
    }
}
