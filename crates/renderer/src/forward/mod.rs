//! The back end for `low`: forward, with Gouraud shading and a short draw distance.
//!
//! The CPU culls, picks levels of detail and skins. On a software device it rasterises too.

mod buffers;
mod ground;
mod levels;
mod lighting;
mod materials;
mod meshes;
mod passes;
mod pipelines;
mod plan;
mod props;
mod rasteriser;
mod scenery;
mod sky;
mod static_mesh;
mod triangle_culling;
mod vertices;

pub(crate) use self::{
    pipelines::{ATTACHMENT_USAGE, OVERLAY, create_depth},
    plan::{CachedScenery, ForwardPlan, ForwardRenderer},
};
