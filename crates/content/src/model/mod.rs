//! Models: built from parts in TOML or imported from glTF, and the same to the renderer.
//!
//! Lengths are metres, y is up, and a model faces +z.

mod import;
mod parts;
mod primitives;
mod rig;
mod simplify;
mod skeleton;

use std::{ops::Range, path::Path};

use glam::{Affine3A, Vec2, Vec3};
use protocol::limits::{MODEL_BYTES, MODEL_TRIANGLES, TEXTURE_SIDE};

pub use skeleton::{Clip, Skeleton};

use crate::{Color, Files, Problem, Problems, files::normalise};

/// How far each level of detail may stray from the full model, as a share of a character's height.
const LEVEL_ERRORS: [f32; 5] = [0.0, 0.012, 0.025, 0.05, 0.1];

#[derive(Debug)]
pub struct Model {
    /// From the fullest to the simplest.
    pub levels: Vec<Level>,
    pub skeleton: Skeleton,
    pub clips: Vec<Clip>,
    pub images: Vec<image::RgbaImage>,
    /// At rest: the height of its top, its furthest point from the vertical axis, and its furthest
    /// from the origin with room for an outstretched arm.
    pub height: f32,
    pub spread: f32,
    pub reach: f32,
    /// Triangles that were added to show the backs of two-sided sheets.
    backs: usize,
}

/// A model at one level of detail.
#[derive(Clone, Debug, Default)]
pub struct Level {
    /// Metres by which it may differ from the fullest.
    pub error: f32,
    pub vertices: Vec<Vertex>,
    /// Triangles, counter-clockwise from outside.
    pub indices: Vec<u32>,
    pub surfaces: Vec<Surface>,
}

/// Triangles that share a texture.
#[derive(Clone, Debug)]
pub struct Surface {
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

impl Vertex {
    /// The position and the normal in a pose.
    #[inline]
    pub fn posed(&self, pose: &[Affine3A]) -> (Vec3, Vec3) {
        let mut position = Vec3::ZERO;
        let mut normal = Vec3::ZERO;
        for (joint, weight) in
            self.joints.into_iter().zip(self.weights).filter(|(_, weight)| *weight > 0.0)
        {
            let matrix = &pose[usize::from(joint)];
            position += matrix.transform_point3(self.position) * weight;
            normal += matrix.transform_vector3(self.normal) * weight;
        }
        (position, normal.normalize_or(Vec3::Y))
    }
}

impl Model {
    fn new(
        levels: Vec<Level>,
        skeleton: Skeleton,
        clips: Vec<Clip>,
        images: Vec<image::RgbaImage>,
    ) -> Self {
        let rest = skeleton.pose(None);
        let most = |measure: fn(Vec3) -> f32| {
            levels[0]
                .vertices
                .iter()
                .map(|vertex| measure(vertex.posed(&rest).0))
                .fold(0.0, f32::max)
        };
        let height = most(|point| point.y);
        let spread = most(|point| point.x.hypot(point.z));
        let reach = most(Vec3::length) * 1.3;
        Self { levels, skeleton, clips, images, height, spread, reach, backs: 0 }
    }

    /// One that never moves, and is as simple as it can be already.
    pub(crate) fn fixed(level: Level, images: Vec<image::RgbaImage>) -> Self {
        Self::new(vec![level; LEVEL_ERRORS.len()], Skeleton::rigid(), Vec::new(), images)
    }

    /// Reads a model that is in no pack, with the files beside it that it names.
    ///
    /// A model of parts finds its rig in `../rigs/`, as it would in a pack.
    pub fn read(path: &Path) -> Result<Self, Problems> {
        let folder = path.parent().unwrap_or(Path::new(""));
        let read = |path: &Path| {
            let size =
                std::fs::metadata(path).map_err(|error| format!("cannot be read: {error}"))?.len();
            within_size(size)?;
            std::fs::read(path).map_err(|error| format!("cannot be read: {error}"))
        };
        let bytes = read(path).map_err(|reason| Problem::in_file(path.display(), reason))?;
        let beside = |name: &str| read(&folder.join(normalise(name)?));
        let rig = |name: &str| {
            let path = folder.join("..").join(normalise(name)?);
            Ok(crate::Document::new(path.display(), &read(&path)?))
        };
        parse(&path.display().to_string(), &bytes, &[], &beside, &rig)
    }

    /// As its artist counts them.
    pub fn triangles(&self) -> usize {
        self.levels[0].indices.len() / 3 - self.backs
    }

    /// The position in [`Model::clips`] of the one with this name, in any letter case.
    pub fn clip_named(&self, name: &str) -> Option<usize> {
        let exact = self.clips.iter().position(|clip| clip.name == name);
        exact.or_else(|| self.clips.iter().position(|clip| clip.name.eq_ignore_ascii_case(name)))
    }

    /// The corners of the box around the model in a pose.
    pub fn bounds(&self, pose: &[Affine3A]) -> (Vec3, Vec3) {
        let positions = self.levels[0].vertices.iter().map(|vertex| vertex.posed(pose).0);
        positions.fold((Vec3::MAX, Vec3::MIN), |(min, max), position| {
            (min.min(position), max.max(position))
        })
    }
}

/// Fetches a file that a model names. The error continues a sentence about that file.
type Fetch<'a, T> = &'a dyn Fn(&str) -> Result<T, String>;

pub(crate) fn load(files: &Files, path: &str, hide: &[String]) -> Result<Model, Problems> {
    let bytes = files.get(path).map_err(|reason| Problem::in_file(files.name(path), reason))?;
    let beside = |name: &str| match name.starts_with(['/', '\\']) {
        true => normalise(name).map(String::into_bytes),
        false => Ok(files.get(&format!("{path}/../{name}"))?.to_vec()),
    };
    let rig = |name: &str| files.document(name).map_err(|problem| problem.message);
    parse(&files.name(path), bytes, hide, &beside, &rig)
}

fn parse(
    name: &str,
    bytes: &[u8],
    hide: &[String],
    beside: Fetch<Vec<u8>>,
    rig: Fetch<crate::Document>,
) -> Result<Model, Problems> {
    let refuse = |reason: String| Problems::from(Problem::in_file(name, reason));
    within_size(bytes.len() as u64).map_err(refuse)?;
    let model = match name.rsplit('.').next().map(str::to_ascii_lowercase).as_deref() {
        Some("toml") => parts::build(&crate::Document::new(name, bytes), rig)?,
        Some("glb" | "gltf") => import::import(bytes, hide, beside).map_err(refuse)?,
        _ => return Err(refuse("is not a model; use .glb, .gltf or .toml".to_owned())),
    };
    within_triangles(model.triangles()).map_err(refuse)?;
    if model.triangles() == 0 {
        return Err(refuse("has no triangles".to_owned()));
    }
    Ok(model)
}

/// The error continues a sentence about the file.
pub(crate) fn decode_texture(bytes: &[u8]) -> Result<image::RgbaImage, String> {
    let broken = |error: &dyn std::error::Error| format!("is not a whole PNG or JPEG: {error}");
    let reader = || {
        let reader = image::ImageReader::new(std::io::Cursor::new(bytes));
        reader.with_guessed_format().map_err(|error| broken(&error))
    };
    let (width, height) = reader()?.into_dimensions().map_err(|error| broken(&error))?;
    if width.max(height) > TEXTURE_SIDE || width.min(height) == 0 {
        return Err(format!(
            "is a texture of {width}x{height}; a side may have {TEXTURE_SIDE} pixels"
        ));
    }
    Ok(reader()?.decode().map_err(|error| broken(&error))?.into_rgba8())
}

fn within_size(bytes: u64) -> Result<(), String> {
    if bytes > MODEL_BYTES as u64 {
        return Err(format!("takes more than the {} MiB that a model may", MODEL_BYTES >> 20));
    }
    Ok(())
}

fn within_triangles(count: usize) -> Result<(), String> {
    if count > MODEL_TRIANGLES {
        return Err(format!("has at least {count} triangles; a model may have {MODEL_TRIANGLES}"));
    }
    Ok(())
}
