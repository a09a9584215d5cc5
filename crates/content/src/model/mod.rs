//! Models: built from parts in TOML or imported from glTF, and the same to the renderer.
//!
//! Lengths are metres, y is up, and a model faces +z.

mod import;
mod level;
mod light;
mod material;
mod mesh;
mod parts;
mod pose;
mod primitives;
mod resources;
mod rig;
mod skeleton;

use std::{fs, io, path::Path};

pub(crate) use self::level::{Marker, MarkerKind};
use self::resources::{Fetch, check_size, check_triangle_count};
pub use self::{
    level::{Level, LevelPiece},
    light::{Light, Spot, Sun},
    material::{AlphaMode, Filter, Material, Mipmaps, Sampler, Surface, TextureMap, Wrap},
    mesh::{LodMesh, Model, MorphDelta, Submesh, Vertex},
    pose::{Pose, PoseLayer},
    skeleton::{AnimationClip, Skeleton, SkeletonNode, Transform},
};
pub(crate) use self::{resources::decode_texture, rig::rotation};
use crate::{
    PackFiles, Problem, Problems, TomlDocument,
    files::{normalise, relative},
};

impl Model {
    /// Reads a model that is in no pack, with the files beside it that it names.
    ///
    /// A model of parts finds its rig in `../rigs/`, as it would in a pack.
    pub fn read(path: &Path) -> Result<Self, Problems> {
        let folder = path.parent().unwrap_or(Path::new(""));
        let unreadable = |error: io::Error| format!("cannot be read: {error}");
        let read = |path: &Path| {
            let metadata = fs::metadata(path).map_err(unreadable)?;
            metadata.is_file().then_some(()).ok_or("cannot be read: it is not a plain file")?;
            check_size(metadata.len())?;
            fs::read(path).map_err(unreadable)
        };
        let bytes = read(path).map_err(|reason| Problem::in_file(path.display(), reason))?;
        // In a pack it may name any of the pack's files, and here nothing says where that begins.
        let fetch_sibling = |name: &str| read(&folder.join(relative(name)?));
        let rig = |name: &str| {
            let path = folder.join("..").join(normalise(name)?);
            TomlDocument::new(path.display(), &read(&path)?).map_err(|problem| problem.message)
        };
        parse(&path.display().to_string(), &bytes, &[], &fetch_sibling, &rig)
    }

    pub(crate) fn load(files: &PackFiles, path: &str, hide: &[String]) -> Result<Self, Problems> {
        let bytes = files.get(path).map_err(|reason| Problem::in_file(files.name(path), reason))?;
        let fetch_sibling = |name: &str| files.sibling(path, name);
        let rig = |name: &str| files.document(name).map_err(|problem| problem.message);
        parse(&files.name(path), bytes, hide, &fetch_sibling, &rig)
    }
}

fn parse(
    name: &str,
    bytes: &[u8],
    hide: &[String],
    fetch_sibling: Fetch,
    rig: Fetch<TomlDocument>,
) -> Result<Model, Problems> {
    let refuse = |reason: String| Problems::from(Problem::in_file(name, reason));
    check_size(bytes.len() as u64).map_err(refuse)?;
    let model = match name.rsplit('.').next().map(str::to_ascii_lowercase).as_deref() {
        Some("toml") => parts::build(&TomlDocument::new(name, bytes)?, rig)?,
        Some("glb" | "gltf") => import::import(bytes, hide, fetch_sibling).map_err(refuse)?,
        _ => return Err(refuse("is not a model; use .glb, .gltf or .toml".to_owned())),
    };
    check_triangle_count(model.triangles(), !model.clips.is_empty()).map_err(refuse)?;
    if model.triangles() == 0 {
        return Err(refuse("has no triangles".to_owned()));
    }
    Ok(model)
}
