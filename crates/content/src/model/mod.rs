//! Models: built from parts in TOML or imported from glTF, and the same to the renderer.
//!
//! Lengths are metres, y is up, and a model faces +z.

mod import;
mod load;
mod mesh;
mod parts;
mod primitives;
mod resources;
mod rig;
mod simplify;
mod skeleton;

pub(crate) use self::{load::load, resources::decode_texture};
pub use self::{
    mesh::{LodMesh, Material, Model, Submesh, Vertex},
    skeleton::{AnimationClip, Skeleton},
};
