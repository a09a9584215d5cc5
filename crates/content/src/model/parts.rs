//! `models/NAME.toml`: a model put together from boxes, cylinders and balls.

use std::f32::consts::PI;

use glam::{Vec2, Vec3};
use serde::Deserialize;
use serde_inline_default::serde_inline_default;

use super::{
    material::Surface,
    mesh::{LEVEL_ERRORS, LodMesh, Model},
    primitives::{self, Face, area_vector},
    resources::Fetch,
    rig::{Rig, rotation},
};
use crate::{Color, Problems, TomlDocument, check::Checker};

/// Finding hidden faces compares each part with every other.
const MAX_PARTS: usize = 500;

/// The height of a character, which [`LEVEL_ERRORS`] are shares of.
const CHARACTER_METRES: f32 = 2.0;

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct ModelFile {
    rig: Option<String>,
    parts: Vec<ModelPart>,
}

#[serde_inline_default]
#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct ModelPart {
    shape: Primitive,
    size: Vec3,
    /// The centre, in the model's space at rest.
    at: Vec3,
    color: Color,
    bone: Option<String>,
    #[serde(default)]
    turn: Vec3,
    /// The top's size as a share of the bottom's.
    #[serde_inline_default(Vec2::ONE)]
    taper: Vec2,
    #[serde_inline_default(8)]
    sides: u32,
    #[serde(default)]
    lumpy: f32,
    /// Adds a copy on the other side, on the bone with `_left` and `_right` swapped.
    #[serde(default)]
    mirror: bool,
    #[serde(default)]
    glow: f32,
    #[serde(default)]
    metal: f32,
    #[serde_inline_default(0.85)]
    roughness: f32,
    /// The positions in the rig of its bone and of its mirror image's.
    #[serde(skip)]
    joints: [u16; 2],
}

#[derive(Clone, Copy, PartialEq, Eq, Deserialize)]
#[serde(rename_all = "snake_case")]
enum Primitive {
    Box,
    Cylinder,
    Ball,
}

/// A part's faces, in the model's space.
struct ConvexSolid {
    faces: Vec<Face>,
    /// Each face's normal, and its distance along that from the origin.
    planes: Vec<(Vec3, f32)>,
    joint: u16,
    surface: Surface,
}

pub(super) fn build(source: &TomlDocument, rigs: Fetch<TomlDocument>) -> Result<Model, Problems> {
    let mut file: ModelFile = source.parse()?;
    let fetch_rig = |name: &String| {
        let path = format!("rigs/{name}.toml");
        let missing = |reason: String| format!("the model needs \"{path}\", which {reason}");
        rigs(&path).map_err(|reason| source.problem_at(&["rig"], missing(reason)))
    };
    let rig_source = file.rig.as_ref().map(fetch_rig).transpose()?;
    let rig: Rig = rig_source.as_ref().map_or(Ok(Rig::rigid()), TomlDocument::parse)?;
    let mut problems = Vec::new();
    let mut check = Checker::new(rig_source.as_ref().unwrap_or(source), "the rig", &mut problems);
    let (skeleton, clips) = rig.build(&mut check);
    let mut check = Checker::new(source, "the model", &mut problems);
    check.range("parts", file.parts.len(), 1..=MAX_PARTS, "");
    check.each("parts", &mut file.parts, |part, check| part.check(&rig, check));
    if !problems.is_empty() {
        return Err(Problems(problems));
    }
    let levels = LEVEL_ERRORS.map(|share| level(&file.parts, share * CHARACTER_METRES)).into();
    Ok(Model { clips, ..Model::new(levels, skeleton, Vec::new()) })
}

fn level(parts: &[ModelPart], error: f32) -> LodMesh {
    let solids: Vec<ConvexSolid> =
        parts.iter().zip(0..).flat_map(|(part, seed)| part.solids(error, seed)).collect();
    let mut level = LodMesh { error, ..LodMesh::default() };
    for solid in &solids {
        let neighbours = || solids.iter().filter(|other| other.joint == solid.joint);
        for (face, (normal, _)) in solid.faces.iter().zip(&solid.planes) {
            if !neighbours().any(|other| face.iter().all(|corner| other.encloses(*corner))) {
                let corners: Vec<_> = face.iter().map(|corner| (*corner, Vec2::ZERO)).collect();
                level.add_face(&corners, *normal, solid.surface, solid.joint);
            }
        }
    }
    level.end_submesh(None);
    level
}

impl ConvexSolid {
    fn encloses(&self, point: Vec3) -> bool {
        self.planes.iter().all(|(normal, distance)| normal.dot(point) < distance - 1e-3)
    }
}

impl ModelPart {
    fn check(&mut self, rig: &Rig, check: &mut Checker) {
        check.ranges("size", self.size.to_array(), 0.001..=100.0, "metres");
        check.ranges("at", self.at.to_array(), -100.0..=100.0, "metres");
        check.ranges("turn", self.turn.to_array(), -360.0..=360.0, "degrees");
        check.ranges("taper", self.taper.to_array(), 0.0..=20.0, "");
        check.range("sides", self.sides, 3..=24, "");
        check.range("lumpy", self.lumpy, 0.0..=0.5, "");
        check.range("glow", self.glow, 0.0..=1.0, "");
        check.range("metal", self.metal, 0.0..=1.0, "");
        check.range("roughness", self.roughness, 0.0..=1.0, "");
        let Some(bone) = &self.bone else { return };
        let twin = match self.mirror {
            true if bone.contains("_left") => bone.replace("_left", "_right"),
            true => bone.replace("_right", "_left"),
            false => bone.clone(),
        };
        if let Some(joint) = rig.bone(bone, usize::MAX, "bone", check) {
            let twin = rig.bone(&twin, usize::MAX, "bone", check).unwrap_or(joint);
            self.joints = [joint as u16, twin as u16];
        }
    }

    /// The part and its mirror image, simplified by at most `error` metres.
    fn solids(&self, error: f32, seed: u32) -> Vec<ConvexSolid> {
        let mut sides_by_length = self.size.to_array();
        sides_by_length.sort_by(f32::total_cmp);
        if (sides_by_length[1] * sides_by_length[2]).sqrt() < 3.0 * error {
            return Vec::new();
        }
        let transform = |corner: Vec3| self.at + rotation(self.turn) * (corner * self.size);
        let mut faces = self.unit_faces(error, seed);
        faces.iter_mut().flatten().for_each(|corner| *corner = transform(*corner));
        let flip = |face: &Face| face.iter().rev().map(|corner| corner.with_x(-corner.x)).collect();
        let mirrored = self.mirror.then(|| faces.iter().map(flip).collect());
        let Self { color, glow, metal, roughness, .. } = *self;
        let surface = Surface::new(color, glow, metal, roughness);
        let solid = |(faces, joint): (Vec<Face>, u16)| {
            let plane = |face: &Face| {
                let normal = area_vector(face).normalize_or(Vec3::Y);
                (normal, normal.dot(face[0]))
            };
            ConvexSolid { planes: faces.iter().map(plane).collect(), faces, joint, surface }
        };
        [faces].into_iter().chain(mirrored).zip(self.joints).map(solid).collect()
    }

    fn unit_faces(&self, error: f32, seed: u32) -> Vec<Face> {
        let shape = |sides| match self.shape {
            Primitive::Box => primitives::block(self.taper),
            Primitive::Cylinder => primitives::cylinder(sides, self.taper),
            Primitive::Ball => primitives::ball(sides, self.lumpy, seed),
        };
        let radius = self.size.x.max(self.size.z) / 2.0;
        let gap = |sides: u32| radius * (1.0 - (PI / sides as f32).cos());
        let fewer = (4..self.sides).find(|sides| gap(*sides) - gap(self.sides) <= error);

        // Fewer sides enclose less, so the simpler solid is grown back to the same volume.
        let mut faces = shape(fewer.unwrap_or(self.sides));
        let lost = primitives::volume(&shape(self.sides)) / primitives::volume(&faces);
        let growth = match self.shape {
            Primitive::Ball => Vec3::splat(lost.cbrt()),
            _ => Vec3::new(lost.sqrt(), 1.0, lost.sqrt()),
        };
        faces.iter_mut().flatten().for_each(|corner| *corner *= growth);
        faces
    }
}
